//! `.firstapply.toml` and ignore comments, as the App reads them.

use crate::samples::*;
use crate::scene::*;
use crate::support::*;

const FILE: &str = ".firstapply.toml";
const RULE_OFF: &str = "[rules]\nmissing-dependency = \"off\"\n";

#[test]
fn settings_come_from_the_tip_of_the_base_and_never_from_the_pull_request() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let pull = repo.open_pull([("iam.tf", binding("readers").as_str()), (FILE, RULE_OFF)]);
    stage.assert_reviewed_once(&pull);

    repo.commit([(FILE, RULE_OFF)]);
    pull.touch();
    assert_eq!(stage.verdict(&pull).conclusion, "success");
    assert_ne!(pull.thread_states(), ["open"]);
}

#[test]
fn a_repository_overrides_its_organisation_key_by_key() {
    let stage = Stage::start();
    stage.repo(
        ".github",
        [(
            FILE,
            "fail_on = \"error\"\n[rules]\nmissing-dependency = \"error\"\n",
        )],
    );
    for (name, own, conclusion) in [
        ("plain", "", "failure"),
        ("lenient", "fail_on = \"never\"\n", "neutral"),
        (
            "milder",
            "[rules]\nmissing-dependency = \"warning\"\n",
            "neutral",
        ),
        ("other", "[rules]\nnested-splat = \"off\"\n", "failure"),
    ] {
        let pull = stage.repo_with(name, &[(FILE, own)]).open_faulty_pull();
        assert_eq!(stage.verdict(&pull).conclusion, conclusion, "{name}");
    }
}

#[test]
fn excluded_paths_are_neither_reviewed_nor_complained_of() {
    let stage = Stage::start();
    let repo = stage.repo_with("infra", &[(FILE, "exclude = [\"examples/**\"]\n")]);
    let faulty = format!("{BASE}{}", binding("readers"));
    let pull = repo.open_pull([
        ("examples/a/main.tf", faulty.as_str()),
        ("examples/b/main.tf", "{"),
    ]);
    assert_eq!(stage.verdict(&pull).conclusion, "success");

    pull.push([("live/main.tf", faulty)]);
    stage.assert_reviewed_once(&pull);
}

#[test]
fn an_override_of_the_organisation_holds_in_the_analysis() {
    let stage = Stage::start();
    let off = "[[override]]\npaths = [\"sandbox/**\"]\ntypes = [\"google_*\"]\n\
               rules = { missing-dependency = \"off\" }\n";
    stage.repo(".github", [(FILE, off)]);
    let faulty = format!("{BASE}{}", binding("readers"));
    let repo = stage.sound_repo("infra");
    let pull = repo.open_pull([("sandbox/main.tf", faulty.as_str())]);
    assert_eq!(stage.verdict(&pull).conclusion, "success");

    pull.push([("live/main.tf", faulty)]);
    stage.assert_reviewed_once(&pull);
}

#[test]
fn check_only_mode_fills_the_check_and_posts_no_comment() {
    let stage = Stage::start();
    stage.repo(".github", [(FILE, "check_only = true\n")]);
    let pull = stage.sound_repo("infra").open_faulty_pull();
    assert_mentions(
        &stage.verdict(&pull).words(),
        &["missing-dependency", "iam.tf"],
    );
    assert_eq!(pull.words_of_the_app(), "");
    assert_eq!(only(stage.findings_of(&pull))["status"], "open");
}

#[test]
fn a_mistake_is_named_with_its_line_and_the_rest_of_the_file_holds() {
    let stage = Stage::start();
    let mistaken = "fail_on = \"warning\"\n\n[rules]\nmissing-dependancy = \"off\"\n";
    let pull = stage
        .repo_with("infra", &[(FILE, mistaken)])
        .open_faulty_pull();
    let check = stage.verdict(&pull);
    assert_mentions(
        &check.words(),
        &[".firstapply.toml:4", "missing-dependancy"],
    );
    assert_eq!(
        (check.conclusion.as_str(), pull.threads().len()),
        ("failure", 1)
    );
}

#[test]
fn a_setting_can_forbid_ignore_comments_or_ask_for_a_reason() {
    let stage = Stage::start();
    for (policy, with_reason, without) in [
        ("allowed", "success", "success"),
        ("need-reason", "success", "neutral"),
        ("forbidden", "neutral", "neutral"),
    ] {
        let repo = stage.repo_with(
            policy,
            &[(FILE, &format!("ignore_comments = \"{policy}\"\n"))],
        );
        for (reason, conclusion) in [(" made last year", with_reason), ("", without)] {
            let pull = repo.open_pull([(
                "iam.tf",
                format!(
                    "# firstapply:ignore missing-dependency{reason}{}",
                    binding("a")
                ),
            )]);
            assert_eq!(
                stage.verdict(&pull).conclusion,
                conclusion,
                "{policy} with `{reason}`"
            );
        }
    }
}
