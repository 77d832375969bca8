//! When a block exists, and when an expression is evaluated.
//!
//! A condition is a [`Value`] of `&&`, `||` and `!` over atoms. Different spellings of one test give one atom:
//! `x`, `x == literal`, `nonempty(x)`, `positive(x)`, `works(x)`, or any other term.

use super::config::{Config, Node};
use super::module::Repetition;
use super::site::Site;
use super::syntax::{FrameKind, Operator, Scope};
use super::term::{Question, Term, Value};

/// How many conditionals deep a test is carried into the branches of its operand.
const MAX_BRANCHING: u8 = 5;

impl Config {
    /// When the block has an instance, given that its module has one.
    pub fn has_instances(&self, node: Node) -> Value {
        match (self.item(node).repetition(), self.repeats(node)) {
            (Repetition::Count(_), Some(count)) => self.positive(count),
            (_, Some(collection)) => self.non_empty(collection),
            _ => self
                .item(node)
                .lifecycle("enabled")
                .map_or(Value::TRUE, |on| {
                    self.truth(self.value(&Site::new(node, on)))
                }),
        }
    }

    /// When the modules around a node have an instance.
    pub fn is_mounted(&self, node: Node) -> Value {
        self.call_of(self.mount(node)).map_or(Value::TRUE, |call| {
            self.answer(Question::Exists(call), || self.exists(call))
        })
    }

    /// When the block has an instance, and so have the modules around it.
    pub fn exists(&self, node: Node) -> Value {
        self.and(self.is_mounted(node), self.has_instances(node))
    }

    /// When an expression is evaluated, and its failure would count.
    pub fn when(&self, site: &Site) -> Value {
        let decides_instances = match self.item(site.node).repetition() {
            Repetition::Count(expr) | Repetition::ForEach(expr) => {
                expr.span.contains(site.expr.span)
            }
            Repetition::Single => false,
        };
        let block = if decides_instances {
            self.is_mounted(site.node)
        } else {
            self.exists(site.node)
        };
        self.and(block, self.guard(site.node, &site.scope))
    }

    /// What the tests and loops around an expression, within its block, demand.
    pub fn guard(&self, node: Node, scope: &Scope) -> Value {
        self.all(scope.frames().map(|frame| match frame.kind {
            FrameKind::Loop { collection, .. } | FrameKind::Dynamic { collection, .. } => {
                self.non_empty(self.evaluate(node, collection, &frame.outer))
            }
            FrameKind::Test { test, outcome } => {
                let test = self.truth(self.evaluate(node, test, &frame.outer));
                if outcome { test } else { self.not(test) }
            }
            FrameKind::Caught => Value::TRUE,
        }))
    }

    /// Whether a counted block never has more than one instance.
    pub fn has_at_most_one(&self, node: Node) -> bool {
        let is_counted = matches!(self.item(node).repetition(), Repetition::Count(_));
        is_counted
            && self
                .repeats(node)
                .is_some_and(|count| self.is_at_most_one(count, MAX_BRANCHING))
    }

    fn is_at_most_one(&self, count: Value, depth: u8) -> bool {
        let Some(depth) = depth.checked_sub(1) else {
            return false;
        };
        match &*self.term(count) {
            Term::Conditional(_, a, b) | Term::Binary(Operator::Mul, a, b) => {
                self.is_at_most_one(*a, depth) && self.is_at_most_one(*b, depth)
            }
            Term::Call(name, list) if &**name == "length" => {
                list.iter().all(|list| match *self.term(*list) {
                    Term::Instances(node) => self
                        .repeats(node)
                        .is_some_and(|count| self.is_at_most_one(count, depth)),
                    _ => false,
                })
            }
            _ => self.as_number(count).is_some_and(|count| count <= 1.0),
        }
    }

    /// A bool as a condition.
    pub fn truth(&self, value: Value) -> Value {
        if let Some(truth) = self.as_bool(value) {
            return Value::of(truth);
        }
        self.answer(Question::Truth(value), || match &*self.term(value) {
            Term::Not(inner) => self.not(self.truth(*inner)),
            Term::Conditional(test, then, otherwise) => {
                self.either(*test, self.truth(*then), self.truth(*otherwise))
            }
            Term::Binary(operator @ (Operator::And | Operator::Or), a, b) => {
                self.binary(*operator, self.truth(*a), self.truth(*b))
            }
            Term::Binary(Operator::Eq, a, b) if self.is_spelled_out(*b) => {
                self.equals(*a, *b, MAX_BRANCHING)
            }
            Term::Binary(Operator::Eq, a, b) if self.is_spelled_out(*a) => {
                self.equals(*b, *a, MAX_BRANCHING)
            }
            Term::Binary(operator, a, b) => self.comparison(*operator, *a, *b).unwrap_or(value),
            Term::Call(name, only) if &**name == "can" && only.len() == 1 => self.works(only[0]),
            _ => value,
        })
    }

    fn either(&self, test: Value, then: Value, otherwise: Value) -> Value {
        let test = self.truth(test);
        match (then, otherwise) {
            _ if then == otherwise => then,
            (Value::TRUE, _) => self.or(test, otherwise),
            (_, Value::TRUE) => self.or(self.not(test), then),
            _ => self.or(self.and(test, then), self.and(self.not(test), otherwise)),
        }
    }

    fn atom(&self, name: &str, subject: Value) -> Value {
        self.intern(Term::Call(name.into(), vec![subject]))
    }

    fn equals(&self, value: Value, literal: Value, depth: u8) -> Value {
        let is_length = matches!(&*self.term(value), Term::Call(name, _) if &**name == "length");
        let is_text = self.declared_type(value) == Some("string");
        match (&*self.term(value), &*self.term(literal)) {
            // A failed lookup fails the test too, so its outcome is no matter.
            (Term::Error, _) => Value::FALSE,
            (Term::Conditional(test, then, otherwise), _) if depth > 0 => self.either(
                *test,
                self.equals(*then, literal, depth - 1),
                self.equals(*otherwise, literal, depth - 1),
            ),
            (Term::Call(name, list), Term::Null) if &**name == "one" && list.len() == 1 => {
                self.not(self.non_empty(list[0]))
            }
            (_, Term::Bool(wanted)) if !is_text && !self.is_literal(value) => {
                if *wanted {
                    self.truth(value)
                } else {
                    self.not(self.truth(value))
                }
            }
            (_, Term::Number(0)) if is_length => self.not(self.positive(value)),
            (_, Term::Number(_))
                if self.as_position(literal) == Some(1)
                    && self.is_at_most_one(value, MAX_BRANCHING) =>
            {
                self.positive(value)
            }
            (_, Term::Tuple(_) | Term::Object(_)) if self.non_empty(literal) == Value::FALSE => {
                self.not(self.non_empty(value))
            }
            _ => self.binary(Operator::Eq, value, literal),
        }
    }

    /// `n > 0` and its other spellings.
    fn comparison(&self, operator: Operator, a: Value, b: Value) -> Option<Value> {
        match (self.as_position(a), operator, self.as_position(b)) {
            (_, Operator::Greater, Some(0)) | (_, Operator::GreaterEq, Some(1)) => {
                Some(self.positive(a))
            }
            (_, Operator::LessEq, Some(0)) | (_, Operator::Less, Some(1)) => {
                Some(self.not(self.positive(a)))
            }
            (Some(0), Operator::Less, _) | (Some(1), Operator::LessEq, _) => Some(self.positive(b)),
            (Some(0), Operator::GreaterEq, _) | (Some(1), Operator::Greater, _) => {
                Some(self.not(self.positive(b)))
            }
            _ => None,
        }
    }

    /// When a count is above zero.
    pub fn positive(&self, count: Value) -> Value {
        if let Some(number) = self.as_number(count) {
            return Value::of(number > 0.0);
        }
        let atom = self.atom("positive", count);
        self.answer(Question::Positive(count), || match &*self.term(count) {
            Term::Bool(_) | Term::String(_) => self.truth(count),
            Term::Conditional(test, then, otherwise) => {
                self.either(*test, self.positive(*then), self.positive(*otherwise))
            }
            Term::Binary(Operator::Mul, a, b) => self.and(self.positive(*a), self.positive(*b)),
            Term::Binary(Operator::Plus, a, b) => self.or(self.positive(*a), self.positive(*b)),
            Term::Call(name, parts) => match &**name {
                "length" => self.any(parts.iter().map(|part| self.non_empty(*part))),
                "max" | "signum" => self.any(parts.iter().map(|part| self.positive(*part))),
                "min" => self.all(parts.iter().map(|part| self.positive(*part))),
                _ => atom,
            },
            _ => atom,
        })
    }

    /// When a collection has an element.
    pub fn non_empty(&self, collection: Value) -> Value {
        let atom = || self.atom("nonempty", collection);
        let any = |parts: &[Value]| self.any(parts.iter().map(|part| self.non_empty(*part)));
        self.answer(Question::NonEmpty(collection), || {
            match &*self.term(collection) {
                Term::Null | Term::Error => Value::FALSE,
                Term::String(text) => Value::of(!text.is_empty()),
                Term::Tuple(elements) => Value::of(!elements.is_empty()),
                Term::Object(entries) => Value::of(!entries.is_empty()),
                Term::Instances(node) => self.has_instances(*node),
                Term::Conditional(test, then, otherwise) => {
                    self.either(*test, self.non_empty(*then), self.non_empty(*otherwise))
                }
                Term::For(each) => {
                    let source = self.collection_of(each.variable);
                    let passes = |member: &super::term::Member| {
                        self.and(
                            member.when,
                            self.truth(self.at_element(
                                each.filter,
                                each.variable,
                                member.key,
                                member.value,
                            )),
                        )
                    };
                    if !self.varies_with(each.filter, each.variable) {
                        self.and(self.non_empty(source), self.truth(each.filter))
                    } else {
                        // What is left of the filter speaks of "some element", by the key of the underlying collection.
                        self.any(self.members(source).iter().map(passes))
                    }
                }
                Term::Call(name, parts) => match &**name {
                    "toset" | "tolist" | "keys" | "values" | "distinct" | "sort" | "reverse" => {
                        any(parts)
                    }
                    "concat" | "merge" | "setunion" | "coalescelist" => any(parts),
                    "zipmap" => any(&parts[..parts.len().min(1)]),
                    "range" if parts.len() == 1 => self.positive(parts[0]),
                    "compact" | "flatten" | "merge..." | "concat..." => {
                        self.and(any(parts), atom())
                    }
                    "setproduct" => self.all(parts.iter().map(|part| self.non_empty(*part))),
                    _ => atom(),
                },
                _ if self.declared_type(collection) == Some("string") => {
                    self.not(self.binary(Operator::Eq, collection, self.string("")))
                }
                _ => atom(),
            }
        })
    }

    /// When evaluating a value does not fail.
    pub fn works(&self, value: Value) -> Value {
        let (base, keys) = self.split_path(value);
        match *self.term(base) {
            Term::Error => Value::FALSE,
            Term::Instance(node, key) => {
                let is_first = key == Value::NULL || self.as_position(key) == Some(0);
                let instance = if is_first {
                    self.has_instances(node)
                } else {
                    self.atom("works", base)
                };
                if keys.len() > 1 {
                    self.and(instance, self.atom("works", value))
                } else {
                    instance
                }
            }
            Term::Conditional(test, then, otherwise)
                if keys.is_empty() && [then, otherwise].contains(&Value::ERROR) =>
            {
                self.either(test, self.works(then), self.works(otherwise))
            }
            _ if self.call("can", vec![value]) == Value::TRUE => Value::TRUE,
            _ => self.atom("works", value),
        }
    }
}
