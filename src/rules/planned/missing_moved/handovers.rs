//! Objects that go to another root or to another type. Only `removed` and `import` lead there.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::fixes::beside;
use super::pivot::Recreation;
use super::{RULE, severity_of};
use crate::catalog::lifetimes::{self, Worth};
use crate::plan::{Fate, Object, Step, is_same_object, name_of, value_at};
use crate::rules::planned::{Scene, Sighting};
use crate::rules::{FileMark, FilePatch};
use crate::terraform::budget::Budget;
use crate::terraform::module::Feature;
use crate::terraform::program::ModuleInstance;
use crate::terraform::tree::shown_folder;
use crate::terraform::values::Digest;

pub const ADVICE: &str = "Let go of the old address with a `removed` block that says `destroy = false`, and add an \
                          `import` block for the new one.";
const TITLE: &str = "Hand the object over";

/// The objects that one environment loses and gains, as far as they are worth following.
#[derive(Default)]
pub struct Traffic {
    departures: Vec<Departure>,
    arrivals: Vec<Arrival>,
}

struct Departure {
    object: Arc<Object>,
    root: String,
    sighting: Sighting,
    is_forgotten: bool,
    removal: Option<FilePatch>,
}

struct Arrival {
    object: Arc<Object>,
    root: String,
    place: Option<FileMark>,
    is_imported: bool,
    import: Option<FilePatch>,
}

impl Traffic {
    pub fn of(scene: &Scene) -> Self {
        let mut traffic = Self::default();
        let is_followed = |step: &&Step| {
            scene.environment.is_some()
                && step.object().worth() >= Worth::Address
                && !step.object().is_in_doubt()
        };
        for step in scene.steps().iter().filter(is_followed) {
            match (step.fate, &step.old, &step.new) {
                (Fate::Destroyed | Fate::Forgotten, Some(old), _) => {
                    let sighting =
                        scene.sighting(&RULE, &[step], severity_of(old.worth()), String::new());
                    traffic
                        .departures
                        .extend(sighting.map(|sighting| Departure {
                            object: old.clone(),
                            root: scene.root.to_owned(),
                            is_forgotten: step.fate == Fate::Forgotten,
                            removal: removal(scene, step, &sighting.draft.place),
                            sighting,
                        }));
                }
                (Fate::Created | Fate::Imported, _, Some(new)) => traffic.arrivals.push(Arrival {
                    object: new.clone(),
                    root: scene.root.to_owned(),
                    place: scene.header(scene.head(), new.node, "declared here now"),
                    is_imported: step.fate == Fate::Imported,
                    import: import(scene, new),
                }),
                _ => {}
            }
        }
        traffic
    }
}

/// Takes the traffic of each environment. A sighting comes with the position of the one that loses
/// the object.
pub fn between_roots(all: Vec<Traffic>, budget: &Budget) -> Vec<(usize, Sighting)> {
    let key = |object: &Object| Some(Digest::of((&object.kind, name_of(object)?.digest())));
    let (mut departures, mut arrivals) = (Vec::new(), FxHashMap::<_, Vec<Arrival>>::default());
    for (position, traffic) in all.into_iter().enumerate() {
        departures.extend(
            traffic
                .departures
                .into_iter()
                .map(|departure| (position, departure)),
        );
        for arrival in traffic.arrivals {
            arrivals
                .entry(key(&arrival.object))
                .or_default()
                .push(arrival);
        }
    }
    let handover = |(position, departure): (usize, Departure)| {
        let namesakes = arrivals.get(&Some(key(&departure.object)?))?;
        budget.spend(namesakes.len());
        let is_it = |it: &&Arrival| {
            it.root != departure.root && is_same_object(&departure.object, &it.object, budget)
        };
        // With several, the name is a common one, and tells nothing.
        let [arrival] = Vec::from_iter(namesakes.iter().filter(is_it))[..] else {
            return None;
        };
        Some((position, sighting(departure, arrival)?))
    };
    departures.into_iter().filter_map(handover).collect()
}

fn sighting(departure: Departure, arrival: &Arrival) -> Option<Sighting> {
    let Departure {
        mut sighting,
        removal,
        is_forgotten,
        ..
    } = departure;
    let (name, new_root) = (&sighting.losses[0].shown, shown_folder(&arrival.root));
    let draft = &mut sighting.draft;
    let (message, lack) = match (is_forgotten, arrival.is_imported) {
        (true, true) => return None,
        (true, false) => (
            format!("The next apply of `{new_root}` creates `{name}` a second time."),
            "no `import` block takes it in there",
        ),
        (false, _) => (
            format!("The next apply destroys `{name}`, which is meant to go to `{new_root}`."),
            "no `removed` block with `destroy = false` lets go of it here",
        ),
    };
    draft.message = message;
    draft.why =
        format!("`{new_root}` declares the same object now, and has another state, but {lack}.");
    (draft.advice, draft.detail) = (ADVICE.into(), "handover".into());
    draft.related.extend(arrival.place.clone());
    let needed = [
        (!is_forgotten).then_some(removal),
        (!arrival.is_imported).then(|| arrival.import.clone()),
    ];
    draft.patches = needed
        .into_iter()
        .flatten()
        .collect::<Option<_>>()
        .unwrap_or_default();
    Some(sighting)
}

/// For objects that change their type.
pub fn within_root(scene: &Scene, recreations: &[&Recreation]) -> Option<Vec<FilePatch>> {
    let mut patches = Vec::new();
    for recreation in recreations {
        let pair =
            Some(recreation.pair).filter(|pair| !pair.is_ambiguous && recreation.changes_type())?;
        let place = scene.header(scene.head(), recreation.blocks[0], "")?;
        patches.extend([
            removal(scene, &pair.lost, &place)?,
            import(scene, &pair.new)?,
        ]);
    }
    Some(patches)
}

/// Both kinds of block speak of one state, so they suit only a root that has no other.
fn can_hand_over(scene: &Scene) -> bool {
    let head = scene.head();
    scene.is_deployed_once
        && head.is_local(ModuleInstance::ROOT)
        && head.module(ModuleInstance::ROOT).folder == scene.root
        && head
            .module(ModuleInstance::ROOT)
            .versions
            .have(Feature::RemovedBlocks)
}

/// It forgets all instances of a block, so the object must be the only one.
fn removal(scene: &Scene, lost: &Step, near: &FileMark) -> Option<FilePatch> {
    let is_whole_block = lost.address == lost.address.without_keys()
        && lost.address.block_in(scene.head()).is_none();
    if !can_hand_over(scene) || !is_whole_block || lost.statement.is_some() {
        return None;
    }
    let files = &scene.head().module(ModuleInstance::ROOT).files;
    let with_blocks = || files.iter().filter(|file| !file.blocks.is_empty());
    let file = with_blocks()
        .find(|file| file.path == near.file.path)
        .or(with_blocks().next())?;
    let after = file
        .blocks
        .iter()
        .find(|block| block.span.end > near.span.start);
    let text = format!(
        "removed {{\n  from = {}\n\n  lifecycle {{\n    destroy = false\n  }}\n}}",
        lost.address
    );
    Some(beside(
        file,
        after.or(file.blocks.last())?.span,
        TITLE,
        &text,
    ))
}

fn import(scene: &Scene, new: &Object) -> Option<FilePatch> {
    if !can_hand_over(scene) || new.is_in_doubt() || new.location.has_secret_key {
        return None;
    }
    let text = format!(
        "import {{\n  to = {}\n  id = \"{}\"\n}}",
        new.address(),
        import_id(new)?
    );
    let in_root = *new.address().blocks_in(scene.head()).first()?;
    Some(super::fixes::beside_block(
        scene.head(),
        in_root,
        TITLE,
        &text,
    ))
}

/// `None` unless each part is plain text that may be shown.
fn import_id(object: &Object) -> Option<String> {
    let mut pieces = lifetimes::import_id(&object.kind)?.split('{');
    let mut id = pieces.next()?.to_owned();
    for piece in pieces {
        let (path, literal) = piece.split_once('}')?;
        let value =
            value_at(&object.arguments, path).or_else(|| value_at(&object.provider, path))?;
        let is_plain = |letter: char| letter.is_alphanumeric() || "-_./:@+=".contains(letter);
        id += value
            .as_str()
            .filter(|text| !value.is_secret() && text.chars().all(is_plain))?;
        id += literal;
    }
    Some(id)
}
