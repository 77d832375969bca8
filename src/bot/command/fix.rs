//! `/firstapply fix`: one commit on exactly the head that was analysed, or else a patch.

use std::collections::BTreeSet;

use super::Request;
use crate::analysis::{self, Fixed};
use crate::bot::Result;
use crate::bot::text::reply;
use crate::finding::Finding;
use crate::git::{self, NewCommit};
use crate::report::patch;
use crate::terraform::tree::FileTree;

impl Request<'_> {
    pub(super) async fn fix(&self) -> Result<String> {
        let (work, head) = (self.work, &self.pull.head);
        let only = self
            .thread_finding()
            .await?
            .map(|stored| stored.finding.fingerprint);
        let ignores = work
            .store()
            .begin()
            .await?
            .ignores(work.scope(Some(self.pull.number)))
            .await?;
        let obstacle = match (
            self.pull.is_from_fork(),
            work.repo.installation.token().await?.writes_contents,
        ) {
            (true, _) => Some("the App cannot write to a fork"),
            (_, false) => Some("the App has no write access to the code"),
            _ => None,
        };
        let trailer = format!(
            "Requested-by: {} (comment {})",
            self.stored.actor, self.stored.comment_id
        );
        if obstacle.is_none()
            && work
                .repo
                .commit_message(&head.sha)
                .await?
                .contains(&trailer)
        {
            // An earlier attempt pushed, and did not live to say so.
            return Ok(reply::committed(&head.sha));
        }

        let (branch, login) = (head.name.clone(), work.app.login().await?);
        let email = format!("{login}@users.noreply.{}", work.bot.config.github.name());
        let answer = work.analyse(
            work.commits_of(&self.pull).await?,
            move |checkout, options| {
                let wanted = |finding: &Finding| {
                    !ignores.contains_key(&finding.fingerprint)
                        && only
                            .as_ref()
                            .is_none_or(|only| *only == finding.fingerprint)
                };
                let base = checkout.base.as_ref().map(|tree| tree as &dyn FileTree);
                let fixed = analysis::fix(base, &checkout.head, options, &wanted);
                let as_patch = |obstacle: &str| {
                    reply::patch(obstacle, &patch::of_files(&checkout.head, &fixed.files))
                };
                if fixed.files.is_empty() {
                    return Ok(reply::NOTHING_TO_FIX.into());
                }
                if let Some(obstacle) = obstacle {
                    return Ok(as_patch(obstacle));
                }
                let commit = NewCommit {
                    parent: &checkout.commits.head,
                    branch: &branch,
                    message: &message(&fixed, &trailer),
                    author_name: &login,
                    author_email: &email,
                    files: &fixed.files,
                };
                match checkout.repository.push_commit(&checkout.remote, &commit) {
                    Ok(commit) => Ok(reply::committed(&commit)),
                    Err(git::Error::Moved) => Ok(reply::BRANCH_MOVED.into()),
                    Err(git::Error::Denied(_)) => Ok(as_patch("GitHub refused the push")),
                    Err(error) => Err(error),
                }
            },
        );
        Ok(answer.await?.result)
    }
}

/// It names only rules: users' text in a commit message could mention people or close issues.
fn message(fixed: &Fixed, trailer: &str) -> String {
    let rules: BTreeSet<String> = fixed
        .applied
        .iter()
        .map(|finding| format!("- {}\n", finding.rule))
        .collect();
    format!(
        "Apply firstapply's fixes\n\n{}\n{trailer}\n",
        String::from_iter(rules)
    )
}
