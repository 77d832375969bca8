//! The GraphQL endpoint. It reports failure with status 200.

use serde_json::{Map, Value, json};

use super::commits::create_on_branch;
use super::graphql::{parse, select};
use super::threads::{repository, set_resolved};
use crate::support::github::http::{Access, Answer, Endpoint, Refusal, Request, ok};
use crate::support::github::world::World;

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
            (true, "createCommitOnBranch") => create_on_branch(world, &request.caller, field),
            (_, name) => return unsupported(world, name),
        };
        let value = value.unwrap_or_else(|refusal| {
            let kind = match refusal.status {
                403 => "FORBIDDEN",
                404 => "NOT_FOUND",
                409 => "STALE_DATA",
                423 => "BRANCH_PROTECTION_RULE_VIOLATION",
                _ => "UNPROCESSABLE",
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
