//! Which addresses may be one, where keys are unsure or a module cannot be read.

use rustc_hash::FxHashMap;

use crate::terraform::budget::Budget;
use crate::terraform::rehearsal::Address;

/// The addresses of one side of a change. A *vague* one may stand for others than itself.
#[derive(Default)]
pub struct Overlaps {
    /// By each keyless prefix.
    all: FxHashMap<Address, Vec<Address>>,
    /// By the whole keyless address.
    vague: FxHashMap<Address, Vec<Address>>,
}

impl Overlaps {
    pub fn insert(&mut self, address: &Address, is_vague: bool) {
        let keyless = address.without_keys();
        for prefix in keyless.prefixes() {
            self.all.entry(prefix).or_default().push(address.clone());
        }
        if is_vague {
            self.vague.entry(keyless).or_default().push(address.clone());
        }
    }

    /// Takes an address of the other side.
    pub fn may_hold(&self, address: &Address, is_vague: bool, budget: &Budget) -> bool {
        let keyless = address.without_keys();
        let around = keyless
            .prefixes()
            .filter_map(|prefix| self.vague.get(&prefix));
        let inside = self.all.get(&keyless).filter(|_| is_vague);
        around.chain(inside).flatten().any(|other| {
            budget.spend(1);
            other.may_overlap(address)
        })
    }
}
