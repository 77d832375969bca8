//! Proves fixes: first in the root that found the fault, and then in every other root that has an
//! edited file, through a call, a unit or a link. That a value stays the same is shown by the rule,
//! before it proposes the edit.
//!
//! | file | its job |
//! |---|---|
//! | `sifting` | which fixes of a batch are to blame |
//! | `reach` | whom a fix concerns, and what it can do to them |
//! | `trials` | whether one root is the worse for some fixes |
//! | `suspects` | which blocks a trial must look at for their order |
//! | `hazards` | what a fix must not do, even where no rule would report it |
//! | `deferred_result` | whether anything suffers from a read that is deferred |

mod deferred_result;
mod hazards;
mod reach;
mod sifting;
mod suspects;
#[cfg(test)]
mod tests;
mod trials;

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use reach::{Effect, Reach};
use rustc_hash::{FxHashMap, FxHashSet};
pub use sifting::{Verdict, refused};
use trials::{Attempt, ByRoot, Depth, LosesNoMore, Trials};

use super::analyser::{Analyser, RootSummary};
use super::editing::with_links;
use super::grouping;
use super::placing::Placed;
use crate::finding::{Edit, Fix};
use crate::rules::{self, FixChanges, Moment, Rule};
use crate::terraform::loader::Loader;
use crate::terraform::tree::Links;

/// Gives each finding the first of its candidates that is proved.
pub fn attach_fixes(
    analyser: &Analyser,
    base: Option<&Analyser>,
    loses_no_more: LosesNoMore,
    placed: &mut [Placed],
    roots: &BTreeMap<String, RootSummary>,
) {
    let links = Links::new(analyser.loader.tree);
    let prover = Prover {
        trials: Trials::new(analyser, base, loses_no_more, roots),
        reach: Reach::new(analyser, &links, roots),
        links: &links,
    };
    let mut open = Vec::from_iter(placed.iter_mut());
    // Those that are refused go round again, with their next candidates.
    while !analyser.is_late() {
        open.retain(|placed| placed.finding.fix.is_none() && !placed.candidates.is_empty());
        if open.is_empty() {
            break;
        }
        let refused = prover.refused(&Vec::from_iter(open.iter().map(|placed| &**placed)));
        for (number, placed) in open.iter_mut().enumerate() {
            let tried = placed.candidates.remove(0);
            if !refused.contains(&number) {
                placed.finding.fix = Some(tried);
            }
        }
    }
    // Without the refused ones, others may come together that were not tried together.
    loop {
        let unfit = prover.unfit_to_join(&analyser.loader, placed);
        let fixes = unfit.iter().filter_map(|it| placed[*it].finding.fix.take());
        if fixes.count() == 0 {
            break;
        }
    }
}

struct Prover<'a> {
    trials: Trials<'a>,
    reach: Reach<'a>,
    links: &'a Links<'a>,
}

impl Prover<'_> {
    /// The positions of those whose first candidate is not proved.
    fn refused(&self, all: &[&Placed]) -> FxHashSet<usize> {
        let attempts = Vec::from_iter(
            all.iter()
                .map(|placed| self.attempt(placed, &placed.candidates[0])),
        );
        // The roots that share a file each find its fault, and one proof serves them all.
        let mut by_edits = FxHashMap::<&[Edit], Vec<usize>>::default();
        for (number, attempt) in attempts.iter().enumerate() {
            by_edits.entry(&attempt.fix.edits).or_default().push(number);
        }
        let mut alike = Vec::from_iter(by_edits.into_values());
        alike.sort();
        let others_of = |numbers: &Vec<usize>| self.others(all[numbers[0]], &attempts[numbers[0]]);
        let others: Vec<_> = alike.par_iter().map(others_of).collect();

        let (mut refused, mut in_own_roots) = (FxHashSet::default(), ByRoot::new());
        for (numbers, others) in alike.iter().zip(&others) {
            if others.is_none() {
                refused.extend(numbers);
                continue;
            }
            for &number in numbers {
                let of_root = in_own_roots.entry(all[number].root.clone()).or_default();
                of_root.push((number, Depth::Rules));
            }
        }
        refused.extend(self.trials.refused(&attempts, in_own_roots));

        let mut in_other_roots = ByRoot::new();
        for (numbers, others) in alike.iter_mut().zip(others) {
            numbers.retain(|number| !refused.contains(number));
            let is_done = |root: &str| numbers.iter().any(|number| all[*number].root == root);
            let others = others.into_iter().flatten();
            for (root, depth) in others.filter(|(root, _)| !numbers.is_empty() && !is_done(root)) {
                let of_root = in_other_roots.entry(root).or_default();
                of_root.push((numbers[0], depth));
            }
        }
        refused.extend(self.trials.refused(&attempts, in_other_roots));
        for numbers in alike {
            if numbers.first().is_some_and(|first| refused.contains(first)) {
                refused.extend(numbers);
            }
        }
        refused
    }

    /// The findings of one cause make one comment with one fix, and fixes that are sound alone may
    /// not be together. Gives the positions of all but the first of each group that has a hazard.
    fn unfit_to_join(&self, loader: &Loader, all: &[Placed]) -> Vec<usize> {
        let with_causes = Vec::from_iter(all.iter().map(|it| (&it.finding, &it.shared_cause)));
        let mut groups = grouping::groups(loader, &with_causes);
        groups.retain(|group| group.fix.is_some());
        let (mut attempts, mut by_root) = (Vec::new(), ByRoot::new());
        for (number, group) in groups.iter().enumerate() {
            let fix = group.fix.as_ref().expect("only those with one are left");
            let mut joint = self.attempt(&all[group.members[0]], fix);
            for position in &group.members[1..] {
                let other = self.attempt(&all[*position], fix);
                joint.early_reads.extend(other.early_reads);
                joint.changes = joint.changes.max(other.changes);
            }
            for root in self.reach.callers(&joint.fix, &BTreeSet::new()) {
                by_root
                    .entry(root)
                    .or_default()
                    .push((number, Depth::Hazards));
            }
            attempts.push(joint);
        }
        let refused = self.trials.refused(&attempts, by_root).into_iter();
        refused
            .flat_map(|number| &groups[number].members[1..])
            .copied()
            .collect()
    }

    fn attempt<'p>(&self, placed: &'p Placed, fix: &Fix) -> Attempt<'p> {
        let needs_at_plan = placed
            .dependences
            .iter()
            .filter(|it| it.moment == Moment::Plan);
        let rule = rules::find(&placed.finding.rule);
        Attempt {
            fix: with_links(self.links, fix),
            root: &placed.root,
            fingerprint: &placed.finding.fingerprint,
            early_reads: needs_at_plan.map(|it| &*it.user_block.1).collect(),
            changes: rule.map_or(FixChanges::Values, Rule::fix_changes),
        }
    }

    /// The other roots in which to try a fix. `None` if it cannot be right for them, whatever a
    /// trial shows.
    fn others(&self, placed: &Placed, attempt: &Attempt) -> Option<Vec<(String, Depth)>> {
        let (reach, written) = (&self.reach, &placed.candidates[0]);
        // A rule has shown that the values stay only for the module that it saw. Beside other
        // files, or with other inputs, the same words may mean something else.
        let is_proposed_by = |folder: &str| {
            let candidates = self.trials.candidates_of(folder, &placed.finding.rule);
            let is_same = |other| with_links(self.links, other).edits == attempt.fix.edits;
            candidates.iter().any(is_same)
        };
        let sharers = reach.sharers(written);
        if !sharers.iter().all(|folder| is_proposed_by(folder)) {
            return None;
        }
        let callers = reach.callers(&attempt.fix, &sharers);
        let mut others = Vec::from_iter(sharers.iter().map(|it| (it.clone(), Depth::Rules)));
        let module = &placed.finding.module;
        let is_only_here = *module == placed.root && callers.iter().all(|it| it == module);
        if attempt.changes == FixChanges::Nothing || is_only_here {
            return Some(others);
        }

        let Effect {
            only_adds_order,
            with_new_input,
        } = reach.effect(written)?;
        let is_shared = |folder: &String| !sharers.is_empty() || reach.is_shared(folder);
        if with_new_input.iter().any(is_shared)
            || (!only_adds_order
                && reach.has_users_beside(module, &placed.root)
                && !is_proposed_by(module))
        {
            return None;
        }
        let depth = if only_adds_order || attempt.changes == FixChanges::Order {
            Depth::Hazards
        } else {
            Depth::Rules
        };
        let callers = callers.into_iter().filter(|it| !sharers.contains(it));
        others.extend(callers.map(|it| (it, depth)));
        Some(others)
    }
}
