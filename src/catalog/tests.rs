use super::names::{IDENTITIES, Identity, LINKS};
use super::schemas::SCHEMAS;
use super::*;

fn attribute(mode: Mode, type_name: &str, path: &str) -> Attribute {
    schema(mode, type_name)
        .and_then(|schema| schema.attribute(path))
        .unwrap_or_else(|| panic!("{type_name}.{path}"))
}

fn targets(mode: Mode, type_name: &str, argument: &str) -> Vec<String> {
    let links = links(mode, type_name)
        .into_iter()
        .filter(|link| link.argument == argument);
    links
        .map(|link| format!("{}.{}", link.target_type, link.target_attribute))
        .collect()
}

#[test]
fn the_tables_are_sorted_for_binary_search() {
    for table in [SCHEMAS, IDENTITIES, LINKS, changes::CHANGES, checks::CHECKS] {
        assert!(table.0.lines().is_sorted() && table.0.ends_with('\n') && !table.0.contains('\r'));
    }
}

#[test]
fn every_name_and_echo_is_in_its_schema() {
    for type_name in IDENTITIES
        .0
        .lines()
        .filter_map(|line| line.split('\t').next())
    {
        let (identity, Some(schema)) = (
            identity(type_name).unwrap(),
            outline(Mode::Managed, type_name),
        ) else {
            continue;
        };
        for path in [identity.name_argument]
            .iter()
            .chain(&identity.echoes)
            .chain(&identity.scope)
        {
            assert!(schema.has(path), "{type_name}.{path}");
        }
    }
}

#[test]
fn knows_shapes_and_sources_inside_nested_blocks() {
    let config = attribute(Mode::Managed, "google_composer_environment", "config");
    assert_eq!(
        (config.shape, config.source),
        (Shape::List, Source::OptionalComputed)
    );
    let address = attribute(Mode::Managed, "aws_mq_broker", "instances.ip_address");
    assert_eq!(
        (address.shape, address.source),
        (Shape::Primitive, Source::Computed)
    );
    assert_eq!(
        attribute(Mode::Data, "aws_eks_cluster", "name").source,
        Source::Required
    );
    assert_eq!(
        attribute(Mode::Ephemeral, "random_password", "result").source,
        Source::Computed
    );
    assert!(
        schema(Mode::Managed, "aws_iam_role")
            .unwrap()
            .attribute("nam")
            .is_none()
    );
    assert!(schema(Mode::Managed, "aws_caller_identity").is_none());
}

#[test]
fn knows_what_forces_replacement() {
    for (type_name, path, expected) in [
        ("aws_s3_bucket", "bucket", true),
        ("aws_s3_bucket", "tags", false),
        ("azurerm_kubernetes_cluster", "location", true),
        ("google_pubsub_topic_iam_member", "member", true),
        ("google_pubsub_topic_iam_binding", "members", false),
        ("kubernetes_secret_v1", "metadata.namespace", true),
        ("random_password", "keepers", true),
        ("terraform_data", "triggers_replace", true),
        ("terraform_data", "input", false),
    ] {
        assert_eq!(
            attribute(Mode::Managed, type_name, path).forces_replacement,
            expected,
            "{type_name}.{path}"
        );
    }
}

#[test]
fn knows_which_computed_attributes_a_plan_has() {
    for (type_name, path, expected) in [
        ("google_service_account", "email", true),
        ("google_service_account", "unique_id", false),
        (
            "aws_acm_certificate",
            "domain_validation_options.domain_name",
            true,
        ),
        (
            "aws_acm_certificate",
            "domain_validation_options.resource_record_name",
            false,
        ),
    ] {
        assert_eq!(
            attribute(Mode::Managed, type_name, path).known_at_plan,
            expected,
            "{type_name}.{path}"
        );
    }
}

#[test]
fn a_provider_that_was_never_asked_for_a_plan_has_only_an_outline() {
    use changes::{Effect, Setting};

    assert!(schema(Mode::Managed, "vault_mount").is_none());
    assert!(outline(Mode::Managed, "vault_mount").unwrap().has("path"));
    let (old, new) = (Setting::Text("a"), Setting::Text("b"));
    let effect = changes::effect_beside("vault_mount", "description", old, new, &|_| None);
    assert_eq!(effect, Effect::Unsure);
}

#[test]
fn exactly_the_providers_with_no_changes_are_only_outlined() {
    let provider = |name: &'static str| name.split('_').next();
    let probed: std::collections::BTreeSet<_> = changes::CHANGES.keys().map(provider).collect();
    for name in super::schemas::managed_types().filter(|name| *name != "terraform_data") {
        let is_probed = probed.contains(&provider(name));
        assert_ne!(traits::is_only_outlined(name), is_probed, "{name}");
    }
}

#[test]
fn a_shape_on_which_releases_disagree_is_not_told() {
    let zone = outline(Mode::Managed, "cloudflare_zone").unwrap();
    assert!(zone.has("plan") && zone.attribute("plan").is_none());
}

#[test]
fn without_a_schema_few_attributes_count_as_computed() {
    use crate::terraform::evaluation::ProviderFacts;

    for (type_name, path, expected) in [
        ("databricks_mws_workspaces", "workspace_url", true),
        ("databricks_mws_workspaces", "deployment_name", false),
        ("acme_cluster", "kube_config.host", true),
        ("acme_cluster", "size", false),
    ] {
        let is_computed = Catalog.is_computed(Mode::Managed, type_name, path);
        assert_eq!(is_computed, expected, "{type_name}.{path}");
    }
}

#[test]
fn id_echoes_the_name_only_where_it_is_the_name() {
    assert_eq!(identity("aws_iam_role").unwrap().echoes, ["id"]);
    let topic = Identity {
        name_argument: "name",
        echoes: vec![],
        scope: vec!["project"],
    };
    assert_eq!(identity("google_pubsub_topic").as_deref(), Some(&topic));
    assert_eq!(identity("aws_s3_bucket_policy"), None);
}

#[test]
fn links_only_arguments_whose_target_must_exist() {
    assert_eq!(
        targets(Mode::Managed, "aws_s3_bucket_policy", "bucket"),
        ["aws_s3_bucket.bucket"]
    );
    assert_eq!(
        targets(Mode::Managed, "azurerm_subnet", "resource_group_name"),
        ["azurerm_resource_group.name"]
    );
    assert_eq!(
        targets(Mode::Data, "aws_eks_cluster", "name"),
        ["aws_eks_cluster.name"]
    );
    assert_eq!(
        targets(Mode::Managed, "kubernetes_secret_v1", "metadata.namespace").len(),
        2
    );
    for (type_name, argument) in [
        ("aws_iam_role_policy", "name"),
        ("aws_ssm_parameter", "value"),
    ] {
        assert_eq!(targets(Mode::Managed, type_name, argument), [""; 0]);
    }
}
