//! The resources on each side of an order, and which of them may belong together.

use rustc_hash::FxHashMap;

use super::requirements;
use super::ties::{self, Pointer, Thing};
use crate::catalog;
use crate::catalog::orders::{Order, Reversed, Side, Tie};
use crate::rules::Context;
use crate::terraform::program::Node;
use crate::terraform::terms::Condition;

/// A resource that can meet the requirements on its side of an order.
pub struct Party {
    pub node: Node,
    /// When it exists and meets them.
    pub when: Condition,
    /// For each of the order's ties, what its argument points at.
    pub pointers: Vec<Vec<Pointer>>,
}

impl Party {
    pub fn of(cx: &Context, order: &Order, side: Side, node: Node) -> Option<Self> {
        let mut when = cx.eval.exists(node);
        for requirement in order.requirements(side) {
            if when != Condition::NEVER {
                when = cx
                    .terms
                    .and(when, requirements::is_met(cx, node, requirement));
            }
        }
        if when == Condition::NEVER {
            return None;
        }

        let mut by_tie = Vec::new();
        for tie in order.same.values() {
            let mut pointers = ties::pointers(cx, node, tie, side);
            match pointers.first() {
                None if tie.optional && could_set(cx, node, tie, side) => {}
                None => return None,
                // A prerequisite that is chained behind the dependent takes the thing from it, as
                // `bucket = aws_s3_bucket_acl.a.id` does.
                Some(first) if side == Side::Dependent && order.reversed == Reversed::Fails => {
                    pointers.push(Pointer::to_itself(node, first.reading));
                }
                Some(_) => {}
            }
            by_tie.push(pointers);
        }
        Some(Self {
            node,
            when,
            pointers: by_tie,
        })
    }
}

/// A type that has no such argument does not leave it out: it gets the thing from somewhere else.
fn could_set(cx: &Context, resource: Node, tie: &Tie, side: Side) -> bool {
    let resource = cx.declaration(resource);
    let Some(schema) = resource
        .mode()
        .and_then(|mode| catalog::schema(mode, resource.type_name()))
    else {
        return true;
    };
    tie.paths(side)
        .iter()
        .any(|path| schema.attribute(&path.steps[0]).is_some())
}

/// The prerequisites by what one of their ties points at. Looking partners up keeps the work in
/// step with the number of resources.
pub struct Partners<'p> {
    all: &'p [Party],
    /// The position of that tie. One that is not optional is preferred.
    tie: Option<usize>,
    by_thing: FxHashMap<&'p Thing, Vec<&'p Party>>,
    /// Those that leave the tie's argument out, and so go with any dependent.
    untied: Vec<&'p Party>,
}

impl<'p> Partners<'p> {
    pub fn new(order: &Order, all: &'p [Party]) -> Self {
        let tie = order
            .same
            .values()
            .enumerate()
            .min_by_key(|(_, tie)| tie.optional)
            .map(|(position, _)| position);
        let mut partners = Self {
            all,
            tie,
            by_thing: FxHashMap::default(),
            untied: Vec::new(),
        };
        for party in all {
            let pointers = partners.pointers_of(party);
            if pointers.is_empty() {
                partners.untied.push(party);
            }
            for thing in pointers.iter().flat_map(Pointer::things) {
                partners.by_thing.entry(thing).or_default().push(party);
            }
        }
        partners
    }

    fn pointers_of<'q>(&self, party: &'q Party) -> &'q [Pointer] {
        self.tie.map_or(&[], |tie| &party.pointers[tie])
    }

    /// Those of the dependent's own module come first: where one is enough, that is the one to
    /// name.
    pub fn of(&self, cx: &Context, dependent: &Party) -> Vec<&'p Party> {
        let pointers = self.pointers_of(dependent);
        let mut partners: Vec<&Party> = if pointers.is_empty() {
            self.all.iter().collect()
        } else {
            let things = pointers.iter().flat_map(Pointer::things);
            things
                .filter_map(|thing| self.by_thing.get(thing))
                .flatten()
                .chain(&self.untied)
                .copied()
                .collect()
        };
        let own_module = cx.program.module_instance(dependent.node);
        partners.sort_by_key(|party| {
            (
                cx.program.module_instance(party.node) != own_module,
                party.node,
            )
        });
        partners.dedup_by_key(|party| party.node);
        partners
    }
}
