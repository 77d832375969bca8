//! What a provider plans when an argument of an existing object changes. The providers' own answers
//! stand in `data/changes.tsv`, which `docs/catalog.md` explains.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::remembered::Remembered;
use super::table::Table;
use super::{Attribute, Source, schema};
use crate::terraform::Mode;

mod conditions;
#[cfg(test)]
mod tests;

pub(super) use conditions::preload;

pub(super) const CHANGES: Table = Table(include_str!("../data/changes.tsv"));

/// The schemas describe paths of so many names.
const SCHEMA_DEPTH: usize = 4;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Updates,
    Replaces,
    /// It may do either.
    Unsure,
}

/// What an argument, by its path, is set to in both the old and the new object: its text, or an empty
/// one if it is not set. It is `None` if they differ, or if we cannot tell.
pub type Others<'a> = &'a dyn Fn(&str) -> Option<String>;

/// `path` is dotted, has no indexes, and may be of any depth. That of a nested block asks about their
/// number alone, unless it has four names or more: then the answer holds for any change within.
///
/// It may depend on another argument of the object, as the `data` of a Kubernetes secret does on
/// `immutable`.
pub fn effect_beside(
    type_name: &str,
    path: &str,
    old: Setting,
    new: Setting,
    others: Others,
) -> Effect {
    let [old, new] = [old, new].map(|setting| or_default(type_name, path, setting));
    if new == Setting::Unset && is_computed(type_name, path) {
        // Most providers keep the value that they have.
        return Effect::Unsure;
    }
    if let Some(effect) = conditions::effect(type_name, path, old, new, others) {
        return effect;
    }
    let Some(letters) = letters(type_name, path) else {
        let forces = attribute(type_name, path).is_some_and(|it| it.forces_replacement);
        return match new {
            Setting::Unknown if forces && old != Setting::Unset => Effect::Replaces,
            _ => Effect::Unsure,
        };
    };
    let position = match (old, new) {
        _ if letters.len() == 1 => 0,
        (Setting::Unset, Setting::Unknown) => 4,
        (_, Setting::Unknown) => 3,
        (_, Setting::Unset) => 2,
        (Setting::Unset, _) => 1,
        _ => 0,
    };
    match letters.as_bytes().get(position) {
        Some(b'u') => Effect::Updates,
        Some(b'r') => Effect::Replaces,
        _ => Effect::Unsure,
    }
}

/// What the provider plans for a string, a number or a bool that is not set.
pub fn default_of(type_name: &str, path: &str) -> Option<&'static str> {
    thread_local! {
        static BY_TYPE: Remembered<Rc<FxHashMap<&'static str, &'static str>>> = Remembered::default();
    }
    let read = || {
        let entries = row(type_name, "defaults").unwrap_or_default().split('\t');
        Rc::new(entries.filter_map(|entry| entry.split_once('=')).collect())
    };
    BY_TYPE.with(|by_type| by_type.get(type_name, read).get(path).copied())
}

/// What becomes of a top-level attribute that is not set, when its object is updated in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InUpdate {
    Stays,
    /// Every update makes it unknown.
    TurnsUnknown,
    Unsure,
}

pub fn in_update(type_name: &str, name: &str) -> InUpdate {
    if row(type_name, "effects").is_none() || attribute(type_name, name).is_none() {
        return InUpdate::Unsure;
    }
    match row(type_name, "update").and_then(|row| entry(row, name)) {
        None => InUpdate::Stays,
        Some("unknown") => InUpdate::TurnsUnknown,
        Some(_) => InUpdate::Unsure,
    }
}

fn attribute(type_name: &str, path: &str) -> Option<Attribute> {
    schema(Mode::Managed, type_name)?.attribute(path)
}

fn is_computed(type_name: &str, path: &str) -> bool {
    attribute(type_name, path).is_some_and(|it| it.source == Source::OptionalComputed)
}

fn or_default<'a>(type_name: &str, path: &str, setting: Setting<'a>) -> Setting<'a> {
    match setting {
        Setting::Unset => default_of(type_name, path).map_or(setting, Setting::Text),
        _ => setting,
    }
}

/// One letter for any change, or one for each of five kinds.
fn letters(type_name: &str, path: &str) -> Option<&'static str> {
    let row = row(type_name, "effects")?;
    let mut path = path;
    loop {
        if let Some(letters) = entry(row, path) {
            return Some(letters);
        }
        if path.split('.').count() <= SCHEMA_DEPTH {
            let is_argument = attribute(type_name, path)?.source != Source::Computed;
            return is_argument.then_some("u");
        }
        (path, _) = path.rsplit_once('.')?;
    }
}

fn row(type_name: &str, kind: &str) -> Option<&'static str> {
    let mut rows = CHANGES.section(type_name).rows();
    rows.find(|[found, _]| *found == kind).map(|[_, row]| row)
}

fn entry(row: &'static str, path: &str) -> Option<&'static str> {
    row.split('\t')
        .find_map(|entry| entry.strip_prefix(path)?.strip_prefix('='))
}
