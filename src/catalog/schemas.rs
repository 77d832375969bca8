//! The attributes of each type: their shape, who sets them, and what a plan does with them.

use super::table::{Section, Table};
use crate::terraform::Mode;

pub(super) const SCHEMAS: Table = Table(include_str!("data/schemas.tsv"));

/// The schema of a type, or `None` for a type outside the catalog.
pub fn schema(mode: Mode, type_name: &str) -> Option<Schema> {
    let section = SCHEMAS.section(&super::key(mode, type_name));
    (!section.is_empty()).then_some(Schema(section))
}

/// The names of all resource types, in order.
pub(super) fn managed_types() -> impl Iterator<Item = &'static str> {
    SCHEMAS.keys().filter(|key| !key.contains('.'))
}

#[derive(Clone, Copy, Debug)]
pub struct Schema(Section);

impl Schema {
    /// An attribute or nested block, by a dotted path with no indexes, such as `metadata.name`, to
    /// four levels.
    pub fn attribute(&self, path: &str) -> Option<Attribute> {
        let (parent, name) = path.rsplit_once('.').unwrap_or(("", path));
        let [_, fields] = self.0.rows().find(|[block, _]| *block == parent)?;
        fields
            .split(' ')
            .find_map(|field| field.strip_prefix(name)?.strip_prefix(':'))
            .and_then(Attribute::decode)
    }

    /// Whether a path leads to nested blocks or objects, whose own attributes are described.
    pub fn is_block(&self, path: &str) -> bool {
        !path.is_empty() && self.0.rows().any(|[block, _]| block == path)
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
            _ => Shape::Any,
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
