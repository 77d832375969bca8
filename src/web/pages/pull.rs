//! One pull request: its findings, its plan and its reviews.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::Uri;
use maud::{Markup, html};

use super::{Section, heading, page, retry_form};
use crate::bot::Bot;
use crate::store::dashboard::{Progress, Pull, Window};
use crate::web::extract::Path;
use crate::web::links;
use crate::web::problem::{Problem, Result};
use crate::web::query::{FindingsQuery, Paging};
use crate::web::view::parts::{self, card, empty, pager};
use crate::web::view::{coverage, plan, progress, reviews};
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
    let own = FindingsQuery {
        repository: repository.name.clone(),
        pull_request: number.to_string(),
        ..FindingsQuery::default()
    };
    let window = paging.window()?;
    let findings = bot
        .store
        .list_findings(&own.filter(&viewer)?, Window::first(SHOWN_FINDINGS))
        .await?;
    let reviews = bot
        .store
        .list_reviews(repository, Some(number), window)
        .await?;
    let progress = bot.store.progress_of_pull(repository, &pull).await?;
    let last = progress.last.as_ref();
    let problem = last.and_then(|last| last.problem.as_deref());
    let planned = match last {
        Some(review) => bot.store.plan_of(repository.id, number, review.id).await?,
        None => None,
    };
    let retry = html! {
        @if pull.state == "open" { (retry_form(&viewer, id, &format!("{}/review", links::pull(id, number)))) }
    };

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
        [] => no_findings(&pull, &progress),
        entries => parts::findings(entries),
    };
    let body = html! {
        (heading(title, context, html! { a.button href=(on_github) { "View on GitHub" } }))
        (progress::notices("review", &progress, problem, retry))
        @if let Some(twin) = pull.held_by.filter(|_| pull.state == "open") {
            p.notice {
                "Its check is held back by " a href=(links::pull(id, twin)) { "#" (twin) } ", which has the same commit."
            }
        }
        (card("Findings", findings.next.map(|_| ("All its findings", &*all_findings)), listed))
        @if let Some((digest, review)) = planned.as_ref().zip(last) {
            (plan::details(&bot.config.github, &repository.name, &review.commit, digest))
        }
        (coverage::details("What the last review covered", last))
        (card("Reviews", None, reviews::table(repository, &reviews.items)))
        (pager(&uri, window.cursor, &reviews))
    };
    Ok(page(
        &viewer,
        Section::Repositories,
        &format!("{} #{number}", repository.name),
        body,
    ))
}

/// "No findings" is said only of a commit that was reviewed whole.
fn no_findings(pull: &Pull, progress: &Progress) -> Markup {
    if progress.pending.is_some() {
        return empty(
            "Not reviewed yet",
            html! { "Its findings will show here once the review is done." },
        );
    }
    let is_reviewed = matches!(pull.review_state.as_deref(), Some("done" | "partial"));
    match progress.last.as_ref().filter(|_| is_reviewed) {
        None => empty(
            "Not reviewed",
            html! { "Nothing is known of the faults in this change." },
        ),
        Some(last) if last.has_gaps() && last.modules == 0 => empty(
            "Nothing was checked",
            html! { "Nothing is known of the faults in this change." },
        ),
        Some(last) if last.has_gaps() => empty(
            "Not all was checked",
            html! { "Nothing was found in the modules that were." },
        ),
        Some(last) if last.modules == 0 => empty(
            "Nothing to review",
            html! { "It adds or edits no Terraform module." },
        ),
        Some(_) => empty(
            "No findings",
            html! {
                "To see older ones in the modules that it touches, comment " code { "/firstapply review all" } "."
            },
        ),
    }
}
