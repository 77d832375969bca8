//! Arguments that replace their object only for some values. They stand in `data/conditions.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use super::{Effect, Others, Setting, is_computed, or_default};
use crate::catalog::patterns::{expand, matches};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    rule: Vec<Rule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Rule {
    #[serde(default)]
    pub arguments: Vec<String>,
    #[serde(default)]
    pub blocks: Vec<String>,
    pub cases: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Case {
    from: Option<String>,
    to: Option<String>,
    #[serde(default)]
    shrinks: bool,
    #[serde(default)]
    pub with: BTreeMap<String, String>,
    then: Option<Effect>,
}

pub(super) static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let file: File =
        toml::from_str(include_str!("../data/conditions.toml")).expect("the file is tested");
    file.rule
});

/// A rule as it applies to one path.
struct Subject {
    path: String,
    is_block: bool,
    cases: &'static [Case],
}

static SUBJECTS: LazyLock<FxHashMap<String, Vec<Subject>>> = LazyLock::new(|| {
    let mut by_type = FxHashMap::<_, Vec<_>>::default();
    for rule in RULES.iter() {
        for (patterns, is_block) in [(&rule.arguments, false), (&rule.blocks, true)] {
            for name in patterns.iter().flat_map(|pattern| expand(pattern)) {
                let (type_name, path) = name.split_once('.').expect("the file is tested");
                let subjects = by_type.entry(type_name.to_owned()).or_default();
                subjects.push(Subject {
                    path: path.to_owned(),
                    is_block,
                    cases: &rule.cases,
                });
            }
        }
    }
    by_type
});

pub fn preload() {
    LazyLock::force(&SUBJECTS);
}

/// It is `None` if no rule speaks of the argument.
pub(super) fn effect(
    type_name: &str,
    path: &str,
    old: Setting,
    new: Setting,
    others: Others,
) -> Option<Effect> {
    let mut subjects = SUBJECTS.get(type_name)?.iter();
    let subject = subjects.find(|subject| matches(&subject.path, path))?;
    let [old, new] = [old, new].map(|setting| match setting {
        Setting::Other if subject.is_block => Some("some"),
        _ => text_of(type_name, path, setting),
    });
    let other = |path: &str| match others(path)? {
        text if text.is_empty() => text_of(type_name, path, Setting::Unset).map(str::to_owned),
        text => Some(text),
    };

    // The first case that holds decides, unless an earlier one that may hold says otherwise.
    let mut possible = Vec::new();
    let mut last = Effect::Updates;
    for case in subject.cases {
        let then = case.then.unwrap_or(Effect::Replaces);
        match case.holds(old, new, other) {
            Some(false) => {}
            None => possible.push(then),
            Some(true) => {
                last = then;
                break;
            }
        }
    }
    let is_agreed = possible.iter().all(|effect| *effect == last);
    Some(if is_agreed { last } else { Effect::Unsure })
}

/// What the provider sees, if we can tell.
fn text_of<'a>(type_name: &str, path: &str, setting: Setting<'a>) -> Option<&'a str> {
    match or_default(type_name, path, setting) {
        Setting::Text(text) => Some(text),
        Setting::Unset if !is_computed(type_name, path) => Some(""),
        _ => None,
    }
}

impl Case {
    /// It is `None` if that depends on a value that we do not have.
    fn holds(
        &self,
        old: Option<&str>,
        new: Option<&str>,
        other: impl Fn(&str) -> Option<String>,
    ) -> Option<bool> {
        let mut verdicts = Vec::new();
        for (pattern, text) in [(&self.from, old), (&self.to, new)] {
            if let Some(pattern) = pattern {
                verdicts.push(text.map(|text| fits(pattern, text)));
            }
        }
        if self.shrinks {
            verdicts.push(old.zip(new).and_then(|(old, new)| shrinks(old, new)));
        }
        for (path, pattern) in &self.with {
            verdicts.push(other(path).map(|text| fits(pattern, &text)));
        }
        if verdicts.contains(&Some(false)) {
            return Some(false);
        }
        verdicts.iter().all(Option::is_some).then_some(true)
    }
}

fn fits(pattern: &str, text: &str) -> bool {
    match pattern.strip_prefix('!') {
        Some(pattern) => !fits(pattern, text),
        None => expand(pattern).iter().any(|each| matches(each, text)),
    }
}

/// Compares the numbers in two sizes or versions, such as `REDIS_7_2` and `REDIS_7_0`. It is `None`
/// if one only leaves off a part of the other.
fn shrinks(old: &str, new: &str) -> Option<bool> {
    let [old, new] = [old, new].map(|text| {
        let parts = text.split(|c: char| !c.is_ascii_digit());
        parts.filter_map(|part| part.parse::<u64>().ok())
    });
    let (old, new) = old.zip(new).find(|(old, new)| old != new)?;
    Some(new < old)
}
