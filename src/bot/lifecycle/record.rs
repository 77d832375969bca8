//! Stores what an analysis or the end of a pull request means for the faults.

use super::changes::{Seen, changes};
use crate::bot::analyse::{Analysed, Found};
use crate::bot::{Result, Work};
use crate::github::Pull;
use crate::store::{Job, StoredFinding};

impl Work {
    /// Brings the stored findings in line with an analysis, and returns them all.
    pub async fn record(
        &self,
        pull: Option<i32>,
        found: &Analysed<Found>,
        with_older: bool,
    ) -> Result<Vec<StoredFinding>> {
        let scope = self.scope(pull);
        let mut tx = self.store().begin().await?;
        tx.lock_findings(self.id()).await?;
        let (stored, ignores) = (tx.findings(scope).await?, tx.ignores(scope).await?);
        let seen = Seen {
            commit: &found.result.commit,
            review: &found.result.review,
            folders: &found.result.folders,
            settings: &found.settings,
            partial: found.partial,
            with_older,
        };
        let changes = changes(&stored, &seen, &ignores);
        tx.apply(scope, seen.commit, &changes).await?;
        let findings = if changes.is_empty() {
            stored
        } else {
            tx.findings(scope).await?
        };
        tx.commit().await?;
        Ok(findings)
    }

    /// Records a close, a merge or a reopening. A merge takes the ignores along to the repository.
    pub async fn record_state(&self, pull: &Pull) -> Result<()> {
        let mut tx = self.store().begin().await?;
        tx.lock_findings(self.id()).await?;
        tx.set_pull_state(self.id(), pull).await?;
        if pull.is_merged() {
            for (fingerprint, ignore) in tx.ignores_in_force(self.id(), pull.number).await? {
                tx.ignore(self.scope(None), false, &[fingerprint], &ignore)
                    .await?;
            }
            let repository = self.id();
            tx.enqueue(Job::Scan { repository }).await?;
        }
        Ok(tx.commit().await?)
    }
}
