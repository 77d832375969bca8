//! The values that an environment gives to its root's variables, and how sure we are of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::terraform::loader::Unreadable;
use crate::terraform::syntax::{SourceFile, Span};
use crate::terraform::values::Val;

/// A variable in `given` has that value, which is unsure where something unseen may override it.
/// Any other variable is unsure if `from_outside` may set it, and else has its default.
#[derive(Clone, Default)]
pub struct Inputs {
    pub given: BTreeMap<String, Given>,
    pub from_outside: Outside,
    /// The files that these values come from.
    pub read: BTreeSet<String>,
    pub unreadable: Vec<Unreadable>,
}

/// A value as it is written, before it is converted to the variable's type.
#[derive(Clone)]
pub struct Given {
    pub value: Val,
    /// The whole `name = value`.
    pub at: Option<(Arc<SourceFile>, Span)>,
}

/// The variables that CI, HCP Terraform or a file that we cannot read may set.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Outside {
    pub names: BTreeSet<String>,
    /// It may set variables of any name.
    pub anything: bool,
}

impl Outside {
    pub fn may_set(&self, name: &str) -> bool {
        self.anything || self.names.contains(name)
    }

    pub fn add(&mut self, other: &Self) {
        self.anything |= other.anything;
        self.names.extend(other.names.iter().cloned());
    }
}

impl Inputs {
    /// Lays a source whose values we cannot see over all that was given so far.
    pub fn override_by(&mut self, outside: &Outside) {
        for (name, given) in &mut self.given {
            if outside.may_set(name) {
                let unsure = Val::unsure().marked(given.value.marks);
                given.value = unsure.named(given.value.digest());
            }
        }
        self.from_outside.add(outside);
    }

    /// Lays a file that we cannot read over all that was given so far.
    pub fn override_by_unreadable(&mut self, file: Unreadable) {
        self.read.insert(file.path.clone());
        self.unreadable.push(file);
        self.override_by(&Outside {
            anything: true,
            ..Outside::default()
        });
    }

    /// Whether nothing gives this variable a value, so that it has its default or is missing.
    pub fn surely_lacks(&self, name: &str) -> bool {
        !self.given.contains_key(name) && !self.from_outside.may_set(name)
    }
}
