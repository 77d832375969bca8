//! What reaches Terraform's variables: `inputs`, and over them files and flags.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::generate::is_generated;
use super::reading::as_json;
use super::unit::{Extra, FileSpan, Unit};
use crate::environments::inputs::{Given, Inputs, Outside};
use crate::environments::value_files::is_automatic;
use crate::terraform::budget::Budget;
use crate::terraform::interpreter::constant;
use crate::terraform::loader::{Loader, Origin, Unreadable};
use crate::terraform::module::{Declaration, Module, Type};
use crate::terraform::syntax::{SourceFile, parse_expression};
use crate::terraform::tree::{FileTree, file_name, files_under, folder_of, join};
use crate::terraform::values::{Data, Ty, Val, convert};

/// A file of values that Terraform loads by itself. `None` if we cannot see what it holds.
type ValueFile = Result<Option<Arc<SourceFile>>, Unreadable>;

pub struct Sources<'a> {
    loader: &'a Loader<'a>,
    unit: &'a Unit,
    module: Option<&'a (Arc<Module>, Origin)>,
    budget: Budget,
    inputs: Inputs,
}

impl<'a> Sources<'a> {
    pub fn new(
        loader: &'a Loader<'a>,
        unit: &'a Unit,
        module: Option<&'a (Arc<Module>, Origin)>,
    ) -> Self {
        Self {
            loader,
            unit,
            module,
            budget: Budget::until(loader.deadline),
            inputs: Inputs {
                read: unit.read.clone(),
                unreadable: unit.unreadable.clone(),
                ..Inputs::default()
            },
        }
    }

    /// Goes through the sources in Terraform's order, in which the last one wins.
    pub fn inputs(mut self) -> Inputs {
        let unit = self.unit;
        // A hook may write a file of values.
        self.inputs.from_outside.anything = unit.inputs.is_open || unit.runs_commands;
        for (name, (value, at)) in &unit.inputs.known {
            if value.is_null() {
                // Terragrunt now leaves it out, and used to pass the word `null`.
                self.inputs.from_outside.names.insert(name.clone());
            } else {
                self.give_as_text(name, value, at);
            }
        }
        for extra in &unit.extras {
            if let Extra::Environment { name, text, at } = extra {
                self.give_as_text(name, text, at);
            }
        }
        for file in self.automatic_files() {
            self.give_file(file);
        }
        for extra in &unit.extras {
            match extra {
                Extra::Environment { .. } => {}
                Extra::Variable { name, text, at } => self.give_as_text(name, text, at),
                Extra::File { path, .. } => self.give_file(self.loader.file_at(path).map(Some)),
                Extra::Generated(name) => self.give_file(Ok(unit.generated_values[name].clone())),
                Extra::Unsure => self.give_file(Ok(None)),
            }
        }
        self.inputs
    }

    fn give_as_text(&mut self, name: &str, value: &Val, at: &FileSpan) {
        let value = value.declassified();
        let variable = self.module.and_then(|(module, _)| {
            Some(&module.declarations[module.find(&format!("var.{name}"))? as usize])
        });
        let value = match variable {
            Some(variable) => as_received(&value, variable, &self.budget).named(value.digest()),
            None => value,
        };
        let at = Some(at.clone());
        self.inputs
            .given
            .insert(name.to_owned(), Given { value, at });
    }

    fn give_file(&mut self, file: ValueFile) {
        match file {
            Err(unreadable) => self.inputs.override_by_unreadable(unreadable),
            Ok(None) => self.inputs.override_by(&Outside {
                anything: true,
                ..Outside::default()
            }),
            Ok(Some(file)) => {
                let is_real = !is_generated(&file);
                if is_real {
                    self.inputs.read.insert(file.path.clone());
                }
                for argument in &file.arguments {
                    let value = constant(&argument.value, &self.budget);
                    let given = Given {
                        value: value.unwrap_or_else(|_| Val::unsure()),
                        at: is_real.then(|| (file.clone(), argument.span)),
                    };
                    self.inputs.given.insert(argument.name.to_string(), given);
                }
            }
        }
    }

    /// A generated file replaces the unit's of that name, and the unit's replaces the source's.
    fn automatic_files(&self) -> Vec<ValueFile> {
        let mut by_name = BTreeMap::<String, ValueFile>::new();
        let mut folders = Vec::new();
        match self.module {
            Some((module, Origin::Remote(remote))) => {
                let names = automatic_names(&*remote.tree, &module.folder);
                by_name.extend(names.into_iter().map(|name| (name, Ok(None))));
            }
            Some((module, _)) => folders.push(&module.folder),
            None => {}
        }
        folders.push(&self.unit.folder);
        for folder in folders {
            for name in automatic_names(self.loader.tree, folder) {
                let file = self.loader.file_at(&join(folder, &name));
                by_name.insert(name, file.map(Some));
            }
        }
        let generated = self.unit.generated_values.iter();
        let generated = generated.filter(|(name, _)| is_automatic(name));
        by_name.extend(generated.map(|(name, file)| (name.clone(), Ok(file.clone()))));
        let mut files: Vec<_> = by_name.into_iter().collect();
        files.sort_by_key(|(name, _)| name.contains(".auto.tfvars"));
        files.into_iter().map(|(_, file)| file).collect()
    }
}

fn automatic_names(tree: &dyn FileTree, folder: &str) -> Vec<String> {
    let files = tree.files();
    (files_under(&files, folder).iter())
        .map(|file| &file.path)
        .filter(|path| folder_of(path) == folder && is_automatic(file_name(path)))
        .map(|path| file_name(path).to_owned())
        .collect()
}

/// An input travels as text: a string as it is, and anything else as JSON. Terraform takes that
/// text literally for a variable of a simple type or of none, and else parses it.
fn as_received(value: &Val, variable: &Declaration, budget: &Budget) -> Val {
    let unsure = || Val::unsure().marked(value.deep_marks().hiding());
    match (variable.declared_type(), &value.data) {
        (Some(Type::Unclear), _) | (_, Data::Unsure(_) | Data::Open(_)) => unsure(),
        (Some(Type::Number), Data::Number(_)) | (Some(Type::Bool), Data::Bool(_)) => value.clone(),
        (None | Some(Type::String | Type::Number | Type::Bool), _) => {
            convert(value, &Ty::String).unwrap_or_else(|_| as_json(value, budget))
        }
        (Some(declared), Data::String(text)) => {
            budget.spend(text.len());
            let parsed = parse_expression(text.trim()).map(|expr| constant(&expr, budget));
            match (parsed, declared) {
                (Some(Ok(parsed)), _) => parsed.marked(value.marks),
                (_, Type::Any) => unsure(),
                // It fits no collection, so it is reported as the string that it is.
                _ if text.trim_start().starts_with(['[', '{']) => unsure(),
                _ => value.clone(),
            }
        }
        _ => without_types(value, budget),
    }
}

/// JSON knows only tuples and objects.
fn without_types(value: &Val, budget: &Budget) -> Val {
    budget.spend(1);
    let within = |part: &Val| without_types(part, budget);
    let plain = if let Some(elements) = value.as_elements() {
        Val::tuple(elements.iter().map(within))
    } else if let Some(attributes) = value.as_attributes() {
        let attributes = attributes.iter();
        Val::object(attributes.map(|(name, part)| (name.clone(), within(part))))
    } else if value.is_null() {
        Val::null()
    } else if value.is_unsure() {
        Val::unsure().named(value.digest())
    } else {
        return value.clone();
    };
    plain.marked(value.marks)
}
