//! The two commits that `review` and `plan` compare.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::disk::DiskTree;
use super::options::AnalysisArgs;
use super::paths;
use crate::git::{CommitTree, Repository};
use crate::settings::{self, Settings};
use crate::terraform::tree::{FileEntry, FileTree, Presence};

#[derive(clap::Args)]
#[group(id = "change")]
pub struct ChangeArgs {
    /// The branch or commit that the change would be merged into. The settings are read from it
    #[arg(long, value_name = "REV")]
    base: String,

    /// The last commit of the change
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    head: String,
}

pub struct Change {
    /// The top of the repository.
    pub root: PathBuf,
    pub settings: Settings,
    /// The merge base.
    pub base: WithInstalledModules,
    pub head: WithInstalledModules,
}

impl ChangeArgs {
    pub fn open(&self, analysis: &AnalysisArgs) -> Result<Change> {
        let working_directory = paths::working_directory()?;
        let (repository, prefix) = Repository::containing(&working_directory)?;
        let depth = prefix.split_terminator('/').count();
        let root = working_directory
            .ancestors()
            .nth(depth)
            .context("cannot find the repository's root")?;

        // On a small change, starting git is most of the time.
        let (base, head) = rayon::join(
            || repository.commit(&self.base),
            || repository.commit(&self.head),
        );
        let (base, head) = (base?, head?);
        let merge_base = repository.merge_base(&base, &head)?.with_context(|| {
        format!(
            "`{}` and `{}` share no history here. In a shallow clone, run `git fetch --unshallow`",
            self.base, self.head
        )
    })?;
        let (old_tree, new_tree) =
            rayon::join(|| repository.tree(&merge_base), || repository.tree(&head));
        let name = format!("{}:{}", self.base, settings::FILE_NAME);
        let settings = analysis.settings(
            repository
                .read_file(&base, settings::FILE_NAME)?
                .map(|bytes| (name, bytes)),
        )?;

        let disk = Arc::new(DiskTree::new(root));
        Ok(Change {
            root: root.to_owned(),
            settings,
            base: WithInstalledModules {
                commit: old_tree?,
                disk: disk.clone(),
            },
            head: WithInstalledModules {
                commit: new_tree?,
                disk,
            },
        })
    }
}

/// A commit, and what `terraform init` has put beside it, which is in no commit.
pub struct WithInstalledModules {
    commit: CommitTree,
    disk: Arc<DiskTree>,
}

impl WithInstalledModules {
    fn holder(&self, path: &str) -> &dyn FileTree {
        if path.split('/').any(|part| part == ".terraform") {
            &*self.disk
        } else {
            &self.commit
        }
    }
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
