//! The check run says what was reviewed, what was not, and why there is no comment. The review stores the same.

use serde_json::{Value, json};

use crate::samples::*;
use crate::scene::*;
use crate::support::*;

const SETTINGS: &str = FAIL_ON_WARNING.0;

fn stored_coverage(stage: &Stage) -> Value {
    let latest =
        "select coverage from reviews where kind = 'pull_request' order by id desc limit 1";
    only(stage.sql(latest))["coverage"].take()
}

#[test]
fn a_change_under_exclude_is_said_to_be_unreviewed() {
    let stage = Stage::start();
    let repo = stage.repo_with("infra", &[(SETTINGS, "exclude = [\"examples/**\"]\n")]);
    let pull = repo.open_pull([("examples/a/main.tf", BASE)]);
    let check = stage.verdict(&pull);
    assert_eq!(
        check.title,
        "Not reviewed: the settings exclude this change"
    );
    assert_mentions(&check.summary, &["`exclude`", "examples/a/main.tf"]);

    pull.push([("live/main.tf", BASE), ("broken/main.tf", "{")]);
    let summary = stage.verdict(&pull).summary;
    assert!(summary.ends_with("### Reviewed\n\n- `live`\n"), "{summary}");
    assert_mentions(&summary, &["1 module", "broken/main.tf", "examples/a"]);
    let coverage = stored_coverage(&stage);
    assert_eq!(coverage["reviewed"], json!(["live"]));
    assert_eq!(coverage["excluded"], json!(["examples/a/main.tf"]));
}

#[test]
fn only_a_change_with_no_terraform_is_called_so() {
    let stage = Stage::start();
    let pull = stage
        .sound_repo("infra")
        .open_pull([("README.md", "Hi.\n")]);
    assert_eq!(stage.verdict(&pull).title, "No Terraform changes to review");
    pull.push([Change::delete("main.tf")]);
    assert_ne!(stage.verdict(&pull).title, "No Terraform changes to review");
}

#[test]
fn the_check_says_why_a_finding_has_no_comment() {
    let stage = Stage::start();
    let as_note = "[rules]\nmissing-dependency = \"note\"\n";
    let notes = stage.repo_with("notes", &[(SETTINGS, as_note)]);
    let check = stage.verdict(&notes.open_faulty_pull());
    assert_mentions(&check.summary, &["Notes get no comment"]);

    let quiet = stage.repo_with("quiet", &[(SETTINGS, "check_only = true\n")]);
    let check = stage.verdict(&quiet.open_faulty_pull());
    assert_mentions(&check.summary, &["No comments", "`check_only`"]);
    assert_eq!(stored_coverage(&stage)["silence"], "check_only");
}

#[test]
fn a_mistake_in_the_settings_shows_in_the_title() {
    let stage = Stage::start();
    let pull = stage
        .sound_repo("infra")
        .open_pull([(SETTINGS, "\nfailon = \"error\"\n")]);
    let check = stage.verdict(&pull);
    assert_mentions(&check.title, &["1 mistake in the settings"]);
    assert_mentions(&check.summary, &[".firstapply.toml:2", "`fail_on`"]);
    assert_eq!(stored_coverage(&stage)["new_mistakes"][0]["line"], 2);
}
