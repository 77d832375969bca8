//! A quick look at an object's arguments, which spares most constraints any further one.
//!
//! It must let through whatever `Trial::failures` could find, so the two change together.

use super::reader::Reader;
use super::single;
use super::sites::{block_in_doubt, is_left_out};
use crate::catalog::orders::{PROVIDER_PATH, Path};
use crate::catalog::values::{Condition, Constraint, OTHER, Test};
use crate::plan::Object;
use crate::terraform::rehearsal::Answer;
use crate::terraform::values::{ByKey, Form, Val};

/// False only if the object surely has no breach of the constraint.
pub fn may_breach(reader: &Reader, object: &Object, constraint: &Constraint) -> bool {
    let Some(arguments) = object.arguments.as_attributes() else {
        return true;
    };
    let lacks_its_value = |(condition, test): (&Condition, &Test)| {
        matches!(test, Test::Set | Test::Given)
            && reads_nothing(arguments, condition)
            && !is_about_other(condition)
    };
    let may_fail = |(condition, test): (&Condition, &Test)| match test {
        Test::Set | Test::Given | Test::Has(_) | Test::Count(_) => true,
        _ if reads_nothing(arguments, condition) => false,
        Test::Unset | Test::Unique | Test::Compared(..) | Test::New => true,
        Test::Grammar(grammar) if grammar.takes_map() => true,
        _ if condition.keys || condition.default.is_some() => true,
        _ => {
            let fails = |leaf: &Val| single::passes(reader, condition, test, leaf) == Answer::No;
            let may_lead_to_one = |path: &Path| {
                !is_own(path)
                    || !path.hops.is_empty()
                    || may_hold(&object.arguments, &path.steps, &fails)
            };
            condition.paths.iter().any(may_lead_to_one)
        }
    };
    !tests_in(&constraint.when).any(lacks_its_value) && tests_in(&constraint.must).any(may_fail)
}

pub fn tests_in(conditions: &[Condition]) -> impl Iterator<Item = (&Condition, &Test)> {
    (conditions.iter()).flat_map(|it| it.tests.iter().map(move |test| (it, test)))
}

pub fn is_about_other(condition: &Condition) -> bool {
    condition.all_paths().any(|path| path.steps[0] == OTHER)
}

fn is_own(path: &Path) -> bool {
    path.steps[0] != OTHER && path.steps[0] != PROVIDER_PATH
}

/// Whether all that a condition reads is left out, as most arguments in a module are.
fn reads_nothing(arguments: &ByKey, condition: &Condition) -> bool {
    let is_empty = |it: &Val| it.is_null() || it.as_elements() == Some(&[]);
    let leads_nowhere =
        |path: &Path| is_own(path) && arguments.get(&path.steps[0]).is_none_or(is_empty);
    condition.default.is_none() && condition.paths.iter().all(leads_nowhere)
}

/// Whether `steps` may lead to a value that fails. It does not look into documents and conditionals.
fn may_hold(value: &Val, steps: &[String], fails: &dyn Fn(&Val) -> bool) -> bool {
    if is_left_out(value) {
        return false;
    }
    if let Some(elements) = value.as_elements() {
        return elements.iter().any(|it| may_hold(it, steps, fails));
    }
    match (steps.split_first(), value.as_attributes()) {
        (None, Some(entries)) => entries.values().any(|it| may_hold(it, steps, fails)),
        (None, None) => matches!(value.form(), Form::Choice(_)) || fails(value),
        (Some((name, rest)), Some(entries)) => entries
            .get(name)
            .is_some_and(|it| may_hold(it, rest, fails)),
        (Some(_), None) => match block_in_doubt(value) {
            Some(each) => may_hold(&each, steps, fails),
            None => {
                !value.is_unsure() || matches!(value.form(), Form::Text(_) | Form::Encoding(..))
            }
        },
    }
}
