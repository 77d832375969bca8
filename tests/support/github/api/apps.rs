//! The App's own endpoints: installations, their tokens, and past deliveries.

use std::collections::BTreeSet;

use axum::Json;
use axum::response::IntoResponse;
use chrono::{TimeDelta, Utc};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::github::app::{App, KEY, Permissions};
use crate::support::github::auth::Caller;
use crate::support::github::http::{
    Access, Answer, Endpoint, Refusal, Request, created, ok, require,
};
use crate::support::github::payloads::{extended, time};
use crate::support::github::webhooks::Delivery;
use crate::support::github::world::{Holder, Installation, World};

pub const ENDPOINTS: &[Endpoint] = &[
    ("GET", "/app", Access::App, |world, _| ok(world.app_json())),
    ("GET", "/app/installations", Access::App, list_installations),
    (
        "GET",
        "/app/installations/{id}",
        Access::App,
        |world, request| ok(world.installation_json(installation(world, request)?)),
    ),
    (
        "POST",
        "/app/installations/{id}/access_tokens",
        Access::App,
        create_token,
    ),
    (
        "GET",
        "/repos/{owner}/{repo}/installation",
        Access::App,
        installation_of_repo,
    ),
    (
        "GET",
        "/installation/repositories",
        Access::Installation,
        list_repositories,
    ),
    ("GET", "/app/hook/deliveries", Access::App, list_deliveries),
    (
        "GET",
        "/app/hook/deliveries/{id}",
        Access::App,
        get_delivery,
    ),
    (
        "POST",
        "/app-manifests/{code}/conversions",
        Access::Anyone,
        convert_manifest,
    ),
];

fn installation<'a>(world: &'a World, request: &Request) -> Result<&'a Installation, Refusal> {
    world
        .installations
        .get(&request.id("id")?)
        .ok_or_else(Refusal::not_found)
}

fn list_installations(world: &mut World, request: &Request) -> Answer {
    request.page(
        world,
        None,
        world
            .installations
            .values()
            .map(|each| world.installation_json(each)),
    )
}

fn installation_of_repo(world: &mut World, request: &Request) -> Answer {
    let repo = world.repo_named(&format!(
        "{}/{}",
        request.params["owner"], request.params["repo"]
    ));
    ok(world.installation_json(
        repo.and_then(|repo| world.installation_of(repo))
            .ok_or_else(Refusal::not_found)?,
    ))
}

fn create_token(world: &mut World, request: &Request) -> Answer {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Narrowing {
        repository_ids: Option<BTreeSet<u64>>,
        permissions: Option<Permissions>,
    }
    let Narrowing {
        repository_ids: only,
        permissions,
    } = request.json()?;
    let installation = installation(world, request)?;
    if installation.suspended_at.is_some() {
        return Err(Refusal::new(403, "This installation has been suspended"));
    }
    let permissions = permissions.unwrap_or_else(|| installation.permissions.clone());
    let granted = permissions
        .0
        .iter()
        .all(|(name, level)| installation.permissions.allow(name, *level));
    require(
        granted,
        "The permissions requested are not granted to this installation",
    )?;
    let covered = |id: &u64| {
        world
            .repos
            .get(id)
            .is_some_and(|repo| installation.covers(repo))
    };
    require(
        only.iter().flatten().all(covered),
        "A repository does not exist or is not accessible",
    )?;
    let token = world.issue_token(Holder::Installation {
        id: installation.id,
        permissions: permissions.clone(),
        only,
    });
    created(
        json!({ "token": token, "expires_at": time(Utc::now() + TimeDelta::hours(1)), "permissions": permissions }),
    )
}

fn list_repositories(world: &mut World, request: &Request) -> Answer {
    let Caller::Token(Holder::Installation { id, only, .. }) = &request.caller else {
        unreachable!()
    };
    let repos = world.repos_of(&world.installations[id]);
    let repos = repos.filter(|repo| only.as_ref().is_none_or(|ids| ids.contains(&repo.id)));
    request.page(
        world,
        Some("repositories"),
        repos.map(|repo| world.repo_json(repo)),
    )
}

fn delivery_json(delivery: &Delivery) -> Value {
    let payload = &delivery.event.payload;
    json!({
        "id": delivery.id, "guid": delivery.event.guid, "delivered_at": time(delivery.at),
        "redelivery": delivery.redelivery, "duration": delivery.took.as_secs_f64(), "status_code": delivery.status,
        "status": if delivery.accepted() { "OK" } else { "Failed" },
        "event": delivery.event.name, "action": payload["action"],
        "installation_id": payload["installation"]["id"], "repository_id": payload["repository"]["id"],
    })
}

/// Newest first. The cursor counts those that are still to come.
fn list_deliveries(world: &mut World, request: &Request) -> Answer {
    let deliveries = &world.mail.deliveries;
    let cursor = request
        .asked("cursor")
        .and_then(|cursor| cursor.strip_prefix("v1_")?.parse().ok());
    let end = cursor.unwrap_or(deliveries.len());
    let start = end.saturating_sub(request.page_size());
    let link = (start > 0).then(|| request.link_next(world, "cursor", format!("v1_{start}")));
    Ok((
        link,
        Json(
            deliveries[start..end]
                .iter()
                .rev()
                .map(delivery_json)
                .collect::<Value>(),
        ),
    )
        .into_response())
}

fn get_delivery(world: &mut World, request: &Request) -> Answer {
    let id = request.id("id")?;
    let delivery = world
        .mail
        .deliveries
        .iter()
        .find(|delivery| delivery.id == id)
        .ok_or_else(Refusal::not_found)?;
    let headers =
        json!({ "X-GitHub-Event": delivery.event.name, "X-GitHub-Delivery": delivery.event.guid });
    ok(extended(
        delivery_json(delivery),
        json!({ "request": { "headers": headers, "payload": delivery.event.payload } }),
    ))
}

/// The fake holds one App, so the new one replaces it.
fn convert_manifest(world: &mut World, request: &Request) -> Answer {
    let (owner, manifest) = world
        .manifests
        .remove(&request.params["code"])
        .ok_or_else(Refusal::not_found)?;
    world.app = App::register(&owner, manifest);
    let App {
        client_secret,
        webhook_secret,
        ..
    } = &world.app;
    let secrets =
        json!({ "pem": KEY.pem, "client_secret": client_secret, "webhook_secret": webhook_secret });
    created(extended(world.app_json(), secrets))
}
