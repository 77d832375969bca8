//! Decides conditions, with binary decision diagrams. Each atom is one variable of a diagram.
//!
//! A question that is too large gets the answer that keeps a rule silent.

use biodivine_lib_bdd::{Bdd, BddPartialValuation, BddVariable, BddVariableSet, op_function};
use rustc_hash::FxHashMap;

use super::{Condition, Term, Terms, Value};
use crate::terraform::syntax::Operator;

const MAX_ATOMS: usize = 256;
const MAX_DIAGRAM_NODES: usize = 4_096;
/// A witness is chosen from among this many solutions at most, and fewer if there are many atoms.
const MAX_SOLUTIONS: usize = 128;
const MIN_SOLUTIONS: usize = 4;
/// What it costs to make a diagram, for each of its nodes.
const STEPS_PER_NODE: usize = 8;

thread_local! {
    static VARIABLES: BddVariableSet = BddVariableSet::new_anonymous(MAX_ATOMS as u16);
}

/// Assumptions under which a condition holds, however its other atoms fall.
#[derive(Clone, Debug)]
pub struct Witness {
    pub assumptions: Vec<Assumption>,
}

/// That an atom holds, or that it does not.
#[derive(Clone, Copy, Debug)]
pub struct Assumption {
    pub atom: Value,
    pub holds: bool,
    /// How the atom falls with every input at its default, if that decides it.
    by_default: Option<bool>,
}

impl Assumption {
    /// Whether the defaults make it so.
    pub fn is_default(&self) -> bool {
        self.by_default == Some(self.holds)
    }

    /// Whether somebody has to change an input from its default to make it so.
    pub fn needs_change(&self) -> bool {
        self.by_default == Some(!self.holds)
    }
}

impl Witness {
    /// The assumptions that go against the defaults.
    pub fn changes(&self) -> impl Iterator<Item = &Assumption> {
        self.assumptions
            .iter()
            .filter(|assumption| assumption.needs_change())
    }
}

impl Terms {
    /// Whether a condition holds for some input. False if unsure.
    pub fn can_hold(&self, condition: Condition) -> bool {
        if let Some(truth) = self.as_bool(condition.as_value()) {
            return truth;
        }
        *self
            .satisfiable
            .borrow_mut()
            .entry(condition)
            .or_insert_with(|| {
                let solutions = Problem::new(self).solutions(condition);
                solutions.is_some_and(|solutions| !solutions.is_false())
            })
    }

    /// Whether `consequence` holds for every input for which `premise` does. False if unsure.
    pub fn implies(&self, premise: Condition, consequence: Condition) -> bool {
        let exception = self.and(premise, self.not(consequence));
        if premise == consequence || exception == Condition::NEVER {
            return true;
        }
        Problem::new(self)
            .solutions(exception)
            .is_some_and(|solutions| solutions.is_false())
    }

    /// Of some alternatives, keeps each that holds for an input for which none before it does.
    pub fn keep_those_that_add_a_case<T>(&self, all: &mut Vec<T>, when: impl Fn(&T) -> Condition) {
        let mut covered = Condition::NEVER;
        all.retain(|alternative| {
            let adds_a_case = !self.implies(when(alternative), covered);
            if adds_a_case {
                covered = self.or(covered, when(alternative));
            }
            adds_a_case
        });
    }

    /// A way to make a condition hold, with as few changes from the defaults as can be found.
    ///
    /// It assumes nothing about the `uncontrolled` atoms: it holds however those fall.
    pub fn witness(
        &self,
        condition: Condition,
        uncontrolled: &[Value],
        by_default: impl Fn(Value) -> Option<bool>,
    ) -> Option<Witness> {
        let mut problem = Problem::new(self);
        let wanted = problem.diagram(condition.as_value())?;
        let axioms = problem.axioms()?;
        let atoms = problem.atoms;

        let uncontrolled: Vec<BddVariable> = (0..atoms.len())
            .filter(|position| uncontrolled.contains(&atoms[*position]))
            .map(BddVariable::from_index)
            .collect();
        let surely_wanted = axioms.imp(&wanted).for_all(&uncontrolled);

        let defaults: Vec<Option<bool>> = atoms.iter().copied().map(by_default).collect();
        let assumption = |&(variable, holds): &(BddVariable, bool)| Assumption {
            atom: atoms[variable.to_index()],
            holds,
            by_default: defaults[variable.to_index()],
        };

        let tried = (MAX_SOLUTIONS / atoms.len().max(1) + MIN_SOLUTIONS).min(MAX_SOLUTIONS);
        let solutions = and(&surely_wanted, &axioms)?;
        let witnesses = solutions.sat_clauses().take(tried).map(|solution| {
            let mut choices = solution.to_values();
            choices.sort_by_key(|choice| assumption(choice).needs_change());
            let nodes = axioms.size() + surely_wanted.size();
            self.budget.spend(choices.len() * nodes * STEPS_PER_NODE);
            drop_needless(&mut choices, &axioms, &surely_wanted);
            choices.sort();
            Witness {
                assumptions: choices.iter().map(assumption).collect(),
            }
        });
        witnesses.min_by_key(|witness| (witness.changes().count(), witness.assumptions.len()))
    }
}

/// Drops each choice without which the rest still imply the goal. It tries the last one first.
fn drop_needless(choices: &mut Vec<(BddVariable, bool)>, axioms: &Bdd, goal: &Bdd) {
    for position in (0..choices.len()).rev() {
        let dropped = choices.remove(position);
        let valuation = BddPartialValuation::from_values(choices);
        let rest = VARIABLES.with(|variables| variables.mk_conjunctive_clause(&valuation));
        if !rest.and(axioms).imp(goal).is_true() {
            choices.insert(position, dropped);
        }
    }
}

/// One question to the solver. Its methods give `None` once it grows past a limit.
struct Problem<'a> {
    terms: &'a Terms,
    /// An atom's position is the number of its variable.
    atoms: Vec<Value>,
    diagrams: FxHashMap<Value, Bdd>,
}

impl<'a> Problem<'a> {
    fn new(terms: &'a Terms) -> Self {
        Self {
            terms,
            atoms: Vec::new(),
            diagrams: FxHashMap::default(),
        }
    }

    fn solutions(&mut self, condition: Condition) -> Option<Bdd> {
        let diagram = self.diagram(condition.as_value())?;
        and(&diagram, &self.axioms()?)
    }

    fn diagram(&mut self, condition: Value) -> Option<Bdd> {
        if let Some(diagram) = self.diagrams.get(&condition) {
            return Some(diagram.clone());
        }
        let diagram = match *self.terms.term(condition) {
            Term::Bool(truth) => constant(truth),
            Term::Not(inner) => self.diagram(inner)?.not(),
            Term::Binary(Operator::And, a, b) => and(&self.diagram(a)?, &self.diagram(b)?)?,
            Term::Binary(Operator::Or, a, b) => {
                and(&self.diagram(a)?.not(), &self.diagram(b)?.not())?.not()
            }
            _ if self.atoms.len() == MAX_ATOMS => return None,
            _ => {
                self.atoms.push(condition);
                variable(self.atoms.len() - 1)
            }
        };
        self.terms.budget.spend(diagram.size() * STEPS_PER_NODE);
        self.diagrams.insert(condition, diagram.clone());
        Some(diagram)
    }

    /// What holds among the atoms for every input: a value equals at most one literal, and one that
    /// is null is neither true, nor above zero, nor a collection with an element.
    fn axioms(&self) -> Option<Bdd> {
        let mut axioms = constant(true);
        let mut equals_earlier_literal = FxHashMap::<Value, Bdd>::default();
        for (position, atom) in self.atoms.iter().enumerate() {
            let Term::Binary(Operator::Eq, subject, literal) = *self.terms.term(*atom) else {
                continue;
            };
            if !self.terms.is_literal(literal) {
                continue;
            }
            let mut ruled_out = equals_earlier_literal
                .remove(&subject)
                .unwrap_or_else(|| constant(false));
            equals_earlier_literal.insert(subject, ruled_out.or(&variable(position)));
            if literal == Value::NULL {
                for (other_position, other) in self.atoms.iter().enumerate() {
                    if self.terms.tested_by(*other) == subject {
                        ruled_out = ruled_out.or(&variable(other_position));
                    }
                }
            }
            axioms = and(&axioms, &ruled_out.and(&variable(position)).not())?;
            self.terms.budget.spend(axioms.size() * STEPS_PER_NODE);
        }
        Some(axioms)
    }
}

fn and(a: &Bdd, b: &Bdd) -> Option<Bdd> {
    Bdd::binary_op_with_limit(MAX_DIAGRAM_NODES, a, b, op_function::and)
}

fn constant(truth: bool) -> Bdd {
    VARIABLES.with(if truth {
        BddVariableSet::mk_true
    } else {
        BddVariableSet::mk_false
    })
}

fn variable(position: usize) -> Bdd {
    VARIABLES.with(|variables| variables.mk_var(BddVariable::from_index(position)))
}
