//! The value of a default, which is the same in every instance of its module.

use std::sync::OnceLock;

use crate::terraform::budget::Budget;
use crate::terraform::values::Val;

/// A heavier value is not kept, since it would outlive the budget that limits memory.
const MAX_KEPT_WEIGHT: usize = 1_000;

/// It holds the steps too. Each user pays them, so a root's cost does not depend on who came first.
#[derive(Debug, Default)]
pub struct KeptValue(OnceLock<(Option<Val>, u64)>);

impl KeptValue {
    pub fn get(&self, budget: &Budget, work_out: impl FnOnce() -> Option<Val>) -> Option<Val> {
        if let Some((value, steps)) = self.0.get() {
            budget.spend(*steps as usize);
            return value.clone();
        }
        let before = budget.steps_spent();
        let value = work_out();
        if value.iter().all(|it| it.weight() <= MAX_KEPT_WEIGHT) {
            (self.0).get_or_init(|| (value.clone(), budget.steps_spent() - before));
        }
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_user_pays_what_the_first_did() {
        let (kept, first, later) = (KeptValue::default(), Budget::default(), Budget::default());
        kept.get(&first, || {
            first.spend(7);
            Some(Val::bool(true))
        });
        assert_eq!(kept.get(&later, || None), Some(Val::bool(true)));
        assert_eq!(later.steps_spent(), 7);
    }
}
