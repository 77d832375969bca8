//! The Terraform language. It reads through [`tree::FileTree`] and does no other I/O.
//!
//! `docs/architecture.md` has a glossary, and follows one expression through these modules.

// Each module imports only from those above it.
pub mod once_map;

pub mod recent;

pub mod tree;

pub mod version;

pub mod budget;

pub mod syntax;

pub mod values;

pub mod module;

pub mod builtins;

pub mod interpreter;

pub mod loader;

pub mod program;

pub mod terms;

pub mod evaluation;

pub mod rehearsal;

pub mod unknowns;

pub mod edit;

/// Which program runs the configuration, where the two differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Terraform,
    OpenTofu,
}

/// The kind of block that declares a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Mode {
    Managed,
    Data,
    Ephemeral,
}
