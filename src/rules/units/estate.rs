//! The units around the one that is judged, and what the checks share.

use std::sync::Arc;

use crate::environments::terragrunt::{FileSpan, Outputs, STACK_FILE, Unit, Units, is_generated};
use crate::rules::{FileMark, FilePatch};
use crate::terraform::loader::{Loader, Origin};
use crate::terraform::module::{Declaration, Module};
use crate::terraform::tree::file_name;

/// How many other units are read to learn something about one.
const MAX_UNITS_ASKED: usize = 200;

/// All the units of a repository. Only those that a check asks for are read.
pub struct Estate<'a> {
    pub loader: &'a Loader<'a>,
    pub units: &'a Units,
    /// The folders that hold a `terragrunt.hcl`.
    pub folders: &'a dyn Fn() -> Vec<String>,
    pub outputs: Outputs<'a>,
    /// In the head of a review, the repository as it was.
    pub base: Option<(&'a Loader<'a>, &'a Units)>,
}

impl Estate<'_> {
    pub(super) fn unit(&self, folder: &str) -> Option<Arc<Unit>> {
        self.units.unit(self.loader, folder)
    }

    /// `None` also for a module from a branch, which the same change may be about to move on.
    pub(super) fn module(&self, unit: &Unit) -> Option<(Arc<Module>, Origin)> {
        if !unit.source.is_fixed() {
            return None;
        }
        self.units.module(self.loader, unit)
    }

    pub(super) fn module_in_base(&self, folder: &str) -> Option<Arc<Module>> {
        let (loader, units) = self.base?;
        Some(units.module(loader, &*units.unit(loader, folder)?)?.0)
    }

    /// Those of the same name come first, since they are likeliest to run the same module.
    pub(super) fn others(&self, unit: &Unit) -> impl Iterator<Item = Arc<Unit>> {
        let mut folders = (self.folders)();
        folders.retain(|folder| *folder != unit.folder);
        folders.sort_by_key(|folder| file_name(folder) != file_name(&unit.folder));
        folders.truncate(MAX_UNITS_ASKED);
        folders.into_iter().filter_map(|folder| self.unit(&folder))
    }

    /// Another unit includes it, or a stack copies it, so its paths need not hold where it stands.
    pub(super) fn is_used_elsewhere(&self, unit: &Unit) -> bool {
        let (tree, own) = (self.loader.tree, unit.file());
        let name = format!("/{}", file_name(&unit.folder));
        let names_it = |path: &str| {
            let text = tree.read(path).unwrap_or_default();
            String::from_utf8_lossy(&text).contains(&name)
        };
        let files = tree.files();
        let stacks = files
            .iter()
            .filter(|file| file_name(&file.path) == STACK_FILE);
        stacks
            .take(MAX_UNITS_ASKED)
            .any(|file| names_it(&file.path))
            || (unit.includes.is_empty()
                && self.others(unit).any(|other| other.includes.contains(&own)))
    }
}

pub fn mark((file, span): &FileSpan, label: impl Into<String>) -> FileMark {
    FileMark::new(file, *span, label)
}

/// The first line of a unit's file, for a fault that no line of it holds.
pub fn start_of(estate: &Estate, unit: &Unit, label: &str) -> Option<FileMark> {
    let file = estate.loader.file_at(&unit.file()).ok()?;
    Some(FileMark::new(&file, file.start_of(1), label))
}

/// A whole declaration, if it stands in a file that the user can edit.
pub fn declared_at(
    (module, origin): &(Arc<Module>, Origin),
    declaration: &Declaration,
    label: &str,
) -> Option<FileMark> {
    let span = declaration.block.span;
    let file = module.file(span);
    let is_editable = matches!(origin, Origin::Local) && !is_generated(file);
    is_editable.then(|| FileMark::new(file, span, label))
}

/// Replaces the name that a path such as `local.regoin` ends with.
pub fn renaming((file, span): &FileSpan, old: &str, new: &str) -> Option<FilePatch> {
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    let start = file.slice(*span).strip_suffix(old)?;
    if !start.ends_with('.') || !new.chars().all(is_name) {
        return None;
    }
    Some(FilePatch {
        title: format!("Read `{new}`"),
        file: file.clone(),
        span: *span,
        text: format!("{start}{new}"),
    })
}
