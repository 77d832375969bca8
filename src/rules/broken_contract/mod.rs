//! What one module or root expects of another, and does not get. Here are the faults of a module
//! call that need no values. The others are found where environments are worked out.

mod call;
pub mod environments;
mod inputs;
mod outputs;
mod providers;
mod sources;
#[cfg(test)]
mod tests;

use call::Call;

use super::{Check, Context, FileDraft, Rule, Surroundings};
use crate::finding::Severity;
use crate::terraform::program::ModuleInstance;

pub static RULE: Rule = Rule {
    id: "broken-contract",
    summary: "Between modules or roots: an input that is unknown, missing or mistyped, or an output that is gone",
    severity: Severity::Error,
    manual: include_str!("../../../docs/rules/broken-contract.md"),
    check: Check::Declarations(check),
};

fn check(cx: &Context, around: &Surroundings) -> Vec<FileDraft> {
    let mut drafts = sources::check(cx.program, around);
    for node in cx.program.nodes_in(ModuleInstance::ROOT) {
        if let Some(call) = Call::of(cx.program, node, around) {
            drafts.extend(inputs::check(&call));
            drafts.extend(providers::check(&call));
        }
    }
    drafts.extend(outputs::check(cx, around));
    drafts
}
