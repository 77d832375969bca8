//! Indexes, comparisons and loops on values, simplified as far as possible; and substitution,
//! which builds a value again through them and so simplifies it further.

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Evaluation;
use crate::terraform::syntax::Operator;
use crate::terraform::terms::{Cause, Function, Loop, MAX_WIDTH, Predicate, Term, Value};

impl Evaluation<'_> {
    /// `a OPERATOR b`. It adds to what the store knows that some inputs cannot be null.
    pub fn binary(&self, operator: Operator, a: Value, b: Value) -> Value {
        let is_never_null = |value| match *self.terms.term(value) {
            Term::Input(variable) => !self.program.declaration(self.node(variable)).is_nullable(),
            _ => false,
        };
        let differ =
            (a == Value::NULL && is_never_null(b)) || (b == Value::NULL && is_never_null(a));
        match operator {
            Operator::Eq if differ => Value::FALSE,
            Operator::NotEq if differ => Value::TRUE,
            _ => self.terms.binary(operator, a, b),
        }
    }

    /// `object.name`
    pub fn attribute(&self, object: Value, name: &str) -> Value {
        self.index(object, self.terms.string(name))
    }

    /// The element that a loop's variable is the key of, such as `each.value` for `each.key`.
    pub(super) fn element(&self, variable: Value) -> Value {
        self.index(self.terms.collection_of(variable), variable)
    }

    /// `base[key]`
    pub fn index(&self, base: Value, key: Value) -> Value {
        self.simplified_index(base, key)
            .unwrap_or_else(|| self.terms.intern(Term::Index(base, key)))
    }

    fn simplified_index(&self, base: Value, key: Value) -> Option<Value> {
        let terms = self.terms;
        let no_such_key = || {
            terms.failure(Cause::NoSuchKey {
                collection: base,
                key,
            })
        };
        if key.fails() {
            return Some(key);
        }
        match terms.term(base) {
            Term::Instances(block) => Some(terms.intern(Term::Instance(*block, key))),
            // A loop's own element stays whole, so that `at_element` can find it. In a set, each
            // element is its own key.
            _ if terms.is_key_of(key, base) => self.is_set(base).then_some(key),
            Term::Failure(_) => Some(base),
            Term::Null | Term::Bool(_) | Term::Number(_) | Term::String(_) | Term::Template(_) => {
                Some(terms.failure(Cause::NotACollection(base)))
            }
            Term::Tuple(elements) => {
                terms.literal_key(key)?;
                let element = terms
                    .as_position(key)
                    .and_then(|position| elements.get(position));
                Some(element.copied().unwrap_or_else(no_such_key))
            }
            Term::Object(entries) => {
                match entries.binary_search_by_key(&terms.literal_key(key)?, |(key, _)| *key) {
                    Ok(position) => Some(entries[position].1),
                    Err(_) => Some(no_such_key()),
                }
            }
            Term::Instance(block, instance_key) => {
                self.module_output(self.node(*block), *instance_key, key)
            }
            // Two computed branches could share their parts, and double the work at each level.
            Term::Conditional(test, then, otherwise)
                if terms.is_spelled_out(*then) || terms.is_spelled_out(*otherwise) =>
            {
                Some(terms.conditional(*test, self.index(*then, key), self.index(*otherwise, key)))
            }
            Term::For(each) => self.index_into_loop(each, key),
            Term::Call(Function::Merge, maps) if terms.literal_key(key).is_some() => {
                self.index_into_merge(maps, key)
            }
            _ => None,
        }
    }

    /// `{ for k, v in m : k => f(v) }[key]` is `f(m[key])`, since that loop keeps the keys of `m`.
    fn index_into_loop(&self, each: &Loop, key: Value) -> Option<Value> {
        let is_over_list = self.is_list(self.terms.collection_of(each.variable));
        let keeps_keys = match each.result_key {
            Some(new_key) => new_key == each.variable && !each.groups && !is_over_list,
            None => each.filter == Value::TRUE && is_over_list,
        };
        // A literal key may well be absent, and the body alone would hide that from `try`.
        if !keeps_keys || self.terms.is_literal(key) {
            return None;
        }
        Some(self.substitute(each.value, each.variable, key))
    }

    /// The last map that surely has the key hides those before it.
    fn index_into_merge(&self, maps: &[Value], key: Value) -> Option<Value> {
        maps.iter()
            .rev()
            .take_while(|map| matches!(*self.terms.term(**map), Term::Object(_)))
            .map(|map| self.index(*map, key))
            .find(|found| !found.fails())
    }

    /// A loop over a collection that is written out is unrolled, if its filter can be decided.
    pub(super) fn for_loop(&self, each: Loop) -> Value {
        let collection = self.terms.collection_of(each.variable);
        if collection.fails() {
            return collection;
        }
        self.unrolled(&each, collection)
            .unwrap_or_else(|| self.terms.intern(Term::For(each)))
    }

    fn unrolled(&self, each: &Loop, collection: Value) -> Option<Value> {
        let entries = self.terms.literal_entries(collection)?;
        if entries.len() > MAX_WIDTH {
            return None;
        }
        let mut results = Vec::new();
        for (key, element) in entries {
            let here = |part| self.at_element(part, each.variable, Some(key), element);
            match here(each.filter) {
                Value::TRUE => {
                    results.push((each.result_key.map_or(Value::NULL, here), here(each.value)))
                }
                Value::FALSE => {}
                _ => return None,
            }
        }
        if each.result_key.is_none() {
            Some(
                self.terms
                    .tuple(results.into_iter().map(|(_, value)| value).collect()),
            )
        } else if each.groups && !results.is_empty() {
            None
        } else {
            Some(self.terms.object(results))
        }
    }

    /// A value that varies with a loop's variable, at one element of the loop's collection.
    /// `key` is that element's key, if it can be told.
    ///
    /// | function | puts in | for |
    /// |---|---|---|
    /// | `substitute` | a key | another loop over the same collection |
    /// | `at_element` | a key and its element | one element that is at hand |
    /// | `at_member` | the same, from a `Member` | each of `members` |
    /// | `at_instance` | the same, from an instance's key | `a["x"].name`, where `a` has `for_each` |
    ///
    /// The key alone is not always enough. In `concat(var.a, ["x"])` the element `"x"` is at hand,
    /// but its position is not, so indexing by that would lose it.
    pub fn at_element(
        &self,
        value: Value,
        variable: Value,
        key: Option<Value>,
        element: Value,
    ) -> Value {
        if !self.terms.varies_with(value, variable) {
            return value;
        }
        let collection = self.terms.collection_of(variable);
        let key = key.unwrap_or_else(|| {
            self.terms.intern(Term::Position {
                collection,
                element,
            })
        });
        let question = [value, variable, key, element];
        if let Some(answer) = self.answers.at_element.borrow().get(&question) {
            return *answer;
        }
        // In a set the two are one term, and then the element wins.
        let mut replacements = replacing([(variable, key), (self.element(variable), element)]);
        let answer = self.replace(value, variable, &mut replacements);
        self.answers
            .at_element
            .borrow_mut()
            .insert(question, answer);
        answer
    }

    /// Puts a key in the place of a loop's variable.
    pub(super) fn substitute(&self, value: Value, variable: Value, key: Value) -> Value {
        self.replace(value, variable, &mut replacing([(variable, key)]))
    }

    /// Builds again each part that varies with `variable`. `replacements` grows with the results.
    fn replace(
        &self,
        value: Value,
        variable: Value,
        replacements: &mut FxHashMap<Value, Value>,
    ) -> Value {
        if !self.terms.varies_with(value, variable) {
            return value;
        }
        if let Some(replacement) = replacements.get(&value) {
            return *replacement;
        }
        let replacement = self.map_parts(value, &mut |part| {
            self.replace(part, variable, replacements)
        });
        replacements.insert(value, replacement);
        replacement
    }

    /// The same kind of term over other parts, simplified.
    pub(in crate::terraform) fn map_parts(
        &self,
        value: Value,
        map: &mut dyn FnMut(Value) -> Value,
    ) -> Value {
        let terms = self.terms;
        let mut map_all = |parts: &[Value]| parts.iter().map(|part| map(*part)).collect::<Vec<_>>();
        match terms.term(value) {
            Term::Template(parts) => terms.template(map_all(parts)),
            Term::Tuple(elements) => terms.tuple(map_all(elements)),
            Term::Call(function, arguments) => self.call(function.clone(), map_all(arguments)),
            Term::SpreadCall(function, arguments) => {
                terms.strict(Term::SpreadCall(function.clone(), map_all(arguments)))
            }
            Term::Object(entries) => terms.intern(Term::Object(
                entries
                    .iter()
                    .map(|(key, value)| (*key, map(*value)))
                    .collect(),
            )),
            Term::Instance(block, key) => terms.intern(Term::Instance(*block, map(*key))),
            Term::Index(base, key) => self.index(map(*base), map(*key)),
            Term::Key { collection, depth } => terms.intern(Term::Key {
                collection: map(*collection),
                depth: *depth,
            }),
            Term::Position {
                collection,
                element,
            } => terms.strict(Term::Position {
                collection: map(*collection),
                element: map(*element),
            }),
            Term::Group(element) => terms.strict(Term::Group(map(*element))),
            Term::Not(inner) => terms.negate(map(*inner)),
            Term::Binary(operator, a, b) => self.binary(*operator, map(*a), map(*b)),
            Term::Conditional(test, then, otherwise) => match map(*test) {
                Value::TRUE => map(*then),
                Value::FALSE => map(*otherwise),
                test => terms.conditional(test, map(*then), map(*otherwise)),
            },
            Term::Test(Predicate::NonEmpty, tested) => self.non_empty(map(*tested)).as_value(),
            Term::Test(Predicate::Positive, tested) => self.positive(map(*tested)).as_value(),
            Term::Test(Predicate::Works, tested) => self.works(map(*tested)).as_value(),
            Term::For(each) => {
                let variable = map(each.variable);
                // An outer loop over the same collection is being replaced. This one binds its own
                // variable, though the two are one term.
                if !matches!(*terms.term(variable), Term::Key { .. }) {
                    return value;
                }
                let (key, body, filter) = (
                    each.result_key.map(&mut *map),
                    map(each.value),
                    map(each.filter),
                );
                self.for_loop(Loop {
                    variable,
                    result_key: key,
                    value: body,
                    filter,
                    groups: each.groups,
                })
            }
            Term::Null
            | Term::Bool(_)
            | Term::Number(_)
            | Term::String(_)
            | Term::Failure(_)
            | Term::Input(_)
            | Term::Instances(_)
            | Term::UnknownAtPlan { .. }
            | Term::Opaque(_) => value,
        }
    }
}

/// It has room for the parts of a usual value, so that it need not grow.
fn replacing<const N: usize>(pairs: [(Value, Value); N]) -> FxHashMap<Value, Value> {
    let mut replacements = FxHashMap::with_capacity_and_hasher(28, FxBuildHasher);
    replacements.extend(pairs);
    replacements
}
