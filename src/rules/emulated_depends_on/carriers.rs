//! Recognises the variables that exist only to carry an order, and the gates behind them.

use rustc_hash::FxHashSet;

use super::coverage::{Emulation, speaks_of_order};
use crate::catalog::traits::Trait;
use crate::rules::Context;
use crate::terraform::module::{Kind, Reference, Role};
use crate::terraform::program::Node;
use crate::terraform::program::module_order::{only_waits_for, users};
use crate::terraform::syntax::Argument;

/// An argument of a module call such as `module_depends_on = [aws_db_instance.main.id]`.
pub struct Carrier<'a> {
    pub emulation: Emulation,
    pub argument: &'a Argument,
    /// What the argument's references wait for directly.
    pub referred_to: Vec<Node>,
    /// The same, as entries of a real `depends_on`.
    pub entries: Vec<String>,
}

impl<'a> Carrier<'a> {
    pub fn of(cx: &Context, call: Node, argument: &'a Argument) -> Option<Self> {
        let program = cx.program;
        let mut references: Vec<&Reference> = cx.declaration(call).references.iter().collect();
        references.retain(|reference| argument.span.contains(reference.span));
        // An order that is only handed on from a variable is reported where it starts.
        let starts_here = references.iter().any(|reference| {
            matches!(reference.role, Role::Argument(_))
                && cx.declaration(program.awaited(call, reference)).kind != Kind::Variable
        });
        if !starts_here {
            return None;
        }

        let variable = program.variable_of(call, &argument.name)?;
        let gates = gates_behind(cx, variable)?;
        // The search stops at the call, since what that waits for does not come through the
        // variable.
        let mut awaited = cx.graph.nearest_prerequisites(variable, |node| {
            node == call || program.is_opaque_completion(node) || cx.declaration(node).is_managed()
        });
        awaited.retain(|node| *node != call);
        if awaited.is_empty() {
            return None;
        }

        let referred_to = references
            .iter()
            .map(|reference| program.awaited(call, reference))
            .collect();
        let mut entries: Vec<String> = references
            .iter()
            .map(|reference| as_entry(cx, call, reference))
            .collect();
        let mut seen = FxHashSet::default();
        entries.retain(|entry| seen.insert(entry.clone()));
        let emulation = Emulation {
            call,
            variable,
            is_carrier: true,
            awaited,
            gates,
        };
        Some(Self {
            emulation,
            argument,
            referred_to,
            entries,
        })
    }
}

/// An entry of `depends_on` takes no attribute, but it does take a module's output.
fn as_entry(cx: &Context, holder: Node, reference: &Reference) -> String {
    let target = &cx.declaration(cx.program.target(holder, reference)).address;
    match &reference.output {
        Some(output) if !reference.has_literal_key => format!("{target}.{output}"),
        _ => target.to_string(),
    }
}

/// The gates behind a variable whose value reaches nothing but `depends_on` and gates. It gives
/// `None` for a variable that is real data, or that shows no sign of being about order.
fn gates_behind(cx: &Context, variable: Node) -> Option<Vec<Node>> {
    let is_named_as_order = speaks_of_order(cx.declaration(variable).name());
    let (mut pending, mut seen) = (vec![variable], FxHashSet::default());
    let (mut gates, mut orders_something) = (Vec::new(), false);
    while let Some(holder) = pending.pop() {
        for user in users(cx.program, holder)
            .into_iter()
            .filter(|user| seen.insert(*user))
        {
            if cx.program.is_opaque_completion(user) {
                return None;
            } else if only_waits_for(cx.program, user, holder) {
                orders_something = true;
                if is_gate(cx, user, false) {
                    gates.push(user);
                }
            } else if matches!(cx.declaration(user).kind, Kind::Local | Kind::Variable) {
                pending.push(user);
            } else if is_gate(cx, user, is_named_as_order) {
                orders_something = true;
                gates.push(user);
            } else {
                return None;
            }
        }
    }
    (orders_something || is_named_as_order).then_some(gates)
}

/// The types of a gate also rerun provisioners and force replacements, so there must be a sign that
/// this one is about order: its own name, or that of the variable that feeds it.
fn is_gate(cx: &Context, node: Node, is_fed_by_named_order: bool) -> bool {
    let passes_inputs = cx.has_trait(node, Trait::PassesInputsThrough);
    if !passes_inputs && !cx.has_trait(node, Trait::OnlyWaits) {
        return false;
    }
    let declaration = cx.declaration(node);
    let is_named_as_order = speaks_of_order(declaration.name());
    let users = users(cx.program, node);
    let is_only_awaited = users
        .iter()
        .all(|user| only_waits_for(cx.program, *user, node));

    if !declaration.body().blocks.is_empty() {
        // The oldest recipe echoes the list in a provisioner.
        is_fed_by_named_order && is_named_as_order && is_only_awaited
    } else if is_fed_by_named_order || is_named_as_order {
        is_only_awaited || passes_inputs
    } else {
        is_only_awaited && !users.is_empty() && cx.has_trait(node, Trait::MostlyUsedToWait)
    }
}
