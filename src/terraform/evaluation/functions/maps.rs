//! The functions on maps and objects.

use super::lists;
use crate::terraform::evaluation::Evaluation;
use crate::terraform::module::Type;
use crate::terraform::terms::{MAX_WIDTH, Term, Value};

const MAX_MERGED_ENTRIES: usize = MAX_WIDTH * 4;

/// The `map` function of Terraform 0.11.
pub fn of_arguments(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    Some(
        eval.terms.object(
            arguments
                .chunks_exact(2)
                .map(|pair| (pair[0], pair[1]))
                .collect(),
        ),
    )
}

pub fn to_map(_: &Evaluation, arguments: &[Value]) -> Option<Value> {
    match arguments {
        [map] if *map != Value::NULL => Some(*map),
        _ => None,
    }
}

pub fn keys(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [map] = arguments else { return None };
    Some(
        eval.terms.tuple(
            eval.terms
                .literal_entries(*map)?
                .into_iter()
                .map(|(key, _)| key)
                .collect(),
        ),
    )
}

pub fn values(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [map] = arguments else { return None };
    Some(
        eval.terms.tuple(
            eval.terms
                .literal_entries(*map)?
                .into_iter()
                .map(|(_, value)| value)
                .collect(),
        ),
    )
}

pub fn merge(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    if let Some(only) = to_map(eval, arguments) {
        return Some(only);
    }
    let mut merged = Vec::new();
    for map in arguments {
        match eval.terms.term(*map) {
            Term::Object(entries) if merged.len() + entries.len() <= MAX_MERGED_ENTRIES => {
                merged.extend(entries)
            }
            Term::Null => {}
            _ => return None,
        }
    }
    Some(eval.terms.object(merged))
}

pub fn zip_map(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [keys, values] = arguments else {
        return None;
    };
    let (keys, values) = (
        lists::elements(eval, *keys)?,
        lists::elements(eval, *values)?,
    );
    Some(eval.terms.object(keys.into_iter().zip(values).collect()))
}

pub fn lookup(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let (map, key, default) = match *arguments {
        [map, key] => return Some(eval.index(map, key)),
        [map, key, default] => (map, key, default),
        _ => return None,
    };
    let found = eval.index(map, key);
    if found.fails() {
        return Some(default);
    }
    let is_written_out =
        matches!(*eval.terms.term(map), Term::Object(_)) && eval.terms.is_literal(key);
    // An attribute of a declared object is always there, if only as null.
    let is_declared = matches!(eval.declared_type(map), Some(Type::Object(_)))
        && eval.declared_type(found).is_some();
    (is_written_out || is_declared || eval.terms.is_key_of(key, map)).then_some(found)
}
