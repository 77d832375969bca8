//! Decides the step of each instance of the head, as its rehearsal meets it.

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::arrivals::Arrival;
use super::likeness::{Comparer, Likeness, Manner};
use super::moves::{Statements, Verb, address_of};
use super::outlines::{of_sensitivity, of_types};
use super::overlaps::Overlaps;
use super::reading::{self, Computed, Purpose};
use super::step::{Difference, Extent, Fate, Object, Step, fate_of};
use super::{arguments, ignoring};
use crate::terraform::module::Declaration;
use crate::terraform::program::{Node, Program};
use crate::terraform::rehearsal::{Address, Answer, Entry, Key, Ledger, Trigger};
use crate::terraform::values::{Digest, Val};

/// What it costs to keep a step.
const BYTES_PER_STEP: usize = 512;

#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// The providers of which the change asks for another version.
    pub upgraded: &'a [&'a str],
    pub source_of_circles: Digest,
}

pub struct Planner<'a> {
    setting: Setting<'a>,
    program: &'a Program,
    statements: &'a Statements,
    source_of_input: &'a dyn Fn(&Declaration) -> Digest,
    old: Vec<(&'a Arc<Object>, &'a Arrival)>,
    /// Positions in `old`, by where they arrive, and by the keyless form of that.
    arriving_at: FxHashMap<&'a Address, usize>,
    arriving_in: FxHashMap<Address, Vec<usize>>,
    old_addresses: Overlaps,
    progress: RefCell<Progress>,
}

#[derive(Default)]
struct Progress {
    steps: Vec<Step>,
    /// Positions in `steps`.
    at: FxHashMap<Address, usize>,
    of_block: FxHashMap<Node, Vec<usize>>,
}

impl<'a> Planner<'a> {
    pub fn new(
        program: &'a Program,
        statements: &'a Statements,
        source_of_input: &'a dyn Fn(&Declaration) -> Digest,
        old: Vec<(&'a Arc<Object>, &'a Arrival)>,
        setting: Setting<'a>,
    ) -> Self {
        let mut old_addresses = Overlaps::default();
        let (mut arriving_at, mut arriving_in) =
            (FxHashMap::default(), FxHashMap::<_, Vec<_>>::default());
        for (position, (object, arrival)) in old.iter().enumerate() {
            let address = &arrival.address;
            arriving_at.insert(address, position);
            arriving_in
                .entry(address.without_keys())
                .or_default()
                .push(position);
            old_addresses.insert(address, object.is_module || address.has_unsure_key());
            for elsewhere in &arrival.elsewhere {
                old_addresses.insert(elsewhere, true);
            }
        }
        Self {
            setting,
            program,
            statements,
            source_of_input,
            old,
            arriving_at,
            arriving_in,
            old_addresses,
            progress: RefCell::default(),
        }
    }

    /// Adds the steps of the objects that no instance has claimed.
    pub fn finish(self) -> Vec<Step> {
        let Progress { mut steps, at, .. } = self.progress.take();
        let mut new_addresses = Overlaps::default();
        for step in &steps {
            new_addresses.insert(
                &step.address,
                step.object().is_module || step.address.has_unsure_key(),
            );
        }
        for (object, arrival) in self
            .old
            .iter()
            .filter(|(_, it)| !at.contains_key(&it.address))
        {
            let address = &arrival.address;
            let is_vague = object.is_module || address.has_unsure_key();
            let is_undeclared = address.block_in(self.program).is_none();
            let removal = |verb| {
                self.statements
                    .find(verb, address)
                    .filter(|_| is_undeclared)
            };
            let (fate, statement) = if !arrival.elsewhere.is_empty()
                || new_addresses.may_hold(address, is_vague, &self.program.budget)
            {
                (Fate::UnsureAddress, None)
            } else if let Some(statement) = removal(&Verb::Forget) {
                (Fate::Forgotten, Some(statement))
            } else {
                (Fate::Destroyed, removal(&Verb::Destroy))
            };
            steps.push(Step {
                old: Some((*object).clone()),
                new: None,
                address: address.clone(),
                fate,
                differences: Vec::new(),
                statement: statement.or(arrival.statement),
            });
        }
        steps
    }

    fn without_old(&self, mut new: Object) -> Step {
        let address = new.address().clone();
        let is_vague = new.is_module || address.has_unsure_key();
        let statement = self.statements.find(&Verb::Import, &address);
        let is_imported = statement.is_some()
            || (new.is_module
                && self
                    .statements
                    .inside(&address)
                    .any(|it| it.verb == Verb::Import));
        let (fate, computed) =
            if self
                .old_addresses
                .may_hold(&address, is_vague, &self.program.budget)
            {
                (Fate::UnsureAddress, Computed::Unsure)
            } else if is_imported {
                (Fate::Imported, Computed::Unsure)
            } else {
                (Fate::Created, Computed::Unknown)
            };
        let computed = if new.is_module {
            Computed::Unsure
        } else {
            computed
        };
        new.read = reading::of_object(&new, &new.arguments, computed, Purpose::Comparison);
        Step {
            old: None,
            new: Some(Arc::new(new)),
            address,
            fate,
            differences: Vec::new(),
            statement,
        }
    }

    fn with_old(
        &self,
        old: &Arc<Object>,
        arrival: &Arrival,
        mut new: Object,
        entry: &Entry,
    ) -> Step {
        let declaration = self.program.declaration(new.node);
        let heeded = Object {
            arguments: ignoring::arguments(declaration, &old.arguments, &new.arguments),
            ..new.clone()
        };
        // The provider translates the state of another type, so the arguments cannot be compared.
        let mut differences = if old.kind == new.kind || new.is_module {
            arguments::differences(old, &heeded, &self.program.budget)
        } else {
            Vec::new()
        };
        if self.setting.upgraded.contains(&declaration.provider_name()) {
            // Another version may ask for what the object has had all along.
            let set_anew = differences.iter_mut().filter(|it| it.is_set_or_unset);
            set_anew.for_each(|difference| difference.least = Extent::Nothing);
        }
        if old.kind != new.kind || !arrival.elsewhere.is_empty() {
            differences.push(Difference::new("", Extent::Nothing, Extent::Replace));
        }
        if entry.is_deferred != Answer::No {
            // A module that we cannot read may hold a data source, whose answer is then unknown.
            differences.push(Difference::new(
                Difference::DEPENDS_ON,
                Extent::Nothing,
                Extent::Replace,
            ));
        }
        differences.extend(
            entry
                .triggers
                .iter()
                .flat_map(|trigger| self.triggered(trigger)),
        );
        let fate = fate_of(&mut differences);
        let may_be_replaced = differences.iter().any(|it| it.most == Extent::Replace);
        let is_updated = match differences.first() {
            None => Answer::No,
            Some(gravest) if gravest.least == Extent::Nothing => Answer::Maybe,
            Some(_) => Answer::Yes,
        };
        new.read = if fate == Fate::Replaced {
            // A replacement ignores nothing.
            reading::of_object(&new, &new.arguments, Computed::Unknown, Purpose::Comparison)
        } else if may_be_replaced {
            reading::of_object(
                &new,
                &heeded.arguments,
                Computed::Unsure,
                Purpose::Comparison,
            )
        } else {
            new.identity = old.identity;
            let old = old.read.clone();
            reading::of_object(
                &new,
                &heeded.arguments,
                Computed::Kept { old, is_updated },
                Purpose::Comparison,
            )
        };
        Step {
            old: Some(old.clone()),
            address: new.address().clone(),
            new: Some(Arc::new(new)),
            fate,
            differences,
            statement: arrival.statement,
        }
    }

    /// A trigger fires on an update or a replacement of what it names, and not on its creation.
    fn triggered(&self, trigger: &Trigger) -> Option<Difference> {
        let progress = self.progress.borrow();
        let (named, calls) = trigger.address.0.split_last()?;
        let is_named = |step: &&Step| {
            let key = &step.address.0[calls.len()].key;
            step.address.0.starts_with(calls)
                && (named.key == Key::None || named.key.may_equal(key))
        };
        let positions = match progress.at.get(&trigger.address) {
            Some(position) => std::slice::from_ref(position),
            None => progress
                .of_block
                .get(&trigger.address.block_in(self.program)?)?,
        };
        self.program.budget.spend(positions.len());
        let fires = |step: &Step| {
            let changes = match step.fate {
                Fate::Stays | Fate::Created => Answer::No,
                _ if step.object().is_in_doubt() || named.key.is_unsure() => Answer::Maybe,
                Fate::Updated | Fate::Replaced => Answer::Yes,
                _ => surely_changes(step),
            };
            let (Some(name), Some(old), Some(new)) = (&trigger.attribute, &step.old, &step.new)
            else {
                return changes;
            };
            let [old, new] = [old, new].map(|it| it.read.get(name).unwrap_or_else(Val::unsure));
            let likeness = Comparer::new(&self.program.budget, Manner::Exact).values(&old, &new);
            let of_outline = of_types(&old, &new).max(of_sensitivity(&old, &new));
            changes.min(match likeness.max(of_outline.min(Likeness::Unsure)) {
                Likeness::Same => Answer::No,
                Likeness::Differs if !trigger.goes_deeper || new.is_unknown() => Answer::Yes,
                _ => Answer::Maybe,
            })
        };
        let steps = positions
            .iter()
            .map(|position| &progress.steps[*position])
            .filter(is_named);
        let (answer, step) = steps
            .map(|step| (fires(step), step))
            .max_by_key(|(answer, _)| *answer)?;
        let least = match answer {
            Answer::No => return None,
            Answer::Maybe => Extent::Nothing,
            Answer::Yes => Extent::Replace,
        };
        Some(Difference {
            because_of: Some(step.object().identity),
            ..Difference::new(Difference::TRIGGER, least, Extent::Replace)
        })
    }
}

/// For a step whose fate is unsure.
fn surely_changes(step: &Step) -> Answer {
    match step.differences.first() {
        Some(gravest) if gravest.least > Extent::Nothing => Answer::Yes,
        _ => Answer::Maybe,
    }
}

impl Ledger for Planner<'_> {
    fn enter(&self, entry: Entry) -> Val {
        let declaration = self.program.declaration(entry.node);
        if !declaration.is_managed() && !declaration.is_module_call() {
            return reading::of_data_source(declaration, &entry, Purpose::Comparison);
        }
        self.program.budget.store(BYTES_PER_STEP);
        let new = Object::of(self.program, &entry);
        let step = match self
            .arriving_at
            .get(new.address())
            .map(|position| self.old[*position])
        {
            Some((old, arrival)) => self.with_old(old, arrival, new, &entry),
            None => self.without_old(new),
        };
        let read = step.object().read.clone();
        let mut progress = self.progress.borrow_mut();
        let position = progress.steps.len();
        progress.at.insert(step.address.clone(), position);
        progress
            .of_block
            .entry(entry.node)
            .or_default()
            .push(position);
        progress.steps.push(step);
        read
    }

    fn changes(&self, block: Node, within: &Address) -> Answer {
        let progress = self.progress.borrow();
        let unless_in_doubt = |object: &Object| match object.is_in_doubt() || object.is_module {
            true => Answer::Maybe,
            false => Answer::Yes,
        };
        let steps = progress.of_block.get(&block).map_or(&[][..], Vec::as_slice);
        let arriving = self.arriving_in.get(&address_of(self.program, block));
        let arriving = arriving.map_or(&[][..], Vec::as_slice);
        self.program.budget.spend(steps.len() + arriving.len());

        let steps = steps.iter().map(|position| &progress.steps[*position]);
        let of_steps = steps
            .filter(|step| step.address.0.starts_with(&within.0))
            .map(|step| match step.fate {
                Fate::Stays if step.may_come_or_go() => Answer::Maybe,
                Fate::Stays => Answer::No,
                Fate::Created | Fate::Updated | Fate::Replaced => unless_in_doubt(step.object()),
                _ => surely_changes(step).min(unless_in_doubt(step.object())),
            });
        let arriving = arriving.iter().map(|position| self.old[*position]);
        let gone = arriving.filter(|(_, Arrival { address, .. })| {
            address.0.starts_with(&within.0) && !progress.at.contains_key(address)
        });
        // Terraform may come to the data source before it has planned a destroy.
        of_steps
            .chain(gone.map(|_| Answer::Maybe))
            .max()
            .unwrap_or(Answer::No)
    }

    fn source_of_circles(&self) -> Digest {
        self.setting.source_of_circles
    }

    fn source_of_input(&self, variable: &Declaration) -> Digest {
        (self.source_of_input)(variable)
    }
}
