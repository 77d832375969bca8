//! The App's own commits. GitHub makes and signs them, so a branch that requires signatures takes
//! them.

use base64::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use super::error::found;
use super::repository::escape;
use super::transport::Caller;
use super::{Error, Repository, Result};

const CREATE: &str = "mutation($input: CreateCommitOnBranchInput!) {
  createCommitOnBranch(input: $input) { commit { oid } }
}";

pub struct NewCommit<'a> {
    pub branch: &'a str,
    /// Nothing is committed unless the branch is exactly here.
    pub parent: &'a str,
    pub headline: &'a str,
    pub body: &'a str,
    /// Each path with its whole new content.
    pub files: Vec<(&'a str, &'a [u8])>,
}

pub enum Committed {
    As(String),
    BranchMoved,
    /// With GitHub's reason, such as a rule that protects the branch.
    Refused(String),
}

impl Repository {
    /// After an error, the commit may have been made.
    pub async fn commit(&self, commit: &NewCommit<'_>) -> Result<Committed> {
        let additions: Vec<Value> = commit
            .files
            .iter()
            .map(|(path, bytes)| json!({ "path": path, "contents": BASE64_STANDARD.encode(bytes) }))
            .collect();
        let variables = json!({ "input": {
            "branch": { "repositoryNameWithOwner": self.info.full_name, "branchName": commit.branch },
            "expectedHeadOid": commit.parent,
            "message": { "headline": commit.headline, "body": commit.body },
            "fileChanges": { "additions": additions },
        } });
        match self.installation.graphql::<Value>(CREATE, variables).await {
            Ok(data) => {
                let id = String::deserialize(&data["createCommitOnBranch"]["commit"]["oid"])?;
                Ok(Committed::As(id))
            }
            Err(Error::Status { status: 409, .. }) => Ok(Committed::BranchMoved),
            Err(Error::Status {
                status: 403 | 404 | 413 | 422,
                message,
            }) => Ok(Committed::Refused(message)),
            Err(error) => Err(error),
        }
    }

    /// Looks among the last 100 commits up to a branch or a commit for one with this line in its
    /// message.
    pub async fn commit_with_line(&self, tip: &str, line: &str) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Listed {
            sha: String,
            commit: Details,
        }
        #[derive(Deserialize)]
        struct Details {
            message: String,
        }
        let path = self.path(&format!("commits?sha={}&per_page=100", escape(tip)));
        let commits: Vec<Listed> = found(self.installation.read(&path).await)?.unwrap_or_default();
        let mut marked = commits
            .into_iter()
            .filter(|listed| listed.commit.message.lines().any(|each| each == line));
        Ok(marked.next_back().map(|listed| listed.sha))
    }
}
