//! Changes that leave a value equal: those of its type, and of which parts are sensitive.

use super::likeness::Likeness;
use crate::terraform::values::{Data, Marks, Val};

/// An argument that takes any type also changes with its type, as from `80` to `"80"`.
pub fn of_types(old: &Val, new: &Val) -> Likeness {
    let is_loose = |value: &Val| value.marks.contains(Marks::LOOSE);
    let in_doubt = |likeness: Likeness| match is_loose(old) || is_loose(new) {
        true => likeness.min(Likeness::Unsure),
        false => likeness,
    };
    let of_parts = |old: Vec<(Val, Val)>, new: Vec<(Val, Val)>| {
        let has_other_size = old.len() != new.len();
        let parts = old
            .iter()
            .zip(&new)
            .map(|(old, new)| of_types(&old.1, &new.1));
        parts
            .chain(has_other_size.then_some(Likeness::Differs))
            .max()
    };
    match (&old.data, &new.data) {
        (Data::Unsure(_) | Data::Open(_), _) | (_, Data::Unsure(_) | Data::Open(_)) => {
            // A conversion keeps the symbol.
            match old.ty() == new.ty() {
                true => Likeness::Same,
                false => Likeness::Unsure,
            }
        }
        (Data::Null(a), Data::Null(b)) if a != b => Likeness::Unsure,
        (a, b) if std::mem::discriminant(a) != std::mem::discriminant(b) => {
            in_doubt(Likeness::Differs)
        }
        _ => match old.entries().zip(new.entries()) {
            Some((a, b)) => of_parts(a, b).unwrap_or_else(|| match old.ty() == new.ty() {
                true => Likeness::Same,
                false => in_doubt(Likeness::Differs),
            }),
            None => Likeness::Same,
        },
    }
}

/// The state lists the sensitive parts of an object, so Terraform updates it when they change.
pub fn of_sensitivity(old: &Val, new: &Val) -> Likeness {
    if !old.is_secret() && !new.is_secret() {
        return Likeness::Same;
    }
    let is_sensitive = |value: &Val| value.marks.contains(Marks::SENSITIVE);
    let is_plain = |value: &Val| !value.marks.contains(Marks::SECRET) && !value.is_unsure();
    let of_whole = if old.marks.secrecy() == new.marks.secrecy() {
        Likeness::Same
    } else if (is_sensitive(old) && is_plain(new)) || (is_plain(old) && is_sensitive(new)) {
        Likeness::Differs
    } else {
        // An unsure value may be sensitive already, and one that is only hidden may not be.
        Likeness::Unsure
    };
    let (old_parts, new_parts) = (parts(old), parts(new));
    if old_parts.len() != new_parts.len() {
        let is_alike = old.deep_marks().secrecy() == new.deep_marks().secrecy();
        return if is_alike {
            Likeness::Same
        } else {
            Likeness::Unsure
        };
    }
    let pairs = old_parts.into_iter().zip(new_parts);
    let of_parts = pairs.map(|(old, new)| of_sensitivity(old, new)).max();
    match of_parts.unwrap_or(Likeness::Same) {
        // The mark of the whole may cover those within.
        Likeness::Differs if is_sensitive(old) && is_sensitive(new) => Likeness::Unsure,
        of_parts => of_parts.max(of_whole),
    }
}

/// They lack the marks of the whole.
fn parts(value: &Val) -> Vec<&Val> {
    let by_key = value
        .as_attributes()
        .into_iter()
        .flat_map(|all| all.values());
    by_key
        .chain(value.as_elements().into_iter().flatten())
        .collect()
}
