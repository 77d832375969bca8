//! Which atoms may follow from one another in ways that the solver cannot see.
//!
//! To the solver, `var.enabled` and `module.label.enabled` are independent, though the module
//! probably just hands the flag on. A rule must not claim a failure that needs one of them true and
//! the other false, so it passes such atoms to `inputs::witness` as uncontrolled.

use smallvec::SmallVec;

use super::{Evaluation, functions, inputs};
use crate::terraform::syntax::Operator;
use crate::terraform::terms::{Condition, Function, Opaque, Term, Terms, Value};

/// The atoms that only one of two conditions has, and that may follow from an atom of the other.
pub fn correlated_atoms(eval: &Evaluation, one: Condition, other: Condition) -> Vec<Value> {
    let [one, other] = [one, other].map(|condition| describe_atoms(eval.terms, condition));
    let mut correlated = Vec::new();
    for (ours, theirs) in [(&one, &other), (&other, &one)] {
        for atom in ours {
            let is_shared = theirs.iter().any(|their| their.value == atom.value);
            if !is_shared && theirs.iter().any(|their| atom.may_correlate_with(their)) {
                correlated.push(atom.value);
            }
        }
    }
    correlated
}

/// The atoms that always fall one way, though we cannot work out which: they test a file's content,
/// or a constant that is made with a function that we do not compute.
pub fn fixed_atoms(eval: &Evaluation, condition: Condition) -> Vec<Value> {
    let terms = eval.terms;
    let is_fixed = |atom: &Atom| {
        if atom.reads_file {
            !atom
                .inputs
                .iter()
                .any(|input| is_workspace(terms, input.base))
        } else {
            atom.inputs.is_empty() && !terms.may_wait_for_apply(atom.value)
        }
    };
    describe_atoms(terms, condition)
        .into_iter()
        .filter(is_fixed)
        .map(|atom| atom.value)
        .collect()
}

/// Whether two conditions hold together for some input, however their correlated atoms fall.
pub fn surely_meet(eval: &Evaluation, one: Condition, other: Condition) -> bool {
    let terms = eval.terms;
    inputs::witness(
        eval,
        terms.and(one, other),
        &correlated_atoms(eval, one, other),
    )
    .is_some()
        || (terms.can_hold(one) && terms.implies(one, other))
}

/// A value and literal keys into it, such as `var.network.dns`.
#[derive(PartialEq)]
struct InputPart {
    base: Value,
    keys: SmallVec<[Value; 4]>,
}

impl InputPart {
    /// Whether one of the two lies within the other.
    fn overlaps(&self, other: &InputPart) -> bool {
        self.base == other.base
            && self
                .keys
                .iter()
                .zip(&other.keys)
                .all(|(ours, theirs)| ours == theirs)
    }
}

/// What an atom looks at.
struct Atom {
    value: Value,
    is_equality: bool,
    /// Set if it plainly tests one thing that a caller sets, as `var.a.b != null` does.
    tested_input: Option<InputPart>,
    /// The inputs, or parts of them, that it is computed from.
    inputs: Vec<InputPart>,
    /// It reads something that we cannot see into, and that may follow from any input.
    is_opaque: bool,
    reads_file: bool,
}

impl Atom {
    fn may_correlate_with(&self, other: &Atom) -> bool {
        if self.is_opaque || other.is_opaque {
            return true;
        }
        match (&self.tested_input, &other.tested_input) {
            // `var.a != null` and `length(var.a) > 0` go together. Of `var.a == "x"` and
            // `var.a == "y"`, the solver knows by itself that only one can hold.
            (Some(ours), Some(theirs)) if ours == theirs => {
                !(self.is_equality && other.is_equality)
            }
            // `var.a.on` needs `length(var.a) > 0`, but has nothing to do with `var.a.debug`.
            (Some(ours), Some(theirs)) if ours.base == theirs.base => {
                ours.overlaps(theirs) && !self.is_equality && !other.is_equality
            }
            // `lower(var.a) == "x"` may follow from any other test of `var.a`.
            _ => self
                .inputs
                .iter()
                .any(|ours| other.inputs.iter().any(|theirs| ours.overlaps(theirs))),
        }
    }
}

fn describe_atoms(terms: &Terms, condition: Condition) -> Vec<Atom> {
    terms
        .atoms(condition)
        .into_iter()
        .map(|atom| describe(terms, atom))
        .collect()
}

fn describe(terms: &Terms, value: Value) -> Atom {
    let (mut inputs, mut is_opaque, mut reads_file) = (Vec::new(), false, false);
    terms.explore(value, |part, term| {
        let (base, mut keys) = terms.split_keys(part);
        if is_input(terms, base) || is_workspace(terms, base) {
            keys.truncate(
                keys.iter()
                    .take_while(|key| terms.is_literal(**key))
                    .count(),
            );
            inputs.push(InputPart { base, keys });
            return false;
        }
        match term {
            Term::Call(function, _) => reads_file |= functions::row(function).reads_file,
            Term::Opaque(Opaque::PathObject) => {}
            Term::Instance(..) | Term::Instances(_) | Term::Failure(_) | Term::Opaque(_) => {
                is_opaque = true
            }
            _ => {}
        }
        true
    });

    let tested_input = tested_input(terms, value);
    // The caller has the last word on such an input, whatever its default is made of.
    let is_plain_test = tested_input.is_some();
    Atom {
        value,
        is_equality: matches!(*terms.term(value), Term::Binary(Operator::Eq, ..)),
        tested_input,
        inputs,
        is_opaque: !is_plain_test && (is_opaque || reads_file),
        reads_file: !is_plain_test && reads_file,
    }
}

fn tested_input(terms: &Terms, atom: Value) -> Option<InputPart> {
    let tested = match *terms.term(atom) {
        Term::Binary(Operator::Eq, tested, literal) if terms.is_literal(literal) => tested,
        _ => terms.tested_by(atom),
    };
    let (base, keys) = terms.split_keys(tested);
    let is_set_by_caller = match terms.term(base) {
        Term::Input(_) => true,
        // `merge(local.defaults, var.settings).enabled` is set by the caller too.
        Term::Call(Function::Merge, maps) if !keys.is_empty() => maps
            .last()
            .is_some_and(|last| is_input(terms, terms.split_keys(*last).0)),
        _ => false,
    };
    (is_set_by_caller && keys.iter().all(|key| terms.is_literal(*key)))
        .then_some(InputPart { base, keys })
}

fn is_input(terms: &Terms, value: Value) -> bool {
    matches!(*terms.term(value), Term::Input(_))
}

fn is_workspace(terms: &Terms, value: Value) -> bool {
    *terms.term(value) == Term::Opaque(Opaque::TerraformObject)
}
