//! The plan of each pull request's last review.

use sqlx::types::Json;

use super::{Store, StoredReview, storable_json};
use crate::report::plan::Digest;

impl Store {
    /// Replaces the plan of an earlier review of the same pull request.
    pub async fn save_plan(&self, review: &StoredReview, plan: &Digest) -> sqlx::Result<()> {
        sqlx::query(
            "insert into plans (repository_id, pull_number, review_id, digest) values ($1, $2, $3, $4)
             on conflict (repository_id, pull_number) do update set review_id = $3, digest = $4
             where plans.review_id <= $3",
        )
        .bind(review.subject.repository)
        .bind(review.subject.pull)
        .bind(review.id)
        .bind(storable_json(plan)?)
        .execute(&self.pool)
        .await
        .map(drop)
    }

    /// None if that review made no plan, or a later one has replaced it.
    pub async fn plan_of(
        &self,
        repository: i64,
        pull: i32,
        review: i64,
    ) -> sqlx::Result<Option<Digest>> {
        let stored: Option<Json<Digest>> = sqlx::query_scalar(
            "select digest from plans where (repository_id, pull_number, review_id) = ($1, $2, $3)",
        )
        .bind(repository)
        .bind(pull)
        .bind(review)
        .fetch_optional(&self.pool)
        .await?;
        Ok(stored.map(|Json(plan)| plan))
    }
}
