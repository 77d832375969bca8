//! Holds an object against the constraints of its type.

use std::cell::LazyCell;

use super::conditions::{Failure, Trial};
use super::reader::{Reader, Scope};
use super::screening::{is_about_other, may_breach, tests_in};
use super::single;
use super::sites::{Site, is_left_out};
use super::texts::text_of;
use crate::catalog::orders;
use crate::catalog::values::{self, Condition, Constraint, Other, Test};
use crate::plan::Object;
use crate::terraform::program::providers;
use crate::terraform::rehearsal::Answer;
use crate::terraform::values::Val;
use crate::terraform::version::{newest_pinned_meets, parse_constraint};

/// A value that fails a constraint which holds for it.
pub struct Breach<'a> {
    pub constraint: &'a Constraint,
    /// That which the constraint is about. An arrow may have led from it to another.
    pub object: &'a Object,
    pub must: &'a Condition,
    pub test: &'a Test,
    /// Its value is the element or the key at fault.
    pub site: Site<'a>,
    pub against: Option<Site<'a>>,
    /// What makes each test of `when` hold.
    pub grounds: Vec<(&'a Test, Site<'a>)>,
}

impl Breach<'_> {
    /// It is equal for two breaches of one kind of test.
    pub fn kind(&self) -> String {
        format!("{:?}", std::mem::discriminant(self.test))
    }
}

/// Those for the block of an object, the written ones first.
pub fn constraints_of<'a>(reader: &Reader<'a>, object: &Object) -> Vec<&'a Constraint> {
    let (own, program) = (reader.inventory.constraints, reader.inventory.scene.program);
    reader.budget().spend(own.len());
    let Some(mode) = reader.mode_of(object) else {
        let all = own.iter().chain(values::of_modules());
        return all.filter(|it| is_about_module(it, object)).collect();
    };
    let pins = LazyCell::new(|| providers::pins_of(program, object.node));
    let holds_for_release = |constraint: &&Constraint| {
        (constraint.versions.as_ref())
            .is_none_or(|orders::Constraint(text)| newest_pinned_meets(&pins, text))
    };
    // Most rows are about arguments that the block does not have.
    let arguments = object.arguments.as_attributes();
    let is_in_use = |row: &&Constraint| {
        let first = row.conditions().next().map(|it| &it.paths[0].steps[0]);
        first.is_some_and(|name| arguments.is_some_and(|all| all.contains_key(name)))
    };
    let own = (own.iter()).filter(|it| it.types.iter().any(|of| of.matches(mode, &object.kind)));
    let written = own.chain(values::curated(mode, &object.kind));
    let rows = values::published(mode, &object.kind).iter();
    (written
        .filter(holds_for_release)
        .chain(rows.filter(is_in_use)))
    .collect()
}

fn is_about_module(constraint: &Constraint, call: &Object) -> bool {
    let holds_for_release = |orders::Constraint(text): &orders::Constraint| {
        let version = call.arguments.get("version");
        let pins = version.as_ref().map_or(Some(""), |it| it.as_str());
        (pins.and_then(parse_constraint)).is_some_and(|pins| newest_pinned_meets(&pins, text))
    };
    constraint.is_about_module(&call.kind)
        && constraint.versions.as_ref().is_none_or(holds_for_release)
}

pub fn of<'a>(
    reader: &Reader<'a>,
    object: &'a Object,
    constraint: &'a Constraint,
) -> Vec<Breach<'a>> {
    if !may_breach(reader, object, constraint) {
        return Vec::new();
    }
    let within = |other| {
        let scope = Scope {
            other,
            ..Scope::of(object)
        };
        in_scope(reader, scope, constraint)
    };
    match &constraint.other {
        None => within(None),
        Some(other) if other.is_absent => {
            let mut found = within(None);
            if !found.is_empty() && !is_absent(reader, object, constraint, other) {
                found.clear();
            }
            found
        }
        Some(other) => {
            let partners = reader.partners(object, other).into_iter();
            partners.flat_map(|it| within(Some(it))).collect()
        }
    }
}

fn in_scope<'a>(
    reader: &Reader<'a>,
    scope: Scope<'_, 'a>,
    constraint: &'a Constraint,
) -> Vec<Breach<'a>> {
    let mut breaches = Vec::new();
    for (must, test) in tests_in(&constraint.must) {
        let trial = Trial {
            reader,
            scope,
            condition: must,
            test,
        };
        for Failure { site, against } in trial.failures() {
            // The unsure test may be what keeps the two arguments from meeting.
            if (site.is_in_doubt && !constraint.is_unconditional())
                || (constraint.is_published() && is_not_sent_so(trial, &site))
            {
                continue;
            }
            let scope = Scope {
                anchor: Some(&site),
                ..scope
            };
            if let Some(grounds) = grounds(reader, scope, constraint) {
                breaches.push(Breach {
                    constraint,
                    object: scope.object,
                    must,
                    test,
                    site,
                    against,
                    grounds,
                });
            }
        }
    }
    breaches
}

/// Providers leave a zero and an empty collection out of a request, whatever the API's least is.
/// Many also take the last line break off a heredoc or a file.
fn is_not_sent_so(trial: Trial, site: &Site) -> bool {
    let passes = |text: &str| {
        single::passes(
            trial.reader,
            trial.condition,
            trial.test,
            &Val::string(text),
        ) != Answer::No
    };
    match trial.test {
        Test::Range(..) => site.value.as_text().as_deref() == Some("0"),
        Test::Count(_) => is_left_out(&site.value),
        Test::Characters(_) | Test::Pattern(_) => {
            text_of(&site.value).strip_suffix('\n').is_some_and(passes)
        }
        _ => false,
    }
}

/// `None` unless each `when` surely holds. Those about an absent block are not asked.
fn grounds<'a>(
    reader: &Reader<'a>,
    scope: Scope<'_, 'a>,
    constraint: &'a Constraint,
) -> Option<Vec<(&'a Test, Site<'a>)>> {
    let asked = tests_in(&constraint.when);
    let asked = asked.filter(|(it, _)| scope.other.is_some() || !is_about_other(it));
    let ground = |(condition, test)| {
        let trial = Trial {
            reader,
            scope,
            condition,
            test,
        };
        match trial.holds() {
            (Answer::Yes, Some(site)) => Some((test, site)),
            _ => None,
        }
    };
    asked.map(ground).collect()
}

/// Whether surely no block is tied to the object that meets the conditions on the second block.
fn is_absent<'a>(
    reader: &Reader<'a>,
    object: &'a Object,
    constraint: &'a Constraint,
    other: &'a Other,
) -> bool {
    let is_ruled_out = |partner: &'a Object| {
        let scope = Scope {
            other: Some(partner),
            ..Scope::of(object)
        };
        let mut asked = tests_in(&constraint.when).filter(|(it, _)| is_about_other(it));
        asked.any(|(condition, test)| {
            let trial = Trial {
                reader,
                scope,
                condition,
                test,
            };
            trial.holds().0 == Answer::No
        })
    };
    !reader.may_have_unseen_partner(object, other)
        && (reader.possible_partners(object, other).into_iter()).all(is_ruled_out)
}
