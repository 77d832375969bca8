//! The base is analysed only as far as it could show one of the head's findings.

use std::collections::{BTreeMap, BTreeSet};

use super::analyser::Analyser;
use super::placing::Placed;
use super::run::{HalfRun, Run};
use crate::rules::{Check, RULES, Rule};

/// With more roots than this, the head's own run keeps every core busy.
const MAX_ROOTS_BEGUN_EARLY: usize = 4;

pub struct BaseRun {
    /// The roots that could show one of the head's findings.
    pub roots: Vec<String>,
    /// Those that could be analysed, with their units' sources. They are sorted.
    pub folders: Vec<String>,
    pub placed: Vec<Placed>,
}

/// What the base is asked about.
struct Scope {
    roots: Vec<String>,
    rules: BTreeSet<String>,
}

/// Finishes the head's run, and analyses the base for what that finds. `moves` are the folders that
/// the change moves.
pub fn beside(begun: HalfRun, base: &Analyser, moves: &BTreeMap<String, String>) -> (Run, BaseRun) {
    // The rehearsals mostly add nothing that the first half of the base's run has to look for.
    let guess = Scope::of(&begun.run, moves);
    let wanted_by_guess = |rule: &Rule| guess.wants(rule);
    let is_small = (1..=MAX_ROOTS_BEGUN_EARLY).contains(&guess.roots.len());
    // How deep the base's programs are loaded hangs on this, so it comes before the rehearsals.
    let folders = is_small.then(|| base.prepared(&guess.roots));
    let begin_early = || folders.map(|it| (base.begin(&wanted_by_guess, &it, None), it));
    let (head, early) = rayon::join(|| begun.finish(), begin_early);

    let scope = Scope::of(&head, moves);
    let is_wanted = |rule: &Rule| scope.wants(rule);
    let (half, folders) = match early.filter(|_| scope.begins_like(&guess)) {
        Some((half, folders)) => (half.going_on_with(&is_wanted), folders),
        None => {
            let folders = base.prepared(&scope.roots);
            (base.begin(&is_wanted, &folders, None), folders)
        }
    };
    let placed = half.finish().placed;
    let roots = scope.roots;
    (
        head,
        BaseRun {
            roots,
            folders,
            placed,
        },
    )
}

impl Scope {
    fn of(head: &Run, moves: &BTreeMap<String, String>) -> Self {
        // A new call of an unchanged module shows that module's old faults, so it is asked about too.
        let with_findings: BTreeSet<&String> = (head.placed.iter())
            .flat_map(|placed| [&placed.root, &placed.finding.module])
            .collect();
        let mut roots = with_findings.clone();
        for (folder, root) in &head.roots {
            let mut inner = root.folders.iter();
            if !root.fingerprints.is_empty() || inner.any(|inner| with_findings.contains(inner)) {
                roots.insert(folder);
            }
        }
        let moved = moves.iter().filter(|(_, to)| roots.contains(to));
        roots.extend(moved.map(|(from, _)| from).collect::<Vec<_>>());
        Self {
            roots: roots.into_iter().cloned().collect(),
            rules: head
                .placed
                .iter()
                .map(|it| it.finding.rule.clone())
                .collect(),
        }
    }

    /// The rules about expressions speak for one another, and tell whether the base could run.
    fn wants(&self, rule: &Rule) -> bool {
        self.rules.contains(rule.id) || rule.is_about_an_expression()
    }

    /// Whether the first half of a run is the same for both.
    fn begins_like(&self, other: &Self) -> bool {
        let is_early =
            |rule: &&&Rule| matches!(rule.check, Check::Program(_) | Check::Declarations(_));
        let mut early = RULES.iter().filter(is_early);
        self.roots == other.roots && early.all(|rule| self.wants(rule) == other.wants(rule))
    }
}
