//! Parses HCL with hcl-edit, working around the valid input that it rejects or misreads.
//!
//! Every repair keeps all byte offsets, so spans hold for the original text.

use std::borrow::Cow;

use super::lower::Lowering;
use super::wide::Grammar;
use super::{Body, Expr, ExprKind, FileId, Lexeme, Lexemes, ParseError, Span, wide};

const MAPS_AS_BLOCKS: [&str; 4] = ["annotations", "data", "tags", "vars"];
const MAX_ATTEMPTS: usize = 256;
/// Each repair parses the file again, so a large file gets fewer.
const MAX_BYTES_PARSED: usize = 64 << 20;

pub fn parse(file: FileId, text: &str) -> Result<Body, ParseError> {
    let attempts = (MAX_BYTES_PARSED / text.len().max(1)).clamp(2, MAX_ATTEMPTS);
    let mut repaired = repair_heredocs(text);
    let mut lowering = Lowering::new(file, text);
    lowering.objects_as_lists = wide::objects_to_lists(&mut repaired, Grammar::File);
    let mut is_joined = false;
    for attempt in 0..attempts {
        let error = match hcl::edit::parser::parse_body(&repaired) {
            Ok(body) => return Ok(lowering.body("", &body)),
            Err(error) => error,
        };
        let offset = repaired.floor_char_boundary(error.location().offset());
        if error.message().contains("redefined")
            && let Some(at) = rename_key(repaired.to_mut(), offset, attempt)
        {
            lowering.renamed_keys.push(at);
        } else if unquote_name(repaired.to_mut(), offset, attempt).is_some()
            || join_dotted_name(repaired.to_mut(), offset).is_some()
        {
            continue;
        } else if !is_joined {
            (repaired, is_joined) = (join_lines(&repaired, Lexemes::of(&repaired)).into(), true);
        } else {
            let line = 1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() as u32;
            return Err(ParseError {
                line: Some(line),
                reason: format!("it does not parse: {}", error.message()),
            });
        }
    }
    Err(ParseError {
        line: None,
        reason: format!("it is past the limit of {attempts} repeated keys and quoted names"),
    })
}

pub fn parse_template(file: FileId, text: &str) -> Result<Vec<Expr>, ParseError> {
    // People pass plain JSON through `templatefile`, and the parser is slow.
    if !text.contains("${") && !text.contains("%{") {
        let span = Span {
            file,
            start: 0,
            end: text.len() as u32,
        };
        return Ok(vec![Expr {
            kind: ExprKind::String(text.into()),
            span,
        }]);
    }
    let lowering = Lowering::new(file, text);
    let parsed = lowering
        .bare_template(text)
        .or_else(|_| lowering.bare_template(&join_lines(text, Lexemes::of_template(text))));
    parsed.map_err(|error| ParseError {
        line: Some(error.location().line() as u32),
        reason: format!("it does not parse as a template: {}", error.message()),
    })
}

/// Terraform 0.11 allows `"a/b" = 1` in a block. This puts an identifier in the place of such a
/// name.
fn unquote_name(text: &mut String, start: usize, attempt: usize) -> Option<()> {
    let (name, after) = text[start..].strip_prefix('"')?.split_once('"')?;
    let starts_argument = text[..start]
        .trim_end_matches([' ', '\t'])
        .ends_with(['\n', '{']);
    let is_assigned = after
        .trim_start_matches([' ', '\t'])
        .strip_prefix('=')
        .is_some_and(|value| !value.starts_with('='));
    let length = name.len() + 2;
    let identifier = format!("{:_>length$}", format!("_{attempt:x}"));
    (starts_argument && is_assigned && !name.contains('\n') && identifier.len() == length)
        .then(|| text.replace_range(start..start + length, &identifier))
}

/// Terraform 0.11 lets a map be written as a block, whose keys may have dots: `data { a.b = 1 }`.
fn join_dotted_name(text: &mut String, dot: usize) -> Option<()> {
    let name = text[dot..].lines().next()?.split_once('=')?.0;
    let is_name = |letter: char| letter.is_ascii_alphanumeric() || "._- ".contains(letter);
    let mut lines_above = text[..dot].lines().rev().map(str::trim);
    let opening = lines_above.find(|line| line.ends_with('{') || *line == "}")?;
    let is_in_map = MAPS_AS_BLOCKS.contains(&opening.trim_end_matches([' ', '{']));
    (name.starts_with('.') && name.chars().all(is_name) && is_in_map)
        .then(|| text.replace_range(dot..=dot, "_"))
}

/// Changes one character of a repeated key, and says where.
fn rename_key(text: &mut String, key: usize, attempt: usize) -> Option<usize> {
    let rest = &text[key..];
    let plain_start = rest
        .strip_prefix('"')
        .and_then(|inner| inner.chars().next())
        .filter(|c| !"\"$%\\".contains(*c));
    let (at, old) = plain_start
        .map(|c| (1, c))
        .or_else(|| rest.char_indices().find(|(_, c)| c.is_alphanumeric()))?;
    let letter = char::from(b'A' + (attempt % 26) as u8);
    text.replace_range(
        key + at..key + at + old.len_utf8(),
        &letter.to_string().repeat(old.len_utf8()),
    );
    Some(key + at)
}

/// Blanks the line ends and comments wherever Terraform ignores line ends: in all brackets but
/// those of a block or an object. hcl-edit minds some of them.
fn join_lines(text: &str, lexemes: Lexemes) -> String {
    let mut joined = text.as_bytes().to_vec();
    let mut ignores_line_ends = Vec::new();
    for (lexeme, range) in lexemes {
        match lexeme {
            Lexeme::Open => ignores_line_ends
                .push(&text[range.clone()] != "{" || starts_loop(&text[range.end..])),
            Lexeme::Close => _ = ignores_line_ends.pop(),
            Lexeme::LineEnd | Lexeme::Comment if ignores_line_ends.last() == Some(&true) => {
                let carriage_return = usize::from(text[..range.start].ends_with('\r'));
                joined[range.start - carriage_return..range.end].fill(b' ');
            }
            _ => {}
        }
    }
    String::from_utf8(joined).expect("only whole characters were replaced")
}

/// Takes what follows a `{`.
fn starts_loop(text: &str) -> bool {
    let first =
        Lexemes::of(text).find(|(lexeme, _)| !matches!(lexeme, Lexeme::LineEnd | Lexeme::Comment));
    let after = first.and_then(|(_, range)| text[range.start..].strip_prefix("for"));
    after.is_some_and(|after| {
        after.starts_with(char::is_whitespace) && !after.trim_start().starts_with(['=', '{', '"'])
    })
}

/// hcl-edit runs an empty heredoc on into the next, and ends one at a line that merely starts with
/// its marker.
fn repair_heredocs(text: &str) -> Cow<'_, str> {
    let mut repaired = Cow::Borrowed(text);
    let mut done = 0;
    let mut unclosed = Vec::new();
    for open in memchr::memmem::find_iter(text.as_bytes(), b"<<") {
        if open < done {
            continue;
        }
        let marker_length = text[open + 2..]
            .find(|c: char| !c.is_alphanumeric() && !"_-".contains(c))
            .unwrap_or(0);
        let (marker, rest) = text[open + 2..].split_at(marker_length);
        let marker = marker.strip_prefix('-').unwrap_or(marker);
        let Some(content) = rest.strip_prefix("\r\n").or(rest.strip_prefix('\n')) else {
            continue;
        };
        let before = text[..open]
            .rsplit('\n')
            .next()
            .unwrap_or_default()
            .trim_start();
        if marker.is_empty()
            || before.starts_with('#')
            || before.starts_with("//")
            || unclosed.contains(&marker)
        {
            continue;
        }
        let content_start = text.len() - content.len();
        let mut look_alikes = Vec::new();
        let mut at = content_start;
        let close = content.split_inclusive('\n').find_map(|line| {
            let start = at + line.len() - line.trim_start().len();
            at += line.len();
            let after = line.trim().strip_prefix(marker)?;
            if !after.is_empty() {
                look_alikes.push(start);
            }
            after
                .is_empty()
                .then_some((at - line.len(), start + marker.len()))
        });
        let Some((last_line, end)) = close else {
            unclosed.push(marker);
            if unclosed.len() > MAX_ATTEMPTS {
                break;
            }
            continue;
        };
        done = end;
        if last_line == content_start {
            repaired
                .to_mut()
                .replace_range(open..end, &format!("\"\"{}", " ".repeat(end - open - 2)));
        }
        for start in look_alikes {
            repaired
                .to_mut()
                .replace_range(start..start + marker.len(), &".".repeat(marker.len()));
        }
    }
    repaired
}

#[cfg(test)]
mod tests {
    use crate::terraform::syntax::{Expr, ExprKind, SourceFile};

    fn locals(text: &str) -> Vec<Expr> {
        let file =
            SourceFile::parse("main.tf", format!("locals {{\n{text}\n}}\n").as_bytes()).unwrap();
        file.blocks
            .iter()
            .map(|block| block.body.arguments[0].value.clone())
            .collect()
    }

    #[test]
    fn repeated_keys_keep_their_names() {
        for (key, name) in [
            ("a", "a"),
            ("\"größe\"", "größe"),
            ("\"名\"", "名"),
            ("\"*\"", "*"),
        ] {
            let object = &locals(&format!("x = {{ {key} = 1, {key} = 2, {key} = 3 }}"))[0];
            let ExprKind::Object(entries) = &object.kind else {
                panic!("no object")
            };
            assert_eq!(
                entries
                    .iter()
                    .map(|(key, _)| key.as_str().unwrap())
                    .collect::<Vec<_>>(),
                [name; 3]
            );
        }
    }

    #[test]
    fn a_repeated_argument_keeps_its_name() {
        let file =
            SourceFile::parse("main.tf", b"module \"m\" {\n  user = 1\n  user = 2\n}").unwrap();
        assert_eq!(
            file.blocks[0]
                .body
                .arguments
                .iter()
                .map(|a| &*a.name)
                .collect::<Vec<_>>(),
            ["user"; 2]
        );
    }

    #[test]
    fn line_breaks_that_terraform_allows() {
        for text in [
            "x = { for k, v in var.m : k => v.a ?\n 1 :\n 2 }",
            "x = { for k, v in var.m : k => v.a ? # why\n 1 : 2 }",
            "x = [for v in var.a ?\n var.b : [] : v]",
            "x = (!\nvar.a)",
            "x = { # é\n for k, v in var.m : k => # why\n v.a\n ? { a = 1\n b = 2 }\n : <<E\na\nE\n if\n v\n && k }",
            "x = \"%{ if var.a\n && var.b }a%{ endif }\"",
            "x = [for\r\n v in var.a : v]",
            "x = {\r\n for\r\n v in var.a : v => v }",
        ] {
            assert_eq!(locals(text).len(), 1, "{text}");
        }
    }

    #[test]
    fn an_empty_heredoc_swallows_nothing() {
        let values = locals("a = <<EOF\nEOF\nb = 1\nc = <<EOF\nEOF is here\nEOF");
        assert_eq!(
            values.iter().map(Expr::as_str).collect::<Vec<_>>(),
            [Some(""), None, Some("EOF is here\n")]
        );
    }

    #[test]
    fn heredocs_lose_only_their_common_indent() {
        assert_eq!(
            locals("a = <<-EOF\r\n    x\r\n\r\n      y\r\n  EOF")[0].as_str(),
            Some("x\n\n  y\n")
        );
        let ExprKind::Template(parts) = &locals("a = <<-EOF\n    ${b}\nsecrets:\nEOF")[0].kind
        else {
            panic!()
        };
        assert_eq!(parts[2].as_str(), Some("\nsecrets:\n"));
    }

    #[test]
    fn an_error_names_its_line() {
        let error = SourceFile::parse("main.tf", b"locals {\n  a = 1\n  b = = 2\n}\n").unwrap_err();
        assert_eq!(error.line, Some(3));
        let error = SourceFile::parse("main.tf", b"locals {\n  a = [\n1,\n2 3]\n  b =\n 2\n}\n")
            .unwrap_err();
        assert_eq!(error.line, Some(4));
    }

    #[test]
    fn an_argument_of_terraform_0_11_may_have_a_quoted_name() {
        let text = "a {\n  b {\n    \"k8s.io/é\" = 1\n    \"c\"=2\n  }\n  d { \"e\" = 3 }\n}\n";
        let file = SourceFile::parse("main.tf", text.as_bytes()).unwrap();
        let arguments = file.blocks[0]
            .body
            .blocks
            .iter()
            .flat_map(|block| &block.body.arguments);
        assert_eq!(
            arguments
                .map(|argument| &*argument.name)
                .collect::<Vec<_>>(),
            ["k8s.io/é", "c", "e"]
        );
    }

    #[test]
    fn an_argument_of_terraform_0_11_may_have_dots_in_its_name() {
        let parses = |block: &str| {
            let text = format!("a {{\n  {block} {{\n    b.c.yaml = 1\n  }}\n}}\n");
            SourceFile::parse("main.tf", text.as_bytes()).is_ok()
        };
        assert!(parses("data") && !parses("metadata"));
    }

    #[test]
    fn a_heredoc_may_end_in_spaces() {
        assert_eq!(
            locals("a = <<-EOF\n  x\n  EOF \t\nb = 1")[0].as_str(),
            Some("x\n")
        );
    }
}
