//! Which modules a change can affect: those whose files differ, and all that use or read them.

use std::collections::{BTreeMap, BTreeSet};

use super::analyser::Analyser;
use super::readers;
use crate::terraform::tree::{
    FileEntry, FileTree, UNIT_FILE, entry_at, file_name, is_terraform_file, join,
};

pub struct Affected {
    /// In head.
    pub folders: Vec<String>,
    /// From a folder that base has and head lacks, to the new folder with the same files.
    pub moves: BTreeMap<String, String>,
    /// The files of any kind that are changed, added or gone.
    pub files: Vec<String>,
}

type Listing = BTreeMap<String, Vec<FileEntry>>;

pub fn affected(old_side: &Analyser, new_side: &Analyser) -> Affected {
    let (base, head) = (old_side.loader.tree, new_side.loader.tree);
    let list = |tree: &dyn FileTree| -> Listing {
        let all = tree.files();
        tree.module_folders()
            .into_iter()
            .map(|folder| {
                let mut files = tree.list(&folder);
                files.extend(entry_at(&all, &join(&folder, UNIT_FILE)).cloned());
                (folder, files)
            })
            .collect()
    };
    let (before, after) = rayon::join(|| list(base), || list(head));
    let is_same = |old: &FileEntry, new: &FileEntry| match (&old.content_id, &new.content_id) {
        (Some(old), Some(new)) => old == new,
        _ => {
            matches!((base.read(&old.path), head.read(&new.path)), (Ok(old), Ok(new)) if old == new)
        }
    };
    let is_changed = |folder: &&String| match (before.get(*folder), after.get(*folder)) {
        (Some(old), Some(new)) => {
            old.len() != new.len()
                || old
                    .iter()
                    .zip(new)
                    .any(|(old, new)| old.path != new.path || !is_same(old, new))
        }
        _ => true,
    };
    let (old_files, new_files) = (base.files(), head.files());
    let differs =
        |new: &&FileEntry| entry_at(&old_files, &new.path).is_none_or(|old| !is_same(old, new));
    let gone = old_files
        .iter()
        .filter(|old| entry_at(&new_files, &old.path).is_none());
    let files: Vec<String> = (new_files.iter().filter(differs).chain(gone))
        .map(|file| file.path.clone())
        .collect();

    let changed: Vec<&String> = before
        .keys()
        .chain(after.keys())
        .filter(is_changed)
        .collect();
    let mut folders = BTreeSet::new();
    if !changed.is_empty() {
        let changed = Vec::from_iter(changed.into_iter().cloned());
        let with_users = || new_side.with_users(changed.iter().cloned());
        // One thread makes the index, so the others begin to parse.
        (folders, ()) = rayon::join(with_users, || new_side.loader.preload(&changed));
    }
    let others: Vec<&String> = files
        .iter()
        .filter(|path| !is_terraform_file(path))
        .collect();
    folders.extend(readers::of_files(old_side, new_side, &others, &folders));
    if !folders.is_empty() {
        folders.extend(readers::of_outputs(old_side, new_side, &folders));
    }

    let added: Vec<_> = after
        .iter()
        .filter(|(folder, _)| !before.contains_key(*folder))
        .collect();
    let removed = before
        .iter()
        .filter(|(folder, files)| !after.contains_key(*folder) && !files.is_empty());
    let moves = removed.filter_map(|(from, old)| {
        // A file that was edited on the way still counts for something, by its name.
        let likeness = |new: &[FileEntry]| -> usize {
            let twin = |old: &FileEntry| {
                new.iter()
                    .find(|new| file_name(&new.path) == file_name(&old.path))
            };
            old.iter()
                .filter_map(|old| twin(old).map(|new| if is_same(old, new) { 3 } else { 1 }))
                .sum()
        };
        // Of the `examples` of two renamed modules, each goes with the path that is most like its own.
        let score = |to: &str, new| {
            let ends = to.bytes().rev().zip(from.bytes().rev());
            let shared_end = ends.take_while(|(new, old)| new == old).count();
            (likeness(new), file_name(to) == file_name(from), shared_end)
        };
        let scored = added.iter().map(|(to, new)| (score(to, new), *to));
        let ((likeness, ..), to) = scored.max()?;
        (likeness >= old.len()).then(|| (from.clone(), to.clone()))
    });
    Affected {
        moves: moves.collect(),
        folders: folders
            .into_iter()
            .filter(|folder| after.contains_key(folder))
            .collect(),
        files,
    }
}
