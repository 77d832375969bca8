//! JSON documents within arguments, however they are written: by `jsonencode`, as a text with
//! interpolations, or in a file or a template.

use serde_json::Value as Json;

use crate::terraform::evaluation::Evaluation;
use crate::terraform::evaluation::cases::{self, Case};
use crate::terraform::program::Node;
use crate::terraform::terms::{Function, Term, Terms, Value};

/// Stands on both sides of the number of an interpolation. No real text has this character.
const HOLE: char = '\u{e000}';

/// What the JSON text in an argument of `user` holds.
pub fn decode(eval: &Evaluation, user: Node, text: Case) -> Option<Case> {
    let terms = eval.terms;
    let text_value = eval.text_of(user, text.value);
    if let Some(value) = encoded(terms, text_value) {
        return Some(Case { value, ..text });
    }
    let parts = terms.text_parts(text_value);
    let json = serde_json::from_str(&with_holes(terms, &parts)).ok()?;
    let value = fill_holes(terms, &json, &parts);
    Some(Case { value, ..text })
}

/// The values under a key. A document may have one value there, or a list of them.
pub fn under(eval: &Evaluation, outer: Case, key: &str) -> Vec<Case> {
    let inner = cases::of(eval, eval.attribute(outer.value, key), outer.when);
    let singles = |case: Case| match eval.is_list(case.value) {
        true => cases::of_elements(eval, case),
        false => vec![case],
    };
    inner.into_iter().flat_map(singles).collect()
}

fn encoded(terms: &Terms, text: Value) -> Option<Value> {
    match terms.term(text) {
        Term::Call(Function::JsonEncode, arguments) => arguments.first().copied(),
        _ => None,
    }
}

/// The text with a numbered hole for each interpolation. A hole outside a string becomes a string.
fn with_holes(terms: &Terms, parts: &[Value]) -> String {
    let (mut text, mut is_in_string) = (String::new(), false);
    for (position, part) in parts.iter().enumerate() {
        match terms.as_text(*part) {
            Some(piece) => {
                let quotes = piece
                    .replace("\\\\", "")
                    .replace("\\\"", "")
                    .matches('"')
                    .count();
                is_in_string ^= quotes % 2 == 1;
                text += &piece;
            }
            None if is_in_string => text += &format!("{HOLE}{position}{HOLE}"),
            None => text += &format!("\"{HOLE}{position}{HOLE}\""),
        }
    }
    text
}

fn fill_holes(terms: &Terms, json: &Json, parts: &[Value]) -> Value {
    match json {
        Json::Array(elements) => terms.tuple(
            elements
                .iter()
                .map(|element| fill_holes(terms, element, parts))
                .collect(),
        ),
        Json::Object(entries) => terms.object(
            entries
                .iter()
                .map(|(key, value)| (terms.string(key), fill_holes(terms, value, parts)))
                .collect(),
        ),
        // Texts and the numbers of holes take turns.
        Json::String(text) => {
            let pieces = text.split(HOLE).enumerate();
            let pieces = pieces.map(|(turn, piece)| match piece.parse::<usize>() {
                Ok(position) if turn % 2 == 1 && position < parts.len() => parts[position],
                _ => terms.string(piece),
            });
            match Vec::from_iter(pieces.filter(|piece| !terms.is_blank(*piece)))[..] {
                [only] => encoded(terms, only).unwrap_or(only),
                ref all => terms.template(all.iter().copied()),
            }
        }
        // Nothing else can be a name.
        _ => Value::NULL,
    }
}
