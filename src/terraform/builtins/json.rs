//! `jsonencode` and `jsondecode`.

use std::fmt::Write;
use std::sync::Arc;

use jsonc_parser::{JsonValue, ParseOptions};
use serde::de::IgnoredAny;

use super::call::{CALL_FAILS, Call};
use crate::terraform::recent::Recent;
use crate::terraform::syntax::SourceFile;
use crate::terraform::values::{Data, Failure, FailureKind, Outcome, Val, numbers};

pub fn encode(call: &Call) -> Outcome {
    Ok(Val::string(&text_of(&call.arguments[0])))
}

/// The value must be wholly sure. Two values of one type are equal if these texts are.
pub fn text_of(value: &Val) -> String {
    let mut text = String::new();
    write_value(value, &mut text);
    text
}

fn write_value(value: &Val, text: &mut String) {
    match &value.data {
        Data::String(string) => write_string(string, text),
        Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) => {
            text.push('[');
            for (position, element) in all.iter().enumerate() {
                text.push_str(if position == 0 { "" } else { "," });
                write_value(element, text);
            }
            text.push(']');
        }
        Data::Object(all) | Data::Map(_, all) => {
            text.push('{');
            for (position, (key, element)) in all.iter().enumerate() {
                text.push_str(if position == 0 { "" } else { "," });
                write_string(key, text);
                text.push(':');
                write_value(element, text);
            }
            text.push('}');
        }
        _ => text.push_str(&value.as_text().unwrap_or("null".into())),
    }
}

/// Go also escapes what is special in HTML.
fn write_string(string: &str, text: &mut String) {
    for letter in serde_json::Value::from(string).to_string().chars() {
        match letter {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => {
                _ = write!(text, "\\u{:04x}", u32::from(letter));
            }
            _ => text.push(letter),
        }
    }
}

pub fn decode(call: &Call) -> Outcome {
    static DECODED: Recent<Result<Val, Arc<serde_json::Error>>> = Recent::new(|_| 256);
    let text = call.text(0);
    let decoded = DECODED.get(text, || read(text).map_err(Arc::new));
    call.built(decoded.map_err(|error| invalid(call, &error))?)
}

/// One parser is strict, and the other keeps the digits of a number.
fn read(text: &str) -> serde_json::Result<Val> {
    if serde_json::from_str::<serde_json::Value>(text).is_err() {
        // This reading has no limits on nesting and numbers, as Terraform's has none.
        return match serde_json::from_str::<IgnoredAny>(text) {
            Err(error) if is_surely_invalid(text, &error) => Err(error),
            _ => Ok(Val::unsure()),
        };
    }
    let parsed = jsonc_parser::parse_to_value(text, &ParseOptions::default());
    Ok(parsed.ok().flatten().map_or_else(Val::unsure, value_of))
}

/// Terraform overlooks a stray closing bracket after the value.
fn is_surely_invalid(text: &str, error: &serde_json::Error) -> bool {
    let line = text.split('\n').nth(error.line().saturating_sub(1));
    let byte = line.and_then(|line| line.as_bytes().get(error.column().saturating_sub(1)));
    !(error.to_string().starts_with("trailing characters") && matches!(byte, Some(b']' | b'}')))
}

fn invalid(call: &Call, error: &serde_json::Error) -> Box<Failure> {
    let text = call.text(0);
    let detail = if text.starts_with('\u{feff}') {
        "the JSON starts with a byte order mark, which `jsondecode` refuses".to_owned()
    } else if text.trim().is_empty() {
        "`jsondecode` gets an empty string".to_owned()
    } else {
        format!("the text is not JSON: {error}")
    };
    let mut failure = Failure::new(FailureKind::InvalidText, CALL_FAILS, detail);
    if let Some(path) = call.host.files.source_of(text) {
        let file = SourceFile::plain(&path, text);
        let line = error.line().max(1) as u32;
        let start = file.line_start(line);
        let span = file.span(start, start + file.line(line).len() as u32);
        failure.in_template = Some((Arc::new(file), span));
    }
    failure
}

fn value_of(parsed: JsonValue) -> Val {
    match parsed {
        JsonValue::Null => Val::null(),
        JsonValue::Boolean(value) => Val::bool(value),
        JsonValue::Number(digits) => numbers::parse(digits).unwrap_or_else(Val::unsure),
        JsonValue::String(text) => Val::string(&text),
        JsonValue::Array(all) => Val::tuple(all.into_iter().map(value_of)),
        JsonValue::Object(all) => Val::object(
            all.into_iter()
                .map(|(key, value)| (Val::key(&key), value_of(value))),
        ),
    }
}
