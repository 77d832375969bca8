//! What pages are built from. maud escapes every value, and only a rule's manual goes round it.

pub mod chain;
pub mod chart;
pub mod layout;
pub mod parts;
pub mod reviews;
pub mod source;
pub mod text;
