//! Pieces of GitHub's Markdown in which users' text stays text: no mention, link, HTML or broken
//! fence.

use super::{patch, printable};
use crate::finding::{Edit, Fix, Severity};

/// GitHub finds mentions and references after rendering, so no escape stops them. A space without
/// width does.
const NO_WIDTH: char = '\u{200b}';

/// Plain text, on one line.
pub fn text(plain: &str) -> String {
    escaped(plain, true)
}

fn escaped(plain: &str, may_start_line: bool) -> String {
    let plain = printable(plain);
    let mut escaped = String::with_capacity(plain.len());
    let indent = plain.len() - plain.trim_start_matches(' ').len();
    let list_mark = plain.find(|character: char| !character.is_ascii_digit() && character != ' ');
    for (at, character) in plain.char_indices().skip(indent.saturating_sub(1)) {
        let (before, after) = (&plain[..at], &plain[at + character.len_utf8()..]);
        let is_syntax = match character {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '#' | '|' | '~' | '&' | '$' | '!' => true,
            '_' => {
                !(before.ends_with(char::is_alphanumeric)
                    && after.starts_with(char::is_alphanumeric))
            }
            ':' => after.starts_with("//"),
            '-' | '+' | '=' => may_start_line && at == indent,
            '.' | ')' if may_start_line && Some(at) == list_mark => true,
            '.' => before
                .get(at.saturating_sub(3)..)
                .is_some_and(|end| end.eq_ignore_ascii_case("www")),
            _ => false,
        };
        if is_syntax {
            escaped.push('\\');
        }
        escaped.push(character);
        if character == '@'
            || (character == '#' && after.starts_with(|next: char| next.is_ascii_digit()))
        {
            escaped.push(NO_WIDTH);
        }
    }
    escaped
}

/// A code span.
pub fn code(plain: &str) -> String {
    let plain = printable(plain);
    let ticks = backticks_beyond(&plain, 1);
    let padding =
        if plain.is_empty() || plain.starts_with(['`', ' ']) || plain.ends_with(['`', ' ']) {
            " "
        } else {
            ""
        };
    format!("{ticks}{padding}{plain}{padding}{ticks}")
}

/// A finding's text: what stands between backticks is code, and the rest is plain.
pub fn prose(plain: &str) -> String {
    prose_with(plain, code)
}

/// Code in a table. A `|` would end the cell even inside a span, and parsers disagree on an escaped
/// one after a backslash, so it stands between two spans.
pub fn code_in_cell(plain: &str) -> String {
    let span = |part: &str| match part {
        "" => String::new(),
        _ => code(part),
    };
    plain.split('|').map(span).collect::<Vec<_>>().join("\\|")
}

pub fn prose_in_cell(plain: &str) -> String {
    prose_with(plain, code_in_cell)
}

fn prose_with(plain: &str, code: fn(&str) -> String) -> String {
    let mut markdown = String::new();
    let mut rest = plain;
    while let Some((before, opened)) = rest.split_once('`')
        && let Some((inside, after)) = opened.split_once('`')
    {
        markdown += &escaped(before, markdown.is_empty());
        markdown += &code(inside);
        rest = after;
    }
    let rest = escaped(rest, markdown.is_empty());
    markdown + &rest
}

/// A code block, which must start a line.
pub fn fence(info: &str, body: &str) -> String {
    let ticks = backticks_beyond(body, 3);
    let line_end = if body.is_empty() || body.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    format!("{ticks}{info}\n{body}{line_end}{ticks}")
}

/// For a comment that stands on exactly the edit's lines.
pub fn suggestion(edit: &Edit) -> String {
    fence(
        "suggestion",
        &edit
            .new
            .iter()
            .flat_map(|line| [line, "\n"])
            .collect::<String>(),
    )
}

pub fn fix_diff(fix: &Fix) -> String {
    fence("diff", &patch::of_fix(fix))
}

/// Joins as many whole parts as fit in `limit` bytes. `rest` says where the others are, given their
/// number.
pub fn fit(
    parts: impl IntoIterator<Item = String>,
    limit: usize,
    rest: impl FnOnce(usize) -> String,
) -> String {
    let (mut joined, mut parts) = (String::new(), parts.into_iter());
    while let Some(part) = parts.next() {
        if joined.len() + part.len() > limit {
            return format!("{joined}\n{}\n", rest(1 + parts.count()));
        }
        joined += &part;
    }
    joined
}

pub fn label(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "Error",
        Severity::Warning => "Warning",
        Severity::Note => "Note",
    }
}

fn backticks_beyond(text: &str, at_least: usize) -> String {
    let longest = text
        .split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    const PIECES: [&str; 30] = [
        "`",
        "``",
        "```",
        "<img src=x>",
        "<!--",
        "-->",
        "@team",
        "#1",
        "[a](b)",
        "![",
        "*",
        "**",
        "_",
        "a_b",
        "~~",
        "\\",
        "|",
        "\n",
        "\r",
        "    ",
        " ",
        "- ",
        "1. ",
        "# ",
        "> ",
        "&amp;",
        "https://a.example",
        "é",
        "$",
        "---",
    ];

    fn samples() -> impl Iterator<Item = String> {
        let mut random = fastrand::Rng::with_seed(1);
        (0..3000).map(move |_| {
            (0..random.usize(1..8))
                .map(|_| PIECES[random.usize(..PIECES.len())])
                .collect()
        })
    }

    /// The text that is shown, and the part of it that is not code. It panics at any markup but
    /// `allowed`.
    fn shown(markdown: &str, allowed: fn(&Tag) -> bool) -> (String, String) {
        let (mut all, mut plain) = (String::new(), String::new());
        let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_MATH;
        for event in Parser::new_ext(markdown, options) {
            match event {
                Event::Text(text) => {
                    all += &text;
                    plain += &text;
                }
                Event::Code(code) => all += &code,
                Event::Start(tag) if allowed(&tag) => {}
                Event::End(_) => {}
                other => panic!("{other:?} in {markdown:?}"),
            }
        }
        (all, plain)
    }

    #[test]
    fn users_text_stays_text() {
        let paragraph = |tag: &Tag| *tag == Tag::Paragraph;
        for sample in samples() {
            let line = printable(&sample);
            assert_eq!(
                shown(&text(&sample), paragraph).0.replace(NO_WIDTH, ""),
                line.trim()
            );
            assert_eq!(shown(&code(&sample), paragraph).0.trim(), line.trim());
            let (_, plain) = shown(&prose(&sample), paragraph);
            assert!(
                !plain.contains("@team") && !plain.contains("#1"),
                "{sample:?}"
            );
        }
    }

    #[test]
    fn nothing_leaves_a_cell() {
        let table = |tag: &Tag| {
            matches!(
                tag,
                Tag::Table(_) | Tag::TableHead | Tag::TableRow | Tag::TableCell
            )
        };
        let in_table = |cell: String| shown(&format!("| | |\n|-|-|\n| {cell} | end |\n"), table);
        for sample in samples() {
            let expected = printable(&sample).replace(' ', "") + "end";
            assert_eq!(in_table(code_in_cell(&sample)).0.replace(' ', ""), expected);
            let (_, plain) = in_table(prose_in_cell(&sample));
            assert!(
                plain.ends_with("end") && !plain.contains("@team"),
                "{sample:?}"
            );
        }
    }

    #[test]
    fn nothing_leaves_a_fence() {
        for sample in samples() {
            let (body, _) = shown(&fence("hcl", &sample), |tag| {
                matches!(tag, Tag::CodeBlock(_))
            });
            assert_eq!(
                body.replace(['\r', '\n'], ""),
                sample.replace(['\r', '\n'], "")
            );
        }
    }

    #[test]
    fn ordinary_words_stay_readable() {
        let plain = "`aws_iam_role.app` fails when the_flag is off (see `b`) in `c`.";
        assert_eq!(prose(plain), plain);
        assert_eq!(
            text("www.a.example https://a.example"),
            "www\\.a.example https\\://a.example"
        );
    }
}
