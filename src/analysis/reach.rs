//! What a file or a module can affect, for callers that have no change to analyse.

use std::collections::{BTreeMap, BTreeSet};

use super::analyser::Analyser;
use super::containment::on_large_stacks;
use super::{Options, readers};
use crate::terraform::loader::ParseCache;
use crate::terraform::tree::FileTree;

/// Whether some module or unit reads one of these files, which are not Terraform's own.
pub fn reads_any(tree: &dyn FileTree, options: Options, paths: &[&String]) -> bool {
    on_large_stacks(|| {
        let parsed = ParseCache::default();
        let analyser = Analyser::new(tree, &parsed, options);
        !readers::of_files(&analyser, &analyser, paths, &BTreeSet::new()).is_empty()
    })
}

/// For each module, the folders whose analysis can show a fault in it: its own, and those of all
/// modules and units that use it.
pub fn users_of(
    tree: &dyn FileTree,
    options: Options,
    modules: BTreeSet<String>,
) -> BTreeMap<String, BTreeSet<String>> {
    on_large_stacks(|| {
        let parsed = ParseCache::default();
        let analyser = Analyser::new(tree, &parsed, options);
        let with_users = |module: String| (module.clone(), analyser.with_users([module]));
        modules.into_iter().map(with_users).collect()
    })
}
