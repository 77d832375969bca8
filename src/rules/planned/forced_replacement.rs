//! A changed argument replaces an object that holds data, or whose address others rely on.

use std::sync::Arc;

use super::scene::{Scene, Sighting, named};
use crate::catalog::lifetimes::Worth;
use crate::catalog::traits;
use crate::finding::Severity;
use crate::plan::{Difference, Object, Step, value_at, why_replaced};
use crate::rules::{Check, Rule};

pub static RULE: Rule = Rule {
    id: "forced-replacement",
    summary: "A changed argument that replaces something which holds data or an address",
    severity: Severity::Error,
    manual: include_str!("../../../docs/rules/forced-replacement.md"),
    check: Check::Plan(check),
};

fn check(scene: &Scene) -> Vec<Sighting> {
    let blocks = scene.by_block(|step| {
        // Whoever writes `replace_triggered_by` means the replacement.
        let difference = step.forcing().find(|it| it.path != Difference::TRIGGER)?;
        (step.object().worth() >= Worth::Address).then_some(difference)
    });
    let sightings = blocks
        .iter()
        .filter_map(|(steps, difference)| sighting(scene, steps, difference));
    sightings.collect()
}

fn sighting(scene: &Scene, steps: &[&Step], difference: &Difference) -> Option<Sighting> {
    let object = steps[0].object();
    let is_restored = |it: &Difference| traits::restores_data(&it.path) && it.new.is_surely_set();
    let is_replica = |side: &Option<Arc<Object>>| {
        let mut arguments = traits::replica_arguments().iter();
        arguments.any(|path| {
            side.as_ref()
                .and_then(|it| value_at(&it.arguments, path))
                .is_some_and(|it| it.is_surely_set())
        })
    };
    let (severity, loss, way_out) = match object.worth() {
        Worth::Data if is_replica(&steps[0].old) && is_replica(&steps[0].new) => (
            Severity::Note,
            "the replica is away until it is filled again",
            "move its users over",
        ),
        Worth::Data if steps[0].differences.iter().any(is_restored) => (
            Severity::Warning,
            "what was written since the snapshot is lost",
            "move its users over",
        ),
        Worth::Data => (Severity::Error, "the data is lost", "copy the data to it"),
        _ => (
            Severity::Warning,
            "others lose the address that they rely on",
            "move its users over",
        ),
    };
    let message = format!("The next apply replaces {}, and {loss}.", named(steps));
    let mut sighting = scene.sighting(&RULE, steps, severity, message)?;
    let draft = &mut sighting.draft;
    draft.why = format!(
        "{}, and the provider cannot change it in place.",
        why_replaced(steps[0], difference, scene.causes)
    );
    if scene.comparison.is_paired(steps[0]) {
        draft.why += " Its address changes too, but a `moved` block would not save it.";
    }
    draft.advice = format!(
        "Keep the old value. Or add the new object beside the old one, {way_out}, and delete the old one later."
    );
    Some(sighting)
}
