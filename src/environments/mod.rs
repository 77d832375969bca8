//! The environments that people deploy: each a root, its real inputs, and how we know.

mod backend;
mod discovery;
mod index;
mod inputs;
mod naming;
mod root;
mod state_places;
mod survey;
pub mod terragrunt;
mod ties;
mod value_files;

#[cfg(test)]
mod tests;

pub use backend::Backend;
pub use index::scripts::{is_named_by_a_script, is_script, may_be_made_by_a_script};
pub use index::{Cache, Index};
pub use inputs::{Given, Inputs};
pub use naming::{
    is_among_examples, is_example_file, is_example_path, is_for_trying_out, is_fragment_path,
    is_only_validated, may_be_applied, names_a_secret, sounds_secret, stages,
};
pub use root::{Declared, Environment, Kind, Root};
pub use state_places::{StatePlace, state_overrides};
pub use survey::Survey;
pub use value_files::{has_placeholder, in_loading_order, is_automatic, is_value_file};
