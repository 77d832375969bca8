//! The order of a module's resources, as a picture or as data. In a picture, arrows run the way
//! that apply does.

use std::collections::HashMap;

use serde_json::json;

use super::printable;
use crate::analysis::{OrderGraph, Unmatched};

const MISSING_COLOUR: &str = "#d1242f";

pub fn mermaid(graph: &OrderGraph) -> String {
    let numbers: HashMap<&str, usize> = graph.nodes.iter().map(String::as_str).zip(0..).collect();
    let arrows = |edges: &[(String, String)], arrow: &str| -> Vec<String> {
        let line = |(dependent, prerequisite): &(String, String)| {
            Some(format!(
                "  n{} {arrow} n{}",
                numbers.get(prerequisite.as_str())?,
                numbers.get(dependent.as_str())?
            ))
        };
        edges.iter().filter_map(line).collect()
    };
    let (present, missing) = (
        arrows(&graph.edges, "-->"),
        arrows(&graph.missing, "-. missing .->"),
    );
    let red: Vec<String> = (present.len()..)
        .take(missing.len())
        .map(|number| number.to_string())
        .collect();

    let mut lines = vec!["flowchart LR".to_owned()];
    lines.extend(
        graph
            .nodes
            .iter()
            .zip(0..)
            .map(|(node, number)| format!("  n{number}[\"{}\"]", entities(node))),
    );
    lines.extend(present.into_iter().chain(missing));
    if !red.is_empty() {
        lines.push(format!(
            "  linkStyle {} stroke:{MISSING_COLOUR},stroke-width:2px",
            red.join(",")
        ));
    }
    lines.join("\n") + "\n"
}

pub fn dot(graph: &OrderGraph) -> String {
    let quoted = |address: &str| {
        format!(
            "\"{}\"",
            printable(address)
                .replace('\\', "\\\\")
                .replace('"', "\\\"")
        )
    };
    let arrow = |(dependent, prerequisite): &(String, String)| {
        format!("{} -> {}", quoted(prerequisite), quoted(dependent))
    };
    let marked = format!(
        "[label=\"missing\", style=dashed, color=\"{MISSING_COLOUR}\", fontcolor=\"{MISSING_COLOUR}\"]"
    );

    let mut dot = "digraph order {\n  rankdir=LR;\n  node [shape=box];\n".to_owned();
    dot.extend(
        graph
            .nodes
            .iter()
            .map(|node| format!("  {};\n", quoted(node))),
    );
    dot.extend(
        graph
            .edges
            .iter()
            .map(|edge| format!("  {};\n", arrow(edge))),
    );
    dot.extend(
        graph
            .missing
            .iter()
            .map(|edge| format!("  {} {marked};\n", arrow(edge))),
    );
    dot + "}\n"
}

pub fn json(graph: &OrderGraph) -> String {
    format!(
        "{:#}\n",
        json!({ "nodes": graph.nodes, "edges": graph.edges, "missing": graph.missing, "skipped": graph.skipped })
    )
}

/// Why an address cannot be drawn, as plain text with code between backticks.
pub fn why_unmatched(unmatched: &Unmatched) -> String {
    match unmatched {
        Unmatched::Undeclared { address, guess } => {
            let meant = guess.as_ref().map(|it| format!(": did you mean `{it}`?"));
            let meant = meant.unwrap_or_default();
            format!("there is no resource, data source or module `{address}`{meant}")
        }
        Unmatched::EmptyModule(call) => {
            format!("`{call}` has no resource or data source that could be read")
        }
    }
}

/// Mermaid reads HTML and Markdown in a label, unless they are written as entities.
fn entities(label: &str) -> String {
    let escape = |character: char| match character {
        '_' | '.' | '-' | '[' | ']' => character.to_string(),
        _ if character.is_alphanumeric() => character.to_string(),
        _ => format!("#{};", u32::from(character)),
    };
    label.chars().map(escape).collect()
}
