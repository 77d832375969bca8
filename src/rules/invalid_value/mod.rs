//! A value, a combination or a document that passes `terraform validate`, and that is refused.
//!
//! | file | its job |
//! |---|---|
//! | `texts` | a partly unsure value as a text or a document |
//! | `sites`, `reader` | what a path stands for, within an object and across objects |
//! | `near_miss`, `single`, `relations` | the tests of one value, and of two |
//! | `conditions`, `breaches` | `when` and `must`, and whole constraints |
//! | `screening` | which constraints need no closer look |
//! | `weighing` | how grave a breach is |
//! | `wording`, `origins`, `drafting` | its finding |

mod breaches;
mod conditions;
mod drafting;
mod near_miss;
mod origins;
mod reader;
mod relations;
mod screening;
mod single;
mod sites;
#[cfg(test)]
mod tests;
mod texts;
mod weighing;
mod wording;

use std::collections::{BTreeMap, BTreeSet};

use breaches::Breach;
use reader::Reader;
use rustc_hash::FxHashMap;

use super::rehearsed::Inventory;
use super::{Check, FileDraft, Rule};
use crate::catalog::orders::Level;
use crate::catalog::values::Test;
use crate::finding::Severity;
use crate::terraform::program::Node;
use crate::terraform::rehearsal::Address;

pub static RULE: Rule = Rule {
    id: "invalid-value",
    summary: "A value, a combination or an embedded policy that the API refuses",
    severity: Severity::Error,
    manual: include_str!("../../../docs/rules/invalid-value.md"),
    check: Check::Inventory(check),
};

/// It only bounds the work. With few, mending one fault would bring an old one into view.
const MAX_FINDINGS: usize = 2_000;
/// So many like mistakes keep a comment each.
const MAX_TOLD_APART: usize = 2;

/// The gravest breach of each argument of a block, and of equally grave ones the first.
type ByArgument<'a> = BTreeMap<(Node, String), (Severity, Breach<'a>)>;

fn check(inventory: &Inventory) -> Vec<FileDraft> {
    let reader = Reader::new(inventory);
    let (mut of_block, mut found) = (FxHashMap::default(), ByArgument::new());
    for object in reader.all() {
        let constraints = of_block.entry(object.node);
        for constraint in constraints.or_insert_with(|| breaches::constraints_of(&reader, object)) {
            for breach in breaches::of(&reader, object, constraint) {
                keep(inventory, breach, &mut found);
            }
        }
    }
    let mut found = Vec::from_iter(found.into_values());
    found.sort_by_key(|(severity, _)| std::cmp::Reverse(*severity));
    let mut alike = BTreeMap::<_, Vec<FileDraft>>::new();
    for (severity, breach) in found.iter().take(MAX_FINDINGS) {
        if let Some(draft) = drafting::draft(&reader, breach, *severity) {
            let key = (
                draft.module.clone(),
                breach.site.object.kind.clone(),
                draft.detail.clone(),
                breach.kind(),
            );
            alike.entry(key).or_default().push(draft);
        }
    }
    alike.into_values().flat_map(with_habit_as_cause).collect()
}

/// One mistake in one argument, which many blocks of a type make in a module, is a habit. It gets
/// one comment.
fn with_habit_as_cause(mut alike: Vec<FileDraft>) -> Vec<FileDraft> {
    let causes = BTreeSet::from_iter(alike.iter().map(|draft| draft.cause.clone()));
    if causes.len() > MAX_TOLD_APART {
        let first = causes.into_iter().next().flatten();
        alike.iter_mut().for_each(|it| it.cause.clone_from(&first));
    }
    alike
}

fn keep<'a>(inventory: &Inventory, breach: Breach<'a>, found: &mut ByArgument<'a>) {
    let Some(severity) = weighing::severity(inventory, &breach) else {
        return;
    };
    let key = (breach.site.object.node, breach.site.path());
    // Two arguments that do not go together are one fault, from whichever side it is seen.
    let is_mirrored = partners(&breach).any(|partner| {
        let mut known = found.get(&partner).into_iter();
        partner != key && known.any(|(_, it)| partners(it).any(|other| other == key))
    });
    // Base and head must choose alike, though they differ in what they take for new.
    let rank = |severity: Severity, breach: &Breach| {
        let is_lasting = severity > Severity::Note && !breach.constraint.is_only_for_new();
        (is_lasting, severity)
    };
    let known = found.get(&key).map(|(severity, it)| rank(*severity, it));
    if !is_mirrored && known < Some(rank(severity, &breach)) {
        found.insert(key, (severity, breach));
    }
}

/// The other arguments that take part in a breach.
fn partners(breach: &Breach) -> impl Iterator<Item = (Node, String)> {
    let grounds = breach.grounds.iter();
    let grounds = grounds.filter(|(test, _)| !matches!(test, Test::New));
    let sites = grounds.map(|(_, site)| site).chain(&breach.against);
    sites.map(|site| (site.object.node, site.path()))
}

/// Each instance and argument whose value is surely refused.
pub fn refused_arguments(inventory: &Inventory) -> Vec<(Address, String)> {
    let reader = Reader::new(inventory);
    let mut refused = Vec::new();
    for object in inventory.objects {
        let constraints = breaches::constraints_of(&reader, object).into_iter();
        let all = constraints.flat_map(|it| breaches::of(&reader, object, it));
        let sure = all.filter(|it| {
            // What only a new object may not have, an older one may well have.
            let spares_old = it.grounds.iter().any(|(test, _)| matches!(test, Test::New));
            it.constraint.severity == Level::Error
                && !spares_old
                && !it.site.is_in_doubt
                && weighing::severity(inventory, it) > Some(Severity::Note)
        });
        refused.extend(sure.map(|it| (it.site.object.address().clone(), it.site.path())));
    }
    refused
}
