//! What people have ignored. The caller holds the lock on the repository's findings.

use std::collections::HashMap;

use super::{Scope, Store, Tx, storable};

#[derive(Clone, Debug)]
pub struct Ignore {
    pub actor: String,
    pub reason: String,
}

impl Tx {
    /// By fingerprint. What is ignored in the whole repository is ignored in its pull requests too.
    pub async fn ignores(&mut self, scope: Scope) -> sqlx::Result<HashMap<String, Ignore>> {
        let query = sqlx::query_as(
            "select fingerprint, actor, reason from ignores
             where repository_id = $1 and coalesce(pull_number, 0) in (0, $2) order by pull_number nulls first",
        );
        let rows: Vec<(String, String, String)> = query
            .bind(scope.repository)
            .bind(scope.pull)
            .fetch_all(&mut *self.inner)
            .await?;
        Ok(rows
            .into_iter()
            .map(|(fingerprint, actor, reason)| (fingerprint, Ignore { actor, reason }))
            .collect())
    }

    /// Returns how many open findings of the scope it closed. What is `merged` is ignored in the repository too.
    pub async fn ignore(
        &mut self,
        scope: Scope,
        merged: bool,
        fingerprints: &[String],
        ignore: &Ignore,
    ) -> sqlx::Result<u64> {
        if merged {
            self.ignore_in(
                Scope {
                    pull: None,
                    ..scope
                },
                fingerprints,
                ignore,
            )
            .await?;
        }
        self.ignore_in(scope, fingerprints, ignore).await
    }

    async fn ignore_in(
        &mut self,
        scope: Scope,
        fingerprints: &[String],
        ignore: &Ignore,
    ) -> sqlx::Result<u64> {
        let statement = sqlx::query(
            "with noted as (
                 insert into ignores (repository_id, pull_number, fingerprint, actor, reason)
                 select $1, $2, unnest($3), $4, $5 on conflict do nothing
             ), closed as (
                 update findings set status = 'ignored', closed_at = now()
                 where repository_id = $1 and coalesce(pull_number, 0) = coalesce($2, 0) and fingerprint = any($3)
                   and status = 'open'
                 returning id
             )
             insert into finding_events (finding_id, kind, actor, reason) select id, 'ignored', $4, $5 from closed",
        )
        .bind(scope.repository)
        .bind(scope.pull)
        .bind(fingerprints)
        .bind(&ignore.actor)
        .bind(storable(&ignore.reason));
        Ok(statement.execute(&mut *self.inner).await?.rows_affected())
    }

    /// Lifts the ignores of the scope and of the whole repository, but not those of comments in the code.
    /// Returns how many findings it opened.
    pub async fn unignore(
        &mut self,
        scope: Scope,
        fingerprints: &[String],
        actor: &str,
    ) -> sqlx::Result<u64> {
        let statement = sqlx::query(
            "with lifted as (
                 delete from ignores where repository_id = $1 and coalesce(pull_number, 0) in (0, $2) and fingerprint = any($3)
             ), opened as (
                 update findings set status = 'open', closed_at = null
                 where repository_id = $1 and coalesce(pull_number, 0) in (0, $2) and fingerprint = any($3)
                   and status = 'ignored' and detail->>'ignored' is null
                 returning id
             )
             insert into finding_events (finding_id, kind, actor) select id, 'unignored', $4 from opened",
        )
        .bind(scope.repository)
        .bind(scope.pull)
        .bind(fingerprints)
        .bind(actor);
        Ok(statement.execute(&mut *self.inner).await?.rows_affected())
    }

    /// The ignores that a merge takes along: those of findings that the pull request still has.
    pub async fn ignores_in_force(
        &mut self,
        repository: i64,
        number: i32,
    ) -> sqlx::Result<Vec<(String, Ignore)>> {
        let query = sqlx::query_as(
            "select fingerprint, actor, reason from ignores join findings using (repository_id, pull_number, fingerprint)
             where repository_id = $1 and pull_number = $2 and status = 'ignored'",
        );
        let rows: Vec<(String, String, String)> = query
            .bind(repository)
            .bind(number)
            .fetch_all(&mut *self.inner)
            .await?;
        Ok(rows
            .into_iter()
            .map(|(fingerprint, actor, reason)| (fingerprint, Ignore { actor, reason }))
            .collect())
    }
}

impl Store {
    /// The fingerprints that are ignored in the repository or in any pull request that could be in its merge queue.
    pub async fn ignored_for_merging(&self, repository: i64) -> sqlx::Result<Vec<String>> {
        sqlx::query_scalar(
            "select fingerprint from ignores i left join pull_requests p on (p.repository_id, number) = ($1, pull_number)
             where i.repository_id = $1 and coalesce(state, 'open') = 'open'",
        )
        .bind(repository)
        .fetch_all(&self.pool)
        .await
    }
}
