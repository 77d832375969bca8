//! `firstapply check`.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};

use super::disk::DiskTree;
use super::options::{AnalysisArgs, settings_on_disk};
use super::output::{self, OutputArgs};
use super::paths::{self, Viewpoint};
use crate::analysis::{self, Report};
use crate::finding::{Finding, Severity};
use crate::report::{counted, patch, printable, text};
use crate::settings::{self, Settings};
use crate::terraform::tree::{FileTree, file_name, marks_module};

#[derive(clap::Args)]
pub struct Args {
    /// Folders to search for modules. A file stands for its module
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// Apply every proved fix, and report what is left
    #[arg(long)]
    fix: bool,

    /// Print the fixes as a patch, and change nothing
    #[arg(long, conflicts_with_all = ["fix", "format"])]
    diff: bool,

    /// Also analyse what .gitignore names
    #[arg(long)]
    no_ignore: bool,

    #[command(flatten)]
    output: OutputArgs,

    #[command(flatten)]
    analysis: AnalysisArgs,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let working_directory = paths::working_directory()?;
    let mut projects: BTreeMap<PathBuf, DiskTree> = BTreeMap::new();
    for given in &args.paths {
        let path = paths::real(given)?;
        let tree = projects
            .entry(paths::project_root(&path, &working_directory))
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

    let mut all = Report::default();
    for (root, tree) in &projects {
        let view = Viewpoint {
            root,
            working_directory: &working_directory,
        };
        let settings = args
            .analysis
            .settings(settings_on_disk(root, view.path(settings::FILE_NAME))?)?;
        let mut report = if args.fix || args.diff {
            fix(args, tree, &settings, &view)?
        } else {
            args.analysis
                .analyse(&settings, |options| analysis::check(tree, options))?
        };
        report
            .findings
            .retain(|finding| !tree.git_ignores(&finding.place.file));
        report.skipped.extend(
            tree.unreadable
                .iter()
                .filter(|skipped| !settings.excludes(&skipped.file))
                .cloned(),
        );

        let report = view.report(report);
        all.findings.extend(report.findings);
        all.ignored.extend(report.ignored);
        all.skipped.extend(report.skipped);
        all.modules += report.modules;
    }

    if args.diff {
        output::say(&text::skipped(&all.skipped));
    } else {
        args.output
            .print(&all, (!args.fix).then_some("firstapply check --fix"))?;
    }
    Ok(args.output.status(&all))
}

/// Writes the fixes or prints them. Returns the findings that the files on disk have afterwards.
fn fix(args: &Args, tree: &DiskTree, settings: &Settings, view: &Viewpoint) -> Result<Report> {
    let wanted = |finding: &Finding| {
        finding
            .fix
            .iter()
            .flat_map(|fix| &fix.edits)
            .all(|edit| !tree.git_ignores(&edit.file))
    };
    let mut fixed = args.analysis.analyse(settings, |options| {
        analysis::fix(None, tree, options, &wanted)
    })?;
    for (path, content) in &fixed.files {
        let shown = view.path(path);
        if args.diff {
            output::print(&patch::of_file(&shown, &tree.read(path)?, content))?;
        } else {
            fs::write(view.root.join(path), content)
                .with_context(|| format!("cannot write {shown}"))?;
        }
    }

    if args.diff {
        fixed.remaining.findings.append(&mut fixed.applied);
    } else if !fixed.applied.is_empty() {
        for finding in &fixed.applied {
            let title = finding.fix.as_ref().map_or("", |fix| &fix.title);
            let line = format!(
                "{}:{}: {title} [{}]",
                view.path(&finding.place.file),
                finding.place.line,
                finding.rule
            );
            output::say(&format!("{}\n", printable(&line)));
        }
        let (findings, files) = (
            counted(fixed.applied.len(), "finding"),
            counted(fixed.files.len(), "file"),
        );
        output::say(&format!(
            "{0}Fixed {findings} in {files}.{0:#}\n\n",
            text::BOLD
        ));
    }
    Ok(fixed.remaining)
}
