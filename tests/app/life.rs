//! A finding's life, through all that can happen to its pull request.

use crate::samples::*;
use crate::scene::*;
use crate::support::github::NewPull;
use crate::support::*;

#[test]
fn later_pushes_repeat_nothing() {
    let stage = Stage::start();
    let (pull, _) = stage.blocked_pull();

    pull.push([("iam.tf", format!("# Who may read.\n{}", binding("readers")))]);
    stage.assert_reviewed_once(&pull);
    pull.repo.commit([("README.md", "The base moves on.\n")]);
    pull.force_push([("notes.txt", "Rebased.\n")]);
    stage.assert_reviewed_once(&pull);
    pull.retitle("A better title");
    stage.assert_reviewed_once(&pull);
    assert_eq!(
        pull.check_runs().len(),
        1,
        "a new title is no reason to review"
    );
}

#[test]
fn a_later_push_is_told_only_what_it_adds() {
    let stage = Stage::start();
    let (pull, _) = stage.blocked_pull();
    pull.push([("more.tf", grant("writers"))]);

    assert_eq!(stage.verdict(&pull).annotations.len(), 2);
    assert_eq!(
        pull.threads().iter().map(Comment::path).collect::<Vec<_>>(),
        ["iam.tf", "more.tf"]
    );
}

#[test]
fn a_fixed_thread_is_resolved_and_replies_are_left_alone() {
    let stage = with_write_access();
    let (pull, thread) = stage.blocked_pull();
    let reply = pull.reply(&thread, LEAD, "Good catch.");
    pull.mend();

    assert_eq!(stage.verdict(&pull).conclusion, "success");
    assert!(only(pull.threads()).resolved);
    assert_eq!(pull.comment_by_id(reply.id).body, "Good catch.");
    let finding = only(stage.findings_of(&pull));
    assert_eq!(finding["status"], "fixed");
    assert!(finding["closed_at"].as_str() > finding["opened_at"].as_str());
}

#[test]
fn without_write_access_a_fixed_thread_says_so_until_access_is_given() {
    let stage = Stage::start();
    let (pull, _) = stage.blocked_pull();
    pull.push([("more.tf", binding("writers"))]);
    stage.verdict(&pull);
    pull.mend();
    stage.verdict(&pull);
    let first = pull.threads().remove(0);
    assert_mentions(first.body.split_once("-->").unwrap().1, &["fixed"]);
    assert_eq!((first.resolved, first.suggestion()), (false, None));

    stage.github.set_permission("acme", "contents", "write");
    stage.settle();
    pull.push([Change::delete("more.tf")]);
    stage.verdict(&pull);
    assert!(pull.threads()[1].resolved);
}

#[test]
fn a_finding_that_returns_is_raised_again() {
    let stage = with_write_access();
    let (pull, _) = stage.blocked_pull();
    pull.mend();
    stage.verdict(&pull);
    pull.push([("iam.tf", binding("readers"))]);

    assert_eq!(stage.verdict(&pull).conclusion, "failure");
    assert_eq!(pull.thread_states(), ["fixed", "open"]);
    assert_eq!(
        column(&stage.history_of(&pull), "kind"),
        ["opened", "fixed", "returned"]
    );
}

#[test]
fn a_finding_survives_the_move_of_its_file_and_of_its_folder() {
    let stage = Stage::start();
    let pull = stage
        .sound_repo("infra")
        .open_pull([("a/main.tf", BASE), ("a/iam.tf", &binding("readers"))]);
    stage.assert_reviewed_once(&pull);

    pull.push([
        Change::delete("a/iam.tf"),
        Change::write("a/access.tf", binding("readers")),
    ]);
    stage.assert_reviewed_once(&pull);
    pull.push([
        Change::delete("a"),
        Change::write("b/main.tf", BASE),
        Change::write("b/access.tf", binding("readers")),
    ]);
    stage.assert_reviewed_once(&pull);
    assert_eq!(only(stage.findings_of(&pull))["file"], "b/access.tf");
    assert_eq!(pull.thread_states(), ["open"]);
}

#[test]
fn moving_an_old_fault_does_not_make_it_new() {
    let stage = Stage::start();
    let repo = stage.repo_with("infra", &[("old.tf", &binding("old"))]);
    let pull = repo.open_pull([
        Change::delete("old.tf"),
        Change::write("moved.tf", binding("old")),
    ]);
    assert_eq!(stage.verdict(&pull).conclusion, "success");
}

#[test]
fn a_finding_is_not_called_fixed_because_its_file_stopped_parsing() {
    let stage = Stage::start();
    let (pull, _) = stage.blocked_pull();
    pull.push([("iam.tf", binding("readers") + "{")]);
    assert_ne!(stage.verdict(&pull).conclusion, "success");
    assert_eq!(pull.thread_states(), ["open", "open"]);

    // The second thread is the syntax error's.
    pull.push([("iam.tf", binding("readers"))]);
    stage.settle();
    assert_eq!(pull.thread_states(), ["open", "fixed"]);
}

#[test]
fn a_changed_base_changes_what_is_new() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    repo.commit_to("feature", [("iam.tf", binding("readers"))]);
    let pull = repo.open_pull_as(
        NewPull {
            base: "feature",
            ..NewPull::default()
        },
        [("README.md", "Stacked.\n")],
    );
    assert_eq!(stage.verdict(&pull).conclusion, "success");

    pull.change_base("main");
    stage.assert_reviewed_once(&pull);

    pull.change_base("feature");
    assert_eq!(stage.verdict(&pull).conclusion, "success");
    assert_ne!(pull.thread_states(), ["open"]);
}

#[test]
fn a_draft_gets_the_check_and_its_comments_once_it_is_ready() {
    let stage = Stage::start();
    let draft = NewPull {
        draft: true,
        ..NewPull::default()
    };
    let pull = stage
        .sound_repo("infra")
        .open_pull_as(draft, [("iam.tf", binding("readers"))]);
    assert_eq!(stage.verdict(&pull).annotations.len(), 1);
    assert_eq!(pull.words_of_the_app(), "");

    pull.set_draft(false);
    stage.assert_reviewed_once(&pull);
}

#[test]
fn a_closed_pull_request_is_left_alone_until_it_is_reopened() {
    let stage = Stage::start();
    let (pull, _) = stage.blocked_pull();
    pull.close();
    pull.push([("more.tf", grant("writers"))]);
    stage.settle();
    assert_eq!(only(stage.findings_of(&pull))["pull_end"], "closed");
    assert!(pull.check_runs().is_empty());

    pull.reopen();
    assert_eq!(stage.verdict(&pull).annotations.len(), 2);
    assert_eq!(pull.thread_states(), ["open", "open"]);
    assert_eq!(column(&stage.findings_of(&pull), "pull_end"), ["", ""]);
}

#[test]
fn a_finding_that_is_merged_while_open_is_recorded_and_lands_on_the_default_branch() {
    let stage = Stage::start();
    let (pull, _) = stage.blocked_pull();
    pull.merge();
    stage.settle();

    let findings = stage.sql("select * from findings order by pull_number");
    assert_eq!(
        (column(&findings, "status"), column(&findings, "pull_end")),
        (vec!["open"; 2], vec!["merged", ""])
    );
    assert_eq!(
        column(&stage.history_of(&pull), "kind"),
        ["opened", "merged"]
    );

    pull.repo.commit([("iam.tf", sound_binding("readers"))]);
    stage.settle();
    assert_eq!(
        only(stage.sql("select status from findings where pull_number is null"))["status"],
        "fixed"
    );
}

#[test]
fn both_rerun_buttons_review_again_also_for_a_fork() {
    let stage = Stage::start();
    let pull = stage
        .sound_repo("infra")
        .open_pull_as(from_a_fork(), [("iam.tf", binding("readers"))]);
    assert_eq!(stage.verdict(&pull).conclusion, "neutral");

    pull.repo.commit([FAIL_ON_WARNING]);
    pull.rerun();
    assert_eq!(stage.verdict(&pull).conclusion, "failure");
    pull.repo.commit([Change::delete(FAIL_ON_WARNING.0)]);
    pull.rerun_all();
    assert_eq!(stage.verdict(&pull).conclusion, "neutral");
    stage.assert_reviewed_once(&pull);
}

#[test]
fn the_merge_queue_gets_its_check_and_honours_ignores() {
    let stage = Stage::start();
    let (pull, thread) = stage.blocked_pull();
    let queued = || {
        let commit = pull.enqueue();
        stage.settle();
        only(pull.repo.check_runs_on(&commit)).conclusion
    };
    assert_eq!(queued(), "failure");
    stage.say_in(
        &pull,
        &thread,
        LEAD,
        "/firstapply ignore the secrets exist already",
    );
    assert_eq!(queued(), "success");
    assert_eq!(pull.reviews().len(), 1);
}

#[test]
fn a_push_in_mid_review_gets_the_only_review() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let checkout = stage.github.hold(Fault::on("POST", "*/git-upload-pack"));
    let pull = repo.open_faulty_pull();
    checkout.wait_for_a_call();
    pull.push([("iam.tf", sound_binding("readers") + &binding("writers"))]);
    checkout.open();

    assert_eq!(stage.verdict(&pull).annotations.len(), 1);
    assert_eq!(only(pull.reviews()).commit, pull.head());
    assert_mentions(&only(pull.threads()).body, &["writers"]);
}

#[test]
fn a_force_push_just_before_the_review_is_posted_loses_nothing() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let review = stage.github.hold(Fault::on("POST", "*/reviews"));
    let pull = repo.open_faulty_pull();
    review.wait_for_a_call();
    pull.force_push([("README.md", "Amended.\n")]);
    review.open();
    stage.assert_reviewed_once(&pull);
}

#[test]
fn a_thread_that_a_person_resolved_or_deleted_is_not_forced_back_on_them() {
    let stage = with_write_access();
    let (pull, resolved) = stage.blocked_pull();
    pull.push([("more.tf", grant("writers"))]);
    stage.verdict(&pull);
    let deleted = pull.threads().pop().unwrap();
    stage.github.world().comment_mut(resolved.id).resolved = true;
    stage.github.world().comments.remove(&deleted.id);

    pull.touch();
    assert_eq!(stage.verdict(&pull).annotations.len(), 2);
    assert!(only(pull.threads()).resolved);
    pull.push(["iam.tf", "more.tf"].map(Change::delete));
    assert_eq!(stage.verdict(&pull).conclusion, "success");
}

#[test]
fn a_pull_request_that_is_merged_before_its_review_still_has_its_finding_recorded() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let (pull, events) = stage.github.holding_webhooks(|| {
        let pull = repo.open_faulty_pull();
        pull.merge();
        pull
    });
    events
        .iter()
        .for_each(|event| assert!(stage.github.deliver(event).accepted()));

    stage.verdict(&pull);
    assert_eq!(
        column(&stage.history_of(&pull), "kind"),
        ["opened", "merged"]
    );
}

#[test]
fn the_faults_of_one_cause_share_a_thread_and_each_line_is_marked() {
    let stage = with_write_access();
    let (pull, _) = stage.blocked_pull();
    pull.push([("more.tf", binding("writers"))]);
    assert_eq!(stage.verdict(&pull).annotations.len(), 2);
    assert_eq!(pull.thread_states(), ["open"]);

    pull.mend();
    assert_eq!(stage.verdict(&pull).annotations.len(), 1);
    let threads = pull.threads();
    let states = threads.iter().map(|it| (it.path(), it.resolved));
    assert_eq!(
        Vec::from_iter(states),
        [("iam.tf", true), ("more.tf", false)]
    );
}

#[test]
fn an_ignore_does_not_cover_a_fault_that_joins_its_finding_later() {
    let stage = with_write_access();
    let (pull, thread) = stage.blocked_pull();
    let conclusion_after_a_push = || {
        pull.touch();
        stage.verdict(&pull).conclusion
    };
    stage.say_in(&pull, &thread, LEAD, "/firstapply ignore");
    pull.push([("more.tf", binding("writers"))]);
    assert_eq!(stage.verdict(&pull).conclusion, "failure");
    assert_eq!(conclusion_after_a_push(), "failure");

    stage.say_in(&pull, &thread, LEAD, "/firstapply ignore");
    assert_eq!(conclusion_after_a_push(), "success");
}
