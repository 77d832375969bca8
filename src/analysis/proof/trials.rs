//! Analyses roots with some fixes applied, and compares each with what it was.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::hazards::Alteration;
use super::reach::differ_only_in_order;
use super::sifting::{self, Verdict};
use super::suspects;
use crate::analysis::analyser::{Analyser, RootSummary};
use crate::analysis::containment::contained;
use crate::analysis::editing::{TakenLines, edited};
use crate::analysis::placing::Placed;
use crate::analysis::rehearsing::{Questions, Stage};
use crate::environments::terragrunt::Units;
use crate::finding::{Fix, Skipped};
use crate::rules::{self, Check, FixChanges, Rule};
use crate::terraform::budget::BASE_STEPS;
use crate::terraform::loader::Loader;
use crate::terraform::once_map::OnceMap;
use crate::terraform::tree::{folder_of, is_terraform_file};

/// Each trial costs what the root's own analysis did, so a costly root gets fewer. The fixes that
/// its trials do not clear are left out.
const MIN_TRIALS: u64 = 8;
const MAX_TRIALS: u64 = 256;
const TRIALS_IF_COST_IS_UNKNOWN: u64 = 32;

/// Whether a root's plans, with these files, lose no object that they keep without the fixes.
pub type LosesNoMore<'a> = &'a (dyn Fn(&str, &Loader) -> bool + Sync);

/// A finding's candidate.
pub struct Attempt<'p> {
    /// With its links.
    pub fix: Fix,
    /// The root that found it.
    pub root: &'p str,
    pub fingerprint: &'p str,
    /// The addresses, within their modules, of the blocks that it finds to be read too early.
    pub early_reads: Vec<&'p str>,
    pub changes: FixChanges,
}

/// How far a trial goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Depth {
    /// It costs far less, and covers all that a further order can do.
    Hazards,
    /// The hazards, then every rule in every environment, and the plan.
    Rules,
}

/// An attempt by its position, and how far to try it in the root at hand.
type Entry = (usize, Depth);
pub type ByRoot = BTreeMap<String, Vec<Entry>>;

/// An attempt with its position.
#[derive(Clone, Copy)]
struct Numbered<'t> {
    number: usize,
    attempt: &'t Attempt<'t>,
}

impl PartialEq for Numbered<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.number == other.number
    }
}

pub struct Trials<'a> {
    analyser: &'a Analyser<'a>,
    base: Option<&'a Analyser<'a>>,
    loses_no_more: LosesNoMore<'a>,
    roots: &'a BTreeMap<String, RootSummary>,
    made: OnceMap<(String, Depth), Arc<AtomicU64>>,
    /// What a root has with no fix, where `roots` does not tell: of one rule, or of all.
    unfixed: OnceMap<(String, Option<&'static str>), Arc<[Placed]>>,
}

/// The files with some fixes applied.
struct Edited<'a> {
    loader: Loader<'a>,
    units: Units,
}

impl<'a> Trials<'a> {
    pub fn new(
        analyser: &'a Analyser<'a>,
        base: Option<&'a Analyser<'a>>,
        loses_no_more: LosesNoMore<'a>,
        roots: &'a BTreeMap<String, RootSummary>,
    ) -> Self {
        Self {
            analyser,
            base,
            loses_no_more,
            roots,
            made: OnceMap::default(),
            unfixed: OnceMap::default(),
        }
    }

    /// The positions of the attempts that one of the roots refuses.
    pub fn refused(&self, attempts: &[Attempt], by_root: ByRoot) -> FxHashSet<usize> {
        // The callers of one module get the same fixes, and so can share the edited files.
        let mut by_entries = BTreeMap::<Vec<Entry>, Vec<String>>::new();
        for (root, entries) in by_root {
            by_entries.entry(entries).or_default().push(root);
        }
        let try_all = |(mut entries, roots): (Vec<Entry>, Vec<String>)| {
            // Those that need the rules come first, so that few batches do.
            entries.sort_by_key(|(_, depth)| Reverse(*depth));
            let mut refused = Vec::new();
            while !entries.is_empty() {
                let mut taken = TakenLines::default();
                let fits = |(number, _): &mut Entry| taken.take(&attempts[*number].fix);
                let apart = Vec::from_iter(entries.extract_if(.., fits));
                let depth = apart.iter().map(|(_, depth)| *depth).max();
                let batch = Vec::from_iter(apart.into_iter().map(|(number, _)| Numbered {
                    number,
                    attempt: &attempts[number],
                }));
                refused.extend(self.refused_in(&roots, batch, depth.unwrap_or(Depth::Rules)));
            }
            refused
        };
        let groups = Vec::from_iter(by_entries).into_par_iter().with_max_len(1);
        groups.flat_map_iter(try_all).collect()
    }

    /// Takes fixes that are equal or do not overlap.
    fn refused_in(&self, roots: &[String], mut batch: Vec<Numbered>, depth: Depth) -> Vec<usize> {
        let files = self.edit(&batch);
        let try_in = |root: &String| self.verdict(root, &batch, files.as_ref(), depth);
        let verdicts: Vec<_> = roots.par_iter().with_max_len(1).map(try_in).collect();
        let mut refused = Vec::new();
        for (root, verdict) in roots.iter().zip(verdicts) {
            // What one root refuses, the next need not try.
            let still_holds = refused.is_empty() || matches!(verdict, Verdict::Passes);
            let mut first = Some(verdict).filter(|_| still_holds);
            let culprits = sifting::refused(&batch, |part| {
                first
                    .take()
                    .unwrap_or_else(|| self.try_out(root, part, depth))
            });
            batch.retain(|it| !culprits.contains(it));
            refused.extend(culprits.iter().map(|it| it.number));
        }
        refused
    }

    fn try_out<'t>(
        &self,
        folder: &str,
        batch: &[Numbered<'t>],
        depth: Depth,
    ) -> Verdict<Numbered<'t>> {
        let files = self.has_trial_left(folder, depth).then(|| self.edit(batch));
        self.verdict(folder, batch, files.flatten().as_ref(), depth)
    }

    fn trials_made(&self, folder: &str, depth: Depth) -> Arc<AtomicU64> {
        self.made.get((folder.to_owned(), depth), Arc::default)
    }

    fn has_trial_left(&self, folder: &str, depth: Depth) -> bool {
        let allowed = self
            .roots
            .get(folder)
            .map_or(TRIALS_IF_COST_IS_UNKNOWN, |root| {
                (BASE_STEPS / root.steps.max(1)).clamp(MIN_TRIALS, MAX_TRIALS)
            });
        self.trials_made(folder, depth).load(Ordering::Relaxed) < allowed
    }

    fn edit(&self, batch: &[Numbered]) -> Option<Edited<'a>> {
        let fixes = batch.iter().map(|it| &it.attempt.fix);
        Some(Edited {
            loader: edited(&self.analyser.loader, fixes)?,
            units: Units::default(),
        })
    }

    fn stage(&self) -> Stage<'a> {
        Stage::of(self.analyser, self.base)
    }

    /// Makes one trial. `files` is `None` if the fixes do not apply.
    fn verdict<'t>(
        &self,
        folder: &str,
        batch: &[Numbered<'t>],
        files: Option<&Edited>,
        depth: Depth,
    ) -> Verdict<Numbered<'t>> {
        let may_try = self.has_trial_left(folder, depth);
        self.trials_made(folder, depth)
            .fetch_add(1, Ordering::Relaxed);
        let Some(files) = files.filter(|_| may_try) else {
            return Verdict::of(false);
        };
        let is_about_order = (batch.iter()).all(|it| it.attempt.changes <= FixChanges::Order);
        let mut stage = Stage {
            loader: &files.loader,
            units: &files.units,
            ..self.stage()
        };
        // An inventory looks at values, and the rule has shown that a new order leaves those.
        if is_about_order {
            stage = stage.without_inventory();
        }
        let attempts = || batch.iter().map(|it| it.attempt);
        let edits = attempts().flat_map(|it| &it.fix.edits);
        let alteration = Alteration {
            tree: self.analyser.loader.tree,
            folders: BTreeSet::from_iter(edits.map(|edit| folder_of(&edit.file))),
            early_reads: attempts().flat_map(|it| &it.early_reads).copied().collect(),
            may_change_values: attempts().any(|it| it.changes > FixChanges::Nothing),
        };
        let judge = || {
            // A root that could not be read before has nothing to lose.
            let Ok(before) = self.analyser.program(&self.analyser.loader, folder) else {
                return Ok(Verdict::Passes);
            };
            let after = self.analyser.program(stage.loader, folder)?;
            let has_hazard = alteration.has_hazard(&before, &after)
                || self.unit_has_hazard(folder, stage, &alteration)?;
            if depth == Depth::Hazards || (has_hazard && batch.len() == 1) {
                return Ok(Verdict::of(!has_hazard));
            }
            if has_hazard {
                // The hazards alone cost far less than the rules, so they are asked what to give up.
                let test = |part: &[Numbered<'t>]| self.try_out(folder, part, Depth::Hazards);
                return Ok(Verdict::Culprits(sifting::refused(batch, test)));
            }
            // No expression fails or changes on account of `depends_on`.
            let edits_values = !self.edit_only_order(batch, stage.loader);
            let is_wanted = |rule: &Rule| edits_values || rule.minds_depends_on();
            let root = self.roots.get(folder).filter(|_| is_about_order);
            let suspects = root.and_then(|root| {
                suspects::after_edits([&before, &after], &alteration.folders, &root.unordered)
            });
            let mut findings = (self.analyser)
                .apply_rules_to_suspects(&after, stage.base, &is_wanted, suspects.as_ref())
                .placed;
            if edits_values {
                findings.extend(stage.rehearse(folder, &Questions::default()).placed);
            }
            let verdict = self.compare(folder, batch, &findings);
            // With no base, what exists is known only where today's files can be applied.
            let may_destroy = match self.base {
                Some(_) => alteration.may_change_values,
                None => attempts().any(|it| it.changes == FixChanges::Values),
            };
            Ok(match verdict {
                Verdict::Passes if may_destroy => {
                    Verdict::of((self.loses_no_more)(folder, stage.loader))
                }
                verdict => verdict,
            })
        };
        // Lack of time cuts an analysis short, and what it would have found is missing.
        let verdict = contained(folder, judge)
            .ok()
            .filter(|_| !self.analyser.is_late());
        verdict.unwrap_or(Verdict::of(false))
    }

    /// A unit adds files of its own to its module, such as those with its `import` blocks.
    fn unit_has_hazard(
        &self,
        folder: &str,
        stage: Stage,
        alteration: &Alteration,
    ) -> Result<bool, Vec<Skipped>> {
        let root = self.analyser.root(folder);
        let mut environments = root.iter().flat_map(|root| &root.environments);
        let Some(unit) = environments.find(|it| it.unit.is_some()) else {
            return Ok(false);
        };
        let Ok(Some(before)) = self.stage().program_of(unit) else {
            return Ok(false);
        };
        let after = stage.program_of(unit)?;
        Ok(after.is_none_or(|after| alteration.has_hazard(&before, &after)))
    }

    fn edit_only_order(&self, batch: &[Numbered], edited: &Loader) -> bool {
        let edits = || batch.iter().flat_map(|it| &it.attempt.fix.edits);
        let is_alike = |folder| match (self.analyser.loader.module(folder), edited.module(folder)) {
            (Ok(before), Ok(after)) => differ_only_in_order(&before, &after),
            _ => false,
        };
        let folders = BTreeSet::from_iter(edits().map(|edit| folder_of(&edit.file)));
        (batch.iter()).all(|it| it.attempt.changes <= FixChanges::Order)
            && edits().all(|edit| is_terraform_file(&edit.file))
            && folders.into_iter().all(is_alike)
    }

    /// The root's own findings in the batch must be gone, and no other may have come.
    fn compare<'t>(
        &self,
        folder: &str,
        batch: &[Numbered<'t>],
        after: &[Placed],
    ) -> Verdict<Numbered<'t>> {
        let those_that = |test: &dyn Fn(&Attempt) -> bool| {
            Vec::from_iter(batch.iter().copied().filter(|it| test(it.attempt)))
        };
        let findings = || after.iter().map(|it| &it.finding);
        let left = FxHashSet::from_iter(findings().map(|it| &*it.fingerprint));
        let unmended = those_that(&|it| it.root == folder && left.contains(it.fingerprint));
        if !unmended.is_empty() {
            return Verdict::Culprits(unmended);
        }
        let is_old = |fingerprint: &str| match self.roots.get(folder) {
            Some(root) => root.fingerprints.contains(fingerprint),
            None => {
                (self.unfixed(folder, None).iter()).any(|it| it.finding.fingerprint == fingerprint)
            }
        };
        let new = findings().filter(|it| !is_old(&it.fingerprint));
        let places = new.flat_map(|it| it.related.iter().chain([&it.place]));
        let files = FxHashSet::from_iter(places.map(|place| &place.file));
        if files.is_empty() {
            return Verdict::Passes;
        }
        Verdict::Suspects(those_that(&|it| {
            it.fix.edits.iter().any(|edit| files.contains(&edit.file))
        }))
    }

    /// With `only`, just that rule is applied. It must be one that needs no rehearsal.
    fn unfixed(&self, folder: &str, only: Option<&'static str>) -> Arc<[Placed]> {
        let analyse = || {
            let program = self.analyser.program(&self.analyser.loader, folder)?;
            let is_wanted = |rule: &Rule| only.is_none_or(|id| id == rule.id);
            let mut placed = (self.analyser)
                .apply_rules(&program, self.base, &is_wanted)
                .placed;
            if only.is_none() {
                placed.extend(self.stage().rehearse(folder, &Questions::default()).placed);
            }
            Ok(placed)
        };
        let work_out = || contained(folder, analyse).unwrap_or_default().into();
        self.unfixed.get((folder.to_owned(), only), work_out)
    }

    /// The fixes that a folder's own analysis proposes for one rule.
    pub fn candidates_of(&self, folder: &str, rule: &str) -> Vec<Fix> {
        let only = rules::find(rule).filter(|rule| matches!(rule.check, Check::Program(_)));
        let placed = self.unfixed(folder, only.map(|rule| rule.id));
        placed.iter().flat_map(|it| it.candidates.clone()).collect()
    }
}
