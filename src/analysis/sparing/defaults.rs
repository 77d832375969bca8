//! An input whose default fails, and which every caller sets, is a required input in all but name.

use std::collections::BTreeSet;

use crate::analysis::analyser::Analyser;
use crate::environments::Kind;
use crate::terraform::module::Declaration;

/// Whether the repository calls a module, and each call overrides one of its failing defaults.
/// `defaults` are folders with the names of their variables.
pub fn all_callers_override(
    base: &Analyser,
    head: &Analyser,
    folder: &str,
    defaults: &BTreeSet<(String, String)>,
) -> bool {
    let own = defaults.iter().filter(|(root, _)| root == folder);
    let overrides = |call: &Declaration| {
        let mut names = own.clone().map(|(_, name)| name);
        names.any(|name| call.body().value(name).is_some())
    };
    let tree = head.loader.tree;
    let always_overrides = |caller: &String| {
        head.loader.module(caller).is_ok_and(|module| {
            let is_its_call = |call: &&Declaration| {
                let called = module.folder_called_by(call);
                called.is_some_and(|it| tree.real_path(&it) == tree.real_path(folder))
            };
            let mut calls = module.declarations.iter().filter(is_its_call).peekable();
            calls.peek().is_some() && calls.all(overrides)
        })
    };
    // Examples set most inputs, so they do not show that nobody relies on an older default.
    let old = base.loader.module(folder).ok();
    let is_new = |name| {
        old.as_ref()
            .is_none_or(|it| it.find_parts(&["var", name]).is_none())
    };
    let is_real = |caller: &String| head.root(caller).is_some_and(|it| it.kind != Kind::Example);
    head.root(folder).is_some_and(|root| {
        !root.callers.is_empty()
            && root.callers.iter().all(always_overrides)
            && (own.clone().all(|(_, name)| is_new(name)) || root.callers.iter().any(is_real))
    })
}
