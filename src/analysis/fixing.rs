//! Applies proved fixes, round by round, until none is left.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::proof::{TakenLines, apply};
use super::{Options, Report, check, review};
use crate::finding::Finding;
use crate::terraform::tree::{FileTree, Overlay};

const MAX_ROUNDS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Fixed {
    /// The whole new content of each changed file.
    pub files: BTreeMap<String, Vec<u8>>,
    pub applied: Vec<Finding>,
    /// What is left afterwards.
    pub remaining: Report,
}

/// Applies, in memory, the fixes of the wanted findings: of `check`, or with a base, of `review`.
pub fn fix(
    base: Option<&dyn FileTree>,
    head: &dyn FileTree,
    options: Options,
    wanted: &dyn Fn(&Finding) -> bool,
) -> Fixed {
    let analyse = |tree: &Overlay| {
        base.map_or_else(
            || check(tree, options),
            |base| review(base, tree, options).introduced,
        )
    };
    let mut tree = Overlay {
        under: Some(head),
        files: BTreeMap::new(),
    };
    let (mut report, mut applied, mut at_once) = (analyse(&tree), Vec::new(), usize::MAX);
    // The fingerprints of those whose fix, alone, brought another finding.
    let mut given_up = FxHashSet::default();
    for _ in 0..MAX_ROUNDS {
        let mut taken = TakenLines::default();
        let fixable = report.findings.iter().filter(|finding| {
            wanted(finding)
                && !given_up.contains(&finding.fingerprint)
                && finding.fix.as_ref().is_some_and(|fix| taken.take(fix))
        });
        let chosen: Vec<&Finding> = fixable.take(at_once).collect();
        let Some(edited) = apply(&tree, chosen.iter().flat_map(|finding| &finding.fix))
            .filter(|files| !files.is_empty())
        else {
            break;
        };
        let next = Overlay {
            under: Some(head),
            files: tree.files.clone().into_iter().chain(edited).collect(),
        };
        let after = analyse(&next);
        // Each fix is sound alone, but two can close a cycle together.
        let known: FxHashSet<&str> = report
            .findings
            .iter()
            .map(|finding| &*finding.fingerprint)
            .collect();
        if after
            .findings
            .iter()
            .all(|finding| known.contains(&*finding.fingerprint))
        {
            applied.extend(chosen.into_iter().cloned());
            (tree, report, at_once) = (next, after, usize::MAX);
        } else if let [culprit] = chosen[..] {
            given_up.insert(culprit.fingerprint.clone());
            at_once = usize::MAX;
        } else {
            at_once = chosen.len() / 2;
        }
    }
    Fixed {
        files: tree.files,
        applied,
        remaining: report,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Settings;

    #[test]
    fn a_fix_that_harms_a_caller_does_not_stop_the_others() {
        let optional = "variable \"on\" {\n  default = true\n}\n\
                        module \"inner\" {\n  source = \"../inner\"\n  count = var.on ? 1 : 0\n}\n\
                        output \"ids\" {\n  value = module.inner[0].ids\n}\n";
        // Before 0.15 the fix is `try`, which keeps a plan from knowing the keys.
        let pinned = format!("terraform {{\n  required_version = \">= 0.13\"\n}}\n{optional}");
        let inner = "resource \"terraform_data\" \"a\" {}\n\
                     output \"ids\" {\n  value = { a = terraform_data.a.id }\n}\n";
        let caller = "module \"m\" {\n  source = \"../called\"\n}\n\
                      resource \"terraform_data\" \"b\" {\n  for_each = module.m.ids\n}\n";
        let tree = Overlay::of(&[
            ("called/main.tf", &pinned),
            ("inner/main.tf", inner),
            ("prod/main.tf", caller),
            ("unused/main.tf", &pinned),
        ]);
        let fixed = fix(None, &tree, Options::new(&Settings::default()), &|_| true);
        assert_eq!(Vec::from_iter(fixed.files.keys()), ["unused/main.tf"]);
    }
}
