//! Decides conditions, with binary decision diagrams. A question that is too large gets the cautious answer.

use biodivine_lib_bdd::{Bdd, BddPartialValuation, BddVariable, BddVariableSet, op_function};
use rustc_hash::FxHashMap;

use super::config::{Config, Node};
use super::syntax::Operator;
use super::term::{Question, Term, Value};

const MAX_ATOMS: usize = 256;
const MAX_DIAGRAM_NODES: usize = 4_096;
const MAX_CLAUSES: usize = 128;

thread_local! {
    static VARIABLES: BddVariableSet = BddVariableSet::new_anonymous(MAX_ATOMS as u16);
}

/// Outcomes of atoms that make a condition hold, whatever the other atoms are.
#[derive(Clone, Debug)]
pub struct Witness {
    pub outcomes: Vec<Outcome>,
}

#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    pub atom: Value,
    pub holds: bool,
    /// Whether the variables' defaults give this outcome; None if they do not decide it.
    pub is_default: Option<bool>,
}

impl Witness {
    /// How many outcomes need a variable changed from its default.
    pub fn changes(&self) -> usize {
        self.outcomes
            .iter()
            .filter(|outcome| outcome.is_default == Some(false))
            .count()
    }
}

struct Problem<'a> {
    config: &'a Config,
    atoms: Vec<Value>,
    diagrams: FxHashMap<Value, Bdd>,
}

fn and(a: &Bdd, b: &Bdd) -> Option<Bdd> {
    Bdd::binary_op_with_limit(MAX_DIAGRAM_NODES, a, b, op_function::and)
}

impl<'a> Problem<'a> {
    fn new(config: &'a Config) -> Self {
        Self {
            config,
            atoms: Vec::new(),
            diagrams: FxHashMap::default(),
        }
    }

    fn diagram(&mut self, condition: Value) -> Option<Bdd> {
        if let Some(done) = self.diagrams.get(&condition) {
            return Some(done.clone());
        }
        // Substitution can leave a test that is no longer in its normal form.
        let normal = self.config.truth(condition);
        let diagram = match *self.config.term(normal) {
            Term::Bool(truth) => {
                VARIABLES.with(|all| if truth { all.mk_true() } else { all.mk_false() })
            }
            Term::Not(inner) => self.diagram(inner)?.not(),
            Term::Binary(Operator::And, a, b) => and(&self.diagram(a)?, &self.diagram(b)?)?,
            Term::Binary(Operator::Or, a, b) => {
                and(&self.diagram(a)?.not(), &self.diagram(b)?.not())?.not()
            }
            _ => {
                let position = self
                    .atoms
                    .iter()
                    .position(|atom| *atom == normal)
                    .unwrap_or(self.atoms.len());
                self.atoms
                    .extend((position == self.atoms.len()).then_some(normal));
                (position < MAX_ATOMS).then(|| literal(position, true))?
            }
        };
        self.diagrams.insert(condition, diagram.clone());
        Some(diagram)
    }

    /// What holds among the atoms whatever the inputs: a value equals at most one literal.
    fn axioms(&self) -> Option<Bdd> {
        let mut axioms = VARIABLES.with(BddVariableSet::mk_true);
        let mut earlier = FxHashMap::<Value, Bdd>::default();
        for (position, atom) in self.atoms.iter().enumerate() {
            let Term::Binary(Operator::Eq, subject, wanted) = *self.config.term(*atom) else {
                continue;
            };
            if !self.config.is_literal(wanted) {
                continue;
            }
            let mut excluded = earlier
                .get(&subject)
                .cloned()
                .unwrap_or(VARIABLES.with(BddVariableSet::mk_false));
            earlier.insert(subject, excluded.or(&literal(position, true)));
            if wanted == Value::NULL {
                let needs_a_value = |other: Value| {
                    let tested = match &*self.config.term(other) {
                        Term::Call(name, only) if matches!(&**name, "nonempty" | "positive") => {
                            only[0]
                        }
                        _ => other,
                    };
                    tested == subject
                };
                for (other, _) in self
                    .atoms
                    .iter()
                    .enumerate()
                    .filter(|(_, other)| needs_a_value(**other))
                {
                    excluded = excluded.or(&literal(other, true));
                }
            }
            axioms = and(&axioms, &excluded.and(&literal(position, true)).not())?;
        }
        Some(axioms)
    }

    fn solutions(&mut self, condition: Value) -> Option<Bdd> {
        let diagram = self.diagram(condition)?;
        and(&diagram, &self.axioms()?)
    }
}

fn literal(position: usize, holds: bool) -> Bdd {
    VARIABLES.with(|all| all.mk_literal(BddVariable::from_index(position), holds))
}

impl Config {
    /// False if unsure.
    pub fn can_hold(&self, condition: Value) -> bool {
        let solve = || {
            Value::of(
                Problem::new(self)
                    .solutions(condition)
                    .is_some_and(|all| !all.is_false()),
            )
        };
        self.as_bool(condition)
            .unwrap_or_else(|| self.answer(Question::CanHold(condition), solve) == Value::TRUE)
    }

    /// False if unsure.
    pub fn implies(&self, condition: Value, consequence: Value) -> bool {
        let exception = self.and(condition, self.not(consequence));
        condition == consequence
            || exception == Value::FALSE
            || Problem::new(self)
                .solutions(exception)
                .is_some_and(|all| all.is_false())
    }

    /// The distinct atoms of a condition.
    pub fn atoms(&self, condition: Value) -> Vec<Value> {
        let mut atoms = Vec::new();
        self.explore(self.truth(condition), |part, term| {
            let is_connective = matches!(
                term,
                Term::Not(_) | Term::Binary(Operator::And | Operator::Or, ..)
            );
            atoms.extend((!is_connective && !matches!(term, Term::Bool(_))).then_some(part));
            is_connective
        });
        atoms
    }

    /// A way to make a condition hold, as near to the defaults as can be found. It holds whatever the outcomes
    /// of the `uncontrolled` atoms, which are those that may be tied to others out of sight.
    pub fn witness(&self, condition: Value, uncontrolled: &[Value]) -> Option<Witness> {
        let mut problem = Problem::new(self);
        let wanted = problem.diagram(condition)?;
        let axioms = problem.axioms()?;
        let atoms = problem.atoms;
        let hidden = (0..atoms.len()).filter(|position| uncontrolled.contains(&atoms[*position]));
        let sure = axioms
            .imp(&wanted)
            .for_all(&hidden.map(BddVariable::from_index).collect::<Vec<_>>());
        let defaults: Vec<Option<bool>> = atoms
            .iter()
            .map(|atom| self.as_bool(self.truth(self.by_default(*atom))))
            .collect();
        let is_default = |(variable, holds): &(BddVariable, bool)| {
            defaults[variable.to_index()].map(|usual| usual == *holds)
        };

        let clauses = and(&sure, &axioms)?
            .sat_clauses()
            .take(MAX_CLAUSES)
            .map(|clause| clause.to_values())
            .collect::<Vec<_>>();
        let shortened = clauses.into_iter().map(|mut clause| {
            // The outcomes that need a change are the first to be dropped.
            clause.sort_by_key(|outcome| is_default(outcome) == Some(false));
            for at in (0..clause.len()).rev() {
                let dropped = clause.remove(at);
                let rest = VARIABLES.with(|all| {
                    all.mk_conjunctive_clause(&BddPartialValuation::from_values(&clause))
                });
                if !rest.and(&axioms).imp(&sure).is_true() {
                    clause.insert(at, dropped);
                }
            }
            clause.sort();
            let outcome = |pair: &(BddVariable, bool)| Outcome {
                atom: atoms[pair.0.to_index()],
                holds: pair.1,
                is_default: is_default(pair),
            };
            Witness {
                outcomes: clause.iter().map(outcome).collect(),
            }
        });
        shortened
            .take(MAX_CLAUSES / atoms.len().max(1) + 4)
            .min_by_key(|witness| (witness.changes(), witness.outcomes.len()))
    }

    /// The value with every input that has a default at that default.
    pub fn by_default(&self, value: Value) -> Value {
        self.answer(Question::ByDefault(value), || match *self.term(value) {
            Term::Input(variable) => self.default_of(variable).unwrap_or(value),
            _ => self.rebuild(value, &mut |part| self.by_default(part)),
        })
    }

    /// The root's variables that a value depends on.
    pub fn inputs_in(&self, value: Value) -> Vec<Node> {
        let mut inputs = Vec::new();
        self.explore(value, |_, term| {
            inputs.extend(if let Term::Input(variable) = term {
                Some(*variable)
            } else {
                None
            });
            true
        });
        inputs
    }

    /// Such as "`var.enabled = false` and `var.names` is empty". Empty if the condition always holds.
    pub fn describe(&self, witness: &Witness) -> String {
        const MAX_SHOWN: usize = 3;
        let mut outcomes = witness.outcomes.clone();
        // Where they are many, those that the defaults give anyway go unsaid.
        if outcomes.len() > MAX_SHOWN
            && outcomes
                .iter()
                .any(|outcome| outcome.is_default != Some(true))
        {
            outcomes.retain(|outcome| outcome.is_default != Some(true));
        }
        let mut parts: Vec<String> = outcomes
            .iter()
            .take(MAX_SHOWN)
            .map(|outcome| self.describe_outcome(outcome))
            .collect();
        parts.extend(
            (outcomes.len() > MAX_SHOWN)
                .then(|| format!("{} more tests fall that way", outcomes.len() - MAX_SHOWN)),
        );
        parts.join(" and ")
    }

    fn describe_outcome(&self, Outcome { atom, holds, .. }: &Outcome) -> String {
        let pick = |yes: &'static str, no: &'static str| if *holds { yes } else { no };
        match &*self.term(*atom) {
            Term::Binary(Operator::Eq, a, b) => {
                format!("`{} {} {}`", self.show(*a), pick("=", "!="), self.show(*b))
            }
            Term::Call(name, only) if &**name == "nonempty" => {
                format!("`{}` is {}", self.show(only[0]), pick("not empty", "empty"))
            }
            Term::Call(name, only) if &**name == "positive" => {
                format!("`{} {} 0`", self.show(only[0]), pick(">", "="))
            }
            Term::Call(name, only) if &**name == "works" => {
                format!("`{}` is {}", self.show(only[0]), pick("set", "not set"))
            }
            Term::Input(_) | Term::Index(..) => format!("`{} = {holds}`", self.show(*atom)),
            _ => format!("`{}` is {holds}", self.show(*atom)),
        }
    }
}
