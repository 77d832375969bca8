//! Finds a file's comments, and the code that each is about. The parser keeps no positions for comments.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::RangeInclusive;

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
            let value = after_key.trim_start().strip_prefix(':').filter(|value| value.trim_start().starts_with('"'));
            if let Some(Ok(text)) = value.and_then(|value| serde_json::Deserializer::from_str(value).into_iter().next())
            {
                comments.push(Comment { text: Cow::Owned(text), about: number..=number });
            }
        }
    }
    comments
}

pub fn in_hcl(text: &str) -> Vec<Comment<'_>> {
    let mut scanner = Scanner { rest: text, line: 1, ..Scanner::default() };
    while !scanner.rest.is_empty() {
        match scanner.open.last() {
            Some((Open::Quote, _)) => scanner.template_step(None),
            Some((Open::Heredoc(marker), _)) => scanner.template_step(Some(marker)),
            Some((Open::Bracket, _)) | None => scanner.code_step(),
        }
    }
    let extent = |line| line..=scanner.closed_on.get(&line).copied().unwrap_or(line);
    scanner.placed.iter().map(|(text, line)| Comment { text: Cow::Borrowed(text), about: extent(*line) }).collect()
}

enum Open<'a> {
    /// Also the `${` and `%{` of a template.
    Bracket,
    Quote,
    Heredoc(&'a str),
}

#[derive(Default)]
struct Scanner<'a> {
    rest: &'a str,
    line: u32,
    last_code_line: u32,
    /// Each with the line that opened it.
    open: Vec<(Open<'a>, u32)>,
    /// For a line, the last line that closes something which it opened.
    closed_on: HashMap<u32, u32>,
    /// Comments on lines of their own, until the next code comes.
    waiting: Vec<&'a str>,
    placed: Vec<(&'a str, u32)>,
}

impl<'a> Scanner<'a> {
    fn code_step(&mut self) {
        if self.rest.starts_with('#') || self.rest.starts_with("//") {
            let text = self.take(self.rest.find('\n').unwrap_or(self.rest.len()));
            return self.comment(text, self.line);
        }
        if let Some(inside) = self.rest.strip_prefix("/*") {
            let (first_line, length) = (self.line, inside.find("*/").unwrap_or(inside.len()));
            self.take((length + "/**/".len()).min(self.rest.len()));
            return self.comment(&inside[..length], first_line);
        }
        if self.rest.starts_with(char::is_whitespace) {
            self.take_char();
            return;
        }

        self.last_code_line = self.line;
        self.placed.extend(self.waiting.drain(..).map(|text| (text, self.line)));
        match self.take_char() {
            "(" | "[" | "{" => self.open.push((Open::Bracket, self.line)),
            ")" | "]" | "}" => self.close(),
            "\"" => self.open.push((Open::Quote, self.line)),
            "<" => self.open.extend(heredoc_marker(self.rest).map(|marker| (Open::Heredoc(marker), self.line))),
            _ => {}
        }
    }

    /// In a heredoc if there is a marker, else between quotes.
    fn template_step(&mut self, marker: Option<&str>) {
        if self.rest.starts_with("$${") || self.rest.starts_with("%%{") {
            self.take(3);
        } else if self.rest.starts_with("${") || self.rest.starts_with("%{") {
            self.take(2);
            self.open.push((Open::Bracket, self.line));
        } else {
            match (self.take_char(), marker) {
                ("\"", None) => self.close(),
                ("\\", None) => {
                    self.take_char();
                }
                ("\n", Some(marker)) if self.rest.lines().next().is_some_and(|line| line.trim() == marker) => {
                    self.close()
                }
                _ => {}
            }
        }
    }

    fn comment(&mut self, text: &'a str, line: u32) {
        if self.last_code_line == line { self.placed.push((text, line)) } else { self.waiting.push(text) }
    }

    fn close(&mut self) {
        if let Some((_, opened_on)) = self.open.pop()
            && opened_on != self.line
        {
            self.closed_on.insert(opened_on, self.line);
        }
    }

    fn take_char(&mut self) -> &'a str {
        self.take(self.rest.chars().next().map_or(0, char::len_utf8))
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        self.line += taken.bytes().filter(|byte| *byte == b'\n').count() as u32;
        taken
    }
}

/// Takes what follows the first `<`.
fn heredoc_marker(text: &str) -> Option<&str> {
    let text = text.strip_prefix('<')?;
    let text = text.strip_prefix('-').unwrap_or(text);
    let (marker, after) = text.split_at(text.find(|c: char| !c.is_alphanumeric() && !"_-".contains(c))?);
    (!marker.is_empty() && after.starts_with(['\r', '\n'])).then_some(marker)
}
