//! The functions that change a value's type or its sensitivity.

use super::call::{Call, INVALID_ARGUMENT};
use crate::terraform::values::{Marks, Outcome, Ty, Val, convert};

pub fn to_named_type(call: &Call) -> Outcome {
    let ty = match call.name {
        "tobool" => Ty::Bool,
        "tonumber" => Ty::Number,
        "tostring" => Ty::String,
        "tolist" => Ty::list(Ty::Any),
        "toset" => Ty::set(Ty::Any),
        _ => Ty::map(Ty::Any),
    };
    call.host.budget.spend(call.arguments[0].weight());
    convert(&call.arguments[0], &ty).map_err(|mut failure| {
        failure.detail = format!("for `{}`, {}", call.name, failure.detail);
        failure.titled(INVALID_ARGUMENT)
    })
}

pub fn sensitive(call: &Call) -> Outcome {
    Ok(call.arguments[0].clone().marked(Marks::SENSITIVE))
}

pub fn nonsensitive(call: &Call) -> Outcome {
    let mut value = call.arguments[0].clone();
    value.marks = value.marks.without(Marks::SENSITIVE);
    Ok(value)
}

pub fn is_sensitive(call: &Call) -> Outcome {
    let value = &call.arguments[0];
    Ok(if value.marks.contains(Marks::SENSITIVE) {
        Val::bool(true)
    } else {
        // A mark can come from what we do not see, such as a provider's schema.
        Val::unsure_of(Ty::Bool)
    })
}
