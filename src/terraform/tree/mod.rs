//! Where the analyser's files come from.
//!
//! Paths use `/`, have no `.` parts, and are relative to the tree's root, which is `""`. Only a
//! tree on disk has paths that are absolute or start with `..`.

mod changes;
mod links;
mod overlay;
mod presence;

use std::io;
use std::sync::Arc;

pub use changes::Changes;
pub use links::Links;
pub use overlay::Overlay;
pub use presence::{GitIgnores, Presence, presence_in_commit};

/// Larger files are refused. A tree need not return more than one byte past this.
pub const MAX_FILE_BYTES: usize = 4 << 20;
/// It makes its folder a unit of Terragrunt.
pub const UNIT_FILE: &str = "terragrunt.hcl";
const UNFOLLOWED: &str = "link:";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileEntry {
    pub path: String,
    /// Equal ids mean equal bytes, in any tree: the git id of the blob, behind any links.
    pub content_id: Option<String>,
}

impl FileEntry {
    /// A submodule, or a link that leads to no file of the tree. `id` is git's for the entry itself.
    pub fn unfollowed(path: String, id: &str) -> Self {
        let content_id = Some(format!("{UNFOLLOWED}{id}"));
        Self { path, content_id }
    }

    pub fn is_unfollowed(&self) -> bool {
        (self.content_id.as_ref()).is_some_and(|id| id.starts_with(UNFOLLOWED))
    }
}

pub trait FileTree: Send + Sync {
    /// The folders to analyse, sorted: each holds a Terraform file or a [`UNIT_FILE`].
    fn module_folders(&self) -> Vec<String>;

    /// The Terraform files directly in any folder, sorted. None if it is missing or outside the
    /// tree.
    fn list(&self, folder: &str) -> Vec<FileEntry>;

    fn read(&self, path: &str) -> io::Result<Vec<u8>>;

    /// Passes on those of some files that are quicker read together, each with its position. The
    /// caller reads the others one by one.
    fn read_together(&self, _paths: &[&str], _take: &mut dyn FnMut(usize, &[u8])) {}

    /// The path of a file or a folder with no link in it. One that leads nowhere, or out of the tree,
    /// is returned as it is.
    fn real_path(&self, path: &str) -> String {
        path.to_owned()
    }

    /// Every file of any kind, sorted.
    fn files(&self) -> Arc<[FileEntry]>;

    fn presence(&self, path: &str) -> Presence;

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

/// Whether its folder is one to analyse.
pub fn marks_module(path: &str) -> bool {
    let is_copy = |part| matches!(part, ".terraform" | ".terragrunt-cache");
    (is_terraform_file(path) || file_name(path) == UNIT_FILE) && !path.split('/').any(is_copy)
}

/// Whether the name alone shows that a file sets variables or configures Terragrunt.
pub fn is_input_file(path: &str) -> bool {
    let name = file_name(path);
    !name.starts_with('.')
        && [".tfvars", ".tfvars.json", ".hcl"]
            .iter()
            .any(|end| name.ends_with(end))
}

/// Those of a sorted list that are in a folder, at any depth.
pub fn files_under<'f>(files: &'f [FileEntry], folder: &str) -> &'f [FileEntry] {
    if folder.is_empty() {
        return files;
    }
    let prefix = format!("{}/", folder.trim_end_matches('/'));
    let rest = &files[files.partition_point(|file| file.path < prefix)..];
    &rest[..rest.partition_point(|file| file.path.starts_with(&prefix))]
}

pub fn entry_at<'f>(files: &'f [FileEntry], path: &str) -> Option<&'f FileEntry> {
    let found = files.binary_search_by(|file| file.path.as_str().cmp(path));
    found.ok().map(|index| &files[index])
}

/// The folders around a path, from the nearest to the tree's root.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    let outer = |path: &&str| !matches!(*path, "" | "/");
    let paths = std::iter::successors(Some(path), move |path| outer(path).then(|| folder_of(path)));
    paths.skip(1)
}

pub fn with_ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::once(path).chain(ancestors(path))
}

/// The part of a path below a folder.
pub fn below<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    match path.strip_prefix(folder)? {
        rest if folder.is_empty() || folder == "/" || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

/// A folder as people name it, which for the tree's root is `.`.
pub fn shown_folder(folder: &str) -> &str {
    if folder.is_empty() { "." } else { folder }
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
    let mut joined = String::with_capacity(folder.len() + relative.len() + 1);
    let is_slash = |letter| letter == '/';
    for part in folder.split(is_slash).chain(relative.split(is_slash)) {
        match part {
            "" | "." => {}
            ".." if !joined.is_empty() && file_name(&joined) != ".." => {
                joined.truncate(folder_of(&joined).len());
            }
            _ if joined.is_empty() => joined.push_str(part),
            _ => joined.extend(["/", part]),
        }
    }
    if folder.starts_with('/') {
        joined.insert(0, '/');
    }
    joined
}
