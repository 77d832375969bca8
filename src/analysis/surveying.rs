//! What `firstapply environments` shows.

use rayon::prelude::*;

use super::Options;
use super::analyser::Analyser;
use super::containment::{as_unknown_values, contained, on_large_stacks, skipped_file};
use crate::environments::terragrunt::Source;
use crate::environments::{Environment, Kind, in_loading_order, is_automatic};
use crate::finding::Skipped;
use crate::terraform::loader::ParseCache;
use crate::terraform::tree::FileTree;

#[derive(Default)]
pub struct Surveyed {
    pub roots: Vec<FoundRoot>,
    pub skipped: Vec<Skipped>,
}

pub struct FoundRoot {
    pub folder: String,
    pub kind: Kind,
    pub why: String,
    pub callers: Vec<String>,
    pub environments: Vec<FoundEnvironment>,
}

/// It holds no value, since one may be a secret.
pub struct FoundEnvironment {
    pub name: String,
    /// The files of values that Terraform loads by itself.
    pub automatic_files: Vec<String>,
    pub var_files: Vec<String>,
    pub workspace: Option<String>,
    /// The folder of a unit's module, if it is in the repository.
    pub module: Option<String>,
    pub why: String,
}

/// Finds the environments of every module and unit of a tree.
pub fn environments(tree: &dyn FileTree, options: Options) -> Surveyed {
    on_large_stacks(|| {
        let parsed = ParseCache::default();
        let analyser = Analyser::new(tree, &parsed, options);
        let mut folders = tree.module_folders();
        folders.retain(|folder| !options.settings.excludes(folder));
        let survey = |folder: &String| contained(folder, || Ok(survey_one(&analyser, folder)));
        let mut all = Surveyed::default();
        for one in folders.par_iter().map(survey).collect::<Vec<_>>() {
            let one = one.unwrap_or_else(|skipped| Surveyed {
                skipped,
                ..Surveyed::default()
            });
            all.roots.extend(one.roots);
            all.skipped.extend(one.skipped);
        }
        all.skipped.sort();
        all.skipped.dedup();
        all
    })
}

fn survey_one(analyser: &Analyser, folder: &str) -> Surveyed {
    let root = analyser.survey.root(&analyser.loader, folder);
    let of_inputs = root
        .environments
        .iter()
        .flat_map(|it| &it.inputs.unreadable);
    let mut skipped: Vec<Skipped> = root
        .unreadable
        .iter()
        .chain(of_inputs)
        .map(skipped_file)
        .map(as_unknown_values)
        .collect();
    let is_root = match analyser.loader.module(folder) {
        Ok(module) => !module.files.is_empty() || !root.environments.is_empty(),
        Err(files) => {
            skipped.extend(files.iter().map(skipped_file));
            false
        }
    };
    let found = is_root.then(|| FoundRoot {
        folder: folder.to_owned(),
        kind: root.kind,
        why: root.why.clone(),
        callers: root.callers.clone(),
        environments: root.environments.iter().map(|it| found(it)).collect(),
    });
    let roots = Vec::from_iter(found);
    Surveyed { roots, skipped }
}

fn found(environment: &Environment) -> FoundEnvironment {
    let mut automatic_files = Vec::from_iter(environment.inputs.read.iter().cloned());
    automatic_files.retain(|path| is_automatic(path) && !environment.var_files.contains(path));
    in_loading_order(&mut automatic_files);
    FoundEnvironment {
        name: environment.name.clone(),
        automatic_files,
        var_files: environment.var_files.clone(),
        workspace: environment.workspace.clone(),
        module: environment
            .unit
            .as_ref()
            .and_then(|unit| match &unit.source {
                Source::Local(folder) => Some(folder.clone()),
                _ => None,
            }),
        why: environment.why.clone(),
    }
}
