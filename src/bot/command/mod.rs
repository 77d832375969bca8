//! Slash commands. Each has its effect once, which is stored together with the text of its answer.
//! The answers to one comment's commands then go out as one reply.

mod fix;
mod graph;
mod sending;
mod switch;

use super::analyse::MakePlan;
use super::parse::{Command, Mistake};
pub use super::parse::{lines_in, parse};
use super::text::reply;
use super::{Failure, Result, Work, plan};
use crate::github::Pull;
use crate::rules;
use crate::store::{StoredCommand, StoredFinding};

/// Retries start a command at most 8 times. More starts mean that it crashes the server, so it is
/// given up.
const MAX_STARTS: i32 = 12;

/// A command that is being carried out.
struct Request<'a> {
    work: &'a Work,
    pull: Pull,
    stored: &'a StoredCommand,
}

/// What GitHub is asked once for all the commands of a comment.
struct Occasion {
    pull: Pull,
    actor: String,
    actor_may_write: bool,
}

pub(super) async fn run_waiting(work: &Work, number: i32) -> Result<()> {
    let mut occasion = None;
    loop {
        let commands = work.store().next_commands(work.id(), number).await?;
        if commands.is_empty() {
            return Ok(());
        }
        let answered = commands.partition_point(|command| command.reply.is_some());
        let (answered, waiting) = commands.split_at(answered);
        // A reply that may be on GitHub already cannot take further answers.
        let is_on_its_way = answered.iter().any(|each| each.sending_until.is_some());
        match waiting.first() {
            Some(next) if !is_on_its_way => {
                let text = carry_out(work, number, next, answered, &mut occasion).await?;
                let mut tx = work.store().begin().await?;
                tx.set_reply(next.id, &text).await?;
                tx.commit().await?;
            }
            _ => {
                sending::reply_to(work, number, answered).await?;
                occasion = None;
            }
        }
    }
}

/// Returns the command's answer. `earlier` are those before it in its comment.
async fn carry_out(
    work: &Work,
    number: i32,
    stored: &StoredCommand,
    earlier: &[StoredCommand],
    occasion: &mut Option<Occasion>,
) -> Result<String> {
    let read = |each: &StoredCommand| parse(&each.line, each.thread_id.is_some());
    let command = read(stored);
    let analyses = matches!(
        command,
        Ok(Command::Plan | Command::Graph { .. } | Command::Fix)
    );
    if analyses && earlier.iter().any(|each| read(each) == command) {
        return Ok(String::new());
    }
    let commits = command == Ok(Command::Fix);
    let answer = async {
        if work.store().command_begins(stored.id).await? > MAX_STARTS {
            return Err(Failure::Lasting(
                "it was interrupted again and again".into(),
            ));
        }
        // An earlier comment that is delivered late comes between the commands of this one.
        occasion.take_if(|known| known.actor != stored.actor);
        let occasion = match occasion {
            Some(known) => known,
            None => occasion.insert(Occasion {
                pull: work.repo.pull(number).await?,
                actor: stored.actor.clone(),
                actor_may_write: work.repo.may_write(&stored.actor).await?,
            }),
        };
        let pull = occasion.pull.clone();
        let request = Request { work, pull, stored };
        request.answer(command, occasion.actor_may_write).await
    };
    match answer.await {
        Err(failure) if !failure.is_final(work.failures) => Err(failure),
        Err(failure) if commits && failure.is_outage() => {
            Ok(reply::fix_unconfirmed(&failure.to_string()))
        }
        Err(failure) => Ok(reply::failed(&failure.to_string())),
        Ok(text) => Ok(text),
    }
}

impl Request<'_> {
    /// Returns the reply, which is empty where the effect speaks for itself.
    async fn answer(
        &self,
        command: std::result::Result<Command, Mistake>,
        actor_may_write: bool,
    ) -> Result<String> {
        let author_may = !command.as_ref().is_ok_and(Command::needs_write_access);
        let actor = &self.stored.actor;
        if !(author_may && actor == self.pull.author() || actor_may_write) {
            return Ok(reply::refusal(actor, author_may));
        }
        let command = match command {
            Ok(command) => command,
            Err(mistake) => return Ok(reply::mistake(&mistake)),
        };
        match command {
            Command::Help => Ok(reply::HELP.into()),
            Command::Explain { rule } => self.explain(rule).await,
            Command::Ignore { reason, .. } if self.lacks_needed_reason(&reason).await? => {
                Ok(reply::REASON_NEEDED.into())
            }
            Command::Ignore { rule, reason } => self.ignore(rule, Some(reason)).await,
            Command::Unignore { rule } => self.ignore(rule, None).await,
            Command::Fix => self.fix().await,
            _ if !self.pull.is_open() => Ok(reply::CLOSED.into()),
            Command::Review { all } => self.review(all).await,
            Command::Pause => self.pause(true).await,
            Command::Resume => self.pause(false).await,
            Command::Plan => self.plan().await,
            Command::Graph { address } => self.graph(address).await,
        }
    }

    async fn lacks_needed_reason(&self, reason: &str) -> Result<bool> {
        if reason.chars().any(char::is_alphanumeric) {
            return Ok(false);
        }
        let settings = self.work.settings_of_branch(&self.pull.base.name).await?;
        Ok(settings.strictness.ignore_needs_reason)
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
        Ok(rule.map_or_else(reply::rule_list, rules::Rule::page))
    }

    async fn plan(&self) -> Result<String> {
        let analysis = self.work.analysis_of(&self.pull).await?;
        let (plan, skipped) = analysis.run(MakePlan).await?;
        Ok(reply::plan(&self.pull.head.sha, &plan, &skipped))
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
        // The thread may be an earlier one of the same finding, or so new that it is not linked
        // yet.
        let comments = self.work.repo.review_comments(self.pull.number).await?;
        let threads = plan::threads(
            &comments,
            &self.work.app.login().await?,
            &self.pull.head.sha,
        );
        let thread = threads.iter().find(|thread| thread.comment == first);
        Ok(thread.and_then(|thread| thread.finding(&findings)).cloned())
    }
}
