//! The repositories that the viewer can read, and the way to add more.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::Uri;
use axum::response::Redirect;
use maud::{Markup, html};
use serde::Deserialize;

use super::{Section, heading, no_repositories, page};
use crate::bot::Bot;
use crate::store::dashboard::{Repository, Totals};
use crate::web::links;
use crate::web::problem::{Problem, Result};
use crate::web::query::Paging;
use crate::web::view::parts::{empty, open_cells, open_headings, pager};
use crate::web::view::text::{ago, counted};
use crate::web::viewer::Viewer;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Search {
    q: String,
    scan: Option<String>,
}

pub async fn list(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    uri: Uri,
    search: Query<Search>,
    paging: Query<Paging>,
) -> Result<Markup> {
    let part = search.q.trim().to_lowercase();
    let wanted = |each: &&Repository| {
        each.name.to_lowercase().contains(&part)
            && search
                .scan
                .as_ref()
                .is_none_or(|state| *state == each.scan_state)
    };
    let matching: Vec<&Repository> = viewer.repositories.iter().filter(wanted).collect();
    let summary = html! { (counted(matching.len() as i64, "repository", "repositories")) ", with open findings by severity" };
    let shown = paging.window()?.of(matching);
    let totals = bot
        .store
        .totals(
            &shown.items.iter().map(|each| each.id).collect::<Vec<_>>(),
            None,
        )
        .await?;

    let tools = html! {
        form.one-field action="/repositories" role="search" {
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
            .card { (table(&shown.items, &totals)) }
            (pager(&uri, paging.cursor, &shown))
        }
    };
    Ok(page(&viewer, Section::Repositories, "Repositories", body))
}

fn table(repositories: &[&Repository], totals: &Totals) -> Markup {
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
                        (open_cells(&totals.of_repository(repository.id)))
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
    match repository.scan_state.as_str() {
        "waiting" => html! { span.badge { "scan waiting" } },
        "failed" => html! { span.badge.error { "scan failed" } },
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
