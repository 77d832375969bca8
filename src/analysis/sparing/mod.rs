//! Weighs the findings of a change by what the rest of the repository shows.
//!
//! | file | what it knows |
//! |---|---|
//! | `stages` | a script applies the prerequisite first, with `-target` |
//! | `habits` | the module has had the same race several times |
//! | `consequences` | a replacement sets the fault off, and has a comment of its own |
//! | `copies` | the fault is copied from another folder |
//! | `unused` | nobody runs the module |
//!
//! Only findings that would get a comment are looked at, so a quiet review pays for none of this.

mod consequences;
mod copies;
mod habits;
mod stages;
#[cfg(test)]
mod tests;
mod unused;

pub(super) use unused::excuse_in_unused_modules;

use super::analyser::Analyser;
use super::old_faults::OldFaults;
use super::placing::Placed;

/// What a review knows before it proves any fix.
pub(super) struct Change<'a> {
    pub base: &'a Analyser<'a>,
    pub head: &'a Analyser<'a>,
    pub old_faults: &'a OldFaults,
    /// The findings of the rules on the plan.
    pub planned: &'a [Placed],
}

impl Change<'_> {
    /// `is_old` tells the findings that the change does not answer for.
    pub fn weigh(&self, all: &mut [Placed], is_old: &dyn Fn(&Placed) -> bool) {
        let grave = all.iter_mut().filter(|it| it.gets_a_comment());
        let (old, mut new): (Vec<_>, Vec<_>) = grave.partition(|it| is_old(it));
        if new.is_empty() {
            return;
        }
        let settings = self.head.options.settings;
        stages::excuse(self.base, self.head, &mut new);
        habits::excuse(settings, self.old_faults, &old, &mut new);
        consequences::excuse(self.head, self.planned, &mut new);
        new.retain(|it| it.gets_a_comment());
        copies::weigh(self.base, self.head, self.old_faults, &mut new);
    }
}
