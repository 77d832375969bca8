//! How the files of two commits differ, in the hunks that GitHub shows.

use super::fetch::ENDINGS;
use super::{Error, Repository, Result, require_object_id};

/// Past these GitHub shows no patch, and takes no comment on a line.
const MAX_PATCH_LINES: usize = 20_000;
const MAX_PATCH_BYTES: usize = 500 << 10;

#[derive(Clone, Debug, Default)]
pub struct Diff {
    /// Sorted by path.
    pub files: Vec<FileDiff>,
}

#[derive(Clone, Debug)]
pub struct FileDiff {
    pub path: String,
    /// Empty where GitHub shows no patch.
    hunks: Vec<Hunk>,
}

/// All its numbers are lines of the head.
#[derive(Clone, Debug)]
struct Hunk {
    /// The added lines and their context.
    shown: std::ops::Range<u32>,
    added: Vec<u32>,
    /// The lines that come straight after deleted ones.
    after_deletion: Vec<u32>,
}

impl Repository {
    /// Of the files that come with a commit, and of some others, whose content must be at hand.
    pub fn diff(&self, base: &str, head: &str, others: &[String]) -> Result<Diff> {
        require_object_id(base).and(require_object_id(head))?;
        let args = [
            "diff-tree",
            "-r",
            "-z",
            "--raw",
            "--patch",
            "--find-renames",
            "-l3000",
            base,
            head,
            "--",
        ];
        let output = self
            .git()
            .args(args)
            .args(ENDINGS.map(|end| format!(":(top)*{end}")))
            .args(others.iter().map(|path| format!(":(top,literal){path}")))
            .run()
            .inspect_err(|error| self.suspect(error));
        let output = match output {
            // No host is asked, so it is the change that takes the time.
            Err(Error::Timeout(limit)) => {
                let words = format!("the change is too large to compare: {limit}");
                return Err(Error::TooLarge(words));
            }
            output => output?,
        };
        Diff::parse(&String::from_utf8_lossy(&output))
            .ok_or_else(|| Error::Failed("git's diff cannot be read".into()))
    }
}

impl Diff {
    /// Reads a record for each file, then a patch for each, in the same order.
    pub fn parse(mut output: &str) -> Option<Self> {
        let mut records = Vec::new();
        while output.starts_with(':') {
            let mut field = || {
                let (field, rest) = output.split_once('\0')?;
                output = rest;
                Some(field)
            };
            let letter = field()?.rsplit(' ').next()?.chars().next()?;
            if letter == 'R' {
                let _old_path = field()?;
            }
            records.push((letter, field()?.to_owned()));
        }

        let mut patches = output.split("\ndiff --git ");
        let mut files = Vec::new();
        for (letter, path) in records {
            // A file that became a link, or the reverse, is shown as deleted and then added.
            let patch = patches.nth(usize::from(letter == 'T'))?;
            files.push(FileDiff {
                path,
                hunks: hunks(patch)?,
            });
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Some(Self { files })
    }

    pub fn file(&self, path: &str) -> Option<&FileDiff> {
        self.files
            .binary_search_by(|file| file.path.as_str().cmp(path))
            .ok()
            .map(|index| &self.files[index])
    }
}

impl FileDiff {
    /// Whether GitHub takes a comment on these lines of the head: they lie in one hunk.
    pub fn shows(&self, first: u32, last: u32) -> bool {
        self.hunk_of(first, last).is_some()
    }

    /// Whether GitHub can also apply a suggestion to them: no deleted line lies between.
    pub fn takes_suggestion(&self, first: u32, last: u32) -> bool {
        self.hunk_of(first, last).is_some_and(|hunk| {
            !hunk
                .after_deletion
                .iter()
                .any(|line| first < *line && *line <= last)
        })
    }

    /// The first added line among these, or else one that stands beside a deletion.
    pub fn changed_line_within(&self, first: u32, last: u32) -> Option<u32> {
        let added = self
            .hunks
            .iter()
            .flat_map(|hunk| hunk.added.iter().copied());
        let deletions = self.hunks.iter().flat_map(|hunk| &hunk.after_deletion);
        let beside = deletions.flat_map(|line| [*line, line.saturating_sub(1)]);
        added
            .chain(beside)
            .find(|line| (first..=last).contains(line) && self.shows(*line, *line))
    }

    fn hunk_of(&self, first: u32, last: u32) -> Option<&Hunk> {
        self.hunks
            .iter()
            .find(|hunk| first <= last && hunk.shown.contains(&first) && hunk.shown.contains(&last))
    }
}

fn hunks(patch: &str) -> Option<Vec<Hunk>> {
    let body = patch.find("\n@@ ").map_or("", |start| &patch[start + 1..]);
    let mut hunks: Vec<Hunk> = Vec::new();
    if body.len() > MAX_PATCH_BYTES || body.lines().count() > MAX_PATCH_LINES {
        return Some(hunks);
    }
    for row in body.lines() {
        if let Some(header) = row.strip_prefix("@@ ") {
            let first = header
                .split_once('+')?
                .1
                .split([',', ' '])
                .next()?
                .parse()
                .ok()?;
            hunks.push(Hunk {
                shown: first..first,
                added: Vec::new(),
                after_deletion: Vec::new(),
            });
            continue;
        }
        let hunk = hunks.last_mut()?;
        let line = hunk.shown.end;
        match row.as_bytes().first() {
            Some(b'\\') => continue,
            Some(b'-') => {
                hunk.after_deletion.push(line);
                continue;
            }
            Some(b'+') => hunk.added.push(line),
            _ => {}
        }
        hunk.shown.end = line.checked_add(1)?;
    }
    Some(hunks)
}
