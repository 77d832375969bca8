//! The server and its database stop, crash and come back.

use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};

use crate::samples::*;
use crate::scene::*;
use crate::support::*;

fn stage(database: Database, replicas: usize) -> Stage {
    Stage::with(Setup {
        database,
        replicas,
        ..Setup::default()
    })
}

#[test]
fn a_bad_setting_is_named_and_its_value_is_not() {
    let stage = Stage::start();
    stage.servers[0].stop();
    for (name, value) in [
        ("FIRSTAPPLY_LISTEN", "nowhere"),
        ("FIRSTAPPLY_PUBLIC_URL", "no url"),
        ("FIRSTAPPLY_WORKERS", "0"),
        ("DATABASE_URL", "mysql://app:hunter2@localhost/app"),
        ("GITHUB_URL", "ftp://127.0.0.1"),
        ("GITHUB_APP_ID", "seven"),
        ("GITHUB_PRIVATE_KEY", "hunter2"),
        ("GITHUB_WEBHOOK_SECRET", ""),
    ] {
        let output = stage.command("serve").env(name, value).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2), "{name}: {said}");
        assert!(
            said.contains(name) && !said.contains("hunter2"),
            "{name}: {said}"
        );
    }
}

#[test]
fn the_log_is_structured_and_holds_no_secret_at_any_level() {
    let stage = Stage::with(Setup {
        write_access: true,
        env: vec![("RUST_LOG", "trace")],
        ..Setup::default()
    });
    stage
        .github
        .inject(Fault::on("*", "*/info/refs").refuse(500));
    stage
        .github
        .inject(Fault::on("POST", "*/access_tokens").refuse(500));
    let (pull, _) = stage.blocked_pull();
    stage.say(&pull, LEAD, "/firstapply fix");
    stage.sign_in(LEAD);

    // The stage itself searches the log for secrets, at the end of every test.
    stage.servers[0].stop();
    let log = stage.servers[0].log();
    assert!(
        log.lines()
            .all(|line| serde_json::from_str::<serde_json::Value>(line).is_ok()),
        "{log}"
    );
    assert_mentions(&log, &["acme/infra"]);
    let files = ignore::WalkBuilder::new(stage.servers[0].data_dir())
        .standard_filters(false)
        .build()
        .flatten();
    for text in files.filter_map(|file| std::fs::read_to_string(file.path()).ok()) {
        assert!(
            !stage
                .github
                .secrets()
                .iter()
                .any(|secret| text.contains(secret)),
            "a secret is on disk"
        );
    }
}

#[test]
fn a_graceful_stop_lets_the_running_review_finish() {
    let stage = Stage::start();
    let repo = stage.sound_repo("infra");
    let review = stage.github.hold(Fault::on("POST", "*/reviews"));
    let pull = repo.open_faulty_pull();
    review.wait_for_a_call();
    stage.servers[0].signal(Signal::SIGTERM);
    let visitor = stage.visitor();
    wait_until("it to turn new work away", || {
        !visitor
            .request(reqwest::Method::GET, "/readyz")
            .send()
            .is_ok_and(|answer| answer.status() == 200)
    });
    review.open();

    wait_until("it to exit", || !stage.servers[0].is_running());
    assert!(stage.servers[0].stop().unwrap().success());
    assert!(pull.is_concluded());
}

#[test]
fn the_embedded_database_stops_with_the_server_and_comes_back_after_a_kill() {
    let stage = stage(Database::Embedded, 1);
    let server = &stage.servers[0];
    let (pull, _) = stage.blocked_pull();
    assert!(server.stop().unwrap().success());
    assert_eq!(server.embedded_postgres(), None);
    server.start();

    server.kill();
    server.start();
    pull.touch();
    stage.assert_reviewed_once(&pull);

    // As when the machine loses power: both die, and the lock files stay.
    server.kill();
    kill(server.embedded_postgres().unwrap().0, Signal::SIGKILL).unwrap();
    server.start();
    pull.touch();
    stage.assert_reviewed_once(&pull);
}

#[test]
fn a_second_server_does_not_take_over_a_data_directory_in_use() {
    let stage = stage(Database::Embedded, 1);
    let postgres = stage.servers[0].embedded_postgres();
    let second = stage
        .command("serve")
        .env("FIRSTAPPLY_LISTEN", "127.0.0.1:0")
        .output()
        .unwrap();

    assert_eq!(second.status.code(), Some(2));
    assert_mentions(
        &String::from_utf8_lossy(&second.stderr),
        &["FIRSTAPPLY_DATA_DIR"],
    );
    assert_eq!(stage.servers[0].embedded_postgres(), postgres);
}

#[test]
fn a_kill_at_any_step_of_a_review_leaves_exactly_one() {
    let stage = Stage::start();
    let steps = [
        ("POST", "*/check-runs"),
        ("POST", "*/git-upload-pack"),
        ("POST", "*/reviews"),
        ("PATCH", "*/check-runs/*"),
    ];
    let repos = steps.map(|_| stage.sound_repo(&format!("infra-{}", fastrand::u32(..))));
    let hold = |((method, path), repo): (_, &Repo)| {
        stage
            .github
            .hold(Fault::on(method, &format!("*/{}{path}", repo.full_name())))
    };
    let gates: Vec<_> = std::iter::zip(steps, &repos).map(hold).collect();
    let pulls = repos.map(|repo| repo.open_faulty_pull());
    gates.iter().for_each(github::Gate::wait_for_a_call);
    stage.servers[0].kill();
    stage.github.recover();
    stage.servers[0].start();

    for pull in &pulls {
        stage.assert_reviewed_once(pull);
        assert_eq!(pull.check_runs().len(), 1);
    }
}

#[test]
fn a_review_that_died_before_it_reached_github_is_posted_after_the_restart() {
    // A write that may still be under way is waited for as long as it could take.
    let stage = with_settings(&[("FIRSTAPPLY_GITHUB_TIMEOUT_SECONDS", "6")]);
    let repo = stage.sound_repo("infra");
    let review = stage.github.hold(Fault::on("POST", "*/reviews"));
    let pull = repo.open_faulty_pull();
    review.wait_for_a_call();
    stage.servers[0].kill();
    stage.servers[0].start();
    stage.assert_reviewed_once(&pull);
}

#[test]
fn while_postgres_is_down_the_webhook_answers_503_and_afterwards_nothing_is_lost() {
    let stage = stage(Database::Own, 1);
    let (repo, visitor) = (stage.sound_repo("infra"), stage.visitor());
    stage.postgres().stop();
    let pull = repo.open_faulty_pull();
    assert_eq!(
        stage.github.world().mail.deliveries.last().unwrap().status,
        503
    );
    assert_eq!(
        [
            visitor.get("/readyz").status,
            visitor.get("/healthz").status
        ],
        [503, 200]
    );

    stage.postgres().start();
    wait_until("the missed review", || pull.is_concluded());
    stage.assert_reviewed_once(&pull);
    assert_eq!(visitor.get("/readyz").status, 200);
}

#[test]
fn postgres_restarts_in_mid_review() {
    let stage = stage(Database::Own, 1);
    let [before, after] = ["before", "after"].map(|name| stage.sound_repo(name));
    let gates = [
        Fault::on("POST", "/acme/before*"),
        Fault::on("POST", "*/acme/after/*/reviews").after_doing_it(),
    ];
    let gates = gates.map(|fault| stage.github.hold(fault));
    let pulls = [before, after].map(|repo| repo.open_faulty_pull());
    gates.iter().for_each(github::Gate::wait_for_a_call);
    stage.postgres().stop();
    stage.github.recover();
    wait_until("the server to notice", || {
        stage.visitor().get("/readyz").status == 503
    });
    stage.postgres().start();

    pulls
        .iter()
        .for_each(|pull| stage.assert_reviewed_once(pull));
}

#[test]
fn two_replicas_share_the_work_and_do_none_of_it_twice() {
    let stage = stage(Database::Shared, 2);
    let repos = ["a", "b", "c"].map(|name| stage.sound_repo(name));
    let (pulls, events) = stage.github.holding_webhooks(|| {
        let pulls: Vec<_> = repos
            .iter()
            .cycle()
            .take(12)
            .map(Repo::open_faulty_pull)
            .collect();
        pulls
            .iter()
            .for_each(|pull| drop(pull.comment(LEAD, "/firstapply help")));
        pulls
    });
    std::thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                events
                    .iter()
                    .for_each(|event| assert!(stage.github.deliver(event).accepted()))
            });
        }
    });

    for pull in &pulls {
        stage.assert_reviewed_once(pull);
        assert_eq!(
            (pull.check_runs().len(), pull.comments_of_the_app().len()),
            (1, 2)
        );
    }
    assert!(
        stage
            .servers
            .iter()
            .all(|server| server.log().contains("reviewed"))
    );
}

#[test]
fn a_killed_replicas_job_runs_on_the_other_within_30_seconds() {
    let stage = stage(Database::Shared, 2);
    let repo = stage.repo("infra", [("main.tf", BASE)]);
    stage.settle();
    stage.servers[1].stop();
    let checkout = stage.github.hold(Fault::on("GET", "*/compare/*"));
    let pull = repo.open_faulty_pull();
    checkout.wait_for_a_call();
    stage.servers[1].start();

    stage.servers[0].kill();
    let killed = Instant::now();
    wait_until("the job to run again", || {
        stage.github.calls("GET", "*/compare/*").len() > 1
    });
    assert!(killed.elapsed() < Duration::from_secs(30));
    stage.assert_reviewed_once(&pull);
}
