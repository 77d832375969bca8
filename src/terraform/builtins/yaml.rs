//! `yamldecode` and `yamlencode`. Terraform's parser accepts some text that ours does not, so what
//! we cannot read is unsure, and never a failure.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use saphyr_parser::{Event, Parser, ScalarStyle, Tag};

use super::call::{Call, unsure_text};
use crate::terraform::recent::Recent;
use crate::terraform::syntax::ParseError;
use crate::terraform::values::{
    Data, MAX_DEPTH, MAX_STRING_BYTES, MAX_WEIGHT, Outcome, Ty, Val, numbers,
};

/// Terraform breaks a quoted string at the first space after this column.
const FOLDING_COLUMN: usize = 80;
/// An alias shares its value, but `<<` copies entries.
const MAX_MERGED_ENTRIES: usize = 200_000;

pub fn decode(call: &Call) -> Outcome {
    // Merges make a value much larger than its text.
    static DECODED: Recent<Result<Val, ParseError>> =
        Recent::new(|decoded| 256 + decoded.as_ref().map_or(0, Val::weight));
    let text = call.text(0);
    call.host.budget.spend(text.len() / 4);
    Ok(DECODED
        .get(text, || read_yaml(text))
        .unwrap_or_else(|error| {
            if let Some(path) = call.host.files.source_of(text) {
                (call.host.unreadable)(&path, &error);
            }
            Val::unsure()
        }))
}

pub fn read_yaml(text: &str) -> Result<Val, ParseError> {
    let text = text.trim_start_matches('\u{feff}');
    let mut reader = Reader::default();
    let mut patient = Reader {
        has_moved_brackets: true,
        ..Reader::default()
    };
    reader.read(text).or_else(|reason| {
        let line = Some(reader.line as u32);
        let again = patient.read(&with_brackets_indented(text));
        again.map_err(|_| ParseError { line, reason })
    })
}

/// People close a list at the indent of its key. Terraform takes that, and the standard does not.
fn with_brackets_indented(text: &str) -> String {
    let closes = |line: &str| line.trim_start().starts_with([']', '}']);
    let lines = text.split_inclusive('\n');
    lines
        .flat_map(|line| [if closes(line) { "  " } else { "" }, line])
        .collect()
}

/// A list or a mapping that has not ended yet.
enum Open {
    List(Vec<Val>),
    Mapping(BTreeMap<Arc<str>, Val>, Option<Key>),
}

enum Key {
    Name(Arc<str>),
    /// `<<`, which takes over the entries of its value.
    Merge,
}

#[derive(Default)]
struct Reader {
    /// Each with its anchor.
    open: Vec<(Open, usize)>,
    anchored: FxHashMap<usize, Val>,
    /// That of all values so far, with each alias expanded.
    weight: usize,
    merged_entries: usize,
    line: usize,
    /// The text of a block that holds a closing bracket may have been altered.
    has_moved_brackets: bool,
}

impl Reader {
    fn read(&mut self, text: &str) -> Result<Val, String> {
        if text.contains(['\u{85}', '\u{2028}', '\u{2029}']) {
            return Err("it has a line break that is neither CR nor LF".into());
        }
        let (mut document, letters) = (None, text.chars().count());
        for event in Parser::new_from_str(text) {
            let (event, span) = event.map_err(|error| {
                self.line = error.marker().line();
                format!("it does not parse as YAML: {}", error.info())
            })?;
            self.line = span.start.line();
            if matches!(event, Event::DocumentStart(_)) && document.is_some() {
                return Err("it has a second document, and `yamldecode` reads only one".into());
            }
            let event = match event {
                // Our parser ends the last block with a line break that the text does not have.
                Event::Scalar(
                    block,
                    style @ (ScalarStyle::Literal | ScalarStyle::Folded),
                    anchor,
                    tag,
                ) if !text.ends_with(['\n', '\r'])
                    && !text
                        .rsplit('\n')
                        .next()
                        .unwrap_or_default()
                        .trim()
                        .is_empty()
                    && span.end.index() >= letters =>
                {
                    let block = block.strip_suffix('\n').unwrap_or(&block).to_owned();
                    Event::Scalar(block.into(), style, anchor, tag)
                }
                other => other,
            };
            if let Some(value) = self.take(event)? {
                document = self.place(value)?.or(document);
            }
        }
        // Terraform's versions differ on an empty text.
        Ok(document.unwrap_or_else(Val::unsure))
    }

    /// The value that an event completes.
    fn take(&mut self, event: Event) -> Result<Option<Val>, String> {
        let (value, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                // Terraform merges also where the key is quoted.
                if let (Some((Open::Mapping(_, key @ None), _)), "<<") =
                    (self.open.last_mut(), &*text)
                {
                    *key = Some(Key::Merge);
                    return Ok(None);
                }
                let is_block = matches!(style, ScalarStyle::Literal | ScalarStyle::Folded);
                if self.has_moved_brackets && is_block && text.contains([']', '}']) {
                    (Val::unsure_of(Ty::String), anchor)
                } else {
                    (self.weighed(scalar(&text, style, tag.as_deref()))?, anchor)
                }
            }
            Event::Alias(anchor) => {
                let value = self.anchored.get(&anchor).cloned();
                (
                    self.weighed(value.ok_or("it has an alias within its own anchor")?)?,
                    0,
                )
            }
            Event::SequenceStart(_, Some(_)) | Event::MappingStart(_, Some(_)) => {
                return Err("it has a tag on a list or a mapping".into());
            }
            Event::SequenceStart(anchor, None) => {
                return self.start(Open::List(Vec::new()), anchor);
            }
            Event::MappingStart(anchor, None) => {
                return self.start(Open::Mapping(BTreeMap::new(), None), anchor);
            }
            Event::SequenceEnd | Event::MappingEnd => match self.open.pop() {
                Some((Open::List(elements), anchor)) => (Val::tuple(elements), anchor),
                Some((Open::Mapping(entries, _), anchor)) => (Val::object(entries), anchor),
                None => return Ok(None),
            },
            _ => return Ok(None),
        };
        if anchor != 0 {
            self.anchored.insert(anchor, value.clone());
        }
        Ok(Some(value))
    }

    fn start(&mut self, open: Open, anchor: usize) -> Result<Option<Val>, String> {
        if self.open.len() == MAX_DEPTH {
            return Err(format!(
                "it is past the limit of {MAX_DEPTH} levels of nesting"
            ));
        }
        self.open.push((open, anchor));
        self.weighed(Val::null()).map(|_| None)
    }

    fn weighed(&mut self, value: Val) -> Result<Val, String> {
        self.weight += value.weight();
        if self.weight > MAX_WEIGHT {
            let millions = MAX_WEIGHT / 1_000_000;
            return Err(format!(
                "with its aliases expanded, it is past the limit of {millions} million values"
            ));
        }
        Ok(value)
    }

    /// Puts a value into what is open. The value of the whole document comes back.
    fn place(&mut self, value: Val) -> Result<Option<Val>, String> {
        match self.open.last_mut() {
            None => return Ok(Some(value)),
            Some((Open::List(elements), _)) => elements.push(value),
            Some((Open::Mapping(entries, key), _)) => match key.take() {
                None => {
                    let name = value
                        .as_text()
                        .ok_or("it has a key that is not plainly a string")?;
                    *key = Some(Key::Name(name.into()));
                }
                Some(Key::Name(name)) => _ = entries.insert(name, value),
                Some(Key::Merge) => {
                    let merged = value
                        .as_attributes()
                        .ok_or("it merges what is not one mapping")?;
                    self.merged_entries += merged.len();
                    if self.merged_entries > MAX_MERGED_ENTRIES {
                        return Err(format!(
                            "it is past the limit of {MAX_MERGED_ENTRIES} merged entries"
                        ));
                    }
                    entries.extend(merged.entries().iter().cloned());
                }
            },
        }
        Ok(None)
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Val {
    match tag {
        Some(tag) if tag.is_yaml_core_schema() && tag.suffix == "str" => return Val::string(text),
        Some(_) => return Val::unsure(),
        None if matches!(style, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted) => {
            return Val::string(text);
        }
        None => {}
    }
    let value = match text {
        "" | "~" | "null" | "Null" | "NULL" => Val::null(),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Val::bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Val::bool(false)
        }
        _ if text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => {
            number_or_text(text)
        }
        "<<" => Val::unsure(),
        _ => Val::string(text),
    };
    // Whether the text of a block is read as a plain one depends on Terraform's version.
    if style != ScalarStyle::Plain && value.as_str().is_none() {
        return Val::unsure();
    }
    value
}

fn number_or_text(text: &str) -> Val {
    if let Ok(date) = chrono::NaiveDate::parse_from_str(text, "%Y-%m-%d")
        && text.find('-') == Some(4)
    {
        return Val::string(&format!("{date}T00:00:00Z"));
    }
    let unsigned = text.trim_start_matches(['+', '-']).to_ascii_lowercase();
    let is_decimal = |letter: char| letter.is_ascii_digit() || "+-.e".contains(letter);
    let may_be_special = ["0x", "0o", "0b", ".inf", ".nan", "inf"]
        .iter()
        .any(|start| unsigned.starts_with(start))
        || numbers::parse(&text.replace('_', "")).is_some();
    match numbers::parse(text) {
        Some(number) if unsigned.chars().all(is_decimal) => number,
        _ if may_be_special => Val::unsure(),
        // It may be a time, which Terraform writes in its own way.
        _ if text.find('-') == Some(4) && text.contains(':') => Val::unsure_of(Ty::String),
        _ => Val::string(text),
    }
}

pub fn encode(call: &Call) -> Outcome {
    let (value, mut text) = (&call.arguments[0], String::new());
    if write_value(value, 0, &mut text).is_none() {
        return Ok(unsure_text());
    }
    let is_plain = matches!(value.data, Data::Null(_) | Data::Bool(_) | Data::Number(_));
    text.push_str(if is_plain { "\n...\n" } else { "\n" });
    call.built(Val::string(&text))
}

/// Writes from where the text ends, and indents further lines. None where the layout is in doubt,
/// and for a text that is too long.
fn write_value(value: &Val, indent: usize, text: &mut String) -> Option<()> {
    if text.len() > MAX_STRING_BYTES {
        return None;
    }
    let new_line = |text: &mut String, indent: usize| text.push_str(&format!("\n{:indent$}", ""));
    match &value.data {
        Data::String(string) => write_string(string, text)?,
        Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) => {
            text.push_str(if all.is_empty() { "[]" } else { "" });
            for (position, element) in all.iter().enumerate() {
                if position > 0 {
                    new_line(text, indent);
                }
                text.push_str("- ");
                write_value(element, indent + 2, text)?;
            }
        }
        Data::Object(all) | Data::Map(_, all) => {
            text.push_str(if all.is_empty() { "{}" } else { "" });
            for (position, (key, element)) in all.iter().enumerate() {
                if position > 0 {
                    new_line(text, indent);
                }
                write_string(key, text).filter(|()| key.len() < FOLDING_COLUMN)?;
                text.push(':');
                let is_list = element.as_elements().is_some_and(|all| !all.is_empty());
                let inner = if is_list { indent } else { indent + 2 };
                if is_list || element.as_attributes().is_some_and(|all| !all.is_empty()) {
                    new_line(text, inner);
                } else {
                    text.push(' ');
                }
                write_value(element, inner, text)?;
            }
        }
        _ => text.push_str(&value.as_text().unwrap_or("null".into())),
    }
    Some(())
}

fn write_string(string: &str, text: &mut String) -> Option<()> {
    let quoted = format!("\"{}\"", string.replace('\\', r"\\").replace('"', "\\\""));
    let column = text.len() - text.rfind('\n').map_or(0, |end| end + 1);
    let may_fold = (quoted.rfind(' ')).is_some_and(|space| column + space >= FOLDING_COLUMN);
    let is_plain = string.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    (is_plain && !may_fold).then(|| text.push_str(&quoted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merges_have_a_limit() {
        let keys: String = (0..1_000).map(|key| format!("k{key}: 1, ")).collect();
        let with_merges = |count| format!("- &a {{{keys}}}\n{}", "- <<: *a\n".repeat(count));
        assert!(read_yaml(&with_merges(200)).is_ok());
        let error = read_yaml(&with_merges(201)).unwrap_err();
        assert_eq!(error.line, Some(202));
        assert_eq!(
            error.reason,
            "it is past the limit of 200000 merged entries"
        );
    }
}
