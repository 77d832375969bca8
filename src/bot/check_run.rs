//! A review's start and end: its row and its check run. No check run is left spinning, and none is
//! made twice.

use std::time::Instant;

use chrono::Utc;
use sha2::{Digest, Sha256};

use super::analyse::{Analysed, Found};
use super::failure::unless_refused;
use super::text::check::{self, Verdict};
use super::{Failure, Result, Work};
use crate::github::{CheckOutput, Conclusion};
use crate::settings::Strictness;
use crate::store::{Judgement, Kind, Outcome, StoredReview, Subject, Tally};

impl Work {
    /// Takes up `latest` if it is an unfinished review of the same commit.
    pub async fn begin(
        &self,
        subject: &Subject,
        base_sha: Option<&str>,
        latest: Option<StoredReview>,
    ) -> Result<StoredReview> {
        let mut review = self.take_up(subject, base_sha, latest).await?;
        self.ensure_check_run(&mut review).await?;
        Ok(review)
    }

    pub async fn take_up(
        &self,
        subject: &Subject,
        base_sha: Option<&str>,
        latest: Option<StoredReview>,
    ) -> Result<StoredReview> {
        match latest.filter(StoredReview::is_running) {
            Some(unfinished) if unfinished.subject.head_sha == subject.head_sha => {
                let review = self.store().resume_review(unfinished.id, subject).await?;
                return Ok(StoredReview {
                    check_run_id: self.check_run_of(&review).await?,
                    ..review
                });
            }
            Some(unfinished) => self.supersede(&unfinished).await?,
            None => {}
        }
        Ok(self.store().start_review(subject, base_sha).await?)
    }

    pub async fn ensure_check_run(&self, review: &mut StoredReview) -> Result<()> {
        if review.check_run_id.is_none() && review.subject.kind != Kind::Scan {
            let page = review
                .subject
                .pull
                .map(|number| format!("/pulls/{number}"))
                .unwrap_or_default();
            let link = self
                .bot
                .config
                .link(&format!("/repositories/{}{page}", self.id()));
            let id = self
                .repo
                .start_check_run(&review.subject.head_sha, &review.id.to_string(), &link)
                .await?;
            self.store().set_check_run(review.id, id).await?;
            review.check_run_id = Some(id);
        }
        Ok(())
    }

    /// Looks on GitHub if the answer to its creation may have been lost.
    async fn check_run_of(&self, review: &StoredReview) -> Result<Option<i64>> {
        if review.check_run_id.is_some() || review.subject.kind == Kind::Scan {
            return Ok(review.check_run_id);
        }
        let found = match self
            .repo
            .find_check_run(&review.subject.head_sha, &review.id.to_string())
            .await
        {
            Err(error) if error.is_refusal() => None,
            other => other?,
        };
        if let Some(id) = found {
            self.store().set_check_run(review.id, id).await?;
        }
        Ok(found)
    }

    pub async fn supersede(&self, review: &StoredReview) -> Result<()> {
        if let Some(run) = self.check_run_of(review).await? {
            unless_refused(
                self.repo
                    .finish_check_run(run, &check::superseded(), 0)
                    .await,
            )?;
            if let Some(number) = review.subject.pull {
                let commit = &review.subject.head_sha;
                self.store()
                    .review_twins_again(self.id(), number, commit)
                    .await?;
            }
        }
        self.bot
            .metrics
            .count_review(review.subject.kind, Outcome::Superseded, None);
        Ok(self.store().abandon_review(review.id, None).await?)
    }

    /// Ends the review of a change with its verdict. `publishing` is when the analysis ended.
    pub async fn conclude(
        &self,
        review: &StoredReview,
        found: &Analysed<Found>,
        verdict: Verdict<'_>,
        publishing: Instant,
    ) -> Result<()> {
        let output = self
            .shared_with_twins(&review.subject, verdict.output(), found.settings.strictness)
            .await?;
        let outcome = self.send_verdict(review, &output).await?;
        if review.subject.pull.is_some() {
            let plan = &found.result.plan;
            self.store().save_plan(review, plan).await?;
        }
        let tally = found.tally_of(verdict.coverage, &verdict.open, publishing.elapsed());
        self.end(review, outcome, tally).await
    }

    /// A check run belongs to a commit, so it also speaks for any other pull request with that
    /// head.
    pub async fn shared_with_twins(
        &self,
        subject: &Subject,
        own: CheckOutput,
        strictness: Strictness,
    ) -> Result<CheckOutput> {
        let Some(number) = subject.pull else {
            return Ok(own);
        };
        let judgement = Judgement {
            repository: self.id(),
            number,
            commit: &subject.head_sha,
            blocks: own.conclusion == Conclusion::Failure,
        };
        let twin_may_block =
            strictness.has_fail_on() || self.store().strictness(self.id()).await?.has_fail_on();
        Ok(
            match self.store().judge(&judgement, twin_may_block).await? {
                Some(twin) => check::held_back(own, twin),
                None => own,
            },
        )
    }

    /// The last thing that a review writes to GitHub.
    async fn send_verdict(&self, review: &StoredReview, output: &CheckOutput) -> Result<Outcome> {
        let run = review
            .check_run_id
            .expect("a review with a verdict has begun with a check run");
        let digest = hex::encode(Sha256::digest(
            serde_json::json!(output.annotations).to_string(),
        ));
        let received = if review.output_digest.is_some() {
            self.repo.annotations_received(run).await?
        } else {
            0
        };
        if received > 0 && review.output_digest.as_ref() != Some(&digest) {
            // Annotations cannot be taken back, and an earlier attempt sent others.
            self.supersede(review).await?;
            return Err(Failure::Wait(Utc::now()));
        }
        self.store().set_output_digest(review.id, &digest).await?;
        self.repo.finish_check_run(run, output, received).await?;
        Ok(match output.conclusion {
            Conclusion::Success => Outcome::Success,
            Conclusion::Failure => Outcome::Failure,
            Conclusion::Neutral | Conclusion::Cancelled => Outcome::Neutral,
        })
    }

    pub async fn end(&self, review: &StoredReview, outcome: Outcome, tally: Tally) -> Result<()> {
        self.store()
            .finish_review(review.id, outcome, &tally)
            .await?;
        let (kind, took) = (
            review.subject.kind,
            tally.checkout + tally.analysis + tally.publish,
        );
        self.bot.metrics.count_review(kind, outcome, Some(took));
        tracing::info!(
            kind = kind.as_str(),
            repository = self.repo.info.full_name,
            commit = review.subject.head_sha,
            outcome = outcome.as_str(),
            errors = tally.errors,
            warnings = tally.warnings,
            ms = took.as_millis() as u64,
            "reviewed"
        );
        Ok(())
    }

    /// Stores why a review came to no verdict.
    pub async fn abandon(&self, review: &StoredReview, problem: &str) -> Result<()> {
        let kind = review.subject.kind;
        self.bot.metrics.count_review(kind, Outcome::Error, None);
        Ok(self
            .store()
            .abandon_review(review.id, Some(problem))
            .await?)
    }
}
