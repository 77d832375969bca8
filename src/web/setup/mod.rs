//! `/setup`: registers the App through GitHub's manifest flow, for whoever can read the server's
//! log, once.

mod pages;
mod vault;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Form, Router};
use axum_extra::extract::CookieJar;
use maud::Markup;
use serde::Deserialize;
pub use vault::Vault;

use super::cookies::SETUP;
use super::links;
use super::problem::{Problem, Result};
use super::secret::Secret;
use super::sign_in::{self, Callback};
use crate::bot::Bot;
use crate::github::{Addresses, Manifest};

const REGISTERED: &str = "/setup/callback";
/// How soon a replica notices that another has registered the App.
const POLL: Duration = Duration::from_secs(2);
const LONGEST_NAME: usize = 34;

#[derive(Deserialize)]
struct Link {
    token: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Choices {
    token: String,
    organisation: String,
    name: String,
    write: bool,
    public: bool,
}

impl Choices {
    /// The first step's page with these choices filled in.
    fn link(&self) -> String {
        let fields = [
            ("organisation", self.organisation.as_str()),
            ("name", &self.name),
            ("write", if self.write { "true" } else { "" }),
            ("public", if self.public { "true" } else { "" }),
        ];
        let mut link = "/setup".to_owned();
        for (name, value) in fields.into_iter().filter(|(_, value)| !value.is_empty()) {
            link = links::with(&link, name, Some(value));
        }
        link
    }
}

pub fn routes() -> Router<Arc<Bot>> {
    Router::new()
        .route("/setup", get(ask).post(confirm))
        .route(REGISTERED, get(finish))
}

/// For a server whose environment names no App: takes the one in the database, or offers to
/// register one.
pub async fn adopt_or_offer(bot: &Arc<Bot>) -> anyhow::Result<()> {
    let mut vault = Vault::of(&bot.config)?;
    if let Some(credentials) = vault.load(&bot.store).await? {
        // This is what moves them to a new key.
        bot.store
            .reseal_credentials(&vault.seal(&credentials)?)
            .await?;
        return bot.set_app(credentials);
    }
    vault.prepare()?;
    log_link(bot).await?;
    let bot = bot.clone();
    tokio::spawn(bot.shutdown.clone().run_until_cancelled_owned(async move {
        while bot.app().is_none() {
            let stored = vault.load(&bot.store).await;
            if let Err(error) = stored
                .and_then(|stored| stored.map_or(Ok(()), |credentials| bot.set_app(credentials)))
            {
                tracing::error!(
                    error = format!("{error:#}"),
                    "cannot tell whether the App has been registered"
                );
            }
            tokio::time::sleep(POLL).await;
        }
    }));
    Ok(())
}

async fn log_link(bot: &Bot) -> sqlx::Result<()> {
    let token = Secret::random();
    bot.store.add_setup_secret(&token.digest("link")).await?;
    let link = bot.config.link(&format!("/setup?token={}", token.expose()));
    tracing::warn!(
        "no GitHub App is configured; open {link} to register one (the link works once)"
    );
    Ok(())
}

/// The secret of a browser that came by the link.
async fn admitted(bot: &Bot, jar: &CookieJar) -> Result<Option<Secret>> {
    if bot.app().is_some() {
        return Err(closed());
    }
    let Some(secret) = SETUP.read(&bot.config, jar).map(Secret::from) else {
        return Ok(None);
    };
    Ok(bot
        .store
        .has_setup_secret(&secret.digest("browser"))
        .await?
        .then_some(secret))
}

fn closed() -> Problem {
    Problem::new(
        StatusCode::NOT_FOUND,
        "Set-up is closed: this server has its GitHub App.",
    )
}

fn uninvited() -> Problem {
    Problem::forbidden(
        "To set firstapply up, open the newest link in the server's log. Each works once, within a day.",
    )
}

async fn ask(
    State(bot): State<Arc<Bot>>,
    jar: CookieJar,
    Query(link): Query<Link>,
    Query(choices): Query<Choices>,
) -> Result<Response> {
    if let Some(secret) = admitted(&bot, &jar).await? {
        return Ok(pages::ask(
            &bot.config,
            &Choices {
                token: secret.proof("form"),
                ..choices
            },
            None,
        )
        .into_response());
    }
    let (token, secret) = (
        Secret::from(link.token.ok_or_else(uninvited)?.as_str()),
        Secret::random(),
    );
    if !bot
        .store
        .exchange_setup_secret(&token.digest("link"), &secret.digest("browser"))
        .await?
    {
        return Err(uninvited());
    }
    // A chat's link preview or the wrong browser may have spent it.
    log_link(&bot).await?;
    Ok((
        jar.add(SETUP.holding(&bot.config, secret.expose())),
        Redirect::to("/setup"),
    )
        .into_response())
}

async fn confirm(
    State(bot): State<Arc<Bot>>,
    jar: CookieJar,
    Form(choices): Form<Choices>,
) -> Result<Markup> {
    let secret = admitted(&bot, &jar)
        .await?
        .filter(|secret| secret.is_proved("form", &choices.token))
        .ok_or_else(uninvited)?;
    let organisation =
        Some(choices.organisation.trim().trim_start_matches('@')).filter(|name| !name.is_empty());
    if organisation.is_some_and(|name| {
        !name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    }) {
        let mistake =
            "Give the organisation as it stands in its address on GitHub, such as `acme-corp`.";
        return Ok(pages::ask(&bot.config, &choices, Some(mistake)));
    }
    if choices.public && !bot.config.accounts.is_chosen() {
        let mistake = "Set `FIRSTAPPLY_ALLOWED_ACCOUNTS` first: anyone can install a public App.";
        return Ok(pages::ask(&bot.config, &choices, Some(mistake)));
    }

    let mut manifest = Manifest::bundled();
    manifest.public = choices.public;
    // An App's name must be unique on all of GitHub.
    let name = match choices.name.trim() {
        "" => format!(
            "{}-{}",
            manifest.name,
            organisation.unwrap_or(&secret.proof("name")[..6])
        ),
        name => name.to_owned(),
    };
    manifest.name = name.chars().take(LONGEST_NAME).collect();
    if choices.write {
        manifest
            .default_permissions
            .insert("contents".into(), "write".into());
    }
    let addresses = Addresses {
        home: bot.config.link("/"),
        webhook: bot.config.link("/webhook"),
        registered: bot.config.link(REGISTERED),
        installed: bot.config.link("/login"),
        signed_in: bot.config.link(sign_in::CALLBACK),
    };
    let action = bot
        .config
        .github
        .registration_url(organisation, &secret.proof("state"));
    Ok(pages::confirm(
        &manifest,
        &addresses,
        organisation,
        &action,
        &choices.link(),
    ))
}

async fn finish(
    State(bot): State<Arc<Bot>>,
    jar: CookieJar,
    Query(back): Query<Callback>,
) -> Result<(CookieJar, Markup)> {
    admitted(&bot, &jar)
        .await?
        .filter(|secret| secret.is_proved("state", &back.state))
        .ok_or_else(uninvited)?;
    let vault = Vault::of(&bot.config)?;
    let (credentials, registration) = bot.config.github.finish_registration(&back.code).await?;
    if !bot
        .store
        .keep_credentials(&vault.seal(&credentials)?)
        .await?
    {
        return Err(closed());
    }
    tracing::info!(app = credentials.app_id, "the GitHub App is registered");
    bot.set_app(credentials)?;
    Ok((
        jar.remove(SETUP.holding(&bot.config, "")),
        pages::install(&registration),
    ))
}
