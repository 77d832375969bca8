//! A commit, and what `terraform init` has put beside it, which is in no commit.

use std::io;
use std::sync::Arc;

use super::disk::DiskTree;
use crate::git::CommitTree;
use crate::terraform::tree::{FileEntry, FileTree, Presence};

pub struct WithInstalledModules {
    commit: CommitTree,
    disk: Arc<DiskTree>,
}

impl WithInstalledModules {
    pub fn new(commit: CommitTree, disk: Arc<DiskTree>) -> Self {
        Self { commit, disk }
    }

    /// Another version of the same repository.
    pub fn with_commit(&self, commit: CommitTree) -> Self {
        Self::new(commit, self.disk.clone())
    }

    fn holder(&self, path: &str) -> &dyn FileTree {
        if is_installed(path) {
            &*self.disk
        } else {
            &self.commit
        }
    }
}

fn is_installed(path: &str) -> bool {
    path.split('/').any(|part| part == ".terraform")
}

impl FileTree for WithInstalledModules {
    fn module_folders(&self) -> Vec<String> {
        self.commit.module_folders()
    }

    fn list(&self, folder: &str) -> Vec<FileEntry> {
        self.holder(folder).list(folder)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.holder(path).read(path)
    }

    fn read_together(&self, paths: &[&str], take: &mut dyn FnMut(usize, &[u8])) {
        if !paths.iter().any(|path| is_installed(path)) {
            self.commit.read_together(paths, take);
        }
    }

    fn real_path(&self, path: &str) -> String {
        self.commit.real_path(path)
    }

    fn files(&self) -> Arc<[FileEntry]> {
        self.commit.files()
    }

    fn presence(&self, path: &str) -> Presence {
        self.commit.presence(path)
    }
}
