//! The job of a pull request: its commands, then its review, then its end.

use std::time::Instant;

use chrono::Utc;

use super::publish::{Published, publish, update_threads};
use super::text::check::Verdict;
use super::{Failure, Result, Work, command};
use crate::github::Pull;
use crate::settings::Settings;
use crate::store::{Job, Kind, Silence, Status, StoredPull, StoredReview, Subject};

pub async fn attend(work: &Work, number: i32) -> Result<()> {
    // A command that fails is tried again later, and does not hold up the review.
    let commands = command::run_waiting(work, number).await;
    if commands.as_ref().is_err_and(Failure::is_throttle) {
        return commands;
    }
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
        work.record_state(&pull).await?;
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
        work.record_state(&pull).await?;
    }
    work.store().release_twins(work.id(), number).await?;
    if !pull.is_open() {
        update_threads(work, &pull).await?;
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
    if pull.base.name == work.repo.info.default_branch {
        work.store()
            .set_strictness(work.id(), found.settings.strictness)
            .await?;
    }

    let with_older = stored.all_request
        > work
            .store()
            .answered_request(work.id(), pull.number)
            .await?;
    let findings = work.record(Some(pull.number), &found, with_older).await?;
    let silence = silence(pull, stored, &found.settings);
    let may_tell = silence.is_none();
    let published = publish(
        work,
        pull,
        &review,
        &found.result,
        findings.clone(),
        may_tell,
    );
    let silence = match published.await? {
        Published::All => silence,
        Published::Refused => Some(Silence::Refused),
        Published::Overtaken => {
            work.supersede(&review).await?;
            return Err(Failure::Wait(Utc::now()));
        }
    };

    let mut verdict = Verdict::new(&found, silence);
    for stored in &findings {
        let finding = &stored.finding;
        match (stored.status, found.result.has(finding)) {
            (Status::Open, true) if stored.older => verdict.older.push(finding),
            (Status::Open, true) => verdict.open.push(finding),
            (Status::Open, false) if !stored.older => verdict.unseen.push(finding),
            (Status::Ignored, true) => verdict.ignored.push((finding, stored.last.as_ref())),
            _ => {}
        }
    }
    work.conclude(&review, &found, verdict, publishing).await
}

fn silence(pull: &Pull, stored: &StoredPull, settings: &Settings) -> Option<Silence> {
    if settings.check_only {
        Some(Silence::CheckOnly)
    } else if !pull.is_open() {
        Some(Silence::Merged)
    } else if stored.paused {
        Some(Silence::Paused)
    } else if pull.draft {
        Some(Silence::Draft)
    } else {
        None
    }
}

pub async fn give_up(work: &Work, number: i32, failure: &Failure) -> Result<()> {
    let Some(stored) = work.store().stored_pull(work.id(), number).await? else {
        return Ok(());
    };
    let Some(head_sha) = &stored.head_sha else {
        return Ok(());
    };
    let subject = subject(work, number, head_sha, &stored.base_ref, &stored);
    let latest = work.store().latest_pull_review(work.id(), number).await?;
    if stored.is_open() && is_due(&subject, latest.as_ref()) {
        work.end_unreviewed(&subject, None, latest, failure).await?;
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
