//! The types of values.

use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Any,
    Bool,
    Number,
    String,
    List(Arc<Ty>),
    Set(Arc<Ty>),
    Map(Arc<Ty>),
    Tuple(Arc<[Ty]>),
    Object(Arc<BTreeMap<Arc<str>, Ty>>),
}

impl Ty {
    pub fn list(element: Ty) -> Self {
        Self::List(Arc::new(element))
    }

    pub fn set(element: Ty) -> Self {
        Self::Set(Arc::new(element))
    }

    pub fn map(element: Ty) -> Self {
        Self::Map(Arc::new(element))
    }

    pub fn object<K: Into<Arc<str>>>(attributes: impl IntoIterator<Item = (K, Ty)>) -> Self {
        let attributes = attributes.into_iter().map(|(name, ty)| (name.into(), ty));
        Self::Object(Arc::new(attributes.collect()))
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::Bool | Self::Number | Self::String)
    }

    /// Whether it is a list, a set or a tuple.
    pub fn is_sequence(&self) -> bool {
        matches!(self, Self::List(_) | Self::Set(_) | Self::Tuple(_))
    }

    /// Whether it is a map or an object.
    pub fn is_mapping(&self) -> bool {
        matches!(self, Self::Map(_) | Self::Object(_))
    }

    /// That of a list, a set or a map.
    pub fn element(&self) -> Option<&Ty> {
        match self {
            Self::List(element) | Self::Set(element) | Self::Map(element) => Some(element),
            _ => None,
        }
    }

    /// The types directly within it.
    pub fn parts(&self) -> impl Iterator<Item = &Ty> {
        let (elements, attributes) = match self {
            Self::Tuple(elements) => (&elements[..], None),
            Self::Object(attributes) => (&[][..], Some(attributes.values())),
            _ => (&[][..], None),
        };
        let attributes = attributes.into_iter().flatten();
        self.element().into_iter().chain(elements).chain(attributes)
    }

    pub fn has_any(&self) -> bool {
        *self == Self::Any || self.parts().any(Self::has_any)
    }

    /// For a message, such as "a list".
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Any => "a value",
            Self::Bool => "a bool",
            Self::Number => "a number",
            Self::String => "a string",
            Self::List(_) | Self::Tuple(_) => "a list",
            Self::Set(_) => "a set",
            Self::Map(_) => "a map",
            Self::Object(_) => "an object",
        }
    }
}
