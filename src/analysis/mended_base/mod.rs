//! The base of a change that mends a syntax error.
//!
//! A module with an unreadable file has no findings, so all its old faults would seem to come from
//! the change that makes it readable. Here each such file gets the part of the change that it needs
//! to parse. That part may bring faults of its own, so the findings that it reaches are in doubt.

mod repair;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use repair::{Allowance, Edit};
use rustc_hash::FxHashSet;

use super::affected::Affected;
use super::placing::Placed;
use super::run::{Analyser, contained};
use crate::terraform::program::{Node, Program};
use crate::terraform::tree::{FileTree, Overlay, file_name, folder_of, is_terraform_file, join};

pub struct MendedBase<'a> {
    pub tree: Overlay<'a>,
    /// By the path of each repaired file.
    edits: BTreeMap<String, Vec<Edit>>,
}

impl<'a> MendedBase<'a> {
    /// `None` if the change mends no file.
    pub fn new(base: &Analyser<'a>, head: &dyn FileTree, affected: &Affected) -> Option<Self> {
        let Affected { folders, moves } = affected;
        let folders: Vec<String> = folders.iter().chain(moves.keys()).cloned().collect();
        base.loader.preload(&folders, base.options.deadline);
        let unreadable = folders
            .iter()
            .take_while(|_| !base.is_late())
            .filter_map(|folder| base.loader.module(folder).err())
            .flatten();

        let (mut files, mut edits) = (BTreeMap::new(), BTreeMap::new());
        let mut allowance = Allowance::default();
        // A whole module that is past a limit is named by its folder.
        for path in unreadable
            .map(|file| file.path)
            .filter(|path| is_terraform_file(path))
        {
            let folder = folder_of(&path);
            let folder_in_head = moves.get(folder).map_or(folder, String::as_str);
            let old = base.loader.tree.read(&path).unwrap_or_default();
            let new = version_in_head(base.loader.tree, head, &path, folder_in_head);
            if let Some(repaired) = repair::repair(&path, &old, &new, &mut allowance) {
                files.insert(path.clone(), repaired.text.into_bytes());
                edits.insert(path, repaired.edits);
            }
        }
        if files.is_empty() {
            return None;
        }
        let under = Some(base.loader.tree);
        Some(Self {
            tree: Overlay { under, files },
            edits,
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
                let Some(edits) = self.edits.get(&file.path) else {
                    continue;
                };
                edited.extend(program.nodes_in(instance).filter(|node| {
                    let span = program.declaration(*node).block.span;
                    // An override is merged into a block of another file, which may be any.
                    edits.iter().any(|edit| {
                        file.is_override()
                            || (span.file == file.id && edit.is_within(file.lines_of(span)))
                    })
                }));
            }
        }
        edited
    }
}

/// A file that is gone counts as renamed if its folder gains just one, and else as emptied.
fn version_in_head(base: &dyn FileTree, head: &dyn FileTree, path: &str, folder: &str) -> Vec<u8> {
    if let Ok(bytes) = head.read(&join(folder, file_name(path))) {
        return bytes;
    }
    let before = base.list(folder_of(path));
    let old_names: FxHashSet<&str> = before.iter().map(|old| file_name(&old.path)).collect();
    let mut added = head.list(folder);
    added.retain(|new| !old_names.contains(file_name(&new.path)));
    if let [renamed] = added.as_slice()
        && let Ok(bytes) = head.read(&renamed.path)
    {
        return bytes;
    }
    if path.ends_with(".json") { "{}" } else { "" }.into()
}
