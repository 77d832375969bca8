//! An expression in Terragrunt's files that surely fails.

use super::estate::{Estate, mark, renaming};
use crate::environments::terragrunt::{Fault, Unit};
use crate::environments::{may_be_made_by_a_script, names_a_secret, sounds_secret};
use crate::finding::Severity;
use crate::rules::near_name::nearest;
use crate::rules::{FileDraft, FileMark};
use crate::terraform::module::Declaration;
use crate::terraform::tree::{Presence, file_name, folder_of};
use crate::terraform::values::{Failure, FailureKind, Val, with_values_hidden};

/// How many of the files that a unit reads are offered as the cause of a fault.
const MAX_FILES_BLAMED: usize = 50;

pub fn check(estate: &Estate, unit: &Unit) -> Vec<FileDraft> {
    let mut faults = estate.units.faults(estate.loader, unit, estate.outputs);
    faults.retain(|fault| !may_be_made_in_time(estate, unit, fault));
    if faults.is_empty() {
        return Vec::new();
    }
    let files = files_read(estate, unit);
    for fault in &mut faults {
        if !may_show_values(estate, unit, fault) {
            fault.failure.detail = with_values_hidden(&fault.failure.detail);
        }
    }
    faults
        .iter()
        .map(|fault| draft(unit, fault, &files))
        .collect()
}

fn may_be_made_in_time(estate: &Estate, unit: &Unit, fault: &Fault) -> bool {
    let FailureKind::MissingFile { path } = &fault.failure.kind else {
        return false;
    };
    // An include is read before any command of the unit runs.
    (unit.runs_commands && fault.holder != "include")
        || may_be_made_by_a_script(estate.loader.tree, file_name(path))
}

/// Terragrunt marks no value, so any may be on its way to a sensitive variable. Only paths and keys
/// are shown, and those not where they are named like a secret or are also given as one.
fn may_show_values(estate: &Estate, unit: &Unit, fault: &Fault) -> bool {
    let module = estate.units.module(estate.loader, unit);
    let is_secret = |name: &str| {
        let variable =
            (module.as_ref()).and_then(|(module, _)| module.declaration(&format!("var.{name}")));
        sounds_secret(name) || variable.is_some_and(Declaration::is_marked_sensitive)
    };
    let (file, span) = &fault.at;
    let is_given_as_secret =
        |(name, value): (&str, &Val)| tells_a_secret(&fault.failure, value, is_secret(name));
    matches!(
        fault.failure.kind,
        FailureKind::MissingFile { .. } | FailureKind::NoSuchKey
    ) && !is_secret(fault.holder.rsplit('.').next().unwrap_or_default())
        && !names_a_secret(file.slice(*span))
        && !unit.known_inputs().any(is_given_as_secret)
}

/// Whether a failure speaks of a secret string in a value. Under a name like a secret, all is one.
fn tells_a_secret(failure: &Failure, value: &Val, is_secret: bool) -> bool {
    if let Some(attributes) = value.as_attributes() {
        return (attributes.iter())
            .any(|(name, inner)| tells_a_secret(failure, inner, is_secret || sounds_secret(name)));
    }
    if let Some(elements) = value.as_elements() {
        return (elements.iter()).any(|inner| tells_a_secret(failure, inner, is_secret));
    }
    // The sentence has its values shortened and escaped, so a search of it alone would miss some.
    let sought = match &failure.kind {
        FailureKind::MissingFile { path } => Some(path.as_str()),
        _ => failure.key.as_ref().and_then(Val::as_str),
    };
    let secret = value.as_str().filter(|text| is_secret && !text.is_empty());
    secret.is_some_and(|secret| {
        failure.detail.contains(secret) || sought.is_some_and(|sought| sought.contains(secret))
    })
}

fn draft(unit: &Unit, fault: &Fault, files: &[FileMark]) -> FileDraft {
    let Fault {
        at: at @ (file, span),
        holder,
        failure,
        uses,
    } = fault;
    let message = format!("`{holder}` fails: {}.", failure.detail);
    let place = mark(at, failure.title);
    let mut draft = FileDraft::new(Severity::Error, folder_of(&file.path), place, message);
    let code: String = file.slice(*span).split_whitespace().collect();
    draft.addresses = vec![holder.clone()];
    draft.detail = format!("{}:{code}", file_name(&file.path));
    draft.cause = Some(format!("{} in {}", failure.title, file.path));
    draft.why = format!(
        "Terragrunt stops with \"{}\" before it runs Terraform.",
        failure.title
    );
    draft.advice = advice(&failure.kind).to_owned();
    if let Some((old, near)) = near_key(failure) {
        draft.advice = format!("Did you mean `{near}`?");
        // In a file that units share, only its own locals are the same for all of them.
        if file.path == unit.file() || code == format!("local.{old}") {
            draft.patches.extend(renaming(at, old, near));
        }
    }
    draft.causes = uses.iter().map(|at| mark(at, "used there")).collect();
    // No other file bears on a path that is spelled out.
    let is_spelled_out = uses.is_empty() && matches!(failure.kind, FailureKind::MissingFile { .. });
    let blamed = (files.iter()).filter(|mark| !is_spelled_out || mark.file.path == unit.file());
    draft.causes.extend(blamed.cloned());
    draft
}

fn advice(kind: &FailureKind) -> &'static str {
    match kind {
        FailureKind::MissingFile { .. } => "Add the file, or correct the path.",
        FailureKind::NoSuchKey | FailureKind::NoSuchAttribute => {
            "Correct the name, set it where it is missing, or allow for its absence with `try`."
        }
        FailureKind::TemplateVariable { .. } => "Pass the variable to the template.",
        FailureKind::DuplicateKey => "Give each a name of its own.",
        _ => "Correct the expression, or the value that it is given.",
    }
}

/// The key that is not there, and the one that was plainly meant.
fn near_key(failure: &Failure) -> Option<(&str, &str)> {
    let (subject, key) = (failure.subject.as_ref()?, failure.key.as_ref()?);
    if subject.is_secret() || key.is_secret() {
        return None;
    }
    let names = subject.as_attributes()?.keys().map(|name| &**name);
    let plain = names.filter(|name| !name.contains(|c: char| c == '`' || c.is_control()));
    Some((key.as_str()?, nearest(key.as_str()?, plain)?))
}

/// Each as a whole, with the unit's own last.
fn files_read(estate: &Estate, unit: &Unit) -> Vec<FileMark> {
    let (tree, own) = (estate.loader.tree, unit.file());
    let is_other_unit = |path: &str| {
        let mut folders = unit.dependencies.iter().flat_map(|other| &other.folder);
        folders.any(|folder| folder == folder_of(path))
    };
    let others = (unit.read.iter())
        .filter(|path| **path != own && !is_other_unit(path))
        .filter(|path| tree.presence(path) == Presence::File);
    let paths = others.take(MAX_FILES_BLAMED).chain([&own]);
    paths
        .map(|path| FileMark::whole(path, "the unit reads this"))
        .collect()
}
