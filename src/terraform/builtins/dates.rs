//! The functions on dates and times.

use chrono::{DateTime, Datelike, FixedOffset, SecondsFormat, TimeDelta};

use super::call::{Call, Fallible, unsure_text};
use crate::terraform::values::{Outcome, Ty, Val};

/// None for a spelling that only one of chrono and Go may accept.
fn time(call: &Call, position: usize) -> Fallible<Option<DateTime<FixedOffset>>> {
    let text = call.text(position);
    match DateTime::parse_from_rfc3339(text) {
        Ok(_) if text.contains([' ', 't', 'z']) || text.contains(":60") => Ok(None),
        Ok(time) => Ok(Some(time)),
        Err(_) if text.contains('T') && text.contains(':') => Ok(None),
        Err(_) => Err(call.bad(position, "is not a time in the form of RFC 3339")),
    }
}

pub fn compare(call: &Call) -> Outcome {
    Ok(match (time(call, 0)?, time(call, 1)?) {
        (Some(a), Some(b)) => Val::number(f64::from(a.cmp(&b) as i8)),
        _ => Val::unsure_of(Ty::Number),
    })
}

pub fn add(call: &Call) -> Outcome {
    let seconds = seconds_in(call.text(1));
    let seconds = seconds.ok_or_else(|| call.bad(1, "is not a duration such as 1h30m"))?;
    let is_exact = seconds.fract() == 0.0 && seconds.abs() < 9e9;
    let sum = (time(call, 0)?.filter(|_| is_exact))
        .and_then(|time| time.checked_add_signed(TimeDelta::seconds(seconds as i64)))
        .filter(|sum| (0..=9999).contains(&sum.year()));
    Ok(sum.map_or_else(unsure_text, |sum| {
        Val::string(&sum.to_rfc3339_opts(SecondsFormat::Secs, true))
    }))
}

fn seconds_in(duration: &str) -> Option<f64> {
    let mut rest = duration.strip_prefix(['+', '-']).unwrap_or(duration);
    if rest == "0" {
        return Some(0.0);
    }
    let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.';
    let mut total = 0.0;
    loop {
        let (amount, after) = rest.split_at(rest.find(|letter| !is_numeric(letter))?);
        let unit;
        (unit, rest) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let seconds = match unit {
            "h" => 3600.0,
            "m" => 60.0,
            "s" => 1.0,
            "ms" => 1e-3,
            "us" | "µs" | "μs" => 1e-6,
            "ns" => 1e-9,
            _ => return None,
        };
        total += amount.parse::<f64>().ok()? * seconds;
        if rest.is_empty() {
            return Some(if duration.starts_with('-') {
                -total
            } else {
                total
            });
        }
    }
}

pub fn format(call: &Call) -> Outcome {
    let Some(time) = time(call, 1)? else {
        return Ok(unsure_text());
    };
    let is_utc = time.offset().local_minus_utc() == 0;
    let (mut text, mut rest) = (String::new(), call.text(0));
    while let Some(first) = rest.chars().next() {
        if let Some(quoted) = rest.strip_prefix('\'') {
            let literal;
            (literal, rest) =
                (quoted.split_once('\'')).ok_or_else(|| call.bad(0, "has an unclosed quote"))?;
            // Two quotes stand for one, within a literal as outside it.
            if rest.starts_with('\'') {
                return Ok(unsure_text());
            }
            text.push_str(if literal.is_empty() { "'" } else { literal });
            continue;
        }
        let run;
        (run, rest) = rest.split_at(rest.find(|letter| letter != first).unwrap_or(rest.len()));
        let pattern = match run {
            _ if !first.is_ascii_alphabetic() => {
                text.push_str(run);
                continue;
            }
            "YYYY" => "%Y",
            "YY" => "%y",
            "MMMM" => "%B",
            "MMM" => "%b",
            "MM" => "%m",
            "M" => "%-m",
            "DD" => "%d",
            "D" => "%-d",
            "EEEE" => "%A",
            "EEE" => "%a",
            "hh" => "%H",
            "h" => "%-H",
            "HH" => "%I",
            "H" => "%-I",
            "AA" => "%p",
            "aa" => "%P",
            "mm" => "%M",
            "m" => "%-M",
            "ss" => "%S",
            "s" => "%-S",
            "Z" if is_utc => "Z",
            "ZZZ" if is_utc => "UTC",
            "ZZZZZ" | "Z" => "%:z",
            "ZZZZ" | "ZZZ" => "%z",
            _ => return Err(call.bad(0, "has letters that stand for no part of a date")),
        };
        text.push_str(&time.format(pattern).to_string());
    }
    Ok(Val::string(&text))
}
