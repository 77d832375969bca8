//! What the `moved`, `removed` and `import` blocks of the head say.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Tool;
use crate::terraform::program::{ModuleInstance, Node, Program};
use crate::terraform::rehearsal::{Address, Key, Part};
use crate::terraform::syntax::{
    Block, Expr, ExprKind, SourceFile, Span, StepKind, parse_expression,
};
use crate::terraform::values::{Digest, Val};

/// One such block, in one instance of its module. It holds for every key of the calls around it.
pub struct Statement {
    pub module: ModuleInstance,
    pub file: Arc<SourceFile>,
    pub span: Span,
    pub header: Span,
    /// Where a `moved` block writes its two addresses.
    pub ends: Option<[Span; 2]>,
    /// A `removed` block says what becomes of the object.
    pub is_explicit: bool,
    /// The base has this `moved` block too.
    pub is_applied: bool,
    /// How many calls are around it. Its addresses start with them.
    pub depth: usize,
    /// What it moves, removes or imports.
    pub subject: Address,
    pub verb: Verb,
}

#[derive(PartialEq)]
pub enum Verb {
    MoveTo(Address),
    Destroy,
    Forget,
    Import,
}

/// A `moved` block that Terraform refuses.
pub struct MoveFault {
    /// Its position among the statements.
    pub statement: usize,
    /// Terraform's heading.
    pub title: &'static str,
    /// The statement that it disagrees with. With none, what it moves is still declared.
    pub other: Option<usize>,
}

impl MoveFault {
    pub const CYCLE: &str = "Cyclic dependency in move statements";
}

impl Statement {
    pub fn destination(&self) -> Option<&Address> {
        match &self.verb {
            Verb::MoveTo(to) => Some(to),
            _ => None,
        }
    }

    /// Whether it speaks of a block with all its instances, and not of one of them.
    pub fn is_whole(&self) -> bool {
        let mut ends = [&self.subject].into_iter().chain(self.destination());
        ends.all(|end| end.0.last().is_some_and(|last| last.key == Key::None))
    }

    /// Whether an address of the statement, as far as `address` goes, has keys that fit.
    pub fn selects(&self, end: &Address, address: &Address, fit: fn(&Key, &Key) -> bool) -> bool {
        let takes_any_key = |position: usize| {
            position < self.depth
                || matches!(self.verb, Verb::Destroy | Verb::Forget)
                || (position + 1 == end.0.len() && self.is_whole())
        };
        let mut parts = end.0.iter().zip(&address.0).enumerate();
        parts.all(|(position, (named, part))| {
            // The key that an `import` works out may be a number too.
            let is_worked_out = named.key.is_unsure() && part.key != Key::None;
            named.name == part.name
                && (takes_any_key(position) || is_worked_out || fit(&named.key, &part.key))
        })
    }

    fn covers(&self, end: &Address, address: &Address) -> bool {
        address.0.len() >= end.0.len() && self.selects(end, address, Key::may_equal)
    }

    /// Whether an address may be what it moves, or lie in that.
    pub fn starts_at(&self, address: &Address) -> bool {
        self.destination().is_some() && self.covers(&self.subject, address)
    }

    /// Whether it moves from or to a block, with any key, in the module instance that holds it.
    pub fn names_block(&self, block: &Address) -> bool {
        let Some((to, (last, calls))) = self.destination().zip(block.0.split_last()) else {
            return false;
        };
        let calls = Address::of(calls);
        [&self.subject, to].into_iter().any(|end| {
            end.0.len() == block.0.len()
                && end.0[calls.0.len()].name == last.name
                && self.selects(end, &calls, Key::may_equal)
        })
    }

    /// Whether an address may be its destination, or lie in that.
    pub fn leads_to(&self, address: &Address) -> bool {
        self.destination()
            .is_some_and(|to| self.covers(to, address))
    }

    /// `address` starts with the subject.
    pub fn apply(&self, to: &Address, address: &Address) -> Address {
        let (named, rest) = address
            .0
            .split_at(self.subject.0.len().min(address.0.len()));
        let mut moved = Address::of(&named[..self.depth]);
        moved.0.extend_from_slice(&to.0[self.depth..]);
        if self.is_whole()
            && let (Some(new), Some(old)) = (moved.0.last_mut(), named.last())
        {
            new.key = old.key.clone();
        }
        moved.0.extend_from_slice(rest);
        moved
    }

    /// An address of it as its own module writes that.
    pub fn written(&self, end: &Address) -> String {
        Address::of(&end.0[self.depth..]).to_string()
    }
}

pub struct Statements {
    pub all: Vec<Statement>,
    /// Their positions by the keyless subject, and by each call around that.
    under: FxHashMap<Address, Vec<usize>>,
    by_subject: FxHashMap<Address, Vec<usize>>,
}

impl Statements {
    pub fn of(head: &Program, tool: Tool) -> Self {
        let mut all = Vec::new();
        for module in head.module_instances() {
            let files = head.module(module).files.iter();
            let blocks = files.flat_map(|file| file.blocks.iter().map(move |block| (file, block)));
            all.extend(
                blocks.filter_map(|(file, block)| statement(head, tool, module, file, block)),
            );
        }
        let (mut under, mut by_subject) = <(FxHashMap<_, Vec<_>>, FxHashMap<_, Vec<_>>)>::default();
        for (position, statement) in all.iter().enumerate() {
            let subject = statement.subject.without_keys();
            for prefix in subject.prefixes() {
                under.entry(prefix).or_default().push(position);
            }
            by_subject.entry(subject).or_default().push(position);
        }
        Self {
            all,
            under,
            by_subject,
        }
    }

    /// The `moved` blocks that the base has too have done their work, so no object follows them.
    pub fn take_as_applied(&mut self, in_base: &Self) {
        let ends = |it: &Statement| Some((it.subject.clone(), it.destination()?.clone()));
        let applied = FxHashSet::from_iter(in_base.all.iter().filter_map(ends));
        for statement in &mut self.all {
            statement.is_applied = ends(statement).is_some_and(|it| applied.contains(&it));
        }
    }

    /// Those whose subject is an address's block or a call around it, the innermost first.
    pub fn about(&self, address: &Address) -> Vec<usize> {
        if self.all.is_empty() {
            return Vec::new();
        }
        let prefixes = Vec::from_iter(address.without_keys().prefixes());
        let positions = prefixes
            .iter()
            .rev()
            .filter_map(|prefix| self.by_subject.get(prefix));
        positions.flatten().copied().collect()
    }

    /// Those whose subject lies inside a call.
    pub fn inside(&self, call: &Address) -> impl Iterator<Item = &Statement> {
        let positions = self.under.get(&call.without_keys()).into_iter().flatten();
        let statements = positions.map(|position| &self.all[*position]);
        statements.filter(|it| !it.is_applied && it.subject.0.len() > call.0.len())
    }

    /// The first with this verb that may speak of an address.
    pub fn find(&self, verb: &Verb, address: &Address) -> Option<usize> {
        self.about(address).into_iter().find(|position| {
            let statement = &self.all[*position];
            statement.verb == *verb
                && statement.selects(&statement.subject, address, Key::may_equal)
        })
    }

    /// A renaming that holds both ends of a narrower move. Each has to come before the other.
    fn enclosing(&self, inner: &Statement) -> Option<usize> {
        let inner_to = inner.destination()?;
        self.about(&inner.subject).into_iter().find(|position| {
            let outer = &self.all[*position];
            let Some(outer_to) = outer.destination().filter(|_| outer.is_whole()) else {
                return false;
            };
            let holds = |end: &Address, inner_end: &Address| {
                let is_narrower = inner_end.0.len() > end.0.len() || !inner.is_whole();
                is_narrower && outer.covers(end, inner_end)
            };
            outer.subject.without_keys() != outer_to.without_keys()
                && holds(&outer.subject, &inner.subject)
                && holds(outer_to, inner_to)
        })
    }

    /// `is_declared` tells whether the head surely has what a statement moves.
    pub fn faults(&self, is_declared: impl Fn(&Statement) -> bool) -> Vec<MoveFault> {
        let (mut sources, mut destinations) = (FxHashMap::default(), FxHashMap::default());
        let mut faults = Vec::new();
        for (position, statement) in self.all.iter().enumerate() {
            let Some(to) = statement.destination() else {
                continue;
            };
            let (from, is_whole) = (&statement.subject, statement.is_whole());
            let same_source = *sources
                .entry((statement.module, from, is_whole))
                .or_insert(position);
            let same_end = *destinations
                .entry((statement.module, to, is_whole))
                .or_insert(position);
            let disagrees = |other: &usize| {
                let other = &self.all[*other];
                other.subject != *from || other.verb != statement.verb
            };
            let (title, other) = match [same_source, same_end].into_iter().find(disagrees) {
                _ if from == to => ("Redundant move statement", None),
                _ if is_declared(statement) => ("Moved object still exists", None),
                Some(other) => ("Ambiguous move statements", Some(other)),
                None => match self.enclosing(statement) {
                    Some(other) => (MoveFault::CYCLE, Some(other)),
                    None => continue,
                },
            };
            faults.push(MoveFault {
                statement: position,
                title,
                other,
            });
        }
        faults
    }
}

/// The keyless address of a block.
pub fn address_of(program: &Program, block: Node) -> Address {
    let part = |node| Part {
        name: (*program.declaration(node).address).into(),
        key: Key::None,
    };
    let mut parts = Vec::from_iter(program.with_calls_around(block).map(part));
    parts.reverse();
    Address(parts)
}

fn statement(
    head: &Program,
    tool: Tool,
    module: ModuleInstance,
    file: &Arc<SourceFile>,
    block: &Block,
) -> Option<Statement> {
    if !matches!(&*block.kind, "moved" | "removed" | "import") {
        return None;
    }
    let calls = head
        .call_of(module)
        .map(|call| address_of(head, call))
        .unwrap_or_default();
    let address_in = |argument| written_address(&calls, block.body.value(argument)?);
    let mut lifecycles = block.body.blocks_of("lifecycle");
    let destroys = lifecycles.find_map(|lifecycle| lifecycle.body.value("destroy"));
    let (subject, verb) = match (&*block.kind, destroys.map(|it| &it.unwrapped().kind)) {
        ("moved", _) => (address_in("from")?, Verb::MoveTo(address_in("to")?)),
        ("import", _) => (address_in("to")?, Verb::Import),
        (_, Some(ExprKind::Bool(false))) => (address_in("from")?, Verb::Forget),
        (_, None) if tool != Tool::Terraform => (address_in("from")?, Verb::Forget),
        _ => (address_in("from")?, Verb::Destroy),
    };
    let span_of = |argument| Some(block.body.value(argument)?.span);
    Some(Statement {
        module,
        file: file.clone(),
        span: block.span,
        header: block.header,
        ends: span_of("from").zip(span_of("to")).map(Into::into),
        is_explicit: destroys.is_some(),
        is_applied: false,
        depth: calls.0.len(),
        subject,
        verb,
    })
}

fn written_address(calls: &Address, expr: &Expr) -> Option<Address> {
    if let Some(quoted) = expr.as_str() {
        let parsed = parse_expression(quoted)?;
        return written_address(calls, Some(&parsed).filter(|it| it.as_str().is_none())?);
    }
    let (first, steps) = expr.unwrapped().as_path()?;
    let (mut address, mut kind) = (calls.clone(), Some(first));
    for step in steps {
        let key = match (&step.kind, step.position()) {
            (StepKind::Attribute(name), _) => {
                match kind.take() {
                    Some(kind) => address = address.with(&format!("{kind}.{name}"), Key::None),
                    None => kind = Some(name),
                }
                continue;
            }
            (_, Some(index)) => Key::Index(index),
            (StepKind::Index(key), _) => match key.as_str() {
                Some(name) => Key::Name(Val::key(name)),
                // Only an `import` may work out its key.
                None => Key::AnyName(Digest::unique()),
            },
            _ => return None,
        };
        address.0[calls.0.len()..].last_mut()?.key = key;
    }
    kind.is_none().then_some(address)
}
