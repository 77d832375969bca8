//! The value of a default, which is the same in every instance of its module.

use std::sync::OnceLock;

use crate::terraform::budget::Budget;
use crate::terraform::syntax::Span;
use crate::terraform::values::Val;

/// A value outlives the budget that limits memory. So it is kept only if it is this light, or no
/// heavier than its source is long.
const ALWAYS_KEPT_WEIGHT: usize = 32;

/// It holds the steps too. Each user pays them, so a root's cost does not depend on who came first.
#[derive(Debug, Default)]
pub struct KeptValue(OnceLock<(Option<Val>, u64)>);

impl KeptValue {
    pub fn get(
        &self,
        source: Span,
        budget: &Budget,
        work_out: impl FnOnce() -> Option<Val>,
    ) -> Option<Val> {
        if let Some((value, steps)) = self.0.get() {
            budget.spend(*steps as usize);
            return value.clone();
        }
        let before = budget.steps_spent();
        let value = work_out();
        let most = ALWAYS_KEPT_WEIGHT.max(source.end.saturating_sub(source.start) as usize);
        if value.iter().all(|it| it.weight() <= most) {
            (self.0).get_or_init(|| (value.clone(), budget.steps_spent() - before));
        }
        value
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terraform::syntax::SourceFile;

    fn short_source() -> Span {
        SourceFile::parse("main.tf", b"a {}\n").unwrap().blocks[0].span
    }

    #[test]
    fn a_later_user_pays_what_the_first_did() {
        let (kept, first, later) = (KeptValue::default(), Budget::default(), Budget::default());
        kept.get(short_source(), &first, || {
            first.spend(7);
            Some(Val::bool(true))
        });
        let again = kept.get(short_source(), &later, || None);
        assert_eq!((again, later.steps_spent()), (Some(Val::bool(true)), 7));
    }

    #[test]
    fn a_value_that_outgrows_its_source_is_not_kept() {
        let (kept, budget) = (KeptValue::default(), Budget::default());
        let heavy = Val::tuple(vec![Val::null(); ALWAYS_KEPT_WEIGHT]);
        kept.get(short_source(), &budget, || Some(heavy));
        assert_eq!(kept.get(short_source(), &budget, || None), None);
    }
}
