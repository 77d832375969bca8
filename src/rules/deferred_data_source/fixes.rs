//! Which `depends_on` entries can go without losing an order that something needs.

use super::hold::{Entry, Hold};
use crate::catalog::traits::Trait;
use crate::rules::{Context, Patch};
use crate::terraform::edit::{self, Splice};
use crate::terraform::module::Role;
use crate::terraform::program::Node;
use crate::terraform::program::site::Site;

/// An entry that can go.
pub struct SpareEntry<'h> {
    pub entry: &'h Entry,
    /// The change to an input of the module that keeps the entry's order, if one is needed.
    pub new_input: Option<Splice>,
}

pub fn spare_entries<'h>(cx: &Context, hold: &'h Hold) -> Vec<SpareEntry<'h>> {
    let mut free_inputs = inputs_that_order_everything(cx, hold.holder);
    let mut spare = Vec::new();
    for entry in &hold.entries {
        if hold
            .data_sources
            .iter()
            .any(|data_source| read_may_need(cx, *data_source, entry))
        {
            continue;
        }
        if hold.data_sources == [hold.holder] || is_passed_in(cx, hold.holder, entry) {
            spare.push(SpareEntry {
                entry,
                new_input: None,
            });
            continue;
        }
        for (position, input) in free_inputs.iter().enumerate() {
            if let Some(splice) = take_input_from(cx, input, entry.target) {
                spare.push(SpareEntry {
                    entry,
                    new_input: Some(splice),
                });
                free_inputs.remove(position);
                break;
            }
        }
    }
    spare
}

/// There is a fix only if every entry that defers the read can go.
pub fn drop_entries(cx: &Context, hold: &Hold, spare: Vec<SpareEntry>) -> Option<Patch> {
    if spare.len() < hold.entries.len() {
        return None;
    }
    let positions: Vec<usize> = hold.entries.iter().map(|entry| entry.position).collect();
    let removal = edit::remove_depends_on(cx.program, hold.holder, &positions)?;
    let new_inputs: Vec<Splice> = spare
        .into_iter()
        .filter_map(|spare| spare.new_input)
        .collect();
    let title = if new_inputs.is_empty() {
        "Drop what defers the read"
    } else {
        "Keep the order through an input"
    };
    Some(Patch::new(title, removal.into_iter().chain(new_inputs)))
}

/// Whether a read could fail, or give another answer, if it came before an entry's resources.
fn read_may_need(cx: &Context, data_source: Node, entry: &Entry) -> bool {
    if !cx.has_trait(data_source, Trait::AmbientUnlessCreated) {
        return !cx.has_trait(data_source, Trait::Ambient);
    }
    let type_name = cx.declaration(data_source).type_name();
    let may_create_it = |node| {
        let declaration = cx.declaration(node);
        cx.program.is_opaque_call(node)
            || (declaration.is_managed() && declaration.type_name() == type_name)
    };
    entry.causes.iter().any(|&cause| {
        may_create_it(cause)
            || !cx
                .graph
                .nearest_prerequisites(cause, may_create_it)
                .is_empty()
    })
}

/// Whether an input refers to the entry's resource, so that what uses it in the module waits
/// anyway.
fn is_passed_in(cx: &Context, call: Node, entry: &Entry) -> bool {
    cx.declaration(entry.target).is_managed()
        && cx.declaration(call).references.iter().any(|reference| {
            matches!(reference.role, Role::Argument(_))
                && cx.program.target(call, reference) == entry.target
                && (!reference.has_literal_key || cx.eval.has_at_most_one(entry.target))
        })
}

/// The arguments of a call that every resource in its module waits for.
fn inputs_that_order_everything<'a>(cx: &Context<'a>, call: Node) -> Vec<Site<'a>> {
    let program = cx.program;
    let mut inside = program.nodes_inside(call);
    if inside.iter().any(|node| program.is_opaque_call(*node)) {
        return Vec::new();
    }
    inside.retain(|node| cx.declaration(*node).is_managed());
    cx.declaration(call)
        .body()
        .arguments
        .iter()
        .filter_map(|argument| program.variable_of(call, &argument.name))
        .filter(|variable| {
            inside
                .iter()
                .all(|resource| cx.graph.waits_for(*resource, *variable))
        })
        .filter_map(|variable| program.passed_value(variable))
        .collect()
}

/// Makes an input read an argument of a resource that has the same value.
fn take_input_from(cx: &Context, input: &Site, resource: Node) -> Option<Splice> {
    let (eval, terms) = (cx.eval, cx.terms);
    let declaration = cx.declaration(resource);
    if !declaration.is_managed() || !declaration.repetition().is_single() {
        return None;
    }
    let value = eval.value(input);
    // An input that refers to a block carries an order of its own, and a number or a bool may be
    // equal by chance.
    if terms.may_wait_for_apply(value)
        || terms.as_number(value).is_some()
        || terms.as_bool(value).is_some()
    {
        return None;
    }
    let same = declaration
        .body()
        .arguments
        .iter()
        .find(|own| eval.value(&Site::new(resource, &own.value)) == value)?;
    edit::rewrite(
        eval,
        input,
        &format!("{}.{}", declaration.address, same.name),
    )
}
