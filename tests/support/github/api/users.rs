//! What a signed-in person's token can ask.

use serde_json::json;

use crate::support::github::auth::Caller;
use crate::support::github::http::{Access, Answer, Endpoint, Refusal, Request, ok};
use crate::support::github::payloads::extended;
use crate::support::github::world::{Holder, World};

pub const ENDPOINTS: &[Endpoint] = &[
    ("GET", "/user", Access::User, |world, request| {
        ok(world.account_json(login(request)))
    }),
    (
        "GET",
        "/user/installations",
        Access::User,
        list_installations,
    ),
    (
        "GET",
        "/user/installations/{id}/repositories",
        Access::User,
        list_repositories,
    ),
];

fn login(request: &Request) -> &str {
    let Caller::Token(Holder::User(login)) = &request.caller else {
        unreachable!()
    };
    login
}

/// One repository within their reach is enough for an installation to be listed.
fn list_installations(world: &mut World, request: &Request) -> Answer {
    let installations = world.installations.values();
    let reached = installations.filter(|each| {
        world
            .repos_of(each)
            .any(|repo| repo.role_of(login(request)).is_some())
    });
    request.page(
        world,
        Some("installations"),
        reached.map(|each| world.installation_json(each)),
    )
}

fn list_repositories(world: &mut World, request: &Request) -> Answer {
    let installation = world
        .installations
        .get(&request.id("id")?)
        .ok_or_else(Refusal::not_found)?;
    if installation.suspended_at.is_some() {
        return Err(Refusal::new(403, "This installation has been suspended"));
    }
    let repos = world.repos_of(installation).filter_map(|repo| {
        let role = repo.role_of(login(request))?;
        let push = ["write", "maintain", "admin"].contains(&role);
        let permissions = json!({ "admin": role == "admin", "push": push, "pull": true });
        Some(extended(
            world.repo_json(repo),
            json!({ "permissions": permissions }),
        ))
    });
    request.page(world, Some("repositories"), repos)
}
