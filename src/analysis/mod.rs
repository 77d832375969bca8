//! Runs the rules over a tree, proves fixes, applies settings, and compares head with base.
//!
//! All of it is synchronous and uses every core.

pub mod ignores;
pub mod settings;

use std::collections::BTreeMap;
use std::time::Instant;

use crate::finding::{Finding, Skipped};
use crate::terraform::tree::{FileTree, ModuleFetcher};
use settings::Settings;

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
        Self { settings, fetcher: None, cache: None, deadline: None, progress: None }
    }
}

/// What a long-lived process keeps between reviews. It is bounded, and keyed by content.
#[derive(Default)]
pub struct Cache {}

/// Sorted by file and line.
#[derive(Clone, Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
    /// Silenced by a comment.
    pub ignored: Vec<Finding>,
    pub skipped: Vec<Skipped>,
    /// How many modules were analysed.
    pub modules: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Review {
    /// What head adds to base, and what was skipped in the modules that the change affects.
    pub introduced: Report,
    /// The findings that the affected modules had before, as they stand in head.
    pub older: Vec<Finding>,
    /// The folders of the changed modules and of their callers, in head.
    pub affected: Vec<String>,
}

/// Resources and data sources by address, with no edge that other edges imply.
#[derive(Clone, Debug, Default)]
pub struct OrderGraph {
    pub nodes: Vec<OrderNode>,
    /// Dependent, then prerequisite.
    pub edges: Vec<(String, String)>,
    /// Edges that findings ask for.
    pub missing: Vec<(String, String)>,
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug)]
pub struct OrderNode {
    pub address: String,
    pub file: String,
    pub lines: (u32, u32),
}

/// The result of applying every proved fix until none is left.
#[derive(Clone, Debug, Default)]
pub struct Fixed {
    /// The whole new content of each changed file.
    pub files: BTreeMap<String, Vec<u8>>,
    pub applied: Vec<Finding>,
    /// What is left afterwards.
    pub remaining: Report,
}

/// Analyses every module of a tree.
pub fn check(_tree: &dyn FileTree, _options: Options) -> Report {
    unimplemented!()
}

/// Analyses what a change can affect. Changes are told by content, and a moved folder is followed.
pub fn review(_base: &dyn FileTree, _head: &dyn FileTree, _options: Options) -> Review {
    unimplemented!()
}

/// Applies, in memory, the fixes of the wanted findings: of `check`, or with a base, of `review`.
pub fn fix(
    _base: Option<&dyn FileTree>,
    _head: &dyn FileTree,
    _options: Options,
    _wanted: &dyn Fn(&Finding) -> bool,
) -> Fixed {
    unimplemented!()
}

/// The order of the module in `folder`, or why it cannot be had.
pub fn graph(_tree: &dyn FileTree, _folder: &str, _options: Options) -> Result<OrderGraph, Vec<Skipped>> {
    unimplemented!()
}
