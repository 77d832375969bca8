//! Partly evaluated values. They are interned, so two spellings of one value have one [`Value`].

mod build;
mod functions;
mod inspect;
mod members;
mod possible;
mod show;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Instant;

pub use inspect::Read;
pub use members::Member;
pub use possible::{Possible, Spelling};
use rustc_hash::FxHashMap;

use super::config::{Config, Node};
use super::syntax::Operator;

const MAX_TERMS: usize = 3_000_000;
/// Deeper terms become opaque, which bounds every recursion over terms.
const MAX_DEPTH: u16 = 160;
/// Longer lists and texts are not spelled out, so that values which double at each step stay small.
const MAX_WIDTH: usize = 512;
/// Heavier terms are not taken apart. The bound is on the term and not on the effort so far, so that the answer
/// for one block never depends on the others.
const MAX_WEIGHT: u32 = 400;

/// Functions whose result is unknown until apply.
pub(super) const LATE_FUNCTIONS: [&str; 3] = ["timestamp", "uuid", "bcrypt"];

/// A term of one [`Config`]. A condition is a value too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);

impl Value {
    pub const NULL: Value = Value(0);
    pub const FALSE: Value = Value(1);
    pub const TRUE: Value = Value(2);
    /// Evaluation fails.
    pub const ERROR: Value = Value(3);

    pub fn of(truth: bool) -> Value {
        if truth { Value::TRUE } else { Value::FALSE }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Null,
    Bool(bool),
    Error,
    /// The bits of an `f64`.
    Number(u64),
    String(Box<str>),
    /// At least two parts, no two texts side by side.
    Template(Vec<Value>),
    Tuple(Vec<Value>),
    /// Literal keys, sorted by [`Value`]. With other keys an object is a call of `zipmap`.
    Object(Vec<(Value, Value)>),
    /// A variable of the root module. Its default is only one of its values.
    Input(Node),
    /// All the instances of a repeated resource or module call.
    Instances(Node),
    /// One instance, by its key, which is null where there is no repetition.
    Instance(Node, Value),
    /// An attribute or an element.
    Index(Value, Value),
    /// Any key of a collection: `each.key`, `count.index`, or the variable of a `for`. Loops over equal
    /// collections share it; `depth` tells them apart where one is inside the other.
    Key {
        collection: Value,
        depth: u8,
    },
    For(Loop),
    Call(Box<str>, Vec<Value>),
    Not(Value),
    Binary(Operator, Value, Value),
    Conditional(Value, Value, Value),
    /// Nothing is known of it but that it equals itself.
    Opaque(Box<str>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loop {
    /// A [`Term::Key`], which holds the collection.
    pub variable: Value,
    /// Set if the result is a map.
    pub key: Option<Value>,
    pub value: Value,
    pub filter: Value,
    pub groups: bool,
}

impl Term {
    pub fn children(&self) -> Vec<Value> {
        match self {
            Term::Template(parts) | Term::Tuple(parts) | Term::Call(_, parts) => parts.clone(),
            Term::Object(entries) => entries.iter().map(|(_, value)| *value).collect(),
            Term::Instance(_, only)
            | Term::Not(only)
            | Term::Key {
                collection: only, ..
            } => vec![*only],
            Term::Index(a, b) | Term::Binary(_, a, b) => vec![*a, *b],
            Term::Conditional(a, b, c) => vec![*a, *b, *c],
            Term::For(each) => [each.variable, each.value, each.filter]
                .into_iter()
                .chain(each.key)
                .collect(),
            _ => Vec::new(),
        }
    }
}

struct Entry {
    term: Rc<Term>,
    depth: u16,
    /// About how much there is to look through for choices.
    weight: u32,
    mentions_block: bool,
    /// The keys in it that no `for` within it binds, sorted.
    free: Option<Rc<[Value]>>,
}

/// What is worked out once for a node or a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Question {
    ValueOf(Node),
    Repeats(Node),
    Exists(Node),
    Truth(Value),
    NonEmpty(Value),
    Positive(Value),
    Unknown(Value),
    UnknownKeys(Value),
    Deferred(Node),
    CanHold(Value),
    ByDefault(Value),
}

pub(super) struct Terms {
    ids: RefCell<FxHashMap<Rc<Term>, Value>>,
    entries: RefCell<Vec<Entry>>,
    answers: RefCell<FxHashMap<Question, Value>>,
    members: RefCell<FxHashMap<Value, Option<Rc<[Member]>>>>,
    /// By a value, its variable, and the key and the element for that.
    at_elements: RefCell<FxHashMap<[Value; 4], Value>>,
    /// How many answers are being worked out, one for another.
    nesting: Cell<usize>,
    steps: Cell<u64>,
    deadline: Option<Instant>,
}

/// Unwinds out of an analysis that is past a limit, and names the limit.
pub struct PastLimit(pub String);

impl Terms {
    pub fn new(deadline: Option<Instant>) -> Self {
        let (ids, entries, answers, members, at_elements, nesting, steps) = Default::default();
        let terms = Self {
            ids,
            entries,
            answers,
            members,
            at_elements,
            nesting,
            steps,
            deadline,
        };
        [Term::Null, Term::Bool(false), Term::Bool(true), Term::Error]
            .into_iter()
            .for_each(|term| _ = terms.intern(term));
        terms
    }

    fn intern(&self, term: Term) -> Value {
        self.steps.update(|steps| steps + 1);
        if self.steps.get().is_multiple_of(4096) {
            self.check_limits();
        }
        if let Some(value) = self.ids.borrow().get(&term) {
            return *value;
        }
        let mut entries = self.entries.borrow_mut();
        let value = Value(entries.len() as u32);
        let mut mentions_block = match &term {
            Term::Call(name, _) => LATE_FUNCTIONS.contains(&&**name),
            other => matches!(other, Term::Instance(..) | Term::Instances(_)),
        };
        let (mut depth, mut heaviest, mut total) = (0, 0, 0u32);
        let mut free = Vec::new();
        for child in term
            .children()
            .iter()
            .map(|child| &entries[child.0 as usize])
        {
            depth = depth.max(child.depth + 1);
            (heaviest, total) = (
                heaviest.max(child.weight),
                total.saturating_add(child.weight),
            );
            mentions_block |= child.mentions_block;
            free.extend(child.free.iter().flat_map(|keys| keys.iter()));
        }
        match &term {
            Term::Key { .. } => free.push(value),
            Term::For(each) => free.retain(|key| *key != each.variable),
            _ => {}
        }
        let weight = match &term {
    Term::Key { .. } => 0,
    Term::Index(base, key) if matches!(*entries[key.0 as usize].term, Term::Key { collection, .. } if collection == *base) => 0,
    Term::Tuple(_) | Term::Object(_) => heaviest,
    _ => total,
}.saturating_add(1);
        free.sort();
        free.dedup();
        let is_too_deep = depth > MAX_DEPTH && !matches!(term, Term::Key { .. });
        let term = Rc::new(term);
        self.ids.borrow_mut().insert(term.clone(), value);
        entries.push(match is_too_deep {
            true => Entry {
                term: Rc::new(Term::Opaque("…".into())),
                depth: 0,
                weight: 1,
                mentions_block,
                free: None,
            },
            false => Entry {
                term,
                depth,
                weight,
                mentions_block,
                free: (!free.is_empty()).then(|| free.into()),
            },
        });
        value
    }

    fn check_limits(&self) {
        let limit = if self.entries.borrow().len() > MAX_TERMS {
            format!("it is past the limit of {MAX_TERMS} values")
        } else if self
            .deadline
            .is_some_and(|deadline| Instant::now() > deadline)
        {
            "the time limit for a review ran out".to_owned()
        } else {
            return;
        };
        std::panic::resume_unwind(Box::new(PastLimit(limit)));
    }
}

impl Config {
    pub fn term(&self, value: Value) -> Rc<Term> {
        self.terms.entries.borrow()[value.0 as usize].term.clone()
    }

    /// Interns a term as it is. The constructors in `build` simplify first.
    pub(super) fn intern(&self, term: Term) -> Value {
        self.terms.intern(term)
    }

    /// Unwinds with [`PastLimit`] if the analysis has run out of time or room.
    pub fn check_limits(&self) {
        self.terms.check_limits();
    }

    fn weight(&self, value: Value) -> u32 {
        self.terms.entries.borrow()[value.0 as usize].weight
    }

    /// Whether a resource, a module call or a function that waits for apply occurs in it.
    pub fn mentions_block(&self, value: Value) -> bool {
        self.terms.entries.borrow()[value.0 as usize].mentions_block
    }

    /// The keys that a value varies with. A key comes after those that its collection varies with.
    pub fn free_keys(&self, value: Value) -> Vec<Value> {
        self.terms.entries.borrow()[value.0 as usize]
            .free
            .as_deref()
            .unwrap_or_default()
            .to_vec()
    }

    pub fn varies_with(&self, value: Value, key: Value) -> bool {
        self.terms.entries.borrow()[value.0 as usize]
            .free
            .as_ref()
            .is_some_and(|keys| keys.contains(&key))
    }

    /// Answers each question once. One that depends on itself, or on too long a chain of others, is opaque.
    pub(super) fn answer(&self, question: Question, work_out: impl FnOnce() -> Value) -> Value {
        const MAX_NESTING: usize = 600;
        if let Some(answer) = self.terms.answers.borrow().get(&question) {
            return *answer;
        }
        let unsure = match question {
            Question::Unknown(_)
            | Question::UnknownKeys(_)
            | Question::Deferred(_)
            | Question::CanHold(_) => Value::FALSE,
            Question::ValueOf(node) | Question::Repeats(node) | Question::Exists(node) => {
                self.opaque_value(&format!("…{}", node.0))
            }
            Question::Truth(value) | Question::ByDefault(value) => value,
            Question::NonEmpty(value) => self.intern(Term::Call("nonempty".into(), vec![value])),
            Question::Positive(value) => self.intern(Term::Call("positive".into(), vec![value])),
        };
        if self.terms.nesting.get() > MAX_NESTING {
            return unsure;
        }
        self.terms.answers.borrow_mut().insert(question, unsure);
        self.terms.nesting.update(|nesting| nesting + 1);
        let answer = work_out();
        self.terms.nesting.update(|nesting| nesting - 1);
        self.terms.answers.borrow_mut().insert(question, answer);
        answer
    }
}
