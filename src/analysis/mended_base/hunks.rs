//! Makes a broken file parse, with as few hunks of a change to it as will do.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices, group_diff_ops};

use crate::terraform::syntax::SourceFile;

/// Beside letters and digits, these count as parts of words. The rest counts as punctuation, which
/// is what people forget or misplace in a syntax error: brackets, quotes, `=`, `.`, and the signs
/// that start a comment in other languages.
const MEANINGFUL: &str = "_!<>&|?+*";

/// What is left for the repairs of one review. A diff can cost the square of its lines. Past this,
/// more of the change is applied than is needed, which puts more findings in doubt.
pub struct Allowance {
    lines_to_compare: usize,
    bytes_to_parse: usize,
}

impl Default for Allowance {
    fn default() -> Self {
        Self {
            lines_to_compare: 20_000,
            bytes_to_parse: 16 << 20,
        }
    }
}

fn take_from(left: &mut usize, cost: usize) -> bool {
    let is_enough = cost <= *left;
    if is_enough {
        *left -= cost;
    }
    is_enough
}

pub struct Repaired {
    pub text: String,
    pub changes: Vec<WordChange>,
}

/// A place in the repaired text at which more than punctuation has changed.
pub enum WordChange {
    OnLine(u32),
    /// Words are gone from between two lines.
    Between(u32, u32),
}

impl WordChange {
    pub fn is_within(&self, (first, last): (u32, u32)) -> bool {
        match *self {
            Self::OnLine(line) => (first..=last).contains(&line),
            Self::Between(before, after) => first <= before && after <= last,
        }
    }
}

/// Some lines that the change replaces, and those that it puts in their place.
struct Hunk<'a> {
    old_lines: Range<usize>,
    new_lines: &'a [&'a str],
}

/// `None` if the new version does not parse either.
pub fn repair(path: &str, old: &[u8], new: &[u8], allowance: &mut Allowance) -> Option<Repaired> {
    if old == new || SourceFile::parse(path, new).is_err() {
        return None;
    }
    let texts = [old, new].map(String::from_utf8_lossy);
    let [old, new] = texts
        .each_ref()
        .map(|text| Vec::from_iter(text.trim_start_matches('\u{feff}').lines()));

    let mut needed = hunks(&old, &new, allowance);
    let bytes = texts[0].len() + texts[1].len();
    for position in (0..needed.len()).rev() {
        if !take_from(&mut allowance.bytes_to_parse, bytes) {
            break;
        }
        let left_out = needed.remove(position);
        if SourceFile::parse(path, apply(&old, &needed).text.as_bytes()).is_err() {
            needed.insert(position, left_out);
        }
    }
    Some(apply(&old, &needed))
}

fn hunks<'a>(old: &[&str], new: &'a [&'a str], allowance: &mut Allowance) -> Vec<Hunk<'a>> {
    if !take_from(&mut allowance.lines_to_compare, old.len() + new.len()) {
        return vec![Hunk {
            old_lines: 0..old.len(),
            new_lines: new,
        }];
    }
    let runs = group_diff_ops(capture_diff_slices(Algorithm::Myers, old, new), 0);
    let hunks = runs.into_iter().filter_map(|mut run| {
        run.retain(|step| step.tag() != DiffTag::Equal);
        let (first, last) = (run.first()?, run.last()?);
        Some(Hunk {
            old_lines: first.old_range().start..last.old_range().end,
            new_lines: &new[first.new_range().start..last.new_range().end],
        })
    });
    hunks.collect()
}

fn apply(old: &[&str], hunks: &[Hunk]) -> Repaired {
    let (mut lines, mut changes, mut copied) = (Vec::<&str>::new(), Vec::new(), 0);
    for hunk in hunks {
        lines.extend(&old[copied..hunk.old_lines.start]);
        let replaced = &old[hunk.old_lines.clone()];
        changes.extend(word_changes(
            replaced,
            hunk.new_lines,
            lines.len() as u32 + 1,
        ));
        lines.extend(hunk.new_lines);
        copied = hunk.old_lines.end;
    }
    lines.extend(&old[copied..]);
    Repaired {
        text: lines.join("\n") + "\n",
        changes,
    }
}

/// All from the first word that differs to the last counts as edited.
fn word_changes(old: &[&str], new: &[&str], first_line: u32) -> Vec<WordChange> {
    let ((old_words, _), (new_words, lines)) = (words(old, first_line), words(new, first_line));
    if old_words == new_words {
        return Vec::new();
    }
    if new_words.is_empty() {
        return vec![WordChange::Between(
            first_line - 1,
            first_line + new.len() as u32,
        )];
    }
    let pairs = old_words.iter().zip(&new_words);
    let start = pairs.take_while(|(old, new)| old == new).count();
    let pairs = old_words[start..]
        .iter()
        .rev()
        .zip(new_words[start..].iter().rev());
    let end = new_words.len() - pairs.take_while(|(old, new)| old == new).count();

    // Where words are only deleted, the word beside them stands for them.
    let edited = if start == end {
        &lines[start.saturating_sub(1)..][..1]
    } else {
        &lines[start..end]
    };
    let by_line = edited.chunk_by(|a, b| a == b);
    by_line.map(|same| WordChange::OnLine(same[0])).collect()
}

/// What stands between spaces and punctuation, outside `#` comments, and the line of each.
fn words<'a>(lines: &[&'a str], first_line: u32) -> (Vec<&'a str>, Vec<u32>) {
    let separates = |letter: char| !letter.is_alphanumeric() && !MEANINGFUL.contains(letter);
    let numbered = lines.iter().zip(first_line..).flat_map(|(line, number)| {
        let code = line.split('#').next().unwrap_or_default();
        let words = code.split(separates).filter(|word| !word.is_empty());
        words.map(move |word| (word, number))
    });
    numbered.unzip()
}
