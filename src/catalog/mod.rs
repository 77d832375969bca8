//! What providers mean, loaded from data files. `docs/catalog.md` says how they are made.

pub mod changes;
pub mod checks;
pub mod cloud_ids;
pub mod documents;
pub mod durations;
mod entries;
mod families;
pub mod forms;
pub mod lifetimes;
mod lists;
mod names;
pub mod orders;
pub mod ownership;
mod patterns;
pub mod places;
pub mod policies;
mod preloading;
mod providers;
mod remembered;
mod schemas;
mod table;
#[cfg(test)]
mod tests;
pub mod traits;
pub mod values;

use std::borrow::Cow;

pub use names::{identity, links};
pub use preloading::{preload, preload_for};
pub use providers::Catalog;
pub use schemas::{Attribute, Schema, Shape, Source, outline, schema};

use crate::terraform::Mode;

/// How the data files spell a type.
fn key(mode: Mode, type_name: &str) -> Cow<'_, str> {
    match mode {
        Mode::Managed => type_name.into(),
        Mode::Data => ["data.", type_name].concat().into(),
        Mode::Ephemeral => format!("ephemeral.{type_name}").into(),
    }
}
