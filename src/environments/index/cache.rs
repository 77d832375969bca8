//! What a long-lived process keeps between reviews: the scan of each file, by its content.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::code::{Code, UnitSource};
use super::scripts::Script;
use crate::terraform::tree::{FileEntry, FileTree};

const MAX_CACHED_FILES: usize = 500_000;

/// A saved cache with other fields does not load. Rename a field when its scan changes.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cache {
    pub(super) code: Scans<Code>,
    pub(super) units: Scans<UnitSource>,
    pub(super) commands: Scans<Script>,
}

/// Most files hold nothing of interest, and are `None`.
#[derive(Default, Serialize, Deserialize)]
pub struct Scans<T>(Mutex<FxHashMap<String, Option<Arc<T>>>>);

impl<T: Default + PartialEq> Scans<T> {
    pub fn of(
        &self,
        tree: &dyn FileTree,
        file: &FileEntry,
        scan: impl FnOnce(&[u8]) -> T,
    ) -> Option<Arc<T>> {
        let lock = || self.0.lock().expect("nothing panics under this lock");
        let id = file.content_id.as_ref();
        if let Some(known) = id.and_then(|id| lock().get(id).cloned()) {
            return known;
        }
        let found = scan(&tree.read(&file.path).ok()?);
        let found = (found != T::default()).then(|| Arc::new(found));
        if let Some(id) = id {
            let mut files = lock();
            if files.len() >= MAX_CACHED_FILES {
                files.clear();
            }
            files.insert(id.clone(), found.clone());
        }
        found
    }
}
