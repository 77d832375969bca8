//! The functions on strings, and the conversions between plain values.

use super::lists;
use crate::terraform::evaluation::Evaluation;
use crate::terraform::terms::{Function, Loop, MAX_WIDTH, Value};

/// `replace` is computed only while the lengths of the text and of the replacement multiply to no
/// more than this, since its result can be that long.
const MAX_REPLACED_BYTES: usize = MAX_WIDTH * 8;

/// The first `N` arguments, if they are literal.
fn texts<const N: usize>(eval: &Evaluation, arguments: &[Value]) -> Option<[String; N]> {
    let texts: Option<Vec<String>> = arguments
        .get(..N)?
        .iter()
        .map(|value| eval.terms.as_text(*value))
        .collect();
    texts?.try_into().ok()
}

pub fn unchanged(_: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [only] = arguments else { return None };
    Some(*only)
}

/// A value that is not literal is taken to be a string already.
pub fn to_string(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [only] = arguments else { return None };
    Some(eval.terms.literal_key(*only).unwrap_or(*only))
}

/// A value that is not literal is taken to be a bool already.
pub fn to_bool(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [only] = arguments else { return None };
    Some(eval.terms.as_bool(*only).map_or(*only, Value::from))
}

pub fn to_number(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [only] = arguments else { return None };
    Some(eval.terms.number(eval.terms.as_number(*only)?))
}

pub fn lower(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [text] = texts(eval, arguments)?;
    Some(eval.terms.string(&text.to_lowercase()))
}

pub fn upper(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [text] = texts(eval, arguments)?;
    Some(eval.terms.string(&text.to_uppercase()))
}

pub fn trim_space(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [text] = texts(eval, arguments)?;
    Some(eval.terms.string(text.trim()))
}

pub fn trim_prefix(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [text, prefix] = texts(eval, arguments)?;
    Some(
        eval.terms
            .string(text.strip_prefix(&prefix).unwrap_or(&text)),
    )
}

pub fn trim_suffix(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [text, suffix] = texts(eval, arguments)?;
    Some(
        eval.terms
            .string(text.strip_suffix(&suffix).unwrap_or(&text)),
    )
}

pub fn starts_with(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [text, prefix] = texts(eval, arguments)?;
    Some(text.starts_with(&prefix).into())
}

pub fn ends_with(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [text, suffix] = texts(eval, arguments)?;
    Some(text.ends_with(&suffix).into())
}

pub fn replace(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [text, old, new] = texts(eval, arguments)?;
    let is_regular_expression = old.len() > 1 && old.starts_with('/') && old.ends_with('/');
    if is_regular_expression || old.is_empty() || text.len() * new.len() > MAX_REPLACED_BYTES {
        return None;
    }
    Some(eval.terms.string(&text.replace(&old, &new)))
}

pub fn split(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [separator, text] = texts(eval, arguments)?;
    if separator.is_empty() {
        return None;
    }
    Some(
        eval.terms.tuple(
            text.split(&separator)
                .map(|part| eval.terms.string(part))
                .collect(),
        ),
    )
}

pub fn join(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let [separator, list] = arguments else {
        return None;
    };
    let separated = lists::elements(eval, *list)?
        .into_iter()
        .flat_map(|element| [*separator, element]);
    Some(eval.terms.template(separated.skip(1)))
}

/// A pattern with only `%s`, `%d` and `%v` becomes a template.
pub fn format(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let terms = eval.terms;
    let [pattern] = texts(eval, arguments)?;
    let (mut parts, mut values, mut rest) = (Vec::new(), arguments[1..].iter(), pattern.as_str());
    while let Some((before, after)) = rest.split_once('%') {
        parts.push(terms.string(before));
        parts.push(match after.chars().next()? {
            '%' => terms.string("%"),
            's' | 'd' | 'v' => *values.next()?,
            _ => return None,
        });
        rest = &after[1..];
    }
    parts.push(terms.string(rest));
    Some(terms.template(parts))
}

/// With exactly one list among its arguments, it is `[for x in list : format(…, x, …)]`.
pub fn format_list(eval: &Evaluation, arguments: &[Value]) -> Option<Value> {
    let (pattern, values) = arguments.split_first()?;
    let lists: Vec<Value> = values
        .iter()
        .copied()
        .filter(|value| eval.is_list(*value) || eval.is_set(*value))
        .collect();
    let [list] = lists[..] else { return None };
    let variable = eval.terms.key_of(list);
    let mut format_arguments = vec![*pattern];
    format_arguments.extend(values.iter().map(|value| {
        if *value == list {
            eval.element(variable)
        } else {
            *value
        }
    }));
    Some(eval.for_loop(Loop::list(
        variable,
        eval.call(Function::Format, format_arguments),
    )))
}
