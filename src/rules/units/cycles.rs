//! Units that wait for each other.

use std::collections::{BTreeMap, VecDeque};

use super::estate::{Estate, mark};
use crate::environments::terragrunt::{FileSpan, Unit};
use crate::finding::Severity;
use crate::rules::FileDraft;
use crate::terraform::tree::shown_folder;

/// How many units are followed from one.
const MAX_UNITS_FOLLOWED: usize = 2_000;

/// A unit, and where it names the next one.
type Step = (String, FileSpan);

pub fn check(estate: &Estate, unit: &Unit) -> Option<FileDraft> {
    // Every member must tell of the same cycle, so each goes on to the one whose name is first.
    let mut cycle = shortest_cycle(estate, &unit.folder)?;
    while let Some((first, _)) = cycle.iter().min_by_key(|(folder, _)| folder)
        && *first != cycle[0].0
    {
        cycle = shortest_cycle(estate, first)?;
    }
    let names = cycle.iter().map(|(folder, _)| shown_folder(folder));
    let next_names = names.clone().cycle().skip(1);
    let marks: Vec<_> = (cycle.iter().zip(next_names))
        .map(|((folder, at), next)| {
            mark(at, format!("`{}` waits for `{next}`", shown_folder(folder)))
        })
        .collect();
    let first = &cycle[0].0;
    let message = match &cycle[..] {
        [_] => format!("The unit `{}` depends on itself.", shown_folder(first)),
        _ => {
            let all: Vec<_> = names.clone().chain([shown_folder(first)]).collect();
            format!("Units wait for each other: `{}`.", all.join("` → `"))
        }
    };
    let mut draft = FileDraft::new(Severity::Error, first, marks[0].clone(), message);
    draft.addresses = names.map(str::to_owned).collect();
    draft.detail = "cycle".to_owned();
    draft.why = "Terragrunt finds no order in which to run them.".to_owned();
    draft.advice = "Remove one of the dependencies, or move what both sides need into a unit of \
                    its own."
        .to_owned();
    draft.related = marks[1..].to_vec();
    draft.causes = marks;
    Some(draft)
}

/// It begins with `start`.
fn shortest_cycle(estate: &Estate, start: &str) -> Option<Vec<Step>> {
    let mut reached_by = BTreeMap::<String, Step>::new();
    let mut pending = VecDeque::from([start.to_owned()]);
    while !reached_by.contains_key(start) {
        if reached_by.len() > MAX_UNITS_FOLLOWED {
            return None;
        }
        let folder = pending.pop_front()?;
        let Some(unit) = estate.unit(&folder).filter(|unit| !unit.is_skipped) else {
            continue;
        };
        for dependency in &unit.dependencies {
            if let (Some(next), Some(true)) = (&dependency.folder, dependency.is_enabled)
                && !reached_by.contains_key(next)
            {
                reached_by.insert(next.clone(), (folder.clone(), dependency.at.clone()));
                pending.push_back(next.clone());
            }
        }
    }
    let steps = std::iter::successors(reached_by.get(start), |(folder, _)| {
        reached_by.get(folder).filter(|_| folder != start)
    });
    let mut cycle: Vec<Step> = steps.cloned().collect();
    cycle.reverse();
    Some(cycle)
}
