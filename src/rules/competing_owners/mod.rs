//! Two blocks or instances that make or manage one object.
//!
//! | file | its job |
//! |---|---|
//! | `names` | which object an argument names, and which account a provider works in |
//! | `optional` | whether an unsure name may be left out |
//! | `claims` | the value of an object's key |
//! | `doubles` | objects of one environment with the same key |
//! | `repetition` | a key that does not vary over instances that we cannot count |
//! | `fights` | an argument that holds all of something, against a block that adds one |
//! | `listing` | whether the one holds what the other adds |
//! | `holdings` | objects of different environments with the same key |
//! | `states` | roots that keep their states in one place |
//! | `marking`, `wording` | the lines of two parties, and the words for one key |

mod claims;
mod doubles;
mod fights;
pub mod holdings;
mod listing;
mod marking;
mod names;
mod optional;
mod repetition;
pub mod states;
#[cfg(test)]
mod tests;
mod wording;

use super::rehearsed::Inventory;
use super::{Check, FileDraft, Rule};
use crate::environments::is_fragment_path;
use crate::finding::Severity;
use names::Names;

/// Of the holders of one key that may exclude each other, only so many are compared.
const MAX_ALTERNATIVES: usize = 8;

pub static RULE: Rule = Rule {
    id: "competing-owners",
    summary: "Two blocks, instances or roots make or manage one object",
    severity: Severity::Error,
    manual: include_str!("../../../docs/rules/competing-owners.md"),
    check: Check::Inventory(check),
};

fn check(inventory: &Inventory) -> Vec<FileDraft> {
    // Such files are put together in other ways than they lie.
    if is_fragment_path(inventory.scene.folder) {
        return Vec::new();
    }
    let names = Names::new(inventory);
    let claims = claims::with_possible_rivals(&names);
    let mut drafts = doubles::check(inventory, &claims);
    drafts.extend(repetition::check(inventory, &claims));
    drafts.extend(fights::check(&names));
    drafts
}
