//! Stores what an analysis or the end of a pull request means for the faults.

use chrono::{DateTime, Utc};

use super::changes::{changes, close};
use super::identity::former_fingerprints;
use super::seen::{Seen, needs_a_base};
use crate::bot::analyse::{Analysed, Found};
use crate::bot::{Result, Work};
use crate::github::Pull;
use crate::store::{Job, Scope, StoredFinding, Turn, Tx};

impl Work {
    /// Brings the stored findings in line with an analysis, and returns them all.
    pub async fn record(
        &self,
        pull: Option<i32>,
        found: &Analysed<Found>,
        with_older: bool,
    ) -> Result<Vec<StoredFinding>> {
        let mut tx = self.store().begin().await?;
        tx.lock_findings(self.id()).await?;
        let findings = update(&mut tx, self.scope(pull), &seen(found), with_older).await?;
        tx.commit().await?;
        Ok(findings)
    }

    /// The same for the default branch, which also answers for what was merged into it before
    /// `tip_read_at`.
    pub async fn record_scan(
        &self,
        found: &Analysed<Found>,
        tip_read_at: DateTime<Utc>,
    ) -> Result<Vec<StoredFinding>> {
        let seen = seen(found);
        let mut tx = self.store().begin().await?;
        tx.lock_findings(self.id()).await?;
        let findings = update(&mut tx, self.scope(None), &seen, false).await?;
        tx.link_merged(self.id()).await?;
        for merged in tx.unscanned(self.id()).await? {
            let finding = &merged.finding;
            if merged.merged_at > tip_read_at || seen.is_blind_to(finding) {
                continue;
            }
            let turn = if seen.leaves_out(finding) {
                Turn::Withdrawn
            } else if needs_a_base(finding) {
                continue;
            } else {
                Turn::Fixed
            };
            let change = close(finding, false, turn, seen.commit);
            tx.apply(merged.scope, seen.commit, &[change]).await?;
        }
        tx.commit().await?;
        Ok(findings)
    }

    /// Records a close, a merge or a reopening.
    pub async fn record_state(&self, pull: &Pull) -> Result<()> {
        let repository = self.id();
        let mut tx = self.store().begin().await?;
        tx.lock_findings(repository).await?;
        tx.set_pull_state(repository, pull).await?;
        if pull.is_merged() {
            tx.link_merged(repository).await?;
            tx.pass_on_ignores(repository, pull.number).await?;
            tx.enqueue(Job::Scan { repository }).await?;
        }
        Ok(tx.commit().await?)
    }
}

fn seen(found: &Analysed<Found>) -> Seen<'_> {
    let Found {
        commit,
        review,
        folders,
        ..
    } = &found.result;
    Seen::new(commit, review, folders, &found.settings, found.partial)
}

async fn update(
    tx: &mut Tx,
    scope: Scope,
    seen: &Seen<'_>,
    with_older: bool,
) -> sqlx::Result<Vec<StoredFinding>> {
    let renamed = former_fingerprints(seen);
    if !renamed.is_empty() {
        tx.follow_former_fingerprints(scope.repository, &renamed)
            .await?;
    }
    let (stored, ignores) = (tx.findings(scope).await?, tx.ignores(scope).await?);
    let changes = changes(&stored, seen, &ignores, with_older);
    if changes.is_empty() {
        return Ok(stored);
    }
    tx.apply(scope, seen.commit, &changes).await?;
    tx.findings(scope).await
}
