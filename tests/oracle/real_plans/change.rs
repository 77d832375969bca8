//! The files before and after a change.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::workspace::Files;

/// Each file's text, by path.
pub type Tree = BTreeMap<String, String>;

#[derive(Clone, Default)]
pub struct Change {
    pub base: Tree,
    pub head: Tree,
}

impl Change {
    /// Reads a folder that holds `base/` and `head/`.
    pub fn read(folder: &Path) -> Self {
        Self {
            base: read_tree(&folder.join("base")),
            head: read_tree(&folder.join("head")),
        }
    }

    /// Writes `base/` and `head/` under `target/tmp/`, for a person to look at.
    pub fn save(&self, name: &str) -> PathBuf {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("real_plans")
            .join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder).unwrap();
        }
        for (side, tree) in [("base", &self.base), ("head", &self.head)] {
            for (path, text) in tree {
                let file = folder.join(side).join(path);
                fs::create_dir_all(file.parent().unwrap()).unwrap();
                fs::write(file, text).unwrap();
            }
        }
        folder
    }

    pub fn edits_code(&self) -> bool {
        let mut paths = self.base.keys().chain(self.head.keys());
        paths.any(|path| path.ends_with(".tf") && self.base.get(path) != self.head.get(path))
    }

    /// Adds the other's files. Where both have a file, the texts are joined.
    pub fn add(&mut self, other: &Self) {
        for (ours, theirs) in [(&mut self.base, &other.base), (&mut self.head, &other.head)] {
            for (path, text) in theirs {
                ours.entry(path.clone()).or_default().push_str(text);
            }
        }
    }
}

pub fn files(tree: &Tree) -> Files {
    let one_block = |text: &str| vec![text.strip_suffix('\n').unwrap_or(text).to_owned()];
    tree.iter()
        .map(|(path, text)| (path.clone(), one_block(text)))
        .collect()
}

pub fn read_tree(folder: &Path) -> Tree {
    let mut tree = Tree::new();
    for entry in ignore::Walk::new(folder) {
        let file = entry.unwrap().into_path();
        if file.is_file() {
            let path = file.strip_prefix(folder).unwrap().to_str().unwrap();
            tree.insert(path.to_owned(), fs::read_to_string(&file).unwrap());
        }
    }
    tree
}
