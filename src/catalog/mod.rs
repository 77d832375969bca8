//! What providers mean, loaded from data files. `docs/catalog.md` says how they are made.

mod names;
pub mod orders;
mod schemas;
mod table;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

pub use names::{identity, links};
pub use schemas::{Attribute, Shape, Source, schema};

use crate::terraform::Mode;

/// How the data files spell a type.
fn key(mode: Mode, type_name: &str) -> Cow<'_, str> {
    match mode {
        Mode::Managed => type_name.into(),
        Mode::Data => format!("data.{type_name}").into(),
        Mode::Ephemeral => format!("ephemeral.{type_name}").into(),
    }
}
