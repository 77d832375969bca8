//! From values to conditions, so that all spellings of one test give the same atom.
//!
//! An atom is `x == literal`, a [`Predicate`] on a value, or any other value taken as a bool.

use super::Evaluation;
use super::functions::{self, NonEmpty};
use crate::terraform::module::Type;
use crate::terraform::syntax::Operator;
use crate::terraform::terms::{Condition, Function, Loop, Predicate, Term, Value};

impl Evaluation<'_> {
    /// When a bool is true.
    pub fn truth(&self, value: Value) -> Condition {
        let terms = self.terms;
        if let Some(truth) = terms.as_bool(value) {
            return truth.into();
        }
        let as_atom = Condition::normal(value);
        let normalise = || match terms.term(value) {
            Term::Failure(_) => Condition::normal(Value::FAILING_TEST),
            Term::Not(inner) => terms.not(self.truth(*inner)),
            Term::Binary(Operator::And, a, b) => terms.and(self.truth(*a), self.truth(*b)),
            Term::Binary(Operator::Or, a, b) => terms.or(self.truth(*a), self.truth(*b)),
            Term::Binary(Operator::Eq, a, b) if terms.is_spelled_out(*b) => self.equals(*a, *b),
            Term::Binary(Operator::Eq, a, b) if terms.is_spelled_out(*a) => self.equals(*b, *a),
            Term::Binary(operator, a, b) => self
                .comparison_with_zero(*operator, *a, *b)
                .unwrap_or(as_atom),
            Term::Conditional(test, then, otherwise) => {
                self.by_branch(*test, self.truth(*then), self.truth(*otherwise))
            }
            Term::Call(Function::Can, arguments) if arguments.len() == 1 => {
                self.works(arguments[0])
            }
            _ => as_atom,
        };
        self.answers
            .truth
            .answer(value, &self.nesting, normalise)
            .unwrap_or(as_atom)
    }

    /// The condition of a conditional, from those of its two branches.
    pub fn by_branch(&self, test: Value, then: Condition, otherwise: Condition) -> Condition {
        self.terms.either(self.truth(test), then, otherwise)
    }

    /// A condition after a substitution, which can leave tests that are no longer in normal form.
    pub fn condition_at(
        &self,
        condition: Condition,
        substitute: impl FnOnce(Value) -> Value,
    ) -> Condition {
        match substitute(condition.as_value()) {
            unchanged if unchanged == condition.as_value() => condition,
            changed => self.truth(changed),
        }
    }

    /// When a value is null.
    pub fn is_null(&self, value: Value) -> Condition {
        self.truth(self.binary(Operator::Eq, value, Value::NULL))
    }

    fn atom(&self, predicate: Predicate, tested: Value) -> Condition {
        Condition::normal(self.terms.intern(Term::Test(predicate, tested)))
    }

    /// When a value equals one that is spelled out.
    fn equals(&self, value: Value, wanted: Value) -> Condition {
        let terms = self.terms;
        let as_atom = || Condition::normal(self.binary(Operator::Eq, value, wanted));
        let may_be_bool =
            || !terms.is_literal(value) && !matches!(self.declared_type(value), Some(Type::String));
        let normalise = || match (terms.term(value), terms.term(wanted)) {
            // The test itself fails then, so its outcome does not matter.
            (Term::Failure(_), _) => Condition::NEVER,
            (Term::Conditional(test, then, otherwise), _) => self.by_branch(
                *test,
                self.equals(*then, wanted),
                self.equals(*otherwise, wanted),
            ),
            (Term::Call(Function::One, list), Term::Null) if list.len() == 1 => {
                terms.not(self.non_empty(list[0]))
            }
            (_, Term::Bool(true)) if may_be_bool() => self.truth(value),
            (_, Term::Bool(false)) if may_be_bool() => terms.not(self.truth(value)),
            (Term::Call(Function::Length, _), Term::Number(_))
                if terms.as_position(wanted) == Some(0) =>
            {
                terms.not(self.positive(value))
            }
            (_, Term::Number(_))
                if terms.as_position(wanted) == Some(1) && self.is_at_most_one(value) =>
            {
                self.positive(value)
            }
            (_, Term::Tuple(_) | Term::Object(_)) if self.non_empty(wanted) == Condition::NEVER => {
                terms.not(self.non_empty(value))
            }
            _ => as_atom(),
        };
        self.answers
            .equals
            .answer((value, wanted), &self.nesting, normalise)
            .unwrap_or_else(as_atom)
    }

    /// `n > 0`, `n >= 1`, `0 < n` and their opposites.
    fn comparison_with_zero(&self, operator: Operator, a: Value, b: Value) -> Option<Condition> {
        let terms = self.terms;
        match (terms.as_position(a), operator, terms.as_position(b)) {
            (_, Operator::Greater, Some(0)) | (_, Operator::GreaterEq, Some(1)) => {
                Some(self.positive(a))
            }
            (_, Operator::LessEq, Some(0)) | (_, Operator::Less, Some(1)) => {
                Some(terms.not(self.positive(a)))
            }
            (Some(0), Operator::Less, _) | (Some(1), Operator::LessEq, _) => Some(self.positive(b)),
            (Some(0), Operator::GreaterEq, _) | (Some(1), Operator::Greater, _) => {
                Some(terms.not(self.positive(b)))
            }
            _ => None,
        }
    }

    /// When a count is above zero. Counts are taken never to be negative.
    pub(super) fn positive(&self, count: Value) -> Condition {
        let terms = self.terms;
        if let Some(number) = terms.as_number(count) {
            return (number > 0.0).into();
        }
        let as_atom = || self.atom(Predicate::Positive, count);
        let each_positive = |numbers: &[Value]| {
            numbers
                .iter()
                .map(|number| self.positive(*number))
                .collect::<Vec<_>>()
        };
        let normalise = || match terms.term(count) {
            // Terraform 0.11 takes a bool for a count.
            Term::Bool(_) | Term::String(_) => self.truth(count),
            Term::Conditional(test, then, otherwise) => {
                self.by_branch(*test, self.positive(*then), self.positive(*otherwise))
            }
            Term::Binary(Operator::Mul, a, b) => terms.and(self.positive(*a), self.positive(*b)),
            Term::Binary(Operator::Plus, a, b) => terms.or(self.positive(*a), self.positive(*b)),
            Term::Call(Function::Length, collection) => self.any_non_empty(collection),
            Term::Call(Function::Max | Function::Signum, numbers) => {
                terms.any(each_positive(numbers))
            }
            Term::Call(Function::Min, numbers) => terms.all(each_positive(numbers)),
            _ => as_atom(),
        };
        self.answers
            .positive
            .answer(count, &self.nesting, normalise)
            .unwrap_or_else(as_atom)
    }

    /// When a collection has an element, or a string a character.
    pub fn non_empty(&self, collection: Value) -> Condition {
        let terms = self.terms;
        let as_atom = || self.atom(Predicate::NonEmpty, collection);
        let normalise = || match terms.term(collection) {
            Term::Null | Term::Failure(_) => Condition::NEVER,
            Term::String(text) => (!text.is_empty()).into(),
            Term::Tuple(elements) => (!elements.is_empty()).into(),
            Term::Object(entries) => (!entries.is_empty()).into(),
            Term::Instances(block) => self.has_instances(self.node(*block)),
            Term::Conditional(test, then, otherwise) => {
                self.by_branch(*test, self.non_empty(*then), self.non_empty(*otherwise))
            }
            Term::For(each) => self.some_element_passes(each),
            Term::Call(function, arguments) => {
                match (functions::row(function).non_empty, arguments.as_slice()) {
                    (NonEmpty::IfAnyArgumentIs, _) => self.any_non_empty(arguments),
                    (NonEmpty::OnlyIfAnyArgumentIs, _) => {
                        terms.and(self.any_non_empty(arguments), as_atom())
                    }
                    (NonEmpty::IfEveryArgumentIs, _) => {
                        terms.all(arguments.iter().map(|list| self.non_empty(*list)))
                    }
                    (NonEmpty::IfFirstArgumentIs, [first, ..]) => self.non_empty(*first),
                    (NonEmpty::IfArgumentIsPositive, [count]) => self.positive(*count),
                    _ => as_atom(),
                }
            }
            Term::SpreadCall(function, arguments) if functions::row(function).joins_collections => {
                terms.and(self.any_non_empty(arguments), as_atom())
            }
            _ if matches!(self.declared_type(collection), Some(Type::String)) => {
                terms.not(self.equals(collection, terms.string("")))
            }
            _ => as_atom(),
        };
        self.answers
            .non_empty
            .answer(collection, &self.nesting, normalise)
            .unwrap_or_else(as_atom)
    }

    fn any_non_empty(&self, collections: &[Value]) -> Condition {
        self.terms.any(
            collections
                .iter()
                .map(|collection| self.non_empty(*collection)),
        )
    }

    /// When some element passes a loop's filter. For a collection that is not written out, the
    /// result still varies with its key, and is to be read as "for some key".
    fn some_element_passes(&self, each: &Loop) -> Condition {
        let terms = self.terms;
        let source = terms.collection_of(each.variable);
        if !terms.varies_with(each.filter, each.variable) {
            return terms.and(self.non_empty(source), self.truth(each.filter));
        }
        terms.any(self.members(source).into_iter().map(|member| {
            let passes = self.truth(self.at_member(each.filter, each.variable, member));
            terms.and(member.when, passes)
        }))
    }

    /// When evaluating a value does not fail.
    pub fn works(&self, value: Value) -> Condition {
        let terms = self.terms;
        let (base, keys) = terms.split_keys(value);
        match *terms.term(base) {
            Term::Failure(_) => Condition::NEVER,
            Term::Instance(block, key) => {
                let is_first = key == Value::NULL || terms.as_position(key) == Some(0);
                let instance_exists = if is_first {
                    self.has_instances(self.node(block))
                } else {
                    self.atom(Predicate::Works, base)
                };
                // An instance has all its attributes, but what lies within one may be absent.
                if keys.len() > 1 {
                    terms.and(instance_exists, self.atom(Predicate::Works, value))
                } else {
                    instance_exists
                }
            }
            Term::Conditional(test, then, otherwise)
                if keys.is_empty() && (then.fails() || otherwise.fails()) =>
            {
                self.by_branch(test, self.works(then), self.works(otherwise))
            }
            _ if self.plainly_works(value) == Some(true) => Condition::ALWAYS,
            _ => self.atom(Predicate::Works, value),
        }
    }

    /// Whether a value works, where its form alone tells.
    pub(super) fn plainly_works(&self, value: Value) -> Option<bool> {
        match *self.terms.term(value) {
            Term::Failure(_) => Some(false),
            Term::Input(_) | Term::Key { .. } => Some(true),
            Term::Index(base, key) if self.terms.is_key_of(key, base) => Some(true),
            _ if self.terms.is_spelled_out(value) => Some(true),
            _ => None,
        }
    }
}
