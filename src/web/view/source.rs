//! Annotated source, and a fix as a diff.

use maud::{Markup, html};
use similar::{Algorithm, ChangeTag, utils::diff_slices};

use super::text::prose;
use crate::finding::{Edit, Place};

/// `url` leads to the same lines on GitHub.
pub fn excerpt(place: &Place, url: &str, faulty: bool) -> Markup {
    let first_unshown = place.line + place.excerpt.len() as u32;
    html! {
        p.path { a.plain.mono href=(url) { (place.file) ":" (place.line) } }
        pre.source.faulty[faulty] {
            code {
                @for (number, line) in (place.line..).zip(&place.excerpt) {
                    @let [before, marked, after] = split_at_marks(place, number, line);
                    span.line { span.gutter { (number) } (before) @if !marked.is_empty() { mark { (marked) } } (after) }
                }
            }
        }
        @if first_unshown <= place.end_line {
            p.cut.soft { "It goes on to line " (place.end_line) ". " a href=(url) { "See all of it on GitHub" } }
        }
        @if !place.label.is_empty() { p.annotation { (prose(&place.label)) } }
    }
}

fn split_at_marks<'a>(place: &Place, number: u32, line: &'a str) -> [&'a str; 3] {
    let offset = |column: u32| {
        line.char_indices()
            .nth(column.saturating_sub(1) as usize)
            .map_or(line.len(), |(at, _)| at)
    };
    let start = if number == place.line {
        offset(place.column)
    } else {
        line.len() - line.trim_start().len()
    };
    let end = if number == place.end_line {
        offset(place.end_column).max(start)
    } else {
        line.len()
    };
    [&line[..start], &line[start..end], &line[end..]]
}

pub fn diff(edit: &Edit) -> Markup {
    html! {
        p.path { span.mono { (edit.file) ":" (edit.line) } }
        pre.source {
            code {
                @for (change, lines) in diff_slices(Algorithm::Myers, &edit.old, &edit.new) {
                    @let (class, sign) = match change {
                        ChangeTag::Equal => ("line", " "),
                        ChangeTag::Delete => ("line removed", "-"),
                        ChangeTag::Insert => ("line added", "+"),
                    };
                    @for line in lines { span class=(class) { span.gutter { (sign) } (line) } }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_count_characters_and_leave_out_indentation() {
        let place = Place {
            file: "main.tf".into(),
            line: 1,
            end_line: 2,
            column: 5,
            end_column: 4,
            label: String::new(),
            excerpt: Vec::new(),
            block_lines: (1, 2),
        };
        assert_eq!(split_at_marks(&place, 1, "é = [ü,"), ["é = ", "[ü,", ""]);
        assert_eq!(split_at_marks(&place, 2, "  ] # ü"), ["  ", "]", " # ü"]);
    }
}
