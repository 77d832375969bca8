//! The routes for people, and the headers that every answer on them has.

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::HeaderValue;
use axum::http::header::{self, CACHE_CONTROL, CONTENT_TYPE};
use axum::middleware::{from_fn, map_response_with_state};
use axum::response::Response;
use axum::routing::{get, post};

use super::problem::{self, Problem};
use super::view::layout::{ICON, STYLE};
use super::{api, export, pages, setup, sign_in};
use crate::bot::Bot;

const LARGEST_FORM: usize = 32 * 1024;
/// Pages name an asset with its digest.
const FOREVER: &str = "public, max-age=31536000, immutable";

pub fn router(bot: Arc<Bot>) -> Router {
    let mut assets = Router::new();
    for asset in [&*STYLE, &*ICON] {
        let answer = (
            [(CONTENT_TYPE, asset.media_type), (CACHE_CONTROL, FOREVER)],
            asset.text,
        );
        assets = assets.route(asset.path, get(answer));
    }
    Router::new()
        .route("/", get(pages::overview::show))
        .route("/findings", get(pages::findings::list))
        .route("/findings.csv", get(export::csv))
        .route("/findings/{id}", get(pages::finding::show))
        .route("/findings/{id}/ignore", post(pages::actions::ignore))
        .route("/findings/{id}/reopen", post(pages::actions::reopen))
        .route("/repositories", get(pages::repositories::list))
        .route("/repositories/{id}", get(pages::repository::show))
        .route(
            "/repositories/{id}/reviews",
            get(pages::repository::reviews),
        )
        .route("/repositories/{id}/pulls", get(pages::repository::pulls))
        .route("/repositories/{id}/pulls/{number}", get(pages::pull::show))
        .route(
            "/repositories/{id}/pulls/{number}/review",
            post(pages::actions::review_again),
        )
        .route("/repositories/{id}/scan", post(pages::actions::scan_again))
        .route("/rules", get(pages::rules::list))
        .route("/rules/{id}", get(pages::rules::show))
        .route("/install", get(pages::repositories::install))
        .route("/welcome", get(sign_in::welcome))
        .route("/login", get(sign_in::start))
        .route(sign_in::CALLBACK, get(sign_in::finish))
        .route("/logout", post(sign_in::sign_out))
        .merge(setup::routes())
        .merge(api::routes())
        .merge(assets)
        .fallback(async || Problem::not_found())
        .layer(DefaultBodyLimit::max(LARGEST_FORM))
        .layer(from_fn(problem::explain))
        .layer(map_response_with_state(bot.clone(), protect))
        .with_state(bot)
}

async fn protect(State(bot): State<Arc<Bot>>, mut response: Response) -> Response {
    // The pages have no script at all. The one form that leaves is the manifest's.
    let policy = format!(
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self' {}; \
         base-uri 'none'; frame-ancestors 'none'",
        bot.config.github.web("")
    );
    let headers = response.headers_mut();
    headers.insert(
        header::CONTENT_SECURITY_POLICY,
        policy.try_into().expect("an origin is ASCII"),
    );
    headers.insert(
        header::X_CONTENT_TYPE_OPTIONS,
        HeaderValue::from_static("nosniff"),
    );
    headers.insert(
        header::REFERRER_POLICY,
        HeaderValue::from_static("same-origin"),
    );
    headers
        .entry(CACHE_CONTROL)
        .or_insert(HeaderValue::from_static("no-store"));
    if bot.config.public_url.scheme() == "https" {
        headers.insert(
            header::STRICT_TRANSPORT_SECURITY,
            HeaderValue::from_static("max-age=31536000"),
        );
    }
    response
}
