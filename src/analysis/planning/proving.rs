//! Proves the fixes of the rules on the plan. With the edits applied, the finding's objects are
//! kept, and no deployment that has an edited module loses another object or refuses a move.

use std::collections::BTreeSet;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Planner;
use super::deployments::Deployment;
use super::gathering::{DeploymentKey, Fault};
use crate::analysis::proof::{TakenLines, edited};
use crate::analysis::rehearsing::Stage;
use crate::environments::terragrunt::Units;
use crate::finding::{Edit, Fix};
use crate::plan::{Comparison, Fate};
use crate::terraform::loader::Loader;
use crate::terraform::rehearsal::Address;
use crate::terraform::tree::{FileTree, entry_at, folder_of, is_terraform_file};

/// Findings that so many trials do not reach go out with no fix.
const MAX_TRIALS: usize = 16;

/// What goes wrong in one deployment.
struct Harm {
    /// The addresses in the base of the objects that are deleted, or may be.
    lost: FxHashSet<Address>,
    /// How many `moved` blocks Terraform refuses, or may.
    doubtful_moves: usize,
}

struct Prover<'a> {
    planner: Planner<'a>,
    /// With no fix. `None` if there is no plan.
    before: FxHashMap<DeploymentKey, Option<Harm>>,
    trials: usize,
}

pub(super) fn attach_fixes(planner: Planner, faults: &mut [Fault]) {
    let mut prover = Prover {
        planner: Planner {
            questions: None,
            ..planner
        },
        before: FxHashMap::default(),
        trials: MAX_TRIALS,
    };
    let mut open = Vec::from_iter(
        faults
            .iter_mut()
            .filter(|it| !it.placed.candidates.is_empty()),
    );
    while !open.is_empty() && prover.trials > 0 {
        let mut taken = TakenLines::default();
        let together = open.extract_if(.., |fault| taken.take(&fault.placed.candidates[0]));
        prover.prove(&mut Vec::from_iter(together));
    }
}

impl Prover<'_> {
    /// One object may be kept only if another is, so fixes are tried together first.
    fn prove(&mut self, batch: &mut [&mut Fault]) {
        if self.trials == 0 {
            return;
        }
        self.trials -= 1;
        if self.holds(batch) {
            for fault in batch {
                fault.placed.finding.fix = fault.placed.candidates.pop();
            }
        } else if batch.len() > 1 {
            let (first, second) = batch.split_at_mut(batch.len() / 2);
            self.prove(first);
            self.prove(second);
        }
    }

    fn holds(&mut self, batch: &[&mut Fault]) -> bool {
        let (planner, head) = (self.planner, self.planner.head);
        let fixes = batch
            .iter()
            .map(|fault| with_links(head.loader.tree, &fault.placed.candidates[0]));
        let fixes = Vec::from_iter(fixes);
        let Some(loader) = edited(&head.loader, &fixes) else {
            return false;
        };
        let edits = fixes.iter().flat_map(|fix| &fix.edits);
        let edited_folders = edits.map(|edit| folder_of(&edit.file).to_owned());
        let losing = batch
            .iter()
            .flat_map(|fault| &fault.losses)
            .map(|((root, ..), _)| root.clone());
        let folders = head.with_users(BTreeSet::from_iter(edited_folders.chain(losing)));
        let deployments = planner.deployments_with_excluded(&Vec::from_iter(folders));

        let unknown = deployments
            .par_iter()
            .filter(|it| !self.before.contains_key(&it.key()));
        let measured: Vec<_> = unknown
            .map(|it| (it.key(), harm(planner, it, &head.loader)))
            .collect();
        self.before.extend(measured);

        let to_keep = FxHashSet::from_iter(batch.iter().flat_map(|fault| &fault.losses));
        deployments.par_iter().all(|deployment| {
            let key = deployment.key();
            let Some((before, after)) = self.before[&key]
                .as_ref()
                .zip(harm(planner, deployment, &loader))
            else {
                return false;
            };
            let is_tolerated = |lost: &Address| {
                before.lost.contains(lost) && !to_keep.contains(&(key.clone(), lost.clone()))
            };
            after.doubtful_moves <= before.doubtful_moves && after.lost.iter().all(is_tolerated)
        })
    }
}

/// A tree does not tell a link from a copy, so each file with the same content gets the edit too.
fn with_links(tree: &dyn FileTree, fix: &Fix) -> Fix {
    let (files, mut all) = (tree.files(), fix.clone());
    let is_edited = |path: &str| fix.edits.iter().any(|edit| edit.file == path);
    for edit in &fix.edits {
        let content = entry_at(&files, &edit.file).and_then(|file| file.content_id.as_ref());
        let twins = files
            .iter()
            .filter(|it| content.is_some() && it.content_id.as_ref() == content);
        let twins = twins.filter(|twin| is_terraform_file(&twin.path) && !is_edited(&twin.path));
        all.edits.extend(twins.map(|twin| Edit {
            file: twin.path.clone(),
            ..edit.clone()
        }));
    }
    all
}

fn harm(planner: Planner, deployment: &Deployment, loader: &Loader) -> Option<Harm> {
    let stage = Stage {
        loader,
        units: &Units::default(),
        ..Stage::of(planner.head, None)
    };
    planner
        .with_comparison(deployment, stage, |comparison, _, _| harm_in(comparison))
        .ok()
}

fn harm_in(comparison: &Comparison) -> Harm {
    let steps = comparison.steps.iter();
    let losing = steps.filter(|step| step.loses_object() || step.fate == Fate::UnsureAddress);
    Harm {
        lost: losing
            .filter_map(|step| Some(step.old.as_ref()?.address().clone()))
            .collect(),
        doubtful_moves: comparison.move_faults.len() + comparison.moves_of_what_may_exist(),
    }
}
