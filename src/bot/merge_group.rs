//! The check of a commit in the merge queue. It posts no comments and stores no findings: the pull
//! request has them.

use std::collections::HashSet;
use std::time::Instant;

use super::analyse::Commits;
use super::text::check::Verdict;
use super::{Failure, Result, Work};
use crate::store::{Kind, StoredReview, Subject};

pub async fn check(
    work: &Work,
    head_sha: &str,
    base_sha: &str,
    base_ref: Option<&str>,
    again: bool,
) -> Result<()> {
    let latest = work
        .store()
        .latest_branch_review(work.id(), Some(head_sha))
        .await?;
    if !again && latest.as_ref().is_some_and(StoredReview::is_concluded) {
        return Ok(());
    }
    let subject = subject(work, head_sha, base_ref, latest.as_ref());
    let review = work.begin(&subject, Some(base_sha), latest).await?;
    let commits = commits(work, &subject, base_sha).await?;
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
        let mut names = std::iter::once(&finding.fingerprint).chain(&finding.former_fingerprints);
        if finding.ignored.is_some() || names.any(|name| ignored.contains(name)) {
            verdict.ignored.push((finding, None));
        } else {
            verdict.open.push(finding);
        }
    }
    work.conclude(&review, &found, verdict, publishing).await
}

pub async fn give_up(
    work: &Work,
    head_sha: &str,
    base_sha: &str,
    base_ref: Option<&str>,
    failure: &Failure,
) -> Result<()> {
    let latest = work
        .store()
        .latest_branch_review(work.id(), Some(head_sha))
        .await?;
    let subject = subject(work, head_sha, base_ref, latest.as_ref());
    work.end_unreviewed(&subject, Some(base_sha), latest, failure)
        .await
}

/// `base_ref` is the queue's branch. A re-run and a job from an earlier release do not name it.
fn subject(
    work: &Work,
    head_sha: &str,
    base_ref: Option<&str>,
    latest: Option<&StoredReview>,
) -> Subject {
    let branch = match (base_ref, latest) {
        (Some(branch), _) => branch,
        (None, Some(earlier)) if !earlier.subject.base_ref.is_empty() => &earlier.subject.base_ref,
        (None, _) => &work.repo.info.default_branch,
    };
    Subject {
        base_ref: branch.to_owned(),
        ..Subject::of_branch(work.id(), Kind::MergeGroup, head_sha)
    }
}

/// GitHub's `base_sha` is the entry ahead, and a queue may merge both on the strength of this one's
/// check. So the entry is compared with the branch, whose settings are also the only ones that have
/// been accepted.
async fn commits(work: &Work, entry: &Subject, base_sha: &str) -> Result<Commits> {
    let tip = work.repo.branch_tip(&entry.base_ref).await?;
    let tip = tip.unwrap_or_else(|| base_sha.to_owned());
    let mut base = work.merge_base(&tip, &entry.head_sha).await?;
    if base == entry.head_sha {
        // It has been merged since, so the branch no longer shows what it changed.
        base = base_sha.to_owned();
    }
    Ok(Commits {
        tip,
        base: Some(base),
        head: entry.head_sha.clone(),
    })
}
