//! Rehearses each root with its real inputs. That finds what fails for them, and tells in which
//! environments the other rules' findings hold.
//!
//! | file | its job |
//! |---|---|
//! | `stage` | what a rehearsal starts from |
//! | `root` | the rehearsals of one root |
//! | `defaults` | which declarations a rehearsal with the defaults is about |
//! | `additions` | which blocks a change adds |
//! | `states` | the outputs that one root reads of another |
//! | `questions` | whether a finding holds in one rehearsal |
//! | `verdicts` | what follows from all of them |
//! | `rivals` | what two environments both lay claim to |
//! | `joining` | one finding for each fault, however many rehearsals and rules see it |

mod additions;
mod defaults;
mod joining;
mod questions;
pub mod rivals;
mod root;
mod stage;
mod states;
mod supplies;
#[cfg(test)]
mod tests;
mod verdicts;

pub use joining::{absorb, join};
pub use questions::Questions;
pub use root::RootRehearsal;
pub use stage::{Stage, input_from, premises};
pub use states::{MAX_HOPS, Neighbours, published};
pub use supplies::Supplies;
pub use verdicts::judge;
