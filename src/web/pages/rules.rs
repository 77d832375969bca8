//! The rules, with what people do about their findings, and each one's manual page.

use std::sync::Arc;

use axum::extract::{Path, State};
use maud::{Markup, html};

use super::{Section, heading, page};
use crate::bot::Bot;
use crate::rules::{self, RULES};
use crate::store::dashboard::Counts;
use crate::web::links;
use crate::web::problem::{Problem, Result};
use crate::web::view::parts::{self, card, count_cell, ranking};
use crate::web::view::text::{manual, number, prose};
use crate::web::viewer::Viewer;

/// Fewer ignores than this say nothing of a rule.
const NOISY_FROM: i64 = 5;

pub async fn list(State(bot): State<Arc<Bot>>, viewer: Viewer) -> Result<Markup> {
    let totals = bot.store.totals(&viewer.repository_ids(), None).await?;
    let body = html! {
        (heading(html! { "Rules" }, html! { "How often each rule's findings are fixed, or ignored" }, html! {}))
        .card { table {
            thead { tr {
                th scope="col" { "Rule" }
                @for heading in ["Severity", "Found"] { th.number.wide-only scope="col" { (heading) } }
                @for heading in ["Open", "Fixed", "Ignored"] { th.number scope="col" { (heading) } }
            } }
            tbody {
                @for rule in RULES {
                    @let counts = totals.of_rule(rule.id);
                    tr {
                        th scope="row" {
                            a href=(links::rule(rule.id)) { (rule.id) }
                            " " (noise(&counts)) p.wide-only { (prose(rule.summary)) }
                        }
                        td.number.wide-only { (parts::severity(rule.severity)) }
                        td.number.wide-only.soft[counts.total == 0] { (number(counts.total)) }
                        (count_cell(counts.open()))
                        @for part in [counts.fixed, counts.ignored] {
                            td.number.soft[part == 0] { (share(part, &counts)) }
                        }
                    }
                }
            }
        } }
    };
    Ok(page(&viewer, Section::Rules, "Rules", body))
}

pub async fn show(
    State(bot): State<Arc<Bot>>,
    viewer: Viewer,
    Path(id): Path<String>,
) -> Result<Markup> {
    let rule = rules::find(&id).ok_or_else(Problem::not_found)?;
    let totals = bot
        .store
        .totals(&viewer.repository_ids(), Some(rule.id))
        .await?;
    let counts = totals.all;
    let findings = |list: &str| links::with(list, "rule", Some(rule.id));
    let open = findings(links::CURRENT_FINDINGS);
    let outcomes = html! {
        dl.facts.pad {
            dt { a href=(findings("/findings")) { "Found" } } dd { (number(counts.total)) }
            dt { a href=(open) { "Open" } } dd { (number(counts.open())) }
            @for (label, status, part) in [("Fixed", "fixed", counts.fixed), ("Ignored", "ignored", counts.ignored)] {
                dt { a href=(findings(&format!("/findings?status={status}"))) { (label) } }
                dd { (number(part)) @if part > 0 { " " span.soft { "(" (share(part, &counts)) ")" } } }
            }
        }
    };
    let repositories = viewer.repositories.iter().map(|each| {
        (
            each.name.as_str(),
            links::with(&open, "repository", Some(&each.name)),
            totals.of_repository(each.id),
        )
    });
    let body = html! {
        (heading(html! { (rule.id) }, html! { (parts::severity(rule.severity)) (noise(&counts)) }, html! {}))
        .split {
            article.card.manual { (manual(rule.manual)) }
            .stack {
                (card("Its findings", None, outcomes))
                @if counts.open() > 0 { (card("Where they are open", None, ranking("Repository", repositories))) }
                (card("To switch it off", None, html! {
                    .manual {
                        p { "In " code { ".firstapply.toml" } ":" } pre { code { "[rules]\n" (rule.id) " = \"off\"" } }
                    }
                }))
            }
        }
    };
    Ok(page(&viewer, Section::Rules, rule.id, body))
}

fn share(part: i64, counts: &Counts) -> String {
    if counts.total == 0 {
        "–".to_owned()
    } else {
        format!("{:.0}%", part as f64 * 100.0 / counts.total as f64)
    }
}

fn noise(counts: &Counts) -> Markup {
    html! {
        @if counts.ignored >= NOISY_FROM && counts.ignored > counts.fixed {
            span.badge.warning { "ignored more than fixed" }
        }
    }
}
