//! Runs the jobs, and decides what follows a failure: a wait, a retry, or giving up aloud.

use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use graphile_worker::{IntoTaskHandlerResult, TaskHandler, WorkerContext};
use serde::{Deserialize, Serialize};
use tracing::Instrument;

use super::failure::unless_refused;
use super::{Bot, Failure, Result, Work, installations, merge_group, pull, retry, scan, upkeep};
use crate::github::{self, App};
use crate::store::{Job, StoredInstallation, TASK_NAME, Task};

/// Jobs that are still running after this are cut short, and run again elsewhere or at the next
/// start.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(8);

impl Bot {
    /// Works from the moment that there is an App until shutdown.
    pub async fn work(self: Arc<Self>) {
        let mut app = self.app.subscribe();
        if self
            .shutdown
            .run_until_cancelled(app.wait_for(Option::is_some))
            .await
            .is_none()
        {
            return;
        }
        let jobs = async {
            while !self.shutdown.is_cancelled() {
                // The worker ends with an error when Postgres restarts.
                if let Err(error) = self.run_worker().await {
                    tracing::error!("the queue has failed, and starts again: {error:#}");
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
            }
        };
        tokio::join!(
            jobs,
            self.shutdown.run_until_cancelled(upkeep::keep_time(&self))
        );
    }

    async fn run_worker(self: &Arc<Self>) -> anyhow::Result<()> {
        // The webhook has answered 503, or not at all, for as long as the queue was down.
        self.store.enqueue(Job::CatchUp).await?;
        let options = self
            .store
            .worker_options()
            .concurrency(self.config.workers as usize);
        let options = options
            .define_job::<Handler>()
            .add_extension(Shared(self.clone()))
            .listen_os_shutdown_signals(false)
            .shutdown_signal(self.shutdown.clone().cancelled_owned())
            .shutdown_grace_period(SHUTDOWN_GRACE)
            .shutdown_interrupted_job_retry_delay(Duration::ZERO);
        Ok(options.init().await?.run().await?)
    }
}

#[derive(Clone)]
struct Shared(Arc<Bot>);

impl std::fmt::Debug for Shared {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Bot")
    }
}

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Handler(Task);

impl TaskHandler for Handler {
    const IDENTIFIER: &'static str = TASK_NAME;

    /// The queue's own retries are left with the one case in which ours cannot be stored.
    async fn run(self, context: WorkerContext) -> impl IntoTaskHandlerResult {
        let bot = context
            .get_ext::<Shared>()
            .expect("the worker is built with it")
            .0
            .clone();
        let app = bot.app().expect("the worker waits for it");
        let span = tracing::info_span!("job", key = self.0.job.key());
        Box::pin(
            Attempt {
                bot,
                app,
                task: self.0,
            }
            .make()
            .instrument(span),
        )
        .await
        .map_err(|error| error.to_string())
    }
}

struct Attempt {
    bot: Arc<Bot>,
    app: Arc<App>,
    task: Task,
}

impl Attempt {
    async fn make(self) -> sqlx::Result<()> {
        let store = &self.bot.store;
        let installation = match (&self.task.job, self.task.job.repository()) {
            (Job::Sync { installation }, _) => store.installation(*installation).await?,
            (_, Some(repository)) => match store.installation_of(repository).await? {
                Some(installation) if self.serves(&installation) => Some(installation),
                // Ending a suspension queues again what is dropped here.
                _ => return Ok(()),
            },
            (_, None) => None,
        };
        let analyses = matches!(
            self.task.job,
            Job::Pull { .. } | Job::MergeGroup { .. } | Job::Scan { .. }
        );
        let _place = match installation.as_ref().filter(|_| analyses) {
            Some(installation) => match self.bot.shares.take(installation.id).await {
                None => return self.step_back().await,
                place => place,
            },
            None => None,
        };
        let Err(failure) = self.run_in_time(installation.as_ref()).await else {
            return Ok(());
        };
        self.follow_up(failure, installation.as_ref()).await
    }

    fn serves(&self, installation: &StoredInstallation) -> bool {
        installation.suspended_at.is_none() && self.bot.config.accounts.allow(&installation.account)
    }

    async fn step_back(&self) -> sqlx::Result<()> {
        let mut tx = self.bot.store.begin().await?;
        tx.give_way();
        tx.postpone(self.task.clone(), Utc::now() + self.bot.config.first_retry)
            .await?;
        tx.commit().await
    }

    /// Whether GitHub's rate limits allow this attempt.
    fn check_rate_limits(&self, installation: Option<&StoredInstallation>) -> Result<()> {
        let held_until = installation.and_then(|held| held.resume_at);
        if let Some(until) = held_until.filter(|until| *until > Utc::now()) {
            return Err(github::Error::RateLimited { until }.into());
        }
        if retry::is_throttled_out(&self.task) {
            let problem = "GitHub's secondary rate limit outlasted every wait";
            return Err(Failure::Lasting(problem.into()));
        }
        if let (Job::Scan { .. }, Some(stored)) = (&self.task.job, installation)
            && let Some(until) = self.app.installation(stored.id).short_of_calls_until()
        {
            return Err(Failure::Rationed(until));
        }
        Ok(())
    }

    async fn run_in_time(&self, installation: Option<&StoredInstallation>) -> Result<()> {
        self.check_rate_limits(installation)?;
        // Each step has its own limit. This one ends a job whose database connection has gone dead.
        let limit = self.bot.config.review_limit * 3 + Duration::from_secs(600);
        let ran = tokio::time::timeout(limit, self.run(installation)).await;
        ran.unwrap_or_else(|_| Err(Failure::Passing("the job did not end in time".into())))
    }

    async fn run(&self, installation: Option<&StoredInstallation>) -> Result<()> {
        let work = || async {
            let (stored, id) = installation
                .zip(self.task.job.repository())
                .expect("a repository's job has both");
            let installation = self.app.installation(stored.id);
            if let Some(granted) = stored.writes_contents {
                installation.expect_write_access(granted).await;
            }
            Ok::<_, Failure>(self.work(installation.repository(id).await?))
        };
        match &self.task.job {
            Job::Acknowledge {
                comment, in_thread, ..
            } => unless_refused(work().await?.repo.acknowledge(*comment, *in_thread).await),
            Job::Pull { number, .. } => pull::attend(&work().await?, *number).await,
            Job::MergeGroup {
                head_sha,
                base_sha,
                base_ref,
                again,
                ..
            } => {
                let branch = base_ref.as_deref();
                merge_group::check(&work().await?, head_sha, base_sha, branch, *again).await
            }
            Job::Scan { .. } => scan::run(&work().await?).await,
            Job::Sync { installation } => {
                installations::sync(&self.bot, &self.app, *installation).await
            }
            Job::CatchUp => upkeep::catch_up(&self.bot, &self.app).await,
            Job::Upkeep => upkeep::tidy(&self.bot, &self.app).await,
        }
    }

    fn work(&self, repo: github::Repository) -> Work {
        Work {
            bot: self.bot.clone(),
            app: self.app.clone(),
            repo,
            failures: self.task.failures,
            spares_comments: retry::spares_comments(&self.task),
        }
    }

    async fn follow_up(
        &self,
        mut failure: Failure,
        installation: Option<&StoredInstallation>,
    ) -> sqlx::Result<()> {
        let (store, task) = (&self.bot.store, &self.task);
        if failure.resume_at().is_none() {
            self.bot.metrics.job_failures.inc();
            tracing::warn!(attempt = task.failures + 1, "{}", failure.for_log());
        }
        if let Some(installation) = installation
            && task.job.repository().is_some()
            && failure.is_refusal()
        {
            // The App may have lost the repository, and the webhook that says so may be late.
            let installation = installation.id;
            store.enqueue(Job::Sync { installation }).await?;
        }
        if retry::gives_up(task, &failure) {
            tracing::error!("giving up: {}", failure.for_log());
            match self.give_up(installation, &failure).await {
                Err(unsaid) if !retry::is_spent(task) => failure = unsaid,
                _ => return Ok(()),
            }
        }
        let mut tx = store.begin().await?;
        if let (Failure::GitHub(error), Some(installation)) = (&failure, installation)
            && let Some(until) = error.limited_until()
        {
            if installation.resume_at != Some(until) {
                tracing::warn!(installation = installation.id, %until, "waiting for GitHub's rate limit");
                tx.hold_installation(installation.id, until).await?;
            }
            tx.give_way();
        }
        let first_delay = self.bot.config.first_retry;
        let (task, until) = retry::next(task.clone(), &failure, first_delay, Utc::now());
        if !matches!(failure, Failure::Wait(_)) {
            tx.note_delay(&task.job, &failure.to_string(), until)
                .await?;
        }
        tx.postpone(task, until).await?;
        tx.commit().await
    }

    /// Works from what is stored, since reading from GitHub may be what keeps failing.
    async fn give_up(
        &self,
        installation: Option<&StoredInstallation>,
        failure: &Failure,
    ) -> Result<()> {
        let Some((installation, id)) = installation.zip(self.task.job.repository()) else {
            return Ok(());
        };
        let Some(info) = self.bot.store.repository_info(id).await? else {
            return Ok(());
        };
        let work = self.work(
            self.app
                .installation(installation.id)
                .known_repository(info),
        );
        match &self.task.job {
            Job::Pull { number, .. } => pull::give_up(&work, *number, failure).await,
            Job::MergeGroup {
                head_sha,
                base_sha,
                base_ref,
                ..
            } => {
                merge_group::give_up(&work, head_sha, base_sha, base_ref.as_deref(), failure).await
            }
            Job::Scan { .. } => scan::give_up(&work, &failure.to_string()).await,
            _ => Ok(()),
        }
    }
}
