//! The files that functions read, and the paths that lead to them.
//!
//! The files of a remote module are not read: its `path.module` is unsure.

use super::names::Spot;
use super::{Frame, Premises, Rehearsal};
use crate::terraform::interpreter::{Files, TreeFiles};
use crate::terraform::program::{ModuleInstance, Node, Program};
use crate::terraform::tree::{
    Presence, below, entry_at, files_under, folder_of, join, shown_folder,
};
use crate::terraform::values::{CHECKOUT, Digest, Marks, Ty, Val};

/// Where relative paths start.
pub struct Folders<'a> {
    root: TreeFiles<'a>,
    /// It lies over the root's folder.
    copied_in: Option<TreeFiles<'a>>,
    is_supplied: &'a dyn Fn(&str) -> bool,
    knows_working_folder: bool,
}

impl<'a> Folders<'a> {
    pub fn new(program: &Program, premises: &Premises<'a>) -> Self {
        let root = &program.module(ModuleInstance::ROOT).folder;
        let copied_in = premises.copied_in.filter(|folder| folder != root);
        Self {
            root: TreeFiles::new(premises.tree, root),
            copied_in: copied_in.map(|folder| TreeFiles::new(premises.tree, folder)),
            is_supplied: premises.is_supplied,
            knows_working_folder: premises.runs_in_root && program.is_local(ModuleInstance::ROOT),
        }
    }
}

impl Rehearsal<'_> {
    pub(super) fn path_of_root(&self) -> Val {
        let path = if self.folders.knows_working_folder {
            Some(".".to_owned())
        } else {
            let is_local = self.program.is_local(ModuleInstance::ROOT);
            self.folders.root.absolute(".").filter(|_| is_local)
        };
        as_value(path)
    }

    pub(super) fn path_of_called(&self, caller: &Frame, call: Node, called: ModuleInstance) -> Val {
        let source = self.program.declaration(call).source();
        let path = match (caller.path.as_str(), source) {
            (Some(from), Some(source)) if self.program.is_local(called) => Some(join(from, source)),
            _ => None,
        };
        as_value(path.map(|path| shown_folder(&path).to_owned()))
    }
}

fn as_value(path: Option<String>) -> Val {
    path.map_or_else(|| Val::unsure_of(Ty::String), |path| Val::string(&path))
}

/// A path that leads out of the working folder does not lead to the copied folder's neighbours.
fn stays_inside(path: &str) -> bool {
    !join("", path).starts_with("..")
}

impl Spot<'_> {
    /// Notes that a provider reads a file, a folder or a pattern. Only a ledger gets its digest.
    pub(super) fn contents_at(&self, path: &str) -> Option<Digest> {
        let path = match path.find(['*', '?']) {
            Some(wildcard) => folder_of(&path[..wildcard]),
            None => path,
        };
        let path = self.holder(path)?.locate(path)?;
        self.rehearsal.premises.ledger?;
        let tree = self.rehearsal.premises.tree;
        let (all, folder) = (tree.files(), tree.real_path(&path));
        let within = files_under(&all, &folder);
        self.rehearsal.program.budget.spend(within.len());
        let files = entry_at(&all, &path).into_iter().chain(within);
        let contents = files.map(|file| {
            // A working tree may have no ids, so only bytes can be compared across the sides.
            let bytes = tree.read(&file.path).ok();
            (self.rehearsal.program.budget).spend_on_bytes(bytes.as_ref().map_or(0, Vec::len));
            Digest::of((below(&folder, &file.path), bytes))
        });
        Some(Digest::of(Vec::from_iter(contents)))
    }

    /// The files in which a path is to be looked up, if we know where it starts.
    fn holder(&self, path: &str) -> Option<&TreeFiles<'_>> {
        let folders = &self.rehearsal.folders;
        if !folders.knows_working_folder && !path.starts_with(CHECKOUT) {
            return None;
        }
        let mut asked = self.rehearsal.asked.borrow_mut();
        let layers = folders.copied_in.iter().chain([&folders.root]);
        let paths = layers.filter_map(|files| files.locate(path));
        asked.entry(self.node).or_default().extend(paths);
        if folders
            .root
            .locate(path)
            .is_some_and(|path| (folders.is_supplied)(&path))
        {
            return None;
        }
        let is_copied =
            |files: &&TreeFiles| stays_inside(path) && files.presence(path) == Presence::File;
        Some(
            folders
                .copied_in
                .as_ref()
                .filter(is_copied)
                .unwrap_or(&folders.root),
        )
    }
}

impl Files for Spot<'_> {
    fn read(&self, path: &str) -> Result<(String, Vec<u8>, Marks), Presence> {
        self.holder(path).ok_or(Presence::Unsure)?.read(path)
    }

    fn presence(&self, path: &str) -> Presence {
        self.holder(path)
            .map_or(Presence::Unsure, |files| files.presence(path))
    }

    fn list(&self, folder: &str) -> Option<Vec<String>> {
        let mut names = self.holder(folder)?.list(folder)?;
        if let Some(copied_in) = &self.rehearsal.folders.copied_in
            && stays_inside(folder)
        {
            names.extend(copied_in.list(folder)?);
            names.sort();
            names.dedup();
        }
        Some(names)
    }

    fn absolute(&self, path: &str) -> Option<String> {
        let folders = &self.rehearsal.folders;
        // A unit runs in a cache folder, and a called module is found by its caller's spelling.
        let is_plain = folders.knows_working_folder && folders.copied_in.is_none();
        if is_plain || path.starts_with(CHECKOUT) {
            folders.root.absolute(path)
        } else {
            None
        }
    }

    fn source_of(&self, text: &str) -> Option<String> {
        self.rehearsal.folders.root.source_of(text)
    }
}
