//! `/firstapply fix`: one signed commit on exactly the head that was analysed, or else a patch.

use super::Request;
use crate::bot::Result;
use crate::bot::analyse::{Fixes, Wanted};
use crate::bot::text::reply;
use crate::github::{Committed, NewCommit};

impl Request<'_> {
    pub(super) async fn fix(&self) -> Result<String> {
        let about = self.thread_finding().await?;
        if about.is_none() && self.stored.thread_id.is_some() {
            return Ok(reply::NO_FINDING_HERE.into());
        }
        let obstacle = self.obstacle().await?;
        let is_a_retry = self.stored.attempts > 0;
        if obstacle.is_none()
            && is_a_retry
            && let Some(commit) = self.earlier_commit().await?
        {
            return Ok(reply::committed(&commit));
        }
        if !self.pull.is_open() {
            return Ok(reply::CLOSED.into());
        }

        let fixes = self
            .fixes(about.map(|stored| stored.finding.fingerprint))
            .await?;
        if fixes.files.is_empty() {
            return Ok(reply::NOTHING_TO_FIX.into());
        }
        match obstacle {
            Some(obstacle) => Ok(reply::patch(obstacle, &fixes.patch)),
            None => self.commit_fixes(&fixes).await,
        }
    }

    /// Why the App cannot commit here.
    async fn obstacle(&self) -> Result<Option<&'static str>> {
        if self.pull.is_from_fork() {
            return Ok(Some("the App cannot write to a fork"));
        }
        if !self.work.repo.installation.token().await?.writes_contents {
            return Ok(Some("the App has no write access to the code"));
        }
        Ok(None)
    }

    /// With `only`, the fix of the finding with that fingerprint.
    async fn fixes(&self, only: Option<String>) -> Result<Fixes> {
        let work = self.work;
        let scope = work.scope(Some(self.pull.number));
        let ignores = work.store().begin().await?.ignores(scope).await?;
        let ignored = ignores.into_keys().collect();
        work.fixes(&self.pull, Wanted { only, ignored }).await
    }

    async fn commit_fixes(&self, fixes: &Fixes) -> Result<String> {
        // The message names only rules: users' text in it could mention people or close issues.
        let rules: String = fixes
            .rules
            .iter()
            .map(|rule| format!("- {rule}\n"))
            .collect();
        let files = fixes.files.iter();
        let commit = NewCommit {
            branch: &self.pull.head.name,
            parent: &self.pull.head.sha,
            headline: "Apply firstapply's fixes",
            body: &format!("{rules}\n{}", self.trailer()),
            files: files.map(|file| (&*file.path, &*file.content)).collect(),
        };
        Ok(match self.work.repo.commit(&commit).await? {
            Committed::As(commit) => reply::committed(&commit),
            // What moved it may be an earlier attempt that GitHub was slow to carry out.
            Committed::BranchMoved => match self.earlier_commit().await? {
                Some(commit) => reply::committed(&commit),
                None => reply::BRANCH_MOVED.into(),
            },
            Committed::Refused(reason) => {
                reply::patch(&format!("GitHub refused it: {reason}"), &fixes.patch)
            }
        })
    }

    /// The commit of an attempt whose answer was lost.
    async fn earlier_commit(&self) -> Result<Option<String>> {
        // An open pull request can lag behind its branch, and a closed one can outlive it.
        let head = &self.pull.head;
        let tip = if self.pull.is_open() {
            &head.name
        } else {
            &head.sha
        };
        Ok(self
            .work
            .repo
            .commit_with_line(tip, &self.trailer())
            .await?)
    }

    fn trailer(&self) -> String {
        let (actor, comment) = (&self.stored.actor, self.stored.comment_id);
        format!("Requested-by: {actor} (comment {comment})")
    }
}
