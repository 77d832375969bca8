//! The only code that speaks to Postgres. Replicas share nothing else.

mod commands;
mod coverage;
pub mod dashboard;
mod delays;
mod deliveries;
pub mod embedded;
mod faults;
mod findings;
mod ignores;
mod installations;
mod plans;
mod pulls;
mod queue;
mod retention;
mod reviews;
mod scans;
mod twins;

use std::time::Duration;

pub use commands::{NewCommand, StoredCommand};
pub use coverage::{Coverage, Silence};
pub use findings::{Change, Happening, Status, StoredFinding, Turn};
pub use ignores::Ignore;
pub use installations::StoredInstallation;
pub use pulls::StoredPull;
pub use queue::{Job, TASK_NAME, Task};
pub use reviews::{Kind, Outcome, StoredReview, Subject, Tally};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Connection, PgConnection, PgPool, Postgres};
pub use twins::{Judgement, Twin};

/// Short enough for the webhook to answer 503 before GitHub stops waiting.
const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Store {
    pool: PgPool,
}

/// A transaction. Dropping it rolls back.
pub struct Tx {
    inner: sqlx::Transaction<'static, Postgres>,
    store: Store,
    gives_way: bool,
}

/// Whose findings: a pull request's, or with none the default branch's.
#[derive(Clone, Copy, Debug, sqlx::FromRow)]
pub struct Scope {
    #[sqlx(rename = "repository_id")]
    pub repository: i64,
    #[sqlx(rename = "pull_number")]
    pub pull: Option<i32>,
}

impl Store {
    /// Connects only when first used.
    pub fn connect(options: PgConnectOptions) -> Self {
        Self::for_workers(options, 0)
    }

    pub fn for_workers(options: PgConnectOptions, workers: u32) -> Self {
        let pool = PgPoolOptions::new()
            .max_connections(workers + 8)
            .acquire_timeout(ACQUIRE_TIMEOUT)
            .after_connect(|connection, _| {
                Box::pin(async {
                    sqlx::query("set statement_timeout = '60s'")
                        .execute(connection)
                        .await
                        .map(drop)
                })
            });
        Self {
            // PgBouncer refuses a connection that sets this, and Postgres's own default is exact.
            pool: pool.connect_lazy_with(options.extra_float_digits(None)),
        }
    }

    /// Replicas may start at once, and an older release may start beside a newer one.
    pub async fn migrate(&self) -> anyhow::Result<()> {
        // Outside the pool: it has no statement timeout, and its lock ends with it.
        let mut connection = self.own_connection().await?;
        sqlx::query("select pg_advisory_lock(hashtext('firstapply migrations'))")
            .execute(&mut connection)
            .await?;
        sqlx::migrate!()
            .set_ignore_missing(true)
            .run(&mut connection)
            .await?;
        self.queue().migrate().await?;
        Ok(connection.close().await?)
    }

    /// Connects once, so that a failure has its cause. The pool would only say that it timed out.
    pub async fn probe(&self) -> sqlx::Result<()> {
        self.own_connection().await?.close().await
    }

    async fn own_connection(&self) -> sqlx::Result<PgConnection> {
        let options = self.pool.connect_options();
        let connecting =
            tokio::time::timeout(ACQUIRE_TIMEOUT, PgConnection::connect_with(&options));
        connecting.await.map_err(std::io::Error::from)?
    }

    /// False on a standby, and where a managed service has made the database read-only because its
    /// disk is full.
    pub async fn takes_writes(&self) -> sqlx::Result<bool> {
        sqlx::query_scalar("select not current_setting('transaction_read_only')::boolean")
            .fetch_one(&self.pool)
            .await
    }

    pub async fn begin(&self) -> sqlx::Result<Tx> {
        Ok(Tx {
            inner: self.pool.begin().await?,
            store: self.clone(),
            gives_way: false,
        })
    }
}

impl Tx {
    pub async fn commit(self) -> sqlx::Result<()> {
        self.inner.commit().await
    }
}

/// Postgres refuses a NUL in text and in JSON, and users' files and comments may hold one.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

fn storable_json(value: impl serde::Serialize) -> sqlx::Result<serde_json::Value> {
    fn clean(value: &mut serde_json::Value) {
        match value {
            serde_json::Value::String(text) if text.contains('\0') => *text = storable(text),
            serde_json::Value::Array(items) => items.iter_mut().for_each(clean),
            serde_json::Value::Object(fields) => fields.values_mut().for_each(clean),
            _ => {}
        }
    }
    let mut value =
        serde_json::to_value(value).map_err(|error| sqlx::Error::Encode(error.into()))?;
    clean(&mut value);
    Ok(value)
}
