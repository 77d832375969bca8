//! Objects that go to another root or to another type. Only `removed` and `import` lead there.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::fixes::beside;
use super::pivot::Recreation;
use super::{RULE, severity_of};
use crate::catalog::lifetimes::{self, Worth};
use crate::plan::{Fate, Object, Step, can_become, is_same_object, name_of, value_at};
use crate::rules::planned::{Scene, Sighting, Site};
use crate::rules::{FileMark, FilePatch, listed};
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
    site: Site,
    departures: Vec<Departure>,
    arrivals: Vec<Arrival>,
}

struct Departure {
    object: Arc<Object>,
    root: String,
    sighting: Sighting,
    is_forgotten: bool,
    removal: Option<FilePatch>,
    /// What depends on it, and is destroyed as well.
    companions: Vec<String>,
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
        let mut traffic = Self {
            site: scene.site.clone(),
            ..Self::default()
        };
        let is_followed = |step: &&Step| {
            scene.environment.is_some()
                && step.object().worth() >= Worth::Address
                && !step.object().is_in_doubt()
        };
        for step in scene.steps_if_moved().iter().filter(is_followed) {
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
                            companions: companions(scene, old),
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

/// To keep a bucket while its policy is destroyed does harm too.
fn companions(scene: &Scene, old: &Object) -> Vec<String> {
    let Some(base) = scene.base() else {
        return Vec::new();
    };
    let dependents = base.graph().with_dependents([old.node]);
    base.budget
        .spend(dependents.len() + scene.steps_if_moved().len());
    let destroyed = scene
        .steps_if_moved()
        .iter()
        .filter(|step| step.fate == Fate::Destroyed)
        .map(Step::object);
    let others =
        destroyed.filter(|other| other.node != old.node && dependents.contains(&other.node));
    others.map(|other| other.shown(other.address())).collect()
}

/// Takes the traffic of each environment. A sighting comes with the position of the one that loses
/// the object.
pub fn sightings(all: Vec<Traffic>, budget: &Budget) -> Vec<(usize, Sighting)> {
    let key = |object: &Object| Some(Digest::of((&object.kind, name_of(object)?.digest())));
    let (mut sites, mut departures) = (Vec::new(), Vec::new());
    let mut arrivals = FxHashMap::<_, Vec<(usize, Arrival)>>::default();
    for (position, traffic) in all.into_iter().enumerate() {
        sites.push(traffic.site);
        departures.extend(traffic.departures.into_iter().map(|it| (position, it)));
        for arrival in traffic.arrivals {
            arrivals
                .entry(key(&arrival.object))
                .or_default()
                .push((position, arrival));
        }
    }
    let handover = |(from, departure): (usize, Departure)| {
        let namesakes = arrivals.get(&Some(key(&departure.object)?))?;
        budget.spend(namesakes.len());
        let is_it = |(to, arrival): &&(usize, Arrival)| {
            let is_within_reach = if *to == from {
                // With neither block, it is a pair that a `moved` block joins.
                departure.is_forgotten || arrival.is_imported
            } else {
                arrival.root != departure.root && sites[from].may_be_with(&sites[*to])
            };
            is_within_reach && is_same_object(&departure.object, &arrival.object, budget)
        };
        // With several, the name is a common one, and tells nothing.
        let [(_, arrival)] = Vec::from_iter(namesakes.iter().filter(is_it))[..] else {
            return None;
        };
        Some((from, sighting(departure, arrival, budget)?))
    };
    departures.into_iter().filter_map(handover).collect()
}

fn sighting(departure: Departure, arrival: &Arrival, budget: &Budget) -> Option<Sighting> {
    let (mut sighting, is_forgotten) = (departure.sighting, departure.is_forgotten);
    let name = &sighting.losses[0].shown;
    let destination = if arrival.root == departure.root {
        format!("`{}`", arrival.object.shown(arrival.object.address()))
    } else {
        format!("`{}`", shown_folder(&arrival.root))
    };
    let (message, lack) = match (is_forgotten, arrival.is_imported) {
        (true, true) => return None,
        (true, false) => (
            format!("The next apply creates `{name}` a second time, in {destination}."),
            "no `import` block takes it in there",
        ),
        (false, _) => (
            format!("The next apply destroys `{name}`, which is meant to go to {destination}."),
            "no `removed` block with `destroy = false` lets go of it here",
        ),
    };
    let draft = &mut sighting.draft;
    draft.message = message;
    draft.why = format!("{destination} declares the same object now, but {lack}.");
    (draft.advice, draft.detail) = (ADVICE.into(), "handover".into());
    draft.related.extend(arrival.place.clone());
    if !can_become(&departure.object, &arrival.object, budget) {
        draft.advice +=
            " Keep its arguments as they were, or the apply that imports it may replace it.";
    } else if departure.companions.is_empty() {
        let removal = (!is_forgotten).then_some(departure.removal);
        let import = (!arrival.is_imported).then(|| arrival.import.clone());
        let patches: Option<_> = removal.into_iter().chain(import).collect();
        draft.patches = patches.unwrap_or_default();
    } else {
        draft.advice += &format!(" Do the same for {}.", listed(departure.companions));
    }
    Some(sighting)
}

/// For objects that change their type.
pub fn within_root(scene: &Scene, recreations: &[&Recreation]) -> Option<Vec<FilePatch>> {
    let mut patches = Vec::new();
    for recreation in recreations {
        let pair = Some(recreation.pair).filter(|pair| {
            !pair.is_ambiguous && pair.is_surely_kept && recreation.changes_type()
        })?;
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
        && scene.can_hand_over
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
