//! A pull request comes in, and one review goes out.

use crate::samples::*;
use crate::scene::*;
use crate::support::*;

#[test]
fn the_suggestion_mends_the_fault() {
    let stage = Stage::start();
    let pull = stage.sound_repo("infra").open_faulty_pull();

    let check = stage.verdict(&pull);
    assert_eq!(check.conclusion, "neutral");
    assert_eq!(only(check.annotations)["start_line"], 4);
    assert_eq!(only(pull.reviews()).commit, pull.head());
    let thread = only(pull.threads());
    assert_mentions(
        &thread.body,
        &["missing-dependency", "google_secret_manager_secret.app"],
    );

    pull.apply_suggestions([&thread]);
    assert_eq!(pull.read("iam.tf"), sound_binding("readers"));
    assert_eq!(stage.verdict(&pull).conclusion, "success");
    assert_eq!(pull.reviews().len(), 1);
}

#[test]
fn a_splat_into_a_module_that_can_be_switched_off_gets_a_suggestion_that_works_both_ways() {
    let stage = Stage::start();
    let module = "variable \"enabled\" {\n  type = bool\n}\n\n\
                  resource \"aws_mq_broker\" \"this\" {\n  count       = var.enabled ? 1 : 0\n  broker_name = \"orders\"\n}\n";
    let outputs = "output \"console\" {\n  value = aws_mq_broker.this.*.instances[0].console_url\n}\n\n\
                   output \"arn\" {\n  value = aws_mq_broker.this[0].arn\n}\n";
    let pull = stage
        .repo("broker", [("main.tf", module)])
        .open_pull([("outputs.tf", outputs)]);

    stage.verdict(&pull);
    assert_mentions(
        &pull.words_of_the_app(),
        &["nested-splat", "unguarded-index"],
    );
    assert_eq!((pull.reviews().len(), pull.threads().len()), (1, 2));

    pull.apply_suggestions(&pull.threads());
    assert_eq!(stage.verdict(&pull).conclusion, "success");
}

#[test]
fn the_check_is_finished_last() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let review = stage.github.hold(Fault::on("POST", "*/reviews"));
    let pull = repo.open_faulty_pull();

    review.wait_for_a_call();
    assert_eq!(only(pull.check_runs()).status, "in_progress");
    review.open();
    stage.assert_reviewed_once(&pull);
}

#[test]
fn with_nothing_to_say_it_says_nothing() {
    let stage = Stage::start();
    let repo = stage.repo_with("infra", &[("old.tf", &binding("old"))]);
    let shifted = format!(
        "# An older fault, two lines further down.\n\n{}",
        binding("old")
    );
    for change in [
        ("iam.tf", sound_binding("readers")),
        ("README.md", "Hello.\n".to_owned()),
        ("old.tf", shifted),
    ] {
        let pull = repo.open_pull([change]);
        assert_eq!(stage.verdict(&pull).conclusion, "success");
        assert_eq!(pull.words_of_the_app(), "");
    }
}

#[test]
fn a_fault_that_the_base_has_mended_since_is_not_the_authors() {
    let stage = Stage::start();
    let repo = stage.repo_with("infra", &[("old.tf", &binding("old"))]);
    let pull = repo.open_pull([("iam.tf", sound_binding("readers"))]);
    repo.commit([("old.tf", sound_binding("old"))]);
    pull.touch();
    assert_eq!(stage.verdict(&pull).conclusion, "success");
}

#[test]
fn a_fork_saved_on_windows_is_reviewed_like_any_other() {
    let stage = Stage::start();
    let saved = |text: String| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let file = (
        "přístup/main.tf",
        saved(format!("{BASE}{}", binding("readers"))),
    );
    let pull = stage
        .sound_repo("infra")
        .open_pull_as(from_a_fork(), [file]);

    stage.assert_reviewed_once(&pull);
    pull.apply_suggestions(&pull.threads());
    assert_eq!(
        pull.read("přístup/main.tf"),
        saved(format!("{BASE}{}", sound_binding("readers")))
    );
    assert_eq!(stage.verdict(&pull).conclusion, "success");
}

#[test]
fn a_fault_outside_the_diff_is_told_on_the_line_that_causes_it() {
    let stage = Stage::start();
    let cache = |count: &str| {
        format!(
            "variable \"cache\" {{\n  type = bool\n}}\n\nresource \"terraform_data\" \"cache\" {{\n  count = {count}\n}}\n"
        )
    };
    let output = "output \"cache\" {\n  value = terraform_data.cache[0].id\n}\n".to_owned();
    let repo = stage.repo("infra", [("main.tf", cache("1")), ("outputs.tf", output)]);
    let pull = repo.open_pull([("main.tf", cache("var.cache ? 1 : 0"))]);

    stage.verdict(&pull);
    let thread = only(pull.threads());
    assert_eq!(
        (thread.path(), thread.anchor.as_ref().unwrap().lines),
        ("main.tf", Some((6, 6)))
    );
    assert_mentions(&thread.body, &["unguarded-index", "outputs.tf"]);
    assert_eq!(
        thread.suggestion(),
        None,
        "a suggestion would replace the wrong line"
    );
    assert!(thread.code_block("diff").is_some());
}

#[test]
fn a_note_appears_only_in_the_check() {
    let stage = Stage::start();
    let text = "resource \"terraform_data\" \"a\" {}\n\n\
                resource \"terraform_data\" \"b\" {\n  input      = terraform_data.a.id\n  depends_on = [terraform_data.a]\n}\n";
    let pull = stage
        .repo_with("infra", &[FAIL_ON_WARNING])
        .open_pull([("order.tf", text)]);
    let check = stage.verdict(&pull);
    assert_eq!(check.conclusion, "success");
    assert_mentions(&check.words(), &["redundant-depends-on"]);
    assert_eq!(pull.words_of_the_app(), "");
}

#[test]
fn a_file_that_does_not_parse_is_named_and_other_modules_are_reviewed() {
    let stage = Stage::start();
    let pull = stage
        .sound_repo("infra")
        .open_pull([("broken/main.tf", "locals {\n  a = 1\n  b = = 2\n}\n")]);
    let check = stage.verdict(&pull);
    assert_eq!(check.conclusion, "neutral");
    assert_mentions(&check.words(), &["broken/main.tf:3"]);

    pull.push([("iam.tf", binding("readers"))]);
    stage.verdict(&pull);
    let paths = Vec::from_iter(pull.threads().iter().map(|thread| thread.path().to_owned()));
    assert_eq!(paths, ["broken/main.tf", "iam.tf"]);
}

#[test]
fn names_and_source_text_stay_text() {
    let stage = Stage::start();
    let remark = "# ```` @acme/everyone <img src=x>";
    let source = binding("readers").replace("each.key", &format!("each.key {remark}"));
    let pull = stage.sound_repo("infra").open_pull([
        ("`<img src=y>|.tf", source.as_str()),
        ("``<img src=z>/main.tf", "{"),
    ]);

    let check = stage.verdict(&pull);
    let suggestions = pull
        .threads()
        .into_iter()
        .filter_map(|thread| thread.suggestion());
    assert_mentions(&only(suggestions.collect()), &[remark]);
    assert_mentions(&check.words(), &["img src=z"]);
    [pull.words_of_the_app(), check.summary, check.text]
        .iter()
        .for_each(|markdown| assert_inert(markdown));
}

#[test]
fn links_and_sources_do_not_lead_out_of_the_repository() {
    let stage = Stage::start();
    let outside = stage.folder().join("outside");
    std::fs::create_dir(&outside).unwrap();
    std::fs::write(
        outside.join("main.tf"),
        format!("{BASE}{}", binding("stranger")),
    )
    .unwrap();
    let call = format!(
        "module \"out\" {{\n  source = \"{}..{}\"\n}}\n",
        "../".repeat(16),
        outside.display()
    );
    let pull = stage.sound_repo("infra").open_pull([
        Change::Link(
            "linked/main.tf".to_owned(),
            outside.join("main.tf").display().to_string(),
        ),
        Change::write("caller/main.tf", call),
    ]);

    let words = stage.verdict(&pull).words() + &pull.words_of_the_app();
    assert!(!words.contains("stranger"), "{words}");
}

#[test]
fn if_github_refuses_the_comments_the_reviews_body_tells_the_findings() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    stage
        .github
        .inject(Fault::on("POST", "*/reviews").refuse(422));
    let pull = repo.open_faulty_pull();

    assert_eq!(stage.verdict(&pull).conclusion, "neutral");
    assert_mentions(
        &only(pull.reviews()).body,
        &["missing-dependency", "iam.tf"],
    );
}

#[test]
fn a_deletion_that_causes_a_fault_gets_a_comment() {
    let stage = Stage::start();
    let waiting = binding("readers").replace(
        "\n}\n",
        &format!(
            "\n{}  depends_on = [google_secret_manager_secret.app]\n}}\n",
            "  # Why.\n".repeat(6)
        ),
    );
    let repo = stage.repo_with("infra", &[("iam.tf", &waiting)]);
    let pull = repo.open_pull([(
        "iam.tf",
        waiting.replace("  depends_on = [google_secret_manager_secret.app]\n", ""),
    )]);
    stage.assert_reviewed_once(&pull);
}

#[test]
fn a_renamed_resource_gets_its_moved_block() {
    let stage = with_write_access();
    let pull = stage
        .sound_repo("infra")
        .open_pull([("main.tf", BASE.replace("\"app\"", "\"shop\""))]);
    stage.verdict(&pull);
    assert_mentions(&only(pull.threads()).body, &["missing-moved", "moved {"]);

    stage.say(&pull, LEAD, "/firstapply fix");
    assert_eq!(stage.verdict(&pull).conclusion, "success");
}

#[test]
fn odd_bytes_and_odd_names_do_not_stop_a_review() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let base = "release/1.0+ü#2%41";
    repo.commit_to(
        base,
        [Change::Entry(
            "vendor".to_owned(),
            "160000".to_owned(),
            "1".repeat(40),
        )],
    );
    let faulty = binding("readers");
    let (before, after) = faulty.split_once("each.key").unwrap();
    // To git, a file with a NUL is binary, so it has no line that could take a comment.
    for (name, remark, threads) in [
        ("nul.tf", &b"\0"[..], 0),
        ("latin-1.tf", b"gr\xfc\xdf", 1),
        ("-a \"b\"\t\\c\nd.tf", b"", 1),
    ] {
        let text = [before.as_bytes(), b"each.key # ", remark, after.as_bytes()].concat();
        let pull = repo.open_pull_as(
            github::NewPull {
                base,
                ..Default::default()
            },
            [(name, text)],
        );
        assert_eq!(stage.verdict(&pull).annotations.len(), 1, "{name}");
        assert_eq!(
            (pull.reviews().len(), pull.threads().len()),
            (1, threads),
            "{name}"
        );
        assert_mentions(&pull.words_of_the_app(), &["missing-dependency"]);
    }
}
