//! A block names a resource of the configuration by repeating its name, and nothing orders the two.
//!
//! `namings` says which arguments name which type, `names` finds the resources that have a name,
//! and `faults` keeps those that the block does not wait for. `harm` weighs each. `early_read` is the one case in which
//! there is an order, and it is not enough.

mod early_read;
mod faults;
mod fixes;
mod harm;
mod names;
mod namings;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use early_read::EarlyRead;
use faults::Fault;
use names::Names;
use rustc_hash::FxHashMap;

use super::{Check, Context, Draft, Mark, Moment, Need, Rule, wording};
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
    let mut namings_by_type = FxHashMap::default();
    let (mut drafts, mut faults) = (Vec::new(), Vec::new());
    for node in cx.program.resources() {
        let resource = cx.declaration(node);
        let namings = namings_by_type
            .entry((resource.mode(), resource.type_name()))
            .or_insert_with(|| namings::of_type(cx, resource));
        if let Some(read) = early_read::find(cx, node, namings)
            && !cx.exists_already(read.target)
        {
            drafts.push(draft_for_early_read(cx, &read));
        }
        if cx.may_lack_an_order(node) {
            faults.extend(faults::find(cx, &names, node, namings));
        }
    }
    (cx.unordered.borrow_mut()).extend(faults.iter().map(|fault| fault.site.node));
    let weights = faults
        .iter()
        .map(|it| ((it.site.node, it.target.node), harm::of(cx, it).weight()));
    let weights = FxHashMap::from_iter(weights);
    // The blocks of one called module that name one resource are mended at one place.
    let mut groups = BTreeMap::<[Node; 2], Vec<&Fault>>::new();
    for fault in &faults {
        let group = groups.entry([fault.waiter(cx), fault.target.node]);
        group.or_default().push(fault);
    }
    for mut group in groups.into_values() {
        group.sort_by_key(|fault| Reverse(weights[&(fault.site.node, fault.target.node)]));
        drafts.push(Draft {
            is_mended_with_another: group.iter().all(|it| is_behind_another(cx, it, &weights)),
            ..draft(cx, &group)
        });
    }
    drafts
}

/// Whether the block waits for one that misses the same resource, and no less gravely. Once that
/// one waits, so does this. `weights` has each faulty block with its target.
fn is_behind_another(
    cx: &Context,
    fault: &Fault,
    weights: &FxHashMap<(Node, Node), Severity>,
) -> bool {
    let (block, target) = (fault.site.node, fault.target.node);
    let leads = |other| {
        weights.get(&(other, target)) >= weights.get(&(block, target))
            && cx.program.common_instance(other, target) == fault.owner(cx)
            && cx.program.seen_from(fault.owner(cx), other) != fault.waiter(cx)
            && !cx.graph.waits_for(other, block)
    };
    !cx.graph.nearest_prerequisites(block, leads).is_empty()
}

/// The first of the group speaks for all.
fn draft(cx: &Context, group: &[&Fault]) -> Draft {
    let (program, fault) = (cx.program, group[0]);
    let (dependent, target, owner) = (fault.site.node, fault.target.node, fault.owner(cx));
    let (waiter, awaited) = (fault.waiter(cx), program.seen_from(owner, target));
    let [user, needed] = [dependent, target].map(|node| program.address_from(owner, node));

    let harm = harm::of(cx, fault);
    let inputs = wording::inputs_that_it_takes(cx, owner, fault.when, &[dependent, target]);
    let when = inputs.map_or(String::new(), |inputs| format!(" when {inputs}"));
    let message = if harm.severity == Severity::Error {
        read_too_early(&user, &needed, &when)
    } else {
        let done = if cx.declaration(dependent).is_managed() {
            "created"
        } else {
            "read"
        };
        format!(
            "The first apply can fail{when}: `{user}` is {done} without waiting for `{needed}`."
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
    let others = group[1..].iter();
    related.extend(
        others.map(|it| Mark::at(&it.site, "names it too, and is mended by the same change")),
    );
    let only_in = match group.iter().any(|it| it.only_in.is_empty()) {
        true => Vec::new(),
        false => Vec::from_iter(group.iter().flat_map(|it| it.only_in.clone())),
    };
    // What the calls of a module lack from another call is one missing order.
    let is_between_calls = waiter != dependent && awaited != target;
    let cause = program.address_from(owner, if is_between_calls { awaited } else { target });
    Draft {
        only_in,
        ..Draft::new(harm.severity, place, message)
    }
    .excuse(harm.excuse)
    .cause(cause)
    .why(format!(
        "`{}` repeats its name (`{}`) instead of referring to it, and only references make an \
             order.",
        fault.argument,
        quoted_name(cx, fault)
    ))
    .advice(advice(cx, fault, to_blame.is_some()))
    .about([waiter, target])
    .related(related)
    .chain([wording::missing_order(user, needed)])
    .missing_edges(group.iter().map(|it| (it.site.node, target)))
    .needs(
        group
            .iter()
            .filter_map(|it| harm::of(cx, it).need_if_open()),
    )
    .patches(to_blame.and_then(|site| fixes::refer(cx, &site, fault.target, awaited)))
    .patches(fixes::depends_on(cx, waiter, awaited))
}

/// Only what can be done in the owner. `is_passed` says that the name is written there.
fn advice(cx: &Context, fault: &Fault, is_passed: bool) -> String {
    let (waiter, target) = (fault.waiter(cx), fault.target.node);
    let awaited = cx.program.seen_from(fault.owner(cx), target);
    let [waiter_name, source] = [waiter, awaited].map(|node| &cx.declaration(node).address);
    let what = if fault.target.is_embedded {
        "this id"
    } else {
        "the name"
    };
    let source = match awaited == target {
        true => format!("`{source}`"),
        false => format!("an output of `{source}` that refers to the resource"),
    };
    let by_reference = match is_passed {
        true => format!("Take {what} from {source}"),
        false => format!("Pass {what} into `{waiter_name}` as an input, from {source}"),
    };
    match fixes::depends_on(cx, waiter, awaited) {
        Some(_) if awaited == target => format!("{by_reference}, or add it to `depends_on`."),
        Some(_) => format!("{by_reference}, or add that module to `depends_on`."),
        None => format!("{by_reference}."),
    }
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
    Draft::new(Severity::Error, place, read_too_early(&reader, &needed, ""))
        .why(
            "Its name is known at plan, and a reference through a local, a variable or an output \
             does not put a read off.",
        )
        .advice(format!(
            "Use the attributes of `{needed}` instead of looking it up, or give the data source \
             `depends_on`."
        ))
        .about([waiter, target])
        .cause(&needed)
        .needs([Need::to_exist(data_source, target, Moment::Plan)])
        .related([
            cx.header(target, "created only at apply"),
            Mark::at(&read.site, "looked up here"),
        ])
        .patches(fixes::depends_on(cx, waiter, awaited))
}

fn read_too_early(data_source: &str, resource: &str, when: &str) -> String {
    format!("The first plan fails{when}: `{data_source}` is read before `{resource}` is created.")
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
