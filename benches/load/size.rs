//! What a review costs as the repository around the change grows.

use std::collections::BTreeSet;
use std::time::Duration;

use chrono::Utc;

use crate::percentile;
use crate::samples::{BASE, binding, sound_binding};
use crate::support::{Database, Repo, Setup, Stage};

const SMALL: u32 = 10;

/// A one-line pull request, with a warm cache, in a large repository against one of 10 modules
#[derive(clap::Parser)]
pub struct Args {
    /// Modules in the large repository
    #[arg(long, default_value_t = 1000, value_parser = clap::value_parser!(u32).range(10..=20_000))]
    modules: u32,
    /// Timed pull requests in each repository, each of which changes another line
    #[arg(long, default_value_t = 21, value_parser = clap::value_parser!(u32).range(1..=39))]
    rounds: u32,
}

struct Sample {
    took: Duration,
    api_calls: usize,
    git_requests: usize,
}

pub fn run(args: &Args) {
    let stage = Stage::with(Setup {
        database: Database::Durable,
        ..Setup::default()
    });
    let sizes = [SMALL, args.modules];
    let repos = [0, 1].map(|index| {
        stage.repo(
            &format!("infra-{index}"),
            (0..sizes[index] / 2).flat_map(service),
        )
    });
    stage.settle();
    let mut samples = [Vec::new(), Vec::new()];
    // The repositories take turns, so that both meet the same machine. The first round only warms up.
    for round in 0..=args.rounds {
        for (repo, samples) in repos.iter().zip(&mut samples) {
            samples.extend(Some(review(&stage, repo, round)).filter(|_| round > 0));
        }
    }

    println!(
        "| modules | median, delivery to finished check | API calls | git requests |\n|---|---|---|---|"
    );
    let medians = [0, 1].map(|index| {
        let samples = &samples[index];
        let median = percentile(
            &samples.iter().map(|sample| sample.took).collect::<Vec<_>>(),
            50,
        );
        let seen = |count: fn(&Sample) -> usize| {
            let counts: BTreeSet<_> = samples.iter().map(count).collect();
            counts
                .iter()
                .map(usize::to_string)
                .collect::<Vec<_>>()
                .join(" or ")
        };
        let (api, git) = (
            seen(|sample| sample.api_calls),
            seen(|sample| sample.git_requests),
        );
        println!("| {} | {median:.0} ms | {api} | {git} |", sizes[index]);
        median
    });
    println!(
        "\n{:.2} times as long, over {} pull requests each",
        medians[1] / medians[0],
        args.rounds
    );
}

/// Two modules: one with resources, and a root that calls it. No two files are alike.
fn service(n: u32) -> [(String, String); 3] {
    let variable =
        format!("variable \"team\" {{\n  type    = string\n  default = \"team-{n}\"\n}}\n\n{BASE}");
    let call = format!(
        "module \"secrets\" {{\n  source = \"../../modules/service-{n}\"\n  team   = \"live-{n}\"\n}}\n"
    );
    [
        (format!("modules/service-{n}/main.tf"), variable),
        (
            format!("modules/service-{n}/iam.tf"),
            (0..8)
                .map(|role| sound_binding(&format!("team_{n}_{role}")))
                .collect(),
        ),
        (format!("live/service-{n}/main.tf"), call),
    ]
}

/// Turns one reference into a repeated name, which earns a comment.
fn review(stage: &Stage, repo: &Repo, round: u32) -> Sample {
    let (n, role) = (round % (SMALL / 2), round / (SMALL / 2) % 8);
    let [_, (path, text), _] = service(n);
    let name = format!("team_{n}_{role}");
    let change = [(path, text.replace(&sound_binding(&name), &binding(&name)))];
    let (pull, events) = stage.github.holding_webhooks(|| repo.open_pull(change));
    let count = || ["/api/*", "/acme/*"].map(|path| stage.github.calls("*", path).len());
    let (before, start) = (count(), Utc::now());
    for event in &events {
        assert!(stage.github.deliver(event).accepted());
    }
    let finished = stage
        .verdict(&pull)
        .completed_at
        .expect("the check is finished");
    assert_eq!(pull.threads().len(), 1);
    let after = count();
    Sample {
        took: (finished - start).to_std().unwrap(),
        api_calls: after[0] - before[0],
        git_requests: after[1] - before[1],
    }
}
