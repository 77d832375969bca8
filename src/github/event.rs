//! Webhook payloads, translated into the few events that matter.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::repository::Id;
use super::{Comment, Pull, RepositoryInfo};

#[derive(Debug)]
pub enum Event {
    /// Something about an installation or its repositories changed. Events come in any order, so
    /// GitHub is asked what.
    Installation { id: i64 },
    Repository {
        installation: i64,
        repository: RepositoryInfo,
        event: RepositoryEvent,
    },
}

#[derive(Debug)]
pub enum RepositoryEvent {
    /// With `again`, it needs a review even if its commits have had one.
    Pull {
        pull: Box<Pull>,
        again: bool,
    },
    /// By a person, on a pull request.
    Comment {
        number: i32,
        comment: Box<Comment>,
        thread: Option<i64>,
    },
    Rerun {
        head_sha: String,
    },
    MergeGroup {
        head_sha: String,
        base_sha: String,
        /// The branch that the queue merges into.
        base_ref: Option<String>,
    },
    DefaultBranchMoved,
}

#[derive(Deserialize)]
struct Payload {
    #[serde(default)]
    action: String,
    installation: Option<Id>,
    repository: Option<RepositoryInfo>,
    pull_request: Option<Box<Pull>>,
    issue: Option<Issue>,
    comment: Option<Box<Comment>>,
    changes: Option<Changes>,
    #[serde(alias = "check_run", alias = "check_suite", alias = "merge_group")]
    commits_to_check: Option<Commits>,
    #[serde(rename = "ref")]
    pushed: Option<String>,
}

#[derive(Deserialize)]
struct Issue {
    number: i32,
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Changes {
    base: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Commits {
    head_sha: String,
    head_branch: Option<String>,
    base_sha: Option<String>,
    base_ref: Option<String>,
}

impl Event {
    pub(super) const NAMES: [&str; 10] = [
        "check_run",
        "check_suite",
        "installation",
        "installation_repositories",
        "issue_comment",
        "merge_group",
        "pull_request",
        "pull_request_review_comment",
        "push",
        "repository",
    ];

    /// None for an event of no use.
    pub fn parse(name: &str, body: &[u8]) -> serde_json::Result<Option<Self>> {
        if !Self::NAMES.contains(&name) {
            return Ok(None);
        }
        Ok(serde_json::from_slice::<Payload>(body)?.into_event(name))
    }
}

impl Payload {
    fn into_event(self, name: &str) -> Option<Event> {
        let installation = self.installation?.id;
        if matches!(
            name,
            "installation" | "installation_repositories" | "repository"
        ) {
            return Some(Event::Installation { id: installation });
        }
        let repository = self.repository?;
        let default_branch = Some(repository.default_branch.as_str());
        let event = match (name, self.action.as_str()) {
            ("pull_request", "opened" | "synchronize" | "closed" | "converted_to_draft") => {
                RepositoryEvent::Pull {
                    pull: self.pull_request?,
                    again: false,
                }
            }
            ("pull_request", "edited") => {
                self.changes?.base?;
                RepositoryEvent::Pull {
                    pull: self.pull_request?,
                    again: false,
                }
            }
            ("pull_request", "reopened" | "ready_for_review") => RepositoryEvent::Pull {
                pull: self.pull_request?,
                again: true,
            },
            ("issue_comment", "created") => RepositoryEvent::Comment {
                number: self
                    .issue
                    .filter(|issue| issue.pull_request.is_some())?
                    .number,
                comment: self.comment.filter(|comment| comment.is_by_a_person())?,
                thread: None,
            },
            ("pull_request_review_comment", "created") => {
                let comment = self.comment.filter(|comment| comment.is_by_a_person())?;
                let thread = comment.in_reply_to_id.or(Some(comment.id));
                RepositoryEvent::Comment {
                    number: self.pull_request?.number,
                    comment,
                    thread,
                }
            }
            ("check_run" | "check_suite", "rerequested") => RepositoryEvent::Rerun {
                head_sha: self.commits_to_check?.head_sha,
            },
            ("merge_group", "checks_requested") => {
                let group = self.commits_to_check?;
                RepositoryEvent::MergeGroup {
                    head_sha: group.head_sha,
                    base_sha: group.base_sha?,
                    base_ref: group
                        .base_ref
                        .as_deref()
                        .and_then(branch_of)
                        .map(str::to_owned),
                }
            }
            // It is sent for every push, also to an App that does not subscribe to `push`.
            ("check_suite", "requested")
                if self.commits_to_check.as_ref()?.head_branch.as_deref() == default_branch =>
            {
                RepositoryEvent::DefaultBranchMoved
            }
            ("push", _) if branch_of(self.pushed.as_ref()?) == default_branch => {
                RepositoryEvent::DefaultBranchMoved
            }
            _ => return None,
        };
        Some(Event::Repository {
            installation,
            repository,
            event,
        })
    }
}

fn branch_of(reference: &str) -> Option<&str> {
    reference.strip_prefix("refs/heads/")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn parse(name: &str, mut payload: Value) -> Option<RepositoryEvent> {
        payload["installation"] = json!({ "id": 1 });
        payload["repository"] = json!({ "id": 2, "full_name": "acme/infra", "private": true, "default_branch": "main" });
        match Event::parse(name, payload.to_string().as_bytes()).unwrap()? {
            Event::Repository { event, .. } => Some(event),
            Event::Installation { .. } => None,
        }
    }

    #[test]
    fn only_the_default_branch_is_followed() {
        assert!(matches!(
            parse("push", json!({ "ref": "refs/heads/main" })),
            Some(RepositoryEvent::DefaultBranchMoved)
        ));
        assert!(parse("push", json!({ "ref": "refs/tags/main" })).is_none());
        assert!(parse("push", json!({ "ref": "refs/heads/topic" })).is_none());
    }

    #[test]
    fn comments_count_only_from_people_on_pull_requests() {
        let comment = |kind: &str, issue: Value| {
            let comment = json!({ "id": 3, "body": "/firstapply help", "user": { "login": "a", "type": kind } });
            parse(
                "issue_comment",
                json!({ "action": "created", "issue": issue, "comment": comment }),
            )
        };
        assert!(comment("User", json!({ "number": 4, "pull_request": {} })).is_some());
        assert!(comment("Bot", json!({ "number": 4, "pull_request": {} })).is_none());
        assert!(comment("User", json!({ "number": 4 })).is_none());
    }
}
