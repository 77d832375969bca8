//! A root is rehearsed with any inputs first. So the rehearsal with its defaults can leave out what
//! they do not reach, unless a rule holds that against what they do reach.

use rustc_hash::FxHashSet;

use crate::catalog::values::{self, Constraint};
use crate::catalog::{Catalog, ownership};
use crate::terraform::Mode;
use crate::terraform::evaluation::ProviderFacts;
use crate::terraform::program::{Node, Program};

type Type<'p> = (Mode, &'p str);

/// `variables` get their defaults, and `constraints` are those of the settings.
pub fn concerned(
    program: &Program,
    variables: Vec<Node>,
    constraints: &[Constraint],
) -> FxHashSet<Node> {
    let type_of = |node: &Node| {
        let declaration = program.declaration(*node);
        Some((declaration.mode()?, declaration.type_name()))
    };
    let reached = Vec::from_iter(program.with_value_users(variables));
    let reached_types = FxHashSet::from_iter(reached.iter().filter_map(type_of));
    let families = FxHashSet::from_iter(reached_types.iter().map(|it| ownership::family(it.1)));

    let all_types = FxHashSet::from_iter(program.resources().filter_map(|it| type_of(&it)));
    let mut kept = in_pairs(&all_types, constraints);
    kept.extend(all_types.iter().filter(|(mode, name)| {
        let may_be_a_rival = *mode == Mode::Managed && families.contains(ownership::family(name));
        // A file that is missing may be one that a resource writes.
        may_be_a_rival || Catalog.written_file(name).is_some()
    }));
    // A module that cannot be read may hold the other block of a pair.
    let is_kept = |node: &Node| {
        program.is_opaque_call(*node) || type_of(node).is_some_and(|it| kept.contains(&it))
    };
    let all = reached.into_iter().chain(program.nodes().filter(is_kept));
    all.flat_map(|node| program.with_calls_around(node))
        .collect()
}

/// The types that a constraint or a fight holds against another block, and those of that block.
fn in_pairs<'p>(all: &FxHashSet<Type<'p>>, own: &[Constraint]) -> FxHashSet<Type<'p>> {
    let mut paired = FxHashSet::default();
    for &(mode, name) in all {
        let is_about_it = |it: &&Constraint| it.types.iter().any(|of| of.matches(mode, name));
        let constraints = (own.iter().filter(is_about_it)).chain(values::curated(mode, name));
        for other in constraints.flat_map(|it| &it.other) {
            let is_other = |it: &&Type| other.types.iter().any(|of| of.matches(it.0, it.1));
            paired.extend(all.iter().filter(is_other).chain([&(mode, name)]));
        }
        for fight in ownership::fights_of(name) {
            let whole = all.iter().find(|it| **it == (Mode::Managed, &*fight.whole));
            paired.extend(whole.into_iter().flat_map(|it| [*it, (mode, name)]));
        }
    }
    paired
}
