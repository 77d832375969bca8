//! `format` and `formatlist`.

use unicode_segmentation::UnicodeSegmentation;

use super::call::{Call, Fallible, unsure_text};
use super::json;
use super::text::letter_count;
use crate::terraform::values::{
    Data, FailureKind, MAX_STRING_BYTES, Outcome, Ty, Val, convert, numbers,
};

/// A wider field is unsure.
const MAX_WIDTH: usize = 10_000;

const STEPS_PER_ROW: usize = 16;

/// What stands between a `%` and its letter, and the letter.
struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    /// Which argument it takes, from 1.
    argument: Option<usize>,
    letter: char,
}

pub fn format(call: &Call) -> Outcome {
    call.built(fill(call, &call.arguments[1..])?)
}

pub fn format_list(call: &Call) -> Outcome {
    let values = &call.arguments[1..];
    let mut lengths = values
        .iter()
        .filter_map(|value| Some(value.as_elements()?.len()));
    let length = lengths.next().unwrap_or(1);
    if lengths.any(|other| other != length) {
        return Err(call.fails(FailureKind::BadArgument, "gets lists of different lengths"));
    }
    let rows = (0..length).map(|position| {
        let row = values.iter().map(|value| match value.as_elements() {
            Some(elements) => elements[position].clone().marked(value.marks),
            None => value.clone(),
        });
        call.host.budget.spend(STEPS_PER_ROW);
        call.built(fill(call, &row.collect::<Vec<_>>())?)
    });
    Ok(Val::list(Ty::String, rows.collect::<Fallible<Vec<_>>>()?))
}

fn fill(call: &Call, values: &[Val]) -> Outcome {
    let mut text = Some(String::new());
    let (mut rest, mut next, mut used) = (call.text(0), 1, 0);
    call.host.budget.spend_on_bytes(rest.len());
    let mut append = |piece: Option<&str>| match (&mut text, piece) {
        (Some(text), Some(piece)) if text.len() <= MAX_STRING_BYTES => text.push_str(piece),
        _ => text = None,
    };
    while let Some((before, after)) = rest.split_once('%') {
        append(Some(before));
        rest = after;
        if let Some(after) = rest.strip_prefix('%') {
            append(Some("%"));
            rest = after;
            continue;
        }
        let verb = Verb::take(&mut rest).ok_or_else(|| call.bad(0, "has a `%` without a verb"))?;
        let position = verb.argument.unwrap_or(next);
        let value = (values.get(position.wrapping_sub(1)))
            .ok_or_else(|| call.bad(0, "has more verbs than there are values"))?;
        call.host
            .budget
            .spend(value.weight() + verb.width.min(MAX_WIDTH) / 16);
        append(verb.apply(call, value)?.as_deref());
        (next, used) = (position + 1, used.max(position));
    }
    append(Some(rest));
    if used < values.len() {
        return Err(call.bad(0, "has fewer verbs than there are values"));
    }
    Ok(text.map_or_else(unsure_text, |text| Val::string(&text)))
}

fn take_while<'t>(rest: &mut &'t str, is_wanted: impl Fn(char) -> bool) -> &'t str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|letter| !is_wanted(letter)).unwrap_or(rest.len()));
    taken
}

fn take_number(rest: &mut &str) -> usize {
    match take_while(rest, |letter| letter.is_ascii_digit()) {
        "" => 0,
        digits => digits.parse().unwrap_or(usize::MAX),
    }
}

impl<'a> Verb<'a> {
    fn take(rest: &mut &'a str) -> Option<Self> {
        let flags = take_while(rest, |letter| "0#-+ ".contains(letter));
        let width = take_number(rest);
        let (mut precision, mut argument) = (None, None);
        if let Some(after) = rest.strip_prefix('.') {
            *rest = after;
            precision = Some(take_number(rest));
        }
        if let Some(after) = rest.strip_prefix('[') {
            *rest = after;
            argument = Some(take_number(rest));
            *rest = rest.strip_prefix(']')?;
        }
        let letter = rest.chars().next().filter(char::is_ascii_alphabetic)?;
        *rest = &rest[1..];
        Some(Self {
            flags,
            width,
            precision,
            argument,
            letter,
        })
    }

    /// None if the text is in doubt.
    fn apply(&self, call: &Call, value: &Val) -> Fallible<Option<String>> {
        let letter = self.letter;
        let wanted = match letter {
            'v' => Ty::Any,
            't' => Ty::Bool,
            's' | 'q' => Ty::String,
            'b' | 'd' | 'o' | 'x' | 'X' | 'e' | 'E' | 'f' | 'g' | 'G' => Ty::Number,
            _ => return Err(call.bad(0, "has a verb that Terraform does not know")),
        };
        let refuse =
            |kind| call.fails(kind, &format!("gets {} for `%{letter}`", value.described()));
        if value.is_null() && letter != 'v' {
            return Err(refuse(FailureKind::Null));
        }
        let value = convert(value, &wanted).map_err(|_| refuse(FailureKind::WrongType))?;
        let is_too_wide = self.width.max(self.precision.unwrap_or(0)) > MAX_WIDTH;
        if !value.is_wholly_sure() || value.is_loose() || is_too_wide {
            return Ok(None);
        }
        let is_plain = !self.flags.contains('#');
        Ok(match (&value.data, letter) {
            (Data::Bool(value), 't') => Some(value.to_string()),
            (Data::String(text), 'v') if is_plain => Some(self.padded(text)),
            // Terraform writes larger and smaller numbers with an exponent.
            (Data::Number(number), 'v') if is_plain => {
                let is_short = *number == 0.0 || (1e-4..1e6).contains(&number.abs());
                is_short.then(|| self.padded(&number.to_string()))
            }
            (_, 'v') => Some(self.padded(&json::text_of(&value))),
            (Data::String(text), _) => {
                let letters = self.precision.filter(|count| *count > 0);
                let cut: String = text
                    .graphemes(true)
                    .take(letters.unwrap_or(usize::MAX))
                    .collect();
                let is_quoted = letter == 'q';
                Some(self.padded(&if is_quoted {
                    json::text_of(&Val::string(&cut))
                } else {
                    cut
                }))
            }
            (Data::Number(number), 'b' | 'd' | 'o' | 'x' | 'X') if number.fract() != 0.0 => {
                return Err(refuse(FailureKind::BadArgument));
            }
            (Data::Number(number), _) if is_plain => self.number(*number),
            _ => None,
        })
    }

    fn padded(&self, text: &str) -> String {
        let filler = if self.flags.contains('0') { "0" } else { " " };
        let padding = filler.repeat(self.width.saturating_sub(letter_count(text)));
        if self.flags.contains('-') {
            format!("{text}{padding}")
        } else {
            format!("{padding}{text}")
        }
    }

    fn number(&self, number: f64) -> Option<String> {
        let whole = number.abs() as u64;
        let digits = match (self.letter, self.precision) {
            ('d', None) => whole.to_string(),
            ('b', None) => format!("{whole:b}"),
            ('o', None) => format!("{whole:o}"),
            ('x', None) => format!("{whole:x}"),
            ('X', None) => format!("{whole:X}"),
            ('f', precision) => {
                let (places, shortest) = (precision.unwrap_or(6), number.abs().to_string());
                let own_places = shortest.split_once('.').map_or(0, |(_, rest)| rest.len());
                // Where the last digit is a 5, or far beyond it, the bits that we lack decide.
                let is_tie = own_places == places + 1 && shortest.ends_with('5');
                if !numbers::is_binary(number) && (is_tie || places + shortest.len() > 15) {
                    return None;
                }
                format!("{:.places$}", number.abs())
            }
            _ => return None,
        };
        let sign = match () {
            _ if number == 0.0 && number.is_sign_negative() => return None,
            _ if number < 0.0 => "-",
            _ if self.flags.contains('+') => "+",
            _ if self.flags.contains(' ') => " ",
            _ => "",
        };
        match (self.flags.contains('0'), self.flags.contains('-')) {
            (true, true) => None,
            (true, false) => {
                let width = self.width.saturating_sub(sign.len());
                Some(format!("{sign}{digits:0>width$}"))
            }
            (false, _) => Some(self.padded(&format!("{sign}{digits}"))),
        }
    }
}
