//! `.firstapply.toml`. `docs/settings.md` is its manual.

use std::collections::BTreeMap;
use std::fmt;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use toml::Spanned;

use crate::catalog::orders::Order;
use crate::finding::Severity;
use crate::rules::{self, RULES, Rule};
use crate::terraform::Dialect;
use crate::terraform::tree::{is_terraform_file, join};

pub const FILE_NAME: &str = ".firstapply.toml";
const MAX_FILE_BYTES: usize = 256 << 10;

#[derive(Clone, Default)]
pub struct Settings {
    /// None chooses by the files of each module.
    pub dialect: Option<Dialect>,
    pub fail_on: FailOn,
    /// The bot fills the check run, and posts no review.
    pub check_only: bool,
    pub ignore_comments: IgnoreComments,
    /// The user's own hidden orders.
    pub orders: Vec<Order>,
    exclude: Option<Gitignore>,
    rules: BTreeMap<&'static str, RuleLevel>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    #[default]
    Never,
    Error,
    Warning,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum IgnoreComments {
    #[default]
    Allowed,
    NeedReason,
    Forbidden,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum RuleLevel {
    Off,
    /// The rule's own severities, for undoing an organisation's choice.
    On,
    Note,
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mistake {
    pub file: String,
    pub line: u32,
    pub message: String,
}

impl fmt::Display for Mistake {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}: {}", self.file, self.line, self.message)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    fail_on: Option<FailOn>,
    check_only: Option<bool>,
    exclude: Option<Spanned<Vec<Spanned<String>>>>,
    ignore_comments: Option<IgnoreComments>,
    dialect: Option<Dialect>,
    #[serde(default)]
    rules: BTreeMap<Spanned<String>, RuleLevel>,
    #[serde(default)]
    order: Vec<Order>,
}

/// A byte offset, and what is wrong there.
type Fault = (usize, String);

impl Settings {
    /// Lays each named file over those before it, key by key. A file with a mistake is left out whole.
    pub fn load(files: &[(&str, &[u8])]) -> (Self, Vec<Mistake>) {
        let mut settings = Self::default();
        let mut mistakes = Vec::new();
        for (name, bytes) in files {
            match settings.clone().overlaid(bytes) {
                Ok(overlaid) => settings = overlaid,
                Err((offset, message)) => {
                    let line = bytes
                        .iter()
                        .take(offset)
                        .filter(|byte| **byte == b'\n')
                        .count() as u32
                        + 1;
                    mistakes.push(Mistake {
                        file: (*name).to_owned(),
                        line,
                        message,
                    });
                }
            }
        }
        (settings, mistakes)
    }

    fn overlaid(mut self, bytes: &[u8]) -> Result<Self, Fault> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err((
                0,
                format!("the file is past the limit of {} KiB", MAX_FILE_BYTES >> 10),
            ));
        }
        let text = str::from_utf8(bytes)
            .map_err(|error| (error.valid_up_to(), "the file is not saved as UTF-8".into()))?;
        let file: File = toml::from_str(text).map_err(|error| {
            (
                error.span().map_or(0, |span| span.start),
                error.message().trim().to_owned(),
            )
        })?;

        self.fail_on = file.fail_on.unwrap_or(self.fail_on);
        self.check_only = file.check_only.unwrap_or(self.check_only);
        self.ignore_comments = file.ignore_comments.unwrap_or(self.ignore_comments);
        self.dialect = file.dialect.or(self.dialect);
        self.orders.extend(file.order);
        if let Some(patterns) = file.exclude {
            self.exclude = Some(matcher(&patterns)?);
        }
        for (id, level) in file.rules {
            self.rules.insert(
                rule_named(id.get_ref())
                    .map_err(|message| (id.span().start, message))?
                    .id,
                level,
            );
        }
        Ok(self)
    }

    /// Takes a Terraform file or a module's folder.
    pub fn excludes(&self, path: &str) -> bool {
        let Some(exclude) = &self.exclude else {
            return false;
        };
        // A folder is excluded if a file of any name in it would be.
        let file = if is_terraform_file(path) {
            path.to_owned()
        } else {
            join(path, "-")
        };
        !file.starts_with('/')
            && !file.starts_with("../")
            && exclude.matched_path_or_any_parents(file, false).is_ignore()
    }

    /// The severity of a rule's finding, or None where the rule is off.
    pub fn severity(&self, rule: &str, default: Severity) -> Option<Severity> {
        match self.rules.get(rule).unwrap_or(&RuleLevel::On) {
            RuleLevel::Off => None,
            RuleLevel::On => Some(default),
            RuleLevel::Note => Some(Severity::Note),
            RuleLevel::Warning => Some(Severity::Warning),
            RuleLevel::Error => Some(Severity::Error),
        }
    }

    pub fn is_on(&self, rule: &str) -> bool {
        self.severity(rule, Severity::Note).is_some()
    }

    /// A rule that is on already keeps its severity.
    pub fn switch(&mut self, rule: &Rule, on: bool) {
        if on != self.is_on(rule.id) {
            self.rules
                .insert(rule.id, if on { RuleLevel::On } else { RuleLevel::Off });
        }
    }

    /// Whether a finding of this severity fails the check run.
    #[cfg(any(test, feature = "server"))]
    pub fn fails(&self, severity: Severity) -> bool {
        self.fail_on.fails(severity)
    }
}

impl FailOn {
    pub fn fails(self, severity: Severity) -> bool {
        match self {
            Self::Never => false,
            Self::Error => severity >= Severity::Error,
            Self::Warning => severity >= Severity::Warning,
        }
    }
}

/// The error suggests the rule that was meant, if one is close.
pub fn rule_named(id: &str) -> Result<&'static Rule, String> {
    rules::find(id).ok_or_else(|| {
        let likeness = |rule: &Rule| strsim::jaro_winkler(rule.id, id);
        match RULES
            .iter()
            .filter(|rule| likeness(rule) > 0.8)
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
        {
            Some(meant) => format!("there is no rule `{id}`: did you mean `{}`?", meant.id),
            None => format!("there is no rule `{id}`"),
        }
    })
}

fn matcher(patterns: &Spanned<Vec<Spanned<String>>>) -> Result<Gitignore, Fault> {
    let mut builder = GitignoreBuilder::new(".");
    builder.allow_unclosed_class(false);
    for pattern in patterns.get_ref() {
        let text = pattern.get_ref();
        let text = text
            .strip_prefix("./")
            .map_or_else(|| text.clone(), |rest| format!("/{rest}"));
        builder
            .add_line(None, &text)
            .map_err(|error| (pattern.span().start, error.to_string()))?;
    }
    builder
        .build()
        .map_err(|error| (patterns.span().start, error.to_string()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn valid(files: &[&str]) -> Settings {
        let (settings, mistakes) = Settings::load(
            &files
                .iter()
                .map(|text| ("f", text.as_bytes()))
                .collect::<Vec<_>>(),
        );
        assert_eq!(mistakes, []);
        settings
    }

    #[test]
    fn a_repository_overrides_its_organisation_key_by_key() {
        let organisation = "fail_on = 'warning'\ncheck_only = true\nexclude = ['a']\n\
                            [rules]\nnested-splat = 'off'\nunguarded-index = 'note'\nmissing-dependency = 'off'";
        let settings = valid(&[
            organisation,
            "check_only = false\nexclude = ['b']\n[rules]\nnested-splat = 'on'",
        ]);
        assert!(
            settings.fails(Severity::Warning)
                && !settings.fails(Severity::Note)
                && !settings.check_only
        );
        assert!(!settings.excludes("a/main.tf") && settings.excludes("b/main.tf"));
        assert_eq!(
            settings.severity("nested-splat", Severity::Error),
            Some(Severity::Error)
        );
        assert_eq!(
            settings.severity("unguarded-index", Severity::Error),
            Some(Severity::Note)
        );
        assert_eq!(
            settings.severity("missing-dependency", Severity::Error),
            None
        );
    }

    #[test]
    fn orders_add_up() {
        let order = "[[order]]\ndependent = 'acme_app'\nprerequisite = 'acme_grant'\nsame.role = 'role'\nfails = 'it stops'";
        assert_eq!(valid(&[order, order]).orders.len(), 2);
    }

    #[test]
    fn a_mistake_is_named_with_its_line_and_its_file_is_left_out() {
        let cases: [(&[u8], u32, &str); 8] = [
            (
                b"check_only = true\nfail_on = 'sometimes'",
                2,
                "expected one of `never`, `error`, `warning`",
            ),
            (
                b"check_only = true\r\n\r\nfailon = 'error'",
                3,
                "unknown field `failon`",
            ),
            (
                b"check_only = true\n[rules]\nnested-splats = 'off'",
                3,
                "did you mean `nested-splat`?",
            ),
            (
                b"check_only = true\n[rules]\nnested-splat = 'loud'",
                3,
                "unknown variant `loud`",
            ),
            (
                b"check_only = true\nexclude = [\n'a',\n'b[',\n]",
                4,
                "unclosed character class",
            ),
            (b"check_only = true\n[rules", 2, "expected `]`"),
            (b"check_only = true\n# caf\xe9", 2, "UTF-8"),
            (b"\xff\xfea\0", 1, "UTF-8"),
        ];
        for (file, line, words) in cases {
            let (settings, mistakes) =
                Settings::load(&[("organisation", b"fail_on = 'error'"), ("repository", file)]);
            assert!(settings.fails(Severity::Error) && !settings.check_only);
            let [mistake] = &mistakes[..] else {
                panic!("{mistakes:?}")
            };
            assert_eq!(
                (mistake.file.as_str(), mistake.line),
                ("repository", line),
                "{mistake}"
            );
            assert!(mistake.message.contains(words), "{mistake}");
        }
    }

    #[test]
    fn a_byte_order_mark_and_crlf_change_nothing() {
        assert!(valid(&["\u{feff}check_only = true\r\n"]).check_only);
    }

    #[test]
    fn exclude_reads_like_gitignore() {
        let settings = valid(&[
            "exclude = ['examples/**', '!examples/full/**', '*.gen.tf', './old', 'vendor/']",
        ]);
        for path in [
            "examples",
            "examples/a/main.tf",
            "a/b/x.gen.tf",
            "old/main.tf",
            "a/vendor",
            "vendor/m/main.tf",
        ] {
            assert!(settings.excludes(path), "{path}");
        }
        for path in [
            "",
            "main.tf",
            "a/examples",
            "examples/full",
            "examples/full/main.tf",
            "a/old",
            "../vendor",
            "/vendor",
        ] {
            assert!(!settings.excludes(path), "{path}");
        }
    }
}
