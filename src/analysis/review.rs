//! What a change introduces: head minus base, by fingerprint.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::affected::{Affected, affected};
use super::run::{Analyser, on_large_stacks};
use super::{Options, Report, proof};
use crate::finding::Finding;
use crate::terraform::loader::Shelf;
use crate::terraform::tree::FileTree;

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Review {
    /// What head adds to base, and what was skipped in the modules that the change affects.
    pub introduced: Report,
    /// The findings that the affected modules had before, as they stand in head.
    pub older: Vec<Finding>,
    /// The folders of the changed modules and of their callers, in head.
    pub affected: Vec<String>,
}

/// Analyses what a change can affect. Changes are told by content, and a moved folder is followed.
pub fn review(base: &dyn FileTree, head: &dyn FileTree, options: Options) -> Review {
    on_large_stacks(|| {
        let Affected { folders, moves } = affected(base, head, options.cache);
        let shelf = Shelf::default();
        let before = Analyser::new(
            base,
            &shelf,
            Options {
                progress: None,
                ..options
            },
        );
        let after = Analyser::new(head, &shelf, options);
        let mut outcome = after.run(&folders, Some(&before));
        proof::attach_fixes(&after, Some(&before), &mut outcome);

        // A new call of an unchanged module shows that module's old faults, so base is asked about it too.
        let with_findings: BTreeSet<&String> = outcome
            .found
            .iter()
            .flat_map(|found| [&found.root, &found.finding.module])
            .collect();
        let moved = moves
            .iter()
            .filter(|(_, to)| with_findings.contains(to))
            .map(|(from, _)| from);
        let is_a_caller = |folder: &&String| {
            outcome
                .roots
                .get(*folder)
                .is_some_and(|root| with_findings.iter().any(|f| root.folders.contains(*f)))
        };
        let old_folders: BTreeSet<&String> = with_findings
            .iter()
            .copied()
            .chain(moved)
            .chain(folders.iter().filter(is_a_caller))
            .collect();
        let old = before
            .run(&old_folders.into_iter().cloned().collect::<Vec<_>>(), None)
            .found;
        let known: FxHashSet<String> = old
            .iter()
            .map(|found| {
                found.fingerprint_in(
                    moves
                        .get(&found.finding.module)
                        .unwrap_or(&found.finding.module),
                )
            })
            .collect();

        let declared = after.declared(&outcome.found);
        let findings = outcome.found.into_iter().map(|found| found.finding);
        let (mut older, new): (Vec<_>, Vec<_>) =
            findings.partition(|finding| known.contains(&finding.fingerprint));
        older.retain(|finding| folders.binary_search(&finding.module).is_ok());
        Review {
            introduced: Report {
                declared,
                ..Report::new(
                    new,
                    outcome.skipped,
                    outcome.roots.len(),
                    head,
                    options.settings,
                )
            },
            older: Report::new(older, Vec::new(), 0, head, options.settings).findings,
            affected: folders,
        }
    })
}
