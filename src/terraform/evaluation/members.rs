//! What a collection holds, as far as its construction tells.
//!
//! `concat(["a"], var.on ? ["b"] : [])` has two members: `"a"` always, and `"b"` when `var.on`.

use std::rc::Rc;

use super::Evaluation;
use super::functions::{self, Members};
use crate::terraform::terms::{Condition, Loop, MAX_WEIGHT, MAX_WIDTH, Term, Value};

/// How many collections and elements are looked at for the members of one collection.
const BUDGET: usize = MAX_WIDTH * 2;

#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// `None` where it is a position that cannot be told.
    pub key: Option<Value>,
    /// It may stand for many elements, by varying with the key of another collection.
    pub value: Value,
    /// When the collection has it.
    pub when: Condition,
}

impl Evaluation<'_> {
    /// A collection of which nothing is known has one member, which stands for any element.
    pub fn members(&self, collection: Value) -> Vec<Member> {
        match self.members_if_told(collection) {
            Some(members) => members.to_vec(),
            None => vec![any_member(self, collection)],
        }
    }

    /// `None` if the collection's construction tells nothing.
    pub(super) fn members_if_told(&self, collection: Value) -> Option<Rc<[Member]>> {
        if let Some(answer) = self.answers.members_if_told.borrow().get(&collection) {
            return answer.clone();
        }
        let answer = Search {
            eval: self,
            budget: BUDGET,
        }
        .members_if_told(collection)
        .map(Rc::from);
        self.answers
            .members_if_told
            .borrow_mut()
            .insert(collection, answer.clone());
        answer
    }

    /// A value that varies with a loop's variable, at one member of the loop's collection.
    pub(in crate::terraform) fn at_member(
        &self,
        value: Value,
        variable: Value,
        member: Member,
    ) -> Value {
        self.at_element(value, variable, member.key, member.value)
    }
}

fn any_member(eval: &Evaluation, collection: Value) -> Member {
    let key = eval.terms.key_of(collection);
    Member {
        key: Some(key),
        value: eval.index(collection, key),
        when: eval.non_empty(collection),
    }
}

/// Once its budget is spent, it knows nothing of the collections that are left.
struct Search<'a> {
    eval: &'a Evaluation<'a>,
    budget: usize,
}

impl Search<'_> {
    fn spend(&mut self, amount: usize) -> Option<()> {
        self.budget = self.budget.checked_sub(amount)?;
        Some(())
    }

    fn members(&mut self, collection: Value) -> Vec<Member> {
        self.members_if_told(collection)
            .unwrap_or_else(|| vec![any_member(self.eval, collection)])
    }

    /// The members of a collection that is itself there only under a condition.
    fn members_when(&mut self, when: Condition, collection: Value) -> Vec<Member> {
        let mut members = self.members(collection);
        for member in &mut members {
            member.when = self.eval.terms.and(when, member.when);
        }
        members
    }

    /// The members of several collections, each changed in the same way.
    fn members_of_all(
        &mut self,
        collections: &[Value],
        change: fn(Member) -> Member,
    ) -> Vec<Member> {
        collections
            .iter()
            .flat_map(|collection| self.members(*collection))
            .map(change)
            .collect()
    }

    fn members_if_told(&mut self, collection: Value) -> Option<Vec<Member>> {
        let (eval, terms) = (self.eval, self.eval.terms);
        self.spend(1)?;
        if let Some(entries) = terms.literal_entries(collection) {
            self.spend(entries.len())?;
            let member = |(key, value)| Member {
                key: Some(key),
                value,
                when: Condition::ALWAYS,
            };
            return Some(entries.into_iter().map(member).collect());
        }
        if terms.weight(collection) > MAX_WEIGHT {
            return None;
        }
        let mut members = match terms.term(collection) {
            Term::Null | Term::Failure(_) => Vec::new(),
            Term::Instances(block) => {
                let block = eval.node(*block);
                let key = eval.instance_key(block);
                vec![Member {
                    key: Some(key),
                    value: eval.index(collection, key),
                    when: eval.has_instances(block),
                }]
            }
            Term::Conditional(test, then, otherwise) => {
                let test = eval.truth(*test);
                [
                    self.members_when(test, *then),
                    self.members_when(terms.not(test), *otherwise),
                ]
                .concat()
            }
            Term::For(each) => self.of_loop(each),
            Term::Group(element) => vec![Member {
                key: None,
                value: *element,
                when: Condition::ALWAYS,
            }],
            Term::Call(function, arguments) => {
                self.of_call(functions::row(function).members, arguments)?
            }
            _ => return None,
        };
        members.retain(|member| member.when != Condition::NEVER);
        Some(members)
    }

    fn of_loop(&mut self, each: &Loop) -> Vec<Member> {
        let (eval, terms) = (self.eval, self.eval.terms);
        let source = terms.collection_of(each.variable);
        let keeps_positions = each.filter == Value::TRUE && eval.is_list(source);
        let mut members = Vec::new();
        for member in self.members(source) {
            let here = |part| eval.at_member(part, each.variable, member);
            let value = if each.groups {
                terms.strict(Term::Group(here(each.value)))
            } else {
                here(each.value)
            };
            let key = match each.result_key {
                Some(key) => Some(here(key)),
                None if keeps_positions => member.key,
                None => None,
            };
            members.push(Member {
                key,
                value,
                when: terms.and(member.when, eval.truth(here(each.filter))),
            });
        }
        members
    }

    fn of_call(&mut self, how: Members, arguments: &[Value]) -> Option<Vec<Member>> {
        let eval = self.eval;
        match (how, arguments) {
            (Members::Entries, _) => Some(self.members_of_all(arguments, |member| member)),
            (Members::Elements, _) => Some(self.members_of_all(arguments, |member| Member {
                key: None,
                ..member
            })),
            (Members::ElementsAsKeys, _) => Some(self.members_of_all(arguments, |member| Member {
                key: Some(member.value),
                ..member
            })),
            (Members::Keys, [map]) => {
                let key_as_element = |member: Member| {
                    Some(Member {
                        key: None,
                        value: member.key?,
                        ..member
                    })
                };
                self.members(*map).into_iter().map(key_as_element).collect()
            }
            (Members::Zipped, [keys, values]) => {
                let entry = |key: Member| {
                    let position = key.key.unwrap_or_else(|| eval.terms.key_of(*values));
                    Member {
                        key: Some(key.value),
                        value: eval.index(*values, position),
                        ..key
                    }
                };
                Some(self.members(*keys).into_iter().map(entry).collect())
            }
            (Members::OfFirstIfOthersAreEmpty, [first, others @ ..])
                if others
                    .iter()
                    .all(|other| eval.non_empty(*other) == Condition::NEVER) =>
            {
                Some(self.members(*first))
            }
            // A product of a collection with itself would need two keys of it.
            (Members::Pairs, [left, right]) if left != right => self.pairs(*left, *right),
            (Members::Transposed, [map]) => self.transposed(*map),
            (Members::Flattened, [list]) => self.flattened(*list),
            _ => None,
        }
    }

    fn pairs(&mut self, left: Value, right: Value) -> Option<Vec<Member>> {
        let terms = self.eval.terms;
        let (left, right) = (self.members(left), self.members(right));
        self.spend(left.len() * right.len())?;
        let mut pairs = Vec::new();
        for a in &left {
            for b in &right {
                pairs.push(Member {
                    key: None,
                    value: terms.tuple(vec![a.value, b.value]),
                    when: terms.and(a.when, b.when),
                });
            }
        }
        Some(pairs)
    }

    fn transposed(&mut self, map: Value) -> Option<Vec<Member>> {
        let mut members = Vec::new();
        for list in self.members(map) {
            let keys = self.eval.terms.strict(Term::Group(list.key?));
            let elements = self.members_when(list.when, list.value).into_iter();
            members.extend(elements.map(|element| Member {
                key: Some(element.value),
                value: keys,
                ..element
            }));
        }
        Some(members)
    }

    fn flattened(&mut self, list: Value) -> Option<Vec<Member>> {
        let eval = self.eval;
        let is_nested = |value| match *eval.terms.term(value) {
            Term::Conditional(_, then, otherwise) => eval.is_list(then) || eval.is_list(otherwise),
            _ => eval.is_list(value) || eval.is_set(value),
        };
        let (mut pending, mut last_first) = (self.members(list), Vec::new());
        while let Some(member) = pending.pop() {
            if is_nested(member.value) {
                self.spend(1)?;
                pending.extend(self.members_when(member.when, member.value));
            } else {
                last_first.push(Member {
                    key: None,
                    ..member
                });
            }
        }
        last_first.reverse();
        Some(last_first)
    }
}
