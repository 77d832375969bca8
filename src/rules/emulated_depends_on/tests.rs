use crate::analysis::testing::{findings_of, fixed_file};
use crate::finding::Severity::{self, Note, Warning};

fn call(variable: &str) -> String {
    format!(
        "resource \"acme_db\" \"main\" {{}}\n\nmodule \"app\" {{\n  source = \"./app\"\n\n  {variable} = [acme_db.main.id]\n}}\n"
    )
}

/// A module with that variable, and resources of which those marked `!` wait for it.
fn module(variable: &str, resources: &str, more: &str) -> String {
    let resource = |address: &str| {
        let (type_name, name) = address.trim_end_matches('!').split_once('.').unwrap();
        let body = if address.ends_with('!') {
            format!("  depends_on = [var.{variable}]\n")
        } else {
            String::new()
        };
        format!("resource \"{type_name}\" \"{name}\" {{\n{body}}}\n")
    };
    format!(
        "variable \"{variable}\" {{\n  default = []\n}}\n{}{more}",
        resources.split(' ').map(resource).collect::<String>()
    )
}

fn severities(main: &str, module: &str) -> Vec<Severity> {
    let findings = findings_of(&[("main.tf", main), ("app/main.tf", module)]);
    findings
        .iter()
        .filter(|finding| finding.rule == super::RULE.id)
        .map(|finding| finding.severity)
        .collect()
}

const READ: &str = "data \"acme_zone\" \"here\" {}\n";

#[test]
fn the_variables_name_tells_what_was_meant_to_wait() {
    for (variable, resources, more, expected) in [
        (
            "module_depends_on",
            "acme_job.a! acme_bucket.b",
            "",
            &[Warning][..],
        ),
        (
            "app_depends_on",
            "acme_job.a! acme_bucket.b",
            "",
            &[Warning],
        ),
        ("job_depends_on", "acme_job.a! acme_job.b", "", &[Warning]),
        ("job_depends_on", "acme_job.a! acme_bucket.b", "", &[]),
        (
            "migrate_depends_on",
            "acme_job.migrate! acme_job.b",
            "",
            &[],
        ),
        ("module_depends_on", "acme_job.a! random_id.b", "", &[Note]),
        ("module_depends_on", "acme_job.a!", READ, &[]),
        ("module_depends_on", "acme_job.a", "", &[Warning]),
        ("unused", "acme_job.a", "", &[]),
    ] {
        assert_eq!(
            severities(&call(variable), &module(variable, resources, more)),
            expected,
            "{variable} {resources}"
        );
    }
}

#[test]
fn what_the_waiting_resource_needs_first_is_not_left_out() {
    let more = "resource \"acme_job\" \"a\" {\nrole = acme_role.r.id\ndepends_on = [var.after]\n}\n\
                resource \"acme_grant\" \"g\" {\nrole = acme_role.r.id\n}\n";
    assert_eq!(
        severities(&call("after"), &module("after", "acme_role.r", more)),
        []
    );
}

#[test]
fn it_is_the_right_tool_where_the_real_one_would_be_a_cycle() {
    let main = call("after").replace("\"main\" {}", "\"main\" {\nuser = module.app.user\n}");
    assert_eq!(
        severities(
            &main,
            &module(
                "after",
                "acme_job.a!",
                "output \"user\" {\nvalue = \"app\"\n}\n"
            )
        ),
        []
    );
}

#[test]
fn the_real_thing_takes_the_arguments_place() {
    let files = [
        ("main.tf", &*call("after")),
        (
            "app/main.tf",
            &*module("after", "acme_job.a! acme_job.b", ""),
        ),
    ];
    assert!(fixed_file(&files, "main.tf").ends_with("\n\n  depends_on = [acme_db.main]\n}\n"));
}

#[test]
fn where_that_would_put_off_a_read_the_rest_get_the_variable() {
    let files = [
        ("main.tf", &*call("after")),
        (
            "app/main.tf",
            &*module("after", "acme_job.a! acme_job.b", READ),
        ),
    ];
    assert_eq!(
        fixed_file(&files, "app/main.tf"),
        module("after", "acme_job.a! acme_job.b!", READ)
    );
}

const GATE: &str = r#"resource "acme_db" "main" {}

data "null_data_source" "gate" {
  inputs = {
    name = "shop"
    db   = acme_db.main.id
  }
}

module "app" {
  source = "./app"
  name   = data.null_data_source.gate.outputs["name"]
}
"#;

const NAMED: &str = "variable \"name\" {}\nresource \"acme_job\" \"a\" {\nname = var.name\n}\n";

#[test]
fn a_null_data_source_gives_way_to_depends_on() {
    assert_eq!(severities(GATE, NAMED), [Note]);
    assert_eq!(
        severities(GATE, &format!("{NAMED}resource \"acme_job\" \"b\" {{}}\n")),
        [Warning]
    );
    assert_eq!(
        fixed_file(&[("main.tf", GATE), ("app/main.tf", NAMED)], "main.tf"),
        "resource \"acme_db\" \"main\" {}\n\nmodule \"app\" {\n  source = \"./app\"\n  name   = \"shop\"\n\n  depends_on = [acme_db.main]\n}\n"
    );
}

#[test]
fn a_null_data_source_whose_inputs_are_all_read_is_a_plain_value() {
    assert_eq!(
        severities(
            &format!("{GATE}output \"db\" {{\nvalue = data.null_data_source.gate.outputs.db\n}}\n"),
            NAMED
        ),
        []
    );
}

#[test]
fn a_resource_that_the_carrier_names_twice_is_listed_once() {
    let entries = "acme_db.main.id, acme_db.other.id, acme_db.main.arn";
    let main = call("module_depends_on").replace("acme_db.main.id", entries)
        + "resource \"acme_db\" \"other\" {}\n";
    let app = module("module_depends_on", "acme_job.a! acme_bucket.b", "");
    let fixed = fixed_file(&[("main.tf", &main), ("app/main.tf", &app)], "main.tf");
    assert!(
        fixed.contains("  depends_on = [acme_db.main, acme_db.other]\n"),
        "{fixed}"
    );
}
