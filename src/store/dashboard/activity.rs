//! Repositories, their pull requests and their reviews.

use chrono::{DateTime, Utc};
use serde::Serialize;

use super::{Paged, Store, Window};
use crate::finding::{SkipKind, Skipped};
use crate::store::Coverage;

#[derive(sqlx::FromRow, Serialize)]
pub struct Repository {
    pub id: i64,
    #[serde(skip)]
    pub installation_id: i64,
    #[sqlx(rename = "full_name")]
    pub name: String,
    pub default_branch: String,
    pub scan_state: String,
    pub scanned_at: Option<DateTime<Utc>>,
    pub scan_problem: Option<String>,
    pub scan_partial: bool,
}

impl Repository {
    /// The values of [`Self::scan`].
    pub const SCANS: [&str; 4] = ["waiting", "failed", "partial", "done"];

    /// Its `scan_state`, with `partial` for a scan that is done but could not read everything.
    pub fn scan(&self) -> &str {
        if self.scan_state == "done" && self.scan_partial {
            "partial"
        } else {
            &self.scan_state
        }
    }
}

#[derive(sqlx::FromRow, Serialize)]
pub struct Pull {
    pub number: i32,
    pub title: String,
    pub author: String,
    pub state: String,
    pub draft: bool,
    pub paused: bool,
    pub base_ref: String,
    pub updated_at: DateTime<Utc>,
    /// One of [`Repository::SCANS`]. None if it was closed before its last commit was reviewed.
    pub review_state: Option<String>,
    /// Another pull request with the same commit, whose findings fail this one's check.
    #[serde(skip)]
    pub held_by: Option<i32>,
}

#[derive(sqlx::FromRow, Serialize)]
pub struct Review {
    pub id: i64,
    pub kind: String,
    #[sqlx(rename = "pull_number")]
    pub pull_request: Option<i32>,
    #[sqlx(rename = "head_sha")]
    pub commit: String,
    pub outcome: String,
    pub problem: Option<String>,
    pub modules: i32,
    pub errors: i32,
    pub warnings: i32,
    pub notes: i32,
    #[sqlx(json)]
    pub skipped: Vec<Skipped>,
    /// None if it did not finish, or an earlier release ran it.
    #[sqlx(json(nullable))]
    pub coverage: Option<Coverage>,
    pub checkout_ms: Option<i32>,
    pub analysis_ms: Option<i32>,
    pub publish_ms: Option<i32>,
    pub started_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
}

impl Review {
    /// Whether a fault could be in the code that it was asked about, and not have been found.
    pub fn has_gaps(&self) -> bool {
        let left_out = |coverage: &Coverage| coverage.partial || !coverage.excluded.is_empty();
        self.unread() > 0 || self.coverage.as_ref().is_some_and(left_out)
    }

    /// How many files and modules it could not read.
    pub fn unread(&self) -> usize {
        let skipped = self.skipped.iter();
        skipped
            .filter(|each| each.kind == SkipKind::Unreadable)
            .count()
    }
}

impl Store {
    /// Those of `ids` that the App is installed on, by name.
    pub async fn repositories_among(&self, ids: &[i64]) -> sqlx::Result<Vec<Repository>> {
        let query = sqlx::query_as(
            "select id, installation_id, full_name, default_branch, scan_state, scanned_at, scan_problem, scan_partial
             from repositories join unnest($1::bigint[]) id using (id) order by lower(full_name), id",
        );
        query.bind(ids).fetch_all(&self.pool).await
    }

    pub async fn list_pulls(
        &self,
        repository: &Repository,
        window: Window,
    ) -> sqlx::Result<Paged<Pull>> {
        let query = sqlx::query_as(
            "select number, title, author, state, draft, paused, base_ref, updated_at, review_state, held_by
             from pull_requests where repository_id = $1 and number < $2 order by number desc limit $3",
        );
        let pulls = query
            .bind(repository.id)
            .bind(window.below())
            .bind(window.limit())
            .fetch_all(&self.pool)
            .await?;
        Ok(window.cut(pulls, |pull: &Pull| pull.number.into()))
    }

    pub async fn pull_of(
        &self,
        repository: &Repository,
        number: i32,
    ) -> sqlx::Result<Option<Pull>> {
        let mut nearest = self
            .list_pulls(
                repository,
                Window {
                    cursor: Some(i64::from(number) + 1),
                    size: 1,
                },
            )
            .await?;
        Ok(nearest.items.pop().filter(|pull| pull.number == number))
    }

    /// With no `pull`, the scans and the merge queue's reviews too.
    pub async fn list_reviews(
        &self,
        repository: &Repository,
        pull: Option<i32>,
        window: Window,
    ) -> sqlx::Result<Paged<Review>> {
        // A row comparison leaves the planner no way but the index that starts with the repository.
        let query = sqlx::query_as(
            "select * from reviews
             where repository_id >= $1 and (repository_id, id) < ($1, $3)
               and ($2::integer is null or repository_id = $1 and pull_number = $2)
             order by repository_id desc, id desc limit $4",
        );
        let query = query
            .bind(repository.id)
            .bind(pull)
            .bind(window.below())
            .bind(window.limit());
        Ok(window.cut(
            query.fetch_all(&mut *self.reading().await?).await?,
            |review: &Review| review.id,
        ))
    }
}
