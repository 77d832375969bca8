//! Looks into the policy documents that a value is rendered from.

use rustc_hash::FxHashSet;

use crate::catalog::traits::Trait;
use crate::rules::Context;
use crate::terraform::terms::{Term, Value};

/// Visits the parts of a value, and those of the arguments of each policy document in it.
pub fn explore(cx: &Context, value: Value, mut visit: impl FnMut(Value, &Term)) {
    let (mut pending, mut seen) = (vec![value], FxHashSet::default());
    while let Some(value) = pending.pop() {
        cx.terms.explore(value, |part, term| {
            visit(part, term);
            if let Term::Instance(block, _) | Term::Instances(block) = *term {
                let block = cx.eval.node(block);
                if seen.insert(block) && cx.has_trait(block, Trait::PolicyDocument) {
                    pending.extend(
                        cx.program
                            .provider_arguments(block)
                            .iter()
                            .map(|argument| cx.eval.value(&argument.site)),
                    );
                }
            }
            true
        });
    }
}
