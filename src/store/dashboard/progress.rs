//! How far the reviews of pull requests, and the scans of default branches, have got.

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

/// An open pull request whose present commit has not been reviewed in full.
#[derive(sqlx::FromRow)]
pub struct Unreviewed {
    pub repository_id: i64,
    pub repository: String,
    pub number: i32,
    pub review_state: String,
    /// How many have that state, with those that were not fetched.
    pub in_that_state: i64,
}

impl Store {
    /// The `most` that were updated last, of each state.
    pub async fn unreviewed_pulls(
        &self,
        repositories: &[i64],
        number: Option<i32>,
        most: i64,
    ) -> sqlx::Result<Vec<Unreviewed>> {
        sqlx::query_as(
            "select repository_id, full_name as repository, number, review_state, in_that_state
             from (select repository_id, number, review_state, count(*) over (partition by review_state) as in_that_state,
                          row_number() over (partition by review_state order by updated_at desc, number desc) as rank
                   from pull_requests
                   where repository_id = any($1) and ($2::integer is null or number = $2)
                     and state = 'open' and review_state <> 'done') ranked
             join repositories on id = repository_id where rank <= $3 order by rank",
        )
        .bind(repositories)
        .bind(number)
        .bind(most)
        .fetch_all(&mut *self.reading().await?)
        .await
    }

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
        let mut pending = None;
        if is_running || pull.review_state.as_deref() == Some("waiting") {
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
