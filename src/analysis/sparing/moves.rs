//! A block that goes to another module, or gets another name, takes its old faults along.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{Change, declares, originals};
use crate::analysis::analyser::Analyser;
use crate::analysis::placing::Placed;
use crate::rules::Excuse;

/// So many of the folders that lose a block of the same address are asked for its fault.
const MAX_ORIGINS: usize = 3;

pub fn excuse<'a>(change: &Change<'a>, new: &mut [&mut Placed]) {
    // Where an environment meets the fault, this apply may be the first that does.
    let added_block = |placed: &Placed| {
        let finding = &placed.finding;
        let block = finding.addresses.first()?;
        let is_added = finding.environments.is_empty()
            && !fails_with_the_defaults(placed)
            && !declares(change.base, &finding.module, block)
            && declares(change.head, &finding.module, block);
        is_added.then(|| block.clone())
    };
    let blocks = Vec::from_iter(new.iter().map(|it| added_block(it)));
    if blocks.iter().all(Option::is_none) {
        return;
    }
    let losers = losers_of(change, &BTreeSet::from_iter(blocks.iter().flatten()));
    let origins_of = |block: &Option<String>| losers.get(block.as_ref()?).cloned();
    let candidates = Vec::from_iter(blocks.iter().map(|it| origins_of(it).unwrap_or_default()));
    let origins = originals::among(change, new, &candidates);

    // A block that is gone stands for one new block, and any further one is news.
    let mut new_names = FxHashMap::<(String, &String), &String>::default();
    let mut new_folders = FxHashMap::<(String, &String), String>::default();
    for ((placed, block), origin) in new.iter_mut().zip(&blocks).zip(origins) {
        let Some(block) = block else {
            continue;
        };
        let module = &placed.finding.module;
        let mut former = change.old_faults.blocks_with_the_like_of(placed).iter();
        let is_its_old_name = |old: &'a String| {
            !declares(change.head, module, old)
                && is_unchanged(change, placed, block, (module, old))
                && *new_names.entry((module.clone(), old)).or_insert(block) == block
        };
        let is_its_old_folder = |old: &String| {
            is_unchanged(change, placed, block, (old, block))
                && new_folders
                    .entry((old.clone(), block))
                    .or_insert(module.clone())
                    == module
        };
        if origin.is_some_and(is_its_old_folder) || former.any(is_its_old_name) {
            placed.excuse(change.head.options.settings, Excuse::OnlyMoved);
        }
    }
}

/// Its new module may have other defaults, which worked until now.
fn fails_with_the_defaults(placed: &Placed) -> bool {
    (placed.failing_inputs.as_ref()).is_some_and(|it| it.hold_by_default)
}

/// Whether a block says what the one at an old folder and address did. A fault of order is known by
/// its two blocks, and stays the same whatever else they say.
fn is_unchanged(
    change: &Change,
    placed: &Placed,
    block: &str,
    (folder, old): (&str, &str),
) -> bool {
    if !placed.dependences.is_empty() {
        return true;
    }
    let new = contents_of(change.head, &placed.finding.module, block);
    new.is_some() && new == contents_of(change.base, folder, old)
}

/// The source of a block's arguments and nested blocks, without its white space.
fn contents_of(side: &Analyser, folder: &str, address: &str) -> Option<String> {
    let module = side.loader.module(folder).ok()?;
    let declaration = module.declaration(address)?;
    let mut texts = module.source_beside_depends_on(declaration);
    let order = declaration.body().value("depends_on");
    texts.extend(order.map(|it| module.file(it.span).slice(it.span)));
    Some(texts.into_iter().flat_map(str::split_whitespace).collect())
}

/// For each of some addresses, the folders from which the change removes it.
fn losers_of(change: &Change, addresses: &BTreeSet<&String>) -> FxHashMap<String, Vec<String>> {
    let mut losers = FxHashMap::<String, Vec<String>>::default();
    for folder in change.edited_modules() {
        let Ok(module) = change.base.loader.module(folder) else {
            continue;
        };
        let declared = module.declarations.iter().map(|it| it.address.to_string());
        let is_lost = |it: &String| addresses.contains(it) && !declares(change.head, folder, it);
        for address in declared.filter(is_lost) {
            let folders = losers.entry(address).or_default();
            if folders.len() < MAX_ORIGINS {
                folders.push(folder.to_owned());
            }
        }
    }
    losers
}
