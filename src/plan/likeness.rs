//! Whether a value of the base and a value of the head are the same.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use crate::terraform::budget::Budget;
use crate::terraform::builtins::{self, Host, NoFiles};
use crate::terraform::values::{Data, Digest, Form, Val};

/// More members than these, once the equal ones are set aside, are not held against one another.
const MAX_MEMBERS: usize = 64;
/// Choices within choices are followed this far.
const MAX_CHOICES: u8 = 4;

/// That of a whole is the greatest of its parts'.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Same,
    Unsure,
    /// A value that the plan does not know differs from every other.
    Differs,
}

use Likeness::{Differs, Same, Unsure};

/// How much a provider overlooks.
#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    /// It converts to the argument's type, and compares.
    Exact,
    /// It may also take another spelling for the same, as `West Europe` for `westeurope`.
    Normalising,
    /// The value is a document such as a policy, whose order and defaults may not count.
    Document,
}

#[derive(Clone, Copy)]
pub struct Comparer<'a> {
    budget: &'a Budget,
    manner: Manner,
    choices: u8,
}

impl<'a> Comparer<'a> {
    pub fn new(budget: &'a Budget, manner: Manner) -> Self {
        Self {
            budget,
            manner,
            choices: 0,
        }
    }

    fn in_manner(self, manner: Manner) -> Self {
        Self { manner, ..self }
    }

    pub fn values(self, old: &Val, new: &Val) -> Likeness {
        self.budget.deeper(|| self.of_any_kind(old, new))
    }

    fn of_any_kind(self, old: &Val, new: &Val) -> Likeness {
        if new.has_unknown() {
            return Differs;
        }
        if old.digest() == new.digest() {
            return Same;
        }
        if old.is_unsure() || new.is_unsure() {
            return self.symbols(old, new);
        }
        if let (Some(old), Some(new)) = (old.as_text(), new.as_text()) {
            return self.texts(&old, &new);
        }
        if let (Some(old), Some(new)) = (old.as_attributes(), new.as_attributes()) {
            let names: BTreeSet<_> = old.keys().chain(new.keys()).map(|it| &**it).collect();
            let of_name = |name: &&str| match (old.get(name), new.get(name)) {
                (Some(old), Some(new)) => self.values(old, new),
                (old, new) => self.against_nothing(old.or(new).expect("one of them has it")),
            };
            return names.iter().map(of_name).max().unwrap_or(Same);
        }
        let is_open = |value: &Val| matches!(value.data, Data::Open(_));
        match (old.as_elements(), new.as_elements()) {
            _ if is_open(old) || is_open(new) => Unsure,
            _ if old.is_null() => self.against_nothing(new),
            _ if new.is_null() => self.against_nothing(old),
            // A list of one may be written as its element.
            _ if self.manner == Manner::Document => {
                self.sets(members(old), members(new)).max(Unsure)
            }
            (Some(old), Some(new)) if old.len() == new.len() => {
                let pairs = old.iter().zip(new);
                pairs
                    .map(|(old, new)| self.values(old, new))
                    .max()
                    .unwrap_or(Same)
            }
            _ => Differs,
        }
    }

    /// For a value that the other side lacks, or has as null.
    fn against_nothing(self, value: &Val) -> Likeness {
        let is_empty = value.as_elements().is_some_and(<[Val]>::is_empty)
            || value.as_attributes().is_some_and(|all| all.is_empty());
        match self.manner {
            _ if value.is_null() => Unsure,
            _ if value.is_unsure() && !value.is_surely_set() => Unsure,
            Manner::Document if is_empty || value.as_text().is_some() => Unsure,
            _ => Differs,
        }
    }

    pub fn sets(self, old: &[Val], new: &[Val]) -> Likeness {
        self.budget.spend(old.len() + new.len());
        let (gone, added) = (lacking_in(new, old), lacking_in(old, new));
        let of_leftovers = |leftovers: &[&Val], others: &[Val], is_new: bool| {
            if leftovers.len().min(others.len()) > MAX_MEMBERS {
                return Unsure;
            }
            let nearest = |member: &&Val| {
                let against = |other| match is_new {
                    true => self.values(other, member),
                    false => self.values(member, other),
                };
                others.iter().map(against).min().unwrap_or(Differs)
            };
            leftovers
                .iter()
                .take(MAX_MEMBERS)
                .map(nearest)
                .max()
                .unwrap_or(Same)
        };
        if new.iter().any(Val::has_unknown) {
            return Differs;
        }
        let likeness = of_leftovers(&gone, new, false).max(of_leftovers(&added, old, true));
        let are_all_seen = gone.len().max(added.len()) <= MAX_MEMBERS;
        likeness.max(if are_all_seen { Same } else { Unsure })
    }

    fn texts(self, old: &str, new: &str) -> Likeness {
        self.budget.spend_on_bytes(old.len() + new.len());
        if old == new {
            return Same;
        }
        if old.parse::<f64>().is_ok_and(|old| new.parse() == Ok(old)) {
            return Unsure;
        }
        if self.manner != Manner::Normalising {
            return Differs;
        }
        if let (Some(old), Some(new)) = (self.decoded(old), self.decoded(new)) {
            return self
                .in_manner(Manner::Document)
                .values(&old, &new)
                .max(Unsure);
        }
        let plain = |text: &str| {
            let letters = text.trim_end_matches(['.', '/']).split_whitespace();
            letters.collect::<String>().to_lowercase()
        };
        let (old, new) = (plain(old), plain(new));
        if old == new || may_be_one_link(&old, &new) {
            Unsure
        } else {
            Differs
        }
    }

    fn decoded(self, text: &str) -> Option<Val> {
        if !text.trim_start().starts_with(['{', '[']) {
            return None;
        }
        let host = Host {
            files: &NoFiles,
            budget: self.budget,
            unreadable: &|_, _| {},
        };
        let answer = builtins::call("jsondecode", &[Val::string(text)], &host);
        Some(answer.ok()?.value)
    }

    /// At least one of the two is unsure, and they have not the same digest.
    fn symbols(self, old: &Val, new: &Val) -> Likeness {
        let deeper = Self {
            choices: self.choices + 1,
            ..self
        };
        let agreed = |a: Likeness, b: Likeness| if a == b { a } else { Unsure };
        // A new test may be unknown, and then so is the result, though both branches are the same.
        let under_another_test = |a, b| agreed(a, b).max(Unsure);
        match (old.form(), new.form()) {
            (Form::Choice(_), _) | (_, Form::Choice(_)) if self.choices == MAX_CHOICES => Unsure,
            (Form::Choice([test, a, b]), Form::Choice([other_test, c, d]))
                if test.digest() == other_test.digest() =>
            {
                agreed(deeper.values(a, c), deeper.values(b, d))
            }
            (Form::Choice([_, a, b]), _) => {
                under_another_test(deeper.values(a, new), deeper.values(b, new))
            }
            (_, Form::Choice([_, a, b])) => {
                under_another_test(deeper.values(old, a), deeper.values(old, b))
            }
            (Form::Encoding(name, old), Form::Encoding(other, new)) if name == other => {
                let manner = match self.manner {
                    Manner::Exact if !name.contains('_') => Manner::Exact,
                    _ => Manner::Document,
                };
                self.in_manner(manner).values(old, new).max(Unsure)
            }
            (Form::Attribute { scope: Some(a) }, Form::Attribute { scope: Some(b) }) if a == b => {
                Differs
            }
            _ if old.is_null() => self.against_nothing(new),
            _ if new.is_null() => self.against_nothing(old),
            (Form::Text(_), _) | (_, Form::Text(_)) => self.pieces(pieces_of(old), pieces_of(new)),
            _ => Unsure,
        }
    }

    /// Sets aside what two texts start and end with alike, and looks at the rest.
    fn pieces(self, old: Vec<Piece>, new: Vec<Piece>) -> Likeness {
        self.budget.spend(old.len() + new.len());
        if self.manner == Manner::Normalising && old != new && are_alike_documents(&old, &new) {
            return Unsure;
        }
        if self.manner == Manner::Normalising
            && may_be_one_link(&letters(&old), &letters(&new))
            && old != new
        {
            return Unsure;
        }
        let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let (old, new) = (&old[start..], &new[start..]);
        let from_end = old.iter().rev().zip(new.iter().rev());
        let end = from_end.take_while(|(a, b)| a == b).count();
        let (old, new) = (&old[..old.len() - end], &new[..new.len() - end]);

        let is_letter = |piece: Option<&Piece>| matches!(piece, Some(Piece::Letter(_)));
        let (old_letters, new_letters) = (letters(old), letters(new));
        match (old, new) {
            ([], []) => Same,
            ([Piece::Unsure(_, old)], [Piece::Unsure(_, new)]) => self.values(old, new),
            // Only blanks or the case of letters may be overlooked.
            _ if self.manner == Manner::Normalising
                && self.texts(&old_letters, &new_letters) == Unsure =>
            {
                Unsure
            }
            ([], _) if !new_letters.is_empty() => Differs,
            (_, []) if !old_letters.is_empty() => Differs,
            _ if is_letter(old.first()) && is_letter(new.first()) => Differs,
            _ if is_letter(old.last()) && is_letter(new.last()) => Differs,
            _ => Unsure,
        }
    }
}

/// A name or a short path may stand for a link that has all its parts, and ends as it does.
fn may_be_one_link(one: &str, other: &str) -> bool {
    let (short, long) = if one.len() < other.len() {
        (one, other)
    } else {
        (other, one)
    };
    let is_link = ["projects/", "zones/", "regions/", "global/", "://"]
        .iter()
        .any(|it| long.contains(it));
    let mut parts = long.split('/');
    is_link
        && short.rsplit('/').next() == long.rsplit('/').next()
        && short
            .split('/')
            .all(|wanted| parts.any(|part| part == wanted))
}

fn members(value: &Val) -> &[Val] {
    value.as_elements().unwrap_or(std::slice::from_ref(value))
}

/// Those of `members` that `others` does not have.
pub fn lacking_in<'v>(others: &[Val], members: &'v [Val]) -> Vec<&'v Val> {
    let others: FxHashSet<Digest> = others.iter().map(Val::digest).collect();
    let is_lacking = |member: &&Val| member.has_unknown() || !others.contains(&member.digest());
    members.iter().filter(is_lacking).collect()
}

enum Piece<'v> {
    Letter(char),
    Unsure(Digest, &'v Val),
}

impl PartialEq for Piece<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Letter(a), Self::Letter(b)) => a == b,
            (Self::Unsure(a, _), Self::Unsure(b, _)) => a == b,
            _ => false,
        }
    }
}

fn letters(pieces: &[Piece]) -> String {
    let letters = pieces.iter().filter_map(|piece| match piece {
        Piece::Letter(letter) => Some(*letter),
        Piece::Unsure(..) => None,
    });
    letters.collect()
}

/// JSON with unsure pieces cannot be decoded. With the same words, it may only have another order.
fn are_alike_documents(old: &[Piece], new: &[Piece]) -> bool {
    let [old, new] = [old, new].map(letters);
    let words = |text: &str| {
        let words = text.split(|it: char| it.is_whitespace() || "{}[],:\"".contains(it));
        BTreeSet::from_iter(words.map(str::to_owned))
    };
    old.trim_start().starts_with(['{', '[']) && words(&old) == words(&new)
}

fn pieces_of(text: &Val) -> Vec<Piece<'_>> {
    let parts = match text.form() {
        Form::Text(parts) => parts,
        _ => std::slice::from_ref(text),
    };
    let mut pieces = Vec::new();
    for part in parts {
        match part.as_text() {
            Some(literal) => pieces.extend(literal.chars().map(Piece::Letter)),
            None => pieces.push(Piece::Unsure(part.digest(), part)),
        }
    }
    pieces
}
