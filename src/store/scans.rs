//! How far a default branch's last scan got, for the dashboard to say without reading each
//! repository's reviews.

use super::{Store, storable};

impl Store {
    /// `partial` says that it could not read some file or reach some module's host.
    pub async fn note_scan(&self, repository: i64, partial: bool) -> sqlx::Result<()> {
        sqlx::query("update repositories set scan_partial = $2, scan_problem = null where id = $1")
            .bind(repository)
            .bind(partial)
            .execute(&self.pool)
            .await
            .map(drop)
    }

    pub async fn note_scan_problem(&self, repository: i64, problem: &str) -> sqlx::Result<()> {
        sqlx::query(
            "with given_up as (delete from delays where repository_id = $1 and pull_number is null)
             update repositories set scan_problem = $2 where id = $1",
        )
        .bind(repository)
        .bind(storable(problem))
        .execute(&self.pool)
        .await
        .map(drop)
    }

    /// Makes the next scan run even if the branch has not moved.
    pub async fn owe_scan(&self, repository: i64) -> sqlx::Result<()> {
        sqlx::query("update repositories set scan_state = 'waiting' where id = $1")
            .bind(repository)
            .execute(&self.pool)
            .await
            .map(drop)
    }
}
