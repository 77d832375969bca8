//! How a call to GitHub fails.

use chrono::{DateTime, TimeDelta, Utc};
use http::{HeaderMap, StatusCode};
use serde::Deserialize;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("GitHub answered {status}: {message}")]
    Status { status: u16, message: String },
    #[error("GitHub's rate limit is spent until {until}")]
    RateLimited { until: DateTime<Utc> },
    #[error("GitHub did not answer in time")]
    Timeout,
    #[error("the call to GitHub failed: {0}")]
    Transport(String),
    #[error("GitHub's answer was not understood: {0}")]
    Malformed(#[from] serde_json::Error),
}

impl Error {
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Status { status, .. } => Some(*status),
            _ => None,
        }
    }

    /// Whether GitHub understood the call and will not have it.
    pub fn is_refusal(&self) -> bool {
        matches!(self.status(), Some(403 | 404 | 410 | 422))
    }

    /// Keeps only the cause: octocrab's own text adds a backtrace.
    pub(super) fn transport(error: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self::Transport(anyhow::Error::new(error).root_cause().to_string())
    }

    pub(super) fn of_answer(
        status: StatusCode,
        headers: &HeaderMap,
        body: &str,
        now: DateTime<Utc>,
    ) -> Self {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Body {
            message: Option<String>,
            errors: Vec<serde_json::Value>,
        }
        let body: Body = serde_json::from_str(body).unwrap_or_default();
        let mut message = body
            .message
            .unwrap_or_else(|| status.canonical_reason().unwrap_or_default().to_owned());
        for detail in body
            .errors
            .iter()
            .filter_map(|error| error.as_str().or(error["message"].as_str()))
        {
            message = format!("{message}; {detail}");
        }

        let wait = if let Some(seconds) = number(headers, "retry-after") {
            Some(seconds)
        } else if number(headers, "x-ratelimit-remaining") == Some(0) {
            // The reset time is rounded down to a second.
            number(headers, "x-ratelimit-reset")
                .map(|reset| reset.saturating_sub(now.timestamp() - 1))
        } else {
            None
        };
        let limited = match status.as_u16() {
            429 => true,
            403 => wait.is_some() || message.contains("rate limit"),
            422 => message.contains("too quickly"),
            _ => false,
        };
        if limited {
            Self::RateLimited {
                until: now + TimeDelta::seconds(wait.unwrap_or(60).clamp(1, 3700)),
            }
        } else {
            Self::Status {
                status: status.as_u16(),
                message,
            }
        }
    }
}

pub(super) fn number(headers: &HeaderMap, name: &str) -> Option<i64> {
    headers.get(name)?.to_str().ok()?.parse().ok()
}

/// Turns a 404 into None.
pub(super) fn found<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    match result {
        Err(Error::Status { status: 404, .. }) => Ok(None),
        other => other.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(status: u16, headers: &[(&'static str, &str)], body: &str) -> Option<i64> {
        let headers = headers
            .iter()
            .map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()))
            .collect();
        let now = DateTime::from_timestamp(1000, 0).unwrap();
        match Error::of_answer(StatusCode::from_u16(status).unwrap(), &headers, body, now) {
            Error::RateLimited { until } => Some((until - now).num_seconds()),
            _ => None,
        }
    }

    #[test]
    fn tells_rate_limits_from_refusals() {
        assert_eq!(wait(403, &[("retry-after", "8")], ""), Some(8));
        assert_eq!(
            wait(
                403,
                &[
                    ("x-ratelimit-remaining", "0"),
                    ("x-ratelimit-reset", "1030")
                ],
                ""
            ),
            Some(31)
        );
        assert_eq!(
            wait(
                403,
                &[],
                r#"{"message": "You have exceeded a secondary rate limit."}"#
            ),
            Some(60)
        );
        assert_eq!(wait(429, &[], "<html>"), Some(60));
        assert_eq!(
            wait(422, &[], r#"{"errors": ["was submitted too quickly"]}"#),
            Some(60)
        );
        assert_eq!(
            wait(
                403,
                &[("x-ratelimit-remaining", "9")],
                r#"{"message": "Resource not accessible"}"#
            ),
            None
        );
        assert_eq!(
            wait(422, &[], r#"{"errors": ["Line could not be resolved"]}"#),
            None
        );
    }
}
