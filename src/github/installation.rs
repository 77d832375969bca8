//! An installation: its token and its rate limit.

use std::sync::{Arc, Mutex};

use chrono::{DateTime, TimeDelta, Utc};
use http::Method;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::signer::Signer;
use super::transport::{Answer, Call, Caller};
use super::{Error, Host, Result};

/// A token is handed to git and to the module fetcher, so it must outlast a review.
const TOKEN_MARGIN: TimeDelta = TimeDelta::minutes(15);

pub struct Installation {
    pub id: i64,
    signer: Arc<Signer>,
    token: tokio::sync::Mutex<Option<Token>>,
    resume_at: Mutex<DateTime<Utc>>,
}

#[derive(Clone)]
pub struct Token {
    pub secret: SecretString,
    /// Whether it may push commits and resolve threads.
    pub writes_contents: bool,
    expires_at: DateTime<Utc>,
}

#[derive(Deserialize)]
pub struct Permissions {
    contents: Option<String>,
}

impl Permissions {
    pub fn writes_contents(&self) -> bool {
        self.contents.as_deref() == Some("write")
    }
}

impl Installation {
    pub(super) fn new(id: i64, signer: Arc<Signer>) -> Self {
        Self {
            id,
            signer,
            token: tokio::sync::Mutex::default(),
            resume_at: Mutex::default(),
        }
    }

    pub async fn token(&self) -> Result<Token> {
        #[derive(Deserialize)]
        struct Minted {
            token: String,
            expires_at: DateTime<Utc>,
            permissions: Permissions,
        }
        let mut cached = self.token.lock().await;
        if let Some(token) = cached
            .as_ref()
            .filter(|token| token.expires_at - Utc::now() > TOKEN_MARGIN)
        {
            return Ok(token.clone());
        }
        let path = format!("/app/installations/{}/access_tokens", self.id);
        let minted: Minted = self.signer.write(Method::POST, &path, &json!({})).await?;
        let writes_contents = minted.permissions.writes_contents();
        Ok(cached
            .insert(Token {
                secret: minted.token.into(),
                writes_contents,
                expires_at: minted.expires_at,
            })
            .clone())
    }

    /// Drops a token from before the permission changed.
    pub async fn expect_write_access(&self, granted: bool) {
        self.token
            .lock()
            .await
            .take_if(|token| token.writes_contents != granted);
    }

    pub(super) async fn graphql<T: DeserializeOwned>(
        &self,
        query: &str,
        variables: Value,
    ) -> Result<T> {
        let body = json!({ "query": query, "variables": variables });
        let call = Call {
            method: Method::POST,
            url: self.host().graphql(),
            body: Some(&body),
        };
        let mut answer: Value = self.send(call).await?.json()?;
        let Some(error) = answer["errors"].get(0) else {
            return Ok(serde_json::from_value(answer["data"].take())?);
        };
        let error = Error::of_graphql(error, Utc::now());
        self.obey(&error);
        Err(error)
    }

    /// Stops this replica's calls for as long as a rate limit asks.
    fn obey(&self, error: &Error) {
        if let Some(until) = error.limited_until() {
            *self.resume_at.lock().unwrap() = until;
        }
    }

    /// The time at which its hourly calls are renewed, if less than half of them are left.
    pub fn short_of_calls_until(&self) -> Option<DateTime<Utc>> {
        let budget = self.signer.transport.usage.budget(self.id)?;
        if budget.remaining * 2 >= budget.limit {
            return None;
        }
        Some(budget.renewal)
    }
}

impl Caller for Installation {
    fn host(&self) -> &Host {
        self.signer.host()
    }

    async fn send(&self, call: Call<'_>) -> Result<Answer> {
        let until = *self.resume_at.lock().unwrap();
        if until > Utc::now() {
            return Err(Error::RateLimited { until });
        }
        let (transport, secret) = (&self.signer.transport, self.token().await?.secret);
        let mut answer = transport.send(call.clone(), &secret, Some(self.id)).await;
        if let Err(Error::Status { status: 401, .. }) = answer {
            // A token can end early. The call had no effect, so even a write is safe to repeat.
            self.token
                .lock()
                .await
                .take_if(|token| token.secret.expose_secret() == secret.expose_secret());
            answer = transport
                .send(call, &self.token().await?.secret, Some(self.id))
                .await;
        }
        answer.inspect_err(|error| self.obey(error))
    }
}
