//! Many pull requests at once on two replicas, one of which is killed.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use chrono::Utc;
use reqwest::Method;

use crate::percentile;
use crate::samples::{BASE, binding};
use crate::support::github::Event;
use crate::support::{Database, Pull, Setup, Stage, wait_within};

const ACCOUNTS: u32 = 10;
const SENDERS: usize = 8;
const PATIENCE: Duration = Duration::from_secs(900);

/// Pull requests over many repositories at once, on two replicas, one of them killed
#[derive(clap::Parser)]
pub struct Args {
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(20..=5000))]
    pulls: u32,
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1000))]
    repositories: u32,
}

#[derive(Default)]
struct Latencies {
    webhook: Vec<Duration>,
    health: Vec<Duration>,
    /// Deliveries that the kill cut off, and that only catching up can save.
    failed: usize,
}

pub fn run(args: &Args) {
    let env = vec![
        ("FIRSTAPPLY_CATCH_UP_SECONDS", "20"),
        ("FIRSTAPPLY_RETRY_SECONDS", "2"),
    ];
    let stage = Stage::with(Setup {
        replicas: 2,
        database: Database::Durable,
        env,
        ..Setup::default()
    });
    eprintln!("Preparing {} pull requests...", args.pulls);
    let (pulls, mut events) = prepare(&stage, args);
    fastrand::Rng::with_seed(0).shuffle(&mut events);

    let start = Utc::now();
    let latencies = deliver(&stage, &events);
    let delivered = (Utc::now() - start).as_seconds_f64();
    let concluded = || {
        stage
            .github
            .world()
            .check_runs
            .values()
            .filter(|run| run.completed_at.is_some())
            .count()
    };
    let give_up = Instant::now() + PATIENCE;
    wait_within(PATIENCE * 2, "the reviews", || {
        (concluded() >= pulls.len() && stage.is_at_rest() || Instant::now() > give_up).then_some(())
    });

    let end = stage
        .github
        .world()
        .check_runs
        .values()
        .filter_map(|run| run.completed_at)
        .max()
        .unwrap();
    let seconds = (end - start).as_seconds_f64();
    let written: Vec<_> = pulls.iter().map(written).collect();
    let lost = written.iter().filter(|counts| counts.contains(&0)).count();
    let twice = written
        .iter()
        .filter(|counts| counts.iter().any(|count| *count > 1))
        .count();
    let [webhook, health] = [&latencies.webhook, &latencies.health].map(|times| {
        format!(
            "{:.1} ms, {:.1} ms",
            percentile(times, 50),
            percentile(times, 99)
        )
    });
    println!("| measure | result |\n|---|---|");
    println!(
        "| pull requests, repositories | {}, {} |",
        args.pulls, args.repositories
    );
    println!(
        "| delivered in | {delivered:.1} s; {} cut off by the kill |",
        latencies.failed
    );
    println!("| lost, twice | {lost}, {twice} |");
    println!(
        "| reviews a second | {:.1} ({seconds:.1} s in all) |",
        pulls.len() as f64 / seconds
    );
    println!("| webhook p50, p99 | {webhook} |\n| /healthz p50, p99 | {health} |");
    assert_eq!(
        (lost, twice),
        (0, 0),
        "pull requests that were lost, and that were reviewed twice"
    );
}

/// The repositories are scanned, and each pull request has one fault of its own. Its event is still undelivered.
fn prepare(stage: &Stage, args: &Args) -> (Vec<Pull>, Vec<Event>) {
    let github = &stage.github;
    for account in 0..ACCOUNTS {
        github.install(&format!("org-{account}"));
    }
    let create = |n| {
        github.create_repo(
            &format!("org-{}/infra-{n}", n % ACCOUNTS),
            [("main.tf", BASE)],
        )
    };
    let repos: Vec<_> = (0..args.repositories).map(create).collect();
    wait_within(PATIENCE, "the first scans", || {
        stage.is_at_rest().then_some(())
    });
    let (pulls, mut events) = github.holding_webhooks(|| {
        let places = (0..args.pulls).zip(repos.iter().cycle());
        places
            .map(|(n, repo)| repo.open_pull([("iam.tf", binding(&format!("team_{n}")))]))
            .collect()
    });
    // The pushes to their branches ask for nothing, and would flatter the webhook's latency.
    events.retain(|event| event.name == "pull_request");
    (pulls, events)
}

/// Each sender follows a delivery with a call of `/healthz`, so that both are timed under the same load.
/// The second replica is killed halfway, with deliveries and reviews under way.
fn deliver(stage: &Stage, events: &[Event]) -> Latencies {
    let (next, latencies) = (AtomicUsize::new(0), Mutex::new(Latencies::default()));
    let send = || {
        let visitor = stage.visitor();
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for number in numbers.take_while(|number| *number < events.len()) {
            if number == events.len() / 2 {
                stage.servers[1].kill();
            }
            let delivery = stage.github.deliver(&events[number]);
            let asked = Instant::now();
            // On a new connection, as a delivery is.
            let health = visitor.send(
                visitor
                    .request(Method::GET, "/healthz")
                    .header("connection", "close"),
            );
            let took = asked.elapsed();
            assert_eq!(health.status, 200);
            let mut latencies = latencies.lock().unwrap();
            latencies.health.push(took);
            match delivery.accepted() {
                true => latencies.webhook.push(delivery.took),
                false => latencies.failed += 1,
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..SENDERS {
            scope.spawn(send);
        }
    });
    latencies.into_inner().unwrap()
}

/// Reviews, threads, check runs, and annotations on finished check runs. Each must be one.
fn written(pull: &Pull) -> [usize; 4] {
    let runs = pull.check_runs();
    let annotations = runs
        .iter()
        .filter(|run| run.completed_at.is_some())
        .map(|run| run.annotations.len())
        .sum();
    [
        pull.reviews().len(),
        pull.threads().len(),
        runs.len(),
        annotations,
    ]
}
