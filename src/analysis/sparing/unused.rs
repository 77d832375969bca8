//! No apply meets a fault in a module that nobody runs.

use std::collections::BTreeMap;

use super::without_ignored;
use crate::analysis::analyser::Analyser;
use crate::analysis::placing::Placed;
use crate::environments::Kind;
use crate::finding::Severity;
use crate::rules::{Excuse, broken_contract, broken_reference};
use crate::terraform::module;

/// `old` are the findings that the head has from the base.
pub fn excuse_in_unused_modules(
    base: &Analyser,
    head: &Analyser,
    old: &[Placed],
    new: &mut [Placed],
) {
    let stops_any_plan = |placed: &&Placed| {
        let rules = [broken_contract::RULE.id, broken_reference::RULE.id];
        placed.finding.severity == Severity::Error && rules.contains(&&*placed.finding.rule)
    };
    let is_broken = |folder: &str| {
        let own = old.iter().filter(|it| it.finding.module == folder);
        !without_ignored(head, own.filter(stops_any_plan)).is_empty()
    };
    let excuse_in = |folder: &str| {
        if !is_unused(head, folder) {
            None
        } else if is_broken(folder) {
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
        && !index
            .possible_roots()
            .any(|root| calls_by_url(head, root, folder))
}

/// A repository may call its own modules by its URL, to pin a version of them.
fn calls_by_url(side: &Analyser, caller: &str, folder: &str) -> bool {
    side.loader.module(caller).is_ok_and(|module| {
        let sources = module
            .of_kind(module::Kind::ModuleCall)
            .filter_map(|it| it.source());
        let mut paths = sources.filter_map(|source| source.split('?').next());
        paths.any(|path| path.ends_with(&format!("//{folder}")))
    })
}
