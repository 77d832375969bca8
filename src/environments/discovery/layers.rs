//! Which of a root's files of values are given together.
//!
//! Files that set the same variables are alternatives. Those that set different ones are layers.

use std::collections::{BTreeMap, BTreeSet};

use super::Sketch;
use super::ownership::{ValueFile, is_shared_file};
use crate::environments::naming::{
    is_same_label, is_shared_word, label, stages, without_ending, words,
};
use crate::terraform::tree::{below, file_name, folder_of, join};

/// Files that are given together, and the folder that they are in.
struct Group<'f> {
    folder: &'f str,
    label: String,
    files: Vec<&'f str>,
    /// It is a layer under each group in its folder or below it.
    is_shared: bool,
}

pub fn sketches(root: &str, files: &[ValueFile]) -> Vec<Sketch> {
    let mut by_folder = BTreeMap::<&str, Vec<&ValueFile>>::new();
    for file in files {
        by_folder
            .entry(folder_of(&file.path))
            .or_default()
            .push(file);
    }
    let in_folder = |(folder, files): (_, Vec<_>)| groups(root, folder, &files);
    let groups: Vec<Group> = by_folder.into_iter().flat_map(in_folder).collect();
    let lies_under = |layer: &Group, top: &Group| {
        let is_above = below(layer.folder, top.folder).is_some();
        // As `common/` beside `prod/`.
        let is_beside = layer.label.split('/').all(is_shared_word)
            && below(folder_of(layer.folder), top.folder).is_some();
        layer.is_shared
            && !std::ptr::eq(layer, top)
            && (is_above || is_beside)
            && !(top.is_shared && top.label.split('/').all(is_shared_word))
    };
    let mut sketches: Vec<Sketch> = Vec::new();
    for top in &groups {
        if groups.iter().any(|other| lies_under(top, other)) {
            continue;
        }
        let layers = groups.iter().filter(|layer| lies_under(layer, top));
        let paths = layers.chain([top]).flat_map(|group| &group.files);
        match sketches
            .iter_mut()
            .find(|known| is_same_label(&known.label, &top.label))
        {
            Some(known) => known
                .var_files
                .extend(top.files.iter().map(|path| path.to_string())),
            None => sketches.push(Sketch {
                label: top.label.clone(),
                var_files: paths.map(|path| path.to_string()).collect(),
                why: format!("`{}` gives its values", top.files[top.files.len() - 1]),
                ..Sketch::default()
            }),
        }
    }
    sketches
}

fn groups<'f>(root: &str, folder: &'f str, files: &[&'f ValueFile]) -> Vec<Group<'f>> {
    let (shared, rest): (Vec<&ValueFile>, Vec<&ValueFile>) =
        files.iter().partition(|file| is_shared_file(&file.path));
    let mut setters = BTreeMap::<&String, usize>::new();
    for name in rest.iter().flat_map(|file| file.names.iter().flatten()) {
        *setters.entry(name).or_default() += 1;
    }
    let names_a_stage =
        |file: &ValueFile| !stages(without_ending(file_name(&file.path))).is_empty();
    let is_layer = |file: &&ValueFile| {
        let is_alone = |names: &BTreeSet<String>| names.iter().all(|name| setters[name] == 1);
        let says_nothing =
            label(&file.path, root) == label(&join(folder, "terraform.tfvars"), root);
        says_nothing
            || (rest.len() > 1 && !names_a_stage(file) && file.names.as_ref().is_some_and(is_alone))
    };
    let (layers, alternatives): (Vec<&ValueFile>, Vec<&ValueFile>) =
        rest.iter().copied().partition(is_layer);
    let mut groups = Vec::new();
    if !shared.is_empty() || !layers.is_empty() {
        groups.push(Group {
            folder,
            label: label(&join(folder, "terraform.tfvars"), root),
            files: shared
                .iter()
                .chain(&layers)
                .map(|file| &*file.path)
                .collect(),
            is_shared: true,
        });
    }
    groups.extend(alternatives.iter().map(|file| Group {
        folder,
        label: without_shared_words(label(&file.path, root)),
        files: vec![&file.path],
        is_shared: false,
    }));
    groups
}

/// `prod.secrets` belongs with `prod`.
fn without_shared_words(label: String) -> String {
    match &words(&label)[..] {
        [stage, word] | [word, stage] if word.starts_with("secret") => stage.clone(),
        _ => label,
    }
}
