//! Which types convert to which, and the one type that several values are converted to.

use std::collections::BTreeMap;
use std::mem::discriminant;

use rustc_hash::FxHashSet;

use super::Ty;

/// Whether some value of one type converts to the other.
pub fn can_convert(from: &Ty, to: &Ty) -> bool {
    match (from, to) {
        (Ty::Any, _) | (_, Ty::Any) => true,
        (Ty::Bool, Ty::Number) | (Ty::Number, Ty::Bool) => false,
        (Ty::List(from) | Ty::Set(from), Ty::List(to) | Ty::Set(to))
        | (Ty::Map(from), Ty::Map(to)) => can_convert(from, to),
        (Ty::Tuple(_), Ty::List(to) | Ty::Set(to)) | (Ty::Object(_), Ty::Map(to)) => {
            element_type(from, to).is_some()
        }
        (Ty::Tuple(from), Ty::Tuple(to)) => {
            from.len() == to.len() && from.iter().zip(&**to).all(|(a, b)| can_convert(a, b))
        }
        (Ty::Object(from), Ty::Object(to)) => {
            (to.iter()).all(|(name, to)| from.get(name).is_some_and(|from| can_convert(from, to)))
        }
        (Ty::Map(from), Ty::Object(to)) => to.values().all(|to| can_convert(from, to)),
        _ => from.is_primitive() && to.is_primitive(),
    }
}

/// What the parts of a tuple or an object are converted to, in a collection of the wanted type.
pub(super) fn element_type(whole: &Ty, wanted: &Ty) -> Option<Ty> {
    let mut element = wanted.clone();
    if *wanted == Ty::Any && whole.parts().next().is_some() {
        element = unify(whole.parts())?;
        let is_tuple = matches!(whole, Ty::Tuple(_));
        if is_tuple && element == Ty::Any && whole.parts().any(|part| *part != Ty::Any) {
            return None;
        }
    }
    (whole.parts().all(|part| can_convert(part, &element))).then_some(element)
}

/// The type that values of all these types are converted to, as for the branches of a conditional.
/// `Any` is here the type of a bare `null`.
pub fn unify<'t>(types: impl IntoIterator<Item = &'t Ty>) -> Option<Ty> {
    #[expect(
        clippy::mutable_key_type,
        reason = "a type only remembers its own digest"
    )]
    let mut seen = FxHashSet::default();
    let mut types: Vec<&Ty> = types.into_iter().filter(|ty| seen.insert(*ty)).collect();
    if let [only] = types[..] {
        return Some(only.clone());
    }
    let typed: Vec<&Ty> = types.iter().copied().filter(|ty| **ty != Ty::Any).collect();
    let first = *typed.first()?;
    if !first.is_primitive() && (typed.iter()).all(|ty| discriminant(*ty) == discriminant(first)) {
        if typed.len() < types.len() {
            return Some(Ty::Any);
        }
        return unify_one_kind(&types);
    }
    let are_lists = |ty: &&Ty| matches!(ty, Ty::List(_) | Ty::Tuple(_));
    if typed.iter().all(are_lists) || typed.iter().all(|ty| ty.is_mapping()) {
        if let Some(collection) = unify_with_collections(&types) {
            return Some(collection);
        }
    } else if types.iter().any(|ty| matches!(ty, Ty::Object(_)))
        && types.iter().any(|ty| matches!(ty, Ty::Tuple(_)))
    {
        return None;
    }
    types.sort_by_cached_key(|ty| preference(ty));
    let fits = |to: &&&Ty| types.iter().all(|from| can_convert(from, to));
    types.iter().find(fits).map(|ty| (*ty).clone())
}

fn unify_one_kind(types: &[&Ty]) -> Option<Ty> {
    let fits = |to: &Ty| types.iter().all(|from| can_convert(from, to));
    let same_shape = match types[0] {
        Ty::Tuple(first) if types.iter().all(|ty| ty.parts().count() == first.len()) => {
            Some(Ty::Tuple(unify_columns(types)?.into()))
        }
        Ty::Object(first) if types.iter().all(|ty| has_names_of(ty, first)) => {
            Some(Ty::object(first.keys().cloned().zip(unify_columns(types)?)))
        }
        _ => None,
    };
    if let Some(same_shape) = same_shape.filter(fits) {
        return Some(same_shape);
    }
    as_collection(types)
}

fn has_names_of<K: Ord + AsRef<str>>(ty: &Ty, names: &BTreeMap<K, Ty>) -> bool {
    matches!(ty, Ty::Object(own) if own.keys().map(|name| &**name).eq(names.keys().map(K::as_ref)))
}

/// Unifies the first parts of all types, then the second parts, and so on.
fn unify_columns(types: &[&Ty]) -> Option<Vec<Ty>> {
    let mut rows: Vec<_> = types.iter().map(|ty| ty.parts()).collect();
    (types[0].parts())
        .map(|_| {
            unify(
                rows.iter_mut()
                    .filter_map(Iterator::next)
                    .collect::<Vec<_>>(),
            )
        })
        .collect()
}

/// The list, set or map that holds the parts of any of these, which are of one kind.
fn as_collection(types: &[&Ty]) -> Option<Ty> {
    let element = unify(types.iter().flat_map(|ty| ty.parts()).collect::<Vec<_>>())?;
    let collection = match types[0] {
        Ty::Set(_) => Ty::set(element),
        Ty::Map(_) | Ty::Object(_) => Ty::map(element),
        _ => Ty::list(element),
    };
    (types.iter().all(|from| can_convert(from, &collection))).then_some(collection)
}

/// Tuples among lists first become one list, and objects among maps one map.
fn unify_with_collections(types: &[&Ty]) -> Option<Ty> {
    let (structures, mut others): (Vec<&Ty>, Vec<&Ty>) =
        (types.iter()).partition(|ty| matches!(ty, Ty::Tuple(_) | Ty::Object(_)));
    let collection = as_collection(&structures)?;
    others.push(&collection);
    unify(others).filter(|ty| *ty != Ty::Any)
}

/// The more general type sorts first.
fn preference(ty: &Ty) -> Vec<u8> {
    let rank = match ty {
        Ty::String => 0,
        Ty::Number | Ty::Bool => 1,
        Ty::List(_) | Ty::Map(_) => 2,
        Ty::Tuple(_) | Ty::Object(_) => 3,
        Ty::Set(_) => 4,
        Ty::Any => 5,
    };
    [rank]
        .into_iter()
        .chain(ty.parts().flat_map(preference))
        .collect()
}

/// The wanted type, with each `Any` in it replaced by what a value of the other type has there.
pub(super) fn filled_in(from: &Ty, to: &Ty) -> Ty {
    let element = |to: &Ty| match unify(from.parts().collect::<Vec<_>>()) {
        Some(from) => filled_in(&from, to),
        None => to.clone(),
    };
    match (from, to) {
        (_, Ty::Any) => from.clone(),
        _ if !to.has_any() => to.clone(),
        (_, Ty::List(to)) => Ty::list(element(to)),
        (_, Ty::Set(to)) => Ty::set(element(to)),
        (_, Ty::Map(to)) => Ty::map(element(to)),
        (Ty::Tuple(from), Ty::Tuple(to)) => Ty::Tuple(
            from.iter()
                .zip(&**to)
                .map(|(a, b)| filled_in(a, b))
                .collect(),
        ),
        (Ty::Object(own), Ty::Object(to)) => Ty::object(to.iter().map(|(name, to)| {
            (
                name.clone(),
                filled_in(own.get(name).unwrap_or(&Ty::Any), to),
            )
        })),
        (Ty::Map(from), Ty::Object(to)) => Ty::object(
            to.iter()
                .map(|(name, to)| (name.clone(), filled_in(from, to))),
        ),
        _ => to.clone(),
    }
}
