//! Check runs, with GitHub's limits. Annotations are appended, so a blind retry doubles them.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::github::app::Level::{Read, Write};
use crate::support::github::http::{
    Access, Answer, Endpoint, Refusal, Request, created, ok, require,
};
use crate::support::github::world::{CheckRun, World};

const READ: Access = Access::Repo("checks", Read);
const WRITE: Access = Access::Repo("checks", Write);
const CONCLUSIONS: [&str; 7] = [
    "action_required",
    "cancelled",
    "failure",
    "neutral",
    "success",
    "skipped",
    "timed_out",
];

pub const ENDPOINTS: &[Endpoint] = &[
    ("POST", "/check-runs", WRITE, create),
    ("GET", "/check-runs/{id}", READ, |world, request| {
        ok(world.check_run_json(run(world, request)?))
    }),
    ("PATCH", "/check-runs/{id}", WRITE, update),
    ("GET", "/commits/{sha}/check-runs", READ, list),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fields {
    name: Option<String>,
    head_sha: Option<String>,
    external_id: Option<String>,
    details_url: Option<url::Url>,
    status: Option<String>,
    conclusion: Option<String>,
    started_at: Option<DateTime<Utc>>,
    completed_at: Option<DateTime<Utc>>,
    output: Option<Output>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Output {
    title: String,
    summary: String,
    text: Option<String>,
    #[serde(default)]
    annotations: Vec<Annotation>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Annotation {
    path: String,
    start_line: u32,
    end_line: u32,
    start_column: Option<u32>,
    end_column: Option<u32>,
    annotation_level: String,
    message: String,
    #[serde(default)]
    title: String,
    raw_details: Option<String>,
}

impl Annotation {
    fn check(&self) -> Result<(), Refusal> {
        require(
            !self.path.is_empty() && !self.message.is_empty(),
            "An annotation needs a path and a message",
        )?;
        require(
            1 <= self.start_line && self.start_line <= self.end_line,
            "An annotation's lines are out of order",
        )?;
        let has_columns = self.start_column.or(self.end_column).is_some();
        require(
            !has_columns || self.start_line == self.end_line,
            "Columns are only for an annotation on one line",
        )?;
        require(
            ["notice", "warning", "failure"].contains(&self.annotation_level.as_str()),
            "Unknown annotation_level",
        )?;
        require(
            self.title.chars().count() <= 255,
            "An annotation's title is too long",
        )?;
        require(
            self.message.len() <= 64 * 1024,
            "An annotation's message is too long",
        )
    }
}

impl Fields {
    fn applied_to(self, mut run: CheckRun) -> Result<CheckRun, Refusal> {
        run.name = self.name.unwrap_or(run.name);
        run.external_id = self.external_id.or(run.external_id);
        run.details_url = self.details_url.map(String::from).or(run.details_url);
        run.started_at = self.started_at.unwrap_or(run.started_at);
        match (self.status.as_deref(), self.conclusion) {
            (None | Some("completed"), Some(conclusion)) => {
                require(
                    CONCLUSIONS.contains(&conclusion.as_str()),
                    "Unknown conclusion",
                )?;
                (run.status, run.conclusion) = ("completed".to_owned(), conclusion);
                run.completed_at = self.completed_at.or(Some(Utc::now()));
            }
            (Some(status @ ("queued" | "in_progress")), None) if run.completed_at.is_none() => {
                run.status = status.to_owned()
            }
            // A run that has been completed cannot be opened again.
            (None | Some("queued" | "in_progress"), None) => {}
            _ => {
                return Err(Refusal::invalid(
                    "The status and the conclusion do not agree",
                ));
            }
        }
        if let Some(output) = self.output {
            require(
                output.annotations.len() <= 50,
                "No more than 50 annotations are allowed",
            )?;
            output.annotations.iter().try_for_each(Annotation::check)?;
            run.annotations.extend(
                output
                    .annotations
                    .iter()
                    .map(|annotation| json!(annotation)),
            );
            (run.title, run.summary, run.text) = (
                output.title,
                output.summary,
                output.text.unwrap_or(run.text),
            );
            require(
                run.summary.len() <= 65_535 && run.text.chars().count() <= 65_535,
                "The output is too long",
            )?;
        }
        require(!run.name.is_empty(), "A check run needs a name").map(|()| run)
    }
}

fn run<'a>(world: &'a World, request: &Request) -> Result<&'a CheckRun, Refusal> {
    world
        .check_runs
        .get(&request.id("id")?)
        .filter(|run| run.repo == request.repo)
        .ok_or_else(Refusal::not_found)
}

fn create(world: &mut World, request: &Request) -> Answer {
    let mut fields: Fields = request.json()?;
    let head_sha = fields.head_sha.take().unwrap_or_default();
    let exists = world.repos[&request.repo]
        .git
        .commit_of(&head_sha)
        .is_some_and(|commit| commit == head_sha);
    require(exists, "No commit found for SHA")?;
    let (id, repo, status) = (world.new_id(), request.repo, "queued".to_owned());
    let run = fields.applied_to(CheckRun {
        id,
        repo,
        head_sha,
        status,
        started_at: Utc::now(),
        ..CheckRun::default()
    })?;
    world.check_runs.insert(id, run);
    world.raise_check_run(id, "created", &world.app.login());
    created(world.check_run_json(&world.check_runs[&id]))
}

fn update(world: &mut World, request: &Request) -> Answer {
    let fields: Fields = request.json()?;
    let completes = fields.conclusion.is_some();
    let run = fields.applied_to(run(world, request)?.clone())?;
    let id = run.id;
    world.check_runs.insert(id, run);
    if completes {
        world.raise_check_run(id, "completed", &world.app.login());
    }
    ok(world.check_run_json(&world.check_runs[&id]))
}

/// Newest first, and only the newest unless `filter=all`.
fn list(world: &mut World, request: &Request) -> Answer {
    let runs = world.check_runs.values().rev().filter(|run| {
        let named = request
            .asked("check_name")
            .is_none_or(|name| name == run.name);
        named && run.repo == request.repo && run.head_sha == request.params["sha"]
    });
    let runs = runs.take(if request.asked("filter") == Some("all") {
        usize::MAX
    } else {
        1
    });
    request.page(
        world,
        Some("check_runs"),
        runs.map(|run| world.check_run_json(run)),
    )
}
