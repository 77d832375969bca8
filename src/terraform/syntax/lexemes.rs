//! Tells brackets, comments and code apart in HCL text that need not parse.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lexeme {
    /// A bracket, a quote, the start of a heredoc, or the `${` of a template.
    Open,
    Close,
    /// Without the line end after it.
    Comment,
    /// Only outside the literal text of a template.
    LineEnd,
    /// A word, a run of digits, or one byte of anything else but a space.
    Code,
}

#[derive(Clone, Copy)]
enum Inside<'a> {
    Brackets,
    Quotes,
    Heredoc(&'a str),
}

pub struct Lexemes<'a> {
    text: &'a str,
    at: usize,
    inside: Vec<Inside<'a>>,
}

impl<'a> Lexemes<'a> {
    pub fn of(text: &'a str) -> Self {
        Self {
            text,
            at: 0,
            inside: Vec::new(),
        }
    }

    /// Of a template that has no quotes around it.
    pub fn of_template(text: &'a str) -> Self {
        Self {
            // No line is equal to this marker, so the template runs to the end.
            inside: vec![Inside::Heredoc("\n")],
            ..Self::of(text)
        }
    }

    /// What stands here, if it is anything, and its length.
    fn in_code(&mut self) -> (Option<Lexeme>, usize) {
        let rest = &self.text.as_bytes()[self.at..];
        match rest {
            [b'#', ..] | [b'/', b'/', ..] => (
                Some(Lexeme::Comment),
                memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len()),
            ),
            [b'/', b'*', inner @ ..] => (
                Some(Lexeme::Comment),
                memchr::memmem::find(inner, b"*/").map_or(rest.len(), |end| end + "/**/".len()),
            ),
            [b'\n', ..] => (Some(Lexeme::LineEnd), 1),
            [b' ' | b'\t' | b'\r', ..] => (None, run_of(rest, |byte| *byte == b' ')),
            [b'a'..=b'z', ..] => (
                Some(Lexeme::Code),
                run_of(rest, |byte| matches!(byte, b'a'..=b'z' | b'_' | b'.')),
            ),
            [b'0'..=b'9', ..] => (Some(Lexeme::Code), run_of(rest, u8::is_ascii_digit)),
            [b'(' | b'[' | b'{', ..] => self.open(Inside::Brackets, 1),
            [b')' | b']' | b'}', ..] => self.close(1),
            [b'"', ..] => self.open(Inside::Quotes, 1),
            [b'<', b'<', ..] => match heredoc_marker(&self.text[self.at + 2..]) {
                Some(marker) => self.open(Inside::Heredoc(marker), 2),
                None => (Some(Lexeme::Code), 1),
            },
            _ => (Some(Lexeme::Code), 1),
        }
    }

    /// In a heredoc if there is a marker, else between quotes.
    fn in_template(&mut self, marker: Option<&str>) -> (Option<Lexeme>, usize) {
        match (&self.text.as_bytes()[self.at..], marker) {
            ([b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..], _) => (None, 3),
            ([b'$' | b'%', b'{', ..], _) => self.open(Inside::Brackets, 2),
            ([b'"', ..], None) => self.close(1),
            ([b'\\', _, ..], None) => (None, 2),
            ([b'\n', ..], Some(marker)) => match self.text[self.at + 1..].lines().next() {
                Some(line) if line.trim() == marker => self.close(1 + line.trim_end().len()),
                _ => (None, 1),
            },
            (rest, _) => (
                None,
                run_of(rest, |byte| {
                    !matches!(byte, b'$' | b'%' | b'"' | b'\\' | b'\n')
                }),
            ),
        }
    }

    fn open(&mut self, inside: Inside<'a>, length: usize) -> (Option<Lexeme>, usize) {
        self.inside.push(inside);
        (Some(Lexeme::Open), length)
    }

    fn close(&mut self, length: usize) -> (Option<Lexeme>, usize) {
        (
            Some(self.inside.pop().map_or(Lexeme::Code, |_| Lexeme::Close)),
            length,
        )
    }
}

impl Iterator for Lexemes<'_> {
    type Item = (Lexeme, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        while self.at < self.text.len() {
            let (lexeme, length) = match self.inside.last().copied() {
                Some(Inside::Quotes) => self.in_template(None),
                Some(Inside::Heredoc(marker)) => self.in_template(Some(marker)),
                Some(Inside::Brackets) | None => self.in_code(),
            };
            self.at += length;
            if let Some(lexeme) = lexeme {
                return Some((lexeme, self.at - length..self.at));
            }
        }
        None
    }
}

/// The length of the first byte and of those after it that go on with it.
fn run_of(bytes: &[u8], goes_on: impl Fn(&u8) -> bool) -> usize {
    1 + bytes[1..].iter().take_while(|byte| goes_on(byte)).count()
}

/// Takes what follows `<<`.
fn heredoc_marker(text: &str) -> Option<&str> {
    let text = text.strip_prefix('-').unwrap_or(text);
    let (marker, after) =
        text.split_at(text.find(|c: char| !c.is_alphanumeric() && !"_-".contains(c))?);
    (!marker.is_empty() && after.starts_with(['\r', '\n'])).then_some(marker)
}
