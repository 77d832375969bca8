//! What an analysis changes in the stored findings. It does no I/O.

use std::collections::{HashMap, HashSet};

use super::identity::Candidates;
use super::losses::Losses;
use super::seen::Seen;
use crate::finding::Finding;
use crate::store::{Change, Happening, Ignore, Status, StoredFinding, Turn};

/// `with_older` takes in the findings that the base has too.
pub fn changes(
    stored: &[StoredFinding],
    seen: &Seen,
    ignores: &HashMap<String, Ignore>,
    with_older: bool,
) -> Vec<Change> {
    let known: HashMap<&str, &StoredFinding> = stored
        .iter()
        .map(|each| (each.finding.fingerprint.as_str(), each))
        .collect();
    let is_followed = |finding: &&Finding| {
        with_older
            || known
                .get(finding.fingerprint.as_str())
                .is_some_and(|each| each.older && each.status != Status::Fixed)
    };
    let older = seen.review.older.iter().filter(is_followed);
    let present: Vec<(&Finding, bool)> = seen
        .introduced()
        .map(|new| (new, false))
        .chain(older.map(|old| (old, true)))
        .collect();

    let fingerprints: HashSet<&str> = present
        .iter()
        .map(|(finding, _)| finding.fingerprint.as_str())
        .collect();
    let vanished: Vec<&StoredFinding> = stored
        .iter()
        .filter(|each| each.status != Status::Fixed)
        .filter(|each| !fingerprints.contains(each.finding.fingerprint.as_str()))
        // What somebody has ignored stays on record for as long as its fault is there.
        .filter(|each| each.status != Status::Ignored || !seen.is_a_member(&each.finding))
        .filter(|each| !seen.is_blind_to(&each.finding) || !seen.has_module_of(&each.finding))
        .collect();
    let (mut unclaimed, mut newcomers) = (Candidates::default(), Candidates::default());
    for each in &vanished {
        unclaimed.add(&each.finding, seen);
    }

    let (mut changes, mut claimed) = (Vec::new(), HashSet::new());
    for (finding, older) in present {
        let mut before = known.get(finding.fingerprint.as_str()).copied();
        if before.is_none()
            && let Some(past) = unclaimed.take_past_of(finding, seen)
        {
            claimed.insert(&past.fingerprint);
            before = Some(known[past.fingerprint.as_str()]);
        }
        if before.is_none_or(|before| before.status == Status::Fixed) && !older {
            newcomers.add(finding, seen);
        }
        changes.extend(update(before, finding, older, seen.commit, ignores));
    }
    // One that stood beside it before is about other instances.
    let is_new = |finding: &&Finding| {
        let before = known.get(finding.fingerprint.as_str());
        before.is_none_or(|it| it.status == Status::Fixed || it.finding.message != finding.message)
    };
    let losses = Losses::among(seen.introduced().filter(is_new));
    for StoredFinding { finding, older, .. } in vanished {
        if claimed.contains(&finding.fingerprint) || seen.is_blind_to(finding) {
            continue;
        }
        if let Some(rule) = losses.other_rule_about(finding) {
            changes.push(give_way(finding, *older, rule, seen.commit));
            continue;
        }
        let is_in_base = seen.is_in_base(finding);
        let is_withdrawn = is_in_base
            || seen.leaves_out(finding)
            || *older && !seen.review.affected.contains(&finding.module)
            || newcomers.has_successor_of(finding, seen);
        let turn = if is_withdrawn {
            Turn::Withdrawn
        } else {
            Turn::Fixed
        };
        // A fault that the base has is counted there.
        changes.push(close(finding, *older || is_in_base, turn, seen.commit));
    }
    changes
}

pub fn close(finding: &Finding, older: bool, turn: Turn, commit: &str) -> Change {
    Change {
        moved_from: None,
        finding: finding.clone(),
        status: Status::Fixed,
        older,
        history: vec![happening(turn, commit)],
    }
}

/// Withdraws a finding, with the rule that now reports its object as the reason.
fn give_way(finding: &Finding, older: bool, rule: &str, commit: &str) -> Change {
    let withdrawn = Happening {
        reason: Some(rule.to_owned()),
        ..happening(Turn::Withdrawn, commit)
    };
    Change {
        history: vec![withdrawn],
        ..close(finding, older, Turn::Withdrawn, commit)
    }
}

fn update(
    before: Option<&StoredFinding>,
    finding: &Finding,
    older: bool,
    commit: &str,
    ignores: &HashMap<String, Ignore>,
) -> Option<Change> {
    let moved_from = before
        .map(|before| &before.finding.fingerprint)
        .filter(|former| **former != finding.fingerprint);
    let by_command = ignores
        .get(&finding.fingerprint)
        .or(moved_from.and_then(|former| ignores.get(former)))
        .filter(|_| !before.is_some_and(|before| has_outgrown_an_ignore(before, finding)));
    let ignore = match (by_command, &finding.ignored) {
        (Some(ignore), _) => Some((Some(ignore.actor.clone()), ignore.reason.clone())),
        (None, by_comment) => by_comment.clone().map(|reason| (None, reason)),
    };
    let status = if ignore.is_some() {
        Status::Ignored
    } else {
        Status::Open
    };
    if before.is_some_and(|before| {
        before.status == status && before.older == older && before.finding == *finding
    }) {
        return None;
    }

    let was = before.map(|before| before.status);
    let mut history = match was {
        None => vec![happening(Turn::Opened, commit)],
        Some(Status::Fixed) => vec![happening(Turn::Returned, commit)],
        Some(Status::Ignored) if status == Status::Open => vec![happening(Turn::Unignored, commit)],
        Some(_) => Vec::new(),
    };
    if let Some((actor, reason)) = ignore.filter(|_| was != Some(Status::Ignored)) {
        history.push(Happening {
            actor,
            reason: Some(reason),
            ..happening(Turn::Ignored, commit)
        });
    }
    Some(Change {
        moved_from: moved_from.cloned(),
        finding: finding.clone(),
        status,
        older,
        history,
    })
}

/// Whoever ignores a finding has not seen the faults that join it later. It then stays open until
/// it is ignored again.
fn has_outgrown_an_ignore(before: &StoredFinding, finding: &Finding) -> bool {
    let members = &finding.member_fingerprints;
    match before.status {
        Status::Ignored => {
            let seen: HashSet<&String> = before.finding.member_fingerprints.iter().collect();
            members.iter().any(|member| !seen.contains(member))
        }
        Status::Open => !members.is_empty(),
        Status::Fixed => false,
    }
}

fn happening(kind: Turn, commit: &str) -> Happening {
    Happening {
        kind,
        actor: None,
        reason: None,
        commit_sha: Some(commit.to_owned()),
    }
}
