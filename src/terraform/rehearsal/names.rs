//! Evaluates an expression where it stands, by telling the interpreter what its names stand for.

use std::rc::Rc;

use super::{Fault, Frame, Instance, Problem, Rehearsal};
use crate::terraform::budget::Budget;
use crate::terraform::interpreter::{self, Files, Scope};
use crate::terraform::loader::Unreadable;
use crate::terraform::module::Repetition;
use crate::terraform::program::Node;
use crate::terraform::syntax::{Body, Expr, ParseError, Span, Step};
use crate::terraform::values::{Digest, Failure, Val};

/// Where an expression stands: in one instance of one declaration, within some `dynamic` blocks.
#[derive(Clone, Copy)]
pub struct Spot<'p> {
    pub rehearsal: &'p Rehearsal<'p>,
    pub frame: &'p Rc<Frame>,
    pub node: Node,
    pub instance: &'p Instance,
    /// That of the innermost `dynamic` block.
    pub iterator: Option<&'p Iterator<'p>>,
    /// It may not be reached.
    pub is_in_doubt: bool,
}

pub struct Iterator<'p> {
    pub name: &'p str,
    /// An object with a `key` and a `value`.
    pub value: Val,
    pub outer: Option<&'p Iterator<'p>>,
}

impl Rehearsal<'_> {
    pub(super) fn place<'p>(
        &'p self,
        frame: &'p Rc<Frame>,
        node: Node,
        instance: &'p Instance,
    ) -> Spot<'p> {
        Spot {
            rehearsal: self,
            frame,
            node,
            instance,
            iterator: None,
            is_in_doubt: frame.is_in_doubt || instance.is_in_doubt,
        }
    }
}

impl Spot<'_> {
    /// `None` if it fails, which is reported.
    pub fn attempt(self, expr: &Expr) -> Option<Val> {
        let outcome = interpreter::evaluate(expr, &self);
        outcome
            .map_err(|failure| self.report_failure(failure, expr.span))
            .ok()
    }

    pub fn evaluate(self, expr: &Expr) -> Val {
        // What fails on both sides of a change most likely gets what it lacks from out of sight.
        let text = || Digest::of(("fails", self.rehearsal.program.text(self.node, expr.span)));
        (self.attempt(expr)).unwrap_or_else(|| self.named(Val::unsure(), text))
    }

    /// For a ledger, gives symbols to the anonymous parts of a value.
    pub fn named(self, value: Val, source: impl FnOnce() -> Digest) -> Val {
        if self.gives_symbols() && value.has_anonymous() {
            return value.named(source());
        }
        value
    }

    pub fn argument(self, body: &Body, name: &str) -> Val {
        body.value(name)
            .map_or_else(Val::unsure, |expr| self.evaluate(expr))
    }

    pub fn report(self, span: Span, problem: Problem) {
        self.rehearsal.report(Fault {
            node: self.node,
            span,
            problem,
            is_in_doubt: self.is_in_doubt,
        });
    }

    pub fn refuse(self, span: Span, title: &'static str, detail: impl Into<String>) {
        let detail = detail.into();
        self.report(span, Problem::Refused { title, detail });
    }

    fn report_failure(self, failure: Box<Failure>, whole: Span) {
        let span = failure.span.unwrap_or(whole);
        let missing_output = self.rehearsal.as_missing_output(&failure);
        self.report(span, missing_output.unwrap_or(Problem::Fails(failure)));
    }

    /// Whether each of these `precondition` blocks may hold. Terraform goes no further otherwise.
    pub fn may_meet_preconditions(self, body: &Body) -> bool {
        body.blocks_of("precondition").all(|precondition| {
            let Some(condition) = precondition.body.value("condition") else {
                return true;
            };
            match self.attempt(condition).map(|holds| holds.as_bool()) {
                Some(Some(false)) => {
                    self.report(condition.span, Problem::Unmet);
                    false
                }
                outcome => outcome.is_some(),
            }
        })
    }

    fn declared(self, node: Node, steps: &[Step]) -> Val {
        let rehearsal = self.rehearsal;
        let declaration = rehearsal.program.declaration(node);
        // `missing-instance-key` and `splat-on-map` know these faults better.
        let is_misused = match (declaration.repetition(), steps.first()) {
            (Repetition::Single, _) | (_, None) => false,
            (Repetition::Count(_), Some(step)) => step.attribute().is_some(),
            (Repetition::ForEach(_), Some(step)) => !step.is_index(),
        };
        if is_misused && !self.gives_symbols() {
            Val::unsure()
        } else if declaration.is_module_call() {
            rehearsal.call_as_read(self.frame, node, steps)
        } else {
            rehearsal.value(self.frame, node)
        }
    }

    /// Another version of a remote module may hold other files.
    fn source_of_module(self) -> Digest {
        let (program, module) = (self.rehearsal.program, self.frame.module);
        let version = program.remote(module).map(|remote| &remote.label);
        Digest::of((version, &program.module(module).folder))
    }

    /// The value of `name.attribute`, where Terraform itself gives the name.
    fn built_in(self, name: &str, attribute: &str) -> Val {
        let premises = self.rehearsal.premises;
        match (name, attribute) {
            ("each", "key") | ("count", "index") => self.instance.key(),
            ("each", "value") => self.instance.value(),
            ("path", "module") => self.frame.path.clone(),
            ("path", "root") if premises.runs_in_root => Val::string("."),
            ("terraform" | "tofu", "workspace") => {
                premises.workspace.map_or_else(Val::unsure, Val::string)
            }
            _ => Val::unsure(),
        }
    }
}

impl Scope for Spot<'_> {
    /// A name that nothing declares is unsure: `broken-reference` reports it.
    fn lookup<'s>(&self, name: &str, steps: &'s [Step]) -> Result<(Val, &'s [Step]), Box<Failure>> {
        let mut iterators = std::iter::successors(self.iterator, |iterator| iterator.outer);
        if let Some(iterator) = iterators.find(|iterator| iterator.name == name) {
            return Ok((iterator.value.clone(), steps));
        }
        let program = self.rehearsal.program;
        if let Some((index, rest)) = program.module(self.frame.module).resolve(name, steps) {
            let node = program.node(self.frame.module, index);
            return Ok((self.declared(node, rest), rest));
        }
        Ok(match steps.first().and_then(Step::attribute) {
            Some(attribute) => {
                let source = || match (name, attribute) {
                    ("path", "module") => self.source_of_module(),
                    _ => Digest::of((name, attribute)),
                };
                (
                    self.named(self.built_in(name, attribute), source),
                    &steps[1..],
                )
            }
            None => (Val::unsure(), steps),
        })
    }

    fn files(&self) -> &dyn Files {
        self
    }

    fn budget(&self) -> &Budget {
        &self.rehearsal.program.budget
    }

    fn gives_symbols(&self) -> bool {
        self.rehearsal.premises.ledger.is_some()
    }

    fn unreadable(&self, path: &str, error: &ParseError) {
        let mut all = self.rehearsal.unreadable.borrow_mut();
        if all.iter().all(|known| known.path != path) {
            all.push(Unreadable {
                path: path.to_owned(),
                error: error.clone(),
            });
        }
    }

    fn doubt(&self, failure: Box<Failure>) {
        let whole = self.rehearsal.program.declaration(self.node).block.header;
        let in_doubt = Self {
            is_in_doubt: true,
            ..*self
        };
        in_doubt.report_failure(failure, whole);
    }
}
