//! Whether a finding that has vanished and one that has appeared are one fault under two
//! fingerprints.

use std::collections::{HashMap, HashSet, VecDeque};

use super::seen::Seen;
use crate::finding::Finding;

/// A finding is compared with at most so many others of its rule and module. This runs in the
/// server, and a pull request can replace tens of thousands of findings with as many others.
const MAX_COMPARISONS: usize = 50;

/// Findings that can be searched for the same fault under another fingerprint.
#[derive(Default)]
pub struct Candidates<'a> {
    /// Those whose module is gone, by rule and addresses.
    of_lost_modules: HashMap<(&'a str, &'a [String]), VecDeque<&'a Finding>>,
    /// The others, by rule and module.
    in_place: HashMap<(&'a str, &'a str), VecDeque<&'a Finding>>,
}

impl<'a> Candidates<'a> {
    pub fn add(&mut self, finding: &'a Finding, seen: &Seen) {
        let rule = finding.rule.as_str();
        let peers = if seen.has_module_of(finding) {
            self.in_place.entry((rule, &finding.module)).or_default()
        } else {
            let key = (rule, &*finding.addresses);
            self.of_lost_modules.entry(key).or_default()
        };
        peers.push_back(finding);
    }

    /// Takes out what `new` was before its module was moved, or before its blocks were renamed.
    pub fn take_past_of(&mut self, new: &'a Finding, seen: &Seen) -> Option<&'a Finding> {
        let moved = self.of_lost_modules.get_mut(&(&new.rule, &new.addresses));
        if let Some(old) = moved.and_then(VecDeque::pop_front) {
            return Some(old);
        }
        let peers = self.in_place.get_mut(&(&new.rule, &new.module))?;
        let mut first = peers.iter().take(MAX_COMPARISONS);
        let index = first.position(|old| is_renamed(old, new, seen))?;
        peers.remove(index)
    }

    /// Whether one stands where `old` stood, so that `old` was not mended, even if they are not
    /// known to be the same.
    pub fn has_successor_of(&self, old: &'a Finding, seen: &Seen) -> bool {
        let peers = self.in_place.get(&(&old.rule, &old.module));
        let mut first = peers.into_iter().flatten().take(MAX_COMPARISONS);
        first.any(|new| new_names(old, new, seen).is_some())
    }
}

/// Its blocks were renamed while the faulty code stayed as it was.
fn is_renamed(old: &Finding, new: &Finding, seen: &Seen) -> bool {
    let Some(names) = new_names(old, new, seen) else {
        return false;
    };
    let renamed = words(old).map(|word| names.get(word).copied().unwrap_or(word));
    words(old).eq(words(new)) || renamed.eq(words(new))
}

/// Pairs of a fingerprint that an earlier release may have stored and the present one.
pub fn former_fingerprints<'a>(seen: &Seen<'a>) -> Vec<(&'a str, &'a str)> {
    let all = || seen.introduced().chain(&seen.review.older);
    let mut taken: HashSet<&str> = all().map(|each| each.fingerprint.as_str()).collect();
    let mut pairs = Vec::new();
    for finding in all() {
        for former in &finding.former_fingerprints {
            if taken.insert(former) {
                pairs.push((former.as_str(), finding.fingerprint.as_str()));
            }
        }
    }
    pairs
}

/// The new name of each renamed block, for two findings of one rule and module. None unless the
/// addresses differ only in blocks that are gone from the module.
fn new_names<'a>(
    old: &'a Finding,
    new: &'a Finding,
    seen: &Seen,
) -> Option<HashMap<&'a str, &'a str>> {
    if old.addresses.len() != new.addresses.len() || old.addresses == new.addresses {
        return None;
    }
    let declared = seen.review.introduced.declared.get(&new.module)?;
    let mut names = HashMap::new();
    for (was, is) in old.addresses.iter().zip(&new.addresses) {
        if was == is {
            continue;
        }
        let (was, is) = (Address::parse(was)?, Address::parse(is)?);
        if was.kind != is.kind || was.inside != is.inside || declared.contains(was.block) {
            return None;
        }
        names.insert(was.name, is.name);
    }
    Some(names)
}

/// `module.db.aws_db_instance.this` is the `block` `module.db`, whose `kind` is `module`, and what
/// is `inside` it.
struct Address<'a> {
    block: &'a str,
    kind: &'a str,
    name: &'a str,
    inside: &'a str,
}

impl<'a> Address<'a> {
    fn parse(address: &'a str) -> Option<Self> {
        let has_mode = address.starts_with("data.") || address.starts_with("ephemeral.");
        let (last_dot, _) = address.match_indices('.').nth(usize::from(has_mode))?;
        let name = address[last_dot + 1..].split(['.', '[']).next()?;
        let (block, inside) = address.split_at(last_dot + 1 + name.len());
        Some(Self {
            block,
            kind: &address[..last_dot],
            name,
            inside,
        })
    }
}

/// The names and numbers of the faulty code, so that layout does not count.
fn words(finding: &Finding) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| !c.is_alphanumeric() && c != '_' && c != '-';
    let lines = finding.place.excerpt.iter();
    lines
        .flat_map(move |line| line.split(is_separator))
        .filter(|word| !word.is_empty())
}
