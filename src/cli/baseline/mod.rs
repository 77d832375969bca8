//! `--baseline` and `--write-baseline`: the findings that a repository has accepted for now.

mod coverage;
mod file;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
pub use coverage::Coverage;
use file::{Conflicts, Entry};

use super::output;
use super::paths::{self, relative};
use super::severity::SeverityArgs;
use crate::analysis::{Baseline, Fault, Options};
use crate::finding::Severity;
use crate::report::{counted, printable};
use crate::terraform::tree::join;

const OUTDATED_ENTRIES_LISTED: usize = 10;

#[derive(clap::Args)]
pub struct BaselineArgs {
    /// Accept the findings that this file lists: do not report them, fix them or fail for them
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Add the present findings to this baseline, and take out those that are gone
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "fix", "diff", "format"])]
    write_baseline: Option<PathBuf>,
}

pub struct BaselineFile {
    path: PathBuf,
    pub is_being_written: bool,
    line_end: &'static str,
    /// The folder at which the file's paths and fingerprints start.
    top: PathBuf,
    entries: BTreeSet<Entry>,
    /// The gravest severity that the entries give each fingerprint.
    accepted: HashMap<String, Severity>,
    /// What the run has found, and the entries that this takes the place of.
    found: Vec<Entry>,
    replaced: BTreeSet<Entry>,
    /// The entries whose faults are gone.
    outdated: BTreeSet<Entry>,
}

impl BaselineArgs {
    pub fn to_read(baseline: Option<PathBuf>) -> Self {
        Self {
            baseline,
            write_baseline: None,
        }
    }

    /// `roots` are those of the projects that are checked.
    pub fn open(&self, roots: &[&PathBuf]) -> Result<Option<BaselineFile>> {
        let Some(path) = self.baseline.as_ref().or(self.write_baseline.as_ref()) else {
            return Ok(None);
        };
        let is_being_written = self.write_baseline.is_some();
        let unusable = || format!("cannot use the baseline {}", path.display());
        // Writing reads the old entries first, and on a pipe or a terminal that would never end.
        ensure!(
            !is_being_written || path.is_file() || !path.exists(),
            "{}: it is not a regular file",
            unusable()
        );
        let text = match fs::read_to_string(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                if !is_being_written {
                    let shown = path.display();
                    bail!("there is no baseline {shown}. Create it with --write-baseline");
                }
                String::new()
            }
            read => read.with_context(unusable)?,
        };
        let entries = match is_being_written {
            true if text.trim_start_matches('\u{feff}').trim().is_empty() => Ok(BTreeSet::new()),
            true => file::parse(&text, Conflicts::TakeBothSides),
            false => file::parse(&text, Conflicts::Refuse),
        };
        let entries = entries.with_context(unusable)?;
        // The gravest entry of a fault is sorted last, and so wins.
        let severities = entries
            .iter()
            .map(|it| (it.fingerprint.clone(), it.severity));
        Ok(Some(BaselineFile {
            path: path.clone(),
            is_being_written,
            line_end: if text.contains("\r\n") { "\r\n" } else { "\n" },
            top: top_for(path, roots).with_context(unusable)?,
            accepted: severities.collect(),
            entries,
            found: Vec::new(),
            replaced: BTreeSet::new(),
            outdated: BTreeSet::new(),
        }))
    }
}

/// A project's root depends on where the command runs, so a baseline starts its paths at the top of
/// the repository. Where there is no repository, it starts them at its own folder.
fn top_for(file: &Path, roots: &[&PathBuf]) -> Result<PathBuf> {
    let folder = paths::real(&Path::new(".").join(file.parent().unwrap_or(file)))?;
    let repository_of = |path: &Path| paths::repository_around(path).map(Path::to_owned);
    let own = repository_of(&folder);
    let top_of = |root: &&PathBuf| {
        let around = own.clone().filter(|top| root.starts_with(top));
        (around.or_else(|| repository_of(root))).unwrap_or_else(|| folder.clone())
    };
    let mut tops = BTreeSet::from_iter(roots.iter().map(top_of));
    ensure!(tops.len() <= 1, "the paths lie in several repositories");
    Ok(tops.pop_first().unwrap_or(folder))
}

/// Does the work with options that set aside what the file accepts in the project at `root`.
pub fn with_baseline<T>(
    file: Option<&BaselineFile>,
    root: &Path,
    options: Options,
    work: impl FnOnce(Options) -> T,
) -> T {
    let Some(file) = file else {
        return work(options);
    };
    let folder_of = |folder: &str| file.folder_in_file(root, folder);
    let baseline = Some(Baseline {
        accepted: &file.accepted,
        folder_of: &folder_of,
    });
    work(Options {
        baseline,
        ..options
    })
}

impl BaselineFile {
    /// A folder of the project at `root`, as the file has it.
    fn folder_in_file(&self, root: &Path, folder: &str) -> String {
        relative(Path::new(&join(&root.to_string_lossy(), folder)), &self.top)
    }

    /// Holds the entries against the analysis of the project at `root`.
    pub fn compare(&mut self, root: &Path, run: &Coverage, severity: &SeverityArgs) {
        let mut met = HashMap::<&String, Severity>::new();
        for fault in &run.report.faults {
            for name in names_of(fault) {
                let gravest = met.entry(name).or_insert(fault.severity);
                *gravest = fault.severity.max(*gravest);
            }
            let is_listed = names_of(fault).any(|name| self.accepted.contains_key(name));
            if is_listed || severity.admits(fault.severity) {
                self.found.push(Entry::from(fault));
            }
        }

        // A run that saw only a part may miss a fault, or take it for less grave than it is.
        let mut in_doubt = Vec::new();
        for entry in &self.entries {
            if met.get(&entry.fingerprint) >= Some(&entry.severity) {
                self.replaced.insert(entry.clone());
            } else {
                let folder = join(&self.top.to_string_lossy(), &entry.module);
                in_doubt.push((entry, relative(Path::new(&folder), root)));
            }
        }
        for entry in run.covered(in_doubt) {
            if met.contains_key(&entry.fingerprint) {
                self.replaced.insert(entry.clone());
            } else {
                self.outdated.insert(entry.clone());
            }
        }
    }

    pub fn tell_of_outdated_entries(&self) {
        if self.outdated.is_empty() {
            return;
        }
        let message = format!(
            "{} lists {} that can no longer be found. Use --write-baseline to update it",
            self.path.display(),
            counted(self.outdated.len(), "finding")
        );
        output::complain(Severity::Note, &message);
        for entry in self.outdated.iter().take(OUTDATED_ENTRIES_LISTED) {
            let address = entry.addresses.first().map_or("", String::as_str);
            let line = format!("  {}: {address} [{}]", entry.module, entry.rule);
            output::say(&format!("{}\n", printable(&line)));
        }
        if self.outdated.len() > OUTDATED_ENTRIES_LISTED {
            let rest = self.outdated.len() - OUTDATED_ENTRIES_LISTED;
            output::say(&format!("  and {rest} more\n"));
        }
    }

    pub fn write(self) -> Result<()> {
        let is_kept = |it: &&Entry| !self.replaced.contains(*it) && !self.outdated.contains(*it);
        let mut all = Vec::from_iter(self.entries.iter().filter(is_kept).chain(&self.found));
        all.sort_by_key(|entry| std::cmp::Reverse(entry.severity));
        let mut seen = HashSet::new();
        all.retain(|entry| seen.insert(entry.fingerprint.clone()));
        let entries = BTreeSet::from_iter(all.into_iter().cloned());

        let shown = self.path.display();
        fs::write(&self.path, file::render(&entries, self.line_end))
            .with_context(|| format!("cannot write {shown}"))?;
        let added = seen.iter().filter(|it| !self.accepted.contains_key(*it));
        let removed = self.accepted.keys().filter(|it| !seen.contains(*it));
        let summary = format!(
            "{shown} now lists {}: {} added, {} removed.",
            counted(entries.len(), "finding"),
            added.count(),
            removed.count()
        );
        output::say(&format!("{}\n", printable(&summary)));
        Ok(())
    }
}

fn names_of(fault: &Fault) -> impl Iterator<Item = &String> {
    (fault.former_fingerprints.iter()).chain([&fault.fingerprint])
}
