//! What people have ignored. The caller holds the lock on the repository's findings.
//!
//! What is decided in a pull request holds there alone until it is merged. From then on it holds
//! for the fault, and so in the whole repository.

use std::collections::HashMap;

use super::{Scope, Store, Tx, storable};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Ignore {
    pub actor: String,
    pub reason: String,
}

#[derive(sqlx::FromRow)]
struct Decision {
    fingerprint: String,
    #[sqlx(flatten)]
    by: Ignore,
    /// It takes back the repository's ignore.
    lifted: bool,
}

/// The rows that a decision on the findings `$1` changes, each with the `pull_number` of its row in
/// `ignores`. A finding that was mended before its merge has no say over the repository.
macro_rules! targets {
    () => {
        "target as (
             select distinct t.id, t.repository_id, t.fingerprint, t.status, t.detail->>'ignored' is not null as by_comment,
                    case when t.source <> 'merged_pull' then t.pull_number end as pull_number
             from findings given join findings t on t.id = coalesce(given.fault_id, given.id)
             where given.id = any($1) and (t.status <> 'fixed' or t.source <> 'merged_pull'))"
    };
}

impl Tx {
    /// By fingerprint. What is ignored in the whole repository is ignored in its pull requests too.
    pub async fn ignores(&mut self, scope: Scope) -> sqlx::Result<HashMap<String, Ignore>> {
        let decisions: Vec<Decision> = sqlx::query_as(
            "select distinct on (fingerprint) fingerprint, actor, reason, lifted from ignores
             where repository_id = $1 and coalesce(pull_number, 0) in (0, $2)
             order by fingerprint, pull_number nulls last",
        )
        .bind(scope.repository)
        .bind(scope.pull)
        .fetch_all(&mut *self.inner)
        .await?;
        Ok(decisions
            .into_iter()
            .filter(|decision| !decision.lifted)
            .map(|decision| (decision.fingerprint, decision.by))
            .collect())
    }

    /// Ignores those of `findings` that are open, and gives the ignored ones the new reason, unless
    /// that is empty. Returns how many it changed.
    pub async fn ignore(&mut self, findings: &[i64], ignore: &Ignore) -> sqlx::Result<u64> {
        let statement = sqlx::query(concat!(
            "with ",
            targets!(),
            ", standing as (select * from target where status <> 'fixed' and not by_comment),
             noted as (
                 insert into ignores as i (repository_id, pull_number, fingerprint, actor, reason)
                 select distinct repository_id, pull_number, fingerprint, $2, $3 from standing
                 on conflict (repository_id, coalesce(pull_number, 0), fingerprint) do update
                 set actor = $2, reason = $3, lifted = false, created_at = now()
                 where i.lifted or $3 not in ('', i.reason)
             ), closed as (
                 update findings set status = 'ignored', closed_at = now()
                 where id in (select id from standing where status = 'open')
             )
             insert into finding_events (finding_id, kind, actor, reason)
             select id, 'ignored', $2, $3 from standing s
             where status = 'open' or $3 <> '' and $3 is distinct from (
                 select reason from finding_events where finding_id = s.id and kind = 'ignored' order by id desc limit 1)"
        ))
        .bind(findings)
        .bind(&ignore.actor)
        .bind(storable(&ignore.reason));
        Ok(statement.execute(&mut *self.inner).await?.rows_affected())
    }

    /// Lifts the ignores of `findings`, but not those of comments in the code. Returns how many it
    /// opened.
    pub async fn unignore(&mut self, findings: &[i64], actor: &str) -> sqlx::Result<u64> {
        let statement = sqlx::query(concat!(
            "with ",
            targets!(),
            ", inherited as (
                 select * from target t where pull_number is not null and exists (
                     select from ignores
                     where (repository_id, coalesce(pull_number, 0), fingerprint) = (t.repository_id, 0, t.fingerprint))
             ), lifted as (
                 insert into ignores (repository_id, pull_number, fingerprint, actor, reason, lifted)
                 select repository_id, pull_number, fingerprint, $2, '', true from inherited
                 on conflict (repository_id, coalesce(pull_number, 0), fingerprint) do update
                 set actor = $2, reason = '', lifted = true, created_at = now()
             ), removed as (
                 delete from ignores i using (table target except table inherited) own
                 where (i.repository_id, coalesce(i.pull_number, 0), i.fingerprint)
                     = (own.repository_id, coalesce(own.pull_number, 0), own.fingerprint)
             ), opened as (
                 update findings set status = 'open', closed_at = null
                 where id in (select id from target where status = 'ignored' and not by_comment)
                 returning id
             )
             insert into finding_events (finding_id, kind, actor) select id, 'unignored', $2 from opened"
        ))
        .bind(findings)
        .bind(actor);
        Ok(statement.execute(&mut *self.inner).await?.rows_affected())
    }

    /// Passes what was decided in a pull request that is now merged to the repository, for the
    /// findings that it still has.
    ///
    /// One that the default branch had and mended counts as fixed until a scan sees that the merge
    /// has brought it back.
    pub async fn pass_on_ignores(&mut self, repository: i64, number: i32) -> sqlx::Result<()> {
        let decisions: Vec<(i64, String, String, bool)> = sqlx::query_as(
            "with decision as (
                 delete from ignores i using findings f
                 where (i.repository_id, i.pull_number) = ($1, $2) and f.merged_as is not null
                   and (f.repository_id, f.pull_number, f.fingerprint) = ($1, $2, i.fingerprint)
                 returning f.id, f.status, f.fingerprint, actor, reason, lifted
             ), for_its_return as (
                 insert into ignores (repository_id, fingerprint, actor, reason)
                 select $1, fingerprint, actor, reason from decision where status = 'fixed' and not lifted
                 on conflict do nothing
             )
             select id, actor, reason, lifted from decision",
        )
        .bind(repository)
        .bind(number)
        .fetch_all(&mut *self.inner)
        .await?;
        for (finding, actor, reason, lifted) in decisions {
            if lifted {
                self.unignore(&[finding], &actor).await?;
            } else {
                self.ignore(&[finding], &Ignore { actor, reason }).await?;
            }
        }
        Ok(())
    }
}

impl Store {
    /// The fingerprints that are ignored in the repository or in any pull request that could be in
    /// its merge queue.
    pub async fn ignored_for_merging(&self, repository: i64) -> sqlx::Result<Vec<String>> {
        sqlx::query_scalar(
            "select fingerprint from ignores i left join pull_requests p on (p.repository_id, number) = ($1, pull_number)
             where i.repository_id = $1 and coalesce(state, 'open') = 'open' and not lifted",
        )
        .bind(repository)
        .fetch_all(&self.pool)
        .await
    }
}
