//! The attributes of each type: their shape, who sets them, and what a plan does with them.

use std::sync::{LazyLock, OnceLock};

use rustc_hash::FxHashMap;

use super::remembered::Remembered;
use super::table::{Section, Table};
use super::traits;
use crate::terraform::Mode;
use crate::terraform::once_map::OnceMap;

pub(super) const SCHEMAS: Table = Table(include_str!("data/schemas.tsv"));

/// The schema of a type whose provider was asked for plans, so that it says what a plan does.
pub fn schema(mode: Mode, type_name: &str) -> Option<Schema> {
    thread_local! {
        static BY_MODE: [Remembered<Option<Schema>>; 3] = Default::default();
    }
    let find = || outline(mode, type_name).filter(|_| !traits::is_only_outlined(type_name));
    BY_MODE.with(|by_mode| by_mode[mode as usize].get(type_name, find))
}

/// The schema of any type in the catalog. It may have been read from documentation: then it may
/// lack attributes, call one optional that the provider fills in, and tells of no replacement.
pub fn outline(mode: Mode, type_name: &str) -> Option<Schema> {
    let section = SCHEMAS.section(&super::key(mode, type_name));
    // Only the catalog's own types are remembered, so the memo is bounded.
    static READ: LazyLock<OnceMap<usize, Schema>> = LazyLock::new(OnceMap::default);
    (!section.is_empty()).then(|| READ.get(section.id(), || Schema::of(section)))
}

/// The names of all resource types, in order.
#[cfg(test)]
pub(super) fn managed_types() -> impl Iterator<Item = &'static str> {
    SCHEMAS.keys().filter(|key| !key.contains('.'))
}

#[derive(Clone, Copy, Debug)]
pub struct Schema(&'static Blocks);

#[derive(Debug)]
struct Blocks {
    top_level: Option<Fields>,
    nested: FxHashMap<&'static str, Fields>,
}

/// Those of a type, or of one of its nested blocks.
#[derive(Debug)]
struct Fields {
    row: &'static str,
    /// The code of each, by its name.
    codes: OnceLock<FxHashMap<&'static str, &'static str>>,
}

impl Schema {
    fn of(section: Section) -> Self {
        let with_fields = |[block, row]: [&'static str; 2]| {
            let codes = OnceLock::new();
            (block, Fields { row, codes })
        };
        let mut nested = FxHashMap::from_iter(section.rows().map(with_fields));
        let top_level = nested.remove("");
        Self(Box::leak(Box::new(Blocks { top_level, nested })))
    }

    /// An attribute or nested block, by a dotted path with no indexes, such as `metadata.name`, to
    /// four levels. It is `None` too where its shape is not known.
    pub fn attribute(&self, path: &str) -> Option<Attribute> {
        self.code(path).and_then(Attribute::decode)
    }

    /// Whether it has an attribute, of whatever shape.
    #[cfg(test)]
    pub fn has(&self, path: &str) -> bool {
        self.code(path).is_some()
    }

    /// Whether a configuration can set an attribute, of whatever shape.
    pub(super) fn has_argument(&self, path: &str) -> bool {
        self.code(path).is_some_and(|code| !code.contains('c'))
    }

    /// Whether only the provider sets an attribute, of whatever shape, and does so at apply.
    pub(super) fn is_set_at_apply(&self, path: &str) -> bool {
        self.code(path).is_some_and(|code| code.ends_with('c'))
    }

    fn code(&self, path: &str) -> Option<&'static str> {
        let (Fields { row, codes }, name) = match path.bytes().rposition(|it| it == b'.') {
            Some(dot) => (self.0.nested.get(&path[..dot])?, &path[dot + 1..]),
            None => (self.0.top_level.as_ref()?, path),
        };
        let split = || row.split(' ').filter_map(|it| it.split_once(':')).collect();
        codes.get_or_init(split).get(name).copied()
    }

    /// Whether a path leads to nested blocks or objects, whose own attributes are described.
    pub fn is_block(&self, path: &str) -> bool {
        self.0.nested.contains_key(path)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Attribute {
    pub shape: Shape,
    pub source: Source,
    /// A plan in which this argument is unknown replaces the object. False also where that could
    /// not be learnt.
    pub forces_replacement: bool,
    /// Computed, yet the provider knows it when it plans a create from known arguments. For a
    /// collection, its size is known, and each of its fields speaks for itself.
    pub known_at_plan: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Primitive,
    List,
    Set,
    Map,
    Object,
    Any,
}

impl Shape {
    pub fn is_list_or_set(self) -> bool {
        matches!(self, Self::List | Self::Set)
    }
}

/// Who gives an attribute its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Required,
    Optional,
    /// The configuration, or else the provider.
    OptionalComputed,
    Computed,
}

impl Attribute {
    /// `docs/catalog.md` explains the letters.
    fn decode(code: &str) -> Option<Self> {
        let [shape, source, marks @ ..] = code.as_bytes() else {
            return None;
        };
        let shape = match shape {
            b'p' => Shape::Primitive,
            b'l' => Shape::List,
            b's' => Shape::Set,
            b'm' => Shape::Map,
            b'o' => Shape::Object,
            b'a' => Shape::Any,
            _ => return None,
        };
        let source = match source {
            b'r' => Source::Required,
            b'o' => Source::Optional,
            b'd' => Source::OptionalComputed,
            _ => Source::Computed,
        };
        Some(Self {
            shape,
            source,
            forces_replacement: marks.contains(&b'!'),
            known_at_plan: marks.contains(&b'='),
        })
    }
}
