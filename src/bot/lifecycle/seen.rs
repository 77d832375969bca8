//! What one analysis saw, and what it could not see.

use crate::analysis::Review;
use crate::finding::{Finding, SkipKind};
use crate::rules::{self, Rule};
use crate::settings::Settings;
use crate::terraform::tree::{folder_of, is_terraform_file};

pub struct Seen<'a> {
    pub commit: &'a str,
    pub review: &'a Review,
    /// Of all modules at that commit, sorted.
    pub folders: &'a [String],
    pub settings: &'a Settings,
    /// Some remote module was out of reach for a passing reason.
    pub partial: bool,
    /// Takes in the findings that the base has too.
    pub with_older: bool,
}

/// Whether its rule compares two commits, so that no scan can see it.
pub fn needs_a_base(finding: &Finding) -> bool {
    rules::find(&finding.rule).is_some_and(Rule::needs_a_base)
}

impl<'a> Seen<'a> {
    /// With those that a comment in the code ignores.
    pub fn introduced(&self) -> impl Iterator<Item = &'a Finding> {
        let report = &self.review.introduced;
        report.findings.iter().chain(&report.ignored)
    }

    pub fn has_module_of(&self, finding: &Finding) -> bool {
        self.folders.binary_search(&finding.module).is_ok()
    }

    pub fn is_in_base(&self, finding: &Finding) -> bool {
        let mut older = self.review.older.iter();
        older.any(|older| older.fingerprint == finding.fingerprint)
    }

    /// Whether it would be gone even if nobody had mended it.
    pub fn leaves_out(&self, finding: &Finding) -> bool {
        !self.settings.is_on(&finding.rule)
            || self.settings.excludes(&finding.place.file)
            || !self.has_module_of(finding)
            || self.is_part_of_another(finding)
    }

    /// An earlier release may have stored as two findings what is now one.
    fn is_part_of_another(&self, finding: &Finding) -> bool {
        let mut all = self.introduced().chain(&self.review.older);
        all.any(|each| each.former_fingerprints.contains(&finding.fingerprint))
    }

    /// A finding is not fixed just because its code could not be read.
    pub fn is_blind_to(&self, finding: &Finding) -> bool {
        let in_folder = |folder: &str| {
            finding.module == folder
                || finding
                    .related
                    .iter()
                    .any(|place| folder_of(&place.file) == folder)
        };
        let mut unreadable = self
            .review
            .introduced
            .skipped
            .iter()
            .filter(|skipped| skipped.kind == SkipKind::Unreadable);
        self.partial
            || unreadable.any(|skipped| match skipped.file.as_str() {
                "." => in_folder(""),
                file if is_terraform_file(file) => in_folder(folder_of(file)),
                folder => in_folder(folder),
            })
    }
}
