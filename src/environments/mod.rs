//! The environments that people deploy: each a root, its real inputs, and how we know.

mod backend;
mod discovery;
mod index;
mod inputs;
mod naming;
mod root;
mod survey;
pub mod terragrunt;
mod ties;
mod value_files;

#[cfg(test)]
mod tests;

pub use index::{Cache, Index};
pub use inputs::{Given, Inputs, Outside};
pub use root::{Declared, Environment, Kind, Root};
pub use survey::Survey;
