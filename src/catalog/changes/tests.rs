use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Value;

use super::Setting::{Other, Text, Unknown, Unset};
use super::*;
use crate::catalog::patterns::expand;

#[derive(Deserialize)]
struct Object {
    arguments: Option<Value>,
    changes: Vec<(String, Value, Value, String)>,
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Array(_) | Value::Table(_) => None,
        _ => Some(value.to_string()),
    }
}

fn setting(text: Option<&str>) -> Setting<'_> {
    match text {
        Some("(unset)") => Unset,
        Some("(unknown)") => Unknown,
        Some(text) => Text(text),
        None => Other,
    }
}

fn effect(type_name: &str, path: &str, old: Setting, new: Setting) -> Effect {
    effect_beside(type_name, path, old, new, &|_| None)
}

#[test]
fn no_answer_differs_from_a_plan_of_real_terraform() {
    let plans: BTreeMap<String, Vec<Object>> = toml::from_str(include_str!("plans.toml")).unwrap();
    let (mut wrong, mut undecided) = (Vec::new(), Vec::new());
    for (type_name, objects) in &plans {
        for object in objects {
            let others = |path: &str| {
                let step = |value: Option<&Value>, name| value?.get(name).cloned();
                let mut value = object.arguments.clone();
                for name in path.split('.') {
                    value = step(value.as_ref(), name.to_owned());
                }
                value.map_or(Some(String::new()), |value| text(&value))
            };
            for (path, old, new, action) in &object.changes {
                let texts = [old, new].map(text);
                let [old, new] = texts.each_ref().map(|text| setting(text.as_deref()));
                let effect = effect_beside(type_name, path, old, new, &others);
                match (effect, action.as_str()) {
                    (Effect::Updates, "update") | (Effect::Replaces, "replace") => {}
                    (Effect::Unsure, _) => undecided.push(format!("{type_name}.{path}")),
                    _ => wrong.push(format!("{type_name}.{path}: {old:?} to {new:?}")),
                }
            }
        }
    }
    assert_eq!(wrong, [""; 0]);
    // A network load balancer can gain subnets in place, and a setting does not tell their number.
    assert_eq!(undecided, ["aws_lb.subnets"]);
}

#[test]
fn every_path_in_a_condition_is_in_its_schema() {
    let mut missing = Vec::new();
    for rule in conditions::RULES.iter() {
        let patterns = rule.arguments.iter().chain(&rule.blocks);
        for name in patterns.flat_map(|pattern| expand(pattern)) {
            let (type_name, path) = name.split_once('.').unwrap();
            let others = rule.cases.iter().flat_map(|case| case.with.keys());
            for path in others.map(String::as_str).chain([path]) {
                let exists = match path.strip_suffix('*') {
                    Some(start) if start.is_empty() || start.ends_with('_') => {
                        schema(Mode::Managed, type_name).is_some()
                    }
                    start => attribute(type_name, start.unwrap_or(path)).is_some(),
                };
                if !exists {
                    missing.push(format!("{type_name}.{path}"));
                }
            }
        }
    }
    assert_eq!(missing, [""; 0]);
}

#[test]
fn a_condition_on_a_value_that_we_lack_is_unsure() {
    let size = |old, new| effect("google_compute_disk", "size", old, new);
    assert_eq!(size(Text("100"), Text("20")), Effect::Replaces);
    assert_eq!(size(Text("100"), Other), Effect::Unsure);
    assert_eq!(size(Text("100"), Unknown), Effect::Unsure);
    assert_eq!(size(Unset, Text("20")), Effect::Unsure);

    let data = effect("kubernetes_secret_v1", "data", Other, Other);
    assert_eq!(data, Effect::Unsure);
}

#[test]
fn one_side_can_rule_a_condition_out() {
    let tier = |old| effect("aws_ssm_parameter", "tier", old, Text("Advanced"));
    assert_eq!(tier(Text("Standard")), Effect::Updates);
    let sku = effect("azurerm_mssql_database", "sku_name", Text("S0"), Other);
    assert_eq!(sku, Effect::Updates);
}

#[test]
fn an_instance_is_replaced_to_change_its_architecture() {
    for (old, new, expected) in [
        ("t3.micro", "t4g.micro", Effect::Replaces),
        ("c7gn.large", "c7i.large", Effect::Replaces),
        ("m6g.large", "m7g.2xlarge", Effect::Updates),
        ("m5.8xlarge", "g4dn.xlarge", Effect::Updates),
    ] {
        let found = effect("aws_instance", "instance_type", Text(old), Text(new));
        assert_eq!(found, expected, "{old} to {new}");
    }
}

#[test]
fn nothing_is_said_of_what_the_catalog_lacks() {
    for (type_name, name) in [("acme_widget", "id"), ("aws_s3_bucket", "colour")] {
        let found = effect(type_name, name, Text("a"), Text("b"));
        assert_eq!(found, Effect::Unsure);
        assert_eq!(default_of(type_name, name), None);
        assert_eq!(in_update(type_name, name), InUpdate::Unsure);
    }
}

#[test]
fn a_default_is_never_a_setting_of_the_provider() {
    for (type_name, path, expected) in [
        (
            "aws_security_group",
            "description",
            Some("Managed by Terraform"),
        ),
        ("aws_lb_target_group", "health_check.interval", Some("30")),
        (
            "google_sql_database_instance",
            "deletion_protection",
            Some("true"),
        ),
        ("helm_release", "timeout", Some("300")),
        ("random_password", "special", Some("true")),
        ("aws_sqs_queue", "region", None),
        ("aws_vpc_security_group_ingress_rule", "region", None),
        ("google_storage_bucket", "project", None),
    ] {
        assert_eq!(default_of(type_name, path), expected, "{type_name}.{path}");
    }
}

#[test]
fn an_update_keeps_most_computed_attributes() {
    for (type_name, name, expected) in [
        ("aws_db_instance", "endpoint", InUpdate::Stays),
        ("aws_vpc_security_group_ingress_rule", "id", InUpdate::Stays),
        ("terraform_data", "id", InUpdate::Stays),
        ("terraform_data", "output", InUpdate::TurnsUnknown),
        ("aws_instance", "public_ip", InUpdate::Unsure),
        ("aws_lambda_function", "version", InUpdate::Unsure),
        ("time_offset", "rfc3339", InUpdate::Unsure),
    ] {
        assert_eq!(in_update(type_name, name), expected, "{type_name}.{name}");
    }
}
