//! Cards, badges, totals and lists that several pages have.

use std::cmp::Reverse;

use axum::http::Uri;
use maud::{Markup, html};

use super::text::{ago, number, prose};
use crate::finding::Severity;
use crate::store::dashboard::{Counts, Entry, Paged};
use crate::web::links;

const RANKED: usize = 6;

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
    let (tone, words) = match (entry.status.as_str(), entry.source.as_str()) {
        ("open", "merged_pull") => ("warning", "merged while open"),
        ("open", "closed_pull") => ("", "not merged"),
        ("fixed", _) if entry.withdrawn => ("", "withdrawn"),
        ("fixed", _) => ("good", "fixed"),
        (status, _) => ("", status),
    };
    html! { span class={ "badge " (tone) } { (words) } }
}

/// Each leads to the findings that it counts. `repository` narrows those to one.
pub fn totals(counts: &Counts, repository: Option<&str>) -> Markup {
    let open = |severity| links::with(links::CURRENT_FINDINGS, "severity", Some(severity));
    let merged = format!("{} merged while open", number(counts.merged_while_open));
    let caught = "/findings?status=fixed&source=pull".to_owned();
    let totals = [
        (
            "error",
            "Open errors",
            counts.errors,
            "Will fail or destroy",
            open("error"),
        ),
        (
            "warning",
            "Open warnings",
            counts.warnings,
            "Races and likely failures",
            open("warning"),
        ),
        (
            "note",
            "Open notes",
            counts.notes,
            "Clean-ups",
            open("note"),
        ),
        (
            "good",
            "Caught before merge",
            counts.caught_before_merge,
            &merged,
            caught,
        ),
    ];
    html! {
        .totals {
            @for (tone, label, count, meaning, url) in totals {
                a class={ "card total " @if count > 0 { (tone) } } href=(links::with(&url, "repository", repository)) {
                    span { (label) } strong { (number(count)) } small { (meaning) }
                }
            }
        }
    }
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

pub fn count_cell(count: i64) -> Markup {
    html! { td.number.soft[count == 0] { (number(count)) } }
}

pub fn open_headings() -> Markup {
    html! { @for heading in ["Errors", "Warnings", "Notes"] { th.number scope="col" { (heading) } } }
}

pub fn open_cells(counts: &Counts) -> Markup {
    html! { @for count in [counts.errors, counts.warnings, counts.notes] { (count_cell(count)) } }
}

/// Those with the most open findings, notes last. A row is a name, its link and its counts.
pub fn ranking<'a>(heading: &str, rows: impl Iterator<Item = (&'a str, String, Counts)>) -> Markup {
    let mut rows: Vec<_> = rows.filter(|(.., counts)| counts.open() > 0).collect();
    rows.sort_by_key(|(name, _, counts)| {
        (
            Reverse((counts.errors + counts.warnings, counts.errors, counts.notes)),
            *name,
        )
    });
    rows.truncate(RANKED);
    html! {
        @if rows.is_empty() {
            (empty("Nothing is open", html! { "New findings will be ranked here." }))
        } @else {
            table {
                thead { tr { th scope="col" { (heading) } (open_headings()) } }
                tbody {
                    @for (name, url, counts) in &rows {
                        tr { th scope="row" { a.plain href=(url) { (name) } } (open_cells(counts)) }
                    }
                }
            }
        }
    }
}
