//! The HTTP routes.

mod api;
mod cookies;
mod export;
mod extract;
mod health;
mod links;
mod pages;
mod problem;
mod query;
mod search;
mod secret;
mod setup;
mod sign_in;
mod site;
mod view;
mod viewer;
mod webhook;

use std::sync::Arc;

use axum::Router;
pub use setup::{Vault, adopt_or_offer};

use crate::bot::Bot;

pub fn router(bot: Arc<Bot>) -> Router {
    Router::new()
        .merge(webhook::routes())
        .merge(health::routes())
        .with_state(bot.clone())
        .merge(site::router(bot))
}
