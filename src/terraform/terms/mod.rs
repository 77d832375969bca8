//! Partly evaluated values, conditions over them, and the solver for those conditions.
//!
//! A [`Term`] is interned, so that two spellings of one value have one [`Value`]. The store knows
//! no program: a declaration appears in it as a [`Symbol`], which is its address. So the base and
//! the head of a change can share one store, and a value is unchanged if its id is.

mod build;
mod condition;
mod function;
mod inspect;
mod solver;
mod term;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::hash::{BuildHasher, Hash};
use std::rc::Rc;

pub use condition::Condition;
pub use function::Function;
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;
pub use solver::{Assumption, Witness};
pub use term::{Cause, Failure, Loop, Opaque, Predicate, Symbol, Term, Value};

use super::budget::Budget;

/// Deeper terms become opaque, which bounds every recursion over terms.
const MAX_DEPTH: u16 = 160;
/// Longer lists and texts are not spelled out, so that values which double at each step stay small.
pub const MAX_WIDTH: usize = 512;
/// Heavier terms are not taken apart. The bound is on the term and not on the effort so far, so
/// that the answer for one block never depends on the others.
pub const MAX_WEIGHT: u32 = 400;
/// What the store holds for any term: the term itself, its entry and its id.
const BYTES_PER_TERM: usize = 128;
/// Looking a term up by its hash costs several times as much as reading one by its id.
const STEPS_PER_LOOKUP: usize = 4;

pub struct Terms {
    /// Each id with its term's hash, so that the table grows without reading any term again.
    ids: RefCell<HashTable<(u32, Value)>>,
    /// They never move, so a term can be lent while others are added.
    entries: boxcar::Vec<Entry>,
    symbol_ids: RefCell<FxHashMap<Rc<str>, Symbol>>,
    addresses: RefCell<Vec<Rc<str>>>,
    /// The answers of [`Terms::can_hold`].
    satisfiable: RefCell<FxHashMap<Condition, bool>>,
    idle_searches: RefCell<Vec<inspect::Search>>,
    budget: Rc<Budget>,
}

/// A term, with what is asked of it too often to work out each time.
struct Entry {
    term: Term,
    /// The term then only serves to find this entry, and is opaque to all else.
    is_too_deep: bool,
    content_bytes: u32,
    depth: u16,
    weight: u32,
    may_wait_for_apply: bool,
    holds_deferred_read: bool,
    /// Sorted. Most terms have none, and save the allocation.
    free_keys: Option<Rc<[Value]>>,
}

impl Terms {
    pub fn new(budget: Rc<Budget>) -> Self {
        let terms = Self {
            ids: RefCell::default(),
            entries: boxcar::Vec::new(),
            symbol_ids: RefCell::default(),
            addresses: RefCell::default(),
            satisfiable: RefCell::default(),
            idle_searches: RefCell::default(),
            budget,
        };
        for (constant, term) in Value::CONSTANTS {
            assert_eq!(terms.intern(term), constant);
        }
        terms
    }

    #[inline]
    fn entry(&self, value: Value) -> &Entry {
        &self.entries[value.index()]
    }

    #[inline]
    pub fn term(&self, value: Value) -> &Term {
        let entry = self.entry(value);
        // Whoever asks for a long text or list is likely to go through it.
        self.budget.spend_on_bytes(entry.content_bytes as usize);
        entry.term()
    }

    /// Stores a term as it is. The constructors in `build` and `evaluation` simplify it first.
    pub(super) fn intern(&self, mut term: Term) -> Value {
        if let Term::String(text) = &term {
            return self.string(text);
        }
        self.forget_places_within(&mut term);
        self.budget.spend(STEPS_PER_LOOKUP);
        self.budget.spend_on_bytes(term.content_bytes());
        let hash = short_hash(&term);
        let known = self.find(hash, |known| *known == term);
        known.unwrap_or_else(|| self.add(hash, term))
    }

    /// Most texts are there already, and are found without a copy.
    pub fn string(&self, text: &str) -> Value {
        self.budget.spend_on_bytes(text.len());
        let hash = short_hash(text);
        let known = self.find(
            hash,
            |it| matches!(it, Term::String(known) if **known == *text),
        );
        known.unwrap_or_else(|| self.add(hash, Term::String(text.into())))
    }

    fn find(&self, hash: u32, is_it: impl Fn(&Term) -> bool) -> Option<Value> {
        let matches = |it: &(u32, Value)| it.0 == hash && is_it(&self.entry(it.1).term);
        let ids = self.ids.borrow();
        ids.find(widened(hash), matches).map(|(_, value)| *value)
    }

    fn add(&self, hash: u32, term: Term) -> Value {
        self.budget.store(BYTES_PER_TERM + term.content_bytes());
        let value = Value::new(self.entries.count(), &term);
        let mut ids = self.ids.borrow_mut();
        ids.insert_unique(widened(hash), (hash, value), |it| widened(it.0));
        self.entries.push(Entry::new(value, term, &self.entries));
        value
    }

    /// Takes a whole address, such as `module.a.var.name`.
    pub(super) fn symbol(&self, address: &str) -> Symbol {
        let mut addresses = self.addresses.borrow_mut();
        *self
            .symbol_ids
            .borrow_mut()
            .entry(address.into())
            .or_insert_with_key(|address| {
                addresses.push(address.clone());
                Symbol(addresses.len() as u32 - 1)
            })
    }

    pub fn address(&self, symbol: Symbol) -> Rc<str> {
        self.addresses.borrow()[symbol.0 as usize].clone()
    }

    /// About how much of a value has to be looked through to split it into cases.
    pub(super) fn weight(&self, value: Value) -> u32 {
        self.entry(value).weight
    }

    /// Whether a resource, a module call or something else that waits for apply occurs in a value.
    /// If none does, every plan knows the value.
    pub fn may_wait_for_apply(&self, value: Value) -> bool {
        self.entry(value).may_wait_for_apply
    }

    /// Whether a [`Term::UnknownAtPlan`] occurs in a value.
    pub fn holds_deferred_read(&self, value: Value) -> bool {
        self.entry(value).holds_deferred_read
    }

    /// Each [`Term::Key`] that a value varies with, which is each that no `for` within it binds.
    /// A key comes after those that its collection varies with.
    pub fn free_keys(&self, value: Value) -> Vec<Value> {
        self.entry(value).free_keys().to_vec()
    }

    pub fn varies_with(&self, value: Value, key: Value) -> bool {
        self.entry(value).free_keys().contains(&key)
    }
}

/// Half a hash is enough, and a table of small entries stays in the processor's cache.
fn short_hash(content: impl Hash) -> u32 {
    FxBuildHasher.hash_one(content) as u32
}

/// The table looks at both the lowest and the highest bits of a hash.
fn widened(hash: u32) -> u64 {
    u64::from(hash) << u32::BITS | u64::from(hash)
}

impl Entry {
    fn new(value: Value, term: Term, entries: &boxcar::Vec<Entry>) -> Self {
        let (mut depth, mut heaviest_part, mut all_parts) = (0, 0, 0u32);
        let mut may_wait_for_apply = term.waits_for_apply();
        let mut holds_deferred_read = matches!(term, Term::UnknownAtPlan { .. });
        let mut free_keys = SmallVec::<[Value; 8]>::new();
        for part in term.parts() {
            let part = &entries[part.index()];
            depth = depth.max(part.depth + 1);
            heaviest_part = heaviest_part.max(part.weight);
            all_parts = all_parts.saturating_add(part.weight);
            may_wait_for_apply |= part.may_wait_for_apply;
            holds_deferred_read |= part.holds_deferred_read;
            free_keys.extend_from_slice(part.free_keys());
        }

        // A key has to stay a key, or the loops over its collection would lose their variable.
        if depth > MAX_DEPTH && !matches!(term, Term::Key { .. }) {
            return Self {
                term,
                is_too_deep: true,
                content_bytes: 0,
                depth: 0,
                weight: 1,
                may_wait_for_apply,
                holds_deferred_read: false,
                free_keys: None,
            };
        }

        match &term {
            Term::Key { .. } => free_keys.push(value),
            Term::For(each) => free_keys.retain(|key| *key != each.variable),
            _ => {}
        }
        free_keys.sort();
        free_keys.dedup();

        // A loop's key and its element are replaced whole, and of a list or an object only one
        // part is looked at at a time.
        let weight_of_parts = match &term {
            Term::Key { .. } => 0,
            Term::Index(base, key) if entries[key.index()].term().is_key_of(*base) => 0,
            Term::Tuple(_) | Term::Object(_) => heaviest_part,
            _ => all_parts,
        };
        let free_keys = if free_keys.is_empty() {
            None
        } else {
            Some(free_keys[..].into())
        };
        Self {
            content_bytes: term.content_bytes() as u32,
            term,
            is_too_deep: false,
            depth,
            weight: weight_of_parts.saturating_add(1),
            may_wait_for_apply,
            holds_deferred_read,
            free_keys,
        }
    }

    #[inline]
    fn term(&self) -> &Term {
        if self.is_too_deep {
            return &Term::Opaque(Opaque::TooDeep);
        }
        &self.term
    }

    fn free_keys(&self) -> &[Value] {
        self.free_keys.as_deref().unwrap_or_default()
    }
}
