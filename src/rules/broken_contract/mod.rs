//! What one module or root expects of another, and does not get.

use super::{Check, Rule};
use crate::finding::Severity;

pub static RULE: Rule = Rule {
    id: "broken-contract",
    summary: "Between modules or roots: an input that is unknown, missing or mistyped, or an output that is gone",
    severity: Severity::Error,
    manual: include_str!("../../../docs/rules/broken-contract.md"),
    check: Check::Environment,
};
