//! One rule a file, with its manual page and its fixtures beside it.

use crate::finding::Severity;

pub struct Rule {
    pub id: &'static str,
    pub summary: &'static str,
    /// The worst that it reports by default.
    pub severity: Severity,
    /// Markdown, starting with `# id`.
    pub manual: &'static str,
}

pub static RULES: &[&Rule] = &[];

pub fn find(id: &str) -> Option<&'static Rule> {
    RULES.iter().copied().find(|rule| rule.id == id)
}
