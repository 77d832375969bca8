//! The App's registration: what `app.yml` asks for, creating an App from it, and what GitHub has on
//! record.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;
use url::form_urlencoded::byte_serialize;

use super::accounts::Account;
use super::user::redeem;
use super::{App, Credentials, Host, Result};

/// Such as `checks` to `write`.
pub type Grants = BTreeMap<String, String>;

#[derive(Deserialize, Serialize)]
pub struct Manifest {
    pub name: String,
    description: String,
    /// Whether accounts other than its owner can install it and sign in with it.
    pub public: bool,
    pub default_permissions: Grants,
    pub default_events: Vec<String>,
}

/// Where GitHub and browsers reach the server.
pub struct Addresses {
    pub home: String,
    pub webhook: String,
    pub registered: String,
    pub installed: String,
    pub signed_in: String,
}

#[derive(Deserialize)]
pub struct Registration {
    pub name: String,
    html_url: String,
    pub permissions: Grants,
    pub events: Vec<String>,
}

#[derive(Deserialize)]
pub struct InstallationGrants {
    pub account: Account,
    pub permissions: Grants,
    pub suspended_at: Option<DateTime<Utc>>,
}

#[derive(Deserialize)]
pub struct DeliveryAttempt {
    pub event: String,
    pub status: String,
    pub status_code: u16,
}

impl Manifest {
    pub fn bundled() -> Self {
        serde_yaml_ng::from_str(include_str!("../../app.yml")).expect("app.yml is a manifest")
    }

    pub fn to_json(&self, addresses: &Addresses) -> String {
        let mut manifest = json!(self);
        manifest["url"] = json!(addresses.home);
        manifest["hook_attributes"] = json!({ "url": addresses.webhook });
        manifest["redirect_url"] = json!(addresses.registered);
        manifest["setup_url"] = json!(addresses.installed);
        manifest["callback_urls"] = json!([addresses.signed_in]);
        manifest.to_string()
    }

    /// The permissions that it asks for and `granted` lacks, such as `checks: write`.
    pub fn lacking(&self, granted: &Grants) -> Vec<String> {
        let lacks = |name: &str, level: &str| {
            granted
                .get(name)
                .is_none_or(|has| has == "read" && level != "read")
        };
        let lacking = self
            .default_permissions
            .iter()
            .filter(|(name, level)| lacks(name, level));
        lacking
            .map(|(name, level)| format!("{name}: {level}"))
            .collect()
    }
}

impl Registration {
    pub fn install_url(&self) -> String {
        format!("{}/installations/new", self.html_url)
    }
}

impl Host {
    /// Whether webhooks to `server` are sure to fail.
    pub fn cannot_reach(&self, server: &Url) -> bool {
        let local = match server.host() {
            Some(url::Host::Domain(name)) => name == "localhost",
            Some(url::Host::Ipv4(address)) => {
                address.is_loopback() || address.is_private() || address.is_unspecified()
            }
            Some(url::Host::Ipv6(address)) => {
                address.is_loopback() || address.is_unique_local() || address.is_unspecified()
            }
            None => true,
        };
        local && self.is_cloud()
    }

    /// Where a browser posts a manifest. With no organisation, the App will be the person's own.
    pub fn registration_url(&self, organisation: Option<&str>, state: &str) -> String {
        let owner = organisation
            .map(|name| format!("/organizations/{}", encoded(name)))
            .unwrap_or_default();
        self.web(&format!("{owner}/settings/apps/new?state={state}"))
    }

    pub async fn finish_registration(&self, code: &str) -> Result<(Credentials, Registration)> {
        #[derive(Deserialize)]
        struct Created {
            id: u64,
            pem: String,
            webhook_secret: String,
            client_id: String,
            client_secret: String,
            #[serde(flatten)]
            registration: Registration,
        }
        let app: Created = redeem(
            self,
            &self.api(&format!("/app-manifests/{}/conversions", encoded(code))),
            &[],
        )
        .await?;
        let credentials = Credentials {
            app_id: app.id,
            private_key: app.pem.into(),
            webhook_secret: app.webhook_secret.into(),
            client_id: Some(app.client_id),
            client_secret: Some(app.client_secret.into()),
        };
        Ok((credentials, app.registration))
    }
}

impl App {
    pub async fn registration(&self) -> Result<Registration> {
        self.get("/app").await
    }

    pub async fn installation_grants(&self) -> Result<Vec<InstallationGrants>> {
        self.list("/app/installations").await
    }

    /// Newest first.
    pub async fn recent_deliveries(&self) -> Result<Vec<DeliveryAttempt>> {
        self.get("/app/hook/deliveries?per_page=50").await
    }
}

fn encoded(segment: &str) -> String {
    byte_serialize(segment.as_bytes()).collect()
}
