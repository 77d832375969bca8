//! The flags of `lsp`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::cli::baseline::{BaselineArgs, BaselineFile};
use crate::cli::options::AnalysisArgs;
use crate::cli::paths;
use crate::cli::severity::SeverityArgs;

#[derive(clap::Args)]
pub struct Args {
    /// Changes nothing: the server always uses standard input and output. Some editors pass it
    #[arg(long)]
    stdio: bool,

    /// Do not show the findings that this file lists. Its path starts at the top of each repository
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Also analyse what .gitignore names
    #[arg(long)]
    pub no_ignore: bool,

    #[command(flatten)]
    pub severity: SeverityArgs,

    #[command(flatten)]
    pub analysis: AnalysisArgs,
}

impl Args {
    /// An editor has one set-up for all projects, so a project may well lack the file.
    pub fn baseline_of(&self, root: &Path) -> Result<Option<BaselineFile>> {
        let repository = paths::repository_around(root);
        let path = (self.baseline.as_ref()).map(|path| repository.unwrap_or(root).join(path));
        BaselineArgs::to_read(path.filter(|path| path.exists())).open(&[&root.to_owned()])
    }
}
