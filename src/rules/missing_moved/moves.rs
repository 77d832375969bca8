//! What the `moved`, `removed` and `import` blocks of the head say.

use rustc_hash::{FxHashMap, FxHashSet};

use super::address::{self, Keys, Part};
use crate::terraform::program::{ModuleInstance, Program};
use crate::terraform::syntax::{Block, Step};

/// An address is followed to at most so many others.
const MAX_DESTINATIONS: usize = 256;

pub struct Moves {
    /// By the spelling of the address that they move from.
    moved: FxHashMap<String, Vec<Move>>,
    /// The spelling of each address that is removed or imported.
    handled: FxHashSet<String>,
}

struct Move {
    from: Vec<Part>,
    to: Vec<Part>,
    /// One of the two names an instance, and not a whole block.
    has_keys: bool,
}

impl Moves {
    pub fn of(head: &Program) -> Self {
        let mut moves = Self {
            moved: FxHashMap::default(),
            handled: FxHashSet::default(),
        };
        for instance in head.module_instances() {
            let module = head.module(instance);
            let address_in = |block, argument| address_in(head, instance, block, argument);
            for block in module.blocks_of("moved") {
                if let Some(((from, from_has_keys), (to, to_has_keys))) =
                    address_in(block, "from").zip(address_in(block, "to"))
                {
                    let has_keys = from_has_keys || to_has_keys;
                    moves
                        .moved
                        .entry(address::spelled(&from))
                        .or_default()
                        .push(Move { from, to, has_keys });
                }
            }
            let removed = module
                .blocks_of("removed")
                .filter_map(|block| address_in(block, "from"));
            let imported = module
                .blocks_of("import")
                .filter_map(|block| address_in(block, "to"));
            moves.handled.extend(
                removed
                    .chain(imported)
                    .map(|(address, _)| address::spelled(&address)),
            );
        }
        moves
    }

    /// Whether a `removed` or an `import` block speaks of an address, or of a module around it.
    pub fn is_handled(&self, address: &[Part]) -> bool {
        prefixes(address).any(|prefix| self.handled.contains(&prefix))
    }

    /// An address, and then each that it is moved to in one or more steps. There can be several,
    /// since the instances of one block may go separate ways.
    pub fn destinations(&self, start: Vec<Part>) -> Vec<Vec<Part>> {
        let mut destinations = vec![start];
        let mut followed = 0;
        while followed < destinations.len() && destinations.len() < MAX_DESTINATIONS {
            let address = destinations[followed].clone();
            followed += 1;
            for step in prefixes(&address)
                .filter_map(|prefix| self.moved.get(&prefix))
                .flatten()
            {
                let moved = step.apply(&address);
                if !destinations.contains(&moved) {
                    destinations.push(moved);
                }
            }
        }
        destinations
    }
}

impl Move {
    /// `address` starts with this move's `from`.
    fn apply(&self, address: &[Part]) -> Vec<Part> {
        let (old, rest) = address.split_at(self.from.len());
        let mut moved = self.to.clone();
        // The parts before the two addresses diverge keep their keys. A move between two keys of
        // one block does not say at which level they stand, so then none does.
        let shared = address::shared_parts(&self.from, &self.to);
        let is_within_one_block = self.has_keys && self.from == self.to;
        if !is_within_one_block {
            moved[..shared].clone_from_slice(&old[..shared]);
        }
        // A block that moves as a whole takes its keys along.
        if let (Some(new_last), Some(old_last)) = (moved.last_mut(), old.last()) {
            new_last.keys = if self.has_keys {
                Keys::Moved
            } else {
                old_last.keys
            };
        }
        moved.extend_from_slice(rest);
        moved
    }
}

fn prefixes(address: &[Part]) -> impl Iterator<Item = String> {
    (1..=address.len()).map(|length| address::spelled(&address[..length]))
}

/// The address in an argument of a block, from the root, and whether it has a key.
fn address_in(
    head: &Program,
    instance: ModuleInstance,
    block: &Block,
    argument: &str,
) -> Option<(Vec<Part>, bool)> {
    let (root, steps) = block.body.value(argument)?.as_path()?;
    let words: Vec<&str> = [root]
        .into_iter()
        .chain(steps.iter().filter_map(Step::attribute))
        .collect();
    let calls = head
        .call_of(instance)
        .map(|call| address::of(head, call))
        .unwrap_or_default();
    let names = calls
        .into_iter()
        .map(|call| call.name)
        .chain(words.chunks(2).map(|pair| pair.join(".")));
    let parts = names
        .map(|name| Part {
            name,
            keys: Keys::Moved,
        })
        .collect();
    Some((parts, steps.iter().any(Step::is_index)))
}
