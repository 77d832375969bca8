//! Finds a file's comments, and the code that each is about. The parser keeps no positions for
//! comments.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::RangeInclusive;

use crate::terraform::syntax::{Lexeme, Lexemes};

pub struct Comment<'a> {
    pub text: Cow<'a, str>,
    /// The line of code that it stands on or above, and on to the end of whatever that line opens.
    pub about: RangeInclusive<u32>,
}

/// Terraform's JSON takes a `"//"` key for a comment.
pub fn in_json(text: &str) -> Vec<Comment<'_>> {
    const KEY: &str = "\"//\"";
    let mut comments = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        for after_key in line.split(KEY).skip(1) {
            let value = after_key
                .trim_start()
                .strip_prefix(':')
                .filter(|value| value.trim_start().starts_with('"'));
            if let Some(Ok(text)) =
                value.and_then(|value| serde_json::Deserializer::from_str(value).into_iter().next())
            {
                comments.push(Comment {
                    text: Cow::Owned(text),
                    about: number..=number,
                });
            }
        }
    }
    comments
}

pub fn in_hcl(text: &str) -> Vec<Comment<'_>> {
    let (mut line, mut counted, mut last_code_line) = (1, 0, 0);
    let mut line_at = |offset: usize| {
        line += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..offset]).count() as u32;
        counted = offset;
        line
    };
    // Comments on lines of their own wait for the next code.
    let (mut waiting, mut placed) = (Vec::new(), Vec::new());
    let (mut opened_on, mut closed_on) = (Vec::new(), HashMap::new());
    for (lexeme, range) in Lexemes::of(text) {
        match lexeme {
            Lexeme::LineEnd => {}
            Lexeme::Comment if line_at(range.start) == last_code_line => {
                placed.push((&text[range], last_code_line))
            }
            Lexeme::Comment => waiting.push(&text[range]),
            Lexeme::Open | Lexeme::Close | Lexeme::Code => {
                last_code_line = line_at(range.end);
                placed.extend(waiting.drain(..).map(|comment| (comment, last_code_line)));
                opened_on.extend((lexeme == Lexeme::Open).then_some(last_code_line));
                closed_on.extend(
                    opened_on
                        .pop_if(|_| lexeme == Lexeme::Close)
                        .map(|first| (first, last_code_line)),
                );
            }
        }
    }
    let extent = |line| line..=closed_on.get(&line).copied().unwrap_or(line);
    let comments = placed
        .into_iter()
        .map(|(text, line)| (text.strip_suffix("*/").unwrap_or(text), line));
    comments
        .map(|(text, line)| Comment {
            text: Cow::Borrowed(text),
            about: extent(line),
        })
        .collect()
}
