//! Finds the folders in which the base has the same faults as the head has elsewhere.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::Change;
use crate::analysis::placing::Placed;
use crate::rules::Rule;

/// So many folders are analysed for this, beyond those that the review has run already.
const MAX_FURTHER_FOLDERS: usize = 20;

/// For each finding, the first of its candidate folders that has its fault as more than a note.
pub fn among<'c>(
    change: &Change,
    new: &[&mut Placed],
    candidates: &'c [Vec<String>],
) -> Vec<Option<&'c String>> {
    let (mut folders, mut rules) = (BTreeSet::new(), BTreeSet::new());
    for (placed, of_finding) in new.iter().zip(candidates) {
        let is_unseen = |folder: &&String| change.compared.binary_search(folder).is_err();
        for folder in of_finding.iter().filter(is_unseen) {
            folders.insert(folder.clone());
            rules.insert(&*placed.finding.rule);
        }
    }
    let mut further = FxHashSet::default();
    if !folders.is_empty() {
        let folders = Vec::from_iter(folders.into_iter().take(MAX_FURTHER_FOLDERS));
        let is_wanted = |rule: &Rule| rules.contains(rule.id);
        let run = (change.base).run_for(&is_wanted, &change.base.prepared(&folders));
        let grave = run.placed.into_iter().filter(Placed::gets_a_comment);
        further.extend(grave.map(|it| it.finding.fingerprint));
    }
    let original_of = |(placed, folders): (&&mut Placed, &'c Vec<String>)| {
        folders.iter().find(|folder| {
            let fingerprint = placed.fingerprint_in(folder);
            change.old_faults.has_grave(&fingerprint) || further.contains(&fingerprint)
        })
    };
    new.iter().zip(candidates).map(original_of).collect()
}
