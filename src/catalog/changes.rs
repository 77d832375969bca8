//! What a provider plans when an argument of an existing object changes.

use super::schema;
use crate::terraform::Mode;

/// An argument's value on one side of a change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setting<'a> {
    /// It is null and has no default, or there is no such nested block.
    Unset,
    /// A string, a number or a bool, as the string that it converts to.
    Text(&'a str),
    /// A collection, some nested blocks, or a value that the plan knows and we do not.
    Other,
    /// The plan does not know it yet.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Updates,
    Replaces,
    /// It may do either.
    Unsure,
}

/// `path` is dotted and has no indexes. That of a nested block asks about their number alone.
pub fn effect(type_name: &str, path: &str, _old: Setting, _new: Setting) -> Effect {
    let attribute = schema(Mode::Managed, type_name).and_then(|schema| schema.attribute(path));
    match attribute {
        Some(attribute) if attribute.forces_replacement => Effect::Replaces,
        Some(_) => Effect::Updates,
        None => Effect::Unsure,
    }
}

/// What the provider plans for a string, a number or a bool that is not set.
pub fn default_of(_type_name: &str, _path: &str) -> Option<&'static str> {
    None
}

/// What becomes of a top-level attribute that is not set, when its object is updated in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InUpdate {
    Stays,
    /// Every update makes it unknown.
    TurnsUnknown,
    Unsure,
}

pub fn in_update(_type_name: &str, attribute: &str) -> InUpdate {
    match attribute {
        "id" | "arn" | "name" => InUpdate::Stays,
        _ => InUpdate::Unsure,
    }
}
