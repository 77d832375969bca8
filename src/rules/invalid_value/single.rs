//! The tests that look at one value alone. Each answers whether the value passes.

use std::borrow::Cow;

use super::near_miss;
use super::reader::Reader;
use super::texts::{self, text_of};
use crate::catalog::values::grammars::{Flaw, Grammar, HOLE};
use crate::catalog::values::{Bounds, Class, Condition, Pattern, Test};
use crate::terraform::recent::Recent;
use crate::terraform::rehearsal::Answer;
use crate::terraform::values::{Form, Val};

/// A longer text is not held against a pattern, which a user may have made slow.
const MAX_MATCHED_BYTES: usize = 16 << 10;
/// For each eight bytes.
const STEPS_OF_A_MATCH: usize = 16;

pub fn sure(holds: bool) -> Answer {
    if holds { Answer::Yes } else { Answer::No }
}

pub fn not(answer: Answer) -> Answer {
    match answer {
        Answer::Yes => Answer::No,
        Answer::Maybe => Answer::Maybe,
        Answer::No => Answer::Yes,
    }
}

/// A collection is no text, so the answer for one is "maybe".
pub fn passes(reader: &Reader, condition: &Condition, test: &Test, value: &Val) -> Answer {
    // Of a text that is wholly unknown, as most in a module are, only the length may be told.
    let is_unknown =
        value.is_unsure() && matches!(value.form(), Form::Opaque | Form::Attribute { .. });
    if is_unknown && !matches!(test, Test::Length(_)) {
        return Answer::Maybe;
    }
    let text = text_of(value);
    reader.budget().spend(steps(test, &text));
    let is_whole = !text.contains(HOLE);
    let if_whole = |holds| if is_whole { sure(holds) } else { Answer::Maybe };
    match test {
        Test::Is(known) => is_among(&text, known, condition.any_case),
        Test::IsNot(known) => not(is_among(&text, known, condition.any_case)),
        Test::Contains(parts) => contains(&text, parts, condition.any_case),
        Test::Lacks(parts) => not(contains(&text, parts, condition.any_case)),
        Test::OneOf(known) => if_whole(near_miss::meant(&text, known).is_none()),
        Test::Length(bounds) if least_length(reader, value) as f64 > bounds.most => Answer::No,
        Test::Length(bounds) => if_whole(text.chars().count() as f64 >= bounds.least),
        Test::Range(ranges, step) => is_within(&text, ranges, *step),
        Test::Characters(class) if stray_character(&text, class).is_some() => Answer::No,
        Test::Characters(_) => if_whole(true),
        Test::Pattern(pattern) if is_whole => matches(&text, pattern),
        Test::NotPattern(pattern) => not(matches(&text, pattern)),
        Test::Grammar(grammar) if has_flaw(reader, grammar, value) => Answer::No,
        _ => Answer::Maybe,
    }
}

/// A user's constraint may have long lists and slow patterns.
fn steps(test: &Test, text: &str) -> usize {
    let passes = match test {
        Test::Is(all) | Test::IsNot(all) | Test::OneOf(all) => all.len(),
        Test::Contains(all) | Test::Lacks(all) => all.len(),
        Test::Pattern(_) | Test::NotPattern(_) if text.len() <= MAX_MATCHED_BYTES => {
            STEPS_OF_A_MATCH
        }
        _ => 1,
    };
    passes * (1 + text.len() / 8)
}

fn folded(text: &str, any_case: bool) -> Cow<'_, str> {
    if any_case {
        text.to_lowercase().into()
    } else {
        text.into()
    }
}

pub fn is_among(text: &str, known: &[String], any_case: bool) -> Answer {
    let text = folded(text, any_case);
    let mut known = known.iter().map(|it| folded(it, any_case));
    if !text.contains(HOLE) {
        sure(known.any(|it| it == text))
    } else if known.any(|it| text.split(HOLE).all(|piece| it.contains(piece))) {
        Answer::Maybe
    } else {
        Answer::No
    }
}

fn contains(text: &str, parts: &[String], any_case: bool) -> Answer {
    let text = folded(text, any_case);
    match parts.iter().any(|it| text.contains(&*folded(it, any_case))) {
        false if text.contains(HOLE) => Answer::Maybe,
        is_in_it => sure(is_in_it),
    }
}

/// The fewest characters that the API is sent.
pub fn least_length(reader: &Reader, value: &Val) -> usize {
    // Providers take the layout out of a document.
    let is_document = text_of(value).trim_start().starts_with(['{', '[']);
    let counts = |letter: &char| !is_document || !letter.is_whitespace();
    let length = |piece: &Val| match piece.as_text() {
        Some(text) => text.chars().filter(counts).count(),
        None if piece.is_unsure() => reader.least_length(piece),
        None => 0,
    };
    texts::pieces(value).iter().map(length).sum()
}

fn is_within(text: &str, ranges: &[Bounds], step: Option<f64>) -> Answer {
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => sure(
            ranges.iter().any(|range| range.contains(number))
                && step.is_none_or(|step| number % step == 0.0),
        ),
        _ => Answer::Maybe,
    }
}

pub fn stray_character<'t>(text: &'t str, class: &Class) -> Option<&'t str> {
    text.matches(|letter| letter != HOLE && class.lacks(letter))
        .next()
}

/// Of a template, only a match within a sure piece counts.
fn matches(text: &str, pattern: &Pattern) -> Answer {
    let is_worth_it = text.len() <= MAX_MATCHED_BYTES && text.contains(|it| it != HOLE);
    let Some(regex) = is_worth_it.then(|| pattern.regex()).flatten() else {
        return Answer::Maybe;
    };
    match regex.find(text) {
        found if !text.contains(HOLE) => sure(found.is_some()),
        Some(found) if !found.as_str().contains(HOLE) => Answer::Yes,
        _ => Answer::Maybe,
    }
}

fn has_flaw(reader: &Reader, grammar: &Grammar, value: &Val) -> bool {
    // Every environment, and both sides of a change, have mostly the same documents.
    static FLAWED: Recent<bool> = Recent::new(|_| 64);
    let check = || flaw(grammar, value).is_some();
    match value.as_str() {
        Some(text) => FLAWED.get(&[grammar.name, text].join(" "), check),
        None => reader.has_flaw(grammar, value, check),
    }
}

pub fn flaw(grammar: &Grammar, value: &Val) -> Option<Flaw> {
    if value.as_attributes().is_some() {
        let is_for_it = grammar.takes_map();
        return is_for_it.then(|| grammar.check_document(&texts::document_of(value)))?;
    }
    match texts::encoded(value) {
        Some(document) => grammar.check_document(&document),
        None => grammar.check(&text_of(value)),
    }
}
