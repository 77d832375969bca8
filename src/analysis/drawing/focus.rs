//! Which resources a drawing shows.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::terraform::program::{ModuleInstance, Node, Program};
use crate::terraform::tree::{Changes, FileTree};

/// No guess is made for a longer address, since a comparison costs the product of two lengths.
const MAX_GUESSED_BYTES: usize = 300;
/// A misspelt address is at most one edit in so many letters away from the one that was meant.
const LETTERS_PER_SLIP: usize = 4;

#[derive(Clone, Copy)]
pub enum Focus<'a> {
    /// Resources, data sources and modules, with what is up to `depth` steps before or after them.
    /// With no address, all is drawn.
    Addresses { addresses: &'a [String], depth: u32 },
    /// The resources that differ from those of a base, with their neighbours. Where only locals,
    /// variables or calls differ, any resource may be affected, and all is drawn.
    ChangedSince(&'a dyn FileTree),
}

/// An address that stands for nothing that can be drawn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Unmatched {
    Undeclared {
        address: String,
        guess: Option<String>,
    },
    /// The address of a call whose module has no resource, or could not be read.
    EmptyModule(String),
}

impl Focus<'_> {
    /// The resources that the drawing is about. With none, it is about all.
    pub(super) fn centre(
        self,
        program: &Program,
        head: &dyn FileTree,
    ) -> Result<Vec<Node>, Vec<Unmatched>> {
        match self {
            Self::ChangedSince(base) => {
                let changes = Changes::new(base, head);
                let resources = program.resources();
                Ok(Vec::from_iter(
                    resources.filter(|it| is_changed(program, *it, &changes)),
                ))
            }
            Self::Addresses { addresses, .. } => {
                let (mut centre, mut unmatched) = (Vec::new(), Vec::new());
                for address in addresses {
                    match resources_at(program, &without_keys(address.trim())) {
                        Ok(resources) => centre.extend(resources),
                        Err(wrong) => unmatched.push(wrong),
                    }
                }
                if unmatched.is_empty() {
                    Ok(centre)
                } else {
                    Err(unmatched)
                }
            }
        }
    }

    /// The centre, what it waits for and what waits for it. `arrows` are those of the whole drawing.
    pub(super) fn around(
        self,
        program: &Program,
        centre: &[Node],
        arrows: impl Iterator<Item = (Node, Node)>,
    ) -> FxHashSet<Node> {
        let depth = match self {
            Self::Addresses { depth, .. } => depth,
            Self::ChangedSince(_) => 1,
        };
        let (mut earlier, mut later) = (Steps::default(), Steps::default());
        for (dependent, prerequisite) in arrows.chain(references(program)) {
            earlier.entry(dependent).or_default().push(prerequisite);
            later.entry(prerequisite).or_default().push(dependent);
        }
        let mut near = within(depth, centre, &earlier);
        near.extend(within(depth, centre, &later));
        near.retain(|node| program.declaration(*node).is_resource());
        near
    }
}

/// The nodes that are one step from each.
type Steps = FxHashMap<Node, Vec<Node>>;

fn within(depth: u32, centre: &[Node], steps: &Steps) -> FxHashSet<Node> {
    let mut reached = FxHashSet::from_iter(centre.iter().copied());
    let mut newest = centre.to_vec();
    for _ in 0..depth {
        let next = newest.iter().filter_map(|node| steps.get(node)).flatten();
        newest = next.copied().filter(|node| reached.insert(*node)).collect();
        if newest.is_empty() {
            break;
        }
    }
    reached
}

/// Each resource with each that it refers to. A function's role is its neighbour, even where other
/// arrows imply theirs. To wait for a whole module is not to refer to all that it holds.
fn references(program: &Program) -> impl Iterator<Item = (Node, Node)> {
    let is_resource = move |node: Node| program.declaration(node).is_resource();
    program.resources().flat_map(move |resource| {
        let is_end = |node| is_resource(node) || program.is_completion(node);
        let ends = program.graph().nearest_prerequisites(resource, is_end);
        let referred = ends.into_iter().filter(move |node| is_resource(*node));
        referred.map(move |other| (resource, other))
    })
}

/// A resource of a remote module changes with the call.
fn is_changed(program: &Program, resource: Node, changes: &Changes) -> bool {
    let local = program.in_local_code(resource);
    let span = program.declaration(local).block.span;
    let file = program.file(local, span);
    !changes.within(&file.path, file.lines_of(span)).is_empty()
}

fn resources_at(program: &Program, address: &str) -> Result<Vec<Node>, Unmatched> {
    let is_resource = |node: &Node| program.declaration(*node).is_resource();
    match program.find_within(ModuleInstance::ROOT, address) {
        Some(resource) if is_resource(&resource) => Ok(vec![resource]),
        Some(call) if program.declaration(call).is_module_call() => {
            let mut inside = program.nodes_inside(call);
            inside.retain(is_resource);
            if inside.is_empty() {
                return Err(Unmatched::EmptyModule(address.to_owned()));
            }
            Ok(inside)
        }
        _ => Err(why_not_found(program, address)),
    }
}

fn why_not_found(program: &Program, address: &str) -> Unmatched {
    for opaque in &program.opaque_calls {
        let call = program.address(opaque.call);
        if address.starts_with(&format!("{call}.")) {
            return Unmatched::EmptyModule(call);
        }
    }
    Unmatched::Undeclared {
        address: address.to_owned(),
        guess: guess(program, address),
    }
}

/// The address that is most like what was typed. People also leave out its start, such as `data.`
/// or the module.
fn guess(program: &Program, typed: &str) -> Option<String> {
    if typed.len() > MAX_GUESSED_BYTES {
        return None;
    }
    let can_be_drawn = |node: &Node| {
        let declaration = program.declaration(*node);
        declaration.is_resource() || declaration.is_module_call()
    };
    let with_slips = |node: Node| {
        let address = program.address(node);
        let starts = address.match_indices('.').map(|(dot, _)| dot + 1);
        let ends = starts.chain([0]).map(|start| &address[start..]);
        let slips = ends
            .filter(|end| end.len() <= 2 * typed.len())
            .map(|end| strsim::osa_distance(typed, end))
            .min()?;
        Some((slips, address.len(), address))
    };
    let known = program.nodes().filter(can_be_drawn);
    let (slips, _, address) = known.filter_map(with_slips).min()?;
    (slips <= typed.len() / LETTERS_PER_SLIP).then_some(address)
}

/// `module.a["x"].b.c[0]` gives `module.a.b.c`, since all instances of a block share its place in
/// the order.
pub fn without_keys(address: &str) -> String {
    let (mut kept, mut letters) = (String::new(), address.chars());
    let (mut is_in_key, mut is_in_quotes) = (false, false);
    while let Some(letter) = letters.next() {
        match letter {
            '\\' if is_in_quotes => _ = letters.next(),
            '"' if is_in_key => is_in_quotes = !is_in_quotes,
            '[' if !is_in_key => is_in_key = true,
            ']' if is_in_key && !is_in_quotes => is_in_key = false,
            _ if is_in_key => {}
            _ => kept.push(letter),
        }
    }
    kept
}
