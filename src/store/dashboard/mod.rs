//! What the dashboard reads, and its sessions and set-up.
//!
//! Every query about findings takes the repositories that it may see, and none grows with the
//! number of findings.

mod activity;
mod filter;
mod findings;
mod history;
mod progress;
mod sessions;
mod setup;
mod totals;

pub use activity::{Pull, Repository, Review};
pub use filter::{Filter, Search, Standing};
pub use findings::{Count, Entry};
pub use history::Event;
pub use progress::{Pending, Progress, Unreviewed};
pub use sessions::Session;
use sqlx::{Postgres, Transaction};
pub use totals::{Counts, Day, Totals};

use super::Store;

/// A page of a list: the items that come after `cursor`, newest first.
#[derive(Clone, Copy)]
pub struct Window {
    pub cursor: Option<i64>,
    pub size: i64,
}

pub struct Paged<T> {
    pub items: Vec<T>,
    pub next: Option<i64>,
}

impl Window {
    pub fn first(size: i64) -> Self {
        Self { cursor: None, size }
    }

    /// For a list that is held in memory, the cursor is a position.
    pub fn of<T>(self, all: impl IntoIterator<Item = T>) -> Paged<T> {
        let start = self.cursor.unwrap_or(0).max(0);
        self.cut(
            all.into_iter()
                .skip(start as usize)
                .take(self.limit() as usize)
                .collect(),
            |_| start + self.size,
        )
    }

    fn below(self) -> i64 {
        self.cursor.unwrap_or(i64::MAX)
    }

    /// One more than is shown tells whether there is a next page.
    fn limit(self) -> i64 {
        self.size + 1
    }

    fn cut<T>(self, mut items: Vec<T>, key: impl Fn(&T) -> i64) -> Paged<T> {
        let more = items.len() as i64 > self.size;
        items.truncate(self.size as usize);
        Paged {
            next: items.last().filter(|_| more).map(key),
            items,
        }
    }
}

impl Store {
    /// A generic plan would search the list of repositories anew for each row, and compiling a
    /// query takes longer than running it.
    async fn reading(&self) -> sqlx::Result<Transaction<'static, Postgres>> {
        self.pool
            .begin_with("begin read only; set local plan_cache_mode = force_custom_plan; set local jit = off")
            .await
    }
}
