//! `firstapply review`.

use std::process::ExitCode;

use anyhow::Result;

use super::change::ChangeArgs;
use super::options::AnalysisArgs;
use super::output::OutputArgs;
use super::paths::{self, Viewpoint};
use crate::analysis;
use crate::rules::{self, Rule};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    change: ChangeArgs,

    /// Also report the older findings of the modules that the change affects
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    analysis: AnalysisArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let change = args.change.open(&args.analysis)?;
    let review = args.analysis.analyse(&change.settings, |options| {
        analysis::review(&change.base, &change.head, options)
    })?;

    let mut report = review.introduced;
    if args.all {
        report.findings.extend(review.older);
        report
            .findings
            .sort_by(|a, b| (&a.place.file, a.place.line).cmp(&(&b.place.file, b.place.line)));
    }
    let report = Viewpoint {
        root: &change.root,
        working_directory: &paths::working_directory()?,
    }
    .report(report);
    // `check` has no base, and so lacks the fixes of the rules that need one.
    let mut fixable = report
        .findings
        .iter()
        .filter(|finding| finding.fix.is_some());
    let has_them_all = !fixable.any(|it| rules::find(&it.rule).is_some_and(Rule::needs_a_base));
    args.output
        .print(&report, has_them_all.then_some("firstapply check --fix"))?;
    Ok(args.output.status(&report))
}
