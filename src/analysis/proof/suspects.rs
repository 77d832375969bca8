//! Which blocks can lack an order once some fixes of order are applied.
//!
//! A further edge puts no pair out of order. So the two costliest rules need look only at the blocks
//! that lacked an order before, and at those behind an edit that does more than add an edge.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::reach::only_waits_for_more;
use crate::terraform::program::{ModuleInstance, Node, Program};

/// `unordered` has the addresses of the blocks that lacked an order before the edits. The result is
/// `None` if any block may lack one now.
pub fn after_edits(
    [before, after]: [&Program; 2],
    edited_folders: &BTreeSet<&str>,
    unordered: &[String],
) -> Option<FxHashSet<Node>> {
    // The fixes may declare a variable or an output, and then the two programs do not line up.
    if before.nodes().count() != after.nodes().count() {
        return None;
    }
    let mut changed = Vec::new();
    for (old, new) in before.module_instances().zip(after.module_instances()) {
        let (old_module, new_module) = (before.module(old), after.module(new));
        if edited_folders.contains(&*new_module.folder) {
            let is_changed = |node: &Node| {
                let (new, old) = (
                    after.declaration(*node),
                    old_module.declarations.get(after.index_of(*node)),
                );
                !old.is_some_and(|old| only_waits_for_more((old_module, old), (new_module, new)))
            };
            changed.extend(after.nodes_in(new).filter(is_changed));
        }
    }
    let mut suspects = after.graph().with_dependents(changed);
    for address in unordered {
        suspects.insert(after.find_within(ModuleInstance::ROOT, address)?);
    }
    Some(suspects)
}
