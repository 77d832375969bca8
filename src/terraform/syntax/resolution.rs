//! Remembers which declaration a path names, so that a name is looked up only once.

use std::sync::atomic::{AtomicU64, Ordering};

/// A file can belong to several modules, so an answer counts only for the module that gave it.
#[derive(Debug, Default)]
pub struct Resolution(AtomicU64);

impl Resolution {
    /// `module` is never zero.
    pub fn index_in(&self, module: u32) -> Option<u32> {
        let both = self.0.load(Ordering::Relaxed);
        ((both >> u32::BITS) as u32 == module).then_some(both as u32)
    }

    pub fn remember(&self, module: u32, index: u32) {
        let both = u64::from(module) << u32::BITS | u64::from(index);
        self.0.store(both, Ordering::Relaxed);
    }
}

/// A copy may be put into another path.
impl Clone for Resolution {
    fn clone(&self) -> Self {
        Self::default()
    }
}
