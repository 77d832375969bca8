//! `POST /webhook`: verify, store, answer. A 2xx means that the work is in Postgres, or that there
//! is none.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;

use crate::bot::Bot;
use crate::github::Event;

/// GitHub sends nothing larger.
const MAX_PAYLOAD: usize = 25 << 20;
/// GitHub waits for ten seconds.
const STORE_TIMEOUT: Duration = Duration::from_secs(8);

pub fn routes() -> Router<Arc<Bot>> {
    Router::new().route(
        "/webhook",
        post(receive).layer(DefaultBodyLimit::max(MAX_PAYLOAD)),
    )
}

async fn receive(
    State(bot): State<Arc<Bot>>,
    headers: HeaderMap,
    body: Bytes,
) -> (StatusCode, &'static str) {
    let (status, result) = take(&bot, &headers, &body).await;
    bot.metrics.count_webhook(result);
    (status, result)
}

async fn take(bot: &Bot, headers: &HeaderMap, body: &[u8]) -> (StatusCode, &'static str) {
    let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
    let Some(app) = bot.app() else {
        return (StatusCode::SERVICE_UNAVAILABLE, "not_set_up");
    };
    if !header("x-hub-signature-256").is_some_and(|signature| app.signed(body, signature)) {
        return (StatusCode::UNAUTHORIZED, "bad_signature");
    }
    let (name, delivery) = (
        header("x-github-event").unwrap_or_default(),
        header("x-github-delivery"),
    );
    let event = match Event::parse(name, body) {
        Ok(Some(event)) => event,
        Ok(None) => return (StatusCode::OK, "unused"),
        Err(error) => {
            tracing::warn!(event = name, delivery, %error, "a signed payload was not understood");
            return (StatusCode::BAD_REQUEST, "malformed");
        }
    };
    let stored = tokio::time::timeout(STORE_TIMEOUT, bot.accept(delivery, &event)).await;
    match stored.unwrap_or(Err(sqlx::Error::PoolTimedOut)) {
        Ok(true) => (StatusCode::ACCEPTED, "queued"),
        Ok(false) => (StatusCode::OK, "unused"),
        Err(error) => {
            tracing::warn!(event = name, delivery, %error, "a delivery could not be stored, and will be caught up on");
            (StatusCode::SERVICE_UNAVAILABLE, "not_stored")
        }
    }
}
