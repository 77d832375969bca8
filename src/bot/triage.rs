//! What people ask for on the dashboard: to ignore or reopen a finding, or to try a review or a
//! scan again.
//!
//! The caller has checked that they may write to the repository.

use super::Bot;
use crate::store::{Ignore, Job, Tx};

impl Bot {
    /// A finding that is ignored already gets the new reason.
    pub async fn ignore(&self, repository: i64, finding: i64, ignore: &Ignore) -> sqlx::Result<()> {
        let mut tx = self.store.begin().await?;
        tx.lock_findings(repository).await?;
        if tx.ignore(&[finding], ignore).await? > 0 {
            show_on_github(&mut tx, repository, &[finding]).await?;
        }
        tx.commit().await
    }

    /// It does not lift the ignore of a comment in the code.
    pub async fn reopen(&self, repository: i64, finding: i64, actor: &str) -> sqlx::Result<()> {
        let mut tx = self.store.begin().await?;
        tx.lock_findings(repository).await?;
        if tx.unignore(&[finding], actor).await? > 0 {
            show_on_github(&mut tx, repository, &[finding]).await?;
        }
        tx.commit().await
    }

    pub async fn review_again(&self, repository: i64, number: i32) -> sqlx::Result<()> {
        let mut tx = self.store.begin().await?;
        tx.request_review(repository, number, false).await?;
        tx.commit().await
    }

    pub async fn scan_again(&self, repository: i64) -> sqlx::Result<()> {
        self.store.owe_scan(repository).await?;
        self.store.enqueue(Job::Scan { repository }).await
    }
}

/// A status changes at once. The checks and the threads that show it follow in the jobs that this
/// queues.
pub(super) async fn show_on_github(
    tx: &mut Tx,
    repository: i64,
    findings: &[i64],
) -> sqlx::Result<()> {
    for number in tx.pulls_showing(findings).await? {
        tx.request_review(repository, number, false).await?;
    }
    Ok(())
}
