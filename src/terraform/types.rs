//! What the `type` of a variable says about its value.

use super::config::{Config, Node};
use super::site::Site;
use super::syntax::{Expr, ExprKind};
use super::term::{Loop, Term, Value};

/// A type expression such as `list(string)`: its name and its argument, seen through `optional`.
fn parts(declared: &Expr) -> Option<(&str, Option<&Expr>)> {
    match &declared.unwrapped().kind {
        ExprKind::Name(name) | ExprKind::String(name) => Some((name, None)),
        ExprKind::Call(call) if &*call.name == "optional" => parts(call.arguments.first()?),
        ExprKind::Call(call) => Some((&call.name, call.arguments.first())),
        _ => None,
    }
}

fn fields(object: &Expr) -> impl Iterator<Item = (&str, &Expr)> {
    let entries = if let ExprKind::Object(entries) = &object.kind {
        entries.as_slice()
    } else {
        &[]
    };
    entries
        .iter()
        .filter_map(|(name, declared)| Some((name.as_str()?, declared)))
}

impl Config {
    /// The name of the type that an input, or a path into one, is declared with.
    pub fn declared_type(&self, value: Value) -> Option<&str> {
        parts(self.type_expression(value)?).map(|(name, _)| name)
    }

    fn type_expression(&self, value: Value) -> Option<&Expr> {
        match *self.term(value) {
            Term::Input(variable) => self.item(variable).body().value("type"),
            Term::Index(base, key) => match parts(self.type_expression(base)?)? {
                ("object", Some(object)) => {
                    let Term::String(wanted) = &*self.term(key) else {
                        return None;
                    };
                    fields(object)
                        .find(|(name, _)| *name == &**wanted)
                        .map(|(_, declared)| declared)
                }
                ("list" | "map" | "set", element) => element,
                _ => None,
            },
            _ => None,
        }
    }

    /// A value as a variable takes it in: lists become sets, and optional attributes get their defaults.
    pub(super) fn converted(&self, variable: Node, value: Value) -> Value {
        self.item(variable)
            .body()
            .value("type")
            .map_or(value, |declared| self.convert(variable, declared, value, 8))
    }

    /// `branches` bounds the conditionals that are followed.
    fn convert(&self, variable: Node, declared: &Expr, value: Value, branches: u8) -> Value {
        let Some((name, Some(inner))) = parts(declared) else {
            return value;
        };
        let element = |value| self.convert(variable, inner, value, branches);
        let converted = match (name, &*self.term(value)) {
            (_, Term::Null | Term::Error) => return value,
            (_, Term::Conditional(test, then, otherwise)) if branches > 0 => {
                let branch = |value| self.convert(variable, declared, value, branches / 2);
                return self.conditional(*test, branch(*then), branch(*otherwise));
            }
            ("object", Term::Object(_)) => {
                let field = |(name, declared): (&str, &Expr)| {
                    let default = declared
                        .as_call()
                        .filter(|call| &*call.name == "optional")
                        .and_then(|c| c.arguments.get(1));
                    let given = match self.attribute(value, name) {
                        Value::ERROR | Value::NULL => {
                            default.map_or(Value::NULL, |d| self.value(&Site::new(variable, d)))
                        }
                        given => given,
                    };
                    (
                        self.string(name),
                        self.convert(variable, declared, given, branches),
                    )
                };
                self.object(fields(inner).map(field).collect())
            }
            ("list" | "set", Term::Tuple(elements)) => {
                self.tuple(elements.iter().copied().map(element).collect())
            }
            ("map", Term::Object(entries)) => self.object(
                entries
                    .iter()
                    .map(|(key, value)| (*key, element(*value)))
                    .collect(),
            ),
            ("list" | "set" | "map", Term::For(each)) if !each.groups => self.for_loop(Loop {
                value: element(each.value),
                ..*each
            }),
            _ => value,
        };
        if name == "set" {
            self.call("toset", vec![converted])
        } else {
            converted
        }
    }
}
