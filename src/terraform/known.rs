//! What the first plan knows. Each answer is the condition under which a value is surely unknown, so
//! "maybe" comes out as known.

use super::Mode;
use super::config::{Config, Node};
use super::module::{Kind, Role};
use super::site::Site;
use super::syntax::{Operator, walk_body};
use super::term::{LATE_FUNCTIONS, Question, Read, Term, Value};

/// What the language needs to know of providers. Paths are dotted, without indexes.
pub trait Providers: Sync {
    /// Whether an attribute that no argument sets is surely unknown until the resource is created.
    fn is_computed(&self, mode: Mode, type_name: &str, path: &str) -> bool;

    /// The argument whose value an attribute repeats, such as `name` for a role's `id`.
    fn echoed_argument(&self, type_name: &str, attribute: &str) -> Option<&'static str>;

    fn is_collection(&self, type_name: &str, path: &str) -> bool;
}

/// Functions whose result has known keys, or a known length, wherever their arguments have.
const KEEP_KEYS: [&str; 9] = [
    "concat",
    "merge",
    "tolist",
    "values",
    "keys",
    "reverse",
    "sort",
    "setproduct",
    "coalescelist",
];
/// Functions that can give a known result from a list with unknown elements.
const TOLERANT: [&str; 14] = [
    "element",
    "lookup",
    "one",
    "slice",
    "flatten",
    "zipmap",
    "chunklist",
    "contains",
    "alltrue",
    "anytrue",
    "formatlist",
    "merge...",
    "concat...",
    "group",
];

impl Config {
    /// When some part of a value is unknown.
    pub fn unknown(&self, value: Value) -> Value {
        if !self.mentions_block(value) {
            return Value::FALSE;
        }
        let any = |parts: &[Value]| self.any(parts.iter().map(|part| self.unknown(*part)));
        self.answer(Question::Unknown(value), || match &*self.term(value) {
            Term::Instance(..) | Term::Index(..) => self.unknown_element(value),
            Term::Key { .. } | Term::Instances(_) => Value::FALSE,
            Term::Conditional(test, then, otherwise) => {
                self.unknown_choice(*test, self.unknown(*then), self.unknown(*otherwise))
            }
            // Newer versions short-circuit from either side.
            Term::Binary(operator @ (Operator::And | Operator::Or), a, b) => {
                let is_open = |side: Value| {
                    let holds = self.truth(side);
                    self.or(
                        self.unknown(side),
                        if *operator == Operator::And {
                            holds
                        } else {
                            self.not(holds)
                        },
                    )
                };
                self.all([any(&[*a, *b]), is_open(*a), is_open(*b)])
            }
            Term::Binary(Operator::Eq, subject, Value::NULL) => self.unknown_nullness(*subject),
            Term::Binary(Operator::Eq, subject, other)
                if self.non_empty(*other) == Value::FALSE =>
            {
                self.unknown_keys(*subject)
            }
            Term::For(each) => {
                let parts = self
                    .members(value)
                    .into_iter()
                    .map(|member| self.and(member.when, self.unknown(member.value)));
                if each.groups {
                    self.unknown_keys(value)
                } else {
                    self.or(self.unknown_keys(value), self.any(parts))
                }
            }
            Term::Call(name, parts) => match (&**name, parts.as_slice()) {
                _ if LATE_FUNCTIONS.contains(&&**name) => Value::TRUE,
                ("length" | "keys", [collection]) | ("position", [collection, _]) => {
                    self.unknown_keys(*collection)
                }
                ("try", [first, rest @ ..]) => {
                    let works = self.works(*first);
                    let fallback = if rest.is_empty() {
                        Value::FALSE
                    } else {
                        self.unknown(self.call(name, rest.to_vec()))
                    };
                    self.or(
                        self.and(works, self.unknown(*first)),
                        self.and(self.not(works), fallback),
                    )
                }
                ("coalesce" | "element" | "lookup" | "one", _) => {
                    self.unknown_case(value, Self::unknown)
                }
                ("toset" | "concat" | "merge" | "tolist" | "values" | "flatten", _) => any(parts),
                _ if TOLERANT.contains(&&**name) || KEEP_KEYS.contains(&&**name) => {
                    self.unknown_keys(value)
                }
                _ => any(parts),
            },
            term => any(&term.children()),
        })
    }

    /// When the keys of a collection, or its length, are unknown. For a set those are its elements.
    pub fn unknown_keys(&self, value: Value) -> Value {
        if !self.mentions_block(value) {
            return Value::FALSE;
        }
        let any = |parts: &[Value]| self.any(parts.iter().map(|part| self.unknown_keys(*part)));
        self.answer(Question::UnknownKeys(value), || match &*self.term(value) {
            Term::Tuple(_) | Term::Object(_) | Term::Instances(_) | Term::Instance(..) => {
                Value::FALSE
            }
            // A known prefix tells Terraform that the text is not empty.
            Term::Template(parts) if self.is_literal(parts[0]) => Value::FALSE,
            Term::Conditional(test, then, otherwise) => self.unknown_choice(
                *test,
                self.unknown_keys(*then),
                self.unknown_keys(*otherwise),
            ),
            Term::For(each) => {
                let source = self.collection_of(each.variable);
                let members = if each.key.is_some() || each.filter != Value::TRUE {
                    self.members(source)
                } else {
                    Vec::new()
                };
                let deciding = members.into_iter().map(|member| {
                    let at = |part| self.at_element(part, each.variable, member.key, member.value);
                    let key = each.key.map_or(Value::FALSE, |key| {
                        self.and(self.truth(at(each.filter)), self.unknown(at(key)))
                    });
                    self.and(member.when, self.or(self.unknown(at(each.filter)), key))
                });
                self.or(self.unknown_keys(source), self.any(deciding))
            }
            Term::Call(name, parts) => match (&**name, parts.as_slice()) {
                ("zipmap", [keys, _]) => self.unknown(*keys),
                ("flatten" | "slice" | "chunklist" | "merge..." | "concat...", [list, ..]) => {
                    self.unknown_keys(*list)
                }
                ("coalesce" | "element" | "lookup" | "one", _) => {
                    self.unknown_case(value, Self::unknown_keys)
                }
                _ if KEEP_KEYS.contains(&&**name) => any(parts),
                _ if TOLERANT.contains(&&**name) => Value::FALSE,
                _ => self.unknown(value),
            },
            Term::Index(..) => match self.as_read(value) {
                Some(read) => self
                    .planned(&read)
                    .map_or_else(|| self.unknown_read(&read), |set| self.unknown_keys(set)),
                None => self.unknown_case(value, Self::unknown_keys),
            },
            _ => self.unknown(value),
        })
    }

    fn unknown_choice(&self, test: Value, then: Value, otherwise: Value) -> Value {
        let holds = self.truth(test);
        self.any([
            self.unknown(test),
            self.and(holds, then),
            self.and(self.not(holds), otherwise),
        ])
    }

    /// Only a value that is unknown as a whole may turn out to be null, and most functions promise otherwise.
    fn unknown_nullness(&self, subject: Value) -> Value {
        let is_null = |value| self.unknown(self.binary(Operator::Eq, value, Value::NULL));
        match &*self.term(subject) {
            Term::Conditional(test, then, otherwise)
                if [then, otherwise].contains(&&Value::NULL) =>
            {
                self.unknown_choice(*test, is_null(*then), is_null(*otherwise))
            }
            Term::Conditional(test, then, otherwise) => {
                let holds = self.truth(*test);
                self.or(
                    self.and(holds, is_null(*then)),
                    self.and(self.not(holds), is_null(*otherwise)),
                )
            }
            Term::Call(name, _) if &**name == "try" => self.unknown(subject),
            Term::Call(name, _) if !matches!(&**name, "element" | "lookup" | "one") => Value::FALSE,
            _ => match self.as_read(subject) {
                Some(read)
                    if self.item(read.node).type_name() == "terraform_data"
                        && read.path == "id" =>
                {
                    Value::FALSE
                }
                Some(read) => self
                    .planned(&read)
                    .map_or_else(|| self.unknown_read(&read), is_null),
                None => self.unknown_case(subject, |config, case| {
                    config.unknown(config.binary(Operator::Eq, case, Value::NULL))
                }),
            },
        }
    }

    fn unknown_element(&self, value: Value) -> Value {
        match self.as_read(value) {
            Some(read) => self
                .planned(&read)
                .map_or_else(|| self.unknown_read(&read), |set| self.unknown(set)),
            None => self.unknown_case(value, Self::unknown),
        }
    }

    /// Asks of each case of a value that picks a part out of another.
    fn unknown_case(&self, value: Value, ask: impl Fn(&Self, Value) -> Value) -> Value {
        if !self.mentions_block(value) {
            return Value::FALSE;
        }
        match self.step(value) {
            Some(cases) => self.any(
                cases
                    .into_iter()
                    .map(|case| self.and(case.when, ask(self, case.value))),
            ),
            // Nothing can be picked out of what is unknown as a whole. A loop over it is at fault before its body is.
            None => match *self.term(value) {
                Term::Index(base, key) if self.is_key_of(key, base) => Value::FALSE,
                ref term => term
                    .children()
                    .first()
                    .map_or(Value::FALSE, |whole| self.unknown_keys(*whole)),
            },
        }
    }

    /// What a plan shows for an attribute that an argument sets. An echo of it, such as `id`, comes only at apply.
    pub fn planned(&self, read: &Read) -> Option<Value> {
        self.configured(read)
            .filter(|_| !self.arguments(read.node, &read.path).is_empty())
    }

    /// When an attribute that no argument sets is unknown.
    pub fn unknown_read(&self, read: &Read) -> Value {
        let item = self.item(read.node);
        let Kind::Resource(mode) = item.kind else {
            return Value::FALSE;
        };
        let head = read.path.split('.').next().unwrap_or_default();
        let is_set = !self.arguments(read.node, &read.path).is_empty()
            || item.body().argument(head).is_some()
            || !self.blocks(read.node, &read.path).is_empty();
        let is_computed = if read.path.is_empty() {
            mode == Mode::Managed
        } else {
            !is_set
                && self
                    .providers
                    .is_computed(mode, item.type_name(), &read.path)
        };
        match mode {
            Mode::Managed if is_computed => self.has_instances(read.node),
            Mode::Data if is_computed => {
                self.and(self.has_instances(read.node), self.deferred(read.node))
            }
            _ => Value::FALSE,
        }
    }

    /// When the first plan cannot read a data source, because of its references: it names a managed resource
    /// itself, or has an unknown argument. What `depends_on` defers is not counted.
    pub fn deferred(&self, data: Node) -> Value {
        self.answer(Question::Deferred(data), || {
            let item = self.item(data);
            let named = item
                .references
                .iter()
                .filter(|reference| reference.role != Role::DependsOn);
            let targets = named.map(|reference| self.node(self.mount(data), reference.target));
            let mut causes: Vec<Value> = targets
                .filter(|target| self.item(*target).is_managed())
                .map(|target| self.has_instances(target))
                .collect();
            walk_body(item.body(), |visit| {
                let is_meta = matches!(
                    &*visit.argument.name,
                    "count" | "for_each" | "depends_on" | "provider"
                );
                if visit.parents.is_empty()
                    && !is_meta
                    && visit
                        .blocks
                        .first()
                        .is_none_or(|block| &*block.kind != "lifecycle")
                {
                    let site = Site {
                        node: data,
                        expr: visit.expr,
                        scope: visit.scope.clone(),
                    };
                    let unknown = self.unknown(self.value(&site));
                    causes.extend(
                        (unknown != Value::FALSE)
                            .then(|| self.and(self.guard(data, &site.scope), unknown)),
                    );
                }
            });
            self.any(causes)
        })
    }
}
