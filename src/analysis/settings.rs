//! `.firstapply.toml`.

use crate::finding::Severity;
use crate::terraform::Dialect;

#[derive(Clone, Default)]
pub struct Settings {
    /// None chooses by the files of each module.
    pub dialect: Option<Dialect>,
}

impl Settings {
    pub fn excludes(&self, _path: &str) -> bool {
        false
    }

    /// The severity of a rule's finding, or None where the rule is off.
    pub fn severity(&self, _rule: &str, default: Severity) -> Option<Severity> {
        Some(default)
    }

    pub fn is_on(&self, rule: &str) -> bool {
        self.severity(rule, Severity::Note).is_some()
    }
}
