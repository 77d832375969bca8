//! Within a module: a name that is not declared, or a block that is declared twice.

use super::{Check, Rule};
use crate::finding::Severity;

pub static RULE: Rule = Rule {
    id: "broken-reference",
    summary: "A name that is not declared, or a block that is declared twice",
    severity: Severity::Error,
    manual: include_str!("../../../docs/rules/broken-reference.md"),
    check: Check::Environment,
};
