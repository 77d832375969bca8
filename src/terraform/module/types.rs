//! The `type` of a variable.

use crate::terraform::syntax::{Expr, ExprKind};

#[derive(Debug)]
pub enum Type {
    /// `any`, and whatever is not understood.
    Any,
    String,
    Number,
    Bool,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple,
    Object(Vec<Field>),
}

/// An attribute of an object type.
#[derive(Debug)]
pub struct Field {
    pub name: Box<str>,
    pub declared: Type,
    /// The second argument of `optional`.
    pub default: Option<Expr>,
}

impl Type {
    pub(super) fn parse(expr: &Expr) -> Self {
        let (name, argument) = match &expr.unwrapped().kind {
            // Terraform 0.11 puts a type in quotes, and gives a collection no element type.
            ExprKind::Name(name) | ExprKind::String(name) => (&**name, None),
            ExprKind::Call(call) => (&*call.name, call.arguments.first()),
            _ => return Self::Any,
        };
        let inner = || argument.map_or(Self::Any, Self::parse);
        match name {
            "string" => Self::String,
            "number" => Self::Number,
            "bool" => Self::Bool,
            "list" => Self::List(Box::new(inner())),
            "set" => Self::Set(Box::new(inner())),
            "map" => Self::Map(Box::new(inner())),
            "tuple" => Self::Tuple,
            "object" => Self::Object(argument.map(fields).unwrap_or_default()),
            "optional" => inner(),
            _ => Self::Any,
        }
    }
}

fn fields(object: &Expr) -> Vec<Field> {
    let mut fields = Vec::new();
    for (name, declared) in object.entries() {
        let Some(name) = name.as_str() else { continue };
        let default = declared
            .as_call_of("optional")
            .and_then(|call| call.arguments.get(1));
        fields.push(Field {
            name: name.into(),
            declared: Type::parse(declared),
            default: default.cloned(),
        });
    }
    fields
}
