//! Terragrunt's units, worked out from their files. Nothing is run.

mod arguments;
mod assembly;
mod config;
mod dependencies;
mod entries;
mod functions;
mod generate;
mod reading;
mod scope;
mod source;
mod unit;
mod variables;

#[cfg(test)]
mod oracle_tests;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

pub use generate::is_generated;
pub use reading::Outputs;
pub use unit::{Dependency, Fault, FileSpan, Mocks, OutputRead, STACK_FILE, Source, Unit};

use super::inputs::Inputs;
use crate::terraform::budget::PastLimit;
use crate::terraform::loader::{Loader, ModuleRequest, Origin, Unreadable};
use crate::terraform::module::Module;
use crate::terraform::once_map::OnceMap;
use crate::terraform::syntax::ParseError;
use crate::terraform::tree::{Presence, UNIT_FILE, file_name, files_under, folder_of, join};
use reading::Reading;
use variables::Sources;

/// If none of this many units below a `terragrunt.hcl` includes it, it is a unit itself.
const UNITS_ASKED_BELOW: usize = 8;

/// What is known of the units of one loader's tree.
#[derive(Default)]
pub struct Units {
    units: OnceMap<String, Option<Arc<Unit>>>,
    modules: OnceMap<String, Option<(Arc<Module>, Origin)>>,
}

impl Units {
    /// `None` if the folder has no `terragrunt.hcl`, or one that is only there to be included.
    pub fn unit(&self, loader: &Loader, folder: &str) -> Option<Arc<Unit>> {
        self.units.get(folder.to_owned(), || {
            if loader.tree.presence(&join(folder, UNIT_FILE)) != Presence::File {
                return None;
            }
            let unit = read(loader, folder, &|_| None);
            let is_for_others = unit.includes.is_empty()
                && (has_nothing_to_run(loader, &unit) || self.is_included_below(loader, &unit));
            (!is_for_others).then(|| Arc::new(unit))
        })
    }

    /// What Terraform gets for its variables, but for what comes from outside Terragrunt.
    /// `outputs` gives those of a dependency, by its folder.
    pub fn inputs(&self, loader: &Loader, folder: &str, outputs: Outputs) -> Inputs {
        let Some(unit) = self.unit(loader, folder) else {
            return Inputs::default();
        };
        let informed = read_again(loader, &unit, outputs);
        let module = self.module(loader, &unit);
        let sources = Sources::new(loader, informed.as_ref().unwrap_or(&unit), module.as_ref());
        within_limits(&unit.file(), || sources.inputs()).unwrap_or_else(|limit| {
            let mut inputs = Inputs::default();
            inputs.override_by_unreadable(limit);
            inputs
        })
    }

    /// The expressions of a unit that surely fail, given the outputs of its dependencies.
    pub fn faults(&self, loader: &Loader, unit: &Unit, outputs: Outputs) -> Vec<Fault> {
        read_again(loader, unit, outputs).map_or_else(|| unit.faults.clone(), |unit| unit.faults)
    }

    /// The unit's source, with the files that Terragrunt adds to it.
    pub fn module(&self, loader: &Loader, unit: &Unit) -> Option<(Arc<Module>, Origin)> {
        self.modules.get(unit.folder.clone(), || {
            let (module, origin) = source_of(loader, unit)?;
            let module = with_added_files(module, unit);
            (!module.files.is_empty()).then_some((module, origin))
        })
    }

    /// Only folders further down are asked, so two units never wait for each other.
    fn is_included_below(&self, loader: &Loader, unit: &Unit) -> bool {
        let (files, own) = (loader.tree.files(), unit.file());
        let prefix = own.strip_suffix(UNIT_FILE).unwrap_or_default();
        let below = (files_under(&files, &unit.folder).iter())
            .map(|file| &file.path)
            .filter(|path| file_name(path) == UNIT_FILE && **path != own)
            .filter(|path| !path[prefix.len()..].starts_with(['.', '/']));
        below
            .take(UNITS_ASKED_BELOW)
            .filter_map(|path| self.unit(loader, folder_of(path)))
            .any(|other| other.includes.contains(&own))
    }
}

fn read(loader: &Loader, folder: &str, outputs: Outputs) -> Unit {
    let path = join(folder, UNIT_FILE);
    let unit = loader.file_at(&path).and_then(|file| {
        within_limits(&path, || {
            assembly::unit(&Reading::new(loader, folder, outputs), file)
        })
    });
    unit.unwrap_or_else(|unreadable| Unit::unreadable(folder, unreadable))
}

/// `None` if no dependency's outputs are known, so that nothing would change.
fn read_again(loader: &Loader, unit: &Unit, outputs: Outputs) -> Option<Unit> {
    let mut folders = (unit.dependencies.iter())
        .filter(|dependency| dependency.name.is_some())
        .filter_map(|dependency| dependency.folder.as_deref());
    let knows_outputs = folders.any(|folder| outputs(folder).is_some());
    knows_outputs.then(|| read(loader, &unit.folder, outputs))
}

fn within_limits<T>(path: &str, work: impl FnOnce() -> T) -> Result<T, Unreadable> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|stop| match stop.downcast::<PastLimit>() {
        Ok(limit) => Unreadable {
            path: path.to_owned(),
            error: ParseError {
                line: None,
                reason: limit.0,
            },
        },
        Err(panic) => resume_unwind(panic),
    })
}

fn has_nothing_to_run(loader: &Loader, unit: &Unit) -> bool {
    let mut generated = unit.generated.iter().flat_map(|file| &file.blocks);
    unit.source_at.is_none()
        && unit.source != Source::Unsure
        && loader.tree.list(&unit.folder).is_empty()
        && !generated.any(|block| matches!(&*block.kind, "resource" | "module" | "output"))
}

fn source_of(loader: &Loader, unit: &Unit) -> Option<(Arc<Module>, Origin)> {
    match &unit.source {
        Source::Local(folder) if loader.tree.presence(folder) == Presence::Folder => {
            Some((loader.module(folder).ok()?, Origin::Local))
        }
        Source::Remote { source, version } => {
            let request = ModuleRequest {
                source,
                version: version.as_deref(),
                caller_folder: &unit.folder,
                caller_origin: &Origin::Local,
                root_folder: &unit.folder,
                call_names: &[],
            };
            loader.called(&request).ok()
        }
        Source::Local(_) | Source::Unsure => None,
    }
}

/// An added file takes the place of the module's file of that name, unless it yields to it.
fn with_added_files(module: Arc<Module>, unit: &Unit) -> Arc<Module> {
    if unit.generated.is_empty() {
        return module;
    }
    let mut files = BTreeMap::new();
    for file in &module.files {
        files.insert(file_name(&file.path), file);
    }
    for file in &unit.generated {
        let name = file_name(&file.path);
        if !(unit.yielding.contains(name) && files.contains_key(name)) {
            files.insert(name, file);
        }
    }
    let files = files.into_values().cloned().collect();
    Arc::new(Module::new(&module.folder, files))
}
