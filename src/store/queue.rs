//! The job queue, on graphile_worker.
//!
//! A job says only what to look at. What is owed there is in the other tables, so a job can replace
//! one that waits, and can run twice.

use std::time::Duration;

use chrono::{DateTime, Utc};
use graphile_worker::worker_utils::types::CleanupTask;
use graphile_worker::{JobKeyMode, JobSpec, WorkerOptions, WorkerUtils};
use serde::{Deserialize, Serialize};

use super::{Store, Tx};

pub const TASK_NAME: &str = "firstapply";

/// Scans run in this many lines over all replicas, which leaves workers free for pull requests.
const SCAN_LANES: i64 = 3;

/// Stored as JSON, so a later release must still read it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "job", rename_all = "snake_case")]
pub enum Job {
    /// Reacts to a comment that holds a command.
    Acknowledge {
        repository: i64,
        comment: i64,
        in_thread: bool,
    },
    /// Carries out the commands that wait, then reviews if a review is due.
    Pull {
        repository: i64,
        number: i32,
    },
    MergeGroup {
        repository: i64,
        head_sha: String,
        base_sha: String,
        /// The branch that the queue merges into. A re-run does not name it.
        #[serde(default)]
        base_ref: Option<String>,
        again: bool,
    },
    Scan {
        repository: i64,
    },
    /// Brings an installation and its repositories in line with GitHub.
    Sync {
        installation: i64,
    },
    /// Looks for missed deliveries.
    CatchUp,
    Upkeep,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Task {
    #[serde(flatten)]
    pub job: Job,
    pub failures: u32,
    /// How many of its attempts have met a secondary rate limit.
    #[serde(default)]
    pub throttles: u32,
}

impl From<Job> for Task {
    fn from(job: Job) -> Self {
        Self {
            job,
            failures: 0,
            throttles: 0,
        }
    }
}

impl Job {
    pub fn repository(&self) -> Option<i64> {
        match *self {
            Self::Acknowledge { repository, .. }
            | Self::Pull { repository, .. }
            | Self::MergeGroup { repository, .. }
            | Self::Scan { repository } => Some(repository),
            Self::Sync { .. } | Self::CatchUp | Self::Upkeep => None,
        }
    }

    /// Jobs with one key run one at a time, and at most one of them waits.
    pub fn key(&self) -> String {
        match self {
            Self::Acknowledge {
                repository,
                comment,
                in_thread,
            } => {
                format!("acknowledge:{repository}:{comment}:{in_thread}")
            }
            Self::Pull { repository, number } => format!("pull:{repository}:{number}"),
            Self::MergeGroup {
                repository,
                head_sha,
                ..
            } => format!("merge-group:{repository}:{head_sha}"),
            Self::Scan { repository } => format!("scan:{repository}"),
            Self::Sync { installation } => format!("sync:{installation}"),
            Self::CatchUp => "catch-up".to_owned(),
            Self::Upkeep => "upkeep".to_owned(),
        }
    }

    fn spec(&self, gives_way: bool, mode: JobKeyMode, run_at: Option<DateTime<Utc>>) -> JobSpec {
        let queue = match self {
            Self::Scan { repository } => format!("scans:{}", repository % SCAN_LANES),
            _ => self.key(),
        };
        let priority = match self {
            Self::Acknowledge { .. } | Self::Sync { .. } | Self::CatchUp => -1,
            Self::Pull { .. } | Self::MergeGroup { .. } => i16::from(gives_way),
            Self::Scan { .. } | Self::Upkeep => 2,
        };
        JobSpec {
            queue_name: Some(queue),
            job_key: Some(self.key()),
            job_key_mode: Some(mode),
            priority: Some(priority),
            run_at,
            ..JobSpec::default()
        }
    }
}

impl Tx {
    /// The reviews that it queues from now on wait behind those of installations that are less
    /// busy.
    pub fn give_way(&mut self) {
        self.gives_way = true;
    }

    pub async fn enqueue(&mut self, job: Job) -> sqlx::Result<()> {
        self.add(job.into(), JobKeyMode::Replace, None).await
    }

    /// Leaves a job of that key, waiting or running, as it is.
    pub async fn enqueue_if_absent(&mut self, job: Job) -> sqlx::Result<()> {
        self.add(job.into(), JobKeyMode::UnsafeDedupe, None).await
    }

    /// For a running job that must run again. One that a new event has queued meanwhile is not
    /// delayed.
    pub async fn postpone(&mut self, task: Task, until: DateTime<Utc>) -> sqlx::Result<()> {
        self.add(task, JobKeyMode::PreserveRunAt, Some(until)).await
    }

    async fn add(
        &mut self,
        task: Task,
        mode: JobKeyMode,
        run_at: Option<DateTime<Utc>>,
    ) -> sqlx::Result<()> {
        let spec = task.job.spec(self.gives_way, mode, run_at);
        let mut queue = self.store.queue().with_executor(&mut *self.inner);
        queue
            .add_raw_job(TASK_NAME, task, spec)
            .await
            .map(drop)
            .map_err(queue_error)
    }
}

impl Store {
    pub(super) fn queue(&self) -> WorkerUtils {
        WorkerUtils::new(self.pool.clone(), "graphile_worker")
    }

    pub async fn enqueue(&self, job: Job) -> sqlx::Result<()> {
        let mut tx = self.begin().await?;
        tx.enqueue(job).await?;
        tx.commit().await
    }

    /// A worker that has been silent for 12 seconds counts as dead, and its jobs run again.
    pub fn worker_options(&self) -> WorkerOptions {
        WorkerOptions::default()
            .pg_pool(self.pool.clone())
            .poll_interval(Duration::from_millis(500))
            .heartbeat_interval(Duration::from_secs(2))
            .sweep_interval(Duration::from_secs(2))
            .sweep_threshold(Duration::from_secs(12))
            .recovery_delay(Duration::ZERO)
    }

    /// How many jobs are due or running, and for how many seconds the oldest that waits has been
    /// due.
    pub async fn backlog(&self) -> sqlx::Result<(i64, f64)> {
        sqlx::query_as(
            "select count(*), coalesce(extract(epoch from now() - min(run_at) filter (where locked_at is null)), 0)::float8
             from graphile_worker.jobs
             where run_at <= now() and (attempts < max_attempts or locked_at is not null)",
        )
        .fetch_one(&self.pool)
        .await
    }

    pub async fn tidy_queue(&self) -> sqlx::Result<()> {
        let tasks = [
            CleanupTask::DeletePermanentlyFailedJobs,
            CleanupTask::GcJobQueues,
        ];
        self.queue().cleanup(&tasks).await.map_err(queue_error)
    }
}

fn queue_error(error: graphile_worker::errors::GraphileWorkerError) -> sqlx::Error {
    sqlx::Error::AnyDriverError(error.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_that_the_first_release_queued_are_still_read() {
        for (stored, key) in [
            (
                r#""acknowledge", "repository": 1, "comment": 2, "in_thread": true"#,
                "acknowledge:1:2:true",
            ),
            (r#""pull", "repository": 1, "number": 2"#, "pull:1:2"),
            (
                r#""merge_group", "repository": 1, "head_sha": "a", "base_sha": "b", "again": false"#,
                "merge-group:1:a",
            ),
            (r#""scan", "repository": 1"#, "scan:1"),
            (r#""sync", "installation": 1"#, "sync:1"),
            (r#""catch_up""#, "catch-up"),
            (r#""upkeep""#, "upkeep"),
        ] {
            let task: Task =
                serde_json::from_str(&format!(r#"{{"failures": 0, "job": {stored}}}"#)).unwrap();
            assert_eq!(task.job.key(), key);
        }
    }
}
