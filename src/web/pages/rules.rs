//! The rules, with what people do about their findings, and each one's manual page.

use std::sync::Arc;

use axum::extract::State;
use maud::{Markup, html};

use super::{Section, heading, page};
use crate::bot::Bot;
use crate::rules::{self, RULES};
use crate::store::dashboard::Counts;
use crate::web::extract::Path;
use crate::web::links;
use crate::web::problem::{Problem, Result};
use crate::web::view::parts::{self, card};
use crate::web::view::text::{manual, prose};
use crate::web::view::totals::{Row, Total, Within, ranking};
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
                    @let within = Within { repository: None, rule: Some(rule.id) };
                    tr {
                        th scope="row" {
                            a href=(links::rule(rule.id)) { (rule.id) }
                            " " (noise(&counts)) p.wide-only { (prose(rule.summary)) }
                        }
                        td.number.wide-only { (parts::severity(rule.severity)) }
                        td.number.wide-only { (Total::Found.link(&counts, within)) }
                        td.number { (Total::Open.link(&counts, within)) }
                        @for part in [Total::Fixed, Total::Ignored] {
                            td.number { (part.link(&counts, within)) span.wide-only { (share(part, &counts)) } }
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
    let within = Within {
        repository: None,
        rule: Some(rule.id),
    };
    let outcomes = html! {
        dl.facts.pad {
            dt { "Found" } dd { (Total::Found.link(&counts, within)) }
            dt { "Open" } dd { (Total::Open.link(&counts, within)) }
            @for (label, part) in [("Fixed", Total::Fixed), ("Ignored", Total::Ignored)] {
                dt { (label) } dd { (part.link(&counts, within)) (share(part, &counts)) }
            }
        }
    };
    let repositories = viewer.repositories.iter().map(|each| {
        let within = Within {
            repository: Some(&each.name),
            ..within
        };
        Row {
            name: &each.name,
            url: Total::Open.list(within),
            counts: totals.of_repository(each.id),
            within,
        }
    });
    let all = links::with("/repositories", "rule", Some(rule.id));
    let body = html! {
        (heading(html! { (rule.id) }, html! { (parts::severity(rule.severity)) (noise(&counts)) }, html! {}))
        .split {
            article.card.manual { (manual(rule)) }
            .stack {
                (card("Its findings", None, outcomes))
                @if counts.open() > 0 { (card("Where they are open", None, ranking("Repository", repositories, &all))) }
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

fn share(part: Total, counts: &Counts) -> Markup {
    let percent = part.of(counts) as f64 * 100.0 / counts.total as f64;
    html! { @if part.of(counts) > 0 { " " span.soft { (format!("({percent:.0}%)")) } } }
}

fn noise(counts: &Counts) -> Markup {
    html! {
        @if counts.ignored >= NOISY_FROM && counts.ignored > counts.fixed {
            span.badge.warning { "ignored more than fixed" }
        }
    }
}
