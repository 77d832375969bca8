//! The way into /setup, and the App that it registered.

use super::Store;

impl Store {
    pub async fn add_setup_secret(&self, digest: &[u8]) -> sqlx::Result<()> {
        let insert = sqlx::query("insert into setup_secrets values ($1, now() + interval '1 day')");
        insert.bind(digest).execute(&self.pool).await.map(drop)
    }

    /// False if `spent` is unknown, has expired, or was exchanged before.
    pub async fn exchange_setup_secret(&self, spent: &[u8], new: &[u8]) -> sqlx::Result<bool> {
        let update = sqlx::query(
            "update setup_secrets set digest = $2, expires_at = now() + interval '1 day'
             where digest = $1 and expires_at > now()",
        );
        Ok(update
            .bind(spent)
            .bind(new)
            .execute(&self.pool)
            .await?
            .rows_affected()
            == 1)
    }

    pub async fn has_setup_secret(&self, digest: &[u8]) -> sqlx::Result<bool> {
        let query = sqlx::query_scalar(
            "select exists (select from setup_secrets where digest = $1 and expires_at > now())",
        );
        query.bind(digest).fetch_one(&self.pool).await
    }

    pub async fn sealed_credentials(&self) -> sqlx::Result<Option<Vec<u8>>> {
        sqlx::query_scalar("select sealed from app_credentials")
            .fetch_optional(&self.pool)
            .await
    }

    /// Closes /setup. False, and nothing is stored, if there is an App already.
    pub async fn keep_credentials(&self, sealed: &[u8]) -> sqlx::Result<bool> {
        let insert = sqlx::query(
            "with closed as (delete from setup_secrets)
             insert into app_credentials (sealed) values ($1) on conflict do nothing",
        );
        Ok(insert
            .bind(sealed)
            .execute(&self.pool)
            .await?
            .rows_affected()
            == 1)
    }

    pub async fn reseal_credentials(&self, sealed: &[u8]) -> sqlx::Result<()> {
        sqlx::query("update app_credentials set sealed = $1")
            .bind(sealed)
            .execute(&self.pool)
            .await
            .map(drop)
    }
}
