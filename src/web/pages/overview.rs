//! Where the organisation's Terraform will break.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::REFRESH;
use axum::response::IntoResponse;
use maud::{Markup, html};

use super::gaps::Gaps;
use super::{Section, heading, no_repositories, page, worst};
use crate::bot::Bot;
use crate::store::dashboard::Totals;
use crate::web::links;
use crate::web::problem::Result;
use crate::web::query::FindingsQuery;
use crate::web::view::parts::{card, empty};
use crate::web::view::totals::{Row, Within, ranking, tiles};
use crate::web::view::{chart, text::counted};
use crate::web::viewer::Viewer;

pub async fn show(State(bot): State<Arc<Bot>>, viewer: Viewer) -> Result<impl IntoResponse> {
    let ids = viewer.repository_ids();
    let (sums, days) = tokio::try_join!(bot.store.totals(&ids, None), bot.store.days(&ids))?;
    let current = FindingsQuery::current().filter(&viewer)?;
    let gaps = Gaps::of(&bot.store, &viewer, &current).await?;
    let worst = worst::card(&bot.store, &current, None, &gaps).await?;
    let scans = |state: &str| {
        viewer
            .repositories
            .iter()
            .filter(|repository| repository.scan() == state)
            .count()
    };
    // Just after installing, GitHub knows of repositories that the webhook has yet to bring.
    let all = if ids.is_empty() {
        viewer.access.readable.len()
    } else {
        ids.len()
    };
    let scanned = ids.len() - scans("waiting");
    let (scanning, nothing_found) = (scanned < all, sums.all.total == 0);
    let mut repositories = viewer.repositories.iter();
    let is_retry = repositories.any(|each| each.scan() == "waiting" && each.scanned_at.is_some());

    let scope = html! { "Default branches and open pull requests of " (counted(all as i64, "repository", "repositories")) };
    let body = html! {
        (heading(html! { "Overview" }, if all > 0 { scope } else { html! {} }, html! {}))
        @if scanning {
            .card.progress {
                label for="scan" { @if is_retry { "Scanning" } @else { "First scan" } ": " (scanned) " of " (all) " done" }
                progress #scan value=(scanned) max=(all) {}
                @if scans("waiting") > 0 { a href="/repositories?scan=waiting" { "See which are left" } }
                a href="/" { "Refresh" }
            }
        }
        (gaps.notice(&["failed", "partial"]))
        @if all == 0 {
            (no_repositories())
        } @else if nothing_found && scanning {
            .card {
                (empty("Scanning default branches", html! {
                    "Findings will appear here as they are found. A scan posts nothing."
                }))
            }
        } @else if nothing_found && !gaps.is_empty() {
            .card { (empty("Not all has been checked", html! { "Nothing was found in the code that has been read so far." })) }
        } @else if nothing_found {
            .card { (empty("No faults found", html! {
                "Open a pull request that changes Terraform to get a first review, or read "
                a href="/rules" { "what the rules look for" } "."
            })) }
        } @else {
            (tiles(&sums.all, Within::default()))
            (chart::card(&days))
            (rankings(&viewer, &sums))
            (worst)
        }
    };
    // It reloads itself only while there is nothing to read.
    Ok((
        (scanning && nothing_found).then_some([(REFRESH, "3")]),
        page(&viewer, Section::Overview, "Overview", body),
    ))
}

fn rankings(viewer: &Viewer, sums: &Totals) -> Markup {
    let repositories = viewer.repositories.iter().map(|each| Row {
        name: &each.name,
        url: links::repository(each.id),
        counts: sums.of_repository(each.id),
        within: Within {
            repository: Some(&each.name),
            rule: None,
        },
    });
    let rules = sums.by_rule.iter().map(|(rule, counts)| Row {
        name: rule,
        url: links::rule(rule),
        counts: *counts,
        within: Within {
            repository: None,
            rule: Some(rule),
        },
    });
    let repositories = ranking("Repository", repositories, "/repositories");
    let rules = ranking("Rule", rules, "/rules");
    html! {
        .halves {
            (card("Repositories with the most", None, repositories))
            (card("Rules with the most", None, rules))
        }
    }
}
