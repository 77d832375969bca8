//! What a change introduces: head minus base, by fingerprint.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::affected::{Affected, affected};
use super::mended_base::MendedBase;
use super::run::{Analyser, Run, on_large_stacks};
use super::{Options, Report, proof};
use crate::finding::{Finding, Severity};
use crate::terraform::loader::ParseCache;
use crate::terraform::tree::FileTree;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
        let parsed = ParseCache::default();
        let before = Analyser::new(
            base,
            &parsed,
            Options {
                progress: None,
                ..options
            },
        );
        let after = Analyser::new(head, &parsed, options);
        let mut run = after.run(&folders, Some(&before));
        let mended = MendedBase::new(&before, head, &folders, &run);
        let in_base = if mended.differs() {
            let analyser = Analyser::new(mended.tree(), &parsed, before.options);
            let mut in_base = findings_in_base(&analyser, &run, &moves);
            let in_doubt = mended.in_doubt(&after, &run);
            in_base.retain(|fingerprint, _| !in_doubt.contains(fingerprint));
            in_base
        } else {
            findings_in_base(&before, &run, &moves)
        };
        // A change that makes a fault graver answers for it.
        let is_old = |finding: &Finding| {
            in_base
                .get(&finding.fingerprint)
                .is_some_and(|was| *was >= finding.severity)
        };

        // Old findings get their fixes too, since `review all` posts them.
        run.placed.retain(|placed| {
            !is_old(&placed.finding) || folders.binary_search(&placed.finding.module).is_ok()
        });
        proof::attach_fixes(&after, Some(&before), &mut run.placed, &run.roots);

        let mut introduced = Report::new(&after, run);
        let older = introduced
            .findings
            .extract_if(.., |finding| is_old(finding))
            .collect();
        introduced.ignored.retain(|finding| !is_old(finding));
        Review {
            introduced,
            older,
            affected: folders,
        }
    })
}

/// The severity of each finding of base, by the fingerprint that it would have in head's folders.
/// Only the roots that could show one of head's findings are analysed.
fn findings_in_base(
    base: &Analyser,
    head: &Run,
    moves: &BTreeMap<String, String>,
) -> FxHashMap<String, Severity> {
    // A new call of an unchanged module shows that module's old faults, so it is asked about too.
    let with_findings: BTreeSet<&String> = head
        .placed
        .iter()
        .flat_map(|placed| [&placed.root, &placed.finding.module])
        .collect();
    let mut roots = with_findings.clone();
    roots.extend(
        moves
            .iter()
            .filter(|(_, to)| with_findings.contains(to))
            .map(|(from, _)| from),
    );
    for (folder, root) in &head.roots {
        if root
            .folders
            .iter()
            .any(|inner| with_findings.contains(inner))
        {
            roots.insert(folder);
        }
    }

    let roots: Vec<String> = roots.into_iter().cloned().collect();
    let mut severities = FxHashMap::default();
    for placed in base.run(&roots, None).placed {
        let module = &placed.finding.module;
        let fingerprint = placed.fingerprint_in(moves.get(module).unwrap_or(module));
        severities.insert(fingerprint, placed.finding.severity);
    }
    severities
}
