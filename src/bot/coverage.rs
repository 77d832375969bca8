//! What an analysis covered and what it left out. The check run and the dashboard both tell it from
//! here.

use std::collections::HashSet;
use std::time::Duration;

use super::analyse::{Analysed, Found};
use crate::analysis::Report;
use crate::finding::{Finding, Severity, SkipKind, Skipped};
use crate::store::{Coverage, Silence, Tally};
use crate::terraform::tree::{folder_of, is_terraform_file};

impl Analysed<Found> {
    pub fn coverage_of_change(&self, silence: Option<Silence>) -> Coverage {
        let changed = self.result.diff.files.iter().map(|file| &file.path);
        Coverage {
            silence,
            ..self.coverage(&self.result.review.affected, changed)
        }
    }

    pub fn coverage_of_scan(&self) -> Coverage {
        self.coverage(&self.result.folders, self.result.folders.iter())
    }

    /// `modules` are the folders that were due for analysis, and `paths` is where `exclude` is
    /// looked for.
    fn coverage<'a>(
        &self,
        modules: &[String],
        paths: impl Iterator<Item = &'a String>,
    ) -> Coverage {
        let unreadable = unreadable_modules(self.report());
        let is_reviewed = |folder: &&String| {
            !self.settings.excludes(folder) && !unreadable.contains(folder.as_str())
        };
        Coverage {
            reviewed: modules.iter().filter(is_reviewed).cloned().collect(),
            excluded: paths
                .filter(|path| self.settings.excludes(path))
                .cloned()
                .collect(),
            mistakes: self.mistakes.clone(),
            new_mistakes: self.result.new_mistakes.clone(),
            partial: self.partial,
            silence: None,
        }
    }

    /// Whether the change may be why a module went unreviewed. Only a file that it has not touched
    /// clears it: a whole module can pass a limit through a change to any module that it calls.
    pub fn hinders_its_review(&self) -> bool {
        let untouched = &self.result.untouched;
        unreadable(self.report()).any(|skipped| !untouched.contains(&skipped.file))
    }

    pub fn tally_of(&self, coverage: Coverage, open: &[&Finding], publish: Duration) -> Tally {
        let count = |severity: Severity| {
            let of_severity = open.iter().filter(|finding| finding.severity == severity);
            of_severity.count()
        };
        Tally {
            modules: self.report().modules,
            errors: count(Severity::Error),
            warnings: count(Severity::Warning),
            notes: count(Severity::Note),
            skipped: self.report().skipped.clone(),
            coverage,
            checkout: self.checkout,
            analysis: self.analysis,
            publish,
        }
    }
}

/// The folders of the modules that an analysis had to leave out.
pub fn unreadable_modules(report: &Report) -> HashSet<&str> {
    unreadable(report).map(module_of).collect()
}

fn unreadable(report: &Report) -> impl Iterator<Item = &Skipped> {
    let skipped = report.skipped.iter();
    skipped.filter(|skipped| skipped.kind == SkipKind::Unreadable)
}

fn module_of(skipped: &Skipped) -> &str {
    match skipped.file.as_str() {
        "." => "",
        file if is_terraform_file(file) => folder_of(file),
        folder => folder,
    }
}
