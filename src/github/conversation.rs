//! What is said on a pull request: reviews, comments, threads and reactions.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use http::Method;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::accounts::Account;
use super::transport::Caller;
use super::{Repository, Result};

/// A review, a comment in one, or a comment in the conversation.
#[derive(Clone, Debug, Deserialize)]
pub struct Comment {
    pub id: i64,
    body: Option<String>,
    /// None for a deleted account.
    user: Option<Account>,
    /// The first comment of the thread that it answers.
    pub in_reply_to_id: Option<i64>,
    pub created_at: Option<DateTime<Utc>>,
    path: Option<String>,
    start_line: Option<u32>,
    /// None once it is outdated.
    line: Option<u32>,
    /// The commit to which GitHub has carried its lines.
    commit_id: Option<String>,
}

impl Comment {
    pub fn body(&self) -> &str {
        self.body.as_deref().unwrap_or_default()
    }

    pub fn author(&self) -> &str {
        self.user.as_ref().map_or("", |user| &user.login)
    }

    /// The file and lines on which it stands at a commit, if GitHub says so.
    pub fn place_at(&self, commit: &str) -> Option<(&str, (u32, u32))> {
        let last = self
            .line
            .filter(|_| self.commit_id.as_deref() == Some(commit))?;
        Some((
            self.path.as_deref()?,
            (self.start_line.unwrap_or(last), last),
        ))
    }

    pub(super) fn is_by_a_person(&self) -> bool {
        self.user.as_ref().is_some_and(|user| user.kind == "User")
    }
}

/// On lines of the head that lie in one hunk.
pub struct InlineComment {
    pub path: String,
    pub lines: (u32, u32),
    pub body: String,
}

pub struct ThreadNode {
    id: String,
    resolved: bool,
}

const THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { reviewThreads(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
} } } }";

impl Repository {
    pub async fn reviews(&self, number: i32) -> Result<Vec<Comment>> {
        self.installation
            .all(&self.path(&format!("pulls/{number}/reviews")))
            .await
    }

    pub async fn review_comments(&self, number: i32) -> Result<Vec<Comment>> {
        self.installation
            .all(&self.path(&format!("pulls/{number}/comments")))
            .await
    }

    pub async fn conversation(&self, number: i32) -> Result<Vec<Comment>> {
        self.installation
            .all(&self.path(&format!("issues/{number}/comments")))
            .await
    }

    pub async fn post_review(
        &self,
        number: i32,
        commit: &str,
        body: &str,
        comments: &[InlineComment],
    ) -> Result<()> {
        let inline = |comment: &InlineComment| {
            let (first, last) = comment.lines;
            let mut fields = json!({ "path": comment.path, "body": comment.body, "line": last, "side": "RIGHT" });
            if first < last {
                fields["start_line"] = first.into();
                fields["start_side"] = "RIGHT".into();
            }
            fields
        };
        let comments: Vec<Value> = comments.iter().map(inline).collect();
        let review =
            json!({ "commit_id": commit, "event": "COMMENT", "body": body, "comments": comments });
        self.change(Method::POST, &format!("pulls/{number}/reviews"), &review)
            .await
    }

    pub async fn edit_review_comment(&self, id: i64, body: &str) -> Result<()> {
        self.change(
            Method::PATCH,
            &format!("pulls/comments/{id}"),
            &json!({ "body": body }),
        )
        .await
    }

    /// Posts in a review thread, or else in the conversation.
    pub async fn reply(&self, number: i32, thread: Option<i64>, body: &str) -> Result<()> {
        let path = match thread {
            Some(first) => format!("pulls/{number}/comments/{first}/replies"),
            None => format!("issues/{number}/comments"),
        };
        self.change(Method::POST, &path, &json!({ "body": body }))
            .await
    }

    /// Reacting twice is harmless.
    pub async fn acknowledge(&self, comment: i64, in_thread: bool) -> Result<()> {
        let path = format!(
            "{}/comments/{comment}/reactions",
            if in_thread { "pulls" } else { "issues" }
        );
        self.change(Method::POST, &path, &json!({ "content": "eyes" }))
            .await
    }

    /// The review threads, by the id of their first comment.
    pub async fn thread_nodes(&self, number: i32) -> Result<HashMap<i64, ThreadNode>> {
        let (owner, name) = self.info.owner_and_name();
        let (mut threads, mut after) = (HashMap::new(), Value::Null);
        loop {
            let variables =
                json!({ "owner": owner, "name": name, "number": number, "after": after });
            let data: Value = self.installation.graphql(THREADS, variables).await?;
            let page = &data["repository"]["pullRequest"]["reviewThreads"];
            threads.extend(
                page["nodes"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(|node| {
                        let first: i64 = node["comments"]["nodes"][0]["fullDatabaseId"]
                            .as_str()?
                            .parse()
                            .ok()?;
                        Some((
                            first,
                            ThreadNode {
                                id: node["id"].as_str()?.to_owned(),
                                resolved: node["isResolved"] == true,
                            },
                        ))
                    }),
            );
            if page["pageInfo"]["hasNextPage"] != true {
                return Ok(threads);
            }
            after = page["pageInfo"]["endCursor"].clone();
        }
    }

    /// Needs write access to contents.
    pub async fn set_resolved(&self, thread: &ThreadNode, resolved: bool) -> Result<()> {
        if thread.resolved != resolved {
            let name = if resolved {
                "resolveReviewThread"
            } else {
                "unresolveReviewThread"
            };
            let mutation = format!(
                "mutation($id: ID!) {{ {name}(input: {{threadId: $id}}) {{ thread {{ id }} }} }}"
            );
            self.installation
                .graphql::<IgnoredAny>(&mutation, json!({ "id": thread.id }))
                .await?;
        }
        Ok(())
    }

    pub(super) async fn change(&self, method: Method, path: &str, body: &Value) -> Result<()> {
        self.installation
            .write::<IgnoredAny>(method, &self.path(path), body)
            .await
            .map(drop)
    }
}
