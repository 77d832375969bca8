//! Holds the built binary against real Terraform, on seeded random configurations.
//!
//! `terraform` is found on the path, or through `TERRAFORM`. `ORACLE_SEEDS=500` makes a longer run, and
//! `ORACLE_SEEDS=40..41` repeats one seed.

mod deferral;
mod environments;
mod faults;
mod order;
mod properties;
mod real_plans;
mod webs;
mod witnesses;
mod workspace;

use std::ops::Range;

fn is_long_run() -> bool {
    std::env::var_os("ORACLE_SEEDS").is_some()
}

fn seeds(usually: u64) -> Range<u64> {
    let Ok(seeds) = std::env::var("ORACLE_SEEDS") else {
        return 0..usually;
    };
    let (start, end) = seeds.split_once("..").unwrap_or(("0", &seeds));
    let number = |text: &str| text.parse().expect("ORACLE_SEEDS is a number or a range");
    number(start)..number(end)
}

fn pick<T: Clone>(rng: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}
