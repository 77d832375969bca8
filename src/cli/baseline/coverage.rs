//! Whether a run would have met an entry's fault, if that were still there. Only then may the entry
//! be called outdated, or be taken out of the file.

use std::collections::{BTreeMap, BTreeSet};

use super::file::Entry;
use crate::analysis::{self, Completeness, Options, Report};
use crate::cli::disk::DiskTree;
use crate::finding::SkipKind;
use crate::rules::{Rule, broken_contract, competing_owners};
use crate::settings::{Settings, Subject};
use crate::terraform::tree::{FileTree, UNIT_FILE, entry_at, join};

/// Their faults may lie between roots of which neither calls the other.
static RULES_ACROSS_ROOTS: [&Rule; 2] = [&competing_owners::RULE, &broken_contract::RULE];

/// The analysis of one project.
pub struct Coverage<'a> {
    pub tree: &'a DiskTree,
    pub settings: &'a Settings,
    pub report: &'a Report,
}

impl Coverage<'_> {
    /// Those of the entries that the run covered. Each comes with its module's folder in the tree.
    pub fn covered<'e>(&self, mut entries: Vec<(&'e Entry, String)>) -> Vec<&'e Entry> {
        let mut skipped = self.report.skipped.iter();
        let saw_all_roots = self.tree.searches(&self.tree.top())
            && self.tree.unreadable.is_empty()
            && skipped.all(|it| it.kind != SkipKind::Unreadable);
        let analysed = BTreeSet::from_iter(self.tree.module_folders());
        entries.retain(|(entry, folder)| {
            let is_across_roots = RULES_ACROSS_ROOTS.iter().any(|it| it.id == entry.rule);
            self.is_on_throughout(entry, folder)
                && (saw_all_roots || !is_across_roots)
                && (analysed.contains(folder) || self.is_deleted(folder))
        });
        if entries.is_empty() {
            return Vec::new();
        }

        // A fault in a module may show only with the inputs of one caller.
        let modules = BTreeSet::from_iter(entries.iter().map(|(_, folder)| folder.clone()));
        let users = analysis::users_of(self.tree, Options::new(self.settings), modules);
        let least_complete = |(module, users): (String, BTreeSet<String>)| {
            let of_user = |user: &String| match self.report.completeness.get(user) {
                Some(completeness) if analysed.contains(user) => *completeness,
                _ if *user == module && !analysed.contains(user) => Completeness::Whole,
                _ if *user != module && self.settings.excludes(user) => Completeness::Whole,
                _ => Completeness::Partial,
            };
            let least = users.iter().map(of_user).min();
            (module, least.unwrap_or(Completeness::Whole))
        };
        let completeness = BTreeMap::from_iter(users.into_iter().map(least_complete));
        entries.retain(|(entry, folder)| match completeness[folder] {
            Completeness::Whole => true,
            Completeness::WithoutRemoteModules => {
                !entry.addresses.iter().any(|it| it.starts_with("module."))
            }
            Completeness::Partial => false,
        });
        entries.into_iter().map(|(entry, _)| entry).collect()
    }

    /// An entry names no file, so an override that turns its rule off in any of its module's counts.
    fn is_on_throughout(&self, entry: &Entry, folder: &str) -> bool {
        let is_on = |file: &str| {
            let subject = Subject::new(file, &entry.addresses);
            let severity = self.settings.severity(&entry.rule, subject, entry.severity);
            severity.is_some()
        };
        let files = self.tree.list(folder);
        self.settings.is_on(&entry.rule) && files.iter().all(|file| is_on(&file.path))
    }

    fn is_deleted(&self, folder: &str) -> bool {
        self.tree.searches(folder)
            && self.tree.list(folder).is_empty()
            && entry_at(&self.tree.files(), &join(folder, UNIT_FILE)).is_none()
    }
}
