//! Findings, their history, and whether they have been told.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::{Scope, Store, Tx, storable_json};
use crate::finding::Finding;

#[derive(Clone, Copy, Debug, PartialEq, sqlx::Type, Serialize)]
#[sqlx(type_name = "text", rename_all = "snake_case")]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Open,
    Fixed,
    Ignored,
}

/// The kinds of event that set a finding's status.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Turn {
    Opened,
    Fixed,
    Withdrawn,
    Returned,
    Ignored,
    Unignored,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Happening {
    pub kind: Turn,
    pub actor: Option<String>,
    /// Why it is ignored or, if it is withdrawn, the rule that still reports its object.
    pub reason: Option<String>,
    pub commit_sha: Option<String>,
}

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct StoredFinding {
    pub id: i64,
    #[sqlx(rename = "detail", json)]
    pub finding: Finding,
    pub status: Status,
    pub older: bool,
    pub comment_id: Option<i64>,
    pub announcement: Option<String>,
    pub announcing_until: Option<DateTime<Utc>>,
    /// What gave it its status.
    #[sqlx(json(nullable))]
    pub last: Option<Happening>,
}

/// A finding to update, or to add if its history starts with [`Turn::Opened`].
#[derive(Debug, Serialize)]
pub struct Change {
    /// The fingerprint that it is stored under, if its module was moved or its block renamed since.
    pub moved_from: Option<String>,
    pub finding: Finding,
    pub status: Status,
    pub older: bool,
    pub history: Vec<Happening>,
}

impl Tx {
    /// Holds off other changes to the repository's findings and ignores until the transaction ends.
    pub async fn lock_findings(&mut self, repository: i64) -> sqlx::Result<()> {
        let lock =
            sqlx::query("select pg_advisory_xact_lock(hashtextextended('findings of ' || $1, 0))");
        lock.bind(repository)
            .execute(&mut *self.inner)
            .await
            .map(drop)
    }

    pub async fn findings(&mut self, scope: Scope) -> sqlx::Result<Vec<StoredFinding>> {
        sqlx::query_as(
            "select id, detail, status, older, comment_id, announcement, announcing_until,
                    (select to_jsonb(e) from finding_events e
                     where finding_id in (f.id, f.fault_id) and kind not in ('merged', 'closed', 'reopened')
                     order by e.id desc limit 1) as last
             from findings f where repository_id = $1 and coalesce(pull_number, 0) = coalesce($2, 0)
             order by file, line, id",
        )
        .bind(scope.repository)
        .bind(scope.pull)
        .fetch_all(&mut *self.inner)
        .await
    }

    /// One that is fixed loses its announcement, so that it is raised again if it comes back.
    pub async fn apply(
        &mut self,
        scope: Scope,
        commit: &str,
        changes: &[Change],
    ) -> sqlx::Result<()> {
        for change in changes {
            if let Some(former) = &change.moved_from {
                self.follow_move(scope, former, &change.finding.fingerprint)
                    .await?;
            }
        }
        for batch in changes.chunks(1000) {
            sqlx::query(
                "with change as (
                     select finding->>'fingerprint' as fingerprint, finding->>'severity' as severity,
                            finding->'place'->>'file' as file, (finding->'place'->>'line')::integer as line,
                            finding->>'message' as message, case when status <> 'open' then now() end as closed_at, *
                     from jsonb_to_recordset($4) as (finding jsonb, status text, older boolean, history jsonb)
                 ), updated as (
                     update findings f set
                         severity = c.severity, file = c.file, line = c.line, message = c.message, detail = c.finding,
                         status = c.status, older = c.older,
                         closed_at = case when f.status = c.status then f.closed_at else c.closed_at end,
                         commit_sha = case when c.status = 'fixed' then f.commit_sha else $3 end,
                         announcement = case when c.status <> 'fixed' then f.announcement end,
                         announcing_until = case when c.status <> 'fixed' then f.announcing_until end
                     from change c
                     where repository_id = $1 and coalesce(pull_number, 0) = coalesce($2, 0) and f.fingerprint = c.fingerprint
                     returning id, history
                 ), added as (
                     insert into findings (repository_id, pull_number, commit_sha, fingerprint, rule, severity, file, line,
                                           message, detail, status, older, closed_at)
                     select $1, $2, $3, fingerprint, finding->>'rule', severity, file, line, message, finding, status, older,
                            closed_at
                     from change where history->0->>'kind' = 'opened'
                     returning id, fingerprint
                 )
                 insert into finding_events (finding_id, kind, actor, reason, commit_sha)
                 select id, event->>'kind', event->>'actor', event->>'reason', event->>'commit_sha'
                 from (select * from updated union all select id, history from added join change using (fingerprint)) saved,
                      jsonb_array_elements(history) with ordinality as happened (event, n)
                 order by id, n",
            )
            .bind(scope.repository)
            .bind(scope.pull)
            .bind(commit)
            .bind(storable_json(batch)?)
            .execute(&mut *self.inner)
            .await?;
        }
        Ok(())
    }

    async fn follow_move(&mut self, scope: Scope, former: &str, present: &str) -> sqlx::Result<()> {
        sqlx::query(
            "with ignore as (
                 insert into ignores (repository_id, pull_number, fingerprint, actor, reason, lifted, created_at)
                 select $1, $2, $4, actor, reason, lifted, created_at from ignores
                 where repository_id = $1 and coalesce(pull_number, 0) in (0, $2) and fingerprint = $3
                 order by pull_number nulls last limit 1
                 on conflict do nothing
             )
             update findings set fingerprint = $4
             where repository_id = $1 and coalesce(pull_number, 0) = coalesce($2, 0) and fingerprint = $3",
        )
        .bind(scope.repository)
        .bind(scope.pull)
        .bind(former)
        .bind(present)
        .execute(&mut *self.inner)
        .await
        .map(drop)
    }
}

impl Store {
    pub async fn findings_of(&self, scope: Scope) -> sqlx::Result<Vec<StoredFinding>> {
        let mut tx = self.begin().await?;
        let findings = tx.findings(scope).await?;
        tx.commit().await.map(|()| findings)
    }

    /// Takes pairs of a finding and the first comment of its thread.
    pub async fn link_threads(&self, links: &[(i64, i64)]) -> sqlx::Result<()> {
        let (findings, comments): (Vec<i64>, Vec<i64>) = links.iter().copied().unzip();
        sqlx::query("update findings set comment_id = comment from unnest($1, $2) as link (finding, comment) where id = finding")
            .bind(findings)
            .bind(comments)
            .execute(&self.pool)
            .await
            .map(drop)
    }

    /// False, and nothing is claimed, if another worker is already telling of any of them.
    pub async fn claim_announcement(
        &self,
        findings: &[i64],
        key: &str,
        until: DateTime<Utc>,
    ) -> sqlx::Result<bool> {
        let mut tx = self.begin().await?;
        let update = sqlx::query(
            "update findings set announcement = $2, announcing_until = $3 where id = any($1) and announcement is null",
        );
        let claimed = update
            .bind(findings)
            .bind(key)
            .bind(until)
            .execute(&mut *tx.inner)
            .await?
            .rows_affected();
        if claimed != findings.len() as u64 {
            return Ok(false);
        }
        tx.commit().await.map(|()| true)
    }

    /// With None, the review is on GitHub.
    pub async fn announcing_until(
        &self,
        scope: Scope,
        key: &str,
        until: Option<DateTime<Utc>>,
    ) -> sqlx::Result<()> {
        sqlx::query("update findings set announcing_until = $4 where repository_id = $1 and pull_number = $2 and announcement = $3")
            .bind(scope.repository)
            .bind(scope.pull)
            .bind(key)
            .bind(until)
            .execute(&self.pool)
            .await
            .map(drop)
    }

    /// The review never arrived.
    pub async fn release_announcement(&self, scope: Scope, key: &str) -> sqlx::Result<()> {
        sqlx::query(
            "update findings set announcement = null, announcing_until = null
             where repository_id = $1 and pull_number = $2 and announcement = $3 and announcing_until is not null",
        )
        .bind(scope.repository)
        .bind(scope.pull)
        .bind(key)
        .execute(&self.pool)
        .await
        .map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::Skipped;

    /// The samples must never change: a field that is added later needs a default.
    #[test]
    fn what_the_first_release_stored_is_still_read() {
        let place = r#"{"file": "m/main.tf", "line": 3, "end_line": 3, "column": 1, "end_column": 2, "label": "here",
                        "excerpt": ["a"], "block_lines": [1, 4]}"#;
        let finding = format!(
            r#"{{"rule": "r", "severity": "warning", "fingerprint": "f", "message": "m", "why": "w", "advice": "a",
                 "module": "m", "addresses": ["a.b"], "place": {place}, "related": [{place}], "ignored": null,
                 "chain": [{{"from": "a.b", "to": "a.c", "label": "must wait for", "missing": true}}],
                 "fix": {{"title": "t", "edits": [{{"file": "m/main.tf", "line": 3, "old": ["a"], "new": ["b"]}}]}}}}"#
        );
        assert_eq!(
            serde_json::from_str::<Finding>(&finding)
                .unwrap()
                .place
                .line,
            3
        );
        let skipped = r#"[{"file": "a", "line": 1, "reason": "r", "kind": "unreadable"},
                          {"file": "b", "line": null, "reason": "r", "kind": "opaque_module"}]"#;
        assert_eq!(
            serde_json::from_str::<Vec<Skipped>>(skipped).unwrap().len(),
            2
        );
    }

    #[test]
    fn a_nul_is_replaced_but_its_spelling_is_not() {
        assert_eq!(
            storable_json([["a\0", r"\u0000"]]).unwrap(),
            serde_json::json!([["a\u{fffd}", r"\u0000"]])
        );
    }
}
