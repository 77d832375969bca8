//! The types of values.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::Digest;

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
    Object(Arc<AttributeTypes>),
}

/// Those of an object. A module's input can have hundreds, so what lies within is worked out once.
#[derive(Debug)]
pub struct AttributeTypes {
    all: BTreeMap<Arc<str>, Ty>,
    outline: Outline,
    digest: OnceLock<Digest>,
}

/// What a walk through a whole type would tell.
#[derive(Clone, Copy, Debug)]
pub(super) struct Outline {
    pub weight: usize,
    pub depth: usize,
    pub has_any: bool,
    pub has_set: bool,
    pub has_object: bool,
}

impl Outline {
    const LEAF: Self = Self {
        weight: 1,
        depth: 0,
        has_any: false,
        has_set: false,
        has_object: false,
    };

    fn holding(self, part: &Ty) -> Self {
        let part = part.outline();
        Self {
            weight: self.weight.saturating_add(part.weight),
            depth: self.depth.max(part.depth + 1),
            has_any: self.has_any || part.has_any,
            has_set: self.has_set || part.has_set,
            has_object: self.has_object || part.has_object,
        }
    }
}

impl Deref for AttributeTypes {
    type Target = BTreeMap<Arc<str>, Ty>;

    fn deref(&self) -> &Self::Target {
        &self.all
    }
}

impl PartialEq for AttributeTypes {
    fn eq(&self, other: &Self) -> bool {
        self.outline.weight == other.outline.weight && self.all == other.all
    }
}

impl Eq for AttributeTypes {}

impl Hash for AttributeTypes {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.digest.get_or_init(|| Digest::of(&self.all))).hash(state);
    }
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
        let all = BTreeMap::from_iter(attributes);
        let own = Outline {
            has_object: true,
            ..Outline::LEAF
        };
        Self::Object(Arc::new(AttributeTypes {
            outline: all.values().fold(own, Outline::holding),
            all,
            digest: OnceLock::new(),
        }))
    }

    pub(super) fn outline(&self) -> Outline {
        let own = Outline {
            has_any: matches!(self, Self::Any),
            has_set: matches!(self, Self::Set(_)),
            ..Outline::LEAF
        };
        match self {
            Self::Any | Self::Bool | Self::Number | Self::String => own,
            Self::List(element) | Self::Set(element) | Self::Map(element) => own.holding(element),
            Self::Tuple(elements) => elements.iter().fold(own, Outline::holding),
            Self::Object(attributes) => attributes.outline,
        }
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
        self.outline().has_any
    }

    pub fn has_set(&self) -> bool {
        self.outline().has_set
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
