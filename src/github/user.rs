//! Signing a person in, and asking what they may see.

use std::time::Duration;

use chrono::Utc;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::accounts::Account;
use super::transport::{Answer, Call, Caller, Transport};
use super::{App, Error, Host, Result};

const TIMEOUT: Duration = Duration::from_secs(20);

/// The ids of the App's repositories that a person can reach.
#[derive(Clone)]
pub struct Access {
    pub login: String,
    pub readable: Vec<i64>,
    pub writable: Vec<i64>,
}

/// The App as an OAuth client.
pub struct SignIn<'a> {
    host: &'a Host,
    client_id: &'a str,
    client_secret: &'a SecretString,
    callback_url: String,
}

struct User<'a> {
    transport: &'a Transport,
    token: &'a SecretString,
}

impl Caller for User<'_> {
    fn host(&self) -> &Host {
        &self.transport.host
    }

    async fn send(&self, call: Call<'_>) -> Result<Answer> {
        self.transport.send(call, self.token, None).await
    }
}

#[derive(Deserialize)]
struct Profile {
    login: String,
}

#[derive(Deserialize)]
struct Installations {
    installations: Vec<Installation>,
}

#[derive(Deserialize)]
struct Installation {
    id: i64,
    app_id: u64,
    account: Account,
}

#[derive(Deserialize)]
struct Repositories {
    repositories: Vec<Repository>,
}

#[derive(Deserialize)]
struct Repository {
    id: i64,
    permissions: Option<Permissions>,
}

#[derive(Deserialize)]
struct Permissions {
    push: bool,
}

impl App {
    /// None without a client id and secret.
    pub fn sign_in(&self, callback_url: String) -> Option<SignIn<'_>> {
        let (client_id, client_secret) = (
            self.credentials.client_id.as_ref()?,
            self.credentials.client_secret.as_ref()?,
        );
        Some(SignIn {
            host: &self.signer.transport.host,
            client_id,
            client_secret,
            callback_url,
        })
    }

    /// None if GitHub does not take the token as a person's.
    pub async fn access_of(&self, token: &SecretString) -> Result<Option<Access>> {
        let user = User {
            transport: &self.signer.transport,
            token,
        };
        let installations = user.pages::<Installations>("/user/installations", |_| true);
        let (Profile { login }, installations) =
            match tokio::try_join!(user.read("/user"), installations) {
                Err(Error::Status {
                    status: 401 | 403, ..
                }) => return Ok(None),
                other => other?,
            };
        let mut access = Access {
            login,
            readable: Vec::new(),
            writable: Vec::new(),
        };
        // Another App's token lists that App's installations, and it may have no right to read
        // code.
        let ours = |installation: &Installation| {
            installation.app_id == self.credentials.app_id
                && self.accounts.allow(&installation.account.login)
        };
        let ids: Vec<i64> = installations
            .into_iter()
            .flat_map(|page| page.installations)
            .filter(ours)
            .map(|it| it.id)
            .collect();
        for id in ids {
            let pages = match user
                .pages::<Repositories>(&format!("/user/installations/{id}/repositories"), |_| true)
                .await
            {
                // It is suspended, or its organisation wants single sign-on first.
                Err(error) if error.is_refusal() => continue,
                other => other?,
            };
            for repository in pages.into_iter().flat_map(|page| page.repositories) {
                access.readable.push(repository.id);
                access.writable.extend(
                    repository
                        .permissions
                        .is_some_and(|may| may.push)
                        .then_some(repository.id),
                );
            }
        }
        Ok(Some(access))
    }
}

impl SignIn<'_> {
    pub fn url(&self, state: &str, code_challenge: &str) -> String {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query.extend_pairs([
            ("client_id", self.client_id),
            ("redirect_uri", &self.callback_url),
            ("state", state),
            ("code_challenge", code_challenge),
            ("code_challenge_method", "S256"),
        ]);
        self.host
            .web(&format!("/login/oauth/authorize?{}", query.finish()))
    }

    pub async fn token(&self, code: &str, code_verifier: &str) -> Result<SecretString> {
        /// Both come with status 200.
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Outcome {
            Granted { access_token: String },
            Refused { error: String },
        }
        let form = [
            ("client_id", self.client_id),
            ("client_secret", self.client_secret.expose_secret()),
            ("redirect_uri", &self.callback_url),
            ("code", code),
            ("code_verifier", code_verifier),
        ];
        match redeem(
            self.host,
            &self.host.web("/login/oauth/access_token"),
            &form,
        )
        .await?
        {
            Outcome::Granted { access_token } => Ok(access_token.into()),
            Outcome::Refused { error } => Err(Error::Status {
                status: 403,
                message: error,
            }),
        }
    }
}

/// Exchanges a code that a browser brought back. Such a call has no token, and follows no redirect.
pub(super) async fn redeem<T: DeserializeOwned>(
    host: &Host,
    url: &str,
    form: &[(&str, &str)],
) -> Result<T> {
    let client = reqwest::Client::builder()
        .user_agent("firstapply")
        .timeout(TIMEOUT);
    let client = if host.is_plain_http() {
        client.no_proxy()
    } else {
        client
    };
    let client = client
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .map_err(Error::transport)?;
    let request = client
        .post(url)
        .header(http::header::ACCEPT, "application/json")
        .form(form);
    let response = request.send().await.map_err(Error::transport)?;
    let (status, headers) = (response.status(), response.headers().clone());
    let body = response.text().await.map_err(Error::transport)?;
    if !status.is_success() {
        return Err(Error::of_answer(status, &headers, &body, Utc::now()));
    }
    Ok(serde_json::from_str(&body)?)
}
