//! Analyses many roots: each for any inputs, and then in its environments.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::analyser::{ALL_RULES, Analyser, Completeness, RootAnalysis, RootSummary, WantedRules};
use super::containment::{as_unknown_values, contained};
use super::placing::Placed;
use super::rehearsing::{Questions, RootRehearsal, Stage, absorb, join, judge, rivals};
use crate::catalog;
use crate::environments::terragrunt::Source;
use crate::finding::{Severity, SkipKind, Skipped};
use crate::rules::invalid_value;

/// What the analysis of several roots gives.
#[derive(Default)]
pub struct Run {
    /// Each fault once, though several roots may show it.
    pub placed: Vec<Placed>,
    pub skipped: Vec<Skipped>,
    /// The roots that could be analysed, by their folders.
    pub roots: BTreeMap<String, RootSummary>,
}

/// A run whose roots are not yet rehearsed.
pub struct HalfRun<'r> {
    pub run: Run,
    stage: Stage<'r>,
    progress: Progress<'r>,
}

struct Progress<'r> {
    tell: Option<&'r (dyn Fn(usize, usize) + Sync)>,
    /// Each root has two: one in each half of the run.
    turns: AtomicUsize,
    roots: usize,
}

impl Progress<'_> {
    fn advance(&self) {
        if let Some(tell) = self.tell {
            let turns = self.turns.fetch_add(1, Ordering::Relaxed);
            tell(turns.div_ceil(2), self.roots);
        }
    }
}

impl<'r> HalfRun<'r> {
    /// Its rehearsals then look for other rules than it was begun with.
    pub fn going_on_with(mut self, is_wanted: WantedRules<'r>) -> Self {
        self.stage.is_wanted = is_wanted;
        self
    }

    /// Rehearses each root.
    pub fn finish(self) -> Run {
        let HalfRun {
            mut run,
            stage,
            progress,
        } = self;
        let questions = Questions::about(&run.placed);
        let readable: Vec<&String> = run.roots.keys().collect();
        let rehearse = |folder: &&String| {
            let rehearsal = stage.rehearse_in_parallel(folder, &questions);
            progress.advance();
            (folder.to_string(), rehearsal)
        };
        let mut rehearsals = readable.par_iter().with_max_len(1).map(rehearse).collect();
        rivals::add_to(stage, &mut rehearsals);
        judge(stage, &mut run.placed, &questions, &rehearsals);
        let failures = run.take_in(rehearsals);
        let (failures, _) = absorb(&mut run.placed, failures);
        stage
            .analyser
            .add_with_fixes(&mut run, failures, stage.base);
        run
    }
}

impl Analyser<'_> {
    pub fn run(&self, folders: &[String]) -> Run {
        self.run_for(ALL_RULES, &self.prepared(folders))
    }

    /// The roots that a run over these folders analyses. They are parsed.
    pub fn prepared(&self, folders: &[String]) -> Vec<String> {
        let folders = self.with_sources(folders);
        self.prepare(&folders);
        folders
    }

    /// Takes what [`Self::prepared`] gives.
    pub fn run_for(&self, is_wanted: WantedRules, folders: &[String]) -> Run {
        self.begin(is_wanted, folders, None).finish()
    }

    /// The first half of a run, which applies the rules that hold for any inputs. With a `base`,
    /// the rules about changes run too.
    pub fn begin<'r>(
        &'r self,
        is_wanted: WantedRules<'r>,
        folders: &[String],
        base: Option<&'r Analyser>,
    ) -> HalfRun<'r> {
        let stage = Stage {
            is_wanted,
            ..Stage::of(self, base)
        };
        let progress = Progress {
            tell: self.options.progress,
            turns: AtomicUsize::new(0),
            roots: folders.len(),
        };
        let (run, ()) = rayon::join(
            || self.for_any_inputs(is_wanted, folders, base, &|| progress.advance()),
            || self.preload_catalog(stage, folders),
        );
        HalfRun {
            run,
            stage,
            progress,
        }
    }

    /// One root's rules take one core, so another can parse what its rehearsals will ask for.
    fn preload_catalog(&self, stage: Stage, folders: &[String]) {
        let is_a_core_idle = stage.base.is_some() || folders.len() < rayon::current_num_threads();
        if !is_a_core_idle || !stage.runs(&invalid_value::RULE) || self.is_late() {
            return;
        }
        let modules = Vec::from_iter(folders.iter().flat_map(|it| self.loader.module(it)));
        let blocks = modules.iter().flat_map(|module| &module.declarations);
        let types = blocks.filter_map(|block| Some((block.mode()?, block.type_name())));
        for (mode, type_name) in FxHashSet::from_iter(types) {
            catalog::preload_for(mode, type_name);
        }
    }

    /// The folders that are not excluded and hold something to run, with their units' sources.
    fn with_sources(&self, folders: &[String]) -> Vec<String> {
        let with_source = |folder: &String| {
            let unit = self.survey.units.unit(&self.loader, folder);
            let source = unit.as_ref().and_then(|unit| match &unit.source {
                Source::Local(source) => Some(source.clone()),
                _ => None,
            });
            let has_code = |folder: &String| !self.loader.tree.list(folder).is_empty();
            let own = (unit.is_some() || has_code(folder)).then(|| folder.clone());
            own.into_iter().chain(source.filter(has_code))
        };
        let is_wanted = |folder: &String| !self.options.settings.excludes(folder);
        let wanted = folders.par_iter().filter(|folder| is_wanted(folder));
        let all: BTreeSet<String> = wanted
            .flat_map_iter(with_source)
            .filter(is_wanted)
            .collect();
        Vec::from_iter(all)
    }

    fn for_any_inputs(
        &self,
        is_wanted: WantedRules,
        folders: &[String],
        base: Option<&Analyser>,
        advance: &(dyn Fn() + Sync),
    ) -> Run {
        let analyse = |folder: &String| {
            let analysis = contained(folder, || {
                Ok(self.apply_rules(&self.program(&self.loader, folder)?, base, is_wanted))
            });
            advance();
            analysis
        };
        let analyses: Vec<_> = folders.par_iter().with_max_len(1).map(analyse).collect();
        Run::of(folders.iter().cloned().zip(analyses))
    }

    /// A failure may stand in a module that was not analysed. Its own analysis may know the fix.
    fn add_with_fixes(&self, run: &mut Run, failures: Vec<Placed>, base: Option<&Analyser>) {
        let sure = failures
            .iter()
            .filter(|it| it.finding.severity == Severity::Error);
        let mut owners: BTreeSet<String> = sure.map(|it| it.finding.module.clone()).collect();
        owners.retain(|folder| {
            !run.roots.contains_key(folder) && !self.loader.tree.list(folder).is_empty()
        });
        let mut further = self.for_any_inputs(ALL_RULES, &Vec::from_iter(owners), base, &|| {});
        let (failures, speaking) = absorb(&mut further.placed, failures);
        for (position, placed) in further.placed.into_iter().enumerate() {
            if speaking.contains(&position) {
                run.roots.extend(further.roots.remove_entry(&placed.root));
                run.placed.push(placed);
            }
        }
        run.placed.extend(failures);
    }
}

impl Run {
    fn of(analyses: impl Iterator<Item = (String, Result<RootAnalysis, Vec<Skipped>>)>) -> Self {
        let mut run = Self::default();
        let mut position_by_fingerprint = FxHashMap::<String, usize>::default();
        for (folder, analysis) in analyses {
            let analysis = match analysis {
                Ok(analysis) => analysis,
                Err(skipped) => {
                    run.skipped.extend(skipped);
                    continue;
                }
            };
            for placed in analysis.placed {
                match position_by_fingerprint.entry(placed.finding.fingerprint.clone()) {
                    Entry::Occupied(position) => {
                        // A module's own analysis speaks for its callers, unless one sees more.
                        let kept = &mut run.placed[*position.get()];
                        let is_own = placed.finding.module == folder;
                        if placed.says_more_than(kept) || (is_own && !kept.says_more_than(&placed))
                        {
                            *kept = placed;
                        }
                    }
                    Entry::Vacant(position) => {
                        position.insert(run.placed.len());
                        run.placed.push(placed);
                    }
                }
            }
            run.skipped.extend(analysis.opaque_modules);
            run.roots.insert(folder, analysis.summary);
        }
        run
    }

    /// Takes note of what the rehearsals saw, and returns their findings.
    fn take_in(&mut self, rehearsals: BTreeMap<String, RootRehearsal>) -> Vec<Placed> {
        let mut failures = Vec::new();
        for (folder, rehearsal) in rehearsals {
            let root = self
                .roots
                .get_mut(&folder)
                .expect("only analysed roots are rehearsed");
            let found = rehearsal
                .placed
                .iter()
                .map(|it| it.finding.fingerprint.clone());
            root.fingerprints.extend(found);
            root.folders.extend(rehearsal.folders);
            root.steps += rehearsal.steps;
            if (rehearsal.skipped.iter()).any(|it| it.kind != SkipKind::OpaqueModule) {
                root.completeness = Completeness::Partial;
            }
            self.skipped
                .extend(rehearsal.skipped.into_iter().map(as_unknown_values));
            failures.extend(rehearsal.placed);
        }
        join(failures)
    }
}
