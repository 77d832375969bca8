//! An element that is added to or dropped from a `count` list replaces its neighbours.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::scene::{Loss, Scene, Sighting, named};
use crate::catalog::lifetimes::Worth;
use crate::finding::Severity;
use crate::plan::{Fate, Object, Step, name_of, value_at};
use crate::rules::{Check, Rule};
use crate::terraform::rehearsal::{Address, Key};
use crate::terraform::values::{Digest, Val};

pub static RULE: Rule = Rule {
    id: "shifted-index",
    summary: "A change to a `count` list that replaces the elements after it",
    severity: Severity::Error,
    manual: include_str!("../../../docs/rules/shifted-index.md"),
    check: Check::Plan(check),
};

pub(super) const ADVICE: &str = "Keep each element of the list at its position, and add new ones at the end. Or go over to \
    `for_each` first, with a `moved` block for each instance.";

/// An object that is harmed, although its element is still in the list.
struct Shift<'s> {
    from: &'s Step,
    /// The instance that has that element now.
    to: &'s Step,
}

fn check(scene: &Scene) -> Vec<Sighting> {
    let mut siblings = BTreeMap::<Address, Vec<&Step>>::new();
    for step in scene
        .steps_if_moved()
        .iter()
        .filter(|step| step.fate != Fate::Stays)
    {
        let mut any_index = step.address.clone();
        for part in any_index
            .0
            .iter_mut()
            .filter(|part| matches!(part.key, Key::Index(_)))
        {
            part.key = Key::None;
        }
        if any_index != step.address {
            siblings.entry(any_index).or_default().push(step);
        }
    }
    let sightings = siblings
        .values()
        .filter_map(|steps| sighting(scene, steps, &shifts(steps)));
    sightings.collect()
}

/// Whether some steps of one block come from a list that shifts.
pub(super) fn is_shift(steps: &[&Step]) -> bool {
    let is_counted = |step: &&Step| {
        step.address
            .0
            .iter()
            .any(|part| matches!(part.key, Key::Index(_)))
    };
    steps.iter().all(is_counted) && !shifts(steps).is_empty()
}

/// An element is known by its object's name, or by a value that forces a replacement.
fn shifts<'s>(steps: &[&'s Step]) -> Vec<Shift<'s>> {
    let forcing = steps.iter().flat_map(|step| step.forcing());
    let mut paths = Vec::from_iter(forcing.map(|difference| &*difference.path));
    paths.sort_unstable();
    paths.dedup();
    let by_name = shifts_of(steps, &name_of);
    if !by_name.is_empty() {
        return by_name;
    }
    let mut by_value = paths
        .iter()
        .map(|path| shifts_of(steps, &|it| value_at(&it.arguments, path)));
    by_value
        .find(|shifts| !shifts.is_empty())
        .unwrap_or_default()
}

fn shifts_of<'s>(steps: &[&'s Step], value_of: &dyn Fn(&Object) -> Option<Val>) -> Vec<Shift<'s>> {
    let digest = |object: Option<&Object>| {
        let value = value_of(object?)?;
        (value.as_bool().is_none() && !value.has_unknown()).then(|| value.digest())
    };
    let sides = |step: &Step| [&step.old, &step.new].map(|side| digest(side.as_deref()));
    let mut gained = FxHashMap::<Digest, &Step>::default();
    for step in steps {
        if let [old, Some(new)] = sides(step)
            && old != Some(new)
        {
            gained.insert(new, step);
        }
    }
    let shift = |from: &&'s Step| {
        let [old, new] = sides(from);
        // Under its neighbour's name, a database is as good as lost.
        let is_harmed = from.loses_object() || from.object().worth() == Worth::Data;
        let to = *gained.get(&old.filter(|_| old != new && is_harmed)?)?;
        (!is_replaced_anyway(from, to)).then_some(Shift { from, to })
    };
    steps.iter().filter_map(shift).collect()
}

/// Whether the element gets another value in a forcing argument, beside another position.
fn is_replaced_anyway(from: &Step, to: &Step) -> bool {
    from.forcing().any(|difference| {
        let moved = value_at(&to.object().arguments, &difference.path);
        let are_sure = |moved: &Val| moved.is_wholly_sure() && difference.old.is_wholly_sure();
        // A value that both positions get does not come from the shift.
        moved.is_some_and(|moved| {
            are_sure(&moved) && moved != difference.old && moved == difference.new
        })
    })
}

fn sighting(scene: &Scene, siblings: &[&Step], shifts: &[Shift]) -> Option<Sighting> {
    let first = shifts.first()?;
    let (severity, loss) = match first.from.object().worth() {
        Worth::Data => (Severity::Error, ", and the data is lost"),
        Worth::Nothing => (Severity::Note, ""),
        _ => (Severity::Warning, ""),
    };
    let (lost, renamed): (Vec<_>, Vec<_>) = shifts
        .iter()
        .map(|it| it.from)
        .partition(|it| it.loses_object());
    let message = if lost.is_empty() {
        format!(
            "The next apply gives {} and its data to another element, because the list shifts.",
            named(&renamed)
        )
    } else {
        format!(
            "The next apply destroys {}, only because the list shifts{loss}.",
            named(&lost)
        )
    };
    // An argument that changes leads to the list more surely than a `count` does.
    let changed = siblings
        .iter()
        .find(|step| step.old.is_some() && step.new.is_some())?;
    let mut sighting = scene.sighting(&RULE, &[changed], severity, message)?;
    sighting.draft.why = format!(
        "`count` knows an instance by its position, and what was `{}` is now `{}`.",
        first.from.shown(),
        first.to.shown()
    );
    sighting.draft.advice = ADVICE.into();
    let is_shifted = |step: &&&Step| step.fate == Fate::Replaced;
    let lost = siblings
        .iter()
        .filter(is_shifted)
        .chain(shifts.iter().map(|shift| &shift.from));
    sighting.losses = lost
        .filter_map(|step| step.old.as_deref())
        .map(Loss::of)
        .collect();
    Some(sighting)
}
