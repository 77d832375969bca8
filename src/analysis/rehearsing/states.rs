//! The outputs that one root reads of another, through its state or as a unit's dependency.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::stage::{Stage, input_from, premises};
use super::supplies::Supplies;
use crate::analysis::analyser::Analyser;
use crate::analysis::containment::contained;
use crate::environments::{Environment, Inputs};
use crate::terraform::program::ModuleInstance;
use crate::terraform::rehearsal::{self, Published, States};
use crate::terraform::values::{Marks, Val};

/// Values are followed through so many states. That also ends a circle of roots.
pub const MAX_HOPS: u8 = 2;

/// What an environment's state holds once it is applied. `None` if even the names are unsure.
pub fn published(
    analyser: &Analyser,
    environment: &Environment,
    hops: u8,
) -> Option<Arc<Published>> {
    let work_out = || {
        let stage = Stage::of(analyser, None);
        let may_get_outputs = match &environment.unit {
            Some(unit) => unit.may_add_outputs || !unit.source.is_fixed(),
            None => (analyser.survey.root(stage.loader, &environment.root)).gets_unseen_code,
        };
        let Some(program) = stage
            .whole_program_of(environment)?
            .filter(|_| !may_get_outputs)
        else {
            return Ok(None);
        };
        let module = program.module(ModuleInstance::ROOT);
        if module.versions.is_legacy || module.files.is_empty() {
            return Ok(None);
        }
        let neighbours = Neighbours::new(analyser, environment, hops);
        let inputs = neighbours.inputs(stage);
        let input = |variable: &_| input_from(&inputs, variable);
        let supplies = Supplies::new(analyser, environment);
        let is_supplied = |path: &str| supplies.reach(path);
        let premises = premises(stage.loader, environment, &input, &is_supplied, &neighbours);
        let outputs = rehearsal::outputs(&program, &premises);
        let is_local = program.is_local(ModuleInstance::ROOT);
        Ok(Some(Arc::new(Published {
            owner: if is_local {
                &module.folder
            } else {
                &environment.root
            }
            .clone(),
            outputs: outputs.with_parts(as_stored),
        })))
    };
    let key = (
        [&environment.root, &environment.name, &environment.why].map(String::clone),
        hops,
    );
    analyser
        .published
        .get(key, || contained(&environment.root, work_out).ok()?)
}

/// A state keeps no null output, and a reader is not told that one is sensitive.
fn as_stored(output: &Val) -> Val {
    if output.is_secret() {
        Val::unsure().marked(Marks::SECRET)
    } else if output.is_null() {
        Val::unsure()
    } else {
        output.clone()
    }
}

/// The other roots, as one environment sees them.
pub struct Neighbours<'a> {
    analyser: &'a Analyser<'a>,
    reader: &'a Environment,
    hops: u8,
    read: RefCell<BTreeSet<String>>,
}

impl<'a> Neighbours<'a> {
    pub fn new(analyser: &'a Analyser<'a>, reader: &'a Environment, hops: u8) -> Self {
        Self {
            analyser,
            reader,
            hops,
            read: RefCell::default(),
        }
    }

    /// The folders of the roots whose outputs were asked for.
    pub fn into_read(self) -> BTreeSet<String> {
        self.read.into_inner()
    }

    /// The reader's inputs. A unit's may come from its dependencies.
    pub fn inputs(&self, stage: Stage) -> Inputs {
        let outputs = |folder: &str| self.outputs_of_unit(folder);
        (self.reader).inputs_with(stage.loader, stage.units, &outputs)
    }

    pub fn outputs_of_unit(&self, folder: &str) -> Option<Val> {
        let Analyser { loader, survey, .. } = self.analyser;
        survey.units.unit(loader, folder)?;
        let root = survey.root(loader, folder);
        let [environment] = &root.environments[..] else {
            return None;
        };
        Some(self.outputs_of(environment)?.outputs.clone())
    }

    fn outputs_of(&self, writer: &Environment) -> Option<Arc<Published>> {
        // A root that reads its own state reads an earlier version of itself.
        if writer.root == self.reader.root {
            return None;
        }
        self.read.borrow_mut().insert(writer.root.clone());
        published(self.analyser, writer, self.hops.checked_sub(1)?)
    }
}

impl States for Neighbours<'_> {
    fn in_backend(&self, backend: &str, config: &Val, workspace: &Val) -> Option<Arc<Published>> {
        let Analyser { loader, survey, .. } = self.analyser;
        let writer = survey.in_backend(loader, self.reader, backend, config, workspace)?;
        self.outputs_of(&writer)
    }

    fn in_workspace(&self, organization: &Val, workspace: &Val) -> Option<Arc<Published>> {
        let Analyser { loader, survey, .. } = self.analyser;
        self.outputs_of(&*survey.in_workspace(loader, organization, workspace)?)
    }
}
