//! The `type` of a variable.

use std::ops::Deref;
use std::sync::Arc;

use super::KeptValue;
use crate::terraform::syntax::{Expr, ExprKind};
use crate::terraform::values::Ty;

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
    Object(Fields),
}

/// The attributes of an object type, with what each use of the type asks about them.
#[derive(Debug)]
pub struct Fields {
    all: Vec<Field>,
    ty: Ty,
    needs_completing: bool,
}

impl Fields {
    fn new(all: Vec<Field>) -> Self {
        let needs_completing = |it: &Field| it.is_optional || it.declared.needs_completing();
        Self {
            ty: Ty::object(all.iter().map(|it| (it.name.clone(), it.declared.ty()))),
            needs_completing: all.iter().any(needs_completing),
            all,
        }
    }
}

impl Deref for Fields {
    type Target = [Field];

    fn deref(&self) -> &[Field] {
        &self.all
    }
}

/// An attribute of an object type.
#[derive(Debug)]
pub struct Field {
    pub name: Arc<str>,
    pub declared: Type,
    pub is_optional: bool,
    /// The second argument of `optional`.
    pub default: Option<Expr>,
    pub default_value: KeptValue,
}

impl Type {
    /// That of the values which have been converted to it.
    pub fn ty(&self) -> Ty {
        match self {
            Self::Any | Self::Unclear => Ty::Any,
            Self::String => Ty::String,
            Self::Number => Ty::Number,
            Self::Bool => Ty::Bool,
            Self::List(element) => Ty::list(element.ty()),
            Self::Set(element) => Ty::set(element.ty()),
            Self::Map(element) => Ty::map(element.ty()),
            Self::Tuple(elements) => Ty::Tuple(elements.iter().map(Self::ty).collect()),
            Self::Object(fields) => fields.ty.clone(),
        }
    }

    /// Whether it has an optional attribute or a type that is not understood.
    pub fn needs_completing(&self) -> bool {
        match self {
            Self::Unclear => true,
            Self::List(element) | Self::Set(element) | Self::Map(element) => {
                element.needs_completing()
            }
            Self::Tuple(elements) => elements.iter().any(Self::needs_completing),
            Self::Object(fields) => fields.needs_completing,
            Self::Any | Self::String | Self::Number | Self::Bool => false,
        }
    }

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
                fields.map_or(Self::Unclear, |all| Self::Object(Fields::new(all)))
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
        default_value: KeptValue::default(),
    })
}
