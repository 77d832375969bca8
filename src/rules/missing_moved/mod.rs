//! A change gives an object a new address, and no `moved` block says so.
//!
//! An *object* is a managed resource, or the call of an opaque module. `tracking` follows each
//! object of the base through the `moved` blocks (`moves`). One that arrives nowhere is paired with
//! the new block that is most like it (`likeness`). One that arrives may still change its keys.

mod address;
mod fixes;
mod likeness;
mod moves;
#[cfg(test)]
mod tests;
mod tracking;

use std::collections::BTreeMap;

use address::Keys;
use tracking::{AddressChange, Recreation};

use super::{Check, Context, Draft, Mark, Rule, wording};
use crate::catalog::traits::Trait;
use crate::finding::{Link, Severity};
use crate::terraform::evaluation::Evaluation;
use crate::terraform::program::Node;

pub static RULE: Rule = Rule {
    id: "missing-moved",
    summary: "A change of address that destroys and recreates",
    severity: Severity::Error,
    manual: include_str!("../../../docs/rules/missing-moved.md"),
    check: Check::Change(check),
};

const MAX_NAMED: usize = 4;

fn check(base: &Evaluation, cx: &Context) -> Vec<Draft> {
    let mut by_block = BTreeMap::<Node, Vec<Recreation>>::new();
    for recreation in tracking::recreations(base, cx.eval) {
        by_block
            .entry(cx.program.in_local_code(recreation.pivot))
            .or_default()
            .push(recreation);
    }
    by_block
        .into_iter()
        .map(|(block, recreations)| draft(base, cx, block, &recreations))
        .collect()
}

/// `block` is where the addresses change or, if that is in a remote module, the call of it.
fn draft(base: &Evaluation, cx: &Context, block: Node, recreations: &[Recreation]) -> Draft {
    let first = &recreations[0];
    let is_upgrade = first.pivot != block;
    let calls_around_block = address::of(cx.program, block).len() - 1;
    // An object that comes from outside the block's module is named from the root.
    let old_name = |recreation: &Recreation| {
        let skipped = if recreation.shared_parts >= calls_around_block {
            calls_around_block
        } else {
            0
        };
        address::spelled(&recreation.old_address[skipped..])
    };
    let new_name = |recreation: &Recreation| {
        cx.program
            .address_from(cx.program.module_instance(block), recreation.new)
    };

    let holds_nothing = recreations
        .iter()
        .all(|recreation| cx.has_trait(recreation.new, Trait::HoldsNothing));
    let severity = if holds_nothing {
        Severity::Note
    } else {
        Severity::Error
    };

    let declaration = cx.declaration(block);
    let span = match declaration.repetition().expr() {
        _ if is_upgrade => declaration.version_span(),
        Some(repetition) if first.change == AddressChange::NewKeys => repetition.span,
        _ => declaration.block.header,
    };

    let mut names: Vec<String> = recreations
        .iter()
        .take(MAX_NAMED)
        .map(|lost| format!("`{}`", old_name(lost)))
        .collect();
    if recreations.len() > MAX_NAMED {
        names.push(format!("and {} more", recreations.len() - MAX_NAMED));
    }
    let message = format!(
        "The next apply destroys and recreates {}.",
        names.join(", ")
    );

    let lead = if is_upgrade {
        "In this version of the module"
    } else {
        "With this change"
    };
    let what_changes = what_changes(cx, first, &new_name(first));
    let renamed = recreations
        .iter()
        .filter(|recreation| recreation.change != AddressChange::NewKeys)
        .take(MAX_NAMED);
    let links = renamed.map(|lost| Link {
        missing: true,
        ..wording::link(old_name(lost), "is recreated as", new_name(lost))
    });
    let marked = if is_upgrade { &[] } else { recreations };
    Draft::new(
        severity,
        Mark::new(block, span, "changes the address"),
        message,
    )
    .why(format!(
        "{lead} {what_changes}, and no `moved` block says that the object is the same."
    ))
    .advice(
        "Add a `moved` block from each old address to the new one, or move the state before \
         applying.",
    )
    .related(
        marked
            .iter()
            .map(|recreation| cx.header(recreation.new, "created anew")),
    )
    .chain(links)
    .patches(fixes::moved_blocks(base, cx.eval, block, recreations))
}

fn what_changes(cx: &Context, recreation: &Recreation, new_name: &str) -> String {
    if recreation.change != AddressChange::NewKeys {
        return format!("the address becomes `{new_name}`");
    }
    let pivot = cx.declaration(recreation.pivot);
    let (old, new) = (
        recreation.old_address[recreation.shared_parts].keys,
        Keys::of(pivot),
    );
    let words = |keys| match keys {
        Keys::ByCount => "`count`",
        Keys::ByForEach => "`for_each`",
        Keys::None | Keys::Moved => "a single instance",
    };
    if old == new {
        format!("the keys of `{new_name}` change")
    } else {
        format!(
            "`{}` goes from {} to {}",
            pivot.address,
            words(old),
            words(new)
        )
    }
}
