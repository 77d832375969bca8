//! The functions on numbers.

use std::num::IntErrorKind;

use super::call::Call;
use crate::terraform::values::{Data, FailureKind, Outcome, Ty, Val, convert, numbers};

/// Terraform's own limit for `range`.
const MAX_RANGE: usize = 1024;

fn unsure() -> Outcome {
    Ok(Val::unsure_of(Ty::Number))
}

fn all<'a>(call: &'a Call) -> impl Iterator<Item = f64> + 'a {
    call.arguments.iter().filter_map(Val::as_number)
}

pub fn ceil(call: &Call) -> Outcome {
    // Adding zero turns a negative zero into the positive one.
    Ok(Val::number(call.number(0).ceil() + 0.0))
}

pub fn floor(call: &Call) -> Outcome {
    Ok(Val::number(call.number(0).floor() + 0.0))
}

pub fn max(call: &Call) -> Outcome {
    Ok(Val::number(all(call).fold(f64::MIN, f64::max)))
}

pub fn min(call: &Call) -> Outcome {
    Ok(Val::number(all(call).fold(f64::MAX, f64::min)))
}

pub fn signum(call: &Call) -> Outcome {
    Ok(Val::number(call.whole(0)?.signum() as f64))
}

/// Terraform computes this one in floats too, so only the last digit can differ.
pub fn log(call: &Call) -> Outcome {
    let result = call.number(0).ln() / call.number(1).ln();
    let is_nearly_whole = result.fract() != 0.0 && (result - result.round()).abs() < 1e-9;
    if !result.is_normal() && call.number(0) != 1.0 || !result.is_finite() || is_nearly_whole {
        return unsure();
    }
    Ok(Data::Number(result).into())
}

pub fn pow(call: &Call) -> Outcome {
    let (base, exponent) = (call.number(0), call.number(1));
    if base.fract() != 0.0 || exponent.fract() != 0.0 || exponent < 0.0 {
        return unsure();
    }
    Ok(Val::number(base.powf(exponent)))
}

pub fn parse_int(call: &Call) -> Outcome {
    let text = (call.arguments[0].as_str()).ok_or_else(|| call.wrong_type(0, "a string"))?;
    let base = match call.whole(1)? {
        base @ 2..=36 => base as u32,
        37..=62 => return unsure(),
        _ => return Err(call.bad(1, "is not a base from 2 to 62")),
    };
    match i64::from_str_radix(text, base) {
        Ok(number) => Ok(Val::number(number as f64)),
        Err(error) => match error.kind() {
            IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => unsure(),
            _ => Err(call.bad(0, "is not a whole number in that base")),
        },
    }
}

pub fn sum(call: &Call) -> Outcome {
    let elements = call.elements(0)?;
    if elements.is_empty() {
        return Err(call.bad(0, "is empty"));
    }
    let mut total = Val::number(0.0);
    for element in elements {
        if element.is_null() {
            return Err(call.holds_null(0));
        }
        let number = convert(element, &Ty::Number);
        let number = number.map_err(|_| call.wrong_type(0, "a list of numbers"))?;
        total = match (total.as_number(), number.as_number()) {
            (Some(total), Some(number)) => numbers::add(total, number),
            _ => Val::unsure_of(Ty::Number),
        };
    }
    Ok(total)
}

pub fn range(call: &Call) -> Outcome {
    let towards = |start: f64, end: f64| if end < start { -1.0 } else { 1.0 };
    let (start, end, step) = match all(call).collect::<Vec<_>>()[..] {
        [end] => (0.0, end, towards(0.0, end)),
        [start, end] => (start, end, towards(start, end)),
        [start, end, step] => (start, end, step),
        _ => return Err(call.fails(FailureKind::ArgumentCount, "takes at most 3 arguments")),
    };
    if step == 0.0 && start == end {
        return Ok(Val::unsure_of(Ty::list(Ty::Number)));
    }
    if (end - start) * step < 0.0 || step == 0.0 {
        return Err(call.bad(2, "never leads from the start to the end"));
    }
    let mut all = Vec::new();
    let mut next = start;
    while (end - next) * step > 0.0 {
        if all.len() == MAX_RANGE {
            let problem = format!("gives at most {MAX_RANGE} numbers");
            return Err(call.fails(FailureKind::BadArgument, &problem));
        }
        all.push(Val::number(next));
        match numbers::add(next, step).as_number() {
            Some(number) => next = number,
            None => return Ok(Val::unsure_of(Ty::list(Ty::Number))),
        }
    }
    call.built(Val::list(Ty::Number, all))
}
