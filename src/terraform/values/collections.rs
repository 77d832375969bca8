//! The contents of collections. Each knows what lies within it, so that asking costs no walk.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use super::{ByKey, CHECKOUT, Data, Digest, Marks, Ty, Val};

/// A heavier value is unsure. This bounds every walk, however often a value repeats a shared part.
pub const MAX_WEIGHT: usize = 4_000_000;
/// A value that nests deeper is unsure.
pub const MAX_DEPTH: usize = 128;
const BYTES_PER_WEIGHT: usize = 16;

/// An object, never null, of which only some attributes are told: a resource instance, or a module
/// that was not read. Reading any attribute works.
pub struct Open {
    pub told: Attributes,
    /// What is read in the place of one that is told. It gives `None` if that counts as not told.
    /// Few attributes are ever read, so this is put off until one is.
    pub read_back: Option<ReadBack>,
    pub rest: Box<dyn Fn(&str) -> Val + Send + Sync>,
}

type ReadBack = Box<dyn Fn(&str, &Val) -> Option<Val> + Send + Sync>;

impl Open {
    /// `None` if it is one of the rest.
    pub fn read_told(&self, name: &str) -> Option<Val> {
        let told = self.told.get(name)?;
        match &self.read_back {
            Some(read_back) => read_back(name, told),
            None => Some(told.clone()),
        }
    }
}

impl fmt::Debug for Open {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_map().entries(&*self.told).finish_non_exhaustive()
    }
}

impl PartialEq for Open {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

#[derive(Clone, Copy, Default)]
struct Summary {
    weight: usize,
    depth: usize,
    marks: Marks,
    has_unsure: bool,
    has_unsure_type: bool,
    has_anonymous: bool,
    has_unknown: bool,
    names_checkout: bool,
}

impl Summary {
    fn around<'v>(parts: impl Iterator<Item = &'v Val>) -> Self {
        let mut whole = Self {
            weight: 1,
            depth: 1,
            ..Self::default()
        };
        for value in parts {
            let part = value.summary();
            whole.weight = whole.weight.saturating_add(part.weight);
            whole.depth = whole.depth.max(part.depth + 1);
            whole.marks |= part.marks;
            whole.has_unsure |= part.has_unsure;
            whole.has_unsure_type |= part.has_unsure_type;
            whole.has_anonymous |= part.has_anonymous;
            whole.has_unknown |= part.has_unknown;
            whole.names_checkout |= value.names_checkout();
        }
        whole
    }

    /// Types can be built up from one another as values can, so they have a weight too.
    fn of_type(ty: &Ty) -> Self {
        let outline = ty.outline();
        Self {
            weight: outline.weight,
            depth: outline.depth,
            has_unsure_type: outline.has_any,
            ..Self::default()
        }
    }
}

struct Contents<T> {
    all: T,
    summary: Summary,
    ty: OnceLock<Ty>,
    digest: OnceLock<Digest>,
}

#[derive(Clone)]
pub struct Elements(Arc<Contents<Box<[Val]>>>);

#[derive(Clone)]
pub struct Attributes(Arc<Contents<ByKey>>);

impl Elements {
    pub(super) fn digest(&self) -> Digest {
        let build = || Digest::of(("list", Vec::from_iter(self.iter().map(Val::digest))));
        *self.0.digest.get_or_init(build)
    }

    pub(super) fn tuple_type(&self) -> Ty {
        let build = || Ty::Tuple(self.iter().map(Val::ty).collect());
        self.0.ty.get_or_init(build).clone()
    }
}

impl Attributes {
    pub(super) fn digest(&self) -> Digest {
        let entries = self.iter().map(|(key, value)| (key, value.digest()));
        *(self.0.digest).get_or_init(|| Digest::of(("map", Vec::from_iter(entries))))
    }

    /// Whether the two are copies of one value, and not merely equal.
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub(super) fn object_type(&self) -> Ty {
        let build = || Ty::object(self.iter().map(|(name, value)| (name.clone(), value.ty())));
        self.0.ty.get_or_init(build).clone()
    }
}

impl FromIterator<Val> for Elements {
    fn from_iter<I: IntoIterator<Item = Val>>(elements: I) -> Self {
        let all: Box<[Val]> = elements.into_iter().collect();
        Self(Arc::new(Contents {
            summary: Summary::around(all.iter()),
            all,
            ty: OnceLock::new(),
            digest: OnceLock::new(),
        }))
    }
}

impl<K: Into<Arc<str>>> FromIterator<(K, Val)> for Attributes {
    fn from_iter<I: IntoIterator<Item = (K, Val)>>(entries: I) -> Self {
        let entries = entries.into_iter().map(|(key, value)| (key.into(), value));
        let all: ByKey = entries.collect();
        let mut summary = Summary::around(all.values());
        for key in all.keys() {
            summary.weight += key.len() / BYTES_PER_WEIGHT;
            summary.names_checkout |= key.starts_with(CHECKOUT);
        }
        Self(Arc::new(Contents {
            summary,
            all,
            ty: OnceLock::new(),
            digest: OnceLock::new(),
        }))
    }
}

impl Deref for Elements {
    type Target = [Val];

    fn deref(&self) -> &[Val] {
        &self.0.all
    }
}

impl Deref for Attributes {
    type Target = ByKey;

    fn deref(&self) -> &Self::Target {
        &self.0.all
    }
}

impl PartialEq for Elements {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.all == other.0.all
    }
}

impl PartialEq for Attributes {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0.all == other.0.all
    }
}

impl fmt::Debug for Elements {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.all.fmt(out)
    }
}

impl fmt::Debug for Attributes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.all.fmt(out)
    }
}

impl Val {
    pub(super) fn within_limits(data: Data) -> Self {
        let value = Self::from(data);
        let summary = value.summary();
        if summary.weight > MAX_WEIGHT || summary.depth > MAX_DEPTH {
            return Self::unsure().marked(summary.marks.hiding());
        }
        value
    }

    #[inline]
    fn summary(&self) -> Summary {
        let leaf = |weight: usize| Summary {
            weight,
            ..Summary::default()
        };
        let sure_type = |ty: &Ty| Summary {
            has_unsure_type: false,
            ..Summary::of_type(ty)
        };
        let mut summary = match &self.data {
            Data::Bool(_) | Data::Number(_) => leaf(1),
            Data::String(text) => leaf(1 + text.len() / BYTES_PER_WEIGHT),
            Data::Null(ty) => sure_type(ty),
            Data::List(ty, all) | Data::Set(ty, all) if all.is_empty() => sure_type(ty),
            Data::Map(ty, all) if all.is_empty() => sure_type(ty),
            Data::Unsure(ty) => Summary {
                has_unsure: true,
                has_anonymous: self.symbol.is_none(),
                has_unknown: self.is_unknown(),
                ..Summary::of_type(ty)
            },
            Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) => all.0.summary,
            Data::Object(all) | Data::Map(_, all) => all.0.summary,
            Data::Open(open) => Summary {
                has_unsure: true,
                has_unsure_type: true,
                has_anonymous: false,
                has_unknown: false,
                ..open.told.0.summary
            },
        };
        summary.marks |= self.marks;
        summary
    }

    /// It costs less than the summary of the whole, which has to weigh a type.
    #[inline]
    fn of_parts(&self) -> Option<&Summary> {
        match &self.data {
            Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) => Some(&all.0.summary),
            Data::Object(all) | Data::Map(_, all) => Some(&all.0.summary),
            Data::Open(open) => Some(&open.told.0.summary),
            _ => None,
        }
    }

    /// The steps that it takes to go through all of it.
    pub fn weight(&self) -> usize {
        self.summary().weight
    }

    /// The marks on it and on anything within it.
    pub fn deep_marks(&self) -> Marks {
        self.marks | self.of_parts().map_or(Marks::NONE, |parts| parts.marks)
    }

    /// Whether any part of it must not be shown.
    pub fn is_secret(&self) -> bool {
        self.deep_marks().contains(Marks::SECRET)
    }

    pub fn is_wholly_sure(&self) -> bool {
        !self.summary().has_unsure
    }

    /// Whether an unsure part of it has no symbol.
    pub fn has_anonymous(&self) -> bool {
        match &self.data {
            Data::Unsure(_) => self.symbol.is_none(),
            Data::Open(_) => false,
            _ => self.of_parts().is_some_and(|parts| parts.has_anonymous),
        }
    }

    /// Whether Terraform's plan surely does not know some part of it.
    pub fn has_unknown(&self) -> bool {
        self.summary().has_unknown
    }

    /// Whether the type of any part of it is in doubt.
    pub fn is_loose(&self) -> bool {
        let summary = self.summary();
        summary.has_unsure_type || summary.marks.contains(Marks::LOOSE)
    }

    /// Whether it holds an absolute path in the checkout, of which the start is made up.
    pub fn names_checkout(&self) -> bool {
        match &self.data {
            Data::String(text) => text.len() >= CHECKOUT.len() && text.contains(CHECKOUT),
            Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) => {
                all.0.summary.names_checkout
            }
            Data::Object(all) | Data::Map(_, all) => all.0.summary.names_checkout,
            _ => false,
        }
    }

    /// The same value with other parts, which must have the types of those that they replace.
    pub fn with_parts(&self, mut replace: impl FnMut(&Val) -> Val) -> Val {
        let mut entry = |(key, value): (&Arc<str>, &Val)| (key.clone(), replace(value));
        let rebuilt = match &self.data {
            Data::Object(all) => Val::object(all.iter().map(&mut entry)),
            Data::Map(ty, all) => Val::map(ty.clone(), all.iter().map(&mut entry)),
            Data::Tuple(all) => Val::tuple(all.iter().map(replace)),
            Data::List(ty, all) => Val::list(ty.clone(), all.iter().map(replace)),
            Data::Set(ty, all) => Val::set(ty.clone(), all.iter().map(replace)),
            _ => return self.clone(),
        };
        rebuilt.marked(self.marks)
    }

    /// Without the `SENSITIVE` mark at any depth. What was so is still `SECRET`.
    pub fn declassified(&self) -> Val {
        if !self.deep_marks().contains(Marks::SENSITIVE) {
            return self.clone();
        }
        let mut value = self.with_parts(Self::declassified);
        value.marks = value.marks.without(Marks::SENSITIVE);
        value
    }
}
