//! What a plan does to one instance, in the words of `firstapply plan`.

use std::fmt;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Replace,
    Destroy,
    Move,
    Forget,
    /// Only Terraform lists what it leaves alone.
    #[serde(skip)]
    Keep,
    /// Only firstapply says this.
    Unsure,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Step {
    pub address: String,
    pub action: Action,
    pub previous_address: Option<String>,
}

impl Step {
    /// The object's address in the state.
    pub fn origin(&self) -> &str {
        self.previous_address.as_ref().unwrap_or(&self.address)
    }

    pub fn loses_object(&self) -> bool {
        matches!(self.action, Action::Destroy | Action::Replace)
    }

    /// A module stands for all that is in it, and a name with no key for all its instances.
    /// An object whose moves are in doubt may be named by its address in the state.
    pub fn covers(&self, other: &Self) -> bool {
        if self.origin() == other.origin() {
            return true;
        }
        // No key in these tests holds a dot.
        let mut narrow = other.address.split('.');
        self.address.split('.').all(|wide| {
            let rest = narrow.next().and_then(|it| it.strip_prefix(wide));
            rest.is_some_and(|key| key.is_empty() || key.starts_with('['))
        })
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let action = format!("{:?}", self.action).to_lowercase();
        write!(out, "{action} {}", self.address)?;
        match &self.previous_address {
            Some(previous) => write!(out, " from {previous}"),
            None => Ok(()),
        }
    }
}
