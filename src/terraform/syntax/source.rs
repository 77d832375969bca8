//! A parsed file, with its text and lines.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use super::lower::Lowering;
use super::{
    Argument, Block, Body, Expr, ExprKind, FileId, Lexeme, Lexemes, ParseError, Span, json, repair,
};
use crate::terraform::tree::{MAX_FILE_BYTES, file_name};

/// The parser takes some hundred bytes for each part of an expression, however short its text is.
const MAX_PUNCTUATION: usize = 500_000;

#[derive(Debug)]
pub struct SourceFile {
    pub id: FileId,
    pub path: String,
    /// Without a byte order mark.
    pub text: String,
    pub blocks: Vec<Arc<Block>>,
    /// What stands outside any block, as in a `.tfvars` or a `terragrunt.hcl`. Repeats are kept.
    pub arguments: Vec<Argument>,
    line_starts: OnceLock<Vec<u32>>,
}

fn next_id() -> FileId {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    FileId(NEXT.fetch_add(1, Ordering::Relaxed))
}

/// Parses an expression that stands in no file, such as one that a fix proposes.
pub fn parse_expression(text: &str) -> Option<Expr> {
    Lowering::new(next_id(), text).fragment(text, 0)
}

impl SourceFile {
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self, ParseError> {
        let refuse = |reason: String| Err(ParseError { line: None, reason });
        if bytes.len() > MAX_FILE_BYTES {
            return refuse(format!(
                "it is past the limit of {} MiB for a file",
                MAX_FILE_BYTES >> 20
            ));
        }
        // Terraform accepts invalid UTF-8 in comments.
        let text =
            String::from_utf8_lossy(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
                .into_owned();
        if text.len() > MAX_PUNCTUATION && count_punctuation(&text) > MAX_PUNCTUATION {
            return refuse(format!(
                "it is past the limit of {MAX_PUNCTUATION} brackets, commas and operators in a file"
            ));
        }
        let id = next_id();
        let parsed = if path.ends_with(".tfvars.json") {
            json::parse(id, &text, json::Content::Values)
        } else if path.ends_with(".json") {
            json::parse(id, &text, json::Content::Blocks)
        } else {
            repair::parse(id, &text)
        };
        let Body { arguments, blocks } = match parsed {
            Ok(body) => body,
            Err(_) if bytes.starts_with(b"\0GITCRYPT") => {
                return refuse("it is encrypted with git-crypt".into());
            }
            Err(_) if str::from_utf8(bytes).is_err() && text.contains('\0') => {
                return refuse("it is not saved as UTF-8, which Terraform needs".into());
            }
            Err(error) => return Err(error),
        };
        let blocks = blocks
            .into_iter()
            .flat_map(split_locals)
            .map(Arc::new)
            .collect();
        Ok(Self {
            id,
            path: path.to_owned(),
            text,
            blocks,
            arguments,
            line_starts: OnceLock::new(),
        })
    }

    /// The same text at another path.
    pub fn copied_to(&self, path: &str) -> Self {
        let mut copy = Self {
            id: next_id(),
            path: path.to_owned(),
            text: self.text.clone(),
            blocks: self.blocks.clone(),
            arguments: self.arguments.clone(),
            line_starts: OnceLock::new(),
        };
        for block in &mut copy.blocks {
            Arc::make_mut(block).move_to(copy.id);
        }
        for argument in &mut copy.arguments {
            argument.move_to(copy.id);
        }
        copy
    }

    /// Any text, unparsed, so that a finding can point into it.
    pub fn plain(path: &str, text: &str) -> Self {
        Self {
            id: next_id(),
            path: path.to_owned(),
            text: text.strip_prefix('\u{feff}').unwrap_or(text).to_owned(),
            blocks: Vec::new(),
            arguments: Vec::new(),
            line_starts: OnceLock::new(),
        }
    }

    /// A template, such as `templatefile` reads, as the value of an argument with no name.
    pub fn template(path: &str, text: &str) -> Result<(Self, Argument), ParseError> {
        let file = Self::plain(path, text);
        let parts = repair::parse_template(file.id, &file.text)?;
        let span = file.span(0, file.text.len() as u32);
        let kind = ExprKind::Template(parts);
        let (name, value) = ("".into(), Expr { kind, span });
        Ok((file, Argument { name, value, span }))
    }

    /// The last top-level argument of a name.
    pub fn argument(&self, name: &str) -> Option<&Argument> {
        self.arguments
            .iter()
            .rfind(|argument| &*argument.name == name)
    }

    pub fn is_json(&self) -> bool {
        self.path.ends_with(".json")
    }

    pub fn is_override(&self) -> bool {
        let name = file_name(&self.path);
        let stem = name
            .trim_end_matches(".json")
            .rsplit_once('.')
            .map_or(name, |(stem, _)| stem);
        stem == "override" || stem.ends_with("_override")
    }

    pub fn span(&self, start: u32, end: u32) -> Span {
        Span {
            file: self.id,
            start,
            end,
        }
    }

    /// The empty span at the start of a line, where new lines go.
    pub fn start_of(&self, line: u32) -> Span {
        self.span(self.line_start(line), self.line_start(line))
    }

    pub fn slice(&self, span: Span) -> &str {
        self.text
            .get(span.start as usize..span.end as usize)
            .unwrap_or_default()
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let breaks = memchr::memchr_iter(b'\n', self.text.as_bytes());
            [0].into_iter()
                .chain(breaks.map(|at| at as u32 + 1))
                .collect()
        })
    }

    /// Lines start at 1.
    pub fn line_of(&self, offset: u32) -> u32 {
        self.line_starts().partition_point(|start| *start <= offset) as u32
    }

    /// The first and the last line of a span.
    pub fn lines_of(&self, span: Span) -> (u32, u32) {
        (self.line_of(span.start), self.line_of(span.end))
    }

    pub fn is_blank(&self, line: u32) -> bool {
        self.line(line).trim().is_empty()
    }

    pub fn line_start(&self, line: u32) -> u32 {
        self.line_starts()
            .get(line as usize - 1)
            .copied()
            .unwrap_or(self.text.len() as u32)
    }

    /// Without its line end.
    pub fn line(&self, line: u32) -> &str {
        self.text[self.line_start(line) as usize..]
            .lines()
            .next()
            .unwrap_or_default()
    }

    /// Where a line is, without its indent and its end.
    pub fn text_of_line(&self, line: u32) -> Span {
        let (start, text) = (self.line_start(line), self.line(line));
        let indent = (text.len() - text.trim_start().len()) as u32;
        self.span(start + indent, start + text.len() as u32)
    }

    /// What stands on the line before an offset.
    pub fn line_before(&self, offset: u32) -> &str {
        self.text
            .get(self.line_start(self.line_of(offset)) as usize..offset as usize)
            .unwrap_or_default()
    }

    /// What stands on the line from an offset on.
    pub fn line_after(&self, offset: u32) -> &str {
        self.text
            .get(offset as usize..)
            .and_then(|rest| rest.lines().next())
            .unwrap_or_default()
    }
}

/// Outside comments and literal text, each of these starts one more part of an expression.
fn count_punctuation(text: &str) -> usize {
    let code =
        Lexemes::of(text).filter(|(lexeme, _)| matches!(lexeme, Lexeme::Open | Lexeme::Code));
    code.flat_map(|(_, range)| &text.as_bytes()[range])
        .filter(|byte| b"([{,.=?!+-*/%<>&|".contains(byte))
        .count()
}

fn split_locals(block: Block) -> Vec<Block> {
    if &*block.kind != "locals" {
        return vec![block];
    }
    let local = |Argument { name, value, span }| Block {
        kind: "local".into(),
        header: Span {
            end: span.end.min(span.start + str::len(&name) as u32),
            ..span
        },
        labels: vec![(*name).into()],
        body: Body {
            arguments: vec![Argument {
                name: "value".into(),
                value,
                span,
            }],
            blocks: Vec::new(),
        },
        span,
    };
    block.body.arguments.into_iter().map(local).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn string_of(path: &str, text: &str) -> Option<String> {
        let file = SourceFile::parse(path, text.as_bytes()).unwrap();
        let value = &file.argument("provider")?.value;
        value.as_str().map(str::to_owned)
    }

    #[test]
    fn top_level_arguments_are_plain_values() {
        for path in ["prod.tfvars", "terragrunt.hcl"] {
            assert_eq!(string_of(path, "provider = \"a.b\"").unwrap(), "a.b");
        }
        let json = r#"{"//": "why", "provider": "${a}"}"#;
        assert_eq!(string_of("prod.tfvars.json", json).unwrap(), "${a}");
    }
}
