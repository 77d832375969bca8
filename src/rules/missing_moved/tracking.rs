//! Follows each object of the base to its address in the head.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::address::{self, Keys, Part};
use super::likeness::{self, Object};
use super::moves::Moves;
use crate::terraform::Dialect;
use crate::terraform::evaluation::Evaluation;
use crate::terraform::program::{Node, Program};

/// Past this many new blocks of one type, an old one is compared only with those of its own label.
const MAX_COMPARED: usize = 200;

/// An object that is destroyed and created again.
pub struct Recreation {
    /// Its block in the base.
    pub old: Node,
    /// Its address after the `moved` blocks that there are.
    pub old_address: Vec<Part>,
    /// Its block in the head.
    pub new: Node,
    /// The block of the head at which the two addresses diverge: `new`, or a call around it.
    pub pivot: Node,
    /// How many parts the addresses share before the pivot.
    pub shared_parts: usize,
    pub change: AddressChange,
}

#[derive(Clone, Copy, PartialEq)]
pub enum AddressChange {
    /// The pivot keeps its name, but its instances get other keys.
    NewKeys,
    /// The block at the pivot is new, and the one that stood there is gone. If they are module
    /// calls, all that is inside moves with them.
    Renamed,
    /// The object goes to, or comes from, a module that is there on both sides.
    Relocated,
}

pub fn recreations(base: &Evaluation, head: &Evaluation) -> Vec<Recreation> {
    let moves = Moves::of(head.program);
    let (mut recreations, mut lost) = (Vec::new(), Vec::new());
    // The blocks of the head that an old object arrives at.
    let mut occupied = FxHashSet::default();

    for old in objects(base.program) {
        let mut destinations = moves.destinations(address::of(base.program, old));
        let arrivals: Vec<(&[Part], Node)> = destinations
            .iter()
            .filter_map(|address| Some((address.as_slice(), address::find(head.program, address)?)))
            .collect();
        occupied.extend(arrivals.iter().map(|(_, new)| *new));
        if destinations.iter().any(|address| moves.is_handled(address)) {
            continue;
        }
        if arrivals.is_empty() {
            lost.extend(destinations.pop().map(|address| (old, address)));
            continue;
        }
        // The object is safe if it keeps its keys at any one of the places where it arrives.
        let with_new_keys: Option<Vec<Recreation>> = arrivals
            .into_iter()
            .map(|(address, new)| {
                recreation_by_new_keys(Object::new(base, old), address, Object::new(head, new))
            })
            .collect();
        recreations.extend(with_new_keys.into_iter().flatten().next());
    }

    if !lost.is_empty() {
        let mut newcomers = newcomers_by_kind(head, &moves, &occupied);
        for (old, old_address) in lost {
            if let Some(candidates) = newcomers.get_mut(Object::new(base, old).kind())
                && let Some(new) = take_most_alike(Object::new(base, old), head, candidates)
            {
                recreations.push(with_new_name(
                    base.program,
                    old,
                    old_address,
                    head.program,
                    new,
                ));
            }
        }
    }
    let can_exist = |eval: &Evaluation, node| eval.terms.can_hold(eval.exists(node));
    recreations
        .retain(|recreation| can_exist(base, recreation.old) && can_exist(head, recreation.new));
    recreations
}

fn objects(program: &Program) -> impl Iterator<Item = Node> {
    program
        .nodes()
        .filter(|node| program.declaration(*node).is_managed() || program.is_opaque_call(*node))
}

/// For an object whose block keeps its address: the recreation, if its instances do not.
fn recreation_by_new_keys(old: Object, old_address: &[Part], new: Object) -> Option<Recreation> {
    let program = new.eval.program;
    let blocks = address::blocks(program, new.node);
    let changes_keys = |(part, &block): (&Part, &Node)| {
        let declaration = program.declaration(block);
        match (part.keys, Keys::of(declaration)) {
            (Keys::Moved, _) => false,
            (Keys::ByForEach, Keys::ByForEach) => {
                block == new.node
                    && declaration.is_managed()
                    && likeness::has_same_names_under_new_keys(old, new)
            }
            (Keys::ByForEach, _) | (_, Keys::ByForEach) => true,
            // Terraform follows a `count` that comes or goes on a resource. OpenTofu also does on a
            // call.
            (was, is) => {
                was != is && declaration.is_module_call() && program.dialect == Dialect::Terraform
            }
        }
    };
    let shared_parts = old_address.iter().zip(&blocks).position(changes_keys)?;
    Some(Recreation {
        old: old.node,
        old_address: old_address.to_vec(),
        new: new.node,
        pivot: blocks[shared_parts],
        shared_parts,
        change: AddressChange::NewKeys,
    })
}

/// The objects of the head that no old one arrives at, and that are not imported.
fn newcomers_by_kind<'a>(
    head: &'a Evaluation,
    moves: &Moves,
    occupied: &FxHashSet<Node>,
) -> FxHashMap<&'a str, Vec<Node>> {
    let program = head.program;
    let mut newcomers = FxHashMap::<&str, Vec<Node>>::default();
    for node in objects(program) {
        // A module that was opaque in the base arrives at its call, and so occupies all inside.
        if !program
            .with_calls_around(node)
            .any(|block| occupied.contains(&block))
            && !moves.is_handled(&address::of(program, node))
            && head.terms.can_hold(head.exists(node))
        {
            newcomers
                .entry(Object::new(head, node).kind())
                .or_default()
                .push(node);
        }
    }
    newcomers
}

/// Of equally good candidates, it takes one with the same label, and then the first.
fn take_most_alike(old: Object, head: &Evaluation, candidates: &mut Vec<Node>) -> Option<Node> {
    let mut scores = Vec::new();
    for (position, candidate) in candidates.iter().enumerate() {
        let new = Object::new(head, *candidate);
        let has_same_label = new.declaration().address == old.declaration().address;
        if (position < MAX_COMPARED || has_same_label)
            && let Some(likeness) = likeness::of(old, new)
        {
            scores.push((likeness, has_same_label, Reverse(position)));
        }
    }
    let (_, _, Reverse(position)) = scores.into_iter().max()?;
    Some(candidates.remove(position))
}

fn with_new_name(
    base: &Program,
    old: Node,
    old_address: Vec<Part>,
    head: &Program,
    new: Node,
) -> Recreation {
    let new_address = address::of(head, new);
    let shared_parts = address::shared_parts(&old_address, &new_address);
    let old_one_is_gone = !address::is_declared(head, &old_address[..=shared_parts]);
    let pivot_is_new = !address::is_declared(base, &new_address[..=shared_parts]);
    let change = if old_one_is_gone && pivot_is_new {
        AddressChange::Renamed
    } else {
        AddressChange::Relocated
    };
    Recreation {
        old,
        old_address,
        new,
        pivot: address::blocks(head, new)[shared_parts],
        shared_parts,
        change,
    }
}
