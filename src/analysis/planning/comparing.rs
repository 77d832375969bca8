//! The plan of one deployment, and what the rules see in it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Planner;
use super::deployments::{Deployment, Given, Stand};
use super::existing::Answer;
use super::grading::severity_of;
use super::inputs::{self, OtherSide};
use super::tools::{self, tool_of};
use crate::analysis::analyser::opaque_module;
use crate::analysis::containment::{as_unknown_values, contained, skipped_file};
use crate::analysis::rehearsing::{MAX_HOPS, Neighbours, Stage, Supplies, premises};
use crate::environments::{Backend, Inputs, Kind, stages};
use crate::finding::Skipped;
use crate::finding::plan::Change;
use crate::plan::{self, Cause, Causes, Comparison, Side, Sources};
use crate::rules::planned::missing_moved::handovers::Traffic;
use crate::rules::planned::{self, Scene, Sighting, Site};
use crate::rules::rehearsed::{self, Basis, Inventory};
use crate::rules::{FileMark, invalid_value};
use crate::terraform::interpreter::constant;
use crate::terraform::module::{Declaration, Module};
use crate::terraform::program::{ModuleInstance, Program};
use crate::terraform::rehearsal::{Address, Ledger, Premises, Rehearsed, rehearse};
use crate::terraform::syntax::{Expr, SourceFile};
use crate::terraform::tree::{Changes, file_name, is_terraform_file, join};
use crate::terraform::values::{Digest, Val};

#[derive(Default)]
pub struct Compared {
    pub changes: Vec<Change>,
    pub problem: Option<String>,
    pub skipped: Vec<Skipped>,
    pub sightings: Vec<Sighting>,
    pub traffic: Traffic,
    /// `None` if the rules did not run.
    pub answers: Option<Vec<Answer>>,
}

/// Why a deployment has no plan.
pub struct NoPlan {
    problem: &'static str,
    skipped: Vec<Skipped>,
}

impl From<Vec<Skipped>> for NoPlan {
    fn from(skipped: Vec<Skipped>) -> Self {
        let problem = "It could not be read or worked out, so there is no plan.";
        Self { problem, skipped }
    }
}

/// One side of a deployment, ready to be rehearsed.
pub struct Prepared<'a> {
    stage: Stage<'a>,
    stand: &'a Stand,
    program: Program,
    inputs: Inputs,
}

impl<'a> Planner<'a> {
    pub fn compare(self, deployment: &Deployment) -> Compared {
        let stage = Stage::of(self.head, None);
        let judge = |comparison: &Comparison, old: Option<&Prepared>, new: &Prepared| {
            self.judge(deployment, comparison, old, new)
        };
        self.with_comparison(deployment, stage, judge)
            .unwrap_or_else(|no_plan| Compared {
                problem: Some(no_plan.problem.into()),
                skipped: no_plan.skipped,
                ..Compared::default()
            })
    }

    /// `head` is the head's own stage, or that with some fixes applied.
    pub fn with_comparison<T>(
        self,
        deployment: &Deployment,
        head: Stage,
        work: impl FnOnce(&Comparison, Option<&Prepared>, &Prepared) -> T,
    ) -> Result<T, NoPlan> {
        let folder = &deployment.new.root.folder;
        let attempt = || {
            let old = deployment
                .old
                .as_ref()
                .map(|old| Prepared::new(Stage::of(self.base, None), old));
            let (old, mut new) = (old.transpose()?, Prepared::new(head, &deployment.new)?);
            // What set its variables out of sight until now still does.
            let was_driven = |old: &Stand| !old.environment.lacking.is_empty();
            new.inputs.from_outside.anything |= deployment.old.as_ref().is_some_and(was_driven);

            let (old_module, new_module) = (old.as_ref().map(Prepared::module), new.module());
            let rehearse_old = |ledger: &dyn Ledger| {
                old.as_ref()
                    .expect("it has a base")
                    .rehearse(OtherSide::Head(new_module), ledger)
            };
            let old_source =
                |it: &Declaration| inputs::source(it, Some(new_module), &new.program.budget);
            let old_side = old.as_ref().map(|old| Side {
                program: &old.program,
                rehearse: &rehearse_old,
                source_of_input: &old_source,
                providers: old.providers(),
            });
            let new_side = Side {
                program: &new.program,
                rehearse: &|ledger| new.rehearse(OtherSide::Base(old_module), ledger),
                source_of_input: &|it| new.source(it, old_module),
                providers: new.providers(),
            };
            let tool = tool_of(head.loader, folder, &new.program);
            let comparison =
                plan::compare(old_side.as_ref(), &new_side, tool, self.questions.is_some());
            Ok(work(&comparison, old.as_ref(), &new))
        };
        contained(folder, || Ok(attempt()))?
    }

    fn judge(
        self,
        deployment: &Deployment,
        comparison: &Comparison,
        old: Option<&Prepared>,
        new: &Prepared,
    ) -> Compared {
        let Stand {
            root,
            environment,
            given,
        } = &deployment.new;
        let sources = Sources {
            changes: &Changes::new(self.base.loader.tree, self.head.loader.tree),
            inputs: &new.inputs,
            old_inputs: old.map(|old| &old.inputs),
            unit: environment.unit.as_deref(),
        };
        let has_other_state = old
            .and_then(Prepared::backend)
            .zip(new.backend())
            .is_some_and(|(old, new)| old.is_apart_from(&new));
        let migration = "The change points it at another state. This plan holds once the old state is migrated there.";
        let proviso = deployment
            .proviso
            .clone()
            .or(has_other_state.then(|| migration.into()));
        let mut compared = Compared {
            changes: plan::changes(
                &comparison.steps,
                &Causes::new(comparison, &comparison.steps, &sources),
            ),
            problem: plan::why_refused(comparison).or(proviso.clone()),
            skipped: new.skipped(&comparison.rehearsed),
            ..Compared::default()
        };
        if let Some(questions) = self.questions.filter(|_| proviso.is_none()) {
            let location = new
                .backend()
                .filter(|it| it.kind != "local")
                .and_then(|it| it.location(&root.folder));
            let site = Site {
                stages: stages(&environment.name),
                store: location.map(|location| location.store).unwrap_or_default(),
            };
            let files = RefCell::default();
            let scene = Scene {
                has_no_other_users: root.callers.is_empty()
                    && !root.has_more
                    && environment.unit.is_none(),
                can_hand_over: !new.backend().is_some_and(|it| it.is_partial())
                    && tools::has_removed_blocks(&self.head.loader, &root.folder),
                site: &site,
                comparison,
                causes: &Causes::new(comparison, &comparison.steps_if_moved, &sources),
                root: &root.folder,
                environment: (*given == Given::ByEnvironment).then_some(&environment.name),
                is_ordinary: deployment.is_ordinary(),
                is_deployed_once: root.kind == Kind::Once,
                is_fixed: *given == Given::ByEnvironment && !environment.is_any_workspace(),
                refused_in_base: &|| {
                    let other_side = OtherSide::Head(new.module());
                    old.map(|old| old.refused_arguments(other_side))
                        .unwrap_or_default()
                },
                line_of: &|cause| self.line_of(cause, &files),
            };
            let settings = self.head.options.settings;
            compared.answers = Some(questions.answer(&scene));
            let is_wanted = |it: &planned::Sighting| severity_of(it, settings).is_some();
            compared.sightings = planned::check(&scene, |rule| settings.is_on(rule.id), is_wanted);
            if settings.is_on(planned::missing_moved::RULE.id) {
                compared.traffic = Traffic::of(&scene);
            }
        }
        compared
    }

    /// Many causes may lie in one large file, so those that have been read are kept in `files`.
    fn line_of(
        self,
        cause: &Cause,
        files: &RefCell<FxHashMap<String, Arc<SourceFile>>>,
    ) -> Option<FileMark> {
        let side = if cause.is_in_base {
            self.base
        } else {
            self.head
        };
        let path = &cause.file;
        let file = match files.borrow_mut().entry(path.clone()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(_) if is_terraform_file(path) => side.loader.file_at(path).ok()?,
            Entry::Vacant(free) => {
                let bytes = side.loader.tree.read(path).ok()?;
                let file = SourceFile::plain(path, &String::from_utf8_lossy(&bytes));
                free.insert(Arc::new(file)).clone()
            }
        };
        Some(FileMark::of_line(&file, cause.line, ""))
    }
}

impl<'a> Prepared<'a> {
    fn new(stage: Stage<'a>, stand: &'a Stand) -> Result<Self, NoPlan> {
        let no_plan = |problem| NoPlan {
            problem,
            skipped: Vec::new(),
        };
        let environment = &stand.environment;
        let program = stage.whole_program_of(environment)?.ok_or(no_plan(
            "The unit's module cannot be had, so there is no plan.",
        ))?;
        if program.module(ModuleInstance::ROOT).versions.is_legacy {
            return Err(no_plan(
                "It is written for Terraform 0.11, so there is no plan.",
            ));
        }
        let inputs = Neighbours::new(stage.analyser, environment, MAX_HOPS).inputs(stage);
        Ok(Self {
            stage,
            stand,
            program,
            inputs,
        })
    }

    fn module(&self) -> &Module {
        self.program.module(ModuleInstance::ROOT)
    }

    fn source(&self, variable: &Declaration, other_side: Option<&Module>) -> Digest {
        inputs::source(variable, other_side, &self.program.budget)
    }

    fn rehearse(&self, other_side: OtherSide, ledger: &dyn Ledger) -> Rehearsed {
        self.with_premises(other_side, |premises| {
            let ledger = Some(ledger);
            rehearse(
                &self.program,
                &Premises {
                    ledger,
                    ..*premises
                },
            )
        })
    }

    fn refused_arguments(&self, other_side: OtherSide) -> Vec<(Address, String)> {
        let (program, environment) = (&self.program, &self.stand.environment);
        let instances = self.with_premises(other_side, |it| plan::inventory(program, it));
        let scene = rehearsed::Scene {
            program,
            rehearsed: &instances.rehearsed,
            tree: self.stage.loader.tree,
            basis: Basis::Environment {
                name: &environment.name,
                inputs: &self.inputs,
            },
            folder: &environment.root,
            unit: environment.unit.as_deref(),
        };
        invalid_value::refused_arguments(&Inventory::new(scene, &instances))
    }

    fn with_premises<T>(&self, other_side: OtherSide, work: impl FnOnce(&Premises) -> T) -> T {
        let Stand {
            root,
            environment,
            given,
        } = self.stand;
        let neighbours = Neighbours::new(self.stage.analyser, environment, MAX_HOPS);
        let supplies = Supplies::new(self.stage.analyser, environment);
        let is_supplied = |path: &str| supplies.reach(path);
        let input =
            |variable: &Declaration| inputs::input(*given, &self.inputs, other_side, variable);
        let premises = Premises {
            runs_in_root: !matches!(root.kind, Kind::Called | Kind::Library),
            ..premises(
                self.stage.loader,
                environment,
                &input,
                &is_supplied,
                &neighbours,
            )
        };
        work(&premises)
    }

    /// The versions in the lock file, and those that the root module requires.
    fn providers(&self) -> BTreeSet<(String, String)> {
        let (module, mut versions) = (self.module(), BTreeSet::new());
        let lock = self
            .stage
            .loader
            .file_at(&join(&self.stand.root.folder, ".terraform.lock.hcl"));
        for block in lock.iter().flat_map(|file| &file.blocks) {
            let name = block
                .labels
                .first()
                .map(|source| file_name(source).to_owned());
            let version = block.body.value("version").and_then(Expr::as_str);
            versions.extend(name.zip(version.map(str::to_owned)));
        }
        let required = module
            .blocks_of("terraform")
            .flat_map(|it| it.body.blocks_of("required_providers"));
        for provider in required.flat_map(|block| &block.body.arguments) {
            let value = constant(&provider.value, &self.program.budget).ok();
            let version = value.map(|it| it.get("version").unwrap_or(it));
            let version = version.as_ref().and_then(Val::as_str);
            versions.extend(version.map(|version| (provider.name.to_string(), version.to_owned())));
        }
        versions
    }

    fn backend(&self) -> Option<Backend> {
        let of_unit = self
            .stand
            .environment
            .unit
            .as_ref()
            .and_then(|unit| unit.state.as_ref());
        match of_unit {
            Some((kind, settings)) => Some(Backend::of_value(kind, settings)),
            None => Backend::in_module(self.module()),
        }
    }

    fn skipped(&self, rehearsed: &Rehearsed) -> Vec<Skipped> {
        let files = self
            .stand
            .root
            .unreadable
            .iter()
            .chain(&self.inputs.unreadable)
            .chain(&rehearsed.unreadable);
        let modules = self
            .program
            .opaque_calls
            .iter()
            .map(|call| opaque_module(&self.program, call));
        files
            .map(skipped_file)
            .map(as_unknown_values)
            .chain(modules)
            .collect()
    }
}
