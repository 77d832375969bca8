//! The root's variables: their defaults, their validations, and values that make a condition hold.

use super::Evaluation;
use crate::terraform::module::Kind;
use crate::terraform::program::Node;
use crate::terraform::program::site::Site;
use crate::terraform::terms::{Condition, Term, Value, Witness};

/// The root's variables that a value depends on.
pub fn used_by(eval: &Evaluation, value: Value) -> Vec<Node> {
    let mut inputs = Vec::new();
    eval.terms.explore(value, |_, term| {
        if let Term::Input(variable) = term {
            inputs.push(eval.node(*variable));
        }
        true
    });
    inputs
}

/// A value when every input that has a default is left at it.
pub fn by_default(eval: &Evaluation, value: Value) -> Value {
    let work_out = || match *eval.terms.term(value) {
        Term::Input(variable) => eval.default_of(eval.node(variable)).unwrap_or(value),
        _ => eval.map_parts(value, &mut |part| by_default(eval, part)),
    };
    eval.answers
        .by_default
        .answer(value, &eval.nesting, work_out)
        .unwrap_or(value)
}

/// A way to make a condition hold that stays as near to the defaults as can be found. It holds
/// however the `uncontrolled` atoms fall.
pub fn witness(eval: &Evaluation, condition: Condition, uncontrolled: &[Value]) -> Option<Witness> {
    eval.terms.witness(condition, uncontrolled, |atom| {
        match eval.truth(by_default(eval, atom)) {
            Condition::ALWAYS => Some(true),
            Condition::NEVER => Some(false),
            _ => None,
        }
    })
}

/// When the inputs that a condition speaks of pass their `validation` blocks.
pub fn are_valid(eval: &Evaluation, condition: Condition) -> Condition {
    let program = eval.program;
    let mut checks = Vec::new();
    for input in used_by(eval, condition.as_value()) {
        // Another variable's validation may speak of this one too.
        let others = program
            .graph()
            .dependents(input)
            .filter(|other| program.declaration(*other).kind == Kind::Variable);
        for variable in [input].into_iter().chain(others) {
            for validation in program.declaration(variable).body().blocks_of("validation") {
                if let Some(check) = validation.body.value("condition") {
                    checks.push(eval.truth(eval.value(&Site::new(variable, check))));
                }
            }
        }
    }
    eval.terms.all(checks)
}
