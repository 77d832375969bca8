//! Runs the rules over a tree, proves fixes, applies settings, and compares head with base.
//!
//! All of it is synchronous and uses every core.

mod affected;
mod fixing;
pub mod ignores;
mod order;
mod placing;
mod proof;
mod review;
mod run;
#[cfg(test)]
pub mod testing;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

pub use affected::Cache;
pub use fixing::{Fixed, fix};
pub use order::{OrderGraph, OrderNode, graph};
pub use review::{Review, review};

use crate::finding::{Finding, Skipped};
use crate::settings::Settings;
use crate::terraform::loader::Shelf;
use crate::terraform::tree::{FileTree, ModuleFetcher};

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub settings: &'a Settings,
    /// Without one, remote modules are opaque unless `.terraform/modules` has them.
    pub fetcher: Option<&'a dyn ModuleFetcher>,
    pub cache: Option<&'a Cache>,
    /// Modules that are not done by then are skipped, and say so.
    pub deadline: Option<Instant>,
    /// Told the modules done and their total.
    pub progress: Option<&'a (dyn Fn(usize, usize) + Sync)>,
}

impl<'a> Options<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            fetcher: None,
            cache: None,
            deadline: None,
            progress: None,
        }
    }
}

/// Sorted by file and line.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Report {
    pub findings: Vec<Finding>,
    /// Silenced by a comment.
    pub ignored: Vec<Finding>,
    pub skipped: Vec<Skipped>,
    /// How many modules were analysed.
    pub modules: usize,
    /// The addresses that are declared in each module that has a finding, by its folder. They tell
    /// a renamed block from a mended one.
    pub declared: BTreeMap<String, BTreeSet<String>>,
}

/// Analyses every module of a tree.
pub fn check(tree: &dyn FileTree, options: Options) -> Report {
    run::on_large_stacks(|| {
        let shelf = Shelf::default();
        let analyser = run::Analyser::new(tree, &shelf, options);
        let mut outcome = analyser.run(&tree.module_folders(), None);
        proof::attach_fixes(&analyser, None, &mut outcome);
        let declared = analyser.declared(&outcome.found);
        let findings = outcome
            .found
            .into_iter()
            .map(|found| found.finding)
            .collect();
        Report {
            declared,
            ..Report::new(
                findings,
                outcome.skipped,
                outcome.roots.len(),
                tree,
                options.settings,
            )
        }
    })
}

impl Report {
    fn new(
        mut findings: Vec<Finding>,
        mut skipped: Vec<Skipped>,
        modules: usize,
        tree: &dyn FileTree,
        settings: &Settings,
    ) -> Self {
        findings.sort_by_cached_key(|f| {
            (
                f.place.file.clone(),
                f.place.line,
                f.place.column,
                f.rule.clone(),
                f.fingerprint.clone(),
            )
        });
        ignores::mark(&mut findings, tree, settings);
        let (ignored, findings) = findings
            .into_iter()
            .partition(|finding| finding.ignored.is_some());
        skipped.sort();
        skipped.dedup();
        Self {
            findings,
            ignored,
            skipped,
            modules,
            declared: BTreeMap::new(),
        }
    }
}
