//! The forms that a value can have.

use std::borrow::Cow;

use smallvec::{SmallVec, smallvec};

use super::function::Function;
use crate::terraform::syntax::{Operator, Span};

/// The id of a [`Term`] in its store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(u32);

/// Every constructor asks whether its parts fail, so the id itself says so.
const FAILURE_BIT: u32 = 1 << 31;

impl Value {
    pub const NULL: Self = Self(0);
    pub const FALSE: Self = Self(1);
    pub const TRUE: Self = Self(2);
    /// What every failing value becomes as a condition.
    pub(in crate::terraform) const FAILING_TEST: Self = Self(3 | FAILURE_BIT);

    /// Every store starts with these.
    pub(super) const CONSTANTS: [(Self, Term); 4] = [
        (Self::NULL, Term::Null),
        (Self::FALSE, Term::Bool(false)),
        (Self::TRUE, Term::Bool(true)),
        (
            Self::FAILING_TEST,
            Term::Failure(Failure {
                cause: Cause::FailingTest,
                place: None,
            }),
        ),
    ];

    pub(super) fn new(index: usize, term: &Term) -> Self {
        let mark = if matches!(term, Term::Failure(_)) {
            FAILURE_BIT
        } else {
            0
        };
        Self(index as u32 | mark)
    }

    pub(super) fn index(self) -> usize {
        (self.0 & !FAILURE_BIT) as usize
    }

    /// Whether it is a [`Term::Failure`]: evaluating it fails for every input.
    pub fn fails(self) -> bool {
        self.0 & FAILURE_BIT != 0
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }
}

/// The id of a declaration's address. It is the same in the base and in the head.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(pub(super) u32);

/// What is left of an expression once all that can be worked out has been.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Null,
    Bool(bool),
    /// The bits of an `f64`.
    Number(u64),
    String(Box<str>),
    /// At least two parts, with no two texts side by side.
    Template(Vec<Value>),
    Tuple(Vec<Value>),
    /// Literal keys, sorted by their id. An object with other keys is a call of `zipmap`.
    Object(Vec<(Value, Value)>),
    Failure(Failure),

    /// A variable of the root module. Its default is only one of the values that it can have.
    Input(Symbol),
    /// All the instances of a repeated resource or module call.
    Instances(Symbol),
    /// One instance, by its key. The key is null where the block is not repeated.
    Instance(Symbol, Value),
    /// An attribute or an element: the base, then the key.
    Index(Value, Value),

    /// Any one key of a collection: `each.key`, `count.index`, or the variable of a `for`.
    ///
    /// Loops over equal collections share their key. That is how two blocks with
    /// `for_each = var.names` are seen to mean the same by `each.key`. `depth` tells two such loops
    /// apart where one is inside the other.
    Key {
        collection: Value,
        depth: u8,
    },
    For(Loop),
    /// The key at which a collection has an element, where that key cannot be told.
    Position {
        collection: Value,
        element: Value,
    },
    /// The list that `{ for … : k => v... }` gathers under one key, by one of its elements.
    Group(Value),

    Call(Function, Vec<Value>),
    /// A call whose last argument ends in `...` and is no literal list.
    SpreadCall(Function, Vec<Value>),
    Not(Value),
    Binary(Operator, Value, Value),
    /// The test, then both branches.
    Conditional(Value, Value, Value),
    /// A test that conditions need, and that Terraform has no single spelling for.
    Test(Predicate, Value),

    /// An attribute that a plan does not know, because it defers the read of a data source.
    UnknownAtPlan {
        read: Value,
        deferred_by: Symbol,
    },
    /// Nothing is known of it but that it equals itself.
    Opaque(Opaque),
}

/// A `for` expression, or a splat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Loop {
    /// The [`Term::Key`] that stands for any one key of the collection, and holds that collection.
    pub variable: Value,
    /// What stands before `=>`, if the result is a map.
    pub result_key: Option<Value>,
    pub value: Value,
    pub filter: Value,
    /// The value ends in `...`.
    pub groups: bool,
}

impl Loop {
    /// A list with one value for each element of a collection.
    pub fn list(variable: Value, value: Value) -> Self {
        Self {
            variable,
            result_key: None,
            value,
            filter: Value::TRUE,
            groups: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    /// A collection has an element.
    NonEmpty,
    /// A number is above zero.
    Positive,
    /// Evaluating a value does not fail.
    Works,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Failure {
    pub cause: Cause,
    /// The innermost expression that fails. It is `None` within a value that can also work.
    pub place: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    NoSuchKey {
        collection: Value,
        key: Value,
    },
    /// It is null, a string, a number or a bool, and is indexed.
    NotACollection(Value),
    NoSuchOutput {
        call: Symbol,
        name: Value,
    },
    /// The function has nothing to choose from, as in `element([], 0)` or `coalesce(null)`.
    NothingToChoose(Function),
    FailingTest,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Opaque {
    /// The `terraform` of `terraform.workspace`.
    TerraformObject,
    /// The `path` of `path.root`.
    PathObject,
    /// `path.module` in a called module, by that module's folder.
    ModulePath(Box<str>),
    /// A name that nothing declares.
    Undeclared(Box<str>),
    /// A required variable that the caller does not set.
    UnsetVariable(Symbol),
    /// A declaration whose value depends on itself, or on too long a chain of others.
    Unresolved(Symbol),
    /// What the state holds for an attribute of a resource that exists.
    InState(Value),
    TooDeep,
}

impl Term {
    /// A string, number or bool, as the text that Terraform converts it to.
    pub fn as_text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::String(text) => Some(Cow::Borrowed(text)),
            Self::Number(bits) => Some(f64::from_bits(*bits).to_string().into()),
            Self::Bool(truth) => Some(truth.to_string().into()),
            _ => None,
        }
    }

    /// The values that it is made of. An object's keys, which are literal, are left out.
    pub fn parts(&self) -> SmallVec<[Value; 8]> {
        match self {
            Self::Template(parts)
            | Self::Tuple(parts)
            | Self::Call(_, parts)
            | Self::SpreadCall(_, parts) => SmallVec::from_slice(parts),
            Self::Object(entries) => entries.iter().map(|(_, value)| *value).collect(),
            Self::Instance(_, key) => smallvec![*key],
            Self::Key { collection, .. } => smallvec![*collection],
            Self::Not(only) | Self::Group(only) | Self::Test(_, only) => smallvec![*only],
            Self::Index(a, b) | Self::Binary(_, a, b) => smallvec![*a, *b],
            Self::Position {
                collection,
                element,
            } => smallvec![*collection, *element],
            Self::Conditional(test, then, otherwise) => smallvec![*test, *then, *otherwise],
            Self::For(each) => [each.variable, each.value, each.filter]
                .into_iter()
                .chain(each.result_key)
                .collect(),
            Self::Null
            | Self::Bool(_)
            | Self::Number(_)
            | Self::String(_)
            | Self::Failure(_)
            | Self::Input(_)
            | Self::Instances(_)
            | Self::UnknownAtPlan { .. }
            | Self::Opaque(_) => SmallVec::new(),
        }
    }

    /// The size of the text or the list that it holds, if any.
    pub(super) fn content_bytes(&self) -> usize {
        match self {
            Self::String(text) => text.len(),
            Self::Template(parts)
            | Self::Tuple(parts)
            | Self::Call(_, parts)
            | Self::SpreadCall(_, parts) => size_of_val(parts.as_slice()),
            Self::Object(entries) => size_of_val(entries.as_slice()),
            _ => 0,
        }
    }

    /// Whether the term itself, whatever its parts, may be unknown at plan.
    pub(super) fn waits_for_apply(&self) -> bool {
        match self {
            Self::Instance(..) | Self::Instances(_) | Self::UnknownAtPlan { .. } => true,
            Self::Call(function, _) => function.waits_for_apply(),
            _ => false,
        }
    }

    pub(super) fn is_key_of(&self, wanted: Value) -> bool {
        matches!(self, Self::Key { collection, .. } if *collection == wanted)
    }
}
