//! Keeps the credentials that /setup was given: in the database, under a key that is not.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, ensure};
use secrecy::ExposeSecret;
use serde::{Deserialize, Serialize};

use crate::bot::Config;
use crate::github::Credentials;
use crate::store::Store;
use crate::web::secret::Secret;

const SHORTEST_KEY: usize = 32;

/// Stored data: a later release must still read it.
#[derive(Serialize, Deserialize)]
struct Stored {
    app_id: u64,
    private_key: String,
    webhook_secret: String,
    client_id: Option<String>,
    client_secret: Option<String>,
}

pub struct Vault {
    /// The first seals. Any opens.
    keys: Vec<Secret>,
    key_file: PathBuf,
}

impl Vault {
    /// With the keys of `FIRSTAPPLY_SECRET_KEY`, and then that of the data directory.
    pub fn of(config: &Config) -> anyhow::Result<Self> {
        let given = config
            .secret_key
            .iter()
            .flat_map(|keys| keys.expose_secret().split(','));
        let mut keys: Vec<Secret> = given.map(|key| key.trim().into()).collect();
        ensure!(
            keys.iter().all(|key| key.expose().len() >= SHORTEST_KEY),
            "FIRSTAPPLY_SECRET_KEY must have at least {SHORTEST_KEY} characters: `openssl rand -hex 32` makes one"
        );
        let key_file = config.data_dir.join("secret.key");
        match fs::read_to_string(&key_file) {
            Ok(key) => keys.push(key.trim().into()),
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => {
                return Err(error).with_context(|| format!("cannot read {}", key_file.display()));
            }
        }
        Ok(Self { keys, key_file })
    }

    /// Makes a key file if there is no key, so that nothing can fail once GitHub has handed the
    /// credentials over.
    pub fn prepare(&mut self) -> anyhow::Result<()> {
        if self.keys.is_empty() {
            let key = Secret::random();
            self.write_key(&key)
                .with_context(|| format!("cannot write {}", self.key_file.display()))?;
            self.keys.push(key);
            tracing::info!(
                "made {}, which will encrypt the App's credentials: keep it",
                self.key_file.display()
            );
        }
        Ok(())
    }

    fn write_key(&self, key: &Secret) -> anyhow::Result<()> {
        // Only its owner can read a temporary file, and it appears whole or not at all.
        let mut file = tempfile::NamedTempFile::new_in(self.key_file.with_file_name(""))?;
        writeln!(file, "{}", key.expose())?;
        Ok(file.persist_noclobber(&self.key_file)?.sync_all()?)
    }

    pub async fn load(&self, store: &Store) -> anyhow::Result<Option<Credentials>> {
        let Some(sealed) = store.sealed_credentials().await? else {
            return Ok(None);
        };
        let text = self.keys.iter().find_map(|key| key.open(&sealed)).with_context(|| {
            format!(
                "the App's credentials were encrypted with another key: set FIRSTAPPLY_SECRET_KEY to it, or restore {}",
                self.key_file.display()
            )
        })?;
        let stored: Stored = serde_json::from_str(text.expose_secret())?;
        Ok(Some(Credentials {
            app_id: stored.app_id,
            private_key: stored.private_key.into(),
            webhook_secret: stored.webhook_secret.into(),
            client_id: stored.client_id,
            client_secret: stored.client_secret.map(Into::into),
        }))
    }

    pub fn seal(&self, credentials: &Credentials) -> anyhow::Result<Vec<u8>> {
        let stored = Stored {
            app_id: credentials.app_id,
            private_key: credentials.private_key.expose_secret().to_owned(),
            webhook_secret: credentials.webhook_secret.expose_secret().to_owned(),
            client_id: credentials.client_id.clone(),
            client_secret: credentials
                .client_secret
                .as_ref()
                .map(|secret| secret.expose_secret().to_owned()),
        };
        Ok(self
            .keys
            .first()
            .context("there is no secret key")?
            .seal(&serde_json::to_string(&stored)?))
    }
}
