//! Which findings of the head the change does not answer for.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::analyser::Analyser;
use super::placing::Placed;
use super::planning::Answers;
use crate::finding::Severity;

/// The findings of the base.
pub struct OldFaults {
    /// How grave each is, and in which environments it fails, by the fingerprint that it would have
    /// in the head's folders.
    extents: FxHashMap<String, (Severity, BTreeSet<String>)>,
    /// The rule of each, with the folder and address of its faulty block.
    blocks: FxHashSet<(String, (String, String))>,
    environments: BTreeSet<String>,
    /// The fingerprints of those that are more than notes, as the base has them.
    grave: FxHashSet<String>,
    /// The faulty block of each of those, by [`Placed::nameless_fingerprint`].
    grave_blocks: FxHashMap<String, Vec<String>>,
}

impl OldFaults {
    /// `moves` are the folders that the change moves, and `environments` the names in the base.
    pub fn of(
        all: Vec<Placed>,
        moves: &BTreeMap<String, String>,
        environments: BTreeSet<String>,
    ) -> Self {
        let (mut extents, mut blocks) = (FxHashMap::default(), FxHashSet::default());
        let mut grave = FxHashSet::default();
        let mut grave_blocks = FxHashMap::<_, Vec<_>>::default();
        for placed in all {
            if placed.gets_a_comment() {
                let finding = &placed.finding;
                grave.insert(finding.fingerprint.clone());
                if let Some(nameless) = placed.nameless_fingerprint() {
                    let blocks = grave_blocks.entry(nameless).or_default();
                    blocks.extend(finding.addresses.first().cloned());
                }
            }
            let module = &placed.finding.module;
            let fingerprint = placed.fingerprint_in(moves.get(module).unwrap_or(module));
            extents.insert(fingerprint, (placed.finding.severity, placed.fails_in));
            let users = placed.dependences.into_iter().map(|it| it.user_block);
            blocks.extend(users.map(|block| (placed.finding.rule.clone(), block)));
        }
        Self {
            extents,
            blocks,
            environments,
            grave,
            grave_blocks,
        }
    }

    /// Weighs the head's findings by what this apply meets, and returns the fingerprints of the old ones.
    pub fn sort_out(
        &self,
        head: &Analyser,
        answers: &Answers,
        all: &mut [Placed],
    ) -> FxHashSet<String> {
        let mut old = FxHashSet::default();
        for placed in all {
            if !self.has(placed) && !answers.has_only_moved(placed, &self.blocks) {
                answers.weigh(head, placed);
            } else if !answers.tell_if_set_off(placed) {
                old.insert(placed.finding.fingerprint.clone());
            }
        }
        old
    }

    /// Whether the base has all of these environments.
    pub fn has_environments(&self, names: &[String]) -> bool {
        names.iter().all(|name| self.environments.contains(name))
    }

    /// Whether the base has the fault, however mildly.
    pub fn knows(&self, placed: &Placed) -> bool {
        self.extents.contains_key(&placed.finding.fingerprint)
    }

    /// Whether the base has an error or a warning with this fingerprint.
    pub fn has_grave(&self, fingerprint: &str) -> bool {
        self.grave.contains(fingerprint)
    }

    /// The blocks of its module that had such a fault in the base, whatever their names.
    pub fn blocks_with_the_like_of(&self, placed: &Placed) -> &[String] {
        let blocks = (placed.nameless_fingerprint()).and_then(|it| self.grave_blocks.get(&it));
        blocks.map_or(&[], Vec::as_slice)
    }

    /// A change that makes a fault graver, or brings it to another environment, answers for it. An
    /// environment with a new name may be an old one, so those are only counted.
    fn has(&self, placed: &Placed) -> bool {
        let Some((severity, failing)) = self.extents.get(&placed.finding.fingerprint) else {
            return false;
        };
        let mut spread = placed.fails_in.difference(failing);
        *severity >= placed.finding.severity
            && failing.len() >= placed.fails_in.len()
            && !spread.any(|name| self.environments.contains(name))
    }
}
