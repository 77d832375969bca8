//! The commands whose whole effect is in the database: `review`, `pause`, `resume`, `ignore` and
//! `unignore`.

use super::Request;
use crate::bot::Result;
use crate::bot::text::reply;
use crate::bot::triage::show_on_github;
use crate::store::{Ignore, Status, StoredFinding, Tx};

impl Request<'_> {
    pub(super) async fn review(&self, all: bool) -> Result<String> {
        let mut tx = self.work.store().begin().await?;
        tx.request_review(self.work.id(), self.pull.number, all)
            .await?;
        self.commit(tx, String::new()).await
    }

    pub(super) async fn pause(&self, paused: bool) -> Result<String> {
        let mut tx = self.work.store().begin().await?;
        if !tx.claim_subject(self.stored.id, "comments").await? {
            return Ok(reply::OVERTAKEN.into());
        }
        tx.set_paused(self.work.id(), self.pull.number, paused)
            .await?;
        if !paused {
            tx.request_review(self.work.id(), self.pull.number, false)
                .await?;
        }
        self.commit(
            tx,
            if paused {
                reply::PAUSED
            } else {
                reply::RESUMED
            }
            .into(),
        )
        .await
    }

    /// With no reason, it unignores.
    pub(super) async fn ignore(
        &self,
        rule: Option<&str>,
        reason: Option<String>,
    ) -> Result<String> {
        let (subject, mut findings): (_, Vec<StoredFinding>) = match rule {
            Some(rule) => {
                let findings = self
                    .findings()
                    .await?
                    .into_iter()
                    .filter(|stored| stored.finding.rule == rule);
                (rule.to_owned(), findings.collect())
            }
            None => match self.thread_finding().await? {
                Some(stored) => (stored.finding.fingerprint.clone(), vec![stored]),
                None => return Ok(reply::NO_FINDING_HERE.into()),
            },
        };
        let mut tx = self.work.store().begin().await?;
        tx.lock_findings(self.work.id()).await?;
        if !tx.claim_subject(self.stored.id, &subject).await? {
            return Ok(reply::OVERTAKEN.into());
        }
        let is_open = |stored: &StoredFinding| stored.status == Status::Open;
        if reason.is_some() && findings.iter().any(is_open) {
            // The reason is meant for the open ones, so those that were ignored before keep theirs.
            findings.retain(is_open);
        }
        let ids: Vec<i64> = findings.iter().map(|stored| stored.id).collect();
        let actor = self.stored.actor.clone();
        let (changed, words): (_, fn(usize) -> String) = match reason {
            Some(reason) => (
                tx.ignore(&ids, &Ignore { actor, reason }).await?,
                reply::ignored,
            ),
            None => (tx.unignore(&ids, &actor).await?, reply::unignored),
        };
        if changed > 0 {
            show_on_github(&mut tx, self.work.id(), &ids).await?;
        }
        let text = words(changed as usize);
        self.commit(tx, text).await
    }

    async fn commit(&self, mut tx: Tx, text: String) -> Result<String> {
        tx.set_reply(self.stored.id, &text).await?;
        tx.commit().await?;
        Ok(text)
    }
}
