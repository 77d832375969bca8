//! The Terraform language. It reads through [`tree::FileTree`] and does no other I/O.

pub mod condition;
pub mod config;
mod evaluate;
mod graph;
pub mod known;
pub mod loader;
pub mod module;
pub mod site;
pub mod solver;
pub mod syntax;
pub mod term;
pub mod tree;
mod types;
pub mod version;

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
