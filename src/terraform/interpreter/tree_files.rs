//! The files that functions can read in a tree.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::sync::Mutex;

use rustc_hash::FxBuildHasher;

use super::Files;
use crate::terraform::tree::{
    FileEntry, FileTree, MAX_FILE_BYTES, Presence, below, files_under, join,
};
use crate::terraform::values::{CHECKOUT, Marks};

/// Relative paths start from a working folder, and absolute ones under [`CHECKOUT`].
pub struct TreeFiles<'a> {
    tree: &'a dyn FileTree,
    working_folder: String,
    asked: Mutex<BTreeSet<String>>,
    /// The paths of the files that were read, by the hash of their bytes.
    sources: Mutex<BTreeMap<u64, String>>,
}

impl<'a> TreeFiles<'a> {
    pub fn new(tree: &'a dyn FileTree, working_folder: &str) -> Self {
        Self {
            tree,
            working_folder: working_folder.to_owned(),
            asked: Mutex::default(),
            sources: Mutex::default(),
        }
    }

    /// The files that were asked for, also in vain, and the folders that were listed.
    pub fn asked(&self) -> BTreeSet<String> {
        self.asked.lock().unwrap().clone()
    }

    /// None for a path that depends on the machine.
    pub fn locate(&self, path: &str) -> Option<String> {
        if let Some(rest) = path.strip_prefix(CHECKOUT) {
            return (rest.is_empty() || rest.starts_with('/'))
                .then(|| join(&self.tree.top(), rest));
        }
        let is_foreign = path.starts_with(['/', '~']) || path.contains(['\\', ':', '\0']);
        (!is_foreign).then(|| join(&self.working_folder, path))
    }

    fn ask(&self, path: &str) -> Option<String> {
        let path = self.locate(path)?;
        self.asked.lock().unwrap().insert(path.clone());
        Some(path)
    }
}

impl Files for TreeFiles<'_> {
    fn read(&self, path: &str) -> Result<(String, Vec<u8>, Marks), Presence> {
        let path = self.ask(path).ok_or(Presence::Unsure)?;
        match self.tree.presence(&path) {
            Presence::File => {}
            other => return Err(other),
        }
        let bytes = self.tree.read(&path).map_err(|_| Presence::Unsure)?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(Presence::Unsure);
        }
        let hash = FxBuildHasher.hash_one(&bytes[..]);
        self.sources.lock().unwrap().insert(hash, path.clone());
        Ok((path, bytes, Marks::NONE))
    }

    fn presence(&self, path: &str) -> Presence {
        self.ask(path)
            .map_or(Presence::Unsure, |path| self.tree.presence(&path))
    }

    fn list(&self, folder: &str) -> Option<Vec<String>> {
        let folder = self.ask(folder)?;
        match self.tree.presence(&folder) {
            Presence::Folder => {}
            Presence::Absent => return Some(Vec::new()),
            Presence::File | Presence::Unsure => return None,
        }
        let folder = self.tree.real_path(&folder);
        let files = self.tree.files();
        let within = files_under(&files, &folder);
        // Above the project's root, paths lead down again by another spelling.
        if folder.ends_with("..") || within.iter().any(FileEntry::is_unfollowed) {
            return None;
        }
        let paths = within.iter().filter_map(|file| below(&folder, &file.path));
        Some(
            paths
                .filter(|path| !path.starts_with("../"))
                .map(str::to_owned)
                .collect(),
        )
    }

    fn absolute(&self, path: &str) -> Option<String> {
        let path = self.locate(path)?;
        let rest = below(&self.tree.top(), &path)?;
        (!rest.split('/').any(|part| part == "..")).then(|| join(CHECKOUT, rest))
    }

    fn source_of(&self, text: &str) -> Option<String> {
        let hash = FxBuildHasher.hash_one(text.as_bytes());
        self.sources.lock().unwrap().get(&hash).cloned()
    }
}
