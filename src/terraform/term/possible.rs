//! The values that a term can take: one for each branch, fallback and element.

use rustc_hash::FxHashSet;

use super::{Loop, MAX_WEIGHT, Member, Read, Term, Value};
use crate::terraform::config::Config;
use crate::terraform::syntax::Operator;

/// Past this many steps, what is left stays as it is.
const MAX_STEPS: usize = 1_200;
/// Branches multiply, so they have a lower bound of their own.
const MAX_BRANCHINGS: usize = 24;

const SEE_THROUGH: &str = "join format formatlist lower upper replace trimspace trimprefix trimsuffix split one element \
    concat coalescelist compact flatten tolist toset length merge lookup keys values";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Possible {
    pub value: Value,
    pub when: Value,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Spelling {
    /// `aws_iam_role.a.name` stays a read of that role.
    References,
    /// `aws_iam_role.a.name` becomes what the role's `name` is set to.
    Arguments,
}

/// What is split beside the keys.
#[derive(Clone, Copy)]
enum Split {
    Value,
    /// The fields of an object, together.
    Parts,
    Keys,
}

type Choices = Option<Vec<Possible>>;

fn surely(value: Value) -> Choices {
    Some(vec![Possible {
        value,
        when: Value::TRUE,
    }])
}

impl Config {
    /// Splits a value that is evaluated `when` into its cases. Cases that fail are left out.
    pub fn possible(&self, value: Value, when: Value, spelling: Spelling) -> Vec<Possible> {
        let mut cases = self.split(Possible { value, when }, Split::Value, spelling, |_| false);
        cases.retain(|case| case.value != Value::ERROR);
        cases
    }

    /// The cases of one choice within a value, if it has any.
    pub(in crate::terraform) fn step(&self, value: Value) -> Choices {
        let choices = || self.choices(value, Spelling::References, &mut FxHashSet::default());
        (self.weight(value) <= MAX_WEIGHT / 4).then(|| {
            self.by_element(Possible {
                value,
                when: Value::TRUE,
            })
            .or_else(choices)
        })?
    }

    /// A condition that varies with keys, as one that holds if it does for some element.
    pub fn for_some(&self, condition: Value) -> Value {
        let cases = self.split(
            Possible {
                value: condition,
                when: Value::TRUE,
            },
            Split::Keys,
            Spelling::References,
            |_| false,
        );
        self.any(
            cases
                .into_iter()
                .map(|case| self.and(case.when, self.truth(case.value))),
        )
    }

    /// Whether `new` equals `old` wherever `old` works and `when` holds. False if unsure.
    pub fn preserves(&self, old: Value, new: Value, when: Value) -> bool {
        // An object, since a list with a failing element is a failure as a whole.
        let [old_key, new_key] = ["old", "new"].map(|name| self.string(name));
        let is_settled = |pair: Value| {
            let old = self.index(pair, old_key);
            old == Value::ERROR || old == self.index(pair, new_key)
        };
        let pair = Possible {
            value: self.object(vec![(old_key, old), (new_key, new)]),
            when,
        };
        let cases = self.split(pair, Split::Parts, Spelling::Arguments, is_settled);
        let worked =
            |case: &Possible| self.and(case.when, self.works(self.index(case.value, old_key)));
        cases
            .iter()
            .all(|case| is_settled(case.value) || self.implies(worked(case), Value::FALSE))
    }

    fn split(
        &self,
        whole: Possible,
        how: Split,
        spelling: Spelling,
        is_settled: impl Fn(Value) -> bool,
    ) -> Vec<Possible> {
        let (mut pending, mut cases, mut plain) = (vec![whole], Vec::new(), FxHashSet::default());
        let (mut steps, mut branchings) = (0, 0);
        while let Some(case) = pending.pop() {
            steps += 1;
            if case.when == Value::FALSE {
                continue;
            }
            let is_open = steps + pending.len() < MAX_STEPS && !is_settled(case.value);
            let finer = is_open
                .then(|| self.by_element(case))
                .flatten()
                .or_else(|| {
                    let may_branch = is_open
                        && self.weight(case.value) <= MAX_WEIGHT
                        && branchings < MAX_BRANCHINGS + cases.len() / 2;
                    let choices = may_branch.then(|| match how {
                        Split::Value => self.choices(case.value, spelling, &mut plain),
                        Split::Parts => self.part_choices(case.value, spelling, &mut plain),
                        Split::Keys => None,
                    })??;
                    branchings += usize::from(choices.len() > 1);
                    Some(
                        choices
                            .into_iter()
                            .map(|choice| Possible {
                                when: self.and(case.when, choice.when),
                                ..choice
                            })
                            .collect(),
                    )
                });
            match finer {
                Some(finer) => pending.extend(finer.into_iter().rev()),
                None => cases.push(case),
            }
        }
        cases
    }

    /// One case for each member of a collection that the value varies with.
    fn by_element(&self, case: Possible) -> Choices {
        self.free_keys(case.value).into_iter().find_map(|key| {
            let members = self.told_members(self.collection_of(key))?;
            let at = |member: Member| {
                let at = |part| self.at_element(part, key, member.key, member.value);
                Possible {
                    value: at(case.value),
                    when: self.and(at(case.when), member.when),
                }
            };
            Some(members.iter().copied().map(at).collect())
        })
    }

    /// The first choice within a value, made both ways. `plain` remembers the values that hold none.
    fn choices(&self, value: Value, spelling: Spelling, plain: &mut FxHashSet<Value>) -> Choices {
        if plain.contains(&value) {
            return None;
        }
        let term = self.term(value);
        let found = self.own_choices(value, &term, spelling).or_else(|| {
            // A choice matters only where making it could let the whole be worked out.
            let matters = match &*term {
                Term::Call(name, _) => SEE_THROUGH.split(' ').any(|function| function == &**name),
                Term::Index(base, key) => !self.is_key_of(*key, *base),
                other => matches!(
                    other,
                    Term::Template(_) | Term::Instance(..) | Term::Binary(..)
                ),
            };
            matters.then(|| self.part_choices(value, spelling, plain))?
        });
        if found.is_none() {
            plain.insert(value);
        }
        found
    }

    fn part_choices(
        &self,
        value: Value,
        spelling: Spelling,
        plain: &mut FxHashSet<Value>,
    ) -> Choices {
        let mut parts = self.term(value).children().into_iter();
        let (part, choices) =
            parts.find_map(|part| Some((part, self.choices(part, spelling, plain)?)))?;
        let around = |choice: Possible| {
            self.rebuild(value, &mut |old| {
                if old == part { choice.value } else { old }
            })
        };
        Some(
            choices
                .into_iter()
                .map(|choice| Possible {
                    value: around(choice),
                    ..choice
                })
                .collect(),
        )
    }

    fn own_choices(&self, value: Value, term: &Term, spelling: Spelling) -> Choices {
        let either = |test, then, otherwise| {
            Some(vec![
                Possible {
                    value: then,
                    when: test,
                },
                Possible {
                    value: otherwise,
                    when: self.not(test),
                },
            ])
        };
        match term {
            Term::Conditional(test, then, otherwise) => {
                either(self.truth(*test), *then, *otherwise)
            }
            Term::Call(name, arguments) => match (&**name, arguments.as_slice()) {
                ("try", [first, rest @ ..]) => {
                    either(self.works(*first), *first, self.call(name, rest.to_vec()))
                }
                ("coalesce", [first, rest @ ..]) => {
                    let is_unset = [Value::NULL, self.string("")]
                        .map(|unset| self.binary(Operator::Eq, *first, unset));
                    either(
                        self.truth(self.any(is_unset)),
                        self.call(name, rest.to_vec()),
                        *first,
                    )
                }
                ("lookup", [map, key, default]) => either(
                    self.works(self.index(*map, *key)),
                    self.index(*map, *key),
                    *default,
                ),
                ("element", [list, key])
                    if !self.is_literal(*key) || self.as_position(*key) == Some(0) =>
                {
                    surely(self.index(*list, *key))
                }
                _ => None,
            },
            Term::For(each) => {
                let node = self
                    .splatted_block(each)
                    .filter(|node| self.has_at_most_one(*node))?;
                let only = self.substitute(each.value, &[(each.variable, self.number(0.0))]);
                either(
                    self.has_instances(node),
                    self.tuple(vec![only]),
                    self.tuple(Vec::new()),
                )
            }
            Term::Index(base, key) => match (self.as_read(value), &*self.term(*base)) {
                (Some(read), _) => {
                    surely((spelling == Spelling::Arguments).then(|| self.configured(&read))??)
                }
                (_, Term::For(each)) => surely(
                    self.splatted_block(each)
                        .map(|_| self.substitute(each.value, &[(each.variable, *key)]))?,
                ),
                _ => None,
            },
            _ => None,
        }
    }

    /// The counted block of `x[*].a`, however that is spelled.
    pub fn splatted_block(&self, each: &Loop) -> Option<crate::terraform::config::Node> {
        let source = self.collection_of(each.variable);
        let Term::Instances(node) = *self.term(source) else {
            return None;
        };
        (each.key.is_none() && each.filter == Value::TRUE && self.is_list(source)).then_some(node)
    }

    /// What a managed resource's attribute is set to, be it an argument or an echo of one.
    pub fn configured(&self, read: &Read) -> Option<Value> {
        let item =
            Some(self.item(read.node)).filter(|item| item.is_managed() && !read.path.is_empty())?;
        let argument = self
            .providers
            .echoed_argument(item.type_name(), &read.path)
            .unwrap_or(&read.path);
        let [site] = &self.arguments(read.node, argument)[..] else {
            return None;
        };
        let value = Some(self.value(site))
            .filter(|value| *value != Value::NULL && site.scope.frames().next().is_none())?;
        // Indexes are not part of a path, so an element of a list would be taken for the list.
        let is_collection = self.is_list(value)
            || self.is_set(value)
            || self.providers.is_collection(item.type_name(), argument);
        (!is_collection).then(|| self.at_instance(read.node, value, read.key))
    }
}
