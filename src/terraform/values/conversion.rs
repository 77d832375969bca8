//! Converts a value to a type, as Terraform does for an argument or a variable.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::unification::{element_type, filled_in};
use super::{
    ByKey, Data, Failure, FailureKind, Marks, Outcome, Ty, Val, can_convert, numbers, unify,
};

const TITLE: &str = "Invalid value";

/// It may go through the whole value, which the caller pays for.
pub fn convert(value: &Val, to: &Ty) -> Outcome {
    let mut path = Vec::new();
    convert_at(value, to, &mut path).map_err(|mut failure| {
        if !path.is_empty() {
            let path: String = path.into_iter().rev().collect();
            failure.detail = format!("at `{}`, {}", path.trim_start_matches('.'), failure.detail);
        }
        failure
    })
}

/// A failure leaves in `path` the steps to the part that fails, innermost first.
fn convert_at(value: &Val, to: &Ty, path: &mut Vec<String>) -> Outcome {
    let converted = match (&value.data, to) {
        (_, Ty::Any) | (Data::String(_), Ty::String) | (Data::Unsure(Ty::String), Ty::String) => {
            return Ok(value.clone());
        }
        (Data::Number(_), Ty::Number) | (Data::Bool(_), Ty::Bool) => value.data.clone().into(),
        (Data::Unsure(from) | Data::Null(from), _) => {
            value.name_conversion(convert_absent(value, from, to)?)
        }
        (Data::Number(_) | Data::Bool(_), Ty::String) => {
            Val::string(&value.as_text().unwrap_or_default())
        }
        (Data::String(text), Ty::Number) => {
            numbers::parse(text).ok_or_else(|| mismatch(value, to))?
        }
        (Data::String(text), Ty::Bool) => match &**text {
            "true" | "1" => Val::bool(true),
            "false" | "0" => Val::bool(false),
            _ => return Err(mismatch(value, to)),
        },
        (Data::Number(_), Ty::Bool) if value.is_loose() => Val::unsure_of(Ty::Bool),
        (Data::List(from, _), Ty::List(to))
        | (Data::Set(from, _), Ty::Set(to))
        | (Data::Map(from, _), Ty::Map(to))
            if **to == Ty::Any || (*from == **to && !value.is_loose()) =>
        {
            return Ok(value.clone());
        }
        (Data::Tuple(_) | Data::List(..) | Data::Set(..), Ty::List(_) | Ty::Set(_))
        | (Data::Object(_) | Data::Map(..), Ty::Map(_)) => to_collection(value, to, path)?,
        (Data::Tuple(all), Ty::Tuple(types)) if all.len() == types.len() => {
            let entries = value.entries().unwrap_or_default();
            let parts = (entries.iter().zip(&**types))
                .map(|((key, part), to)| convert_part(key, part, to, path));
            Val::tuple(parts.collect::<Result<Vec<_>, _>>()?)
        }
        (Data::Object(_) | Data::Map(..) | Data::Open(_), Ty::Object(types)) => {
            to_object(value, types, path)?
        }
        (Data::Open(_), Ty::Map(_)) => {
            Val::unsure_of(to.clone()).marked(value.deep_marks().hiding())
        }
        _ => return Err(mismatch(value, to)),
    };
    Ok(converted.marked(value.marks.secrecy()))
}

fn mismatch(value: &Val, to: &Ty) -> Box<Failure> {
    let wanted = match to {
        Ty::Tuple(types) => format!("a tuple of length {}", types.len()),
        _ => to.noun().to_owned(),
    };
    let detail = format!("{wanted} is required, not {}", value.described());
    Failure::new(FailureKind::WrongType, TITLE, detail)
}

/// Null, an unsure value and an empty collection convert if their type does.
fn check_types(value: &Val, from: &Ty, to: &Ty) -> Result<(), Box<Failure>> {
    let is_other_kind = *from != Ty::Any
        && (from.is_sequence() != to.is_sequence() || from.is_mapping() != to.is_mapping());
    if is_other_kind {
        return Err(mismatch(value, to));
    }
    if value.is_loose() || can_convert(from, to) {
        return Ok(());
    }
    if from.is_primitive() {
        return Err(mismatch(value, to));
    }
    let detail = format!("{} with parts of another type is required", to.noun());
    Err(Failure::new(FailureKind::WrongType, TITLE, detail))
}

fn convert_absent(value: &Val, from: &Ty, to: &Ty) -> Outcome {
    check_types(value, from, to)?;
    let is_type_sure = !value.is_loose() || !to.has_any();
    Ok(match (value.is_null(), is_type_sure) {
        (true, true) => Val::null_of(filled_in(from, to)),
        (true, false) => Val::null_of(to.clone()).marked(Marks::LOOSE),
        (false, true) => Val::unsure_of(filled_in(from, to)),
        (false, false) => Val::unsure_of(to.clone()),
    })
}

/// The part has the marks of the whole, so that a failure shows nothing of a secret one.
fn convert_part(key: &Val, part: &Val, to: &Ty, path: &mut Vec<String>) -> Outcome {
    convert_at(part, to, path).inspect_err(|_| path.push(format!("[{}]", key.shown())))
}

/// A part with the marks that it has of its own, and with what hides it or loosens its type.
fn within(whole: &Val, part: &Val) -> Val {
    part.clone().marked(whole.marks.without(Marks::SENSITIVE))
}

fn to_object(value: &Val, types: &BTreeMap<Arc<str>, Ty>, path: &mut Vec<String>) -> Outcome {
    let whole = within(value, &value.data.clone().into());
    let mut attributes = Vec::with_capacity(types.len());
    for (name, to) in types {
        let Some(part) = whole.get(name) else {
            let detail = format!("the attribute `{name}` is required");
            let failure = Failure::new(FailureKind::NoSuchAttribute, TITLE, detail);
            return Err(failure.lacking(value, &Val::string(name)));
        };
        let part = convert_at(&part, to, path).inspect_err(|_| path.push(format!(".{name}")))?;
        attributes.push((name.clone(), part));
    }
    Ok(Val::object(attributes))
}

/// Whether it holds a set beside a list or a tuple.
fn mixes_kinds(value: &Val) -> bool {
    let ty = value.ty();
    let is_set = |part: &Ty| matches!(part, Ty::Set(_));
    ty.parts().any(is_set) && ty.parts().any(|part| part.is_sequence() && !is_set(part))
}

fn to_collection(value: &Val, to: &Ty, path: &mut Vec<String>) -> Outcome {
    let wanted = to.element().unwrap_or(&Ty::Any);
    let whole = within(value, &value.data.clone().into());
    let mut entries = whole.entries().unwrap_or_default();
    let mut element = wanted.clone();
    let is_in_doubt = wanted.has_any() && value.is_loose();
    let no_common_type = || {
        let detail = format!("all elements of {} must have the same type", to.noun());
        Failure::new(FailureKind::WrongType, TITLE, detail)
    };
    if entries.is_empty() {
        check_types(value, &value.ty(), to)?;
        if let (Ty::Any, Some(own)) = (wanted, value.ty().element()) {
            element = own.clone();
        }
    } else if *wanted == Ty::Any {
        let is_string = |(_, part): &(Val, Val)| part.ty() == Ty::String;
        if !is_in_doubt {
            element = element_type(&value.ty(), wanted).ok_or_else(no_common_type)?;
        } else if entries.iter().any(is_string) {
            element = Ty::String;
        }
    }
    for (key, part) in &mut entries {
        *part = convert_part(key, part, &element, path)?;
    }
    let is_in_doubt = is_in_doubt && element.has_any();
    if is_in_doubt {
        for (_, part) in &mut entries {
            *part = part.clone().marked(Marks::LOOSE);
        }
    } else if element.has_any() && mixes_kinds(value) {
        // Terraform fails on most of these, and lets a few through.
        return Ok(Val::unsure_of(to.clone()).marked(value.deep_marks().hiding()));
    } else if element.has_any() && !entries.is_empty() {
        let types: Vec<Ty> = entries.iter().map(|(_, part)| part.ty()).collect();
        element = unify(&types).ok_or_else(no_common_type)?;
        for (key, part) in &mut entries {
            *part = convert_part(key, part, &element, path)?;
        }
        if entries.iter().any(|(_, part)| part.ty() != element) {
            // Terraform fails on most such mixtures with null, and lets a few through.
            return Ok(Val::unsure_of(to.clone()).marked(value.deep_marks().hiding()));
        }
    }
    let is_empty = entries.is_empty();
    let collection = match to {
        Ty::Map(_) => {
            let keys = value.as_attributes().into_iter().flat_map(ByKey::keys);
            Val::map(
                element,
                keys.cloned().zip(entries.into_iter().map(|(_, part)| part)),
            )
        }
        Ty::Set(_) => Val::set(element, entries.into_iter().map(|(_, part)| part)),
        _ => Val::list(element, entries.into_iter().map(|(_, part)| part)),
    };
    if is_in_doubt && is_empty {
        return Ok(collection.marked(Marks::LOOSE));
    }
    Ok(collection)
}
