//! Where the moves of the head leave each object of the base.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Tool;
use super::moves::{Statement, Statements};
use super::step::Object;
use crate::terraform::module::Repetition;
use crate::terraform::program::Program;
use crate::terraform::rehearsal::{Address, Key};
use crate::terraform::values::Digest;

#[derive(Clone)]
pub struct Arrival {
    pub address: Address,
    /// The last statement that moves it.
    pub statement: Option<usize>,
    /// Where parts of it may go, if statements name instances or contents that we cannot see.
    pub elsewhere: Vec<Address>,
}

/// The statements that name each keyless address.
type Mentions<'a> = FxHashMap<Address, Vec<&'a Statement>>;

pub struct Mover<'a> {
    pub head: &'a Program,
    pub statements: &'a Statements,
    pub tool: Tool,
}

impl Mover<'_> {
    pub fn arrivals(&self, objects: &[Arc<Object>]) -> Vec<Arrival> {
        // An instance occupies its own address and those of the module instances around it.
        let mut occupied = FxHashSet::default();
        for address in objects
            .iter()
            .filter(|it| !it.is_in_doubt())
            .map(|it| it.address())
        {
            for prefix in address.prefixes() {
                occupied.insert((prefix.without_last_key(), true));
                occupied.insert((prefix, false));
            }
        }
        let mut mentioned = Mentions::default();
        for statement in &self.statements.all {
            for end in [&statement.subject]
                .into_iter()
                .chain(statement.destination())
            {
                mentioned
                    .entry(end.without_keys())
                    .or_default()
                    .push(statement);
            }
        }
        let mut arrivals: Vec<Arrival> = (objects.iter())
            .map(|object| self.follow(object, &occupied, &mentioned))
            .collect();

        // Of two objects that go to one address, the order of the moves decides which gets there.
        let mut claims = FxHashMap::<Address, usize>::default();
        for arrival in &arrivals {
            *claims.entry(arrival.address.clone()).or_default() += 1;
        }
        for (position, arrival) in arrivals.iter_mut().enumerate() {
            if claims[&arrival.address] > 1 {
                arrival.elsewhere.push(arrival.address.clone());
                arrival.address = objects[position].address().clone();
            }
        }
        arrivals
    }

    fn follow(
        &self,
        object: &Object,
        occupied: &FxHashSet<(Address, bool)>,
        mentioned: &Mentions,
    ) -> Arrival {
        let mut arrival = Arrival {
            address: object.address().clone(),
            statement: None,
            elsewhere: Vec::new(),
        };
        let mut used = FxHashSet::default();
        while let Some((position, to)) = self.next_move(&arrival.address, &used) {
            used.insert(position);
            let statement = &self.statements.all[position];
            let moved = statement.apply(to, &arrival.address);
            let mut end = Address::of(&moved.0[..to.0.len()]);
            if statement.is_whole() {
                end = end.without_last_key();
            }
            if !statement.selects(&statement.subject, &arrival.address, Key::eq) {
                arrival.elsewhere.push(moved);
            } else if !occupied.contains(&(end, statement.is_whole())) {
                (arrival.address, arrival.statement) = (moved, Some(position));
            }
        }
        if object.is_module {
            let inside = [object.address(), &arrival.address].map(|it| self.statements.inside(it));
            let ends = inside.into_iter().flatten().map(Statement::destination);
            let ends = Vec::from_iter(ends.map(|to| to.unwrap_or(&arrival.address).clone()));
            arrival.elsewhere.extend(ends);
        }
        self.follow_count(object, &mut arrival, mentioned);
        arrival
    }

    fn next_move(&self, address: &Address, used: &FxHashSet<usize>) -> Option<(usize, &Address)> {
        let about = self.statements.about(address);
        self.head.budget.spend(about.len());
        about.into_iter().find_map(|position| {
            let statement = &self.statements.all[position];
            let to = statement.destination()?;
            let may_apply = statement.selects(&statement.subject, address, Key::may_equal);
            (may_apply && !statement.is_applied && !used.contains(&position))
                .then_some((position, to))
        })
    }

    /// Terraform moves `a.b` to `a.b[0]` and back by itself, unless a `moved` block speaks of it.
    fn follow_count(&self, object: &Object, arrival: &mut Arrival, mentioned: &Mentions) {
        let keyless = arrival.address.without_keys();
        if keyless != object.address().without_keys() {
            return;
        }
        let is_mentioned = |position: usize| {
            let found = mentioned.get(&Address::of(&keyless.0[..=position]));
            let statements = found.map_or(&[][..], Vec::as_slice);
            self.head.budget.spend(statements.len());
            let block = Address::of(&object.address().0[..=position]);
            statements.iter().any(|it| it.names_block(&block))
        };
        for (position, block) in keyless.blocks_in(self.head).into_iter().enumerate() {
            let declaration = self.head.declaration(block);
            let is_followed = !declaration.is_module_call() || self.tool == Tool::OpenTofu;
            if !is_followed || is_mentioned(position) {
                continue;
            }
            let key = &mut arrival.address.0[position].key;
            match (&*key, declaration.repetition()) {
                (Key::None, Repetition::Count(_)) => *key = Key::Index(0),
                (Key::Index(0), Repetition::Single) => *key = Key::None,
                (Key::AnyIndex(_), Repetition::Single) => {
                    *key = Key::AnyIndex(Digest::unique());
                    let mut first = arrival.address.clone();
                    first.0[position].key = Key::None;
                    arrival.elsewhere.push(first);
                }
                _ => {}
            }
        }
    }
}
