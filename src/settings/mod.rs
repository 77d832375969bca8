//! `.firstapply.toml`. `docs/settings.md` is its manual.

mod file;
mod overrides;

use std::collections::BTreeMap;
use std::fmt;

use ignore::gitignore::Gitignore;
use overrides::Override;
pub use overrides::Subject;
use serde::{Deserialize, Serialize};

use crate::catalog::orders::Order;
use crate::catalog::values::Constraint;
use crate::environments::Declared;
use crate::finding::{Finding, Severity};
use crate::rules::{self, RULES, Rule};
use crate::terraform::Dialect;
use crate::terraform::tree::{is_terraform_file, join};

pub const FILE_NAME: &str = ".firstapply.toml";

#[derive(Clone, Default)]
pub struct Settings {
    /// None chooses by the files of each module.
    pub dialect: Option<Dialect>,
    pub strictness: Strictness,
    /// The bot fills the check run, and posts no review.
    pub check_only: bool,
    pub ignore_comments: IgnoreComments,
    /// The user's own hidden orders.
    pub orders: Vec<Order>,
    /// The user's own constraints on values.
    pub constraints: Vec<Constraint>,
    /// Those that are not found without being named.
    pub environments: Vec<Declared>,
    exclude: Option<Gitignore>,
    rules: BTreeMap<&'static str, RuleLevel>,
    /// The organisation's come first.
    overrides: Vec<Override>,
}

/// What blocks a merge, and what it takes to lift a block. The App stores it as JSON, for when
/// GitHub is down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Strictness {
    pub fail_on: FailOn,
    pub fail_on_outage: bool,
    pub ignore_needs_reason: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

impl Settings {
    /// Lays each named file over those before it, key by key. A key with a mistake is left out, and
    /// the rest holds.
    pub fn load(files: &[(&str, &[u8])]) -> (Self, Vec<Mistake>) {
        let mut settings = Self::default();
        let mut mistakes = Vec::new();
        for (name, bytes) in files {
            mistakes.extend(file::overlay(&mut settings, name, bytes));
        }
        (settings, mistakes)
    }

    /// Takes a file or a module's folder.
    pub fn excludes(&self, path: &str) -> bool {
        let Some(exclude) = &self.exclude else {
            return false;
        };
        // A folder is excluded if a file of any name in it would be. So is any other file.
        let file = if is_terraform_file(path) {
            path.to_owned()
        } else {
            join(path, "-")
        };
        matches_file(exclude, &file)
    }

    /// The severity of a rule's finding, or None where the rule is off. The last override that
    /// matches it decides, or else `[rules]`.
    pub fn severity(&self, rule: &str, subject: Subject, default: Severity) -> Option<Severity> {
        let mut overrides = self.overrides.iter().rev();
        let level = overrides.find_map(|it| it.level(rule, subject));
        match level.unwrap_or_else(|| self.general_level(rule)) {
            RuleLevel::Off => None,
            RuleLevel::On => Some(default),
            RuleLevel::Note => Some(Severity::Note),
            RuleLevel::Warning => Some(Severity::Warning),
            RuleLevel::Error => Some(Severity::Error),
        }
    }

    /// As [`Self::severity`], for a finding that has its place.
    pub fn severity_of(&self, finding: &Finding, default: Severity) -> Option<Severity> {
        let subject = Subject::new(&finding.place.file, &finding.addresses);
        self.severity(&finding.rule, subject, default)
    }

    /// Whether it is on anywhere, and so has to run.
    pub fn is_on(&self, rule: &str) -> bool {
        let mut levels = self.overrides.iter().filter_map(|it| it.rules.get(rule));
        self.general_level(rule) != RuleLevel::Off || levels.any(|it| *it != RuleLevel::Off)
    }

    /// Turns a rule on or off everywhere. Where it is on already, it keeps its severity.
    pub fn switch(&mut self, rule: &Rule, on: bool) {
        let overrides = self.overrides.iter_mut().map(|it| &mut it.rules);
        for levels in overrides.chain([&mut self.rules]) {
            if !on || levels.get(rule.id) == Some(&RuleLevel::Off) {
                levels.remove(rule.id);
            }
        }
        if !on {
            self.rules.insert(rule.id, RuleLevel::Off);
        }
    }

    fn general_level(&self, rule: &str) -> RuleLevel {
        self.rules.get(rule).copied().unwrap_or(RuleLevel::On)
    }
}

/// No pattern matches what lies outside the project.
fn matches_file(patterns: &Gitignore, file: &str) -> bool {
    !file.starts_with('/')
        && !file.starts_with("../")
        && patterns
            .matched_path_or_any_parents(file, false)
            .is_ignore()
}

#[cfg(feature = "server")]
impl Strictness {
    /// Whether some finding would fail the check. A change that cannot be reviewed then fails it
    /// too.
    pub fn has_fail_on(self) -> bool {
        self.fail_on != FailOn::Never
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
    rules::find(id).ok_or_else(|| match nearest(id, RULES.iter().map(|rule| rule.id)) {
        Some(meant) => format!("there is no rule `{id}`: did you mean `{meant}`?"),
        None => format!("there is no rule `{id}`"),
    })
}

/// The known name that is most like what was typed, if any is close.
fn nearest(typed: &str, known: impl IntoIterator<Item = &'static str>) -> Option<&'static str> {
    const CLOSE: f64 = 0.8;
    let likeness = |name: &str| strsim::jaro_winkler(name, typed);
    let close = known.into_iter().filter(|name| likeness(name) > CLOSE);
    close.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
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
            settings.strictness.fail_on.fails(Severity::Warning)
                && !settings.strictness.fail_on.fails(Severity::Note)
                && !settings.check_only
        );
        assert!(!settings.excludes("a/main.tf") && settings.excludes("b/main.tf"));
        let subject = Subject::new("main.tf", &[]);
        assert_eq!(
            settings.severity("nested-splat", subject, Severity::Error),
            Some(Severity::Error)
        );
        assert_eq!(
            settings.severity("unguarded-index", subject, Severity::Error),
            Some(Severity::Note)
        );
        assert_eq!(
            settings.severity("missing-dependency", subject, Severity::Error),
            None
        );
    }

    #[test]
    fn orders_add_up() {
        let order = "[[order]]\ndependent = 'acme_app'\nprerequisite = 'acme_grant'\nsame.role = 'role'\nfails = 'it stops'";
        assert_eq!(valid(&[order, order]).orders.len(), 2);
    }

    #[test]
    fn a_faulty_constraint_is_named_and_left_out() {
        let good = "[[constraint]]\ntype = 'a'\nmust = { argument = 'b', length = '..3' }\n";
        for (must, words) in [
            ("{ argument = 'b' }", "needs a test"),
            ("{ argument = 'b', lenght = '..3' }", "unknown field"),
            ("{ argument = 'b', range = '3..1' }", "is no range"),
            ("{ argument = 'b', set = true, step = 2 }", "with a `range`"),
            ("{ argument = 'b', grammar = 'latin' }", "no grammar"),
            ("{ argument = 'b', characters = 'a-z' }", "is no class"),
            ("{ argument = 'b', pattern = '^a' }", "needs `expected`"),
            (
                "{ argument = 'b', pattern = '(', expected = 'c' }",
                "unclosed",
            ),
            (
                "{ argument = 'b', pattern = '(a{999}){999}', expected = 'c' }",
                "too large",
            ),
            ("{ argument = 'b', equals = 'other.b' }", "the key `other`"),
            ("{ argument = 'b', set = true }\nother = 'c'", "go together"),
            ("{ argument = 'b', set = true }\nmodule = 'c'", "either"),
        ] {
            let file = format!("{good}[[constraint]]\ntype = 'a'\nmust = {must}");
            let (settings, mistakes) = Settings::load(&[("own", file.as_bytes())]);
            assert_eq!(
                (settings.constraints.len(), mistakes.len()),
                (1, 1),
                "{must}"
            );
            let Mistake { line, message, .. } = &mistakes[0];
            assert!(*line > 3 && message.contains(words), "{line}: {message}");
        }
    }

    #[test]
    fn a_file_has_only_so_many_patterns() {
        let one = "[[constraint]]\ntype = 'a'\nmust = { argument = 'b', characters = '[a]' }\n";
        let (settings, mistakes) = Settings::load(&[("own", one.repeat(201).as_bytes())]);
        assert_eq!(settings.constraints.len(), 200);
        assert!(mistakes[0].message.contains("200 patterns"));
    }

    #[test]
    fn a_mistake_is_named_with_its_line_and_only_its_key_is_left_out() {
        let cases: [(&[u8], u32, &str); 13] = [
            (b"fail_on = 'sometimes'", 2, "`never`, `error`, `warning`"),
            (b"fail_on = never", 2, "quoted"),
            (b"fail_on = 'never", 2, "expected `'`"),
            (b"\r\nfailon = 'never'", 3, "did you mean `fail_on`?"),
            (b"check_only = false", 2, "duplicate key"),
            (b"rules = 3", 2, "a table"),
            (b"exclude = 'a'", 2, "a list"),
            (b"[rules]\nnested-splats = 'off'", 3, "`nested-splat`?"),
            (b"[rules]\nnested-splat = 'loud'", 3, "unknown variant"),
            (b"exclude = [\n'a',\n'b[',\n]", 4, "unclosed character"),
            (b"[[order]]\ndependent = 'a'", 2, "missing field"),
            (b"[rules", 2, "expected `]`"),
            (b"# caf\xe9", 2, "UTF-8"),
        ];
        for (faulty, line, words) in cases {
            let file = [b"check_only = true\n", faulty].concat();
            let (settings, mistakes) =
                Settings::load(&[("organisation", b"fail_on = 'error'"), ("own", &file)]);
            let [mistake] = &mistakes[..] else {
                panic!("{mistakes:?}")
            };
            assert!(
                settings.strictness.fail_on.fails(Severity::Error) && settings.check_only,
                "{mistake}"
            );
            assert_eq!((&*mistake.file, mistake.line), ("own", line), "{mistake}");
            assert!(mistake.message.contains(words), "{mistake}");
        }
    }

    #[test]
    fn what_stands_around_a_mistake_holds() {
        let file = "check_only = yes\nfail_on = 'error'\nexclude = ['a', 'b[', 3, 'c']\n\
                    [rules]\nnested = 'off'\nunguarded-index = off\nnested-splat = 'off'\n";
        let (settings, mistakes) = Settings::load(&[("own", file.as_bytes())]);
        let lines: Vec<u32> = mistakes.iter().map(|mistake| mistake.line).collect();
        assert_eq!(lines, [1, 3, 3, 5, 6]);
        assert!(settings.strictness.fail_on.fails(Severity::Error) && !settings.check_only);
        assert!(settings.excludes("a") && settings.excludes("c"));
        assert!(settings.is_on("unguarded-index") && !settings.is_on("nested-splat"));
    }

    #[test]
    fn a_file_of_another_kind_gets_few_words() {
        let mistakes = |bytes: &[u8]| Settings::load(&[("own", bytes)]).1;
        assert_eq!(mistakes(b"\xff\xfea\0\n\0b\0\n\0").len(), 1);
        assert_eq!(mistakes(&b"?\n".repeat(100_000)).len(), 20);
        assert!(
            mistakes(&b"\n".repeat(300_000))[0]
                .message
                .contains("256 KiB")
        );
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
