//! These run real git against a host on loopback.

mod cache;
mod commits;

use tempfile::TempDir;

use super::process::Git;
use super::testing::{Checkout, Host};
use super::{FetchCache, Limits, Remote, Repository};

struct Fixture {
    host: Host,
    origin: Checkout,
    remote: Remote,
    cache: FetchCache,
    folder: TempDir,
}

impl Fixture {
    fn new() -> Self {
        Self::with(Limits::default())
    }

    fn with(limits: Limits) -> Self {
        let (host, folder) = (Host::start(), TempDir::new().unwrap());
        let (origin, remote) = (
            host.repository("infra.git"),
            Remote::new(&host.url("infra.git"), None),
        );
        Self {
            cache: FetchCache::open(folder.path(), limits).unwrap(),
            host,
            origin,
            remote,
            folder,
        }
    }

    fn fetch(&self, commits: &[&str]) -> Repository {
        self.cache.fetch(1, 1, &self.remote, commits).unwrap()
    }

    /// Each level of folders holds the one before it eight times, so the sixth has 262,144 copies
    /// of the file.
    fn commit_copies(&self, file: (&str, &str), levels: u32) -> String {
        let origin = &self.origin;
        origin.commit(&[file]);
        let mut tree = origin.git(&["write-tree"]);
        for _ in 0..levels {
            let copies = (0..8).map(|name| format!("040000 tree {tree}\t{name}\n"));
            let mktree = Git::in_checkout(&origin.0).args(["mktree"]);
            tree = mktree.input(copies.collect::<String>()).text().unwrap();
        }
        let commit = origin.git(&["commit-tree", "-m", "Many", &tree]);
        origin.git(&["branch", "--force", "many", &commit]);
        commit
    }

    fn bytes_sent(&self) -> usize {
        self.host
            .take_log()
            .iter()
            .map(|exchange| exchange.bytes_sent)
            .sum()
    }
}

/// Text that compresses to about half.
fn noise(bytes: usize) -> String {
    let mut random = fastrand::Rng::with_seed(bytes as u64);
    (0..bytes).map(|_| random.digit(16)).collect()
}
