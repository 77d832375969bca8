//! The functions on lists and tuples.

use rustc_hash::FxHashSet;

use super::call::{Call, list_of_texts};
use super::json;
use super::text::letter_count;
use crate::terraform::values::{Data, FailureKind, Marks, Outcome, Ty, Val, convert, unify};

/// A list with these elements if the model is a list or a set, and otherwise a tuple.
fn like(model: &Val, elements: impl IntoIterator<Item = Val>) -> Val {
    match &model.data {
        Data::List(ty, _) | Data::Set(ty, _) => Val::list(ty.clone(), elements),
        _ => Val::tuple(elements),
    }
}

fn truth(answer: Option<bool>) -> Outcome {
    Ok(answer.map_or(Val::unsure_of(Ty::Bool), Val::bool))
}

/// Whether any of the answers is yes.
fn any(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(false);
    for answer in answers {
        match answer {
            Some(true) => return answer,
            Some(false) => {}
            None => result = None,
        }
    }
    result
}

fn is_true(element: &Val) -> Option<bool> {
    (!element.is_unsure()).then(|| element.as_bool() == Some(true))
}

pub fn all_true(call: &Call) -> Outcome {
    let is_false = |element: &Val| is_true(element).map(|is| !is);
    truth(any(call.elements(0)?.iter().map(is_false)).map(|has_false| !has_false))
}

pub fn any_true(call: &Call) -> Outcome {
    truth(any(call.elements(0)?.iter().map(is_true)))
}

pub fn contains(call: &Call) -> Outcome {
    let (list, wanted) = (&call.arguments[0], &call.arguments[1]);
    let elements = call.elements(0)?;
    call.host.budget.spend(list.weight());
    // Whether Terraform looks for a null or refuses it depends on its version.
    if wanted.is_null() {
        return truth(None);
    }
    let is_wanted = |element: &Val| element.clone().marked(list.marks).equals(wanted);
    truth(any(elements.iter().map(is_wanted)))
}

pub fn index(call: &Call) -> Outcome {
    let (list, wanted) = (&call.arguments[0], &call.arguments[1]);
    call.host.budget.spend(list.weight());
    for (position, element) in call.ordered(0)?.iter().enumerate() {
        match element.clone().marked(list.marks).equals(wanted) {
            Some(true) => return Ok(Val::number(position as f64)),
            Some(false) => {}
            None => return Ok(Val::unsure_of(Ty::Number)),
        }
    }
    Err(call.bad(1, "is not in the list"))
}

pub fn length(call: &Call) -> Outcome {
    let value = &call.arguments[0];
    let length = match &value.data {
        Data::String(_) if value.names_checkout() => return Ok(Val::unsure_of(Ty::Number)),
        Data::String(text) => {
            call.host.budget.spend_on_bytes(text.len());
            letter_count(text)
        }
        Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) => all.len(),
        Data::Object(all) | Data::Map(_, all) => all.len(),
        _ => return Err(call.wrong_type(0, "a string, a list or a map")),
    };
    Ok(Val::number(length as f64).marked(call.outer_marks()))
}

pub fn element(call: &Call) -> Outcome {
    let (elements, position) = (call.ordered(0)?, call.whole(1)?);
    if elements.is_empty() {
        let failure = call.fails(FailureKind::NoSuchKey, "gets an empty list");
        return Err(failure.lacking(&call.arguments[0], &call.arguments[1]));
    }
    let picked = &elements[position.rem_euclid(elements.len() as i64) as usize];
    Ok(picked.clone().marked(call.outer_marks()))
}

pub fn one(call: &Call) -> Outcome {
    match call.elements(0)? {
        [] => {
            let ty = call.arguments[0].ty();
            Ok(Val::null_of(ty.element().cloned().unwrap_or(Ty::Any)))
        }
        [only] => Ok(only.clone()),
        _ => Err(call.bad(0, "has more than one element")),
    }
}

pub fn slice(call: &Call) -> Outcome {
    let (elements, start, end) = (call.ordered(0)?, call.whole(1)?, call.whole(2)?);
    if !(0..=elements.len() as i64).contains(&end) {
        return Err(call.bad(2, "is outside the list"));
    }
    if !(0..=end).contains(&start) {
        return Err(call.bad(1, "is negative or after the end"));
    }
    let kept = &elements[start as usize..end as usize];
    call.host.budget.spend(kept.len());
    Ok(like(&call.arguments[0], kept.iter().cloned()).marked(call.outer_marks()))
}

pub fn reverse(call: &Call) -> Outcome {
    let elements = call.elements(0)?;
    call.host.budget.spend(elements.len());
    Ok(like(&call.arguments[0], elements.iter().rev().cloned()).marked(call.outer_marks()))
}

pub fn chunks(call: &Call) -> Outcome {
    let (list, elements) = (&call.arguments[0], call.elements(0)?);
    let size = match usize::try_from(call.whole(1)?) {
        Ok(0) => usize::MAX,
        Ok(size) => size,
        Err(_) => return Err(call.bad(1, "is negative")),
    };
    let chunks = elements
        .chunks(size)
        .map(|chunk| like(list, chunk.iter().cloned()));
    let looseness = if list.is_loose() {
        Marks::LOOSE
    } else {
        Marks::NONE
    };
    Ok(Val::list(list.ty(), chunks).marked(call.outer_marks() | looseness))
}

pub fn concat(call: &Call) -> Outcome {
    let mut all = Vec::new();
    for position in 0..call.arguments.len() {
        let elements = call.ordered(position)?;
        call.host.budget.spend(elements.len());
        all.extend_from_slice(elements);
    }
    let all = Val::tuple(all).marked(call.outer_marks());
    let is_list = |argument: &Val| matches!(argument.data, Data::List(..));
    if !call.arguments.iter().all(is_list) {
        return Ok(all);
    }
    if call.arguments.iter().any(Val::is_loose) {
        return Ok(all.marked(Marks::LOOSE));
    }
    let types: Vec<Ty> = call.arguments.iter().map(Val::ty).collect();
    match unify(&types) {
        Some(ty) if ty.has_any() => Ok(all.marked(Marks::LOOSE)),
        Some(ty) => call.built(convert(&all, &ty)?),
        None => Ok(all),
    }
}

pub fn flatten(call: &Call) -> Outcome {
    call.elements(0)?;
    let (mut flat, mut marks) = (Vec::new(), Marks::NONE);
    let mut pending = vec![&call.arguments[0]];
    while let Some(next) = pending.pop() {
        call.host.budget.spend(1);
        match &next.data {
            Data::Unsure(ty) if *ty == Ty::Any || ty.is_sequence() => return Ok(Val::unsure()),
            Data::Null(ty) if ty.is_sequence() || next.is_loose() => return Ok(Val::unsure()),
            Data::Tuple(all) | Data::List(_, all) | Data::Set(_, all) => {
                marks |= next.marks;
                pending.extend(all.iter().rev());
            }
            _ => flat.push(next.clone()),
        }
    }
    Ok(Val::tuple(flat).marked(marks))
}

pub fn compact(call: &Call) -> Outcome {
    let texts = call.elements(0)?.iter().filter_map(Val::as_str);
    Ok(list_of_texts(texts.filter(|text| !text.is_empty())))
}

pub fn sort(call: &Call) -> Outcome {
    let mut texts = call.texts(0)?;
    texts.sort_unstable();
    Ok(list_of_texts(texts))
}

pub fn distinct(call: &Call) -> Outcome {
    let mut seen = FxHashSet::default();
    let firsts = (call.elements(0)?.iter()).filter(|element| seen.insert(json::text_of(element)));
    Ok(like(&call.arguments[0], firsts.cloned()))
}

pub fn match_keys(call: &Call) -> Outcome {
    let [values, keys, wanted] = [0, 1, 2].map(|position| &call.arguments[position]);
    let ty = unify(&[keys.ty(), wanted.ty()]);
    let ty = ty.ok_or_else(|| call.wrong_type(2, "a list like the keys"))?;
    if call.elements(0)?.len() != call.elements(1)?.len() {
        return Err(call.fails(FailureKind::BadArgument, "needs as many keys as values"));
    }
    let spelled = |list: &Val| {
        let converted = convert(list, &ty).ok()?;
        Some(
            converted
                .as_elements()?
                .iter()
                .map(json::text_of)
                .collect::<Vec<_>>(),
        )
    };
    let (Some(keys), Some(wanted)) = (spelled(keys), spelled(wanted)) else {
        return Ok(Val::unsure());
    };
    let wanted: FxHashSet<String> = wanted.into_iter().collect();
    let kept = (call.elements(0)?.iter().zip(keys)).filter(|(_, key)| wanted.contains(key));
    Ok(like(values, kept.map(|(value, _)| value.clone())))
}

pub fn coalesce(call: &Call) -> Outcome {
    let ty = if call.arguments.iter().any(Val::is_loose) {
        None
    } else {
        call.host
            .budget
            .spend(call.arguments.iter().map(Val::weight).sum());
        let types: Vec<Ty> = call.arguments.iter().map(Val::ty).collect();
        let problem = "gets arguments that have no type in common";
        Some(unify(&types).ok_or_else(|| call.fails(FailureKind::WrongType, problem))?)
    };
    let is_empty = |value: &&Val| value.is_null() || value.as_str() == Some("");
    let Some(first) = call.arguments.iter().find(|value| !is_empty(value)) else {
        return Err(call.fails(
            FailureKind::BadArgument,
            "gets only nulls and empty strings",
        ));
    };
    Ok(match ty {
        // It may be null, so that a later argument is taken.
        None if first.is_unsure() && first.ty() != Ty::String => Val::unsure(),
        None => first.clone().marked(Marks::LOOSE),
        Some(ty) => convert(first, &ty).unwrap_or_else(|_| Val::unsure()),
    })
}

pub fn coalesce_list(call: &Call) -> Outcome {
    for (position, argument) in call.arguments.iter().enumerate() {
        if !argument.is_unsure() && !matches!(argument.ty(), Ty::List(_) | Ty::Tuple(_)) {
            return Err(call.wrong_type(position, "a list"));
        }
    }
    let is_empty =
        |value: &&Val| value.is_null() || value.as_elements().is_some_and(<[_]>::is_empty);
    match call.arguments.iter().find(|value| !is_empty(value)) {
        Some(first) if first.is_unsure() => Ok(Val::unsure()),
        Some(first) => Ok(first.clone()),
        None => Err(call.fails(FailureKind::BadArgument, "gets only empty lists")),
    }
}
