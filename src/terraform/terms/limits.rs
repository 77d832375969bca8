//! How an analysis stops once it is past a limit.

use std::time::Instant;

pub const OUT_OF_TIME: &str = "the time limit for a review ran out";

/// Names the limit. It travels by unwinding, since any operation on any value can be the one that
/// passes a limit. `analysis` catches it, and skips the root.
pub struct PastLimit(pub String);

impl PastLimit {
    pub fn unwind(self) -> ! {
        std::panic::resume_unwind(Box::new(self))
    }
}

pub fn check_deadline(deadline: Option<Instant>) {
    if deadline.is_some_and(|deadline| Instant::now() > deadline) {
        PastLimit(OUT_OF_TIME.to_owned()).unwind();
    }
}
