//! The change deletes an object that holds data, or that somebody had protected.

use super::scene::{Scene, Sighting, named};
use crate::catalog::lifetimes::Worth;
use crate::finding::Severity;
use crate::plan::{Fate, Step, Verb};
use crate::rules::{Check, Rule};

pub static RULE: Rule = Rule {
    id: "destroys-data",
    summary: "A deletion of something that holds data or was protected",
    severity: Severity::Warning,
    manual: include_str!("../../../docs/rules/destroys-data.md"),
    check: Check::Plan(check),
};

enum Deletion {
    /// Its `prevent_destroy` goes with it.
    Protected,
    /// Through a `removed` block that does not say what becomes of it.
    Removed,
    Plain,
}

fn check(scene: &Scene) -> Vec<Sighting> {
    let blocks = scene.by_block(|step| deletion(scene, step));
    let sightings = blocks
        .iter()
        .filter_map(|(steps, how)| sighting(scene, steps, how));
    sightings.collect()
}

fn deletion(scene: &Scene, step: &Step) -> Option<Deletion> {
    let old = step.old.as_ref().filter(|_| step.fate == Fate::Destroyed)?;
    let statement = step
        .statement
        .map(|position| &scene.comparison.statements[position]);
    let removal = statement.filter(|statement| statement.verb == Verb::Destroy);
    // Where the block stays, its author has taken the protection off, or it still holds.
    let goes_with_protection = scene
        .base()?
        .declaration(old.node)
        .has_on("prevent_destroy")
        && step.address.block_in(scene.head()).is_none();
    let is_precious = old.worth() >= Worth::Address;
    match removal {
        Some(removal) if removal.is_explicit => is_precious.then_some(Deletion::Plain),
        _ if goes_with_protection && old.worth() > Worth::Nothing => Some(Deletion::Protected),
        Some(_) => is_precious.then_some(Deletion::Removed),
        None => is_precious.then_some(Deletion::Plain),
    }
}

fn sighting(scene: &Scene, steps: &[&Step], deletion: &Deletion) -> Option<Sighting> {
    let (severity, why, advice) = match deletion {
        Deletion::Protected => (
            Severity::Warning,
            "Its `prevent_destroy` goes with its block, so nothing stops the apply.",
            "To keep it, add a `removed` block with `destroy = false`. To delete it, say `destroy = true` there.",
        ),
        Deletion::Removed => (
            Severity::Warning,
            "A `removed` block destroys its object, unless it says `destroy = false`.",
            "Add `lifecycle { destroy = false }` to keep it, or `destroy = true` if it is meant to go.",
        ),
        Deletion::Plain => (
            Severity::Note,
            "It is no longer declared.",
            "Check that nobody needs it. A `removed` block with `destroy = false` would keep it.",
        ),
    };
    let loss = match steps[0].object().worth() {
        Worth::Data => ", and the data is lost",
        Worth::Address => ", and the address is given up",
        _ => "",
    };
    let message = format!("The next apply destroys {}{loss}.", named(steps));
    let mut sighting = scene.sighting(&RULE, steps, severity, message)?;
    (sighting.draft.why, sighting.draft.advice) = (why.into(), advice.into());
    Some(sighting)
}
