//! Installations and their repositories.

use chrono::{DateTime, Utc};
use sqlx::types::Json;

use super::{Store, Tx};
use crate::github::{InstallationInfo, RepositoryInfo};
use crate::settings::Strictness;

const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(sqlx::FromRow)]
pub struct StoredInstallation {
    pub id: i64,
    pub account: String,
    pub suspended_at: Option<DateTime<Utc>>,
    pub writes_contents: Option<bool>,
    pub resume_at: Option<DateTime<Utc>>,
}

type RepositoryRow = (i64, String, bool, String);

fn repository_info((id, full_name, private, default_branch): RepositoryRow) -> RepositoryInfo {
    RepositoryInfo {
        id,
        full_name,
        private,
        default_branch,
    }
}

impl Store {
    pub async fn installation(&self, id: i64) -> sqlx::Result<Option<StoredInstallation>> {
        sqlx::query_as("select * from installations where id = $1")
            .bind(id)
            .fetch_optional(&self.pool)
            .await
    }

    pub async fn installation_of(
        &self,
        repository: i64,
    ) -> sqlx::Result<Option<StoredInstallation>> {
        sqlx::query_as(
            "select * from installations where id = (select installation_id from repositories where id = $1)",
        )
        .bind(repository)
        .fetch_optional(&self.pool)
        .await
    }

    pub async fn installation_ids(&self) -> sqlx::Result<Vec<i64>> {
        sqlx::query_scalar("select id from installations")
            .fetch_all(&self.pool)
            .await
    }

    pub async fn repository_ids(&self) -> sqlx::Result<Vec<i64>> {
        sqlx::query_scalar("select id from repositories")
            .fetch_all(&self.pool)
            .await
    }

    pub async fn repository_info(&self, id: i64) -> sqlx::Result<Option<RepositoryInfo>> {
        let query = sqlx::query_as(
            "select id, full_name, private, default_branch from repositories where id = $1",
        );
        Ok(query
            .bind(id)
            .fetch_optional(&self.pool)
            .await?
            .map(repository_info))
    }

    /// From the settings of the default branch, as they were last read.
    pub async fn strictness(&self, repository: i64) -> sqlx::Result<Strictness> {
        let stored: Option<Json<Strictness>> =
            sqlx::query_scalar("select strictness from repositories where id = $1")
                .bind(repository)
                .fetch_optional(&self.pool)
                .await?;
        Ok(stored.unwrap_or_default().0)
    }

    pub async fn set_strictness(
        &self,
        repository: i64,
        strictness: Strictness,
    ) -> sqlx::Result<()> {
        sqlx::query("update repositories set strictness = $2 where id = $1 and strictness <> $2")
            .bind(repository)
            .bind(Json(strictness))
            .execute(&self.pool)
            .await
            .map(drop)
    }

    /// By the database's clock, which sets `seen_at`.
    pub async fn now(&self) -> sqlx::Result<DateTime<Utc>> {
        sqlx::query_scalar("select now()")
            .fetch_one(&self.pool)
            .await
    }

    pub async fn repositories_not_seen(
        &self,
        installation: i64,
        since: DateTime<Utc>,
    ) -> sqlx::Result<Vec<RepositoryInfo>> {
        let query = sqlx::query_as(
            "select id, full_name, private, default_branch from repositories where installation_id = $1 and seen_at < $2",
        );
        Ok(query
            .bind(installation)
            .bind(since)
            .fetch_all(&self.pool)
            .await?
            .into_iter()
            .map(repository_info)
            .collect())
    }

    /// A repository at a time: all the findings of a large organisation would outlast the statement
    /// timeout.
    pub async fn delete_installation(&self, id: i64) -> sqlx::Result<()> {
        let one = "delete from repositories where id = (select min(id) from repositories where installation_id = $1)";
        while sqlx::query(one)
            .bind(id)
            .execute(&self.pool)
            .await?
            .rows_affected()
            > 0
        {}
        sqlx::query("delete from installations where id = $1")
            .bind(id)
            .execute(&self.pool)
            .await
            .map(drop)
    }

    /// Does nothing if it has moved to another installation meanwhile.
    pub async fn delete_repository(&self, installation: i64, id: i64) -> sqlx::Result<()> {
        let delete = sqlx::query("delete from repositories where installation_id = $1 and id = $2");
        delete
            .bind(installation)
            .bind(id)
            .execute(&self.pool)
            .await
            .map(drop)
    }

    pub async fn is_scanned(&self, repository: i64, commit: &str) -> sqlx::Result<bool> {
        sqlx::query_scalar(
            "select exists (select from repositories
                            where id = $1 and scan_state = 'done' and scanned_sha = $2 and scanned_by = $3)",
        )
        .bind(repository)
        .bind(commit)
        .bind(RELEASE)
        .fetch_one(&self.pool)
        .await
    }

    /// An empty repository has no commit.
    pub async fn scan_done(&self, repository: i64, commit: Option<&str>) -> sqlx::Result<()> {
        sqlx::query(
            "update repositories set scan_state = 'done', scanned_sha = $2, scanned_at = now(), scanned_by = $3 where id = $1",
        )
        .bind(repository)
        .bind(commit)
        .bind(RELEASE)
        .execute(&self.pool)
        .await
        .map(drop)
    }

    pub async fn scan_failed(&self, repository: i64) -> sqlx::Result<()> {
        let update = sqlx::query(
            "update repositories set scan_state = 'failed', scanned_by = $2 where id = $1",
        );
        update
            .bind(repository)
            .bind(RELEASE)
            .execute(&self.pool)
            .await
            .map(drop)
    }

    /// Makes the next sync of each installation try its failed scans again.
    pub async fn forgive_failed_scans(&self) -> sqlx::Result<()> {
        sqlx::query("update repositories set scanned_by = null where scan_state = 'failed'")
            .execute(&self.pool)
            .await
            .map(drop)
    }
}

impl Tx {
    /// For a webhook, whose word may be stale: it only adds. True if the repository is new.
    pub async fn meet_repository(
        &mut self,
        installation: i64,
        repository: &RepositoryInfo,
    ) -> sqlx::Result<bool> {
        let insert = sqlx::query(
            "with owner as (insert into installations (id, account) values ($1, split_part($3, '/', 1)) on conflict do nothing)
             insert into repositories (installation_id, id, full_name, private, default_branch)
             values ($1, $2, $3, $4, $5) on conflict do nothing",
        )
        .bind(installation)
        .bind(repository.id)
        .bind(&repository.full_name)
        .bind(repository.private)
        .bind(&repository.default_branch);
        Ok(insert.execute(&mut *self.inner).await?.rows_affected() == 1)
    }

    pub async fn hold_installation(&mut self, id: i64, until: DateTime<Utc>) -> sqlx::Result<()> {
        let update = sqlx::query(
            "update installations set resume_at = greatest(resume_at, $2) where id = $1",
        );
        update
            .bind(id)
            .bind(until)
            .execute(&mut *self.inner)
            .await
            .map(drop)
    }

    pub async fn save_installation(&mut self, installation: &InstallationInfo) -> sqlx::Result<()> {
        sqlx::query(
            "insert into installations (id, account, suspended_at, writes_contents) values ($1, $2, $3, $4)
             on conflict (id) do update set account = $2, suspended_at = $3, writes_contents = $4",
        )
        .bind(installation.id)
        .bind(&installation.account.login)
        .bind(installation.suspended_at)
        .bind(installation.permissions.writes_contents())
        .execute(&mut *self.inner)
        .await
        .map(drop)
    }

    /// True if its default branch is owed a scan.
    pub async fn save_repository(
        &mut self,
        installation: i64,
        repository: &RepositoryInfo,
    ) -> sqlx::Result<bool> {
        sqlx::query_scalar(
            "insert into repositories as r (installation_id, id, full_name, private, default_branch)
             values ($1, $2, $3, $4, $5)
             on conflict (id) do update set
                 installation_id = $1, full_name = $3, private = $4, default_branch = $5, seen_at = now(),
                 scanned_by = case when (r.installation_id, r.default_branch) = ($1, $5) then r.scanned_by end
             returning scanned_by is distinct from $6",
        )
        .bind(installation)
        .bind(repository.id)
        .bind(&repository.full_name)
        .bind(repository.private)
        .bind(&repository.default_branch)
        .bind(RELEASE)
        .fetch_one(&mut *self.inner)
        .await
    }
}
