//! `firstapply graph`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use super::disk::DiskTree;
use super::options::{AnalysisArgs, settings_on_disk};
use super::output;
use super::paths::{self, Viewpoint};
use crate::analysis::{self, Report};
use crate::report::{graph, text};
use crate::settings;
use crate::terraform::tree::FileTree;

#[derive(clap::Args)]
pub struct Args {
    /// The module's folder
    #[arg(default_value = ".")]
    dir: PathBuf,

    /// How to write the graph
    #[arg(long, value_enum, default_value_t)]
    format: Format,

    #[command(flatten)]
    analysis: AnalysisArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For Markdown on GitHub
    #[default]
    Mermaid,
    /// For Graphviz
    Dot,
    /// For scripts
    Json,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let (working_directory, dir) = (paths::working_directory()?, paths::real(&args.dir)?);
    let root = paths::project_root(&dir, &working_directory);
    let view = Viewpoint {
        root: &root,
        working_directory: &working_directory,
    };
    let folder = paths::relative(&dir, &root);
    let mut tree = DiskTree::new(&root);
    ensure!(
        !tree.list(&folder).is_empty(),
        "{} is not a folder with Terraform files",
        args.dir.display()
    );
    tree.add_module(&dir);

    let settings = args
        .analysis
        .settings(settings_on_disk(&root, view.path(settings::FILE_NAME))?)?;
    let tell = |skipped| {
        let skipped = view
            .report(Report {
                skipped,
                ..Report::default()
            })
            .skipped;
        output::say(&text::skipped(&skipped));
        skipped
    };
    let order = match args.analysis.analyse(&settings, |options| {
        analysis::graph(&tree, &folder, options)
    })? {
        Ok(order) => analysis::OrderGraph {
            skipped: tell(order.skipped),
            ..order
        },
        Err(skipped) => {
            tell(skipped);
            bail!("cannot draw {}", args.dir.display());
        }
    };
    let render = match args.format {
        Format::Mermaid => graph::mermaid,
        Format::Dot => graph::dot,
        Format::Json => graph::json,
    };
    output::print(render(&order).as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
