//! Who is asking, and which repositories they may see. No page or export reads a finding without a
//! [`Viewer`].

use std::sync::Arc;
use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum_extra::extract::CookieJar;
use secrecy::SecretString;

use super::problem::{Problem, Result};
use super::secret::Secret;
use super::{cookies, links};
use crate::bot::Bot;
use crate::github::Access;
use crate::store::dashboard::{Repository, Session};

/// After this long, GitHub is asked again in the background.
const FRESH: Duration = Duration::from_mins(1);
/// After this long, nothing is shown until GitHub has answered.
const TRUSTED: Duration = Duration::from_mins(3);
const BEARER_LIFETIME: Duration = Duration::from_hours(1);

pub struct Viewer {
    pub access: Access,
    /// By name.
    pub repositories: Vec<Repository>,
    pub credential: Credential,
}

#[derive(Clone)]
pub enum Credential {
    Cookie(Secret),
    Bearer(Secret),
}

impl Credential {
    pub fn digest(&self) -> Vec<u8> {
        match self {
            Self::Cookie(secret) => secret.digest("session"),
            Self::Bearer(secret) => secret.digest("bearer"),
        }
    }

    fn secret(&self) -> &Secret {
        let (Self::Cookie(secret) | Self::Bearer(secret)) = self;
        secret
    }

    fn github_token(&self, session: &Session) -> Option<SecretString> {
        match self {
            Self::Cookie(secret) => secret.open(session.sealed_token.as_ref()?),
            Self::Bearer(token) => Some(token.expose().into()),
        }
    }

    pub fn of_cookie(bot: &Bot, jar: &CookieJar) -> Option<Self> {
        cookies::SESSION
            .read(&bot.config, jar)
            .map(|value| Self::Cookie(value.into()))
    }

    fn of_request(bot: &Bot, request: &Parts) -> Option<Self> {
        let header = request
            .headers
            .get(AUTHORIZATION)
            .filter(|_| links::is_api(&request.uri));
        match header.and_then(|header| header.to_str().ok()?.split_once(' ')) {
            Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => {
                Some(Self::Bearer(token.trim().into()))
            }
            _ => Self::of_cookie(bot, &CookieJar::from_headers(&request.headers)),
        }
    }

    /// Every form holds it, and no other site can know it.
    pub fn form_token(&self) -> String {
        self.secret().proof("form")
    }

    pub fn check_form(&self, token: &str) -> Result<()> {
        let refusal = || {
            Problem::forbidden(
                "Nothing was saved: this form is from an earlier session. Go back, reload the page and try again.",
            )
        };
        self.secret()
            .is_proved("form", token)
            .then_some(())
            .ok_or_else(refusal)
    }
}

impl Viewer {
    pub fn repository_ids(&self) -> Vec<i64> {
        self.repositories
            .iter()
            .map(|repository| repository.id)
            .collect()
    }

    pub fn repository(&self, id: i64) -> Result<&Repository> {
        self.repositories
            .iter()
            .find(|repository| repository.id == id)
            .ok_or_else(Problem::not_found)
    }

    pub fn repository_named(&self, name: &str) -> Option<&Repository> {
        self.repositories
            .iter()
            .find(|repository| repository.name.eq_ignore_ascii_case(name))
    }

    pub async fn of(bot: &Arc<Bot>, credential: Credential) -> Result<Self> {
        let access = match (bot.store.session(&credential.digest()).await?, &credential) {
            (Some(session), _) => current_access(bot, &credential, session).await?,
            (None, Credential::Cookie(_)) => return Err(Problem::signed_out()),
            (None, Credential::Bearer(token)) => {
                let access = ask_github(bot, &token.expose().into())
                    .await?
                    .ok_or_else(Problem::signed_out)?;
                bot.store
                    .start_session(&credential.digest(), None, &access, BEARER_LIFETIME)
                    .await?;
                access
            }
        };
        Ok(Self {
            repositories: bot.store.repositories_among(&access.readable).await?,
            access,
            credential,
        })
    }
}

impl FromRequestParts<Arc<Bot>> for Viewer {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, bot: &Arc<Bot>) -> Result<Self> {
        bot.app().ok_or_else(Problem::not_set_up)?;
        Self::of(
            bot,
            Credential::of_request(bot, request).ok_or_else(Problem::signed_out)?,
        )
        .await
    }
}

async fn current_access(
    bot: &Arc<Bot>,
    credential: &Credential,
    session: Session,
) -> Result<Access> {
    let token = credential
        .github_token(&session)
        .ok_or_else(Problem::signed_out)?;
    let renewal = renew(bot.clone(), credential.digest(), token);
    if session.age >= TRUSTED {
        return renewal.await?.ok_or_else(Problem::signed_out);
    }
    if session.incomplete {
        // Should GitHub not answer, what it said before still holds.
        return renewal
            .await
            .unwrap_or(Some(session.access))
            .ok_or_else(Problem::signed_out);
    }
    if session.age >= FRESH
        && bot
            .store
            .claim_session_check(&credential.digest(), FRESH)
            .await?
    {
        tokio::spawn(renewal);
    }
    Ok(session.access)
}

/// Ends the session if GitHub no longer takes its token.
async fn renew(bot: Arc<Bot>, digest: Vec<u8>, token: SecretString) -> Result<Option<Access>> {
    let access = ask_github(&bot, &token).await?;
    match &access {
        Some(access) => bot.store.renew_session(&digest, access).await?,
        None => bot.store.end_session(&digest).await?,
    }
    Ok(access)
}

pub async fn ask_github(bot: &Bot, token: &SecretString) -> Result<Option<Access>> {
    Ok(bot
        .app()
        .ok_or_else(Problem::not_set_up)?
        .access_of(token)
        .await?)
}
