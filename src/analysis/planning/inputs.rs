//! What the root's variables are on each side. A value that we cannot see is taken to stay as it
//! is, unless what it may come from changes.

use super::deployments::Given;
use crate::analysis::rehearsing::input_from;
use crate::environments::Inputs;
use crate::terraform::budget::Budget;
use crate::terraform::interpreter::{constant, optional_defaults};
use crate::terraform::module::{Declaration, Module};
use crate::terraform::rehearsal::Input;
use crate::terraform::values::Digest;

/// The root module on the other side of the change.
#[derive(Clone, Copy)]
pub enum OtherSide<'a> {
    Base(Option<&'a Module>),
    Head(&'a Module),
}

pub fn input(
    given: Given,
    inputs: &Inputs,
    other_side: OtherSide,
    variable: &Declaration,
) -> Input {
    let has_default = |variable: &Declaration| variable.body().value("default").is_some();
    let (is_in_head, other) = match other_side {
        OtherSide::Base(module) => (module.is_some(), module),
        OtherSide::Head(module) => (false, Some(module)),
    };
    let other = other.and_then(|module| module.declaration(&variable.address));
    let name = variable.name();
    let is_named = inputs.given.contains_key(name) || inputs.from_outside.names.contains(name);
    // Everybody sets a variable that was required, also once it has a default.
    let gains_default = other.is_some_and(|other| {
        let (old, new) = if is_in_head {
            (other, variable)
        } else {
            (variable, other)
        };
        !has_default(old) && has_default(new)
    });
    match given {
        // Nobody can have been setting a new variable.
        _ if is_in_head && other.is_none() && has_default(variable) && !is_named => Input::Least,
        Given::ByEnvironment => input_from(inputs, variable),
        Given::Defaults if !gains_default => Input::Least,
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
