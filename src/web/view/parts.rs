//! Cards, badges and lists that several pages have.

use axum::http::Uri;
use maud::{Markup, html};

use super::text::{ago, prose};
use crate::finding::Severity;
use crate::store::dashboard::{Entry, Paged, Standing};
use crate::web::links;

/// `more` is a link's text and address.
pub fn card(title: &str, more: Option<(&str, &str)>, body: Markup) -> Markup {
    html! {
        section.card { header { h2 { (title) } @if let Some((text, url)) = more { a href=(url) { (text) } } } (body) }
    }
}

pub fn empty(title: &str, next_step: Markup) -> Markup {
    html! { .empty { strong { (title) } p { (next_step) } } }
}

pub fn severity(severity: Severity) -> Markup {
    html! { span class={ "badge " (severity.as_str()) } { (severity.as_str()) } }
}

pub fn status(entry: &Entry) -> Markup {
    use Standing::*;
    let (tone, words) = match (entry.status_in_words(), entry.standing) {
        ("open", _) if entry.merged_open => ("warning", "merged while open"),
        ("open", ClosedPull) => ("", "not merged"),
        ("open", Older) => ("", "from before"),
        (
            "fixed",
            Landed | LandedMergedOpen | Unscanned | UnscannedMergedOpen | DefaultBranchMergedOpen,
        ) => ("good", "fixed after merge"),
        ("fixed", _) => ("good", "fixed"),
        (status, _) => ("", status),
    };
    html! { span class={ "badge " (tone) } { (words) } }
}

pub fn findings(entries: &[Entry]) -> Markup {
    html! {
        ul.list.findings {
            @for entry in entries {
                li {
                    (severity(entry.finding.severity))
                    a.plain href=(links::finding(entry.id)) { (prose(&entry.finding.message)) }
                    (status(entry))
                    .row {
                        @if let Some(pull) = entry.pull_number {
                            a.plain href=(links::pull(entry.repository_id, pull)) { (entry.repository) " #" (pull) }
                        } @else {
                            a.plain href=(links::repository(entry.repository_id)) { (entry.repository) }
                        }
                        span.mono { (entry.finding.place.file) ":" (entry.finding.place.line) }
                        span { (entry.finding.rule) }
                        @if let (None, Some(pull)) = (entry.pull_number, entry.raised_in) {
                            a.plain href=(links::pull(entry.repository_id, pull)) { "from #" (pull) }
                        }
                        (ago(entry.opened_at))
                    }
                }
            }
        }
    }
}

pub fn pager<T>(uri: &Uri, cursor: Option<i64>, page: &Paged<T>) -> Markup {
    html! {
        @if cursor.is_some() || page.next.is_some() {
            nav.pages aria-label="Pages" {
                @if cursor.is_some() { a.button href=(links::at_cursor(uri, None)) { "First page" } }
                @if page.next.is_some() { a.button rel="next" href=(links::at_cursor(uri, page.next)) { "Next page" } }
            }
        }
    }
}
