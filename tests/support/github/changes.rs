//! How the world changes, whoever causes it, and the events that each change raises.

use std::sync::Arc;

use chrono::Utc;
use serde_json::{Value, json};

use super::diff::{diff, follow};
use super::git::Change;
use super::world::{ADMIN, Anchor, Comment, Installation, Version, World};

impl World {
    pub fn install(&mut self, account: &str) -> u64 {
        let installation = Installation {
            id: self.new_id(),
            account: account.to_owned(),
            permissions: self.app.manifest.default_permissions.clone(),
            withheld: Default::default(),
            suspended_at: None,
            limited: None,
            budget: None,
        };
        self.organisations.insert(account.to_owned());
        self.installations
            .insert(installation.id, installation.clone());
        let repositories: Value = self
            .repos_of(&installation)
            .map(|repo| self.repo_stub_json(repo))
            .collect();
        self.raise_about(
            &installation,
            "installation",
            json!({ "action": "created", "repositories": repositories }),
        );
        installation.id
    }

    /// Tells the installation on the repository's account, if there is one, that it was `added` or `removed`.
    pub fn raise_membership(&mut self, repo: u64, action: &str) {
        let repo = &self.repos[&repo];
        let Some(installation) = self.installation_on(&repo.owner).cloned() else {
            return;
        };
        let mut payload =
            json!({ "action": action, "repositories_added": [], "repositories_removed": [] });
        payload[format!("repositories_{action}")] = json!([self.repo_stub_json(repo)]);
        self.raise_about(&installation, "installation_repositories", payload);
    }

    pub fn raise_check_run(&mut self, id: u64, action: &str, sender: &str) {
        let run = &self.check_runs[&id];
        self.raise(
            "check_run",
            run.repo,
            sender,
            json!({ "action": action, "check_run": self.check_run_json(run) }),
        );
    }

    /// Records a branch's new tip. A pull request into that branch hears nothing of it.
    pub fn move_branch(&mut self, repo: u64, branch: &str, after: &str, pusher: &str) {
        let before = self
            .repo_mut(repo)
            .branches
            .insert(branch.to_owned(), after.to_owned());
        let payload = json!({
            "ref": format!("refs/heads/{branch}"), "created": before.is_none(), "deleted": false,
            "before": before.unwrap_or("0".repeat(40)), "after": after,
        });
        self.raise("push", repo, pusher, payload);
    }

    pub fn commit_to(
        &mut self,
        repo: u64,
        branch: &str,
        merged: Option<&str>,
        changes: &[Change],
    ) -> String {
        let state = &self.repos[&repo];
        let parents: Vec<_> = state
            .branches
            .get(branch)
            .map(String::as_str)
            .into_iter()
            .chain(merged)
            .collect();
        let commit = state.git.commit(
            &format!("refs/heads/{branch}"),
            &parents,
            "Change the files",
            changes,
        );
        self.move_branch(repo, branch, &commit, ADMIN);
        commit
    }

    /// Catches up with what the App has written to the branches.
    pub fn notice_push(&mut self, repo: u64) {
        let listing = [
            "for-each-ref",
            "--format=%(objectname) %(refname:lstrip=2)",
            "refs/heads",
        ];
        let (tips, pusher) = (
            self.repos[&repo].git.text(&listing).unwrap(),
            self.app.login(),
        );
        for (tip, branch) in tips.lines().filter_map(|line| line.split_once(' ')) {
            if self.repos[&repo]
                .branches
                .get(branch)
                .is_some_and(|known| known == tip)
            {
                continue;
            }
            let pull = self
                .pulls_of(repo)
                .find(|pull| pull.fork.is_none() && pull.head_ref == branch)
                .map(|pull| pull.id);
            match pull {
                Some(pull) => {
                    self.repos[&repo]
                        .git
                        .set_ref(&format!("refs/pull/{}/head", self.pulls[&pull].number), tip);
                    self.synchronise(pull, tip, &pusher);
                }
                None => self.move_branch(repo, branch, tip, &pusher),
            }
        }
    }

    /// Makes `head` the pull request's head, against the present tip of its base.
    pub fn set_head(&mut self, id: u64, head: &str, pusher: &str) {
        let pull = self.pulls[&id].clone();
        let repo = &self.repos[&pull.repo];
        let (git, base_sha) = (repo.git.clone(), repo.branches[&pull.base_ref].clone());
        if pull.fork.is_none()
            && repo
                .branches
                .get(&pull.head_ref)
                .is_none_or(|tip| tip != head)
        {
            git.set_ref(&format!("refs/heads/{}", pull.head_ref), head);
            self.move_branch(pull.repo, &pull.head_ref, head, pusher);
        }
        let merge_base = git
            .merge_base(&base_sha, head)
            .expect("the head and the base are related");
        let files = Arc::new(diff(&git, &merge_base, head));
        let pull = self.pull_mut(id);
        pull.versions.retain(|old| {
            old.head != head && git.merge_base(&old.head, head).as_ref() == Some(&old.head)
        });
        pull.versions.push(Version {
            head: head.to_owned(),
            merge_base,
            files,
        });
        pull.base_sha = base_sha;

        let anchored = self
            .comments_on(id)
            .filter_map(|comment| Some((comment.id, comment.anchor.as_ref()?)));
        let moves: Vec<_> = anchored
            .map(|(comment, anchor)| (comment, self.present_lines(id, anchor)))
            .collect();
        for (comment, lines) in moves {
            self.comment_mut(comment).anchor.as_mut().unwrap().lines = lines;
        }
    }

    pub fn synchronise(&mut self, pull: u64, head: &str, pusher: &str) {
        let before = self.pulls[&pull].version().head.clone();
        self.set_head(pull, head, pusher);
        if self.pulls[&pull].is_open() {
            self.raise_pull(
                pull,
                "synchronize",
                pusher,
                json!({ "before": before, "after": head }),
            );
        }
    }

    /// A comment follows its lines, and is outdated once they change or their file moves.
    pub fn present_lines(&self, pull: u64, anchor: &Anchor) -> Option<(u32, u32)> {
        let pull = &self.pulls[&pull];
        if anchor.left || anchor.original_commit == pull.version().head {
            return Some(anchor.original_lines);
        }
        let read =
            |commit| String::from_utf8(self.repos[&pull.repo].git.read(commit, &anchor.path)?).ok();
        follow(
            &read(&anchor.original_commit)?,
            &read(&pull.version().head)?,
            anchor.original_lines,
        )
    }

    pub fn add_comment(&mut self, comment: Comment) -> u64 {
        let id = self.new_id();
        let pending = comment
            .review
            .is_some_and(|review| self.reviews[&review].pending);
        self.comments.insert(
            id,
            Comment {
                id,
                created_at: Utc::now(),
                ..comment
            },
        );
        if !pending {
            self.raise_comment(id, "created");
        }
        id
    }

    pub fn add_reply(&mut self, first: u64, author: &str, body: &str) -> u64 {
        let Comment { pull, anchor, .. } = self.comments[&first].clone();
        let (author, body) = (author.to_owned(), body.to_owned());
        self.add_comment(Comment {
            pull,
            anchor,
            author,
            body,
            reply_to: Some(first),
            ..Comment::default()
        })
    }
}
