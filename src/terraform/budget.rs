//! What the analysis of one root may cost, and how it stops once that is spent.
//!
//! Work is counted in steps and not in seconds, so that every machine gives the same result.

use std::cell::Cell;
use std::time::Instant;

pub const OUT_OF_TIME: &str = "the time limit for a review ran out";

/// A step is about as much work as reading one term or following one edge. This is some fifteen
/// times what the costliest root of the corpus takes.
pub const BASE_STEPS: u64 = 100_000_000;
/// A large root gets more, so that only work which outgrows its input is refused.
const STEPS_PER_DECLARATION: u64 = 500;
/// Copying or hashing this many bytes is one step.
const BYTES_PER_STEP: usize = 16;
/// Reading the clock at each step would be slow.
const STEPS_BETWEEN_CHECKS: u64 = 1 << 16;
const MAX_STORED_BYTES: usize = 256 << 20;
/// The limits on nesting in a file and on chains of declarations multiply, so this bounds the
/// stack.
const MAX_DEPTH: usize = 20_000;

/// Names the limit. It travels by unwinding, since any operation on any value can be the one that
/// passes a limit. `analysis` catches it, and skips the root.
pub struct PastLimit(pub String);

#[derive(Default)]
pub struct Budget {
    deadline: Option<Instant>,
    declarations: Cell<u64>,
    steps: Cell<u64>,
    next_check: Cell<u64>,
    stored_bytes: Cell<usize>,
    depth: Cell<usize>,
}

impl Budget {
    pub fn until(deadline: Option<Instant>) -> Self {
        Self {
            deadline,
            ..Self::default()
        }
    }

    pub fn allow_for(&self, declarations: usize) {
        self.declarations.update(|sum| sum + declarations as u64);
    }

    pub fn steps_spent(&self) -> u64 {
        self.steps.get()
    }

    #[inline]
    pub fn spend(&self, steps: usize) {
        self.steps.update(|spent| spent + steps as u64);
        if self.steps.get() >= self.next_check.get() {
            self.check();
        }
    }

    /// Pays for going through a text or a list.
    #[inline]
    pub fn spend_on_bytes(&self, bytes: usize) {
        self.spend(1 + bytes / BYTES_PER_STEP);
    }

    /// Pays for memory that is held until the analysis of the root ends.
    pub fn store(&self, bytes: usize) {
        self.stored_bytes.update(|stored| stored + bytes);
        if self.stored_bytes.get() > MAX_STORED_BYTES {
            stop(format!(
                "it is past the limit of {} MiB of values",
                MAX_STORED_BYTES >> 20
            ));
        }
    }

    /// Runs one level of a recursion over expressions.
    pub fn deeper<T>(&self, work: impl FnOnce() -> T) -> T {
        self.spend(1);
        let depth = self.depth.get();
        if depth == MAX_DEPTH {
            stop(format!(
                "it is past the limit of {MAX_DEPTH} expressions that each need the next"
            ));
        }
        self.depth.set(depth + 1);
        let result = work();
        self.depth.set(depth);
        result
    }

    #[cold]
    fn check(&self) {
        self.next_check.set(self.steps.get() + STEPS_BETWEEN_CHECKS);
        let allowed = BASE_STEPS + STEPS_PER_DECLARATION * self.declarations.get();
        if self.steps.get() > allowed {
            stop(format!(
                "it is past the limit of {} million steps of analysis",
                allowed / 1_000_000
            ));
        }
        if is_past(self.deadline) {
            stop(OUT_OF_TIME.to_owned());
        }
    }
}

pub fn is_past(deadline: Option<Instant>) -> bool {
    deadline.is_some_and(|deadline| Instant::now() > deadline)
}

#[cold]
fn stop(limit: String) -> ! {
    std::panic::resume_unwind(Box::new(PastLimit(limit)))
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;

    fn limit_passed_by(work: impl FnOnce()) -> Option<String> {
        let stopped = catch_unwind(AssertUnwindSafe(work)).err()?;
        Some(stopped.downcast::<PastLimit>().unwrap().0)
    }

    #[test]
    fn a_larger_root_may_take_more_steps() {
        let steps = BASE_STEPS as usize + 1;
        assert_eq!(
            limit_passed_by(|| Budget::default().spend(steps)).unwrap(),
            "it is past the limit of 100 million steps of analysis"
        );
        let larger = Budget::default();
        larger.allow_for(1);
        assert_eq!(limit_passed_by(|| larger.spend(steps)), None);
    }

    #[test]
    fn the_first_step_after_the_deadline_stops() {
        let late = Budget::until(Instant::now().checked_sub(std::time::Duration::from_secs(1)));
        assert_eq!(limit_passed_by(|| late.spend(1)).unwrap(), OUT_OF_TIME);
    }

    #[test]
    fn stored_bytes_add_up() {
        let budget = Budget::default();
        budget.store(MAX_STORED_BYTES);
        assert_eq!(
            limit_passed_by(|| budget.store(1)).unwrap(),
            "it is past the limit of 256 MiB of values"
        );
    }
}
