//! Findings and plans as text, JSON, SARIF and Markdown. Each format keeps users' text from being taken for
//! its own syntax.

pub mod actions;
pub mod environments;
pub mod gitlab;
pub mod graph;
pub mod json;
pub mod line;
pub mod markdown;
pub mod patch;
pub mod plan;
pub mod sarif;
pub mod summary;
pub mod text;

use crate::finding::{Finding, Severity, SkipKind, Skipped};
use crate::rules::listed;

/// It stands in place of a rule's id, in the formats that can list a skip only as a finding.
const SKIPPED: &str = "skipped";

/// One line, with nothing in it that moves a cursor or turns the direction of writing.
pub fn printable(text: &str) -> String {
    let replaced = text.chars().map(|character| match character {
        '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    });
    replaced.collect()
}

/// "1 module", "2 modules".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The environments in which a finding holds, unless its module's name says as much.
pub fn environments_of(finding: &Finding) -> Option<String> {
    match &finding.environments[..] {
        [] => None,
        [only] if *only == finding.module || only == "." => None,
        names => Some(listed(names)),
    }
}

/// The cause, and where it holds.
pub fn why_and_where(finding: &Finding) -> String {
    match environments_of(finding) {
        Some(names) => format!("{} It holds in {names}.", finding.why),
        None => finding.why.clone(),
    }
}

/// The whole of a finding's words, for formats that have one field for them.
pub fn story(finding: &Finding) -> String {
    let remedy = finding.fix.as_ref().map_or_else(
        || finding.advice.clone(),
        |fix| format!("Fix: {}.", fix.title),
    );
    [&finding.message, &why_and_where(finding), &remedy]
        .map(|part| printable(part))
        .join(" ")
        .trim()
        .to_owned()
}

/// The skips of files and folders. A called module that could not be had has only its source.
fn with_a_place(all: &[Skipped]) -> impl Iterator<Item = &Skipped> {
    all.iter().filter(|it| it.kind != SkipKind::OpaqueModule)
}

fn severity_of_skip(skipped: &Skipped) -> Severity {
    match skipped.kind {
        SkipKind::Unreadable => Severity::Warning,
        SkipKind::OpaqueModule | SkipKind::UnknownValues => Severity::Note,
    }
}

pub fn location(skipped: &Skipped) -> String {
    skipped.line.map_or_else(
        || skipped.file.clone(),
        |line| format!("{}:{line}", skipped.file),
    )
}
