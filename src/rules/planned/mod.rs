//! The rules that stand on the plan. Each is shown one environment at a time, and `analysis` joins
//! what they see in all of them.

mod dangling_name;
pub mod destroys_data;
pub mod forced_replacement;
pub mod missing_moved;
pub mod replacement_conflict;
mod scene;
pub mod shifted_index;
#[cfg(test)]
mod tests;

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};
pub use scene::{Loss, Scene, Sighting, Site};

use super::{Check, Excuse, Rule, missing_dependency};
use crate::finding::Severity;
use crate::plan::Step;
use crate::terraform::rehearsal::Fault;

/// Where two rules see one object or one line, the earlier explains more.
pub static IN_ORDER: [&Rule; 5] = [
    &missing_moved::RULE,
    &replacement_conflict::RULE,
    &shifted_index::RULE,
    &forced_replacement::RULE,
    &destroys_data::RULE,
];

/// What is wanted of what the rules see. No object is reported twice, unless the later rule is the
/// graver.
pub fn check(
    scene: &Scene,
    is_on: impl Fn(&Rule) -> bool,
    is_wanted: impl Fn(&Sighting) -> bool,
) -> Vec<Sighting> {
    let (mut all, mut reported) = (Vec::new(), FxHashMap::default());
    for rule in IN_ORDER.into_iter().filter(|rule| is_on(rule)) {
        let Check::Plan(check) = rule.check else {
            continue;
        };
        let mut sightings = check(scene);
        sightings.retain(&is_wanted);
        sightings.retain(|sighting| {
            let is_new =
                |loss: &Loss| reported.get(&loss.identity) < Some(&sighting.draft.severity);
            sighting.losses.is_empty() || sighting.losses.iter().any(is_new)
        });
        for sighting in &sightings {
            let losses = sighting.losses.iter();
            reported.extend(losses.map(|loss| (loss.identity, sighting.draft.severity)));
        }
        all.extend(sightings);
    }
    if is_on(&missing_dependency::RULE) {
        all.extend(dangling_name::check(scene));
    }
    if mends_the_base(scene) {
        // The object may well be older than the fault, and lost data is too grave for that bet.
        for Sighting { draft, .. } in all.iter_mut().filter(|it| it.has_only_slight_losses()) {
            draft.excuse(Excuse::BaseNeverApplied);
        }
    }
    excuse_what_was_never_created(scene, &mut all);
    all
}

/// A change often mends a name that the API refused. That looks like a replacement, of an object
/// that is not there.
fn excuse_what_was_never_created(scene: &Scene, all: &mut [Sighting]) {
    let never_created = LazyCell::new(|| {
        let refused = FxHashSet::from_iter((scene.refused_in_base)());
        let is_mended = |step: &&Step| {
            step.old.as_ref().is_some_and(|old| {
                let mut forcing = step.forcing();
                forcing.any(|it| refused.contains(&(old.address().clone(), it.path.clone())))
            })
        };
        let steps = scene.steps_if_moved().iter().filter(is_mended);
        FxHashSet::from_iter(steps.filter_map(|step| Some(step.old.as_ref()?.identity)))
    });
    for Sighting { draft, losses, .. } in all {
        if draft.severity > Severity::Note
            && !losses.is_empty()
            && losses.iter().all(|it| never_created.contains(&it.identity))
        {
            draft.excuse(Excuse::NeverCreated);
        }
    }
}

/// Whether the plan of the base surely fails where that of the head does not. Such a base was never
/// applied, and the state is that of some earlier commit.
fn mends_the_base(scene: &Scene) -> bool {
    let comparison = scene.comparison;
    let fails = |faults: &[Fault]| faults.iter().any(|fault| !fault.is_in_doubt);
    let base = comparison.base.as_ref();
    scene.environment.is_some()
        && base.is_some_and(|(_, rehearsed)| fails(&rehearsed.faults))
        && !fails(&comparison.rehearsed.faults)
}
