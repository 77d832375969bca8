//! Terraform's built-in functions.

mod host;

pub use host::{Files, NoFiles};
