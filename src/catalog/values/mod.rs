//! The values that an API refuses. `docs/constraints.md` describes the format and the tables.

mod bounds;
mod class;
mod condition;
mod constraint;
mod files;
pub mod grammars;
mod lengths;
mod pattern;
mod rows;
#[cfg(test)]
mod tests;

use std::sync::{Arc, LazyLock};

pub use bounds::Bounds;
pub use class::Class;
pub use condition::{Condition, Relation, Test};
pub use constraint::{Constraint, OTHER, Origin, Other, Tie};
use files::CURATED;
pub use lengths::fixed_length;
pub use pattern::Pattern;
use serde_json::Value as Json;

use crate::terraform::Mode;
use crate::terraform::once_map::OnceMap;

/// The curated constraints of a type.
pub fn curated<'a>(mode: Mode, type_name: &str) -> Vec<&'a Constraint> {
    let positions = CURATED.about(mode, type_name);
    positions.iter().map(|it| CURATED.at(*it)).collect()
}

/// The curated constraints on the inputs of registry modules.
pub fn of_modules<'a>() -> impl Iterator<Item = &'a Constraint> {
    let positions = CURATED.positions(|types| types.is_empty());
    positions.map(|it| CURATED.at(it))
}

/// The constraints that the vendor and the provider publish for a type.
pub fn published(mode: Mode, type_name: &str) -> &'static [Constraint] {
    static READ: LazyLock<OnceMap<Arc<str>, &[Constraint]>> = LazyLock::new(OnceMap::default);
    let key = super::key(mode, type_name);
    let section = files::table(first_word(type_name)).map(|table| table.section(&key));
    // Only the catalog's own types are remembered, so the memo is bounded.
    match section.filter(|section| !section.is_empty()) {
        Some(section) => READ.get(key.into(), || rows::constraints(section).leak()),
        None => &[],
    }
}

/// The document that a data source renders from its arguments, if the catalog knows how it does.
pub fn rendered(data_source: &str, arguments: impl FnOnce() -> Json) -> Option<Json> {
    (data_source == "aws_iam_policy_document")
        .then(|| grammars::render_policy_document(&arguments()))
}

fn first_word(name: &str) -> &str {
    name.split(['_', '.']).next().unwrap_or(name)
}
