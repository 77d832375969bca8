//! What a review covered, what it left out, and why it posted no comment. The check run and the
//! dashboard both read it.

use serde::{Deserialize, Serialize};

use crate::settings::Mistake;

/// Stored as JSON, so a field that is added later needs a default. What could not be read is in
/// `Tally::skipped`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    /// The folders of the modules that were analysed. The top of the repository is the empty
    /// string.
    pub reviewed: Vec<String>,
    /// What `exclude` left out: a change's Terraform files, or a scan's module folders.
    pub excluded: Vec<String>,
    /// In the settings that were used.
    pub mistakes: Vec<Mistake>,
    /// In the settings that the change writes.
    pub new_mistakes: Vec<Mistake>,
    /// A remote module's host was down, so a finding may be missing.
    pub partial: bool,
    pub silence: Option<Silence>,
}

/// Why a review posted no new comments.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Silence {
    CheckOnly,
    Merged,
    Paused,
    Draft,
    /// GitHub took no review, as in a locked conversation.
    Refused,
}
