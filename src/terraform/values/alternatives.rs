//! What is known of a value that is one of several.
//!
//! ```hcl
//! count = local.accounts[terraform.workspace].has_replica ? 1 : 0
//! ```
//!
//! If every account turns that flag off, it is off whatever the workspace is.

use super::{Digest, Form, Marks, Ty, Val};

/// Of a value with more alternatives and choices between them, nothing is known.
const MAX_ALTERNATIVES: usize = 64;

impl Val {
    /// Names this unsure value as one of the entries of `collection`. It becomes sure if they are
    /// all the same flag.
    pub fn one_of(self, collection: Val, source: Digest) -> Val {
        let ty = self.ty();
        let picked = self.with_symbol(source, Form::OneOf(collection));
        if !matches!(ty, Ty::Any | Ty::Bool) {
            return picked;
        }
        let Some(all) = picked.alternatives() else {
            return picked;
        };
        let Some(flag) = all.first().and_then(|first| first.as_bool()) else {
            return picked;
        };
        if all.iter().any(|other| other.as_bool() != Some(flag)) {
            return picked;
        }
        let marks = (all.iter()).fold(picked.marks, |marks, it| marks | it.marks.hiding());
        // With no declared type, a conversion on the way may have made a string of it.
        Val::bool(flag).marked(if ty == Ty::Any {
            marks | Marks::LOOSE
        } else {
            marks
        })
    }

    /// An attribute of each alternative, as a tuple. `None` unless they all have it.
    pub(super) fn in_each_alternative(&self, name: &str) -> Option<Val> {
        let parts = self
            .alternatives()?
            .into_iter()
            .map(|it| it.as_attributes()?.get(name).cloned());
        Some(Val::tuple(parts.collect::<Option<Vec<Val>>>()?))
    }

    /// `None` if one of them is unsure itself.
    fn alternatives(&self) -> Option<Vec<&Val>> {
        let (mut found, mut pending) = (Vec::new(), vec![self]);
        for _ in 0..MAX_ALTERNATIVES {
            let Some(value) = pending.pop() else {
                return Some(found);
            };
            match value.form() {
                Form::Choice([_, yes, no]) => pending.extend([yes, no]),
                Form::OneOf(all) => match all.as_attributes() {
                    Some(by_key) => pending.extend(by_key.values().take(MAX_ALTERNATIVES)),
                    None => pending.extend(all.as_elements()?.iter().take(MAX_ALTERNATIVES)),
                },
                _ if value.is_unsure() => return None,
                _ => found.push(value),
            }
        }
        None
    }
}
