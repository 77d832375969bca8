//! All findings, filtered and searched.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::Uri;
use maud::{Markup, html};

use super::{Section, heading, no_repositories, page};
use crate::bot::Bot;
use crate::rules::RULES;
use crate::web::links;
use crate::web::problem::{Problem, Result};
use crate::web::query::{FindingsQuery, Paging, SEVERITIES, SOURCES, STATUSES};
use crate::web::view::{parts, text::counted};
use crate::web::viewer::Viewer;

pub async fn list(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    uri: Uri,
    Query(query): Query<FindingsQuery>,
    Query(paging): Query<Paging>,
) -> Result<Markup> {
    let (filter, window) = (query.filter(&viewer)?, paging.window()?);
    if filter.repositories.is_empty() && !query.repository.is_empty() {
        return Err(Problem::not_found());
    }
    let (found, total) = tokio::try_join!(
        bot.store.list_findings(&filter, window),
        bot.store.count_findings(&filter)
    )?;
    let total = total
        .or((window.cursor.is_none() && found.next.is_none()).then_some(found.items.len() as i64));

    let export = links::with(
        &format!("/findings.csv?{}", uri.query().unwrap_or_default()),
        "cursor",
        None,
    );
    let summary = html! {
        span {
            @if let Some(total) = total {
                (counted(total, "finding", "findings")) ", newest first"
            } @else { "Newest first" }
        }
        @if let Some(number) = query.pull_request { span.badge { "pull request #" (number) } }
    };
    let body = html! {
        (heading(html! { "Findings" }, summary, html! {
            @if !found.items.is_empty() { a.button href=(export) { "Export CSV" } }
        }))
        @if viewer.repositories.is_empty() {
            (no_repositories())
        } @else {
            (filters(&viewer, &query))
            .card {
                @if !found.items.is_empty() {
                    (parts::findings(&found.items))
                } @else if uri.query().is_some() {
                    (parts::empty("No finding matches", html! {
                        "Search is for whole words: " code { "kube*" } " finds all that start so. Or "
                        a href="/findings" { "clear the filters" } "."
                    }))
                } @else {
                    (parts::empty("No findings yet", html! {
                        "Open a pull request that changes Terraform to get a first review."
                    }))
                }
            }
            (parts::pager(&uri, window.cursor, &found))
        }
    };
    Ok(page(&viewer, Section::Findings, "Findings", body))
}

fn filters(viewer: &Viewer, query: &FindingsQuery) -> Markup {
    fn plain(value: &str) -> (&str, &str) {
        (value, value)
    }
    let repositories = viewer.repositories.iter().map(|each| plain(&each.name));
    html! {
        form.filters action="/findings" role="search" {
            .field {
                label for="q" { "Search" }
                input #q type="search" name="q" value=(query.q) placeholder="File, address or message";
            }
            (select("repository", "Repository", &query.repository, repositories))
            (select("rule", "Rule", &query.rule, RULES.iter().map(|rule| plain(rule.id))))
            (select("severity", "Severity", &query.severity, SEVERITIES.map(plain)))
            (select("status", "Status", &query.status, STATUSES.map(plain)))
            (select("source", "Found in", &query.source, SOURCES.map(|source| (source.name, source.label))))
            button { "Filter" }
        }
    }
}

fn select<'a>(
    name: &str,
    label: &str,
    chosen: &str,
    options: impl IntoIterator<Item = (&'a str, &'a str)>,
) -> Markup {
    html! {
        .field {
            label for=(name) { (label) }
            select id=(name) name=(name) {
                option value="" { "Any" }
                @for (value, text) in options {
                    option value=(value) selected[value.eq_ignore_ascii_case(chosen)] { (text) }
                }
            }
        }
    }
}
