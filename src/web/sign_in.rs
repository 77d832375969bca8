//! Signing in with GitHub, and out.

use std::sync::Arc;

use axum::Form;
use axum::extract::{Query, State};
use axum::http::header::ORIGIN;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use maud::{Markup, html};
use secrecy::ExposeSecret;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::cookies::{SESSION, SIGN_IN};
use super::links;
use super::problem::{Problem, Result};
use super::secret::Secret;
use super::view::layout;
use super::viewer::{Credential, ask_github};
use crate::bot::Bot;
use crate::github::{App, SignIn};

pub const CALLBACK: &str = "/auth/callback";
/// What fits in a cookie beside the secret.
pub const LONGEST_NEXT: usize = 2000;

#[derive(Deserialize)]
pub struct Destination {
    next: Option<String>,
    /// A form was sent after its session had ended.
    #[serde(default)]
    unsaved: bool,
}

/// What GitHub sends a browser back with.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Callback {
    pub code: String,
    pub state: String,
}

#[derive(Deserialize)]
pub struct SignOut {
    #[serde(default)]
    token: String,
}

pub async fn welcome(Query(Destination { next, unsaved }): Query<Destination>) -> Markup {
    let body = html! {
        @if unsaved {
            p.notice role="alert" { "Your session had ended, so nothing was saved. Sign in, and send the form again." }
        }
        p.soft {
            "firstapply reviews pull requests for the faults that make the first apply fail or destroy something."
        }
        p { a.button.primary href=(links::with_next("/login", next.as_deref())) { "Sign in with GitHub" } }
        p.soft { "You will see only the repositories that you can read on GitHub." }
    };
    layout::message("See where your Terraform will break", body)
}

pub async fn start(
    State(bot): State<Arc<Bot>>,
    jar: CookieJar,
    Query(to): Query<Destination>,
) -> Result<(CookieJar, Redirect)> {
    let app = bot.app().ok_or_else(Problem::not_set_up)?;
    let attempt = Secret::random();
    let url = client(&bot, &app)?.url(
        &attempt.proof("state"),
        &BASE64.encode(Sha256::digest(attempt.proof("verifier"))),
    );
    let next = BASE64.encode(
        to.next
            .filter(|next| next.len() <= LONGEST_NEXT)
            .unwrap_or_default(),
    );
    Ok((
        jar.add(SIGN_IN.holding(&bot.config, &format!("{}.{next}", attempt.expose()))),
        Redirect::to(&url),
    ))
}

pub async fn finish(
    State(bot): State<Arc<Bot>>,
    jar: CookieJar,
    Query(back): Query<Callback>,
) -> Result<(CookieJar, Redirect)> {
    let app = bot.app().ok_or_else(Problem::not_set_up)?;
    let (attempt, next) = SIGN_IN
        .read(&bot.config, &jar)
        .and_then(|cookie| cookie.split_once('.'))
        .map(|(attempt, next)| (Secret::from(attempt), own_path(next)))
        .filter(|(attempt, _)| attempt.is_proved("state", &back.state))
        .ok_or_else(|| {
            Problem::forbidden(
                "This sign-in was not started in this browser, or took too long. Start again.",
            )
        })?;
    if back.code.is_empty() {
        return Err(Problem::forbidden(
            "You did not let firstapply sign you in, so it cannot tell what you may see.",
        ));
    }
    let token = client(&bot, &app)?
        .token(&back.code, &attempt.proof("verifier"))
        .await?;
    let access = ask_github(&bot, &token)
        .await?
        .ok_or_else(|| Problem::forbidden("GitHub refused this sign-in."))?;

    let secret = Secret::random();
    let (digest, sealed) = (
        Credential::Cookie(secret.clone()).digest(),
        secret.seal(token.expose_secret()),
    );
    bot.store
        .start_session(&digest, Some(&sealed), &access, SESSION.lifetime)
        .await?;
    let jar = jar
        .remove(SIGN_IN.holding(&bot.config, ""))
        .add(SESSION.holding(&bot.config, secret.expose()));
    Ok((
        jar,
        Redirect::to(&bot.config.link(next.as_deref().unwrap_or("/"))),
    ))
}

/// It asks GitHub nothing, so it works while GitHub is down.
pub async fn sign_out(
    State(bot): State<Arc<Bot>>,
    jar: CookieJar,
    headers: HeaderMap,
    Form(form): Form<SignOut>,
) -> Result<Response> {
    let credential = Credential::of_cookie(&bot, &jar).ok_or_else(Problem::signed_out)?;
    // A tab from an earlier session has that session's token. The browser then vouches that the
    // form is ours.
    let own_origin = bot.config.public_url.origin().ascii_serialization();
    let is_ours = headers
        .get(ORIGIN)
        .is_some_and(|origin| *origin == own_origin);
    if !is_ours && credential.check_form(&form.token).is_err() {
        let confirm = html! {
            p { "That form was not from your present session, so you are still signed in." }
            form method="post" action="/logout" {
                input type="hidden" name="token" value=(credential.form_token());
                button.primary { "Sign out" }
            }
        };
        return Ok((StatusCode::FORBIDDEN, layout::message("Sign out?", confirm)).into_response());
    }
    bot.store.end_session(&credential.digest()).await?;
    let jar = jar.remove(SESSION.holding(&bot.config, ""));
    Ok((jar, Redirect::to("/welcome")).into_response())
}

fn client<'a>(bot: &Bot, app: &'a App) -> Result<SignIn<'a>> {
    let message = "Signing in needs `GITHUB_CLIENT_ID` and `GITHUB_CLIENT_SECRET`, and the server was started without them.";
    app.sign_in(bot.config.link(CALLBACK))
        .ok_or_else(|| Problem::new(StatusCode::SERVICE_UNAVAILABLE, message))
}

fn own_path(encoded: &str) -> Option<String> {
    let path = String::from_utf8(BASE64.decode(encoded).ok()?).ok()?;
    (path.starts_with('/') && path.bytes().all(|byte| byte.is_ascii_graphic())).then_some(path)
}
