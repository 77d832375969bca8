//! The functions on sets.

use rustc_hash::FxHashSet;

use super::call::Call;
use super::json;
use crate::terraform::values::{
    Data, FailureKind, MAX_WEIGHT, Marks, Outcome, Ty, Val, convert, unify,
};

/// Converts all sets to one type, and keeps the elements that pass a test. That is told, for each
/// set, whether the element is in it.
fn combine(call: &Call, keeps: impl Fn(&[bool]) -> bool) -> Outcome {
    let is_untyped_and_empty =
        |set: &&Val| matches!(&set.data, Data::Set(Ty::Any, all) if all.is_empty());
    let typed = call
        .arguments
        .iter()
        .filter(|set| !is_untyped_and_empty(set));
    let types: Vec<Ty> = typed
        .filter_map(|set| set.ty().element().cloned())
        .collect();
    let problem = "gets sets whose elements have no type in common";
    let element = match unify(&types) {
        _ if types.is_empty() => Ty::Any,
        Some(element) if element.has_any() => return Ok(Val::unsure()),
        Some(element) => element,
        None => return Err(call.fails(FailureKind::WrongType, problem)),
    };
    let (mut all, mut members) = (Vec::new(), Vec::new());
    for set in call.arguments {
        let set = convert(set, &Ty::set(element.clone()))?;
        let Some(elements) = set.as_elements() else {
            return Ok(Val::unsure());
        };
        members.push(elements.iter().map(json::text_of).collect::<FxHashSet<_>>());
        all.extend_from_slice(elements);
    }
    call.host.budget.spend(all.len() * members.len());
    all.retain(|element| {
        let text = json::text_of(element);
        keeps(
            &members
                .iter()
                .map(|set| set.contains(&text))
                .collect::<Vec<_>>(),
        )
    });
    Ok(Val::set(element, all))
}

pub fn union(call: &Call) -> Outcome {
    combine(call, |_| true)
}

pub fn intersection(call: &Call) -> Outcome {
    combine(call, |is_in| is_in.iter().all(|is| *is))
}

pub fn difference(call: &Call) -> Outcome {
    combine(call, |is_in| !is_in[1])
}

/// A list if every argument is a list or a tuple, and otherwise a set.
pub fn product(call: &Call) -> Outcome {
    let mut factors = Vec::new();
    for (position, argument) in call.arguments.iter().enumerate() {
        call.elements(position)?;
        call.host.budget.spend(argument.weight());
        factors.push(convert(argument, &Ty::list(Ty::Any)).unwrap_or_else(|_| Val::unsure()));
    }
    let Some(lists) = factors
        .iter()
        .map(Val::as_elements)
        .collect::<Option<Vec<_>>>()
    else {
        return Ok(Val::unsure());
    };
    let count = (lists.iter()).fold(1_usize, |count, list| count.saturating_mul(list.len()));
    if count.saturating_mul(lists.len()) > MAX_WEIGHT {
        return Ok(Val::unsure());
    }
    let rows = (0..count).map(|mut number| {
        let mut row = Vec::with_capacity(lists.len());
        for list in lists.iter().rev() {
            row.push(list[number % list.len()].clone());
            number /= list.len();
        }
        Val::tuple(row.into_iter().rev())
    });
    let types = factors
        .iter()
        .filter_map(|list| list.ty().element().cloned());
    let row_type = Ty::Tuple(types.collect());
    let has_set = (call.arguments.iter()).any(|argument| matches!(argument.data, Data::Set(..)));
    let product = if has_set {
        Val::set(row_type, rows)
    } else {
        Val::list(row_type, rows)
    };
    let is_loose = factors.iter().any(Val::is_loose);
    let looseness = if is_loose { Marks::LOOSE } else { Marks::NONE };
    call.built(product.marked(call.outer_marks() | looseness))
}
