//! The App spends GitHub's rate limits on reviews first, and does not knock for ever.

use crate::samples::*;
use crate::scene::*;
use crate::support::github::Limit;
use crate::support::*;

const QUICK_RETRIES: (&str, &str) = ("FIRSTAPPLY_RETRY_SECONDS", "0.001");

#[test]
fn first_scans_leave_half_of_the_rate_limit_to_reviews() {
    let stage = Stage::start();
    stage.settle();
    let repos: Vec<Repo> = (0..12)
        .map(|n| format!("globex/infra-{n}"))
        .map(|name| stage.github.create_repo(&name, [("main.tf", BASE)]))
        .collect();
    let (_, events) = stage
        .github
        .holding_webhooks(|| stage.github.install("globex"));
    stage.github.leave_calls("globex", 2506, 3600);
    for event in &events {
        stage.github.deliver(event);
    }
    let waiting = || stage.sql("select 1 from repositories where scan_state = 'waiting'");
    let is_put_off =
        "select 1 from graphile_worker._private_jobs where run_at > now() + interval '50 minutes'";
    wait_until("the scans to be put off", || {
        let put_off = stage.sql(is_put_off).len();
        put_off > 0 && put_off == waiting().len()
    });
    assert!((6..12).contains(&waiting().len()));

    let pull = repos[0].open_faulty_pull();
    wait_until("the review", || pull.is_concluded());
    assert_eq!(pull.threads().len(), 1);

    // The hour passes. The next review sees that the calls have been renewed.
    stage.github.leave_calls("globex", 5000, 3600);
    pull.touch();
    wait_until("the review", || pull.is_concluded());
    stage.execute("update graphile_worker._private_jobs set run_at = now()");
    stage.settle();
    assert!(waiting().is_empty());
}

#[test]
fn a_secondary_limit_that_stays_on_comments_ends_in_a_verdict_without_them() {
    let stage = with_settings(&[QUICK_RETRIES]);
    let repo = stage.repo_with("infra", &[FAIL_ON_WARNING]);
    let limit = Fault::on("POST", "*/reviews").limit(Limit::Secondary, 1);
    stage.github.inject(limit.always());

    let check = stage.verdict(&repo.open_faulty_pull());
    assert_eq!(check.conclusion, "failure");
    assert_mentions(&check.words(), &["refused the comments", "iam.tf"]);
    assert_eq!(stage.github.calls("POST", "*/reviews").len(), 6);
}

#[test]
fn a_secondary_limit_that_stays_on_reading_ends_in_a_check_that_says_so() {
    let stage = with_settings(&[QUICK_RETRIES]);
    let repo = stage.sound_repo("infra");
    let limit = Fault::on("GET", "*/compare/*").limit(Limit::Secondary, 1);
    stage.github.inject(limit.always());

    let check = stage.verdict(&repo.open_faulty_pull());
    assert_mentions(&check.summary, &["secondary rate limit", "Re-run"]);
    assert_eq!(stage.github.calls("GET", "*/compare/*").len(), 7);
}

#[test]
fn a_reply_that_a_secondary_limit_keeps_out_is_given_up() {
    let stage = with_settings(&[QUICK_RETRIES]);
    let (pull, _) = stage.blocked_pull();
    let limit = Fault::on("POST", "*/issues/1/comments").limit(Limit::Secondary, 1);
    stage.github.inject(limit.always());

    assert_eq!(stage.say(&pull, LEAD, "/firstapply help"), []);
    assert_eq!(stage.github.calls("POST", "*/issues/1/comments").len(), 6);
}
