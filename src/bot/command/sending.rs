//! Sends one reply for a comment's commands. One whose answer was lost is looked for before it is
//! sent again.

use chrono::Utc;

use crate::bot::failure::unless_refused;
use crate::bot::text::{marker, reply};
use crate::bot::{Failure, Result, Work};
use crate::store::StoredCommand;

/// Takes commands of one comment that have their answers, and leaves them done.
pub async fn reply_to(work: &Work, number: i32, commands: &[StoredCommand]) -> Result<()> {
    let answers: Vec<(&str, &str)> = commands
        .iter()
        .filter_map(|each| Some((each.line.as_str(), each.reply.as_deref()?)))
        .filter(|(_, answer)| !answer.is_empty())
        .collect();
    if work.spares_comments {
        tracing::error!("a reply is given up: GitHub's secondary rate limit has not lifted");
    } else if !answers.is_empty() {
        match send(work, number, &commands[0], &reply::joined(&answers)).await {
            Err(failure) if failure.is_final(work.failures) => {
                tracing::error!("a reply is given up: {}", failure.for_log())
            }
            other => other?,
        }
    }
    let ids: Vec<i64> = commands.iter().map(|command| command.id).collect();
    Ok(work.store().commands_done(&ids).await?)
}

/// `command` lends the reply its marker.
async fn send(work: &Work, number: i32, command: &StoredCommand, text: &str) -> Result<()> {
    let marker = marker::reply(command);
    if let Some(until) = command.sending_until {
        let (overdue, login) = (until <= Utc::now(), work.app.login().await?);
        let said = match command.thread_id {
            Some(_) => work.repo.review_comments(number).await?,
            None => work.repo.conversation(number).await?,
        };
        if said
            .iter()
            .any(|comment| comment.author() == login && comment.body().starts_with(&marker))
        {
            return Ok(());
        }
        if !overdue {
            return Err(Failure::Wait(until));
        }
    }
    let deadline = work.write_deadline();
    if !work
        .store()
        .sending_until(command.id, command.sending_until, deadline)
        .await?
    {
        return Err(Failure::Wait(work.failed_write_deadline()));
    }
    let sent = unless_refused(
        work.repo
            .reply(number, command.thread_id, &format!("{marker}\n{text}"))
            .await,
    );
    if sent.is_err() {
        work.store()
            .sending_until(command.id, Some(deadline), work.failed_write_deadline())
            .await?;
    }
    sent
}
