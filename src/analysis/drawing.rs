//! The order of a module's resources, for drawing.

use serde::{Deserialize, Serialize};

use super::analyser::Analyser;
use super::containment::{contained, on_large_stacks};
use super::{Options, ignores};
use crate::finding::{Finding, Skipped};
use crate::terraform::loader::ParseCache;
use crate::terraform::program::{Node, Program};
use crate::terraform::tree::FileTree;

/// Resources and data sources by address, with no edge that other edges imply.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OrderGraph {
    pub nodes: Vec<OrderNode>,
    /// Dependent, then prerequisite.
    pub edges: Vec<(String, String)>,
    /// The edges that findings ask for.
    pub missing: Vec<(String, String)>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OrderNode {
    pub address: String,
    pub file: String,
    pub lines: (u32, u32),
}

/// The order of the module in `folder`, or why it cannot be had.
pub fn graph(
    tree: &dyn FileTree,
    folder: &str,
    options: Options,
) -> Result<OrderGraph, Vec<Skipped>> {
    on_large_stacks(|| contained(folder, || draw(tree, folder, options)))
}

fn draw(tree: &dyn FileTree, folder: &str, options: Options) -> Result<OrderGraph, Vec<Skipped>> {
    let parsed = ParseCache::default();
    let analyser = Analyser::new(tree, &parsed, options);
    let program = analyser.program(&analyser.loader, folder)?;
    let analysis = analyser.apply_rules(&program, None);
    let mut graph = OrderGraph {
        skipped: analysis.opaque_modules,
        ..OrderGraph::default()
    };

    for resource in program.resources() {
        graph.nodes.push(describe(&program, resource));
        for prerequisite in direct_prerequisites(&program, resource) {
            graph
                .edges
                .push((program.address(resource), program.address(prerequisite)));
        }
    }

    let (mut findings, edges): (Vec<Finding>, Vec<_>) = analysis
        .placed
        .into_iter()
        .map(|placed| (placed.finding, placed.missing_edges))
        .unzip();
    ignores::mark(&mut findings, tree, options.settings);
    for (finding, edges) in findings.iter().zip(edges) {
        if finding.ignored.is_none() {
            graph.missing.extend(edges);
        }
    }

    graph.nodes.sort_by(|a, b| a.address.cmp(&b.address));
    graph.edges.sort();
    graph.missing.sort();
    graph.missing.dedup();
    graph.skipped.sort();
    graph.skipped.dedup();
    Ok(graph)
}

/// A resource of a remote module gets the lines of the call.
fn describe(program: &Program, resource: Node) -> OrderNode {
    let local = program.in_local_code(resource);
    let span = program.declaration(local).block.span;
    let file = program.file(local, span);
    OrderNode {
        address: program.address(resource),
        file: file.path.clone(),
        lines: file.lines_of(span),
    }
}

/// The resources that one waits for, but not by way of another.
fn direct_prerequisites(program: &Program, resource: Node) -> Vec<Node> {
    let graph = program.graph();
    let nearest =
        graph.nearest_prerequisites(resource, |node| program.declaration(node).is_resource());
    // Within a cycle every edge is implied by the others, so those are all kept.
    let is_implied_by = |prerequisite: Node, other: Node| {
        other != prerequisite
            && graph.waits_for(other, prerequisite)
            && !graph.waits_for(prerequisite, other)
            && !graph.waits_for(other, resource)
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
