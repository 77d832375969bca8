//! Which object an argument names, and which account a provider works in.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::catalog::{self, Source, ownership, traits};
use crate::plan::{Object, value_at};
use crate::rules::rehearsed::Inventory;
use crate::terraform::Mode;
use crate::terraform::program::{Node, providers};
use crate::terraform::values::{Digest, Val};

/// A name that more objects of one type have is a constant under many parents, and tells nothing.
const MAX_NAMESAKES: usize = 16;

pub struct Names<'a> {
    pub inventory: &'a Inventory<'a>,
    by_type: RefCell<FxHashMap<Box<str>, Rc<Directory<'a>>>>,
    configurations: RefCell<FxHashMap<Node, Configuration>>,
}

/// The objects of one type.
#[derive(Default)]
struct Directory<'a> {
    /// By each attribute that only this one has.
    by_alias: FxHashMap<Digest, &'a Object>,
    by_name: FxHashMap<Digest, Vec<&'a Object>>,
    /// The arguments within which a name is unique.
    scope: Vec<&'static str>,
}

#[derive(Clone, Copy)]
struct Configuration {
    name: Digest,
    /// OpenTofu's `for_each` on a provider lets each instance of a block choose another.
    may_vary: bool,
}

impl<'a> Names<'a> {
    pub fn new(inventory: &'a Inventory<'a>) -> Self {
        Self {
            inventory,
            by_type: RefCell::default(),
            configurations: RefCell::default(),
        }
    }

    /// The object of a type that a value in `user` stands for, by whichever of its attributes.
    pub fn named(&self, user: &Object, value: &Val, type_name: &str) -> Option<&'a Object> {
        if self.inventory.of_kind(type_name).is_empty() {
            return None;
        }
        let (directory, digest) = (self.directory(type_name), digest_of(value));
        if let Some(found) = directory.by_alias.get(&digest) {
            return Some(found);
        }
        let namesakes = directory.by_name.get(&digest)?;
        if namesakes.len() > MAX_NAMESAKES {
            return None;
        }
        let is_near = |other: &&&Object| {
            let agrees = |path: &&str| {
                let [own, others] =
                    [user, other].map(|it| setting(it, path).map(|it| digest_of(&it)));
                own.is_none() || own == others
            };
            self.account(user, &[]) == self.account(other, &[])
                && directory.scope.iter().all(agrees)
        };
        let mut near = namesakes.iter().filter(is_near);
        match (near.next(), near.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    }

    fn directory(&self, type_name: &str) -> Rc<Directory<'a>> {
        let mut by_type = self.by_type.borrow_mut();
        let objects = self.inventory.of_kind(type_name);
        let known = by_type.entry(type_name.into());
        known
            .or_insert_with(|| Rc::new(Directory::of(type_name, objects)))
            .clone()
    }

    /// Equal digests mean one account. `told` are the settings that the caller compares itself.
    pub fn account(&self, object: &Object, told: &[&str]) -> Digest {
        let configuration = self.configuration(object.node);
        if configuration.may_vary {
            return object.identity;
        }
        let settings = object.provider.as_attributes().into_iter().flatten();
        let mut settings =
            Vec::from_iter(settings.filter(|(name, _)| !matches!(&***name, "alias" | "version")));
        // A configuration without settings gets them from a caller that we do not see.
        let stand_in = settings.is_empty().then_some(configuration.name);
        settings.retain(|(name, value)| {
            !value.is_null() && !ownership::is_beside_the_account(name) && !told.contains(&&***name)
        });
        let settings = settings.iter().map(|(name, value)| (name, value.digest()));
        Digest::of((stand_in, Vec::from_iter(settings)))
    }

    fn configuration(&self, node: Node) -> Configuration {
        let program = self.inventory.scene.program;
        let work_out = || {
            let configuration = providers::configuration_of(program, node);
            let family = traits::provider_family(configuration.provider());
            let picks_an_instance = |block: Node| {
                let body = program.declaration(block).body();
                let passed = body.value("providers").map_or(&[][..], |it| it.entries());
                let mut chosen = passed
                    .iter()
                    .map(|(_, outer)| outer)
                    .chain(body.value("provider"));
                chosen.any(|it| it.quoted_or_dotted().is_none())
            };
            Configuration {
                name: Digest::of((configuration.instance, family, configuration.alias())),
                may_vary: program.with_calls_around(node).any(picks_an_instance),
            }
        };
        let mut known = self.configurations.borrow_mut();
        *known.entry(node).or_insert_with(work_out)
    }
}

impl<'a> Directory<'a> {
    fn of(type_name: &str, objects: &[&'a Object]) -> Self {
        let outline = catalog::outline(Mode::Managed, type_name);
        let is_computed = |name: &&String| {
            let attribute = outline.and_then(|outline| outline.attribute(name));
            *name == "id" || attribute.is_some_and(|it| it.source == Source::Computed)
        };
        let aliases = Vec::from_iter(ownership::aliases().iter().filter(is_computed));
        let identity = catalog::identity(type_name);
        let mut directory = Self::default();
        for object in objects {
            let name =
                (identity.as_ref()).and_then(|it| value_at(&object.arguments, it.name_argument));
            let name = name.as_ref().map(digest_of);
            if let Some(name) = name {
                directory.by_name.entry(name).or_default().push(object);
            }
            for alias in aliases.iter().filter_map(|alias| object.read.get(alias)) {
                // An `id` may only repeat the name, which other accounts have too.
                let digest = digest_of(&alias);
                if Some(digest) != name {
                    directory.by_alias.insert(digest, object);
                }
            }
        }
        directory.scope = identity.map(|it| it.scope.clone()).unwrap_or_default();
        directory
    }
}

/// A provider takes `100` and `"100"` for the same.
pub fn digest_of(value: &Val) -> Digest {
    value.as_text().map_or_else(|| value.digest(), Digest::of)
}

/// `None` also for an empty text or collection, which a provider takes for nothing.
pub fn given(arguments: &Val, path: &str) -> Option<Val> {
    let is_empty =
        |it: &Val| it.as_str() == Some("") || it.as_elements().is_some_and(<[_]>::is_empty);
    value_at(arguments, path).filter(|value| !is_empty(value))
}

/// An argument, or else what the provider has in its place.
pub fn setting(object: &Object, path: &str) -> Option<Val> {
    given(&object.arguments, path).or_else(|| {
        let settings = ownership::standing_in_for(&object.kind, path).iter();
        let mut values = Vec::from_iter(settings.filter_map(|it| given(&object.provider, it)));
        match values.len() {
            0 | 1 => values.pop(),
            _ => Some(Val::tuple(values)),
        }
    })
}

/// Even a global name is unique only within a partition, a sovereign cloud or an emulator.
pub fn cloud_of(object: &Object) -> Digest {
    let region = setting(object, "region");
    let partition = region
        .as_ref()
        .and_then(Val::as_str)
        .and_then(ownership::partition_of);
    let settings = ownership::naming_the_cloud().iter();
    let settings = settings.map(|path| given(&object.provider, path).map(|it| it.digest()));
    Digest::of((partition, Vec::from_iter(settings)))
}
