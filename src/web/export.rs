//! Findings as CSV, streamed a batch at a time.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::IntoResponse;
use futures_util::stream;

use super::links;
use super::problem::Result;
use super::query::FindingsQuery;
use super::view::text::timestamp;
use super::viewer::Viewer;
use crate::bot::{Bot, Config};
use crate::store::dashboard::{Entry, Filter, Window};

const BATCH: i64 = 500;
const COLUMNS: [&str; 14] = [
    "id",
    "repository",
    "pull_request",
    "source",
    "status",
    "severity",
    "rule",
    "file",
    "line",
    "message",
    "fixable",
    "opened_at",
    "closed_at",
    "url",
];

pub async fn csv(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    Query(query): Query<FindingsQuery>,
) -> Result<impl IntoResponse> {
    let start = (bot, query.filter(&viewer)?, Some(Window::first(BATCH)));
    // An error breaks the connection, so that half a file is not taken for a whole one.
    let batches = stream::try_unfold(start, async |(bot, filter, window)| {
        let Some(window) = window else {
            return anyhow::Ok(None);
        };
        let (text, next) = batch(&bot, &filter, window).await?;
        Ok(Some((text, (bot, filter, next))))
    });
    let headers = [
        (CONTENT_TYPE, "text/csv; charset=utf-8"),
        (CONTENT_DISPOSITION, "attachment; filename=\"findings.csv\""),
    ];
    Ok((headers, Body::from_stream(batches)))
}

async fn batch(
    bot: &Bot,
    filter: &Filter,
    window: Window,
) -> anyhow::Result<(Vec<u8>, Option<Window>)> {
    let page = bot.store.list_findings(filter, window).await?;
    // Quoted always, for spreadsheets that also split at semicolons.
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::Always)
        .from_writer(Vec::new());
    if window.cursor.is_none() {
        writer.write_record(COLUMNS)?;
    }
    for entry in page.items {
        writer.write_record(row(&bot.config, entry).map(inert))?;
    }
    Ok((
        writer.into_inner()?,
        page.next.map(|cursor| Window {
            cursor: Some(cursor),
            ..window
        }),
    ))
}

fn row(config: &Config, entry: Entry) -> [String; COLUMNS.len()] {
    let status = entry.status_in_words().to_owned();
    [
        entry.id.to_string(),
        entry.repository,
        entry
            .pull_number
            .map(|number| number.to_string())
            .unwrap_or_default(),
        entry.source,
        status,
        entry.finding.severity.as_str().to_owned(),
        entry.finding.rule,
        entry.finding.place.file,
        entry.finding.place.line.to_string(),
        entry.finding.message,
        entry.finding.fix.is_some().to_string(),
        timestamp(entry.opened_at),
        entry.closed_at.map(timestamp).unwrap_or_default(),
        config.link(&links::finding(entry.id)),
    ]
}

/// A spreadsheet would run a cell that starts like a formula.
fn inert(cell: String) -> String {
    let formula = cell
        .trim_start()
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if formula { format!("'{cell}") } else { cell }
}
