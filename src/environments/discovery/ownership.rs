//! Which files of values are a root's.

use std::collections::BTreeSet;

use super::Discovery;
use crate::environments::backend::is_place_setting;
use crate::environments::index::{Folder, Index, under};
use crate::environments::naming::{
    from_shared_folder, is_container_word, is_example_file, is_example_folder, is_shared_word,
    label, stages, without_ending, words,
};
use crate::environments::value_files::{in_loading_order, is_automatic, names_in};

use crate::terraform::module::Module;
use crate::terraform::tree::{file_name, folder_of, with_ancestors};

/// A file that is in no module is looked for from so many folders above a root.
const MAX_CLIMB: usize = 2;
/// Only so many files are read for one root.
const MAX_FILES: usize = 1_000;

#[derive(Default)]
pub struct OwnFiles {
    /// Those that Terraform loads by itself, in its order.
    pub automatic: Vec<String>,
    /// The others, sorted.
    pub given: Vec<ValueFile>,
}

pub struct ValueFile {
    pub path: String,
    /// The root's variables that it sets. `None` if it cannot be read.
    pub names: Option<BTreeSet<String>>,
}

/// Whether, by the paths alone, a file of values may be a root's.
pub fn may_own(index: &Index, root: &str, path: &str) -> bool {
    let below_shared = from_shared_folder(path, root);
    let is_in_reach = match index.module_around(path) {
        Some(module) => module == root,
        None => {
            let facts = &index.modules[root];
            let shared = path[..path.len() - below_shared.len()].trim_end_matches('/');
            (facts.backend.is_some() || (facts.has_provider && index.callers_of(root).is_empty()))
                && with_ancestors(root)
                    .take(1 + MAX_CLIMB)
                    .any(|folder| folder == shared)
        }
    };
    let is_for_show = || {
        is_example_file(file_name(path))
            || folder_of(below_shared).split('/').any(is_example_folder)
            || below_shared.starts_with("test/") && index.modules[root].backend.is_none()
    };
    let is_of_another_unit = || index.has_unit_file(folder_of(path)) && folder_of(path) != root;
    is_in_reach && !is_for_show() && !is_of_another_unit()
}

impl Discovery<'_> {
    pub(super) fn own_files(&self, module: &Module) -> OwnFiles {
        let (index, root) = (self.index, self.folder);
        let mut own = OwnFiles::default();
        if !index.modules.get(root).is_some_and(Folder::is_runnable) {
            return own;
        }
        let near = with_ancestors(root)
            .take(1 + MAX_CLIMB)
            .last()
            .unwrap_or(root);
        let is_loaded = |path: &str| folder_of(path) == root && is_automatic(path);
        let candidates = under(near, &index.value_files);
        let candidates = candidates.filter(|path| is_loaded(path) || may_own(index, root, path));
        let (mut shared, mut doubtful) = (Vec::new(), Vec::new());
        for path in candidates.take(MAX_FILES) {
            if is_loaded(path) {
                own.automatic.push(path.clone());
                continue;
            }
            let all = self.loader.file_at(path).ok().map(|file| names_in(&file));
            let is_declared = |name: &&String| module.find(&format!("var.{name}")).is_some();
            let names: Option<BTreeSet<String>> =
                (all.as_ref()).map(|all| all.iter().filter(is_declared).cloned().collect());
            let [set, declared] =
                [&all, &names].map(|names| names.as_ref().map_or(0, BTreeSet::len));
            let is_inside = index.module_around(path).is_some();
            // A file of backend settings may share `region` with the root.
            let mut strays = all.iter().flatten().filter(|name| !is_declared(name));
            let is_for_stage = !stages(from_shared_folder(path, root)).is_empty()
                && !strays.any(|name| is_place_setting(name));
            let fits =
                declared * 2 > set || all.is_none() || is_for_stage || (set == 0 && is_inside);
            let fits_closely = declared > 1 && declared * 10 >= set * 9;
            let file = ValueFile {
                path: path.clone(),
                names,
            };
            if is_shared_file(path) {
                if declared > 0 || all.is_none() {
                    shared.push((is_inside, file));
                }
            } else if fits && (is_inside || is_named_for(root, path)) {
                own.given.push(file);
            } else if fits && (declared > 0 || all.is_none()) && !self.is_named_for_another(path) {
                doubtful.push((fits_closely, file));
            }
        }
        // Files that are laid out alike belong together, though one of them has a slip or more in it.
        let close = doubtful.iter().filter(|(fits_closely, _)| *fits_closely);
        let layouts: BTreeSet<_> = close.map(|(_, file)| layout_of(&file.path)).collect();
        let doubtful = doubtful.into_iter().map(|(_, file)| file);
        own.given
            .extend(doubtful.filter(|file| layouts.contains(&layout_of(&file.path))));
        // What many roots share counts where it stands beside or above a file of this one's.
        let folders: BTreeSet<String> = (own.given.iter())
            .flat_map(|file| with_ancestors(folder_of(&file.path)).map(str::to_owned))
            .collect();
        shared.retain(|(is_inside, file)| *is_inside || folders.contains(folder_of(&file.path)));
        own.given.extend(shared.into_iter().map(|(_, file)| file));
        own.given.sort_by(|a, b| a.path.cmp(&b.path));
        in_loading_order(&mut own.automatic);
        own
    }

    fn is_named_for_another(&self, path: &str) -> bool {
        let beside = folder_of(self.folder);
        let mut siblings = self
            .index
            .modules
            .keys()
            .filter(|other| folder_of(other) == beside);
        siblings.any(|other| is_named_for(other, path))
    }
}

/// The folder that holds a file and its like, as `env` does for `env/qa.tfvars` or `env/qa/qa.tfvars`.
fn layout_of(path: &str) -> String {
    let folder = folder_of(path);
    let is_own_folder = label(path, folder_of(folder)) == file_name(folder);
    if is_own_folder {
        folder_of(folder)
    } else {
        folder
    }
    .to_owned()
}

/// As `variables/prod/rds.tfvars` is for `deployments/rds`.
fn is_named_for(root: &str, path: &str) -> bool {
    let name = words(file_name(root));
    let stem = without_ending(from_shared_folder(path, root));
    stem.split(['/', '.']).any(|part| words(part) == name)
}

/// Such as `common.tfvars` or `secrets.tfvars`.
pub fn is_shared_file(path: &str) -> bool {
    let words = words(without_ending(file_name(path)));
    let mut telling = words
        .iter()
        .filter(|word| !is_container_word(word))
        .peekable();
    telling.peek().is_some() && telling.all(|word| is_shared_word(word))
}
