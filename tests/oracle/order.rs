//! Our order is `terraform graph`'s.

use std::collections::BTreeSet;

use crate::seeds;
use crate::webs::web;
use crate::workspace::Workspace;

/// Pairs of a dependent and a prerequisite.
type Order = BTreeSet<(String, String)>;

/// Each program may leave out edges that others imply, so orders are compared with all of those put in.
fn closure(edges: Order) -> Order {
    let mut order = Order::new();
    let mut new: Vec<_> = edges.iter().cloned().collect();
    while let Some((dependent, middle)) = new.pop() {
        if order.insert((dependent.clone(), middle.clone())) {
            new.extend(
                edges
                    .iter()
                    .filter(|(from, _)| *from == middle)
                    .map(|(_, to)| (dependent.clone(), to.clone())),
            );
        }
    }
    order
}

fn terraforms_order(workspace: &Workspace) -> Order {
    workspace.terraform(&["get"]);
    let dot = workspace.terraform(&["graph"]);
    let edges = dot.lines().filter_map(|line| {
        line.trim()
            .strip_prefix('"')?
            .strip_suffix("\";")?
            .split_once("\" -> \"")
    });
    closure(
        edges
            .map(|(from, to)| (from.to_owned(), to.to_owned()))
            .collect(),
    )
}

#[test]
fn the_order_is_terraforms() {
    let mut pairs = 0;
    for seed in seeds(30) {
        let workspace = Workspace::new(&web(seed, "n"));
        let ours = closure(
            serde_json::from_value(workspace.firstapply(&["graph", "."])["edges"].take()).unwrap(),
        );
        let theirs = terraforms_order(&workspace);
        let (missed, invented): (Vec<_>, Vec<_>) = (
            theirs.difference(&ours).collect(),
            ours.difference(&theirs).collect(),
        );
        assert!(
            ours == theirs,
            "seed {seed}: missed {missed:?}, invented {invented:?}\n{}",
            workspace.text()
        );
        pairs += ours.len();
    }
    assert!(
        pairs > 500,
        "the webs are too thin to show anything: {pairs}"
    );
}

#[test]
fn removing_redundant_entries_keeps_terraforms_order() {
    let mut fixed = 0;
    for seed in seeds(30) {
        let workspace = Workspace::new(&web(seed, "n"));
        let findings = workspace.findings();
        if findings
            .iter()
            .any(|finding| finding.fixable && finding.rule != "redundant-depends-on")
        {
            continue;
        }
        let (text, before) = (workspace.text(), terraforms_order(&workspace));
        workspace.fix();
        assert!(
            terraforms_order(&workspace) == before,
            "seed {seed}:\n{text}\nbecame\n{}",
            workspace.text()
        );
        fixed += findings.iter().filter(|finding| finding.fixable).count();
    }
    assert!(
        fixed >= 5,
        "too few entries were removed to show anything: {fixed}"
    );
}
