//! Which lines a change touches, and where a line of the base is in the head.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::FileTree;

/// After this a comparison takes more lines for changed than it has to.
const TIME_TO_COMPARE: Duration = Duration::from_secs(2);

pub struct Changes<'a> {
    base: &'a dyn FileTree,
    pub head: &'a dyn FileTree,
    files: RefCell<FxHashMap<String, Rc<ChangedFile>>>,
}

struct ChangedFile {
    hunks: Vec<Hunk>,
    /// Those of the head. A file that is unchanged has none.
    lines: Vec<String>,
}

/// Lines of the base, and those that take their place. Either may be none.
struct Hunk {
    old: Range<u32>,
    new: Range<u32>,
}

impl<'a> Changes<'a> {
    pub fn new(base: &'a dyn FileTree, head: &'a dyn FileTree) -> Self {
        let files = RefCell::default();
        Self { base, head, files }
    }

    /// The first line of each changed run among these lines of the head. A deletion from between
    /// them counts for the line after it.
    pub fn within(&self, path: &str, (first, last): (u32, u32)) -> Vec<u32> {
        let runs = self.runs_within(path, (first, last));
        runs.into_iter().map(|run| run.start).collect()
    }

    /// As `within`, with every line of each run.
    pub fn all_within(&self, path: &str, lines: (u32, u32)) -> Vec<u32> {
        self.runs_within(path, lines)
            .into_iter()
            .flatten()
            .collect()
    }

    fn runs_within(&self, path: &str, (first, last): (u32, u32)) -> Vec<Range<u32>> {
        let file = self.file(path);
        let later = &file.hunks[file.hunks.partition_point(|hunk| hunk.new.end <= first)..];
        let touching = later.iter().take_while(|hunk| hunk.new.start <= last);
        let run = |Hunk { new, .. }: &Hunk| {
            let start = new.start.max(first);
            start..new.end.min(last.saturating_add(1)).max(start + 1)
        };
        touching.map(run).collect()
    }

    /// A line of a changed file, as the head has it.
    pub fn line(&self, path: &str, line: u32) -> String {
        let file = self.file(path);
        file.lines
            .get(line as usize - 1)
            .cloned()
            .unwrap_or_default()
    }

    /// Of a changed file, in the head.
    pub fn last_line(&self, path: &str) -> u32 {
        self.file(path).lines.len().max(1) as u32
    }

    /// The lines of the head at which anything is changed, also by a deletion at an end.
    pub fn anywhere_in(&self, path: &str) -> Vec<u32> {
        (self.file(path).hunks)
            .iter()
            .map(|hunk| hunk.new.start)
            .collect()
    }

    /// The line of the head that stands where a changed line of the base stood.
    pub fn in_place_of(&self, path: &str, old_line: u32) -> Option<u32> {
        let file = self.file(path);
        let Hunk { old, new } = file
            .hunks
            .iter()
            .find(|hunk| hunk.old.contains(&old_line))?;
        Some((new.start + (old_line - old.start)).min(new.end.saturating_sub(1).max(new.start)))
    }

    fn file(&self, path: &str) -> Rc<ChangedFile> {
        let compare = || {
            let [old, new] = [self.base, self.head].map(|tree| tree.read(path).unwrap_or_default());
            let [old, new] = [&old, &new].map(|bytes| String::from_utf8_lossy(bytes));
            let [old, new] = [&old, &new].map(|text| Vec::from_iter(text.lines()));
            let deadline = Some(Instant::now() + TIME_TO_COMPARE);
            let lines = |range: Range<usize>| range.start as u32 + 1..range.end as u32 + 1;
            let hunks: Vec<Hunk> =
                (capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline).iter())
                    .filter(|step| step.tag() != DiffTag::Equal)
                    .map(|step| Hunk {
                        old: lines(step.old_range()),
                        new: lines(step.new_range()),
                    })
                    .collect();
            let lines = new.iter().filter(|_| !hunks.is_empty());
            let lines = lines.map(|line| line.to_string()).collect();
            Rc::new(ChangedFile { hunks, lines })
        };
        let mut known = self.files.borrow_mut();
        known.entry(path.to_owned()).or_insert_with(compare).clone()
    }
}
