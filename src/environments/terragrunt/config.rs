//! One of Terragrunt's files, evaluated and merged with those that it includes.
//!
//! The stages are Terragrunt's: includes, locals, dependencies, and then all the rest.

use std::sync::Arc;

use super::dependencies::{DependencyBlock, lists};
use super::functions::{absent, is_of_another_kind};
use super::generate::Generate;
use super::reading::Reading;
use super::scope::{FileScope, open_object};
use super::source;
use super::unit::{Dependency, Entries, Extra, Fault, FileSpan};
use crate::terraform::budget::Budget;
use crate::terraform::syntax::{Block, SourceFile};
use crate::terraform::tree::{Presence, folder_of, join};
use crate::terraform::values::{Failure, FailureKind, Outcome, Val};

/// How many files may each read the next with `read_terragrunt_config`.
const MAX_OPEN_FILES: usize = 32;
const MAX_INCLUDES: usize = 100;
/// A stack may put this file beside a unit's, and Terragrunt merges it in unasked.
const AUTO_INCLUDE: &str = "terragrunt.autoinclude.hcl";

#[derive(Default)]
pub struct Config {
    pub source: Option<(Val, FileSpan)>,
    /// By the label of their block.
    pub extra_arguments: Vec<(String, Vec<Extra>)>,
    pub has_preparing_hook: bool,
    pub remote_state: Option<Val>,
    pub generates: Vec<Generate>,
    pub dependencies: Vec<Dependency>,
    pub inputs: Entries,
    pub is_excluded: Option<bool>,
    pub includes: Vec<String>,
    /// It includes a file that we cannot read, which may set anything.
    pub is_partial: bool,
    pub faults: Vec<Fault>,
    locals: Option<Val>,
}

#[derive(Clone, Copy, PartialEq)]
enum Strategy {
    NoMerge,
    Shallow,
    Deep,
}

struct Include<'r> {
    scope: FileScope<'r>,
    label: String,
    strategy: Strategy,
    is_exposed: bool,
}

impl Config {
    /// Lays the including file's settings over these.
    fn merge(&mut self, over: Self, strategy: Strategy, budget: &Budget) {
        self.source = over.source.or(self.source.take());
        self.remote_state = over.remote_state.or(self.remote_state.take());
        self.is_excluded = over.is_excluded.or(self.is_excluded);
        self.has_preparing_hook |= over.has_preparing_hook;
        self.dependencies.extend(over.dependencies);
        self.locals = over.locals;
        for block in over.extra_arguments {
            budget.spend(self.extra_arguments.len());
            match self.extra_arguments.iter_mut().find(|old| old.0 == block.0) {
                Some(old) => *old = block,
                None => self.extra_arguments.push(block),
            }
        }
        budget.spend(self.generates.len() * over.generates.len());
        self.generates
            .retain(|old| over.generates.iter().all(|new| new.label != old.label));
        self.generates.extend(over.generates);
        if strategy == Strategy::Deep {
            self.inputs.merge_deeply(over.inputs, budget);
        } else {
            self.inputs.merge(over.inputs);
        }
    }

    /// Only a deep merge lets a `generate` block replace one of an included file.
    fn generated_twice(&self, over: &Self, budget: &Budget) -> Vec<Fault> {
        budget.spend(self.generates.len() * over.generates.len());
        let fault = |new: &Generate| {
            let old = self.generates.iter().find(|old| old.label == new.label)?;
            let detail = "an included file has a block of this name, and only \
                          `merge_strategy = \"deep\"` replaces it";
            let title = "Detected generate blocks with the same name";
            Some(Fault {
                at: new.header.clone()?,
                holder: format!("generate.{}", new.label),
                failure: Failure::new(FailureKind::DuplicateKey, title, detail),
                uses: vec![old.header.clone()?],
            })
        };
        over.generates.iter().filter_map(fault).collect()
    }

    /// What `expose` and `read_terragrunt_config` give.
    fn as_value(&self, dependencies: Val) -> Val {
        let mut told = vec![("dependency", dependencies)];
        told.extend(self.locals.clone().map(|locals| ("locals", locals)));
        if !self.is_partial {
            let generates = self.generates.iter();
            let generates = generates.map(|generate| (&*generate.label, generate.as_value()));
            let source = self.source.clone().map(|(source, _)| ("source", source));
            told.push(("generate", Val::object(generates)));
            told.push(("terraform", open_object(source)));
            told.extend(self.remote_state.clone().map(|s| ("remote_state", s)));
            if !self.inputs.known.is_empty() {
                told.push(("inputs", self.inputs.as_value()));
            }
        }
        open_object(told)
    }
}

impl<'r> Reading<'r> {
    /// A file with its includes, and the value of its `dependency`.
    pub(super) fn config(&'r self, file: Arc<SourceFile>) -> (Config, Val) {
        self.open_files.borrow_mut().push(file.path.clone());
        let scope = FileScope::new(self, file.clone(), folder_of(&file.path));
        let blocks: Vec<_> = scope.blocks_of("include").collect();
        let includes = scope.read_includes(&blocks);
        let is_partial = includes.len() < blocks.len()
            || self
                .loader
                .tree
                .presence(&join(&scope.folder, AUTO_INCLUDE))
                == Presence::File;
        scope.exposed.replace(exposed(&includes, blocks.len()));
        scope.all_locals();

        let mut blocks = scope.dependency_blocks();
        for include in includes.iter().rev() {
            blocks = include.merge_dependencies(blocks);
        }
        let mut dependencies: Vec<_> = blocks.iter().map(|b| scope.dependency(b)).collect();
        let by_name = self.dependencies_as_value(&dependencies, is_partial);

        scope.dependencies.replace(by_name.clone());
        let mut config = scope.own_config();
        scope.add_reads(&mut dependencies);
        let mut faults = scope.faults.take();
        for include in includes.iter().rev() {
            include.scope.dependencies.replace(by_name.clone());
            let mut included = include.scope.own_config();
            include.scope.add_reads(&mut dependencies);
            faults.extend(include.scope.faults.take());
            if include.strategy == Strategy::Shallow {
                faults.extend(included.generated_twice(&config, &self.budget));
            }
            if include.strategy != Strategy::NoMerge {
                included.merge(config, include.strategy, &self.budget);
                config = included;
            }
        }
        config.dependencies.extend(dependencies);
        let paths = scope.includes.take().into_iter();
        config.includes = paths.filter_map(|(_, path)| path).collect();
        config.is_partial = is_partial;
        config.faults = faults;
        self.open_files.borrow_mut().pop();
        (config, by_name)
    }

    fn dependencies_as_value(&self, dependencies: &[Dependency], is_open: bool) -> Val {
        let by_name = dependencies.iter().filter_map(|dependency| {
            let name = dependency.name.as_deref()?;
            Some((name, self.dependency_as_value(dependency)))
        });
        if is_open {
            open_object(by_name)
        } else {
            Val::object(by_name)
        }
    }

    /// What `read_terragrunt_config` gives for a file that is present.
    pub(super) fn config_as_value(&'r self, path: &str) -> Outcome {
        if let Some(known) = self.configs.borrow().get(path) {
            return known.clone();
        }
        let refusal = match self.open_files.borrow().as_slice() {
            open if open.iter().any(|open| open == path) => {
                Some("it reads itself with `read_terragrunt_config`".to_owned())
            }
            open if open.len() >= MAX_OPEN_FILES => Some(format!(
                "it is past the limit of {MAX_OPEN_FILES} files that each read the next"
            )),
            _ => None,
        };
        if let Some(reason) = refusal {
            self.give_up_on(path, None, reason);
            return Ok(Val::unsure());
        }
        let outcome = self.parse(path).map_or(Ok(Val::unsure()), |file| {
            let (config, dependencies) = self.config(file);
            let Some(Fault { at, failure, .. }) = config.faults.first() else {
                return Ok(config.as_value(dependencies));
            };
            let mut failure = failure.clone();
            failure.in_template = Some(at.clone());
            failure.span = None;
            Err(failure)
        });
        let mut configs = self.configs.borrow_mut();
        configs.insert(path.to_owned(), outcome.clone());
        outcome
    }
}

/// The value of `include`. A lone include with no label stands there by itself.
fn exposed(includes: &[Include], written: usize) -> Val {
    match includes {
        [only] if written == 1 && only.label.is_empty() && only.is_exposed => only.as_value(),
        _ => {
            let exposed = includes.iter().filter(|include| include.is_exposed);
            open_object(exposed.map(|include| (&*include.label, include.as_value())))
        }
    }
}

impl Include<'_> {
    /// The including file's dependencies are not known yet, so only its own are told.
    fn as_value(&self) -> Val {
        let scope = &self.scope;
        let blocks = scope.dependency_blocks();
        let own: Vec<_> = blocks.iter().map(|block| scope.dependency(block)).collect();
        let by_name = scope.reading.dependencies_as_value(&own, true);
        scope.dependencies.replace(by_name.clone());
        scope.own_config().as_value(by_name)
    }

    fn merge_dependencies(&self, over: Vec<DependencyBlock>) -> Vec<DependencyBlock> {
        if self.strategy == Strategy::NoMerge {
            return over;
        }
        let budget = &self.scope.reading.budget;
        let mut merged = self.scope.dependency_blocks();
        for block in over {
            budget.spend(merged.len());
            match merged.iter_mut().find(|old| old.name == block.name) {
                Some(old) if self.strategy == Strategy::Deep => old.merge_deeply(block, budget),
                Some(old) => *old = block,
                None => merged.push(block),
            }
        }
        merged
    }
}

impl<'r> FileScope<'r> {
    /// The includes that can be read, with their locals evaluated.
    fn read_includes(&self, blocks: &[&Block]) -> Vec<Include<'r>> {
        if let Some(block) = blocks.get(MAX_INCLUDES) {
            let line = self.file.line_of(block.header.start);
            let reason = format!("it is past the limit of {MAX_INCLUDES} includes");
            self.reading.give_up_on(&self.file.path, Some(line), reason);
            return Vec::new();
        }
        let paths: Vec<_> = blocks
            .iter()
            .map(|block| self.path_in(self.value_in("include", &block.body, "path").as_ref()))
            .collect();
        let mut includes = Vec::new();
        for (block, path) in blocks.iter().zip(paths) {
            let label = block.labels.first().map_or("", |label| label).to_owned();
            self.includes
                .borrow_mut()
                .push((label.clone(), path.clone()));
            includes.extend(path.and_then(|path| self.include(block, label, &path)));
        }
        includes
    }

    fn include(&self, block: &Block, label: String, path: &str) -> Option<Include<'r>> {
        let span = block.body.value("path")?.span;
        let file = match self.reading.presence(path) {
            Presence::File if !is_of_another_kind(path) => self.reading.parse(path)?,
            Presence::Absent => {
                self.fail("include", span, absent(path));
                return None;
            }
            _ => return None,
        };
        let scope = FileScope::new(self.reading, file, &self.folder);
        if scope.blocks_of("include").next().is_some() {
            let detail = format!("`{path}` has an include itself, and one level is the limit");
            let failure = Failure::new(FailureKind::BadArgument, "Invalid include", detail);
            self.fail("include", span, failure);
            return None;
        }
        let strategy = match self.value_in("include", &block.body, "merge_strategy") {
            None => Strategy::Shallow,
            Some(strategy) => match strategy.as_str()? {
                "no_merge" => Strategy::NoMerge,
                "shallow" => Strategy::Shallow,
                "deep" => Strategy::Deep,
                _ => return None,
            },
        };
        scope
            .includes
            .replace(vec![(label.clone(), Some(path.to_owned()))]);
        scope.all_locals();
        let expose = self.value_in("include", &block.body, "expose");
        Some(Include {
            scope,
            label,
            strategy,
            is_exposed: expose.is_some_and(|expose| expose.as_bool() != Some(false)),
        })
    }

    /// All that this file sets, but for its `dependency` blocks.
    fn own_config(&self) -> Config {
        let has_locals = self.blocks_of("local").next().is_some();
        let inputs = self.argument("inputs");
        let mut config = Config {
            locals: has_locals.then(|| self.all_locals()),
            inputs: inputs.map_or_else(Entries::default, |inputs| self.entries(&inputs.value)),
            remote_state: self.remote_state(),
            generates: self.generates(),
            dependencies: self.waits(),
            is_excluded: self.is_excluded(),
            ..Config::default()
        };
        if let Some(terraform) = self.blocks_of("terraform").next() {
            let body = &terraform.body;
            let at = body.argument("source").map(|it| self.place(it.span));
            let source = self.value_in("terraform.source", body, "source");
            let local = || {
                body.value("source")
                    .and_then(source::local_branch)
                    .map(Val::string)
            };
            let source = source.map(|it| {
                if it.is_unsure() {
                    local().unwrap_or(it)
                } else {
                    it
                }
            });
            config.source = source.zip(at);
            config.has_preparing_hook = self.has_preparing_hook(body);
            for block in body.blocks_of("extra_arguments") {
                let extras = self.extra_arguments(block);
                config.extra_arguments.push((block.labels.concat(), extras));
            }
        }
        config
    }

    fn remote_state(&self) -> Option<Val> {
        if let Some(argument) = self.argument("remote_state") {
            return Some(self.value("remote_state", &argument.value));
        }
        let body = &self.blocks_of("remote_state").next()?.body;
        let told = ["backend", "config", "generate"]
            .into_iter()
            .filter_map(|name| Some((name, self.value_in("remote_state", body, name)?)));
        Some(open_object(told))
    }

    /// `None` if this file has no `exclude`, nor the `skip` of older versions.
    fn is_excluded(&self) -> Option<bool> {
        if let Some(skip) = self.argument("skip") {
            return Some(self.value("skip", &skip.value).as_bool() == Some(true));
        }
        let body = &self.blocks_of("exclude").next()?.body;
        let value = |name: &str| self.value_in("exclude", body, name);
        let (test, actions) = (value("if")?, value("actions")?);
        let mut deploying = ["all", "all_except_output", "apply"].into_iter();
        let stops_apply = deploying.any(|action| lists(&actions, action) == Some(true));
        Some(stops_apply && test.as_bool() == Some(true))
    }
}
