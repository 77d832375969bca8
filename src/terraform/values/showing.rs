//! Values for people. Nothing that is secret gets out here.

use super::{CHECKOUT, Data, Marks, Val};

const HIDDEN: &str = "(hidden)";
const MAX_LETTERS: usize = 60;
const MAX_PARTS: usize = 4;
const MAX_LEVELS: usize = 2;

impl Val {
    /// Short, and much as Terraform's language writes it. It has no backtick and no line break.
    pub fn shown(&self) -> String {
        self.shown_to(MAX_LEVELS)
    }

    fn shown_to(&self, levels: usize) -> String {
        if self.marks.contains(Marks::SECRET) {
            return HIDDEN.to_owned();
        }
        let listed = |parts: &mut dyn ExactSizeIterator<Item = String>| {
            let count = if levels == 0 { 0 } else { MAX_PARTS };
            let rest = (parts.len() > count).then(|| "…".to_owned());
            parts.take(count).chain(rest).collect::<Vec<_>>().join(", ")
        };
        match &self.data {
            Data::Null(_) => "null".to_owned(),
            Data::Unsure(_) => "(unknown)".to_owned(),
            Data::Bool(value) => value.to_string(),
            Data::Number(number) => number.to_string(),
            Data::String(text) => quoted(text),
            Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) => {
                let mut parts = all.iter().map(|part| part.shown_to(levels - 1));
                format!("[{}]", listed(&mut parts))
            }
            Data::Object(all) | Data::Map(_, all) if all.is_empty() => "{}".to_owned(),
            Data::Object(all) | Data::Map(_, all) => {
                let mut parts = (all.iter())
                    .map(|(key, part)| format!("{} = {}", quoted(key), part.shown_to(levels - 1)));
                format!("{{ {} }}", listed(&mut parts))
            }
            Data::Open(_) => "{ … }".to_owned(),
        }
    }

    /// For a sentence, such as "the string `"a"`" or "a list".
    pub fn described(&self) -> String {
        let kind = match &self.data {
            Data::Null(_) => return "null".to_owned(),
            Data::Open(_) => return "an object".to_owned(),
            Data::String(_) if !self.is_secret() => "string",
            Data::Number(_) if !self.is_secret() => "number",
            _ => return self.ty().noun().to_owned(),
        };
        format!("the {kind} `{}`", self.shown())
    }

    /// What is secret is the string `(hidden)`, and what is unsure `(unknown)`.
    pub fn to_json(&self) -> serde_json::Value {
        if self.marks.contains(Marks::SECRET) {
            return HIDDEN.into();
        }
        match &self.data {
            Data::Null(_) => serde_json::Value::Null,
            Data::Unsure(_) | Data::Open(_) => "(unknown)".into(),
            Data::Bool(value) => (*value).into(),
            Data::Number(number) if number.fract() == 0.0 => (*number as i64).into(),
            Data::Number(number) => (*number).into(),
            Data::String(text) => (**text).into(),
            Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) => {
                all.iter().map(Self::to_json).collect()
            }
            Data::Object(all) | Data::Map(_, all) => (all.iter())
                .map(|(key, part)| (key.to_string(), part.to_json()))
                .collect(),
        }
    }
}

/// Takes a sentence whose values are as [`Val::shown`] gives them, each in backticks.
pub fn with_values_hidden(sentence: &str) -> String {
    let is_value = |code: &str| {
        code.starts_with(|first: char| first.is_ascii_digit() || "\"[{-".contains(first))
    };
    let parts = sentence.split('`').enumerate();
    let parts = parts.map(|(position, part)| {
        if position % 2 == 1 && is_value(part) {
            HIDDEN
        } else {
            part
        }
    });
    parts.collect::<Vec<_>>().join("`")
}

fn quoted(text: &str) -> String {
    let text = text
        .strip_prefix(CHECKOUT)
        .map_or(text, |path| path.trim_start_matches('/'));
    let mut shown = String::from('"');
    let mut letters = text.chars();
    for letter in letters.by_ref().take(MAX_LETTERS) {
        match letter {
            '`' | '\'' => shown.push('\''),
            _ => shown.extend(letter.escape_debug()),
        }
    }
    shown.extend(letters.next().map(|_| '…'));
    shown + "\""
}
