//! Why a job did not finish.

use chrono::{DateTime, Utc};

use crate::{git, github};

pub type Result<T> = std::result::Result<T, Failure>;

/// Its text is shown on pull requests. The database's own words go only to the log.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    GitHub(#[from] github::Error),
    #[error("the checkout failed: {0}")]
    Git(git::Error),
    #[error("the database could not be used")]
    Store(sqlx::Error),
    /// It may pass.
    #[error("{0}")]
    Passing(String),
    /// Trying again cannot help.
    #[error("{0}")]
    Lasting(String),
    /// The change itself is past a limit. Trying again cannot help, and it does not pass a check
    /// that blocks.
    #[error("{0}")]
    Refused(String),
    /// No fault: the job must run again at this time.
    #[error("the job must wait")]
    Wait(DateTime<Utc>),
    /// No fault either: a scan leaves the rest of the hour's calls to reviews.
    #[error("what is left of GitHub's rate limit is kept for pull requests")]
    Rationed(DateTime<Utc>),
}

impl From<git::Error> for Failure {
    fn from(error: git::Error) -> Self {
        match error {
            git::Error::TooLarge(limit) if !limit.starts_with("the checkout") => {
                Self::Refused(limit)
            }
            git::Error::TooLarge(limit) => {
                Self::Refused(format!("{limit} (the server's FIRSTAPPLY_CHECKOUT_MB)"))
            }
            other => Self::Git(other),
        }
    }
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        // Postgres's classes "data exception" and "program limit exceeded" are about what it was
        // sent.
        match error.as_database_error().and_then(|error| error.code()) {
            Some(code) if code.starts_with("22") || code.starts_with("54") => Self::Refused(
                format!("the database cannot store what was found in it (SQLSTATE {code})"),
            ),
            _ => Self::Store(error),
        }
    }
}

impl Failure {
    /// With the usual first delay, the attempts span four minutes.
    const MAX_ATTEMPTS: u32 = 8;

    /// When to go on, if this is a wait and not a fault.
    pub fn resume_at(&self) -> Option<DateTime<Utc>> {
        match self {
            Self::Wait(until) | Self::Rationed(until) => Some(*until),
            Self::GitHub(error) => error.limited_until(),
            _ => None,
        }
    }

    /// Whether to give up, after so many earlier failures.
    pub fn is_final(&self, failures: u32) -> bool {
        matches!(self, Self::Lasting(_) | Self::Refused(_))
            || self.resume_at().is_none() && failures + 1 >= Self::MAX_ATTEMPTS
    }

    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::GitHub(error) if error.is_refusal())
    }

    /// Whether the fault lies outside the change. A 422 is GitHub's answer to what was sent, which
    /// the change shapes.
    pub fn is_outage(&self) -> bool {
        match self {
            Self::Refused(_) => false,
            Self::GitHub(error) => error.status() != Some(422),
            _ => true,
        }
    }

    pub fn is_throttle(&self) -> bool {
        matches!(self, Self::GitHub(github::Error::Throttled { .. }))
    }

    pub fn for_log(&self) -> String {
        match self {
            Self::Store(cause) => format!("{self}: {cause}"),
            _ => self.to_string(),
        }
    }
}

/// For a write that the job can do without, such as an edit of a comment that someone has deleted.
pub fn unless_refused(result: std::result::Result<(), github::Error>) -> Result<()> {
    match result {
        Err(error) if error.is_refusal() => {
            tracing::info!(%error, "going on without a write that GitHub refused");
            Ok(())
        }
        other => Ok(other?),
    }
}
