//! Turns an event into rows and jobs, in one transaction and with no call to GitHub.

use std::collections::HashMap;
use std::sync::Mutex;

use chrono::{DateTime, Utc};

use super::{Bot, command};
use crate::github::{Event, RepositoryEvent};
use crate::store::{Job, NewCommand, Tx};

/// An installation that asks for more than this in a minute waits behind the others.
const BUSY: u32 = 30;

/// The events of each installation on this replica, since the minute began.
#[derive(Default)]
pub struct Traffic(Mutex<(i64, HashMap<i64, u32>)>);

impl Traffic {
    fn is_busy(&self, installation: i64, now: DateTime<Utc>) -> bool {
        let (minute, counts) = &mut *self.0.lock().unwrap();
        if std::mem::replace(minute, now.timestamp() / 60) != *minute {
            counts.clear();
        }
        *counts.entry(installation).and_modify(|count| *count += 1).or_insert(1) > BUSY
    }
}

impl Bot {
    /// False if it asks for nothing, or this delivery has been taken before.
    pub async fn accept(&self, guid: Option<&str>, event: &Event) -> sqlx::Result<bool> {
        if let Event::Repository { event: RepositoryEvent::Comment { comment, .. }, .. } = event
            && command::lines_in(comment.body()).is_empty()
        {
            return Ok(false);
        }
        let mut tx = self.store.begin().await?;
        if let Some(guid) = guid
            && !tx.take_delivery(guid).await?
        {
            return Ok(false);
        }
        match event {
            Event::Installation { id } => tx.enqueue(Job::Sync { installation: *id }).await?,
            Event::Repository { installation, repository, event } => {
                if tx.meet_repository(*installation, repository).await? {
                    tx.enqueue(Job::Sync { installation: *installation }).await?;
                }
                if self.traffic.is_busy(*installation, Utc::now()) {
                    tx.give_way();
                }
                note(&mut tx, repository.id, event).await?;
            }
        }
        tx.commit().await.map(|()| true)
    }
}

async fn note(tx: &mut Tx, repository: i64, event: &RepositoryEvent) -> sqlx::Result<()> {
    match event {
        RepositoryEvent::Pull { pull, again } => {
            tx.save_pull(repository, pull).await?;
            match again {
                true => tx.request_review(repository, pull.number, false).await,
                false => tx.enqueue(Job::Pull { repository, number: pull.number }).await,
            }
        }
        RepositoryEvent::Comment { number, comment, thread } => {
            for (position, line) in command::lines_in(comment.body()).into_iter().enumerate() {
                tx.add_command(repository, *number, NewCommand { comment, thread: *thread, position, line }).await?;
            }
            tx.enqueue(Job::Acknowledge { repository, comment: comment.id, in_thread: thread.is_some() }).await?;
            tx.enqueue(Job::Pull { repository, number: *number }).await
        }
        RepositoryEvent::Rerun { head_sha } => {
            for number in tx.pulls_at(repository, head_sha).await? {
                tx.request_review(repository, number, false).await?;
            }
            if let Some(base_sha) = tx.merge_group_base(repository, head_sha).await? {
                tx.enqueue(Job::MergeGroup { repository, head_sha: head_sha.clone(), base_sha, again: true }).await?;
            }
            Ok(())
        }
        RepositoryEvent::MergeGroup { head_sha, base_sha } => {
            let (head_sha, base_sha) = (head_sha.clone(), base_sha.clone());
            tx.enqueue(Job::MergeGroup { repository, head_sha, base_sha, again: false }).await
        }
        RepositoryEvent::DefaultBranchMoved => tx.enqueue(Job::Scan { repository }).await,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_busy_installation_gives_way_and_only_for_a_while() {
        let (traffic, at) = (Traffic::default(), |second| DateTime::from_timestamp(second, 0).unwrap());
        assert!((0..BUSY).all(|_| !traffic.is_busy(1, at(60))));
        assert!(traffic.is_busy(1, at(61)) && !traffic.is_busy(2, at(61)));
        assert!(!traffic.is_busy(1, at(120)));
    }
}
