//! Keeps one installation from holding up the others, whether it sends many events or its jobs are
//! slow.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chrono::{DateTime, Utc};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Under plain load a place soon comes free, and waiting for it is cheaper than queueing the job
/// again.
const PATIENCE: Duration = Duration::from_millis(500);
/// An installation that asks for more than this in a minute waits behind the others.
const BUSY: u32 = 30;

/// The events of each installation on this replica, since the minute began.
#[derive(Default)]
pub struct Traffic(Mutex<(i64, HashMap<i64, u32>)>);

impl Traffic {
    pub fn is_busy(&self, installation: i64, now: DateTime<Utc>) -> bool {
        let (minute, counts) = &mut *self.0.lock().unwrap();
        if std::mem::replace(minute, now.timestamp() / 60) != *minute {
            counts.clear();
        }
        *counts
            .entry(installation)
            .and_modify(|count| *count += 1)
            .or_insert(1)
            > BUSY
    }
}

/// Each installation may take three quarters of this replica's workers.
pub struct Shares {
    size: usize,
    places: Mutex<HashMap<i64, Arc<Semaphore>>>,
}

impl Shares {
    pub fn of(workers: u32) -> Self {
        Self {
            size: (workers * 3 / 4).max(1) as usize,
            places: Mutex::default(),
        }
    }

    /// None if the installation's share stays full.
    pub async fn take(&self, installation: i64) -> Option<OwnedSemaphorePermit> {
        let new = || Arc::new(Semaphore::new(self.size));
        let places = self
            .places
            .lock()
            .unwrap()
            .entry(installation)
            .or_insert_with(new)
            .clone();
        tokio::time::timeout(PATIENCE, places.acquire_owned())
            .await
            .ok()?
            .ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_busy_installation_gives_way_and_only_for_a_while() {
        let (traffic, at) = (Traffic::default(), |second| {
            DateTime::from_timestamp(second, 0).unwrap()
        });
        assert!((0..BUSY).all(|_| !traffic.is_busy(1, at(60))));
        assert!(traffic.is_busy(1, at(61)) && !traffic.is_busy(2, at(61)));
        assert!(!traffic.is_busy(1, at(120)));
    }
}
