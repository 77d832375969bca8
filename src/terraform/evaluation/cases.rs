//! Splits a value into the values that it can take: one for each branch, fallback and element.
//!
//! `"${var.prod ? "live" : "test"}-db"` has two cases: `"live-db"` when `var.prod`, and `"test-db"`
//! when not. Rules compare cases, since two values that differ as terms may be equal in one.

use rustc_hash::FxHashSet;

use super::{Evaluation, functions};
use crate::terraform::syntax::Operator;
use crate::terraform::terms::{Condition, Function, MAX_WEIGHT, Term, Value};

/// Past this many steps, what is left stays as it is.
const MAX_STEPS: usize = 1_200;
/// A step costs as much as its value weighs, so what the steps weigh beyond this is bounded too.
const USUAL_WEIGHT: u32 = 32;
const MAX_EXCESS_WEIGHT: u32 = 4_000;
/// Branches multiply, so they have a lower bound of their own. It grows with the finished cases.
const MAX_BRANCHINGS: usize = 24;
/// `one_step` is called for every part of a value, so it takes only light ones.
const MAX_WEIGHT_FOR_ONE_STEP: u32 = MAX_WEIGHT / 4;

/// A value, and when it is the one that is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Case {
    pub value: Value,
    pub when: Condition,
}

impl Case {
    pub fn always(value: Value) -> Self {
        Self {
            value,
            when: Condition::ALWAYS,
        }
    }
}

/// The cases of a value that is evaluated `when`. Those that fail are left out.
pub fn of(eval: &Evaluation, value: Value, when: Condition) -> Vec<Case> {
    if let Some(known) = eval.answers.cases.borrow().get(&(value, when)) {
        eval.program.budget.spend(known.len());
        return known.clone();
    }
    let cases = Splitter::new(eval, Attributes::Keep).working_cases(Case { value, when });
    eval.program.budget.store(size_of_val(&cases[..]));
    (eval.answers.cases.borrow_mut()).insert((value, when), cases.clone());
    cases
}

/// Like [`of`], but an attribute such as `aws_iam_role.a.name` becomes what it is set to.
pub fn as_configured(eval: &Evaluation, value: Value) -> Vec<Case> {
    Splitter::new(eval, Attributes::Replace).working_cases(Case::always(value))
}

/// The cases of each element of a collection.
pub fn of_elements(eval: &Evaluation, collection: Case) -> Vec<Case> {
    let members = eval.members(collection.value).into_iter();
    members
        .flat_map(|member| {
            of(
                eval,
                member.value,
                eval.terms.and(collection.when, member.when),
            )
        })
        .collect()
}

/// The cases of only the first choice within a value, if it has one.
pub(in crate::terraform) fn one_step(eval: &Evaluation, value: Value) -> Option<Vec<Case>> {
    if eval.terms.weight(value) > MAX_WEIGHT_FOR_ONE_STEP {
        return None;
    }
    by_element(eval, Case::always(value))
        .or_else(|| Splitter::new(eval, Attributes::Keep).first_choice(value))
}

/// Turns a condition that varies with loops' keys into one that holds if it does for some element.
pub fn for_some_element(eval: &Evaluation, condition: Condition) -> Condition {
    let whole = Case::always(condition.as_value());
    let cases = Splitter::new(eval, Attributes::Keep).split(whole, |_| false, |_, _| None);
    eval.terms.any(
        cases
            .into_iter()
            .map(|case| eval.terms.and(case.when, eval.truth(case.value))),
    )
}

/// Whether `new` equals `old` wherever `old` works and `when` holds. False if unsure.
pub fn preserves(eval: &Evaluation, old: Value, new: Value, when: Condition) -> bool {
    let terms = eval.terms;
    // The two are split together, as the fields of one object, so that each choice is made the same
    // way in both. A list would not do: it fails as a whole once `old` does.
    let [old_field, new_field] = ["old", "new"].map(|name| terms.string(name));
    let both = Case {
        value: terms.object(vec![(old_field, old), (new_field, new)]),
        when,
    };
    let agree = |both: Value| {
        let old = eval.index(both, old_field);
        old.fails() || old == eval.index(both, new_field)
    };
    let cases = Splitter::new(eval, Attributes::Replace).split(
        both,
        agree,
        Splitter::first_choice_in_parts,
    );
    cases.iter().all(|case| {
        let old_works = || terms.and(case.when, eval.works(eval.index(case.value, old_field)));
        agree(case.value) || terms.implies(old_works(), Condition::NEVER)
    })
}

/// One case for each member of a collection whose key the value varies with, if one has members.
fn by_element(eval: &Evaluation, case: Case) -> Option<Vec<Case>> {
    let terms = eval.terms;
    terms
        .free_keys(case.value)
        .into_iter()
        .find_map(|variable| {
            let members = eval.members_if_told(terms.collection_of(variable))?;
            let cases = members.iter().map(|member| {
                let value = eval.at_member(case.value, variable, *member);
                let when =
                    eval.condition_at(case.when, |test| eval.at_member(test, variable, *member));
                Case {
                    value,
                    when: terms.and(when, member.when),
                }
            });
            Some(cases.collect())
        })
}

/// What is done with a read of an attribute that an argument sets.
#[derive(Clone, Copy, PartialEq)]
enum Attributes {
    Keep,
    Replace,
}

/// A *choice* is a part of a value that can go one way or another, such as a conditional.
struct Splitter<'a> {
    eval: &'a Evaluation<'a>,
    attributes: Attributes,
    /// The values that are known to hold no choice.
    without_choice: FxHashSet<Value>,
}

impl<'a> Splitter<'a> {
    fn new(eval: &'a Evaluation<'a>, attributes: Attributes) -> Self {
        Self {
            eval,
            attributes,
            without_choice: FxHashSet::default(),
        }
    }

    fn working_cases(self, whole: Case) -> Vec<Case> {
        let mut cases = self.split(whole, |_| false, Self::first_choice);
        cases.retain(|case| !case.value.fails());
        cases
    }

    /// Splits by element and then by `choose`, until a case is good enough or has no more choices.
    fn split(
        mut self,
        whole: Case,
        is_good_enough: impl Fn(Value) -> bool,
        choose: fn(&mut Self, Value) -> Option<Vec<Case>>,
    ) -> Vec<Case> {
        let terms = self.eval.terms;
        let (mut pending, mut finished) = (vec![whole], Vec::new());
        let (mut steps, mut excess, mut branchings) = (0, 0, 0);
        while let Some(case) = pending.pop() {
            steps += 1;
            if case.when == Condition::NEVER {
                continue;
            }
            let is_spent = steps + pending.len() >= MAX_STEPS || excess >= MAX_EXCESS_WEIGHT;
            excess += terms.weight(case.value).clamp(USUAL_WEIGHT, MAX_WEIGHT) - USUAL_WEIGHT;
            if is_spent || is_good_enough(case.value) {
                finished.push(case);
            } else if let Some(elements) = by_element(self.eval, case) {
                pending.extend(elements.into_iter().rev());
            } else if terms.weight(case.value) <= MAX_WEIGHT
                && branchings < MAX_BRANCHINGS + finished.len() / 2
                && let Some(mut ways) = choose(&mut self, case.value)
            {
                if ways.len() > 1 {
                    branchings += 1;
                }
                for way in &mut ways {
                    way.when = terms.and(case.when, way.when);
                }
                pending.extend(ways.into_iter().rev());
            } else {
                finished.push(case);
            }
        }
        finished
    }

    /// The value with its first choice made each way.
    fn first_choice(&mut self, value: Value) -> Option<Vec<Case>> {
        if self.without_choice.contains(&value) {
            return None;
        }
        let mut ways = self.own_choice(value);
        if ways.is_none() && self.may_simplify_with_its_parts(value) {
            ways = self.first_choice_in_parts(value);
        }
        if ways.is_none() {
            self.without_choice.insert(value);
        }
        ways
    }

    /// A choice in a part is worth making only if the whole could then be worked out further.
    fn may_simplify_with_its_parts(&self, value: Value) -> bool {
        match self.eval.terms.term(value) {
            Term::Call(function, _) => functions::row(function).splits_with_arguments,
            Term::Index(base, key) => !self.eval.terms.is_key_of(*key, *base),
            Term::Template(_) | Term::Instance(..) | Term::Binary(..) => true,
            _ => false,
        }
    }

    fn first_choice_in_parts(&mut self, value: Value) -> Option<Vec<Case>> {
        for part in self.eval.terms.term(value).parts() {
            let Some(mut ways) = self.first_choice(part) else {
                continue;
            };
            for way in &mut ways {
                let chosen = way.value;
                way.value = self.eval.map_parts(value, &mut |other| {
                    if other == part { chosen } else { other }
                });
            }
            return Some(ways);
        }
        None
    }

    /// The ways of a value that is itself a choice. A single way is a plainer spelling of it.
    fn own_choice(&self, value: Value) -> Option<Vec<Case>> {
        let (eval, terms) = (self.eval, self.eval.terms);
        let either = |test, then, otherwise| {
            Some(vec![
                Case {
                    value: then,
                    when: test,
                },
                Case {
                    value: otherwise,
                    when: terms.not(test),
                },
            ])
        };
        let respelled = |value| Some(vec![Case::always(value)]);
        match terms.term(value) {
            Term::Conditional(test, then, otherwise) => {
                either(eval.truth(*test), *then, *otherwise)
            }
            Term::Call(function, arguments) => match (function, arguments.as_slice()) {
                (Function::Try, [first, rest @ ..]) => either(
                    eval.works(*first),
                    *first,
                    eval.call(Function::Try, rest.to_vec()),
                ),
                (Function::Coalesce, [first, rest @ ..]) => {
                    let is_empty = eval.truth(eval.binary(Operator::Eq, *first, terms.string("")));
                    let is_blank = terms.or(eval.is_null(*first), is_empty);
                    either(
                        is_blank,
                        eval.call(Function::Coalesce, rest.to_vec()),
                        *first,
                    )
                }
                (Function::Lookup, [map, key, default]) => {
                    let found = eval.index(*map, *key);
                    either(eval.works(found), found, *default)
                }
                // A later literal position may wrap around.
                (Function::Element, [list, key])
                    if !terms.is_literal(*key) || terms.as_position(*key) == Some(0) =>
                {
                    respelled(eval.index(*list, *key))
                }
                _ => None,
            },
            // With `count = var.on ? 1 : 0`, the splat `x[*].id` is `[x[0].id]` or `[]`.
            Term::For(each) => {
                let block = eval
                    .splatted_block(each)
                    .filter(|block| eval.has_at_most_one(*block))?;
                let only = eval.substitute(each.value, each.variable, terms.number(0.0));
                either(
                    eval.has_instances(block),
                    terms.tuple(vec![only]),
                    terms.tuple(Vec::new()),
                )
            }
            Term::Index(base, key) => match (eval.as_read(value), terms.term(*base)) {
                (Some(read), _) if self.attributes == Attributes::Replace => {
                    respelled(eval.configured_value(&read)?)
                }
                // `(x[*].id)[n]` is `x[n].id`.
                (None, Term::For(each)) if eval.splatted_block(each).is_some() => {
                    respelled(eval.substitute(each.value, each.variable, *key))
                }
                _ => None,
            },
            _ => None,
        }
    }
}
