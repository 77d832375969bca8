//! Proves fixes: with the edits applied, the files parse, the finding is gone, no other appears, and no caller
//! gains a cycle. That a value stays the same is shown by the rule, before it proposes the edit.
//!
//! Fixes are tried together, and halved only where that fails, so many findings cost few analyses. Each is proved
//! in the root that found it, and then all of them at once in the callers.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::placing::Found;
use super::run::{Analyser, Outcome, Root, contained};
use crate::finding::{Edit, Fix, apply_edits};
use crate::terraform::loader::Loader;
use crate::terraform::syntax::SourceFile;
use crate::terraform::tree::{FileTree, folder_of};

/// Findings that these analyses of their root do not reach go out with no fix.
const MAX_TRIALS: usize = 48;

pub fn attach_fixes(analyser: &Analyser, base: Option<&Analyser>, outcome: &mut Outcome) {
    let prover = Prover {
        analyser,
        base,
        roots: &outcome.roots,
    };
    let mut trials: BTreeMap<&String, usize> = outcome
        .roots
        .keys()
        .map(|root| (root, MAX_TRIALS))
        .collect();
    let mut open: Vec<&mut Found> = outcome
        .found
        .iter_mut()
        .filter(|found| !found.candidates.is_empty())
        .collect();
    open.sort_by(|a, b| a.root.cmp(&b.root));
    while !open.is_empty() {
        let by_root = open.chunk_by_mut(|a, b| a.root == b.root);
        let by_root: Vec<_> = by_root
            .map(|found| (trials[&found[0].root], found))
            .collect();
        let left: Vec<_> = by_root
            .into_par_iter()
            .map(|(left, found)| prover.prove_all(found, left))
            .collect();
        trials.extend(left);
        open = prover.refused_by_callers(open);
        open.iter_mut().for_each(|found| found.finding.fix = None);
    }
}

/// The lines that some fixes edit.
#[derive(Default)]
pub struct Taken(BTreeMap<(String, u32), u32>);

impl Taken {
    /// False, and nothing is taken, if the fix overlaps an earlier one.
    pub fn take(&mut self, fix: &Fix) -> bool {
        let overlaps = |edit: &Edit| {
            let before = self
                .0
                .range(..=(edit.file.clone(), edit.end_line()))
                .next_back();
            before.is_some_and(|((file, _), end)| *file == edit.file && *end >= edit.line)
        };
        let is_free = !fix.edits.iter().any(overlaps);
        self.0.extend(
            fix.edits
                .iter()
                .filter(|_| is_free)
                .map(|edit| ((edit.file.clone(), edit.line), edit.end_line())),
        );
        is_free
    }
}

/// The new content of each file that the fixes edit; None if one does not apply.
pub fn apply<'f>(
    tree: &dyn FileTree,
    fixes: impl IntoIterator<Item = &'f Fix>,
) -> Option<BTreeMap<String, Vec<u8>>> {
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
}

/// A root's folder, and what it was like before any fix.
type Before<'a> = (&'a String, &'a Root);

#[derive(PartialEq)]
enum Verdict {
    Holds,
    ClosesCycle,
    Fails,
}

impl<'a> Prover<'a> {
    /// Takes the findings of one root. Returns that root, and the trials that it has left.
    fn prove_all(&self, found: &mut [&mut Found], mut trials: usize) -> (&'a String, usize) {
        let root = self
            .roots
            .get_key_value(&found[0].root)
            .expect("a root has found it");
        while trials > 0 {
            let mut taken = Taken::default();
            let is_next = |found: &Found, taken: &mut Taken| {
                found.finding.fix.is_none()
                    && found.candidates.first().is_some_and(|fix| taken.take(fix))
            };
            let batch: Vec<&mut Found> = found
                .iter_mut()
                .map(|found| &mut **found)
                .filter(|found| is_next(found, &mut taken))
                .collect();
            if batch.is_empty() {
                break;
            }
            self.prove(root, batch, &mut trials);
        }
        (root.0, trials)
    }

    /// Uses up the first candidate of each.
    fn prove(&self, root: Before, mut batch: Vec<&mut Found>, trials: &mut usize) {
        if *trials == 0 || batch.is_empty() {
            return;
        }
        *trials -= 1;
        let verdict = self.verdict(root, &batch).unwrap_or(Verdict::Fails);
        if verdict == Verdict::Holds || batch.len() == 1 {
            for found in batch {
                found.finding.fix =
                    Some(found.candidates.remove(0)).filter(|_| verdict == Verdict::Holds);
            }
            return;
        }
        if verdict == Verdict::ClosesCycle {
            // The order alone costs far less than the rules, so it is asked first which fixes to give up.
            let fixes: Vec<(usize, &Fix)> = batch
                .iter()
                .map(|found| &found.candidates[0])
                .enumerate()
                .collect();
            let culprits = self.closing_cycles(&fixes, &[root], &mut { MAX_TRIALS });
            for at in culprits.iter().rev() {
                batch.remove(*at).candidates.remove(0);
            }
            if !culprits.is_empty() {
                return self.prove(root, batch, trials);
            }
        }
        let right = batch.split_off(batch.len() / 2);
        self.prove(root, batch, trials);
        self.prove(root, right, trials);
    }

    fn verdict(&self, (folder, before): Before, batch: &[&mut Found]) -> Option<Verdict> {
        let loader = self.edited(batch.iter().map(|found| &found.candidates[0]))?;
        let judge = || {
            let config = self.analyser.configure(&loader, folder)?;
            if config.nodes_in_cycles() > before.cycles {
                return Ok(Verdict::ClosesCycle);
            }
            let after = self
                .analyser
                .apply_rules(&config, self.base)
                .root
                .fingerprints;
            let is_mended = batch
                .iter()
                .all(|found| !after.contains(&found.finding.fingerprint));
            Ok(if is_mended && after.is_subset(&before.fingerprints) {
                Verdict::Holds
            } else {
                Verdict::Fails
            })
        };
        contained(folder, judge).ok()
    }

    /// Those whose fix holds in its own root, but closes a cycle in another that has the edited module in it.
    fn refused_by_callers<'f>(&self, mut found: Vec<&'f mut Found>) -> Vec<&'f mut Found> {
        let mut callers = FxHashMap::<&str, Vec<Before>>::default();
        for (folder, root) in self.roots {
            root.folders
                .iter()
                .for_each(|inner| callers.entry(inner).or_default().push((folder, root)));
        }
        let callers_of = |edit: &Edit| callers.get(folder_of(&edit.file)).into_iter().flatten();
        let mut unchecked: Vec<(usize, &Fix)> = Vec::new();
        for (at, found) in found.iter().enumerate() {
            let is_called =
                |edit: &Edit| callers_of(edit).any(|(caller, _)| **caller != found.root);
            unchecked.extend(
                found
                    .finding
                    .fix
                    .iter()
                    .filter(|fix| fix.edits.iter().any(is_called))
                    .map(|fix| (at, fix)),
            );
        }

        let mut refused = FxHashSet::default();
        while !unchecked.is_empty() {
            let mut taken = Taken::default();
            let together: Vec<_> = unchecked
                .extract_if(.., |(_, fix)| taken.take(fix))
                .collect();
            let edits = together.iter().flat_map(|(_, fix)| &fix.edits);
            let one_a_folder: BTreeMap<&str, &Edit> =
                edits.map(|edit| (folder_of(&edit.file), edit)).collect();
            let roots: BTreeMap<_, _> = one_a_folder
                .into_values()
                .flat_map(callers_of)
                .copied()
                .collect();
            refused.extend(
                self.closing_cycles(&together, &Vec::from_iter(roots), &mut { MAX_TRIALS * 4 }),
            );
        }
        let mut positions = 0..;
        found.retain(|_| positions.next().is_some_and(|at| refused.contains(&at)));
        found
    }

    /// The numbers of the fixes that alone close a cycle in one of the roots, and of those that the trials leave in doubt.
    fn closing_cycles(
        &self,
        fixes: &[(usize, &Fix)],
        roots: &[Before],
        trials: &mut usize,
    ) -> Vec<usize> {
        let all = || fixes.iter().map(|(number, _)| *number).collect();
        let Some(left) = trials.checked_sub(1) else {
            return all();
        };
        *trials = left;
        let loader = self.edited(fixes.iter().map(|(_, fix)| *fix));
        let gains_cycle = |(folder, before): &Before| {
            let Some(loader) = &loader else { return true };
            let cycles = contained(folder, || {
                Ok(self.analyser.configure(loader, folder)?.nodes_in_cycles())
            });
            !cycles.is_ok_and(|cycles| cycles <= before.cycles)
        };
        let failing: Vec<Before> = roots.par_iter().copied().filter(gains_cycle).collect();
        match fixes.len() {
            _ if failing.is_empty() => Vec::new(),
            1 => all(),
            count => fixes
                .chunks(count.div_ceil(2))
                .flat_map(|half| self.closing_cycles(half, &failing, trials))
                .collect(),
        }
    }

    /// None if the fixes do not apply, or a file no longer parses.
    fn edited<'f>(&self, fixes: impl IntoIterator<Item = &'f Fix>) -> Option<Loader<'a>> {
        let original = &self.analyser.loader;
        let parse =
            |(path, bytes): (String, Vec<u8>)| SourceFile::parse(&path, &bytes).ok().map(Arc::new);
        Some(
            original.with_files(
                apply(original.tree, fixes)?
                    .into_par_iter()
                    .map(parse)
                    .collect::<Option<_>>()?,
            ),
        )
    }
}
