//! `firstapply check`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};

use super::baseline::{BaselineArgs, BaselineFile, Coverage, with_baseline};
use super::disk::DiskTree;
use super::fixing::FixArgs;
use super::options::{AnalysisArgs, settings_on_disk};
use super::output::{self, OutputArgs};
use super::paths::{self, Viewpoint};
use super::severity::SeverityArgs;
use crate::analysis::{self, Report};
use crate::finding::{Finding, Severity};
use crate::report::text;
use crate::settings::{self, Settings};
use crate::terraform::tree::{FileTree, file_name, marks_module};

#[derive(clap::Args)]
pub struct Args {
    /// Folders to search for modules. A file stands for its module
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    fixes: FixArgs,

    #[command(flatten)]
    baseline: BaselineArgs,

    /// Also analyse what .gitignore names
    #[arg(long)]
    no_ignore: bool,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    severity: SeverityArgs,

    #[command(flatten)]
    analysis: AnalysisArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let working_directory = paths::working_directory()?;
    let projects = projects(args, &working_directory)?;
    let mut baseline = args.baseline.open(&Vec::from_iter(projects.keys()))?;

    let mut all = Report::default();
    for (root, tree) in &projects {
        let view = Viewpoint {
            root,
            working_directory: &working_directory,
        };
        let settings = args
            .analysis
            .settings(settings_on_disk(root, view.path(settings::FILE_NAME))?)?;
        let mut report = analyse(args, tree, &settings, &view, baseline.as_ref())?;
        report
            .findings
            .retain(|finding| !tree.git_ignores(&finding.place.file));
        report.faults.retain(|fault| !tree.git_ignores(&fault.file));
        report.skipped.extend(
            tree.unreadable
                .iter()
                .filter(|skipped| !settings.excludes(&skipped.file))
                .cloned(),
        );
        if let Some(baseline) = &mut baseline {
            let coverage = Coverage {
                tree,
                settings: &settings,
                report: &report,
            };
            baseline.compare(root, &coverage, &args.severity);
        }

        let report = view.report(report);
        all.findings.extend(report.findings);
        all.ignored.extend(report.ignored);
        all.skipped.extend(report.skipped);
        all.faults.extend(report.faults);
        all.modules += report.modules;
    }
    args.severity.sift(&mut all);

    if let Some(baseline) = baseline.take_if(|it| it.is_being_written) {
        output::say(&text::skipped(&all.skipped));
        baseline.write()?;
        return Ok(ExitCode::SUCCESS);
    }
    if args.fixes.diff {
        output::say(&text::skipped(&all.skipped));
    } else {
        args.output.print(&all, args.fixes.command().as_deref())?;
        if let Some(baseline) = baseline {
            baseline.tell_of_outdated_entries();
        }
    }
    Ok(args.output.status(&all))
}

/// The modules that the paths name, by the root of their project.
fn projects(args: &Args, working_directory: &Path) -> Result<BTreeMap<PathBuf, DiskTree>> {
    let mut projects: BTreeMap<PathBuf, DiskTree> = BTreeMap::new();
    for given in &args.paths {
        let path = paths::real(given)?;
        let tree = projects
            .entry(paths::project_root(&path, working_directory))
            .or_insert_with_key(|root| DiskTree::new(root));
        match path.parent() {
            Some(folder) if !path.is_dir() => {
                ensure!(
                    marks_module(file_name(&path.to_string_lossy())),
                    "{} is not a Terraform file",
                    given.display()
                );
                tree.add_module(folder);
            }
            _ => tree.add_modules_under(&path, !args.no_ignore),
        }
    }
    if projects
        .values()
        .all(|tree| tree.module_folders().is_empty())
    {
        output::complain(Severity::Warning, "found no Terraform file");
    }
    Ok(projects)
}

/// Writes or prints any fixes that are asked for. Returns the findings that the files on disk have
/// afterwards.
fn analyse(
    args: &Args,
    tree: &DiskTree,
    settings: &Settings,
    view: &Viewpoint,
    file: Option<&BaselineFile>,
) -> Result<Report> {
    if !args.fixes.are_asked_for() {
        return args.analysis.analyse(settings, |options| {
            with_baseline(file, view.root, options, |options| {
                analysis::check(tree, options)
            })
        });
    }

    let wanted = |finding: &Finding| {
        let mut edits = finding.fix.iter().flat_map(|fix| &fix.edits);
        args.severity.admits(finding.severity) && edits.all(|edit| !tree.git_ignores(&edit.file))
    };
    let mut fixed = args.analysis.analyse(settings, |options| {
        with_baseline(file, view.root, options, |options| {
            analysis::fix(None, tree, options, &wanted)
        })
    })?;
    args.fixes.deliver(&fixed, view)?;
    if args.fixes.diff {
        fixed.remaining.findings.append(&mut fixed.applied);
    }
    Ok(fixed.remaining)
}
