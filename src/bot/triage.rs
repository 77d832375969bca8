//! Ignoring and reopening a finding from outside a pull request's conversation.

use super::Bot;
use crate::store::Ignore;

impl Bot {
    /// The caller has checked that `actor` may write. False if the finding was not open.
    pub async fn ignore(&self, finding: i64, actor: &str, reason: &str) -> anyhow::Result<bool> {
        self.triage(finding, actor, Some(reason)).await
    }

    /// False if the finding was not ignored, or is ignored by a comment in the code.
    pub async fn reopen(&self, finding: i64, actor: &str) -> anyhow::Result<bool> {
        self.triage(finding, actor, None).await
    }

    /// The status changes at once. The check and the thread follow in a review.
    async fn triage(
        &self,
        finding: i64,
        actor: &str,
        reason: Option<&str>,
    ) -> anyhow::Result<bool> {
        let mut tx = self.store.begin().await?;
        let Some((scope, fingerprint, merged)) = tx.locate_finding(finding).await? else {
            return Ok(false);
        };
        tx.lock_findings(scope.repository).await?;
        let fingerprints = [fingerprint];
        let changed = match reason {
            Some(reason) => {
                let ignore = Ignore {
                    actor: actor.to_owned(),
                    reason: reason.to_owned(),
                };
                tx.ignore(scope, merged, &fingerprints, &ignore).await?
            }
            None => tx.unignore(scope, &fingerprints, actor).await?,
        };
        if changed == 0 {
            return Ok(false);
        }
        if let Some(number) = scope.pull {
            tx.request_review(scope.repository, number, false).await?;
        }
        tx.commit().await?;
        Ok(true)
    }
}
