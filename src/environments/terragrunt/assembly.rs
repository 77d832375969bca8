//! From a merged configuration to a [`Unit`]: its source, its state, and the files that it adds.

use std::sync::Arc;

use super::config::Config;
use super::functions::absent;
use super::generate::Generate;
use super::reading::Reading;
use super::scope::plain_text;
use super::source;
use super::unit::{Extra, Fault, Source, Unit};
use crate::terraform::interpreter::constant;
use crate::terraform::syntax::SourceFile;
use crate::terraform::tree::{Presence, UNIT_FILE, file_name, is_terraform_file, join};
use crate::terraform::values::Val;

pub fn unit<'r>(reading: &'r Reading<'r>, file: Arc<SourceFile>) -> Unit {
    reading.presence(&file.path);
    let inputs_at = file.argument("inputs").map(|inputs| {
        let start = inputs.span.start;
        (
            file.clone(),
            file.span(start, start + inputs.name.len() as u32),
        )
    });
    let (config, _) = reading.config(file);
    let mut unit = Unit {
        folder: reading.folder.to_owned(),
        source: source_of(reading, &config),
        source_at: config.source.as_ref().map(|(_, at)| at.clone()),
        inputs_at,
        runs_commands: config.has_preparing_hook || reading.runs_commands.get(),
        generates_unsure: config.is_partial,
        may_add_outputs: config.is_partial,
        is_skipped: config.is_excluded == Some(true),
        is_template: reading.reads_stack_values.get(),
        ..Unit::default()
    };
    add_own_files(reading, &mut unit);
    for generate in &config.generates {
        add_generated(reading, generate, &mut unit);
    }
    unit.state = match &config.remote_state {
        Some(state) => stated_backend(state),
        None => generated_backend(reading, &unit),
    };
    unit.dependencies = config.dependencies;
    unit.includes = config.includes;
    unit.faults = config.faults;
    unit.inputs = config.inputs;
    unit.inputs.is_open |= config.is_partial;
    let blocks = config.extra_arguments.into_iter();
    unit.extras = blocks.flat_map(|(_, extras)| extras).collect();
    locate_var_files(reading, &mut unit);

    unit.read = reading.read.take();
    let folders = unit.dependencies.iter().flat_map(|other| &other.folder);
    unit.read
        .extend(folders.map(|folder| join(folder, UNIT_FILE)));
    if let Source::Local(folder) = &unit.source {
        unit.read.insert(folder.clone());
    }
    unit.unreadable = reading.unreadable.take();
    unit
}

fn source_of(reading: &Reading, config: &Config) -> Source {
    let Some((spelled, _)) = &config.source else {
        if config.is_partial {
            return Source::Unsure;
        }
        return Source::Local(reading.folder.to_owned());
    };
    let in_tree = |path: &str| {
        let folder = reading.locate(reading.folder, path)?;
        Some(reading.loader.tree.real_path(&folder))
    };
    plain_text(spelled).map_or(Source::Unsure, |spelled| source::parse(spelled, in_tree))
}

/// Terragrunt copies the unit's folder over its source.
fn add_own_files(reading: &Reading, unit: &mut Unit) {
    if unit.source == Source::Local(unit.folder.clone()) {
        return;
    }
    for entry in reading.loader.tree.list(&unit.folder) {
        reading.presence(&entry.path);
        let file = reading.parse(&entry.path);
        unit.generates_unsure |= file.is_none();
        unit.may_add_outputs |= file.is_none();
        unit.generated.extend(file);
    }
}

fn add_generated(reading: &Reading, generate: &Generate, unit: &mut Unit) {
    if generate.is_disabled == Some(true) {
        return;
    }
    unit.written.extend(generate.name.clone());
    let is_whole = match &generate.name {
        None => false,
        Some(name) if name.contains('/') => return,
        Some(name) if name.ends_with(".tfvars") || name.ends_with(".tfvars.json") => {
            let (file, is_whole) = generate.parse(reading.loader);
            let file = file.filter(|_| is_whole && generate.is_disabled.is_some());
            unit.generated_values.insert(name.clone(), file);
            return;
        }
        Some(name) if !is_terraform_file(name) => return,
        Some(_) if generate.is_disabled.is_none() => false,
        Some(name) => {
            let (file, is_whole) = generate.parse(reading.loader);
            let mut added = unit.generated.iter();
            if !generate.yields {
                unit.yielding.remove(name);
            } else if added.any(|other| file_name(&other.path) == name) {
                return;
            } else {
                unit.yielding.insert(name.clone());
            }
            reading.budget.spend(unit.generated.len());
            unit.generated.extend(file);
            is_whole
        }
    };
    if !is_whole {
        unit.generates_unsure = true;
        unit.may_add_outputs |= generate.may_declare_outputs();
    }
}

fn stated_backend(state: &Val) -> Option<(String, Val)> {
    let backend = state.get("backend")?;
    Some((plain_text(&backend)?.to_owned(), state.get("config")?))
}

fn generated_backend(reading: &Reading, unit: &Unit) -> Option<(String, Val)> {
    let blocks = unit.generated.iter().flat_map(|file| &file.blocks);
    let backend = blocks
        .filter(|block| &*block.kind == "terraform")
        .find_map(|block| block.body.blocks_of("backend").next())?;
    let settings = backend.body.arguments.iter().map(|argument| {
        let value = constant(&argument.value, &reading.budget);
        (&*argument.name, value.unwrap_or_else(|_| Val::unsure()))
    });
    Some((backend.labels.first()?.to_string(), Val::object(settings)))
}

/// Replaces each path as it is spelled by its path in the tree, or by the name of a generated file.
fn locate_var_files(reading: &Reading, unit: &mut Unit) {
    let mut located = Vec::new();
    for extra in std::mem::take(&mut unit.extras) {
        let Extra::File {
            path,
            is_optional,
            at,
        } = extra
        else {
            located.push(extra);
            continue;
        };
        let name = join("", &path);
        if unit.generated_values.contains_key(&name) {
            located.push(Extra::Generated(name));
            continue;
        }
        match find_var_file(reading, unit, &path, is_optional) {
            Ok(path) => {
                unit.var_files.push(path.clone());
                located.push(Extra::File {
                    path,
                    is_optional,
                    at,
                });
            }
            Err(Presence::Absent) if is_optional => {}
            Err(presence) => {
                located.push(Extra::Unsure);
                let path = reading.locate(&unit.folder, &path);
                if let (Presence::Absent, Some(path)) = (presence, path) {
                    unit.faults.push(Fault {
                        at,
                        holder: "extra_arguments".to_owned(),
                        failure: absent(&path).titled("Failed to read variables file"),
                        uses: Vec::new(),
                    });
                }
            }
        }
    }
    unit.extras = located;
}

/// A relative path starts where Terraform runs, which is a copy of the unit over its source.
fn find_var_file(
    reading: &Reading,
    unit: &Unit,
    spelled: &str,
    is_optional: bool,
) -> Result<String, Presence> {
    let look_in = |folder: &str| {
        let path = reading.locate(folder, spelled).ok_or(Presence::Unsure)?;
        match reading.presence(&path) {
            Presence::File => Ok(path),
            other => Err(other),
        }
    };
    if spelled.starts_with('/') {
        return look_in(&unit.folder);
    }
    // Terragrunt looks for an optional file from wherever it was started.
    let found = look_in(&unit.folder);
    match (&unit.source, found) {
        (_, Ok(_)) if is_optional => Err(Presence::Unsure),
        (Source::Local(folder), Err(Presence::Absent)) => look_in(folder),
        (_, Err(Presence::Absent)) if !is_optional => Err(Presence::Unsure),
        (_, found) => found,
    }
}
