//! An object's address, in parts that can be compared between the base and the head.

use crate::terraform::module::{Declaration, Repetition};
use crate::terraform::program::{ModuleInstance, Node, Program};

/// `module.a`, or `aws_vpc.main`.
#[derive(Clone, PartialEq)]
pub struct Part {
    pub name: String,
    pub keys: Keys,
}

/// What kind of key the instances of a part have.
#[derive(Clone, Copy, PartialEq)]
pub enum Keys {
    None,
    ByCount,
    ByForEach,
    /// A `moved` block speaks of the keys, so they are taken to be right. The addresses in such
    /// a block have it too.
    Moved,
}

impl Keys {
    pub fn of(declaration: &Declaration) -> Self {
        match declaration.repetition() {
            Repetition::Single => Self::None,
            Repetition::Count(_) => Self::ByCount,
            Repetition::ForEach(_) => Self::ByForEach,
        }
    }
}

/// The block of each part of a node's address, from the root inwards.
pub fn blocks(program: &Program, node: Node) -> Vec<Node> {
    let mut blocks: Vec<Node> = program.with_calls_around(node).collect();
    blocks.reverse();
    blocks
}

pub fn of(program: &Program, node: Node) -> Vec<Part> {
    let declarations = blocks(program, node)
        .into_iter()
        .map(|block| program.declaration(block));
    declarations
        .map(|declaration| Part {
            name: declaration.address.to_string(),
            keys: Keys::of(declaration),
        })
        .collect()
}

/// Without any keys.
pub fn spelled(address: &[Part]) -> String {
    let names: Vec<&str> = address.iter().map(|part| part.name.as_str()).collect();
    names.join(".")
}

/// How many parts two addresses share at their start.
pub fn shared_parts(a: &[Part], b: &[Part]) -> usize {
    a.iter()
        .zip(b)
        .take_while(|(a, b)| a.name == b.name)
        .count()
}

/// The declaration that an address leads to. One inside an opaque module leads to that call.
pub fn find(program: &Program, address: &[Part]) -> Option<Node> {
    let mut instance = ModuleInstance::ROOT;
    let (last, calls) = address.split_last()?;
    for part in calls {
        let call = program.find(instance, &part.name)?;
        if program.is_opaque_call(call) {
            return Some(call);
        }
        instance = program.called_by(call)?;
    }
    program.find(instance, &last.name)
}

/// Whether a program surely declares an address.
pub fn is_declared(program: &Program, address: &[Part]) -> bool {
    find(program, address)
        .is_some_and(|node| program.with_calls_around(node).count() == address.len())
}
