//! All the files of a project on disk, for what modules read beside their own Terraform files.

use std::collections::HashSet;
use std::fs::{self, File, FileType};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::{DirEntry, WalkBuilder};

use super::paths::relative;
use crate::settings;
use crate::terraform::once_map::OnceMap;
use crate::terraform::tree::{
    FileEntry, GitIgnores, MAX_FILE_BYTES, Presence, below, entry_at, join, with_ancestors,
};

/// They hold copies of other people's modules, or no Terraform at all.
const NEVER_WALKED: [&str; 3] = [".git", ".terraform", ".terragrunt-cache"];

/// What a walk through a folder meets, also what it cannot enter.
pub type Walked = Vec<Result<DirEntry, ignore::Error>>;

pub fn walk(top: &Path, obey_gitignore: bool) -> Walked {
    let in_repository = top.ancestors().any(|folder| folder.join(".git").exists());
    WalkBuilder::new(top)
        .standard_filters(false)
        .git_ignore(obey_gitignore)
        .git_exclude(obey_gitignore)
        .parents(obey_gitignore && in_repository)
        .require_git(in_repository)
        .filter_entry(|entry| !NEVER_WALKED.iter().any(|name| entry.file_name() == *name))
        .build()
        .collect()
}

pub struct Inventory {
    root: PathBuf,
    /// The repository's top, or else the project's root.
    pub top: PathBuf,
    /// Those that git ignores are among them, since Terraform loads a tfvars file all the same.
    pub files: Arc<[FileEntry]>,
    /// The files and folders that git does not ignore.
    walked: HashSet<PathBuf>,
    /// The paths of those among `files` that are links, to files or to folders.
    links: HashSet<String>,
    ignores: GitIgnores,
    presences: OnceMap<String, Presence>,
    /// Their folders, from the top. An exported commit may not have those at all.
    submodules: Vec<String>,
}

impl Inventory {
    /// Where nothing marks a project, its root is just the working directory, which may be a home
    /// folder. Then only the `given` folders are searched.
    pub fn take(root: &Path, given: &[PathBuf], walk: impl Fn(&Path) -> Arc<Walked>) -> Self {
        let repository = root.ancestors().find(|folder| folder.join(".git").exists());
        let top = repository.unwrap_or(root).to_owned();
        let is_marked = repository.is_some() || root.join(settings::FILE_NAME).exists();
        let mut starts = given.to_vec();
        if is_marked {
            starts.insert(0, top.clone());
        }

        let (mut files, mut walked, mut links) = (Vec::new(), HashSet::new(), HashSet::new());
        for start in starts {
            if walked.contains(&start) {
                continue;
            }
            for entry in walk(&start).iter().flatten() {
                if entry.file_type().is_some_and(|kind| kind.is_dir()) {
                    for (file, kind) in files_in(entry.path(), root) {
                        if kind.is_symlink() {
                            links.insert(file.path.clone());
                        }
                        files.push(file);
                    }
                }
                walked.insert(entry.path().to_owned());
            }
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        files.dedup();
        Self {
            root: root.to_owned(),
            submodules: submodules_of(&top),
            top,
            files: files.into(),
            walked,
            links,
            ignores: GitIgnores::default(),
            presences: OnceMap::default(),
        }
    }

    /// `None` if the path has no link in it, or leads to nothing in the project.
    pub fn behind_links(&self, path: &str) -> Option<String> {
        if !with_ancestors(path).any(|it| self.links.contains(it)) {
            return None;
        }
        let real = self.root.join(path).canonicalize().ok()?;
        real.starts_with(&self.top)
            .then(|| relative(&real, &self.root))
    }

    pub fn presence(&self, path: &str) -> Presence {
        self.presences.get(path.to_owned(), || self.look_for(path))
    }

    fn look_for(&self, path: &str) -> Presence {
        let absolute = self.root.join(path);
        let is_listed = entry_at(&self.files, path).is_some() && !self.links.contains(path);
        if is_listed && self.walked.contains(&absolute) {
            return Presence::File;
        }
        let existing = absolute
            .ancestors()
            .find(|path| path.symlink_metadata().is_ok());
        let real = existing.and_then(|path| path.canonicalize().ok());
        let Some(real) = real.filter(|real| self.walked.contains(real)) else {
            return Presence::Unsure;
        };
        // A submodule that was never checked out is an empty folder, which git cannot hold.
        let is_empty = || fs::read_dir(&real).is_ok_and(|mut entries| entries.next().is_none());
        if is_empty() {
            Presence::Unsure
        } else if existing == Some(&absolute) {
            match real.is_dir() {
                true => Presence::Folder,
                false => Presence::File,
            }
        } else {
            let from_top = relative(
                Path::new(&join(&self.root.to_string_lossy(), path)),
                &self.top,
            );
            let read = |file: &str| {
                let file = self.top.join(file);
                file.exists().then(|| read_file(&file))
            };
            let is_in_submodule = (self.submodules.iter()).any(|it| below(it, &from_top).is_some());
            match is_in_submodule || self.ignores.cover(&from_top, read) {
                true => Presence::Unsure,
                false => Presence::Absent,
            }
        }
    }
}

fn submodules_of(top: &Path) -> Vec<String> {
    let listing = read_file(&top.join(".gitmodules")).unwrap_or_default();
    let path_in = |line: &str| {
        let (key, value) = line.split_once('=')?;
        (key.trim() == "path").then(|| value.trim().to_owned())
    };
    String::from_utf8_lossy(&listing)
        .lines()
        .filter_map(path_in)
        .collect()
}

fn files_in(folder: &Path, root: &Path) -> impl Iterator<Item = (FileEntry, FileType)> {
    let within = relative(folder, root);
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(move |entry| {
        let kind = entry.file_type().ok().filter(|kind| !kind.is_dir())?;
        let path = join(&within, &entry.file_name().to_string_lossy());
        let file = if kind.is_file() || entry.path().is_file() {
            FileEntry {
                path,
                content_id: None,
            }
        } else {
            FileEntry::unfollowed(path, "")
        };
        Some((file, kind))
    })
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
