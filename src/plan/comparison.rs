//! Base and head in one environment.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Tool;
use super::arrivals::{Arrival, Mover};
use super::moves::{MoveFault, Statement, Statements};
use super::pairing::{Pair, pairs};
use super::planner::{Planner, Setting};
use super::state::{self, State};
use super::step::{Object, Step};
use crate::catalog::traits;
use crate::terraform::module::Declaration;
use crate::terraform::program::Program;
use crate::terraform::rehearsal::{Address, Key, Ledger, Rehearsed};
use crate::terraform::values::Digest;

/// An object is paired only once those that it refers to are, so each level takes a round.
const MAX_PAIRING_ROUNDS: usize = 5;

pub struct Side<'a> {
    pub program: &'a Program,
    pub rehearse: &'a dyn Fn(&dyn Ledger) -> Rehearsed,
    /// It is equal on both sides for an input from outside that has the same value.
    pub source_of_input: &'a dyn Fn(&Declaration) -> Digest,
    /// Each provider's name, with a version or a constraint that the root gives it.
    pub providers: BTreeSet<(String, String)>,
}

pub struct Comparison<'a> {
    /// `None` where the environment is new.
    pub base: Option<(&'a Program, Rehearsed)>,
    pub head: &'a Program,
    pub rehearsed: Rehearsed,
    pub statements: Vec<Statement>,
    /// Those that the base has not.
    pub move_faults: Vec<MoveFault>,
    /// What Terraform would plan.
    pub steps: Vec<Step>,
    pub pairs: Vec<Pair>,
    /// What it would plan if `moved` blocks joined the pairs.
    pub steps_if_moved: Vec<Step>,
    /// The identities of the old objects of the pairs.
    paired: FxHashSet<Digest>,
    /// What the `moved` blocks of the base start at.
    moved_before: FxHashSet<Address>,
}

impl Comparison<'_> {
    /// Whether one of `steps_if_moved` has its old object only thanks to a pair.
    pub fn is_paired(&self, step: &Step) -> bool {
        step.old
            .as_ref()
            .is_some_and(|old| self.paired.contains(&old.identity))
    }

    pub fn was_moved_before(&self, statement: &Statement) -> bool {
        self.moved_before.contains(&statement.subject)
    }

    /// How many `moved` blocks start at an address that the head may still have.
    pub fn moves_of_what_may_exist(&self) -> usize {
        let new = self.steps.iter().filter_map(|step| step.new.as_ref());
        let in_doubt = Vec::from_iter(new.filter(|new| new.is_in_doubt()));
        self.head
            .budget
            .spend(in_doubt.len() * self.statements.len());
        let may_exist = |statement: &&Statement| {
            in_doubt
                .iter()
                .any(|new| statement.starts_at(new.address()))
        };
        self.statements.iter().filter(may_exist).count()
    }
}

/// Without `finds_pairs` there are none, which saves further rehearsals.
pub fn compare<'a>(
    base: Option<&Side<'a>>,
    head: &Side<'a>,
    tool: Tool,
    finds_pairs: bool,
) -> Comparison<'a> {
    let changed = base
        .iter()
        .flat_map(|base| base.providers.symmetric_difference(&head.providers));
    let upgraded = Vec::from_iter(changed.map(|(name, _)| traits::provider_family(name)));
    let (base, objects) = base.map(state_of).unzip();
    let objects: Vec<Arc<Object>> = objects.unwrap_or_default();
    let mut statements = Statements::of(head.program, tool);
    let old_statements = base.as_ref().map(|(base, _)| Statements::of(base, tool));
    old_statements
        .iter()
        .for_each(|old| statements.take_as_applied(old));
    let old_moves = old_statements
        .iter()
        .flat_map(|it| &it.all)
        .filter(|it| it.destination().is_some());
    let moved_before = old_moves
        .map(|statement| statement.subject.clone())
        .collect();
    let mover = Mover {
        head: head.program,
        statements: &statements,
        tool,
    };
    let mut arrivals = mover.arrivals(&objects);
    let plan_with = |arrivals: &[Arrival], setting: Setting| {
        let old = objects.iter().zip(arrivals).collect();
        let planner = Planner::new(
            head.program,
            &statements,
            head.source_of_input,
            old,
            setting,
        );
        let rehearsed = (head.rehearse)(&planner);
        (planner.finish(), rehearsed)
    };
    let plan = |arrivals: &[Arrival]| {
        let old_circles = base.as_ref().map(|(_, rehearsed)| &rehearsed.circles);
        let mut setting = Setting {
            upgraded: &upgraded,
            source_of_circles: state::source_of_circles(),
        };
        let (steps, rehearsed) = plan_with(arrivals, setting);
        let is_as_assumed =
            |(name, value)| old_circles.is_none_or(|old| old.get(name) == Some(value));
        if rehearsed.circles.iter().all(is_as_assumed) {
            return (steps, rehearsed);
        }
        setting.source_of_circles = Digest::unique();
        plan_with(arrivals, setting)
    };
    let (steps, rehearsed) = plan(&arrivals);

    let (mut all_pairs, mut steps_if_moved) = (Vec::new(), steps.clone());
    for _ in 0..if finds_pairs { MAX_PAIRING_ROUNDS } else { 0 } {
        let found = pairs(&steps_if_moved, head.program, &all_pairs);
        if found.is_empty() {
            break;
        }
        let destination = |pair: &Pair| (pair.lost.object().identity, pair.new.address().clone());
        let mut destinations: FxHashMap<Digest, Address> = found.iter().map(destination).collect();
        for (object, arrival) in objects.iter().zip(&mut arrivals) {
            if let Some(address) = destinations.remove(&object.identity) {
                arrival.address = address;
            }
        }
        all_pairs.extend(found);
        steps_if_moved = plan(&arrivals).0;
    }
    let new_objects = steps.iter().filter_map(|step| step.new.as_ref());
    let mut move_faults = faults_of(head.program, &statements, new_objects);
    if let Some(((base, _), old_statements)) = base.as_ref().zip(old_statements)
        && !move_faults.is_empty()
    {
        let key = |all: &Statements, fault: &MoveFault| {
            (fault.title, all.all[fault.statement].subject.clone())
        };
        let old = faults_of(base, &old_statements, objects.iter());
        let old = FxHashSet::from_iter(old.iter().map(|fault| key(&old_statements, fault)));
        move_faults.retain(|fault| !old.contains(&key(&statements, fault)));
    }
    Comparison {
        base,
        head: head.program,
        rehearsed,
        statements: statements.all,
        move_faults,
        steps,
        paired: all_pairs
            .iter()
            .map(|pair| pair.lost.object().identity)
            .collect(),
        moved_before,
        pairs: all_pairs,
        steps_if_moved,
    }
}

fn state_of<'a>(base: &Side<'a>) -> ((&'a Program, Rehearsed), Vec<Arc<Object>>) {
    let state = State {
        program: base.program,
        source_of_input: base.source_of_input,
        objects: Default::default(),
    };
    let rehearsed = (base.rehearse)(&state);
    ((base.program, rehearsed), state.objects.take())
}

fn faults_of<'o>(
    program: &Program,
    statements: &Statements,
    objects: impl Iterator<Item = &'o Arc<Object>>,
) -> Vec<MoveFault> {
    if statements.all.is_empty() {
        return Vec::new();
    }
    // The instances and module instances that surely exist, by their keyless addresses.
    let mut declared = FxHashMap::<_, FxHashSet<_>>::default();
    for object in objects.filter(|object| !object.is_in_doubt()) {
        for prefix in object.address().prefixes() {
            declared
                .entry(prefix.without_keys())
                .or_default()
                .insert(prefix);
        }
    }
    statements.faults(|statement| is_declared(program, &declared, statement))
}

fn is_declared(
    program: &Program,
    declared: &FxHashMap<Address, FxHashSet<Address>>,
    statement: &Statement,
) -> bool {
    let subject = &statement.subject;
    let mut instances = declared.get(&subject.without_keys()).into_iter().flatten();
    let is_in_root = subject.0.len() == 1 && statement.is_whole();
    (is_in_root && subject.block_in(program).is_some())
        || instances.any(|address| {
            program.budget.spend(1);
            statement.selects(subject, address, Key::eq)
        })
}
