//! The JSON in which GitHub describes things, in answers and in webhooks.

use std::hash::{DefaultHasher, Hash, Hasher};

use chrono::{DateTime, SecondsFormat, Utc};
use serde_json::{Value, json};

use super::world::{
    CheckRun, Comment, DEFAULT_BRANCH, Installation, PullState, RepoState, Review, World,
};

pub fn time(at: DateTime<Utc>) -> String {
    at.to_rfc3339_opts(SecondsFormat::Secs, true)
}

/// Adds the fields of one object to another.
pub fn extended(mut object: Value, more: Value) -> Value {
    let Value::Object(more) = more else {
        panic!("{more} is no object")
    };
    object.as_object_mut().unwrap().extend(more);
    object
}

impl World {
    pub fn account_json(&self, login: &str) -> Value {
        let mut hash = DefaultHasher::new();
        login.hash(&mut hash);
        let id = hash.finish() >> 24;
        let kind = match login {
            _ if login.ends_with("[bot]") => "Bot",
            _ if self.organisations.contains(login) => "Organization",
            _ => "User",
        };
        json!({
            "login": login, "id": id, "node_id": format!("U_{id}"), "type": kind, "site_admin": false,
            "avatar_url": format!("{}/avatars/u/{id}", self.url), "html_url": format!("{}/{login}", self.url),
        })
    }

    pub fn app_json(&self) -> Value {
        let app = &self.app;
        json!({
            "id": app.id, "slug": app.slug, "node_id": format!("A_{}", app.id), "client_id": app.client_id,
            "name": app.manifest.name, "owner": self.account_json(&app.owner), "external_url": app.manifest.url,
            "html_url": format!("{}/github-apps/{}", self.url, app.slug),
            "permissions": app.manifest.default_permissions, "events": app.manifest.default_events,
            "installations_count": self.installations.len(),
        })
    }

    pub fn installation_json(&self, installation: &Installation) -> Value {
        let Installation { id, account, .. } = installation;
        let owner = self.account_json(account);
        json!({
            "id": id, "app_id": self.app.id, "app_slug": self.app.slug,
            "target_id": owner["id"], "target_type": owner["type"], "account": owner,
            "repository_selection": if installation.withheld.is_empty() { "all" } else { "selected" },
            "permissions": installation.permissions, "events": self.app.manifest.default_events,
            "html_url": format!("{}/organizations/{account}/settings/installations/{id}", self.url),
            "suspended_at": installation.suspended_at.map(time),
        })
    }

    /// All that installation events say of a repository.
    pub fn repo_stub_json(&self, repo: &RepoState) -> Value {
        json!({
            "id": repo.id, "node_id": format!("R_{}", repo.id), "name": repo.name, "full_name": repo.full_name(),
            "private": repo.private,
        })
    }

    pub fn repo_json(&self, repo: &RepoState) -> Value {
        let page = format!("{}/{}", self.url, repo.full_name());
        let details = json!({
            "owner": self.account_json(&repo.owner), "default_branch": DEFAULT_BRANCH,
            "visibility": if repo.private { "private" } else { "public" },
            "fork": false, "archived": false, "disabled": false,
            "url": format!("{}/api/v3/repos/{}", self.url, repo.full_name()),
            "clone_url": format!("{page}.git"), "html_url": page,
        });
        extended(self.repo_stub_json(repo), details)
    }

    pub fn pull_page(&self, pull: &PullState) -> String {
        format!(
            "{}/{}/pull/{}",
            self.url,
            self.repos[&pull.repo].full_name(),
            pull.number
        )
    }

    fn pull_url(&self, pull: &PullState) -> String {
        format!(
            "{}/api/v3/repos/{}/pulls/{}",
            self.url,
            self.repos[&pull.repo].full_name(),
            pull.number
        )
    }

    /// The fields that a pull request shares with the issue that it also is.
    fn conversation_json(&self, pull: &PullState) -> Value {
        json!({
            "id": pull.id, "node_id": format!("PR_{}", pull.id), "number": pull.number, "title": pull.title,
            "body": null, "user": self.account_json(&pull.author), "draft": pull.draft, "locked": false,
            "state": if pull.is_open() { "open" } else { "closed" }, "html_url": self.pull_page(pull),
            "created_at": time(pull.created_at), "updated_at": time(pull.updated_at),
            "closed_at": pull.closed_at.map(time),
        })
    }

    pub fn issue_json(&self, pull: &PullState) -> Value {
        extended(
            self.conversation_json(pull),
            json!({ "pull_request": { "url": self.pull_url(pull) } }),
        )
    }

    /// As lists and comment events have it: without `merged` and the counts.
    pub fn pull_summary_json(&self, pull: &PullState) -> Value {
        let repo = &self.repos[&pull.repo];
        let head_repo = match pull.fork {
            Some(id) => {
                let fork = RepoState {
                    id,
                    owner: pull.author.clone(),
                    ..repo.clone()
                };
                extended(self.repo_json(&fork), json!({ "fork": true }))
            }
            None => self.repo_json(repo),
        };
        let details = json!({
            "url": self.pull_url(pull),
            "head": { "ref": pull.head_ref, "sha": pull.version().head, "repo": head_repo },
            "base": { "ref": pull.base_ref, "sha": pull.base_sha, "repo": self.repo_json(repo) },
            "merge_commit_sha": pull.merge_commit,
            "merged_at": pull.merge_commit.as_ref().and(pull.closed_at).map(time),
        });
        extended(self.conversation_json(pull), details)
    }

    pub fn pull_json(&self, pull: &PullState) -> Value {
        let details = json!({
            "merged": pull.merge_commit.is_some(), "maintainer_can_modify": false,
            "changed_files": pull.version().files.len(), "commits": pull.versions.len(),
        });
        extended(self.pull_summary_json(pull), details)
    }

    pub fn review_json(&self, review: &Review) -> Value {
        let page = self.pull_page(&self.pulls[&review.pull]);
        json!({
            "id": review.id, "node_id": format!("PRR_{}", review.id), "user": self.account_json(&self.app.login()),
            "body": review.body, "commit_id": review.commit,
            "state": if review.pending { "PENDING" } else { "COMMENTED" },
            "submitted_at": (!review.pending).then(|| time(review.created_at)),
            "html_url": format!("{page}#pullrequestreview-{}", review.id),
        })
    }

    pub fn comment_json(&self, comment: &Comment) -> Value {
        let (id, pull) = (comment.id, &self.pulls[&comment.pull]);
        let page = self.pull_page(pull);
        let common = json!({
            "id": id, "user": self.account_json(&comment.author), "body": comment.body,
            // It says nothing of permission, so the fake gives everybody the same flattering one.
            "author_association": "MEMBER",
            "created_at": time(comment.created_at), "updated_at": time(comment.created_at),
        });
        let Some(anchor) = &comment.anchor else {
            let app = (comment.author == self.app.login()).then(|| self.app_json());
            let details = json!({
                "node_id": format!("IC_{id}"), "html_url": format!("{page}#issuecomment-{id}"),
                "performed_via_github_app": app,
            });
            return extended(common, details);
        };
        let start = |(first, last): (u32, u32)| (first < last).then_some(first);
        let mut details = json!({
            "node_id": format!("PRRC_{id}"), "html_url": format!("{page}#discussion_r{id}"),
            "pull_request_review_id": comment.review, "pull_request_url": self.pull_url(pull),
            "path": anchor.path, "side": if anchor.left { "LEFT" } else { "RIGHT" },
            "commit_id": if anchor.lines.is_some() { &pull.version().head } else { &anchor.original_commit },
            "original_commit_id": anchor.original_commit,
            "line": anchor.lines.map(|lines| lines.1), "start_line": anchor.lines.and_then(start),
            "original_line": anchor.original_lines.1, "original_start_line": start(anchor.original_lines),
        });
        if let Some(first) = comment.reply_to {
            details["in_reply_to_id"] = first.into();
        }
        extended(common, details)
    }

    /// GitHub names no pull request, and no branch, for a commit of a fork.
    pub fn check_suite_json(&self, repo: u64, head_sha: &str) -> Value {
        let own = |pull: &&PullState| {
            pull.is_open() && pull.fork.is_none() && pull.version().head == head_sha
        };
        let pulls: Vec<_> = self.pulls_of(repo).filter(own).collect();
        let listed = pulls.iter().map(|pull| {
            json!({
                "id": pull.id, "number": pull.number,
                "head": { "ref": pull.head_ref, "sha": head_sha, "repo": { "id": repo } },
                "base": { "ref": pull.base_ref, "sha": pull.base_sha, "repo": { "id": repo } },
            })
        });
        json!({
            "id": u64::from_str_radix(&head_sha[..10], 16).unwrap(), "head_sha": head_sha, "app": self.app_json(),
            "head_branch": pulls.first().map(|pull| &pull.head_ref), "pull_requests": listed.collect::<Value>(),
        })
    }

    pub fn check_run_json(&self, run: &CheckRun) -> Value {
        let suite = self.check_suite_json(run.repo, &run.head_sha);
        let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        json!({
            "id": run.id, "node_id": format!("CR_{}", run.id), "name": run.name, "head_sha": run.head_sha,
            "external_id": run.external_id.as_deref().unwrap_or_default(), "details_url": run.details_url,
            "status": run.status, "conclusion": given(&run.conclusion),
            "started_at": time(run.started_at), "completed_at": run.completed_at.map(time),
            "html_url": format!("{}/{}/runs/{}", self.url, self.repos[&run.repo].full_name(), run.id),
            "output": {
                "title": given(&run.title), "summary": given(&run.summary), "text": given(&run.text),
                "annotations_count": run.annotations.len(),
            },
            "app": self.app_json(), "pull_requests": suite["pull_requests"], "check_suite": suite,
        })
    }
}
