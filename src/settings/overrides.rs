//! `[[override]]`: other levels for some rules, in some files or for some resource types.

use std::collections::BTreeMap;

use ignore::gitignore::Gitignore;

use super::{RuleLevel, matches_file};

/// The words that start an address which is no resource's.
const NOT_TYPES: [&str; 10] = [
    "check",
    "dependency",
    "import",
    "include",
    "local",
    "module",
    "output",
    "provider",
    "terraform",
    "var",
];

/// It has `paths`, `types` or both, and a finding must match all that it has.
#[derive(Clone, Default)]
pub(super) struct Override {
    pub paths: Option<Gitignore>,
    pub types: Option<Gitignore>,
    pub rules: BTreeMap<&'static str, RuleLevel>,
}

/// What an override tells findings apart by.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    file: &'a str,
    resource_type: Option<&'a str>,
}

impl<'a> Subject<'a> {
    /// Its type is that of the first resource or data source among the addresses.
    pub fn new(file: &'a str, addresses: &'a [String]) -> Self {
        let resource_type = addresses.iter().find_map(|address| type_in(address));
        Self {
            file,
            resource_type,
        }
    }
}

impl Override {
    /// `None` if it does not name the rule, or does not match.
    pub fn level(&self, rule: &str, subject: Subject) -> Option<RuleLevel> {
        let level = *self.rules.get(rule)?;
        let has_path = |paths: &Gitignore| matches_file(paths, subject.file);
        let has_type = |types: &Gitignore| {
            let resource_type = subject.resource_type;
            resource_type.is_some_and(|name| types.matched(name, false).is_ignore())
        };
        let is_match =
            self.paths.as_ref().is_none_or(has_path) && self.types.as_ref().is_none_or(has_type);
        is_match.then_some(level)
    }
}

/// `module.a.data.aws_ami.this` gives `aws_ami`. The address has no instance keys.
fn type_in(mut address: &str) -> Option<&str> {
    while let Some(call) = address.strip_prefix("module.") {
        address = call.split_once('.')?.1;
    }
    match address.split('.').collect::<Vec<_>>()[..] {
        ["data" | "ephemeral", resource_type, _] => Some(resource_type),
        [resource_type, _] if !NOT_TYPES.contains(&resource_type) => Some(resource_type),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::finding::Severity::{self, Error, Note, Warning};
    use crate::settings::{Settings, rule_named};

    const RULE: &str = "nested-splat";

    fn table(scope: &str, level: &str) -> String {
        format!("[[override]]\n{scope}\nrules = {{ {RULE} = '{level}' }}\n")
    }

    fn valid(organisation: &str, own: &str) -> Settings {
        let (settings, mistakes) =
            Settings::load(&[("a", organisation.as_bytes()), ("b", own.as_bytes())]);
        assert_eq!(mistakes, []);
        settings
    }

    /// What becomes of a warning.
    fn severity(settings: &Settings, file: &str, address: &str) -> Option<Severity> {
        settings.severity(RULE, Subject::new(file, &[address.to_owned()]), Warning)
    }

    #[test]
    fn the_type_is_that_of_the_first_resource_or_data_source() {
        for (addresses, expected) in [
            ("aws_a.x aws_b.x", Some("aws_a")),
            ("module.m.module.data.data.aws_a.x", Some("aws_a")),
            ("output.id module.m aws_b.x", Some("aws_b")),
            ("module.m.var.x provider.aws.east local.a inputs", None),
        ] {
            let addresses = Vec::from_iter(addresses.split(' ').map(str::to_owned));
            assert_eq!(Subject::new("", &addresses).resource_type, expected);
        }
    }

    #[test]
    fn a_finding_must_match_both_paths_and_types() {
        let scope = "paths = ['sandbox/**', '!sandbox/live/**']\ntypes = ['aws_*', '!aws_db_*']";
        let settings = valid("", &table(scope, "off"));
        assert_eq!(severity(&settings, "sandbox/a/b.tfvars", "aws_a.x"), None);
        for (file, address) in [
            ("prod/main.tf", "aws_a.x"),
            ("sandbox/live/main.tf", "aws_a.x"),
            ("/sandbox/main.tf", "aws_a.x"),
            ("sandbox/main.tf", "google_a.x"),
            ("sandbox/main.tf", "aws_db_instance.x"),
            ("sandbox/main.tf", "output.aws_a"),
        ] {
            assert_eq!(severity(&settings, file, address), Some(Warning), "{file}");
        }
    }

    #[test]
    fn the_last_match_wins_and_the_repository_comes_after_its_organisation() {
        let organisation = table("types = ['a']", "note") + &table("paths = ['prod']", "error");
        let own = format!("[rules]\n{RULE} = 'off'\n") + &table("paths = ['prod/new']", "on");
        let settings = valid(&organisation, &own);
        assert!(settings.is_on(RULE));
        for (file, address, expected) in [
            ("main.tf", "b.x", None),
            ("main.tf", "a.x", Some(Note)),
            ("prod/main.tf", "a.x", Some(Error)),
            ("prod/new/main.tf", "a.x", Some(Warning)),
        ] {
            assert_eq!(severity(&settings, file, address), expected, "{file}");
        }
    }

    #[test]
    fn a_switch_holds_everywhere_and_keeps_the_severities() {
        let own = table("paths = ['a']", "off") + &table("paths = ['b']", "error");
        let mut settings = valid(&format!("[rules]\n{RULE} = 'off'"), &own);
        let everywhere =
            |settings: &Settings| ["a/x.tf", "b/x.tf", "x.tf"].map(|it| severity(settings, it, ""));
        settings.switch(rule_named(RULE).unwrap(), true);
        assert_eq!(everywhere(&settings), [Warning, Error, Warning].map(Some));
        settings.switch(rule_named(RULE).unwrap(), false);
        assert_eq!(everywhere(&settings), [None; 3]);
        assert!(!settings.is_on(RULE));
    }

    #[test]
    fn a_mistake_is_named_and_never_widens_an_override() {
        let good = table("paths = ['good']", "note");
        let off = format!("rules = {{ {RULE} = 'off' }}");
        for (faulty, line, words) in [
            ("OFF", 1, "needs `paths`, `types` or both"),
            ("paths = ['a']", 1, "needs `rules`"),
            ("path = ['b']\ntypes = ['t']\nOFF", 2, "mean `paths`?"),
            ("paths = 'b'\ntypes = ['t']\nOFF", 2, "a list of patterns"),
            ("paths = []\ntypes = ['t']\nOFF", 2, "is empty"),
            ("paths = ['b[']\ntypes = ['t']\nOFF", 2, "unclosed"),
            ("types = ['t']\nOFF\npaths ['b']", 4, "="),
            ("types = ['t.x']\nOFF", 2, "is no resource type"),
            ("types = ['t']\nrules = 'off'", 3, "a table"),
            ("types = ['t']\nrules.nested-splats = 'off'", 3, "mean"),
            ("types = ['t']\nrules.nested-splat = 'no'", 3, "variant"),
        ] {
            let file = format!("{good}[[override]]\n{}\n", faulty.replace("OFF", &off));
            let (settings, mistakes) = Settings::load(&[("own", file.as_bytes())]);
            let [mistake] = &mistakes[..] else {
                panic!("{faulty}: {mistakes:?}")
            };
            assert!(
                mistake.line == 3 + line && mistake.message.contains(words),
                "{faulty}: {mistake}"
            );
            let severities = ["a/x.tf", "good/x.tf"].map(|it| severity(&settings, it, "t.x"));
            assert_eq!(severities, [Some(Warning), Some(Note)], "{faulty}");
        }
    }

    #[test]
    fn a_file_has_only_so_many() {
        let file = table("paths = ['a']", "off").repeat(300);
        let (settings, mistakes) = Settings::load(&[("own", file.as_bytes())]);
        assert_eq!((settings.overrides.len(), mistakes.len()), (200, 1));
    }
}
