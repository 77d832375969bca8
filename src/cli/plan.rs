//! `firstapply plan`.

use std::process::ExitCode;

use anyhow::Result;

use super::change::ChangeArgs;
use super::options::AnalysisArgs;
use super::output;
use crate::analysis;
use crate::report::plan::{self, Digest, Limits};
use crate::report::text;

/// Whatever is destroyed, replaced or forgotten is listed, however much it is.
const LIMITS: Limits = Limits {
    tables: usize::MAX,
    rows: usize::MAX,
    minor_rows: 20,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    change: ChangeArgs,

    /// How to write the plan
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
    /// For scripts, with every change
    Json,
    /// For a comment or a job's summary
    Markdown,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let mut change = args.change.open(&args.analysis, false)?;
    let planned = change.analyse(&args.analysis, |options| {
        analysis::plan(&change.base, &change.head, options)
    })?;
    match args.format {
        Format::Text => {
            let tables = plan::text::render(&Digest::new(planned.plan, LIMITS));
            output::print_styled(&(text::skipped(&planned.skipped) + &tables))?;
        }
        Format::Json => output::print(plan::json::render(&planned).as_bytes())?,
        Format::Markdown => {
            let tables = plan::markdown::render(&Digest::new(planned.plan, LIMITS));
            let skipped = plan::markdown::skipped(&planned.skipped).concat();
            output::print((tables + &skipped).as_bytes())?;
        }
    }
    change.tell_of_uncommitted_edits();
    Ok(ExitCode::SUCCESS)
}
