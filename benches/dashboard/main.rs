//! Times the dashboard's pages on 300 repositories, with some findings and with ten times as many.
//!
//! `cargo bench --bench dashboard`. `FIRSTAPPLY` names another binary, and `FINDINGS` the larger number.

#[path = "../../tests/app/samples.rs"]
pub mod samples;
#[path = "../../tests/support/mod.rs"]
pub mod support;

use std::process::ExitCode;
use std::time::Instant;

use support::{Database, Session, Setup, Stage};

const REPOSITORIES: usize = 300;
const ROUNDS: usize = 21;
const WORST_RATIO: f64 = 3.0;

/// Who asks, and for what. `admin` reads every repository, `team` forty, and `one` the one whose findings are oldest.
const PAGES: &[(&str, &str)] = &[
    ("admin", "/"),
    ("admin", "/findings"),
    ("admin", "/findings?status=open&source=current"),
    ("admin", "/findings?cursor={middle}"),
    ("admin", "/findings?repository=acme/infra-000"),
    (
        "admin",
        "/findings?rule={rule}&severity=note&status=ignored",
    ),
    ("admin", "/findings?source=closed_pull"),
    ("admin", "/findings?source=closed_pull&rule={rule}"),
    ("admin", "/findings?outcome=caught_before_merge"),
    ("admin", "/findings?outcome=merged_while_open"),
    ("admin", "/findings?status=withdrawn"),
    ("admin", "/findings?q=secret"),
    ("admin", "/findings?q=main.tf:99"),
    ("admin", "/findings?q=acme/infra-000+main.tf:1"),
    ("admin", "/findings?q=sec*"),
    ("admin", "/findings?q=service17"),
    ("admin", "/findings?q=team77x"),
    ("admin", "/findings?q=secret+nowhere"),
    ("admin", "/findings?q=secret&source=closed_pull"),
    ("admin", "/findings/{middle}"),
    ("admin", "/repositories"),
    ("admin", "/repositories?rule={rule}"),
    ("admin", "/repositories/{repository}"),
    ("admin", "/repositories/{repository}/pulls/{pull}"),
    ("admin", "/repositories/{repository}/reviews"),
    ("admin", "/rules"),
    ("admin", "/rules/{rule}"),
    ("admin", "/api/v1/findings"),
    ("team", "/"),
    ("team", "/findings?status=open&source=current"),
    ("team", "/findings?q=secret"),
    ("one", "/findings"),
    ("one", "/findings?q=secret"),
];

struct Site {
    stage: Stage,
    findings: u64,
    largest_repository: u64,
    rule: String,
}

impl Site {
    fn seeded(findings: u64) -> Self {
        eprintln!("storing {findings} findings");
        let stage = Stage::with(Setup {
            database: Database::Own,
            ..Setup::default()
        });
        let repositories: Vec<_> = (0..REPOSITORIES)
            .map(|n| stage.repo(&format!("infra-{n:03}"), [("", ""); 0]))
            .collect();
        repositories[0].commit([(
            "main.tf",
            format!("{}{}", samples::BASE, samples::binding("readers")),
        )]);
        repositories[0].grant("one", "read");
        repositories[REPOSITORIES - 40..]
            .iter()
            .for_each(|repository| repository.grant("team", "read"));
        stage.settle();

        let rules = stage.sign_in("admin").get("/api/v1/rules").json();
        let rules: Vec<&str> = rules["rules"]
            .as_array()
            .unwrap()
            .iter()
            .map(|rule| rule["id"].as_str().unwrap())
            .collect();
        let seed =
            include_str!("seed.sql").replace(":rules", &format!("array['{}']", rules.join("', '")));
        stage.execute(&seed.replace(":findings", &findings.to_string()));
        stage.execute("vacuum analyze");
        assert_eq!(
            stage.sign_in("admin").get("/api/v1/overview").json()["counts"]["total"],
            findings
        );
        Self {
            stage,
            findings,
            largest_repository: repositories[1].id,
            rule: rules[rules.len() - 1].to_owned(),
        }
    }

    fn milliseconds(&self, session: &Session, page: &str) -> f64 {
        let path = page
            .replace("{middle}", &(self.findings / 2).to_string())
            .replace("{repository}", &self.largest_repository.to_string())
            // As seed.sql numbers them.
            .replace("{pull}", &(self.findings / 2 / 3000 + 1).to_string())
            .replace("{rule}", &self.rule);
        let start = Instant::now();
        let answer = session.get(&path);
        assert_eq!(
            (answer.status, answer.url.path()),
            (200, path.split('?').next().unwrap()),
            "{}",
            answer.body
        );
        start.elapsed().as_secs_f64() * 1000.0
    }
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn main() -> ExitCode {
    let findings = std::env::var("FINDINGS").map_or(1_000_000, |count| {
        count.parse().expect("FINDINGS is a number")
    });
    let sites = [findings / 10, findings].map(Site::seeded);
    println!(
        "| reader | page | {} findings | {findings} findings | ratio |\n|---|---|--:|--:|--:|",
        findings / 10
    );
    let mut slowest = (0.0_f64, 0.0_f64);
    for (reader, page) in PAGES {
        let sessions = sites.each_ref().map(|site| site.stage.sign_in(reader));
        // In turns, so that other work on the machine slows both alike.
        let round = |_| {
            (
                sites[0].milliseconds(&sessions[0], page),
                sites[1].milliseconds(&sessions[1], page),
            )
        };
        let (few, many) = (0..ROUNDS).map(round).unzip();
        let (few, many) = (median(few), median(many));
        println!(
            "| {reader} | `{page}` | {few:.0} ms | {many:.0} ms | {:.1} |",
            many / few
        );
        slowest = (slowest.0.max(few), slowest.1.max(many));
    }
    let (few, many) = slowest;
    println!(
        "| | the slowest | {few:.0} ms | {many:.0} ms | {:.1} |",
        many / few
    );
    if many / few <= WORST_RATIO {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
