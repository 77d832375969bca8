//! A plan for a terminal. It always holds colours: the output stream takes them out.

use clap::builder::styling::Style;

use super::digest::{Digest, Rows, Table};
use super::words::{self, risks_data};
use crate::finding::Severity;
use crate::finding::plan::{Action, Change};
use crate::report::printable;
use crate::report::text::{BOLD, DIM, style_of};

/// A longer address pushes its own cause to the right, and no other.
const MAX_ADDRESS_COLUMN: usize = 60;

pub fn render(digest: &Digest) -> String {
    let mut text: String = digest.tables.iter().map(table).collect();
    for sentence in words::closing(digest) {
        text += &format!("{}\n", printable(&sentence));
    }
    text + &format!("{DIM}{}{DIM:#}\n", words::CAVEAT)
}

fn table(table: &Table) -> String {
    let (name, headline) = (printable(&table.name), words::headline(table));
    let mut text = format!("{BOLD}{name}{BOLD:#}: {headline}\n");
    if let Some(problem) = &table.problem {
        let style = style_of(Severity::Warning);
        text += &format!("  {style}{}{style:#}\n", printable(problem));
    }
    if table.is_library {
        text += &format!("  {DIM}{}{DIM:#}\n", words::LIBRARY);
    }
    text += &list(&table.changes);
    if !table.with_other_inputs.is_empty() {
        text += &format!("  {}\n", words::other_inputs(&table.with_other_inputs));
        text += &list(&table.with_other_inputs);
    }
    text + "\n"
}

fn list(rows: &Rows) -> String {
    let lengths = rows.shown.iter().map(|row| row.address.chars().count());
    let width = lengths.max().unwrap_or(0).min(MAX_ADDRESS_COLUMN);
    let mut text: String = rows.shown.iter().map(|change| row(change, width)).collect();
    if let Some(sentence) = words::omitted_rows(rows) {
        text += &format!("  {sentence}\n");
    }
    text
}

fn row(change: &Change, width: usize) -> String {
    let style = match change.action {
        Action::Destroy | Action::Replace => style_of(Severity::Error),
        Action::Forget | Action::Unsure => style_of(Severity::Warning),
        Action::Create => style_of(Severity::Note),
        Action::Update | Action::Move => Style::new(),
    };
    let mut cells = vec![
        format!("{style}{:7}{style:#}", change.action.as_str()),
        format!("{:width$}", printable(&change.address)),
    ];
    if risks_data(change) {
        cells.push(format!("{style}[{}]{style:#}", words::HOLDS_DATA));
    }
    if let Some(previous) = &change.previous_address {
        cells.push(format!("(was {})", printable(previous)));
    }
    if !change.cause.is_empty() {
        cells.push(printable(&change.cause));
    }
    if let Some(line) = &change.line {
        cells.push(format!("{DIM}{}{DIM:#}", printable(&words::place(line))));
    }
    format!("  {}\n", cells.join("  ").trim_end())
}
