//! The dashboard says what happened, and no more.

mod coverage;
mod faults;
mod forms;
mod modules;
mod reading;
mod search;
mod totals;
mod upgrade;
