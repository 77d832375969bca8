//! Which modules a change can affect: those whose files differ, and all their callers.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::terraform::tree::{FileEntry, FileTree, file_name, join};

const MAX_CACHED_FILES: usize = 500_000;

/// What a long-lived process keeps between reviews: the relative paths in each file, by its
/// content.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Cache(Mutex<FxHashMap<String, Arc<[String]>>>);

pub struct Affected {
    /// In head.
    pub folders: Vec<String>,
    /// From a folder that base has and head lacks, to the new folder with the same files.
    pub moves: BTreeMap<String, String>,
}

type Listing = BTreeMap<String, Vec<FileEntry>>;

pub fn affected(base: &dyn FileTree, head: &dyn FileTree, cache: Option<&Cache>) -> Affected {
    let list = |tree: &dyn FileTree| -> Listing {
        tree.module_folders()
            .into_iter()
            .map(|folder| (folder.clone(), tree.list(&folder)))
            .collect()
    };
    let (before, after) = (list(base), list(head));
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
    let mut folders: BTreeSet<&String> = before
        .keys()
        .chain(after.keys())
        .filter(is_changed)
        .collect();
    let mut pending: Vec<&String> = folders.iter().copied().collect();
    let callers = if pending.is_empty() {
        FxHashMap::default()
    } else {
        callers(head, &after, cache)
    };
    while let Some(folder) = pending.pop() {
        pending.extend(
            callers
                .get(folder)
                .into_iter()
                .flatten()
                .filter(|caller| folders.insert(caller)),
        );
    }

    let added: Vec<_> = after
        .iter()
        .filter(|(folder, _)| !before.contains_key(*folder))
        .collect();
    let removed = before
        .iter()
        .filter(|(folder, _)| !after.contains_key(*folder));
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
        let scored = added
            .iter()
            .map(|(to, new)| ((likeness(new), file_name(to) == file_name(from)), *to));
        let ((likeness, _), to) = scored.max()?;
        (likeness >= old.len()).then(|| (from.clone(), to.clone()))
    });
    Affected {
        moves: moves.collect(),
        folders: folders
            .into_iter()
            .filter(|folder| after.contains_key(*folder))
            .cloned()
            .collect(),
    }
}

/// For each folder, those that may call it. Nothing is parsed: any quoted relative path counts as a
/// call.
fn callers<'l>(
    tree: &dyn FileTree,
    listing: &'l Listing,
    cache: Option<&Cache>,
) -> FxHashMap<String, Vec<&'l String>> {
    let paths_in = |entry: &FileEntry| {
        let scan = || relative_paths(&tree.read(&entry.path).unwrap_or_default());
        cache
            .zip(entry.content_id.as_ref())
            .map_or_else(scan, |(cache, id)| cache.get(id, scan))
    };
    let calls = listing.par_iter().flat_map_iter(|(folder, entries)| {
        entries
            .iter()
            .flat_map(|entry| paths_in(entry).to_vec())
            .map(move |path| (join(folder, &path), folder))
    });
    let mut callers = FxHashMap::<String, Vec<&String>>::default();
    for (called, caller) in calls.collect::<Vec<_>>() {
        callers.entry(called).or_default().push(caller);
    }
    // A folder that is called and is not listed may be a module's, reached through a link.
    let unlisted = callers.extract_if(|called, _| !listing.contains_key(called));
    for (called, its_callers) in unlisted.collect::<Vec<_>>() {
        let real = tree.real_folder(&called);
        callers.entry(real).or_default().extend(its_callers);
    }
    callers
}

fn relative_paths(file: &[u8]) -> Arc<[String]> {
    let quoted = memchr::memmem::find_iter(file, b"\".").filter_map(|open| {
        let rest = &file[open + 1..];
        str::from_utf8(&rest[..memchr::memchr2(b'"', b'\n', rest)?]).ok()
    });
    let paths: BTreeSet<&str> = quoted
        .filter(|text| crate::terraform::module::is_local_source(text))
        .collect();
    paths.into_iter().map(str::to_owned).collect()
}

impl Cache {
    fn get(&self, content_id: &str, scan: impl FnOnce() -> Arc<[String]>) -> Arc<[String]> {
        let lock = || self.0.lock().expect("nothing panics under this lock");
        let known = lock().get(content_id).cloned();
        known.unwrap_or_else(|| {
            let paths = scan();
            let mut files = lock();
            if files.len() >= MAX_CACHED_FILES {
                files.clear();
            }
            files.insert(content_id.to_owned(), paths.clone());
            paths
        })
    }
}
