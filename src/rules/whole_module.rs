//! The risk of a `depends_on` that names a whole module.

use std::collections::BTreeSet;

use super::Context;
use crate::catalog::orders::{self, TypePattern};
use crate::terraform::Mode;
use crate::terraform::program::Node;

/// Waiting for a module is waiting for all in it. That may be a service which needs the waiter first,
/// as one that mounts a secret needs the grant.
pub fn may_turn_an_order_round(cx: &Context, waiter: Node, awaited: Node) -> bool {
    if !cx.declaration(awaited).is_module_call() {
        return false;
    }
    let types_in = |blocks: Vec<Node>| {
        let managed = blocks
            .into_iter()
            .map(|it| cx.declaration(it))
            .filter(|it| it.is_managed());
        BTreeSet::from_iter(managed.map(|it| it.type_name()))
    };
    let held_back = [vec![waiter], cx.program.nodes_inside(waiter)].concat();
    let waiting = types_in(Vec::from_iter(cx.graph.with_dependents(held_back)));
    let lists = |patterns: &[TypePattern], name: &str| {
        patterns.iter().any(|it| it.matches(Mode::Managed, name))
    };
    types_in(cx.program.nodes_inside(awaited))
        .into_iter()
        .any(|inner| {
            let built_in = orders::of_dependents(&[(Mode::Managed, inner)]);
            let mut orders = cx.own_orders.iter().chain(built_in.iter().copied());
            orders.any(|order| {
                lists(&order.dependent, inner)
                    && waiting.iter().any(|name| lists(&order.prerequisite, name))
            })
        })
}
