//! What every form of a plan says. The texts are plain, with code between backticks, and may quote
//! users' code.

pub use super::counts::risks_data;
use super::digest::{Digest, Rows, Table};
use crate::finding::plan::Line;
use crate::report::counted;

pub const CAVEAT: &str = "This plan comes from the files alone. It takes the base for what is \
                          deployed, and cannot see drift.";
pub const LIBRARY: &str = "This is a library. Its plan is that of a user who keeps the defaults \
                           and changes no input.";
pub const HOLDS_DATA: &str = "holds data";

/// What follows an environment's name.
pub fn headline(table: &Table) -> String {
    if !table.changes.is_empty() {
        table.changes.counts().to_string()
    } else if table.problem.is_some() {
        "no plan".to_owned()
    } else {
        "no change with the defaults".to_owned()
    }
}

/// What introduces the second list of a library.
pub fn other_inputs(rows: &Rows) -> String {
    format!("In blocks that other inputs turn on: {}.", rows.counts())
}

pub fn omitted_rows(rows: &Rows) -> Option<String> {
    if rows.omitted.is_empty() {
        return None;
    }
    Some(format!("Not listed: {}.", rows.omitted))
}

pub fn place(line: &Line) -> String {
    format!("{}:{}", line.file, line.number)
}

/// The sentences after the tables: on the environments that have none, and where the rest is.
pub fn closing(digest: &Digest) -> Vec<String> {
    if digest.is_empty() {
        return vec!["The change affects no environment.".to_owned()];
    }
    let mut sentences = Vec::from_iter(omitted_tables(digest));
    sentences.extend(unchanged(digest));
    if digest.is_cut() {
        sentences.push("`firstapply plan --format json` lists every change.".to_owned());
    }
    sentences
}

fn omitted_tables(digest: &Digest) -> Option<String> {
    let omitted = &digest.omitted;
    if omitted.tables == 0 {
        return None;
    }
    let mut sentence = format!("Not listed: {}", counted(omitted.tables, "environment"));
    if !omitted.changes.is_empty() {
        sentence += &format!(", with {}", omitted.changes);
    }
    if omitted.problems > 0 {
        sentence += &format!("; no plan, or a refused one, in {}", omitted.problems);
    }
    Some(sentence + ".")
}

fn unchanged(digest: &Digest) -> Option<String> {
    let names = digest.unchanged_names.iter();
    let mut names: Vec<String> = names.map(|name| format!("`{name}`")).collect();
    if digest.unchanged > names.len() {
        names.push(counted(digest.unchanged - names.len(), "other environment"));
    }
    let last = names.pop()?;
    if names.is_empty() {
        Some(format!("No change in {last}."))
    } else {
        Some(format!("No change in {} and {last}.", names.join(", ")))
    }
}
