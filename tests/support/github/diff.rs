//! A pull request's diff, and which lines of it can take a comment.

use std::ops::Range;

use similar::{DiffOp, TextDiff};

use super::git::{Bare, Change};

#[derive(Clone, Debug)]
pub struct FileDiff {
    pub path: String,
    pub previous_path: Option<String>,
    pub status: &'static str,
    pub mode: String,
    pub blob: String,
    /// From the first hunk header on. Empty for a binary file and a pure rename.
    pub patch: String,
    hunks: Vec<Hunk>,
}

#[derive(Clone, Debug)]
struct Hunk {
    left: Range<u32>,
    right: Range<u32>,
}

pub fn diff(git: &Bare, from: &str, to: &str) -> Vec<FileDiff> {
    let output = git
        .text(&["diff-tree", "-r", "-M", "-z", "--raw", "--patch", from, to])
        .expect("both commits exist");
    let (entries, patches) = output.split_once("\0\0").unwrap_or_default();
    let mut fields = entries.split('\0').filter(|field| !field.is_empty());
    let mut patches = patches.split("\ndiff --git ");
    let mut files = Vec::new();
    while let Some(entry) = fields.next() {
        let [_, mode, _, blob, letter] = entry.split(' ').collect::<Vec<_>>()[..] else {
            panic!("odd entry {entry}")
        };
        let previous_path = letter
            .starts_with('R')
            .then(|| fields.next().unwrap().to_owned());
        // A file that became a link has two patches: its deletion and its addition.
        let patch = patches.nth(usize::from(letter == "T")).unwrap();
        let patch = patch.find("\n@@ ").map_or("", |start| &patch[start + 1..]);
        files.push(FileDiff {
            path: fields.next().unwrap().to_owned(),
            previous_path,
            status: match &letter[..1] {
                "A" => "added",
                "D" => "removed",
                "R" => "renamed",
                _ => "modified",
            },
            mode: mode.to_owned(),
            blob: blob.to_owned(),
            patch: patch.to_owned(),
            hunks: patch
                .split('\n')
                .filter(|line| line.starts_with("@@ "))
                .map(Hunk::from_header)
                .collect(),
        });
    }
    files
}

impl Hunk {
    fn from_header(header: &str) -> Self {
        let mut ranges = header.split(' ').skip(1).map(|range| {
            let (start, length) = range[1..].split_once(',').unwrap_or((&range[1..], "1"));
            let start: u32 = start.parse().unwrap();
            start..start + length.parse::<u32>().unwrap()
        });
        Self {
            left: ranges.next().unwrap(),
            right: ranges.next().unwrap(),
        }
    }
}

impl FileDiff {
    pub fn hunk_holding(&self, left: bool, line: u32) -> Option<usize> {
        self.hunks
            .iter()
            .position(|hunk| if left { &hunk.left } else { &hunk.right }.contains(&line))
    }

    pub fn count(&self, sign: char) -> usize {
        self.patch
            .split('\n')
            .filter(|line| line.starts_with(sign))
            .count()
    }

    /// What makes the same change to another commit.
    pub fn replay(&self) -> impl Iterator<Item = Change> {
        let change = match self.status {
            "removed" => Change::delete(&self.path),
            _ => Change::Entry(self.path.clone(), self.mode.clone(), self.blob.clone()),
        };
        self.previous_path
            .clone()
            .map(Change::Delete)
            .into_iter()
            .chain([change])
    }
}

/// Where lines of `old` are in `new`, if none of them has changed.
pub fn follow(old: &str, new: &str, (first, last): (u32, u32)) -> Option<(u32, u32)> {
    TextDiff::from_lines(old, new)
        .ops()
        .iter()
        .find_map(|op| match *op {
            DiffOp::Equal {
                old_index,
                new_index,
                len,
            } if old_index < first as usize && last as usize <= old_index + len => {
                let moved = |line: u32| line - old_index as u32 + new_index as u32;
                Some((moved(first), moved(last)))
            }
            _ => None,
        })
}
