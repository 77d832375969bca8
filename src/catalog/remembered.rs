//! Rules ask about the same few types again and again, so each thread keeps its answers.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

/// The keys are users' text, so there is no end to them.
const MAX_KEYS: usize = 4096;

pub(super) struct Remembered<T>(RefCell<FxHashMap<Box<str>, T>>);

impl<T> Default for Remembered<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T: Clone> Remembered<T> {
    pub(super) fn get(&self, key: &str, find: impl FnOnce() -> T) -> T {
        if let Some(known) = self.0.borrow().get(key) {
            return known.clone();
        }
        let found = find();
        let mut all = self.0.borrow_mut();
        if all.len() == MAX_KEYS {
            all.clear();
        }
        all.insert(key.into(), found.clone());
        found
    }
}
