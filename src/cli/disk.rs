//! The files on disk as a file tree.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;

use super::paths::relative;
use crate::finding::{SkipKind, Skipped};
use crate::terraform::tree::{
    FileEntry, FileTree, MAX_FILE_BYTES, file_name, folder_of, is_terraform_file, join,
};

/// They hold copies of other people's modules, or no Terraform at all.
const NEVER_WALKED: [&str; 3] = [".git", ".terraform", ".terragrunt-cache"];

pub struct DiskTree {
    root: PathBuf,
    /// The folders to analyse, each with the names of the files that the walk met there. None
    /// stands for all.
    folders: BTreeMap<String, Option<HashSet<String>>>,
    /// The folders that the walk could not enter.
    pub unreadable: Vec<Skipped>,
}

impl DiskTree {
    /// It has no folder to analyse yet, but any can be listed and read.
    pub fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            folders: BTreeMap::new(),
            unreadable: Vec::new(),
        }
    }

    pub fn add_module(&mut self, folder: &Path) {
        self.folders.insert(relative(folder, &self.root), None);
    }

    pub fn add_modules_under(&mut self, top: &Path, obey_gitignore: bool) {
        let in_repository = top.ancestors().any(|folder| folder.join(".git").exists());
        let walk = WalkBuilder::new(top)
            .standard_filters(false)
            .git_ignore(obey_gitignore)
            .git_exclude(obey_gitignore)
            .parents(obey_gitignore && in_repository)
            .require_git(in_repository)
            .filter_entry(|entry| !NEVER_WALKED.iter().any(|name| entry.file_name() == *name))
            .build();
        for entry in walk {
            match entry {
                Ok(entry)
                    if is_terraform_file(&entry.file_name().to_string_lossy())
                        && !entry.path().is_dir() =>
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
                    let file = relative(&path, &self.root);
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
        let is_folder = |entry: &fs::DirEntry| {
            !entry.file_type().is_ok_and(|kind| kind.is_file()) && entry.path().is_dir()
        };
        let mut paths: Vec<String> = Vec::new();
        for entry in fs::read_dir(self.root.join(folder))
            .into_iter()
            .flatten()
            .flatten()
        {
            let name = entry.file_name();
            if is_terraform_file(&name.to_string_lossy()) && !is_folder(&entry) {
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

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        read_file(&self.root.join(path))
    }
}

/// Reads up to one byte past [`MAX_FILE_BYTES`].
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    // Opening a pipe would wait for ever.
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let limit = MAX_FILE_BYTES as u64 + 1;
    let mut bytes = Vec::with_capacity(metadata.len().min(limit) as usize);
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}
