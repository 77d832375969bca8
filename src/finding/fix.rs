//! Fixes as replacements of whole lines, which is what a GitHub suggestion is.

use serde::{Deserialize, Serialize};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fix {
    /// Such as "Refer to the role".
    pub title: String,
    /// They do not overlap, and work only together.
    pub edits: Vec<Edit>,
}

/// Lines have no line ends and no byte order mark. An insertion replaces a neighbouring line.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Edit {
    pub file: String,
    pub line: u32,
    /// The lines from `line` on: at least one.
    pub old: Vec<String>,
    pub new: Vec<String>,
}

impl Edit {
    pub fn end_line(&self) -> u32 {
        self.line + self.old.len() as u32 - 1
    }
}

/// Applies edits to one file, keeping its line ends and byte order mark. None if they overlap or
/// are stale.
pub fn apply_edits<'a>(file: &[u8], edits: impl IntoIterator<Item = &'a Edit>) -> Option<Vec<u8>> {
    let body = file.strip_prefix(BYTE_ORDER_MARK).unwrap_or(file);
    let lines: Vec<&[u8]> = body.split_inclusive(|byte| *byte == b'\n').collect();
    let mut edits: Vec<&Edit> = edits.into_iter().collect();
    edits.sort_by_key(|edit| edit.line);

    let mut result = file[..file.len() - body.len()].to_vec();
    let mut copied = 0;
    for edit in edits {
        let first = edit.line as usize - 1;
        result.extend(lines.get(copied..first)?.concat());
        copied = first + edit.old.len();
        let old = lines.get(first..copied)?;
        if !old
            .iter()
            .map(|line| split_end(line).0)
            .eq(edit.old.iter().map(String::as_bytes))
        {
            return None;
        }
        let usual_end = [old[0], lines[0], b"\n"]
            .into_iter()
            .map(|line| split_end(line).1)
            .find(|end| !end.is_empty())?;
        for (n, line) in edit.new.iter().enumerate() {
            result.extend(line.as_bytes());
            result.extend(if n + 1 == edit.new.len() {
                split_end(old.last()?).1
            } else {
                usual_end
            });
        }
    }
    result.extend(lines[copied..].concat());
    Some(result)
}

fn split_end(line: &[u8]) -> (&[u8], &[u8]) {
    let text = line
        .strip_suffix(b"\r\n")
        .or(line.strip_suffix(b"\n"))
        .unwrap_or(line);
    line.split_at(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(line: u32, old: &str, new: &str) -> Edit {
        let lines = |text: &str| text.lines().map(str::to_owned).collect();
        Edit {
            file: "main.tf".into(),
            line,
            old: lines(old),
            new: lines(new),
        }
    }

    #[test]
    fn keeps_line_ends_the_mark_and_a_missing_final_newline() {
        let fixed = apply_edits(
            "\u{feff}a\r\nb\r\nc".as_bytes(),
            &[edit(3, "c", "x\ny"), edit(1, "a", "z")],
        );
        assert_eq!(fixed.unwrap(), "\u{feff}z\r\nb\r\nx\r\ny".as_bytes());
    }

    #[test]
    fn refuses_stale_and_overlapping_edits() {
        assert_eq!(apply_edits(b"a\nb\n", &[edit(2, "a", "x")]), None);
        assert_eq!(
            apply_edits(b"a\nb\n", &[edit(1, "a\nb", "x"), edit(2, "b", "y")]),
            None
        );
    }
}
