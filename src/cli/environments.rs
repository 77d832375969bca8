//! `firstapply environments`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::disk::DiskTree;
use super::options::{AnalysisArgs, settings_on_disk};
use super::output;
use super::paths::{self, Viewpoint};
use crate::report::{environments, text};
use crate::{analysis, settings};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to search for roots
    #[arg(default_value = ".")]
    path: PathBuf,

    /// How to write them
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    analysis: AnalysisArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For people
    #[default]
    Text,
    /// For scripts
    Json,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (working_directory, path) = (paths::working_directory()?, paths::real(&args.path)?);
    ensure!(path.is_dir(), "{} is not a folder", args.path.display());
    let root = paths::project_root(&path, &working_directory);
    let view = Viewpoint {
        root: &root,
        working_directory: &working_directory,
    };
    let mut tree = DiskTree::new(&root);
    tree.add_modules_under(&path, true);
    let file = settings_on_disk(&root, view.path(settings::FILE_NAME))?;
    let settings = args.analysis.settings(file)?;
    let surveyed =
        (args.analysis).analyse(&settings, |options| analysis::environments(&tree, options))?;
    match args.format {
        Format::Text => {
            output::say(&text::skipped(&surveyed.skipped));
            output::print(environments::text(&surveyed).as_bytes())?;
        }
        Format::Json => output::print(environments::json(&surveyed).as_bytes())?,
    }
    Ok(ExitCode::SUCCESS)
}
