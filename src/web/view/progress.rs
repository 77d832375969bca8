//! The notices about one review or scan: what has not been checked yet, could not be, or was
//! checked only in part.

use chrono::Utc;
use maud::{Markup, html};

use super::coverage;
use super::text::{from_now, prose, short_commit};
use crate::store::dashboard::{Pending, Progress};

/// `noun` is "review" or "scan", `problem` is why the last one failed, and `retry` a form that asks
/// for another.
pub fn notices(noun: &str, progress: &Progress, problem: Option<&str>, retry: Markup) -> Markup {
    let last = progress
        .last
        .as_ref()
        .filter(|last| last.outcome != "error");
    let caveats = last
        .filter(|_| problem.is_none())
        .map(coverage::caveats)
        .unwrap_or_default();
    html! {
        @if let Some(pending) = &progress.pending {
            .notice.calm[!matches!(pending, Pending::Delayed(_))] role="status" {
                p {
                    (under_way(noun, pending))
                    @if let Some(last) = last {
                        " What follows is of commit " span.mono { (short_commit(&last.commit)) } "."
                    }
                }
            }
        } @else if let Some(problem) = problem {
            .notice.failed role="status" {
                p { strong { "The last " (noun) " could not finish: " } (sentence(problem)) }
                (retry)
            }
        }
        @if !caveats.is_empty() {
            .notice role="status" {
                div { @for caveat in caveats { p { (caveat) } } }
                a href="#coverage" { "What it covered" }
            }
        }
    }
}

fn under_way(noun: &str, pending: &Pending) -> Markup {
    html! {
        @match pending {
            Pending::Waiting => { "A " (noun) " is queued and has not begun." }
            Pending::Running => { "A " (noun) " is running." }
            Pending::Delayed(delay) => {
                strong { "The " (noun) " is delayed: " } (sentence(&delay.reason))
                @if delay.until > Utc::now() {
                    " It will be tried again " (from_now(delay.until)) "."
                } @else { " It is being tried again." }
            }
        }
    }
}

fn sentence(text: &str) -> Markup {
    html! { (prose(text.trim_end_matches('.'))) "." }
}
