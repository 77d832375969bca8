//! Proves fixes: with the edits applied, the files parse, the finding is gone, no other appears,
//! and no caller gains a cycle. That a value stays the same is shown by the rule, before it
//! proposes the edit.
//!
//! Fixes are tried together, and halved only where that fails, so many findings cost few analyses.
//! Each is proved in the root that found it, and then all of them at once in the callers.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::analyser::{Analyser, RootSummary};
use super::containment::contained;
use super::placing::Placed;
use super::rehearsing::{Questions, Stage};
use crate::environments::terragrunt::Units;
use crate::finding::{Edit, Fix, apply_edits};
use crate::terraform::budget::BASE_STEPS;
use crate::terraform::loader::Loader;
use crate::terraform::syntax::SourceFile;
use crate::terraform::tree::{FileTree, folder_of};

/// Findings that so many analyses of their root do not reach go out with no fix.
const MAX_TRIALS: usize = 48;
/// A search for cycles runs no rules, so the one in all the callers can afford more.
const MAX_TRIALS_IN_CALLERS: usize = MAX_TRIALS * 4;

/// Gives each finding the first of its candidates that is proved.
pub fn attach_fixes(
    analyser: &Analyser,
    base: Option<&Analyser>,
    placed: &mut [Placed],
    roots: &BTreeMap<String, RootSummary>,
) {
    let prover = Prover {
        analyser,
        base,
        roots,
    };
    let mut trials_left: BTreeMap<&String, usize> = roots
        .iter()
        .map(|(folder, root)| (folder, trials_for(root)))
        .collect();
    let mut open: Vec<&mut Placed> = placed
        .iter_mut()
        .filter(|placed| !placed.candidates.is_empty())
        .collect();
    open.sort_by(|a, b| a.root.cmp(&b.root));
    while !open.is_empty() {
        let by_root: Vec<_> = open.chunk_by_mut(|a, b| a.root == b.root).collect();
        let prove = |of_root: &mut [&mut Placed]| {
            let root = roots
                .get_key_value(&of_root[0].root)
                .expect("a root has found it");
            (
                root.0,
                prover.prove_in_root(root, of_root, trials_left[root.0]),
            )
        };
        let left: Vec<_> = by_root.into_par_iter().map(prove).collect();
        trials_left.extend(left);

        // Those that a caller refuses go round again, with their next candidates.
        open = prover.refused_by_callers(open);
        for placed in &mut open {
            placed.finding.fix = None;
        }
    }
}

/// Each trial costs what the root's own analysis did, so a costly root gets fewer.
fn trials_for(root: &RootSummary) -> usize {
    ((BASE_STEPS / root.steps.max(1)) as usize).clamp(1, MAX_TRIALS)
}

/// The lines that some fixes edit: for each file and first line, the last line.
#[derive(Default)]
pub struct TakenLines(BTreeMap<(String, u32), u32>);

impl TakenLines {
    /// Takes a fix's lines, unless one of them is taken already.
    pub fn take(&mut self, fix: &Fix) -> bool {
        let overlaps = |edit: &Edit| {
            let before = self
                .0
                .range(..=(edit.file.clone(), edit.end_line()))
                .next_back();
            before.is_some_and(|((file, _), last)| *file == edit.file && *last >= edit.line)
        };
        if fix.edits.iter().any(overlaps) {
            return false;
        }
        self.0.extend(
            fix.edits
                .iter()
                .map(|edit| ((edit.file.clone(), edit.line), edit.end_line())),
        );
        true
    }
}

/// The new content of each file that the fixes edit. `None` if one does not apply.
pub fn apply<'f>(
    tree: &dyn FileTree,
    fixes: impl IntoIterator<Item = &'f Fix>,
) -> Option<BTreeMap<String, Vec<u8>>> {
    let mut by_file = BTreeMap::<&str, Vec<&Edit>>::new();
    for edit in fixes.into_iter().flat_map(|fix| &fix.edits) {
        by_file.entry(&edit.file).or_default().push(edit);
    }
    let edited = |(path, edits): (&str, Vec<&Edit>)| {
        Some((path.to_owned(), apply_edits(&tree.read(path).ok()?, edits)?))
    };
    by_file.into_iter().map(edited).collect()
}

struct Prover<'a> {
    analyser: &'a Analyser<'a>,
    base: Option<&'a Analyser<'a>>,
    roots: &'a BTreeMap<String, RootSummary>,
}

/// A root's folder, and what it was like before any fix.
type Root<'a> = (&'a String, &'a RootSummary);

/// A fix, with the position of its finding in the list at hand.
type NumberedFix<'f> = (usize, &'f Fix);

/// How an analysis with some fixes applied comes out.
#[derive(PartialEq)]
enum Trial {
    Passes,
    ClosesCycle,
    Fails,
}

impl<'a> Prover<'a> {
    /// Takes the findings of one root, and returns how many trials that root has left.
    fn prove_in_root(&self, root: Root, all: &mut [&mut Placed], mut trials: usize) -> usize {
        while trials > 0 {
            let (mut taken, mut batch) = (TakenLines::default(), Vec::new());
            for placed in all.iter_mut().filter(|placed| placed.finding.fix.is_none()) {
                if placed.candidates.first().is_some_and(|fix| taken.take(fix)) {
                    batch.push(&mut **placed);
                }
            }
            if batch.is_empty() {
                break;
            }
            self.prove_batch(root, batch, &mut trials);
        }
        trials
    }

    /// Uses up the first candidate of each finding.
    fn prove_batch(&self, root: Root, mut batch: Vec<&mut Placed>, trials: &mut usize) {
        if *trials == 0 || batch.is_empty() {
            return;
        }
        *trials -= 1;
        let trial = self.trial(root, &batch);
        if trial == Trial::Passes || batch.len() == 1 {
            for placed in batch {
                let tried = placed.candidates.remove(0);
                if trial == Trial::Passes {
                    placed.finding.fix = Some(tried);
                }
            }
            return;
        }
        if trial == Trial::ClosesCycle {
            // The order alone costs far less than the rules, so it is asked which fixes to give up.
            let fixes: Vec<NumberedFix> = batch
                .iter()
                .map(|placed| &placed.candidates[0])
                .enumerate()
                .collect();
            let mut cheap_trials = MAX_TRIALS;
            let culprits = self.closing_cycles(&fixes, &[root], &mut cheap_trials);
            for position in culprits.iter().rev() {
                batch.remove(*position).candidates.remove(0);
            }
            if !culprits.is_empty() {
                return self.prove_batch(root, batch, trials);
            }
        }
        let second_half = batch.split_off(batch.len() / 2);
        self.prove_batch(root, batch, trials);
        self.prove_batch(root, second_half, trials);
    }

    fn trial(&self, (folder, before): Root, batch: &[&mut Placed]) -> Trial {
        let Some(loader) = edited(
            &self.analyser.loader,
            batch.iter().map(|placed| &placed.candidates[0]),
        ) else {
            return Trial::Fails;
        };
        let judge = || {
            let program = self.analyser.program(&loader, folder)?;
            if program.graph().nodes_in_cycles() > before.nodes_in_cycles {
                return Ok(Trial::ClosesCycle);
            }
            let mut after = self
                .analyser
                .apply_rules(&program, self.base)
                .summary
                .fingerprints;
            let stage = Stage {
                loader: &loader,
                units: &Units::default(),
                ..Stage::of(self.analyser, self.base)
            };
            let failures = stage.rehearse(folder, &Questions::default()).placed;
            after.extend(
                failures
                    .into_iter()
                    .map(|placed| placed.finding.fingerprint),
            );
            let are_mended = batch
                .iter()
                .all(|placed| !after.contains(&placed.finding.fingerprint));
            Ok(if are_mended && after.is_subset(&before.fingerprints) {
                Trial::Passes
            } else {
                Trial::Fails
            })
        };
        contained(folder, judge).unwrap_or(Trial::Fails)
    }

    /// Those whose fix holds in its own root, but closes a cycle in another with the edited module.
    fn refused_by_callers<'f>(&self, all: Vec<&'f mut Placed>) -> Vec<&'f mut Placed> {
        let mut roots_by_module = FxHashMap::<&str, Vec<Root>>::default();
        for root in self.roots {
            for module in &root.1.folders {
                roots_by_module.entry(module).or_default().push(root);
            }
        }
        let roots_with = |module: &str| roots_by_module.get(module).into_iter().flatten().copied();

        let mut unchecked: Vec<NumberedFix> = Vec::new();
        for (position, placed) in all.iter().enumerate() {
            let is_in_another_root = |edit: &Edit| {
                roots_with(folder_of(&edit.file)).any(|(root, _)| *root != placed.root)
            };
            if let Some(fix) = &placed.finding.fix
                && fix.edits.iter().any(is_in_another_root)
            {
                unchecked.push((position, fix));
            }
        }

        let mut refused = FxHashSet::default();
        while !unchecked.is_empty() {
            let mut taken = TakenLines::default();
            let together: Vec<NumberedFix> = unchecked
                .extract_if(.., |(_, fix)| taken.take(fix))
                .collect();
            let edits = together.iter().flat_map(|(_, fix)| &fix.edits);
            let modules: FxHashSet<&str> = edits.map(|edit| folder_of(&edit.file)).collect();
            let roots: BTreeMap<_, _> = modules.into_iter().flat_map(roots_with).collect();
            let mut trials = MAX_TRIALS_IN_CALLERS;
            refused.extend(self.closing_cycles(&together, &Vec::from_iter(roots), &mut trials));
        }
        let numbered = all.into_iter().enumerate();
        numbered
            .filter(|(position, _)| refused.contains(position))
            .map(|(_, placed)| placed)
            .collect()
    }

    /// The numbers of the fixes that alone close a cycle in one of the roots, and of those that the
    /// trials leave in doubt.
    fn closing_cycles(
        &self,
        fixes: &[NumberedFix],
        roots: &[Root],
        trials: &mut usize,
    ) -> Vec<usize> {
        let all_of_them = || fixes.iter().map(|(number, _)| *number).collect();
        if *trials == 0 {
            return all_of_them();
        }
        *trials -= 1;
        let loader = edited(&self.analyser.loader, fixes.iter().map(|(_, fix)| *fix));
        let gains_a_cycle = |(folder, before): &Root| {
            let Some(loader) = &loader else { return true };
            let after = contained(folder, || {
                Ok(self
                    .analyser
                    .program(loader, folder)?
                    .graph()
                    .nodes_in_cycles())
            });
            !after.is_ok_and(|after| after <= before.nodes_in_cycles)
        };
        let failing: Vec<Root> = roots.par_iter().copied().filter(gains_a_cycle).collect();
        if failing.is_empty() {
            Vec::new()
        } else if fixes.len() == 1 {
            all_of_them()
        } else {
            let halves = fixes.chunks(fixes.len().div_ceil(2));
            halves
                .flat_map(|half| self.closing_cycles(half, &failing, trials))
                .collect()
        }
    }
}

/// `None` if the fixes do not apply, or a file no longer parses.
pub fn edited<'a, 'f>(
    original: &'a Loader<'a>,
    fixes: impl IntoIterator<Item = &'f Fix>,
) -> Option<Loader<'a>> {
    let parse =
        |(path, bytes): (String, Vec<u8>)| SourceFile::parse(&path, &bytes).ok().map(Arc::new);
    let files: Option<Vec<_>> = apply(original.tree, fixes)?
        .into_par_iter()
        .map(parse)
        .collect();
    Some(original.with_files(files?))
}
