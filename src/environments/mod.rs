//! The environments that people deploy: each a root, its real inputs, and how we know.

mod inputs;
pub mod terragrunt;

pub use inputs::{Given, Inputs, Outside};
