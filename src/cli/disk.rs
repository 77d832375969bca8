//! The files on disk as a file tree.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use super::inventory::{Inventory, Walked, read_file, walk};
use super::paths::relative;
use crate::finding::{SkipKind, Skipped};
use crate::terraform::once_map::OnceMap;
use crate::terraform::tree::{
    FileEntry, FileTree, Presence, below, file_name, folder_of, is_input_file, is_terraform_file,
    join, marks_module,
};

pub struct DiskTree {
    root: PathBuf,
    /// The folders to analyse, each with the names of the files that the walk met there. None
    /// stands for all.
    folders: BTreeMap<String, Option<HashSet<String>>>,
    /// The folders that the walk could not enter.
    pub unreadable: Vec<Skipped>,
    /// The paths that the user named.
    given: Vec<PathBuf>,
    /// Those of them that were searched to any depth.
    searched: Vec<PathBuf>,
    obeys_gitignore: bool,
    /// The search for modules and the inventory mostly go through the same folder.
    walks: OnceMap<(PathBuf, bool), Arc<Walked>>,
    inventory: OnceLock<Inventory>,
    listings: OnceMap<String, Vec<FileEntry>>,
}

impl DiskTree {
    /// It has no folder to analyse yet, but any can be listed and read.
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            folders: BTreeMap::new(),
            unreadable: Vec::new(),
            given: Vec::new(),
            searched: Vec::new(),
            obeys_gitignore: true,
            walks: OnceMap::default(),
            inventory: OnceLock::new(),
            listings: OnceMap::default(),
        }
    }

    pub fn add_module(&mut self, folder: &Path) {
        self.given.push(folder.to_owned());
        self.folders.insert(relative(folder, &self.root), None);
    }

    pub fn add_modules_under(&mut self, top: &Path, obey_gitignore: bool) {
        self.given.push(top.to_owned());
        self.searched.push(top.to_owned());
        self.obeys_gitignore = obey_gitignore;
        for entry in self.walk(top).iter() {
            match entry {
                Ok(entry)
                    if marks_module(&entry.file_name().to_string_lossy())
                        && !is_folder(entry.file_type(), entry.path()) =>
                {
                    let path = relative(entry.path(), &self.root);
                    let names = self
                        .folders
                        .entry(folder_of(&path).to_owned())
                        .or_insert_with(|| Some(HashSet::new()));
                    if let Some(names) = names {
                        names.insert(file_name(&path).to_owned());
                    }
                }
                Err(ignore::Error::WithPath { path, err }) if err.is_io() => {
                    let reason = err
                        .io_error()
                        .map_or(io::ErrorKind::Other, io::Error::kind)
                        .to_string();
                    let file = relative(path, &self.root);
                    self.unreadable.push(Skipped {
                        file,
                        line: None,
                        reason,
                        kind: SkipKind::Unreadable,
                    });
                }
                Ok(_) | Err(_) => {}
            }
        }
    }

    /// Whether the search for modules would have found one in this folder.
    pub fn searches(&self, folder: &str) -> bool {
        let absolute = PathBuf::from(join(&self.root.to_string_lossy(), folder));
        let is_closed = |it: &Skipped| below(&it.file, folder).is_some();
        self.searched.iter().any(|top| absolute.starts_with(top))
            && !self.unreadable.iter().any(is_closed)
    }

    fn walk(&self, top: &Path) -> Arc<Walked> {
        let key = (top.to_owned(), self.obeys_gitignore);
        self.walks
            .get(key, || Arc::new(walk(top, self.obeys_gitignore)))
    }

    fn inventory(&self) -> &Inventory {
        let take = || Inventory::take(&self.root, &self.given, |top| self.walk(top));
        self.inventory.get_or_init(take)
    }

    /// Terraform loads such a file with its module, so we do too. But nothing in it is reported.
    pub fn git_ignores(&self, path: &str) -> bool {
        let names = self.folders.get(folder_of(path)).and_then(Option::as_ref);
        is_terraform_file(path) && names.is_some_and(|names| !names.contains(file_name(path)))
    }
}

impl FileTree for DiskTree {
    fn module_folders(&self) -> Vec<String> {
        self.folders.keys().cloned().collect()
    }

    fn list(&self, folder: &str) -> Vec<FileEntry> {
        let look = || terraform_files_in(&self.root, folder);
        self.listings.get(folder.to_owned(), look)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let absolute = self.root.join(path);
        // A finding may show a value, so that must be one of the project's own.
        if is_input_file(path)
            && absolute.is_symlink()
            && !absolute.canonicalize()?.starts_with(&self.inventory().top)
        {
            return Err(io::Error::other(
                "it is a link that leads out of the project",
            ));
        }
        read_file(&absolute)
    }

    fn real_path(&self, path: &str) -> String {
        (self.inventory().behind_links(path)).unwrap_or_else(|| path.to_owned())
    }

    fn files(&self) -> Arc<[FileEntry]> {
        self.inventory().files.clone()
    }

    fn presence(&self, path: &str) -> Presence {
        self.inventory().presence(path)
    }

    fn top(&self) -> String {
        relative(&self.inventory().top, &self.root)
    }
}

/// A link to a folder is one too. Only for such an entry is the disk asked again.
fn is_folder(kind: Option<fs::FileType>, path: &Path) -> bool {
    !kind.is_some_and(|kind| kind.is_file()) && path.is_dir()
}

fn terraform_files_in(root: &Path, folder: &str) -> Vec<FileEntry> {
    let mut paths: Vec<String> = Vec::new();
    for entry in fs::read_dir(root.join(folder))
        .into_iter()
        .flatten()
        .flatten()
    {
        let name = entry.file_name();
        if is_terraform_file(&name.to_string_lossy())
            && !is_folder(entry.file_type().ok(), &entry.path())
        {
            paths.push(join(folder, &name.to_string_lossy()));
        }
    }
    paths.sort_unstable();
    paths
        .into_iter()
        .map(|path| FileEntry {
            path,
            content_id: None,
        })
        .collect()
}
