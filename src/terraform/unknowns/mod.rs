//! What a plan does not know yet.
//!
//! The first plan lacks the attributes of the resources that it creates. A later plan has those,
//! but still lacks the result of each data source whose read it defers until apply.

pub mod deferral;
mod first_plan;
mod later_plan;

pub use first_plan::FirstPlan;
pub use later_plan::{LaterPlan, Unknown};

/// What is asked of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Aspect {
    /// Every part of it, as `count` needs.
    Value,
    /// Only its keys or its length, as `for_each` needs. The keys of a set are its elements.
    Keys,
}

impl Aspect {
    /// What a plan must know of a block's `count` or `for_each`.
    pub fn needed_by(repetition: super::module::Repetition) -> Self {
        if repetition.is_count() {
            Self::Value
        } else {
            Self::Keys
        }
    }
}
