//! A team that has added one pair of types again and again with no order, and has mended none of
//! them, either wins that race or does not mind applying twice.

use std::collections::{BTreeMap, BTreeSet};

use super::Change;
use crate::analysis::old_faults::OldFaults;
use crate::analysis::placing::{Dependence, Placed};
use crate::environments::Kind;
use crate::finding::Severity;
use crate::rules::{Excuse, Moment};
use crate::settings::Settings;

/// So many older races, each for another prerequisite or in another environment, make a habit.
const MIN_PRECEDENTS: usize = 3;

/// The module, and the types of the user and of its prerequisite.
type Pattern = [String; 3];

pub fn excuse(
    settings: &Settings,
    old_faults: &OldFaults,
    old: &[&mut Placed],
    new: &mut [&mut Placed],
) {
    let mut precedents = BTreeMap::<Pattern, BTreeSet<&str>>::new();
    for dependence in old.iter().flat_map(|it| &it.dependences) {
        if let Some(pattern) = pattern_of(dependence) {
            let prerequisites = precedents.entry(pattern).or_default();
            prerequisites.insert(&dependence.needed);
        }
    }
    let is_habit = |dependence: &Dependence| {
        let older = pattern_of(dependence).and_then(|it| precedents.get(&it));
        older.is_some_and(|it| it.len() >= MIN_PRECEDENTS)
    };
    for placed in new {
        // Nothing shows that a library's races were ever run, and no habit wins a sure failure.
        if !placed.finding.environments.is_empty()
            && placed.finding.severity < Severity::Error
            && !old_faults.knows(placed)
            && !placed.dependences.is_empty()
            && placed.dependences.iter().all(is_habit)
        {
            placed.excuse(settings, Excuse::Habit);
        }
    }
}

/// A team that has brought up several environments with a race knows what it costs.
pub fn excuse_in_further_environments(change: &Change, new: &mut [&mut Placed]) {
    for placed in new {
        let finding = &placed.finding;
        if finding.severity == Severity::Warning
            && change.old_faults.has_grave(&finding.fingerprint)
            && placed.is_a_race()
        {
            let users = change.base.with_users([finding.module.clone()]);
            let roots = Vec::from_iter(users.iter().filter_map(|it| change.base.root(it)));
            let deployed = roots.iter().filter(|it| it.kind != Kind::Example);
            let older = Vec::from_iter(deployed.flat_map(|it| &it.environments).map(|it| &it.name));
            if older.len() >= MIN_PRECEDENTS
                && !finding.environments.is_empty()
                && finding.environments.iter().all(|it| !older.contains(&it))
            {
                placed.excuse(change.head.options.settings, Excuse::LikeOlderEnvironments);
            }
        }
    }
}

/// `None` unless it is a race, since every other fault of order fails each time.
fn pattern_of(dependence: &Dependence) -> Option<Pattern> {
    let Moment::Create(_) = dependence.moment else {
        return None;
    };
    let type_of = |address: &str| Some(address.rsplit('.').nth(1)?.to_owned());
    Some([
        dependence.folder.clone(),
        type_of(&dependence.user)?,
        type_of(&dependence.needed)?,
    ])
}
