//! A plan in GitHub's Markdown.

use super::digest::{Digest, Limits, Rows, Table};
use super::words::{self, risks_data};
use crate::finding::Skipped;
use crate::finding::plan::Change;
use crate::report::location;
use crate::report::markdown::{code, code_in_cell, prose, prose_in_cell};

const HEADER: &str = "| Action | Instance | Cause | Line |\n|---|---|---|---|\n";
const MAX_LISTED_SKIPS: usize = 10;

pub fn render(digest: &Digest) -> String {
    let mut paragraphs: Vec<String> = digest.tables.iter().flat_map(table).collect();
    for sentence in words::closing(digest) {
        paragraphs.push(prose(&sentence));
    }
    paragraphs.push(words::CAVEAT.to_owned());
    paragraphs.join("\n\n") + "\n"
}

/// Keeps to `limits`, and halves them until the text fits in `bytes` or has only counts left.
pub fn render_within(digest: &Digest, mut limits: Limits, bytes: usize) -> String {
    let mut digest = digest.clone();
    loop {
        digest.cut(limits);
        let markdown = render(&digest);
        if markdown.len() <= bytes || digest.tables.is_empty() {
            return markdown;
        }
        limits.rows /= 2;
        limits.tables = limits.tables.min(limits.rows);
    }
}

/// What follows a plan that lacks something, in parts after each of which the text may end.
pub fn skipped(all: &[Skipped]) -> Vec<String> {
    if all.is_empty() {
        return Vec::new();
    }
    let mut parts = vec!["\nSkipped, and so missing from the plan or unsure in it:\n\n".to_owned()];
    for skipped in all.iter().take(MAX_LISTED_SKIPS) {
        let (place, reason) = (code(&location(skipped)), prose(&skipped.reason));
        parts.push(format!("- {place}: {reason}\n"));
    }
    if all.len() > MAX_LISTED_SKIPS {
        parts.push(format!("- and {} more\n", all.len() - MAX_LISTED_SKIPS));
    }
    parts
}

fn table(table: &Table) -> Vec<String> {
    let (name, headline) = (code(&table.name), words::headline(table));
    let mut paragraphs = vec![format!("#### {name}: {headline}")];
    paragraphs.extend(table.problem.as_deref().map(prose));
    if table.is_library {
        paragraphs.push(words::LIBRARY.to_owned());
    }
    paragraphs.extend(list(&table.changes));
    if !table.with_other_inputs.is_empty() {
        paragraphs.push(words::other_inputs(&table.with_other_inputs));
        paragraphs.extend(list(&table.with_other_inputs));
    }
    paragraphs
}

fn list(rows: &Rows) -> Vec<String> {
    let mut paragraphs = Vec::new();
    if !rows.shown.is_empty() {
        let lines: Vec<String> = rows.shown.iter().map(row).collect();
        paragraphs.push(format!("{HEADER}{}", lines.join("\n")));
    }
    paragraphs.extend(words::omitted_rows(rows));
    paragraphs
}

fn row(change: &Change) -> String {
    let action = if risks_data(change) {
        format!("**{}: {}**", change.action.as_str(), words::HOLDS_DATA)
    } else {
        change.action.as_str().to_owned()
    };
    let mut instance = code_in_cell(&change.address);
    if let Some(previous) = &change.previous_address {
        instance += &format!(", was {}", code_in_cell(previous));
    }
    let line = match &change.line {
        Some(line) => code_in_cell(&words::place(line)),
        None => String::new(),
    };
    let cause = prose_in_cell(&change.cause);
    format!("| {action} | {instance} | {cause} | {line} |")
}
