//! Terraform's values with their types, of which any part can be unsure.
//!
//! An unsure value stands for every value of its type, null among them. An `Err` means that
//! Terraform fails whichever of those it is.

mod alternatives;
mod by_key;
mod collections;
mod comparison;
mod conversion;
mod failure;
mod marks;
pub mod numbers;
mod sets;
mod showing;
mod symbols;
mod types;
mod unification;

use std::sync::Arc;

use unicode_normalization::{UnicodeNormalization, is_nfc};

pub use by_key::ByKey;
pub use collections::{Attributes, Elements, MAX_DEPTH, MAX_WEIGHT, Open};
pub use conversion::convert;
pub use failure::{Failure, FailureKind, Outcome};
pub use marks::Marks;
pub use showing::with_values_hidden;
pub use symbols::{Digest, Form, Symbol};
pub use types::Ty;
pub use unification::{can_convert, unify};

/// The folder that stands for the top of the checkout in absolute paths. No result may depend on
/// its spelling.
pub const CHECKOUT: &str = "/repository-checkout";

/// A longer string is unsure.
pub const MAX_STRING_BYTES: usize = 8 << 20;

/// `==` compares types and marks too. [`Val::equals`] is Terraform's operator.
#[derive(Clone, Debug, PartialEq)]
pub struct Val {
    pub data: Data,
    pub marks: Marks,
    /// Where an unsure or open value comes from.
    pub symbol: Option<Arc<Symbol>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    Null(Ty),
    /// `Any` in its type means that the type is not known either.
    Unsure(Ty),
    Bool(bool),
    /// It stands for the shortest decimal that reads as this float.
    Number(f64),
    String(Arc<str>),
    Tuple(Elements),
    /// A list, a set and a map have the type of their elements.
    List(Ty, Elements),
    /// In Terraform's order. Every element is sure, and its marks are on the set.
    Set(Ty, Elements),
    Object(Attributes),
    Map(Ty, Attributes),
    Open(Arc<Open>),
}

impl From<Data> for Val {
    fn from(data: Data) -> Self {
        Self {
            data,
            marks: Marks::NONE,
            symbol: None,
        }
    }
}

impl Val {
    pub fn unsure() -> Self {
        Self::unsure_of(Ty::Any)
    }

    pub fn unsure_of(ty: Ty) -> Self {
        Data::Unsure(ty).into()
    }

    /// An unsure tuple or object, which may be empty, whose parts are like those of this list or
    /// map. Only what goes through the parts can rely on their type.
    pub fn unsure_like(collection: Ty) -> Self {
        Self {
            data: Data::Unsure(collection),
            marks: Marks::LOOSE,
            symbol: None,
        }
    }

    pub fn null() -> Self {
        Self::null_of(Ty::Any)
    }

    pub fn null_of(ty: Ty) -> Self {
        Data::Null(ty).into()
    }

    pub fn bool(value: bool) -> Self {
        Data::Bool(value).into()
    }

    /// It is unsure if Terraform, which has more digits, may hold another number.
    pub fn number(value: f64) -> Self {
        if numbers::is_precise(value) {
            Data::Number(value).into()
        } else {
            Self::unsure_of(Ty::Number)
        }
    }

    /// Terraform keeps every string in Unicode's composed form.
    pub fn string(text: &str) -> Self {
        if text.len() > MAX_STRING_BYTES {
            Self::unsure_of(Ty::String)
        } else if text.is_ascii() || is_nfc(text) {
            Data::String(text.into()).into()
        } else {
            Data::String(text.nfc().collect::<String>().into()).into()
        }
    }

    /// As [`Self::string`], without a copy where the text can stay as it is.
    pub fn shared_string(text: &Arc<str>) -> Self {
        if text.len() <= MAX_STRING_BYTES && text.is_ascii() {
            return Data::String(text.clone()).into();
        }
        Self::string(text)
    }

    /// A text as the key of a map.
    pub fn key(text: &str) -> Arc<str> {
        match Self::string(text).data {
            Data::String(composed) => composed,
            _ => text.into(),
        }
    }

    pub fn tuple(elements: impl IntoIterator<Item = Val>) -> Self {
        Self::within_limits(Data::Tuple(elements.into_iter().collect()))
    }

    /// The elements must have this type already.
    pub fn list(element: Ty, elements: impl IntoIterator<Item = Val>) -> Self {
        Self::within_limits(Data::List(element, elements.into_iter().collect()))
    }

    /// The last of two equal keys wins.
    pub fn object<K: Into<Arc<str>>>(entries: impl IntoIterator<Item = (K, Val)>) -> Self {
        Self::within_limits(Data::Object(entries.into_iter().collect()))
    }

    /// The elements must have this type already.
    pub fn map<K: Into<Arc<str>>>(
        element: Ty,
        entries: impl IntoIterator<Item = (K, Val)>,
    ) -> Self {
        Self::within_limits(Data::Map(element, entries.into_iter().collect()))
    }

    pub fn open(open: Open) -> Self {
        Self::within_limits(Data::Open(Arc::new(open)))
    }

    /// Adds marks.
    #[inline]
    pub fn marked(mut self, marks: Marks) -> Self {
        self.marks |= marks;
        if marks.contains(Marks::LOOSE) {
            match &mut self.data {
                // Nothing that unifies with a string changes it.
                Data::String(_) | Data::Unsure(Ty::String) | Data::Null(Ty::String) => {}
                Data::Unsure(ty) => *ty = Ty::Any,
                _ => return self,
            }
            self.marks = self.marks.without(Marks::LOOSE);
        }
        self
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.data {
            Data::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.data {
            Data::Bool(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        match self.data {
            Data::Number(value) => Some(value),
            _ => None,
        }
    }

    /// Those of a tuple, a list or a set, without the marks of the whole.
    pub fn as_elements(&self) -> Option<&[Val]> {
        match &self.data {
            Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) => Some(all),
            _ => None,
        }
    }

    /// Those of an object or a map, without the marks of the whole.
    pub fn as_attributes(&self) -> Option<&ByKey> {
        match &self.data {
            Data::Object(all) | Data::Map(_, all) => Some(all),
            _ => None,
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null(_))
    }

    pub fn is_unsure(&self) -> bool {
        matches!(self.data, Data::Unsure(_))
    }

    pub fn ty(&self) -> Ty {
        match &self.data {
            Data::Null(ty) | Data::Unsure(ty) => ty.clone(),
            Data::Bool(_) => Ty::Bool,
            Data::Number(_) => Ty::Number,
            Data::String(_) => Ty::String,
            Data::Tuple(elements) => elements.tuple_type(),
            Data::List(element, _) => Ty::list(element.clone()),
            Data::Set(element, _) => Ty::set(element.clone()),
            Data::Object(attributes) => attributes.object_type(),
            Data::Map(element, _) => Ty::map(element.clone()),
            Data::Open(_) => Ty::Any,
        }
    }

    /// An attribute or an element of a map, with the marks of the whole.
    pub fn get(&self, name: &str) -> Option<Val> {
        let found = match &self.data {
            Data::Open(open) => open.read_told(name).unwrap_or_else(|| (open.rest)(name)),
            _ => self.as_attributes()?.get(name)?.clone(),
        };
        Some(found.marked(self.marks))
    }

    /// The keys and values in the order of a `for`, with the marks of the whole.
    pub fn entries(&self) -> Option<Vec<(Val, Val)>> {
        let entry = |key: Val, value: &Val| {
            let value = value.clone().marked(self.marks);
            (key.marked(self.marks.secrecy()), value)
        };
        Some(match &self.data {
            Data::Tuple(all) | Data::List(_, all) => (all.iter().enumerate())
                .map(|(position, value)| entry(Val::number(position as f64), value))
                .collect(),
            Data::Set(_, all) => (all.iter())
                .map(|value| entry(value.clone().marked(self.marks), value))
                .collect(),
            Data::Object(all) | Data::Map(_, all) => (all.iter())
                .map(|(key, value)| entry(Data::String(key.clone()).into(), value))
                .collect(),
            _ => return None,
        })
    }
}
