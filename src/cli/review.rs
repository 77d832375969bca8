//! `firstapply review`.

use std::collections::{HashMap, HashSet};
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::change::{Change, ChangeArgs, Source};
use super::fixing::{self, FixArgs};
use super::options::AnalysisArgs;
use super::output::{self, OutputArgs};
use super::severity::SeverityArgs;
use crate::analysis::{self, Baseline, Fixed, Options, Report, Review};
use crate::finding::{Finding, Severity};
use crate::git::WorkingTree;
use crate::report::{counted, text};
use crate::terraform::tree::FileTree;

type Fingerprints = HashSet<String>;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    change: ChangeArgs,

    /// Also report and fix the older findings of the modules that the change affects
    #[arg(long)]
    all: bool,

    #[command(flatten)]
    fixes: FixArgs,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    severity: SeverityArgs,

    #[command(flatten)]
    analysis: AnalysisArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let for_fixes = args.fixes.are_asked_for();
    let mut change = args.change.open(&args.analysis, for_fixes)?;
    ensure!(
        change.checkout.is_some() || !args.fixes.fix,
        "--fix writes to the working tree, and the head is not checked out here. \
         Check it out, or use --diff"
    );
    if for_fixes {
        // Afterwards, the fixes themselves would count as uncommitted edits.
        change.tell_of_uncommitted_edits();
    }
    let status = match &change.checkout {
        Some(checkout) if for_fixes && change.source == Source::Index => {
            fix_staged(args, &change, checkout)?
        }
        _ if for_fixes => {
            let mut fixed = fix(args, &change, &change.head, &Fingerprints::new())?;
            if args.fixes.diff {
                fixed.remaining.findings.append(&mut fixed.applied);
            }
            show(args, &change, fixed.remaining)?
        }
        _ => show(args, &change, review(args, &change, &change.head)?)?,
    };
    change.tell_of_uncommitted_edits();
    Ok(status)
}

fn show(args: &Args, change: &Change, mut report: Report) -> Result<ExitCode> {
    args.severity.sift(&mut report);
    let report = change.view().report(report);
    if args.fixes.diff {
        output::say(&text::skipped(&report.skipped));
    } else {
        let can_fix = change.checkout.is_some();
        let command = args.fixes.command().filter(|_| can_fix);
        args.output.print(&report, command.as_deref())?;
    }
    Ok(args.output.status(&report))
}

fn review(args: &Args, change: &Change, head: &dyn FileTree) -> Result<Report> {
    change.analyse(&args.analysis, |options| {
        report_on(args, change, head, options, Fingerprints::new())
    })
}

fn report_on(
    args: &Args,
    change: &Change,
    head: &dyn FileTree,
    options: Options,
    mut left_out: Fingerprints,
) -> Report {
    let options = Options {
        fixes_older_findings: args.all,
        ..options
    };
    if !args.all && !change.other_parents.is_empty() {
        // A merge commit introduces only what none of its parents had.
        let new_to = |parent: &dyn FileTree| {
            fingerprints(&analysis::review(parent, head, options).introduced.findings)
        };
        let new = new_to(&change.base);
        for parent in &change.other_parents {
            left_out.extend(&new - &new_to(parent));
        }
    }
    let review = review_without(left_out, &change.base, head, options);
    let mut report = review.introduced;
    if args.all {
        report.findings.extend(review.older);
        report
            .findings
            .sort_by(|a, b| (&a.place.file, a.place.line).cmp(&(&b.place.file, b.place.line)));
    }
    report
}

/// The faults are set aside as a baseline's are, so that they join no other finding or its fix.
fn review_without(
    left_out: Fingerprints,
    base: &dyn FileTree,
    head: &dyn FileTree,
    options: Options,
) -> Review {
    if left_out.is_empty() {
        return analysis::review(base, head, options);
    }
    let accepted = HashMap::from_iter(left_out.into_iter().map(|it| (it, Severity::Error)));
    let baseline = Some(Baseline {
        accepted: &accepted,
        folder_of: &str::to_owned,
    });
    let mut review = analysis::review(
        base,
        head,
        Options {
            baseline,
            ..options
        },
    );
    // The user gave no baseline, so the summary must not count one.
    review.introduced.faults.clear();
    review
}

/// Works the fixes out on `head`, and writes or prints them.
fn fix(
    args: &Args,
    change: &Change,
    head: &dyn FileTree,
    left_out: &Fingerprints,
) -> Result<Fixed> {
    let wanted = |finding: &Finding| args.severity.admits(finding.severity);
    let fixed = change.analyse(&args.analysis, |options| {
        let analyse =
            |tree: &dyn FileTree| report_on(args, change, tree, options, left_out.clone());
        analysis::fix_reported(&analyse, head, &wanted)
    })?;
    match change.checkout {
        Some(_) => args.fixes.deliver(&fixed, &change.view())?,
        None => fixing::print_patch(&fixed, &change.view())?,
    }
    Ok(fixed)
}

/// Fixes the staged findings in the working tree. The index keeps them until the user stages the
/// fixes, so they still decide the exit status, and a hook still stops the commit.
fn fix_staged(args: &Args, change: &Change, checkout: &WorkingTree) -> Result<ExitCode> {
    let mut report = review(args, change, &change.head)?;
    args.severity.sift(&mut report);
    if report.findings.iter().all(|it| it.fix.is_none()) {
        return show(args, change, report);
    }
    let status = args.output.status(&report);

    let on_disk = change.head.with_commit(checkout.on_disk()?);
    let all = fingerprints(&review(args, change, &on_disk)?.findings);
    let unstaged = &all - &fingerprints(&report.findings);
    let mended = fingerprints(&fix(args, change, &on_disk, &unstaged)?.applied);
    (report.findings).retain(|it| !mended.contains(&it.fingerprint));
    let unmended = report.findings.iter().filter(|it| it.fix.is_some()).count();
    show(args, change, report)?;
    if args.fixes.fix && !mended.is_empty() {
        let advice = "the fixes are in the working tree only, so the index still has their \
                      findings. Stage them with `git add`";
        output::complain(Severity::Note, advice);
    }
    if unmended > 0 {
        let advice = format!(
            "{} could not be fixed in the working tree. \
             If you have edited or fixed that code since you staged it, run `git add`",
            counted(unmended, "staged finding")
        );
        output::complain(Severity::Note, &advice);
    }
    Ok(status)
}

/// Those of every single fault, since two reviews may join the same faults in different ways.
fn fingerprints(findings: &[Finding]) -> Fingerprints {
    let mut all = Fingerprints::new();
    for finding in findings {
        all.insert(finding.fingerprint.clone());
        all.extend(finding.former_fingerprints.iter().cloned());
        all.extend(finding.member_fingerprints.iter().cloned());
    }
    all
}
