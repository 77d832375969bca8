//! A block names a resource of the configuration by repeating its name, and nothing orders the two.
//!
//! `namings` says which arguments name which type, `names` finds the resources that have a name,
//! and `faults` keeps those that the block does not wait for. `early_read` is the one case in which
//! there is an order, and it is not enough.

mod early_read;
mod faults;
mod fixes;
mod names;
mod namings;
#[cfg(test)]
mod tests;

use std::cell::LazyCell;

use early_read::EarlyRead;
use faults::Fault;
use names::Names;
use rustc_hash::FxHashMap;

use super::{Check, Context, Draft, Mark, Need, Rule, wording};
use crate::catalog::traits::Trait;
use crate::finding::Severity;
use crate::terraform::evaluation::show::Show;
use crate::terraform::program::Node;
use crate::terraform::program::site::Site;
use crate::terraform::syntax::ExprKind;

pub static RULE: Rule = Rule {
    id: "missing-dependency",
    summary: "A block names a resource of this configuration by repeating its name, and nothing orders them",
    severity: Severity::Error,
    manual: include_str!("../../../docs/rules/missing-dependency.md"),
    check: Check::Program(check),
};

/// A longer expression is not quoted as it is written.
const MAX_QUOTED_BYTES: usize = 60;

fn check(cx: &Context) -> Vec<Draft> {
    let names = Names::new(cx);
    let slow: LazyCell<Vec<Node>, _> = LazyCell::new(|| {
        cx.program
            .resources()
            .filter(|node| cx.has_trait(*node, Trait::SlowToCreate))
            .collect()
    });
    let mut namings_by_type = FxHashMap::default();
    let (mut drafts, mut position_by_blocks) = (
        Vec::<Draft>::new(),
        FxHashMap::<[Node; 2], usize>::default(),
    );

    for node in cx.program.resources() {
        let resource = cx.declaration(node);
        let namings = namings_by_type
            .entry((resource.mode(), resource.type_name()))
            .or_insert_with(|| namings::of_type(cx, resource));
        if let Some(read) = early_read::find(cx, node, namings) {
            drafts.push(draft_for_early_read(cx, &read));
        }
        for fault in faults::find(cx, &names, node, namings) {
            // Several blocks of one called module that name one resource are mended at one place.
            let blocks = [fault.waiter(cx), fault.target.node];
            match position_by_blocks.get(&blocks) {
                Some(position) => {
                    drafts[*position]
                        .missing_edges
                        .push((node, fault.target.node));
                    drafts[*position]
                        .needs
                        .push(need(cx, node, fault.target.node));
                }
                None => {
                    position_by_blocks.insert(blocks, drafts.len());
                    drafts.push(draft(cx, &fault, &slow));
                }
            }
        }
    }
    drafts
}

/// `slow` are the resources that take minutes to create.
fn draft(cx: &Context, fault: &Fault, slow: &[Node]) -> Draft {
    let program = cx.program;
    let (dependent, target, owner) = (fault.site.node, fault.target.node, fault.owner(cx));
    let (waiter, awaited) = (fault.waiter(cx), program.seen_from(owner, target));
    let [user, needed] = [dependent, target].map(|node| program.address_from(owner, node));

    let (severity, message) = if !cx.declaration(dependent).is_managed() {
        (Severity::Error, read_too_early(&user, &needed))
    } else if has_head_start(cx, target, dependent, slow) {
        (
            Severity::Note,
            format!("`{user}` does not wait for `{needed}`, which usually has a head start."),
        )
    } else {
        (
            Severity::Warning,
            format!(
                "The first apply can fail: `{user}` is created without waiting for `{needed}`."
            ),
        )
    };
    let to_blame = site_to_blame(cx, fault);
    let place = mark_in_owner(
        cx,
        to_blame.as_ref(),
        waiter,
        "names it without a reference",
    );

    let naming_sites = program.arguments(target, fault.target.argument);
    let mut related: Vec<Mark> = naming_sites
        .iter()
        .map(|site| Mark::at(site, "created under this name"))
        .collect();
    if waiter != dependent {
        related.push(Mark::at(&fault.site, "used here"));
    }
    if awaited != target {
        related.push(cx.header(awaited, "created in this module"));
    }
    Draft::new(severity, place, message)
        .why(format!(
            "`{}` repeats its name (`{}`) instead of referring to it, and only references make an \
             order.",
            fault.argument,
            quoted_name(cx, fault)
        ))
        .advice(format!(
            "Take the name from `{}`, or add it to `depends_on`.",
            cx.declaration(awaited).address
        ))
        .about([waiter, target])
        .related(related)
        .chain([wording::missing_order(user, needed)])
        .missing_edges([(dependent, target)])
        .needs([need(cx, dependent, target)])
        .patches(to_blame.and_then(|site| fixes::refer(cx, &site, fault.target, awaited)))
        .patches(fixes::depends_on(cx, waiter, awaited))
}

fn draft_for_early_read(cx: &Context, read: &EarlyRead) -> Draft {
    let program = cx.program;
    let (data_source, target) = (read.site.node, read.target);
    let owner = program.common_instance(data_source, target);
    let [reader, needed] = [data_source, target].map(|node| program.address_from(owner, node));
    let (waiter, awaited) = (
        program.seen_from(owner, data_source),
        program.seen_from(owner, target),
    );
    let to_blame = program.traced_out(&read.site, owner);
    let place = mark_in_owner(
        cx,
        to_blame.as_ref(),
        waiter,
        "known at plan, so the read is not put off",
    );
    Draft::new(Severity::Error, place, read_too_early(&reader, &needed))
        .why(
            "Its name is known at plan, and a reference through a local, a variable or an output \
             does not put a read off.",
        )
        .advice(format!(
            "Use the attributes of `{needed}` instead of looking it up, or give the data source \
             `depends_on`."
        ))
        .about([waiter, target])
        .needs([Need::at_plan(data_source, target)])
        .related([
            cx.header(target, "created only at apply"),
            Mark::at(&read.site, "looked up here"),
        ])
        .patches(fixes::depends_on(cx, waiter, awaited))
}

fn need(cx: &Context, dependent: Node, target: Node) -> Need {
    if cx.declaration(dependent).is_managed() {
        Need::at_apply((dependent, target))
    } else {
        Need::at_plan(dependent, target)
    }
}

fn read_too_early(data_source: &str, resource: &str) -> String {
    format!("The first plan fails: `{data_source}` is read before `{resource}` is created.")
}

/// Whether the dependent waits for something slow, and the target does not.
fn has_head_start(cx: &Context, target: Node, dependent: Node, slow: &[Node]) -> bool {
    let waits_for_slow = |node| slow.iter().any(|slow| cx.graph.waits_for(node, *slow));
    waits_for_slow(dependent) && !slow.contains(&target) && !waits_for_slow(target)
}

/// The expression in the owner that gives the name: the block's own argument, or one of a call.
fn site_to_blame<'a>(cx: &Context<'a>, fault: &Fault<'a>) -> Option<Site<'a>> {
    // Where a called module builds the name itself, no argument of the call is to blame.
    let is_built = fault.target.is_embedded
        || matches!(
            fault.site.expr.unwrapped().kind,
            ExprKind::Template(_) | ExprKind::String(_)
        );
    if is_built && fault.waiter(cx) != fault.site.node {
        return None;
    }
    cx.program.traced_out(&fault.site, fault.owner(cx))
}

fn mark_in_owner(cx: &Context, to_blame: Option<&Site>, waiter: Node, label: &str) -> Mark {
    match to_blame {
        Some(site) => Mark::at(site, label),
        None => cx.header(waiter, label),
    }
}

fn quoted_name(cx: &Context, fault: &Fault) -> String {
    let written = cx.program.text(fault.site.node, fault.site.expr.span);
    let is_long = written.len() > MAX_QUOTED_BYTES || written.contains('\n');
    if is_long || cx.program.is_private(fault.site.node) {
        Show::new(cx.eval, &[fault.site.node]).value(fault.name)
    } else {
        written.to_owned()
    }
}
