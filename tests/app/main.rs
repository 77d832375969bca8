//! The App from the outside: the real server, real Postgres and real git, against a fake GitHub.
#![cfg(feature = "server")]

#[path = "../support/mod.rs"]
pub mod support;

mod fake;
mod samples;
