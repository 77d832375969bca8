//! What to do about an event or a slash command.
//!
//! [`intake`] stores what a webhook asks for. Jobs then compare what is stored with what GitHub
//! holds now, and close the gap, so any of them can be cut short and run again.

pub mod analyse;
mod anchor;
mod check_run;
pub mod command;
mod config;
mod coverage;
mod failure;
mod fairness;
mod giving_up;
mod installations;
mod intake;
mod lifecycle;
mod merge_group;
mod metrics;
mod parse;
mod plan;
mod publish;
mod pull;
mod retry;
#[cfg(test)]
mod samples;
mod scan;
mod settings;
mod text;
mod triage;
mod upkeep;
mod worker;

use std::sync::Arc;

use chrono::{DateTime, Utc};
pub use config::Config;
use failure::{Failure, Result};
pub use metrics::Metrics;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::git::FetchCache;
use crate::github::{App, Credentials, Repository};
use crate::store::{Scope, Store};

/// The state of a server.
pub struct Bot {
    pub config: Config,
    pub store: Store,
    pub metrics: Metrics,
    /// Cancelled when the server is told to stop.
    pub shutdown: CancellationToken,
    app: watch::Sender<Option<Arc<App>>>,
    checkouts: FetchCache,
    traffic: fairness::Traffic,
    shares: fairness::Shares,
}

impl Bot {
    pub fn new(config: Config, shutdown: CancellationToken) -> anyhow::Result<Self> {
        Ok(Self {
            store: Store::for_workers(config.database.clone(), config.workers),
            metrics: Metrics::new(),
            shutdown,
            app: watch::Sender::new(None),
            checkouts: FetchCache::open(&config.data_dir.join("git"), config.git_limits)?,
            traffic: fairness::Traffic::default(),
            shares: fairness::Shares::of(config.workers),
            config,
        })
    }

    /// None until the App is set up.
    pub fn app(&self) -> Option<Arc<App>> {
        self.app.borrow().clone()
    }

    /// Jobs start to run once this has been called.
    pub fn set_app(&self, credentials: Credentials) -> anyhow::Result<()> {
        let (host, usage) = (self.config.github.clone(), self.metrics.github.clone());
        let app = App::with_timeout(host, credentials, usage, self.config.github_timeout)?;
        let app = app.serving(self.config.accounts.clone());
        self.app.send_replace(Some(Arc::new(app)));
        Ok(())
    }
}

/// One attempt at a job on a repository.
struct Work {
    bot: Arc<Bot>,
    app: Arc<App>,
    repo: Repository,
    /// How many attempts have failed before it.
    failures: u32,
    /// A secondary rate limit has outlasted every wait, so the job does without its comments.
    spares_comments: bool,
}

impl Work {
    fn store(&self) -> &Store {
        &self.bot.store
    }

    fn id(&self) -> i64 {
        self.repo.info.id
    }

    fn scope(&self, pull: Option<i32>) -> Scope {
        Scope {
            repository: self.id(),
            pull,
        }
    }

    /// The time by which a write that starts now has arrived or never will.
    fn write_deadline(&self) -> DateTime<Utc> {
        Utc::now() + self.bot.config.github_timeout
    }

    /// The same for a write that has failed: GitHub may still be at work behind a proxy's error.
    fn failed_write_deadline(&self) -> DateTime<Utc> {
        Utc::now() + self.bot.config.first_retry
    }
}
