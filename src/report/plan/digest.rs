//! A plan of bounded size: its gravest rows, and counts of all the others.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::counts::{Counts, risks_data};
use crate::finding::plan::{Action, Change, EnvironmentPlan, Plan};

/// A key or a file name can be of any length.
const MAX_TEXT_BYTES: usize = 400;
const MAX_UNCHANGED_NAMES: usize = 5;

#[derive(Clone, Copy)]
pub struct Limits {
    pub tables: usize,
    /// In all tables together.
    pub rows: usize,
    /// In one list, for each action that takes no object away.
    pub minor_rows: usize,
}

/// It is stored as JSON, so a field that is added later needs a default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Digest {
    /// One for each environment that has a change or a problem, the gravest first.
    pub tables: Vec<Table>,
    pub omitted: Omitted,
    /// How many affected environments have neither.
    pub unchanged: usize,
    /// The first of those.
    pub unchanged_names: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub name: String,
    pub is_library: bool,
    pub problem: Option<String>,
    pub changes: Rows,
    pub with_other_inputs: Rows,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rows {
    /// Sorted by action, and within one those that risk data come first.
    pub shown: Vec<Change>,
    pub omitted: Counts,
}

/// The tables for which there is no room.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Omitted {
    pub tables: usize,
    pub problems: usize,
    pub changes: Counts,
}

/// What comes first is cut last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Gravity {
    LosesData,
    Destroys,
    NeedsAttention,
    Minor,
}

impl Gravity {
    fn of(change: &Change) -> Self {
        match change.action {
            Action::Destroy | Action::Replace if change.holds_data => Self::LosesData,
            Action::Destroy | Action::Replace => Self::Destroys,
            Action::Forget => Self::NeedsAttention,
            Action::Unsure | Action::Create | Action::Update | Action::Move => Self::Minor,
        }
    }
}

impl Digest {
    pub fn new(plan: Plan, limits: Limits) -> Self {
        let mut digest = Self::default();
        for environment in plan.environments {
            let table = Table::new(environment);
            if table.gravity().is_some() {
                digest.tables.push(table);
                continue;
            }
            digest.unchanged += 1;
            if digest.unchanged <= MAX_UNCHANGED_NAMES {
                digest.unchanged_names.push(table.name);
            }
        }
        digest.tables.sort_by_cached_key(Table::gravity);
        digest.cut(limits);
        digest
    }

    /// Whether the change affects no environment.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn is_cut(&self) -> bool {
        let is_whole = |table: &Table| {
            table.changes.omitted.is_empty() && table.with_other_inputs.omitted.is_empty()
        };
        self.omitted.tables > 0 || !self.tables.iter().all(is_whole)
    }

    pub fn cut(&mut self, limits: Limits) {
        let kept = limits.tables.min(self.tables.len());
        for table in self.tables.drain(kept..) {
            self.omitted.tables += 1;
            self.omitted.problems += usize::from(table.problem.is_some());
            self.omitted.changes.add_all(&table.changes.counts());
            let others = table.with_other_inputs.counts();
            self.omitted.changes.add_all(&others);
        }
        let mut lists = Vec::new();
        for table in &mut self.tables {
            lists.extend([&mut table.changes, &mut table.with_other_inputs]);
        }
        let chosen = gravest_rows(&lists, limits);
        for (list, rows) in lists.into_iter().enumerate() {
            for (row, change) in std::mem::take(&mut rows.shown).into_iter().enumerate() {
                if chosen.contains(&(list, row)) {
                    rows.shown.push(change);
                } else {
                    rows.omitted.add(&change);
                }
            }
        }
    }
}

/// The rows to keep, as the positions of a list and of a row in it. Among equally grave rows the
/// lists take turns, so that one large environment does not hide the others.
fn gravest_rows(lists: &[&mut Rows], limits: Limits) -> HashSet<(usize, usize)> {
    let mut ranked = Vec::new();
    for (list, rows) in lists.iter().enumerate() {
        let mut turns: HashMap<(Gravity, Action), usize> = HashMap::new();
        for (row, change) in rows.shown.iter().enumerate() {
            let gravity = Gravity::of(change);
            let turn = turns.entry((gravity, change.action)).or_default();
            *turn += 1;
            if gravity != Gravity::Minor || *turn <= limits.minor_rows {
                ranked.push((gravity, *turn, list, row));
            }
        }
    }
    ranked.sort_unstable();
    let kept = ranked.into_iter().take(limits.rows);
    kept.map(|(_, _, list, row)| (list, row)).collect()
}

impl Table {
    fn new(mut environment: EnvironmentPlan) -> Self {
        shorten(&mut environment.name);
        if let Some(problem) = &mut environment.problem {
            shorten(problem);
        }
        Self {
            name: environment.name,
            is_library: environment.is_library,
            problem: environment.problem,
            changes: Rows::new(environment.changes),
            with_other_inputs: Rows::new(environment.with_other_inputs),
        }
    }

    /// None if it has nothing to show.
    fn gravity(&self) -> Option<Gravity> {
        let changes = self.changes.shown.iter();
        let of_changes = changes
            .chain(&self.with_other_inputs.shown)
            .map(Gravity::of);
        let of_problem = self.problem.as_ref().map(|_| Gravity::NeedsAttention);
        of_changes.chain(of_problem).min()
    }
}

impl Rows {
    fn new(mut changes: Vec<Change>) -> Self {
        changes.sort_by_key(|change| (change.action, !risks_data(change)));
        for change in &mut changes {
            shorten(&mut change.address);
            shorten(&mut change.cause);
            if let Some(previous) = &mut change.previous_address {
                shorten(previous);
            }
            if let Some(line) = &mut change.line {
                shorten(&mut line.file);
            }
        }
        Self {
            shown: changes,
            omitted: Counts::default(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.shown.is_empty() && self.omitted.is_empty()
    }

    /// Of all its changes, shown or not.
    pub fn counts(&self) -> Counts {
        let mut counts = self.omitted.clone();
        for change in &self.shown {
            counts.add(change);
        }
        counts
    }
}

/// It drops the middle, since two addresses often differ only at their ends.
fn shorten(text: &mut String) {
    if text.len() > MAX_TEXT_BYTES {
        let start = text.floor_char_boundary(MAX_TEXT_BYTES / 2);
        let end = text.ceil_char_boundary(text.len() - MAX_TEXT_BYTES / 2);
        text.replace_range(start..end, "…");
    }
}
