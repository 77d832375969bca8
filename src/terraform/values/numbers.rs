//! Terraform's numbers have 512 bits and ours 53, so an answer is given only where both agree.

use super::{Ty, Val};

/// Every whole number below this is exact.
const FIRST_INEXACT: f64 = (1u64 << 53) as f64;
/// A decimal of this many digits survives being read as a float.
const MAX_DIGITS: usize = 15;
const FRACTION_BITS: f64 = (1 << 20) as f64;

pub fn is_precise(number: f64) -> bool {
    if number.fract() == 0.0 {
        return number.abs() < FIRST_INEXACT;
    }
    number.is_normal() && significant_digits(&number.to_string()) <= MAX_DIGITS
}

fn significant_digits(decimal: &str) -> usize {
    let digits = decimal.trim_matches(['-', '+', '0', '.']);
    digits.bytes().filter(u8::is_ascii_digit).count()
}

/// Whether the float is the very number that it stands for, as 0.5 is and 0.1 is not.
pub fn is_binary(number: f64) -> bool {
    (number * FRACTION_BITS).fract() == 0.0
}

/// Reads a string as Terraform's conversion does. None if it is surely no number.
pub fn parse(text: &str) -> Option<Val> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (mantissa, exponent) = unsigned
        .split_once(['e', 'E', 'p', 'P'])
        .unwrap_or((unsigned, "0"));
    let are_digits = |text: &str| !text.is_empty() && text.bytes().all(|b| b.is_ascii_digit());
    let is_decimal = are_digits(&mantissa.replacen('.', "", 1))
        && are_digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent));
    if !is_decimal && !matches!(unsigned, "inf" | "Inf") {
        return None;
    }
    let digits = significant_digits(mantissa);
    let is_whole = are_digits(unsigned);
    Some(match text.parse::<f64>() {
        Ok(number) if (is_whole || digits <= MAX_DIGITS) && (number != 0.0 || digits == 0) => {
            Val::number(number)
        }
        _ => Val::unsure_of(Ty::Number),
    })
}

fn if_exact(is_exact: bool, result: f64) -> Val {
    if is_exact {
        Val::number(result)
    } else {
        Val::unsure_of(Ty::Number)
    }
}

pub fn add(a: f64, b: f64) -> Val {
    let sum = a + b;
    let is_exact = is_binary(a) && is_binary(b) && sum - a == b && sum - b == a;
    if_exact(is_exact || a == 0.0 || b == 0.0, sum)
}

pub fn multiply(a: f64, b: f64) -> Val {
    let product = a * b;
    let is_exact = is_binary(a) && is_binary(b) && a.mul_add(b, -product) == 0.0;
    if_exact(is_exact, product)
}

pub fn divide(a: f64, b: f64) -> Val {
    if b == 0.0 || !is_binary(a) || !is_binary(b) {
        return Val::unsure_of(Ty::Number);
    }
    let whole = |number: f64| (number * FRACTION_BITS) as i128;
    let quotient = a / b;
    let ends_soon = whole(a) * 1_000_000 % whole(b) == 0 && quotient.abs() < 1e9;
    if_exact(ends_soon || whole(a) % whole(b) == 0, quotient)
}

pub fn remainder(a: f64, b: f64) -> Val {
    if b == 0.0 {
        return Val::number(a);
    }
    // Adding zero turns a negative zero into the positive one that Terraform gives.
    if_exact(is_binary(a) && is_binary(b), a % b + 0.0)
}
