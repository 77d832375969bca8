//! One repository, and the whole lists of its pull requests and reviews.

use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::Uri;
use maud::{Markup, html};

use super::gaps::Gaps;
use super::repositories::scan_badge;
use super::{Section, heading, page, retry_form, worst};
use crate::bot::Bot;
use crate::store::dashboard::{Repository, Window};
use crate::web::extract::Path;
use crate::web::links;
use crate::web::problem::Result;
use crate::web::query::{FindingsQuery, Paging};
use crate::web::view::parts::{card, pager};
use crate::web::view::totals::{Within, tiles};
use crate::web::view::{coverage, progress, reviews, text::ago};
use crate::web::viewer::Viewer;

const PREVIEW: i64 = 6;

pub async fn show(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    Path(id): Path<i64>,
) -> Result<Markup> {
    let (repository, store, few) = (viewer.repository(id)?, &bot.store, Window::first(PREVIEW));
    let totals = store.totals(&[id], None).await?;
    let mut current = FindingsQuery::current().filter(&viewer)?;
    current.repositories = vec![id];
    let gaps = Gaps::of(store, &viewer, &current).await?;
    let findings = worst::card(store, &current, Some(repository), &gaps).await?;
    let pulls = store.list_pulls(repository, few).await?;
    let reviews = store.list_reviews(repository, None, few).await?;
    let scan = store.progress_of_scan(repository).await?;
    let mut problem = None;
    if repository.scan() == "failed" {
        problem = Some(
            repository
                .scan_problem
                .as_deref()
                .unwrap_or("the server's log says why"),
        );
    }
    let retry = retry_form(&viewer, id, &format!("{}/scan", links::repository(id)));
    let within = Within {
        repository: Some(&repository.name),
        rule: None,
    };

    let state = html! {
        span {
            code { (repository.default_branch) } @if let Some(time) = repository.scanned_at { " scanned " (ago(time)) }
        }
        (scan_badge(repository))
    };
    let on_github = html! { a.button href=(links::on_github(&bot.config.github, &repository.name, "")) { "View on GitHub" } };
    let [all_pulls, all_reviews] =
        ["pulls", "reviews"].map(|list| format!("{}/{list}", links::repository(id)));
    let more_pulls = pulls
        .next
        .map(|_| ("All pull requests", all_pulls.as_str()));
    let more_reviews = reviews.next.map(|_| ("All reviews", all_reviews.as_str()));
    let body = html! {
        (heading(html! { (repository.name) }, state, on_github))
        (progress::notices("scan", &scan, problem, retry))
        (gaps.notice(&[]))
        (tiles(&totals.all, within))
        (findings)
        (card("Pull requests", more_pulls, reviews::pulls(repository, &pulls.items)))
        (card("Reviews", more_reviews, reviews::table(repository, &reviews.items)))
        (coverage::details("What the last scan covered", scan.last.as_ref()))
    };
    Ok(page(&viewer, Section::Repositories, &repository.name, body))
}

pub async fn pulls(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    uri: Uri,
    Path(id): Path<i64>,
    paging: Query<Paging>,
) -> Result<Markup> {
    let repository = viewer.repository(id)?;
    let pulls = bot.store.list_pulls(repository, paging.window()?).await?;
    Ok(list(
        &viewer,
        repository,
        "Pull requests",
        reviews::pulls(repository, &pulls.items),
        pager(&uri, paging.window()?.cursor, &pulls),
    ))
}

pub async fn reviews(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    uri: Uri,
    Path(id): Path<i64>,
    paging: Query<Paging>,
) -> Result<Markup> {
    let repository = viewer.repository(id)?;
    let reviews = bot
        .store
        .list_reviews(repository, None, paging.window()?)
        .await?;
    Ok(list(
        &viewer,
        repository,
        "Reviews",
        reviews::table(repository, &reviews.items),
        pager(&uri, paging.window()?.cursor, &reviews),
    ))
}

fn list(
    viewer: &Viewer,
    repository: &Repository,
    title: &str,
    table: Markup,
    pager: Markup,
) -> Markup {
    let owner = html! { a href=(links::repository(repository.id)) { (repository.name) } };
    let body = html! { (heading(html! { (title) }, owner, html! {})) .card { (table) } (pager) };
    page(
        viewer,
        Section::Repositories,
        &format!("{title} of {}", repository.name),
        body,
    )
}
