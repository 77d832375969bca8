//! What a long-lived process keeps between reviews: the scan of each file, by its content.

use std::sync::{Arc, Mutex};
use std::thread;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::code::{Code, UnitSource};
use super::scripts::{Script, is_readme, is_script};
use crate::terraform::tree::{FileEntry, FileTree, UNIT_FILE, file_name, is_terraform_file};

const MAX_CACHED_FILES: usize = 500_000;
const MAX_READERS: usize = 4;
/// A scan may parse its file, which recurses.
const READER_STACK_BYTES: usize = 256 << 20;
/// With fewer, starting a reader costs more than it saves.
const MIN_FILES_PER_READER: usize = 80;

/// A saved cache with other fields does not load. Rename a field when its scan changes.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cache {
    pub(super) code: Scans<Code>,
    pub(super) units: Scans<UnitSource>,
    pub(super) scripts: Scans<Script>,
}

/// Most files hold nothing of interest, and are `None`.
#[derive(Default, Serialize, Deserialize)]
pub struct Scans<T>(Mutex<FxHashMap<String, Option<Arc<T>>>>);

impl Cache {
    /// Scans at once the files that an index is likely to ask for, if the tree reads them quicker so.
    pub(super) fn fill(&self, tree: &dyn FileTree, files: &[&FileEntry]) {
        let mut asked = FxHashSet::default();
        let mut wanted = Vec::new();
        for file in files {
            if let Some(id) = &file.content_id
                && let Some(kind) = self.scan_lacking(&file.path, id)
                && asked.insert((id, kind))
            {
                wanted.push((&*file.path, id, kind));
            }
        }
        // Unpacking is the slow part, and one reader takes one core. These are no tasks of the
        // pool, since a thread that waits for those may take up one that waits for this index.
        let readers = rayon::current_num_threads().min(MAX_READERS);
        let readers = readers.min(wanted.len() / MIN_FILES_PER_READER).max(1);
        let mut shares = wanted.chunks(wanted.len().div_ceil(readers).max(1));
        let own = shares.next().unwrap_or_default();
        thread::scope(|scope| {
            for share in shares {
                // What is not scanned now is scanned when it is asked for.
                let reader = thread::Builder::new().stack_size(READER_STACK_BYTES);
                reader
                    .spawn_scoped(scope, || self.scan_together(tree, share))
                    .ok();
            }
            self.scan_together(tree, own);
        });
    }

    /// Each file comes with its path and the id of its content.
    fn scan_together(&self, tree: &dyn FileTree, files: &[(&str, &String, Kind)]) {
        let paths = Vec::from_iter(files.iter().map(|(path, ..)| *path));
        tree.read_together(&paths, &mut |position, bytes| match files[position] {
            (path, id, Kind::Code) => self.code.keep(id, of_interest(Code::scan(path, bytes))),
            (path, id, Kind::Unit) => self
                .units
                .keep(id, of_interest(UnitSource::scan(path, bytes))),
            (_, id, Kind::Script) => self.scripts.keep(id, of_interest(Script::scan(bytes))),
        });
    }

    fn scan_lacking(&self, path: &str, id: &str) -> Option<Kind> {
        if is_terraform_file(path) {
            self.code.known(id).is_none().then_some(Kind::Code)
        } else if file_name(path) == UNIT_FILE {
            self.units.known(id).is_none().then_some(Kind::Unit)
        } else {
            // Few of the READMEs below the top are asked for.
            let is_likely = || is_script(path) && (!is_readme(path) || !path.contains('/'));
            (self.scripts.known(id).is_none() && is_likely()).then_some(Kind::Script)
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Code,
    Unit,
    Script,
}

fn of_interest<T: Default + PartialEq>(scan: T) -> Option<Arc<T>> {
    (scan != T::default()).then(|| Arc::new(scan))
}

impl<T: Default + PartialEq> Scans<T> {
    pub fn of(
        &self,
        tree: &dyn FileTree,
        file: &FileEntry,
        scan: impl FnOnce(&[u8]) -> T,
    ) -> Option<Arc<T>> {
        let id = file.content_id.as_ref();
        if let Some(known) = id.and_then(|id| self.known(id)) {
            return known;
        }
        let found = of_interest(scan(&tree.read(&file.path).ok()?));
        if let Some(id) = id {
            self.keep(id, found.clone());
        }
        found
    }

    fn known(&self, id: &str) -> Option<Option<Arc<T>>> {
        let files = self.0.lock().expect("nothing panics under this lock");
        files.get(id).cloned()
    }

    fn keep(&self, id: &str, found: Option<Arc<T>>) {
        let mut files = self.0.lock().expect("nothing panics under this lock");
        if files.len() >= MAX_CACHED_FILES {
            files.clear();
        }
        files.insert(id.to_owned(), found);
    }
}
