//! How far the review of a pull request, or the scan of a default branch, has got.

use chrono::{DateTime, Utc};

use super::{Pull, Repository, Review, Store};
use crate::store::Job;

pub struct Progress {
    /// The last review or scan that came to a verdict or to an error.
    pub last: Option<Review>,
    /// None if `last` is of the present commit and no other has been asked for.
    pub pending: Option<Pending>,
}

pub enum Pending {
    Waiting,
    Running,
    Delayed(Delay),
}

#[derive(sqlx::FromRow)]
pub struct Delay {
    pub reason: String,
    pub until: DateTime<Utc>,
}

impl Store {
    pub async fn progress_of_pull(
        &self,
        repository: &Repository,
        pull: &Pull,
    ) -> sqlx::Result<Progress> {
        let newest = |running: bool| {
            sqlx::query_as::<_, Review>(
                "select * from reviews
                 where repository_id = $1 and pull_number = $2 and outcome <> 'superseded' and (outcome = 'running') = $3
                 order by id desc limit 1",
            )
            .bind(repository.id)
            .bind(pull.number)
            .bind(running)
            .fetch_optional(&self.pool)
        };
        let (is_running, last) = (newest(true).await?.is_some(), newest(false).await?);
        let is_answered = last.as_ref().is_some_and(|last| {
            Some(&last.commit) == pull.head_sha.as_ref() && last.request >= pull.requests
        });
        let mut pending = None;
        if is_running || pull.state == "open" && !is_answered {
            let delay = self.delay(repository.id, Some(pull.number)).await?;
            pending = Some(Pending::new(delay, is_running));
        }
        Ok(Progress { last, pending })
    }

    pub async fn progress_of_scan(&self, repository: &Repository) -> sqlx::Result<Progress> {
        // Only the newest can be running.
        let mut newest: Vec<Review> = sqlx::query_as(
            "select * from reviews where repository_id = $1 and kind = 'scan' and outcome <> 'superseded'
             order by id desc limit 2",
        )
        .bind(repository.id)
        .fetch_all(&self.pool)
        .await?;
        let is_running = newest.iter().any(|scan| scan.outcome == "running");
        newest.retain(|scan| scan.outcome != "running");
        let delay = self.delay(repository.id, None).await?;
        let mut pending = None;
        if is_running || delay.is_some() || repository.scan_state == "waiting" {
            pending = Some(Pending::new(delay, is_running));
        }
        let last = newest.into_iter().next();
        Ok(Progress { last, pending })
    }

    /// A delay ends with the job that was put off, also if that job finds nothing left to do.
    async fn delay(&self, repository: i64, pull: Option<i32>) -> sqlx::Result<Option<Delay>> {
        let job = match pull {
            Some(number) => Job::Pull { repository, number },
            None => Job::Scan { repository },
        };
        sqlx::query_as(
            "select reason, until from delays join graphile_worker.jobs job on key = $3 and job.created_at <= noted_at
             where repository_id = $1 and coalesce(pull_number, 0) = coalesce($2, 0)",
        )
        .bind(repository)
        .bind(pull)
        .bind(job.key())
        .fetch_optional(&self.pool)
        .await
    }
}

impl Pending {
    fn new(delay: Option<Delay>, is_running: bool) -> Self {
        match delay {
            Some(delay) => Self::Delayed(delay),
            None if is_running => Self::Running,
            None => Self::Waiting,
        }
    }
}
