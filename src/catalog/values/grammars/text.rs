//! Questions about a text that may have holes.

use super::HOLE;
use super::flaw::{Checked, refuse};

pub(super) fn is_sure(text: &str) -> bool {
    !text.contains(HOLE)
}

/// Whether it is nothing but holes, and so may be anything.
pub(super) fn is_all_holes(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|it| it == HOLE)
}

/// The least number of characters that it has.
pub(super) fn sure_length(text: &str) -> usize {
    text.chars().filter(|it| *it != HOLE).count()
}

/// What comes before the first hole.
pub(super) fn sure_start(text: &str) -> &str {
    text.split(HOLE).next().unwrap_or_default()
}

pub(super) fn may_start_with(text: &str, prefix: &str) -> bool {
    match text.split_once(HOLE) {
        Some((start, _)) => start.starts_with(prefix) || prefix.starts_with(start),
        None => text.starts_with(prefix),
    }
}

pub(super) fn may_end_with(text: &str, suffix: &str) -> bool {
    match text.rsplit_once(HOLE) {
        Some((_, end)) => end.ends_with(suffix) || suffix.ends_with(end),
        None => text.ends_with(suffix),
    }
}

pub(super) fn may_be(text: &str, wanted: &str) -> bool {
    match is_sure(text) {
        true => text == wanted,
        false => may_start_with(text, wanted) && may_end_with(text, wanted),
    }
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit())
}

/// Whether it has a character that is not `allowed`.
pub(super) fn has_stray(text: &str, allowed: impl Fn(char) -> bool) -> bool {
    text.chars().any(|it| it != HOLE && !allowed(it))
}

/// Allows ASCII letters and digits, and the `marks`.
pub(super) fn alphanumeric_or(marks: &str) -> impl Fn(char) -> bool {
    move |it| it.is_ascii_alphanumeric() || marks.contains(it)
}

pub(super) fn no_white_space(text: &str) -> Checked {
    match text.contains(char::is_whitespace) {
        true => refuse("it may not contain white space", text),
        false => Ok(()),
    }
}

/// The known word of which `typed` is a slip, if it is not known itself. Case is ignored.
///
/// Words that differ in their digits are versions of each other, and no slips.
pub(super) fn meant<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    /// From this length on, two edits are still a slip.
    const LONG_WORD: usize = 12;
    if !is_sure(typed) {
        return None;
    }
    let typed = typed.to_lowercase();
    let max_edits = if typed.len() < LONG_WORD { 1 } else { 2 };
    let digits = |word: &str| String::from_iter(word.chars().filter(char::is_ascii_digit));
    let (edits, nearest) = (known.into_iter())
        .filter(|word| word.len().abs_diff(typed.len()) <= max_edits)
        .map(|word| (strsim::osa_distance(&typed, &word.to_lowercase()), word))
        .min()?;
    let is_slip = match edits {
        0 => false,
        1 => true,
        // Two other letters make another word, as in `GetObject` and `PutObject`.
        _ => edits <= max_edits && nearest.len() != typed.len(),
    };
    (is_slip && digits(&typed) == digits(nearest)).then_some(nearest)
}

/// The lines of a data file with two columns.
pub(super) fn pairs(file: &'static str) -> Vec<(&'static str, &'static str)> {
    rows(file).filter_map(|row| row.split_once('\t')).collect()
}

/// The lines of a data file, without its comments.
pub(super) fn rows(file: &'static str) -> impl Iterator<Item = &'static str> + Clone {
    file.lines().filter(|line| !line.starts_with('#'))
}
