//! What a change introduces: head minus base, by fingerprint.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::affected::{Affected, affected};
use super::mended_base::MendedBase;
use super::placing::Placed;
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
        let affected = affected(base, head, options.cache);
        let parsed = ParseCache::default();
        let quiet = Options {
            progress: None,
            ..options
        };
        let as_committed = Analyser::new(base, &parsed, quiet);
        let mended = MendedBase::new(&as_committed, head, &affected);
        let before = match &mended {
            Some(mended) => Analyser::new(&mended.tree, &parsed, quiet),
            None => as_committed,
        };
        let Affected { folders, moves } = affected;
        let after = Analyser::new(head, &parsed, options);
        let mut run = after.run(&folders, Some(&before));

        let mut old = before.run(&roots_to_compare(&run, &moves), None).placed;
        if let Some(mended) = &mended {
            old = mended.surely_old(&before, old);
        }
        let in_base = severities(old, &moves);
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

/// The roots of base that could show one of head's findings.
fn roots_to_compare(head: &Run, moves: &BTreeMap<String, String>) -> Vec<String> {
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

    roots.into_iter().cloned().collect()
}

/// The severity of each finding of base, by the fingerprint that it would have in head's folders.
fn severities(old: Vec<Placed>, moves: &BTreeMap<String, String>) -> FxHashMap<String, Severity> {
    let mut severities = FxHashMap::default();
    for placed in old {
        let module = &placed.finding.module;
        let fingerprint = placed.fingerprint_in(moves.get(module).unwrap_or(module));
        severities.insert(fingerprint, placed.finding.severity);
    }
    severities
}
