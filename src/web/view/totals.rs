//! Totals as tiles and as tables. Every number leads to the list that it counts.

use std::cmp::Reverse;

use maud::{Markup, html};

use super::parts::empty;
use super::text::number;
use crate::store::dashboard::Counts;
use crate::web::links;

const RANKED: usize = 6;

/// Whose findings some [`Counts`] are of. The default is all that the viewer can read.
#[derive(Clone, Copy, Default)]
pub struct Within<'a> {
    pub repository: Option<&'a str>,
    pub rule: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub enum Total {
    Found,
    Open,
    Errors,
    Warnings,
    Notes,
    Fixed,
    Ignored,
    CaughtBeforeMerge,
    MergedWhileOpen,
}

impl Total {
    pub fn of(self, counts: &Counts) -> i64 {
        match self {
            Self::Found => counts.total,
            Self::Open => counts.open(),
            Self::Errors => counts.errors,
            Self::Warnings => counts.warnings,
            Self::Notes => counts.notes,
            Self::Fixed => counts.fixed,
            Self::Ignored => counts.ignored,
            Self::CaughtBeforeMerge => counts.caught_before_merge,
            Self::MergedWhileOpen => counts.merged_while_open,
        }
    }

    /// The address of the list that it counts.
    pub fn list(self, within: Within) -> String {
        let open = |severity| links::with(links::CURRENT_FINDINGS, "severity", severity);
        let list = match self {
            Self::Found => "/findings".into(),
            Self::Open => open(None),
            Self::Errors => open(Some("error")),
            Self::Warnings => open(Some("warning")),
            Self::Notes => open(Some("note")),
            Self::Fixed => "/findings?status=mended".into(),
            Self::Ignored => "/findings?status=ignored".into(),
            Self::CaughtBeforeMerge => "/findings?outcome=caught_before_merge".into(),
            Self::MergedWhileOpen => "/findings?outcome=merged_while_open".into(),
        };
        let list = links::with(&list, "repository", within.repository);
        links::with(&list, "rule", within.rule)
    }

    /// A zero has no list to lead to.
    pub fn link(self, counts: &Counts, within: Within) -> Markup {
        match self.of(counts) {
            0 => html! { span.soft { "0" } },
            count => html! { a href=(self.list(within)) { (number(count)) } },
        }
    }
}

pub fn tiles(counts: &Counts, within: Within) -> Markup {
    let tile = |total: Total, tone: &str, label: &str, meaning: &str| {
        let count = total.of(counts);
        html! {
            a class={ "card total " @if count > 0 { (tone) } } href=(total.list(within)) {
                span { (label) } strong { (number(count)) } small { (meaning) }
            }
        }
    };
    html! {
        .totals {
            (tile(Total::Errors, "error", "Open errors", "Will fail or destroy"))
            (tile(Total::Warnings, "warning", "Open warnings", "Races and likely failures"))
            (tile(Total::Notes, "note", "Open notes", "Clean-ups"))
            (tile(Total::CaughtBeforeMerge, "good", "Caught before merge", "Mended in their pull request"))
            (tile(Total::MergedWhileOpen, "", "Merged while open", "Whether or not mended since"))
        }
    }
}

pub fn open_headings() -> Markup {
    html! { @for heading in ["Errors", "Warnings", "Notes"] { th.number scope="col" { (heading) } } }
}

pub fn open_cells(counts: &Counts, within: Within) -> Markup {
    html! {
        @for total in [Total::Errors, Total::Warnings, Total::Notes] { td.number { (total.link(counts, within)) } }
    }
}

pub struct Row<'a> {
    pub name: &'a str,
    pub url: String,
    pub counts: Counts,
    pub within: Within<'a>,
}

/// Those with the most open findings, notes last. `all` is the address of the whole list.
pub fn ranking<'a>(heading: &str, rows: impl Iterator<Item = Row<'a>>, all: &str) -> Markup {
    let mut rows: Vec<Row> = rows.filter(|row| row.counts.open() > 0).collect();
    if rows.is_empty() {
        return empty(
            "Nothing to rank",
            html! { "Open findings will be ranked here." },
        );
    }
    rows.sort_by_key(|Row { name, counts, .. }| {
        let worst = (counts.errors + counts.warnings, counts.errors, counts.notes);
        (Reverse(worst), *name)
    });
    html! {
        table {
            thead { tr { th scope="col" { (heading) } (open_headings()) } }
            tbody {
                @for row in rows.iter().take(RANKED) {
                    tr { th scope="row" { a.plain href=(row.url) { (row.name) } } (open_cells(&row.counts, row.within)) }
                }
            }
        }
        @if rows.len() > RANKED {
            p.rest { "And " (number((rows.len() - RANKED) as i64)) " more. " a href=(all) { "Show all" } }
        }
    }
}
