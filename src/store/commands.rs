//! Slash commands, from their arrival to their reply.

use chrono::{DateTime, Utc};

use super::{Store, Tx, storable};
use crate::github::Comment;

pub struct NewCommand<'a> {
    pub comment: &'a Comment,
    pub thread: Option<i64>,
    pub position: usize,
    pub line: &'a str,
}

#[derive(Debug, sqlx::FromRow)]
pub struct StoredCommand {
    pub id: i64,
    pub comment_id: i64,
    pub position: i32,
    pub thread_id: Option<i64>,
    pub actor: String,
    pub line: String,
    /// How often it had been started when this was read.
    pub attempts: i32,
    pub reply: Option<String>,
    pub sending_until: Option<DateTime<Utc>>,
}

impl Tx {
    pub async fn add_command(
        &mut self,
        repository: i64,
        number: i32,
        command: NewCommand<'_>,
    ) -> sqlx::Result<()> {
        sqlx::query(
            "with pull as (insert into pull_requests (repository_id, number) values ($1, $2) on conflict do nothing)
             insert into commands (repository_id, pull_number, comment_id, position, thread_id, actor, line, created_at)
             values ($1, $2, $3, $4, $5, $6, $7, coalesce($8, now())) on conflict do nothing",
        )
        .bind(repository)
        .bind(number)
        .bind(command.comment.id)
        .bind(command.position as i32)
        .bind(command.thread)
        .bind(command.comment.author())
        .bind(storable(command.line))
        .bind(command.comment.created_at)
        .execute(&mut *self.inner)
        .await
        .map(drop)
    }

    /// Notes what a command switches. False if a later command has switched that already.
    pub async fn claim_subject(&mut self, command: i64, subject: &str) -> sqlx::Result<bool> {
        sqlx::query_scalar(
            "update commands c set subject = $2 where id = $1
             returning not exists (
                 select from commands later
                 where (later.repository_id, later.pull_number, later.subject) = (c.repository_id, c.pull_number, $2)
                   and (later.created_at, later.comment_id, later.position) > (c.created_at, c.comment_id, c.position))",
        )
        .bind(command)
        .bind(subject)
        .fetch_one(&mut *self.inner)
        .await
    }

    /// In the transaction of the command's effect, so that it has that effect once.
    pub async fn set_reply(&mut self, command: i64, reply: &str) -> sqlx::Result<()> {
        let update = sqlx::query("update commands set reply = $2 where id = $1 and reply is null");
        update
            .bind(command)
            .bind(storable(reply))
            .execute(&mut *self.inner)
            .await
            .map(drop)
    }
}

impl Store {
    /// The commands that are not done, of the earliest comment that has any.
    pub async fn next_commands(
        &self,
        repository: i64,
        number: i32,
    ) -> sqlx::Result<Vec<StoredCommand>> {
        sqlx::query_as(
            "with waiting as (select * from commands where repository_id = $1 and pull_number = $2 and not done)
             select * from waiting
             where (comment_id, coalesce(thread_id, 0)) =
                   (select comment_id, coalesce(thread_id, 0) from waiting order by created_at, comment_id limit 1)
             order by position",
        )
        .bind(repository)
        .bind(number)
        .fetch_all(&self.pool)
        .await
    }

    /// Returns how often the command has been begun, this time included.
    pub async fn command_begins(&self, command: i64) -> sqlx::Result<i32> {
        let update = sqlx::query_scalar(
            "update commands set attempts = attempts + 1 where id = $1 returning attempts",
        );
        update.bind(command).fetch_one(&self.pool).await
    }

    /// False if another worker has touched the reply since it was read as `seen`.
    pub async fn sending_until(
        &self,
        command: i64,
        seen: Option<DateTime<Utc>>,
        until: DateTime<Utc>,
    ) -> sqlx::Result<bool> {
        let update = sqlx::query(
            "update commands set sending_until = $3 where id = $1 and sending_until is not distinct from $2",
        );
        Ok(update
            .bind(command)
            .bind(seen)
            .bind(until)
            .execute(&self.pool)
            .await?
            .rows_affected()
            == 1)
    }

    pub async fn commands_done(&self, commands: &[i64]) -> sqlx::Result<()> {
        sqlx::query("update commands set done = true, reply = '' where id = any($1)")
            .bind(commands)
            .execute(&self.pool)
            .await
            .map(drop)
    }
}
