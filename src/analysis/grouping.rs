//! One cause, one comment: makes one finding of all that share a cause.

use rustc_hash::FxHashMap;

use super::placing::{MAX_RELATED, SharedCause};
use super::proof::TakenLines;
use crate::finding::{Finding, Fix, Place, Severity};
use crate::rules::listed;

#[derive(PartialEq, Eq, Hash)]
struct Key {
    cause: SharedCause,
    /// The rule, the module, and whether there is a fix, which then mends the whole comment.
    kind: Option<(String, String, bool)>,
}

/// Keeps their order. Notes get no comment, and ignored findings none of their own, so both stay.
pub fn by_cause(all: impl IntoIterator<Item = (Finding, Option<SharedCause>)>) -> Vec<Finding> {
    let mut groups = Vec::<(Vec<Finding>, Option<SharedCause>)>::new();
    let mut positions = FxHashMap::<Key, usize>::default();
    for (finding, cause) in all {
        let is_comment = finding.severity > Severity::Note && finding.ignored.is_none();
        let key = cause.clone().filter(|_| is_comment).map(|cause| Key {
            kind: matches!(cause, SharedCause::Mistake(_)).then(|| {
                (
                    finding.rule.clone(),
                    finding.module.clone(),
                    finding.fix.is_some(),
                )
            }),
            cause,
        });
        let position = key.map_or(groups.len(), |key| {
            *positions.entry(key).or_insert(groups.len())
        });
        match groups.get_mut(position) {
            Some((members, _)) => members.push(finding),
            None => groups.push((vec![finding], cause)),
        }
    }
    groups
        .into_iter()
        .map(|(members, cause)| as_one(members, cause))
        .collect()
}

/// The gravest speaks for all. Threads and ignores of the others follow it.
fn as_one(mut members: Vec<Finding>, cause: Option<SharedCause>) -> Finding {
    // Addresses break a tie, so that moving a block changes no fingerprint.
    members.sort_by(|a, b| (b.severity, &a.addresses).cmp(&(a.severity, &b.addresses)));
    let mut lead = members.remove(0);
    if members.is_empty() {
        return lead;
    }
    let blocks = members.iter().filter_map(|it| it.addresses.first());
    let mut blocks = Vec::from_iter(blocks.filter(|it| Some(*it) != lead.addresses.first()));
    blocks.dedup();
    let sets_off = matches!(cause, Some(SharedCause::SetsOff(_)));
    if sets_off && !blocks.is_empty() {
        lead.explain(&format!(
            "It also sets off older faults of {}.",
            listed(&blocks)
        ));
    } else if !blocks.is_empty() {
        lead.explain(&format!("The same goes for {}.", listed(&blocks)));
    }

    let place_of = |other: &Finding| Place {
        label: if sets_off {
            other.message.clone()
        } else {
            "and here".to_owned()
        },
        ..other.place.clone()
    };
    // The cause stays first, and the other members come before the lead's further places.
    let further = lead.related.split_off(lead.related.len().min(1));
    lead.related
        .extend(members.iter().map(place_of).chain(further));
    lead.related.truncate(MAX_RELATED);
    lead.fix = joined_fix(&lead, &members);
    for other in members {
        lead.former_fingerprints.push(other.fingerprint);
        lead.former_fingerprints.extend(other.former_fingerprints);
        lead.environments.extend(other.environments);
    }
    lead.environments.sort();
    lead.environments.dedup();
    lead
}

/// The lead's fix, with each other one that touches none of the same lines.
fn joined_fix(lead: &Finding, others: &[Finding]) -> Option<Fix> {
    let mut joined = lead.fix.clone()?;
    let mut taken = TakenLines::default();
    taken.take(&joined);
    for fix in others.iter().flat_map(|other| &other.fix) {
        if taken.take(fix) {
            joined.edits.extend(fix.edits.iter().cloned());
            if fix.title != joined.title {
                joined.title = "Mend each of them".to_owned();
            }
        }
    }
    joined
        .edits
        .sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    joined.edits.dedup();
    Some(joined)
}
