//! The base of a change that mends a syntax error.
//!
//! A module with an unreadable file has no findings, so all its old faults would seem to come from
//! the change that makes it readable. Here the head's version stands in for each such file. That
//! version has the change's other edits too, so a finding that those can reach counts as new.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::placing::Placed;
use super::run::{Analyser, Run, contained};
use crate::terraform::program::{Node, Program};
use crate::terraform::tree::{FileTree, Overlay, is_terraform_file};

/// After this, all that is left to compare counts as edited.
const TIME_FOR_DIFFS: Duration = Duration::from_secs(2);
/// What people forget or misplace in a syntax error.
const PUNCTUATION: &str = "{}[]()\",=:$";

pub struct MendedBase<'a> {
    tree: Overlay<'a>,
    /// For each unreadable file, the lines of head in which more than punctuation has changed.
    edited_lines: BTreeMap<String, BTreeSet<u32>>,
}

impl<'a> MendedBase<'a> {
    /// `folders` are those that the change affects, and `run` is their analysis in the head.
    pub fn new(base: &Analyser<'a>, head: &dyn FileTree, folders: &[String], run: &Run) -> Self {
        let mut mended = Self {
            tree: Overlay {
                under: Some(base.loader.tree),
                files: BTreeMap::new(),
            },
            edited_lines: BTreeMap::new(),
        };
        if run.placed.is_empty() {
            return mended;
        }
        let readable_in_head = folders
            .iter()
            .filter(|folder| run.roots.contains_key(*folder));
        let unreadable: Vec<_> = readable_in_head
            .filter_map(|folder| base.loader.module(folder).err())
            .flatten()
            .collect();
        let deadline = Instant::now() + TIME_FOR_DIFFS;
        for path in unreadable.into_iter().map(|file| file.path) {
            // A whole module that is past a limit is named by its folder.
            if !is_terraform_file(&path) {
                continue;
            }
            let old = base.loader.tree.read(&path).unwrap_or_default();
            let deleted = if path.ends_with(".json") { "{}" } else { "" };
            let new = head.read(&path).unwrap_or_else(|_| deleted.into());
            let [old_text, new_text] = [&old, &new].map(|bytes| String::from_utf8_lossy(bytes));
            let edited = edited_lines(&old_text, &new_text, deadline);
            mended.edited_lines.insert(path.clone(), edited);
            mended.tree.files.insert(path, new);
        }
        mended
    }

    pub fn differs(&self) -> bool {
        !self.edited_lines.is_empty()
    }

    pub fn tree(&self) -> &dyn FileTree {
        &self.tree
    }

    /// The fingerprints of the findings of which this tree cannot tell that they are old: those
    /// that involve an edited declaration, or one that waits for it.
    pub fn in_doubt(&self, head: &Analyser, run: &Run) -> FxHashSet<String> {
        let mut by_root = BTreeMap::<&str, Vec<&Placed>>::new();
        for placed in &run.placed {
            by_root.entry(&placed.root).or_default().push(placed);
        }
        let mut in_doubt = FxHashSet::default();
        for (root, of_root) in by_root {
            let reached = contained(root, || {
                Ok(self.reached_by_edits(&head.program(&head.loader, root)?))
            });
            for placed in of_root {
                let is_clear = reached.as_ref().is_ok_and(|reached| {
                    !placed.involved.iter().any(|node| reached.contains(node))
                });
                if !is_clear {
                    in_doubt.insert(placed.finding.fingerprint.clone());
                }
            }
        }
        in_doubt
    }

    fn reached_by_edits(&self, program: &Program) -> FxHashSet<Node> {
        let is_edited = |node: &Node| {
            let span = program.declaration(*node).block.span;
            let file = program.file(*node, span);
            let (first, last) = file.lines_of(span);
            let lines = self.edited_lines.get(&file.path);
            lines.is_some_and(|lines| lines.range(first..=last).next().is_some())
        };
        let reached = program
            .graph()
            .with_dependents(program.nodes().filter(is_edited));
        // Findings speak of a call, where the graph has its completion.
        reached
            .into_iter()
            .map(|node| program.declaring_node(node))
            .collect()
    }
}

/// The lines of `new` that gain or lose a word. What is deleted counts for the word before it.
fn edited_lines(old: &str, new: &str, deadline: Instant) -> BTreeSet<u32> {
    let ((old_words, _), (new_words, lines)) = (words(old), words(new));
    let mut edited = BTreeSet::new();
    for step in
        capture_diff_slices_deadline(Algorithm::Myers, &old_words, &new_words, Some(deadline))
    {
        let range = step.new_range();
        match step.tag() {
            DiffTag::Equal => {}
            DiffTag::Delete => edited.extend(lines[..range.start].last()),
            DiffTag::Insert | DiffTag::Replace => edited.extend(&lines[range]),
        }
    }
    edited
}

/// What stands between spaces and punctuation, and the line of each.
fn words(text: &str) -> (Vec<&str>, Vec<u32>) {
    let separates = |character: char| character.is_whitespace() || PUNCTUATION.contains(character);
    let numbered = text.lines().zip(1..).flat_map(|(line, number)| {
        let words = line.split(separates).filter(|word| !word.is_empty());
        words.map(move |word| (word, number))
    });
    numbered.unzip()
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

    #[test]
    fn a_brace_that_was_missing_from_the_faulty_block_brings_nothing() {
        let [base, head] =
            [&POLICY.replace('}', ""), POLICY].map(|policy| format!("{policy}{ROLE}"));
        assert_eq!(rules(&[("x.tf", &base)], &[("x.tf", &head)]), [""; 0]);
    }

    #[test]
    fn a_fault_that_comes_from_a_deleted_or_a_copied_line_is_new() {
        let head = format!("{ROLE}{POLICY}{MENDED}");
        let waiting = POLICY.replace('}', "  depends_on = [aws_iam_role.app]\n}");
        let base = format!("{ROLE}{waiting}{BROKEN}");
        let expected = ["missing-dependency"];
        assert_eq!(rules(&[("x.tf", &base)], &[("x.tf", &head)]), expected);

        let base = format!("{ROLE}{POLICY}{BROKEN}");
        let head = head + &POLICY.replace("\"app\" {", "\"copy\" {");
        assert_eq!(rules(&[("x.tf", &base)], &[("x.tf", &head)]), expected);
    }

    #[test]
    fn a_fault_that_an_edit_causes_in_another_file_is_new() {
        let user = "variable \"on\" {}\nresource \"terraform_data\" \"a\" {\n  count = local.n\n}\n\
                    output \"id\" {\n  value = terraform_data.a[0].id\n}\n";
        let base = [("main.tf", user), ("x.tf", "locals {\n  n = 1\n")];
        let head = [
            ("main.tf", user),
            ("x.tf", "locals {\n  n = var.on ? 1 : 0\n}\n"),
        ];
        assert_eq!(rules(&base, &head), ["unguarded-index"]);
    }
}
