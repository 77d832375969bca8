//! The base of a change that mends a syntax error.
//!
//! A module with an unreadable file has no findings, so all its old faults would seem to come from
//! the change that makes it readable. Here each such file gets the part of the change that it needs
//! to parse. That part may bring faults of its own, so the findings that it reaches are in doubt.

mod hunks;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use hunks::{Allowance, WordChange};
use rustc_hash::FxHashSet;

use super::affected::Affected;
use super::analyser::Analyser;
use super::containment::contained;
use super::placing::Placed;
use crate::terraform::program::{Node, Program};
use crate::terraform::tree::{FileTree, Overlay, file_name, folder_of, is_terraform_file, join};

pub struct MendedBase<'a> {
    pub tree: Overlay<'a>,
    /// By the path of each repaired file.
    changes: BTreeMap<String, Vec<WordChange>>,
}

impl<'a> MendedBase<'a> {
    /// `None` if the change mends no file.
    pub fn new(base: &Analyser<'a>, head: &dyn FileTree, affected: &Affected) -> Option<Self> {
        let Affected { folders, moves, .. } = affected;
        let folders: Vec<String> = folders.iter().chain(moves.keys()).cloned().collect();
        base.loader.preload(&folders);
        let unreadable = folders
            .iter()
            .take_while(|_| !base.is_late())
            .filter_map(|folder| base.loader.module(folder).err())
            .flatten();

        let (mut files, mut changes) = (BTreeMap::new(), BTreeMap::new());
        let mut allowance = Allowance::default();
        // A whole module that is past a limit is named by its folder, and cannot be repaired.
        for path in unreadable
            .map(|file| file.path)
            .filter(|path| is_terraform_file(path))
        {
            let folder = folder_of(&path);
            let folder_in_head = moves.get(folder).map_or(folder, String::as_str);
            let old = base.loader.tree.read(&path).unwrap_or_default();
            let new = version_in_head(base.loader.tree, head, &path, folder_in_head);
            if let Some(repaired) = hunks::repair(&path, &old, &new, &mut allowance) {
                files.insert(path.clone(), repaired.text.into_bytes());
                changes.insert(path, repaired.changes);
            }
        }
        if files.is_empty() {
            return None;
        }
        let under = Some(base.loader.tree);
        Some(Self {
            tree: Overlay { under, files },
            changes,
        })
    }

    /// Of the findings in this tree, keeps those that no repair can have brought. `analyser` is the
    /// one that found them.
    pub fn surely_old(&self, analyser: &Analyser, all: Vec<Placed>) -> Vec<Placed> {
        let mut by_root = BTreeMap::<String, Vec<Placed>>::new();
        for placed in all {
            by_root.entry(placed.root.clone()).or_default().push(placed);
        }
        let mut old = Vec::new();
        for (root, mut of_root) in by_root {
            let judged = contained(&root, || {
                let program = analyser.program(&analyser.loader, &root)?;
                let edited = self.edited_declarations(&program);
                if !edited.is_empty() {
                    of_root.retain(|placed| {
                        program
                            .with_value_sources(&placed.involved)
                            .is_disjoint(&edited)
                    });
                }
                Ok(of_root)
            });
            // Where nothing can be told, a blocking check must not pass.
            old.extend(judged.unwrap_or_default());
        }
        old
    }

    fn edited_declarations(&self, program: &Program) -> FxHashSet<Node> {
        let mut edited = FxHashSet::default();
        for instance in program.module_instances() {
            if !program.is_local(instance) {
                continue;
            }
            for file in &program.module(instance).files {
                let Some(changes) = self.changes.get(&file.path) else {
                    continue;
                };
                edited.extend(program.nodes_in(instance).filter(|node| {
                    let span = program.declaration(*node).block.span;
                    // An override is merged into a block of another file, which may be any.
                    changes.iter().any(|change| {
                        file.is_override()
                            || (span.file == file.id && change.is_within(file.lines_of(span)))
                    })
                }));
            }
        }
        edited
    }
}

/// A file that is gone counts as renamed if its folder loses no other and gains just one. Else it
/// counts as emptied.
fn version_in_head(base: &dyn FileTree, head: &dyn FileTree, path: &str, folder: &str) -> Vec<u8> {
    let read = |name: &str| head.read(&join(folder, name)).ok();
    let renamed = || {
        let [before, after] = [base.list(folder_of(path)), head.list(folder)].map(|files| {
            let names = files.iter().map(|file| file_name(&file.path).to_owned());
            FxHashSet::from_iter(names)
        });
        match Vec::from_iter(after.difference(&before))[..] {
            [added] if before.len() == after.len() => read(added),
            _ => None,
        }
    };
    let empty = if path.ends_with(".json") { "{}" } else { "" };
    read(file_name(path))
        .or_else(renamed)
        .unwrap_or(empty.into())
}
