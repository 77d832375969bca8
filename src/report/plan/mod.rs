//! A plan as text, Markdown and JSON. Paths start at the top of the repository.
//!
//! JSON lists every change. All that people read is made from a [`Digest`], in the same `words`.

mod counts;
mod digest;
pub mod json;
pub mod markdown;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
pub mod text;
pub mod words;

pub use digest::{Digest, Limits, Rows, Table};
