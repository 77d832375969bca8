//! Recognises variables and resources that exist only to carry an order.

use rustc_hash::FxHashSet;

use crate::rules::support::Context;
use crate::rules::support::module_order::{only_waits_for, users};
use crate::terraform::config::Node;
use crate::terraform::module::Kind;

/// The words with which people name an order.
const ORDER_WORDS: [&str; 8] = [
    "depends",
    "depend",
    "dependency",
    "dependencies",
    "deps",
    "wait",
    "after",
    "prerequisites",
];

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(['_', '-'])
}

fn speaks_of_order(cx: &Context, node: Node) -> bool {
    words(cx.item(node).name()).any(|word| ORDER_WORDS.contains(&word))
}

/// What a variable's name says must wait, as `addons` in `addons_depends_on`. Empty if it is the whole module.
pub fn subject<'a>(cx: &Context<'a>, variable: Node) -> Vec<&'a str> {
    let before =
        words(cx.config.item(variable).name()).take_while(|word| !ORDER_WORDS.contains(word));
    before
        .filter(|word| !matches!(*word, "module" | "mod" | "this"))
        .collect()
}

pub fn is_named_in(subject: &[&str], name: &str) -> bool {
    let singular = |word: &str| word.trim_end_matches('s').to_owned();
    subject
        .iter()
        .all(|wanted| words(name).any(|word| singular(word) == singular(wanted)))
}

/// The gates behind a variable whose value reaches nothing but `depends_on` and gates. None if it is real data.
pub fn gates_of_carrier(cx: &Context, variable: Node) -> Option<Vec<Node>> {
    let is_named = speaks_of_order(cx, variable);
    let (mut pending, mut seen, mut gates, mut orders) =
        (vec![variable], FxHashSet::default(), Vec::new(), false);
    while let Some(value) = pending.pop() {
        for user in users(cx, value)
            .into_iter()
            .filter(|user| seen.insert(*user))
        {
            if cx.is_opaque(user) {
                return None;
            } else if only_waits_for(cx, user, value) {
                orders = true;
                gates.extend(is_gate(cx, user, false).then_some(user));
            } else if matches!(cx.item(user).kind, Kind::Local | Kind::Variable) {
                pending.push(user);
            } else if is_gate(cx, user, is_named) {
                orders = true;
                gates.push(user);
            } else {
                return None;
            }
        }
    }
    (orders || is_named).then_some(gates)
}

/// A resource that does nothing but wait. The same types also rerun provisioners and force replacements, so there
/// must be a sign that this one is about order.
fn is_gate(cx: &Context, node: Node, is_fed_an_order: bool) -> bool {
    let item = cx.item(node);
    if item.mode().is_none()
        || !matches!(
            item.type_name(),
            "null_resource" | "terraform_data" | "null_data_source"
        )
    {
        return false;
    }
    let users = users(cx, node);
    let is_only_awaited = users.iter().all(|user| only_waits_for(cx, *user, node));
    if item.body().blocks.is_empty() {
        let is_named = is_fed_an_order || speaks_of_order(cx, node);
        is_named && (is_only_awaited || item.type_name() == "null_data_source")
            || is_only_awaited && !users.is_empty() && item.type_name() == "null_resource"
    } else {
        // The oldest recipe echoes the list in a provisioner.
        is_fed_an_order && speaks_of_order(cx, node) && is_only_awaited
    }
}

/// Whether creating it calls no API and runs nothing, so that its order is of no account.
pub fn is_inert(cx: &Context, node: Node) -> bool {
    let item = cx.item(node);
    let provider = item.type_name().split('_').next().unwrap_or_default();
    matches!(provider, "random" | "tls" | "time" | "local" | "null")
        && item.body().blocks_of("provisioner").next().is_none()
}
