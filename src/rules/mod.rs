//! One rule a file, with its manual page. Its fixtures are in `fixtures/`, under its id.

mod deferred_data_source;
mod emulated_depends_on;
mod hidden_dependency;
mod missing_dependency;
mod module_order;
mod nested_splat;
mod redundant_depends_on;
mod unguarded_index;
mod unknown_provider_config;

mod alignment;
mod deferral;
pub mod support;

use support::{Context, Draft};

use crate::finding::Severity;

pub struct Rule {
    pub id: &'static str,
    pub summary: &'static str,
    /// The worst that it reports by default.
    pub severity: Severity,
    /// Markdown, starting with `# id`.
    pub manual: &'static str,
    pub check: Check,
}

pub enum Check {
    /// Runs once for each module as the root of a configuration.
    Configuration(fn(&Context) -> Vec<Draft>),
    /// Runs in a review, on a root as it was and as it is. Its drafts speak of the latter.
    Change(fn(&Context, &Context) -> Vec<Draft>),
}

pub static RULES: &[&Rule] = &[
    &missing_dependency::RULE,
    &hidden_dependency::RULE,
    &emulated_depends_on::RULE,
    &deferred_data_source::RULE,
    &redundant_depends_on::RULE,
    &unknown_provider_config::RULE,
    &nested_splat::RULE,
    &unguarded_index::RULE,
];

pub fn find(id: &str) -> Option<&'static Rule> {
    RULES.iter().copied().find(|rule| rule.id == id)
}
