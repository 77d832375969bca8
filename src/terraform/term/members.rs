//! What a collection holds, as far as its construction tells.

use std::rc::Rc;

use super::{MAX_WEIGHT, MAX_WIDTH, Term, Value};
use crate::terraform::config::Config;

#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// None where it is a position that cannot be told.
    pub key: Option<Value>,
    /// It may stand for many, by varying with the key of another collection.
    pub value: Value,
    pub when: Value,
}

impl Config {
    /// An opaque collection has one member, which stands for any of its elements.
    pub fn members(&self, collection: Value) -> Vec<Member> {
        self.told_members(collection).map_or_else(
            || vec![self.any_member(collection)],
            |members| members.to_vec(),
        )
    }

    /// None if nothing is known of the members but that they are members.
    pub(super) fn told_members(&self, collection: Value) -> Option<Rc<[Member]>> {
        let known = self.terms.members.borrow().get(&collection).cloned();
        known.unwrap_or_else(|| {
            let members = self
                .derive_members(collection, &mut { MAX_WIDTH * 2 })
                .map(Rc::from);
            self.terms
                .members
                .borrow_mut()
                .insert(collection, members.clone());
            members
        })
    }

    fn any_member(&self, collection: Value) -> Member {
        let key = self.key_of(collection, 0);
        Member {
            key: Some(key),
            value: self.index(collection, key),
            when: self.non_empty(collection),
        }
    }

    fn members_within(&self, collection: Value, budget: &mut usize) -> Vec<Member> {
        self.derive_members(collection, budget)
            .unwrap_or_else(|| vec![self.any_member(collection)])
    }

    fn derive_members(&self, collection: Value, budget: &mut usize) -> Option<Vec<Member>> {
        *budget = budget.checked_sub(1)?;
        if let Some(entries) = self.literal_entries(collection) {
            *budget = budget.checked_sub(entries.len())?;
            return Some(
                entries
                    .into_iter()
                    .map(|(key, value)| Member {
                        key: Some(key),
                        value,
                        when: Value::TRUE,
                    })
                    .collect(),
            );
        }
        if self.weight(collection) > MAX_WEIGHT {
            return None;
        }
        let given = |test: Value, members: Vec<Member>| {
            members.into_iter().map(move |member| Member {
                when: self.and(test, member.when),
                ..member
            })
        };
        let mut members: Vec<Member> = match &*self.term(collection) {
            Term::Null | Term::Error => Vec::new(),
            Term::Instances(node) => {
                let key = self.instance_key(*node);
                vec![Member {
                    key: Some(key),
                    value: self.index(collection, key),
                    when: self.has_instances(*node),
                }]
            }
            Term::Conditional(test, then, otherwise) => {
                let test = self.truth(*test);
                let then = given(test, self.members_within(*then, budget));
                then.chain(given(
                    self.not(test),
                    self.members_within(*otherwise, budget),
                ))
                .collect()
            }
            Term::For(each) => {
                let source = self.collection_of(each.variable);
                let keeps_positions = each.filter == Value::TRUE && self.is_list(source);
                let through = |member: Member| {
                    let at = |part| self.at_element(part, each.variable, member.key, member.value);
                    let value = if each.groups {
                        self.call("group", vec![at(each.value)])
                    } else {
                        at(each.value)
                    };
                    let key = each.key.map(at).or(member.key.filter(|_| keeps_positions));
                    Member {
                        key,
                        value,
                        when: self.and(member.when, self.truth(at(each.filter))),
                    }
                };
                self.members_within(source, budget)
                    .into_iter()
                    .map(through)
                    .collect()
            }
            Term::Call(name, arguments) => self.members_of_call(name, arguments, budget)?,
            _ => return None,
        };
        members.retain(|member| member.when != Value::FALSE);
        Some(members)
    }

    fn members_of_call(
        &self,
        name: &str,
        arguments: &[Value],
        budget: &mut usize,
    ) -> Option<Vec<Member>> {
        let mut all = |lists: &[Value]| {
            lists
                .iter()
                .flat_map(|list| self.members_within(*list, budget))
                .collect::<Vec<_>>()
        };
        Some(match (name, arguments) {
            ("merge", _) => all(arguments),
            ("toset" | "setunion", _) => all(arguments)
                .into_iter()
                .map(|m| Member {
                    key: Some(m.value),
                    ..m
                })
                .collect(),
            ("concat" | "tolist" | "values" | "distinct" | "compact" | "sort" | "reverse", _) => {
                all(arguments)
                    .into_iter()
                    .map(|member| Member {
                        key: None,
                        ..member
                    })
                    .collect()
            }
            ("keys", [map]) => {
                let key = |member: Member| {
                    Some(Member {
                        key: None,
                        value: member.key?,
                        when: member.when,
                    })
                };
                all(&[*map]).into_iter().map(key).collect::<Option<_>>()?
            }
            ("zipmap", [keys, values]) => {
                let value = |position: Option<Value>| {
                    self.index(*values, position.unwrap_or(self.key_of(*values, 0)))
                };
                all(&[*keys])
                    .into_iter()
                    .map(|m| Member {
                        key: Some(m.value),
                        value: value(m.key),
                        ..m
                    })
                    .collect()
            }
            ("try" | "coalesce", [first, rest @ ..])
                if rest
                    .iter()
                    .all(|other| self.non_empty(*other) == Value::FALSE) =>
            {
                all(&[*first])
            }
            ("setproduct", [left, right]) if left != right => {
                let (left, right) = (all(&[*left]), all(&[*right]));
                *budget = budget.checked_sub(left.len() * right.len())?;
                let pair = |a: &Member, b: &Member| Member {
                    key: None,
                    value: self.tuple(vec![a.value, b.value]),
                    when: self.and(a.when, b.when),
                };
                left.iter()
                    .flat_map(|a| right.iter().map(move |b| pair(a, b)))
                    .collect()
            }
            ("flatten", [list]) => {
                let mut pending = all(&[*list]);
                let mut flat = Vec::new();
                while let Some(outer) = pending.pop() {
                    if self.is_list(outer.value)
                        || self.is_set(outer.value)
                        || self.is_choice_of_lists(outer.value)
                    {
                        *budget = budget.checked_sub(1)?;
                        let inner = self.members_within(outer.value, budget);
                        pending.extend(inner.into_iter().map(|m| Member {
                            when: self.and(outer.when, m.when),
                            ..m
                        }));
                    } else {
                        flat.push(Member { key: None, ..outer });
                    }
                }
                flat.reverse();
                flat
            }
            _ => return None,
        })
    }

    fn is_choice_of_lists(&self, value: Value) -> bool {
        matches!(*self.term(value), Term::Conditional(_, then, otherwise) if self.is_list(then) || self.is_list(otherwise))
    }
}
