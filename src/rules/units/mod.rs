//! The faults of a Terragrunt unit, under `broken-contract` and `failing-expression`.
//!
//! Units that share a file, or a cycle, give drafts with one fingerprint.

mod cycles;
mod estate;
mod expressions;
mod folders;
mod outputs;
mod variables;

#[cfg(test)]
mod tests;

pub use estate::Estate;

use super::{FileDraft, Rule, broken_contract, failing_expression};
use crate::environments::Inputs;
use crate::environments::terragrunt::Unit;
use crate::terraform::tree::shown_folder;

/// `inputs` are those of the unit's environment, with all that may come from outside Terragrunt.
pub fn check(estate: &Estate, unit: &Unit, inputs: &Inputs) -> Vec<(&'static Rule, FileDraft)> {
    if unit.is_skipped || unit.is_template {
        return Vec::new();
    }
    let contracts = (folders::check(estate, unit).into_iter())
        .chain(outputs::check(estate, unit))
        .chain(cycles::check(estate, unit))
        .chain(variables::check(estate, unit, inputs))
        .map(|draft| (&broken_contract::RULE, draft));
    let failures = expressions::check(estate, unit).into_iter();
    let failures = failures.map(|draft| (&failing_expression::RULE, draft));
    let mut drafts: Vec<_> = contracts.chain(failures).collect();
    if drafts.is_empty() || estate.is_used_elsewhere(unit) {
        return Vec::new();
    }
    for (_, draft) in &mut drafts {
        draft.environments = vec![shown_folder(&unit.folder).to_owned()];
    }
    drafts
}
