//! firstapply finds the faults that make Terraform's first apply fail or destroy something.
//!
//! The stable interface is the command line and the HTTP routes. `docs/architecture.md` maps the
//! code.

// Some of the analyser's interface has only the server as its user. The default build checks for
// dead code.
#![cfg_attr(not(feature = "server"), allow(dead_code, unused_imports))]

// Each module imports only from those above it.
mod terraform;

mod catalog;

mod finding;

mod environments;

mod plan;

mod rules;

mod settings;

mod analysis;

mod git;

mod report;

#[cfg(feature = "server")]
mod github;

#[cfg(feature = "server")]
mod store;

#[cfg(feature = "server")]
mod bot;

#[cfg(feature = "server")]
mod web;

mod cli;

#[cfg(any(test, fuzzing))]
pub mod fuzzing;

pub use cli::run;
