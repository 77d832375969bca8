//! The pieces of English that several rules' findings are made of.

use super::context::Context;
use crate::finding::Link;
use crate::terraform::evaluation::inputs;
use crate::terraform::evaluation::show::Show;
use crate::terraform::program::module_order::Obstacle;
use crate::terraform::program::{ModuleInstance, Node};
use crate::terraform::syntax::Operator;
use crate::terraform::terms::{Assumption, Condition, Predicate, Term};

pub const MAX_ASSUMPTIONS_SHOWN: usize = 3;
/// A longer condition is left out of a message.
const MAX_CONDITION_BYTES: usize = 90;

/// "`a`", "`a` and `b`", "`a`, `b` and `c`", or "`a`, `b` and 3 more".
pub fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quoted = names.into_iter().map(|name| format!("`{}`", name.as_ref()));
    enumerated(&Vec::from_iter(quoted))
}

/// The same for phrases that have their quotes already.
pub fn enumerated(names: &[String]) -> String {
    match names {
        [first, second, rest @ ..] if rest.len() > 1 => {
            format!("{first}, {second} and {} more", rest.len())
        }
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}

/// Joins sentences, leaving out the empty ones.
pub fn paragraph(sentences: impl IntoIterator<Item = String>) -> String {
    let sentences: Vec<String> = sentences
        .into_iter()
        .filter(|sentence| !sentence.is_empty())
        .collect();
    sentences.join(" ")
}

/// " when `var.enabled = false`", or nothing if there is nothing to assume.
pub fn when_clause(cx: &Context, about: &[Node], assumptions: &[Assumption]) -> String {
    if assumptions.is_empty() {
        String::new()
    } else {
        format!(" when {}", describe(cx, about, assumptions))
    }
}

/// Such as "`var.x = true`", if a fault in `owner` is there only once an input or two leave their
/// defaults.
pub fn inputs_that_it_takes(
    cx: &Context,
    owner: ModuleInstance,
    fault: Condition,
    about: &[Node],
) -> Option<String> {
    // A witness speaks of the root's inputs, which mean nothing to the reader of a module under it.
    if owner != ModuleInstance::ROOT {
        return None;
    }
    let changes = Vec::from_iter(inputs::witness(cx.eval, fault, &[])?.changes().copied());
    let text = describe(cx, about, &changes);
    // A call, a hidden value or a text that was cut short would only puzzle the reader.
    let is_plain =
        !text.is_empty() && text.len() <= MAX_CONDITION_BYTES && !text.contains(['(', '…']);
    is_plain.then_some(text)
}

/// Such as "`var.enabled = false` and `var.names` is empty". A value may go by the name of a
/// local that the blocks in `about` use.
pub fn describe(cx: &Context, about: &[Node], assumptions: &[Assumption]) -> String {
    let mut told: Vec<&Assumption> = assumptions.iter().collect();
    // Where they are many, those that the defaults give anyway go unsaid.
    if told.len() > MAX_ASSUMPTIONS_SHOWN && !assumptions.iter().all(Assumption::is_default) {
        told.retain(|assumption| !assumption.is_default());
    }
    let show = Show::new(cx.eval, about);
    let mut parts: Vec<String> = told
        .iter()
        .take(MAX_ASSUMPTIONS_SHOWN)
        .map(|assumption| describe_one(cx, &show, assumption))
        .collect();
    if told.len() > MAX_ASSUMPTIONS_SHOWN {
        parts.push(format!(
            "{} more tests fall that way",
            told.len() - MAX_ASSUMPTIONS_SHOWN
        ));
    }
    parts.join(" and ")
}

/// One text for each assumption, sorted. They are spelled alike for all blocks of a module, and
/// hide nothing, so they are for comparing and never for a message.
pub fn keys_of<'a>(cx: &Context, assumptions: impl Iterator<Item = &'a Assumption>) -> Vec<String> {
    let show = Show::with_secrets(cx.eval, &[]);
    let mut keys = Vec::from_iter(assumptions.map(|it| describe_one(cx, &show, it)));
    keys.sort();
    keys
}

fn describe_one(cx: &Context, show: &Show, assumption: &Assumption) -> String {
    let Assumption { atom, holds, .. } = *assumption;
    let pick = |if_so: &'static str, if_not: &'static str| if holds { if_so } else { if_not };
    match *cx.terms.term(atom) {
        Term::Binary(Operator::Eq, a, b) => {
            let [a, b] = show.in_steady_order(a, b).map(|side| show.value(side));
            format!("`{a} {} {b}`", pick("=", "!="))
        }
        Term::Test(Predicate::NonEmpty, tested) => {
            format!("`{}` is {}", show.value(tested), pick("not empty", "empty"))
        }
        Term::Test(Predicate::Positive, tested) => {
            format!("`{} {} 0`", show.value(tested), pick(">", "="))
        }
        Term::Test(Predicate::Works, tested) => {
            format!("`{}` is {}", show.value(tested), pick("set", "not set"))
        }
        Term::Input(_) | Term::Index(..) => format!("`{} = {holds}`", show.value(atom)),
        _ => format!("`{}` is {holds}", show.value(atom)),
    }
}

/// A step of a chain. The label reads between the two names.
pub fn link(from: impl Into<String>, label: impl Into<String>, to: impl Into<String>) -> Link {
    Link {
        from: from.into(),
        to: to.into(),
        label: label.into(),
        missing: false,
    }
}

/// The step of a chain for an order that the configuration needs and lacks.
pub fn missing_order(dependent: impl Into<String>, prerequisite: impl Into<String>) -> Link {
    Link {
        missing: true,
        ..link(dependent, "must wait for", prerequisite)
    }
}

/// A sentence on why a module call cannot simply wait, which may be empty, and the link of a cycle.
pub fn explain_obstacle(cx: &Context, call: Node, obstacle: &Obstacle) -> (String, Option<Link>) {
    let owner = cx.program.module_instance(call);
    // A caller writes an output as `module.a.name`.
    let name = |node| {
        cx.program
            .address_from(owner, node)
            .replace(".output.", ".")
    };
    let start = format!("`{}` cannot simply wait", name(call));
    match *obstacle {
        Obstacle::Cycle { awaited, reads } => {
            let (awaited, part) = (name(awaited), name(reads));
            let sentence =
                format!("{start}: `{part}` feeds `{awaited}`, so that would be a cycle.");
            (sentence, Some(link(awaited, "reads", part)))
        }
        Obstacle::DefersRead(data_source) => (
            format!(
                "{start}: that would put off reading `{}` until apply.",
                name(data_source)
            ),
            None,
        ),
        Obstacle::RefusedOrUnsure => (String::new(), None),
    }
}
