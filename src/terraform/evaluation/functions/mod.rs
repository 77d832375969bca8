//! Terraform's functions. All that is known of one stands in its [`Row`] of the table.

mod fallbacks;
mod lists;
mod maps;
mod table;
mod text;

pub use table::row;

use super::Evaluation;
use crate::terraform::terms::{Function, Term, Value};

impl Evaluation<'_> {
    /// What cannot be worked out stays a call, which is equal only to the same call.
    pub fn call(&self, function: Function, arguments: Vec<Value>) -> Value {
        let row = row(&function);
        if row.fails == Fails::WithAnyArgument
            && let Some(failure) = arguments.iter().find(|argument| argument.fails())
        {
            return *failure;
        }
        (row.compute)(self, &arguments)
            .unwrap_or_else(|| self.terms.intern(Term::Call(function, arguments)))
    }
}

#[derive(Clone, Copy)]
pub struct Row {
    /// Gives the result, which may be a failure, or `None` if the arguments do not settle it.
    compute: Compute,
    fails: Fails,
    pub takes: Takes,
    pub gives: Gives,

    /// What makes some part of the result unknown at plan.
    pub unknown_if: UnknownIf,
    /// What makes the result's keys, or its length, unknown at plan.
    pub keys_unknown_if: UnknownIf,
    /// Most functions promise a result that is not null, even while it is unknown.
    pub may_give_null: bool,

    pub non_empty: NonEmpty,
    pub members: Members,
    /// It makes one collection of all its arguments, as `concat` and `merge` do.
    pub joins_collections: bool,
    /// A choice in an argument is worth splitting on, since the call can then be worked out.
    pub splits_with_arguments: bool,
    pub reads_file: bool,
}

type Compute = fn(&Evaluation, &[Value]) -> Option<Value>;

/// When a call fails, beside the failures that `compute` finds.
#[derive(Clone, Copy, PartialEq)]
enum Fails {
    WithAnyArgument,
    /// It catches the failures of its arguments.
    OnlyByItself,
}

/// What a function surely needs of an argument that may be a splat.
#[derive(Clone, Copy, PartialEq)]
pub enum Takes {
    Unsure,
    List,
    /// It fails on a list of lists.
    ListOfStrings,
    /// It puts several lists side by side, so their elements should be alike.
    ListsOfOneKind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Gives {
    Unsure,
    List,
    Set,
    /// Its argument written out as text, as by `jsonencode`.
    Encoding,
}

#[derive(Clone, Copy)]
pub enum UnknownIf {
    /// Some part of some argument is unknown.
    AnyArgument,
    /// The keys of some argument are unknown. Unknown elements do no harm.
    KeysOfAnyArgument,
    FirstArgument,
    KeysOfFirstArgument,
    /// The function picks one element or one argument, and only that one counts.
    PickedValue,
    /// Some part of the first argument that works is unknown. So `try` makes a value that is
    /// partly unknown wholly so.
    FirstThatWorks,
    /// The result can be known despite unknown arguments, so nothing is sure.
    Unsure,
}

/// When the result has an element.
#[derive(Clone, Copy)]
pub enum NonEmpty {
    Unsure,
    IfAnyArgumentIs,
    /// It needs an element in an argument, but may drop it.
    OnlyIfAnyArgumentIs,
    IfEveryArgumentIs,
    IfFirstArgumentIs,
    IfArgumentIsPositive,
}

/// How the members of the result follow from those of the arguments.
#[derive(Clone, Copy)]
pub enum Members {
    Unsure,
    /// Those of every argument, under the same keys.
    Entries,
    /// Those of every argument, at new positions.
    Elements,
    /// Those of every argument, each as its own key.
    ElementsAsKeys,
    Keys,
    /// The first argument's elements as keys, with the second's as values.
    Zipped,
    /// Those of the first argument, where the fallbacks are empty, as in `try(var.a.list, [])`.
    OfFirstIfOthersAreEmpty,
    /// The elements of a map's lists as keys, each with the keys that it stood under.
    Transposed,
    Pairs,
    Flattened,
}
