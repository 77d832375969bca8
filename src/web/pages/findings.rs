//! All findings, filtered and searched.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::Uri;
use axum::response::IntoResponse;
use maud::{Markup, html};

use super::gaps::Gaps;
use super::{Section, fresh_on_return, heading, no_repositories, page};
use crate::bot::Bot;
use crate::rules::RULES;
use crate::store::dashboard::{Count, Filter, Repository};
use crate::web::links;
use crate::web::problem::{Problem, Result};
use crate::web::query::{FindingsQuery, OUTCOMES, Paging, SOURCES, STATUSES};
use crate::web::view::parts;
use crate::web::view::text::{counted, number};
use crate::web::viewer::Viewer;

pub async fn list(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    uri: Uri,
    Query(query): Query<FindingsQuery>,
    Query(paging): Query<Paging>,
) -> Result<impl IntoResponse> {
    let (filter, window) = (query.filter(&viewer)?, paging.window()?);
    if !query.repository.is_empty() && viewer.repository_named(&query.repository).is_none() {
        return Err(Problem::not_found());
    }
    let (found, total) = tokio::try_join!(
        bot.store.list_findings(&filter, window),
        bot.store.count_findings(&filter)
    )?;
    let gaps = Gaps::of(&bot.store, &viewer, &filter).await?;

    let export = links::with(
        &format!("/findings.csv?{}", uri.query().unwrap_or_default()),
        "cursor",
        None,
    );
    let outcome = OUTCOMES.iter().find(|each| each.name == query.outcome);
    let summary = html! {
        span {
            @match total {
                Count::Exactly(count) => (counted(count, "finding", "findings")),
                Count::MoreThan(count) => { "More than " (number(count)) " findings" }
            }
            ", newest first"
        }
        @if !query.pull_request.is_empty() {
            (removable(&uri, "pull_request", &format!("pull request #{}", query.pull_request)))
        }
        @if let Some(outcome) = outcome { (removable(&uri, "outcome", outcome.label)) }
    };
    let body = html! {
        (heading(html! { "Findings" }, summary, html! {
            @if !found.items.is_empty() { a.button href=(export) { "Export CSV" } }
        }))
        @if viewer.repositories.is_empty() {
            (no_repositories())
        } @else {
            (gaps.notice(&Repository::SCANS))
            (filters(&viewer, &query))
            .card {
                @if !found.items.is_empty() {
                    (parts::findings(&found.items))
                } @else if uri.query().is_some() {
                    (parts::empty("No finding matches", html! {
                        @if filter.search.is_some() {
                            "Search is for whole words: " code { "kube*" } " finds all that start so. "
                        }
                        a href="/findings" { "Clear the filters" }
                    }))
                } @else if !gaps.is_empty() {
                    (parts::empty("Not all has been checked", html! { "Nothing was found in the code that has been read so far." }))
                } @else {
                    (parts::empty("No findings yet", html! {
                        "Open a pull request that changes Terraform to get a first review."
                    }))
                }
            }
            (parts::pager(&uri, window.cursor, &found))
        }
    };
    let page = page(&viewer, Section::Findings, "Findings", body);
    Ok(fresh_on_return(&bot.config, page))
}

/// A filter that the form has no field for.
fn removable(uri: &Uri, name: &str, label: &str) -> Markup {
    let without = links::with(&links::at_cursor(uri, None), name, None);
    html! { a.badge.plain href=(without) aria-label={ "Remove the filter: " (label) } { (label) " ×" } }
}

fn filters(viewer: &Viewer, query: &FindingsQuery) -> Markup {
    const ANY: (&str, &str) = ("", "Any");
    fn any_or<'a>(
        options: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Vec<(&'a str, &'a str)> {
        [ANY].into_iter().chain(options).collect()
    }
    let mut repositories = any_or(
        viewer
            .repositories
            .iter()
            .map(|each| (&*each.name, &*each.name)),
    );
    if !query.pull_request.is_empty() {
        // A pull request's number means nothing in another repository.
        repositories.retain(|(name, _)| name.eq_ignore_ascii_case(&query.repository));
    }
    let rules = any_or(RULES.iter().map(|rule| (rule.id, rule.id)));
    let severities = any_or(Filter::SEVERITIES.map(|name| (name, name)));
    let statuses = any_or(STATUSES.iter().map(|status| (status.name, status.label)));
    let sources = any_or(SOURCES.iter().map(|source| (source.name, source.label)));
    html! {
        // See `fresh_on_return` for `autocomplete`.
        form.filters action="/findings" role="search" autocomplete="off" {
            .field {
                label for="q" { "Search" }
                input #q type="search" name="q" value=(query.q) placeholder="Word or path";
            }
            (select("repository", "Repository", &query.repository, &repositories))
            (select("rule", "Rule", &query.rule, &rules))
            (select("severity", "Severity", &query.severity, &severities))
            (select("status", "Status", &query.status, &statuses))
            (select("source", "Found in", &query.source, &sources))
            @for (name, value) in [("pull_request", &query.pull_request), ("outcome", &query.outcome)] {
                @if !value.is_empty() { input type="hidden" name=(name) value=(value); }
            }
            button { "Filter" }
        }
    }
}

fn select(name: &str, label: &str, chosen: &str, options: &[(&str, &str)]) -> Markup {
    html! {
        .field {
            label for=(name) { (label) }
            select id=(name) name=(name) {
                @for (value, text) in options {
                    option value=(value) selected[value.eq_ignore_ascii_case(chosen)] { (text) }
                }
            }
        }
    }
}
