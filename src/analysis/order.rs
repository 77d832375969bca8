//! The order of a module's resources, for drawing.

use super::Options;
use super::run::{Analyser, contained, on_large_stacks};
use crate::finding::Skipped;
use crate::terraform::config::{Config, Mount, Node};
use crate::terraform::loader::Shelf;
use crate::terraform::tree::FileTree;

/// Resources and data sources by address, with no edge that other edges imply.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct OrderGraph {
    pub nodes: Vec<OrderNode>,
    /// Dependent, then prerequisite.
    pub edges: Vec<(String, String)>,
    /// Edges that findings ask for.
    pub missing: Vec<(String, String)>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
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
    on_large_stacks(|| {
        let shelf = Shelf::default();
        let analyser = Analyser::new(tree, &shelf, options);
        let analysed = analyser.analyse(&analyser.loader, folder, None)?;
        let mut findings: Vec<_> = analysed
            .found
            .iter()
            .map(|found| found.finding.clone())
            .collect();
        super::ignores::mark(&mut findings, tree, options.settings);
        let heeded = analysed
            .found
            .into_iter()
            .zip(findings)
            .filter(|(_, finding)| finding.ignored.is_none());
        let mut graph = contained(folder, || {
            Ok(order_of(&analyser.configure(&analyser.loader, folder)?))
        })?;
        graph.missing = heeded.flat_map(|(found, _)| found.missing_edges).collect();
        graph.skipped = analysed.opaque;
        graph.missing.sort();
        graph.missing.dedup();
        graph.skipped.sort();
        graph.skipped.dedup();
        Ok(graph)
    })
}

fn order_of(config: &Config) -> OrderGraph {
    let is_resource = |node: Node| config.item(node).mode().is_some();
    let mut graph = OrderGraph::default();
    for node in config.resources() {
        config.check_limits();
        let local = config
            .ancestry(config.mount(node))
            .find(|mount| config.is_local(*mount))
            .unwrap_or(Mount::ROOT);
        let span = config.item(config.seen_from(local, node)).block.span;
        let file = config.module(local).file(span);
        let lines = (file.line_of(span.start), file.line_of(span.end));
        graph.nodes.push(OrderNode {
            address: config.address(node),
            file: file.path.clone(),
            lines,
        });

        let direct = config.nearest(node, is_resource);
        // Within a cycle every edge is implied by the others, so those are all kept.
        let implies = |other: Node, next: Node| {
            other != next
                && config.waits_for(other, next)
                && !config.waits_for(next, other)
                && !config.waits_for(other, node)
        };
        let needed = direct
            .iter()
            .filter(|next| !direct.iter().any(|other| implies(*other, **next)));
        graph
            .edges
            .extend(needed.map(|next| (config.address(node), config.address(*next))));
    }
    graph.nodes.sort_by(|a, b| a.address.cmp(&b.address));
    graph.edges.sort();
    graph
}
