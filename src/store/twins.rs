//! Open pull requests with the same head. GitHub shows all of them the newest check run of that
//! commit, so one may pass only if none of them fails.

use super::{Job, Store, Tx};

/// Another pull request, which keeps this one's check from passing.
#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct Twin {
    pub number: i32,
    /// False if it has no verdict on the commit yet.
    pub blocks: bool,
}

/// A pull request's own verdict on a commit.
pub struct Judgement<'a> {
    pub repository: i64,
    pub number: i32,
    pub commit: &'a str,
    pub blocks: bool,
}

impl Store {
    /// Stores the verdict, and has the twins whose check it changes reviewed again. Returns the
    /// twin that holds this pull request back: one that fails, or if `patient` one that has no
    /// verdict yet.
    pub async fn judge(&self, own: &Judgement<'_>, patient: bool) -> sqlx::Result<Option<Twin>> {
        let mut tx = self.begin().await?;
        tx.lock_verdicts(own.repository).await?;
        let holder = if own.blocks {
            None
        } else {
            tx.holder(own).await?
        };
        let holder = holder.filter(|twin| twin.blocks || patient);
        if let Some(twin) = holder.filter(|twin| !twin.blocks) {
            // Nothing may be under way for it, as when its close was never delivered.
            let (repository, number) = (own.repository, twin.number);
            tx.enqueue_if_absent(Job::Pull { repository, number })
                .await?;
        }
        let is_news = tx.store_judgement(own, holder).await?;
        let outdated = sqlx::query_scalar(
            "update pull_requests set held_by = null
             where repository_id = $1 and number <> $2 and state = 'open' and head_sha = $3 and judged_sha = $3
               and not blocks and case when held_by is null then $4 else held_by = $2 and $5 end
             returning number",
        )
        .bind(own.repository)
        .bind(own.number)
        .bind(own.commit)
        .bind(own.blocks)
        .bind(is_news);
        for number in outdated.fetch_all(&mut *tx.inner).await? {
            tx.request_review(own.repository, number, false).await?;
        }
        tx.commit().await?;
        Ok(holder)
    }

    /// Has those reviewed again that a pull request held back before it was closed or moved to
    /// another commit.
    pub async fn release_twins(&self, repository: i64, number: i32) -> sqlx::Result<()> {
        let mut tx = self.begin().await?;
        tx.lock_verdicts(repository).await?;
        let released = sqlx::query_scalar(
            "update pull_requests held set held_by = null from pull_requests holder
             where (holder.repository_id, holder.number) = ($1, $2) and (held.repository_id, held.held_by) = ($1, $2)
               and (holder.state <> 'open' or holder.head_sha <> held.head_sha)
             returning held.number",
        )
        .bind(repository)
        .bind(number);
        for number in released.fetch_all(&mut *tx.inner).await? {
            tx.request_review(repository, number, false).await?;
        }
        tx.commit().await
    }

    /// Has the other open pull requests at a commit reviewed again, since they show the check run
    /// that one has left.
    pub async fn review_twins_again(
        &self,
        repository: i64,
        number: i32,
        commit: &str,
    ) -> sqlx::Result<()> {
        let mut tx = self.begin().await?;
        let twins = sqlx::query_scalar(
            "select number from pull_requests
             where repository_id = $1 and number <> $2 and state = 'open' and head_sha = $3",
        )
        .bind(repository)
        .bind(number)
        .bind(commit);
        for number in twins.fetch_all(&mut *tx.inner).await? {
            tx.request_review(repository, number, false).await?;
        }
        tx.commit().await
    }

    /// Whether its last verdict, on whatever commit, failed the check.
    pub async fn was_blocked(&self, repository: i64, number: i32) -> sqlx::Result<bool> {
        sqlx::query_scalar(
            "select exists (select from pull_requests where repository_id = $1 and number = $2 and blocks)",
        )
        .bind(repository)
        .bind(number)
        .fetch_one(&self.pool)
        .await
    }
}

impl Tx {
    /// Of two twins that finish at once, the second must see the first.
    async fn lock_verdicts(&mut self, repository: i64) -> sqlx::Result<()> {
        sqlx::query("select pg_advisory_xact_lock(hashtext('verdicts'), hashtext($1::text))")
            .bind(repository)
            .execute(&mut *self.inner)
            .await
            .map(drop)
    }

    async fn holder(&mut self, own: &Judgement<'_>) -> sqlx::Result<Option<Twin>> {
        sqlx::query_as(
            "select number, judged_sha is not distinct from $3 as blocks from pull_requests
             where repository_id = $1 and number <> $2 and state = 'open' and head_sha = $3
               and (blocks or judged_sha is distinct from $3)
             order by 2 desc, 1 limit 1",
        )
        .bind(own.repository)
        .bind(own.number)
        .bind(own.commit)
        .fetch_optional(&mut *self.inner)
        .await
    }

    /// True if it differs from the pull request's last verdict.
    async fn store_judgement(
        &mut self,
        own: &Judgement<'_>,
        holder: Option<Twin>,
    ) -> sqlx::Result<bool> {
        sqlx::query_scalar(
            "update pull_requests stored set judged_sha = $3, blocks = $4, held_by = $5 from pull_requests former
             where (stored.repository_id, stored.number) = ($1, $2) and (former.repository_id, former.number) = ($1, $2)
             returning (former.judged_sha, former.blocks) is distinct from ($3, $4)",
        )
        .bind(own.repository)
        .bind(own.number)
        .bind(own.commit)
        .bind(own.blocks)
        .bind(holder.map(|twin| twin.number))
        .fetch_one(&mut *self.inner)
        .await
    }
}
