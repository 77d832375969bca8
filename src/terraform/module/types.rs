//! The `type` of a variable.

use crate::terraform::syntax::{Expr, ExprKind};

#[derive(Debug)]
pub enum Type {
    Any,
    /// A type that is not understood. Any value may or may not fit it.
    Unclear,
    String,
    Number,
    Bool,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Tuple(Vec<Type>),
    Object(Vec<Field>),
}

/// An attribute of an object type.
#[derive(Debug)]
pub struct Field {
    pub name: Box<str>,
    pub declared: Type,
    pub is_optional: bool,
    /// The second argument of `optional`.
    pub default: Option<Expr>,
}

impl Type {
    pub fn parse(expr: &Expr) -> Self {
        // Terraform 0.11 puts a type in quotes, and lets a collection hold anything.
        let (name, argument, bare) = match &expr.unwrapped().kind {
            ExprKind::Name(name) => (&**name, None, Self::Any),
            ExprKind::String(name) => (&**name, None, Self::Unclear),
            ExprKind::Call(call) => (&*call.name, call.arguments.first(), Self::Unclear),
            _ => return Self::Unclear,
        };
        let inner = || argument.map_or(bare, Self::parse);
        match (name, argument.map(|argument| &argument.unwrapped().kind)) {
            ("any", None) => Self::Any,
            ("string", None) => Self::String,
            ("number", None) => Self::Number,
            ("bool", None) => Self::Bool,
            ("list", _) => Self::List(Box::new(inner())),
            ("set", _) => Self::Set(Box::new(inner())),
            ("map", _) => Self::Map(Box::new(inner())),
            ("tuple", Some(ExprKind::Tuple(elements))) => {
                Self::Tuple(elements.iter().map(Self::parse).collect())
            }
            ("object", Some(ExprKind::Object(entries))) => {
                let fields: Option<Vec<Field>> = entries.iter().map(field).collect();
                fields.map_or(Self::Unclear, Self::Object)
            }
            ("optional", Some(_)) => inner(),
            _ => Self::Unclear,
        }
    }
}

fn field((name, declared): &(Expr, Expr)) -> Option<Field> {
    let optional = declared.unwrapped().as_call_of("optional");
    Some(Field {
        name: name.as_str()?.into(),
        declared: Type::parse(declared),
        is_optional: optional.is_some(),
        default: optional.and_then(|call| call.arguments.get(1)).cloned(),
    })
}
