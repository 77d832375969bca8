//! Questions about the form of a value.

use rustc_hash::FxHashSet;

use super::{Term, Value};
use crate::terraform::config::{Config, Node};
use crate::terraform::module::Repetition;

/// An attribute of a resource, or an output of an opaque module.
#[derive(Clone, Debug, PartialEq)]
pub struct Read {
    pub node: Node,
    /// The instance's key.
    pub key: Value,
    /// Dotted, without indexes. Empty for the whole object.
    pub path: String,
}

impl Config {
    /// A string, number or bool, as text.
    pub fn as_text(&self, value: Value) -> Option<String> {
        match &*self.term(value) {
            Term::String(text) => Some(text.to_string()),
            Term::Number(bits) => Some(f64::from_bits(*bits).to_string()),
            Term::Bool(truth) => Some(truth.to_string()),
            _ => None,
        }
    }

    pub fn as_number(&self, value: Value) -> Option<f64> {
        match &*self.term(value) {
            Term::Number(bits) => Some(f64::from_bits(*bits)),
            Term::String(text) => text.parse().ok().filter(|number: &f64| number.is_finite()),
            _ => None,
        }
    }

    pub fn as_position(&self, value: Value) -> Option<usize> {
        self.as_number(value)
            .filter(|number| *number >= 0.0 && number.fract() == 0.0)
            .map(|number| number as usize)
    }

    pub fn as_bool(&self, value: Value) -> Option<bool> {
        match &*self.term(value) {
            Term::Bool(truth) => Some(*truth),
            Term::String(text) => text.parse().ok(),
            _ => None,
        }
    }

    pub fn is_literal(&self, value: Value) -> bool {
        matches!(
            *self.term(value),
            Term::Null | Term::Bool(_) | Term::Number(_) | Term::String(_)
        )
    }

    /// A literal, or a list or an object that is written out, whatever its elements.
    pub fn is_spelled_out(&self, value: Value) -> bool {
        self.is_literal(value)
            || matches!(
                *self.term(value),
                Term::Tuple(_) | Term::Object(_) | Term::Error
            )
    }

    /// The collection of a [`Term::Key`].
    pub fn collection_of(&self, key: Value) -> Value {
        match *self.term(key) {
            Term::Key { collection, .. } => collection,
            _ => key,
        }
    }

    pub fn is_key_of(&self, key: Value, collection: Value) -> bool {
        key != collection && self.collection_of(key) == collection
    }

    /// Keys and values in the order of iteration, if the collection is written out.
    pub fn literal_entries(&self, collection: Value) -> Option<Vec<(Value, Value)>> {
        let mut entries = match &*self.term(collection) {
            Term::Tuple(elements) => {
                return Some(
                    (0..)
                        .map(|n| self.number(f64::from(n)))
                        .zip(elements.clone())
                        .collect(),
                );
            }
            Term::Object(entries) => entries.clone(),
            Term::Call(name, list) if &**name == "toset" => match &*self.term(*list.first()?) {
                Term::Tuple(elements)
                    if elements.iter().all(|element| self.is_literal(*element)) =>
                {
                    elements
                        .iter()
                        .map(|element| (*element, *element))
                        .collect()
                }
                _ => return None,
            },
            _ => return None,
        };
        entries.sort_by_cached_key(|(key, _)| self.as_text(*key));
        entries.dedup();
        Some(entries)
    }

    pub fn is_set(&self, value: Value) -> bool {
        match &*self.term(value) {
            Term::Call(name, _) => {
                matches!(
                    &**name,
                    "toset" | "setunion" | "setsubtract" | "setintersection" | "fileset"
                )
            }
            _ => self.declared_type(value) == Some("set"),
        }
    }

    /// Whether its keys are surely positions.
    pub fn is_list(&self, value: Value) -> bool {
        const MAKE_LISTS: [&str; 13] = [
            "concat",
            "flatten",
            "compact",
            "distinct",
            "sort",
            "keys",
            "values",
            "split",
            "slice",
            "range",
            "tolist",
            "formatlist",
            "coalescelist",
        ];
        match &*self.term(value) {
            Term::Tuple(_) => true,
            Term::For(each) => each.key.is_none(),
            Term::Instances(node) => matches!(self.item(*node).repetition(), Repetition::Count(_)),
            Term::Call(name, _) => MAKE_LISTS.contains(&&**name),
            _ => matches!(self.declared_type(value), Some("list" | "tuple")),
        }
    }

    /// What a chain of attributes and indexes starts from, and its keys in order.
    pub fn split_path(&self, mut value: Value) -> (Value, Vec<Value>) {
        let mut keys = Vec::new();
        while let Term::Index(base, key) = *self.term(value) {
            keys.push(key);
            value = base;
        }
        keys.reverse();
        (value, keys)
    }

    /// The value as one attribute of one block, if that is all it is.
    pub fn as_read(&self, value: Value) -> Option<Read> {
        let (base, keys) = self.split_path(value);
        let Term::Instance(node, key) = *self.term(base) else {
            return None;
        };
        let names = keys
            .iter()
            .filter(|key| self.as_number(**key).is_none())
            .filter_map(|key| self.as_text(*key));
        Some(Read {
            node,
            key,
            path: names.collect::<Vec<_>>().join("."),
        })
    }

    /// Visits each distinct part of a value once, and goes into those for which `visit` is true.
    pub fn explore(&self, value: Value, mut visit: impl FnMut(Value, &Term) -> bool) {
        let (mut seen, mut stack) = (FxHashSet::default(), vec![value]);
        while let Some(value) = stack.pop() {
            let term = self.term(value);
            if seen.insert(value) && visit(value, &term) {
                stack.extend(term.children().into_iter().rev());
            }
        }
    }

    /// Every attribute that a value is computed from, through locals, variables and outputs.
    pub fn reads(&self, value: Value) -> Vec<Read> {
        let mut reads = Vec::new();
        self.explore(value, |part, _| {
            let read = self
                .mentions_block(part)
                .then(|| self.as_read(part))
                .flatten();
            let goes_on = read.is_none() && self.mentions_block(part);
            reads.extend(read);
            goes_on
        });
        reads
    }
}
