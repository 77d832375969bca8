//! Probes and metrics.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;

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
    if bot.shutdown.is_cancelled() {
        return (StatusCode::SERVICE_UNAVAILABLE, "shutting down\n");
    }
    match tokio::time::timeout(PROBE_TIMEOUT, bot.store.ping()).await {
        Ok(Ok(())) => (StatusCode::OK, "ok\n"),
        _ => (
            StatusCode::SERVICE_UNAVAILABLE,
            "the database does not answer\n",
        ),
    }
}

async fn metrics(State(bot): State<Arc<Bot>>) -> impl IntoResponse {
    let format = [(
        header::CONTENT_TYPE,
        "application/openmetrics-text; version=1.0.0; charset=utf-8",
    )];
    (format, bot.metrics.render(&bot.store).await)
}
