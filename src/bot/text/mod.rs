//! Everything that the App writes on GitHub. Users' text passes through `report::markdown`, so it
//! stays text.

pub mod check;
pub mod comment;
pub mod marker;
pub mod reply;

use std::borrow::Cow;

use crate::finding::{Finding, Place, Severity};
use crate::report::markdown::{code, fit, label, prose, text};
use crate::store::Happening;

/// GitHub takes 65,535 bytes. The rest is room for a closing line.
const MAX_BODY: usize = 64_000;
/// For a sentence that quotes users' code, which can be of any length.
const MAX_SENTENCE: usize = 2000;

fn clip(plain: &str, limit: usize) -> Cow<'_, str> {
    if plain.len() <= limit {
        plain.into()
    } else {
        format!("{}…", &plain[..plain.floor_char_boundary(limit)]).into()
    }
}

fn sentence(plain: &str) -> String {
    prose(&clip(plain, MAX_SENTENCE))
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as "1 error and 2 warnings". Notes are left out, and with nothing else it is None.
fn faults<'a>(findings: impl Iterator<Item = &'a Finding> + Clone) -> Option<String> {
    let counts = [Severity::Error, Severity::Warning].map(|of| {
        (
            findings.clone().filter(|each| each.severity == of).count(),
            of,
        )
    });
    let counts: Vec<String> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, of)| counted(*count, of.as_str()))
        .collect();
    (!counts.is_empty()).then(|| counts.join(" and "))
}

fn location(place: &Place) -> String {
    code(&format!(
        "{}:{}",
        clip(&place.file, MAX_SENTENCE),
        place.line
    ))
}

/// A finding as an item of a list.
fn item(finding: &Finding) -> String {
    format!(
        "- **{}** at {}: {} ({})\n",
        label(finding.severity),
        location(&finding.place),
        sentence(&finding.message),
        code(&finding.rule)
    )
}

/// Such as "by `alice`: imported by hand".
fn ignored_by(event: &Happening) -> String {
    let who = event
        .actor
        .as_deref()
        .map_or("a comment in the code".to_owned(), code);
    match event.reason.as_deref().filter(|reason| !reason.is_empty()) {
        Some(reason) => format!("by {who}: {}", text(&clip(reason, MAX_SENTENCE))),
        None => format!("by {who}"),
    }
}
