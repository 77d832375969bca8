//! One pull request: its findings and its reviews.

use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::Uri;
use maud::{Markup, html};

use super::{Section, heading, page};
use crate::bot::Bot;
use crate::store::dashboard::{Filter, Window};
use crate::web::links;
use crate::web::problem::{Problem, Result};
use crate::web::query::Paging;
use crate::web::view::parts::{self, card, empty, pager};
use crate::web::view::reviews;
use crate::web::viewer::Viewer;

const SHOWN_FINDINGS: i64 = 30;

pub async fn show(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    uri: Uri,
    Path((id, number)): Path<(i64, i32)>,
    paging: Query<Paging>,
) -> Result<Markup> {
    let repository = viewer.repository(id)?;
    let pull = bot
        .store
        .pull_of(repository, number)
        .await?
        .ok_or_else(Problem::not_found)?;
    let own = Filter {
        repositories: vec![id],
        pull: Some(number),
        ..Filter::default()
    };
    let findings = bot
        .store
        .list_findings(&own, Window::first(SHOWN_FINDINGS))
        .await?;
    let reviews = bot
        .store
        .list_reviews(repository, Some(number), paging.window()?)
        .await?;
    let last = reviews
        .items
        .iter()
        .find(|review| !["running", "superseded"].contains(&review.outcome.as_str()));

    let title = html! { (pull.title) " " span.soft { "#" (number) } };
    let context = html! {
        (reviews::state(&pull))
        @if pull.paused { span.badge { "comments paused" } }
        span {
            "by " (pull.author) ", into " code { (pull.base_ref) }
            " of " a href=(links::repository(id)) { (repository.name) }
        }
    };
    let on_github = links::on_github(
        &bot.config.github,
        &repository.name,
        &format!("pull/{number}"),
    );
    let all_findings = links::with(
        &format!("/findings?pull_request={number}"),
        "repository",
        Some(&repository.name),
    );
    let listed = match findings.items.as_slice() {
        [] => empty(
            "No findings",
            html! {
                "To see older ones in the modules that it touches, comment " code { "/firstapply review all" } "."
            },
        ),
        entries => parts::findings(entries),
    };
    let body = html! {
        (heading(title, context, html! { a.button href=(on_github) { "View on GitHub" } }))
        (card("Findings", findings.next.map(|_| ("All its findings", &*all_findings)), listed))
        (reviews::skipped("Skipped by the last review", last.filter(|_| paging.cursor.is_none())))
        (card("Reviews", None, reviews::table(repository, &reviews.items)))
        (pager(&uri, paging.cursor, &reviews))
    };
    Ok(page(
        &viewer,
        Section::Repositories,
        &format!("{} #{number}", repository.name),
        body,
    ))
}
