//! The pages that a browser passes through: signing in, registering an App from a manifest, installing it.

use axum::Json;
use axum::response::{IntoResponse, Redirect};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use maud::{DOCTYPE, Markup, html};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::app::{Manifest, random_text};
use super::http::{Access, Answer, Endpoint, Refusal, Request, require};
use super::world::{ADMIN, Holder, OAuthCode, World};

pub const ENDPOINTS: &[Endpoint] = &[
    ("GET", "/login/oauth/authorize", Access::Page, authorize),
    ("POST", "/login/oauth/authorize", Access::Page, authorize),
    (
        "POST",
        "/login/oauth/access_token",
        Access::Page,
        exchange_code,
    ),
    ("POST", "/settings/apps/new", Access::Page, register),
    (
        "POST",
        "/organizations/{account}/settings/apps/new",
        Access::Page,
        register,
    ),
    (
        "GET",
        "/github-apps/{slug}/installations/new",
        Access::Page,
        install,
    ),
    (
        "POST",
        "/github-apps/{slug}/installations/new",
        Access::Page,
        install,
    ),
    (
        "GET",
        "/{owner}/{repo}/pull/{number}",
        Access::Page,
        pull_request,
    ),
];

fn page(title: &str, content: Markup) -> Answer {
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head { meta charset="utf-8"; title { (title) } }
            body style="font-family: sans-serif; max-width: 60rem; margin: 2rem auto" {
                main { p { "A fake GitHub" } h1 { (title) } (content) }
            }
        }
    };
    Ok(markup.into_response())
}

fn redirect(url: &str, code: (&str, &str), request: &Request) -> Answer {
    let state = request.asked("state").map(|state| ("state", state));
    let url = url::Url::parse_with_params(url, [code].into_iter().chain(state))
        .map_err(|_| Refusal::not_found())?;
    Ok(Redirect::to(url.as_str()).into_response())
}

fn authorize(world: &mut World, request: &Request) -> Answer {
    if request.asked("client_id") != Some(&world.app.client_id) {
        return Err(Refusal::not_found());
    }
    let callbacks = &world.app.manifest.callback_urls;
    let callback = callbacks.iter().find(|url| {
        request
            .asked("redirect_uri")
            .is_none_or(|asked| asked == *url)
    });
    let callback = callback.ok_or_else(|| {
        Refusal::invalid("The redirect_uri is not associated with this application")
    })?;
    let challenge = request.asked("code_challenge").map(str::to_owned);
    require(
        challenge.is_none() || request.asked("code_challenge_method") == Some("S256"),
        "Only S256 is supported",
    )?;
    let Some(login) = request.form().remove("login").or(world.visitor.clone()) else {
        let form = html! { form method="post" { label { "Username" input name="login" required; } button { "Sign in" } } };
        return page("Sign in to GitHub", form);
    };
    let (code, redirect_uri) = (random_text(20), callback.clone());
    let answer = redirect(&redirect_uri, ("code", &code), request);
    world.oauth_codes.insert(
        code,
        OAuthCode {
            login,
            redirect_uri,
            challenge,
        },
    );
    answer
}

/// Reports failure with status 200, and answers as a form unless JSON is asked for.
fn exchange_code(world: &mut World, request: &Request) -> Answer {
    let mut fields = request.json().unwrap_or_else(|_| request.form());
    fields.extend(request.query.clone());
    let field = |name: &str| fields.get(name).map(String::as_str);
    let proof =
        field("code_verifier").map(|verifier| URL_SAFE_NO_PAD.encode(Sha256::digest(verifier)));
    let known_client = field("client_id") == Some(&world.app.client_id)
        && field("client_secret") == Some(&world.app.client_secret);
    let body: Value = match world.oauth_codes.remove(field("code").unwrap_or_default()) {
        _ if !known_client => json!({ "error": "incorrect_client_credentials" }),
        Some(code) if field("redirect_uri").is_some_and(|uri| uri != code.redirect_uri) => {
            json!({ "error": "redirect_uri_mismatch" })
        }
        Some(code) if code.challenge == proof => json!({
            "access_token": world.issue_token(Holder::User(code.login)), "expires_in": 28_800,
            "token_type": "bearer", "scope": "",
        }),
        _ => json!({ "error": "bad_verification_code" }),
    };
    Ok(match request.accepts("application/json") {
        true => Json(body).into_response(),
        false => serde_urlencoded::to_string(body).unwrap().into_response(),
    })
}

/// Shows the manifest, and takes it again once the button has been pressed.
fn register(world: &mut World, request: &Request) -> Answer {
    let form = request.form();
    let text = form
        .get("manifest")
        .ok_or_else(|| Refusal::invalid("The manifest is missing"))?;
    let mut manifest: Manifest =
        serde_json::from_str(text).map_err(|error| Refusal::invalid(error.to_string()))?;
    let Some(name) = form.get("name") else {
        let form = html! {
            form method="post" {
                input type="hidden" name="manifest" value=(text);
                label { "GitHub App name" input name="name" value=(manifest.name) required; }
                button { "Create GitHub App" }
            }
        };
        return page("Register new GitHub App", form);
    };
    manifest.name.clone_from(name);
    if let Some(mistake) = manifest.mistake() {
        return Err(Refusal::invalid(mistake));
    }
    let (code, owner) = (random_text(40), request.params.get("account"));
    let answer = redirect(&manifest.redirect_url, ("code", &code), request);
    world.organisations.extend(owner.cloned());
    world.manifests.insert(
        code,
        (owner.map_or(ADMIN, String::as_str).to_owned(), manifest),
    );
    answer
}

fn install(world: &mut World, request: &Request) -> Answer {
    if request.params["slug"] != world.app.slug {
        return Err(Refusal::not_found());
    }
    let Some(account) = request.form().remove("account") else {
        let form = html! {
            form method="post" {
                label { "Account" input name="account" value=(world.app.owner) required; }
                button { "Install" }
            }
        };
        return page(&format!("Install {}", world.app.manifest.name), form);
    };
    let id = world.install(&account);
    match &world.app.manifest.setup_url {
        Some(url) => redirect(
            &format!("{url}?setup_action=install"),
            ("installation_id", &id.to_string()),
            request,
        ),
        None => page("Installed", html! {}),
    }
}

/// Where the dashboard's links to a thread lead.
fn pull_request(world: &mut World, request: &Request) -> Answer {
    let repo = world.repo_named(&format!(
        "{}/{}",
        request.params["owner"], request.params["repo"]
    ));
    let number = request.id("number")?;
    let pull = repo.and_then(|repo| world.pulls_of(repo.id).find(|pull| pull.number == number));
    let pull = pull.ok_or_else(Refusal::not_found)?;
    let comments = html! {
        @for comment in world.comments_on(pull.id) {
            h2 id={ "discussion_r" (comment.id) } {
                (comment.author)
                @if let Some(anchor) = &comment.anchor { " on " (anchor.path) ":" (anchor.original_lines.1) }
            }
            pre style="white-space: pre-wrap" { (comment.body) }
        }
    };
    page(&format!("{} #{number}", pull.title), comments)
}
