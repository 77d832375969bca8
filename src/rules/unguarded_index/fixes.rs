//! Fixes that work with the flag on and off. Each takes all the picks of one target in one block.

use super::picks::Pick;
use crate::rules::demand::{self, Demand};
use crate::rules::{Context, Patch};
use crate::terraform::edit::{self, Splice};
use crate::terraform::module::{Feature, Kind, Repetition};
use crate::terraform::program::{ModuleInstance, Node, usage};

/// Null is followed through so many locals.
const MAX_LOCALS: u8 = 4;

pub fn null_when_absent(cx: &Context, picks: &[&Pick]) -> Option<Patch> {
    let splices: Option<Vec<Splice>> = picks.iter().map(|pick| or_null(cx, pick)).collect();
    Some(Patch::new("Give null when it is absent", splices?))
}

fn or_null(cx: &Context, pick: &Pick) -> Option<Splice> {
    let Pick { site, target, .. } = pick;
    let versions = cx.program.versions(site.node);
    if !versions.have(Feature::TryFunction)
        || !takes_null(cx, pick.demand, site.node, *target, MAX_LOCALS)
    {
        return None;
    }
    // A splat on a module call waits for the whole module, which could close a cycle.
    let may_splat =
        !cx.declaration(*target).is_module_call() || cx.declaration(site.node).kind == Kind::Output;
    if let Some(list) = &pick.as_list
        && may_splat
        && versions.have(Feature::OneFunction)
        && cx.eval.has_at_most_one(*target)
        && let Some(splice) = edit::rewrite(cx.eval, site, &format!("one({list})"))
    {
        return Some(splice);
    }
    edit::rewrite(
        cx.eval,
        site,
        &format!("try({}, null)", cx.program.text(site.node, site.expr.span)),
    )
}

/// Whether null does no harm at a place in `holder` while `target` is absent.
fn takes_null(cx: &Context, demand: Demand, holder: Node, target: Node, locals_left: u8) -> bool {
    match demand {
        Demand::Anything => true,
        Demand::UpToUsers if locals_left > 0 => {
            every_use_takes_null(cx, holder, target, locals_left - 1)
        }
        _ => false,
    }
}

fn every_use_takes_null(cx: &Context, local: Node, target: Node, locals_left: u8) -> bool {
    let program = cx.program;
    let mut is_harmless = true;
    for dependent in cx.graph.dependents(local) {
        // Where the local is passed to a module, the use stands in the call.
        let is_in_root = program.module_instance(dependent) == ModuleInstance::ROOT;
        let is_passed = cx.declaration(dependent).kind == Kind::Variable
            || program.is_opaque_completion(dependent);
        if !is_in_root && !is_passed {
            continue;
        }
        let user = program.seen_from(ModuleInstance::ROOT, dependent);
        usage::walk(program, user, |usage| {
            let Some(steps) = usage.steps_after(local) else {
                return;
            };
            let is_guarded = || {
                cx.terms.implies(
                    cx.eval.when_evaluated(&usage.site()),
                    cx.eval.has_instances(target),
                )
            };
            is_harmless &= usage.is_caught()
                || is_guarded()
                || (steps.is_empty()
                    && takes_null(cx, demand::of(cx, usage), user, target, locals_left));
        });
    }
    is_harmless
}

/// Gives a resource the target's `count`. That destroys nothing if a pick failed whenever the
/// resource had an instance and the target had none.
pub fn same_count(cx: &Context, picks: &[&Pick]) -> Option<Patch> {
    let (eval, program) = (cx.eval, cx.program);
    let (node, target) = (picks[0].site.node, picks[0].target);
    let has_unguarded_pick = picks
        .iter()
        .any(|pick| eval.when_evaluated(&pick.site) == eval.exists(node));
    if !cx.declaration(node).is_resource()
        || !has_unguarded_pick
        || !eval.has_at_most_one(target)
        || program.module_instance(target) != ModuleInstance::ROOT
    {
        return None;
    }

    let count = program.text(target, picks[0].repetition.span);
    let exists_with_target = || {
        cx.terms
            .implies(eval.has_instances(target), eval.has_instances(node))
    };
    let splice = match cx.declaration(node).repetition() {
        // Once it has `count`, every reference to it would need an index.
        Repetition::Single if cx.graph.dependents(node).next().is_none() => {
            edit::prepend_argument(program, node, &format!("count = {count}"))?
        }
        Repetition::Count(own) if eval.has_at_most_one(node) && exists_with_target() => {
            Splice::new(node, own.span, count)
        }
        _ => return None,
    };
    Some(Patch::new(
        format!("Create it only with `{}`", program.address(target)),
        [splice],
    ))
}
