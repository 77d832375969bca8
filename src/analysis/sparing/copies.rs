//! A change that copies a root, a tree or a block brings the faults of the original along. They are
//! no news, except where the copy's first apply meets what the original's objects have hidden.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Change, declares, is_example, originals};
use crate::analysis::analyser::Analyser;
use crate::analysis::placing::{Placed, SharedCause};
use crate::finding::{Place, Severity};
use crate::rules::{Excuse, Moment, deferred_data_source};
use crate::terraform::tree::{FileEntry, entry_at, file_name, folder_of, shown_folder};

/// So many files of the same name are searched for the faulty block.
const MAX_NAMESAKES: usize = 30;
/// So many folders that have the block are analysed, for each finding.
const MAX_ORIGINALS: usize = 2;

pub fn weigh(change: &Change, new: &mut [&mut Placed]) {
    let (base, head, old_faults) = (change.base, change.head, change.old_faults);
    let is_in_new_folder = |it: &Placed| base.loader.tree.list(&it.finding.module).is_empty();
    // Objects that exist hide only the faults of order. Any other error needs its own mending.
    let is_of_order = |it: &Placed| !it.dependences.is_empty();
    // A read that is deferred in a block which exists may replace something in this very apply.
    let is_in_new_block = |it: &Placed| {
        let mut blocks = it.finding.addresses.iter();
        blocks.any(|block| !declares(base, &it.finding.module, block))
    };
    let may_be_copied = |it: &Placed| {
        let is_hidden_in_the_original = match is_of_order(it) {
            true => is_latent(it) || is_in_new_folder(it),
            false => is_latent(it) && is_in_new_block(it),
        };
        !old_faults.knows(it) && is_hidden_in_the_original
    };
    let mut namesakes = Namesakes::new(base, head);
    let candidates = Vec::from_iter(new.iter().map(|it| match may_be_copied(it) {
        true => namesakes.with_block_at(&it.finding.place),
        false => Vec::new(),
    }));
    let originals = originals::among(change, new, &candidates);

    let mut cause_by_environment = BTreeMap::new();
    for (placed, original) in new.iter_mut().zip(originals) {
        let Some(original) = original else {
            continue;
        };
        let sentence = format!("`{}` has the same fault.", shown_folder(original));
        placed.finding.explain(&sentence);
        if is_latent(placed) {
            placed.excuse(head.options.settings, Excuse::Copied);
        } else if is_example(base, original) && placed.roots().all(|it| is_example(head, it)) {
            placed.excuse(head.options.settings, Excuse::LikeAnotherExample);
        } else {
            let cause = copy_of(original, &placed.finding.module);
            for environment in &placed.finding.environments {
                cause_by_environment.insert(environment.clone(), cause.clone());
            }
            placed.shared_cause = Some(cause);
        }
    }
    // The copy also meets the old faults of the modules that it shares with its original.
    for placed in new
        .iter_mut()
        .filter(|it| old_faults.knows(it) && is_of_order(it))
    {
        let named = &placed.finding.environments;
        if let Some(cause) = named.iter().find_map(|it| cause_by_environment.get(it)) {
            placed.shared_cause = Some(cause.clone());
        }
    }
}

/// It is equal for all the folders of one copied tree: `prod/app` from `dev/app`, and `prod/db`
/// from `dev/db`, are both `prod` from `dev`.
fn copy_of(mut original: &str, mut copy: &str) -> SharedCause {
    while !copy.is_empty() && file_name(copy) == file_name(original) {
        (original, copy) = (folder_of(original), folder_of(copy));
    }
    SharedCause::SetsOff(format!("a copy of {original} in {copy}"))
}

/// Whether only a later change or a destroy would meet it.
fn is_latent(placed: &Placed) -> bool {
    let finding = &placed.finding;
    match &placed.dependences[..] {
        [] => {
            finding.rule == deferred_data_source::RULE.id && finding.severity == Severity::Warning
        }
        all => all.iter().all(|it| it.moment == Moment::Destroy),
    }
}

/// For each file of the head, the files of the base that it may be a copy of.
struct Namesakes<'a> {
    base: &'a Analyser<'a>,
    head: &'a Analyser<'a>,
    by_path: BTreeMap<String, Vec<String>>,
}

impl<'a> Namesakes<'a> {
    fn new(base: &'a Analyser<'a>, head: &'a Analyser<'a>) -> Self {
        Self {
            base,
            head,
            by_path: BTreeMap::new(),
        }
    }

    /// The folders of the base that have the block around a place, in a file of the same name.
    fn with_block_at(&mut self, place: &Place) -> Vec<String> {
        let (base, head) = (self.base, self.head);
        let Ok(file) = head.loader.file_at(&place.file) else {
            return Vec::new();
        };
        let is_around = |span| file.lines_of(span) == place.block_lines;
        let Some(block) = file.blocks.iter().find(|it| is_around(it.span)) else {
            return Vec::new();
        };
        let has_block = |path: &&String| {
            base.loader.file_at(path).is_ok_and(|other| {
                let mut headers = other.blocks.iter().map(|it| other.slice(it.header));
                headers.any(|it| it == file.slice(block.header))
            })
        };
        let paths = self.by_path.entry(place.file.clone());
        let paths = paths.or_insert_with(|| likeliest_first(base, head, &place.file));
        let originals = paths.iter().filter(has_block).take(MAX_ORIGINALS);
        originals.map(|it| folder_of(it).to_owned()).collect()
    }
}

/// An exact copy comes first, then a folder of the same name, and then the nearest folder.
fn likeliest_first(base: &Analyser, head: &Analyser, path: &str) -> Vec<String> {
    let (old_files, new_files) = (base.loader.tree.files(), head.loader.tree.files());
    let content = entry_at(&new_files, path).and_then(|it| it.content_id.as_ref());
    let is_namesake = |it: &&FileEntry| it.path != path && file_name(&it.path) == file_name(path);
    let mut namesakes = Vec::from_iter(old_files.iter().filter(is_namesake));
    namesakes.sort_by_cached_key(|it| {
        let parts = it.path.split('/').zip(path.split('/'));
        Reverse((
            content.is_some() && it.content_id.as_ref() == content,
            file_name(folder_of(&it.path)) == file_name(folder_of(path)),
            parts.take_while(|(theirs, ours)| theirs == ours).count(),
        ))
    });
    let nearest = namesakes.into_iter().take(MAX_NAMESAKES);
    nearest.map(|it| it.path.clone()).collect()
}
