//! What a rehearsal finds wrong.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::{Published, Rehearsal};
use crate::terraform::program::Node;
use crate::terraform::syntax::Span;
use crate::terraform::values::Failure;

pub struct Fault {
    /// The declaration that holds `span`.
    pub node: Node,
    pub span: Span,
    pub problem: Problem,
    /// Whether the expression is evaluated at all hangs on an unsure value.
    pub is_in_doubt: bool,
}

pub enum Problem {
    /// The expression cannot be evaluated.
    Fails(Box<Failure>),
    /// The expression has a value that its place does not take, as a list for `for_each`.
    Refused {
        /// Terraform's heading.
        title: &'static str,
        detail: String,
    },
    /// The variable is given a value that does not fit its type. The span is its header.
    Mistyped { detail: String },
    /// The variable is given a value, shown here, for which this `validation` is false.
    Invalid { value: String },
    /// This `precondition` is false.
    Unmet,
    /// The expression reads an output that another root does not have.
    NoSuchOutput { state: Arc<Published>, name: String },
}

impl Rehearsal<'_> {
    /// The first instance speaks for all, unless a later one is surely reached and it is not.
    pub(super) fn report(&self, fault: Fault) {
        match self.faults.borrow_mut().entry((fault.node, fault.span)) {
            Entry::Occupied(mut known) if known.get().is_in_doubt && !fault.is_in_doubt => {
                known.insert(fault);
            }
            Entry::Occupied(_) => {}
            Entry::Vacant(free) => drop(free.insert(fault)),
        }
    }
}
