//! Pull requests, reviews with their timings, and what a review skipped.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::parts::{card, empty};
use super::text::{ago, counted, duration, number, prose, short_commit};
use crate::finding::Skipped;
use crate::store::dashboard::{Pull, Repository, Review};
use crate::web::links;

const SHOWN_REASONS: usize = 50;
const SHOWN_PLACES: usize = 50;

pub fn state(pull: &Pull) -> Markup {
    let words = if pull.draft && pull.state == "open" {
        "draft"
    } else {
        &pull.state
    };
    html! { span.badge.good[words == "open"].note[words == "merged"] { (words) } }
}

pub fn pulls(repository: &Repository, pulls: &[Pull]) -> Markup {
    if pulls.is_empty() {
        return empty(
            "No pull requests yet",
            html! { "Open one that changes Terraform, and its review will show here." },
        );
    }
    html! {
        table {
            thead { tr {
                th scope="col" { "Pull request" } th.wide-only scope="col" { "Author" }
                th.number scope="col" { "State" } th.number.wide-only scope="col" { "Updated" }
            } }
            tbody {
                @for pull in pulls {
                    tr {
                        th scope="row" {
                            a.plain href=(links::pull(repository.id, pull.number)) {
                                span.soft { "#" (pull.number) } " " (pull.title)
                            }
                        }
                        td.soft.wide-only { (pull.author) }
                        td.number { (state(pull)) }
                        td.number.soft.wide-only { (ago(pull.updated_at)) }
                    }
                }
            }
        }
    }
}

pub fn table(repository: &Repository, reviews: &[Review]) -> Markup {
    if reviews.is_empty() {
        return empty(
            "No reviews yet",
            html! { "The first is waiting its turn. Reload in a moment." },
        );
    }
    html! {
        table {
            thead { tr {
                th scope="col" { "Commit" } th scope="col" { "Result" }
                @for heading in ["Modules", "Skipped", "Checkout", "Analysis", "Posting"] {
                    th.number.wide-only scope="col" { (heading) }
                }
                th.number scope="col" { "Total" } th.number.wide-only scope="col" { "Started" }
            } }
            tbody { @for review in reviews { (row(repository, review)) } }
        }
    }
}

fn row(repository: &Repository, review: &Review) -> Markup {
    let timing = |milliseconds: Option<i64>| milliseconds.map_or("–".to_owned(), duration);
    html! {
        tr {
            th scope="row" {
                span.mono { (short_commit(&review.commit)) } " "
                @match (review.pull_request, review.kind.as_str()) {
                    (Some(pull), _) => { a href=(links::pull(repository.id, pull)) { "#" (pull) } }
                    (None, "scan") => { span.soft { "scan" } }
                    (None, _) => { span.soft { "merge queue" } }
                }
            }
            td { (result(review)) }
            @for count in [review.modules as usize, review.skipped.len()] {
                td.number.wide-only.soft[count == 0] { (number(count as i64)) }
            }
            @for part in [review.checkout_ms, review.analysis_ms, review.publish_ms] {
                td.number.soft.wide-only { (timing(part.map(i64::from))) }
            }
            td.number { (timing(review.finished_at.map(|end| (end - review.started_at).num_milliseconds()))) }
            td.number.soft.wide-only { (ago(review.started_at)) }
        }
    }
}

fn result(review: &Review) -> Markup {
    let counts = [
        (review.errors, "error"),
        (review.warnings, "warning"),
        (review.notes, "note"),
    ];
    html! {
        .row {
            @match review.outcome.as_str() {
                "running" | "superseded" => { span.badge { (review.outcome) } }
                "error" => {
                    span.badge.error { "could not finish" }
                    span.soft { (review.problem.as_deref().unwrap_or_default()) }
                }
                outcome => {
                    @for (count, severity) in counts.into_iter().filter(|(count, _)| *count > 0) {
                        span class={ "badge " (severity) } {
                            (counted(count.into(), severity, &format!("{severity}s")))
                        }
                    }
                    @if counts.iter().all(|(count, _)| *count == 0) { span.badge.good { "no findings" } }
                    @if outcome == "failure" { span.soft { "check failed" } }
                }
            }
        }
    }
}

/// Nothing if the review read everything.
pub fn skipped(title: &str, review: Option<&Review>) -> Markup {
    let Some(Review { skipped, .. }) = review.filter(|review| !review.skipped.is_empty()) else {
        return html! {};
    };
    let mut by_reason: BTreeMap<_, Vec<&Skipped>> = BTreeMap::new();
    for skip in skipped {
        by_reason
            .entry((skip.kind, &skip.reason))
            .or_default()
            .push(skip);
    }
    let shown: Vec<&Vec<&Skipped>> = by_reason.values().take(SHOWN_REASONS).collect();
    let hidden = skipped.len()
        - shown
            .iter()
            .map(|skips| skips.len().min(SHOWN_PLACES))
            .sum::<usize>();
    let list = html! {
        ul.list {
            @for skips in shown {
                li {
                    p { (prose(&skips[0].reason)) }
                    @for skip in skips.iter().take(SHOWN_PLACES) {
                        p.mono.soft { (skip.file) @if let Some(line) = skip.line { ":" (line) } }
                    }
                }
            }
            @if hidden > 0 { li.soft { "And " (hidden) " more, which the API lists." } }
        }
    };
    card(title, None, list)
}
