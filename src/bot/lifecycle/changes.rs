//! A finding's life: what an analysis changes in the stored findings. It does no I/O.

use std::collections::{HashMap, HashSet};

use crate::analysis::Review;
use crate::finding::{Finding, SkipKind};
use crate::settings::Settings;
use crate::store::{Change, Happening, Ignore, Status, StoredFinding, Turn};
use crate::terraform::tree::{folder_of, is_terraform_file};

pub struct Seen<'a> {
    pub commit: &'a str,
    pub review: &'a Review,
    /// Of all modules at that commit, sorted.
    pub folders: &'a [String],
    pub settings: &'a Settings,
    /// Some remote module was out of reach for a passing reason.
    pub partial: bool,
    /// Takes in the findings that the base has too.
    pub with_older: bool,
}

pub fn changes(
    stored: &[StoredFinding],
    seen: &Seen,
    ignores: &HashMap<String, Ignore>,
) -> Vec<Change> {
    let known: HashMap<&str, &StoredFinding> = stored
        .iter()
        .map(|each| (each.finding.fingerprint.as_str(), each))
        .collect();
    let followed = |finding: &&Finding| {
        seen.with_older
            || known
                .get(finding.fingerprint.as_str())
                .is_some_and(|each| each.older && each.status != Status::Fixed)
    };
    let introduced = seen
        .review
        .introduced
        .findings
        .iter()
        .chain(&seen.review.introduced.ignored);
    let older = seen.review.older.iter().filter(followed);
    let present: Vec<(&Finding, bool)> = introduced
        .map(|new| (new, false))
        .chain(older.map(|old| (old, true)))
        .collect();

    let fingerprints: HashSet<&str> = present
        .iter()
        .map(|(finding, _)| finding.fingerprint.as_str())
        .collect();
    let vanished = stored.iter().filter(|each| {
        each.status != Status::Fixed && !fingerprints.contains(each.finding.fingerprint.as_str())
    });
    let (mut homeless, mut gone): (Vec<_>, Vec<_>) =
        vanished.partition(|each| seen.folders.binary_search(&each.finding.module).is_err());

    let mut changes = Vec::new();
    for (finding, older) in present {
        let before = known
            .get(finding.fingerprint.as_str())
            .copied()
            .or_else(|| {
                // The same fault in a new folder, while its old folder is gone: the module was moved.
                let same = |each: &&StoredFinding| {
                    each.finding.rule == finding.rule && each.finding.addresses == finding.addresses
                };
                homeless
                    .iter()
                    .position(same)
                    .map(|index| homeless.remove(index))
            });
        changes.extend(update(before, finding, older, seen.commit, ignores));
    }
    gone.append(&mut homeless);
    changes.extend(
        gone.into_iter()
            .filter(|each| !seen.is_blind_to(&each.finding))
            .map(|each| seen.close(each)),
    );
    changes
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
        .or(moved_from.and_then(|former| ignores.get(former)));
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

fn happening(kind: Turn, commit: &str) -> Happening {
    Happening {
        kind,
        actor: None,
        reason: None,
        commit_sha: Some(commit.to_owned()),
    }
}

impl Seen<'_> {
    /// A finding is not fixed just because its code could not be read.
    fn is_blind_to(&self, finding: &Finding) -> bool {
        let in_folder = |folder: &str| {
            finding.module == folder
                || finding
                    .related
                    .iter()
                    .any(|place| folder_of(&place.file) == folder)
        };
        let mut unreadable = self
            .review
            .introduced
            .skipped
            .iter()
            .filter(|skipped| skipped.kind == SkipKind::Unreadable);
        self.partial
            || unreadable.any(|skipped| match skipped.file.as_str() {
                "." => in_folder(""),
                file if is_terraform_file(file) => in_folder(folder_of(file)),
                folder => in_folder(folder),
            })
    }

    fn close(&self, stored: &StoredFinding) -> Change {
        let finding = &stored.finding;
        let withdrawn = !self.settings.is_on(&finding.rule)
            || self.settings.excludes(&finding.place.file)
            || self
                .review
                .older
                .iter()
                .any(|older| older.fingerprint == finding.fingerprint)
            || stored.older && !self.review.affected.contains(&finding.module);
        let history = vec![happening(
            if withdrawn {
                Turn::Withdrawn
            } else {
                Turn::Fixed
            },
            self.commit,
        )];
        Change {
            moved_from: None,
            finding: finding.clone(),
            status: Status::Fixed,
            older: stored.older,
            history,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Report;
    use crate::bot::samples::{finding, stored};
    use crate::finding::Skipped;

    fn introducing(findings: Vec<Finding>) -> Review {
        Review {
            introduced: Report {
                findings,
                ..Report::default()
            },
            affected: vec!["m".into()],
            ..Review::default()
        }
    }

    fn run(
        before: &[StoredFinding],
        review: &Review,
        ignored: &[&Finding],
        with_older: bool,
    ) -> Vec<Change> {
        let ignore = Ignore {
            actor: "lead".into(),
            reason: "known".into(),
        };
        let ignores = ignored
            .iter()
            .map(|finding| (finding.fingerprint.clone(), ignore.clone()))
            .collect();
        let (folders, settings) = (["m".to_owned(), "n".to_owned()], Settings::default());
        changes(
            before,
            &Seen {
                commit: "c",
                review,
                folders: &folders,
                settings: &settings,
                partial: false,
                with_older,
            },
            &ignores,
        )
    }

    fn turns(changes: &[Change]) -> Vec<(Status, Vec<Turn>)> {
        changes
            .iter()
            .map(|change| {
                (
                    change.status,
                    change.history.iter().map(|event| event.kind).collect(),
                )
            })
            .collect()
    }

    #[test]
    fn opens_keeps_fixes_and_raises_again() {
        let a = finding("m", "a", 5);
        let (with, without) = (introducing(vec![a.clone()]), introducing(Vec::new()));
        let (open, fixed) = (
            [stored(1, a.clone(), Status::Open)],
            [stored(1, a, Status::Fixed)],
        );
        assert_eq!(
            turns(&run(&[], &with, &[], false)),
            [(Status::Open, vec![Turn::Opened])]
        );
        assert!(run(&open, &with, &[], false).is_empty());
        assert_eq!(
            turns(&run(&open, &without, &[], false)),
            [(Status::Fixed, vec![Turn::Fixed])]
        );
        assert!(run(&fixed, &without, &[], false).is_empty());
        assert_eq!(
            turns(&run(&fixed, &with, &[], false)),
            [(Status::Open, vec![Turn::Returned])]
        );
    }

    #[test]
    fn an_ignore_outlasts_a_fix_and_a_return() {
        let a = finding("m", "a", 5);
        let changes = run(
            &[stored(1, a.clone(), Status::Fixed)],
            &introducing(vec![a.clone()]),
            &[&a],
            false,
        );
        assert_eq!(
            turns(&changes),
            [(Status::Ignored, vec![Turn::Returned, Turn::Ignored])]
        );
        assert_eq!(changes[0].history[1].actor.as_deref(), Some("lead"));
    }

    #[test]
    fn a_module_that_does_not_parse_fixes_nothing() {
        let mut review = introducing(Vec::new());
        let kind = SkipKind::Unreadable;
        review.introduced.skipped.push(Skipped {
            file: "m/other.tf".into(),
            line: Some(1),
            reason: String::new(),
            kind,
        });
        let before = [
            stored(1, finding("m", "a", 5), Status::Open),
            stored(2, finding("n", "a", 5), Status::Open),
        ];
        let closed: Vec<_> = run(&before, &review, &[], false)
            .into_iter()
            .map(|change| change.finding.module)
            .collect();
        assert_eq!(closed, ["n"]);
    }

    #[test]
    fn follows_a_moved_module_but_not_a_copy() {
        let (old, review) = (
            finding("old", "a", 5),
            introducing(vec![finding("m", "a", 5)]),
        );
        let moved = run(
            &[stored(1, old.clone(), Status::Ignored)],
            &review,
            &[&old],
            false,
        );
        assert_eq!(turns(&moved), [(Status::Ignored, Vec::new())]);
        assert_eq!(moved[0].moved_from, Some(old.fingerprint));
        let copied = run(
            &[stored(1, finding("n", "a", 5), Status::Open)],
            &review,
            &[],
            false,
        );
        assert_eq!(
            turns(&copied),
            [
                (Status::Open, vec![Turn::Opened]),
                (Status::Fixed, vec![Turn::Fixed])
            ]
        );
    }

    #[test]
    fn older_findings_are_taken_in_on_request_and_then_followed() {
        let a = finding("m", "a", 5);
        let review = Review {
            older: vec![a.clone()],
            ..introducing(Vec::new())
        };
        assert!(run(&[], &review, &[], false).is_empty());
        assert!(run(&[], &review, &[], true)[0].older);
        assert!(
            run(
                &[StoredFinding {
                    older: true,
                    ..stored(1, a.clone(), Status::Open)
                }],
                &review,
                &[],
                false
            )
            .is_empty()
        );
        assert_eq!(
            turns(&run(&[stored(1, a, Status::Open)], &review, &[], false)),
            [(Status::Fixed, vec![Turn::Withdrawn])]
        );
    }
}
