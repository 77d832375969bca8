//! Follows the result of a deferred read, which a plan does not know, to all that may use it.
//!
//! It goes by references and not by values, so what is unsure counts as harm. In that it is the
//! opposite of the rule `deferred-data-source`.

use rustc_hash::FxHashSet;

use crate::catalog::changes::{self, Effect, InUpdate, Setting};
use crate::rules::Context;
use crate::terraform::Mode;
use crate::terraform::module::{Kind, Reference, Role};
use crate::terraform::program::Node;
use crate::terraform::program::site::top_level_name;
use crate::terraform::program::usage::{self, Usage};
use crate::terraform::syntax::Step;

/// What a plan does not know of a declaration.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Unknown {
    Whole,
    /// All of a data source but the arguments that it is given.
    Result,
    /// A top-level argument of a resource, which is therefore updated.
    Argument(String),
}

/// What comes of one use of an unknown value.
enum Outcome {
    Harmless,
    Spreads(Node, Unknown),
    Harms,
}

/// Whether it may replace an object, or fail a plan.
pub fn may_harm(cx: &Context, data_sources: &[Node]) -> bool {
    let mut pending = Vec::from_iter(data_sources.iter().map(|it| (*it, Unknown::Result)));
    let mut seen = FxHashSet::default();
    while let Some((source, unknown)) = pending.pop() {
        if !seen.insert((source, unknown.clone())) {
            continue;
        }
        for outcome in outcomes(cx, source, &unknown) {
            match outcome {
                Outcome::Harmless => {}
                Outcome::Spreads(next, unknown) => pending.push((next, unknown)),
                Outcome::Harms => return true,
            }
        }
    }
    false
}

fn outcomes(cx: &Context, source: Node, unknown: &Unknown) -> Vec<Outcome> {
    let program = cx.program;
    let (mut outcomes, mut users) = (Vec::new(), Vec::new());
    for dependent in cx.graph.dependents(source) {
        // What a call is given reaches its variable or, if it is opaque, its completion.
        users.push(program.declaring_node(dependent));
        if cx.declaration(dependent).kind == Kind::Variable {
            users.extend(program.call_around(dependent));
        }
    }
    // A reference to a whole module may read any of its outputs.
    if cx.declaration(source).kind == Kind::Output
        && let Some(call) = program.call_around(source)
    {
        outcomes.push(Outcome::Spreads(program.completion(call), Unknown::Whole));
    }
    users.sort();
    users.dedup();
    for user in users {
        let references = cx.declaration(user).references.iter();
        let to_source = Vec::from_iter(references.filter(|it| program.awaited(user, it) == source));
        if to_source.is_empty() {
            continue;
        }
        usage::walk(program, user, |usage| {
            let here = to_source.iter().find(|it| it.span == usage.visit.expr.span);
            outcomes.extend(here.map(|it| of_use(cx, usage, it, source, unknown)));
        });
    }
    outcomes
}

fn of_use(
    cx: &Context,
    usage: &Usage,
    reference: &Reference,
    source: Node,
    unknown: &Unknown,
) -> Outcome {
    let (user, path) = (usage.node, usage.visit.argument_path());
    let declaration = cx.declaration(user);
    // The update that an unknown argument brings about has effects of its own.
    if matches!(unknown, Unknown::Argument(_)) {
        if path == "lifecycle.replace_triggered_by" {
            return Outcome::Harms;
        }
        if declaration.is_data_source() && reference.role != Role::Repetition {
            return Outcome::Spreads(user, Unknown::Result);
        }
    }
    let steps = usage.steps_after(source).unwrap_or_default();
    let is_only_for_apply = matches!(
        top_level_name(&path),
        "lifecycle" | "provisioner" | "connection"
    );
    if reference.role == Role::DependsOn || is_only_for_apply || !covers(cx, source, unknown, steps)
    {
        return Outcome::Harmless;
    }
    match declaration.kind {
        _ if reference.role == Role::Repetition => Outcome::Harms,
        Kind::Local | Kind::Output => Outcome::Spreads(user, Unknown::Whole),
        Kind::Variable | Kind::Check => Outcome::Harmless,
        Kind::Provider | Kind::Import => Outcome::Harms,
        Kind::ModuleCall => match cx.program.variable_of(user, &path) {
            Some(variable) => Outcome::Spreads(variable, Unknown::Whole),
            None => Outcome::Harms,
        },
        Kind::Resource(Mode::Data | Mode::Ephemeral) => Outcome::Spreads(user, Unknown::Whole),
        Kind::Resource(Mode::Managed) => {
            let (old, new) = (Setting::Other, Setting::Unknown);
            match changes::effect_beside(declaration.type_name(), &path, old, new, &|_| None) {
                Effect::Updates => {
                    Outcome::Spreads(user, Unknown::Argument(top_level_name(&path).into()))
                }
                Effect::Replaces | Effect::Unsure => Outcome::Harms,
            }
        }
    }
}

/// Whether the steps after a reference may lead to what is unknown.
fn covers(cx: &Context, source: Node, unknown: &Unknown, steps: &[Step]) -> bool {
    let declaration = cx.declaration(source);
    let Some(name) = steps.iter().find_map(Step::attribute) else {
        return true;
    };
    let is_given = declaration.body().argument(name).is_some();
    match unknown {
        Unknown::Whole => true,
        Unknown::Result => !is_given,
        Unknown::Argument(argument) => {
            name == argument
                || (!is_given
                    && changes::in_update(declaration.type_name(), name) != InUpdate::Stays)
        }
    }
}
