//! The value of each key of each object.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::names::{Names, cloud_of, digest_of, given, setting};
use super::optional::may_be_left_out;
use crate::catalog;
use crate::catalog::ownership::{self, Key, Need, Word};
use crate::plan::{self, Object, default_of};
use crate::terraform::Mode;
use crate::terraform::program::Program;
use crate::terraform::rehearsal::Key as InstanceKey;
use crate::terraform::values::{Digest, Val};

/// Two claims with one digest are to the same object.
pub struct Claim<'a> {
    pub object: &'a Object,
    pub key: Rc<Key>,
    /// The first word's argument.
    pub path: &'static str,
    /// The key's arguments that count for this object, with their values.
    pub values: Vec<(&'static str, Val)>,
    pub digest: Digest,
}

impl Claim<'_> {
    /// The first word's value.
    pub fn name(&self) -> Option<&Val> {
        let (path, value) = self.values.first()?;
        (*path == self.path).then_some(value)
    }

    pub fn is_wholly_sure(&self) -> bool {
        self.values.iter().all(|(_, value)| value.is_wholly_sure())
    }
}

/// Those that another object of the inventory, or another instance of an uncounted one, could share.
pub fn with_possible_rivals<'a>(names: &Names<'a>) -> Vec<Claim<'a>> {
    let objects = || names.inventory.objects.iter().map(|it| &**it);
    let mut sizes = FxHashMap::<&str, usize>::default();
    for object in objects() {
        *sizes.entry(ownership::family(&object.kind)).or_default() += 1;
    }
    let may_have_rival = |object: &&Object| {
        object.address().has_unsure_key() || sizes[ownership::family(&object.kind)] > 1
    };
    of(names, objects().filter(may_have_rival), |_, _| true)
}

pub fn of<'a>(
    names: &Names<'a>,
    objects: impl Iterator<Item = &'a Object>,
    is_wanted: impl Fn(&Object, &Key) -> bool,
) -> Vec<Claim<'a>> {
    let program = names.inventory.scene.program;
    let mut by_type = FxHashMap::<&str, (Reader, &str, Vec<Rc<Key>>)>::default();
    let mut claims = Vec::new();
    for object in objects.filter(|it| !it.is_module) {
        let kind = &*object.kind;
        let (reader, family, keys) = by_type.entry(kind).or_insert_with(|| {
            let keys = ownership::keys(kind).into_iter().map(Rc::new);
            (
                Reader::new(names, kind),
                ownership::family(kind),
                keys.collect(),
            )
        });
        for key in keys.iter().filter(|key| is_wanted(object, key)) {
            let Some(reading) = reader.read(object, &key.words) else {
                continue;
            };
            let lead = &key.words[0].paths;
            let is_given = |path: &&&str| reading.values.iter().any(|(given, _)| given == *path);
            let path = *lead.iter().find(is_given).unwrap_or(&lead[0]);
            // What exists may have another name than its block gives.
            if plan::ignores(program.declaration(object.node), path) {
                continue;
            }
            let account = if key.is_global {
                cloud_of(object)
            } else {
                reading.account
            };
            let renamed = of_other_releases(object, key, &reading);
            claims.push(Claim {
                object,
                key: key.clone(),
                path,
                values: reading.values,
                digest: Digest::of((*family, lead[0], reading.digest, account, renamed)),
            });
        }
    }
    claims
}

/// Where a block leaves out a word of the key, an argument that the schema lacks may be that word
/// in another release of the provider, as `share_name` was for `storage_share_id`.
fn of_other_releases(object: &Object, key: &Key, reading: &Reading) -> Vec<Digest> {
    let is_given = |word: &Word| (reading.values.iter()).any(|(path, _)| word.paths.contains(path));
    let schema = catalog::schema(Mode::Managed, &object.kind);
    let (Some(schema), false) = (schema, key.words.iter().all(is_given)) else {
        return Vec::new();
    };
    let arguments = object.arguments.as_attributes().into_iter().flatten();
    let foreign = arguments.filter(|(name, value)| {
        (value.as_str().is_some() || value.is_unsure()) && schema.attribute(name).is_none()
    });
    Vec::from_iter(foreign.map(|(name, value)| Digest::of((name, digest_of(value)))))
}

/// Reads the objects of one type.
pub struct Reader<'n, 'a> {
    names: &'n Names<'a>,
    /// Each argument that names another object, with that object's type.
    links: Vec<(&'static str, &'static str)>,
}

pub struct Reading {
    pub values: Vec<(&'static str, Val)>,
    pub digest: Digest,
    pub account: Digest,
}

impl<'n, 'a> Reader<'n, 'a> {
    pub fn new(names: &'n Names<'a>, type_name: &str) -> Self {
        let links = catalog::links(Mode::Managed, type_name).into_iter();
        Self {
            names,
            links: links.map(|it| (it.argument, it.target_type)).collect(),
        }
    }

    /// `None` if a word that must be set may not be.
    pub fn read(&self, object: &Object, words: &[Word]) -> Option<Reading> {
        let program = self.names.inventory.scene.program;
        let (mut values, mut digests, mut told) = (Vec::new(), Vec::new(), Vec::new());
        for word in words {
            let found = values_of(program, object, word)?;
            let meant = found
                .iter()
                .map(|(path, it)| self.meaning(object, word, path, it));
            digests.push(Vec::from_iter(meant));
            values.extend(found);
            let is_place =
                |path: &&&str| !ownership::standing_in_for(&object.kind, path).is_empty();
            told.extend(word.paths.iter().filter(is_place));
        }
        Some(Reading {
            values,
            digest: Digest::of(digests),
            account: self.names.account(object, &told),
        })
    }

    /// A bucket's `id` and its `bucket` mean the same.
    fn meaning(&self, object: &Object, word: &Word, path: &str, value: &Val) -> Digest {
        let mut targets = self.links.iter().filter(|(argument, _)| *argument == path);
        let named = targets.find_map(|(_, target)| self.names.named(object, value, target));
        match named {
            Some(named) => named.identity,
            None if path == word.paths[0] || value.is_wholly_sure() => digest_of(value),
            // An unsure IPv6 range is not the same as an unsure IPv4 range, however alike they look.
            None => Digest::of((path, digest_of(value))),
        }
    }
}

fn values_of(program: &Program, object: &Object, word: &Word) -> Option<Vec<(&'static str, Val)>> {
    let first = word.paths[0];
    if word.need == Need::Off {
        let switch = given(&object.arguments, first);
        return (switch.is_none_or(|it| it.as_bool() == Some(false))).then(Vec::new);
    }
    let found = (word.paths.iter()).filter_map(|path| Some((*path, setting(object, path)?)));
    let found = Vec::from_iter(found);
    // Only `uuid()` and its like are unknown here, and they give each object another value.
    if found.iter().any(|(_, value)| value.has_unknown()) {
        return None;
    }
    // Of several ways to say a thing, the provider asks for one.
    let is_optional = |(path, value): &(&str, Val)| {
        word.paths.len() == 1 && may_be_left_out(program, object, path, value)
    };
    let default = match word.need {
        Need::Set if found.iter().all(is_optional) => return None,
        _ if !found.is_empty() => return Some(found),
        Need::Default(text) => Some(Val::string(text)),
        _ => default_of(&object.kind, first),
    };
    Some(Vec::from_iter(default.map(|value| (first, value))))
}

/// What must hold for an object to exist: its unsure tests, and the unsure collections that it
/// goes over must not be empty.
pub fn doubts(object: &Object) -> Vec<Digest> {
    let collections = (object.address().0.iter()).filter_map(|part| match part.key {
        InstanceKey::AnyIndex(digest) | InstanceKey::AnyName(digest) => Some(digest),
        _ => None,
    });
    let mut doubts = Vec::from_iter(collections.chain(object.location.conditions.iter().copied()));
    doubts.sort_unstable();
    doubts.dedup();
    doubts
}

/// Whether one of the two exists wherever the other does.
pub fn exist_together(one: &Object, other: &Object) -> bool {
    let (one, other) = (doubts(one), doubts(other));
    one.iter().all(|it| other.contains(it)) || other.iter().all(|it| one.contains(it))
}
