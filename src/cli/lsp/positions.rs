//! The protocol's positions: lines start at 0, and columns count UTF-16 units.

use std::time::{Duration, Instant};

use gen_lsp_types::{Position, Range, TextEdit};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::finding::{Edit, Place};

const BYTE_ORDER_MARK: char = '\u{feff}';
/// After this a comparison takes more lines for changed than it has to.
const TIME_TO_COMPARE: Duration = Duration::from_millis(200);

/// The text that an editor makes of a file that it has not opened yet.
pub fn as_buffer(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    text.strip_prefix(BYTE_ORDER_MARK)
        .unwrap_or(&text)
        .to_owned()
}

/// A buffer's lines, without their ends. A final newline is followed by an empty line.
pub struct Lines {
    lines: Vec<String>,
    line_end: &'static str,
}

impl Lines {
    pub fn of(text: &str) -> Self {
        let is_crlf = (text.split_once('\n')).is_some_and(|(first, _)| first.ends_with('\r'));
        let without_end = |line: &str| line.strip_suffix('\r').unwrap_or(line).to_owned();
        Self {
            lines: text.split('\n').map(without_end).collect(),
            line_end: if is_crlf { "\r\n" } else { "\n" },
        }
    }

    /// Takes the analyser's line and column, which start at 1 and count characters.
    fn position(&self, line: u32, column: u32) -> Position {
        let index = (line.saturating_sub(1) as usize).min(self.lines.len() - 1);
        let text = &self.lines[index];
        // The analyser does not count a byte order mark. Few editors leave it in the buffer.
        let mark = usize::from(index == 0 && text.starts_with(BYTE_ORDER_MARK));
        let count = (column.saturating_sub(1) as usize).saturating_add(mark);
        let units: usize = text.chars().take(count).map(char::len_utf16).sum();
        Position::new(index as u32, units as u32)
    }

    pub fn range(&self, place: &Place) -> Range {
        Range::new(
            self.position(place.line, place.column),
            self.position(place.end_line, place.end_column),
        )
    }

    pub fn whole_line(&self, line: u32) -> Range {
        Range::new(self.position(line, 1), self.position(line, u32::MAX))
    }

    /// It leaves the last line's end alone, so a file with no final newline gains none.
    pub fn text_edit(&self, edit: &Edit) -> TextEdit {
        let last = edit.end_line();
        let end = if edit.new.is_empty() && (last as usize) < self.lines.len() {
            self.position(last + 1, 1)
        } else {
            self.position(last, u32::MAX)
        };
        TextEdit {
            range: Range::new(self.position(edit.line, 1), end),
            new_text: edit.new.join(self.line_end),
        }
    }
}

/// Where each line of the analysed text stands in a buffer that may have been edited since.
pub struct MovedLines(Vec<Option<u32>>);

impl MovedLines {
    pub fn between(analysed: &str, present: &str) -> Self {
        let [old, new] = [analysed, present].map(|text| Lines::of(text).lines);
        let deadline = Some(Instant::now() + TIME_TO_COMPARE);
        let mut moved = vec![None; old.len()];
        for step in capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline) {
            if step.tag() == DiffTag::Equal {
                for (from, to) in step.old_range().zip(step.new_range()) {
                    moved[from] = Some(to as u32);
                }
            }
        }
        Self(moved)
    }

    /// `None` if its first or last line was edited.
    pub fn range(&self, range: Range) -> Option<Range> {
        let follow = |position: Position| {
            let line = (*self.0.get(position.line as usize)?)?;
            Some(Position::new(line, position.character))
        };
        Some(Range::new(follow(range.start)?, follow(range.end)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_with_no_new_lines_takes_the_line_end_too() {
        let end_of_deletion = |text: &str| {
            let edit = Edit {
                file: "main.tf".into(),
                line: 2,
                old: vec!["b".into()],
                new: Vec::new(),
            };
            Lines::of(text).text_edit(&edit).range.end
        };
        assert_eq!(end_of_deletion("a\r\nb\r\n"), Position::new(2, 0));
        assert_eq!(end_of_deletion("a\nb"), Position::new(1, 1));
    }

    #[test]
    fn a_byte_order_mark_in_the_buffer_takes_a_column() {
        let range = Lines::of("\u{feff}a😀\n").whole_line(1);
        assert_eq!((range.start.character, range.end.character), (1, 4));
    }
}
