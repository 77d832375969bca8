//! An expression that fails for the inputs of a real environment.

use super::{Check, Rule};
use crate::finding::Severity;

pub static RULE: Rule = Rule {
    id: "failing-expression",
    summary: "An expression that fails for the inputs of a real environment",
    severity: Severity::Error,
    manual: include_str!("../../../docs/rules/failing-expression.md"),
    check: Check::Environment,
};
