//! One call to GitHub, and lists of several pages.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chrono::{DateTime, Utc};
use http::{HeaderMap, HeaderValue, Method, header};
use octocrab::Octocrab;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use secrecy::{ExposeSecret, SecretString};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::error::number;
use super::{Error, Host, Result};

/// What the calls have cost, for the metrics.
#[derive(Default)]
pub struct Usage {
    pub requests: Counter,
    pub errors: Family<[(&'static str, &'static str); 1], Counter>,
    /// By installation.
    budgets: Mutex<HashMap<i64, Budget>>,
}

/// An installation's primary rate limit, as GitHub last told it.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub limit: i64,
    pub remaining: i64,
    pub renewal: DateTime<Utc>,
}

impl Budget {
    /// None where the limit is off, as it is by default on Enterprise Server. GraphQL is counted
    /// apart.
    fn of_answer(headers: &HeaderMap) -> Option<Self> {
        let resource = headers.get("x-ratelimit-resource");
        if resource.is_some_and(|resource| resource == "graphql") {
            return None;
        }
        Some(Self {
            limit: number(headers, "x-ratelimit-limit")?,
            remaining: number(headers, "x-ratelimit-remaining")?,
            renewal: DateTime::from_timestamp(number(headers, "x-ratelimit-reset")?, 0)?,
        })
    }
}

impl Usage {
    pub fn lowest_remaining(&self) -> Option<i64> {
        let mut budgets = self.budgets.lock().unwrap();
        budgets.retain(|_, budget| budget.renewal > Utc::now());
        budgets.values().map(|budget| budget.remaining).min()
    }

    /// None once it has been renewed.
    pub(super) fn budget(&self, installation: i64) -> Option<Budget> {
        let budget = self.budgets.lock().unwrap().get(&installation).copied();
        budget.filter(|budget| budget.renewal > Utc::now())
    }

    fn count(&self, error: &Error) {
        let kind = match error {
            // That is how GitHub says that there is no settings file.
            Error::Status { status: 404, .. } => return,
            Error::Status { status: 500.., .. } | Error::Malformed(_) => "server",
            Error::Status { .. } => "refused",
            Error::RateLimited { .. } | Error::Throttled { .. } => "rate_limit",
            Error::Timeout => "timeout",
            Error::Transport(_) => "connection",
        };
        self.errors.get_or_create(&[("kind", kind)]).inc();
    }
}

pub(super) struct Transport {
    pub host: Host,
    timeout: Duration,
    /// It holds no credentials, so that all installations share its connections.
    client: Octocrab,
    pub usage: Arc<Usage>,
}

#[derive(Clone)]
pub(super) struct Call<'a> {
    pub method: Method,
    pub url: String,
    pub body: Option<&'a Value>,
}

pub(super) struct Answer {
    body: String,
    /// The query that gives the next page.
    next: Option<String>,
}

impl Answer {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        Ok(serde_json::from_str(&self.body)?)
    }
}

impl Transport {
    pub fn new(host: Host, usage: Arc<Usage>, timeout: Duration) -> anyhow::Result<Self> {
        // reqwest obeys HTTPS_PROXY, as git does. Redirects are left to octocrab.
        let engine = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        let engine = if host.is_plain_http() {
            engine.no_proxy()
        } else {
            engine
        };
        let client = Octocrab::builder()
            .base_uri(host.api_origin())?
            .build_with_reqwest(engine.build()?)?;
        Ok(Self {
            host,
            timeout,
            client,
            usage,
        })
    }

    pub async fn send(
        &self,
        call: Call<'_>,
        token: &SecretString,
        installation: Option<i64>,
    ) -> Result<Answer> {
        self.usage.requests.inc();
        let (method, url) = (call.method.clone(), call.url.clone());
        let answer =
            tokio::time::timeout(self.timeout, self.exchange(call, token, installation)).await;
        answer.unwrap_or(Err(Error::Timeout)).inspect_err(|error| {
            tracing::debug!(%method, url, %error, "a call to GitHub failed");
            self.usage.count(error);
        })
    }

    async fn exchange(
        &self,
        call: Call<'_>,
        token: &SecretString,
        installation: Option<i64>,
    ) -> Result<Answer> {
        let mut bearer = HeaderValue::try_from(format!("Bearer {}", token.expose_secret()))
            .map_err(Error::transport)?;
        bearer.set_sensitive(true);
        let request = http::Request::builder()
            .method(call.method)
            .uri(call.url)
            .header(header::AUTHORIZATION, bearer)
            .header(header::ACCEPT, "application/vnd.github+json");
        let request = self
            .client
            .build_request(request, call.body)
            .map_err(Error::transport)?;
        let response = self
            .client
            .execute(request)
            .await
            .map_err(Error::transport)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = self
            .client
            .body_to_string(response)
            .await
            .map_err(Error::transport)?;

        if let Some((installation, budget)) = installation.zip(Budget::of_answer(&headers)) {
            self.usage
                .budgets
                .lock()
                .unwrap()
                .insert(installation, budget);
        }
        if !status.is_success() {
            return Err(Error::of_answer(status, &headers, &body, Utc::now()));
        }
        Ok(Answer {
            body,
            next: headers
                .get(header::LINK)
                .and_then(|link| next_query(link.to_str().ok()?)),
        })
    }
}

/// Only the query is taken from a link, so that no answer can send a token elsewhere.
fn next_query(links: &str) -> Option<String> {
    let link = links
        .split('<')
        .find(|link| link.contains("rel=\"next\""))?;
    Some(link.split_once('>')?.0.split_once('?')?.1.to_owned())
}

/// The App or one of its installations.
pub(super) trait Caller: Sync {
    fn host(&self) -> &Host;

    fn send(&self, call: Call<'_>) -> impl Future<Output = Result<Answer>> + Send;

    async fn read<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.send(Call {
            method: Method::GET,
            url: self.host().api(path),
            body: None,
        })
        .await?
        .json()
    }

    async fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<T> {
        self.send(Call {
            method,
            url: self.host().api(path),
            body: Some(body),
        })
        .await?
        .json()
    }

    /// Reads page after page for as long as `more` holds of the last one.
    async fn pages<P: DeserializeOwned>(
        &self,
        path: &str,
        more: impl Fn(&P) -> bool,
    ) -> Result<Vec<P>> {
        let (path, filter) = path.split_once('?').unwrap_or((path, ""));
        let mut next = Some(format!("per_page=100&{filter}"));
        let mut pages = Vec::new();
        while let Some(query) = next {
            let url = self
                .host()
                .api(&format!("{path}?{}", query.trim_end_matches('&')));
            let answer = self
                .send(Call {
                    method: Method::GET,
                    url,
                    body: None,
                })
                .await?;
            let page = answer.json()?;
            next = answer.next.filter(|_| more(&page));
            pages.push(page);
        }
        Ok(pages)
    }

    async fn all<T: DeserializeOwned>(&self, path: &str) -> Result<Vec<T>> {
        Ok(self
            .pages::<Vec<T>>(path, |_| true)
            .await?
            .into_iter()
            .flatten()
            .collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_next_page() {
        let links = r#"<https://a.example/x?page=1>; rel="prev", <https://a.example/x?per_page=100&page=3>; rel="next""#;
        assert_eq!(next_query(links).as_deref(), Some("per_page=100&page=3"));
        assert_eq!(
            next_query(r#"<https://a.example/x?page=1>; rel="first""#),
            None
        );
    }
}
