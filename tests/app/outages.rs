//! Whatever GitHub does, each pull request gets its review exactly once.

use crate::samples::*;
use crate::scene::*;
use crate::support::github::Limit;
use crate::support::*;

const WRITES: [(&str, &str); 3] = [
    ("POST", "*/check-runs"),
    ("POST", "*/reviews"),
    ("PATCH", "*/check-runs/*"),
];

/// Each fault meets a pull request of its own, all at once.
fn assert_survived(
    stage: &Stage,
    faults: impl IntoIterator<Item = (&'static str, &'static str)>,
    shape: fn(Fault) -> Fault,
) {
    let open = |(index, (method, path)): (usize, (&str, &str))| {
        let account = format!("org-{}-{index}", fastrand::u32(..));
        stage.github.install(&account);
        let repo = stage
            .github
            .create_repo(&format!("{account}/infra"), [("main.tf", BASE)]);
        (repo, shape(Fault::on(method, path)).by(&account))
    };
    let repos: Vec<_> = faults.into_iter().enumerate().map(open).collect();
    stage.settle();
    let mut pulls = Vec::new();
    for (repo, fault) in repos {
        stage.github.inject(fault);
        pulls.push(repo.open_faulty_pull());
    }
    for pull in &pulls {
        stage.assert_reviewed_once(pull);
        assert_eq!(pull.check_runs().len(), 1);
    }
    assert!(
        stage.github.world().faults.iter().all(Fault::is_spent),
        "a fault met no call"
    );
}

#[test]
fn a_write_whose_answer_is_lost_is_not_repeated() {
    let stage = Stage::start();
    assert_survived(&stage, WRITES, Fault::after_doing_it);
    assert_survived(&stage, WRITES, |fault| fault.refuse(502).after_doing_it());
}

#[test]
fn a_write_that_never_arrived_is_repeated() {
    assert_survived(&Stage::start(), WRITES, |fault| fault);
}

#[test]
fn any_read_may_fail_for_a_while() {
    let reads = [
        "/api/v3/repositories/*",
        "*/pulls/1",
        "*/git/ref/*",
        "*/compare/*",
        "*/contents/*",
        "*/comments",
        "*/info/refs",
    ];
    let calls = reads
        .map(|path| ("GET", path))
        .into_iter()
        .chain([("POST", "*/git-upload-pack")]);
    assert_survived(&Stage::start(), calls, |fault| fault.refuse(503).times(2));
}

#[test]
fn a_pull_request_that_github_does_not_show_yet_is_waited_for() {
    assert_survived(&Stage::start(), [("GET", "*/pulls/1")], |fault| {
        fault.refuse(404).times(3)
    });
}

#[test]
fn a_call_that_hangs_times_out() {
    let stage = with_settings(&[("FIRSTAPPLY_GITHUB_TIMEOUT_SECONDS", "3")]);
    let repo = stage.sound_repo("infra");
    stage.github.hold(Fault::on("GET", "*/compare/*"));
    stage
        .github
        .hold(Fault::on("POST", "*/reviews").after_doing_it());
    stage.assert_reviewed_once(&repo.open_faulty_pull());
}

#[test]
fn a_lost_answer_among_the_annotations_doubles_none() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    stage.github.inject(
        Fault::on("PATCH", "*/check-runs/*")
            .after_doing_it()
            .times(2),
    );
    let pull = repo.open_pull([(
        "iam.tf",
        (0..120)
            .map(|n| binding(&format!("team_{n}")))
            .collect::<String>(),
    )]);
    assert_eq!(stage.verdict(&pull).annotations.len(), 120);
}

#[test]
fn a_token_is_reused_until_it_ends() {
    let stage = Stage::start();
    let (pull, _) = stage.blocked_pull();
    let minted = || stage.github.calls("POST", "*/access_tokens").len();
    let before = minted();
    pull.touch();
    stage.verdict(&pull);
    assert_eq!(minted(), before);

    stage.github.expire_tokens();
    stage.assert_reviewed_once(&pull.repo.open_faulty_pull());
}

#[test]
fn a_rate_limit_is_waited_out_without_a_call() {
    for limit in [Limit::Primary, Limit::Secondary] {
        let stage = Stage::start();
        let repo = stage.sound_repo("infra");
        stage
            .github
            .inject(Fault::on("POST", "*/reviews").limit(limit, 4));
        let first = repo.open_faulty_pull();
        wait_until("the limit to be noted", || {
            !stage
                .sql("select 1 from installations where resume_at is not null")
                .is_empty()
        });
        let second = repo.open_faulty_pull();

        stage.assert_reviewed_once(&first);
        stage.assert_reviewed_once(&second);
        assert_eq!(
            stage
                .github
                .calls("*", "*")
                .iter()
                .filter(|call| call.status == 403)
                .count(),
            1
        );
    }
}

/// More pull requests than there are workers, and then one of another account.
fn busy_and_other(stage: &Stage, trouble: impl FnOnce()) -> (Vec<Pull>, Pull) {
    stage.github.install("globex");
    let other = stage
        .github
        .create_repo("globex/infra", [("main.tf", BASE)]);
    let busy = stage.sound_repo("infra");
    trouble();
    (
        (0..12).map(|_| busy.open_faulty_pull()).collect(),
        other.open_faulty_pull(),
    )
}

#[test]
fn an_installation_at_its_rate_limit_does_not_hold_up_another() {
    let stage = Stage::start();
    let (busy, other) = busy_and_other(&stage, || {
        stage.github.inject(
            Fault::on("*", "/api/*")
                .by("acme")
                .limit(Limit::Primary, 3600),
        )
    });
    wait_until("the other account's review", || other.is_concluded());
    assert!(busy.iter().all(|pull| pull.check_runs().is_empty()));
}

#[test]
fn an_installation_with_slow_reviews_does_not_take_every_worker() {
    let stage = Stage::start();
    let (busy, other) = busy_and_other(&stage, || {
        drop(stage.github.hold(Fault::on("*", "/acme/infra*").always()))
    });
    wait_within(
        std::time::Duration::from_secs(45),
        "the other account's review",
        || other.is_concluded().then_some(()),
    );
    stage.github.recover();
    busy.iter()
        .for_each(|pull| stage.assert_reviewed_once(pull));
}

#[test]
fn a_job_that_keeps_failing_ends_in_a_check_that_says_how_to_retry() {
    let stage = with_settings(&[("FIRSTAPPLY_RETRY_SECONDS", "0.01")]);
    let repo = stage.repo_with("infra", &[FAIL_ON_WARNING]);
    for path in ["*/git-upload-pack", "/api/v3/repositories/*"] {
        stage
            .github
            .inject(Fault::on("*", path).refuse(500).always());
        let pull = repo.open_faulty_pull();
        let check = stage.verdict(&pull);
        assert_eq!(check.conclusion, "neutral");
        assert_mentions(
            &check.words(),
            &["could not be completed", "/firstapply review"],
        );

        stage.github.recover();
        stage.say(&pull, LEAD, "/firstapply review");
        stage.assert_reviewed_once(&pull);
    }
}

#[test]
fn a_check_is_finished_even_after_an_outage_that_outlasts_the_retries() {
    let stage = with_settings(&[("FIRSTAPPLY_RETRY_SECONDS", "0.002")]);
    let repo = stage.sound_repo("infra");
    stage
        .github
        .inject(Fault::on("PATCH", "*/check-runs/*").refuse(500).times(11));
    let pull = repo.open_faulty_pull();
    assert_eq!(stage.verdict(&pull).conclusion, "neutral");
    assert_eq!(pull.reviews().len(), 1);
}
