//! Review threads, which only GraphQL can list and resolve.

use serde_json::{Value, json};

use super::graphql::Field;
use crate::support::github::app::Level;
use crate::support::github::auth::Caller;
use crate::support::github::http::Refusal;
use crate::support::github::world::{Comment, World};

fn is_thread(comment: &&Comment) -> bool {
    comment.anchor.is_some() && comment.reply_to.is_none()
}

fn thread_json(world: &World, first: &Comment) -> Value {
    let comments = world
        .comments_on(first.pull)
        .filter(|each| each.reply_to.unwrap_or(each.id) == first.id);
    let comments: Value = comments
        .map(|comment| json!({ "fullDatabaseId": comment.id.to_string() }))
        .collect();
    json!({ "id": format!("PRRT_{}", first.id), "isResolved": first.resolved, "comments": comments })
}

pub fn repository(world: &World, caller: &Caller, field: &Field) -> Result<Value, Refusal> {
    let argument = |name: &str| field.arguments[name].as_str().unwrap_or_default();
    let repo = world
        .repo_named(&format!("{}/{}", argument("owner"), argument("name")))
        .ok_or_else(Refusal::not_found)?;
    world.admit(caller, repo, "pull_requests", Level::Read)?;
    let asked = field
        .selection
        .iter()
        .find(|inner| inner.name == "pullRequest")
        .ok_or_else(Refusal::not_found)?;
    let pull = world
        .pulls_of(repo.id)
        .find(|pull| asked.arguments["number"] == pull.number);
    let threads = world
        .comments_on(pull.ok_or_else(Refusal::not_found)?.id)
        .filter(is_thread);
    Ok(
        json!({ "pullRequest": { "reviewThreads": threads.map(|first| thread_json(world, first)).collect::<Value>() } }),
    )
}

/// Takes write access to contents; write access to pull requests is not enough.
pub fn set_resolved(
    world: &mut World,
    caller: &Caller,
    field: &Field,
    resolved: bool,
) -> Result<Value, Refusal> {
    let id = field.arguments["input"]["threadId"]
        .as_str()
        .and_then(|id| id.strip_prefix("PRRT_")?.parse().ok());
    let first = id
        .and_then(|id| world.comments.get(&id))
        .filter(is_thread)
        .ok_or_else(Refusal::not_found)?;
    world.admit(
        caller,
        &world.repos[&world.pulls[&first.pull].repo],
        "contents",
        Level::Write,
    )?;
    let id = first.id;
    world.comment_mut(id).resolved = resolved;
    Ok(json!({ "thread": thread_json(world, &world.comments[&id]) }))
}
