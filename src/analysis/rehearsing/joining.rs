//! One finding for each fault, however many rehearsals and rules see it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::analysis::placing::{MAX_RELATED, Placed};
use crate::finding::{Finding, Place, Severity};
use crate::rules::{self, failing_expression};

const MAX_CAUSES: usize = 256;

/// Joins the sightings of one fault. The gravest speaks for all, and of those the first that names
/// its kind more closely than `failing-expression` does.
pub fn join(mut sightings: Vec<Placed>) -> Vec<Placed> {
    sightings.sort_by_key(|placed| {
        let is_general = placed.finding.rule == failing_expression::RULE.id;
        (is_general, std::cmp::Reverse(placed.finding.severity))
    });
    let mut joined: Vec<Placed> = Vec::new();
    let mut by_fingerprint = FxHashMap::<String, usize>::default();
    let mut by_place = BTreeMap::<(String, Range), usize>::new();
    for placed in sightings {
        let finding = &placed.finding;
        let place = (finding.place.file.clone(), range(&finding.place));
        let is_general = finding.rule == failing_expression::RULE.id;
        let same_place = by_place.get(&place).filter(|position| {
            let kept = &joined[**position].finding;
            is_general && kept.addresses.first() == finding.addresses.first()
        });
        match by_fingerprint.get(&finding.fingerprint).or(same_place) {
            Some(position) => add(&mut joined[*position], placed),
            None => {
                by_fingerprint.insert(finding.fingerprint.clone(), joined.len());
                by_place.entry(place).or_insert(joined.len());
                joined.push(placed);
            }
        }
    }
    joined
}

/// Lets a finding of another rule speak for a rehearsal's where it is about the same expression,
/// since it knows the fix. Returns the rest, and the positions of those that have taken one in.
pub fn absorb(known: &mut [Placed], rehearsed: Vec<Placed>) -> (Vec<Placed>, Vec<usize>) {
    let mut by_module = FxHashMap::<String, Vec<usize>>::default();
    for (position, placed) in known.iter().enumerate() {
        let of_module = by_module.entry(placed.finding.module.clone());
        of_module.or_default().push(position);
    }
    let (mut rest, mut taking) = (Vec::new(), Vec::new());
    for placed in rehearsed {
        let mut near = by_module.get(&placed.finding.module).into_iter().flatten();
        match near.find(|position| speaks_for(&known[**position].finding, &placed.finding)) {
            // What fails only with the defaults or in doubt adds nothing to that rule's judgement.
            Some(_) if placed.finding.severity < Severity::Error => {}
            Some(position) => {
                let finding = &mut known[*position].finding;
                if finding.severity < Severity::Error {
                    finding.why.clone_from(&placed.finding.why);
                }
                add(&mut known[*position], placed);
                taking.push(*position);
            }
            None => rest.push(placed),
        }
    }
    (rest, taking)
}

fn speaks_for(known: &Finding, rehearsed: &Finding) -> bool {
    let (start, end) = range(&rehearsed.place);
    let overlaps = |place: &Place| {
        let other = range(place);
        place.file == rehearsed.place.file && other.0 < end && start < other.1
    };
    let fails_a_plan = rules::find(&known.rule).is_some_and(|rule| rule.is_about_an_expression());
    let is_in_same_block = known.addresses.first() == rehearsed.addresses.first();
    known.fingerprint == rehearsed.fingerprint
        || (fails_a_plan
            && is_in_same_block
            && [&known.place]
                .into_iter()
                .chain(&known.related)
                .any(overlaps))
}

fn add(kept: &mut Placed, other: Placed) {
    if other.gets_a_comment() {
        kept.other_roots.extend(other.roots().cloned());
    }
    let finding = &mut kept.finding;
    if other.finding.severity > finding.severity {
        (finding.severity, kept.excuse) = (other.finding.severity, None);
    }
    kept.fails_in.extend(other.fails_in);
    kept.failing_defaults.extend(other.failing_defaults);
    finding.environments.extend(other.finding.environments);
    finding.environments.sort();
    finding.environments.dedup();
    let place = other.finding.place;
    let is_same = |known: &Place| (&known.file, known.line) == (&place.file, place.line);
    let is_known = is_same(&finding.place) || finding.related.iter().any(is_same);
    if !is_known && finding.related.len() < MAX_RELATED {
        finding.related.push(place);
    }
    for cause in other.causes {
        let is_known = kept.causes.iter().any(|known| {
            known.file.path == cause.file.path
                && (known.span == cause.span || known.is_whole() && cause.is_whole())
        });
        if kept.causes.len() < MAX_CAUSES && !is_known {
            kept.causes.push(cause);
        }
    }
}

/// The line and column of a start and of an end.
type Range = ((u32, u32), (u32, u32));

fn range(place: &Place) -> Range {
    (
        (place.line, place.column),
        (place.end_line, place.end_column),
    )
}
