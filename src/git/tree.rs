//! A commit as a file tree. No path and no link leads out of it.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::{Arc, Mutex, OnceLock};

use super::blobs::{self, BATCH};
use super::listing::{Entry, Kind, Listing};
use super::{Error, Repository, Result};
use crate::terraform::tree::{
    FileEntry, FileTree, GitIgnores, MAX_FILE_BYTES, Presence, file_name, folder_of,
    is_terraform_file, marks_module, presence_in_commit,
};

/// As on Linux.
const MAX_LINKS_FOLLOWED: usize = 40;
const MAX_PATH_BYTES: usize = 4096;
/// Of a path with all its links. Each step costs the length of the path so far.
const MAX_PARTS: usize = 1024;
/// Of the paths that are read in following each link of a commit once. The server follows them
/// itself, and a few nested trees can describe enough long detours to keep it busy for minutes.
const MAX_DETOUR_BYTES: usize = 256 << 20;
/// Fewer files do not make up for starting another git.
const MIN_READ_TOGETHER: usize = 32;

pub struct CommitTree {
    repository: Repository,
    listing: Arc<Listing>,
    /// The target of each link, by the id of its blob.
    targets: HashMap<String, String>,
    read_ahead: Mutex<ReadAhead>,
    files: OnceLock<Arc<[FileEntry]>>,
    ignores: GitIgnores,
}

/// Blobs that came in a batch with a neighbour, and have not been asked for yet. They may never be,
/// and the server holds hundreds of trees for one review, so little is kept.
#[derive(Default)]
struct ReadAhead {
    blobs: HashMap<String, Vec<u8>>,
    /// These are read one by one.
    too_long: HashSet<String>,
}

impl ReadAhead {
    const LONGEST: usize = 32 << 10;
    const MOST: usize = 1024;
    const MOST_BYTES: usize = 512 << 10;

    fn is_full(&self) -> bool {
        self.blobs.len() >= Self::MOST
            || self.blobs.values().map(Vec::len).sum::<usize>() >= Self::MOST_BYTES
    }
}

impl CommitTree {
    pub(super) fn new(repository: Repository, listing: Arc<Listing>) -> Result<Self> {
        let links = listing
            .entries()
            .iter()
            .filter(|entry| entry.kind == Kind::Link);
        let ids: Vec<&str> = links.clone().map(|entry| entry.id.as_str()).collect();
        let mut targets = HashMap::new();
        for batch in ids.chunks(BATCH) {
            let blobs = batch
                .iter()
                .zip(repository.blobs(batch, MAX_PATH_BYTES)?)
                .filter(|(_, blob)| blob.len() <= MAX_PATH_BYTES);
            targets.extend(blobs.map(|(id, blob)| {
                (
                    (*id).to_owned(),
                    String::from_utf8_lossy(&blob).into_owned(),
                )
            }));
        }
        let tree = Self {
            repository,
            listing: listing.clone(),
            targets,
            read_ahead: Mutex::default(),
            files: OnceLock::new(),
            ignores: GitIgnores::default(),
        };
        let mut bytes_read = 0;
        for link in links {
            tree.walk(&link.path, &mut bytes_read);
            if bytes_read > MAX_DETOUR_BYTES {
                let what = "the length of the paths that the commit's links lead through";
                return Err(Error::too_large(what, MAX_DETOUR_BYTES as u64));
            }
        }
        Ok(tree)
    }

    /// None if the tree has no such file.
    pub fn read_file(&self, path: &str) -> Result<Option<Vec<u8>>> {
        if self.file(path).is_err() {
            return Ok(None);
        }
        Ok(Some(self.read(path)?))
    }

    /// The path of a file behind any links.
    #[cfg(feature = "server")]
    pub fn real_file(&self, path: &str) -> io::Result<&str> {
        Ok(&self.file(path)?.path)
    }

    /// The file that a path names, behind any links.
    pub(super) fn file(&self, path: &str) -> io::Result<&Entry> {
        let real = self
            .resolve(path)
            .ok_or_else(|| io::Error::other("it leads outside the repository"))?;
        self.listing
            .get(&real)
            .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "no such file"))
    }

    /// The path with no link in it. None if it leaves the tree, its links go round, or it is past a
    /// limit.
    fn resolve(&self, path: &str) -> Option<String> {
        self.walk(path, &mut 0)
    }

    fn walk(&self, path: &str, bytes_read: &mut usize) -> Option<String> {
        if path.starts_with('/') || path.len() > MAX_PATH_BYTES {
            return None;
        }
        let mut pending: Vec<&str> = path.rsplit('/').collect();
        let mut real = String::new();
        let (mut followed, mut parts) = (0, 0);
        while let Some(part) = pending.pop() {
            parts += 1;
            if parts > MAX_PARTS {
                return None;
            }
            match part {
                "" | "." => continue,
                ".." if real.is_empty() => return None,
                ".." => {
                    real.truncate(folder_of(&real).len());
                    continue;
                }
                _ if real.is_empty() => real.push_str(part),
                _ => real.extend(["/", part]),
            }
            *bytes_read += real.len();
            if let Some(link) = self.link_at(&real) {
                followed += 1;
                let target = self.targets.get(&link.id)?;
                if target.starts_with('/') || followed > MAX_LINKS_FOLLOWED {
                    return None;
                }
                *bytes_read += target.len();
                real.truncate(folder_of(&real).len());
                pending.extend(target.rsplit('/'));
            }
        }
        Some(real)
    }

    fn link_at(&self, path: &str) -> Option<&Entry> {
        if self.targets.is_empty() {
            return None;
        }
        let entry = self.listing.get(path);
        entry.filter(|entry| entry.kind == Kind::Link)
    }

    /// Roughly what it holds in memory.
    pub(super) fn bytes(&self) -> u64 {
        let entries = self.listing.entries().iter();
        let listing = entries.map(|entry| size_of::<Entry>() + entry.path.len() + entry.id.len());
        listing
            .chain(self.targets.values().map(String::len))
            .sum::<usize>() as u64
    }

    /// A broken link stays listed, so that reading it can say what is wrong.
    fn listed(&self, entry: &Entry, path: String) -> FileEntry {
        let file = match entry.kind {
            Kind::File => Some(entry),
            Kind::Link => self.file(&entry.path).ok(),
            Kind::Submodule => None,
        };
        match file {
            Some(file) => FileEntry {
                path,
                content_id: Some(file.id.clone()),
            },
            None => FileEntry::unfollowed(path, &entry.id),
        }
    }

    fn blob(&self, file: &Entry) -> Result<Vec<u8>> {
        self.repository.fetch_with_kin(&self.listing, file);
        let mut ahead = self.read_ahead.lock().expect("no holder panics");
        if !ahead.blobs.contains_key(&file.id)
            && !ahead.too_long.contains(&file.id)
            && !ahead.is_full()
        {
            let mut ids = self.batch_from(file);
            ids.retain(|id| !ahead.too_long.contains(*id));
            for (id, blob) in ids
                .iter()
                .zip(self.repository.blobs(&ids, ReadAhead::LONGEST)?)
            {
                if blob.len() > ReadAhead::LONGEST {
                    ahead.too_long.insert((*id).to_owned());
                } else {
                    ahead.blobs.insert((*id).to_owned(), blob);
                }
            }
        }
        match ahead.blobs.remove(&file.id) {
            Some(blob) => Ok(blob),
            None => Ok(self
                .repository
                .blobs(&[&file.id], MAX_FILE_BYTES)?
                .remove(0)),
        }
    }

    /// A module is read whole, so the files after this one in its folder come with it.
    fn batch_from<'a>(&'a self, file: &'a Entry) -> Vec<&'a str> {
        let mut ids = vec![file.id.as_str()];
        if is_terraform_file(&file.path) {
            let entries = self.listing.entries();
            let later = entries[entries.partition_point(|entry| entry.path <= file.path)..]
                .iter()
                .take(BATCH - 1);
            let neighbours = later.filter(|entry| folder_of(&entry.path) == folder_of(&file.path));
            let wanted = neighbours
                .filter(|entry| entry.kind != Kind::Link && is_terraform_file(&entry.path));
            ids.extend(wanted.map(|entry| entry.id.as_str()));
        }
        ids
    }
}

impl FileTree for CommitTree {
    fn module_folders(&self) -> Vec<String> {
        let files = self
            .listing
            .entries()
            .iter()
            .filter(|entry| marks_module(&entry.path));
        let mut folders: Vec<&str> = files.map(|entry| folder_of(&entry.path)).collect();
        folders.sort_unstable();
        folders.dedup();
        folders.into_iter().map(str::to_owned).collect()
    }

    fn list(&self, folder: &str) -> Vec<FileEntry> {
        // A folder that the listing has files in is reached through no link.
        let mut children = self.listing.children(folder);
        if children.is_empty()
            && let Some(real) = self.resolve(folder)
        {
            children = self.listing.children(&real);
        }
        let files = children
            .into_iter()
            .filter(|entry| is_terraform_file(&entry.path));
        files
            .map(|entry| {
                let name = file_name(&entry.path);
                let path = if folder.is_empty() {
                    name.to_owned()
                } else {
                    format!("{folder}/{name}")
                };
                self.listed(entry, path)
            })
            .collect()
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let file = self.file(path)?;
        self.blob(file).map_err(|error| match error {
            // It is this file that is too large, and the others can still be read.
            Error::TooLarge(reason) => io::Error::other(reason),
            error => io::Error::other(error),
        })
    }

    fn read_together(&self, paths: &[&str], take: &mut dyn FnMut(usize, &[u8])) {
        if paths.len() < MIN_READ_TOGETHER {
            return;
        }
        let id_of = |(position, path): (usize, &&str)| Some((position, &*self.file(path).ok()?.id));
        let (positions, ids): (Vec<_>, Vec<_>) = paths.iter().enumerate().filter_map(id_of).unzip();
        let take_blob = |number: usize, blob: &[u8]| take(positions[number], blob);
        // If this fails, reading a file alone tells why.
        blobs::stream(self.repository.git(), &ids, MAX_FILE_BYTES, take_blob).ok();
    }

    fn real_path(&self, path: &str) -> String {
        self.resolve(path).unwrap_or_else(|| path.to_owned())
    }

    fn files(&self) -> Arc<[FileEntry]> {
        let list = || {
            let entries = self.listing.entries().iter();
            let mut files: Vec<FileEntry> = (entries.chain(&self.listing.submodules))
                .map(|entry| self.listed(entry, entry.path.clone()))
                .collect();
            files.sort_by(|a, b| a.path.cmp(&b.path));
            files.into()
        };
        self.files.get_or_init(list).clone()
    }

    fn presence(&self, path: &str) -> Presence {
        presence_in_commit(self, &self.ignores, path)
    }
}
