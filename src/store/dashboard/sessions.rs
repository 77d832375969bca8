//! Who is signed in, and what GitHub last said that they may see.

use std::time::Duration;

use super::Store;
use crate::github::Access;

pub struct Session {
    pub access: Access,
    pub sealed_token: Option<Vec<u8>>,
    pub age: Duration,
    /// The App has gained a repository since GitHub was asked.
    pub incomplete: bool,
}

impl Store {
    pub async fn session(&self, digest: &[u8]) -> sqlx::Result<Option<Session>> {
        let query = sqlx::query_as(
            "select login, readable, writable, sealed_token, extract(epoch from now() - checked_at)::bigint,
                    exists (select from repositories where created_at > checked_at and id <> all(readable))
             from sessions where digest = $1 and expires_at > now()",
        );
        let row = query.bind(digest).fetch_optional(&self.pool).await?;
        Ok(row.map(
            |(login, readable, writable, sealed_token, seconds, incomplete)| Session {
                access: Access {
                    login,
                    readable,
                    writable,
                },
                sealed_token,
                age: Duration::from_secs(i64::unsigned_abs(seconds)),
                incomplete,
            },
        ))
    }

    /// Also clears away the sessions that have expired.
    pub async fn start_session(
        &self,
        digest: &[u8],
        sealed_token: Option<&[u8]>,
        access: &Access,
        lifetime: Duration,
    ) -> sqlx::Result<()> {
        sqlx::query("delete from sessions where expires_at <= now()")
            .execute(&self.pool)
            .await?;
        let insert = sqlx::query(
            "insert into sessions (digest, sealed_token, login, readable, writable, expires_at)
             values ($1, $2, $3, $4, $5, now() + $6) on conflict do nothing",
        );
        let insert = insert
            .bind(digest)
            .bind(sealed_token)
            .bind(&access.login)
            .bind(&access.readable);
        insert
            .bind(&access.writable)
            .bind(lifetime)
            .execute(&self.pool)
            .await
            .map(drop)
    }

    /// True for at most one request in each `period`, on all replicas together.
    pub async fn claim_session_check(&self, digest: &[u8], period: Duration) -> sqlx::Result<bool> {
        let update = sqlx::query(
            "update sessions set claimed_at = now() where digest = $1 and claimed_at < now() - $2",
        );
        Ok(update
            .bind(digest)
            .bind(period)
            .execute(&self.pool)
            .await?
            .rows_affected()
            == 1)
    }

    pub async fn renew_session(&self, digest: &[u8], access: &Access) -> sqlx::Result<()> {
        sqlx::query(
            "update sessions set login = $2, readable = $3, writable = $4, checked_at = now() where digest = $1",
        )
        .bind(digest)
        .bind(&access.login)
        .bind(&access.readable)
        .bind(&access.writable)
        .execute(&self.pool)
        .await
        .map(drop)
    }

    pub async fn end_session(&self, digest: &[u8]) -> sqlx::Result<()> {
        sqlx::query("delete from sessions where digest = $1")
            .bind(digest)
            .execute(&self.pool)
            .await
            .map(drop)
    }
}
