//! Plans a change in each environment that it can affect.

use serde::{Deserialize, Serialize};

use super::{Options, review};
use crate::finding::Skipped;
use crate::finding::plan::Plan;
use crate::terraform::tree::FileTree;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Planned {
    pub plan: Plan,
    /// What could not be read, and so is missing from the plan or unsure in it.
    pub skipped: Vec<Skipped>,
}

/// The plan alone, with no rules.
pub fn plan(base: &dyn FileTree, head: &dyn FileTree, options: Options) -> Planned {
    let review = review(base, head, options);
    Planned {
        plan: review.plan,
        skipped: review.introduced.skipped,
    }
}
