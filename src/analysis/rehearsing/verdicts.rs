//! Judges the findings that were made for any inputs in the environments that exist.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::questions::{Questions, Verdict};
use super::root::RootRehearsal;
use super::stage::Stage;
use crate::analysis::containment::contained;
use crate::analysis::placing::Placed;
use crate::environments::Kind;
use crate::finding::Severity;
use crate::rules::{self, Excuse, Needs};
use crate::terraform::rehearsal::Existence;

/// Names the environments in which each finding holds. One that holds for no input that anybody
/// gives becomes a note.
pub fn judge(
    stage: Stage,
    all: &mut [Placed],
    questions: &Questions,
    rehearsals: &BTreeMap<String, RootRehearsal>,
) {
    let mut verdicts = FxHashMap::<&str, Vec<&Verdict>>::default();
    for verdict in rehearsals.values().flat_map(|root| &root.verdicts) {
        verdicts
            .entry(&verdict.fingerprint)
            .or_default()
            .push(verdict);
    }
    let mut never_seen = BTreeMap::<String, Vec<&mut Placed>>::new();
    for placed in all {
        let verdicts = verdicts.get(&*placed.finding.fingerprint);
        let holding = (verdicts.into_iter().flatten())
            .filter(|verdict| verdict.fault == Existence::Present)
            .filter_map(|verdict| verdict.environment.clone())
            .filter(|environment| placed.can_hold_in(environment));
        placed.finding.environments = Vec::from_iter(BTreeSet::from_iter(holding));
        let rule = rules::find(&placed.finding.rule);
        let is_never_seen = verdicts.is_none_or(|it| shows_absence(placed, it.iter().copied()));
        if is_never_seen
            && placed.finding.severity > Severity::Note
            && rule.is_some_and(|rule| rule.needs() != Needs::Nothing)
        {
            let of_module = never_seen.entry(placed.finding.module.clone());
            of_module.or_default().push(placed);
        }
    }

    let users = |module: &String| Some((module.clone(), users_of(stage, module)?));
    let users: BTreeMap<String, BTreeSet<String>> = never_seen.keys().filter_map(users).collect();
    let others: BTreeSet<&String> = (users.values().flatten())
        .filter(|user| !rehearsals.contains_key(*user))
        .collect();
    let stage = stage.without_inventory();
    let others: BTreeMap<&String, RootRehearsal> = (others.into_par_iter())
        .map(|user| (user, stage.rehearse(user, questions)))
        .collect();
    for (module, users) in &users {
        let of_users =
            || (users.iter()).map(|user| rehearsals.get(user).unwrap_or_else(|| &others[user]));
        if of_users().any(|user| user.is_partial) {
            continue;
        }
        for placed in never_seen.remove(module).unwrap_or_default() {
            let verdicts = (of_users().flat_map(|user| &user.verdicts))
                .filter(|verdict| verdict.fingerprint == placed.finding.fingerprint);
            if shows_absence(placed, verdicts) {
                placed.excuse(stage.analyser.options.settings, Excuse::InputsNobodyGives);
            }
        }
    }
}

/// A sure failure becomes an error of its own. So for an expression, the environments whose inputs
/// are known speak for those whose inputs are not. But the workspaces that the code names are the
/// exceptions, so they say nothing of the others where the fault goes by that name.
fn shows_absence<'v>(placed: &Placed, verdicts: impl Iterator<Item = &'v Verdict>) -> bool {
    let faults = Vec::from_iter(verdicts.map(|verdict| verdict.fault));
    let rule = rules::find(&placed.finding.rule);
    let overlooks_doubt = rule.is_some_and(|rule| rule.needs() == Needs::Failure)
        && !placed.finding.message.contains("terraform.workspace");
    faults.contains(&Existence::Absent)
        && !faults.contains(&Existence::Present)
        && (overlooks_doubt || !faults.contains(&Existence::Unsure))
}

/// The module and all that call it. `None` if it is published, so that strangers may call it too.
fn users_of(stage: Stage, module: &str) -> Option<BTreeSet<String>> {
    let (mut users, mut pending) = (BTreeSet::new(), vec![module.to_owned()]);
    while let Some(folder) = pending.pop() {
        if users.contains(&folder) {
            continue;
        }
        let survey = || Ok(stage.analyser.survey.root(stage.loader, &folder));
        let root = contained(&folder, survey).ok()?;
        if folder == module && matches!(root.kind, Kind::Library | Kind::Example) {
            return None;
        }
        pending.extend(root.callers.iter().cloned());
        users.insert(folder);
    }
    Some(users)
}
