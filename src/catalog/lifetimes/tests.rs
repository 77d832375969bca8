use std::collections::BTreeSet;

use super::*;
use crate::catalog::schemas::managed_types;

/// Types that only google-beta or an older azurerm has.
const WITHOUT_SCHEMA: &[&str] = &[
    "azurerm_dashboard",
    "azurerm_{mariadb,mysql}_{database,server}",
    "azurerm_sql_*",
    "google_{api_gateway_gateway,dataform_repository,firebase_database_instance}",
    "google_vertex_ai_metadata_store",
];

/// What is wrong with the patterns of providers that have schemas, if their types need these paths.
fn mistakes(patterns: &[String], paths: &[&str]) -> Vec<String> {
    static TYPES: LazyLock<Vec<&str>> = LazyLock::new(|| managed_types().collect());
    let exempt: Vec<_> = WITHOUT_SCHEMA.iter().flat_map(|p| expand(p)).collect();
    let mut mistakes = expand_all(patterns);
    mistakes.retain(|pattern| {
        let provider = format!("{}_", pattern.split('_').next().unwrap());
        let fits = |name: &&str| {
            matches(pattern, name) && paths.iter().all(|path| has_argument(name, path))
        };
        TYPES.iter().any(|name| name.starts_with(&provider))
            && !exempt.iter().any(|exempt| matches(exempt, pattern))
            && !TYPES.iter().any(fits)
    });
    mistakes
}

#[test]
fn every_type_and_argument_of_a_provider_with_schemas_exists() {
    let mut wrong = Vec::new();
    for patterns in FILE.worth.values().chain(&FILE.kinship.same_object) {
        wrong.extend(mistakes(patterns, &[]));
    }
    wrong.extend(mistakes(&FILE.starts_afresh, &[]));
    wrong.extend(mistakes(&FILE.made_in_moments, &[]));
    for (block, patterns) in &FILE.private_with {
        wrong.extend(mistakes(patterns, &[block]));
    }
    for (argument, values) in &FILE.protections {
        wrong.extend(values.values().flat_map(|p| mistakes(p, &[argument])));
    }
    for (argument, patterns) in &FILE.unique_name {
        let paths: Vec<_> = argument.split_whitespace().collect();
        wrong.extend(mistakes(patterns, &paths));
    }
    for (format, patterns) in &FILE.import_id {
        let paths: Vec<_> = format.split(['{', '}']).skip(1).step_by(2).collect();
        wrong.extend(mistakes(patterns, &paths));
    }
    for held in &FILE.held {
        wrong.extend(mistakes(&held.types, &[]));
        for user in expand_all(&held.users) {
            let (holder, path) = user.split_once('.').unwrap();
            wrong.extend(mistakes(&[holder.to_owned()], &[path]));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn no_type_is_given_two_answers() {
    let sections: [Vec<&Patterns>; 4] = [
        FILE.worth.values().collect(),
        FILE.unique_name.values().collect(),
        FILE.import_id.values().collect(),
        FILE.held.iter().map(|held| &held.types).collect(),
    ];
    for section in sections {
        let mut seen = BTreeSet::new();
        for name in section.into_iter().flat_map(|group| expand_all(group)) {
            assert!(seen.insert(name.clone()), "{name}");
        }
    }
}

#[test]
fn settings_are_not_worth_what_their_object_is() {
    for (type_name, expected) in [
        ("aws_s3_bucket", Worth::Data),
        ("aws_s3_bucket_versioning", Worth::Service),
        ("google_secret_manager_secret", Worth::Data),
        ("google_secret_manager_secret_version", Worth::Service),
        ("kubernetes_namespace_v1", Worth::Data),
        ("azurerm_public_ip", Worth::Address),
        ("random_password", Worth::Secret),
        ("random_shuffle", Worth::Nothing),
        ("datadog_dashboard_json", Worth::Nothing),
        ("acme_widget", Worth::Service),
    ] {
        assert_eq!(worth(type_name), expected, "{type_name}");
    }
}

#[test]
fn a_type_may_have_several_protections() {
    let of = |type_name| -> Vec<_> {
        let found = protections(type_name);
        found
            .map(|p| format!("{}={}", p.argument, p.value))
            .collect()
    };
    assert_eq!(
        of("google_sql_database_instance"),
        [
            "deletion_policy=PREVENT",
            "deletion_protection=true",
            "settings.deletion_protection_enabled=true"
        ]
    );
    assert_eq!(of("aws_cognito_user_pool"), ["deletion_protection=ACTIVE"]);
    assert!(of("google_project_iam_member").is_empty());
}

#[test]
fn only_some_uses_hold_an_object() {
    let holds = |user, path| is_held_by("aws_lb_target_group", user, path);
    assert!(holds("aws_lb_listener", "default_action.target_group_arn"));
    assert!(holds(
        "aws_alb_listener_rule",
        "action.forward.target_group.arn"
    ));
    assert!(!holds("aws_lb_listener", "tags"));
    assert!(!holds("aws_lb_listener_rule", "actions"));
    assert!(!holds("aws_ecs_service", "load_balancer.target_group_arn"));
}

#[test]
fn a_name_is_unique_only_if_a_second_create_fails() {
    for (type_name, expected) in [
        ("aws_db_instance", Some("identifier")),
        ("azurerm_storage_account", Some("name")),
        ("google_compute_instance_template", Some("name")),
        ("kubernetes_secret_v1", Some("metadata.name")),
        ("aws_ecs_task_definition", None),
        ("aws_sns_topic", None),
        ("azurerm_postgresql_flexible_server_configuration", None),
        ("google_cloud_run_v2_service_iam_member", None),
        ("kubernetes_labels", None),
    ] {
        assert_eq!(unique_name(type_name), expected, "{type_name}");
    }
}

#[test]
fn few_kindred_types_can_be_moved() {
    for (old, new, expected) in [
        ("null_resource", "terraform_data", Kinship::Movable),
        ("terraform_data", "null_resource", Kinship::None),
        ("aws_alb", "aws_lb", Kinship::SameObject),
        (
            "kubernetes_secret",
            "kubernetes_secret_v1",
            Kinship::SameObject,
        ),
        (
            "kubernetes_secret",
            "kubernetes_secret_v1_data",
            Kinship::None,
        ),
        (
            "azurerm_linux_web_app",
            "azurerm_windows_web_app",
            Kinship::None,
        ),
    ] {
        assert_eq!(kinship(old, new), expected, "{old} {new}");
    }
}

#[test]
fn an_import_id_is_made_of_arguments() {
    assert_eq!(import_id("aws_db_instance"), Some("{identifier}"));
    assert_eq!(import_id("aws_kms_key"), None);
}
