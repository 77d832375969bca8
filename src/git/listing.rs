//! The files of one commit.

use super::Result;
use super::process::Git;

pub(super) struct Entry {
    pub path: String,
    pub id: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    File,
    Link,
    Submodule,
}

/// Each list is sorted by path.
pub(super) struct Listing {
    entries: Vec<Entry>,
    pub submodules: Vec<Entry>,
}

impl Listing {
    pub fn read(git: Git, commit: &str) -> Result<Self> {
        let output = git
            .args(["ls-tree", "-r", "-z", "--full-tree", commit])
            .run()?;
        let mut entries: Vec<Entry> = String::from_utf8_lossy(&output)
            .split('\0')
            .filter_map(entry)
            .collect();
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        let is_submodule = |entry: &mut Entry| entry.kind == Kind::Submodule;
        let submodules = entries.extract_if(.., is_submodule).collect();
        Ok(Self {
            entries,
            submodules,
        })
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn get(&self, path: &str) -> Option<&Entry> {
        self.entries
            .binary_search_by(|entry| entry.path.as_str().cmp(path))
            .ok()
            .map(|index| &self.entries[index])
    }

    /// The files directly in a folder.
    pub fn children(&self, folder: &str) -> Vec<&Entry> {
        let prefix = if folder.is_empty() {
            String::new()
        } else {
            format!("{folder}/")
        };
        let mut rest = &self.entries[self.entries.partition_point(|entry| entry.path < prefix)..];
        let mut children = Vec::new();
        while let Some(entry) = rest.first()
            && let Some(name) = entry.path.strip_prefix(&prefix)
        {
            let passed = match name.find('/') {
                Some(slash) => rest.partition_point(|other| {
                    other.path.starts_with(&entry.path[..=prefix.len() + slash])
                }),
                None => {
                    children.push(entry);
                    1
                }
            };
            rest = &rest[passed..];
        }
        children
    }
}

/// Reads `MODE TYPE ID<tab>PATH`.
fn entry(record: &str) -> Option<Entry> {
    let (details, path) = record.split_once('\t')?;
    let (mode, id) = (details.split(' ').next()?, details.rsplit(' ').next()?);
    let kind = match mode {
        "120000" => Kind::Link,
        "160000" => Kind::Submodule,
        _ => Kind::File,
    };
    // Git's own commands never write such names, but a tree can be made by other means.
    let is_plain = path.split('/').all(|part| !matches!(part, "" | "." | ".."));
    is_plain.then(|| Entry {
        path: path.to_owned(),
        id: id.to_owned(),
        kind,
    })
}
