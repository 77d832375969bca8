//! What the App's tests, the demo and the benchmarks stand on: a fake GitHub, and a stage that runs the real
//! `firstapply serve` against it, with real Postgres and real git. Everything listens on loopback.

pub mod github;
mod janitor;
mod postgres;
mod server;
mod session;
mod sql;
mod stage;
mod wait;

pub use github::{Change, CheckRun, Comment, Fault, GitHub, Pull, Repo};
pub use postgres::programs as postgres_programs;
pub use server::{Server, binary};
pub use session::{Page, Session};
pub use stage::{Database, Setup, Stage};
pub use wait::{wait_for, wait_until, wait_within};
