//! The job of a pull request: its commands, then its review, then its end.

use std::time::Instant;

use chrono::Utc;

use super::publish::{Published, publish};
use super::text::check::{Quiet, Verdict};
use super::{Failure, Result, Work, command};
use crate::github::Pull;
use crate::store::{Job, Kind, Status, StoredPull, StoredReview, Subject};

pub async fn attend(work: &Work, number: i32) -> Result<()> {
    // A command that fails is tried again later, and does not hold up the review.
    let commands = command::run_waiting(work, number).await;
    let pull = work.repo.pull(number).await?;
    let Some(stored) = work.store().stored_pull(work.id(), number).await? else {
        return commands;
    };
    if stored
        .head_sha
        .as_ref()
        .is_some_and(|head| *head != pull.head.sha)
        && stored.updated_at > pull.updated_at
    {
        return Err(Failure::Passing(
            "GitHub does not show the newest push yet".into(),
        ));
    }
    work.store().save_pull(work.id(), &pull).await?;

    if pull.is_open() && !stored.is_open() {
        set_state(work, &pull).await?;
    }
    let latest = work.store().latest_pull_review(work.id(), number).await?;
    let subject = subject(work, number, &pull.head.sha, &pull.base.name, &stored);
    // A merge can follow the last push at once, and what was merged must be known.
    if is_due(&subject, latest.as_ref()) && (pull.is_open() || pull.is_merged() && stored.is_open())
    {
        review(work, &pull, &stored, &subject, latest).await?;
    } else if let Some(unfinished) = latest.filter(StoredReview::is_running) {
        work.supersede(&unfinished).await?;
    }
    if !pull.is_open() && !stored.is_in_state_of(&pull) {
        set_state(work, &pull).await?;
    }
    commands
}

fn subject(
    work: &Work,
    number: i32,
    head_sha: &str,
    base_ref: &str,
    stored: &StoredPull,
) -> Subject {
    let (head_sha, base_ref) = (head_sha.to_owned(), base_ref.to_owned());
    Subject {
        repository: work.id(),
        kind: Kind::PullRequest,
        pull: Some(number),
        head_sha,
        base_ref,
        request: stored.requests,
    }
}

fn is_due(subject: &Subject, latest: Option<&StoredReview>) -> bool {
    !latest.is_some_and(|review| review.is_concluded() && review.subject == *subject)
}

async fn review(
    work: &Work,
    pull: &Pull,
    stored: &StoredPull,
    subject: &Subject,
    latest: Option<StoredReview>,
) -> Result<()> {
    let review = work.begin(subject, None, latest).await?;
    let found = work.examine(&review, work.commits_of(pull).await?).await?;
    let publishing = Instant::now();

    let with_older = stored.all_request
        > work
            .store()
            .answered_request(work.id(), pull.number)
            .await?;
    let findings = work.record(Some(pull.number), &found, with_older).await?;
    let quiet = [
        (found.settings.check_only, Quiet::CheckOnly),
        (!pull.is_open(), Quiet::Merged),
        (stored.paused, Quiet::Paused),
        (pull.draft, Quiet::Draft),
    ];
    let quiet = quiet
        .into_iter()
        .find_map(|(holds, why)| holds.then_some(why));
    let quiet = match publish(
        work,
        pull,
        &review,
        &found.result,
        findings.clone(),
        quiet.is_none(),
    )
    .await?
    {
        Published::All => quiet,
        Published::Refused => Some(Quiet::Refused),
        Published::Overtaken => {
            work.supersede(&review).await?;
            return Err(Failure::Wait(Utc::now()));
        }
    };

    let mut verdict = Verdict::new(&found, quiet);
    for stored in findings
        .iter()
        .filter(|stored| found.result.has(&stored.finding))
    {
        match stored.status {
            Status::Open if stored.older => verdict.older.push(&stored.finding),
            Status::Open => verdict.open.push(&stored.finding),
            Status::Ignored => verdict
                .ignored
                .push((&stored.finding, stored.last.as_ref())),
            Status::Fixed => {}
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

/// A merge takes the ignores along to the repository.
async fn set_state(work: &Work, pull: &Pull) -> Result<()> {
    let mut tx = work.store().begin().await?;
    tx.lock_findings(work.id()).await?;
    tx.set_pull_state(work.id(), pull).await?;
    if pull.is_merged() {
        for (fingerprint, ignore) in tx.ignores_in_force(work.id(), pull.number).await? {
            tx.ignore(work.scope(None), false, &[fingerprint], &ignore)
                .await?;
        }
        tx.enqueue(Job::Scan {
            repository: work.id(),
        })
        .await?;
    }
    Ok(tx.commit().await?)
}

pub async fn give_up(work: &Work, number: i32, problem: &str) -> Result<()> {
    let Some(stored) = work.store().stored_pull(work.id(), number).await? else {
        return Ok(());
    };
    let Some(head_sha) = &stored.head_sha else {
        return Ok(());
    };
    let subject = subject(work, number, head_sha, &stored.base_ref, &stored);
    let latest = work.store().latest_pull_review(work.id(), number).await?;
    if stored.is_open() && is_due(&subject, latest.as_ref()) {
        work.end_in_error(&subject, None, latest, problem).await?;
        // What comes after the review, such as recording a merge, is still owed.
        work.store()
            .enqueue(Job::Pull {
                repository: work.id(),
                number,
            })
            .await?;
    }
    Ok(())
}
