//! Regular expressions. Go's differ from the `regex` crate's in a few corners, which stay unsure.

use std::sync::Arc;

use regex::bytes::{Captures, Regex, RegexBuilder};

use super::call::{Call, Fallible, unsure_text};
use crate::terraform::recent::Recent;
use crate::terraform::values::{FailureKind, MAX_STRING_BYTES, Outcome, Ty, Val};

const MAX_COMPILED_BYTES: usize = 1 << 20;
/// The size of a pattern times the length of its text. A longer search is not begun.
const MAX_WORK: usize = 20_000_000;
const STEPS_TO_COMPILE: usize = 200;

static COMPILED: Recent<Result<Arc<Regex>, regex::Error>> = Recent::new(|_| 16 << 10);

/// None if Go may read the pattern in another way, for this text.
fn compile(
    call: &Call,
    position: usize,
    pattern: &str,
    text: &str,
) -> Fallible<Option<Arc<Regex>>> {
    let budget = call.host.budget;
    budget.spend(STEPS_TO_COMPILE);
    let work = size(pattern).saturating_mul(text.len());
    if work > MAX_WORK {
        return Ok(None);
    }
    budget.spend_on_bytes(work / 8);
    let is_unicode = !text.is_ascii() || !pattern.is_ascii() || pattern.contains(r"\p");
    // Go's classes hold only ASCII, and its spaces no vertical tab.
    let has_class = || {
        "dDwWsSbB"
            .chars()
            .any(|class| pattern.contains(&format!("\\{class}")))
    };
    let is_classed_differently = !text.is_ascii() || text.contains('\u{b}');
    if is_read_differently(pattern) || (is_classed_differently && has_class()) {
        return Ok(None);
    }
    let compiled = COMPILED.get(&format!("{is_unicode} {pattern}"), || {
        let mut builder = RegexBuilder::new(pattern);
        builder.unicode(is_unicode).size_limit(MAX_COMPILED_BYTES);
        builder.build().map(Arc::new)
    });
    match compiled {
        Ok(regex) => Ok(Some(regex)),
        Err(regex::Error::Syntax(why))
            if why.contains("error: look-around") || why.contains("error: unclosed group") =>
        {
            Err(call.bad(
                position,
                "is not a regular expression that Terraform accepts",
            ))
        }
        Err(_) => Ok(None),
    }
}

/// Its length, with each counted repetition such as `{1,63}` taken for that many characters.
fn size(pattern: &str) -> usize {
    let counts = pattern
        .split('}')
        .filter_map(|part| part.rsplit(['{', ',']).next()?.parse().ok());
    counts.fold(pattern.len(), usize::saturating_add)
}

/// The crate has operations on classes, classes within classes, more escapes, and counts with spaces.
fn is_read_differently(pattern: &str) -> bool {
    let marks = ["&&", "--", "~~", r"\<", r"\>", r"\Q", r"\u", r"\U", "(?x"];
    let (mut is_in_class, mut is_escaped) = (false, false);
    for (at, letter) in pattern.char_indices() {
        match letter {
            _ if is_escaped => {}
            '[' if is_in_class && !pattern[at..].starts_with("[:") => return true,
            '[' => is_in_class = true,
            '{' if !is_in_class && is_spaced_count(&pattern[at + 1..]) => return true,
            ']' if !pattern[..at].ends_with(':') => is_in_class = false,
            _ => {}
        }
        is_escaped = letter == '\\' && !is_escaped;
    }
    marks.iter().any(|mark| pattern.contains(mark))
}

fn is_spaced_count(after_brace: &str) -> bool {
    let is_in_count = |letter: &char| letter.is_ascii_digit() || ", ".contains(*letter);
    after_brace
        .chars()
        .take_while(is_in_count)
        .any(|letter| letter == ' ')
}

/// A string for a pattern without groups, and otherwise a tuple or an object of its groups.
fn shaped(call: &Call, regex: &Regex, found: Option<&Captures>) -> Outcome {
    let group = |index: usize| match found.and_then(|found| found.get(index)) {
        Some(group) => Val::string(&String::from_utf8_lossy(group.as_bytes())),
        None => Val::null_of(Ty::String),
    };
    let names: Vec<Option<&str>> = regex.capture_names().skip(1).collect();
    if names.is_empty() {
        Ok(group(0))
    } else if names.iter().all(Option::is_none) {
        Ok(Val::tuple((1..=names.len()).map(group)))
    } else if names.iter().all(Option::is_some) {
        Ok(Val::object(
            names.into_iter().flatten().zip((1..).map(group)),
        ))
    } else {
        Err(call.bad(0, "mixes groups with and without names"))
    }
}

pub fn first_match(call: &Call) -> Outcome {
    let text = call.text(1);
    let Some(regex) = compile(call, 0, call.text(0), text)? else {
        return Ok(Val::unsure());
    };
    let Some(found) = regex.captures(text.as_bytes()) else {
        let [pattern, text] = [0, 1].map(|position| call.arguments[position].shown());
        let problem = format!("finds no match for `{pattern}` in `{text}`");
        return Err(call.fails(FailureKind::BadArgument, &problem));
    };
    call.built(shaped(call, &regex, Some(&found))?)
}

/// The crate's byte patterns can match the empty text in the middle of a letter.
fn matches<'t>(
    call: &'t Call,
    regex: &'t Regex,
    text: &'t str,
) -> impl Iterator<Item = Captures<'t>> {
    // Each match may take a search through all the rest of the text.
    let steps = size(regex.as_str()) * text.len() / 1024;
    (regex.captures_iter(text.as_bytes()))
        .inspect(move |_| call.host.budget.spend(steps))
        .filter(|found| text.is_char_boundary(found.get_match().start()))
}

pub fn all_matches(call: &Call) -> Outcome {
    let text = call.text(1);
    let Some(regex) = compile(call, 0, call.text(0), text)? else {
        return Ok(Val::unsure_of(Ty::list(Ty::Any)));
    };
    let element = shaped(call, &regex, None)?.ty();
    let all =
        matches(call, &regex, text).map(|found| call.built(shaped(call, &regex, Some(&found))?));
    Ok(Val::list(element, all.collect::<Fallible<Vec<_>>>()?))
}

pub fn replace(call: &Call) -> Outcome {
    let (text, old, new) = (call.text(0), call.text(1), call.text(2));
    let Some(pattern) = old.strip_prefix('/').and_then(|old| old.strip_suffix('/')) else {
        if text.matches(old).count().saturating_mul(new.len()) > MAX_STRING_BYTES {
            return Ok(unsure_text());
        }
        return call.built(Val::string(&text.replace(old, new)));
    };
    let regex = compile(call, 1, pattern, text)?;
    // Go leaves `${a-b}` as it is, and the crate takes it for a group.
    let is_name = |name: &str| {
        name.chars()
            .all(|letter| letter.is_alphanumeric() || letter == '_')
    };
    let mut braced = new
        .split("${")
        .skip(1)
        .filter_map(|rest| rest.split_once('}'));
    let is_alike = braced.all(|(name, _)| !name.is_empty() && is_name(name));
    let Some(regex) = regex.filter(|_| is_alike && !call.arguments[0].names_checkout()) else {
        return Ok(unsure_text());
    };
    let groups_named = new.matches('$').count();
    let (mut result, mut done) = (Vec::new(), 0);
    for found in matches(call, &regex, text) {
        let whole = found.get_match();
        if result.len() + whole.len().saturating_mul(groups_named) > MAX_STRING_BYTES {
            return Ok(unsure_text());
        }
        call.host.budget.spend_on_bytes(new.len());
        result.extend(&text.as_bytes()[done..whole.start()]);
        found.expand(new.as_bytes(), &mut result);
        done = whole.end();
    }
    result.extend(&text.as_bytes()[done..]);
    call.built(Val::string(&String::from_utf8_lossy(&result)))
}
