//! Which lines a change touches, and where a line of the base is in the head.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::terraform::tree::FileTree;

/// After this a comparison takes more lines for changed than it has to.
const TIME_TO_COMPARE: Duration = Duration::from_secs(2);

pub struct Changes<'a> {
    base: &'a dyn FileTree,
    head: &'a dyn FileTree,
    hunks: RefCell<FxHashMap<String, Rc<[Hunk]>>>,
}

/// Lines of the base, and those that take their place. Either may be none.
struct Hunk {
    old: Range<u32>,
    new: Range<u32>,
}

impl<'a> Changes<'a> {
    pub fn new(base: &'a dyn FileTree, head: &'a dyn FileTree) -> Self {
        let hunks = RefCell::default();
        Self { base, head, hunks }
    }

    /// The first line of each changed run among these lines of the head. A deletion from between
    /// them counts for the line after it.
    pub fn within(&self, path: &str, (first, last): (u32, u32)) -> Vec<u32> {
        let hunks = self.hunks_of(path);
        let touching = hunks
            .iter()
            .filter(|Hunk { new, .. }| new.start <= last && first < new.end);
        touching.map(|hunk| hunk.new.start.max(first)).collect()
    }

    /// The lines of the head at which anything is changed, also by a deletion at an end.
    pub fn anywhere_in(&self, path: &str) -> Vec<u32> {
        self.hunks_of(path)
            .iter()
            .map(|hunk| hunk.new.start)
            .collect()
    }

    /// The line of the head that stands where a changed line of the base stood.
    pub fn in_place_of(&self, path: &str, old_line: u32) -> Option<u32> {
        let hunks = self.hunks_of(path);
        let Hunk { old, new } = hunks.iter().find(|hunk| hunk.old.contains(&old_line))?;
        Some((new.start + (old_line - old.start)).min(new.end.saturating_sub(1).max(new.start)))
    }

    fn hunks_of(&self, path: &str) -> Rc<[Hunk]> {
        let compare = || {
            let [old, new] = [self.base, self.head].map(|tree| tree.read(path).unwrap_or_default());
            let [old, new] = [&old, &new].map(|bytes| String::from_utf8_lossy(bytes));
            let [old, new] = [&old, &new].map(|text| Vec::from_iter(text.lines()));
            let deadline = Some(Instant::now() + TIME_TO_COMPARE);
            let lines = |range: Range<usize>| range.start as u32 + 1..range.end as u32 + 1;
            (capture_diff_slices_deadline(Algorithm::Myers, &old, &new, deadline).iter())
                .filter(|step| step.tag() != DiffTag::Equal)
                .map(|step| Hunk {
                    old: lines(step.old_range()),
                    new: lines(step.new_range()),
                })
                .collect()
        };
        let mut known = self.hunks.borrow_mut();
        known.entry(path.to_owned()).or_insert_with(compare).clone()
    }
}
