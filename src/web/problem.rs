//! Why a request cannot be answered. Handlers return a [`Problem`], and [`explain`] makes a page or
//! JSON of it.

use axum::Json;
use axum::extract::Request;
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;
use serde_json::json;

use super::links;
use super::view::{layout, text::prose};
use crate::github;

pub type Result<T> = std::result::Result<T, Problem>;

#[derive(Clone, Debug)]
pub struct Problem {
    status: StatusCode,
    message: String,
    /// The page of the form that was sent, for after a new sign-in.
    form_page: Option<String>,
}

impl Problem {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            form_page: None,
        }
    }

    pub fn returning_to(self, form_page: String) -> Self {
        Self {
            form_page: Some(form_page),
            ..self
        }
    }

    pub fn signed_out() -> Self {
        Self::new(
            StatusCode::UNAUTHORIZED,
            "Sign in, or send a user access token of this GitHub App as the bearer.",
        )
    }

    /// The same for what is hidden as for what does not exist.
    pub fn not_found() -> Self {
        Self::new(
            StatusCode::NOT_FOUND,
            "There is nothing here, or it belongs to a repository that you cannot read.",
        )
    }

    pub fn not_set_up() -> Self {
        let message = "firstapply has no GitHub App yet. To register one, open the link that the server has logged.";
        Self::new(StatusCode::SERVICE_UNAVAILABLE, message)
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    fn page(&self) -> Response {
        let title = match self.status.as_u16() {
            403 => "That is not allowed",
            404 => "Nothing here",
            400..500 => "That request is not valid",
            _ => "Not available",
        };
        let body =
            html! { p { (prose(&self.message)) } p { a.button href="/" { "Go to the overview" } } };
        (self.status, layout::message(title, body)).into_response()
    }

    fn json(&self) -> Response {
        let challenge = (self.status == StatusCode::UNAUTHORIZED)
            .then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (
            self.status,
            challenge,
            Json(json!({ "error": self.message })),
        )
            .into_response()
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.status, axum::Extension(self)).into_response()
    }
}

impl From<sqlx::Error> for Problem {
    fn from(error: sqlx::Error) -> Self {
        tracing::error!(%error, "a page's query failed");
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "The database did not answer. Try again in a moment.",
        )
    }
}

impl From<github::Error> for Problem {
    fn from(error: github::Error) -> Self {
        tracing::warn!(%error, "a page's call to GitHub failed");
        Self::new(
            StatusCode::BAD_GATEWAY,
            format!("This needs an answer from GitHub, but {error}. Try again in a moment."),
        )
    }
}

impl From<anyhow::Error> for Problem {
    fn from(error: anyhow::Error) -> Self {
        tracing::error!(error = format!("{error:#}"), "a request failed");
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "That did not work. The server's log says why.",
        )
    }
}

pub async fn explain(request: Request, next: Next) -> Response {
    let (uri, method) = (request.uri().clone(), request.method().clone());
    let mut response = next.run(request).await;
    let problem = match response.extensions_mut().remove::<Problem>() {
        Some(problem) => problem,
        None => match in_plain_words(response.status()) {
            Some(message) => Problem::new(response.status(), message),
            None => return response,
        },
    };
    if links::is_api(&uri) {
        problem.json()
    } else if problem.status != StatusCode::UNAUTHORIZED {
        problem.page()
    } else if let Some(page) = &problem.form_page {
        Redirect::to(&links::with_next("/welcome?unsaved=true", Some(page))).into_response()
    } else {
        let next = uri
            .path_and_query()
            .filter(|_| method == Method::GET)
            .map(|target| target.as_str());
        Redirect::to(&links::with_next("/welcome", next)).into_response()
    }
}

/// For axum's own refusals, whose texts are empty or speak of Rust's types.
fn in_plain_words(status: StatusCode) -> Option<&'static str> {
    match status {
        StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY => {
            Some("A parameter is given twice, or has a value that it cannot take.")
        }
        StatusCode::METHOD_NOT_ALLOWED => Some("This address does not take that kind of request."),
        StatusCode::PAYLOAD_TOO_LARGE => Some("The form holds too much text."),
        StatusCode::UNSUPPORTED_MEDIA_TYPE => Some("This address takes only a form."),
        _ => None,
    }
}
