//! A memo that threads share.

use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

/// Computes the value of each key once, without holding up the other keys.
pub struct OnceMap<K, V>(Mutex<FxHashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for OnceMap<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> OnceMap<K, V> {
    /// `compute` must not ask for the same key, or it waits for ever.
    pub fn get(&self, key: K, compute: impl FnOnce() -> V) -> V {
        let cell = self
            .0
            .lock()
            .expect("nothing panics under this lock")
            .entry(key)
            .or_default()
            .clone();
        cell.get_or_init(compute).clone()
    }
}
