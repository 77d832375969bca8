//! How a call to GitHub fails.

use chrono::{DateTime, TimeDelta, Utc};
use http::{HeaderMap, StatusCode};
use serde::Deserialize;

/// GitHub asks for this wait where it names no time.
const DEFAULT_WAIT_SECONDS: i64 = 60;
/// A little over the hour after which the primary limit is renewed.
const LONGEST_WAIT_SECONDS: i64 = 3700;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("GitHub answered {status}: {message}")]
    Status { status: u16, message: String },
    #[error("GitHub's rate limit is spent until {until}")]
    RateLimited { until: DateTime<Utc> },
    /// A secondary rate limit. Unlike the primary one, it need not be over when its time is.
    #[error("GitHub's secondary rate limit turned the call away")]
    Throttled { until: DateTime<Utc> },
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

    /// The earliest time for another call, if this is a rate limit.
    pub fn limited_until(&self) -> Option<DateTime<Utc>> {
        match self {
            Self::RateLimited { until } | Self::Throttled { until } => Some(*until),
            _ => None,
        }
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

        let retry_after = number(headers, "retry-after");
        let is_spent = number(headers, "x-ratelimit-remaining") == Some(0);
        let limited = match status.as_u16() {
            429 => true,
            403 => retry_after.is_some() || is_spent || message.contains("rate limit"),
            422 => message.contains("too quickly"),
            _ => false,
        };
        if !limited {
            return Self::Status {
                status: status.as_u16(),
                message,
            };
        }
        if is_spent && retry_after.is_none() {
            // The reset time is rounded down to a second.
            let reset = number(headers, "x-ratelimit-reset");
            let seconds = reset.map(|reset| reset.saturating_sub(now.timestamp() - 1));
            return Self::RateLimited {
                until: after(now, seconds),
            };
        }
        Self::Throttled {
            until: after(now, retry_after),
        }
    }

    /// GraphQL answers 200 whatever happens, so its errors are given the statuses that REST would
    /// use.
    pub(super) fn of_graphql(error: &serde_json::Value, now: DateTime<Utc>) -> Self {
        let message = error["message"].as_str().unwrap_or_default().to_owned();
        let until = after(now, None);
        let status = match error["type"].as_str() {
            _ if message.contains("secondary rate limit") || message.contains("too quickly") => {
                return Self::Throttled { until };
            }
            Some("RATE_LIMITED" | "RATE_LIMIT") => return Self::RateLimited { until },
            Some("FORBIDDEN") => 403,
            Some("NOT_FOUND") => 404,
            Some("STALE_DATA") => 409,
            Some("INTERNAL" | "SERVICE_UNAVAILABLE") => 500,
            // Only a query that the schema does not allow has `extensions` in place of a type.
            None if error["extensions"].is_null() => 500,
            _ => 422,
        };
        Self::Status { status, message }
    }
}

fn after(now: DateTime<Utc>, seconds: Option<i64>) -> DateTime<Utc> {
    let seconds = seconds.unwrap_or(DEFAULT_WAIT_SECONDS);
    now + TimeDelta::seconds(seconds.clamp(1, LONGEST_WAIT_SECONDS))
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
        let error = Error::of_answer(StatusCode::from_u16(status).unwrap(), &headers, body, now);
        Some((error.limited_until()? - now).num_seconds())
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
