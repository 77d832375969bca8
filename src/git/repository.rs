//! A repository on this machine: the user's checkout, or one in the fetch cache.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::blobs::BlobReader;
use super::cache::Lease;
use super::listing::{Entry, Kind, Listing};
use super::process::Git;
use super::scratch::Scratch;
use super::{CommitTree, Error, Remote, Result, fetch, require_object_id};
use crate::terraform::tree::is_terraform_file;

#[derive(Clone)]
pub struct Repository {
    shared: Arc<Shared>,
    /// Whether git keeps running between reads.
    keeps_reader: bool,
}

struct Shared {
    location: Location,
    listings: Mutex<HashMap<String, Arc<Listing>>>,
    reader: Mutex<Option<BlobReader>>,
}

enum Location {
    Checkout(PathBuf),
    Scratch(Scratch),
    Cache(Lease, Remote),
}

impl Repository {
    /// The one that holds a folder.
    pub fn in_checkout(folder: &Path) -> Self {
        Self::at(Location::Checkout(folder.to_owned()), HashMap::new())
    }

    pub(super) fn in_scratch(scratch: Scratch) -> Self {
        Self::at(Location::Scratch(scratch), HashMap::new())
    }

    pub(super) fn cached(lease: Lease, remote: &Remote, commits: &[&str]) -> Result<Self> {
        let listings =
            fetch::commits(&lease, remote, commits).inspect_err(|error| lease.suspect(error))?;
        Ok(Self::at(Location::Cache(lease, remote.clone()), listings))
    }

    fn at(location: Location, listings: HashMap<String, Arc<Listing>>) -> Self {
        let shared = Arc::new(Shared {
            location,
            listings: Mutex::new(listings),
            reader: Mutex::default(),
        });
        Self {
            shared,
            keeps_reader: true,
        }
    }

    /// For one of the hundreds that a review may hold, which cannot each keep a process.
    pub(super) fn seldom_read(self) -> Self {
        Self {
            keeps_reader: false,
            ..self
        }
    }

    /// The commit that a revision such as `main` or `HEAD~1` names.
    pub fn commit(&self, revision: &str) -> Result<String> {
        let name = format!("{revision}^{{commit}}");
        // Git gives up on some names, such as `@{upstream}` for a branch that has none.
        let found = self.with_reader(|reader| reader.id_of(&name))?.ok();
        found.flatten().ok_or_else(|| {
            Error::NotFound(format!("`{revision}` names no commit of this repository"))
        })
    }

    /// Between one commit and a merge of the others. None if they share no history, as in a shallow
    /// clone.
    pub fn merge_base(&self, one: &str, others: &[&str]) -> Result<Option<String>> {
        self.git()
            .args(["merge-base", "--end-of-options", one])
            .args(others)
            .answer()
    }

    /// The id of the tree with no files, which every repository knows.
    pub fn empty_tree(&self) -> Result<String> {
        (self.git().args(["hash-object", "-t", "tree", "--stdin"])).text()
    }

    pub fn tree(&self, commit: &str) -> Result<CommitTree> {
        let tree = CommitTree::new(self.clone(), self.listing(commit)?)?;
        if let Location::Cache(lease, remote) = &self.shared.location {
            // A link may lead to a file of any name, which the first fetch has left out.
            let listing = self.listing(commit)?;
            let links = listing
                .entries()
                .iter()
                .filter(|entry| entry.kind == Kind::Link && is_terraform_file(&entry.path));
            let targets = links
                .filter_map(|link| tree.file(&link.path).ok())
                .filter(|file| !fetch::is_wanted(file));
            fetch::blobs(
                lease,
                remote,
                &targets.map(|file| file.id.as_str()).collect::<Vec<_>>(),
            )
            .inspect_err(|error| self.suspect(error))?;
        }
        Ok(tree)
    }

    /// Any one file, such as the settings. None if the commit has no such file inside its tree.
    pub fn read_file(&self, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        CommitTree::new(self.clone(), self.listing(commit)?)?.read_file(path)
    }

    pub(super) fn lease(&self) -> Option<&Lease> {
        match &self.shared.location {
            Location::Cache(lease, _) => Some(lease),
            Location::Checkout(_) | Location::Scratch(_) => None,
        }
    }

    /// For a file that is worked out from the repository, and leaves the cache with it. None for a
    /// checkout.
    #[cfg(feature = "server")]
    pub fn side_file(&self, name: &str) -> Option<PathBuf> {
        Some(self.lease()?.folder().join(name))
    }

    /// If this fails, reading the file fetches it alone, and tells why not.
    pub(super) fn fetch_with_kin(&self, listing: &Listing, file: &Entry) {
        if let Location::Cache(lease, remote) = &self.shared.location
            && !fetch::is_wanted(file)
            && matches!(self.local_blobs(&[&file.id], 0), Ok(None))
        {
            fetch::blobs(lease, remote, &fetch::kin(listing, file)).ok();
        }
    }

    /// Each is cut one byte past `longest`.
    pub(super) fn blobs(&self, ids: &[&str], longest: usize) -> Result<Vec<Vec<u8>>> {
        self.read_or_fetch(ids, longest)
            .inspect_err(|error| self.suspect(error))
    }

    fn read_or_fetch(&self, ids: &[&str], longest: usize) -> Result<Vec<Vec<u8>>> {
        if let Some(blobs) = self.local_blobs(ids, longest)? {
            return Ok(blobs);
        }
        if let Location::Cache(lease, remote) = &self.shared.location {
            fetch::blobs(lease, remote, ids)?;
        }
        self.local_blobs(ids, longest)?
            .ok_or_else(|| Error::Failed("the repository lacks the content of a file".into()))
    }

    /// None unless all are here.
    fn local_blobs(&self, ids: &[&str], longest: usize) -> io::Result<Option<Vec<Vec<u8>>>> {
        let blobs = self.with_reader(|reader| reader.read(ids, longest))??;
        Ok(blobs.into_iter().collect())
    }

    /// The outer error says that git could not be started.
    fn with_reader<T>(
        &self,
        ask: impl FnOnce(&mut BlobReader) -> io::Result<T>,
    ) -> io::Result<io::Result<T>> {
        let mut idle = self.shared.reader.lock().expect("no holder panics");
        let start = || BlobReader::start(self.git(), &[]);
        let mut reader = idle.take().map_or_else(start, Ok)?;
        let answer = ask(&mut reader);
        // A reader that fails is not put back: it may be in the middle of an answer.
        *idle = (self.keeps_reader && answer.is_ok()).then_some(reader);
        Ok(answer)
    }

    /// Lists a commit's files now, so that its tree is quick to get later. That tells of a failure.
    pub fn list_ahead(&self, commit: &str) {
        self.listing(commit).ok();
    }

    fn listing(&self, commit: &str) -> Result<Arc<Listing>> {
        require_object_id(commit)?;
        let listings = || self.shared.listings.lock().expect("no holder panics");
        if let Some(listing) = listings().get(commit) {
            return Ok(listing.clone());
        }
        let listing = Listing::read(self.git(), commit).inspect_err(|error| self.suspect(error))?;
        Ok(listings()
            .entry(commit.to_owned())
            .or_insert(Arc::new(listing))
            .clone())
    }

    /// A cached repository that git fails to read is fetched afresh by its next user.
    pub(super) fn suspect(&self, error: &Error) {
        if let Some(lease) = self.lease() {
            lease.suspect(error);
        }
    }

    pub(super) fn git(&self) -> Git {
        match &self.shared.location {
            Location::Checkout(folder) => Git::in_checkout(folder),
            Location::Scratch(scratch) => scratch.git(),
            Location::Cache(lease, _) => {
                Git::isolated(lease.folder()).timeout(lease.limits().timeout)
            }
        }
    }
}
