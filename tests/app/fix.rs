//! `/firstapply fix`: what it commits, and what it says when it does not.

use std::io::Write;
use std::process::Stdio;

use crate::samples::*;
use crate::scene::*;
use crate::support::github::git;
use crate::support::*;

fn pull_with_two_faults(stage: &Stage, new: github::NewPull) -> Pull {
    let pull = stage
        .sound_repo("infra")
        .open_pull_as(new, [("a.tf", grant("a")), ("b.tf", grant("b"))]);
    stage.verdict(&pull);
    pull
}

#[test]
fn fix_makes_one_signed_commit_with_every_fix() {
    let stage = with_write_access();
    let pull = pull_with_two_faults(&stage, Default::default());
    let before = pull.head();

    let answer = only(stage.say(&pull, LEAD, "/firstapply fix"));
    assert_eq!(
        pull.repo
            .state()
            .git
            .commit_of(&format!("{}^", pull.head())),
        Some(before)
    );
    assert_mentions(&answer.body, &[&pull.head()[..7]]);
    let signed = stage.github.world().signed_commits.clone();
    assert_eq!(signed, [pull.head()].into());
    assert_eq!(
        [pull.read("a.tf"), pull.read("b.tf")],
        [sound_grant("a"), sound_grant("b")]
    );
    assert_eq!(stage.verdict(&pull).conclusion, "success");
    assert!(pull.threads().iter().all(|thread| thread.resolved));
}

#[test]
fn fix_leaves_what_is_ignored() {
    let stage = with_write_access();
    let pull = pull_with_two_faults(&stage, Default::default());
    stage.say_in(&pull, &pull.threads()[0], LEAD, "/firstapply ignore");
    stage.say(&pull, LEAD, "/firstapply fix");
    assert_eq!(
        [pull.read("a.tf"), pull.read("b.tf")],
        [grant("a"), sound_grant("b")]
    );
}

#[test]
fn fix_never_overwrites_a_newer_push() {
    let stage = with_write_access();
    let pull = pull_with_two_faults(&stage, Default::default());
    let push = stage.github.hold(Fault::on("POST", "*/graphql"));
    let asked = pull.comment(LEAD, "/firstapply fix");
    push.wait_for_a_call();
    let newer = pull.push([("notes.txt", "Newer.\n")]);
    push.open();

    assert_mentions(
        &only(stage.answers_to(&pull, &asked)).body,
        &["branch moved"],
    );
    assert_eq!(
        pull.repo.state().git.merge_base(&newer, &pull.head()),
        Some(newer)
    );
}

#[test]
fn fix_commits_once_although_the_answer_to_it_is_lost() {
    let stage = with_write_access();
    let pull = pull_with_two_faults(&stage, Default::default());
    stage
        .github
        .inject(Fault::on("POST", "*/graphql").refuse(502).after_doing_it());

    let answer = only(stage.say(&pull, LEAD, "/firstapply fix"));
    assert_eq!(pull.state().versions.len(), 2);
    assert_mentions(&answer.body, &[&pull.head()[..7]]);
}

#[test]
fn where_it_may_not_write_fix_replies_with_a_patch_that_applies() {
    for (stage, new) in [
        (Stage::start(), Default::default()),
        (with_write_access(), from_a_fork()),
    ] {
        let pull = pull_with_two_faults(&stage, new);
        let branches = pull.repo.state().branches;
        let patch = only(stage.say(&pull, LEAD, "/firstapply fix"))
            .code_block("diff")
            .expect("a patch");
        assert_eq!(pull.repo.state().branches, branches);

        for name in ["a.tf", "b.tf"] {
            std::fs::write(stage.folder().join(name), pull.read(name)).unwrap();
        }
        let mut apply = git()
            .arg("apply")
            .current_dir(stage.folder())
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        apply
            .stdin
            .take()
            .unwrap()
            .write_all(patch.as_bytes())
            .unwrap();
        assert!(apply.wait().unwrap().success(), "{patch}");
        assert_eq!(
            std::fs::read_to_string(stage.folder().join("b.tf")).unwrap(),
            sound_grant("b")
        );
    }
}

#[test]
fn fix_finds_its_commit_under_a_later_push() {
    let stage = with_write_access();
    let pull = pull_with_two_faults(&stage, Default::default());
    stage
        .github
        .inject(Fault::on("POST", "*/graphql").after_doing_it());
    let search = stage.github.hold(Fault::on("GET", "*/commits"));
    let asked = pull.comment(LEAD, "/firstapply fix");
    search.wait_for_a_call();
    let fixed = pull.head();
    pull.touch();
    search.open();
    assert_mentions(
        &only(stage.answers_to(&pull, &asked)).body,
        &["Committed", &fixed],
    );
}

#[test]
fn fix_finds_its_commit_after_a_close_and_makes_none_then() {
    let stage = Stage::with(Setup {
        write_access: true,
        env: vec![("FIRSTAPPLY_GITHUB_TIMEOUT_SECONDS", "3")],
        ..Setup::default()
    });
    let pull = pull_with_two_faults(&stage, Default::default());
    let thread = pull.threads().remove(0);
    let unanswered = Fault::on("POST", "*/graphql").after_doing_it();
    let commit = stage.github.hold(unanswered);
    let asked = pull.reply(&thread, LEAD, "/firstapply fix");
    commit.wait_for_a_call();
    pull.close();
    let fixed = pull.head();
    assert_mentions(
        &only(stage.answers_to(&pull, &asked)).body,
        &["Committed", &fixed],
    );

    let answer = only(stage.say(&pull, LEAD, "/firstapply fix"));
    assert_mentions(&answer.body, &["closed"]);
    assert_eq!(pull.repo.state().branches[&pull.state().head_ref], fixed);
}

#[test]
fn fix_does_not_deny_a_commit_that_it_cannot_confirm() {
    let stage = Stage::with(Setup {
        write_access: true,
        env: vec![("FIRSTAPPLY_RETRY_SECONDS", "0.005")],
        ..Setup::default()
    });
    let pull = pull_with_two_faults(&stage, Default::default());
    stage
        .github
        .inject(Fault::on("POST", "*/graphql").after_doing_it());
    stage
        .github
        .inject(Fault::on("GET", "*/commits").refuse(503).always());
    let answer = only(stage.say(&pull, LEAD, "/firstapply fix"));
    assert_mentions(&answer.body, &["not known whether", "503"]);
    assert_eq!(pull.read("a.tf"), sound_grant("a"));
}

#[test]
fn fix_says_why_github_refused_its_commit() {
    let stage = with_write_access();
    let pull = pull_with_two_faults(&stage, Default::default());
    pull.repo.protect(&pull.state().head_ref);
    let answer = only(stage.say(&pull, LEAD, "/firstapply fix"));
    assert_mentions(
        &answer.body,
        &["Nothing was committed", "through a pull request", "```diff"],
    );
}

#[test]
fn in_a_thread_fix_takes_that_finding_and_in_a_persons_thread_none() {
    let stage = with_write_access();
    let pull = pull_with_two_faults(&stage, Default::default());
    let (head, thread) = (pull.head(), pull.threads().remove(0));
    let theirs = pull.start_thread_beside(&thread, LEAD, "This name is misspelt.");
    let answer = only(stage.say_in(&pull, &theirs, LEAD, "/firstapply fix"));
    assert_mentions(&answer.body, &["not about"]);
    assert_eq!(pull.head(), head);

    stage.say_in(&pull, &thread, LEAD, "/firstapply fix");
    assert_eq!(
        [pull.read("a.tf"), pull.read("b.tf")],
        [sound_grant("a"), grant("b")]
    );
}

#[test]
fn fix_changes_the_file_behind_a_link_and_leaves_the_link() {
    let stage = with_write_access();
    let pull = stage.sound_repo("infra").open_pull([
        Change::write("shared/iam.tf", grant("a")),
        Change::Link("iam.tf".into(), "shared/iam.tf".into()),
    ]);
    stage.settle();
    stage.say(&pull, LEAD, "/firstapply fix");
    assert_eq!(pull.read("shared/iam.tf"), sound_grant("a"));
    assert_eq!(pull.read("iam.tf"), "shared/iam.tf");
}
