//! The check run of a review that could not be done, and whether it blocks the merge.

use super::failure::unless_refused;
use super::text::check::{self, Block};
use super::{Failure, Result, Work};
use crate::settings::Strictness;
use crate::store::{Status, StoredReview, Subject};

impl Work {
    /// Ends a review that keeps failing in a check run that says so.
    pub async fn end_unreviewed(
        &self,
        subject: &Subject,
        base_sha: Option<&str>,
        latest: Option<StoredReview>,
        failure: &Failure,
    ) -> Result<()> {
        let strictness = self.strictness_of(&subject.base_ref).await?;
        let mut review = self.take_up(subject, base_sha, latest).await?;
        match self.ensure_check_run(&mut review).await {
            Err(failure) if !failure.is_refusal() => return Err(failure),
            _ => {}
        }
        let problem = failure.to_string();
        let block = self
            .block_without_review(subject, failure, strictness)
            .await?;
        let own = check::given_up(&problem, subject.kind, block);
        let output = self.shared_with_twins(subject, own, strictness).await?;
        if let Some(run) = review.check_run_id {
            unless_refused(self.repo.finish_check_run(run, &output, 0).await)?;
        }
        self.abandon(&review, &problem).await
    }

    /// An outage blocks only where the team has chosen so, but it never lifts a block.
    async fn block_without_review(
        &self,
        subject: &Subject,
        failure: &Failure,
        strictness: Strictness,
    ) -> Result<Option<Block>> {
        if strictness.has_fail_on() && !failure.is_outage() {
            return Ok(Some(Block::Refusal));
        }
        if strictness.fail_on_outage {
            return Ok(Some(Block::Outage));
        }
        let Some(number) = subject.pull.filter(|_| strictness.has_fail_on()) else {
            return Ok(None);
        };
        let findings = self.store().findings_of(self.scope(Some(number))).await?;
        let has_fault = findings.iter().any(|stored| {
            stored.status == Status::Open
                && !stored.older
                && strictness.fail_on.fails(stored.finding.severity)
        });
        if has_fault || self.store().was_blocked(self.id(), number).await? {
            return Ok(Some(Block::Earlier));
        }
        Ok(None)
    }

    /// Reading from GitHub may be what keeps failing. The default branch's last known settings then
    /// stand in.
    async fn strictness_of(&self, branch: &str) -> Result<Strictness> {
        match self.settings_of_branch(branch).await {
            Ok(settings) => Ok(settings.strictness),
            Err(_) => Ok(self.store().strictness(self.id()).await?),
        }
    }
}
