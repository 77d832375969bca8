//! Keeps the findings of a default branch current. It writes nothing to GitHub.

use std::time::Instant;

use chrono::{DateTime, Utc};

use super::analyse::Commits;
use super::coverage::unreadable_modules;
use super::lifecycle::needs_a_base;
use super::{Result, Work};
use crate::finding::{Finding, Severity};
use crate::store::{Kind, Outcome, Status, StoredReview, Subject};

pub async fn run(work: &Work) -> Result<()> {
    let tip_read_at = work.store().now().await?;
    let tip = work.repo.branch_tip(&work.repo.info.default_branch).await?;
    if let Some(tip) = &tip {
        let latest = work.store().latest_branch_review(work.id(), None).await?;
        let is_of_tip = latest
            .as_ref()
            .is_some_and(|scan| scan.is_concluded() && scan.subject.head_sha == *tip);
        if is_of_tip
            && work.store().is_scanned(work.id(), tip).await?
            && !awaits_a_scan(work).await?
        {
            return Ok(());
        }
        scan(work, tip, tip_read_at, latest).await?;
    }
    Ok(work.store().scan_done(work.id(), tip.as_deref()).await?)
}

/// A merge may be stored only after the scan of its commit. If that scan did not see its fault,
/// another must say why.
async fn awaits_a_scan(work: &Work) -> Result<bool> {
    let merged = work.store().unscanned(work.id()).await?;
    Ok(merged.iter().any(|each| !needs_a_base(&each.finding)))
}

async fn scan(
    work: &Work,
    tip: &str,
    tip_read_at: DateTime<Utc>,
    latest: Option<StoredReview>,
) -> Result<()> {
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
    work.store()
        .set_strictness(work.id(), found.settings.strictness)
        .await?;
    let storing = Instant::now();
    let findings = work.record_scan(&found, tip_read_at).await?;
    let partial = found.partial || !unreadable_modules(found.report()).is_empty();
    work.store().note_scan(work.id(), partial).await?;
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
    work.end(
        &review,
        outcome,
        found.tally_of(found.coverage_of_scan(), &open, storing.elapsed()),
    )
    .await
}

pub async fn give_up(work: &Work, problem: &str) -> Result<()> {
    if let Some(review) = work
        .store()
        .latest_branch_review(work.id(), None)
        .await?
        .filter(StoredReview::is_running)
    {
        work.abandon(&review, problem).await?;
    }
    work.store().note_scan_problem(work.id(), problem).await?;
    Ok(work.store().scan_failed(work.id()).await?)
}
