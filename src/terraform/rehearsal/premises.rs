//! What a rehearsal takes as given.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::Ledger;
use crate::terraform::evaluation::ProviderFacts;
use crate::terraform::module::Declaration;
use crate::terraform::program::Node;
use crate::terraform::tree::FileTree;
use crate::terraform::values::Val;

pub struct Premises<'a> {
    pub tree: &'a dyn FileTree,
    pub providers: &'static dyn ProviderFacts,
    /// What each variable of the root is given.
    pub input: &'a dyn Fn(&Declaration) -> Input,
    pub workspace: Option<&'a str>,
    /// Terraform runs in the root's folder. If not, somebody calls it, from a folder that we do not
    /// know.
    pub runs_in_root: bool,
    /// A folder whose files are copied over the root's before Terraform runs, as a unit's are.
    pub copied_in: Option<&'a str>,
    /// Whether something may put a file at or under this path before Terraform runs.
    pub is_supplied: &'a dyn Fn(&str) -> bool,
    /// Without this, only the arguments of a call are held against its module's variables.
    pub enters_calls: bool,
    /// With these, no other declaration is worked out unless one of them needs it.
    pub only: Option<&'a FxHashSet<Node>>,
    pub states: &'a dyn States,
    pub ledger: Option<&'a dyn Ledger>,
}

impl Premises<'_> {
    pub fn covers(&self, node: Node) -> bool {
        self.only.is_none_or(|only| only.contains(&node))
    }
}

pub enum Input {
    /// It is still to be converted to the variable's type.
    Given(Val),
    /// The default. Without one, a value that leaves out every optional attribute.
    Least,
    /// Any value of the variable's type.
    Unsure,
}

/// Finds the root that has written a state.
pub trait States {
    /// An argument that is not given is null.
    fn in_backend(&self, backend: &str, config: &Val, workspace: &Val) -> Option<Arc<Published>>;

    /// In HCP Terraform.
    fn in_workspace(&self, organization: &Val, workspace: &Val) -> Option<Arc<Published>>;
}

/// What another root's state offers.
pub struct Published {
    /// The folder of the module that declares the outputs.
    pub owner: String,
    /// An object with each of them.
    pub outputs: Val,
}
