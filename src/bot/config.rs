//! The settings of `serve`, from the environment.

use std::collections::HashMap;
use std::fmt::Display;
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use secrecy::SecretString;
use sqlx::postgres::PgConnectOptions;
use url::Url;

use crate::git;
use crate::github::{Accounts, Credentials, Host};
use crate::store::embedded;

const APP_SETTINGS: [&str; 4] = [
    "GITHUB_APP_ID",
    "GITHUB_PRIVATE_KEY",
    "GITHUB_PRIVATE_KEY_PATH",
    "GITHUB_WEBHOOK_SECRET",
];

pub struct Config {
    pub listen: SocketAddr,
    pub public_url: Url,
    pub data_dir: PathBuf,
    pub database: PgConnectOptions,
    /// Whether `database` is the private one in the data directory.
    pub embedded: bool,
    pub github: Host,
    /// Those whose installations are served.
    pub accounts: Accounts,
    /// None if the environment names no App.
    pub credentials: Option<Credentials>,
    pub secret_key: Option<SecretString>,
    /// Where remote modules may come from, GitHub's host included.
    pub module_hosts: Vec<String>,
    /// By host, for those of `module_hosts` that have one.
    pub module_tokens: HashMap<String, SecretString>,
    /// None keeps everything.
    pub retention_days: Option<u32>,
    pub workers: u32,
    pub review_limit: Duration,
    /// For the process of one analysis.
    pub analysis_bytes: u64,
    /// With less free space in the data directory, the server is not ready.
    pub min_free_bytes: u64,
    pub git_limits: git::Limits,
    pub catch_up_period: Duration,
    pub github_timeout: Duration,
    /// Each further retry waits twice as long.
    pub first_retry: Duration,
    pub json_logs: bool,
}

impl Config {
    /// The error names the setting that is wrong, and never holds its value.
    pub fn from_env() -> Result<Self> {
        Self::read(&Source(&|name| {
            std::env::var_os(name).map(|value| value.to_string_lossy().into_owned())
        }))
    }

    /// The address of one of the server's pages.
    pub fn link(&self, path: &str) -> String {
        format!("{}{path}", self.public_url.as_str().trim_end_matches('/'))
    }

    fn read(source: &Source) -> Result<Self> {
        let listen = source
            .parse("FIRSTAPPLY_LISTEN")?
            .unwrap_or(SocketAddr::from(([127, 0, 0, 1], 3000)));
        let public_url: Url = source
            .parse("FIRSTAPPLY_PUBLIC_URL")?
            .unwrap_or(format!("http://{listen}").parse()?);
        ensure!(
            matches!(public_url.scheme(), "http" | "https"),
            "FIRSTAPPLY_PUBLIC_URL must start with https:// or http://"
        );
        ensure!(
            public_url.path() == "/",
            "FIRSTAPPLY_PUBLIC_URL must have no path"
        );
        let data_dir = std::path::absolute(source.data_dir()?)?;
        let github: Host = source
            .parse("GITHUB_URL")?
            .unwrap_or("https://github.com".parse()?);
        if let Some(url) = source.text("DATABASE_URL") {
            ensure!(
                url.starts_with("postgres://") || url.starts_with("postgresql://"),
                "DATABASE_URL must start with postgres://"
            );
        }
        let external: Option<PgConnectOptions> = source.parse("DATABASE_URL")?;
        let module_hosts = source.module_hosts(&github)?;
        let review_limit = source.seconds("FIRSTAPPLY_REVIEW_SECONDS", 300.0)?;
        let megabytes = |name, default| {
            source
                .within(name, 1..=1 << 30, default)
                .map(|count: u64| count << 20)
        };
        Ok(Self {
            listen,
            public_url,
            embedded: external.is_none(),
            database: external.unwrap_or_else(|| embedded::connect_options(&data_dir)),
            data_dir,
            accounts: source
                .parse("FIRSTAPPLY_ALLOWED_ACCOUNTS")?
                .unwrap_or_default(),
            credentials: source.credentials()?,
            secret_key: source.text("FIRSTAPPLY_SECRET_KEY").map(Into::into),
            module_tokens: source.module_tokens(&module_hosts),
            module_hosts,
            github,
            retention_days: NonZeroU32::new(source.within(
                "FIRSTAPPLY_RETENTION_DAYS",
                0..=36_500,
                365,
            )?)
            .map(u32::from),
            workers: source.within("FIRSTAPPLY_WORKERS", 1..=64, 8)?,
            review_limit,
            analysis_bytes: megabytes("FIRSTAPPLY_ANALYSIS_MB", 1024)?,
            min_free_bytes: megabytes("FIRSTAPPLY_MIN_FREE_MB", 32)?,
            git_limits: git::Limits {
                cache_bytes: megabytes("FIRSTAPPLY_CACHE_MB", 4096)?,
                checkout_bytes: megabytes("FIRSTAPPLY_CHECKOUT_MB", 256)?,
                timeout: review_limit.min(git::Limits::default().timeout),
            },
            catch_up_period: source.seconds("FIRSTAPPLY_CATCH_UP_SECONDS", 300.0)?,
            github_timeout: source.seconds("FIRSTAPPLY_GITHUB_TIMEOUT_SECONDS", 20.0)?,
            first_retry: source.seconds("FIRSTAPPLY_RETRY_SECONDS", 2.0)?,
            json_logs: match source.text("FIRSTAPPLY_LOG_FORMAT").as_deref() {
                None => !std::io::IsTerminal::is_terminal(&std::io::stderr()),
                Some("json") => true,
                Some("text") => false,
                Some(_) => bail!("FIRSTAPPLY_LOG_FORMAT must be `json` or `text`"),
            },
        })
    }
}

struct Source<'a>(&'a dyn Fn(&str) -> Option<String>);

impl Source<'_> {
    /// Compose and Helm pass what is unset as empty, and secrets from files end in a newline.
    fn text(&self, name: &str) -> Option<String> {
        self.0(name)
            .map(|value| value.trim().to_owned())
            .filter(|value| !value.is_empty())
    }

    fn parse<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>> {
        self.text(name)
            .map(|value| {
                value
                    .parse()
                    .map_err(|error| anyhow!("{name} is not valid: {error}"))
            })
            .transpose()
    }

    fn within<T: FromStr<Err: Display> + PartialOrd + Display>(
        &self,
        name: &str,
        range: RangeInclusive<T>,
        default: T,
    ) -> Result<T> {
        let value = self.parse(name)?.unwrap_or(default);
        ensure!(
            range.contains(&value),
            "{name} must be from {} to {}",
            range.start(),
            range.end()
        );
        Ok(value)
    }

    fn seconds(&self, name: &str, default: f64) -> Result<Duration> {
        self.within(name, 0.001..=86_400.0, default)
            .map(Duration::from_secs_f64)
    }

    /// Root's home is no place for it: Postgres runs as another user.
    fn data_dir(&self) -> Result<PathBuf> {
        let folder = |name| self.text(name).map(PathBuf::from);
        let shared = || match nix::unistd::Uid::effective().is_root() {
            true => Some("/var/lib".into()),
            false => {
                folder("XDG_DATA_HOME").or(folder("HOME").map(|home| home.join(".local/share")))
            }
        };
        folder("FIRSTAPPLY_DATA_DIR")
            .or_else(|| Some(shared()?.join("firstapply")))
            .context("FIRSTAPPLY_DATA_DIR must be set")
    }

    fn credentials(&self) -> Result<Option<Credentials>> {
        let Some(given) = APP_SETTINGS
            .into_iter()
            .find(|name| self.text(name).is_some())
        else {
            return Ok(None);
        };
        let missing = |name| format!("{name} must be set, since {given} is");
        let app_id = self
            .parse("GITHUB_APP_ID")?
            .with_context(|| missing("GITHUB_APP_ID"))?;
        let (key_setting, private_key) = match (
            self.text("GITHUB_PRIVATE_KEY"),
            self.text("GITHUB_PRIVATE_KEY_PATH"),
        ) {
            (Some(key), None) => ("GITHUB_PRIVATE_KEY", key),
            (None, Some(path)) => (
                "GITHUB_PRIVATE_KEY_PATH",
                std::fs::read_to_string(path).context("GITHUB_PRIVATE_KEY_PATH cannot be read")?,
            ),
            (Some(_), Some(_)) => {
                bail!("only one of GITHUB_PRIVATE_KEY and GITHUB_PRIVATE_KEY_PATH may be set")
            }
            (None, None) => bail!(missing("GITHUB_PRIVATE_KEY or GITHUB_PRIVATE_KEY_PATH")),
        };
        let credentials = Credentials {
            app_id,
            private_key: private_key.into(),
            webhook_secret: self
                .text("GITHUB_WEBHOOK_SECRET")
                .with_context(|| missing("GITHUB_WEBHOOK_SECRET"))?
                .into(),
            client_id: self.text("GITHUB_CLIENT_ID"),
            client_secret: self.text("GITHUB_CLIENT_SECRET").map(Into::into),
        };
        credentials
            .signing_key()
            .with_context(|| format!("{key_setting} is not valid"))?;
        ensure!(
            credentials.client_id.is_some() == credentials.client_secret.is_some(),
            "GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET must be set together"
        );
        Ok(Some(credentials))
    }

    fn module_tokens(&self, hosts: &[String]) -> HashMap<String, SecretString> {
        let token = |host: &String| {
            let token = self.text(&git::modules::token_variable(host))?;
            Some((host.clone(), token.into()))
        };
        hosts.iter().filter_map(token).collect()
    }

    fn module_hosts(&self, github: &Host) -> Result<Vec<String>> {
        let mut hosts = git::modules::github_hosts(github.authority());
        match self.text("FIRSTAPPLY_MODULE_HOSTS").as_deref() {
            None if github.is_cloud() => {
                hosts.extend(git::modules::PUBLIC_REGISTRIES.map(str::to_owned))
            }
            None | Some("none") => {}
            Some(list) => {
                for host in list.split([',', ' ']).filter(|host| !host.is_empty()) {
                    let is_host = !host.contains(['/', '@', '*'])
                        && Url::parse(&format!("https://{host}")).is_ok();
                    ensure!(
                        is_host,
                        "FIRSTAPPLY_MODULE_HOSTS must list hosts, such as registry.example.com, between commas"
                    );
                    hosts.push(host.to_lowercase());
                }
            }
        }
        Ok(hosts)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(settings: &[(&str, &str)]) -> Result<Config> {
        let all = [settings, &[("FIRSTAPPLY_DATA_DIR", "data")]].concat();
        Config::read(&Source(&|name| {
            all.iter()
                .find(|(key, _)| *key == name)
                .map(|(_, value)| value.to_string())
        }))
    }

    #[test]
    fn a_bad_setting_is_named_and_its_value_is_not() {
        let app = [
            ("GITHUB_APP_ID", "1"),
            ("GITHUB_PRIVATE_KEY", "hunter2"),
            ("GITHUB_WEBHOOK_SECRET", "hunter2"),
        ];
        for name in [
            "FIRSTAPPLY_LISTEN",
            "FIRSTAPPLY_PUBLIC_URL",
            "DATABASE_URL",
            "GITHUB_URL",
            "GITHUB_APP_ID",
            "GITHUB_PRIVATE_KEY",
            "GITHUB_PRIVATE_KEY_PATH",
            "FIRSTAPPLY_MODULE_HOSTS",
            "FIRSTAPPLY_WORKERS",
            "FIRSTAPPLY_REVIEW_SECONDS",
            "FIRSTAPPLY_LOG_FORMAT",
        ] {
            let others = if name.starts_with("GITHUB_") {
                &app[..]
            } else {
                &[]
            };
            let error = format!(
                "{:#}",
                read(&[&[(name, "hunter2/")], others].concat())
                    .err()
                    .unwrap()
            );
            assert!(
                error.contains(name) && !error.contains("hunter2"),
                "{name}: {error}"
            );
        }
    }

    #[test]
    fn empty_settings_are_unset() {
        let config = read(&[("DATABASE_URL", ""), ("GITHUB_APP_ID", " ")]).unwrap();
        assert!(config.embedded && config.credentials.is_none());
    }

    #[test]
    fn public_registries_are_allowed_only_beside_github_com_and_a_list_replaces_them() {
        let allows = |settings: &[(&str, &str)], host: &str| {
            let hosts = read(settings).unwrap().module_hosts;
            hosts.iter().any(|allowed| allowed == host)
        };
        assert!(allows(&[], "registry.terraform.io"));
        for (setting, allowed) in [
            (("GITHUB_URL", "https://git.example.com"), "git.example.com"),
            (("FIRSTAPPLY_MODULE_HOSTS", "none"), "codeload.github.com"),
            (("FIRSTAPPLY_MODULE_HOSTS", "Reg.example"), "reg.example"),
        ] {
            assert!(allows(&[setting], allowed), "{setting:?}");
            assert!(!allows(&[setting], "registry.terraform.io"), "{setting:?}");
        }
    }
}
