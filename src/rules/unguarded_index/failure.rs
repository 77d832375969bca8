//! Looks for inputs that make an index fail, and judges how likely anybody is to give them.

use crate::finding::Severity;
use crate::rules::support::Context;
use crate::terraform::config::Node;
use crate::terraform::site::Site;
use crate::terraform::solver::Witness;
use crate::terraform::syntax::Operator;
use crate::terraform::term::{Term, Value};

/// When a block's flags are on. A bare number is taken to be above zero, and so is a length, unless its list is empty by
/// default.
fn switched_on(cx: &Context, repeats: Value, position: u64, depth: u8) -> Value {
    let Some(depth) = depth.checked_sub(1) else {
        return Value::TRUE;
    };
    match &*cx.term(repeats) {
        Term::Conditional(test, then, otherwise) => cx.truth(cx.conditional(
            *test,
            switched_on(cx, *then, position, depth),
            switched_on(cx, *otherwise, position, depth),
        )),
        Term::Call(name, only) if matches!(&**name, "length" | "toset") && only.len() == 1 => {
            switched_on(cx, only[0], position, depth)
        }
        Term::Instances(node) => cx.repeats(*node).map_or(Value::TRUE, |repeats| {
            switched_on(cx, repeats, position, depth)
        }),
        Term::For(each) if !cx.varies_with(each.filter, each.variable) => cx.truth(each.filter),
        Term::Number(_) | Term::String(_) => Value::of(
            cx.as_position(repeats)
                .is_none_or(|count| count as u64 > position),
        ),
        Term::Tuple(_) | Term::Object(_) => cx.non_empty(repeats),
        Term::Input(variable)
            if cx.default_of(*variable).is_some_and(|default| {
                cx.literal_entries(default)
                    .is_some_and(|all| all.is_empty())
            }) =>
        {
            cx.non_empty(repeats)
        }
        _ => Value::TRUE,
    }
}

/// Inputs for which the site is evaluated and the target has no instance.
pub fn failure(
    cx: &Context,
    site: &Site,
    target: Node,
    position: u64,
) -> Option<(Witness, Severity)> {
    let present = switched_on(cx, cx.repeats(target)?, position, 6);
    let preconditions = ["precondition.condition", "lifecycle.precondition.condition"]
        .map(|path| cx.arguments(site.node, path));
    let checked = preconditions
        .iter()
        .flatten()
        .filter(|check| !check.expr.span.contains(site.expr.span));
    let evaluated = cx.and(
        cx.when(site),
        cx.all(checked.map(|check| cx.truth(cx.value(check)))),
    );
    if cx.implies(evaluated, present) {
        return None;
    }
    let guard = cx.and(evaluated, cx.validated(cx.and(evaluated, present)));
    let fails = cx.and(guard, cx.not(present));
    let witness = cx.witness(
        fails,
        &[cx.tied_atoms(guard, present), cx.fixed_atoms(fails)].concat(),
    )?;
    let flags = cx.atoms(present);
    let changes = || {
        witness
            .outcomes
            .iter()
            .filter(|outcome| outcome.is_default == Some(false))
    };
    // Two features switched on against each other are a combination that nobody uses.
    if witness.changes() > 2 || changes().filter(|change| change.holds).count() > 1 {
        return None;
    }
    // One feature switched on without another that it builds on is the caller's mistake, if a poorly reported one.
    let lacks_prerequisite = changes().any(|change| !flags.contains(&change.atom));
    let takes_odd_element = witness
        .outcomes
        .iter()
        .any(|outcome| !cx.free_keys(outcome.atom).is_empty());
    match (lacks_prerequisite, witness.changes()) {
        (true, 1) => Some((witness, Severity::Note)),
        (true, _) => None,
        (false, _) if leaves_enumeration(cx, &witness) || takes_odd_element => {
            Some((witness, Severity::Note))
        }
        (false, _) => Some((witness, Severity::Error)),
    }
}

/// Whether it takes a value that is none of the several that the code compares it with.
fn leaves_enumeration(cx: &Context, witness: &Witness) -> bool {
    let unequal = witness
        .outcomes
        .iter()
        .filter(|outcome| !outcome.holds)
        .filter_map(|outcome| match *cx.term(outcome.atom) {
            Term::Binary(Operator::Eq, subject, literal)
                if cx.as_text(literal).is_some_and(|text| !text.is_empty()) =>
            {
                Some(subject)
            }
            _ => None,
        });
    let subjects: Vec<Value> = unequal.collect();
    let is_input = |subject: &Value| !cx.inputs_in(*subject).is_empty();
    subjects
        .iter()
        .enumerate()
        .any(|(at, subject)| is_input(subject) && subjects[..at].contains(subject))
}
