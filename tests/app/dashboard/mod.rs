//! The dashboard says what happened, and no more.

mod coverage;
mod faults;
mod forms;
pub mod modules;
pub mod reading;
mod search;
mod totals;
mod upgrade;
