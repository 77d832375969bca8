//! Which tests may be tied together out of sight, so that no claim should rest on setting them apart.

use super::Context;
use crate::terraform::site::Site;
use crate::terraform::syntax::Operator;
use crate::terraform::term::{Term, Value};

/// What an atom looks at.
struct Subject {
    atom: Value,
    /// Set where the atom plainly tests one setting, such as `var.a.b != null`.
    setting: Option<(Value, Vec<Value>)>,
    /// The inputs, or paths into them, that it is computed from.
    inputs: Vec<(Value, Vec<Value>)>,
    /// It reads something that we cannot see into, which may follow from any input.
    is_opaque: bool,
    reads_file: bool,
}

fn overlap(a: &(Value, Vec<Value>), b: &(Value, Vec<Value>)) -> bool {
    a.0 == b.0 && a.1.iter().zip(&b.1).all(|(a, b)| a == b)
}

impl Context<'_> {
    /// The atoms that only one of two conditions has, and that may follow from an atom of the other.
    pub fn tied_atoms(&self, one: Value, other: Value) -> Vec<Value> {
        let [one, other] = [one, other].map(|side| {
            self.atoms(side)
                .into_iter()
                .map(|atom| self.subject(atom))
                .collect::<Vec<_>>()
        });
        let mut tied = Vec::new();
        for (own, theirs) in [(&one, &other), (&other, &one)] {
            let alone = own
                .iter()
                .filter(|a| theirs.iter().all(|b| a.atom != b.atom));
            tied.extend(
                alone
                    .filter(|a| theirs.iter().any(|b| self.may_be_tied(a, b)))
                    .map(|a| a.atom),
            );
        }
        tied
    }

    /// The atoms that no input decides and no module hides: they are fixed, but not in a way that we can work out.
    pub fn fixed_atoms(&self, condition: Value) -> Vec<Value> {
        let is_fixed = |atom: &Value| {
            let Subject {
                inputs, reads_file, ..
            } = self.subject(*atom);
            let varies_by_workspace = inputs
                .iter()
                .any(|(base, _)| *base == self.opaque_value("terraform"));
            if reads_file {
                !varies_by_workspace
            } else {
                inputs.is_empty() && !self.mentions_block(*atom)
            }
        };
        self.atoms(condition).into_iter().filter(is_fixed).collect()
    }

    /// Whether two conditions hold together for some input, however the atoms that may be tied fall.
    pub fn surely_meet(&self, one: Value, other: Value) -> bool {
        self.witness(self.and(one, other), &self.tied_atoms(one, other))
            .is_some()
            || self.can_hold(one) && self.implies(one, other)
    }

    /// What the `validation` blocks of the inputs in a condition demand.
    pub fn validated(&self, condition: Value) -> Value {
        let inputs = self.inputs_in(condition);
        let of_several = |input| {
            self.dependents(input)
                .filter(move |other| self.item(*other).kind == self.item(input).kind)
        };
        let variables = inputs
            .iter()
            .flat_map(|input| [*input].into_iter().chain(of_several(*input)));
        let checks = variables.flat_map(|variable| {
            let validations = self.item(variable).body().blocks_of("validation");
            validations.filter_map(move |validation| {
                Some(Site::new(variable, validation.body.value("condition")?))
            })
        });
        self.all(checks.map(|check| self.truth(self.value(&check))))
    }

    fn may_be_tied(&self, a: &Subject, b: &Subject) -> bool {
        let is_comparison =
            |subject: &Subject| matches!(*self.term(subject.atom), Term::Binary(Operator::Eq, ..));
        match (&a.setting, &b.setting) {
            _ if a.is_opaque || b.is_opaque => true,
            // The solver knows that one value cannot equal two literals.
            (Some(one), Some(other)) if one == other => !(is_comparison(a) && is_comparison(b)),
            (Some(one), Some(other)) if one.0 == other.0 => {
                overlap(one, other) && !(is_comparison(a) || is_comparison(b))
            }
            _ => a
                .inputs
                .iter()
                .any(|one| b.inputs.iter().any(|other| overlap(one, other))),
        }
    }

    fn subject(&self, atom: Value) -> Subject {
        let literal_path = |value: Value| {
            let (base, mut keys) = self.split_path(value);
            keys.truncate(keys.iter().take_while(|key| self.is_literal(**key)).count());
            (base, keys)
        };
        let mut subject = Subject {
            atom,
            setting: None,
            inputs: Vec::new(),
            is_opaque: false,
            reads_file: false,
        };
        self.explore(atom, |part, term| {
            let path = literal_path(part);
            let is_input = matches!(*self.term(path.0), Term::Input(_))
                || path.0 == self.opaque_value("terraform");
            subject.inputs.extend(is_input.then_some(path));
            subject.reads_file |= matches!(term, Term::Call(name, _) if name.contains("file"));
            subject.is_opaque |= match term {
                Term::Instance(..) | Term::Instances(_) | Term::Error => true,
                Term::Opaque(name) => !matches!(&**name, "terraform" | "path"),

                _ => false,
            };
            !is_input
        });
        let tested = match &*self.term(atom) {
            Term::Binary(Operator::Eq, tested, literal) if self.is_literal(*literal) => *tested,
            Term::Call(name, only) if matches!(&**name, "nonempty" | "positive") => only[0],
            _ => atom,
        };
        let (base, keys) = self.split_path(tested);
        // Defaults merged with an input are a set of settings too.
        let is_settings = match &*self.term(base) {
            Term::Call(name, maps) if &**name == "merge" && !keys.is_empty() => maps
                .last()
                .is_some_and(|last| matches!(*self.term(self.split_path(*last).0), Term::Input(_))),
            term => matches!(term, Term::Input(_)),
        };
        subject.setting =
            (is_settings && keys.iter().all(|key| self.is_literal(*key))).then_some((base, keys));
        // The caller has the last word on a setting, whatever its defaults are made of.
        subject.reads_file &= subject.setting.is_none();
        subject.is_opaque = subject.setting.is_none() && (subject.is_opaque || subject.reads_file);
        subject
    }
}
