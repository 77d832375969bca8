//! Constructors that simplify, and substitution, which rebuilds through them.

use rustc_hash::FxHashMap;

use super::{Loop, MAX_WIDTH, Term, Value};
use crate::terraform::config::Config;
use crate::terraform::syntax::Operator;

impl Config {
    pub fn string(&self, text: &str) -> Value {
        self.intern(Term::String(text.into()))
    }

    pub fn number(&self, number: f64) -> Value {
        self.intern(Term::Number((number + 0.0).to_bits()))
    }

    pub fn tuple(&self, elements: Vec<Value>) -> Value {
        if elements.contains(&Value::ERROR) {
            Value::ERROR
        } else {
            self.intern(Term::Tuple(elements))
        }
    }

    pub fn opaque_value(&self, name: &str) -> Value {
        self.intern(Term::Opaque(name.into()))
    }

    /// Of two equal keys, the later wins.
    pub fn object(&self, entries: Vec<(Value, Value)>) -> Value {
        let literal = entries
            .iter()
            .rev()
            .map(|(key, value)| Some((self.literal_key(*key)?, *value)));
        let Some(mut literal) = literal.collect::<Option<Vec<_>>>() else {
            let (keys, values) = entries.into_iter().unzip();
            return self.intern(Term::Call(
                "zipmap".into(),
                vec![self.tuple(keys), self.tuple(values)],
            ));
        };
        literal.sort_by_key(|(key, _)| *key);
        literal.dedup_by_key(|(key, _)| *key);
        self.intern(Term::Object(literal))
    }

    /// A literal as the string that Terraform makes of it.
    pub fn literal_key(&self, value: Value) -> Option<Value> {
        match &*self.term(value) {
            Term::String(_) => Some(value),
            _ => self.as_text(value).map(|text| self.string(&text)),
        }
    }

    pub fn template(&self, parts: impl IntoIterator<Item = Value>) -> Value {
        const MAX_TEXT: usize = 4096;
        let (mut joined, mut text) = (Vec::new(), String::new());
        for part in parts {
            let term = self.term(part);
            let inner = match &*term {
                Term::Error => return Value::ERROR,
                Term::Template(inner) if joined.len() + inner.len() <= MAX_WIDTH => {
                    inner.as_slice()
                }
                _ => std::slice::from_ref(&part),
            };
            for piece in inner {
                match self.as_text(*piece) {
                    Some(more) if text.len() + more.len() <= MAX_TEXT => text.push_str(&more),
                    _ => {
                        joined.extend(
                            (!text.is_empty()).then(|| self.string(&std::mem::take(&mut text))),
                        );
                        joined.push(*piece);
                    }
                }
            }
        }
        joined.extend((!text.is_empty() || joined.is_empty()).then(|| self.string(&text)));
        if joined.len() == 1 {
            joined[0]
        } else {
            self.intern(Term::Template(joined))
        }
    }

    pub fn attribute(&self, object: Value, name: &str) -> Value {
        self.index(object, self.string(name))
    }

    pub fn index(&self, base: Value, key: Value) -> Value {
        let is_own_key =
            matches!(*self.term(key), Term::Key { collection, .. } if collection == base);
        let found = match &*self.term(base) {
            _ if key == Value::ERROR => Some(Value::ERROR),
            Term::Instances(node) => Some(self.intern(Term::Instance(*node, key))),
            _ if is_own_key => self.is_set(base).then_some(key),
            Term::Null
            | Term::Error
            | Term::Bool(_)
            | Term::Number(_)
            | Term::String(_)
            | Term::Template(_) => Some(Value::ERROR),
            Term::Tuple(elements) => self.literal_key(key).map(|_| {
                self.as_position(key)
                    .and_then(|position| elements.get(position).copied())
                    .unwrap_or(Value::ERROR)
            }),
            Term::Object(entries) => self.literal_key(key).map(|key| {
                entries
                    .binary_search_by_key(&key, |(key, _)| *key)
                    .map_or(Value::ERROR, |at| entries[at].1)
            }),
            Term::Instance(node, instance) => self
                .as_text(key)
                .and_then(|name| self.output(*node, *instance, &name)),
            // Not between two computed branches, which could share their parts and double the work at each level.
            Term::Conditional(test, then, otherwise)
                if [then, otherwise]
                    .iter()
                    .any(|side| self.is_spelled_out(**side)) =>
            {
                Some(self.conditional(*test, self.index(*then, key), self.index(*otherwise, key)))
            }
            Term::For(each) => self.index_loop(each, key),
            Term::Call(name, maps) if &**name == "merge" && self.literal_key(key).is_some() => {
                self.index_merge(maps, key)
            }
            _ => None,
        };
        found.unwrap_or_else(|| self.intern(Term::Index(base, key)))
    }

    /// Where a `for` keeps its collection's keys, its element is its body at that key.
    fn index_loop(&self, each: &Loop, key: Value) -> Option<Value> {
        let is_over_list = self.is_list(self.collection_of(each.variable));
        let keeps_keys = match each.key {
            Some(new_key) => new_key == each.variable && !each.groups && !is_over_list,
            None => each.filter == Value::TRUE && is_over_list,
        };
        // With a literal key the lookup may fail, and the body would hide that from `try`.
        (keeps_keys && !self.is_literal(key))
            .then(|| self.substitute(each.value, &[(each.variable, key)]))
    }

    /// The last map that is sure to have the key hides those before it.
    fn index_merge(&self, maps: &[Value], key: Value) -> Option<Value> {
        let is_object = |map: &Value| matches!(*self.term(*map), Term::Object(_));
        maps.iter()
            .rev()
            .take_while(|map| is_object(map))
            .map(|map| self.index(*map, key))
            .find(|v| *v != Value::ERROR)
    }

    pub fn key_of(&self, collection: Value, depth: u8) -> Value {
        self.intern(Term::Key { collection, depth })
    }

    /// Unrolls a loop over a literal collection, if its filter can be decided.
    pub fn for_loop(&self, each: Loop) -> Value {
        let collection = self.collection_of(each.variable);
        if collection == Value::ERROR {
            return Value::ERROR;
        }
        let unroll = || {
            let mut results = Vec::new();
            for (key, value) in self
                .literal_entries(collection)
                .filter(|entries| entries.len() <= MAX_WIDTH)?
            {
                let at = |part| self.at_element(part, each.variable, Some(key), value);
                match at(each.filter) {
                    Value::TRUE => results.push((each.key.map_or(Value::NULL, at), at(each.value))),
                    Value::FALSE => {}
                    _ => return None,
                }
            }
            match each.key {
                None => Some(self.tuple(results.into_iter().map(|(_, value)| value).collect())),
                Some(_) => (!each.groups || results.is_empty()).then(|| self.object(results)),
            }
        };
        unroll().unwrap_or_else(|| self.intern(Term::For(each)))
    }

    /// A value that varies with `variable`, at one element of its collection.
    pub fn at_element(
        &self,
        value: Value,
        variable: Value,
        key: Option<Value>,
        element: Value,
    ) -> Value {
        if !self.varies_with(value, variable) {
            return value;
        }
        let collection = self.collection_of(variable);
        let key = key.unwrap_or_else(|| {
            self.intern(Term::Call("position".into(), vec![collection, element]))
        });
        let question = [value, variable, key, element];
        if let Some(known) = self.terms.at_elements.borrow().get(&question) {
            return *known;
        }
        let result = self.substitute(
            value,
            &[(variable, key), (self.index(collection, variable), element)],
        );
        self.terms.at_elements.borrow_mut().insert(question, result);
        result
    }

    pub fn not(&self, value: Value) -> Value {
        match &*self.term(value) {
            Term::Error => Value::ERROR,
            Term::Not(inner) => *inner,
            _ => self
                .as_bool(value)
                .map_or_else(|| self.intern(Term::Not(value)), |truth| Value::of(!truth)),
        }
    }

    pub fn and(&self, a: Value, b: Value) -> Value {
        self.binary(Operator::And, a, b)
    }

    pub fn or(&self, a: Value, b: Value) -> Value {
        self.binary(Operator::Or, a, b)
    }

    pub fn all(&self, conditions: impl IntoIterator<Item = Value>) -> Value {
        self.balanced(Operator::And, &conditions.into_iter().collect::<Vec<_>>())
    }

    pub fn any(&self, conditions: impl IntoIterator<Item = Value>) -> Value {
        self.balanced(Operator::Or, &conditions.into_iter().collect::<Vec<_>>())
    }

    fn balanced(&self, operator: Operator, conditions: &[Value]) -> Value {
        match conditions {
            [] => Value::of(operator == Operator::And),
            [only] => *only,
            _ => {
                let (left, right) = conditions.split_at(conditions.len() / 2);
                self.binary(
                    operator,
                    self.balanced(operator, left),
                    self.balanced(operator, right),
                )
            }
        }
    }

    pub fn binary(&self, operator: Operator, a: Value, b: Value) -> Value {
        let arithmetic = || {
            let (a, b) = (self.as_number(a)?, self.as_number(b)?);
            Some(match operator {
                Operator::Less => Value::of(a < b),
                Operator::LessEq => Value::of(a <= b),
                Operator::Greater => Value::of(a > b),
                Operator::GreaterEq => Value::of(a >= b),
                Operator::Plus => self.number(a + b),
                Operator::Minus => self.number(a - b),
                Operator::Mul => self.number(a * b),
                Operator::Div if b != 0.0 => self.number(a / b),
                Operator::Mod if b != 0.0 => self.number(a % b),
                _ => return None,
            })
        };
        let folded = match operator {
            Operator::And | Operator::Or => {
                let decisive = operator == Operator::Or;
                match (self.as_bool(a), self.as_bool(b)) {
                    (Some(side), _) | (_, Some(side)) if side == decisive => {
                        Some(Value::of(decisive))
                    }
                    (Some(_), Some(_)) => Some(Value::of(!decisive)),
                    (Some(_), _) => Some(b),
                    (_, Some(_)) => Some(a),
                    _ => (a == b).then_some(a),
                }
            }
            _ if a == Value::ERROR || b == Value::ERROR => Some(Value::ERROR),
            Operator::NotEq => Some(self.not(self.binary(Operator::Eq, a, b))),
            Operator::Eq => self.decide_equality(a, b).map(Value::of),
            _ => arithmetic(),
        };
        folded.unwrap_or_else(|| {
            // A literal goes on the right, so that both spellings of a comparison are one term.
            let rank = |side: Value| (self.is_literal(side), self.is_spelled_out(side), side);
            let swaps = operator == Operator::Eq && rank(a) > rank(b);
            self.intern(if swaps {
                Term::Binary(operator, b, a)
            } else {
                Term::Binary(operator, a, b)
            })
        })
    }

    fn decide_equality(&self, a: Value, b: Value) -> Option<bool> {
        if self.is_literal(a) && self.is_literal(b) {
            // Terraform 0.11 has no booleans of its own, so that `true` and `"true"` may be equal there.
            return (a == b || self.as_text(a) != self.as_text(b)).then_some(a == b);
        }
        [(a, b), (b, a)]
            .into_iter()
            .find_map(|(literal, other)| match &*self.term(other) {
                Term::Template(parts)
                    if self.as_text(literal).is_some_and(|text| text.is_empty()) =>
                {
                    parts
                        .iter()
                        .any(|part| self.is_literal(*part))
                        .then_some(false)
                }
                Term::Template(_)
                | Term::Tuple(_)
                | Term::Object(_)
                | Term::For(_)
                | Term::Instance(..)
                | Term::Instances(_) => (literal == Value::NULL).then_some(false),
                Term::Input(variable) => {
                    (literal == Value::NULL && !self.is_nullable(*variable)).then_some(false)
                }
                _ => None,
            })
    }

    pub fn conditional(&self, test: Value, then: Value, otherwise: Value) -> Value {
        match (self.as_bool(test), &*self.term(test)) {
            (Some(true), _) => then,
            (Some(false), _) => otherwise,
            (_, Term::Error) => Value::ERROR,
            (_, Term::Not(inner)) => self.conditional(*inner, otherwise, then),
            _ if then == otherwise && !self.mentions_block(test) => then,
            _ => self.intern(Term::Conditional(test, then, otherwise)),
        }
    }

    /// Replaces terms that vary with the first pair's key. Later pairs win.
    pub fn substitute(&self, value: Value, pairs: &[(Value, Value)]) -> Value {
        if !self.varies_with(value, pairs[0].0) {
            return value;
        }
        self.replace_parts(
            value,
            &|part| self.varies_with(part, pairs[0].0),
            &mut pairs.iter().copied().collect(),
        )
    }

    /// Rebuilds the parts of a value that `may_change`, starting from the replacements in `done`.
    fn replace_parts(
        &self,
        value: Value,
        may_change: &dyn Fn(Value) -> bool,
        done: &mut FxHashMap<Value, Value>,
    ) -> Value {
        if let Some(result) = done.get(&value) {
            return *result;
        } else if !may_change(value) {
            return value;
        }
        let result = self.rebuild(value, &mut |part| {
            self.replace_parts(part, may_change, done)
        });
        done.insert(value, result);
        result
    }

    /// The same kind of term over other parts.
    pub fn rebuild(&self, value: Value, new: &mut dyn FnMut(Value) -> Value) -> Value {
        match &*self.term(value) {
            Term::Template(parts) => {
                self.template(parts.iter().map(|part| new(*part)).collect::<Vec<_>>())
            }
            Term::Tuple(parts) => self.tuple(parts.iter().map(|part| new(*part)).collect()),
            Term::Call(name, parts) => {
                self.call(name, parts.iter().map(|part| new(*part)).collect())
            }
            Term::Object(entries) => self.intern(Term::Object(
                entries.iter().map(|(k, v)| (*k, new(*v))).collect(),
            )),
            Term::Instance(node, key) => self.intern(Term::Instance(*node, new(*key))),
            Term::Index(base, key) => self.index(new(*base), new(*key)),
            Term::Key { collection, depth } => self.key_of(new(*collection), *depth),
            Term::Not(inner) => self.not(new(*inner)),
            Term::Binary(operator, a, b) => self.binary(*operator, new(*a), new(*b)),
            Term::Conditional(test, then, otherwise) => match new(*test) {
                Value::TRUE => new(*then),
                Value::FALSE => new(*otherwise),
                test => self.conditional(test, new(*then), new(*otherwise)),
            },
            Term::For(each) => match new(each.variable) {
                variable if matches!(*self.term(variable), Term::Key { .. }) => {
                    let (key, value, filter) =
                        (each.key.map(&mut *new), new(each.value), new(each.filter));
                    self.for_loop(Loop {
                        variable,
                        key,
                        value,
                        filter,
                        groups: each.groups,
                    })
                }
                // The loop's own variable is not the one being replaced, though they are spelled alike.
                _ => value,
            },
            _ => value,
        }
    }
}
