//! Weighs the findings of a change by what the rest of the repository shows.
//!
//! | file | what it knows |
//! |---|---|
//! | `stages` | a script applies the prerequisite first, with `-target` |
//! | `habits` | the module has had the same race several times |
//! | `consequences` | a replacement sets the fault off, and has a comment of its own |
//! | `broken` | the plan fails for these inputs anyway |
//! | `examples` | an example fails only with other values than its own |
//! | `moves` | the faulty block is only moved or renamed |
//! | `defaults` | every caller overrides the default that fails |
//! | `copies` | the fault is copied from another folder |
//! | `originals` | which faults the base has in other folders |
//! | `vendoring` | a call only gets a local source |
//! | `unused` | nobody runs the module |
//!
//! Only findings that would get a comment are looked at, so a quiet review pays for none of this.

mod broken;
mod consequences;
mod copies;
mod defaults;
mod examples;
mod habits;
mod moves;
#[cfg(test)]
mod older_tests;
mod originals;
mod stages;
#[cfg(test)]
mod tests;
mod unused;
mod vendoring;

use std::collections::BTreeSet;

pub(super) use defaults::all_callers_override;
pub(super) use unused::excuse_in_unused_modules;

use super::analyser::Analyser;
use super::ignores;
use super::old_faults::OldFaults;
use super::placing::Placed;
use crate::environments::Kind;
use crate::terraform::tree::{folder_of, is_terraform_file};

/// What a review knows before it proves any fix.
pub(super) struct Change<'a> {
    pub base: &'a Analyser<'a>,
    pub head: &'a Analyser<'a>,
    pub old_faults: &'a OldFaults,
    /// The sorted folders of the base that `old_faults` come from.
    pub compared: &'a [String],
    /// The files that are changed, added or gone.
    pub files: &'a [String],
    /// The findings of the rules on the plan.
    pub planned: &'a [Placed],
}

impl<'a> Change<'a> {
    /// The folders in which a Terraform file is changed, added or gone.
    fn edited_modules(&self) -> BTreeSet<&'a str> {
        let edited = self.files.iter().filter(|path| is_terraform_file(path));
        edited.map(|path| folder_of(path)).collect()
    }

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
        habits::excuse_in_further_environments(self, &mut new);
        vendoring::excuse(self, &mut new);
        consequences::excuse(self.head, self.planned, &mut new);
        broken::excuse(self, &old, &mut new);
        examples::excuse(self.head, &mut new);
        new.retain(|it| it.gets_a_comment());
        moves::excuse(self, &mut new);
        new.retain(|it| it.gets_a_comment());
        copies::weigh(self, &mut new);
    }
}

fn declares(side: &Analyser, folder: &str, address: &str) -> bool {
    let module = side.loader.module(folder);
    module.is_ok_and(|it| it.declaration(address).is_some())
}

fn is_example(side: &Analyser, folder: &str) -> bool {
    side.root(folder).is_some_and(|it| it.kind == Kind::Example)
}

/// Whoever ignores a finding says that it does not hold, or accepts it. So it explains no other.
fn without_ignored<'p>(side: &Analyser, all: impl Iterator<Item = &'p Placed>) -> Vec<&'p Placed> {
    let all = Vec::from_iter(all);
    let mut marked = Vec::from_iter(all.iter().map(|it| it.finding.clone()));
    ignores::mark(&mut marked, side.loader.tree, side.options.settings);
    let heeded = all
        .into_iter()
        .zip(marked)
        .filter(|(_, it)| it.ignored.is_none());
    heeded.map(|(placed, _)| placed).collect()
}
