//! Supplies the order: by a reference where one has the same value, or else by `depends_on`.
//!
//! `awaited` is the named resource as the owner sees it: itself, or a call around it.

use super::names::Named;
use crate::rules::{Context, Patch, whole_module};
use crate::terraform::edit::{self, Splice};
use crate::terraform::evaluation::cases::{self, Case};
use crate::terraform::module::{Feature, Kind, Repetition};
use crate::terraform::program::site::Site;
use crate::terraform::program::{Node, module_order};
use crate::terraform::terms::Value;

/// Replaces the repeated name with the resource's own, or with an output that carries it.
pub fn refer(cx: &Context, site: &Site, target: Named, awaited: Node) -> Option<Patch> {
    if target.is_embedded {
        return None;
    }
    let declaration = cx.declaration(awaited);
    let address = &declaration.address;
    let attributes = attributes_with_the_name(cx, site, target, awaited);
    let splice = if declaration.repetition().is_single() {
        attributes
            .iter()
            .find_map(|attribute| edit::rewrite(cx.eval, site, &format!("{address}.{attribute}")))
    } else {
        let mut keys = likely_keys(cx, site, awaited).into_iter();
        keys.find_map(|key| {
            attributes
                .iter()
                .find_map(|attribute| refer_to_instance(cx, site, awaited, key, attribute))
        })
    };
    Some(Patch::new(format!("Refer to `{address}`"), [splice?]))
}

/// The candidates. Each is used only if it is proved to have the same value.
fn attributes_with_the_name(
    cx: &Context,
    site: &Site,
    target: Named,
    awaited: Node,
) -> Vec<String> {
    let Some(module) = cx.program.called_by(awaited) else {
        // A name within a nested block is read as `metadata[0].name`.
        let first_block = if cx.program.versions(site.node).is_legacy {
            ".0."
        } else {
            "[0]."
        };
        return vec![target.argument.replace('.', first_block)];
    };
    cx.program
        .nodes_in(module)
        .filter(|node| {
            cx.declaration(*node).kind == Kind::Output && cx.graph.waits_for(*node, target.node)
        })
        .map(|output| cx.declaration(output).name().to_owned())
        .collect()
}

fn likely_keys<'a>(cx: &Context<'a>, site: &Site, repeated: Node) -> Vec<&'a str> {
    match cx.declaration(repeated).repetition() {
        _ if cx.program.versions(site.node).is_legacy => Vec::new(),
        Repetition::ForEach(_) => vec!["each.key", "each.value", written_name(cx, site)],
        _ if cx.eval.has_at_most_one(repeated) => vec!["0"],
        _ => vec!["count.index"],
    }
}

fn written_name<'a>(cx: &Context<'a>, site: &Site) -> &'a str {
    cx.program.text(site.node, site.expr.unwrapped().span)
}

fn refer_to_instance(
    cx: &Context,
    site: &Site,
    block: Node,
    key: &str,
    attribute: &str,
) -> Option<Splice> {
    let reference = format!("{}[{key}].{attribute}", cx.declaration(block).address);
    if always_has_instance(cx, site, block, edit::value_of_text(cx.eval, site, key)?) {
        edit::rewrite(cx.eval, site, &reference)
    } else if key == "0" && cx.program.versions(site.node).have(Feature::TryFunction) {
        // Where the resource is switched off, the name means an object that exists already.
        edit::rewrite(
            cx.eval,
            site,
            &format!("try({reference}, {})", written_name(cx, site)),
        )
    } else {
        None
    }
}

/// Whether a block has an instance with this key wherever the site is evaluated.
fn always_has_instance(cx: &Context, site: &Site, block: Node, key: Value) -> bool {
    let eval = cx.eval;
    let existing = cases::of(eval, eval.instance_key(block), eval.has_instances(block));
    let wanted = cases::of(eval, key, eval.when_evaluated(site));
    let exists = |wanted: &Case| {
        let with_that_key = existing.iter().filter(|own| own.value == wanted.value);
        cx.terms
            .implies(wanted.when, cx.terms.any(with_that_key.map(|own| own.when)))
    };
    !wanted.is_empty() && wanted.iter().all(exists)
}

pub fn depends_on(cx: &Context, waiter: Node, awaited: Node) -> Option<Patch> {
    let program = cx.program;
    let closes_a_cycle = cx.graph.waits_for(program.whole(awaited), waiter);
    if closes_a_cycle
        || module_order::data_source_inside(program, waiter).is_some()
        || whole_module::may_turn_an_order_round(cx, waiter, awaited)
    {
        return None;
    }
    let title = format!("Wait for `{}`", cx.declaration(awaited).address);
    Some(Patch::new(
        title,
        [edit::wait_for(program, waiter, &[awaited])?],
    ))
}
