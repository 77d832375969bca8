//! Carries a plan out on GitHub, so that each finding is told exactly once whatever fails.
//!
//! No write to GitHub can safely be repeated. So the findings of a review are first marked with a
//! key, the review carries that key, and after any doubt the key is looked for before they are told
//! again.

use std::collections::BTreeSet;

use chrono::Utc;

use super::analyse::Found;
use super::failure::unless_refused;
use super::plan::{self, Plan, Rewrite};
use super::text::{comment, marker};
use super::{Failure, Result, Work};
use crate::git::Diff;
use crate::github::{self, InlineComment, Pull};
use crate::store::{StoredFinding, StoredReview};

/// A refusal can be a hiccup. After so many retries it is taken as meant, as in a locked
/// conversation.
const REFUSAL_RETRIES: u32 = 2;

pub enum Published {
    All,
    /// Nothing new was told: the pull request has changed since it was analysed.
    Overtaken,
    /// GitHub takes no review, so the news is only in the check run.
    Refused,
}

struct Publisher<'a> {
    work: &'a Work,
    pull: &'a Pull,
    login: String,
}

pub async fn publish(
    work: &Work,
    pull: &Pull,
    review: &StoredReview,
    found: &Found,
    mut findings: Vec<StoredFinding>,
    may_tell: bool,
) -> Result<Published> {
    if findings.is_empty() {
        return Ok(Published::All);
    }
    let publisher = Publisher {
        work,
        pull,
        login: work.app.login().await?,
    };
    if publisher.settle_doubts(&findings).await? {
        findings = work
            .store()
            .findings_of(work.scope(Some(pull.number)))
            .await?;
    }
    let plan = publisher.plan(&findings, found, may_tell).await?;
    publisher.rewrite(&plan.rewrites).await?;
    if plan.news.is_empty() {
        return Ok(Published::All);
    }
    if work.spares_comments {
        return Ok(Published::Refused);
    }
    let now = work.repo.pull(pull.number).await?;
    if (&now.head.sha, &now.base.name, now.is_open()) != (&pull.head.sha, &pull.base.name, true) {
        return Ok(Published::Overtaken);
    }
    match publisher
        .tell(
            &plan,
            &format!("{}-{}", review.id, Utc::now().timestamp_millis()),
        )
        .await
    {
        Err(failure) if failure.is_refusal() && work.failures >= REFUSAL_RETRIES => {
            tracing::warn!("the review is refused: {failure}");
            return Ok(Published::Refused);
        }
        other => other?,
    }
    // A review's answer does not hold the ids of its comments.
    publisher
        .plan(&findings, found, false)
        .await
        .map(|_| Published::All)
}

/// For a pull request that has ended: its threads still follow an ignore or a reopening, and
/// nothing new is posted.
pub async fn update_threads(work: &Work, pull: &Pull) -> Result<()> {
    let mut findings = work
        .store()
        .findings_of(work.scope(Some(pull.number)))
        .await?;
    findings.retain(|stored| stored.comment_id.is_some() || stored.announcement.is_some());
    if findings.is_empty() {
        return Ok(());
    }
    let login = work.app.login().await?;
    let comments = work.repo.review_comments(pull.number).await?;
    let threads = plan::threads(&comments, &login, &pull.head.sha);
    let plan = plan::plan(&findings, &threads, &Diff::default(), |_| false);
    let publisher = Publisher { work, pull, login };
    publisher.rewrite(&plan.rewrites).await
}

impl Publisher<'_> {
    /// Also stores which thread is whose.
    async fn plan<'f>(
        &self,
        findings: &'f [StoredFinding],
        found: &Found,
        may_tell: bool,
    ) -> Result<Plan<'f>> {
        let comments = self.work.repo.review_comments(self.pull.number).await?;
        let threads = plan::threads(&comments, &self.login, &found.commit);
        let plan = plan::plan(findings, &threads, &found.diff, |finding| {
            may_tell && found.has(finding)
        });
        if !plan.links.is_empty() {
            self.work.store().link_threads(&plan.links).await?;
        }
        Ok(plan)
    }

    /// Finds out what became of reviews whose answer never came. True if there were any.
    async fn settle_doubts(&self, findings: &[StoredFinding]) -> Result<bool> {
        let (store, scope) = (self.work.store(), self.work.scope(Some(self.pull.number)));
        let doubts: BTreeSet<_> = findings
            .iter()
            .filter_map(|each| each.announcement.as_ref().zip(each.announcing_until))
            .collect();
        for (key, until) in &doubts {
            let overdue = *until <= Utc::now();
            match self.has_arrived(key).await? {
                true => store.announcing_until(scope, key, None).await?,
                false if overdue => store.release_announcement(scope, key).await?,
                false => return Err(Failure::Wait(*until)),
            }
        }
        Ok(!doubts.is_empty())
    }

    async fn has_arrived(&self, key: &str) -> Result<bool> {
        let reviews = self.work.repo.reviews(self.pull.number).await?;
        Ok(reviews.iter().any(|review| {
            review.author() == self.login && review.body().starts_with(&marker::review(key))
        }))
    }

    /// The edit comes last: until it is made, the next plan asks for both steps again.
    async fn rewrite(&self, rewrites: &[Rewrite]) -> Result<()> {
        if self.work.spares_comments {
            return Ok(());
        }
        let repo = &self.work.repo;
        let resolves = rewrites.iter().any(|each| each.resolved.is_some())
            && repo.installation.token().await?.writes_contents;
        let threads = if resolves {
            repo.thread_nodes(self.pull.number).await?
        } else {
            Default::default()
        };
        for rewrite in rewrites {
            if let Some((thread, resolved)) = threads.get(&rewrite.comment).zip(rewrite.resolved) {
                unless_refused(repo.set_resolved(thread, resolved).await)?;
            }
            unless_refused(
                repo.edit_review_comment(rewrite.comment, &rewrite.body)
                    .await,
            )?;
        }
        Ok(())
    }

    async fn tell(&self, plan: &Plan<'_>, key: &str) -> Result<()> {
        let (store, scope) = (self.work.store(), self.work.scope(Some(self.pull.number)));
        let ids: Vec<i64> = plan.news.iter().map(|(stored, _)| stored.id).collect();
        if !store
            .claim_announcement(&ids, key, self.work.write_deadline())
            .await?
        {
            return Err(Failure::Wait(self.work.failed_write_deadline()));
        }
        let mut sent = self.send(plan, key, true).await;
        if sent
            .as_ref()
            .is_err_and(|error| error.status() == Some(422))
        {
            // One line that GitHub's diff lacks fails the whole review, and the error does not say
            // which.
            tracing::warn!(error = ?sent, "GitHub refused the review's comments, so its body takes them");
            store
                .announcing_until(scope, key, Some(self.work.write_deadline()))
                .await?;
            sent = if self.has_arrived(key).await? {
                Ok(())
            } else {
                self.send(plan, key, false).await
            };
        }
        store
            .announcing_until(
                scope,
                key,
                sent.is_err().then(|| self.work.failed_write_deadline()),
            )
            .await?;
        Ok(sent?)
    }

    async fn send(
        &self,
        plan: &Plan<'_>,
        key: &str,
        inline: bool,
    ) -> std::result::Result<(), github::Error> {
        let (mut comments, mut listed) = (Vec::new(), Vec::new());
        for (stored, anchor) in &plan.news {
            match anchor.as_ref().filter(|_| inline) {
                Some(anchor) => {
                    let body = comment::open(stored, Some(anchor));
                    comments.push(InlineComment {
                        path: anchor.path.to_owned(),
                        lines: anchor.lines,
                        body,
                    });
                }
                None => listed.push(*stored),
            }
        }
        let all: Vec<&StoredFinding> = plan.news.iter().map(|(stored, _)| *stored).collect();
        let body = comment::review_body(key, &all, &listed);
        self.work
            .repo
            .post_review(self.pull.number, &self.pull.head.sha, &body, &comments)
            .await
    }
}
