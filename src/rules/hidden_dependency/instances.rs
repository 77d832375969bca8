//! Sees through an order that waits for the wrong instance.
//!
//! At apply, `depends_on = [google_project_service.apis["run.googleapis.com"]]` waits for that
//! instance alone, though the graph has an edge to the whole block.

use super::readings;
use crate::catalog::orders::{Order, Side, Test};
use crate::rules::Context;
use crate::terraform::program::{Node, usage};
use crate::terraform::syntax::{Step, StepKind};

/// Whether every way from the dependent to the prerequisite picks an instance other than those
/// that the order asks for.
pub fn waits_only_for_others(
    cx: &Context,
    order: &Order,
    dependent: Node,
    prerequisite: Node,
) -> bool {
    let Some(wanted) = wanted_keys(cx, order, prerequisite) else {
        return false;
    };
    let mut on_the_way = cx
        .graph
        .dependents(prerequisite)
        .filter(|reader| *reader == dependent || cx.graph.waits_for(dependent, *reader));
    on_the_way.all(|reader| picks_only_others(cx, reader, prerequisite, wanted))
}

/// The values that the order requires of an argument, if the prerequisite's keys are its values.
fn wanted_keys<'o>(cx: &Context, order: &'o Order, prerequisite: Node) -> Option<&'o [String]> {
    if !cx.declaration(prerequisite).repetition().is_for_each() {
        return None;
    }
    let entries = cx
        .terms
        .literal_entries(cx.eval.repetition_value(prerequisite)?)
        .unwrap_or_default();
    let keys: Vec<String> = entries
        .into_iter()
        .filter_map(|(key, _)| cx.terms.as_text(key))
        .collect();
    let is_key = |value| {
        cx.terms
            .as_text(value)
            .is_some_and(|text| keys.contains(&text))
    };
    for requirement in order.requirements(Side::Prerequisite) {
        if let Test::Is(wanted) = &requirement.test
            && !requirement.negated
            && readings::single_values(cx, prerequisite, &requirement.paths)
                .iter()
                .all(|single| is_key(single.value))
        {
            return Some(wanted);
        }
    }
    None
}

fn picks_only_others(cx: &Context, reader: Node, prerequisite: Node, wanted: &[String]) -> bool {
    let program = cx.program;
    if program.module_instance(reader) != program.module_instance(prerequisite)
        || program.is_completion(reader)
    {
        return false;
    }
    let is_another_key = |step: &Step| match &step.kind {
        StepKind::Index(key) => key
            .as_str()
            .is_some_and(|key| wanted.iter().all(|wanted| wanted != key)),
        _ => false,
    };
    let (mut uses, mut uses_of_others) = (0, 0);
    usage::walk(program, reader, |usage| {
        if let Some(steps) = usage.steps_after(prerequisite) {
            uses += 1;
            if steps.first().is_some_and(is_another_key) {
                uses_of_others += 1;
            }
        }
    });
    uses > 0 && uses_of_others == uses
}
