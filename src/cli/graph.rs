//! `firstapply graph`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};

use super::disk::DiskTree;
use super::options::{AnalysisArgs, settings_on_disk};
use super::output;
use super::paths::{self, Viewpoint};
use crate::analysis::{self, Focus, Report};
use crate::report::{graph, text};
use crate::settings;
use crate::terraform::tree::FileTree;

#[derive(clap::Args)]
pub struct Args {
    /// The module's folder
    #[arg(default_value = ".")]
    dir: PathBuf,

    /// Draw only this resource, data source or module, and its neighbours. May be repeated
    #[arg(long, value_name = "ADDRESS")]
    focus: Vec<String>,

    /// How many steps before and after the focus to draw
    #[arg(long, value_name = "STEPS", default_value_t = 1, requires = "focus")]
    depth: u32,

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
    let focus = Focus::Addresses {
        addresses: &args.focus,
        depth: args.depth,
    };
    let order = match args.analysis.analyse(&settings, |options| {
        analysis::graph(&tree, &folder, focus, options)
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
    if let Some(unmatched) = order.unmatched.first() {
        bail!(graph::why_unmatched(unmatched));
    }
    let render = match args.format {
        Format::Mermaid => graph::mermaid,
        Format::Dot => graph::dot,
        Format::Json => graph::json,
    };
    output::print(render(&order).as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
