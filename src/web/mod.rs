//! The HTTP routes.

mod health;
mod webhook;

use std::sync::Arc;

use axum::Router;

use crate::bot::Bot;

pub fn router(bot: Arc<Bot>) -> Router {
    Router::new().merge(webhook::routes()).merge(health::routes()).with_state(bot)
}
