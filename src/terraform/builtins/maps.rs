//! The functions on maps and objects.

use std::collections::BTreeMap;

use super::call::{Call, Fallible, list_of_texts};
use crate::terraform::values::{ByKey, Data, FailureKind, Marks, Outcome, Ty, Val, convert};

fn attributes<'a>(call: &Call<'a>, position: usize) -> Fallible<&'a ByKey> {
    let all = call.arguments[position].as_attributes();
    let all = all.ok_or_else(|| call.wrong_type(position, "a map or an object"))?;
    call.host.budget.spend(all.len());
    Ok(all)
}

pub fn keys(call: &Call) -> Outcome {
    let keys = attributes(call, 0)?.keys();
    let keys = keys.map(|key| Data::String(key.clone()).into());
    let all = match call.arguments[0].data {
        Data::Map(..) => Val::list(Ty::String, keys),
        _ => Val::tuple(keys),
    };
    Ok(all.marked(call.outer_marks()))
}

pub fn values(call: &Call) -> Outcome {
    let values = attributes(call, 0)?.values().cloned();
    let all = match &call.arguments[0].data {
        Data::Map(ty, _) => Val::list(ty.clone(), values),
        _ => Val::tuple(values),
    };
    Ok(all.marked(call.outer_marks()))
}

pub fn lookup(call: &Call) -> Outcome {
    let (map, key, default) = match call.arguments {
        [map, key] => (map, key, None),
        [map, key, default] => (map, key, Some(default)),
        _ => return Err(call.fails(FailureKind::ArgumentCount, "takes at most 3 arguments")),
    };
    let default = match (&map.data, default) {
        (Data::Unsure(Ty::Object(declared)), Some(default))
            if key
                .as_str()
                .is_some_and(|name| !declared.contains_key(name)) =>
        {
            Some(default.clone())
        }
        (Data::Unsure(_), _) => return Ok(Val::unsure()),
        (Data::Map(ty, _), Some(default)) if !map.is_loose() => {
            call.host.budget.spend(default.weight());
            let converted = convert(default, ty);
            Some(converted.map_err(|_| call.wrong_type(2, "like the map's elements"))?)
        }
        // In a map, it would get the type of the elements.
        (Data::Map(..), default) => default.map(|value| value.clone().marked(Marks::LOOSE)),
        (Data::Object(_), Some(default)) if map.marks.contains(Marks::LOOSE) => {
            Some(default.clone().marked(Marks::LOOSE))
        }
        (Data::Object(_) | Data::Open(_), default) => default.cloned(),
        _ => return Err(call.wrong_type(0, "a map or an object")),
    };
    let Some(name) = key.as_str() else {
        return Ok(Val::unsure());
    };
    match map.get(name).or(default) {
        Some(found) => Ok(found.marked((map.marks | key.marks).secrecy())),
        None => {
            let problem = format!("finds no key `{}`, and has no default", key.shown());
            Err(call
                .fails(FailureKind::NoSuchKey, &problem)
                .lacking(map, key))
        }
    }
}

pub fn merge(call: &Call) -> Outcome {
    let mut merged = Vec::new();
    let is_untyped = |argument: &Val| {
        matches!(
            argument.data,
            Data::Null(Ty::Any) | Data::Unsure(Ty::Any) | Data::Open(_)
        )
    };
    let has_untyped = call.arguments.iter().any(is_untyped);
    for (position, argument) in call.arguments.iter().enumerate() {
        match &argument.data {
            Data::Null(ty) if ty.is_mapping() || has_untyped => {}
            _ => merged.extend_from_slice(attributes(call, position)?.entries()),
        }
    }
    let kinds: Vec<Option<Ty>> = (call.arguments.iter())
        .map(|argument| match &argument.data {
            Data::Map(..) | Data::Null(Ty::Map(_)) => argument.ty().element().cloned(),
            _ => None,
        })
        .collect();
    let has_loose = call.arguments.iter().any(Val::is_loose);
    let result = match kinds.first() {
        Some(Some(_)) if has_loose && kinds.iter().all(Option::is_some) => {
            Val::object(merged).marked(Marks::LOOSE)
        }
        Some(Some(ty)) if kinds.iter().all(|kind| *kind == kinds[0]) => {
            Val::map(ty.clone(), merged)
        }
        _ => Val::object(merged),
    };
    if !call.arguments.is_empty() && call.arguments.iter().all(Val::is_null) && !has_untyped {
        // Terraform's result then depends on the types of the nulls, and can be a crash.
        return Ok(Val::unsure());
    }
    let given = call.arguments.iter().filter(|argument| !argument.is_null());
    Ok(result.marked(given.fold(Marks::NONE, |all, argument| all | argument.marks.secrecy())))
}

pub fn zip(call: &Call) -> Outcome {
    let (keys, values) = (call.elements(0)?, call.ordered(1)?);
    if keys.len() != values.len() {
        let problem = format!("gets {} keys for {} values", keys.len(), values.len());
        return Err(call.fails(FailureKind::BadArgument, &problem));
    }
    if keys.iter().any(Val::is_unsure) {
        return Ok(Val::unsure());
    }
    let entries = call.texts(0)?.into_iter().zip(values.iter().cloned());
    let zipped = match &call.arguments[1].data {
        Data::List(ty, _) => Val::map(ty.clone(), entries),
        _ => Val::object(entries),
    };
    Ok(zipped.marked(call.outer_marks() | call.arguments[0].deep_marks().secrecy()))
}

pub fn transpose(call: &Call) -> Outcome {
    let mut keys_by_value: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (key, list) in attributes(call, 0)? {
        for value in list.as_elements().ok_or_else(|| call.holds_null(0))? {
            let value = value.as_str().ok_or_else(|| call.holds_null(0))?;
            call.host.budget.spend_on_bytes(key.len());
            keys_by_value.entry(value).or_default().push(key);
        }
    }
    let entries = (keys_by_value.into_iter()).map(|(value, keys)| (value, list_of_texts(keys)));
    Ok(Val::map(Ty::list(Ty::String), entries))
}
