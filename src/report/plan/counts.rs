//! How many instances meet each action.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::finding::plan::{Action, Change};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts(BTreeMap<Action, Count>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Count {
    instances: usize,
    risking_data: usize,
}

/// Whether the change loses data, or may. An update of a database is no cause for alarm.
pub fn risks_data(change: &Change) -> bool {
    let may_destroy = matches!(
        change.action,
        Action::Destroy | Action::Replace | Action::Unsure
    );
    change.holds_data && may_destroy
}

impl Counts {
    pub fn add(&mut self, change: &Change) {
        let count = self.0.entry(change.action).or_default();
        count.instances += 1;
        count.risking_data += usize::from(risks_data(change));
    }

    pub fn add_all(&mut self, other: &Self) {
        for (action, more) in &other.0 {
            let count = self.0.entry(*action).or_default();
            count.instances += more.instances;
            count.risking_data += more.risking_data;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Such as "2 to destroy (1 holds data), 3 unsure".
impl fmt::Display for Counts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (position, (action, count)) in self.0.iter().enumerate() {
            if position > 0 {
                write!(out, ", ")?;
            }
            match action {
                Action::Unsure => write!(out, "{} unsure", count.instances)?,
                _ => write!(out, "{} to {}", count.instances, action.as_str())?,
            }
            match count.risking_data {
                0 => {}
                1 => write!(out, " (1 holds data)")?,
                many => write!(out, " ({many} hold data)")?,
            }
        }
        Ok(())
    }
}
