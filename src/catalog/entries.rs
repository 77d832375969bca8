//! Curated orders and constraints, each parsed when a type first needs it.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use toml::de::ValueDeserializer;

use super::{families, patterns};
use crate::terraform::Mode;
use crate::terraform::once_map::OnceMap;

/// The types that an entry is about, and the entry as an inline table. `build.rs` writes them.
pub(super) type Row = (&'static [&'static str], &'static str);

pub(super) struct Entries<T> {
    rows: &'static [Row],
    parsed: Vec<OnceLock<T>>,
    /// The positions of the rows that name a type in full, and each pattern with its row.
    named: FxHashMap<&'static str, Vec<usize>>,
    wildcards: Vec<(&'static str, usize)>,
    /// The positions of the rows, by a type as the data files spell it.
    by_type: OnceMap<String, Arc<[usize]>>,
}

impl<T: DeserializeOwned> Entries<T> {
    pub fn new(rows: &'static [Row]) -> Self {
        let (mut named, mut wildcards) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        for (position, (types, _)) in rows.iter().enumerate() {
            for &pattern in *types {
                match pattern.contains('*') {
                    true => wildcards.push((pattern, position)),
                    false => named.entry(pattern).or_default().push(position),
                }
            }
        }
        Self {
            rows,
            named,
            wildcards,
            parsed: rows.iter().map(|_| OnceLock::new()).collect(),
            by_type: OnceMap::default(),
        }
    }

    /// The positions of those that are about a type, in order.
    pub fn about(&self, mode: Mode, type_name: &str) -> Arc<[usize]> {
        let key = super::key(mode, type_name);
        let find = || {
            let matching = self
                .wildcards
                .iter()
                .filter(|(it, _)| patterns::matches(it, &key));
            let mut positions = BTreeSet::from_iter(matching.map(|(_, position)| *position));
            positions.extend(self.named.get(&*key).into_iter().flatten());
            positions.into_iter().collect()
        };
        self.by_type.get(key.to_string(), find)
    }

    pub fn positions(&self, has_types: impl Fn(&[&str]) -> bool) -> impl Iterator<Item = usize> {
        (0..self.rows.len()).filter(move |position| has_types(self.rows[*position].0))
    }

    pub fn at(&self, position: usize) -> &T {
        self.parsed[position].get_or_init(|| {
            let (_, text) = self.rows[position];
            let entry = ValueDeserializer::parse(text).and_then(T::deserialize);
            entry.unwrap_or_else(|error| panic!("a curated entry has a mistake: {error}"))
        })
    }
}

/// All the entries of one file at once.
pub(super) fn parse<T: DeserializeOwned>(text: &str, key: &str) -> Result<Vec<T>, String> {
    let typed = |entry: toml::Value| {
        (entry.clone().try_into()).map_err(|error| format!("{} in {entry}", error.message()))
    };
    families::entries(text, key)?
        .into_iter()
        .map(typed)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalog::orders::Order;

    #[test]
    fn an_order_fills_in_its_family_and_adds_to_it() {
        let of_family = r#"
            [family.role]
            prerequisite = "a_policy"
            same.role = { dependent = "{argument}", prerequisite = "role" }
            when = [{ prerequisite = "policy", grants = "{actions}" }]
            fails = "{service} refuses it"
            why = "It checks."

            [[order]]
            family = "role"
            with = { argument = "role_arn", actions = ["x:Get", "x:Put"], service = "X" }
            dependent = "a_job"
            same.zone = "zone"
            when = [{ dependent = "on", set = true }]
            why = "It checks at once."
        "#;
        let written_out = r#"
            [[order]]
            dependent = "a_job"
            prerequisite = "a_policy"
            same.role = { dependent = "role_arn", prerequisite = "role" }
            same.zone = "zone"
            when = [
              { prerequisite = "policy", grants = ["x:Get", "x:Put"] },
              { dependent = "on", set = true },
            ]
            fails = "X refuses it"
            why = "It checks at once."
        "#;
        let orders = |text| parse::<Order>(text, "order").unwrap();
        assert_eq!(orders(of_family), orders(written_out));
    }
}
