//! Terraform's functions, as far as their arguments allow. What cannot be worked out stays a call.

use super::{Loop, MAX_WIDTH, Term, Value};
use crate::terraform::config::Config;
use crate::terraform::syntax::Operator;

impl Config {
    pub fn call(&self, name: &str, arguments: Vec<Value>) -> Value {
        let folded = match name {
            "try" => self.fold_try(&arguments),
            "can" => arguments
                .first()
                .and_then(|only| self.succeeds(*only))
                .map(Value::of),
            // The atoms of conditions, which a substitution may have decided.
            "works" => arguments.first().map(|only| self.works(*only)),
            "nonempty" => arguments.first().map(|only| self.non_empty(*only)),
            "positive" => arguments.first().map(|only| self.positive(*only)),
            _ if arguments.contains(&Value::ERROR) => Some(Value::ERROR),
            _ => self
                .fold_text(name, &arguments)
                .or_else(|| self.fold_list(name, &arguments))
                .or_else(|| self.fold_map(name, &arguments)),
        };
        folded.unwrap_or_else(|| self.intern(Term::Call(name.into(), arguments)))
    }

    fn succeeds(&self, value: Value) -> Option<bool> {
        match *self.term(value) {
            Term::Error => Some(false),
            Term::Input(_) | Term::Key { .. } => Some(true),
            Term::Index(base, key) if self.is_key_of(key, base) => Some(true),
            _ => self.is_spelled_out(value).then_some(true),
        }
    }

    fn fold_try(&self, arguments: &[Value]) -> Option<Value> {
        match arguments {
            [] => Some(Value::ERROR),
            // `try` around a partly unknown value is wholly unknown, so it has to stay.
            [first, ..] if self.mentions_block(*first) => None,
            [only] => Some(*only),
            [first, rest @ ..] => Some(if self.succeeds(*first)? {
                *first
            } else {
                self.call("try", rest.to_vec())
            }),
        }
    }

    fn elements(&self, list: Value) -> Option<Vec<Value>> {
        match &*self.term(list) {
            Term::Tuple(elements) => Some(elements.clone()),
            Term::Object(_) => None,
            _ => Some(
                self.literal_entries(list)?
                    .into_iter()
                    .map(|(_, value)| value)
                    .collect(),
            ),
        }
    }

    fn fold_text(&self, name: &str, arguments: &[Value]) -> Option<Value> {
        let text = |at: usize| self.as_text(*arguments.get(at)?);
        Some(match (name, arguments) {
            ("tostring", [only]) => self.literal_key(*only).unwrap_or(*only),
            ("tobool", [only]) => self.as_bool(*only).map_or(*only, Value::of),
            ("tonumber", [only]) => self.number(self.as_number(*only)?),
            ("sensitive" | "nonsensitive", [only]) => *only,
            ("lower", _) => self.string(&text(0)?.to_lowercase()),
            ("upper", _) => self.string(&text(0)?.to_uppercase()),
            ("trimspace", _) => self.string(text(0)?.trim()),
            ("trimprefix", _) => self.string(text(0)?.strip_prefix(&text(1)?).unwrap_or(&text(0)?)),
            ("trimsuffix", _) => self.string(text(0)?.strip_suffix(&text(1)?).unwrap_or(&text(0)?)),
            ("startswith", _) => Value::of(text(0)?.starts_with(&text(1)?)),
            ("endswith", _) => Value::of(text(0)?.ends_with(&text(1)?)),
            ("replace", _) => {
                let (whole, old, new) = (text(0)?, text(1)?, text(2)?);
                let is_pattern = old.len() > 1 && old.starts_with('/') && old.ends_with('/');
                let is_small = whole.len() * new.len() <= MAX_WIDTH * 8;
                (is_small && !is_pattern && !old.is_empty())
                    .then(|| self.string(&whole.replace(&old, &new)))?
            }
            ("split", _) => {
                let (separator, whole) =
                    (text(0).filter(|separator| !separator.is_empty())?, text(1)?);
                self.tuple(
                    whole
                        .split(&separator)
                        .map(|part| self.string(part))
                        .collect(),
                )
            }
            ("join", [separator, list]) => {
                let parts = self
                    .elements(*list)?
                    .into_iter()
                    .flat_map(|element| [*separator, element]);
                self.template(parts.skip(1))
            }
            ("format", [_, values @ ..]) => self.format(&text(0)?, values)?,
            ("formatlist", [pattern, values @ ..]) => {
                let mut lists = values
                    .iter()
                    .filter(|value| self.is_list(**value) || self.is_set(**value));
                let list = *lists.next().filter(|_| lists.next().is_none())?;
                let variable = self.key_of(list, 0);
                let each = values.iter().map(|value| {
                    if *value == list {
                        self.index(list, variable)
                    } else {
                        *value
                    }
                });
                let value = self.call("format", [*pattern].into_iter().chain(each).collect());
                self.for_loop(Loop {
                    variable,
                    key: None,
                    value,
                    filter: Value::TRUE,
                    groups: false,
                })
            }
            ("coalesce", [first, rest @ ..]) => match &*self.term(*first) {
                Term::Null => self.call(name, rest.to_vec()),
                Term::String(text) if text.is_empty() => self.call(name, rest.to_vec()),
                _ => (rest.is_empty() || self.is_spelled_out(*first)).then_some(*first)?,
            },
            ("coalesce" | "coalescelist", []) => Value::ERROR,
            _ => return None,
        })
    }

    fn format(&self, pattern: &str, values: &[Value]) -> Option<Value> {
        let (mut parts, mut values, mut rest) = (Vec::new(), values.iter(), pattern);
        while let Some((before, after)) = rest.split_once('%') {
            parts.push(self.string(before));
            parts.push(match after.chars().next()? {
                '%' => self.string("%"),
                's' | 'd' | 'v' => *values.next()?,
                _ => return None,
            });
            rest = &after[1..];
        }
        parts.push(self.string(rest));
        Some(self.template(parts))
    }

    fn fold_list(&self, name: &str, arguments: &[Value]) -> Option<Value> {
        let literals = |list: Value| {
            self.elements(list)
                .filter(|all| all.iter().all(|element| self.is_literal(*element)))
        };
        let bounded =
            |elements: Vec<Value>| (elements.len() <= MAX_WIDTH).then(|| self.tuple(elements));
        Some(match (name, arguments) {
            ("list", _) => self.tuple(arguments.to_vec()),
            ("tolist" | "concat", [list]) if self.is_list(*list) => *list,
            ("tolist", [list]) => self.tuple(self.elements(*list)?),
            ("toset", [set]) if self.is_set(*set) => *set,
            ("length", [collection]) => self.number(match &*self.term(*collection) {
                Term::String(text) => text.is_ascii().then_some(text.len())?,
                Term::Tuple(elements) => elements.len(),
                Term::Object(entries) => entries.len(),
                _ => self.literal_entries(*collection)?.len(),
            } as f64),
            ("concat", _) => bounded(
                arguments
                    .iter()
                    .map(|list| self.elements(*list))
                    .collect::<Option<Vec<_>>>()?
                    .concat(),
            )?,
            ("flatten", [list]) => {
                let mut flat = Vec::new();
                self.flatten_into(*list, &mut flat, &mut { MAX_WIDTH * 4 })?;
                bounded(flat)?
            }
            ("compact", [list]) => {
                let is_set =
                    |element: &Value| self.as_text(*element).is_some_and(|text| !text.is_empty());
                self.tuple(literals(*list)?.into_iter().filter(is_set).collect())
            }
            ("distinct", [list]) => {
                let mut seen = rustc_hash::FxHashSet::default();
                self.tuple(
                    literals(*list)?
                        .into_iter()
                        .filter(|element| seen.insert(*element))
                        .collect(),
                )
            }
            ("sort", [list]) => {
                let mut elements = literals(*list)?;
                elements.sort_by_cached_key(|element| self.as_text(*element));
                self.tuple(elements)
            }
            ("element", [list, key]) if self.is_key_of(*key, *list) => self.index(*list, *key),
            ("element", [list, key]) => {
                let elements = self.elements(*list)?;
                self.as_position(*key)?
                    .checked_rem(elements.len())
                    .map_or(Value::ERROR, |at| elements[at])
            }
            ("one", [list]) => match self.elements(*list)?[..] {
                [] => Value::NULL,
                [only] => only,
                _ => return None,
            },
            ("coalescelist", [first, rest @ ..]) if self.elements(*first)?.is_empty() => {
                self.call(name, rest.to_vec())
            }
            ("coalescelist", [first, ..]) => *first,
            ("range", [end]) => {
                let end = self.as_position(*end).filter(|end| *end <= MAX_WIDTH)?;
                self.tuple((0..end).map(|n| self.number(n as f64)).collect())
            }
            ("contains", [list, wanted]) => self.any(
                literals(*list)?
                    .into_iter()
                    .map(|element| self.binary(Operator::Eq, *wanted, element)),
            ),
            ("alltrue", [list]) => self.all(self.elements(*list)?),
            ("anytrue", [list]) => self.any(self.elements(*list)?),
            ("max" | "min", _) => {
                let numbers = arguments
                    .iter()
                    .map(|number| self.as_number(*number))
                    .collect::<Option<Vec<_>>>()?;
                self.number(numbers.into_iter().reduce(if name == "max" {
                    f64::max
                } else {
                    f64::min
                })?)
            }
            _ => return None,
        })
    }

    fn flatten_into(&self, value: Value, flat: &mut Vec<Value>, budget: &mut usize) -> Option<()> {
        *budget = budget.checked_sub(1)?;
        match self.elements(value) {
            Some(elements) => elements
                .into_iter()
                .try_for_each(|element| self.flatten_into(element, flat, budget)),
            None => (self.is_spelled_out(value) || matches!(*self.term(value), Term::Template(_)))
                .then(|| flat.push(value)),
        }
    }

    fn fold_map(&self, name: &str, arguments: &[Value]) -> Option<Value> {
        let entries = |map: Value| match &*self.term(map) {
            Term::Object(entries) => Some(entries.clone()),
            Term::Null => Some(Vec::new()),
            _ => None,
        };
        Some(match (name, arguments) {
            ("tomap" | "merge", [map]) if *map != Value::NULL => *map,
            ("map", _) => self.object(
                arguments
                    .chunks_exact(2)
                    .map(|pair| (pair[0], pair[1]))
                    .collect(),
            ),
            ("keys", [map]) => self.tuple(
                self.literal_entries(*map)?
                    .into_iter()
                    .map(|(key, _)| key)
                    .collect(),
            ),
            ("values", [map]) => self.tuple(
                self.literal_entries(*map)?
                    .into_iter()
                    .map(|(_, value)| value)
                    .collect(),
            ),
            ("merge", _) => {
                let all = arguments
                    .iter()
                    .map(|map| entries(*map))
                    .collect::<Option<Vec<_>>>()?
                    .concat();
                (all.len() <= MAX_WIDTH * 4).then(|| self.object(all))?
            }
            ("zipmap", [keys, values]) => self.object(
                self.elements(*keys)?
                    .into_iter()
                    .zip(self.elements(*values)?)
                    .collect(),
            ),
            ("lookup", [map, key]) => self.index(*map, *key),
            ("lookup", [map, key, default]) => match self.index(*map, *key) {
                Value::ERROR => *default,
                found if matches!(*self.term(*map), Term::Object(_)) && self.is_literal(*key) => {
                    found
                }
                // An attribute of a declared object is always there.
                found
                    if self.declared_type(*map) == Some("object")
                        && self.declared_type(found).is_some() =>
                {
                    found
                }
                found if self.is_key_of(*key, *map) => found,
                _ => return None,
            },
            _ => return None,
        })
    }
}
