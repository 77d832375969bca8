//! `/api/v1`. Fields may be added, and none may change.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::Uri;
use axum::routing::get;
use axum::{Json, Router};
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::{Value, json};

use super::extract::Path;
use super::problem::{Problem, Result};
use super::query::{FindingsQuery, Paging};
use super::viewer::Viewer;
use super::{export, links};
use crate::bot::{Bot, Config};
use crate::report;
use crate::rules::RULES;
use crate::store::dashboard::{Counts, Entry, Paged, Repository, Standing};

type Answer = Result<Json<Value>>;

pub fn routes() -> Router<Arc<Bot>> {
    Router::new()
        .route("/api/v1/overview", get(overview))
        .route("/api/v1/findings", get(findings))
        .route("/api/v1/findings.csv", get(export::csv))
        .route("/api/v1/findings/{id}", get(finding))
        .route("/api/v1/repositories", get(repositories))
        .route("/api/v1/repositories/{id}", get(repository))
        .route("/api/v1/repositories/{id}/reviews", get(reviews))
        .route("/api/v1/repositories/{id}/pulls", get(pulls))
        .route("/api/v1/repositories/{id}/pulls/{number}", get(pull))
        .route(
            "/api/v1/repositories/{id}/pulls/{number}/reviews",
            get(pull_reviews),
        )
        .route("/api/v1/rules", get(rules))
}

#[derive(Serialize)]
struct Finding<'a> {
    id: i64,
    repository: &'a str,
    repository_id: i64,
    pull_request: Option<i32>,
    source: &'a str,
    status: &'a str,
    withdrawn: bool,
    older: bool,
    fault_id: i64,
    raised_in: Option<i32>,
    #[serde(flatten)]
    finding: report::json::Finding<'a>,
    commit: &'a str,
    opened_at: DateTime<Utc>,
    closed_at: Option<DateTime<Utc>>,
    url: String,
    line_url: String,
    thread_url: Option<String>,
}

impl<'a> Finding<'a> {
    fn new(config: &Config, entry: &'a Entry) -> Self {
        Self {
            id: entry.id,
            repository: &entry.repository,
            repository_id: entry.repository_id,
            pull_request: entry.pull_number,
            source: &entry.source,
            status: &entry.status,
            withdrawn: entry.withdrawn,
            older: entry.standing == Standing::Older,
            fault_id: entry.fault_id.unwrap_or(entry.id),
            raised_in: entry.raised_in,
            finding: (&entry.finding).into(),
            commit: &entry.commit_sha,
            opened_at: entry.opened_at,
            closed_at: entry.closed_at,
            url: config.link(&links::finding(entry.id)),
            line_url: links::lines(&config.github, entry, &entry.finding.place),
            thread_url: links::thread(&config.github, entry),
        }
    }
}

#[derive(Serialize)]
struct CountedRepository<'a> {
    #[serde(flatten)]
    repository: &'a Repository,
    counts: Counts,
}

fn list(bot: &Bot, uri: &Uri, name: &str, page: Paged<impl Serialize>) -> Json<Value> {
    let next = page
        .next
        .map(|cursor| bot.config.link(&links::at_cursor(uri, Some(cursor))));
    Json(json!({ name: page.items, "next": next }))
}

async fn overview(State(bot): State<Arc<Bot>>, viewer: Viewer) -> Answer {
    let ids = viewer.repository_ids();
    let (totals, days) = tokio::try_join!(bot.store.totals(&ids, None), bot.store.days(&ids))?;
    let scans = |state: &str| {
        viewer
            .repositories
            .iter()
            .filter(|repository| repository.scan_state == state)
            .count()
    };
    let scans =
        json!({ "waiting": scans("waiting"), "done": scans("done"), "failed": scans("failed") });
    Ok(Json(
        json!({ "counts": totals.all, "days": days, "scans": scans }),
    ))
}

async fn findings(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    uri: Uri,
    query: Query<FindingsQuery>,
    paging: Query<Paging>,
) -> Answer {
    let page = bot
        .store
        .list_findings(&query.filter(&viewer)?, paging.window()?)
        .await?;
    let items = page
        .items
        .iter()
        .map(|entry| Finding::new(&bot.config, entry))
        .collect();
    Ok(list(
        &bot,
        &uri,
        "findings",
        Paged {
            items,
            next: page.next,
        },
    ))
}

async fn finding(State(bot): State<Arc<Bot>>, viewer: Viewer, Path(id): Path<i64>) -> Answer {
    let entry = bot
        .store
        .finding_among(&viewer.repository_ids(), id)
        .await?
        .ok_or_else(Problem::not_found)?;
    let mut finding = json!(Finding::new(&bot.config, &entry));
    finding["excerpt"] = json!(entry.finding.place.excerpt);
    finding["history"] = json!(bot.store.history(&entry).await?);
    Ok(Json(finding))
}

async fn repositories(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    uri: Uri,
    paging: Query<Paging>,
) -> Answer {
    let page = paging.window()?.of(&viewer.repositories);
    let totals = bot
        .store
        .totals(
            &page.items.iter().map(|each| each.id).collect::<Vec<_>>(),
            None,
        )
        .await?;
    let counted = |repository| CountedRepository {
        repository,
        counts: totals.of_repository(repository.id),
    };
    Ok(list(
        &bot,
        &uri,
        "repositories",
        Paged {
            items: page.items.into_iter().map(counted).collect(),
            next: page.next,
        },
    ))
}

async fn repository(State(bot): State<Arc<Bot>>, viewer: Viewer, Path(id): Path<i64>) -> Answer {
    let repository = viewer.repository(id)?;
    Ok(Json(json!(CountedRepository {
        repository,
        counts: bot.store.totals(&[id], None).await?.all
    })))
}

async fn reviews(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    uri: Uri,
    Path(id): Path<i64>,
    paging: Query<Paging>,
) -> Answer {
    Ok(list(
        &bot,
        &uri,
        "reviews",
        bot.store
            .list_reviews(viewer.repository(id)?, None, paging.window()?)
            .await?,
    ))
}

async fn pulls(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    uri: Uri,
    Path(id): Path<i64>,
    paging: Query<Paging>,
) -> Answer {
    Ok(list(
        &bot,
        &uri,
        "pulls",
        bot.store
            .list_pulls(viewer.repository(id)?, paging.window()?)
            .await?,
    ))
}

async fn pull(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    Path((id, number)): Path<(i64, i32)>,
) -> Answer {
    Ok(Json(json!(
        bot.store
            .pull_of(viewer.repository(id)?, number)
            .await?
            .ok_or_else(Problem::not_found)?
    )))
}

async fn pull_reviews(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    uri: Uri,
    Path((id, number)): Path<(i64, i32)>,
    paging: Query<Paging>,
) -> Answer {
    Ok(list(
        &bot,
        &uri,
        "reviews",
        bot.store
            .list_reviews(viewer.repository(id)?, Some(number), paging.window()?)
            .await?,
    ))
}

async fn rules(State(bot): State<Arc<Bot>>, viewer: Viewer) -> Answer {
    let totals = bot.store.totals(&viewer.repository_ids(), None).await?;
    let rules = RULES.iter().map(|rule| {
        json!({
            "id": rule.id,
            "summary": rule.summary,
            "severity": rule.severity,
            "manual": rule.page(),
            "counts": totals.of_rule(rule.id),
        })
    });
    Ok(Json(json!({ "rules": rules.collect::<Vec<_>>() })))
}
