//! What two environments both lay claim to: an object, or a state.
//!
//! The roots of a run are held against each other. A review runs only what a change affects, so
//! what is new there is also held against the roots around it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::root::RootRehearsal;
use super::stage::{Stage, input_from, premises};
use super::states::{MAX_HOPS, Neighbours};
use super::supplies::Supplies;
use crate::analysis::analyser::Analyser;
use crate::analysis::containment::contained;
use crate::analysis::placing::place_in_files;
use crate::environments::{self, Environment, Kind, StatePlace, may_be_applied, stages};
use crate::plan;
use crate::rules::FileDraft;
use crate::rules::competing_owners::holdings::{self, Holding};
use crate::rules::competing_owners::{RULE, states};
use crate::rules::rehearsed::{Basis, Inventory, Scene};
use crate::terraform::once_map::OnceMap;
use crate::terraform::program::{ModuleInstance, Program};
use crate::terraform::tree::{folder_of, is_input_file, is_terraform_file};

/// The most roots that a review rehearses for this alone.
const MAX_OTHER_ROOTS: usize = 16;
/// The most new names that the files of a neighbour are searched for.
const MAX_SEARCHED_NAMES: usize = 32;
/// Where more roots spell the same state, something that we do not see tells them apart.
const MAX_SHARERS: usize = 3;

/// A draft, and the roots that have a part in it.
type Shared = (FileDraft, Vec<String>);

/// Gives each finding to all of its roots, so that a review compares all of them with the base.
pub fn add_to(stage: Stage, rehearsals: &mut BTreeMap<String, RootRehearsal>) {
    let settings = stage.analyser.options.settings;
    if !stage.runs(&RULE) {
        return;
    }
    let mut all = of_objects(stage, rehearsals);
    all.extend(of_states(stage, rehearsals));
    for (draft, roots) in all {
        for root in BTreeSet::from_iter(roots) {
            if let Some(rehearsal) = rehearsals.get_mut(&root) {
                let placed = place_in_files(&root, &RULE, draft.clone(), settings);
                rehearsal.placed.extend(placed);
            }
        }
    }
}

fn of_objects(stage: Stage, rehearsals: &BTreeMap<String, RootRehearsal>) -> Vec<Shared> {
    let further = held_around(stage, rehearsals);
    let own = rehearsals.values().flat_map(|it| &it.holdings);
    let (mut groups, mut positions) = (Vec::<Vec<&Holding>>::new(), FxHashMap::default());
    for holding in own.chain(&further) {
        let position = *positions.entry(holding.digest).or_insert(groups.len());
        groups.resize_with(groups.len().max(position + 1), Vec::new);
        groups[position].push(holding);
    }
    let states = OnceMap::default();
    let together =
        |one: &Holding, other: &Holding| exist_together(stage.analyser, &states, [one, other]);
    let contested = groups.into_iter().filter(|same| same.len() > 1);
    Vec::from_iter(contested.flat_map(|same| holdings::check(same, &together)))
}

/// What unaffected roots hold of the things that a change newly claims.
fn held_around(stage: Stage, rehearsals: &BTreeMap<String, RootRehearsal>) -> Vec<Holding> {
    let Some(base) = stage.base else {
        return Vec::new();
    };
    let head = stage.analyser;
    let holders = Vec::from_iter(rehearsals.iter().filter(|(_, it)| !it.holdings.is_empty()));
    let may_compete =
        |folder: &String| !rehearsals.contains_key(folder) && is_deployed(head, folder);
    let new_in = |(folder, rehearsal): &(&String, &'_ RootRehearsal)| {
        let modules = rehearsal.holdings.iter().map(|it| it.module().to_owned());
        let users = head.with_users(BTreeSet::from_iter(modules));
        if !users.iter().chain(siblings(head, folder)).any(may_compete) {
            return Vec::new();
        }
        let old = FxHashSet::from_iter(held_by(base, folder).iter().map(|it| it.digest));
        let new = rehearsal
            .holdings
            .iter()
            .filter(|it| !old.contains(&it.digest));
        new.cloned().collect()
    };
    let new: Vec<Holding> = holders.par_iter().flat_map_iter(new_in).collect();

    let modules = BTreeSet::from_iter(new.iter().map(|it| it.module().to_owned()));
    let roots = BTreeSet::from_iter(new.iter().map(|it| &it.root));
    let names = BTreeSet::from_iter(new.iter().map(|it| &*it.name));
    let names = Vec::from_iter(names.into_iter().take(MAX_SEARCHED_NAMES));
    let mut near = BTreeSet::new();
    for root in roots {
        let is_other_stage = |other: &str| stages(other) != stages(root);
        let siblings = siblings(head, root).filter(|it| !rehearsals.contains_key(*it));
        near.extend(
            siblings
                .filter(|it| is_other_stage(it) || spells_any(head, it, &names))
                .cloned(),
        );
    }
    let users = head.with_users(modules);
    let others = users.iter().chain(near.difference(&users));
    let others = Vec::from_iter(others.filter(|it| may_compete(it)).take(MAX_OTHER_ROOTS));
    let wanted = FxHashSet::from_iter(new.iter().map(|it| it.digest));
    let held = others.par_iter().flat_map_iter(|it| held_by(head, it));
    held.filter(|it| wanted.contains(&it.digest)).collect()
}

/// The folders whose path differs in one name, as `prod/app` does from `test/app` and `prod/db`.
fn siblings<'a>(analyser: &'a Analyser, folder: &'a str) -> impl Iterator<Item = &'a String> {
    analyser.index().possible_roots().filter(move |other| {
        let names = || folder.split('/').zip(other.split('/'));
        folder.split('/').count() == other.split('/').count()
            && names().filter(|(own, others)| own != others).count() == 1
    })
}

fn spells_any(analyser: &Analyser, folder: &str, names: &[&str]) -> bool {
    let tree = analyser.loader.tree;
    let files = tree.files();
    let start = files.partition_point(|file| *file.path < *folder);
    let below = files[start..]
        .iter()
        .take_while(|it| it.path.starts_with(folder));
    let is_read = |path: &str| is_terraform_file(path) || is_input_file(path);
    let mut own = below.filter(|it| folder_of(&it.path) == folder && is_read(&it.path));
    own.any(|file| {
        let bytes = tree.read(&file.path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        names.iter().any(|name| text.contains(name))
    })
}

fn is_deployed(analyser: &Analyser, folder: &str) -> bool {
    let root = analyser.root(folder);
    may_be_applied(folder)
        && !analyser.options.settings.excludes(folder)
        && root.is_some_and(|it| matches!(it.kind, Kind::Once | Kind::Many))
}

/// The holdings of a root that is not rehearsed otherwise.
fn held_by(analyser: &Analyser, folder: &str) -> Vec<Holding> {
    let stage = Stage::of(analyser, None);
    let in_environment = |environment: &Environment| {
        let is_current = |it: &Program| !it.module(ModuleInstance::ROOT).versions.is_legacy;
        let Some(program) = stage.program_of(environment)?.filter(is_current) else {
            return Ok(Vec::new());
        };
        let neighbours = Neighbours::new(analyser, environment, MAX_HOPS);
        let inputs = neighbours.inputs(stage);
        let input = |variable: &_| input_from(&inputs, variable);
        let supplies = Supplies::new(analyser, environment);
        let is_supplied = |path: &str| supplies.reach(path);
        let premises = premises(stage.loader, environment, &input, &is_supplied, &neighbours);
        let instances = plan::inventory(&program, &premises);
        let scene = Scene {
            program: &program,
            rehearsed: &instances.rehearsed,
            tree: stage.loader.tree,
            basis: Basis::Environment {
                name: &environment.name,
                inputs: &inputs,
            },
            folder,
            unit: environment.unit.as_deref(),
        };
        Ok(holdings::of(&Inventory::new(scene, &instances)))
    };
    let root = analyser.root(folder);
    let environments = root.iter().flat_map(|root| &root.environments);
    // After one that passes a limit, the others would most likely pass it too.
    let held = environments.map_while(|it| contained(folder, || in_environment(it)).ok());
    held.flatten().collect()
}

/// Whether both environments are deployed, and neither is only an alternative to the other.
fn exist_together(
    analyser: &Analyser,
    states: &OnceMap<String, Arc<[StatePlace]>>,
    holdings: [&Holding; 2],
) -> bool {
    let environment_of = |holding: &Holding| -> Option<Arc<Environment>> {
        let root = analyser.root(&holding.root)?;
        let found = (root.environments.iter()).find(|it| it.name == holding.environment)?;
        let is_idle = (found.unit.as_ref()).is_some_and(|it| it.is_skipped || it.is_template);
        let is_real = is_deployed(analyser, &holding.root) && root.is_one_of_a_kind(found);
        // A local stage mostly runs against an emulator.
        let is_emulated = stages(&found.name).contains("local");
        (is_real && !is_idle && !is_emulated).then(|| found.clone())
    };
    let [Some(one), Some(other)] = holdings.map(environment_of) else {
        return false;
    };
    let [own_stages, other_stages] = [&one, &other].map(|it| stages(&it.name));
    if !own_stages.is_empty() && !other_stages.is_empty() && own_stages != other_stages {
        return true;
    }
    if one.root == other.root {
        return one.workspace.is_some()
            && other.workspace.is_some()
            && one.workspace != other.workspace;
    }
    let [own, others] = [&one, &other]
        .map(|it| states.get(it.root.clone(), || states_of(analyser, &it.root).into()));
    let is_shared = own
        .iter()
        .any(|a| others.iter().any(|b| a.address == b.address));
    !own.is_empty() && !others.is_empty() && !is_shared
}

fn states_of(analyser: &Analyser, folder: &str) -> Vec<StatePlace> {
    let find = || Ok(analyser.survey.state_places(&analyser.loader, folder));
    contained(folder, find).unwrap_or_default()
}

fn of_states(stage: Stage, rehearsals: &BTreeMap<String, RootRehearsal>) -> Vec<Shared> {
    let head = stage.analyser;
    let mut all = Vec::from_iter(rehearsals.keys().flat_map(|it| states_of(head, it)));
    if let Some(base) = stage.base {
        let old = rehearsals.keys().flat_map(|it| states_of(base, it));
        let old = BTreeSet::from_iter(old.map(|it| (it.folder, it.address)));
        let is_new = |it: &&StatePlace| !old.contains(&(it.folder.clone(), it.address.clone()));
        let new = BTreeSet::from_iter(all.iter().filter(is_new).map(|it| it.address.clone()));
        if !new.is_empty() {
            let others = head
                .index()
                .possible_roots()
                .filter(|it| !rehearsals.contains_key(*it));
            let others = others.flat_map(|it| states_of(head, it));
            all.extend(others.filter(|it| new.contains(&it.address)));
        }
    }
    all.sort_by(|a, b| (&a.address, &a.folder, &a.file).cmp(&(&b.address, &b.folder, &b.file)));
    let overrides = OnceLock::new();
    let overrides = || overrides.get_or_init(|| environments::state_overrides(head.loader.tree));
    let mut drafts = Vec::new();
    for same in all.chunk_by(|a, b| a.address == b.address) {
        if !(2..=MAX_SHARERS).contains(&same.len()) {
            continue;
        }
        let mut same = Vec::from_iter(same.iter().filter(|it| !overrides().may_move(it)));
        // Two files of one root may be two ways to one deployment, with other credentials.
        same.dedup_by(|a, b| a.folder == b.folder && stages(&a.label) == stages(&b.label));
        let roots = Vec::from_iter(same.iter().map(|it| it.folder.clone()));
        let found = states::check(&head.loader, &same).into_iter();
        drafts.extend(found.map(|draft| (draft, roots.clone())));
    }
    drafts
}
