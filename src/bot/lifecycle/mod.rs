//! A fault's life: raised in a pull request, merged, and mended on the default branch.

mod changes;
mod identity;
mod losses;
mod record;
mod seen;
#[cfg(test)]
mod tests;

pub use seen::needs_a_base;
