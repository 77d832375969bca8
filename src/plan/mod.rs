//! What a change does to each instance in one environment, with the base standing in for the state.
//!
//! The base is rehearsed first, and its instances are kept as the objects that exist. Then the head
//! is rehearsed, and each instance is compared with its object as soon as it is met, because what
//! others read of it depends on that: the `id` of a replaced object is unknown.
//!
//! | file | its job |
//! |---|---|
//! | `likeness` | whether two values are the same |
//! | `outlines` | whether their types and sensitive parts are |
//! | `step` | an object, and what happens to it |
//! | `arguments` | what a provider makes of two sets of arguments |
//! | `ignoring` | `ignore_changes` |
//! | `reading` | what a reference to an object gives |
//! | `state` | the objects of the base |
//! | `inventory` | the objects of one side, for the rules that compare none |
//! | `moves`, `arrivals` | `moved`, `removed` and `import` blocks, and where they leave each object |
//! | `origins` | where a moved block was before |
//! | `overlaps` | which addresses may be one, where keys are unsure |
//! | `planner` | the steps of the head |
//! | `pairing` | which destroyed and created objects are meant to be one |
//! | `comparison` | all of that for one environment |
//! | `causes` | the changed line through which a step happens |
//! | `summary` | the steps as people are told |

mod arguments;
mod arrivals;
mod causes;
mod comparison;
mod ignoring;
mod inventory;
mod likeness;
mod moves;
mod origins;
mod outlines;
mod overlaps;
mod pairing;
mod planner;
mod reading;
mod state;
mod step;
mod summary;

pub use arguments::{default_of, placement, value_at};
pub use causes::{Cause, Causes, Sources};
pub use comparison::{Comparison, Side, compare};
pub use ignoring::ignores;
pub use inventory::{Instances, inventory};
pub use moves::{MoveFault, Statement, Verb};
pub use origins::Origins;
pub use pairing::{Pair, can_become, is_same_object, name_of};
pub use step::{Difference, Extent, Fate, Object, Step};
pub use summary::{changes, why_refused, why_replaced};

/// The program that runs the plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Terraform,
    /// Before 1.11. A bare `removed` block forgets, where Terraform's destroys.
    EarlyOpenTofu,
    /// It also follows a `count` that comes or goes on a module call.
    OpenTofu,
}
