//! The Terraform language. It reads through [`tree::FileTree`] and does no other I/O.

pub mod tree;

/// Which program runs the configuration, where the two differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Terraform,
    OpenTofu,
}
