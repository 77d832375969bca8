use super::changes::changes;
use super::seen::Seen;
use crate::analysis::{Report, Review};
use crate::bot::samples::{finding, stored};
use crate::finding::{Finding, Severity, SkipKind, Skipped};
use crate::settings::Settings;
use crate::store::{Change, Ignore, Status, StoredFinding, Turn};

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
    let seen = Seen::new("c", review, &folders, &settings, false);
    changes(before, &seen, &ignores, with_older)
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
fn an_ignored_finding_that_joins_another_stays_ignored_until_it_is_mended() {
    let (alone, member) = (finding("m", "a", 5), finding("m", "b", 50));
    let joined = Finding {
        member_fingerprints: vec![member.fingerprint.clone()],
        ..alone.clone()
    };
    let before = [
        stored(1, joined.clone(), Status::Open),
        stored(2, member.clone(), Status::Ignored),
    ];
    assert!(run(&before, &introducing(vec![joined]), &[&member], false).is_empty());
    let mended = run(&before, &introducing(vec![alone]), &[&member], false);
    assert_eq!(
        turns(&mended),
        [(Status::Open, vec![]), (Status::Fixed, vec![Turn::Fixed])]
    );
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

#[test]
fn a_deleted_module_withdraws_its_findings() {
    let before = [stored(1, finding("gone", "a", 5), Status::Open)];
    assert_eq!(
        turns(&run(&before, &introducing(Vec::new()), &[], false)),
        [(Status::Fixed, vec![Turn::Withdrawn])]
    );
}

#[test]
fn follows_a_renamed_block_but_not_a_new_one_beside_a_mended_one() {
    let quoting = |name: &str, line: &str| {
        let mut finding = finding("m", name, 5);
        finding.place.excerpt = vec![line.to_owned()];
        finding
    };
    let after = |line: &str, blocks: &[&str]| {
        let mut review = introducing(vec![quoting("b", line)]);
        let addresses = blocks.iter().map(|name| format!("terraform_data.{name}"));
        review
            .introduced
            .declared
            .insert("m".into(), addresses.collect());
        let before = quoting("a", "input = terraform_data.a[0].all");
        turns(&run(
            &[stored(1, before, Status::Open)],
            &review,
            &[],
            false,
        ))
    };
    let opened = (Status::Open, vec![Turn::Opened]);
    assert_eq!(
        after("input  = terraform_data.b[0].all", &["b"]),
        [(Status::Open, Vec::new())]
    );
    assert_eq!(
        after("input = terraform_data.b[0].all", &["a", "b"]),
        [opened.clone(), (Status::Fixed, vec![Turn::Fixed])]
    );
    assert_eq!(
        after("input = terraform_data.b[1].id", &["b"]),
        [opened, (Status::Fixed, vec![Turn::Withdrawn])],
        "it may have been renamed and edited at once, so nobody is credited with a fix"
    );
}

#[test]
fn follows_more_renames_at_once_than_one_finding_is_compared_with() {
    let named =
        |prefix: &'static str| (0..500).map(move |n| finding("m", &format!("{prefix}{n}"), 5));
    let before: Vec<_> = named("old")
        .map(|old| stored(1, old, Status::Open))
        .collect();
    let mut review = introducing(named("new").collect());
    let declared = &mut review.introduced.declared;
    declared.insert("m".into(), Default::default());

    let changes = run(&before, &review, &[], false);
    let followed = changes.into_iter().map(|change| change.moved_from);
    assert!(followed.eq(named("old").map(|old| Some(old.fingerprint))));
}

fn about(rule: &str, module: &str, address: &str) -> Finding {
    Finding {
        rule: rule.into(),
        fingerprint: format!("{rule} {module} {address}"),
        addresses: vec![address.into()],
        ..finding(module, "a", 5)
    }
}

/// How `old` ends, and for what reason, in a review that has only `new`.
fn end_of(old: &Finding, new: Finding) -> (Turn, Option<String>) {
    let before = [stored(1, old.clone(), Status::Open)];
    let mut changes = run(&before, &introducing(vec![new]), &[], false);
    let event = changes.pop().unwrap().history.remove(0);
    (event.kind, event.reason)
}

#[test]
fn an_object_that_another_rule_on_the_plan_reports_is_not_mended() {
    let old = about("missing-moved", "m", "module.a");
    for address in ["module.a", "module.a.x.y", "module.a[0].x.y"] {
        let note = Finding {
            severity: Severity::Note,
            ..about("destroys-data", "m", address)
        };
        let named = Some("destroys-data".to_owned());
        assert_eq!(end_of(&old, note), (Turn::Withdrawn, named), "{address}");
    }
}

#[test]
fn another_object_or_another_kind_of_fault_does_not_spoil_a_fix() {
    let old = about("missing-moved", "m", "module.a");
    for new in [
        about("destroys-data", "m", "module.ab.x.y"),
        about("destroys-data", "n", "module.a"),
        about("missing-dependency", "m", "module.a"),
    ] {
        assert_eq!(end_of(&old, new), (Turn::Fixed, None));
    }
    let unordered = about("missing-dependency", "m", "module.a");
    assert_eq!(end_of(&unordered, old), (Turn::Fixed, None));
}
