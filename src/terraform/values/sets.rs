//! Sets, in the order in which Terraform goes through them.

use std::fmt::Write;

use super::{Data, Marks, Ty, Val};

/// Nulls come last.
#[derive(PartialEq, PartialOrd)]
enum Rank {
    Number(f64),
    Text(String),
    Null,
}

impl Val {
    /// The elements must have this type already. With an unsure one the whole set is unsure, since
    /// that may equal another.
    pub fn set(element: Ty, elements: impl IntoIterator<Item = Val>) -> Val {
        let all = Val::tuple(elements);
        let marks = all.deep_marks();
        let unsure =
            |element: Ty| all.name_set(Val::unsure_of(Ty::set(element)).marked(marks.secrecy()));
        let Some(elements) = all.as_elements().filter(|_| all.is_wholly_sure()) else {
            return unsure(if all.is_loose() { Ty::Any } else { element });
        };
        if elements.len() > 1 && elements.iter().any(Val::is_loose) {
            return unsure(Ty::Any);
        }
        let ranked = elements.iter().map(|value| Some((rank(value)?, value)));
        let Some(mut ranked) = ranked.collect::<Option<Vec<_>>>() else {
            return unsure(element);
        };
        ranked.sort_by(|a, b| a.0.partial_cmp(&b.0).expect("a sure number is no NaN"));
        ranked.dedup_by(|a, b| a.0 == b.0);
        let unmarked = ranked.into_iter().map(|(_, value)| {
            let mut value = value.declassified();
            value.marks = value.marks.without(Marks::SECRET);
            value
        });
        Val::from(Data::Set(element, unmarked.collect())).marked(marks.secrecy())
    }
}

fn rank(value: &Val) -> Option<Rank> {
    Some(match &value.data {
        Data::Null(_) => Rank::Null,
        Data::Bool(value) => Rank::Number(f64::from(*value)),
        Data::Number(number) => Rank::Number(*number),
        Data::String(text) => Rank::Text(text.to_string()),
        _ => {
            let mut text = String::new();
            spell(value, &mut text)?;
            Rank::Text(text)
        }
    })
}

/// Terraform orders compound elements by this text.
fn spell(value: &Val, text: &mut String) -> Option<()> {
    let (open, close) = match &value.data {
        Data::List(..) | Data::Set(..) => ('[', ']'),
        Data::Map(..) => ('{', '}'),
        Data::Tuple(_) | Data::Object(_) => ('<', '>'),
        Data::Null(_) => return text.write_char('~').ok(),
        Data::Bool(value) => return text.write_char(if *value { 'T' } else { 'F' }).ok(),
        Data::String(string) => return text.write_str(&go_quoted(string)?).ok(),
        // Terraform keeps ten digits here, and writes small numbers with an exponent.
        Data::Number(number) => {
            let digits = number.to_string();
            if digits.trim_start_matches('-').len() > 10 || digits.contains("0.0000") {
                return None;
            }
            return text.write_str(&digits).ok();
        }
        Data::Unsure(_) | Data::Open(_) => return None,
    };
    text.push(open);
    for element in value.as_elements().unwrap_or_default() {
        spell(element, text)?;
        text.push(';');
    }
    for (key, element) in value.as_attributes().into_iter().flatten() {
        if matches!(value.data, Data::Map(..)) {
            write!(text, "{}:", go_quoted(key)?).ok()?;
        }
        spell(element, text)?;
        text.push(';');
    }
    text.write_char(close).ok()
}

/// A string as Go's `%q` writes it. None if it has a character that Go may not count as printable.
fn go_quoted(text: &str) -> Option<String> {
    let mut quoted = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(letter.escape_default()),
            '\'' => quoted.push(letter),
            _ if letter.escape_debug().len() == 1 => quoted.push(letter),
            _ => return None,
        }
    }
    Some(quoted + "\"")
}
