//! `# firstapply:ignore RULE reason` comments.

mod comments;

use std::collections::HashMap;
use std::ops::RangeInclusive;

use crate::finding::{Finding, Place};
use crate::settings::{IgnoreComments, Settings};
use crate::terraform::tree::FileTree;

const MARKER: &str = "firstapply:ignore";
const MAX_REASON_CHARS: usize = 500;

#[derive(Debug, PartialEq)]
pub struct Ignore {
    rule: String,
    reason: String,
    /// The code that the comment stands on or above.
    lines: RangeInclusive<u32>,
}

/// Sets `ignored` on each finding that a comment at one of its places silences.
pub fn mark(findings: &mut [Finding], tree: &dyn FileTree, settings: &Settings) {
    let mut by_file: HashMap<String, Vec<Ignore>> = HashMap::new();
    for finding in findings {
        let places = || std::iter::once(&finding.place).chain(&finding.related);
        for place in places() {
            if !by_file.contains_key(&place.file) {
                let bytes = tree.read(&place.file).unwrap_or_default();
                by_file.insert(place.file.clone(), in_file(&place.file, &bytes));
            }
        }
        let matching = places().flat_map(|place| {
            by_file[&place.file]
                .iter()
                .filter(|ignore| ignore.covers(place))
        });
        let reasons = matching
            .filter(|ignore| ignore.rule == finding.rule)
            .map(|ignore| ignore.reason.as_str());
        match (
            reasons.min_by_key(|reason| reason.is_empty()),
            settings.ignore_comments,
        ) {
            (None, _) => {}
            (Some(_), IgnoreComments::Forbidden) => {
                finding.why += " The settings forbid ignore comments."
            }
            (Some(""), IgnoreComments::NeedReason) => {
                finding.why += " The settings ask an ignore comment for a reason."
            }
            (Some(reason), _) => finding.ignored = Some(reason.to_owned()),
        }
    }
}

impl Ignore {
    fn covers(&self, place: &Place) -> bool {
        let (first, last) = if is_json(&place.file) {
            place.block_lines
        } else {
            (place.line, place.end_line)
        };
        self.lines.contains(&place.line) || (first..=last).contains(self.lines.start())
    }
}

pub fn in_file(path: &str, bytes: &[u8]) -> Vec<Ignore> {
    if memchr::memmem::find(bytes, MARKER.as_bytes()).is_none() {
        return Vec::new();
    }
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    let comments = if is_json(path) {
        comments::in_json(text)
    } else {
        comments::in_hcl(text)
    };
    comments
        .iter()
        .flat_map(|comment| {
            comment
                .text
                .lines()
                .flat_map(|line| parse(line, &comment.about))
        })
        .collect()
}

fn parse(comment: &str, lines: &RangeInclusive<u32>) -> Vec<Ignore> {
    let words = comment
        .trim_start_matches([' ', '\t', '#', '/', '*'])
        .strip_prefix(MARKER);
    let Some(mut rest) = words.filter(|words| words.starts_with([' ', '\t'])) else {
        return Vec::new();
    };
    let mut rules = Vec::new();
    loop {
        let list = rest.trim_start();
        let (rule, after) = list.split_at(
            list.find(|c: char| c.is_whitespace() || ",:".contains(c))
                .unwrap_or(list.len()),
        );
        rules.push(rule);
        rest = after.strip_prefix(',').unwrap_or(after);
        if !after.starts_with(',') {
            break;
        }
    }
    let reason: String = rest
        .trim_start_matches([' ', '\t', ':', '-'])
        .trim_end()
        .chars()
        .take(MAX_REASON_CHARS)
        .collect();
    let ignore = |rule: &str| Ignore {
        rule: rule.to_owned(),
        reason: reason.clone(),
        lines: lines.clone(),
    };
    rules
        .into_iter()
        .filter(|rule| crate::rules::find(rule).is_some())
        .map(ignore)
        .collect()
}

fn is_json(path: &str) -> bool {
    path.ends_with(".json")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ignores(path: &str, text: &str) -> Vec<(String, String, RangeInclusive<u32>)> {
        in_file(path, text.as_bytes())
            .into_iter()
            .map(|ignore| (ignore.rule, ignore.reason, ignore.lines))
            .collect()
    }

    fn covered(text: &str) -> Vec<RangeInclusive<u32>> {
        let text = text.replace('@', "firstapply:ignore nested-splat");
        let lines = |text: &str| {
            ignores("main.tf", text)
                .into_iter()
                .map(|(_, _, lines)| lines)
                .collect::<Vec<_>>()
        };
        assert_eq!(
            lines(&text),
            lines(&format!("\u{feff}{}", text.replace('\n', "\r\n")))
        );
        lines(&text)
    }

    #[test]
    fn covers_the_line_or_block_that_it_stands_on_or_above() {
        assert_eq!(covered("a = 1 # @\nb = 2\n"), [1..=1]);
        assert_eq!(covered("// @\n# More words.\n\na = 1\nb = 2\n"), [4..=4]);
        assert_eq!(covered("/* @ */ a = 1\nb = 2\n"), [1..=1]);
        assert_eq!(
            covered("/*\n * @\n */\nlocals {\n  a = \"}\"\n}\nb = 1\n"),
            [4..=6]
        );
        assert_eq!(covered("locals { # @\n  a = 1\n}\n"), [1..=3]);
        assert_eq!(
            covered("x {\n  # @\n  a = f([\n  1], {\n  })\n  b = 1\n}\n"),
            [3..=5]
        );
        assert_eq!(covered("# @\na = <<-EOT\n  ${b}\n  EOT\nc = 1\n"), [2..=4]);
        assert_eq!(covered("a = 1\n# @\n"), []);
    }

    #[test]
    fn only_a_real_comment_counts() {
        assert_eq!(covered("a = \"# @\"\nb = 1\n"), []);
        assert_eq!(covered("a = \"\\\" ${f(\"# @\")} $${ # @\"\nb = 1\n"), []);
        assert_eq!(
            covered("a = <<EOT\n# @\nEOT is not the end\n# @\nEOT\nb = 1 # @\n"),
            [6..=6]
        );
        assert_eq!(covered("a = \"${f( # @\n)}\"\n"), [1..=2]);
        assert_eq!(covered("# Do not write @\na = 1\n"), []);
    }

    #[test]
    fn takes_several_rules_and_a_reason() {
        let both = ["nested-splat", "unguarded-index"]
            .map(|rule| (rule.to_owned(), "made by hand".to_owned(), 1..=1));
        assert_eq!(
            ignores(
                "a.tf",
                "a = 1 # firstapply:ignore nested-splat, unguarded-index -- made by hand\n"
            ),
            both
        );
        assert_eq!(
            ignores(
                "a.tf",
                "a = 1 /* firstapply:ignore nested-splat,unguarded-index: made by hand */"
            ),
            both
        );
        assert_eq!(
            ignores(
                "a.tf",
                "a = 1 # firstapply:ignored nested-splat\nb = 1 # firstapply:ignore\n"
            ),
            []
        );
    }

    #[test]
    fn json_has_its_comment_key() {
        let text = "{\n\"//\" : \"firstapply:ignore nested-splat a \\\"b\\\"\",\n\"x\": \"firstapply:ignore nested-splat\"}";
        assert_eq!(
            ignores("a.tf.json", text),
            [("nested-splat".to_owned(), "a \"b\"".to_owned(), 2..=2)]
        );
    }
}
