//! The App as GitHub has it registered, and its key.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::KeyPair as _;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;

/// Made once a process, so that no private key is kept in the repository.
pub static KEY: LazyLock<Key> = LazyLock::new(Key::generate);

pub struct Key {
    /// PKCS#1, as GitHub hands it out.
    pub pem: String,
    pub public_der: Vec<u8>,
}

impl Key {
    fn generate() -> Self {
        /// For a 2048-bit key, PKCS#8 is this many bytes of header followed by PKCS#1.
        const PKCS8_HEADER: usize = 26;
        let pair = KeyPair::generate(KeySize::Rsa2048).unwrap();
        let text = STANDARD.encode(&pair.as_der().unwrap().as_ref()[PKCS8_HEADER..]);
        let lines: Vec<_> = text
            .as_bytes()
            .chunks(64)
            .map(String::from_utf8_lossy)
            .collect();
        let label = "RSA PRIVATE KEY";
        Self {
            pem: format!(
                "-----BEGIN {label}-----\n{}\n-----END {label}-----\n",
                lines.join("\n")
            ),
            public_der: pair.public_key().as_ref().to_vec(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Read,
    Write,
}

#[derive(Clone, Debug, Default, Deserialize, serde::Serialize)]
pub struct Permissions(pub BTreeMap<String, Level>);

impl Permissions {
    pub fn allow(&self, name: &str, level: Level) -> bool {
        (name, level) == ("metadata", Level::Read)
            || self.0.get(name).is_some_and(|held| *held >= level)
    }
}

/// The permission without which an event cannot be subscribed to. `None` for one that every App gets.
pub fn permission_for(event: &str) -> Option<&'static str> {
    match event {
        "pull_request"
        | "pull_request_review"
        | "pull_request_review_comment"
        | "pull_request_review_thread" => Some("pull_requests"),
        "issue_comment" => Some("issues"),
        "check_run" | "check_suite" => Some("checks"),
        "merge_group" => Some("merge_queues"),
        "push" => Some("contents"),
        "repository" | "member" | "public" | "installation_target" => Some("metadata"),
        _ => None,
    }
}

/// The keys of a manifest that the fake acts on.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub name: String,
    pub public: bool,
    pub url: String,
    pub hook_attributes: Hook,
    pub redirect_url: String,
    pub callback_urls: Vec<String>,
    pub setup_url: Option<String>,
    pub default_events: Vec<String>,
    pub default_permissions: Permissions,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Hook {
    pub url: String,
}

impl Manifest {
    /// The project's own `app.yml`, so that every test also shows that it asks for enough.
    pub fn of_the_project() -> Self {
        serde_yaml_ng::from_str(include_str!("../../../app.yml")).expect("app.yml is a manifest")
    }

    pub fn mistake(&self) -> Option<String> {
        let urls = [
            ("url", &self.url),
            ("redirect_url", &self.redirect_url),
            ("hook url", &self.hook_attributes.url),
        ];
        if let Some((key, _)) = urls.iter().find(|(_, url)| url::Url::parse(url).is_err()) {
            return Some(format!("{key} must be a valid URL"));
        }
        if self.name.chars().count() > 34 {
            return Some("name cannot be longer than 34 characters".to_owned());
        }
        let allowed = |event: &str| {
            permission_for(event).is_some_and(|p| self.default_permissions.allow(p, Level::Read))
        };
        let event = self.default_events.iter().find(|event| !allowed(event))?;
        Some(format!(
            "default events are not supported by permissions: {event}"
        ))
    }
}

#[derive(Clone, Default)]
pub struct App {
    pub id: u64,
    pub slug: String,
    pub owner: String,
    pub client_id: String,
    pub client_secret: String,
    pub webhook_secret: String,
    pub manifest: Manifest,
}

impl App {
    pub fn register(owner: &str, manifest: Manifest) -> Self {
        Self {
            id: fastrand::u64(100_000..1_000_000),
            slug: manifest
                .name
                .to_lowercase()
                .replace(|c: char| !c.is_ascii_alphanumeric(), "-"),
            owner: owner.to_owned(),
            client_id: format!("Iv23{}", random_text(16)),
            client_secret: random_text(40),
            webhook_secret: random_text(40),
            manifest,
        }
    }

    pub fn login(&self) -> String {
        format!("{}[bot]", self.slug)
    }
}

pub fn random_text(length: usize) -> String {
    std::iter::repeat_with(fastrand::alphanumeric)
        .take(length)
        .collect()
}
