//! Review threads, which only GraphQL can list and resolve. It reports failure with status 200.

use serde_json::{Map, Value, json};

use super::graphql::{Field, parse, select};
use crate::support::github::app::Level;
use crate::support::github::auth::Caller;
use crate::support::github::http::{Access, Answer, Endpoint, Refusal, Request, ok};
use crate::support::github::world::{Comment, World};

pub const ENDPOINTS: &[Endpoint] = &[("POST", "/graphql", Access::Installation, execute)];

fn execute(world: &mut World, request: &Request) -> Answer {
    let body: Value = serde_json::from_slice(&request.body)
        .map_err(|_| Refusal::new(400, "Problems parsing JSON"))?;
    let document = body["query"].as_str().unwrap_or_default();
    let Some((mutation, fields)) = parse(document, &body["variables"]) else {
        return unsupported(world, document);
    };
    let (mut data, mut errors) = (Map::new(), Vec::new());
    for field in &fields {
        let value = match (mutation, field.name.as_str()) {
            (false, "repository") => repository(world, &request.caller, field),
            (true, "resolveReviewThread") => set_resolved(world, &request.caller, field, true),
            (true, "unresolveReviewThread") => set_resolved(world, &request.caller, field, false),
            (_, name) => return unsupported(world, name),
        };
        let value = value.unwrap_or_else(|refusal| {
            let kind = if refusal.status == 403 {
                "FORBIDDEN"
            } else {
                "NOT_FOUND"
            };
            errors.push(json!({ "type": kind, "path": [field.name], "message": refusal.message }));
            Value::Null
        });
        match select(&value, field) {
            Ok(selected) => data.insert(field.name.clone(), selected),
            Err(problem) => return unsupported(world, &problem),
        };
    }
    ok(if errors.is_empty() {
        json!({ "data": data })
    } else {
        json!({ "data": data, "errors": errors })
    })
}

fn unsupported(world: &mut World, problem: &str) -> Answer {
    world.unknown.push(format!("GraphQL: {problem}"));
    ok(json!({ "errors": [{ "message": problem }] }))
}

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

fn repository(world: &World, caller: &Caller, field: &Field) -> Result<Value, Refusal> {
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
fn set_resolved(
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
