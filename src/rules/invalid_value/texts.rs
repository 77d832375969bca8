//! A partly unsure value as a text or a document, in which a hole stands for each unsure part.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::catalog::values;
use crate::catalog::values::grammars::HOLE;
use crate::terraform::budget::Budget;
use crate::terraform::values::{Digest, Form, Val};

/// So many documents within one are read.
const MAX_MERGED: usize = 32;

/// The sure texts and the unsure values that it is put together from.
pub fn pieces(value: &Val) -> &[Val] {
    match value.form() {
        Form::Text(pieces) => pieces,
        _ => std::slice::from_ref(value),
    }
}

pub fn text_of(value: &Val) -> Cow<'_, str> {
    if let Some(text) = value.as_str() {
        return text.into();
    }
    let mut text = String::new();
    for piece in pieces(value) {
        match piece.as_text() {
            Some(sure) => text += &sure,
            None if text.ends_with(HOLE) => {}
            None => text.push(HOLE),
        }
    }
    text.into()
}

pub fn is_secret(value: &Val) -> bool {
    match value.form() {
        Form::Text(pieces) if pieces.iter().any(is_secret) => true,
        Form::Encoding(_, inner) if inner.is_secret() => true,
        _ => value.is_secret(),
    }
}

/// The document of a `jsonencode` that is not wholly sure, or of a data source that renders one.
pub fn encoded(value: &Val) -> Option<Json> {
    encoded_within(value, &Cell::new(MAX_MERGED))
}

fn encoded_within(value: &Val, left: &Cell<usize>) -> Option<Json> {
    match pieces(value) {
        [only] => match only.form() {
            Form::Encoding(name, inner) if &**name == "jsonencode" => Some(document_of(inner)),
            Form::Encoding(name, arguments) => {
                values::rendered(name, || with_parts(arguments, left))
            }
            _ => None,
        },
        _ => None,
    }
}

/// The arguments of a data source, with the documents that it merges in the place of their texts.
fn with_parts(arguments: &Val, left: &Cell<usize>) -> Json {
    let merged = |element: &Val| {
        let is_encoded =
            matches!(pieces(element), [only] if matches!(only.form(), Form::Encoding(..)));
        if !is_encoded || left.get() == 0 || is_secret(element) {
            return document_of(element);
        }
        left.update(|left| left - 1);
        encoded_within(element, left).unwrap_or_else(|| document_of(element))
    };
    let argument = |value: &Val| match value.as_elements() {
        Some(elements) => elements.iter().map(merged).collect(),
        None => merged(value),
    };
    match arguments.as_attributes() {
        Some(all) => Json::from_iter(all.iter().map(|(key, it)| (key.to_string(), argument(it)))),
        None => document_of(arguments),
    }
}

pub fn document_of(value: &Val) -> Json {
    if let Some(elements) = value.as_elements() {
        return elements.iter().map(document_of).collect();
    }
    if let Some(attributes) = value.as_attributes() {
        let entries = attributes.iter();
        return Json::from_iter(entries.map(|(key, it)| (key.to_string(), document_of(it))));
    }
    match (value.as_bool(), value.as_number()) {
        _ if value.is_null() => Json::Null,
        (Some(flag), _) => flag.into(),
        (_, Some(number)) if number.fract() == 0.0 => (number as i64).into(),
        (_, Some(number)) => number.into(),
        _ => text_of(value).into_owned().into(),
    }
}

/// Many constraints look into one document, so each is decoded once.
pub struct Documents<'a> {
    pub budget: &'a Budget,
    decoded: RefCell<FxHashMap<Digest, Val>>,
}

impl<'a> Documents<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        let decoded = RefCell::default();
        Self { budget, decoded }
    }

    /// What a JSON text holds. It is unsure if the text is none.
    pub fn decoded(&self, value: &Val) -> Val {
        let decode = || {
            self.budget.spend(value.as_str().map_or(0, str::len));
            let document = encoded(value).or_else(|| serde_json::from_str(&text_of(value)).ok());
            let decoded = document.as_ref().map_or_else(Val::unsure, value_of);
            self.budget.spend(decoded.weight());
            self.budget.store(decoded.weight() * size_of::<Val>());
            decoded
        };
        self.budget.spend(value.weight());
        let mut known = self.decoded.borrow_mut();
        let inner = known.entry(value.digest()).or_insert_with(decode);
        inner.clone().marked(value.deep_marks().hiding())
    }
}

fn value_of(document: &Json) -> Val {
    match document {
        Json::Null => Val::null(),
        Json::Bool(flag) => Val::bool(*flag),
        Json::Number(number) => number.as_f64().map_or_else(Val::unsure, Val::number),
        Json::String(text) if !text.contains(HOLE) => Val::string(text),
        Json::Array(elements) => Val::tuple(elements.iter().map(value_of)),
        Json::Object(entries) if !entries.keys().any(|key| key.contains(HOLE)) => {
            Val::object(entries.iter().map(|(key, it)| (&**key, value_of(it))))
        }
        _ => Val::unsure(),
    }
}
