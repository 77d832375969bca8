//! Conditions: `&&`, `||` and `!` over atoms.

use super::{Predicate, Term, Terms, Value};
use crate::terraform::syntax::Operator;

/// Says for which inputs something is so, such as that a block has an instance.
///
/// Unlike a bool [`Value`], it is in normal form: all spellings of one test give the same *atom*.
/// `length(x) > 0`, `length(x) != 0` and `x != []` all become the atom "`x` is not empty". The
/// solver can therefore treat atoms as independent. `Evaluation::truth` makes a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Condition(Value);

impl Condition {
    pub const NEVER: Self = Self(Value::FALSE);
    pub const ALWAYS: Self = Self(Value::TRUE);

    /// The caller vouches that the value is in normal form.
    pub(in crate::terraform) fn normal(value: Value) -> Self {
        Self(value)
    }

    pub(in crate::terraform) fn as_value(self) -> Value {
        self.0
    }
}

impl From<bool> for Condition {
    fn from(truth: bool) -> Self {
        Self(truth.into())
    }
}

impl Terms {
    pub fn not(&self, condition: Condition) -> Condition {
        Condition(self.negate(condition.0))
    }

    pub fn and(&self, a: Condition, b: Condition) -> Condition {
        Condition(self.binary(Operator::And, a.0, b.0))
    }

    pub fn or(&self, a: Condition, b: Condition) -> Condition {
        Condition(self.binary(Operator::Or, a.0, b.0))
    }

    pub fn all(&self, conditions: impl IntoIterator<Item = Condition>) -> Condition {
        let values: Vec<Value> = conditions.into_iter().map(Condition::as_value).collect();
        Condition(self.join_with(Operator::And, &values))
    }

    pub fn any(&self, conditions: impl IntoIterator<Item = Condition>) -> Condition {
        let values: Vec<Value> = conditions.into_iter().map(Condition::as_value).collect();
        Condition(self.join_with(Operator::Or, &values))
    }

    /// `then` where the test holds, and `otherwise` where it does not.
    pub fn either(&self, test: Condition, then: Condition, otherwise: Condition) -> Condition {
        if then == otherwise {
            then
        } else if then == Condition::ALWAYS {
            self.or(test, otherwise)
        } else if otherwise == Condition::ALWAYS {
            self.or(self.not(test), then)
        } else {
            self.or(self.and(test, then), self.and(self.not(test), otherwise))
        }
    }

    /// The distinct atoms of a condition, each as the value that it tests.
    pub fn atoms(&self, condition: Condition) -> Vec<Value> {
        let mut atoms = Vec::new();
        self.explore(condition.0, |part, term| match term {
            Term::Not(_) | Term::Binary(Operator::And | Operator::Or, ..) => true,
            Term::Bool(_) => false,
            _ => {
                atoms.push(part);
                false
            }
        });
        atoms
    }

    /// The value that an atom needs to be true, above zero or not empty.
    pub fn tested_by(&self, atom: Value) -> Value {
        match *self.term(atom) {
            Term::Test(Predicate::NonEmpty | Predicate::Positive, tested) => tested,
            _ => atom,
        }
    }
}
