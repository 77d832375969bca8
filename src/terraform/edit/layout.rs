//! The part of `terraform fmt` that an edit can upset in lines that it does not touch: the indent,
//! and the columns of `=` and of trailing comments.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use crate::terraform::syntax::{Lexeme, Lexemes};

const INDENT: usize = 2;

/// Lays out an edited text in each of the ways in which the original was laid out. Both are whole
/// top-level blocks. The number of lines stays.
pub fn keep_layout(original: &str, mut edited: String) -> String {
    for lay_out in [indent, align_signs, align_comments] {
        if lay_out(original) == original {
            edited = lay_out(&edited);
        }
    }
    edited
}

/// A line as `terraform fmt` sees it: a heredoc or a block comment does not end it.
struct Line {
    /// The space at its start.
    indent: Range<usize>,
    /// How many more brackets it opens than it closes.
    opens: isize,
    /// The space before its `=`, if the value ends on this line.
    before_sign: Option<Range<usize>>,
    /// The space before a comment that follows code.
    before_comment: Option<Range<usize>>,
}

/// `None` stands for an empty line.
fn lines(text: &str) -> Vec<Option<Line>> {
    let (mut lines, mut lexemes, mut start) = (Vec::new(), Vec::new(), 0);
    for (lexeme, range) in Lexemes::of(text) {
        if lexeme == Lexeme::LineEnd {
            lines.push(Line::of(text.as_bytes(), start, &lexemes));
            lexemes.clear();
            start = range.end;
        } else {
            lexemes.push((lexeme, range));
        }
    }
    lines.push(Line::of(text.as_bytes(), start, &lexemes));
    lines
}

impl Line {
    fn of(text: &[u8], start: usize, lexemes: &[(Lexeme, Range<usize>)]) -> Option<Self> {
        let opens_from = |position: usize| -> isize {
            let change =
                |(lexeme, range): &(Lexeme, Range<usize>)| match (lexeme, text[range.start]) {
                    (Lexeme::Open, b'(' | b'[' | b'{' | b'$' | b'%') => 1,
                    (Lexeme::Close, b')' | b']' | b'}') => -1,
                    _ => 0,
                };
            lexemes[position..].iter().map(change).sum()
        };
        let space_before = |position: usize| lexemes[position - 1].1.end..lexemes[position].1.start;
        let is_sign = |position: &usize| {
            let at = lexemes[*position].1.start;
            text[at] == b'='
                && !matches!(text[at - 1], b'=' | b'!' | b'<' | b'>')
                && !matches!(text.get(at + 1), Some(b'=' | b'>'))
        };
        let is_line_comment = |position: &usize| {
            let (lexeme, range) = &lexemes[*position];
            *lexeme == Lexeme::Comment && !text[range.clone()].starts_with(b"/*")
        };
        let sign = (1..lexemes.len()).find(is_sign);
        let last = (1..lexemes.len()).next_back();
        Some(Self {
            indent: start..lexemes.first()?.1.start,
            opens: opens_from(0),
            before_sign: sign.filter(|sign| opens_from(*sign) == 0).map(space_before),
            before_comment: last.filter(is_line_comment).map(space_before),
        })
    }
}

/// All the brackets that one line opens make one level.
fn indent(text: &str) -> String {
    let (mut levels, mut spaces) = (Vec::<isize>::new(), Vec::new());
    for line in lines(text).into_iter().flatten() {
        let mut to_close = -line.opens;
        while to_close > 0
            && let Some(open) = levels.pop()
        {
            if open > to_close {
                levels.push(open - to_close);
            }
            to_close -= open;
        }
        spaces.push((line.indent, levels.len() * INDENT));
        if line.opens > 0 {
            levels.push(line.opens);
        }
    }
    with_spaces(text, spaces)
}

fn align_signs(text: &str) -> String {
    align(text, |line| line.before_sign)
}

fn align_comments(text: &str) -> String {
    align(text, |line| line.before_comment)
}

/// In each run of lines that have the space, what follows it goes into one column.
fn align(text: &str, space_in: fn(Line) -> Option<Range<usize>>) -> String {
    let measure = |line: Option<Line>| {
        let start = line.as_ref()?.indent.start;
        let space = space_in(line?)?;
        Some((text[start..space.start].graphemes(true).count(), space))
    };
    let measured = Vec::from_iter(lines(text).into_iter().map(measure));
    let mut spaces = Vec::new();
    for run in measured.split(Option::is_none) {
        let widest = run.iter().flatten().map(|(width, _)| *width).max();
        let column = widest.unwrap_or_default() + 1;
        let run = run.iter().flatten();
        spaces.extend(run.map(|(width, space)| (space.clone(), column - width)));
    }
    with_spaces(text, spaces)
}

/// Puts so many spaces in the place of each range. They are sorted.
fn with_spaces(text: &str, spaces: Vec<(Range<usize>, usize)>) -> String {
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, count) in spaces {
        result.push_str(&text[copied..range.start]);
        result.extend(std::iter::repeat_n(' ', count));
        copied = range.end;
    }
    result + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As `terraform fmt` leaves it.
    const FORMATTED: &str = r#"block "b" {
  a      = x == "é = #" # one
  größe  = [1]          // two
  policy = <<-END
      a = 1 # text
  END
  b      = { for k, v in x : k => v } /* not aligned */
  tags = merge({
    c   = 1
    "d" = "${e}f"
    }, {
    g = h >= 2
  })
  # alone
  i = 1
}
"#;

    #[test]
    fn gives_the_layout_of_terraform_fmt() {
        let squeezed = FORMATTED
            .replace("a      =", "a =")
            .replace("[1]      ", "[1]")
            .replace("b      =", "b=")
            .replace("    c   =", "c =")
            .replace("    }, {", "}, {");
        assert_eq!(keep_layout(FORMATTED, squeezed), FORMATTED);
    }

    #[test]
    fn leaves_alone_what_was_not_laid_out() {
        let original = "b {\n    a = 1 # one\n    long = 2 # two\n}\n";
        let edited = original.replace('2', "200");
        assert_eq!(keep_layout(original, edited.clone()), edited);
    }
}
