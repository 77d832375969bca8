//! Holds the built binary against real Terraform, on seeded random configurations that need no provider.
//!
//! `terraform` is found on the path, or through `TERRAFORM`. `ORACLE_SEEDS=500` makes a longer run.

mod deferral;
mod environments;
mod faults;
mod order;
mod properties;
mod webs;
mod witnesses;
mod workspace;

use std::ops::Range;

fn seeds(usually: u64) -> Range<u64> {
    0..std::env::var("ORACLE_SEEDS").map_or(usually, |count| {
        count.parse().expect("ORACLE_SEEDS is a number")
    })
}

fn pick<T: Clone>(rng: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}
