//! The functions on lists and sets.

use rustc_hash::FxHashSet;

use crate::terraform::evaluation::Evaluation;
use crate::terraform::syntax::Operator;
use crate::terraform::terms::{Cause, Function, MAX_WIDTH, Term, Value};

/// `flatten` gives up after so many lists and elements.
const MAX_FLATTEN_STEPS: usize = MAX_WIDTH * 4;

/// The elements of a list or a set that is written out.
pub fn elements(eval: &Evaluation, list: Value) -> Option<Vec<Value>> {
    match eval.terms.term(list) {
        Term::Tuple(elements) => Some(elements.clone()),
        Term::Object(_) => None,
        _ => Some(
            eval.terms
                .literal_entries(list)?
                .into_iter()
                .map(|(_, value)| value)
                .collect(),
        ),
    }
}

/// The elements of a list, if they are all literal.
fn literals(eval: &Evaluation, list: Value) -> Option<Vec<Value>> {
    elements(eval, list).filter(|elements| {
        elements
            .iter()
            .all(|element| eval.terms.is_literal(*element))
    })
}

fn unless_too_wide(eval: &Evaluation, elements: Vec<Value>) -> Option<Value> {
    if elements.len() > MAX_WIDTH {
        None
    } else {
        Some(eval.terms.tuple(elements))
    }
}

/// The `list` function of Terraform 0.11.
pub fn of_arguments(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    Some(eval.terms.tuple(arguments.to_vec()))
}

pub fn to_list(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    match arguments {
        [list] if eval.is_list(*list) => Some(*list),
        [set] => Some(eval.terms.tuple(elements(eval, *set)?)),
        _ => None,
    }
}

/// A set has no term of its own, so a call on a list stays.
pub fn to_set(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    match arguments {
        [set] if eval.is_set(*set) => Some(*set),
        _ => None,
    }
}

pub fn length(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [collection] = arguments else { return None };
    let length = match eval.terms.term(*collection) {
        // Terraform counts what a reader sees as one character, which is plain only in ASCII.
        Term::String(text) if text.is_ascii() => text.len(),
        Term::Tuple(elements) => elements.len(),
        Term::Object(entries) => entries.len(),
        _ => eval.terms.literal_entries(*collection)?.len(),
    };
    Some(eval.terms.number(length as f64))
}

pub fn concat(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    if let [only] = arguments
        && eval.is_list(*only)
    {
        return Some(*only);
    }
    let lists: Option<Vec<Vec<Value>>> =
        arguments.iter().map(|list| elements(eval, *list)).collect();
    unless_too_wide(eval, lists?.concat())
}

pub fn flatten(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [list] = arguments else { return None };
    let (mut pending, mut flat) = (vec![*list], Vec::new());
    for _ in 0..=MAX_FLATTEN_STEPS {
        let Some(value) = pending.pop() else {
            return unless_too_wide(eval, flat);
        };
        if let Some(inner) = elements(eval, value) {
            pending.extend(inner.into_iter().rev());
        } else if eval.terms.is_spelled_out(value)
            || matches!(*eval.terms.term(value), Term::Template(_))
        {
            flat.push(value);
        } else {
            // It may be a list, and then it would be flattened too.
            return None;
        }
    }
    None
}

pub fn compact(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [list] = arguments else { return None };
    let mut elements = literals(eval, *list)?;
    elements.retain(|element| !eval.terms.is_blank(*element));
    Some(eval.terms.tuple(elements))
}

pub fn distinct(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [list] = arguments else { return None };
    let (mut elements, mut seen) = (literals(eval, *list)?, FxHashSet::default());
    elements.retain(|element| seen.insert(*element));
    Some(eval.terms.tuple(elements))
}

pub fn sort(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [list] = arguments else { return None };
    let mut elements = literals(eval, *list)?;
    elements.sort_by_cached_key(|element| eval.terms.as_text(*element));
    Some(eval.terms.tuple(elements))
}

/// A position past the end wraps around.
pub fn element(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [list, key] = arguments else { return None };
    if eval.terms.is_key_of(*key, *list) {
        return Some(eval.index(*list, *key));
    }
    let (elements, position) = (elements(eval, *list)?, eval.terms.as_position(*key)?);
    if elements.is_empty() {
        return Some(
            eval.terms
                .failure(Cause::NothingToChoose(Function::Element)),
        );
    }
    Some(elements[position % elements.len()])
}

pub fn one(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [list] = arguments else { return None };
    match elements(eval, *list)?[..] {
        [] => Some(Value::NULL),
        [only] => Some(only),
        _ => None,
    }
}

pub fn range(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [end] = arguments else { return None };
    let end = eval
        .terms
        .as_position(*end)
        .filter(|end| *end <= MAX_WIDTH)?;
    Some(
        eval.terms.tuple(
            (0..end)
                .map(|position| eval.terms.number(position as f64))
                .collect(),
        ),
    )
}

/// `contains(["a", "b"], x)` is `x == "a" || x == "b"`, which the solver understands.
pub fn contains(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [list, wanted] = arguments else {
        return None;
    };
    let comparisons: Vec<Value> = literals(eval, *list)?
        .into_iter()
        .map(|element| eval.binary(Operator::Eq, *wanted, element))
        .collect();
    Some(eval.terms.join_with(Operator::Or, &comparisons))
}

pub fn all_true(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [list] = arguments else { return None };
    Some(eval.terms.join_with(Operator::And, &elements(eval, *list)?))
}

pub fn any_true(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [list] = arguments else { return None };
    Some(eval.terms.join_with(Operator::Or, &elements(eval, *list)?))
}

pub fn max(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    reduce_numbers(eval, arguments, f64::max)
}

pub fn min(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    reduce_numbers(eval, arguments, f64::min)
}

fn reduce_numbers(
    eval: &Evaluation,
    arguments: &[Value],
    pick: fn(f64, f64) -> f64,
) -> Option<Value> {
    let numbers: Option<Vec<f64>> = arguments
        .iter()
        .map(|number| eval.terms.as_number(*number))
        .collect();
    Some(eval.terms.number(numbers?.into_iter().reduce(pick)?))
}
