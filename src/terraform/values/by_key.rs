//! The entries of an object or a map.

use std::sync::Arc;
use std::{iter, slice};

use super::Val;

/// Up to this many keys, comparing lengths first beats a binary search.
const MAX_SCANNED: usize = 24;

type Entry = (Arc<str>, Val);
type Entries<'a> = iter::Map<slice::Iter<'a, Entry>, fn(&Entry) -> (&Arc<str>, &Val)>;

/// A sorted map that never changes. Most have a few entries, for which a tree would be far larger.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ByKey(Box<[Entry]>);

impl ByKey {
    pub fn get(&self, key: &str) -> Option<&Val> {
        let position = if self.0.len() <= MAX_SCANNED {
            // The last letter rules out most keys of the same length, and needs no call.
            let last = key.as_bytes().last();
            let is_it =
                |own: &str| own.len() == key.len() && own.as_bytes().last() == last && own == key;
            self.0.iter().position(|(own, _)| is_it(own))?
        } else {
            (self.0.binary_search_by(|(own, _)| (**own).cmp(key))).ok()?
        };
        Some(&self.0[position].1)
    }

    pub fn contains_key(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn entries(&self) -> &[Entry] {
        &self.0
    }

    pub fn iter(&self) -> Entries<'_> {
        self.0.iter().map(|(key, value)| (key, value))
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = &Arc<str>> + Clone {
        self.0.iter().map(|(key, _)| key)
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = &Val> + Clone {
        self.0.iter().map(|(_, value)| value)
    }
}

/// The last of two equal keys wins.
impl FromIterator<Entry> for ByKey {
    fn from_iter<I: IntoIterator<Item = Entry>>(entries: I) -> Self {
        let mut all = Vec::from_iter(entries);
        if !all.is_sorted_by(|a, b| a.0 < b.0) {
            all.sort_by(|a, b| a.0.cmp(&b.0));
            all.dedup_by(|later, kept| {
                let is_repeated = later.0 == kept.0;
                if is_repeated {
                    std::mem::swap(later, kept);
                }
                is_repeated
            });
        }
        Self(all.into())
    }
}

impl<'a> IntoIterator for &'a ByKey {
    type Item = (&'a Arc<str>, &'a Val);
    type IntoIter = Entries<'a>;

    fn into_iter(self) -> Entries<'a> {
        self.iter()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn it_holds_what_a_sorted_map_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for length in 0..4 * MAX_SCANNED {
            let entry = |at| (random.u8(..80).to_string().into(), Val::number(at as f64));
            let given: Vec<Entry> = (0..length).map(entry).collect();
            let ours = ByKey::from_iter(given.clone());
            let mut expected = BTreeMap::new();
            expected.extend(given);
            assert!(ours.iter().eq(&expected));
            for key in (0..80).map(|key| key.to_string()) {
                assert_eq!(ours.get(&key), expected.get(&*key));
            }
        }
    }
}
