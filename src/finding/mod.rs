//! A finding, its fingerprint and its fix. A finding is self-contained: showing it needs no file.
//!
//! Its texts are plain, with code between backticks. They quote users' code, so every output
//! escapes them.

mod fix;
pub mod plan;

pub use fix::{Edit, Fix, apply_edits};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// A clean-up.
    Note,
    /// A race or a likely failure.
    Warning,
    /// It fails or destroys for an input that we can name.
    Error,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub rule: String,
    pub severity: Severity,
    /// See [`fingerprint`]. Unique within a report.
    pub fingerprint: String,
    /// The fingerprints that earlier releases may have given this fault. Threads and ignores follow
    /// them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub former_fingerprints: Vec<String>,
    /// The fingerprints of the other faults of its cause, which it speaks for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub member_fingerprints: Vec<String>,
    /// Where each of those stands, with its message as the label. `related` has only the first few.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub member_places: Vec<Place>,
    /// What fails and when, in a sentence.
    pub message: String,
    /// The cause, in a sentence or two.
    pub why: String,
    /// What to do, for when there is no fix.
    pub advice: String,
    /// The folder of the module that has the fault. A review may place it at its cause in another.
    pub module: String,
    /// The blocks involved, the faulty one first.
    pub addresses: Vec<String>,
    /// The names of the environments in which it holds. There are none if we know of none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub environments: Vec<String>,
    /// Where the fault is mended.
    pub place: Place,
    /// The other places, the likeliest cause first. Never in a remote module.
    pub related: Vec<Place>,
    /// The way from cause to effect, if it has steps worth drawing.
    pub chain: Vec<Link>,
    pub fix: Option<Fix>,
    /// Set if a `firstapply:ignore` comment silences it: the reason, which may be empty.
    pub ignored: Option<String>,
}

impl Finding {
    /// Adds a sentence to `why`. A link to a source stays at the end, where it can be clicked.
    pub fn explain(&mut self, sentence: &str) {
        let link = self.why.rfind(" See http");
        let link = link.filter(|start| !self.why[start + " See ".len()..].contains(' '));
        (self.why).insert_str(link.unwrap_or(self.why.len()), &format!(" {sentence}"));
    }
}

/// Lines and columns start at 1. Columns count characters, and `end_column` is one past the last.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub end_line: u32,
    pub column: u32,
    pub end_column: u32,
    pub label: String,
    /// Whole lines from `line` on, without their ends. A long place keeps only its first lines.
    pub excerpt: Vec<String>,
    /// The first and last line of the enclosing top-level block, or of the local value.
    pub block_lines: (u32, u32),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub from: String,
    pub to: String,
    /// Reads between the two, such as "defers" or "must wait for".
    pub label: String,
    /// An order that the configuration needs and lacks.
    pub missing: bool,
}

/// What could not be analysed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Skipped {
    /// A file or a folder; for a module that cannot be had, its `source`.
    pub file: String,
    pub line: Option<u32>,
    pub reason: String,
    pub kind: SkipKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SkipKind {
    /// It cannot be read or parsed, is past a limit, or made the analyser fail.
    Unreadable,
    /// A called module that cannot be had. Its caller is still analysed.
    OpaqueModule,
    /// A file of values that cannot be read, or an environment that is past a limit. Its root is
    /// still analysed, without those values.
    UnknownValues,
}

/// Identifies a fault through pushes. It is made of the rule, the module and addresses, never of
/// lines or file names. Stored findings and posted comments hold it, so its recipe must not change.
pub fn fingerprint<'a>(
    rule: &'a str,
    module: &'a str,
    identity: impl IntoIterator<Item = &'a str>,
) -> String {
    let mut hash = Sha256::new();
    for part in [rule, module].into_iter().chain(identity) {
        hash.update(part);
        hash.update([0]);
    }
    hex::encode(&hash.finalize()[..10])
}
