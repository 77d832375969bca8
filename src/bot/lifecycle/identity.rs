//! Whether a finding that has vanished and one that has appeared are one fault under two fingerprints.

use std::collections::{HashMap, HashSet};

use super::seen::Seen;
use crate::finding::Finding;

/// Its module was moved, or its blocks were renamed while the faulty code stayed as it was.
pub fn is_same_fault(old: &Finding, new: &Finding, seen: &Seen) -> bool {
    if old.rule == new.rule && old.addresses == new.addresses {
        return !seen.has_module_of(old);
    }
    let Some(names) = new_names(old, new, seen) else {
        return false;
    };
    let renamed = words(old).map(|word| names.get(word).copied().unwrap_or(word));
    words(old).eq(words(new)) || renamed.eq(words(new))
}

/// `new` stands where `old` stood, so that `old` was not mended, even if they are not known to be the same.
pub fn is_replaced_by(old: &Finding, new: &Finding, seen: &Seen) -> bool {
    new_names(old, new, seen).is_some()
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

/// The new name of each renamed block. None unless the addresses differ only in blocks that are gone from the module.
fn new_names<'a>(
    old: &'a Finding,
    new: &'a Finding,
    seen: &Seen,
) -> Option<HashMap<&'a str, &'a str>> {
    if old.rule != new.rule
        || old.module != new.module
        || old.addresses.len() != new.addresses.len()
        || old.addresses == new.addresses
    {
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

/// `module.db.aws_db_instance.this` is the `block` `module.db`, whose `kind` is `module`, and what is `inside` it.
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
