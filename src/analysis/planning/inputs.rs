//! What the root's variables are on each side. A value that we cannot see is taken to stay as it
//! is, unless what it may come from changes.

use std::cell::LazyCell;

use super::deployments::Given;
use crate::analysis::rehearsing::input_from;
use crate::environments::Inputs;
use crate::environments::terragrunt::Unit;
use crate::terraform::budget::Budget;
use crate::terraform::interpreter::{constant, optional_defaults};
use crate::terraform::loader::Loader;
use crate::terraform::module::{Declaration, Module};
use crate::terraform::rehearsal::Input;
use crate::terraform::values::Digest;

/// `in_base` is given for the head's variables.
pub fn input(
    given: Given,
    inputs: &Inputs,
    in_base: Option<&Module>,
    variable: &Declaration,
) -> Input {
    let has_default = |variable: &Declaration| variable.body().value("default").is_some();
    let old = in_base.map(|module| module.declaration(&variable.address));
    // Nobody can have been setting a new variable, and everybody sets one that was required.
    let is_new = old.is_some_and(|old| old.is_none());
    let was_required = old.flatten().is_some_and(|old| !has_default(old));
    let name = variable.name();
    let is_named = inputs.given.contains_key(name) || inputs.from_outside.names.contains(name);
    match given {
        _ if is_new && has_default(variable) && !is_named => Input::Least,
        Given::ByEnvironment => input_from(inputs, variable),
        Given::Defaults if has_default(variable) && !was_required => Input::Least,
        Given::Defaults | Given::Anything => Input::Unsure,
    }
}

/// Whoever does not set a variable gets its default, so a new default may be a new value.
pub fn source(variable: &Declaration, other_side: Option<&Module>, budget: &Budget) -> Digest {
    let default = |variable: &Declaration| {
        let value = constant(variable.body().value("default")?, budget);
        Some(value.map_or_else(|_| Digest::unique(), |value| value.digest()))
    };
    let other = other_side.and_then(|module| module.declaration(&variable.address));
    // A default that only the head has is one that nobody has relied on.
    let own = default(variable).filter(|_| other.is_none_or(|other| default(other).is_some()));
    let optional = variable
        .declared_type()
        .map(|it| optional_defaults(it, budget));
    Digest::of((variable.name(), own, optional.unwrap_or_default()))
}

/// Names each value that we are unsure of after the text that gives it, and all that this may read.
pub fn name_given(inputs: &mut Inputs, unit: Option<&Unit>, loader: &Loader) {
    let in_files = LazyCell::new(|| unit.map(|unit| content_of(unit, loader, false)));
    let everything = LazyCell::new(|| unit.map(|unit| content_of(unit, loader, true)));
    for (name, given) in inputs
        .given
        .iter_mut()
        .filter(|(_, it)| it.value.has_anonymous())
    {
        let source = match given.at.as_ref().map(|(file, span)| file.slice(*span)) {
            Some(text) => {
                let dependencies = unit.iter().flat_map(|unit| &unit.dependencies);
                let read = dependencies
                    .filter(|it| it.name.as_ref().is_some_and(|name| text.contains(name)));
                let read = Vec::from_iter(read.map(|dependency| &dependency.folder));
                let may_read_files = ["local.", "include.", "file", "read_"]
                    .iter()
                    .any(|it| text.contains(it));
                let files = may_read_files.then(|| *in_files);
                Digest::of((Vec::from_iter(text.split_whitespace()), read, files))
            }
            None => Digest::of((name, *everything)),
        };
        given.value = given.value.clone().named(source);
    }
}

/// The files that a unit reads. Of its own, only the locals and includes count, unless `is_whole`.
fn content_of(unit: &Unit, loader: &Loader, is_whole: bool) -> Digest {
    let own = unit.file();
    let of_own = match loader.file_at(&own) {
        Ok(file) if !is_whole => {
            let blocks = file
                .blocks
                .iter()
                .filter(|block| matches!(&*block.kind, "locals" | "include"));
            Digest::of(Vec::from_iter(blocks.map(|block| file.slice(block.span))))
        }
        _ => Digest::of(loader.tree.read(&own).ok()),
    };
    let others = unit.read.iter().filter(|path| **path != own);
    Digest::of((
        of_own,
        Vec::from_iter(others.map(|path| Digest::of(loader.tree.read(path).ok()))),
    ))
}
