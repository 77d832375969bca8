//! `dependency` and `dependencies`: the units that one waits for, and the outputs that it reads.

use super::entries::merge_deeply;
use super::reading::Reading;
use super::scope::{FileScope, key_of, open_object};
use super::unit::{Dependency, FileSpan, Mocks, OutputRead};
use crate::terraform::budget::Budget;
use crate::terraform::interpreter::evaluate;
use crate::terraform::syntax::{Block, Body, FrameKind, Visit, walk_body};
use crate::terraform::tree::{Presence, UNIT_FILE, file_name, folder_of};
use crate::terraform::values::{Attributes, Data, Digest, Form, Open, Val};

/// A `dependency` block as it is written, since a deep merge goes argument by argument.
#[derive(Clone)]
pub struct DependencyBlock {
    pub name: String,
    header: FileSpan,
    path: Option<(Val, FileSpan)>,
    enabled: Option<Val>,
    skip_outputs: Option<Val>,
    mocks: Option<(Val, FileSpan)>,
    allowed_commands: Option<Val>,
    /// Whether mocks are merged with the state. A deep merge keeps the included block's word.
    fills_gaps: bool,
}

impl DependencyBlock {
    pub fn merge_deeply(&mut self, over: Self, budget: &Budget) {
        let is_given = |(path, _): &(Val, FileSpan)| path.as_str() != Some("");
        self.path = over.path.filter(is_given).or(self.path.take());
        self.enabled = over.enabled.or(self.enabled.take());
        self.skip_outputs = over.skip_outputs.or(self.skip_outputs.take());
        self.mocks = match (self.mocks.take(), over.mocks) {
            (Some((under, _)), Some((over, at))) => Some((merge_deeply(&under, &over, budget), at)),
            (under, over) => over.or(under),
        };
        self.allowed_commands = match (self.allowed_commands.take(), over.allowed_commands) {
            (Some(under), Some(over)) => Some(merge_deeply(&under, &over, budget)),
            (under, over) => over.or(under),
        };
    }

    fn mocks_serve(&self, command: &str) -> Option<bool> {
        match &self.allowed_commands {
            None => Some(true),
            Some(commands) => Some(commands.entries()?.is_empty() || lists(commands, command)?),
        }
    }
}

/// Whether a list holds a word. `None` if we are unsure.
pub fn lists(list: &Val, word: &str) -> Option<bool> {
    let entries = list.entries()?;
    let has_it = entries.iter().any(|(_, item)| item.as_str() == Some(word));
    (has_it || list.is_wholly_sure()).then_some(has_it)
}

impl FileScope<'_> {
    pub(super) fn dependency_blocks(&self) -> Vec<DependencyBlock> {
        let blocks = self.blocks_of("dependency");
        blocks
            .filter_map(|block| self.dependency_block(block))
            .collect()
    }

    fn dependency_block(&self, block: &Block) -> Option<DependencyBlock> {
        let name = block.labels.first()?.to_string();
        let holder = format!("dependency.{name}");
        let value = |argument: &str| self.value_in(&holder, &block.body, argument);
        let placed = |argument: &str| {
            let at = self.place(block.body.argument(argument)?.span);
            Some((value(argument)?, at))
        };
        let fills_gaps = match value("mock_outputs_merge_strategy_with_state") {
            Some(strategy) => strategy.as_str() != Some("no_merge"),
            None => value("mock_outputs_merge_with_state")
                .is_some_and(|merges| merges.as_bool() != Some(false)),
        };
        Some(DependencyBlock {
            header: self.place(block.header),
            path: placed("config_path"),
            enabled: value("enabled"),
            skip_outputs: value("skip_outputs"),
            mocks: placed("mock_outputs"),
            allowed_commands: value("mock_outputs_allowed_terraform_commands"),
            fills_gaps,
            name,
        })
    }

    /// What a block comes to, as seen from this file's unit.
    pub(super) fn dependency(&self, block: &DependencyBlock) -> Dependency {
        let flag = |value: &Option<Val>, usual| value.as_ref().map_or(Some(usual), Val::as_bool);
        let (path, at) = block.path.clone().unzip();
        Dependency {
            name: Some(block.name.clone()),
            folder: self.unit_folder(path.as_ref()),
            at: at.unwrap_or_else(|| block.header.clone()),
            is_enabled: flag(&block.enabled, true),
            skips_outputs: flag(&block.skip_outputs, false),
            mocks: block.mocks.clone().map(|(outputs, at)| Mocks {
                outputs,
                at,
                serve_plan: block.mocks_serve("plan"),
                serve_apply: block.mocks_serve("apply"),
                fill_gaps: block.fills_gaps,
            }),
            reads: Vec::new(),
        }
    }

    /// The paths of `dependencies`.
    pub(super) fn waits(&self) -> Vec<Dependency> {
        let mut waits = Vec::new();
        let blocks = self.blocks_of("dependencies");
        for paths in blocks.filter_map(|block| block.body.value("paths")) {
            let values = self.value("dependencies", paths).entries();
            for (position, (_, path)) in values.unwrap_or_default().iter().enumerate() {
                let written = paths.elements().get(position).unwrap_or(paths);
                waits.push(Dependency {
                    name: None,
                    folder: self.unit_folder(Some(path)),
                    at: self.place(written.span),
                    is_enabled: Some(true),
                    skips_outputs: Some(true),
                    mocks: None,
                    reads: Vec::new(),
                });
            }
        }
        waits
    }

    /// A path may name the unit's file instead of its folder.
    fn unit_folder(&self, path: Option<&Val>) -> Option<String> {
        let tree = self.reading.loader.tree;
        let path = self.path_in(path.filter(|path| path.as_str() != Some("")))?;
        if file_name(&path) == UNIT_FILE {
            return Some(tree.real_path(folder_of(&path)));
        }
        (tree.presence(&path) != Presence::File).then(|| tree.real_path(&path))
    }

    /// Adds the outputs that this file reads to the dependencies that it reads them from.
    pub(super) fn add_reads(&self, dependencies: &mut [Dependency]) {
        if dependencies.is_empty() || !self.file.text.contains("outputs") {
            return;
        }
        let mut visit = |visit: &Visit| {
            self.reading.budget.spend(1);
            let Some(("dependency", [name, outputs, output, ..])) = visit.expr.as_path() else {
                return;
            };
            let (Some(name), Some("outputs"), Some(output_name)) =
                (key_of(name), key_of(outputs), key_of(output))
            else {
                return;
            };
            self.reading.budget.spend(dependencies.len());
            let mut all = dependencies.iter_mut();
            if let Some(dependency) = all.find(|other| other.name.as_deref() == Some(name))
                && let Some(is_surely_reached) = self.reach_of(visit)
            {
                dependency.reads.push(OutputRead {
                    output: output_name.to_owned(),
                    at: self.place(visit.expr.span.to(output.span)),
                    is_surely_reached,
                });
            }
        };
        let top = Body {
            arguments: self.file.arguments.clone(),
            blocks: Vec::new(),
        };
        walk_body(&top, &mut visit);
        for block in &self.file.blocks {
            walk_body(&block.body, &mut visit);
        }
    }

    /// Whether a read is surely reached. `None` if it never is, or if it may fail without harm.
    fn reach_of(&self, visit: &Visit) -> Option<bool> {
        if visit.scope.is_caught() || visit.scope.binds("dependency") {
            return None;
        }
        let mut is_sure = true;
        for frame in visit.scope.frames() {
            let FrameKind::Test { test, outcome } = frame.kind else {
                is_sure = false;
                continue;
            };
            // A test of a dependency may well be a test for this very output.
            if self.file.slice(test.span).contains("dependency") {
                return None;
            }
            match evaluate(test, self).ok().and_then(|test| test.as_bool()) {
                Some(found) if found != outcome => return None,
                Some(_) => {}
                None => is_sure = false,
            }
        }
        Some(is_sure)
    }
}

impl Reading<'_> {
    /// The value of `dependency.NAME` in an apply.
    pub(super) fn dependency_as_value(&self, dependency: &Dependency) -> Val {
        let mocks = dependency.mocks.as_ref();
        let outputs = match (dependency.is_enabled, dependency.skips_outputs) {
            (Some(false), _) => mocks.map(|mocks| mocks.outputs.clone()),
            (_, Some(true)) => mocks
                .filter(|mocks| mocks.serve_apply == Some(true))
                .map(|mocks| mocks.outputs.clone()),
            (Some(true), Some(false)) => self.applied_outputs(dependency),
            _ => None,
        };
        let outputs = outputs.unwrap_or_else(Val::unsure);
        open_object([("outputs", outputs.named(Digest::of(&dependency.folder)))])
    }

    /// An output that is missing is unsure here, since `broken-contract` reports it.
    fn applied_outputs(&self, dependency: &Dependency) -> Option<Val> {
        let outputs = (self.outputs)(dependency.folder.as_deref()?)?;
        let outputs = outputs.entries()?;
        let mocks = dependency.mocks.as_ref();
        let may_get_mocks = mocks.is_some_and(|m| m.fill_gaps && m.serve_apply != Some(false));
        let told = outputs.iter().filter_map(|(name, value)| {
            // The state holds no output that is null, and mocks may add keys to a map.
            let is_map = matches!(value.data, Data::Object(_) | Data::Map(..));
            if value.is_null() || (is_map && may_get_mocks) {
                return None;
            }
            Some((name.as_str()?, value.clone()))
        });
        // An output that we are unsure of is taken to stay as it is.
        let folder = Digest::of(&dependency.folder);
        let named = move |name: &str, value: Val| value.named(Digest::of((folder, name)));
        let told = Attributes::from_iter(told.map(|(name, value)| (name, named(name, value))));
        let whole = Digest::of((folder, Val::from(Data::Object(told.clone())).digest()));
        let rest = Box::new(move |name: &str| named(name, Val::unsure()));
        Some(
            Val::open(Open {
                told,
                read_back: None,
                rest,
            })
            .with_symbol(whole, Form::Opaque),
        )
    }
}
