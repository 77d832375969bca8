//! The check of a commit in the merge queue. It posts no comments and stores no findings: the pull request has them.

use std::collections::HashSet;
use std::time::Instant;

use super::analyse::Commits;
use super::text::check::Verdict;
use super::{Result, Work};
use crate::store::{Kind, StoredReview, Subject};

fn subject(work: &Work, head_sha: &str) -> Subject {
    Subject::of_branch(work.id(), Kind::MergeGroup, head_sha)
}

pub async fn review(work: &Work, head_sha: &str, base_sha: &str, again: bool) -> Result<()> {
    let latest = work
        .store()
        .latest_branch_review(work.id(), Some(head_sha))
        .await?;
    if !again && latest.as_ref().is_some_and(StoredReview::is_concluded) {
        return Ok(());
    }
    let review = work
        .begin(&subject(work, head_sha), Some(base_sha), latest)
        .await?;
    let commits = Commits {
        tip: base_sha.to_owned(),
        base: Some(base_sha.to_owned()),
        head: head_sha.to_owned(),
    };
    let found = work.examine(&review, commits).await?;
    let publishing = Instant::now();

    let ignored: HashSet<String> = work
        .store()
        .ignored_for_merging(work.id())
        .await?
        .into_iter()
        .collect();
    let mut verdict = Verdict::new(&found, None);
    for finding in found
        .report()
        .findings
        .iter()
        .chain(&found.report().ignored)
    {
        match finding.ignored.is_some() || ignored.contains(&finding.fingerprint) {
            true => verdict.ignored.push((finding, None)),
            false => verdict.open.push(finding),
        }
    }
    let outcome = work.send_verdict(&review, &verdict.output()).await?;
    work.end(
        &review,
        outcome,
        found.tally(&verdict.open, publishing.elapsed()),
    )
    .await
}

pub async fn give_up(work: &Work, head_sha: &str, base_sha: &str, problem: &str) -> Result<()> {
    let latest = work
        .store()
        .latest_branch_review(work.id(), Some(head_sha))
        .await?;
    work.end_in_error(&subject(work, head_sha), Some(base_sha), latest, problem)
        .await
}
