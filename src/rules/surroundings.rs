//! What the rules about declarations need to know beyond a module's own files.

use std::sync::Arc;

use crate::environments::Root;
use crate::terraform::module::Module;

pub struct Surroundings<'a> {
    /// In a review, the module that the base has in a folder.
    pub before: &'a dyn Fn(&str) -> Option<Arc<Module>>,
    /// How a folder is used. `None` if that cannot be worked out.
    pub root: &'a dyn Fn(&str) -> Option<Arc<Root>>,
    /// Whether a file is a piece that is copied or linked elsewhere, and so is not run where it is.
    pub is_fragment: &'a dyn Fn(&str) -> bool,
}

impl Surroundings<'_> {
    /// Whether a file that is put into a folder before Terraform runs may declare an address.
    pub fn may_get(&self, folder: &str, address: &str) -> bool {
        (self.root)(folder)
            .is_none_or(|root| root.gets_unseen_code || root.generated.contains(address))
    }
}
