//! Commits as file trees, diffs, the fetch cache and remote modules. All of it is synchronous, and
//! runs `git`.

mod blobs;
mod cache;
#[cfg(feature = "server")]
mod diff;
mod fetch;
#[cfg(feature = "server")]
mod history;
mod layout;
mod listing;
pub mod modules;
mod process;
mod remote;
mod repository;
mod scratch;
mod staging;
#[cfg(test)]
mod testing;
#[cfg(all(test, feature = "server"))]
mod tests;
mod tree;
#[cfg(feature = "server")]
mod version;
mod working_tree;

pub use cache::{FetchCache, Limits};
pub use remote::Remote;
pub use repository::Repository;
pub use tree::CommitTree;
pub use working_tree::WorkingTree;
#[cfg(feature = "server")]
pub use {diff::Diff, version::version};

/// Its text is fit to show, and holds no secret.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The repository, the commit or the ref.
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Denied(String),
    /// Names the limit. Trying again cannot help.
    #[error("{0}")]
    TooLarge(String),
    #[error("{0}")]
    Timeout(String),
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// Git has many words for a damaged repository, and few for a host that is down.
    fn may_be_damage(&self) -> bool {
        match self {
            Self::Failed(words) => !["unable to access", "RPC failed"]
                .iter()
                .any(|phrase| words.contains(phrase)),
            Self::Io(_) => true,
            _ => false,
        }
    }

    fn too_large(what: &str, limit: u64) -> Self {
        Self::TooLarge(format!(
            "{what} is past the limit of {}",
            indicatif::BinaryBytes(limit)
        ))
    }
}

fn is_object_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64)
        && text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// Ids reach command lines and file names, so nothing else may pass for one.
fn require_object_id(text: &str) -> Result<()> {
    if is_object_id(text) {
        Ok(())
    } else {
        Err(Error::NotFound(format!("{text:?} is not a full commit id")))
    }
}

/// The bytes of the files under a folder. Files that vanish meanwhile count as empty.
fn disk_usage(folder: &std::path::Path) -> u64 {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .map(|entry| match entry.metadata() {
            Ok(metadata) if metadata.is_dir() => disk_usage(&entry.path()),
            Ok(metadata) => metadata.len(),
            Err(_) => 0,
        })
        .sum()
}
