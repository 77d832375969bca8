//! Two pull requests with one commit share its check, so neither may lift the other's block.

use crate::samples::*;
use crate::scene::*;
use crate::support::github::Limit;
use crate::support::*;

/// A blocked pull request, and a twin whose base has the fault already.
fn blocked_pull_and_twin(stage: &Stage) -> (Pull, Pull) {
    let (pull, _) = stage.blocked_pull();
    let faulty = pull.head();
    pull.touch();
    stage.settle();
    let twin = pull.open_twin("part-one", &faulty);
    stage.settle();
    (pull, twin)
}

#[track_caller]
fn assert_never_passed(pull: &Pull) {
    for run in pull.check_runs() {
        assert!(
            !["success", "neutral"].contains(&&*run.conclusion),
            "{run:?}"
        );
    }
}

#[test]
fn a_twin_fails_with_the_blocked_one_and_passes_once_that_does() {
    let stage = Stage::start();
    let (pull, twin) = blocked_pull_and_twin(&stage);
    assert_never_passed(&pull);
    assert_mentions(&stage.verdict(&twin).title, &["fails in #1"]);
    assert!(twin.threads().is_empty());

    stage.say(&pull, LEAD, "/firstapply ignore missing-dependency");
    assert_eq!(stage.verdict(&twin).conclusion, "success");
    stage.say(&pull, LEAD, "/firstapply unignore missing-dependency");
    assert_eq!(stage.verdict(&twin).conclusion, "failure");
}

#[test]
fn closing_the_blocked_one_frees_its_twin() {
    let stage = Stage::start();
    let (pull, twin) = blocked_pull_and_twin(&stage);
    pull.close();
    assert_eq!(stage.verdict(&twin).conclusion, "success");
    pull.reopen();
    assert_eq!(stage.verdict(&pull).conclusion, "failure");
    pull.close();
    assert_eq!(stage.verdict(&twin).conclusion, "success");
}

#[test]
fn a_twin_that_is_reviewed_first_waits_for_the_other() {
    let stage = Stage::start();
    let (pull, twin) = blocked_pull_and_twin(&stage);
    let push_while_the_first_is_slow = |file: (&str, String)| {
        let slow = stage.github.hold(Fault::on("GET", "*/pulls/1"));
        let (_, events) = stage.github.holding_webhooks(|| pull.push([file]));
        for event in &events {
            stage.github.deliver(event);
        }
        wait_until("the twin's verdict", || twin.is_concluded());
        assert_never_passed(&pull);
        slow.open();
        stage.verdict(&pull).conclusion
    };

    let harmless = ("README.md", "Part three.\n".to_owned());
    assert_eq!(push_while_the_first_is_slow(harmless), "failure");
    assert_never_passed(&pull);
    let mended = ("iam.tf", sound_binding("readers"));
    assert_eq!(push_while_the_first_is_slow(mended), "success");
}

#[test]
fn a_twin_that_was_never_reviewed_is_not_waited_for_in_vain() {
    let stage = Stage::start();
    let (pull, twin) = blocked_pull_and_twin(&stage);
    let _lost = stage.github.holding_webhooks(|| pull.close());
    stage.execute("update pull_requests set judged_sha = null where number = 1");
    stage.say(&twin, LEAD, "/firstapply review");
    assert_eq!(stage.verdict(&twin).conclusion, "success");
}

#[test]
fn a_twin_that_is_closed_during_its_review_does_not_leave_the_other_cancelled() {
    let stage = Stage::start();
    let pull = stage
        .sound_repo("infra")
        .open_pull([("iam.tf", sound_binding("readers"))]);
    stage.settle();
    let comparison = Fault::on("GET", "*/compare/*").limit(Limit::Secondary, 2);
    stage.github.inject(comparison);
    let twin = pull.open_twin("release", &pull.base_tip());
    wait_until("the twin's check run", || pull.check_runs().len() == 2);
    twin.close();

    assert_eq!(stage.verdict(&pull).conclusion, "success");
    assert_eq!(pull.check_runs()[1].conclusion, "cancelled");
}
