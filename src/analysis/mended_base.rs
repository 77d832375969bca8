//! The base of a change that mends a syntax error.
//!
//! A module with an unreadable file has no findings, so all its old faults would seem to come from
//! the change that makes it readable. Here the head's version stands in for each such file.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::run::{Analyser, Run};
use crate::finding::Finding;
use crate::terraform::tree::{FileTree, Overlay, is_terraform_file};

pub struct MendedBase<'a> {
    tree: Overlay<'a>,
    /// The lines that each unreadable file had, without the space around them.
    old_lines: BTreeMap<String, FxHashSet<String>>,
}

impl<'a> MendedBase<'a> {
    /// `folders` are those that the change affects, and `run` is their analysis in the head.
    pub fn new(base: &Analyser<'a>, head: &dyn FileTree, folders: &[String], run: &Run) -> Self {
        let mut mended = Self {
            tree: Overlay {
                under: Some(base.loader.tree),
                files: BTreeMap::new(),
            },
            old_lines: BTreeMap::new(),
        };
        if run.placed.is_empty() {
            return mended;
        }
        let readable_in_head = folders
            .iter()
            .filter(|folder| run.roots.contains_key(*folder));
        let unreadable = readable_in_head
            .filter_map(|folder| base.loader.module(folder).err())
            .flatten();
        for path in unreadable.map(|file| file.path) {
            // A whole module that is past a limit is named by its folder.
            if !is_terraform_file(&path) {
                continue;
            }
            let old = base.loader.tree.read(&path).unwrap_or_default();
            let old = String::from_utf8_lossy(&old);
            let lines = old.lines().map(|line| line.trim().to_owned());
            mended.old_lines.insert(path.clone(), lines.collect());

            let deleted = if path.ends_with(".json") { "{}" } else { "" };
            let new = head.read(&path).unwrap_or_else(|_| deleted.into());
            mended.tree.files.insert(path, new);
        }
        mended
    }

    pub fn differs(&self) -> bool {
        !self.old_lines.is_empty()
    }

    pub fn tree(&self) -> &dyn FileTree {
        &self.tree
    }

    /// Whether a finding points at a line that the change wrote in a mended file. This tree has
    /// that line too, so it cannot tell that the finding is old.
    pub fn may_have_brought(&self, finding: &Finding) -> bool {
        let mut places = [&finding.place].into_iter().chain(&finding.related);
        places.any(|place| {
            self.old_lines
                .get(&place.file)
                .is_some_and(|old| place.excerpt.iter().any(|line| !old.contains(line.trim())))
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::testing::{Files, introduced};

    const ROLE: &str = "resource \"aws_iam_role\" \"app\" {\n  name = \"app\"\n}\n";
    const POLICY: &str = "resource \"aws_iam_role_policy\" \"app\" {\n  role = \"app\"\n}\n";
    const BROKEN: &str = "locals {\n";
    const MENDED: &str = "locals {}\n";

    fn rules(base: Files, head: Files) -> Vec<String> {
        let findings = introduced(base, head).into_iter();
        findings.map(|finding| finding.rule).collect()
    }

    #[test]
    fn old_faults_of_other_files_are_not_blamed_on_the_mend() {
        let faulty = [("role.tf", ROLE), ("policy.tf", POLICY)];
        let with = |file| [&faulty[..], &[file]].concat();
        let base = with(("x.tf", BROKEN));
        assert_eq!(rules(&base, &with(("x.tf", MENDED))), [""; 0]);
        assert_eq!(rules(&base, &faulty), [""; 0]);
        assert_eq!(rules(&with(("x.tf.json", "{")), &faulty), [""; 0]);
    }

    #[test]
    fn an_old_fault_of_the_mended_file_is_not_blamed_either() {
        let [base, head] = [BROKEN, MENDED].map(|end| format!("{ROLE}{POLICY}{end}"));
        assert_eq!(rules(&[("x.tf", &base)], &[("x.tf", &head)]), [""; 0]);
    }

    #[test]
    fn a_fault_that_comes_with_the_mend_is_new() {
        let base = [("role.tf", ROLE), ("x.tf", BROKEN)];
        let in_the_mended_file = [("role.tf", ROLE), ("x.tf", POLICY)];
        assert_eq!(rules(&base, &in_the_mended_file), ["missing-dependency"]);
        let in_another = [("role.tf", ROLE), ("x.tf", MENDED), ("policy.tf", POLICY)];
        assert_eq!(rules(&base, &in_another), ["missing-dependency"]);
        let by_its_other_end = [("policy.tf", POLICY), ("x.tf", ROLE)];
        let base = [("policy.tf", POLICY), ("x.tf", BROKEN)];
        assert_eq!(rules(&base, &by_its_other_end), ["missing-dependency"]);
    }
}
