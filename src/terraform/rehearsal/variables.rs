//! The value of a variable: what it is given, converted to its type and validated.

use std::rc::Rc;

use super::names::Spot;
use super::{Frame, Input, Instance, Ledger, Problem, Rehearsal};
use crate::terraform::interpreter::{conform, constant, optional_defaults};
use crate::terraform::module::{Declaration, Type};
use crate::terraform::program::Node;
use crate::terraform::values::{Digest, Marks, Val};

impl Rehearsal<'_> {
    pub(super) fn variable(&self, frame: &Rc<Frame>, node: Node) -> Val {
        let declaration = self.program.declaration(node);
        let place = self.place(frame, node, &Instance::ONLY);
        let marks = if declaration.is_marked_sensitive() {
            Marks::SENSITIVE
        } else {
            Marks::NONE
        };
        let any_value = || Val::unsure_of(declaration.ty().clone()).marked(marks);
        let input = self.input(frame, node);
        let value = match &input {
            Input::Given(given) => self.conformed(place, given.clone().marked(marks)),
            Input::Least => self.least(declaration),
            Input::Unsure => None,
        };
        let named = |value: Val| match self.premises.ledger {
            Some(ledger) if value.has_anonymous() => {
                value.named(self.source_of_variable(ledger, frame, declaration, &input))
            }
            _ => value,
        };
        let value = named(value.map_or_else(any_value, |value| value.marked(marks)));

        // A validation names its own variable.
        self.remember(frame, node, &value);
        if may_be_valid(place, declaration, &value) {
            value
        } else {
            named(any_value())
        }
    }

    /// For a ledger: what the unsure parts of a variable are named after.
    fn source_of_variable(
        &self,
        ledger: &dyn Ledger,
        frame: &Frame,
        variable: &Declaration,
        input: &Input,
    ) -> Digest {
        let source = match input {
            Input::Given(given) if frame.caller.is_some() => {
                match self.defaults_in_type(variable) {
                    Some(defaults) => Digest::of((given.source(), defaults.digest())),
                    None => given.source(),
                }
            }
            Input::Given(given) => Digest::of((ledger.source_of_input(variable), given.digest())),
            Input::Least | Input::Unsure => ledger.source_of_input(variable),
        };
        // One input has another order as a set.
        let ty = variable.ty();
        if ty.has_set() {
            Digest::of((source, ty))
        } else {
            source
        }
    }

    /// A value that stands for all the defaults which `optional()` gives in a variable's type.
    fn defaults_in_type(&self, variable: &Declaration) -> Option<Val> {
        let budget = &self.program.budget;
        variable
            .optional_defaults
            .get(variable.block.span, budget, || {
                let defaults = optional_defaults(variable.declared_type()?, budget);
                (!defaults.is_empty()).then(|| Val::unsure().named(Digest::of(defaults)))
            })
    }

    fn input(&self, frame: &Frame, variable: Node) -> Input {
        let declaration = self.program.declaration(variable);
        let Some((caller, instance)) = &frame.caller else {
            return (self.premises.input)(declaration);
        };
        match self.program.passed_value(variable) {
            Some(passed) => {
                let call = self.place(caller, passed.node, instance);
                Input::Given(call.evaluate(passed.expr))
            }
            None if declaration.body().value("default").is_some() => Input::Least,
            // `broken-contract` reports that it is missing.
            None => Input::Unsure,
        }
    }

    /// `None` if it does not fit, which is reported.
    fn conformed(&self, variable: Spot, given: Val) -> Option<Val> {
        let declaration = self.program.declaration(variable.node);
        let refuse =
            |detail| variable.report(declaration.block.header, Problem::Mistyped { detail });
        if given.is_null() && !declaration.is_nullable() {
            if declaration.body().value("default").is_some() {
                return self.least(declaration);
            }
            refuse("it is null, and the variable has `nullable = false` and no default".into());
            return None;
        }
        let Some(declared) = declaration.declared_type() else {
            return Some(given);
        };
        conform(&given, declared, &self.program.budget)
            .map_err(|failure| refuse(failure.detail))
            .ok()
    }

    fn least(&self, variable: &Declaration) -> Option<Val> {
        let budget = &self.program.budget;
        variable.least_value.get(variable.block.span, budget, || {
            let value = match variable.body().value("default") {
                Some(default) => constant(default, budget).ok()?,
                None => without_optional_attributes(variable.declared_type()?),
            };
            match variable.declared_type() {
                Some(declared) => conform(&value, declared, budget).ok(),
                None => Some(value),
            }
        })
    }
}

fn without_optional_attributes(declared: &Type) -> Val {
    let Type::Object(fields) = declared else {
        return Val::unsure_of(declared.ty());
    };
    let required = fields.iter().filter(|field| !field.is_optional);
    Val::object(required.map(|field| (&*field.name, without_optional_attributes(&field.declared))))
}

fn may_be_valid(variable: Spot, declaration: &Declaration, value: &Val) -> bool {
    let validations = declaration.body().blocks_of("validation");
    let mut conditions = validations.filter_map(|validation| validation.body.value("condition"));
    conditions.all(|condition| {
        let holds = variable.attempt(condition).map(|holds| holds.as_bool());
        if holds == Some(Some(false)) {
            let value = value.shown();
            variable.report(condition.span, Problem::Invalid { value });
        }
        !matches!(holds, None | Some(Some(false)))
    })
}
