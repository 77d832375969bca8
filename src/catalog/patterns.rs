//! The names in curated files: `a_{b,c}` stands for `a_b` and `a_c`, and `*` for any text.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

/// Each text that the braces in a pattern stand for.
pub(super) fn expand(pattern: &str) -> Vec<String> {
    let Some((start, rest)) = pattern.split_once('{') else {
        return vec![pattern.to_owned()];
    };
    let (choices, rest) = rest.split_once('}').unwrap_or((rest, ""));
    let ends = expand(rest);
    let mut texts = Vec::new();
    for choice in choices.split(',') {
        texts.extend(ends.iter().map(|end| format!("{start}{choice}{end}")));
    }
    texts
}

/// Whether a pattern without braces stands for a name.
pub(super) fn matches(pattern: &str, name: &str) -> bool {
    let mut letters = pattern.bytes().zip(name.bytes());
    // Most patterns differ from the name within a few letters, long before any `*`.
    if (letters.find(|(ours, its)| ours != its || *ours == b'*')).is_some_and(|it| it.0 != b'*') {
        return false;
    }
    let Some((start, end)) = pattern.split_once('*') else {
        return name == pattern;
    };
    let Some(rest) = name.strip_prefix(start) else {
        return false;
    };
    if !end.contains('*') {
        return rest.ends_with(end);
    }
    (0..=rest.len()).any(|at| rest.get(at..).is_some_and(|tail| matches(end, tail)))
}

/// A fact for each of some types.
pub(super) struct ByType<T> {
    named: FxHashMap<String, T>,
    /// The longest comes first.
    wildcards: Vec<(String, T)>,
}

impl<T: Clone> ByType<T> {
    pub(super) fn new(groups: impl IntoIterator<Item = (T, Vec<String>)>) -> Self {
        let (mut named, mut wildcards) = (FxHashMap::default(), Vec::new());
        for (fact, patterns) in groups {
            for pattern in patterns.iter().flat_map(|pattern| expand(pattern)) {
                if pattern.contains('*') {
                    wildcards.push((pattern, fact.clone()));
                } else {
                    named.insert(pattern, fact.clone());
                }
            }
        }
        wildcards.sort_by_key(|(pattern, _)| Reverse(pattern.len()));
        Self { named, wildcards }
    }

    pub(super) fn by_name(&self, type_name: &str) -> Option<&T> {
        self.named.get(type_name)
    }

    pub(super) fn get(&self, type_name: &str) -> Option<&T> {
        self.by_name(type_name).or_else(|| {
            let mut wildcards = self.wildcards.iter();
            let (_, fact) = wildcards.find(|(pattern, _)| matches(pattern, type_name))?;
            Some(fact)
        })
    }
}
