//! A source or a dependency that is not where the unit says.

use super::estate::{Estate, mark};
use crate::environments::terragrunt::{Dependency, STACK_FILE, Source, Unit};
use crate::finding::Severity;
use crate::rules::FileDraft;
use crate::terraform::loader::Loader;
use crate::terraform::tree::{Presence, UNIT_FILE, folder_of, join, shown_folder};

/// `terragrunt stack generate` makes this folder.
const STACK_FOLDER: &str = ".terragrunt-stack";

pub fn check(estate: &Estate, unit: &Unit) -> Vec<FileDraft> {
    let dependencies = unit.dependencies.iter();
    let gone = dependencies.filter_map(|dependency| missing_dependency(estate, dependency));
    gone.chain(missing_source(estate, unit)).collect()
}

fn missing_source(estate: &Estate, unit: &Unit) -> Option<FileDraft> {
    let (Source::Local(folder), Some(at)) = (&unit.source, &unit.source_at) else {
        return None;
    };
    let tree = estate.loader.tree;
    let had_code = |(base, _): (&Loader, _)| !base.tree.list(folder).is_empty();
    let trouble = match tree.presence(folder) {
        Presence::Absent => "does not exist",
        Presence::Folder
            if tree.list(folder).is_empty()
                && tree.list(&unit.folder).is_empty()
                && estate.base.is_some_and(had_code) =>
        {
            "has no Terraform files any more"
        }
        _ => return None,
    };
    // A command may fetch or build the source.
    if unit.runs_commands && !estate.base.is_some_and(had_code) {
        return None;
    }
    let message = format!("The unit's source `{}` {trouble}.", shown_folder(folder));
    let place = mark(at, "names this folder");
    let mut draft = FileDraft::new(Severity::Error, folder_of(&at.0.path), place, message);
    draft.addresses = vec!["terraform.source".to_owned()];
    draft.detail = folder.clone();
    draft.why = "Terragrunt copies the source before it runs anything, so every command in the \
                 unit fails."
        .to_owned();
    draft.advice = "Point `source` at the folder where the module now is.".to_owned();
    Some(draft)
}

fn missing_dependency(estate: &Estate, dependency: &Dependency) -> Option<FileDraft> {
    let folder = dependency.folder.as_deref()?;
    if dependency.is_enabled != Some(true) || folder.split('/').any(|part| part == STACK_FOLDER) {
        return None;
    }
    let is_absent = |path: &str| estate.loader.tree.presence(path) == Presence::Absent;
    let files = [UNIT_FILE, "terragrunt.hcl.json", STACK_FILE];
    let (address, why) = match &dependency.name {
        None if is_absent(folder) => (
            "dependencies".to_owned(),
            "Terragrunt refuses a unit whose `dependencies` name a folder that does not exist.",
        ),
        Some(name)
            if dependency.skips_outputs == Some(false)
                && files.iter().all(|file| is_absent(&join(folder, file))) =>
        {
            (
                format!("dependency.{name}"),
                "Terragrunt fails when it asks for the outputs, and mocks do not stand in for a \
                 unit that is not there.",
            )
        }
        _ => return None,
    };
    let message = format!(
        "`{address}` names `{}`, where no unit is.",
        shown_folder(folder)
    );
    let owner = folder_of(&dependency.at.0.path);
    let place = mark(&dependency.at, "no unit is here");
    let mut draft = FileDraft::new(Severity::Error, owner, place, message);
    draft.addresses = vec![address];
    draft.detail = folder.to_owned();
    draft.cause = Some(format!("no unit in {folder}"));
    draft.why = why.to_owned();
    draft.advice = "Give the path where the unit now is, or remove the dependency.".to_owned();
    Some(draft)
}
