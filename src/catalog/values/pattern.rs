//! A regular expression that is compiled when it is first used.

use std::error::Error;
use std::sync::{Arc, OnceLock};

use regex::{Regex, RegexBuilder};

pub(super) const MAX_SOURCE_BYTES: usize = 1_000;
/// What a written pattern may compile to. The time of a match grows with this.
const MAX_WRITTEN_BYTES: usize = 1 << 20;
/// The vendors' patterns repeat classes of all of Unicode.
const MAX_PUBLISHED_BYTES: usize = 10 << 20;

/// Its clones share what is compiled.
#[derive(Clone, Debug)]
pub struct Pattern {
    pub source: Arc<str>,
    is_published: bool,
    compiled: Arc<OnceLock<Result<Regex, String>>>,
}

impl Pattern {
    pub(super) fn new(source: &str) -> Self {
        Self {
            source: source.into(),
            is_published: false,
            compiled: Arc::default(),
        }
    }

    pub(super) fn published(self) -> Self {
        Self {
            is_published: true,
            ..self
        }
    }

    /// `None` if it has a mistake, which the tests and the settings do not let pass.
    pub fn regex(&self) -> Option<&Regex> {
        self.compiled.get_or_init(|| self.compile()).as_ref().ok()
    }

    pub fn mistake(&self) -> Option<String> {
        self.compiled.get_or_init(|| self.compile()).clone().err()
    }

    fn compile(&self) -> Result<Regex, String> {
        let source = &*self.source;
        if source.len() > MAX_SOURCE_BYTES && !self.is_published {
            return Err(format!("a pattern may have up to {MAX_SOURCE_BYTES} bytes"));
        }
        let limit = match self.is_published {
            true => MAX_PUBLISHED_BYTES,
            false => MAX_WRITTEN_BYTES,
        };
        let built = RegexBuilder::new(source).size_limit(limit).build();
        built.map_err(|error| match error {
            regex::Error::CompiledTooBig(_) => {
                format!("the pattern `{source}` is too large: leave its counts to `length`")
            }
            other => not_valid(source, &other),
        })
    }
}

pub(super) fn not_valid(source: &str, error: &dyn Error) -> String {
    // The lines before the last draw the place of the mistake.
    let text = error.to_string();
    let reason = text.lines().last().unwrap_or_default();
    let reason = reason.trim_start_matches("error: ");
    format!("the pattern `{source}` is not valid: {reason}")
}
