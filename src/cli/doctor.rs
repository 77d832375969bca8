//! `firstapply doctor`: checks what `serve` needs, and says how to mend what is wrong. It changes
//! nothing.

use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;

use crate::bot::Config;
use crate::git;
use crate::github::{
    App, Credentials, DeliveryAttempt, InstallationGrants, Manifest, Registration,
};
use crate::store::Store;
use crate::web::Vault;

const APP_SETTINGS: &str = "the App's settings on GitHub";

enum Verdict {
    Sound(String),
    /// What is amiss, and how to mend it. The App works in spite of a doubt.
    Doubt(String, String),
    Fault(String, String),
}

use Verdict::{Doubt, Fault, Sound};

#[derive(Default)]
struct Report {
    faults: usize,
}

impl Report {
    /// Printed at once, since the next check may wait for a timeout.
    fn add(&mut self, subject: &str, verdict: Verdict) {
        self.faults += usize::from(matches!(verdict, Fault(..)));
        let (mark, state, remedy) = match verdict {
            Sound(state) => ("ok", state, None),
            Doubt(state, remedy) => ("warn", state, Some(remedy)),
            Fault(state, remedy) => ("FAIL", state, Some(remedy)),
        };
        let remedy = remedy
            .map(|remedy| format!("\n{:20}{remedy}", ""))
            .unwrap_or_default();
        // With the pipe closed, the exit status still tells.
        writeln!(std::io::stdout(), "{mark:5}{subject:15}{state}{remedy}").ok();
    }
}

pub fn run() -> anyhow::Result<ExitCode> {
    let mut report = Report::default();
    report.add(
        "git",
        git::version().map_or_else(
            |error| Fault(error.to_string(), "Install git 2.31 or later.".into()),
            Sound,
        ),
    );
    match Config::from_env() {
        Ok(config) => tokio::runtime::Runtime::new()?.block_on(examine(&config, &mut report))?,
        Err(error) => report.add(
            "settings",
            Fault(
                format!("{error:#}"),
                "Correct it, and run this again.".into(),
            ),
        ),
    }
    Ok(if report.faults == 0 {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

async fn examine(config: &Config, report: &mut Report) -> anyhow::Result<()> {
    report.add("address", address(config));
    let store = Store::connect(config.database.clone());
    let connection = store.probe().await;
    let reachable = connection.is_ok();
    report.add("database", database(config, connection));

    let credentials = match credentials(config, reachable.then_some(&store)).await {
        Ok(credentials) => credentials,
        Err(verdict) => {
            report.add("key", verdict);
            return Ok(());
        }
    };
    let app = App::with_timeout(
        config.github.clone(),
        credentials,
        Arc::default(),
        config.github_timeout,
    )?;
    let registration = match app.registration().await {
        Ok(registration) => registration,
        Err(error) => {
            let remedy = match error.status() {
                Some(401 | 404) => {
                    format!(
                        "Check GITHUB_APP_ID and this machine's clock, or generate a new key in \
                         {APP_SETTINGS}."
                    )
                }
                _ => format!(
                    "Check GITHUB_URL, and that this machine can reach {}.",
                    config.github.api("")
                ),
            };
            report.add("key", Fault(error.to_string(), remedy));
            return Ok(());
        }
    };
    let manifest = Manifest::bundled();
    let unanswered = |error: crate::github::Error| {
        Fault(error.to_string(), "Run this again in a moment.".into())
    };
    report.add(
        "key",
        Sound(format!(
            "GitHub accepts it for {} (App {})",
            registration.name, app.credentials.app_id
        )),
    );
    report.add("permissions", permissions(&manifest, &registration));
    report.add("events", events(&manifest, &registration));
    let installed = app.installation_grants().await;
    report.add(
        "installations",
        installed.map_or_else(unanswered, |all| {
            installations(&manifest, &registration, &all)
        }),
    );
    report.add(
        "deliveries",
        app.recent_deliveries()
            .await
            .map_or_else(unanswered, |recent| deliveries(config, &recent)),
    );
    report.add("sign-in", sign_in(config, &app.credentials));
    Ok(())
}

fn address(config: &Config) -> Verdict {
    if config.github.cannot_reach(&config.public_url) {
        let remedy = "Set FIRSTAPPLY_PUBLIC_URL to the server's public address, unless a relay \
                      brings the webhooks.";
        return Doubt(
            format!("GitHub cannot reach {}", config.public_url),
            remedy.into(),
        );
    }
    Sound(config.public_url.to_string())
}

fn database(config: &Config, connection: sqlx::Result<()>) -> Verdict {
    match (connection, config.embedded) {
        (Ok(()), true) => Sound(format!(
            "the embedded one, in {}",
            config.data_dir.display()
        )),
        (Ok(()), false) => Sound(format!(
            "Postgres at {}:{}",
            config.database.get_host(),
            config.database.get_port()
        )),
        (Err(error), true) => Fault(
            format!(
                "the embedded one in {} does not answer: {error}",
                config.data_dir.display()
            ),
            "It runs only while `firstapply serve` does. Start that, as this user and with this \
             FIRSTAPPLY_DATA_DIR."
                .into(),
        ),
        (Err(error), false) => Fault(
            error.to_string(),
            "Check DATABASE_URL, and that Postgres is running.".into(),
        ),
    }
}

async fn credentials(config: &Config, store: Option<&Store>) -> Result<Credentials, Verdict> {
    if let Some(credentials) = &config.credentials {
        return Ok(credentials.clone());
    }
    let unset = || {
        "Start `firstapply serve` and open the link to /setup that it logs, or set GITHUB_APP_ID \
         and its key."
            .to_owned()
    };
    let store = store.ok_or_else(|| {
        Fault(
            "the environment names no App, and the database cannot be asked".into(),
            unset(),
        )
    })?;
    match async { Vault::of(config)?.load(store).await }.await {
        Ok(stored) => stored.ok_or_else(|| Fault("no App is registered".into(), unset())),
        Err(error) => Err(Fault(
            format!("{error:#}"),
            "Start `firstapply serve`, and run this with its settings.".into(),
        )),
    }
}

fn permissions(manifest: &Manifest, app: &Registration) -> Verdict {
    let lacking = manifest.lacking(&app.permissions);
    if !lacking.is_empty() {
        return Fault(
            format!("the App lacks {}", lacking.join(", ")),
            format!("Grant that under Permissions & events in {APP_SETTINGS}."),
        );
    }
    let writes = app
        .permissions
        .get("contents")
        .is_some_and(|level| level == "write");
    Sound(format!(
        "all that it needs, {} the optional write access to code",
        if writes { "and" } else { "without" }
    ))
}

fn events(manifest: &Manifest, app: &Registration) -> Verdict {
    // An App that may write checks gets these without subscribing.
    let given = |event: &String| app.events.contains(event) || event.starts_with("check_");
    let lacking: Vec<&str> = manifest
        .default_events
        .iter()
        .filter(|event| !given(event))
        .map(String::as_str)
        .collect();
    if lacking.is_empty() {
        return Sound("all that it needs".into());
    }
    Fault(
        format!("the App does not get {}", lacking.join(", ")),
        format!("Subscribe under Permissions & events in {APP_SETTINGS}."),
    )
}

fn installations(manifest: &Manifest, app: &Registration, all: &[InstallationGrants]) -> Verdict {
    if all.is_empty() {
        return Fault(
            "the App is installed nowhere".into(),
            format!("Install it at {}.", app.install_url()),
        );
    }
    let trouble = |each: &InstallationGrants| match manifest.lacking(&each.permissions) {
        _ if each.suspended_at.is_some() => Some(format!("{} is suspended", each.account.login)),
        lacking if lacking.is_empty() => None,
        lacking => Some(format!(
            "{} has not granted {}",
            each.account.login,
            lacking.join(", ")
        )),
    };
    let troubles: Vec<String> = all.iter().filter_map(trouble).collect();
    if troubles.is_empty() {
        return Sound(
            all.iter()
                .map(|each| each.account.login.as_str())
                .collect::<Vec<_>>()
                .join(", "),
        );
    }
    Fault(
        troubles.join("; "),
        "An owner can mend that in the account's settings, under GitHub Apps.".into(),
    )
}

fn deliveries(config: &Config, recent: &[DeliveryAttempt]) -> Verdict {
    // GitHub pings a new App before it hands over the webhook's secret.
    let recent: Vec<&DeliveryAttempt> = recent
        .iter()
        .filter(|attempt| attempt.event != "ping")
        .collect();
    let failed = |attempt: &DeliveryAttempt| !(200..300).contains(&attempt.status_code);
    let webhook = format!(
        "The webhook in {APP_SETTINGS} must be active and lead to {}.",
        config.link("/webhook")
    );
    let Some(last) = recent.first() else {
        return Doubt("GitHub has sent none lately".into(), webhook);
    };
    if failed(last) {
        let remedy = match last.status_code {
            401 => {
                format!("GITHUB_WEBHOOK_SECRET must equal the webhook secret in {APP_SETTINGS}.")
            }
            503 => {
                "The server or its database was down. Once both are up, it catches up by itself."
                    .to_owned()
            }
            _ => format!("{webhook} Check that the server runs and that GitHub can reach it."),
        };
        return Fault(
            format!(
                "the last one ({}) failed: {} {}",
                last.event, last.status_code, last.status
            ),
            remedy,
        );
    }
    match recent.iter().filter(|attempt| failed(attempt)).count() {
        0 => Sound(format!("none of the last {} failed", recent.len())),
        failures => Doubt(
            format!(
                "the last one arrived, but {failures} of the last {} failed",
                recent.len()
            ),
            "The server catches up on those by itself.".into(),
        ),
    }
}

fn sign_in(config: &Config, credentials: &Credentials) -> Verdict {
    match credentials.client_id {
        Some(_) => Sound(format!(
            "the App's callback URL must be {}",
            config.link("/auth/callback")
        )),
        None => Doubt(
            "nobody can sign in to the dashboard".into(),
            format!("Set GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET, from {APP_SETTINGS}."),
        ),
    }
}
