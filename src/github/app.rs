//! The App itself: its key, its installations and its deliveries.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Context;
use chrono::{DateTime, Utc};
use jsonwebtoken::EncodingKey;
use octocrab::models::webhook_events::verify_signature;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::accounts::{Account, Accounts};
use super::error::found;
use super::installation::{Installation, Permissions};
use super::signer::Signer;
use super::transport::{Caller, Transport};
use super::{Event, Host, Result, Usage};

/// An App can be renamed, and its comments are known by its name.
const NAME_LIFETIME: Duration = Duration::from_secs(600);

#[derive(Clone)]
pub struct Credentials {
    pub app_id: u64,
    pub private_key: SecretString,
    pub webhook_secret: SecretString,
    pub client_id: Option<String>,
    pub client_secret: Option<SecretString>,
}

impl Credentials {
    /// Takes PKCS#1 and PKCS#8, also with line ends spelled `\n`, as secret stores give them.
    pub fn signing_key(&self) -> anyhow::Result<EncodingKey> {
        let pem = self.private_key.expose_secret().replace("\\n", "\n");
        let key = EncodingKey::from_rsa_pem(pem.as_bytes()).ok();
        key.filter(|key| octocrab::auth::create_jwt(self.app_id.into(), key).is_ok())
            .context("it is not an RSA private key in PEM form")
    }
}

pub struct App {
    pub credentials: Credentials,
    /// Those that it works for, of the accounts that have installed it.
    pub(super) accounts: Accounts,
    pub(super) signer: Arc<Signer>,
    installations: Mutex<HashMap<i64, Arc<Installation>>>,
    login: tokio::sync::Mutex<Option<(String, Instant)>>,
}

#[derive(Deserialize)]
pub struct InstallationInfo {
    pub id: i64,
    pub account: Account,
    pub suspended_at: Option<DateTime<Utc>>,
    pub permissions: Permissions,
}

#[derive(Deserialize)]
pub struct Delivery {
    id: u64,
    pub guid: String,
    event: String,
    delivered_at: DateTime<Utc>,
    status_code: u16,
}

impl App {
    /// The timeout is for each call.
    pub fn with_timeout(
        host: Host,
        credentials: Credentials,
        usage: Arc<Usage>,
        timeout: Duration,
    ) -> anyhow::Result<Self> {
        let transport = Transport::new(host, usage, timeout)?;
        let signer = Arc::new(Signer {
            transport,
            app_id: credentials.app_id,
            key: credentials.signing_key()?,
        });
        Ok(Self {
            credentials,
            accounts: Accounts::default(),
            signer,
            installations: Mutex::default(),
            login: tokio::sync::Mutex::default(),
        })
    }

    pub fn serving(self, accounts: Accounts) -> Self {
        Self { accounts, ..self }
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.signer.read(path).await
    }

    pub async fn list<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        self.signer.all(path).await
    }

    pub fn signed(&self, body: &[u8], signature: &str) -> bool {
        verify_signature(
            signature,
            self.credentials.webhook_secret.expose_secret(),
            body,
        )
        .is_ok()
    }

    /// The author of the App's comments, such as `firstapply[bot]`.
    pub async fn login(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Named {
            slug: String,
        }
        let mut known = self.login.lock().await;
        if let Some((login, _)) = known
            .as_ref()
            .filter(|(_, asked)| asked.elapsed() < NAME_LIFETIME)
        {
            return Ok(login.clone());
        }
        let login = format!("{}[bot]", self.get::<Named>("/app").await?.slug);
        *known = Some((login.clone(), Instant::now()));
        Ok(login)
    }

    pub fn installation(&self, id: i64) -> Arc<Installation> {
        let mut installations = self.installations.lock().unwrap();
        installations
            .entry(id)
            .or_insert_with(|| Arc::new(Installation::new(id, self.signer.clone())))
            .clone()
    }

    pub fn forget(&self, installation: i64) {
        self.installations.lock().unwrap().remove(&installation);
    }

    pub async fn installations(&self) -> Result<Vec<InstallationInfo>> {
        self.list("/app/installations").await
    }

    pub async fn installation_info(&self, id: i64) -> Result<Option<InstallationInfo>> {
        found(self.get(&format!("/app/installations/{id}")).await)
    }

    /// A former name of the repository works too.
    pub async fn installation_of(&self, full_name: &str) -> Result<Option<InstallationInfo>> {
        found(self.get(&format!("/repos/{full_name}/installation")).await)
    }

    /// The deliveries of which no attempt succeeded, oldest first.
    pub async fn failed_deliveries(&self, since: DateTime<Utc>) -> Result<Vec<Delivery>> {
        let recent = |delivery: &Delivery| delivery.delivered_at >= since;
        let pages = self
            .signer
            .pages("/app/hook/deliveries", |page: &Vec<Delivery>| {
                page.last().is_some_and(recent)
            });
        let (accepted, mut failed): (Vec<_>, Vec<_>) = pages
            .await?
            .into_iter()
            .flatten()
            .filter(recent)
            .partition(|each| (200..300).contains(&each.status_code));
        let mut seen: HashSet<String> =
            accepted.into_iter().map(|delivery| delivery.guid).collect();
        failed.reverse();
        failed.retain(|delivery| {
            Event::NAMES.contains(&delivery.event.as_str()) && seen.insert(delivery.guid.clone())
        });
        Ok(failed)
    }

    /// What a delivery held, if GitHub still has it and it is of use.
    pub async fn delivered_event(&self, delivery: &Delivery) -> Result<Option<Event>> {
        let details = found(
            self.get::<serde_json::Value>(&format!("/app/hook/deliveries/{}", delivery.id))
                .await,
        )?;
        let payload = details.map(|details| details["request"]["payload"].to_string());
        Ok(payload.and_then(|payload| Event::parse(&delivery.event, payload.as_bytes()).ok()?))
    }
}
