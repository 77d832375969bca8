//! `[[override]]`, in each command.

use serde_json::json;

use crate::{NOTHING, POLICY, Project, ROLE, fault_in, faulty};

const FILE: &str = ".firstapply.toml";

fn table(scope: &str, rules: &str) -> String {
    format!("[[override]]\n{scope}\nrules = {{ {rules} }}\n")
}

#[test]
fn it_holds_for_the_report_the_fixes_and_the_graph() {
    let project = faulty(&["prod", "sandbox/a"]);
    let off = table("paths = ['sandbox/**']", "missing-dependency = 'off'");
    project.checkout.write(&[(FILE, &off)]);
    assert_eq!(project.findings("check"), [fault_in("prod/")]);
    assert_eq!(project.findings_in("sandbox", "check"), NOTHING);
    assert_eq!(project.findings("check --only missing-dependency").len(), 2);
    let graph = project.run("graph sandbox/a --format json").json();
    assert_eq!(graph["missing"], json!([]));

    project.run("check --fix");
    assert_ne!(project.read("prod/policy.tf"), POLICY);
    assert_eq!(project.read("sandbox/a/policy.tf"), POLICY);
}

#[test]
fn it_turns_on_a_rule_that_the_organisation_has_off() {
    let project = faulty(&["prod", "test"]);
    let scope = "paths = ['prod']\ntypes = ['aws_iam_*_policy']";
    project.checkout.write(&[
        ("org.toml", "rules.missing-dependency = 'off'"),
        (FILE, &table(scope, "missing-dependency = 'error'")),
    ]);
    let check = "check --defaults org.toml --fail-on error";
    assert_eq!(project.findings(check), [fault_in("prod/")]);
    assert_eq!(project.run(check).status, 1);
    assert_eq!(project.findings("check --skip missing-dependency"), NOTHING);
}

#[test]
fn a_joined_finding_and_its_fix_leave_out_an_overridden_member() {
    let attachment = "resource \"aws_iam_role_policy_attachment\" \"app\" {\n  role = \"app\"\n}\n";
    let project = Project::with(&[
        ("role.tf", ROLE),
        ("policy.tf", POLICY),
        ("a.tf", attachment),
    ]);
    let members = || {
        let report = project.run("check --format json").json();
        let members = &report["findings"][0]["member_fingerprints"];
        members.as_array().unwrap().len()
    };
    assert_eq!(members(), 1);

    let off = table("types = ['*_attachment']", "missing-dependency = 'off'");
    project.checkout.write(&[(FILE, &off)]);
    assert_eq!(members(), 0);
    project.run("check --fix");
    assert_ne!(project.read("policy.tf"), POLICY);
    assert_eq!(project.read("a.tf"), attachment);
}

/// A review of a change to `main.tf`, in JSON.
fn review(settings: &str, inner: &str, main: &str, (old, new): (&str, &str)) -> serde_json::Value {
    let project = Project::with(&[(FILE, settings), ("m/main.tf", inner)]);
    let main = format!("terraform {{\n  backend \"local\" {{}}\n}}\n{main}");
    project.checkout.commit(&[("main.tf", &main)]);
    project
        .checkout
        .commit(&[("main.tf", &main.replace(old, new))]);
    project.run("review --base HEAD~1 --format json").json()["findings"].take()
}

const LOGS: &str = "resource \"aws_cloudwatch_log_group\" \"a\" {\n  name = \"old\"\n}\n";
const BUCKET: &str = "resource \"aws_s3_bucket\" \"a\" {\n  bucket = \"old\"\n}\n";

#[test]
fn a_renamed_module_is_overridden_only_if_all_that_it_loses_is() {
    let off = table("types = ['aws_cloudwatch_*']", "missing-moved = 'off'");
    let call = "module \"before\" {\n  source = \"./m\"\n}\n";
    let renamed = |settings: &str, inner: &str| review(settings, inner, call, ("before", "after"));
    assert_eq!(renamed("", LOGS)[0]["rule"], "missing-moved");
    assert_eq!(
        renamed(&off, LOGS),
        renamed("rules.missing-moved = 'off'", LOGS)
    );
    let both = renamed(&off, &format!("{LOGS}{BUCKET}"));
    assert_eq!(both[0]["rule"], "missing-moved");
}

#[test]
fn of_two_replacements_on_one_line_the_one_that_is_not_overridden_is_told() {
    let table_of_data = LOGS.replace("aws_cloudwatch_log_group", "aws_dynamodb_table");
    let blocks = format!("{table_of_data}{BUCKET}").replace("\"old\"", "local.name");
    let main = format!("locals {{\n  name = \"old\"\n}}\n{blocks}");
    for (overridden, told) in [("s3", "dynamodb"), ("dynamodb", "s3")] {
        for level in ["off", "note"] {
            let settings = table(
                &format!("types = ['aws_{overridden}_*']"),
                &format!("forced-replacement = '{level}'"),
            );
            let findings = review(&settings, "", &main, ("old", "new"));
            let finding = &findings[0];
            assert!(crate::text(&finding["message"]).contains(told), "{finding}");
            assert_eq!(finding["severity"], "error");
            assert!(
                !crate::text(&finding["why"]).contains(overridden),
                "{finding}"
            );
        }
    }
}
