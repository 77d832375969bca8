//! hcl-edit compares each key of an object with all before it, so its time grows with their square.
//! A wide object is therefore given to it as a list of keys and values, at the same offsets.

use std::borrow::Cow;
use std::ops::Range;

use super::lexemes::{Lexeme, Lexemes};

/// A smaller file is not worth the search.
const MIN_FILE_BYTES: usize = 16 << 10;
const MIN_KEYS: usize = 128;

/// What a text is parsed as.
#[derive(Clone, Copy, PartialEq)]
pub enum Grammar {
    File,
    Expression,
    Template,
}

/// The text itself, or something in it that is open.
#[derive(Default)]
struct Level {
    start: usize,
    /// The file, a block or an object.
    has_entries: bool,
    is_object: bool,
    is_in_value: bool,
    /// Where the last of its code ends.
    end: usize,
    keys: usize,
    /// The bytes that become commas.
    separators: Vec<usize>,
}

/// Returns where the lists start that stand for objects, sorted.
pub fn objects_to_lists(text: &mut Cow<str>, grammar: Grammar) -> Vec<usize> {
    // One file can hold many fragments, so those are searched as soon as they can hold such an
    // object.
    let min_bytes = match grammar {
        Grammar::File => MIN_FILE_BYTES,
        Grammar::Expression | Grammar::Template => MIN_KEYS * "k=1,".len(),
    };
    if text.len() < min_bytes {
        return Vec::new();
    }
    let objects = wide_objects(text, grammar);
    if objects.is_empty() {
        return Vec::new();
    }
    let mut bytes = text.as_bytes().to_vec();
    for (
        Level {
            start, separators, ..
        },
        close,
    ) in &objects
    {
        (bytes[*start], bytes[*close]) = (b'[', b']');
        for at in separators {
            // A comment that touches a value has to make way whole.
            if matches!(bytes[*at], b'#' | b'/') {
                let length = Lexemes::of(&text[*at..])
                    .next()
                    .map_or(1, |(_, comment)| comment.len());
                bytes[*at..at + length].fill(b' ');
            }
            bytes[*at] = b',';
        }
    }
    *text = String::from_utf8(bytes)
        .expect("only whole characters were replaced")
        .into();
    let mut starts: Vec<usize> = objects.iter().map(|(object, _)| object.start).collect();
    starts.sort_unstable();
    starts
}

/// Each with the offset of its closing brace.
fn wide_objects(text: &str, grammar: Grammar) -> Vec<(Level, usize)> {
    let (mut outer, mut level) = (
        Vec::new(),
        Level {
            has_entries: grammar == Grammar::File,
            ..Level::default()
        },
    );
    let mut wide = Vec::new();
    let lexemes = match grammar {
        Grammar::File | Grammar::Expression => Lexemes::of(text),
        Grammar::Template => Lexemes::of_template(text),
    };
    for (lexeme, Range { start, end }) in lexemes {
        match (lexeme, text.as_bytes()[start]) {
            (Lexeme::Open, first) => {
                let is_block = level.has_entries && !level.is_object && !level.is_in_value;
                let (has_entries, is_object) = (first == b'{', first == b'{' && !is_block);
                outer.push(std::mem::replace(
                    &mut level,
                    Level {
                        start,
                        has_entries,
                        is_object,
                        ..Level::default()
                    },
                ));
            }
            (Lexeme::Close, last) => {
                let closed = std::mem::replace(&mut level, outer.pop().unwrap_or_default());
                if closed.is_object && closed.keys >= MIN_KEYS && last == b'}' {
                    wide.push((closed, start));
                }
                level.end = end;
            }
            (Lexeme::LineEnd, _) if level.is_in_value => {
                level.is_in_value = false;
                level
                    .separators
                    .extend(level.is_object.then_some(level.end));
            }
            (Lexeme::Code, b',') => level.is_in_value = false,
            (Lexeme::Code, b'=' | b':') if level.has_entries && !level.is_in_value => {
                (level.is_in_value, level.keys, level.end) = (true, level.keys + 1, end);
                level.separators.extend(level.is_object.then_some(start));
            }
            (Lexeme::Code, _) => level.end = end,
            (Lexeme::LineEnd | Lexeme::Comment, _) => {}
        }
    }
    wide
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terraform::syntax::{ExprKind, SourceFile};

    const ENTRIES: [&str; 9] = [
        "  plain# = 1\n",
        "  \"é#\" : var.a == 1 ? \"}\" : \"${f({ a = 1 })}\", ",
        "  (var.k#) = [\n1, 2]\r\n",
        "  doc# = <<-EOT\n    a = b,\n    EOT\n",
        "  crlf# = <<EOT\r\na\r\nEOT\r\n",
        "  touching# = 1// é = \n\n  // b = 2\n",
        "  block#= 2/* a\n b */\n",
        "  loop# = { for k, v in var.m :\n k => v }\n",
        "  twice = provider::a::b(#)\n",
    ];

    /// Each entry as its source, and its key if that is a literal.
    fn entries(count: usize, padding: usize) -> Vec<(Option<String>, String, String)> {
        let entries: String = (0..count)
            .map(|n| ENTRIES[n % ENTRIES.len()].replace('#', &n.to_string()))
            .collect();
        let text = format!(
            "locals {{\n{}a = f({{\n{entries}}}).b\n}}\n",
            " ".repeat(padding)
        );
        let file = SourceFile::parse("main.tf", text.as_bytes()).unwrap();
        let ExprKind::Traversal(call, _) = &file.blocks[0].body.arguments[0].value.kind else {
            panic!()
        };
        let ExprKind::Object(entries) = &call.as_call().unwrap().arguments[0].kind else {
            panic!("no object")
        };
        let source = |span| file.slice(span).to_owned();
        entries
            .iter()
            .map(|(key, value)| {
                (
                    key.as_str().map(str::to_owned),
                    source(key.span),
                    source(value.span),
                )
            })
            .collect()
    }

    #[test]
    fn a_wide_object_reads_as_a_narrow_one_does() {
        assert_eq!(
            entries(MIN_KEYS + 20, MIN_FILE_BYTES),
            entries(MIN_KEYS + 20, 0)
        );
        assert_eq!(entries(30_000, 0).len(), 30_000);
    }

    #[test]
    fn a_wide_object_in_a_json_string_is_read_at_its_place() {
        let entries: String = (0..MIN_KEYS * 2).map(|n| format!("k{n}={n},")).collect();
        let template = format!("it's #1 = ${{{{{entries}}}}}");
        let starts = objects_to_lists(&mut Cow::from(&template), Grammar::Template);
        assert_eq!(starts, [template.find("{k0").unwrap()]);

        let text = format!(r#"{{"locals": {{"a": "{template}"}}}}"#);
        let file = SourceFile::parse("main.tf.json", text.as_bytes()).unwrap();
        let ExprKind::Template(parts) = &file.blocks[0].body.arguments[0].value.kind else {
            panic!("no template")
        };
        let (key, value) = &parts[1].entries()[200];
        assert_eq!(
            (key.as_str(), file.slice(value.span)),
            (Some("k200"), "200")
        );
    }

    #[test]
    fn a_wide_block_stays_a_block() {
        let arguments: String = (0..2000).map(|n| format!("k{n} = {{ a = 1 }}\n")).collect();
        let mut text = Cow::from(format!(
            "a = 1\nb \"c\" {{\n d = 1\n e {{\n{arguments}}}\n}}\n"
        ));
        assert_eq!(objects_to_lists(&mut text, Grammar::File), [0; 0]);
    }
}
