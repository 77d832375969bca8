//! What was lately made of a text. Many roots and instances read the same template or data.

use std::sync::{LazyLock, Mutex};

use rustc_hash::FxHashMap;

/// Past this, all is forgotten. What is made of a text can be thirty times its size.
const MAX_TEXT_BYTES: usize = 2 << 20;

pub struct Recent<V> {
    /// What an entry counts for beside its text.
    cost: fn(&V) -> usize,
    entries: LazyLock<Mutex<Entries<V>>>,
}

/// By their text, and the bytes that they count for.
type Entries<V> = (FxHashMap<Box<str>, V>, usize);

impl<V: Clone> Recent<V> {
    pub const fn new(cost: fn(&V) -> usize) -> Self {
        Self {
            cost,
            entries: LazyLock::new(Mutex::default),
        }
    }

    /// `make` must depend on nothing but the text.
    pub fn get(&self, text: &str, make: impl FnOnce() -> V) -> V {
        let lock = || self.entries.lock().expect("nothing panics under this lock");
        if let Some(known) = lock().0.get(text) {
            return known.clone();
        }
        let made = make();
        let (entries, bytes) = &mut *lock();
        if *bytes > MAX_TEXT_BYTES {
            entries.clear();
            *bytes = 0;
        }
        *bytes += text.len() + (self.cost)(&made);
        entries.insert(text.into(), made.clone());
        made
    }
}
