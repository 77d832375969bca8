//! Runs a task in a child, within the limits of a review.

use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::Utc;
use tokio::time::sleep;

use super::checkout::{Checkout, Commits};
use super::clearance::Origin;
use super::process::{self, Death, MAX_MESSAGE_BYTES};
use super::protocol::{Outline, Request, TreeId};
use super::supply::{Caller, Supply};
use super::tasks::{LoadBase, Task};
use crate::bot::settings::SettingsFiles;
use crate::bot::{Failure, Result, Work};
use crate::finding::Finding;
use crate::git::Diff;

/// The analyser looks at its deadline between modules. This is how long one module may run past it.
const OVERRUN: Duration = Duration::from_secs(15);
/// After so many retries, a review goes on without the modules whose host is down.
const MODULE_RETRIES: u32 = 3;
/// A child that is killed from outside after so many retries is taken to be the cause.
const KILL_RETRIES: u32 = 2;
/// How often a running analysis looks whether its pull request has changed.
const WATCH_INTERVAL: Duration = Duration::from_secs(2);

/// Commits that are checked out, and ready for a task.
pub struct Analysis<'a> {
    work: &'a Work,
    origin: Origin,
    head: String,
    supply: Arc<Supply>,
    pub(super) settings: SettingsFiles,
    pub(super) started: Instant,
}

impl<'a> Analysis<'a> {
    pub(super) async fn prepare(work: &'a Work, origin: Origin, commits: Commits) -> Result<Self> {
        let started = Instant::now();
        let settings = work.settings_files(&commits.tip).await?;
        let checkout = work.check_out(&commits).await?;
        Ok(Self {
            work,
            origin,
            head: commits.head,
            supply: Arc::new(Supply::new(work, origin, checkout).await?),
            settings,
            started,
        })
    }

    pub fn checkout(&self) -> &Checkout {
        &self.supply.checkout
    }

    pub(super) async fn diff_for(&self, findings: Vec<Finding>) -> Result<Diff> {
        let supply = self.supply.clone();
        match tokio::task::spawn_blocking(move || supply.checkout.diff_for(&findings)).await {
            Ok(diff) => Ok(diff?),
            Err(_panic) => Err(Failure::Refused("the checkout crashed on it".into())),
        }
    }

    /// Whether a module's host was down, so that a finding that is missing may still be there.
    pub(super) fn is_partial(&self) -> bool {
        self.supply.fetcher.outage().is_some()
    }

    pub async fn run<T: Task>(&self, task: T) -> Result<T::Answer> {
        let answer = tokio::select! {
            answer = self.run_with_clearance(task) => answer?,
            () = self.overtaken() => return Err(Failure::Wait(Utc::now())),
        };
        match self.supply.fetcher.outage() {
            Some(reason) if self.work.failures < MODULE_RETRIES => Err(Failure::Passing(reason)),
            _ => Ok(answer),
        }
    }

    /// What the base calls is looked into only once a private module has been refused, since it can
    /// cost as much as a scan. The folders that the task has read nearly always settle it.
    async fn run_with_clearance<T: Task>(&self, task: T) -> Result<T::Answer> {
        let clearance = &self.supply.clearance;
        let mut answer = self.run_child(task.clone(), Caller::Anyone).await?;
        for folders in [Some(self.supply.folders_read()), None] {
            if !clearance.has_refused() {
                break;
            }
            match self.run_child(LoadBase { folders }, Caller::Base).await {
                // A base that is past a limit has still shown some of its calls.
                Ok(()) | Err(Failure::Refused(_)) => {}
                Err(failure) => return Err(failure),
            }
            // With no time left, another run would skip everything.
            if clearance.reconsider() && Instant::now() < self.deadline() {
                answer = self.run_child(task.clone(), Caller::Anyone).await?;
            }
        }
        Ok(answer)
    }

    fn deadline(&self) -> Instant {
        self.started + self.work.bot.config.review_limit
    }

    async fn run_child<T: Task>(&self, task: T, caller: Caller) -> Result<T::Answer> {
        let (_kill_on_drop, conversation) = process::start()
            .map_err(|error| Failure::Passing(format!("the analysis cannot start: {error}")))?;
        let (supply, settings) = (self.supply.clone(), self.settings.clone());
        let (deadline, memory_bytes) = (self.deadline(), self.work.bot.config.analysis_bytes);
        let talking = tokio::task::spawn_blocking(move || {
            let checkout = &supply.checkout;
            let base = checkout.base.as_deref();
            let request = Request {
                task: task.into_any(),
                settings,
                base: base.map(|base| Outline::of(TreeId::Base, base)),
                head: Outline::of(TreeId::Head, &*checkout.head),
                time_left: deadline.saturating_duration_since(Instant::now()),
                memory_bytes,
                cache_file: checkout.cache_file.clone(),
            };
            conversation.hold(&request, |question| supply.reply(question, caller))
        });
        let answer = match tokio::time::timeout_at((deadline + OVERRUN).into(), talking).await {
            Ok(Ok(answer)) => answer.map_err(|death| self.explain(death))?,
            Ok(Err(_panic)) => return Err(Failure::Refused("the analysis crashed on it".into())),
            Err(_) => {
                return Err(Failure::Refused(format!(
                    "it took longer than the limit of {} seconds (the server's FIRSTAPPLY_REVIEW_SECONDS)",
                    self.work.bot.config.review_limit.as_secs_f64()
                )));
            }
        };
        match self.supply.clearance.take_failure() {
            Some(error) => Err(error.into()),
            None => Ok(answer),
        }
    }

    fn explain(&self, death: Death) -> Failure {
        match death {
            Death::OutOfMemory => Failure::Refused(format!(
                "it needs more memory than the limit of {} MiB (the server's FIRSTAPPLY_ANALYSIS_MB)",
                self.work.bot.config.analysis_bytes >> 20
            )),
            Death::Killed if self.work.failures < KILL_RETRIES => {
                Failure::Passing("the analysis was killed".into())
            }
            Death::Killed => Failure::Refused(
                "the analysis was killed each time, as happens when the server runs out of memory"
                    .into(),
            ),
            Death::Crashed(status) => {
                Failure::Refused(format!("the analyser crashed on it ({status})"))
            }
            Death::AnswerTooLarge => Failure::Refused(format!(
                "its findings are past the limit of {} MiB",
                MAX_MESSAGE_BYTES >> 20
            )),
            Death::Checkout(error) => error.into(),
        }
    }

    /// Ends once the pull request has another head, or is closed without a merge.
    ///
    /// Any replica may take the webhook, so the news comes through the database. It holds no close
    /// before the job has dealt with it, so GitHub is asked whenever the row has changed.
    async fn overtaken(&self) {
        let Origin::Pull {
            number,
            is_open: true,
        } = self.origin
        else {
            return std::future::pending().await;
        };
        let (work, mut seen) = (self.work, None);
        loop {
            sleep(WATCH_INTERVAL).await;
            let Ok(Some(stored)) = work.store().stored_pull(work.id(), number).await else {
                continue;
            };
            let row = Some((stored.updated_at, stored.head_sha));
            if row == seen {
                continue;
            }
            let Ok(pull) = work.repo.pull(number).await else {
                continue;
            };
            if pull.head.sha != self.head || !pull.is_open() && !pull.is_merged() {
                return;
            }
            seen = row;
        }
    }
}
