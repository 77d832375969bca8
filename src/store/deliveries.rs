//! Which webhook deliveries have been taken.

use chrono::{DateTime, Utc};

use super::{Store, Tx};

impl Tx {
    /// False if it was taken before.
    pub async fn take_delivery(&mut self, guid: &str) -> sqlx::Result<bool> {
        let insert =
            sqlx::query("insert into deliveries (guid) values ($1) on conflict do nothing")
                .bind(guid);
        Ok(insert.execute(&mut *self.inner).await?.rows_affected() == 1)
    }
}

impl Store {
    pub async fn has_delivery(&self, guid: &str) -> sqlx::Result<bool> {
        sqlx::query_scalar("select exists (select from deliveries where guid = $1)")
            .bind(guid)
            .fetch_one(&self.pool)
            .await
    }

    pub async fn caught_up_until(&self) -> sqlx::Result<Option<DateTime<Utc>>> {
        sqlx::query_scalar("select until from catch_up")
            .fetch_optional(&self.pool)
            .await
    }

    pub async fn set_caught_up(&self, until: DateTime<Utc>) -> sqlx::Result<()> {
        sqlx::query("insert into catch_up (until) values ($1) on conflict (only_row) do update set until = $1")
            .bind(until)
            .execute(&self.pool)
            .await
            .map(drop)
    }
}
