//! The fetch cache: bare repositories in `OWNER/NAME` folders, of which the least recently used
//! make way.
//!
//! A job holds a shared lock on each folder that it uses, which the system drops if the job's
//! process dies. Folders are created and taken away only under the lock of the whole cache.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use super::layout::{PACKS, lay_out};
use super::{Error, Result, disk_usage};

const LOCK: &str = "lock";
const OWNERS: &str = "owners";
const TRASH: &str = "trash";
/// An empty file for each commit that is here with its Terraform files.
const COMMITS: &str = "commits";
const SCRATCH: &str = "scratch";
const DISTRUSTED: &str = "distrusted";
/// Each fetch adds packs, and git slows down with their number. Past this many files we start
/// afresh.
const MAX_PACK_FILES: usize = 400;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For the whole cache. Repositories in use are kept even past it.
    pub cache_bytes: u64,
    /// For one download, and for the Terraform files of one commit.
    pub checkout_bytes: u64,
    /// For one run of git.
    pub timeout: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            cache_bytes: 2 << 30,
            checkout_bytes: 256 << 20,
            timeout: Duration::from_secs(120),
        }
    }
}

#[derive(Clone)]
pub struct FetchCache(Arc<Shared>);

struct Shared {
    root: PathBuf,
    limits: Limits,
    /// As of the last sweep, plus what has been added since.
    bytes: AtomicU64,
}

impl FetchCache {
    pub fn open(root: &Path, limits: Limits) -> Result<Self> {
        make_folders(root)?;
        let cache = Self(Arc::new(Shared {
            root: root.canonicalize()?,
            limits,
            bytes: AtomicU64::new(0),
        }));
        for left in children(&root.join(TRASH)) {
            // Another process may be at it too.
            fs::remove_dir_all(left).ok();
        }
        cache.sweep()?;
        Ok(cache)
    }

    pub(super) fn lease(&self, owner: &str, name: &str) -> io::Result<Lease> {
        let folder = self.0.root.join(OWNERS).join(owner).join(name);
        // Someone may have deleted the cache while we run.
        make_folders(&self.0.root)?;
        if is_distrusted(&folder) {
            // It goes even if it is in use: its users would fail anyway, and they try again.
            self.discard([folder.clone()], is_distrusted)?;
        } else if children(&folder.join(PACKS)).count() > MAX_PACK_FILES {
            self.discard([folder.clone()], is_idle)?;
        }
        if children(&folder.join(SCRATCH)).next().is_some() {
            self.discard([folder.join(SCRATCH)], |_| is_idle(&folder))?;
        }

        let _turn = self.lock()?;
        for part in [COMMITS, SCRATCH] {
            fs::create_dir_all(folder.join(part))?;
        }
        lay_out(&folder)?;
        let lock = File::create(folder.join(LOCK))?;
        lock.lock_shared()?;
        lock.set_modified(SystemTime::now())?;
        Ok(Lease {
            cache: self.clone(),
            folder,
            lock,
        })
    }

    /// Measures the cache. If it is past its limit, frees a quarter, so that sweeps stay rare.
    fn sweep(&self) -> io::Result<()> {
        let folders = children(&self.0.root.join(OWNERS)).flat_map(|owner| children(&owner));
        let mut by_age: Vec<_> = folders
            .map(|folder| (modified(&folder.join(LOCK)), disk_usage(&folder), folder))
            .collect();
        by_age.sort();
        let mut bytes: u64 = by_age.iter().map(|(_, size, _)| size).sum();
        let limit = self.0.limits.cache_bytes;
        let goal = if bytes > limit {
            limit - limit / 4
        } else {
            limit
        };
        for (_, size, folder) in by_age {
            if bytes > goal {
                self.discard([folder.clone()], is_idle)?;
                bytes -= if folder.exists() { 0 } else { size };
            }
        }
        self.0.bytes.store(bytes, Ordering::Relaxed);
        Ok(())
    }

    /// Each folder goes at one stroke, so a crash leaves no half of it in the cache.
    fn discard(
        &self,
        folders: impl IntoIterator<Item = PathBuf>,
        may_go: impl Fn(&Path) -> bool,
    ) -> io::Result<()> {
        make_folders(&self.0.root)?;
        let trash = TempDir::new_in(self.0.root.join(TRASH))?;
        let turn = self.lock()?;
        for (number, folder) in folders.into_iter().enumerate() {
            if folder.exists() && may_go(&folder) {
                fs::rename(folder, trash.path().join(number.to_string()))?;
            }
        }
        drop(turn);
        Ok(())
    }

    fn lock(&self) -> io::Result<File> {
        let file = File::create(self.0.root.join(LOCK))?;
        file.lock()?;
        Ok(file)
    }
}

#[cfg(feature = "server")]
impl FetchCache {
    /// The repository with these commits in it. Only those that are missing are asked for.
    pub fn fetch(
        &self,
        installation: i64,
        repository: i64,
        remote: &super::Remote,
        commits: &[&str],
    ) -> Result<super::Repository> {
        super::Repository::cached(
            self.lease(&installation.to_string(), &repository.to_string())?,
            remote,
            commits,
        )
    }

    /// Each installation that has anything here, with its repositories.
    pub fn held(&self) -> Vec<(i64, Vec<i64>)> {
        let id = |folder: &Path| folder.file_name()?.to_str()?.parse().ok();
        let repositories =
            |owner: &Path| children(owner).filter_map(|folder| id(&folder)).collect();
        children(&self.0.root.join(OWNERS))
            .filter_map(|owner| Some((id(&owner)?, repositories(&owner))))
            .collect()
    }

    /// Deletes its repositories, and the modules that were fetched with its tokens, even if they
    /// are in use.
    pub fn remove_installation(&self, installation: i64) -> Result<()> {
        Ok(self.discard(
            [self.0.root.join(OWNERS).join(installation.to_string())],
            |_| true,
        )?)
    }

    pub fn remove_repository(&self, repository: i64) -> Result<()> {
        let folders =
            children(&self.0.root.join(OWNERS)).map(|owner| owner.join(repository.to_string()));
        Ok(self.discard(folders, |_| true)?)
    }
}

/// Keeps one folder of the cache from eviction.
pub(super) struct Lease {
    cache: FetchCache,
    folder: PathBuf,
    lock: File,
}

impl Lease {
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// For work in progress. What a killed process leaves here is cleared.
    pub fn scratch(&self) -> PathBuf {
        self.folder.join(SCRATCH)
    }

    pub fn limits(&self) -> Limits {
        self.cache.0.limits
    }

    pub fn holds(&self, commit: &str) -> bool {
        self.folder.join(COMMITS).join(commit).exists() && !is_distrusted(&self.folder)
    }

    pub fn record(&self, commit: &str) -> io::Result<()> {
        fs::write(self.folder.join(COMMITS).join(commit), "")
    }

    pub fn newest_commits(&self, count: usize) -> io::Result<Vec<String>> {
        let mut commits = Vec::new();
        for entry in fs::read_dir(self.folder.join(COMMITS))? {
            let entry = entry?;
            commits.push((
                modified(&entry.path()),
                entry.file_name().to_string_lossy().into_owned(),
            ));
        }
        commits.sort();
        Ok(commits
            .into_iter()
            .rev()
            .map(|(_, commit)| commit)
            .filter(|commit| self.holds(commit))
            .take(count)
            .collect())
    }

    /// Has the folder fetched afresh, if damage to it could be the cause of this error.
    pub fn suspect(&self, error: &Error) {
        if !error.may_be_damage() {
            return;
        }
        // The folder that was leased may have made way for a sound one already.
        let inode = |file: io::Result<fs::Metadata>| file.ok().map(|file| file.ino());
        if inode(self.lock.metadata()) == inode(self.folder.join(LOCK).metadata()) {
            // The caller has the better error to report.
            fs::write(self.folder.join(DISTRUSTED), "").ok();
        }
    }

    pub fn grew(&self, bytes: u64) -> io::Result<()> {
        let total = self.cache.0.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes;
        if total > self.limits().cache_bytes {
            self.cache.sweep()
        } else {
            Ok(())
        }
    }
}

impl Drop for Lease {
    /// Closing the file is not enough: a process that another thread is just starting has a copy of
    /// it, and with that the lock.
    fn drop(&mut self) {
        self.lock.unlock().ok();
    }
}

fn make_folders(root: &Path) -> io::Result<()> {
    for part in [OWNERS, TRASH] {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(root.join(part))?;
    }
    Ok(())
}

fn is_distrusted(folder: &Path) -> bool {
    folder.join(DISTRUSTED).exists()
}

fn is_idle(folder: &Path) -> bool {
    File::open(folder.join(LOCK)).map_or(true, |lock| lock.try_lock().is_ok())
}

fn modified(path: &Path) -> SystemTime {
    path.metadata()
        .and_then(|metadata| metadata.modified())
        .unwrap_or(SystemTime::UNIX_EPOCH)
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lease_ends_although_a_copy_of_its_file_is_still_open() {
        let root = TempDir::new().unwrap();
        let cache = FetchCache::open(root.path(), Limits::default()).unwrap();
        let lease = cache.lease("owner", "name").unwrap();
        let (folder, _copy) = (lease.folder.clone(), lease.lock.try_clone().unwrap());
        assert!(!is_idle(&folder));
        drop(lease);
        assert!(is_idle(&folder));
    }
}
