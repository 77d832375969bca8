//! Tells a plan of each instance, and asks it what others may read of that instance.

use std::rc::Rc;

use super::address::{Address, Key};
use super::names::Spot;
use super::{Frame, Rehearsal};
use crate::terraform::module::{Declaration, Role};
use crate::terraform::program::{ModuleInstance, Node, providers};
use crate::terraform::syntax::{Expr, Step, StepKind};
use crate::terraform::values::{Digest, Marks, Val};

/// What a plan keeps while a rehearsal runs. With one, unsure values get symbols.
pub trait Ledger {
    /// Returns what a reference to the instance gives.
    fn enter(&self, entry: Entry) -> Val;

    /// Whether an instance of a block changes, in a module instance that starts with `within`. All
    /// of its instances have been entered.
    fn changes(&self, block: Node, within: &Address) -> Answer;

    /// What a declaration is named after while it waits for itself. Two modules that cannot be read
    /// may feed each other, though each output is taken to wait for every input.
    fn source_of_circles(&self) -> Digest;

    /// What a variable of the root is named after, if nobody knows its value.
    fn source_of_input(&self, variable: &Declaration) -> Digest;

    /// Whether it holds this rehearsal against another. If not, no instance changes, no read is
    /// deferred, and the values of declarations are not kept.
    fn compares_values(&self) -> bool {
        true
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    No,
    Maybe,
    Yes,
}

/// An instance of a resource, or of a call whose module cannot be read.
pub struct Entry {
    pub node: Node,
    pub location: Location,
    /// An object. Nested blocks are tuples of objects.
    pub arguments: Val,
    /// The arguments of its `provider` block, or null. A call has those of several, by name.
    pub provider: Val,
    /// What its `replace_triggered_by` lists.
    pub triggers: Vec<Trigger>,
    /// Whether it is a data source, or may hold one, that waits for a resource which changes.
    pub is_deferred: Answer,
    /// Stands for the contents of the files that a data source reads.
    pub files: Vec<Digest>,
}

#[derive(Clone, Default)]
pub struct Location {
    pub address: Address,
    /// It exists only if the unsure tests with these digests hold.
    pub conditions: Vec<Digest>,
    /// One of its keys must not be shown.
    pub has_secret_key: bool,
}

pub struct Trigger {
    /// Without a key, it stands for all instances.
    pub address: Address,
    pub attribute: Option<Box<str>>,
    /// It names only a part of that attribute.
    pub goes_deeper: bool,
}

impl Spot<'_> {
    pub(super) fn location(self) -> Location {
        let program = self.rehearsal.program;
        let around = &self.frame.location;
        let is_named = matches!(self.instance.in_address, Key::Name(_));
        let is_secret = self.instance.key().is_secret() || program.is_private(self.node);
        let name = &program.declaration(self.node).address;
        Location {
            address: around.address.with(name, self.instance.in_address.clone()),
            conditions: Vec::from_iter(
                around
                    .conditions
                    .iter()
                    .copied()
                    .chain(self.instance.only_if),
            ),
            has_secret_key: around.has_secret_key || (is_named && is_secret),
        }
    }

    pub(super) fn enter(self, ledger: &dyn Ledger, arguments: Val, files: Vec<Digest>) -> Val {
        let (rehearsal, program) = (self.rehearsal, self.rehearsal.program);
        let declaration = program.declaration(self.node);
        let triggers = declaration.lifecycle("replace_triggered_by");
        let triggers = triggers.map(Expr::elements).unwrap_or_default().iter();
        let is_deferred = if !ledger.compares_values() {
            Answer::No
        } else if declaration.is_data_source() {
            rehearsal.is_deferred(ledger, self.frame, self.node)
        } else if declaration.is_module_call() {
            (rehearsal.is_deferred(ledger, self.frame, self.node)).min(Answer::Maybe)
        } else {
            Answer::No
        };
        let is_private = program.is_private(self.node);
        let read = ledger.enter(Entry {
            node: self.node,
            location: self.location(),
            arguments,
            provider: self.provider().unwrap_or_else(Val::null),
            triggers: triggers.filter_map(|it| self.trigger(it)).collect(),
            is_deferred,
            files,
        });
        read.marked(if is_private {
            Marks::SECRET
        } else {
            Marks::NONE
        })
    }

    fn provider(self) -> Option<Val> {
        let program = self.rehearsal.program;
        let settings_of = |block| {
            let frame =
                around(self.frame).find(|it| it.module == program.module_instance(block))?;
            Some(self.rehearsal.value(frame, block))
        };
        if !program.declaration(self.node).is_module_call() {
            return settings_of(providers::block_of(program, self.node)?);
        }
        let blocks = providers::blocks_of_call(program, self.node).into_iter();
        Some(Val::object(blocks.filter_map(|(name, block)| {
            Some((name, settings_of(block)?))
        })))
    }

    fn trigger(self, expr: &Expr) -> Option<Trigger> {
        let program = self.rehearsal.program;
        let (name, steps) = expr.as_path()?;
        let (index, steps) = program.module(self.frame.module).resolve(name, steps)?;
        let target = program.node(self.frame.module, index);
        self.rehearsal.value(self.frame, target);
        let key = match steps.first().map(|step| &step.kind) {
            Some(StepKind::LegacyIndex(index)) => Key::Index(*index),
            Some(StepKind::Index(key)) => {
                let key = self.evaluate(key);
                let index = key.as_text().and_then(|text| text.parse().ok());
                match (
                    program.declaration(target).repetition().is_count(),
                    key.as_text(),
                ) {
                    (true, _) => index.map_or(Key::AnyIndex(Digest::unique()), Key::Index),
                    (false, Some(name)) => Key::Name(name.into()),
                    (false, None) => Key::AnyName(Digest::unique()),
                }
            }
            _ => Key::None,
        };
        let name = &program.declaration(target).address;
        let steps = &steps[usize::from(key != Key::None)..];
        Some(Trigger {
            goes_deeper: steps.len() > 1,
            address: self.frame.location.address.with(name, key),
            attribute: steps.iter().find_map(Step::attribute).map(Box::from),
        })
    }
}

/// A frame, and then its callers out to the root.
fn around(frame: &Rc<Frame>) -> impl Iterator<Item = &Rc<Frame>> {
    std::iter::successors(Some(frame), |frame| Some(&frame.caller.as_ref()?.0))
}

impl Rehearsal<'_> {
    fn name_in_circle(&self, frame: &Frame, node: Node) -> Digest {
        Digest::of((
            &frame.location.address,
            &self.program.declaration(node).address,
        ))
    }

    /// What stands for a declaration that is still being worked out.
    pub(super) fn assumed(&self, frame: &Frame, node: Node) -> Val {
        let Some(ledger) = self.premises.ledger else {
            return Val::unsure();
        };
        let name = self.name_in_circle(frame, node);
        self.circles
            .borrow_mut()
            .entry(name)
            .or_insert_with(Digest::unique);
        Val::unsure().named(Digest::of((ledger.source_of_circles(), name)))
    }

    /// Takes note of what a declaration has come to, if something stood in for it.
    pub(super) fn close_circle(&self, frame: &Frame, node: Node, value: impl FnOnce() -> Digest) {
        let mut circles = self.circles.borrow_mut();
        if !circles.is_empty()
            && let Some(outcome) = circles.get_mut(&self.name_in_circle(frame, node))
        {
            *outcome = value();
        }
    }

    /// `unknowns/deferral.rs` says what defers a read.
    fn is_deferred(&self, ledger: &dyn Ledger, frame: &Rc<Frame>, data_source: Node) -> Answer {
        let holders = self.program.with_calls_around(data_source);
        let answers = holders.zip(around(frame)).map(|(holder, frame)| {
            if let Some(known) = self.deferring.borrow().get(&(frame.id, holder)) {
                return *known;
            }
            let changes = |block| self.changes(ledger, frame, holder == data_source, block);
            let awaited = self.deferring_blocks(holder).into_iter();
            let answer = awaited.map(changes).max().unwrap_or(Answer::No);
            (self.deferring.borrow_mut()).insert((frame.id, holder), answer);
            answer
        });
        answers.max().unwrap_or(Answer::No)
    }

    /// `holder` is a data source, or a call around one.
    fn deferring_blocks(&self, holder: Node) -> Vec<Node> {
        let program = self.program;
        let declaration = program.declaration(holder);
        let (mut direct, mut pending) = (Vec::new(), Vec::new());
        // A condition makes a read wait for all that lies behind its references.
        let mut lifecycles = declaration.body().blocks_of("lifecycle");
        let has_conditions = lifecycles.any(|it| !it.body.blocks.is_empty());
        for reference in &declaration.references {
            let awaited = program.awaited(holder, reference);
            if declaration.is_data_source() && has_conditions {
                pending.push(awaited);
            } else if declaration.is_data_source() && program.declaration(awaited).is_resource() {
                direct.push(awaited);
            } else if reference.role == Role::DependsOn {
                pending.push(awaited);
            }
        }
        let behind = program.graph().with_prerequisites(pending);
        let blocks = direct
            .into_iter()
            .chain(behind)
            .filter(|node| program.can_change(*node));
        let mut blocks = Vec::from_iter(blocks.map(|node| program.declaring_node(node)));
        blocks.sort();
        blocks
    }

    fn changes(&self, ledger: &dyn Ledger, frame: &Rc<Frame>, is_own: bool, block: Node) -> Answer {
        let module = self.program.module_instance(block);
        // In its own module, a data source minds only its own instance of that module.
        if is_own && module == frame.module {
            self.value(frame, block);
            return ledger.changes(block, &frame.location.address);
        }
        let root = around(frame).last().expect("it starts with the frame");
        for frame in self.frames_of(root, module) {
            self.value(&frame, block);
        }
        ledger.changes(block, &Address::default())
    }

    fn frames_of(&self, root: &Rc<Frame>, module: ModuleInstance) -> Vec<Rc<Frame>> {
        let Some(call) = self.program.call_of(module) else {
            return vec![root.clone()];
        };
        let callers = self.frames_of(root, self.program.module_instance(call));
        let called = callers
            .iter()
            .filter_map(|caller| self.called(caller, call));
        called.flat_map(|called| called.frames.clone()).collect()
    }
}
