//! The repositories that the viewer can read, and the way to add more.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::Uri;
use axum::response::{IntoResponse, Redirect};
use maud::{Markup, html};
use serde::Deserialize;

use super::{Section, fresh_on_return, heading, no_repositories, page};
use crate::bot::Bot;
use crate::store::dashboard::{Repository, Totals};
use crate::web::links;
use crate::web::problem::{Problem, Result};
use crate::web::query::{self, Paging};
use crate::web::view::parts::{empty, pager};
use crate::web::view::text::{ago, counted};
use crate::web::view::totals::{Within, open_cells, open_headings};
use crate::web::viewer::Viewer;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    q: String,
    scan: String,
    /// Only those in which this rule has open findings.
    rule: String,
}

pub async fn list(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    uri: Uri,
    search: Query<Search>,
    paging: Query<Paging>,
) -> Result<impl IntoResponse> {
    let part = search.q.trim().to_lowercase();
    let scan = query::one_of("scan", &search.scan, Repository::SCANS)?;
    let (rule, window) = (query::rule(&search.rule)?, paging.window()?);
    let mut matching: Vec<&Repository> = viewer.repositories.iter().collect();
    matching.retain(|each| each.name.to_lowercase().contains(&part));
    matching.retain(|each| scan.is_none_or(|state| each.scan() == state));
    let ids: Vec<i64> = matching.iter().map(|each| each.id).collect();
    let totals = bot.store.totals(&ids, rule).await?;
    matching.retain(|each| rule.is_none() || totals.of_repository(each.id).open() > 0);
    let summary = html! {
        span {
            (counted(matching.len() as i64, "repository", "repositories"))
            @if let Some(state) = scan { " with the scan " (state) }
            ", with open findings "
            @if let Some(rule) = rule { "of " a href=(links::rule(rule)) { (rule) } " " }
            "by severity"
        }
    };
    let shown = window.of(matching);

    let tools = html! {
        form.one-field action="/repositories" role="search" autocomplete="off" {
            @for (name, value) in [("scan", scan), ("rule", rule)] {
                @if let Some(value) = value { input type="hidden" name=(name) value=(value); }
            }
            input type="search" name="q" value=(search.q) aria-label="Name" placeholder="Name";
            button { "Search" }
        }
        a.button href="/install" { "Add repositories" }
    };
    let body = html! {
        @if viewer.repositories.is_empty() {
            h1 { "Repositories" }
            (no_repositories())
        } @else {
            (heading(html! { "Repositories" }, summary, tools))
            .card { (table(&shown.items, &totals, rule)) }
            (pager(&uri, window.cursor, &shown))
        }
    };
    let page = page(&viewer, Section::Repositories, "Repositories", body);
    Ok(fresh_on_return(&bot.config, page))
}

fn table(repositories: &[&Repository], totals: &Totals, rule: Option<&str>) -> Markup {
    if repositories.is_empty() {
        return empty(
            "No repository matches",
            html! { a href="/repositories" { "Show them all" } },
        );
    }
    html! {
        table {
            thead {
                tr { th scope="col" { "Repository" } (open_headings()) th.number.wide-only scope="col" { "Scanned" } }
            }
            tbody {
                @for repository in repositories {
                    tr {
                        th scope="row" {
                            a.plain href=(links::repository(repository.id)) { (repository.name) }
                            " " (scan_badge(repository))
                        }
                        @let within = Within { repository: Some(&repository.name), rule };
                        (open_cells(&totals.of_repository(repository.id), within))
                        td.number.soft.wide-only {
                            @if let Some(time) = repository.scanned_at { (ago(time)) } @else { "–" }
                        }
                    }
                }
            }
        }
    }
}

pub fn scan_badge(repository: &Repository) -> Markup {
    match repository.scan() {
        "waiting" => html! { span.badge { "scan waiting" } },
        "failed" => html! { span.badge.error { "scan failed" } },
        "partial" => html! { span.badge.warning { "not scanned in full" } },
        _ => html! {},
    }
}

pub async fn install(State(bot): State<Arc<Bot>>, _signed_in: Viewer) -> Result<Redirect> {
    Ok(Redirect::to(
        &bot.app()
            .ok_or_else(Problem::not_set_up)?
            .registration()
            .await?
            .install_url(),
    ))
}
