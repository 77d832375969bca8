//! What pages are built from. maud escapes every value, and only a rule's manual goes round it.

pub mod chain;
pub mod chart;
pub mod coverage;
pub mod layout;
pub mod parts;
pub mod plan;
pub mod progress;
pub mod reviews;
pub mod source;
pub mod text;
pub mod totals;
