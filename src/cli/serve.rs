//! `firstapply serve`: starts the database, the queue and the routes, and stops them in the
//! opposite order.

use std::fs::{self, File};
use std::io::IsTerminal;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing::Level;
use tracing_subscriber::EnvFilter;

use crate::bot::{Bot, Config};
use crate::store::embedded::Embedded;
use crate::{git, web};

/// A database that starts beside the server gets this long to come up.
const DATABASE_PATIENCE: Duration = Duration::from_secs(15);
/// For running jobs and open requests, once told to stop.
const DRAIN: Duration = Duration::from_secs(10);

pub const SETTINGS: &str = "\
Its settings are environment variables. With none, it starts a private Postgres and logs a link to /setup.

  FIRSTAPPLY_LISTEN        Address to listen on [default: 127.0.0.1:3000]
  FIRSTAPPLY_PUBLIC_URL    Where GitHub and browsers reach it
  FIRSTAPPLY_DATA_DIR      Folder of the git cache and the private database
  DATABASE_URL             A Postgres server to use instead of the private one
  GITHUB_URL               An Enterprise Server [default: https://github.com]
  GITHUB_APP_ID, GITHUB_PRIVATE_KEY or GITHUB_PRIVATE_KEY_PATH, GITHUB_WEBHOOK_SECRET
                           An App that is registered already
  GITHUB_CLIENT_ID, GITHUB_CLIENT_SECRET
                           That App's sign-in, for the dashboard
  FIRSTAPPLY_MODULE_HOSTS  Hosts of remote modules, beside GitHub's [default: the public registries]

docs/operations.md has the limits, the retention and the rest.";

pub fn run() -> Result<ExitCode> {
    let config = Config::from_env()?;
    start_logging(config.json_logs)?;
    git::version()?;
    let unusable = || {
        format!(
            "FIRSTAPPLY_DATA_DIR ({}) cannot be used",
            config.data_dir.display()
        )
    };
    fs::create_dir_all(&config.data_dir).with_context(unusable)?;
    let lock = File::create(config.data_dir.join("lock")).with_context(unusable)?;
    if config.embedded {
        lock.try_lock()
            .ok()
            .context("another server is using it")
            .with_context(unusable)?;
    }

    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(16 << 20)
        .build()?;
    let served = runtime.block_on(with_database(config));
    // A download cannot be cancelled, and its job has gone back to the queue.
    runtime.shutdown_background();
    served.map(|()| ExitCode::SUCCESS)
}

fn start_logging(json: bool) -> Result<()> {
    let filter = std::env::var("RUST_LOG")
        .ok()
        .filter(|filter| !filter.is_empty())
        .unwrap_or("info".into());
    // A bare level is meant for our own log: the libraries' details would drown it.
    let filter = filter.parse::<Level>().map_or(filter, |level| {
        format!("{},octocrab=off,firstapply={level}", level.min(Level::WARN))
    });
    let filter = EnvFilter::try_new(filter).context("RUST_LOG is not valid")?;
    let logs = tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .log_internal_errors(false);
    let colour = anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never;
    if json {
        logs.json().flatten_event(true).with_span_list(false).init();
    } else {
        logs.with_ansi(colour).with_target(false).init();
    }
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
    Ok(())
}

async fn with_database(config: Config) -> Result<()> {
    let shutdown = on_signal()?;
    let listening = TcpListener::bind(config.listen).await;
    let listener = listening
        .with_context(|| format!("FIRSTAPPLY_LISTEN ({}) cannot be used", config.listen))?;
    if !config.embedded {
        return serve(config, listener, shutdown).await;
    }
    let database = Embedded::prepare(&config.data_dir).await?;
    let (server, stop) = (database.start().await?, CancellationToken::new());
    let serving = async {
        let _stop_afterwards = stop.clone().drop_guard();
        serve(config, listener, shutdown).await
    };
    tokio::join!(serving, database.supervise(server, stop.clone())).0
}

async fn serve(config: Config, listener: TcpListener, shutdown: CancellationToken) -> Result<()> {
    let bot = Arc::new(Bot::new(config, shutdown.clone())?);
    let started = Instant::now();
    while let Err(error) = bot.store.probe().await {
        let refused_for_good = error
            .as_database_error()
            .is_some_and(|error| error.code().as_deref() != Some("57P03"));
        if refused_for_good || started.elapsed() > DATABASE_PATIENCE || shutdown.is_cancelled() {
            anyhow::bail!("the database of DATABASE_URL cannot be reached: {error}");
        }
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
    bot.store
        .migrate()
        .await
        .context("the database cannot be migrated")?;
    match bot.config.credentials.clone() {
        Some(credentials) => bot.set_app(credentials)?,
        None => web::adopt_or_offer(&bot).await?,
    }

    tracing::info!(address = %listener.local_addr()?, version = env!("CARGO_PKG_VERSION"), "listening");
    let routes = axum::serve(listener, web::router(bot.clone()))
        .with_graceful_shutdown(shutdown.clone().cancelled_owned());
    let overdue = async {
        shutdown.cancelled().await;
        tracing::info!("shutting down");
        tokio::time::sleep(DRAIN).await;
    };
    tokio::select! {
        (served, ()) = async { tokio::join!(routes, bot.clone().work()) } => served?,
        () = overdue => {}
    }
    Ok(())
}

fn on_signal() -> Result<CancellationToken> {
    let shutdown = CancellationToken::new();
    // Under nohup the log is no terminal, and a hangup must stay ignored.
    let hangup = std::io::stderr().is_terminal().then(SignalKind::hangup);
    for kind in [SignalKind::terminate(), SignalKind::interrupt()]
        .into_iter()
        .chain(hangup)
    {
        let (mut signals, shutdown) = (signal(kind)?, shutdown.clone());
        tokio::spawn(async move {
            signals.recv().await;
            shutdown.cancel();
        });
    }
    Ok(shutdown)
}
