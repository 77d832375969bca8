//! Where the organisation's Terraform will break.

use std::sync::Arc;

use axum::extract::State;
use axum::http::header::REFRESH;
use axum::response::IntoResponse;
use maud::{Markup, html};

use super::{Section, heading, no_repositories, page, worst};
use crate::bot::Bot;
use crate::store::dashboard::Totals;
use crate::web::links;
use crate::web::problem::Result;
use crate::web::view::parts::{card, empty, ranking, totals};
use crate::web::view::{chart, text::counted};
use crate::web::viewer::Viewer;

pub async fn show(State(bot): State<Arc<Bot>>, viewer: Viewer) -> Result<impl IntoResponse> {
    let ids = viewer.repository_ids();
    let (sums, days) = tokio::try_join!(bot.store.totals(&ids, None), bot.store.days(&ids))?;
    let worst = worst::card(&bot.store, &viewer, None).await?;
    let scans = |state: &str| {
        viewer
            .repositories
            .iter()
            .filter(|repository| repository.scan_state == state)
            .count()
    };
    // Just after installing, GitHub knows of repositories that the webhook has yet to bring.
    let all = if ids.is_empty() {
        viewer.access.readable.len()
    } else {
        ids.len()
    };
    let (failed, scanned) = (scans("failed"), scans("done") + scans("failed"));
    let (scanning, nothing_found) = (scanned < all, sums.all.total == 0);

    let scope = html! { "Default branches and open pull requests of " (counted(all as i64, "repository", "repositories")) };
    let body = html! {
        (heading(html! { "Overview" }, if all > 0 { scope } else { html! {} }, html! {}))
        @if scanning {
            .card.progress {
                label for="scan" { "First scan: " (scanned) " of " (all) " done" }
                progress #scan value=(scanned) max=(all) {}
                a href="/" { "Refresh" }
            }
        }
        @if failed > 0 {
            p.notice {
                (counted(failed as i64, "repository", "repositories")) " could not be scanned. "
                a href="/repositories?scan=failed" { "See which" }
            }
        }
        @if all == 0 {
            (no_repositories())
        } @else if nothing_found && scanning {
            .card {
                (empty("Scanning default branches", html! {
                    "Findings will appear here as they are found. A scan posts nothing."
                }))
            }
        } @else if nothing_found {
            .card { (empty("No faults found", html! {
                "Open a pull request that changes Terraform to get a first review, or read "
                a href="/rules" { "what the rules look for" } "."
            })) }
        } @else {
            (totals(&sums.all, None))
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
    let repositories = viewer.repositories.iter().map(|each| {
        (
            each.name.as_str(),
            links::repository(each.id),
            sums.of_repository(each.id),
        )
    });
    let rules = sums
        .by_rule
        .iter()
        .map(|(rule, counts)| (rule.as_str(), links::rule(rule), *counts));
    let (repositories, rules) = (ranking("Repository", repositories), ranking("Rule", rules));
    html! {
        .halves {
            (card("Repositories with the most", Some(("All repositories", "/repositories")), repositories))
            (card("Rules with the most", Some(("All rules", "/rules")), rules))
        }
    }
}
