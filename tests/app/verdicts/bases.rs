//! What a change is compared with, where GitHub's word cannot be taken or had.

use crate::samples::*;
use crate::scene::*;
use crate::support::github::NewPull;
use crate::support::*;

#[test]
fn git_finds_the_merge_base_that_github_will_not() {
    for status in [422, 502] {
        let stage = Stage::start();
        let repo = stage.repo_with("infra", &[FAIL_ON_WARNING, ("old.tf", &binding("old"))]);
        let refusal = Fault::on("GET", "*/compare/*").refuse(status);
        stage.github.inject(refusal.always());
        let pull = repo.open_faulty_pull();
        stage.settle();

        // Against the branch's tip, the pull request would seem to bring the old fault back.
        repo.commit([("old.tf", sound_binding("old"))]);
        pull.touch();
        stage.assert_reviewed_once(&pull);
        assert_eq!(stage.verdict(&pull).conclusion, "failure");
    }
}

#[test]
fn an_entry_of_the_merge_queue_fails_for_a_fault_ahead_under_its_branchs_settings() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let release = [FAIL_ON_WARNING, ("old.tf", &binding("old"))];
    repo.commit_to("release", release);
    let onto_release = || NewPull {
        base: "release",
        ..NewPull::default()
    };
    let unblocking = [(".firstapply.toml", ""), ("iam.tf", &binding("readers"))];
    let faulty = repo.open_pull_as(onto_release(), unblocking);
    let sound = repo.open_pull_as(onto_release(), [("README.md", "")]);
    let behind = sound.enqueue_behind(&faulty.enqueue());
    stage.settle();

    let check = only(repo.check_runs_on(&behind));
    assert_eq!(
        (&*check.conclusion, check.annotations.len()),
        ("failure", 1)
    );
}

#[test]
fn mending_a_syntax_error_answers_for_new_faults_and_not_for_old_ones() {
    let stage = Stage::start();
    let (old, broken) = (("old.tf", &*binding("old")), ("broken.tf", "locals {\n"));
    let repo = stage.repo_with("infra", &[FAIL_ON_WARNING, old, broken]);
    let pull = repo.open_pull([("broken.tf", "locals {}\n")]);
    assert_eq!(stage.verdict(&pull).conclusion, "success");

    pull.push([("broken.tf", binding("new"))]);
    stage.assert_reviewed_once(&pull);
    assert_eq!(stage.verdict(&pull).conclusion, "failure");
}
