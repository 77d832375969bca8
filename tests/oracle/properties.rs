//! What must not change a finding.

use fastrand::Rng;

use crate::faults::{computed_repetition, optional_index};
use crate::seeds;
use crate::webs::web;
use crate::workspace::{Files, Workspace};

/// One configuration of each kind, each in a folder of its own.
fn mixture(seed: u64, prefix: &str) -> Files {
    let kinds = [
        ("web", web(seed, prefix)),
        ("index", optional_index(seed, prefix)),
        ("count", computed_repetition(seed, prefix)),
    ];
    let moved = kinds.map(|(kind, files)| {
        files
            .into_iter()
            .map(move |(path, blocks)| (format!("{kind}/{path}"), blocks))
    });
    moved.into_iter().flatten().collect()
}

/// The rule, the severity, whether there is a fix, and the fingerprint.
fn summary(workspace: &Workspace) -> Vec<(String, String, bool, String)> {
    let mut found: Vec<_> = workspace
        .findings()
        .into_iter()
        .map(|f| (f.rule, f.severity, f.fixable, f.fingerprint))
        .collect();
    found.sort();
    found
}

fn changes_no_finding(change: impl Fn(&mut Rng, Files) -> Workspace) {
    let mut findings = 0;
    for seed in seeds(20) {
        let original = Workspace::new(&mixture(seed, "n"));
        let changed = change(&mut Rng::with_seed(seed), mixture(seed, "n"));
        let expected = summary(&original);
        assert_eq!(
            summary(&changed),
            expected,
            "seed {seed}\n{}\nbecame\n{}",
            original.text(),
            changed.text()
        );
        findings += expected.len();
    }
    assert!(
        findings >= 15,
        "too few findings to show anything: {findings}"
    );
}

#[test]
fn reordering_blocks_changes_no_finding() {
    changes_no_finding(|rng, mut files| {
        files.values_mut().for_each(|blocks| rng.shuffle(blocks));
        Workspace::new(&files)
    });
}

#[test]
fn splitting_files_changes_no_finding() {
    changes_no_finding(|rng, files| {
        let mut split = Files::new();
        for (path, blocks) in files {
            for block in blocks {
                split
                    .entry(path.replace("main", &format!("part{}", rng.u8(..4))))
                    .or_default()
                    .push(block);
            }
        }
        Workspace::new(&split)
    });
}

#[test]
fn terraform_fmt_changes_no_finding() {
    changes_no_finding(|_, files| {
        let workspace = Workspace::new(&files);
        assert_ne!(
            workspace.terraform(&["fmt", "-recursive"]),
            "",
            "there was nothing to format"
        );
        workspace
    });
}

#[test]
fn renaming_changes_only_fingerprints() {
    for seed in seeds(20) {
        let [original, renamed] =
            ["n", "Other-name_"].map(|prefix| Workspace::new(&mixture(seed, prefix)));
        let kinds = |workspace| {
            summary(workspace)
                .into_iter()
                .map(|(a, b, c, _)| (a, b, c))
                .collect::<Vec<_>>()
        };
        assert_eq!(
            kinds(&renamed),
            kinds(&original),
            "seed {seed}\n{}",
            original.text()
        );
    }
}

#[test]
fn fixing_twice_equals_fixing_once() {
    let mut changed = 0;
    for seed in seeds(20) {
        let workspace = Workspace::new(&mixture(seed, "n"));
        let original = workspace.text();
        workspace.fix();
        let once = workspace.text();
        workspace.fix();
        assert_eq!(workspace.text(), once, "seed {seed}\n{original}");
        changed += usize::from(once != original);
    }
    assert!(
        changed >= 5,
        "too few were fixed to show anything: {changed}"
    );
}
