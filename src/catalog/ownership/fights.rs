//! Arguments that hold all of something, and the types that add one of those by themselves.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::keys::{Word, keys};
use crate::catalog::patterns::{expand, matches};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    fight: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    whole: String,
    argument: String,
    part: String,
    by: Option<String>,
    #[serde(default)]
    same: BTreeMap<String, String>,
    when: Option<(String, String)>,
    listed: Option<String>,
    #[serde(default)]
    resets: bool,
    #[serde(rename = "source")]
    _source: String,
}

static FILE: LazyLock<File> =
    LazyLock::new(|| toml::from_str(include_str!("data/fights.toml")).expect("the file is tested"));

/// Each entry, once for each type or pattern of its part.
static BY_PART: LazyLock<Vec<(String, &Entry)>> = LazyLock::new(|| {
    let of_entry =
        |entry: &'static Entry| expand(&entry.part).into_iter().map(move |it| (it, entry));
    FILE.fight.iter().flat_map(of_entry).collect()
});

/// An apply of the *whole* removes what the *part* has added.
pub struct Fight {
    pub whole: String,
    /// The whole's argument that holds all such parts.
    pub argument: &'static str,
    pub tie: Tie,
    /// An argument of the part, and the value that it must have.
    pub when: Option<&'static (String, String)>,
    /// The two agree if the whole's argument holds the value of this argument of the part.
    pub listed: Option<&'static str>,
    /// The whole removes the part also where its argument is left out.
    pub resets: bool,
}

/// How a part and a whole are seen to belong together.
pub enum Tie {
    /// This argument of the part names the whole.
    Names(&'static str),
    /// Both speak of a third object, in one account, by these words.
    Same { whole: Vec<Word>, part: Vec<Word> },
}

/// The fights in which a type is the part.
pub fn fights_of(part: &str) -> Vec<Fight> {
    let mut fights = Vec::new();
    for (pattern, entry) in BY_PART.iter().filter(|(pattern, _)| matches(pattern, part)) {
        let Some(middle) = in_place_of_star(pattern, part) else {
            continue;
        };
        for whole in expand(&entry.whole.replace('*', middle)) {
            fights.extend(tie_of(entry, &whole).map(|tie| Fight {
                whole,
                argument: &entry.argument,
                tie,
                when: entry.when.as_ref(),
                listed: entry.listed.as_deref(),
                resets: entry.resets,
            }));
        }
    }
    fights
}

fn in_place_of_star<'n>(pattern: &str, name: &'n str) -> Option<&'n str> {
    match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start)?.strip_suffix(end),
        None => (pattern == name).then_some(""),
    }
}

fn tie_of(entry: &'static Entry, whole: &str) -> Option<Tie> {
    if let Some(argument) = &entry.by {
        return Some(Tie::Names(argument));
    }
    if entry.same.is_empty() {
        let words = keys(whole).pop()?.words;
        return Some(Tie::Same {
            whole: words.clone(),
            part: words,
        });
    }
    Some(Tie::Same {
        whole: entry.same.values().map(|it| Word::parse(it)).collect(),
        part: entry.same.keys().map(|it| Word::parse(it)).collect(),
    })
}

/// The types that are spelled out as a part.
#[cfg(test)]
pub(super) fn parts() -> impl Iterator<Item = &'static str> {
    let patterns = BY_PART.iter().map(|(pattern, _)| pattern.as_str());
    patterns.filter(|pattern| !pattern.contains('*'))
}
