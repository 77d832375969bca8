//! Objects of different environments with the same key.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::MAX_ALTERNATIVES;
use super::claims::{self, Claim};
use super::marking::{Party, join};
use super::names::{Names, cloud_of, digest_of, given};
use super::wording;
use crate::catalog::ownership::{self, Key, Second};
use crate::plan::Object;
use crate::rules::rehearsed::{Basis, Inventory};
use crate::rules::{FileDraft, listed};

use crate::terraform::values::Digest;

/// A claim that means the same in any environment: its key is sure, and so is its account.
#[derive(Clone)]
pub struct Holding {
    pub digest: Digest,
    pub root: String,
    pub environment: String,
    /// The first word's value, by which another root's text can be searched.
    pub name: String,
    the_same: String,
    /// It lacks only the message.
    draft: Arc<FileDraft>,
}

impl Holding {
    /// The folder of the module that makes the claim.
    pub fn module(&self) -> &str {
        &self.draft.module
    }
}

/// Those of an environment. Inputs that stand for any have none.
pub fn of(inventory: &Inventory) -> Vec<Holding> {
    let Basis::Environment { name, .. } = inventory.scene.basis else {
        return Vec::new();
    };

    let mut drafts = FxHashMap::default();
    let of_claim = |claim: Claim| {
        let digest = digest_anywhere(&claim)?;
        // One root hands the object over to another, and for a while both have it.
        if inventory.is_imported(claim.object) {
            return None;
        }
        let work_out = || {
            let severity = inventory.severity_of_failure(claim.object);
            let mut draft = Party::of(&claim).draft(inventory, severity, String::new())?;
            wording::explain(&mut draft, &claim);
            draft.advice = wording::advice_to_vary(&claim, "the environments");
            Some(Arc::new(draft))
        };
        let draft = drafts.entry((claim.object.node, claim.path));
        Some(Holding {
            digest,
            root: inventory.scene.folder.to_owned(),
            environment: name.to_owned(),
            name: claim.name()?.as_text()?.into_owned(),
            the_same: wording::the_same(inventory, &claim),
            draft: draft.or_insert_with(work_out).clone()?,
        })
    };
    let objects = inventory.objects.iter().map(|it| &**it);
    let sure = objects.filter(|object| !object.is_in_doubt());
    let claims = claims::of(&Names::new(inventory), sure, is_refused_in_a_known_account);
    claims.into_iter().filter_map(of_claim).collect()
}

fn is_refused_in_a_known_account(object: &Object, key: &Key) -> bool {
    key.second == Second::Refused
        && (needs_no_account(object, key) || named_account(object).is_some())
}

/// Whether a key holds across all accounts, or has the account among its own words.
fn needs_no_account(object: &Object, key: &Key) -> bool {
    key.is_global || places_in(object, key).any(ownership::names_the_account)
}

/// The words of a key that a provider's settings can stand in for, such as `region`.
fn places_in(object: &Object, key: &Key) -> impl Iterator<Item = &'static str> {
    let paths = key.words.iter().map(|word| word.paths[0]);
    paths.filter(|path| !ownership::standing_in_for(&object.kind, path).is_empty())
}

fn digest_anywhere(claim: &Claim) -> Option<Digest> {
    let (object, key) = (claim.object, &claim.key);
    let has = |wanted: &str| claim.values.iter().any(|(path, _)| *path == wanted);
    // A place that nobody gives comes from whoever runs Terraform.
    if !claim.is_wholly_sure() || !places_in(object, key).all(has) {
        return None;
    }
    let account = named_account(object).filter(|_| !needs_no_account(object, key));
    let values = claim.values.iter().map(|(path, it)| (path, digest_of(it)));
    let family = ownership::family(&object.kind);
    Some(Digest::of((
        family,
        Vec::from_iter(values),
        account,
        cloud_of(object),
    )))
}

fn named_account(object: &Object) -> Option<Digest> {
    let mut settings = ownership::naming_the_account().iter();
    let value = settings.find_map(|path| given(&object.provider, path))?;
    let is_one = value.as_elements().is_none_or(|all| all.len() == 1);
    (is_one && value.is_wholly_sure()).then(|| value.digest())
}

/// Takes the holdings of one digest. Each draft comes with the roots that have a part in it.
pub fn check(
    mut same: Vec<&Holding>,
    exist_together: &dyn Fn(&Holding, &Holding) -> bool,
) -> Vec<(FileDraft, Vec<String>)> {
    same.sort_by_key(|it| (it.module(), &it.draft.addresses, &it.environment));
    let mut groups = Vec::<Vec<&Holding>>::new();
    for holding in same {
        match groups.iter().position(|it| exist_together(it[0], holding)) {
            Some(position) => groups[position].push(holding),
            None if groups.len() < MAX_ALTERNATIVES => groups.push(vec![holding]),
            None => {}
        }
    }
    let mut drafts = Vec::new();
    for group in groups {
        let (first, others) = group.split_first().expect("a group has a first");
        let is_same_block = |a: &&Holding, b: &&Holding| {
            (a.module(), &a.draft.addresses) == (b.module(), &b.draft.addresses)
        };
        drafts.extend(others.chunk_by(is_same_block).map(|it| draft(first, it)));
    }
    drafts
}

/// `later` are of one block.
fn draft(first: &Holding, later: &[&Holding]) -> (FileDraft, Vec<String>) {
    let mut draft = FileDraft::clone(&later[0].draft);
    let all = || [first].into_iter().chain(later.iter().copied());
    for other in later[1..].iter().chain([&first]).take(MAX_ALTERNATIVES) {
        join(&mut draft, &other.draft);
    }
    let environments = BTreeSet::from_iter(all().map(|it| it.environment.clone()));
    draft.environments = Vec::from_iter(environments);
    let (own, other) = (&draft.addresses[0], &first.draft.addresses[0]);
    let who = if own == other {
        format!("`{own}` has")
    } else {
        format!("`{other}` and `{own}` have")
    };
    draft.message = format!(
        "In {}, {who} {} so only the first to be applied can create it.",
        listed(&draft.environments),
        first.the_same,
    );
    draft.detail = "in several environments".into();
    draft.cause = Some(format!(
        "{} {other} in several environments",
        first.module()
    ));
    (draft, all().map(|it| it.root.clone()).collect())
}
