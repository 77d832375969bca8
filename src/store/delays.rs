//! Why a review or a scan is late, for the dashboard to say.

use chrono::{DateTime, Utc};

use super::{Job, Tx, storable};

impl Tx {
    /// Notes why `job` is put off, and until when. Only a pull request's job and a scan have a page
    /// to say it on.
    pub async fn note_delay(
        &mut self,
        job: &Job,
        reason: &str,
        until: DateTime<Utc>,
    ) -> sqlx::Result<()> {
        let (repository, pull) = match *job {
            Job::Pull { repository, number } => (repository, Some(number)),
            Job::Scan { repository } => (repository, None),
            _ => return Ok(()),
        };
        sqlx::query(
            "insert into delays (repository_id, pull_number, reason, until)
             select id, $2, $3, $4 from repositories
             where id = $1 and ($2 is null or exists (select from pull_requests where (repository_id, number) = ($1, $2)))
             on conflict (repository_id, coalesce(pull_number, 0)) do update set reason = $3, until = $4, noted_at = now()",
        )
        .bind(repository)
        .bind(pull)
        .bind(storable(reason))
        .bind(until)
        .execute(&mut *self.inner)
        .await
        .map(drop)
    }
}
