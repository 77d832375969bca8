//! Who reads what a change touches, beyond the callers of a module: the roots and units that read
//! a file, and those that read another's outputs.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::analyser::Analyser;
use super::containment::contained;
use super::rehearsing::{MAX_HOPS, Questions, RootRehearsal, Stage, published};
use crate::terraform::tree::{UNIT_FILE, file_name, folder_of, with_ancestors};

/// Takes the changed files that are not Terraform's own. It may leave out the folders in `known`.
pub fn of_files(
    base: &Analyser,
    head: &Analyser,
    changed: &[&String],
    known: &BTreeSet<String>,
) -> BTreeSet<String> {
    let changed: Vec<&String> = changed
        .iter()
        .copied()
        .filter(|path| !is_only_for_people(path))
        .collect();
    let mut readers = BTreeSet::new();
    if changed.is_empty() {
        return readers;
    }
    for path in &changed {
        for side in [base, head] {
            let roots = || Ok(side.survey.roots_configured_by(&side.loader, path));
            readers.extend(contained(path, roots).unwrap_or_default());
        }
        if file_name(path) == UNIT_FILE {
            readers.insert(folder_of(path).to_owned());
        }
    }
    // A folder that was listed changes with any file in it.
    let touched = changed.iter().flat_map(|path| with_ancestors(path));
    let touched: BTreeSet<&str> = touched.collect();
    let reads_it = |read: &BTreeSet<String>| read.iter().any(|path| touched.contains(&**path));

    let index = head.index();
    let units: Vec<&String> = index.units().collect();
    let reading = units.into_par_iter().filter(|folder| {
        let unit = head.survey.units.unit(&head.loader, folder);
        let is_copied = || changed.iter().any(|path| folder_of(path) == *folder);
        unit.is_some_and(|unit| reads_it(&unit.read) || is_copied())
    });
    readers.extend(reading.cloned().collect::<Vec<_>>());

    let mut possible = head.with_users(index.possible_readers(&changed));
    possible.retain(|folder| !readers.contains(folder) && !known.contains(folder));
    readers.extend(confirmed(head, possible, |root| reads_it(&root.read)));
    readers
}

fn is_only_for_people(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    matches!(
        name.trim_end_matches(".md"),
        "readme" | "changelog" | "license" | ".terraform.lock.hcl"
    )
}

/// Those that read the outputs of one of these folders, where the change alters them.
pub fn of_outputs(
    base: &Analyser,
    head: &Analyser,
    affected: &BTreeSet<String>,
) -> BTreeSet<String> {
    let (index, mut readers) = (head.index(), BTreeSet::new());
    let may_read = head.with_users(index.state_readers().cloned());
    if (may_read.iter().chain(index.units())).all(|folder| affected.contains(folder)) {
        return readers;
    }
    let mut writers = affected.clone();
    for _ in 0..MAX_HOPS {
        let differs = |folder: &String| outputs_of(base, folder) != outputs_of(head, folder);
        let changed: BTreeSet<String> = writers.into_par_iter().filter(differs).collect();
        if changed.is_empty() {
            break;
        }
        let is_new = |folder: &String| !affected.contains(folder) && !readers.contains(folder);
        let possible = may_read.iter().filter(|it| is_new(it)).cloned().collect();
        writers = confirmed(head, possible, |root| {
            !root.reads_outputs_of.is_disjoint(&changed)
        });
        let depends = |folder: &&String| {
            let unit = head.survey.units.unit(&head.loader, folder);
            let mut folders = unit
                .iter()
                .flat_map(|unit| &unit.dependencies)
                .flat_map(|it| &it.folder);
            is_new(folder) && folders.any(|folder| changed.contains(folder))
        };
        writers.extend(index.units().filter(depends).cloned());
        readers.extend(writers.iter().cloned());
    }
    readers
}

/// What each environment of a root offers to others, in a form that can be compared.
fn outputs_of(side: &Analyser, folder: &str) -> Vec<Option<String>> {
    let Some(root) = side.root(folder) else {
        return Vec::new();
    };
    let shown = |environment| {
        let outputs = &published(side, environment, MAX_HOPS - 1)?.outputs;
        Some(format!("{} {:?}", outputs.to_json(), outputs.ty()))
    };
    root.environments
        .iter()
        .map(|environment| shown(environment))
        .collect()
}

fn confirmed(
    head: &Analyser,
    mut possible: BTreeSet<String>,
    reads: impl Fn(&RootRehearsal) -> bool + Sync,
) -> BTreeSet<String> {
    possible.retain(|folder| !head.options.settings.excludes(folder));
    let stage = Stage::of(head, None).without_inventory();
    let is_reader = |folder: &String| reads(&stage.rehearse(folder, &Questions::default()));
    possible.into_par_iter().filter(is_reader).collect()
}
