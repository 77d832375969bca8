//! A review that is not done, or not done whole, never lets a faulty change through.

use crate::modules::{MODULE, WAITS, call, source_of};
use crate::samples::*;
use crate::scene::*;
use crate::support::*;

const SETTINGS: &str = FAIL_ON_WARNING.0;
const QUICK_RETRIES: (&str, &str) = ("FIRSTAPPLY_RETRY_SECONDS", "0.005");

/// Terraform takes it, and the analyser does not.
fn too_deep() -> String {
    format!(
        "locals {{\n  one = {}1{}\n}}\n",
        "(".repeat(500),
        ")".repeat(500)
    )
}

fn break_calls(stage: &Stage, path: &str, status: u16) {
    let fault = Fault::on("*", path).refuse(status).always();
    stage.github.inject(fault);
}

#[test]
fn a_file_that_keeps_a_module_from_its_review_fails_a_blocking_check() {
    let stage = Stage::start();
    let repo = stage.repo_with("infra", &[FAIL_ON_WARNING]);
    for content in [too_deep(), "locals {\n".into(), "#".repeat(5 << 20)] {
        let pull = repo.open_pull([("iam.tf", binding("readers")), ("cover.tf", content)]);
        let check = stage.verdict(&pull);
        assert_eq!(check.conclusion, "failure");
        assert_mentions(&check.summary, &["cover.tf", "`fail_on`"]);
    }

    let lenient = stage.sound_repo("lenient");
    let pull = lenient.open_pull([("cover.tf", too_deep())]);
    assert_eq!(stage.verdict(&pull).conclusion, "neutral");
}

#[test]
fn a_file_that_was_unreadable_before_blocks_nobody_and_is_named() {
    let stage = Stage::start();
    let repo = stage.repo_with("infra", &[FAIL_ON_WARNING, ("old.tf", &too_deep())]);
    let check = stage.verdict(&repo.open_pull([("iam.tf", sound_binding("readers"))]));
    assert_eq!(check.conclusion, "neutral");
    assert_mentions(&check.summary, &["No module was reviewed", "old.tf"]);
}

#[test]
fn a_file_that_is_spoilt_behind_a_link_fails_a_blocking_check() {
    let stage = Stage::start();
    let repo = stage.repo_with("infra", &[FAIL_ON_WARNING, ("shared.hcl", "\n")]);
    repo.commit([Change::Link("shared.tf".into(), "shared.hcl".into())]);
    let pull = repo.open_pull([("iam.tf", binding("readers")), ("shared.hcl", too_deep())]);
    assert_eq!(stage.verdict(&pull).conclusion, "failure");
}

#[test]
fn a_change_that_is_too_large_to_check_out_fails_a_blocking_check() {
    let stage = with_settings(&[("FIRSTAPPLY_CHECKOUT_MB", "1")]);
    let bulk: String = std::iter::repeat_with(fastrand::alphanumeric)
        .take(2 << 20)
        .collect();
    let blocking = stage.repo_with("infra", &[FAIL_ON_WARNING]);
    for (repo, conclusion) in [
        (blocking, "failure"),
        (stage.sound_repo("lenient"), "neutral"),
    ] {
        let check = stage.verdict(&repo.open_pull([("bulk.tf", format!("# {bulk}\n"))]));
        assert_eq!(check.conclusion, conclusion);
        assert_mentions(&check.summary, &["not been reviewed", "limit"]);
    }
}

#[test]
fn a_verdict_that_github_will_not_take_does_not_pass() {
    let stage = with_settings(&[QUICK_RETRIES]);
    let repo = stage.repo_with("infra", &[FAIL_ON_WARNING]);
    let refusal = Fault::on("PATCH", "*/check-runs/*").refuse(422).times(8);
    stage.github.inject(refusal);
    let pull = repo.open_pull([("cover.tf", too_deep())]);
    assert_eq!(stage.verdict(&pull).conclusion, "failure");
}

#[test]
fn a_finding_that_the_database_will_not_take_does_not_pass() {
    let stage = with_settings(&[QUICK_RETRIES]);
    let repo = stage.repo_with("infra", &[FAIL_ON_WARNING]);
    // It makes every finding pass one of Postgres's limits.
    stage.execute("alter table findings add check (repeat(rule, 1 << 30) <> '')");
    let check = stage.verdict(&repo.open_faulty_pull());
    assert_eq!(check.conclusion, "failure");
    assert_mentions(&check.summary, &["the database cannot store"]);
}

#[test]
fn refused_comments_leave_the_block_and_the_check_says_where_the_findings_are() {
    let stage = with_settings(&[QUICK_RETRIES]);
    let repo = stage.repo_with("infra", &[FAIL_ON_WARNING]);
    stage
        .github
        .inject(Fault::on("POST", "*/reviews").refuse(403).always());
    let check = stage.verdict(&repo.open_faulty_pull());
    assert_eq!(check.conclusion, "failure");
    assert_mentions(&check.words(), &["refused the comments", "iam.tf"]);
}

#[test]
fn an_outage_does_not_lift_a_block() {
    let stage = with_settings(&[QUICK_RETRIES]);
    let (pull, _) = stage.blocked_pull();
    break_calls(&stage, "*/git-upload-pack", 500);
    pull.touch();
    let check = stage.verdict(&pull);
    assert_eq!(check.conclusion, "failure");
    assert_mentions(&check.summary, &["not been reviewed", "last review"]);
}

#[test]
fn a_team_can_choose_that_an_outage_blocks_even_one_that_hides_the_settings() {
    let stage = with_settings(&[QUICK_RETRIES]);
    let repo = stage.repo_with("infra", &[(SETTINGS, "fail_on_outage = true\n")]);
    for path in ["*/git-upload-pack", "*/contents/*"] {
        break_calls(&stage, path, 500);
        let pull = repo.open_pull([("iam.tf", sound_binding("readers"))]);
        let check = stage.verdict(&pull);
        assert_eq!(check.conclusion, "failure", "{path}");
        assert_mentions(&check.summary, &["`fail_on_outage`", "Re-run"]);

        let entry = pull.enqueue();
        stage.settle();
        assert_eq!(only(repo.check_runs_on(&entry)).conclusion, "failure");

        stage.github.recover();
        pull.rerun();
        assert_eq!(stage.verdict(&pull).conclusion, "success");
    }
}

#[test]
fn a_module_host_that_is_down_counts_as_an_outage() {
    let stage = with_settings(&[QUICK_RETRIES]);
    let module = stage.repo("pubsub", [("topic/main.tf", MODULE)]);
    module.make_public();
    let strict = stage.repo_with("strict", &[(SETTINGS, "fail_on_outage = true\n")]);
    let lenient = stage.repo_with("lenient", &[FAIL_ON_WARNING]);
    break_calls(&stage, "/acme/pubsub.git/*", 503);
    for (repo, blocks) in [(strict, true), (lenient, false)] {
        let check = stage.verdict(&repo.open_pull(call(&source_of(&module, "main"), "")));
        assert_eq!(check.conclusion == "failure", blocks, "{check:?}");
        assert_mentions(&check.title, &["host is down"]);
    }
}

#[test]
fn a_module_host_that_is_down_does_not_lift_a_block_and_an_ignore_does() {
    let stage = with_settings(&[QUICK_RETRIES]);
    let module = stage.repo("pubsub", [("topic/main.tf", MODULE)]);
    let repo = stage.repo_with("infra", &[FAIL_ON_WARNING]);
    let pull = repo.open_pull(call(&source_of(&module, "main"), WAITS));
    assert_eq!(stage.verdict(&pull).conclusion, "failure");

    break_calls(&stage, "/acme/pubsub.git/*", 503);
    pull.rerun();
    let check = stage.verdict(&pull);
    assert_eq!(check.conclusion, "failure");
    assert_mentions(&check.words(), &["earlier review", "deferred-data-source"]);

    stage.say(&pull, LEAD, "/firstapply ignore deferred-data-source");
    assert_eq!(stage.verdict(&pull).conclusion, "success");
}

#[test]
fn a_team_can_choose_that_an_ignore_needs_a_reason() {
    let stage = Stage::start();
    let strict = "fail_on = \"warning\"\nignore_needs_reason = true\n";
    let pull = stage
        .repo_with("infra", &[(SETTINGS, strict)])
        .open_faulty_pull();
    stage.settle();
    let thread = only(pull.threads());
    for bare in ["", " .", " missing-dependency"] {
        let answers = stage.say_in(&pull, &thread, LEAD, &format!("/firstapply ignore{bare}"));
        assert_mentions(&only(answers).body, &["nothing was ignored", "reason"]);
    }
    stage.say(&pull, LEAD, "/firstapply ignore missing-dependency");
    assert_eq!(stage.verdict(&pull).conclusion, "failure");

    stage.say_in(&pull, &thread, LEAD, "/firstapply ignore it exists");
    assert_eq!(stage.verdict(&pull).conclusion, "success");
}
