//! A throwaway repository that sees a cached one's objects.
//!
//! Git writes only here. The cache then gains whole packs by renaming, so jobs need no turns, and a
//! killed one leaves no lock and no half-written file in the way.

use std::fs;
use std::io;

use tempfile::TempDir;

use super::blobs::one_a_line;
use super::cache::Lease;
use super::layout::{PACKS, lay_out};
use super::process::Git;
use super::{Remote, disk_usage, remote};

pub(super) struct Staging<'a> {
    lease: &'a Lease,
    folder: TempDir,
}

impl<'a> Staging<'a> {
    /// `shallow` are cached commits that git may use, without their history.
    pub fn new(lease: &'a Lease, shallow: &[impl AsRef<str>]) -> io::Result<Self> {
        let Self { folder, .. } = Self::empty(lease)?;
        fs::write(
            folder.path().join("objects/info/alternates"),
            "../../../objects\n",
        )?;
        if !shallow.is_empty() {
            fs::write(folder.path().join("shallow"), one_a_line(shallow))?;
        }
        Ok(Self { lease, folder })
    }

    /// One that sees nothing of the cache.
    pub fn empty(lease: &'a Lease) -> io::Result<Self> {
        let folder = TempDir::new_in(lease.scratch())?;
        lay_out(folder.path())?;
        Ok(Self { lease, folder })
    }

    pub fn git(&self) -> Git {
        Git::isolated(self.folder.path())
    }

    pub fn connect(&self, remote: &Remote) -> Git {
        let limits = self.lease.limits();
        remote
            .connect(self.folder.path())
            .timeout(limits.timeout)
            .disk_limit(self.folder.path(), limits.checkout_bytes)
    }

    /// A `git fetch` that leaves out what `filter` says. It takes the ids or refs to fetch as its
    /// input.
    pub fn fetch(&self, remote: &Remote, filter: &str) -> Git {
        self.connect(remote)
            .config(&format!("remote.{}.promisor", remote::NAME), "true")
            .config(
                &format!("remote.{}.partialCloneFilter", remote::NAME),
                filter,
            )
            .config("fetch.unpackLimit", "1")
            .args([
                "fetch",
                "--quiet",
                "--no-tags",
                "--no-auto-gc",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
            ])
            .args([&format!("--filter={filter}"), "--stdin", remote::NAME])
    }

    /// Moves the fetched packs into the cache.
    pub fn publish(self) -> io::Result<()> {
        let packs = self.folder.path().join(PACKS);
        let bytes = disk_usage(&packs);
        // Git finds a pack by its index, so that comes last.
        for extension in ["pack", "idx"] {
            for entry in fs::read_dir(&packs)? {
                let entry = entry?;
                if entry
                    .path()
                    .extension()
                    .is_some_and(|found| found == extension)
                {
                    fs::rename(
                        entry.path(),
                        self.lease.folder().join(PACKS).join(entry.file_name()),
                    )?;
                }
            }
        }
        self.lease.grew(bytes)
    }
}
