//! `inputs`, entry by entry, so that one value that fails or is unsure leaves the others sure.

use std::collections::BTreeMap;

use super::scope::{FileScope, open_object, plain_text};
use super::unit::Entries;
use crate::terraform::budget::Budget;
use crate::terraform::syntax::{Expr, ExprKind};
use crate::terraform::values::{Data, Digest, Val};

impl Entries {
    pub fn unsure() -> Self {
        Self {
            is_open: true,
            ..Self::default()
        }
    }

    /// Lays other entries over these, as `merge` does.
    pub fn merge(&mut self, over: Self) {
        if over.is_open {
            self.is_open = true;
            for (value, _) in self.known.values_mut() {
                *value = Val::unsure().marked(value.marks).named(value.digest());
            }
        }
        self.known.extend(over.known);
    }

    pub fn merge_deeply(&mut self, mut over: Self, budget: &Budget) {
        let unseen = Val::unsure().named(Digest::of("unseen"));
        for (name, (value, _)) in &mut over.known {
            let under = self.known.get(name).map(|(under, _)| under);
            if let Some(under) = under.or(self.is_open.then_some(&unseen)) {
                *value = merge_deeply(under, value, budget);
            }
        }
        self.merge(over);
    }

    pub fn as_value(&self) -> Val {
        let known = self.known.iter();
        let entries = known.map(|(name, (value, _))| (name.as_str(), value.clone()));
        if self.is_open {
            open_object(entries)
        } else {
            Val::object(entries)
        }
    }
}

/// Maps are merged key by key, and lists are joined. Anything else is replaced.
pub fn merge_deeply(under: &Val, over: &Val, budget: &Budget) -> Val {
    let is_map = |value: &Val| matches!(value.data, Data::Object(_) | Data::Map(..));
    let is_hidden = |value: &Val| matches!(value.data, Data::Unsure(_) | Data::Open(_));
    let unsure = || {
        let merged = Val::unsure().marked(under.marks).marked(over.marks);
        merged.named(Digest::of((under.digest(), over.digest())))
    };
    if is_hidden(over) {
        return unsure();
    }
    let Some(new) = over.entries() else {
        return over.clone();
    };
    let Some(old) = under.entries() else {
        return if is_hidden(under) {
            unsure()
        } else {
            over.clone()
        };
    };
    budget.spend(old.len() + new.len());
    match (is_map(under), is_map(over)) {
        (false, false) => Val::tuple(old.into_iter().chain(new).map(|(_, value)| value)),
        (true, true) => {
            let mut merged = BTreeMap::<&str, Val>::new();
            for (key, value) in old.iter().chain(&new) {
                let key = key.as_str().unwrap_or_default();
                let value = match merged.get(key) {
                    Some(under) => budget.deeper(|| merge_deeply(under, value, budget)),
                    None => value.clone(),
                };
                merged.insert(key, value);
            }
            Val::object(merged)
        }
        _ => unsure(),
    }
}

impl FileScope<'_> {
    pub(super) fn entries(&self, expr: &Expr) -> Entries {
        let expr = expr.unwrapped();
        let mut entries = Entries::default();
        if let Some(merge) = expr.as_call_of("merge").filter(|call| !call.spreads) {
            for argument in &merge.arguments {
                entries.merge(self.entries(argument));
            }
        } else if let ExprKind::Object(written) = &expr.kind {
            for (key, value) in written {
                let at = self.place(key.span.to(value.span));
                let key = self.value("inputs", key);
                let Some(name) = plain_text(&key) else {
                    entries.merge(Entries::unsure());
                    continue;
                };
                let value = self.value(&format!("inputs.{name}"), value);
                self.reading.note_written(name, &value, at.clone());
                entries.known.insert(name.to_owned(), (value, at));
            }
        } else {
            entries = self.entries_of_value(&self.value("inputs", expr), expr);
        }
        entries
    }

    fn entries_of_value(&self, whole: &Val, expr: &Expr) -> Entries {
        let (values, is_open) = match &whole.data {
            Data::Null(_) => return Entries::default(),
            Data::Object(values) | Data::Map(_, values) => (&**values, false),
            Data::Open(open) => (&*open.told, true),
            _ => return Entries::unsure(),
        };
        self.reading.budget.spend(values.len());
        let known = values.iter().map(|(name, value)| {
            let at = self.reading.where_written(name, value);
            let at = at.unwrap_or_else(|| self.place(expr.span));
            (name.to_string(), (value.clone().marked(whole.marks), at))
        });
        Entries {
            known: known.collect(),
            is_open,
        }
    }
}
