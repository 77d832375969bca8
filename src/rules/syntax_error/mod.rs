//! A changed file that Terraform cannot parse.

use super::{Check, Rule};
use crate::finding::Severity;

pub static RULE: Rule = Rule {
    id: "syntax-error",
    summary: "A changed file that Terraform cannot parse",
    severity: Severity::Error,
    manual: include_str!("../../../docs/rules/syntax-error.md"),
    check: Check::ChangedFile,
};
