//! The functions on strings. Terraform counts what a reader takes for one letter.

use unicode_segmentation::UnicodeSegmentation;

use super::call::{Call, list_of_texts, unsure_text};
use crate::terraform::values::{MAX_STRING_BYTES, Outcome, Val};

pub fn letter_count(text: &str) -> usize {
    text.graphemes(true).count()
}

/// Changes the case of each letter, unless one has no single counterpart, as `ß` has not.
fn recased<I: ExactSizeIterator<Item = char>>(
    text: &str,
    mut recase: impl FnMut(char) -> I,
) -> Val {
    let letters = text.chars().map(|letter| match recase(letter) {
        mut only if only.len() == 1 => only.next(),
        _ => None,
    });
    (letters.collect::<Option<String>>()).map_or_else(unsure_text, |text| Val::string(&text))
}

pub fn lower(call: &Call) -> Outcome {
    Ok(recased(call.text(0), char::to_lowercase))
}

pub fn upper(call: &Call) -> Outcome {
    Ok(recased(call.text(0), char::to_uppercase))
}

pub fn title(call: &Call) -> Outcome {
    let mut starts_word = true;
    Ok(recased(call.text(0), |letter| {
        let recased: Vec<char> = if starts_word {
            letter.to_uppercase().collect()
        } else {
            vec![letter]
        };
        starts_word = letter.is_whitespace()
            || (letter.is_ascii() && !letter.is_ascii_alphanumeric() && letter != '_');
        recased.into_iter()
    }))
}

pub fn chomp(call: &Call) -> Outcome {
    Ok(Val::string(call.text(0).trim_end_matches(['\r', '\n'])))
}

pub fn trim(call: &Call) -> Outcome {
    let mut unwanted: Vec<char> = call.text(1).chars().collect();
    unwanted.sort_unstable();
    let is_unwanted = |letter: char| unwanted.binary_search(&letter).is_ok();
    Ok(Val::string(call.text(0).trim_matches(is_unwanted)))
}

pub fn trim_space(call: &Call) -> Outcome {
    Ok(Val::string(call.text(0).trim()))
}

pub fn trim_prefix(call: &Call) -> Outcome {
    let text = call.text(0);
    Ok(Val::string(text.strip_prefix(call.text(1)).unwrap_or(text)))
}

pub fn trim_suffix(call: &Call) -> Outcome {
    let text = call.text(0);
    Ok(Val::string(text.strip_suffix(call.text(1)).unwrap_or(text)))
}

pub fn starts_with(call: &Call) -> Outcome {
    Ok(Val::bool(call.text(0).starts_with(call.text(1))))
}

pub fn ends_with(call: &Call) -> Outcome {
    Ok(Val::bool(call.text(0).ends_with(call.text(1))))
}

pub fn contains(call: &Call) -> Outcome {
    Ok(Val::bool(call.text(0).contains(call.text(1))))
}

pub fn reverse(call: &Call) -> Outcome {
    let reversed: String = call.text(0).graphemes(true).rev().collect();
    Ok(Val::string(&reversed))
}

pub fn substring(call: &Call) -> Outcome {
    let (text, offset, length) = (call.text(0), call.whole(1)?, call.whole(2)?);
    let start = if offset < 0 {
        (offset + letter_count(text) as i64).max(0)
    } else {
        offset
    };
    // Terraform takes the rest of the text for a length of zero after a negative offset.
    let length = match usize::try_from(length) {
        Ok(0) if offset < 0 => usize::MAX,
        Ok(length) => length,
        Err(_) => usize::MAX,
    };
    let letters = text.graphemes(true).skip(start as usize).take(length);
    Ok(Val::string(&letters.collect::<String>()))
}

pub fn indent(call: &Call) -> Outcome {
    let width = usize::try_from(call.whole(0)?).map_err(|_| call.bad(0, "is negative"))?;
    let text = call.text(1);
    if width.saturating_mul(text.matches('\n').count() + 1) > MAX_STRING_BYTES {
        return Ok(unsure_text());
    }
    let line_end = format!("\n{}", " ".repeat(width));
    call.built(Val::string(&text.replace('\n', &line_end)))
}

pub fn split(call: &Call) -> Outcome {
    let (separator, text) = (call.text(0), call.text(1));
    call.built(if separator.is_empty() {
        list_of_texts(text.chars().map(String::from))
    } else {
        list_of_texts(text.split(separator))
    })
}

pub fn join(call: &Call) -> Outcome {
    let mut texts = Vec::new();
    if !call.arguments.iter().all(Val::is_wholly_sure) {
        // An unsure element does not excuse a null one.
        let holds_null = |at: &usize| {
            call.elements(*at)
                .is_ok_and(|all| all.iter().any(Val::is_null))
        };
        return match (1..call.arguments.len()).find(holds_null) {
            Some(position) => Err(call.holds_null(position)),
            None => Ok(unsure_text()),
        };
    }
    for position in 1..call.arguments.len() {
        texts.extend(call.texts(position)?);
    }
    if call.text(0).len().saturating_mul(texts.len()) > MAX_STRING_BYTES {
        return Ok(unsure_text());
    }
    call.built(Val::string(&texts.join(call.text(0))))
}
