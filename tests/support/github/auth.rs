//! Who is calling, and what they may reach.

use std::time::{Duration, Instant};

use axum::http::HeaderMap;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde_json::Value;

use super::app::{KEY, Level, random_text};
use super::http::Refusal;
use super::world::{Holder, RepoState, Token, World};

#[derive(Clone)]
pub enum Caller {
    Nobody,
    App,
    Token(Holder),
}

/// The token of a `Bearer`, `token` or `Basic` authorisation.
fn credentials(headers: &HeaderMap) -> Option<String> {
    let (scheme, value) = headers
        .get("authorization")?
        .to_str()
        .ok()?
        .split_once(' ')?;
    if !scheme.eq_ignore_ascii_case("basic") {
        return Some(value.to_owned());
    }
    let pair = String::from_utf8(STANDARD.decode(value).ok()?).ok()?;
    Some(
        pair.strip_prefix("x-access-token:")
            .unwrap_or(&pair)
            .to_owned(),
    )
}

impl World {
    pub fn issue_token(&mut self, holder: Holder) -> String {
        let (token, hours) = match holder {
            Holder::User(_) => (format!("ghu_{}", random_text(36)), 8),
            // The long, dotted format, so that nothing may assume a length.
            Holder::Installation { .. } => (
                format!(
                    "ghs_{}_{}.{}-{}",
                    self.app.id,
                    random_text(40),
                    random_text(380),
                    random_text(86)
                ),
                1,
            ),
        };
        self.tokens.insert(
            token.clone(),
            Token {
                holder,
                expires: Instant::now() + Duration::from_hours(hours),
            },
        );
        token
    }

    pub fn account_calling(&self, headers: &HeaderMap) -> Option<String> {
        let Holder::Installation { id, .. } = self.tokens.get(&credentials(headers)?)?.holder
        else {
            return None;
        };
        Some(self.installations.get(&id)?.account.clone())
    }

    pub fn caller(&self, headers: &HeaderMap) -> Result<Caller, Refusal> {
        let Some(credentials) = credentials(headers) else {
            return Ok(Caller::Nobody);
        };
        if credentials.starts_with("eyJ") {
            return self.check_jwt(&credentials).map(|()| Caller::App);
        }
        let bad = || Refusal::new(401, "Bad credentials");
        let token = self
            .tokens
            .get(&credentials)
            .filter(|token| Instant::now() < token.expires)
            .ok_or_else(bad)?;
        if let Holder::Installation { id, .. } = &token.holder
            && self
                .installations
                .get(id)
                .ok_or_else(bad)?
                .suspended_at
                .is_some()
        {
            return Err(Refusal::new(403, "This installation has been suspended"));
        }
        Ok(Caller::Token(token.holder.clone()))
    }

    fn check_jwt(&self, jwt: &str) -> Result<(), Refusal> {
        let mut validation = Validation::new(Algorithm::RS256);
        validation.leeway = 0;
        let decoded = jsonwebtoken::decode::<Value>(
            jwt,
            &DecodingKey::from_rsa_der(&KEY.public_der),
            &validation,
        );
        let claims = decoded
            .map_err(|_| Refusal::new(401, "A JSON web token could not be decoded"))?
            .claims;
        let (now, issuer) = (chrono::Utc::now().timestamp(), &claims["iss"]);
        let issuer_id = issuer.as_u64().or_else(|| issuer.as_str()?.parse().ok());
        if claims["iat"].as_i64().is_none_or(|issued| issued > now) {
            Err(Refusal::new(
                401,
                "'Issued at' claim ('iat') must be an Integer in the past",
            ))
        } else if claims["exp"]
            .as_i64()
            .is_none_or(|expires| expires > now + 600)
        {
            Err(Refusal::new(
                401,
                "'Expiration time' claim ('exp') is too far in the future",
            ))
        } else if issuer_id == Some(self.app.id) || *issuer == self.app.client_id {
            Ok(())
        } else {
            Err(Refusal::new(404, "Integration not found"))
        }
    }

    /// 404 for a repository that the caller cannot see, 403 for one where they lack the permission.
    pub fn admit(
        &self,
        caller: &Caller,
        repo: &RepoState,
        permission: &str,
        level: Level,
    ) -> Result<(), Refusal> {
        let granted = match caller {
            Caller::Nobody => None,
            Caller::App => return Err(Refusal::new(401, "Bad credentials")),
            Caller::Token(Holder::Installation {
                id,
                permissions,
                only,
            }) => {
                let reaches = self.installations[id].covers(repo)
                    && only.as_ref().is_none_or(|ids| ids.contains(&repo.id));
                reaches.then(|| permissions.allow(permission, level))
            }
            // A user's token reaches what both the user and the App can. The fake lets it only read.
            Caller::Token(Holder::User(login)) => repo
                .role_of(login)
                .and(self.installation_of(repo))
                .map(|installation| {
                    level == Level::Read && installation.permissions.allow(permission, level)
                }),
        };
        match granted {
            Some(true) => Ok(()),
            _ if !repo.private && level == Level::Read => Ok(()),
            None if repo.private => Err(Refusal::not_found()),
            _ => Err(Refusal::forbidden()),
        }
    }
}
