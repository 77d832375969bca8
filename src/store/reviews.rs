//! Runs of the analyser, and their check runs.

use std::time::Duration;

use super::{Coverage, Store, Tx, storable, storable_json};
use crate::finding::Skipped;

#[derive(Clone, Copy, Debug, PartialEq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Kind {
    PullRequest,
    MergeGroup,
    Scan,
}

#[derive(Clone, Copy, Debug, PartialEq, sqlx::Type)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum Outcome {
    Running,
    Success,
    Neutral,
    Failure,
    Superseded,
    Error,
}

impl Kind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::PullRequest => "pull_request",
            Self::MergeGroup => "merge_group",
            Self::Scan => "scan",
        }
    }
}

impl Outcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Success => "success",
            Self::Neutral => "neutral",
            Self::Failure => "failure",
            Self::Superseded => "superseded",
            Self::Error => "error",
        }
    }
}

/// What a review is of. Another review is due when this changes.
#[derive(Clone, Debug, PartialEq, sqlx::FromRow)]
pub struct Subject {
    #[sqlx(rename = "repository_id")]
    pub repository: i64,
    pub kind: Kind,
    #[sqlx(rename = "pull_number")]
    pub pull: Option<i32>,
    pub head_sha: String,
    pub base_ref: String,
    pub request: i32,
}

impl Subject {
    /// A scan's or a merge group's.
    pub fn of_branch(repository: i64, kind: Kind, head_sha: &str) -> Self {
        Self {
            repository,
            kind,
            pull: None,
            head_sha: head_sha.to_owned(),
            base_ref: String::new(),
            request: 0,
        }
    }
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct StoredReview {
    pub id: i64,
    #[sqlx(flatten)]
    pub subject: Subject,
    pub outcome: Outcome,
    pub check_run_id: Option<i64>,
    pub output_digest: Option<String>,
}

impl StoredReview {
    pub fn is_running(&self) -> bool {
        self.outcome == Outcome::Running
    }

    /// Whether it came to a verdict, or to saying that it could not.
    pub fn is_concluded(&self) -> bool {
        !matches!(self.outcome, Outcome::Running | Outcome::Superseded)
    }
}

/// What a review found and what it cost.
#[derive(Default)]
pub struct Tally {
    pub modules: usize,
    pub errors: usize,
    pub warnings: usize,
    pub notes: usize,
    pub skipped: Vec<Skipped>,
    pub coverage: Coverage,
    pub checkout: Duration,
    pub analysis: Duration,
    pub publish: Duration,
}

impl Store {
    pub async fn latest_pull_review(
        &self,
        repository: i64,
        number: i32,
    ) -> sqlx::Result<Option<StoredReview>> {
        sqlx::query_as("select * from reviews where repository_id = $1 and pull_number = $2 order by id desc limit 1")
            .bind(repository)
            .bind(number)
            .fetch_optional(&self.pool)
            .await
    }

    /// The latest scan, or the latest review of a merge group's commit.
    pub async fn latest_branch_review(
        &self,
        repository: i64,
        group: Option<&str>,
    ) -> sqlx::Result<Option<StoredReview>> {
        sqlx::query_as(
            "select * from reviews
             where repository_id = $1 and pull_number is null
               and case when $2::text is null then kind = 'scan' else kind = 'merge_group' and head_sha = $2 end
             order by id desc limit 1",
        )
        .bind(repository)
        .bind(group)
        .fetch_optional(&self.pool)
        .await
    }

    /// The last request that a review of this pull request has seen through.
    pub async fn answered_request(&self, repository: i64, number: i32) -> sqlx::Result<i32> {
        sqlx::query_scalar(
            "select coalesce(max(request), 0) from reviews
             where repository_id = $1 and pull_number = $2 and outcome in ('success', 'neutral', 'failure')",
        )
        .bind(repository)
        .bind(number)
        .fetch_one(&self.pool)
        .await
    }

    pub async fn start_review(
        &self,
        subject: &Subject,
        base_sha: Option<&str>,
    ) -> sqlx::Result<StoredReview> {
        sqlx::query_as(
            "insert into reviews (repository_id, kind, pull_number, head_sha, base_ref, request, base_sha)
             values ($1, $2, $3, $4, $5, $6, $7) returning *",
        )
        .bind(subject.repository)
        .bind(subject.kind)
        .bind(subject.pull)
        .bind(&subject.head_sha)
        .bind(&subject.base_ref)
        .bind(subject.request)
        .bind(base_sha)
        .fetch_one(&self.pool)
        .await
    }

    /// Takes up an unfinished review of the same commit.
    pub async fn resume_review(&self, id: i64, subject: &Subject) -> sqlx::Result<StoredReview> {
        sqlx::query_as("update reviews set base_ref = $2, request = $3 where id = $1 returning *")
            .bind(id)
            .bind(&subject.base_ref)
            .bind(subject.request)
            .fetch_one(&self.pool)
            .await
    }

    pub async fn set_check_run(&self, review: i64, check_run: i64) -> sqlx::Result<()> {
        let update = sqlx::query("update reviews set check_run_id = $2 where id = $1");
        update
            .bind(review)
            .bind(check_run)
            .execute(&self.pool)
            .await
            .map(drop)
    }

    pub async fn set_output_digest(&self, review: i64, digest: &str) -> sqlx::Result<()> {
        let update = sqlx::query("update reviews set output_digest = $2 where id = $1");
        update
            .bind(review)
            .bind(digest)
            .execute(&self.pool)
            .await
            .map(drop)
    }

    /// Returns how many earlier analyses of this review never ended.
    pub async fn analysis_begins(&self, review: i64, base_sha: Option<&str>) -> sqlx::Result<i32> {
        sqlx::query_scalar(
            "update reviews set interruptions = interruptions + 1, base_sha = $2 where id = $1 returning interruptions - 1",
        )
        .bind(review)
        .bind(base_sha)
        .fetch_one(&self.pool)
        .await
    }

    pub async fn analysis_ends(&self, review: i64) -> sqlx::Result<()> {
        sqlx::query("update reviews set interruptions = 0 where id = $1")
            .bind(review)
            .execute(&self.pool)
            .await
            .map(drop)
    }

    pub async fn finish_review(
        &self,
        id: i64,
        outcome: Outcome,
        tally: &Tally,
    ) -> sqlx::Result<()> {
        sqlx::query(
            "update reviews set outcome = $2, finished_at = now(), modules = $3, errors = $4, warnings = $5, notes = $6,
                                skipped = $7, checkout_ms = $8, analysis_ms = $9, publish_ms = $10, coverage = $11
             where id = $1",
        )
        .bind(id)
        .bind(outcome)
        .bind(tally.modules as i32)
        .bind(tally.errors as i32)
        .bind(tally.warnings as i32)
        .bind(tally.notes as i32)
        .bind(storable_json(&tally.skipped)?)
        .bind(tally.checkout.as_millis() as i32)
        .bind(tally.analysis.as_millis() as i32)
        .bind(tally.publish.as_millis() as i32)
        .bind(storable_json(&tally.coverage)?)
        .execute(&self.pool)
        .await
        .map(drop)
    }

    /// Ends it with an error, or with no problem as superseded.
    pub async fn abandon_review(&self, id: i64, problem: Option<&str>) -> sqlx::Result<()> {
        sqlx::query(
            "update reviews set outcome = $2, problem = $3, finished_at = now() where id = $1",
        )
        .bind(id)
        .bind(if problem.is_some() {
            Outcome::Error
        } else {
            Outcome::Superseded
        })
        .bind(problem.map(storable))
        .execute(&self.pool)
        .await
        .map(drop)
    }
}

impl Tx {
    /// The base of a merge group that has been reviewed.
    pub async fn merge_group_base(
        &mut self,
        repository: i64,
        head_sha: &str,
    ) -> sqlx::Result<Option<String>> {
        sqlx::query_scalar(
            "select max(base_sha) from reviews
             where repository_id = $1 and pull_number is null and kind = 'merge_group' and head_sha = $2",
        )
        .bind(repository)
        .bind(head_sha)
        .fetch_one(&mut *self.inner)
        .await
    }
}
