//! What a variable's `type` makes of the value that it is given.

use super::Evaluation;
use crate::terraform::module::{Field, Type};
use crate::terraform::program::Node;
use crate::terraform::program::site::Site;
use crate::terraform::terms::{Function, Loop, Term, Value};

/// Each conditional doubles the work, so only so many are followed into.
const MAX_NESTED_CONDITIONALS: u8 = 4;

/// Lists become sets where the type says so, and optional attributes get their defaults.
pub fn to_type_of(eval: &Evaluation, variable: Node, value: Value) -> Value {
    match eval.program.declaration(variable).declared_type() {
        Some(declared) => Conversion {
            eval,
            variable,
            conditionals_left: MAX_NESTED_CONDITIONALS,
        }
        .convert(value, declared),
        None => value,
    }
}

#[derive(Clone, Copy)]
struct Conversion<'a> {
    eval: &'a Evaluation<'a>,
    /// The defaults of optional attributes are evaluated in this declaration.
    variable: Node,
    conditionals_left: u8,
}

impl Conversion<'_> {
    fn convert(self, value: Value, declared: &Type) -> Value {
        let (eval, terms) = (self.eval, self.eval.terms);
        let has_parts = matches!(
            declared,
            Type::List(_) | Type::Set(_) | Type::Map(_) | Type::Object(_)
        );
        if !has_parts || value == Value::NULL || value.fails() {
            return value;
        }
        let converted = match (declared, terms.term(value)) {
            (_, Term::Conditional(test, then, otherwise)) if self.conditionals_left > 0 => {
                let branch = Self {
                    conditionals_left: self.conditionals_left - 1,
                    ..self
                };
                return terms.conditional(
                    *test,
                    branch.convert(*then, declared),
                    branch.convert(*otherwise, declared),
                );
            }
            (Type::Object(fields), Term::Object(_)) => terms.object(
                fields
                    .iter()
                    .map(|field| (terms.string(&field.name), self.field(value, field)))
                    .collect(),
            ),
            (Type::List(inner) | Type::Set(inner), Term::Tuple(elements)) => terms.tuple(
                elements
                    .iter()
                    .map(|element| self.convert(*element, inner))
                    .collect(),
            ),
            (Type::Map(inner), Term::Object(entries)) => terms.object(
                entries
                    .iter()
                    .map(|(key, element)| (*key, self.convert(*element, inner)))
                    .collect(),
            ),
            (Type::List(inner) | Type::Set(inner) | Type::Map(inner), Term::For(each))
                if !each.groups =>
            {
                eval.for_loop(Loop {
                    value: self.convert(each.value, inner),
                    ..*each
                })
            }
            _ => value,
        };
        match declared {
            Type::Set(_) => eval.call(Function::ToSet, vec![converted]),
            _ => converted,
        }
    }

    fn field(self, object: Value, field: &Field) -> Value {
        let mut value = self.eval.attribute(object, &field.name);
        if value.fails() || value == Value::NULL {
            value = match &field.default {
                Some(default) => self.eval.value(&Site::new(self.variable, default)),
                None => Value::NULL,
            };
        }
        self.convert(value, &field.declared)
    }
}
