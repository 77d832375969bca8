//! `createCommitOnBranch`: the commit that GitHub makes and signs for the App.

use std::collections::BTreeSet;

use base64::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use super::graphql::Field;
use crate::support::github::app::Level;
use crate::support::github::auth::Caller;
use crate::support::github::git::Change;
use crate::support::github::http::{Refusal, require};
use crate::support::github::world::World;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Input {
    branch: Branch,
    expected_head_oid: String,
    message: Message,
    file_changes: FileChanges,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Branch {
    repository_name_with_owner: String,
    branch_name: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Message {
    headline: String,
    #[serde(default)]
    body: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FileChanges {
    additions: Vec<Addition>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Addition {
    path: String,
    contents: String,
}

pub fn create_on_branch(
    world: &mut World,
    caller: &Caller,
    field: &Field,
) -> Result<Value, Refusal> {
    let input = Input::deserialize(&field.arguments["input"])
        .map_err(|error| Refusal::invalid(error.to_string()))?;
    let repo = world
        .repo_named(&input.branch.repository_name_with_owner)
        .ok_or_else(Refusal::not_found)?;
    world.admit(caller, repo, "contents", Level::Write)?;
    let (branch, expected) = (&input.branch.branch_name, &input.expected_head_oid);
    if repo.branches.get(branch).ok_or_else(Refusal::not_found)? != expected {
        let message = format!(
            "Expected branch to point to \"{expected}\" but it did not.  Pull and try again."
        );
        return Err(Refusal::new(409, message));
    }
    if repo.protected_branches.contains(branch) {
        let message = "protected branch check failed: Changes must be made through a pull request.";
        return Err(Refusal::new(423, message));
    }

    let changes = changes(&input.file_changes.additions)?;
    let message = format!("{}\n\n{}", input.message.headline, input.message.body);
    let reference = format!("refs/heads/{branch}");
    let (id, commit) = (
        repo.id,
        repo.git.commit(&reference, &[expected], &message, &changes),
    );
    world.signed_commits.insert(commit.clone());
    world.notice_push(id);
    Ok(json!({ "commit": { "oid": commit } }))
}

/// An addition always writes a plain file, also over a link.
fn changes(additions: &[Addition]) -> Result<Vec<Change>, Refusal> {
    let (mut paths, mut changes) = (BTreeSet::new(), Vec::new());
    for Addition { path, contents } in additions {
        require(paths.insert(path), "A path was requested more than once")?;
        require(!path.starts_with('/'), "A path must not start with a slash")?;
        let bytes = BASE64_STANDARD
            .decode(contents)
            .map_err(|_| Refusal::invalid("Invalid Base64"))?;
        changes.push(Change::write(path, bytes));
    }
    Ok(changes)
}
