//! Slash commands. Each has its effect once and gets one reply: the effect and the reply's text are stored together,
//! and a reply whose answer was lost is looked for before it is sent again.

mod fix;
mod graph;
mod switch;

use chrono::Utc;

use super::failure::unless_refused;
use super::parse::Command;
pub use super::parse::{lines_in, parse};
use super::text::{marker, reply};
use super::{Failure, Result, Work, plan};
use crate::github::Pull;
use crate::rules;
use crate::store::{StoredCommand, StoredFinding};

/// More than retries explain: the command takes the server down with it.
const MAX_BEGINNINGS: i32 = 12;

/// A command that is being carried out.
struct Request<'a> {
    work: &'a Work,
    pull: Pull,
    stored: &'a StoredCommand,
}

pub(super) async fn run_waiting(work: &Work, number: i32) -> Result<()> {
    while let Some(command) = work.store().next_command(work.id(), number).await? {
        let answered = match &command.reply {
            Some(text) => send_reply(work, number, &command, text).await,
            None => {
                carry_out(work, number, &command).await?;
                continue;
            }
        };
        match answered {
            Err(failure) if failure.is_final(work.failures) => {
                tracing::error!("a reply is given up: {}", failure.for_log())
            }
            other => other?,
        }
        work.store().command_done(command.id).await?;
    }
    Ok(())
}

/// Leaves the command with its reply stored.
async fn carry_out(work: &Work, number: i32, stored: &StoredCommand) -> Result<()> {
    let answer = async {
        if work.store().command_begins(stored.id).await? > MAX_BEGINNINGS {
            return Err(Failure::Lasting(
                "it was interrupted again and again".into(),
            ));
        }
        Request {
            work,
            pull: work.repo.pull(number).await?,
            stored,
        }
        .answer()
        .await
    };
    let text = match answer.await {
        Err(failure) if failure.is_final(work.failures) => reply::failed(&failure.to_string()),
        other => other?,
    };
    let mut tx = work.store().begin().await?;
    tx.set_reply(stored.id, &text).await?;
    Ok(tx.commit().await?)
}

async fn send_reply(work: &Work, number: i32, command: &StoredCommand, text: &str) -> Result<()> {
    if text.is_empty() {
        return Ok(());
    }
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

impl Request<'_> {
    /// Returns the reply, which is empty where the effect speaks for itself.
    async fn answer(&self) -> Result<String> {
        let command = parse(&self.stored.line, self.stored.thread_id.is_some());
        let author_may = !command.as_ref().is_ok_and(Command::needs_write_access);
        let actor = &self.stored.actor;
        if !(author_may && actor == self.pull.author() || self.work.repo.may_write(actor).await?) {
            return Ok(reply::refusal(actor, author_may));
        }
        let command = match command {
            Ok(command) => command,
            Err(mistake) => return Ok(reply::mistake(&mistake)),
        };
        match command {
            Command::Help => Ok(reply::HELP.into()),
            Command::Explain { rule } => self.explain(rule).await,
            Command::Ignore { rule, reason } => self.ignore(rule, Some(reason)).await,
            Command::Unignore { rule } => self.ignore(rule, None).await,
            _ if !self.pull.is_open() => Ok(reply::CLOSED.into()),
            Command::Review { all } => self.review(all).await,
            Command::Pause => self.pause(true).await,
            Command::Resume => self.pause(false).await,
            Command::Graph => self.graph().await,
            Command::Fix => self.fix().await,
        }
    }

    async fn explain(&self, rule: Option<&str>) -> Result<String> {
        let about = if rule.is_none() {
            self.thread_finding().await?
        } else {
            None
        };
        let rule = rule
            .or(about.as_ref().map(|stored| stored.finding.rule.as_str()))
            .and_then(rules::find);
        Ok(rule.map_or_else(reply::rule_list, |rule| rule.manual.to_owned()))
    }

    async fn findings(&self) -> Result<Vec<StoredFinding>> {
        Ok(self
            .work
            .store()
            .findings_of(self.work.scope(Some(self.pull.number)))
            .await?)
    }

    /// The finding in whose thread the command stands.
    async fn thread_finding(&self) -> Result<Option<StoredFinding>> {
        let Some(first) = self.stored.thread_id else {
            return Ok(None);
        };
        let mut findings = self.findings().await?;
        if let Some(index) = findings
            .iter()
            .position(|stored| stored.comment_id == Some(first))
        {
            return Ok(Some(findings.swap_remove(index)));
        }
        // The thread may be an earlier one of the same finding, or so new that it is not linked yet.
        let comments = self.work.repo.review_comments(self.pull.number).await?;
        let threads = plan::threads(
            &comments,
            &self.work.app.login().await?,
            &self.pull.head.sha,
        );
        let thread = threads.into_iter().find(|thread| thread.comment == first);
        Ok(thread.and_then(|thread| {
            findings
                .into_iter()
                .find(|stored| stored.finding.fingerprint == thread.fingerprint)
        }))
    }
}
