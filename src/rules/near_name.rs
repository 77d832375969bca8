//! Which declared name was meant by one that is not declared.

use crate::terraform::module::{Declaration, Kind, Module};

/// No name that people mistype is longer, and comparing two names costs the product of their sizes.
const MAX_NAME_BYTES: usize = 128;

const NEGATIONS: [&str; 9] = [
    "deny", "disable", "disabled", "exclude", "no", "non", "not", "skip", "without",
];

/// A name that was probably meant.
pub struct Guess {
    pub name: String,
    /// It is sure enough for a fix. Otherwise the advice only mentions it.
    pub is_plain: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// A slip of the fingers, or another case or separator.
    Slip,
    /// A plural, or one word more or less. It may well hold another value.
    Related,
}

/// The one candidate of which `typed` is plainly a misspelling.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    match likeliest(typed, candidates)? {
        (Likeness::Slip, name) => Some(name),
        (Likeness::Related, _) => None,
    }
}

pub fn guess<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<Guess> {
    let (likeness, name) = likeliest(typed, candidates)?;
    Some(Guess {
        name: name.to_owned(),
        is_plain: likeness == Likeness::Slip,
    })
}

/// Which of the declarations of `module` is meant by `address`, such as `var.nmae`. The guess is a
/// name without the kind before it.
///
/// If the module had that address `before`, only what it has gained since can take its place: the
/// sibling of a deleted block has a like name, and is something else.
pub fn meant_in(module: &Module, before: Option<&Module>, address: &str) -> Option<Guess> {
    let (kind, typed) = address.rsplit_once('.')?;
    let of_its_kind = module.declarations.iter().filter_map(|declaration| {
        let (its_kind, name) = declaration.address.rsplit_once('.')?;
        (its_kind == kind).then_some((name, declaration))
    });
    let Some((before, old)) = before.and_then(|it| Some((it, it.declaration(address)?))) else {
        return guess(typed, of_its_kind.map(|(name, _)| name));
    };
    let gained: Vec<(&str, &Declaration)> = of_its_kind
        .filter(|(_, new)| before.find(&new.address).is_none())
        .collect();
    let old_body = body_words(before, old);
    let mut renamed = gained.iter().filter(|(name, new)| {
        // Many variables say no more than `type = string`.
        (new.kind != Kind::Variable || shares_a_word(typed, name))
            && body_words(module, new) == old_body
    });
    match (renamed.next(), renamed.next()) {
        (Some((name, new)), None) => Some(Guess {
            name: name.to_string(),
            // Two flags can have one body and opposite meanings.
            is_plain: nearest(typed, [*name]).is_some()
                || (new.kind != Kind::Variable && !new.references.is_empty()),
        }),
        _ => guess(typed, gained.iter().map(|(name, _)| *name)),
    }
}

/// What follows a declaration's name, without its layout.
fn body_words<'a>(module: &'a Module, declaration: &Declaration) -> Vec<&'a str> {
    let block = &declaration.block;
    let body = block.header.after().to(block.span);
    module.file(body).slice(body).split_whitespace().collect()
}

/// `None` if two candidates are equally likely.
fn likeliest<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<(Likeness, &'a str)> {
    let mut alike: Vec<(Likeness, &str)> = candidates
        .into_iter()
        .filter_map(|name| Some((likeness(typed, name)?, name)))
        .collect();
    alike.sort();
    alike.dedup();
    match alike.as_slice() {
        [first, second, ..] if first.0 == second.0 => None,
        _ => alike.first().copied(),
    }
}

fn likeness(typed: &str, name: &str) -> Option<Likeness> {
    if typed == name || typed.len().max(name.len()) > MAX_NAME_BYTES {
        return None;
    }
    let (typed, name) = (words(typed), words(name));
    if typed.concat() == name.concat() {
        return Some(Likeness::Slip);
    }
    if typed.len() == name.len() {
        let mut differing = typed.iter().zip(&name).filter(|(a, b)| a != b);
        return match (differing.next(), differing.next()) {
            (Some((a, b)), None) => likeness_of_words(a, b),
            _ => None,
        };
    }
    let (short, long) = if typed.len() < name.len() {
        (typed, name)
    } else {
        (name, typed)
    };
    let has_one_more =
        long.len() == short.len() + 1 && (long.starts_with(&short) || long.ends_with(&short));
    let negates = |word: &String| NEGATIONS.contains(&&**word) && !short.contains(word);
    (has_one_more && !long.iter().any(negates)).then_some(Likeness::Related)
}

/// Short words and numbers tell siblings apart, as in `subnet_a` and `worker2`.
fn likeness_of_words(a: &str, b: &str) -> Option<Likeness> {
    let digits = |word: &str| word.replace(|c: char| !c.is_ascii_digit(), "");
    if a.strip_suffix('s') == Some(b) || b.strip_suffix('s') == Some(a) {
        return Some(Likeness::Related);
    }
    if digits(a) != digits(b) || strsim::osa_distance(a, b) > 1 {
        return None;
    }
    match a.len().max(b.len()) {
        ..3 => None,
        // `uksouth` is not `ussouth`, so one letter for another is not plain.
        _ if strsim::hamming(a, b) == Ok(1) => Some(Likeness::Related),
        3 => Some(Likeness::Related),
        _ => Some(Likeness::Slip),
    }
}

fn shares_a_word(a: &str, b: &str) -> bool {
    let others = words(b);
    words(a).iter().any(|word| others.contains(word))
}

fn words(name: &str) -> Vec<String> {
    name.split(['_', '-']).map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_is_plain() {
        for (typed, name) in [
            ("regoin", "region"),
            ("vpc-id", "vpc_id"),
            ("enviroment_name", "environment_name"),
            ("subnetIds", "subnet_ids"),
        ] {
            assert_eq!(nearest(typed, [name, "other"]), Some(name));
        }
    }

    #[test]
    fn a_related_name_is_only_mentioned() {
        for (typed, name) in [
            ("subnet_id", "subnet_ids"),
            ("role", "role_arn"),
            ("cidr_euwest", "cidr_auwest"),
        ] {
            assert!(!guess(typed, [name]).unwrap().is_plain, "{typed}");
        }
    }

    #[test]
    fn siblings_and_ties_are_no_guess() {
        assert!(guess("subnet_a", ["subnet_b"]).is_none());
        assert!(guess("worker1", ["worker2", "worker"]).is_none());
        assert!(guess("role", ["role_arn", "role_name"]).is_none());
        assert!(guess("backups", ["no_backups"]).is_none());
    }
}
