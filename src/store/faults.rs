//! What keeps a fault one thing through a merge, and through a change of its fingerprint.
//!
//! The caller holds the lock on the repository's findings.

use chrono::{DateTime, Utc};

use super::{Scope, Store, Tx};
use crate::finding::Finding;

/// A finding that was merged into the default branch, where no scan has seen it.
#[derive(sqlx::FromRow)]
pub struct Unscanned {
    #[sqlx(flatten)]
    pub scope: Scope,
    #[sqlx(rename = "detail", json)]
    pub finding: Finding,
    /// When the merge was stored.
    pub merged_at: DateTime<Utc>,
}

impl Tx {
    /// Makes each merged finding a copy of the default branch's row of the same fault, where there
    /// is one.
    pub async fn link_merged(&mut self, repository: i64) -> sqlx::Result<()> {
        sqlx::query("select link_merged_findings($1)")
            .bind(repository)
            .execute(&mut *self.inner)
            .await
            .map(drop)
    }

    pub async fn unscanned(&mut self, repository: i64) -> sqlx::Result<Vec<Unscanned>> {
        sqlx::query_as(
            "select f.repository_id, pull_number, detail, p.closed_at as merged_at
             from findings f join pull_requests p on (p.repository_id, number) = (f.repository_id, pull_number)
             where f.repository_id = $1 and merged_as is not null and fault_id is null and pull_number is not null
               and status <> 'fixed' and merged_into_default and not older",
        )
        .bind(repository)
        .fetch_all(&mut *self.inner)
        .await
    }

    /// Takes pairs of a former fingerprint and the present one, the likeliest first, and moves
    /// findings and ignores to the latter in all of the repository.
    ///
    /// Where one fault was stored as several findings, the likeliest that is not fixed goes on. If
    /// that one is open, the ignore of another does not silence it.
    pub async fn follow_former_fingerprints(
        &mut self,
        repository: i64,
        pairs: &[(&str, &str)],
    ) -> sqlx::Result<()> {
        let (former, present): (Vec<&str>, Vec<&str>) = pairs.iter().copied().unzip();
        sqlx::query(
            "with pair as (select * from unnest($2::text[], $3::text[]) with ordinality pair (former, present, rank)),
             heir as (
                 select distinct on (pull_number, present) id, pull_number, status, former, present
                 from findings f join pair on fingerprint = former
                 where repository_id = $1 and not exists (
                     select from findings
                     where (repository_id, fingerprint) = ($1, present) and pull_number is not distinct from f.pull_number)
                 order by pull_number, present, status = 'fixed', rank
             ), old_ignore as (
                 delete from ignores using pair where repository_id = $1 and fingerprint = former
                 returning ignores.*, present, rank
             ), new_ignore as (
                 insert into ignores (repository_id, pull_number, fingerprint, actor, reason, lifted, created_at)
                 select distinct on (pull_number, present) $1, pull_number, present, actor, reason, lifted, created_at
                 from old_ignore i
                 where lifted or not exists (
                     select from heir
                     where present = i.present and pull_number is not distinct from i.pull_number and status = 'open')
                 order by pull_number, present, rank
                 on conflict do nothing
             )
             update findings f
             set fingerprint = present,
                 detail = detail || jsonb_build_object('fingerprint', present, 'former_fingerprints', array[former])
             from heir where heir.id = f.id",
        )
        .bind(repository)
        .bind(former)
        .bind(present)
        .execute(&mut *self.inner)
        .await
        .map(drop)
    }

    /// The pull requests whose thread or check shows the status of these findings: their own, the
    /// merged ones that brought their faults, and the open ones that inherit the repository's
    /// ignores.
    pub async fn pulls_showing(&mut self, findings: &[i64]) -> sqlx::Result<Vec<i32>> {
        sqlx::query_scalar(
            "select shown.pull_number from findings given
             join findings shown on (shown.repository_id, shown.fingerprint) = (given.repository_id, given.fingerprint)
             where given.id = any($1) and shown.pull_number is not null
               and (shown.id = given.id
                    or given.source in ('default_branch', 'merged_pull') and shown.source = 'open_pull'
                       and shown.status <> 'fixed')
             union
             select copy.pull_number from findings given
             join findings copy on copy.fault_id = coalesce(given.fault_id, given.id) where given.id = any($1)",
        )
        .bind(findings)
        .fetch_all(&mut *self.inner)
        .await
    }
}

impl Store {
    pub async fn unscanned(&self, repository: i64) -> sqlx::Result<Vec<Unscanned>> {
        let mut tx = self.begin().await?;
        let findings = tx.unscanned(repository).await?;
        tx.commit().await.map(|()| findings)
    }
}
