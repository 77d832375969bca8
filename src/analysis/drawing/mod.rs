//! The order of a module's resources, for drawing.

mod focus;
#[cfg(test)]
mod tests;

pub use focus::{Focus, Unmatched, without_keys};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::analyser::{ALL_RULES, Analyser};
use super::containment::{contained, on_large_stacks};
use super::placing::Placed;
use super::{Options, ignores};
use crate::finding::{Finding, Skipped};
use crate::terraform::loader::ParseCache;
use crate::terraform::program::{ModuleInstance, Node, Program};
use crate::terraform::tree::FileTree;

/// Resources and data sources by address. Wherever one waits for another, edges lead from the one
/// to the other, also if what lies between them is not drawn. No edge is implied by other edges.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OrderGraph {
    pub nodes: Vec<String>,
    /// Dependent, then prerequisite.
    pub edges: Vec<(String, String)>,
    /// The edges that findings ask for.
    pub missing: Vec<(String, String)>,
    pub skipped: Vec<Skipped>,
    /// The addresses of the focus that stand for nothing. With any, nothing is drawn.
    pub unmatched: Vec<Unmatched>,
}

/// The order of the module in `folder`, or why it cannot be had.
pub fn graph(
    tree: &dyn FileTree,
    folder: &str,
    focus: Focus,
    options: Options,
) -> Result<OrderGraph, Vec<Skipped>> {
    on_large_stacks(|| contained(folder, || draw(tree, folder, focus, options)))
}

fn draw(
    tree: &dyn FileTree,
    folder: &str,
    focus: Focus,
    options: Options,
) -> Result<OrderGraph, Vec<Skipped>> {
    let parsed = ParseCache::default();
    let analyser = Analyser::new(tree, &parsed, options);
    let program = analyser.program(&analyser.loader, folder)?;
    let analysis = analyser.apply_rules(&program, None, ALL_RULES);
    let mut graph = OrderGraph {
        skipped: analysis.opaque_modules,
        ..OrderGraph::default()
    };
    graph.skipped.sort();
    graph.skipped.dedup();
    let centre = match focus.centre(&program, tree) {
        Ok(centre) => centre,
        Err(unmatched) => return Ok(OrderGraph { unmatched, ..graph }),
    };

    let mut drawn: FxHashSet<Node> = program.resources().collect();
    let mut edges = edges_among(&program, &drawn);
    let mut missing = missing_edges(&analyser, &program, analysis.placed);
    if !centre.is_empty() {
        let arrows = edges.iter().chain(&missing).copied();
        drawn = focus.around(&program, &centre, arrows);
        edges = edges_among(&program, &drawn);
        missing.retain(|(one, other)| drawn.contains(one) && drawn.contains(other));
    }

    let by_address = |edges: Vec<(Node, Node)>| {
        let named = |(one, other)| (program.address(one), program.address(other));
        let mut edges = Vec::from_iter(edges.into_iter().map(named));
        edges.sort();
        edges.dedup();
        edges
    };
    (graph.edges, graph.missing) = (by_address(edges), by_address(missing));
    graph.nodes = drawn.iter().map(|node| program.address(*node)).collect();
    graph.nodes.sort();
    Ok(graph)
}

/// The edges that findings ask for, unless a comment silences them.
fn missing_edges(analyser: &Analyser, program: &Program, all: Vec<Placed>) -> Vec<(Node, Node)> {
    let (mut findings, edges): (Vec<Finding>, Vec<_>) = all
        .into_iter()
        .map(|placed| (placed.finding, placed.missing_edges))
        .unzip();
    let (tree, settings) = (analyser.loader.tree, analyser.options.settings);
    ignores::mark(&mut findings, tree, settings);
    let open = findings.iter().zip(edges);
    let open = open.filter(|(finding, _)| finding.ignored.is_none());

    let find = |address: &str| program.find_within(ModuleInstance::ROOT, address);
    let edges = open.flat_map(|(_, edges)| edges);
    edges
        .filter_map(|(dependent, prerequisite)| find(&dependent).zip(find(&prerequisite)))
        .collect()
}

fn edges_among(program: &Program, drawn: &FxHashSet<Node>) -> Vec<(Node, Node)> {
    let mut edges = Vec::new();
    for &resource in drawn {
        let prerequisites = direct_prerequisites(program, resource, |node| drawn.contains(&node));
        edges.extend(prerequisites.into_iter().map(|other| (resource, other)));
    }
    edges
}

/// The drawn nodes that one waits for, but not by way of another that is drawn.
fn direct_prerequisites(
    program: &Program,
    node: Node,
    is_drawn: impl Fn(Node) -> bool,
) -> Vec<Node> {
    let graph = program.graph();
    let nearest = graph.nearest_prerequisites(node, is_drawn);
    // Within a cycle every edge is implied by the others, so those are all kept.
    let is_implied_by = |prerequisite: Node, other: Node| {
        other != prerequisite
            && graph.waits_for(other, prerequisite)
            && !graph.waits_for(prerequisite, other)
            && !graph.waits_for(other, node)
    };
    nearest
        .iter()
        .copied()
        .filter(|prerequisite| {
            !nearest
                .iter()
                .any(|other| is_implied_by(*prerequisite, *other))
        })
        .collect()
}
