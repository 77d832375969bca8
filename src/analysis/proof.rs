//! Proves fixes: with the edits applied, the files parse, the finding is gone, no other appears, and no caller
//! gains a cycle. That a value stays the same is shown by the rule, before it proposes the edit.
//!
//! Fixes are tried together, and halved only where that fails, so many findings cost few analyses.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;

use super::placing::Found;
use super::run::{Analyser, Outcome, Root, contained};
use crate::finding::{Edit, Fix, apply_edits};
use crate::terraform::syntax::SourceFile;
use crate::terraform::tree::{FileTree, folder_of};

/// Findings that these analyses of their root do not reach go out with no fix.
const MAX_TRIALS: usize = 48;

pub fn attach_fixes(analyser: &Analyser, base: Option<&Analyser>, outcome: &mut Outcome) {
    let mut by_root = BTreeMap::<String, Vec<&mut Found>>::new();
    for found in outcome.found.iter_mut().filter(|found| !found.candidates.is_empty()) {
        by_root.entry(found.root.clone()).or_default().push(found);
    }
    by_root.into_par_iter().for_each(|(root, mut found)| {
        Prover { analyser, base, roots: &outcome.roots, root: &root, trials: 0 }.prove_all(&mut found);
    });
}

/// The lines that some fixes edit.
#[derive(Default)]
pub struct Taken(BTreeMap<(String, u32), u32>);

impl Taken {
    /// False, and nothing is taken, if the fix overlaps an earlier one.
    pub fn take(&mut self, fix: &Fix) -> bool {
        let overlaps = |edit: &Edit| {
            let before = self.0.range(..=(edit.file.clone(), edit.end_line())).next_back();
            before.is_some_and(|((file, _), end)| *file == edit.file && *end >= edit.line)
        };
        let is_free = !fix.edits.iter().any(overlaps);
        self.0
            .extend(fix.edits.iter().filter(|_| is_free).map(|edit| ((edit.file.clone(), edit.line), edit.end_line())));
        is_free
    }
}

/// The new content of each file that the fixes edit; None if one does not apply.
pub fn apply<'f>(tree: &dyn FileTree, fixes: impl IntoIterator<Item = &'f Fix>) -> Option<BTreeMap<String, Vec<u8>>> {
    let mut by_file = BTreeMap::<&str, Vec<&Edit>>::new();
    for edit in fixes.into_iter().flat_map(|fix| &fix.edits) {
        by_file.entry(&edit.file).or_default().push(edit);
    }
    by_file
        .into_iter()
        .map(|(path, edits)| Some((path.to_owned(), apply_edits(&tree.read(path).ok()?, edits)?)))
        .collect()
}

struct Prover<'a> {
    analyser: &'a Analyser<'a>,
    base: Option<&'a Analyser<'a>>,
    roots: &'a BTreeMap<String, Root>,
    root: &'a str,
    trials: usize,
}

impl Prover<'_> {
    fn prove_all(&mut self, found: &mut [&mut Found]) {
        while self.trials < MAX_TRIALS {
            let mut taken = Taken::default();
            let is_next = |found: &Found, taken: &mut Taken| {
                found.finding.fix.is_none() && found.candidates.first().is_some_and(|fix| taken.take(fix))
            };
            let mut batch: Vec<&mut Found> =
                found.iter_mut().map(|found| &mut **found).filter(|found| is_next(found, &mut taken)).collect();
            if batch.is_empty() {
                return;
            }
            self.prove(&mut batch);
        }
    }

    /// Uses up the first candidate of each.
    fn prove(&mut self, batch: &mut [&mut Found]) {
        if self.trials >= MAX_TRIALS {
            return;
        }
        self.trials += 1;
        let holds = self.holds(batch) == Some(true);
        if holds || batch.len() == 1 {
            for found in batch {
                found.finding.fix = Some(found.candidates.remove(0)).filter(|_| holds);
            }
        } else {
            let (left, right) = batch.split_at_mut(batch.len() / 2);
            self.prove(left);
            self.prove(right);
        }
    }

    fn holds(&self, batch: &[&mut Found]) -> Option<bool> {
        let original = &self.analyser.loader;
        let edited = apply(original.tree, batch.iter().map(|found| &found.candidates[0]))?;
        let files = edited.iter().map(|(path, bytes)| SourceFile::parse(path, bytes).ok().map(Arc::new));
        let loader = original.with_files(files.collect::<Option<_>>()?);

        let after = self.analyser.analyse(&loader, self.root, self.base).ok()?.root;
        let before = &self.roots[self.root];
        let is_mended = batch.iter().all(|found| !after.fingerprints.contains(&found.finding.fingerprint));
        let mut callers = self.roots.iter().filter(|(folder, root)| {
            *folder != self.root && edited.keys().any(|path| root.folders.contains(folder_of(path)))
        });
        let stays_acyclic = |(folder, root): (&String, &Root)| {
            let cycles = contained(folder, || Ok(self.analyser.configure(&loader, folder)?.nodes_in_cycles()));
            cycles.is_ok_and(|cycles| cycles <= root.cycles)
        };
        Some(
            is_mended
                && after.fingerprints.is_subset(&before.fingerprints)
                && after.cycles <= before.cycles
                && callers.all(stays_acyclic),
        )
    }
}
