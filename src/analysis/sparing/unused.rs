//! No apply meets a fault in a module that nobody runs.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::analyser::Analyser;
use crate::analysis::placing::Placed;
use crate::environments::Kind;
use crate::finding::{Finding, Severity};
use crate::rules::{Excuse, broken_contract, broken_reference};

/// `old` are the findings that the head has from the base.
pub fn excuse_in_unused_modules(
    base: &Analyser,
    head: &Analyser,
    old: &[Placed],
    new: &mut [Placed],
) {
    let stops_any_plan = |finding: &&Finding| {
        let rules = [broken_contract::RULE.id, broken_reference::RULE.id];
        finding.severity == Severity::Error && rules.contains(&&*finding.rule)
    };
    let broken = old.iter().map(|it| &it.finding).filter(stops_any_plan);
    let broken = BTreeSet::from_iter(broken.map(|it| &*it.module));
    let excuse_in = |folder: &str| {
        if !is_unused(head, folder) {
            None
        } else if broken.contains(folder) {
            Some(Excuse::Abandoned)
        } else if is_left_over(base, head, folder) {
            Some(Excuse::LeftOver)
        } else {
            None
        }
    };
    let mut by_module = BTreeMap::new();
    for placed in new.iter_mut().filter(|it| it.gets_a_comment()) {
        let folder = &placed.finding.module;
        let known = by_module.entry(folder.clone());
        if let Some(excuse) = *known.or_insert_with(|| excuse_in(folder)) {
            placed.excuse(head.options.settings, excuse);
        }
    }
}

fn is_unused(side: &Analyser, folder: &str) -> bool {
    let root = side.root(folder);
    root.is_some_and(|it| matches!(it.kind, Kind::Library | Kind::Example) && it.callers.is_empty())
}

/// Whether it stands among the repository's own modules, and was not used before the change either.
/// A new module may be about to get its caller, and one with a README may have callers elsewhere.
fn is_left_over(base: &Analyser, head: &Analyser, folder: &str) -> bool {
    let index = head.index();
    let is_deployed = |caller: &String| {
        let root = head.root(caller);
        root.is_some_and(|it| matches!(it.kind, Kind::Once | Kind::Many))
    };
    let mut callers = (index.siblings_of(folder)).flat_map(|it| index.callers_of(it));
    index.is_bare_module(folder)
        && base.index().is_bare_module(folder)
        && is_unused(base, folder)
        && callers.any(is_deployed)
}
