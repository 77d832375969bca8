//! What comes of a gap: at which moment it is met, and whether anybody need act.

use super::gap::{Gap, Harm};
use crate::catalog::orders::{Level, Reversed};
use crate::catalog::traits::Trait;
use crate::finding::Severity;
use crate::rules::{Context, Excuse, Moment, Race};

pub fn of(cx: &Context, gap: &Gap) -> Harm {
    let order = gap.order;
    let severity = match order.severity {
        Level::Note => Severity::Note,
        Level::Warning => Severity::Warning,
        Level::Error => Severity::Error,
    };
    let race = race(cx, gap);
    let moment = if order.at_plan {
        Moment::Plan
    } else {
        Moment::Create(race)
    };
    let excuse = if cx.exists_already(gap.prerequisite) {
        Some(Excuse::ExistsAlready)
    } else if is_on_for_another_module(cx, gap) {
        Some(Excuse::MostlyOnAlready)
    } else if is_timed(gap) {
        cx.excuse_for_race(gap.dependent, gap.prerequisite, race)
    } else {
        None
    };
    // No retry or head start helps a destroy.
    if order.fails_at_destroy.is_some() && (order.fails.is_none() || excuse.is_some()) {
        return Harm {
            severity,
            excuse: cx.excuse_for_later(gap.owner(cx)),
            moment: Moment::Destroy,
        };
    }
    Harm {
        severity,
        excuse,
        moment,
    }
}

/// An order that says nothing of retries is the user's own, and keeps its severity.
fn is_timed(gap: &Gap) -> bool {
    gap.order.retry.is_some() && !gap.order.at_plan && !gap.is_reversed
}

fn race(cx: &Context, gap: &Gap) -> Race {
    let retry = gap.order.retry.as_ref().filter(|retry| {
        retry.fails_anyway.is_none() && cx.provider_meets(gap.dependent, retry.versions.as_ref())
    });
    Race {
        always_matters: !is_timed(gap) || gap.order.fails_at_destroy.is_some(),
        retry_seconds: retry.map_or(0, |retry| retry.seconds),
        either_order: gap.order.reversed == Reversed::Fine,
    }
}

/// A module often enables an API for its own resources, in a project that it is given. That says
/// nothing of whether the API is off for its neighbours.
fn is_on_for_another_module(cx: &Context, gap: &Gap) -> bool {
    let (program, prerequisite) = (cx.program, gap.prerequisite);
    let module = program.module_instance(prerequisite);
    if module == gap.owner(cx) || !cx.has_trait(prerequisite, Trait::MostlyOnAlready) {
        return false;
    }
    // In a project that this configuration creates, the API is surely off.
    let arguments = program.provider_arguments(prerequisite).into_iter();
    let mut reads = arguments.flat_map(|it| cx.eval.reads(cx.eval.value(&it.site)));
    let is_in_something_new = reads.any(|read| cx.declaration(read.node).is_managed());
    let needs_it = |node| {
        let resource = cx.declaration(node);
        let mut types = gap.order.dependent.iter();
        (resource.mode()).is_some_and(|mode| types.any(|it| it.matches(mode, resource.type_name())))
    };
    !is_in_something_new && program.nodes_in(module).any(needs_it)
}
