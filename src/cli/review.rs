//! `firstapply review`.

use std::io;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::disk::DiskTree;
use super::options::AnalysisArgs;
use super::output::OutputArgs;
use super::paths::{self, Viewpoint};
use crate::analysis;
use crate::git::{CommitTree, Repository};
use crate::settings;
use crate::terraform::tree::{FileEntry, FileTree, Presence};

#[derive(clap::Args)]
pub struct Args {
    /// The branch or commit that the change would be merged into. The settings are read from it
    #[arg(long, value_name = "REV")]
    base: String,

    /// The last commit of the change
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    head: String,

    /// Also report the older findings of the modules that the change affects
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    analysis: AnalysisArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let working_directory = paths::working_directory()?;
    let (repository, prefix) = Repository::containing(&working_directory)?;
    let depth = prefix.split_terminator('/').count();
    let root = working_directory
        .ancestors()
        .nth(depth)
        .context("cannot find the repository's root")?;

    let (base, head) = (
        repository.commit(&args.base)?,
        repository.commit(&args.head)?,
    );
    let merge_base = repository.merge_base(&base, &head)?.with_context(|| {
        format!(
            "`{}` and `{}` share no history here. In a shallow clone, run `git fetch --unshallow`",
            args.base, args.head
        )
    })?;
    let name = format!("{}:{}", args.base, settings::FILE_NAME);
    let settings = args.analysis.settings(
        repository
            .read_file(&base, settings::FILE_NAME)?
            .map(|bytes| (name, bytes)),
    )?;

    let disk = DiskTree::new(root);
    let base = WithInstalledModules {
        commit: repository.tree(&merge_base)?,
        disk: &disk,
    };
    let head = WithInstalledModules {
        commit: repository.tree(&head)?,
        disk: &disk,
    };
    let review = args
        .analysis
        .analyse(&settings, |options| analysis::review(&base, &head, options))?;

    let mut report = review.introduced;
    if args.all {
        report.findings.extend(review.older);
        report
            .findings
            .sort_by(|a, b| (&a.place.file, a.place.line).cmp(&(&b.place.file, b.place.line)));
    }
    let report = Viewpoint {
        root,
        working_directory: &working_directory,
    }
    .report(report);
    args.output.print(&report, Some("firstapply check --fix"))?;
    Ok(args.output.status(&report))
}

/// A commit, and what `terraform init` has put beside it, which is in no commit.
struct WithInstalledModules<'a> {
    commit: CommitTree,
    disk: &'a DiskTree,
}

impl WithInstalledModules<'_> {
    fn holder(&self, path: &str) -> &dyn FileTree {
        if path.split('/').any(|part| part == ".terraform") {
            self.disk
        } else {
            &self.commit
        }
    }
}

impl FileTree for WithInstalledModules<'_> {
    fn module_folders(&self) -> Vec<String> {
        self.commit.module_folders()
    }

    fn list(&self, folder: &str) -> Vec<FileEntry> {
        self.holder(folder).list(folder)
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.holder(path).read(path)
    }

    fn real_folder(&self, folder: &str) -> String {
        self.commit.real_folder(folder)
    }

    fn files(&self) -> Arc<[FileEntry]> {
        self.commit.files()
    }

    fn presence(&self, path: &str) -> Presence {
        self.commit.presence(path)
    }
}
