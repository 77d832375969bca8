//! Keeps the findings of a default branch current. It writes nothing to GitHub.

use std::time::Instant;

use super::analyse::Commits;
use super::{Result, Work};
use crate::finding::{Finding, Severity};
use crate::store::{Kind, Outcome, Status, StoredReview, Subject};

pub async fn run(work: &Work) -> Result<()> {
    let tip = work.repo.branch_tip(&work.repo.info.default_branch).await?;
    if let Some(tip) = &tip {
        let latest = work.store().latest_branch_review(work.id(), None).await?;
        let is_of_tip = latest
            .as_ref()
            .is_some_and(|scan| scan.is_concluded() && scan.subject.head_sha == *tip);
        if is_of_tip && work.store().is_scanned(work.id(), tip).await? {
            return Ok(());
        }
        scan(work, tip, latest).await?;
    }
    Ok(work.store().scan_done(work.id(), tip.as_deref()).await?)
}

async fn scan(work: &Work, tip: &str, latest: Option<StoredReview>) -> Result<()> {
    let review = work
        .begin(
            &Subject::of_branch(work.id(), Kind::Scan, tip),
            None,
            latest,
        )
        .await?;
    let found = work
        .examine(
            &review,
            Commits {
                tip: tip.to_owned(),
                base: None,
                head: tip.to_owned(),
            },
        )
        .await?;
    let storing = Instant::now();
    let findings = work.record(None, &found, false).await?;
    let open: Vec<&Finding> = findings
        .iter()
        .filter(|stored| stored.status == Status::Open)
        .map(|stored| &stored.finding)
        .collect();
    let outcome = if open.iter().any(|finding| finding.severity > Severity::Note) {
        Outcome::Neutral
    } else {
        Outcome::Success
    };
    work.end(&review, outcome, found.tally(&open, storing.elapsed()))
        .await
}

pub async fn give_up(work: &Work, problem: &str) -> Result<()> {
    if let Some(review) = work
        .store()
        .latest_branch_review(work.id(), None)
        .await?
        .filter(StoredReview::is_running)
    {
        work.end_in_error(&review.subject.clone(), None, Some(review), problem)
            .await?;
    }
    Ok(work.store().scan_failed(work.id()).await?)
}
