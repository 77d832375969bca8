//! Where the analyser's files come from.
//!
//! Paths use `/`, have no `.` parts, and are relative to the tree's root, which is `""`. Only a
//! tree on disk has paths that are absolute or start with `..`.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

/// Larger files are refused. A tree need not return more than one byte past this.
pub const MAX_FILE_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileEntry {
    pub path: String,
    /// Equal ids mean equal bytes, in any tree: the git id of the blob, behind any links.
    pub content_id: Option<String>,
}

/// What stands at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Presence {
    File,
    Folder,
    Absent,
    /// It is outside the repository or in a submodule, or git ignores it, so a build may make it.
    Unsure,
}

pub trait FileTree: Send + Sync {
    /// The folders to analyse, sorted: each holds a Terraform file.
    fn module_folders(&self) -> Vec<String>;

    /// The Terraform files directly in any folder, sorted. None if it is missing or outside the
    /// tree.
    fn list(&self, folder: &str) -> Vec<FileEntry>;

    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// The path of a folder with no link in it. One that leads nowhere is returned as it is.
    fn real_folder(&self, folder: &str) -> String {
        folder.to_owned()
    }

    /// Every file of any kind, sorted.
    fn files(&self) -> Arc<[FileEntry]> {
        Arc::default()
    }

    fn presence(&self, _path: &str) -> Presence {
        Presence::Unsure
    }

    /// The path of the repository's top.
    fn top(&self) -> String {
        String::new()
    }
}

/// A module from a registry or another repository.
#[derive(Clone)]
pub struct RemoteModule {
    pub tree: Arc<dyn FileTree>,
    pub folder: String,
    /// Names the tree and its version for people, such as `acme/pubsub@v2.0.0`. Equal labels mean
    /// equal trees.
    pub label: String,
    /// Not everybody who reads a finding may read this module, so no value from it is shown.
    pub private: bool,
}

pub trait ModuleFetcher: Send + Sync {
    /// Resolves a `source` that is no local path. The error is a reason fit to show, and holds no
    /// secret.
    fn fetch(&self, source: &str, version: Option<&str>) -> Result<RemoteModule, String>;
}

/// Whether Terraform or OpenTofu would load this file.
pub fn is_terraform_file(path: &str) -> bool {
    let name = file_name(path);
    !name.starts_with('.')
        && [".tf", ".tf.json", ".tofu", ".tofu.json"]
            .iter()
            .any(|end| name.ends_with(end))
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(
        "",
        |(folder, _)| if folder.is_empty() { "/" } else { folder },
    )
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Appends a relative path, resolving `.` and `..` by their spelling.
pub fn join(folder: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!(
        "{}{}",
        if folder.starts_with('/') { "/" } else { "" },
        parts.join("/")
    )
}

/// Files held in memory, over another tree if there is one.
#[derive(Default)]
pub struct Overlay<'a> {
    pub under: Option<&'a dyn FileTree>,
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Overlay<'_> {
    #[cfg(test)]
    pub fn of(files: &[(&str, &str)]) -> Self {
        Self {
            under: None,
            files: files
                .iter()
                .map(|(path, text)| (path.to_string(), text.as_bytes().into()))
                .collect(),
        }
    }

    fn terraform_files(&self) -> impl Iterator<Item = &String> {
        self.files.keys().filter(|path| is_terraform_file(path))
    }
}

impl FileTree for Overlay<'_> {
    fn module_folders(&self) -> Vec<String> {
        if let Some(under) = self.under {
            return under.module_folders();
        }
        let mut folders: Vec<String> = self
            .terraform_files()
            .map(|path| folder_of(path).to_owned())
            .collect();
        folders.retain(|folder| !folder.split('/').any(|part| part == ".terraform"));
        folders.sort();
        folders.dedup();
        folders
    }

    fn list(&self, folder: &str) -> Vec<FileEntry> {
        let mut entries = self
            .under
            .map(|under| under.list(folder))
            .unwrap_or_default();
        entries.retain(|entry| !self.files.contains_key(&entry.path));
        let own = self
            .terraform_files()
            .filter(|path| folder_of(path) == folder);
        entries.extend(own.map(|path| FileEntry {
            path: path.clone(),
            content_id: None,
        }));
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        entries
    }

    fn real_folder(&self, folder: &str) -> String {
        match self.under {
            Some(under) => under.real_folder(folder),
            None => folder.to_owned(),
        }
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match (self.files.get(path), self.under) {
            (Some(bytes), _) => Ok(bytes.clone()),
            (None, Some(under)) => under.read(path),
            (None, None) => Err(io::ErrorKind::NotFound.into()),
        }
    }
}
