//! What one analysis saw, and what it could not see.

use std::collections::HashSet;

use crate::analysis::Review;
use crate::bot::coverage::unreadable_modules;
use crate::finding::Finding;
use crate::rules::{self, Rule, syntax_error};
use crate::settings::Settings;
use crate::terraform::tree::{folder_of, is_input_file};

pub struct Seen<'a> {
    pub commit: &'a str,
    pub review: &'a Review,
    /// Of all modules at that commit, sorted.
    folders: &'a [String],
    settings: &'a Settings,
    /// Some remote module was out of reach for a passing reason.
    partial: bool,
    unreadable_modules: HashSet<&'a str>,
    fingerprints_in_base: HashSet<&'a str>,
    /// The fingerprints that today's findings once had.
    former: HashSet<&'a str>,
    /// Those of the faults that share another's comment.
    members: HashSet<&'a str>,
}

/// Whether its rule compares two commits, so that no scan can see it.
pub fn needs_a_base(finding: &Finding) -> bool {
    rules::find(&finding.rule).is_some_and(Rule::needs_a_base)
}

impl<'a> Seen<'a> {
    pub fn new(
        commit: &'a str,
        review: &'a Review,
        folders: &'a [String],
        settings: &'a Settings,
        partial: bool,
    ) -> Self {
        let (report, older) = (&review.introduced, &review.older);
        let all = report.findings.iter().chain(&report.ignored).chain(older);
        let former = all.clone().flat_map(|it| &it.former_fingerprints);
        let members = all.flat_map(|it| &it.member_fingerprints);
        Self {
            commit,
            review,
            folders,
            settings,
            partial,
            unreadable_modules: unreadable_modules(report),
            fingerprints_in_base: older.iter().map(|each| &*each.fingerprint).collect(),
            former: former.map(String::as_str).collect(),
            members: members.map(String::as_str).collect(),
        }
    }

    /// With those that a comment in the code ignores.
    pub fn introduced(&self) -> impl Iterator<Item = &'a Finding> {
        let report = &self.review.introduced;
        report.findings.iter().chain(&report.ignored)
    }

    pub fn has_module_of(&self, finding: &Finding) -> bool {
        self.folders.binary_search(&finding.module).is_ok()
    }

    pub fn is_in_base(&self, finding: &Finding) -> bool {
        self.fingerprints_in_base.contains(&*finding.fingerprint)
    }

    /// Whether it would be gone even if nobody had mended it.
    pub fn leaves_out(&self, finding: &Finding) -> bool {
        (self.settings.severity_of(finding, finding.severity)).is_none()
            || self.settings.excludes(&finding.place.file)
            || !self.has_module_of(finding)
            || self.is_part_of_another(finding)
    }

    /// What was stored as two findings may be one by now, since both have one cause.
    fn is_part_of_another(&self, finding: &Finding) -> bool {
        self.former.contains(&*finding.fingerprint) || self.is_a_member(finding)
    }

    /// Whether it is still a fault of its own, for which another finding speaks.
    pub fn is_a_member(&self, finding: &Finding) -> bool {
        self.members.contains(&*finding.fingerprint)
    }

    fn breaks_a_file_of_values(&self) -> bool {
        self.introduced().any(|finding| {
            finding.rule == syntax_error::RULE.id && is_input_file(&finding.place.file)
        })
    }

    /// A finding is not fixed just because its code could not be read.
    pub fn is_blind_to(&self, finding: &Finding) -> bool {
        let is_unreadable = |folder: &str| self.unreadable_modules.contains(folder);
        let mut related = finding.related.iter();
        self.partial
            || (!finding.environments.is_empty() && self.breaks_a_file_of_values())
            || is_unreadable(&finding.module)
            || related.any(|place| is_unreadable(folder_of(&place.file)))
    }
}
