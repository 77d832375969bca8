//! The App from the outside: the real server, real Postgres and real git, against a fake GitHub.
#![cfg(feature = "server")]

#[path = "../../src/git/testing.rs"]
pub mod module_host;
#[path = "../support/mod.rs"]
pub mod support;

mod commands;
mod dashboard;
mod environments;
mod fake;
mod fix;
mod installations;
mod isolation;
mod large;
mod life;
mod model;
mod modules;
mod operations;
mod outages;
mod plans;
mod restarts;
mod retention;
mod reviews;
mod samples;
mod scene;
mod settings;
mod threads;
mod verdicts;
mod web_access;
mod web_browser;
mod web_helpers;
mod web_pages;
mod web_setup;
mod webhook;
