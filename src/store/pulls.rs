//! Pull requests.

use chrono::{DateTime, Utc};

use super::{Job, Store, Tx, storable};
use crate::github::Pull;

#[derive(Debug, sqlx::FromRow)]
pub struct StoredPull {
    state: String,
    pub base_ref: String,
    pub head_sha: Option<String>,
    pub paused: bool,
    pub requests: i32,
    pub all_request: i32,
    /// By GitHub's clock, once `head_sha` is set.
    pub updated_at: DateTime<Utc>,
}

impl StoredPull {
    pub fn is_open(&self) -> bool {
        self.state == "open"
    }

    pub fn is_in_state_of(&self, pull: &Pull) -> bool {
        self.state == state_of(pull)
    }
}

fn state_of(pull: &Pull) -> &'static str {
    match (pull.is_merged(), pull.is_open()) {
        (true, _) => "merged",
        (_, true) => "open",
        _ => "closed",
    }
}

impl Store {
    pub async fn stored_pull(
        &self,
        repository: i64,
        number: i32,
    ) -> sqlx::Result<Option<StoredPull>> {
        let query =
            sqlx::query_as("select * from pull_requests where repository_id = $1 and number = $2");
        query
            .bind(repository)
            .bind(number)
            .fetch_optional(&self.pool)
            .await
    }

    pub async fn save_pull(&self, repository: i64, pull: &Pull) -> sqlx::Result<()> {
        let mut tx = self.begin().await?;
        tx.save_pull(repository, pull).await?;
        tx.commit().await
    }
}

impl Tx {
    /// Saves all but the state, unless something newer is known.
    pub async fn save_pull(&mut self, repository: i64, pull: &Pull) -> sqlx::Result<()> {
        sqlx::query(
            "insert into pull_requests as p (repository_id, number, title, author, draft, base_ref, head_sha, updated_at)
             values ($1, $2, $3, $4, $5, $6, $7, $8)
             on conflict (repository_id, number) do update
             set title = $3, author = $4, draft = $5, base_ref = $6, head_sha = $7, updated_at = $8
             where p.head_sha is null or p.updated_at <= $8",
        )
        .bind(repository)
        .bind(pull.number)
        .bind(storable(&pull.title))
        .bind(pull.author())
        .bind(pull.draft)
        .bind(&pull.base.name)
        .bind(&pull.head.sha)
        .bind(pull.updated_at)
        .execute(&mut *self.inner)
        .await
        .map(drop)
    }

    /// Records a close, a merge or a reopening, also in the history of its open findings.
    pub async fn set_pull_state(&mut self, repository: i64, pull: &Pull) -> sqlx::Result<()> {
        sqlx::query(
            "with pull as (
                 update pull_requests set state = $3, closed_at = case when $3 <> 'open' then now() end
                 where repository_id = $1 and number = $2
             ), ended as (
                 update findings
                 set pull_end = nullif($3, 'open'),
                     merged_as = case when $3 = 'merged' then nullif(status, 'fixed') end,
                     merged_into_default = $3 = 'merged' and $5 = (select default_branch from repositories where id = $1)
                 where repository_id = $1 and pull_number = $2
                 returning id, status
             )
             insert into finding_events (finding_id, kind, commit_sha)
             select id, case $3 when 'open' then 'reopened' else $3 end, $4 from ended where status <> 'fixed'",
        )
        .bind(repository)
        .bind(pull.number)
        .bind(state_of(pull))
        .bind(&pull.head.sha)
        .bind(&pull.base.name)
        .execute(&mut *self.inner)
        .await
        .map(drop)
    }

    /// Queues a review that runs even if nothing was pushed.
    pub async fn request_review(
        &mut self,
        repository: i64,
        number: i32,
        with_older: bool,
    ) -> sqlx::Result<()> {
        sqlx::query(
            "update pull_requests
             set requests = requests + 1, all_request = case when $3 then requests + 1 else all_request end
             where repository_id = $1 and number = $2",
        )
        .bind(repository)
        .bind(number)
        .bind(with_older)
        .execute(&mut *self.inner)
        .await?;
        self.enqueue(Job::Pull { repository, number }).await
    }

    pub async fn set_paused(
        &mut self,
        repository: i64,
        number: i32,
        paused: bool,
    ) -> sqlx::Result<()> {
        let update = sqlx::query(
            "update pull_requests set paused = $3 where repository_id = $1 and number = $2",
        );
        update
            .bind(repository)
            .bind(number)
            .bind(paused)
            .execute(&mut *self.inner)
            .await
            .map(drop)
    }

    /// A re-run names only a commit where the pull request comes from a fork.
    pub async fn pulls_at(&mut self, repository: i64, commit: &str) -> sqlx::Result<Vec<i32>> {
        sqlx::query_scalar(
            "select number from pull_requests where repository_id = $1 and head_sha = $2
             union
             select pull_number from reviews where repository_id = $1 and head_sha = $2 and pull_number is not null
             order by 1",
        )
        .bind(repository)
        .bind(commit)
        .fetch_all(&mut *self.inner)
        .await
    }

    pub async fn open_pull_numbers(&mut self, repository: i64) -> sqlx::Result<Vec<i32>> {
        let query = sqlx::query_scalar(
            "select number from pull_requests where repository_id = $1 and state = 'open'",
        );
        query.bind(repository).fetch_all(&mut *self.inner).await
    }
}
