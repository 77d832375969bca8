//! An input whose default fails, and which every caller sets, is a required input in all but name.

use std::collections::BTreeSet;

use crate::analysis::analyser::Analyser;
use crate::terraform::module::{Declaration, is_local_source};
use crate::terraform::tree::join;

/// Whether the repository calls a module, and each call overrides one of its failing defaults.
/// `defaults` are folders with the names of their variables.
pub fn all_callers_override(
    head: &Analyser,
    folder: &str,
    defaults: &BTreeSet<(String, String)>,
) -> bool {
    let own = defaults.iter().filter(|(root, _)| root == folder);
    let overrides = |call: &Declaration| {
        let mut names = own.clone().map(|(_, name)| name);
        names.any(|name| call.body().value(name).is_some())
    };
    let always_overrides = |caller: &String| {
        let is_its_call = |call: &&Declaration| {
            call.source()
                .is_some_and(|it| is_local_source(it) && join(caller, it) == folder)
        };
        head.loader.module(caller).is_ok_and(|module| {
            let mut calls = module.declarations.iter().filter(is_its_call).peekable();
            calls.peek().is_some() && calls.all(overrides)
        })
    };
    let root = head.root(folder);
    root.is_some_and(|it| !it.callers.is_empty() && it.callers.iter().all(always_overrides))
}
