//! Which blocks have any instance.

use rustc_hash::FxHashMap;

use crate::terraform::program::{Node, Program};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Existence {
    #[default]
    Absent,
    Unsure,
    Present,
}

/// Of each resource and module call, over all the instances of its module.
#[derive(Default)]
pub struct Census(FxHashMap<Node, Tally>);

#[derive(Default)]
struct Tally {
    existence: Existence,
    has_unsure_count: bool,
}

impl Census {
    /// Takes note of the instances in one instance of the module, which itself may be in doubt.
    pub(super) fn enter(&mut self, block: Node, count: Option<usize>, is_in_doubt: bool) {
        let tally = self.0.entry(block).or_default();
        tally.has_unsure_count |= count.is_none();
        tally.existence = tally.existence.max(match count {
            Some(0) => Existence::Absent,
            Some(_) if !is_in_doubt => Existence::Present,
            _ => Existence::Unsure,
        });
    }

    /// What is no resource or call, such as a local value, exists when its module does.
    pub fn existence(&self, program: &Program, node: Node) -> Existence {
        let mut least = Existence::Present;
        for node in program.with_calls_around(node) {
            let declaration = program.declaration(node);
            least = least.min(match self.0.get(&node) {
                Some(tally) => tally.existence,
                None if declaration.is_resource() || declaration.is_module_call() => {
                    Existence::Unsure
                }
                None => Existence::Present,
            });
        }
        least
    }

    /// Whether the block's instances were known wherever it was met.
    pub fn has_counted(&self, block: Node) -> bool {
        self.0
            .get(&block)
            .is_some_and(|tally| !tally.has_unsure_count)
    }
}
