//! Reads paths that lead from one object to another, and finds the blocks that are tied.

use std::cell::{OnceCell, RefCell};
use std::ptr;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::sites::{Site, is_left_out};
use super::texts::Documents;
use crate::catalog::orders::{Hop, PROVIDER_PATH, Path, TypePattern};
use crate::catalog::values::grammars::Grammar;
use crate::catalog::values::{self, OTHER, Other, Tie};
use crate::catalog::{self, traits};
use crate::environments::names_a_secret;
use crate::plan::{Object, placement};
use crate::rules::rehearsed::{Inventory, causes};
use crate::terraform::Mode;
use crate::terraform::budget::Budget;
use crate::terraform::program::Node;
use crate::terraform::syntax::Span;
use crate::terraform::values::{Digest, Val};

/// A name that more objects share tells nothing of which one is meant.
const MAX_NAMESAKES: usize = 8;
/// So many blocks that are tied to one are compared with it.
const MAX_PARTNERS: usize = 64;

type Objects<'a> = FxHashMap<Digest, Vec<&'a Object>>;

/// Where paths are read.
#[derive(Clone, Copy)]
pub struct Scope<'s, 'a> {
    pub object: &'a Object,
    pub other: Option<&'a Object>,
    /// The site in whose nested blocks a path stays, as far as they share their steps.
    pub anchor: Option<&'s Site<'a>>,
}

impl<'a> Scope<'_, 'a> {
    pub fn of(object: &'a Object) -> Self {
        Self {
            object,
            other: None,
            anchor: None,
        }
    }
}

/// The blocks that can be a constraint's second one.
#[derive(Default)]
struct Candidates<'a> {
    /// By the keys of the first tie.
    by_key: Objects<'a>,
    /// One of them may be tied to anything.
    has_unclear: bool,
}

pub struct Reader<'a> {
    pub inventory: &'a Inventory<'a>,
    documents: Documents<'a>,
    /// Each object under its id, its name and their like.
    named: OnceCell<Objects<'a>>,
    /// The same for the types that an arrow leads through, which are few.
    named_through: RefCell<FxHashMap<&'a TypePattern, Rc<Objects<'a>>>>,
    candidates: RefCell<FxHashMap<*const Other, Rc<Candidates<'a>>>>,
    given_to_modules: OnceCell<FxHashSet<Digest>>,
    lengths: OnceCell<FxHashMap<Digest, usize>>,
    flawed: RefCell<FxHashMap<(*const Grammar, Digest), bool>>,
    fed_by_a_secret: RefCell<FxHashMap<(Node, Span), bool>>,
}

impl<'a> Reader<'a> {
    pub fn new(inventory: &'a Inventory<'a>) -> Self {
        Self {
            inventory,
            documents: Documents::new(&inventory.scene.program.budget),
            named: OnceCell::new(),
            named_through: RefCell::default(),
            candidates: RefCell::default(),
            given_to_modules: OnceCell::new(),
            lengths: OnceCell::new(),
            flawed: RefCell::default(),
            fed_by_a_secret: RefCell::default(),
        }
    }

    pub fn budget(&self) -> &'a Budget {
        &self.inventory.scene.program.budget
    }

    /// Managed objects, calls of modules that cannot be read, and data sources.
    pub fn all(&self) -> impl Iterator<Item = &'a Object> + use<'a> {
        let all = self.inventory.objects.iter();
        all.chain(self.inventory.data_sources).map(|it| &**it)
    }

    pub fn mode_of(&self, object: &Object) -> Option<Mode> {
        let program = self.inventory.scene.program;
        program.declaration(object.node).mode()
    }

    pub fn is_of(&self, object: &Object, types: &[TypePattern]) -> bool {
        let is_it = |mode| types.iter().any(|it| it.matches(mode, &object.kind));
        self.mode_of(object).is_some_and(is_it)
    }

    /// The sites of some paths. An arrow that none of the paths can follow gives an unsure one.
    pub fn read(&self, scope: Scope<'_, 'a>, paths: &'a [Path]) -> Vec<Site<'a>> {
        let (mut found, mut lost, mut followed) = (Vec::new(), Vec::new(), FxHashSet::default());
        for path in paths {
            let mut sites = self.before_arrows(scope, &path.steps);
            for hop in &path.hops {
                for site in std::mem::take(&mut sites) {
                    for leaf in site.leaves(false) {
                        match self.target(site.object, &leaf, hop) {
                            Some(target) => {
                                followed.insert(leaf.digest());
                                self.enter(scope, site.with(leaf), target, hop, &mut sites);
                            }
                            None => lost.push(site.with(leaf)),
                        }
                    }
                }
            }
            found.append(&mut sites);
        }
        lost.retain(|site| !followed.contains(&site.value.digest()));
        found.extend(lost.iter().map(|site| site.with(Val::unsure())));
        found
    }

    fn before_arrows(&self, scope: Scope<'_, 'a>, steps: &'a [String]) -> Vec<Site<'a>> {
        let (mut sites, own) = (Vec::new(), Site::of(scope.object));
        if let (Some(other), OTHER) = (scope.other, &*steps[0]) {
            Site::of(other).descend(&steps[1..], &[], &self.documents, &mut sites);
        } else if steps[0] == PROVIDER_PATH {
            let settings = Val::object([(PROVIDER_PATH, scope.object.provider.clone())]);
            (own.with(settings)).descend(steps, &[], &self.documents, &mut sites);
            // A provider takes what its block leaves out from its surroundings.
            for site in sites.iter_mut().filter(|site| site.value.is_null()) {
                site.value = Val::unsure();
            }
        } else {
            let anchor = scope.anchor.map_or(&[][..], |site| &site.start().trail[..]);
            own.descend(steps, anchor, &self.documents, &mut sites);
        }
        sites
    }

    fn enter(
        &self,
        scope: Scope<'_, 'a>,
        pointer: Site<'a>,
        target: &'a Object,
        hop: &'a Hop,
        sites: &mut Vec<Site<'a>>,
    ) {
        // Of the objects that a list points at, a path stays with that of the anchor.
        let is_beside_anchor = |anchor: &Site| {
            let same_list = |it: &Rc<Site>| it.path() == pointer.path();
            anchor.pointer.as_ref().is_some_and(same_list) && !ptr::eq(anchor.object, target)
        };
        if !scope.anchor.is_some_and(is_beside_anchor) {
            let site = Site {
                is_in_doubt: pointer.is_in_doubt,
                pointer: Some(Rc::new(pointer)),
                ..Site::of(target)
            };
            site.descend(&hop.steps, &[], &self.documents, sites);
        }
    }

    fn target(&self, from: &Object, value: &Val, hop: &'a Hop) -> Option<&'a Object> {
        let is_passed = |it: &&Object| self.is_of(it, std::slice::from_ref(&hop.through));
        let index = || Rc::new(self.by_names(self.all().filter(is_passed)));
        let named = (self.named_through.borrow_mut().entry(&hop.through))
            .or_insert_with(index)
            .clone();
        let mut targets = few_named_by(&named, value).to_vec();
        // A name means another object in another account.
        if value.as_str().is_some() || targets.len() > 1 {
            targets.retain(|it| are_in_one_place(from, it));
        }
        match targets[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    fn named_by(&self, value: &Val) -> &[&'a Object] {
        few_named_by(self.named.get_or_init(|| self.by_names(self.all())), value)
    }

    fn by_names(&self, objects: impl Iterator<Item = &'a Object>) -> Objects<'a> {
        let mut named = Objects::default();
        for object in objects.filter(|it| !it.is_module) {
            let name = catalog::identity(&object.kind).map(|it| it.name_argument);
            let attributes = traits::unique_attributes().iter().map(String::as_str);
            let values = attributes.chain(name).filter_map(|it| object.read.get(it));
            for digest in FxHashSet::from_iter(values.map(|it| it.digest())) {
                self.budget().spend(1);
                named.entry(digest).or_default().push(object);
            }
        }
        named
    }

    /// Two values point at one thing if they have one of these in common.
    fn keys(&self, value: &Val) -> Vec<Digest> {
        let objects = self.named_by(value).iter().map(|it| it.identity);
        objects.chain([value.digest()]).collect()
    }

    fn values(&self, object: &'a Object, paths: &'a [Path]) -> Vec<Val> {
        let sites = self.read(Scope::of(object), paths);
        sites.iter().flat_map(|site| site.leaves(false)).collect()
    }

    /// Whether it is plain which thing a value points at.
    fn is_clear(&self, value: &Val) -> bool {
        value.is_wholly_sure() || !self.named_by(value).is_empty()
    }

    fn candidates(&self, other: &'a Other, first: &'a Tie) -> Rc<Candidates<'a>> {
        let find = || {
            let mut found = Candidates::default();
            for object in self.all().filter(|it| self.is_of(it, &other.types)) {
                for value in self.values(object, &first.other) {
                    found.has_unclear |= !self.is_clear(&value);
                    for key in self.keys(&value) {
                        found.by_key.entry(key).or_default().push(object);
                    }
                }
            }
            Rc::new(found)
        };
        let mut known = self.candidates.borrow_mut();
        known.entry(other).or_insert_with(find).clone()
    }

    /// The blocks that are tied to an object by the first tie, wherever they are.
    pub fn possible_partners(&self, object: &'a Object, other: &'a Other) -> Vec<&'a Object> {
        let Some(first) = other.same.values().next() else {
            return Vec::new();
        };
        let candidates = self.candidates(other, first);
        let values = self.values(object, &first.argument);
        let keys = values.iter().flat_map(|value| self.keys(value));
        let tied = keys.filter_map(|key| candidates.by_key.get(&key)).flatten();
        let mut seen = FxHashSet::from_iter([object.identity]);
        let tied = tied.copied().filter(|it| seen.insert(it.identity));
        tied.take(MAX_PARTNERS).collect()
    }

    /// The blocks that are surely there with an object, and tied to it.
    pub fn partners(&self, object: &'a Object, other: &'a Other) -> Vec<&'a Object> {
        let keys = |object, paths| {
            let values = self.values(object, paths);
            FxHashSet::from_iter(values.iter().flat_map(|value| self.keys(value)))
        };
        let mut partners = self.possible_partners(object, other);
        partners.retain(|partner| {
            let holds =
                |tie: &'a Tie| !keys(object, &tie.argument).is_disjoint(&keys(partner, &tie.other));
            let mut needed = partner.location.conditions.iter();
            needed.all(|test| object.location.conditions.contains(test))
                && !partner.address().has_unsure_key()
                && are_in_one_place(object, partner)
                && other.same.values().skip(1).all(holds)
        });
        partners
    }

    /// Whether a block that is none of the possible partners may be tied to an object.
    pub fn may_have_unseen_partner(&self, object: &'a Object, other: &'a Other) -> bool {
        let given = self.given_to_modules.get_or_init(|| {
            let calls = self.all().filter(|it| it.is_module);
            let inputs = calls.flat_map(|call| Site::of(call).leaves(false));
            inputs.flat_map(|input| self.keys(&input)).collect()
        });
        let is_hidden = |value: &Val| {
            !self.is_clear(value) || self.keys(value).iter().any(|key| given.contains(key))
        };
        other.same.values().next().is_none_or(|first| {
            let values = self.values(object, &first.argument);
            values.iter().all(is_left_out)
                || values.iter().any(is_hidden)
                || self.candidates(other, first).has_unclear
        })
    }

    /// Many instances have one policy, which is costly to check. So `check` runs once for each.
    pub fn has_flaw(&self, grammar: &Grammar, value: &Val, check: impl FnOnce() -> bool) -> bool {
        let mut known = self.flawed.borrow_mut();
        let entry = known.entry((grammar, value.digest()));
        *entry.or_insert_with(check)
    }

    /// Whether a line that feeds an expression names a secret. Each part of a message asks this.
    pub fn is_fed_by_a_secret(&self, node: Node, span: Span) -> bool {
        let find_out = || {
            let feeding = causes::of(&self.inventory.scene, node, span, "").all;
            (feeding.iter()).any(|mark| names_a_secret(mark.file.slice(mark.span)))
        };
        let mut known = self.fed_by_a_secret.borrow_mut();
        *known.entry((node, span)).or_insert_with(find_out)
    }

    /// The fewest characters that an unsure piece of a text has, such as a random suffix.
    pub fn least_length(&self, piece: &Val) -> usize {
        let lengths = self.lengths.get_or_init(|| {
            let of_object = |object: &Object| {
                let mode = self.mode_of(object)?;
                let (attributes, length) =
                    values::fixed_length(mode, &object.kind, &object.arguments)?;
                let read = attributes.iter().filter_map(|name| object.read.get(name));
                Some(Vec::from_iter(read.map(|value| (value.digest(), length))))
            };
            self.all().filter_map(of_object).flatten().collect()
        });
        lengths.get(&piece.digest()).copied().unwrap_or(0)
    }
}

fn few_named_by<'n, 'a>(named: &'n Objects<'a>, value: &Val) -> &'n [&'a Object] {
    let all = named.get(&value.digest());
    all.filter(|all| all.len() <= MAX_NAMESAKES)
        .map_or(&[], Vec::as_slice)
}

fn are_in_one_place(one: &Object, other: &Object) -> bool {
    placement(&one.provider).digest() == placement(&other.provider).digest()
}
