//! Pull requests, and reviews with their timings.

use maud::{Markup, html};

use super::parts::empty;
use super::text::{ago, counted, duration, number, prose, short_commit};
use crate::store::Coverage;
use crate::store::dashboard::{Pull, Repository, Review};
use crate::web::links;

pub fn state(pull: &Pull) -> Markup {
    let words = if pull.draft && pull.state == "open" {
        "draft"
    } else {
        &pull.state
    };
    html! { span.badge.good[words == "open"].note[words == "merged"] { (words) } }
}

fn review_badge(pull: &Pull) -> Markup {
    match pull.review_state.as_deref() {
        Some("waiting") => html! { span.badge { "review to come" } },
        Some("failed") => html! { span.badge.error { "not reviewed" } },
        Some("partial") => html! { span.badge.warning { "not reviewed in full" } },
        _ => html! {},
    }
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
                            " " (review_badge(pull))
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
            html! { "Each review will be listed here once it has begun." },
        );
    }
    html! {
        table {
            thead { tr {
                th scope="col" { "Commit" } th scope="col" { "Result" }
                @for heading in ["Modules", "Left out", "Checkout", "Analysis", "Posting"] {
                    th.number.wide-only scope="col" { (heading) }
                }
                th.number scope="col" { "Total" } th.number.wide-only scope="col" { "Started" }
            } }
            tbody { @for review in reviews { (row(repository, review)) } }
        }
    }
}

fn row(repository: &Repository, review: &Review) -> Markup {
    let unknown = Coverage::default();
    let coverage = review.coverage.as_ref().unwrap_or(&unknown);
    let has_verdict = matches!(review.outcome.as_str(), "success" | "neutral" | "failure");
    let timing = |milliseconds: Option<i64>| milliseconds.map_or("–".to_owned(), duration);
    html! {
        tr {
            th.commit scope="row" {
                span.mono { (short_commit(&review.commit)) } " "
                @match (review.pull_request, review.kind.as_str()) {
                    (Some(pull), _) => { a href=(links::pull(repository.id, pull)) { "#" (pull) } }
                    (None, "scan") => { span.soft { "scan" } }
                    (None, _) => { span.soft { "merge queue" } }
                }
            }
            td { (result(review, coverage)) }
            @for count in [review.modules as usize, review.skipped.len() + coverage.excluded.len()] {
                td.number.wide-only.soft[count == 0] { @if has_verdict { (number(count as i64)) } @else { "–" } }
            }
            @for part in [review.checkout_ms, review.analysis_ms, review.publish_ms] {
                td.number.soft.wide-only { (timing(part.map(i64::from))) }
            }
            td.number { (timing(review.finished_at.map(|end| (end - review.started_at).num_milliseconds()))) }
            td.number.soft.wide-only { (ago(review.started_at)) }
        }
    }
}

fn result(review: &Review, coverage: &Coverage) -> Markup {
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
                    span.soft { (prose(review.problem.as_deref().unwrap_or_default())) }
                }
                outcome => {
                    @for (count, severity) in counts.into_iter().filter(|(count, _)| *count > 0) {
                        span class={ "badge " (severity) } {
                            (counted(count.into(), severity, &format!("{severity}s")))
                        }
                    }
                    @if counts.iter().all(|(count, _)| *count == 0) { (without_findings(review)) }
                    @if !coverage.mistakes.is_empty() || !coverage.new_mistakes.is_empty() {
                        span.badge.warning { "mistake in settings" }
                    }
                    @if coverage.silence.is_some() { span.soft { "no comments" } }
                    @if outcome == "failure" { span.soft { "check failed" } }
                }
            }
        }
    }
}

/// Green only where code was read and all of it was.
fn without_findings(review: &Review) -> Markup {
    // A review of a change leaves out the faults that its base has.
    let none = if review.kind == "scan" {
        "no findings"
    } else {
        "no new findings"
    };
    match (review.modules, review.has_gaps()) {
        (0, true) => html! { span.badge.warning { "nothing checked" } },
        (0, false) => html! { span.badge { "nothing to review" } },
        (_, true) => html! { span.badge { (none) } span.soft { "not all was checked" } },
        (_, false) => html! { span.badge.good { (none) } },
    }
}
