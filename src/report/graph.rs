//! The order of a module's resources, as a picture or as data. In a picture, arrows run the way
//! that apply does.

use std::collections::HashMap;

use serde_json::json;

use super::printable;
use crate::analysis::OrderGraph;

const MISSING_COLOUR: &str = "#d1242f";

pub fn mermaid(graph: &OrderGraph) -> String {
    let numbers: HashMap<&str, usize> = graph
        .nodes
        .iter()
        .map(|node| node.address.as_str())
        .zip(0..)
        .collect();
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
            .map(|(node, number)| format!("  n{number}[\"{}\"]", entities(&node.address))),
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
            .map(|node| format!("  {};\n", quoted(&node.address))),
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
    let nodes: Vec<&str> = graph
        .nodes
        .iter()
        .map(|node| node.address.as_str())
        .collect();
    format!(
        "{:#}\n",
        json!({ "nodes": nodes, "edges": graph.edges, "missing": graph.missing, "skipped": graph.skipped })
    )
}

/// The chosen nodes, and their neighbours.
#[cfg(feature = "server")]
pub fn around(
    graph: &OrderGraph,
    keep: impl Fn(&crate::analysis::OrderNode) -> bool,
) -> OrderGraph {
    use std::collections::HashSet;

    let mut kept: HashSet<&String> = graph
        .nodes
        .iter()
        .filter(|node| keep(node))
        .map(|node| &node.address)
        .collect();
    let touching = |edges: &[(String, String)]| -> Vec<_> {
        edges
            .iter()
            .filter(|(one, other)| kept.contains(one) || kept.contains(other))
            .cloned()
            .collect()
    };
    let (edges, missing) = (touching(&graph.edges), touching(&graph.missing));
    kept.extend(
        edges
            .iter()
            .chain(&missing)
            .flat_map(|(one, other)| [one, other]),
    );
    let nodes = graph
        .nodes
        .iter()
        .filter(|node| kept.contains(&node.address))
        .cloned()
        .collect();
    OrderGraph {
        nodes,
        edges,
        missing,
        skipped: graph.skipped.clone(),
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
