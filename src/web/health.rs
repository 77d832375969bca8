//! Probes and metrics.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use crate::bot::Bot;

const PROBE_TIMEOUT: Duration = Duration::from_secs(2);

pub fn routes() -> Router<Arc<Bot>> {
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
}

/// It does not wait for an App: `/setup` must be reachable through a load balancer.
async fn ready(State(bot): State<Arc<Bot>>) -> (StatusCode, &'static str) {
    match obstacle(&bot).await {
        Some(obstacle) => (StatusCode::SERVICE_UNAVAILABLE, obstacle),
        None => (StatusCode::OK, "ok\n"),
    }
}

async fn obstacle(bot: &Bot) -> Option<&'static str> {
    if bot.shutdown.is_cancelled() {
        return Some("shutting down\n");
    }
    let (folder, needed) = (bot.config.data_dir.clone(), bot.config.min_free_bytes);
    let disk = spawn_blocking(move || has_room(&folder, needed));
    match timeout(PROBE_TIMEOUT, disk).await {
        Ok(Ok(Ok(true))) => {}
        Ok(Ok(Ok(false))) => return Some("the data directory's disk is full\n"),
        _ => return Some("the data directory cannot be written\n"),
    }
    match timeout(PROBE_TIMEOUT, bot.store.takes_writes()).await {
        Ok(Ok(true)) => None,
        Ok(Ok(false)) => Some("the database is read-only\n"),
        _ => Some("the database does not answer\n"),
    }
}

/// It writes too, since free space says nothing of a quota, of inodes or of a read-only mount.
fn has_room(folder: &Path, needed: u64) -> io::Result<bool> {
    std::fs::create_dir_all(folder)?;
    let disk = rustix::fs::statvfs(folder)?;
    if disk.f_bavail.saturating_mul(disk.f_frsize) < needed {
        return Ok(false);
    }
    tempfile::tempfile_in(folder)?.write_all(b"probe")?;
    Ok(true)
}

async fn metrics(State(bot): State<Arc<Bot>>) -> impl IntoResponse {
    let format = [(
        header::CONTENT_TYPE,
        "application/openmetrics-text; version=1.0.0; charset=utf-8",
    )];
    (format, bot.metrics.render(&bot.store).await)
}
