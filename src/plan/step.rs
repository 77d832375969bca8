//! An object, and what happens to it.

use std::sync::Arc;

use crate::catalog::lifetimes::{self, Worth};
use crate::terraform::program::{Node, Program};
use crate::terraform::rehearsal::{Address, Entry, Location};
use crate::terraform::values::{Digest, Val};

/// An instance of a managed resource, or of a call whose module cannot be read.
#[derive(Clone)]
pub struct Object {
    /// In the program of its own side of the change.
    pub node: Node,
    pub location: Location,
    /// A resource's type, or a module's source without its version.
    pub kind: Arc<str>,
    pub is_module: bool,
    /// Its block has `prevent_destroy`.
    pub is_protected: bool,
    pub arguments: Val,
    /// The arguments of its `provider` block, or null.
    pub provider: Val,
    /// It is the same in base and head while the object is kept.
    pub identity: Digest,
    /// What a reference to it gives.
    pub read: Val,
}

impl Object {
    /// It has a new identity, and is still to be given what others read.
    pub(super) fn of(program: &Program, entry: &Entry) -> Self {
        let declaration = program.declaration(entry.node);
        let kind = match declaration.source() {
            Some(source) => source.split('?').next().unwrap_or(source),
            None => declaration.type_name(),
        };
        Self {
            node: entry.node,
            location: entry.location.clone(),
            kind: kind.into(),
            is_module: declaration.is_module_call(),
            is_protected: declaration.has_on("prevent_destroy"),
            arguments: entry.arguments.clone(),
            provider: entry.provider.clone(),
            identity: Digest::unique(),
            read: Val::null(),
        }
    }

    pub fn address(&self) -> &Address {
        &self.location.address
    }

    /// That of a module that cannot be read is not known.
    pub fn worth(&self) -> Worth {
        if self.is_module {
            Worth::Service
        } else {
            lifetimes::worth(&self.kind)
        }
    }

    /// Whether it exists only for some inputs, or stands for any number of instances.
    pub fn is_in_doubt(&self) -> bool {
        !self.location.conditions.is_empty() || self.address().has_unsure_key()
    }

    /// An address of it, fit to show.
    pub fn shown(&self, address: &Address) -> String {
        if self.location.has_secret_key {
            address.without_keys().to_string()
        } else {
            address.to_string()
        }
    }
}

/// What happens at one address. It has an old object, a new one, or both.
#[derive(Clone)]
pub struct Step {
    pub old: Option<Arc<Object>>,
    pub new: Option<Arc<Object>>,
    /// That of the new object, or where the moves leave the old one.
    pub address: Address,
    /// What happens if the object exists.
    pub fate: Fate,
    /// The gravest first.
    pub differences: Vec<Difference>,
    /// The position of the last statement that moves or removes the old object.
    pub statement: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Stays,
    Updated,
    Replaced,
    Created,
    Destroyed,
    Forgotten,
    /// Its differences do not tell whether it stays, is updated or is replaced.
    UnsureExtent,
    /// An object of the other side may have its address.
    UnsureAddress,
    /// An `import` block brings it in, and it may differ from its block.
    Imported,
}

impl Step {
    /// The new object if there is one.
    pub fn object(&self) -> &Object {
        (self.new.as_ref().or(self.old.as_ref())).expect("a step has an object")
    }

    /// Whether the inputs that turn the object on may be others than before.
    pub fn may_come_or_go(&self) -> bool {
        let both = self.old.as_ref().zip(self.new.as_ref());
        both.is_some_and(|(old, new)| old.location.conditions != new.location.conditions)
    }

    pub fn previous_address(&self) -> Option<&Address> {
        Some(self.old.as_ref()?.address()).filter(|old| **old != self.address)
    }

    /// Whether the object that exists is deleted.
    pub fn loses_object(&self) -> bool {
        matches!(self.fate, Fate::Destroyed | Fate::Replaced)
    }

    /// The differences that replace it, and that not every plan has.
    pub fn forcing(&self) -> impl Iterator<Item = &Difference> {
        let replacing = self
            .differences
            .iter()
            .filter(|it| it.least == Extent::Replace);
        replacing.filter(|it| !it.is_perpetual())
    }

    /// Its address, as a user reads it.
    pub fn shown(&self) -> String {
        self.object().shown(&self.address)
    }

    /// Whether its block's `prevent_destroy` makes Terraform refuse this step.
    pub fn is_prevented(&self, head: &Program) -> bool {
        let is_protected = |block| head.declaration(block).has_on("prevent_destroy");
        self.loses_object() && self.address.block_in(head).is_some_and(is_protected)
    }

    pub fn may_be_replaced(&self) -> bool {
        self.differences.iter().any(|it| it.most == Extent::Replace)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    Nothing,
    Update,
    Replace,
}

/// An argument that changes, or may.
#[derive(Clone)]
pub struct Difference {
    /// Dotted, with no indexes. It may also be `provider`, `depends_on` or `replace_triggered_by`.
    pub path: String,
    /// What it surely does.
    pub least: Extent,
    /// What it may do.
    pub most: Extent,
    /// The identity of the object on whose account it changes.
    pub because_of: Option<Digest>,
    /// Only one side gives the argument a value.
    pub is_set_or_unset: bool,
    pub old: Val,
    pub new: Val,
}

impl Difference {
    pub const PROVIDER: &str = "provider";
    pub const DEPENDS_ON: &str = "depends_on";
    pub const TRIGGER: &str = "replace_triggered_by";

    pub fn new(path: &str, least: Extent, most: Extent) -> Self {
        Self {
            path: path.to_owned(),
            least,
            most,
            because_of: None,
            is_set_or_unset: false,
            old: Val::null(),
            new: Val::null(),
        }
    }

    /// Whether every plan has it, as with `timestamp()`, so that it is not the change's doing.
    pub fn is_perpetual(&self) -> bool {
        self.old.has_unknown()
    }
}

/// Sorts the differences of an object that is in both base and head, and tells what they come to.
pub(super) fn fate_of(differences: &mut [Difference]) -> Fate {
    differences.sort_by_key(|it| std::cmp::Reverse((it.least, it.most)));
    let least = differences.iter().map(|it| it.least).max();
    let most = differences.iter().map(|it| it.most).max();
    match least {
        _ if least != most => Fate::UnsureExtent,
        None | Some(Extent::Nothing) => Fate::Stays,
        Some(Extent::Update) => Fate::Updated,
        Some(Extent::Replace) => Fate::Replaced,
    }
}
