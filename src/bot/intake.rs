//! Turns an event into rows and jobs, in one transaction and with no call to GitHub.

use chrono::Utc;

use super::{Bot, command};
use crate::github::{Event, RepositoryEvent};
use crate::store::{Job, NewCommand, Tx};

impl Bot {
    /// False if it asks for nothing, comes from an account that is not served, or this delivery has
    /// been taken before.
    pub async fn accept(&self, guid: Option<&str>, event: &Event) -> sqlx::Result<bool> {
        if let Event::Repository {
            event: RepositoryEvent::Comment { comment, .. },
            ..
        } = event
            && command::lines_in(comment.body()).is_empty()
        {
            return Ok(false);
        }
        if let Event::Repository { repository, .. } = event
            && !self.config.accounts.allow(repository.owner_and_name().0)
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
            Event::Repository {
                installation,
                repository,
                event,
            } => {
                if tx.meet_repository(*installation, repository).await? {
                    tx.enqueue(Job::Sync {
                        installation: *installation,
                    })
                    .await?;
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
                false => {
                    tx.enqueue(Job::Pull {
                        repository,
                        number: pull.number,
                    })
                    .await
                }
            }
        }
        RepositoryEvent::Comment {
            number,
            comment,
            thread,
        } => {
            for (position, line) in command::lines_in(comment.body()).into_iter().enumerate() {
                tx.add_command(
                    repository,
                    *number,
                    NewCommand {
                        comment,
                        thread: *thread,
                        position,
                        line,
                    },
                )
                .await?;
            }
            tx.enqueue(Job::Acknowledge {
                repository,
                comment: comment.id,
                in_thread: thread.is_some(),
            })
            .await?;
            tx.enqueue(Job::Pull {
                repository,
                number: *number,
            })
            .await
        }
        RepositoryEvent::Rerun { head_sha } => {
            for number in tx.pulls_at(repository, head_sha).await? {
                tx.request_review(repository, number, false).await?;
            }
            if let Some(base_sha) = tx.merge_group_base(repository, head_sha).await? {
                tx.enqueue(Job::MergeGroup {
                    repository,
                    head_sha: head_sha.clone(),
                    base_sha,
                    base_ref: None,
                    again: true,
                })
                .await?;
            }
            Ok(())
        }
        RepositoryEvent::MergeGroup {
            head_sha,
            base_sha,
            base_ref,
        } => {
            tx.enqueue(Job::MergeGroup {
                repository,
                head_sha: head_sha.clone(),
                base_sha: base_sha.clone(),
                base_ref: base_ref.clone(),
                again: false,
            })
            .await
        }
        RepositoryEvent::DefaultBranchMoved => tx.enqueue(Job::Scan { repository }).await,
    }
}
