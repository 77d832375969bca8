//! The server under load, against the tests' fake GitHub on loopback. `docs/performance.md` has the figures.
//!
//!     cargo bench --bench load -- size
//!     cargo bench --bench load -- burst
//!
//! `FIRSTAPPLY` names another binary to measure.

#[path = "../../tests/support/mod.rs"]
pub mod support;

#[path = "../../tests/app/samples.rs"]
pub mod samples;

mod burst;
mod size;

use std::time::Duration;

use clap::{Parser, Subcommand};

#[derive(Parser)]
struct Args {
    /// With none, both are run
    #[command(subcommand)]
    benchmark: Option<Benchmark>,
    /// Cargo passes this
    #[arg(long, hide = true, global = true)]
    bench: bool,
}

#[derive(Subcommand)]
enum Benchmark {
    Size(size::Args),
    Burst(burst::Args),
}

fn main() {
    match Args::parse().benchmark {
        Some(Benchmark::Size(args)) => size::run(&args),
        Some(Benchmark::Burst(args)) => burst::run(&args),
        None => {
            size::run(&Parser::parse_from(["size"]));
            burst::run(&Parser::parse_from(["burst"]));
        }
    }
}

/// The nearest-rank percentile, in milliseconds.
fn percentile(times: &[Duration], percent: usize) -> f64 {
    let mut sorted = times.to_vec();
    sorted.sort();
    sorted[(sorted.len() * percent).div_ceil(100) - 1].as_secs_f64() * 1000.0
}
