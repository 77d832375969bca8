//! Puts a real `depends_on` in the place of the imitation, or else extends the imitation.

use super::carriers::Carrier;
use super::coverage::Emulation;
use super::pass_through::PassThrough;
use crate::rules::{Context, Patch, wording};
use crate::terraform::edit::{self, Splice};
use crate::terraform::module::Type;
use crate::terraform::program::site::Site;
use crate::terraform::program::{Node, module_order};
use crate::terraform::syntax::{Argument, Expr, ExprKind};
use crate::terraform::terms::Term;

const USE_THE_REAL_ONE: &str = "Use `depends_on`";

pub fn real_depends_on(cx: &Context, carrier: &Carrier) -> Option<Patch> {
    let Carrier {
        emulation,
        argument,
        entries,
        ..
    } = carrier;
    let (program, call) = (cx.program, emulation.call);
    if !module_order::takes_meta_arguments(program, call) {
        return None;
    }
    let splices = if cx.eval.default_of(emulation.variable).is_none() {
        // The variable is required, so its argument has to stay.
        vec![edit::add_depends_on(program, call, entries)?]
    } else if cx.declaration(call).depends_on().is_none()
        && stands_last_and_apart(cx, call, argument)
    {
        vec![Splice::new(
            call,
            argument.span,
            format!("depends_on = [{}]", entries.join(", ")),
        )]
    } else {
        vec![
            edit::remove_lines(program, call, argument.span)?,
            edit::add_depends_on(program, call, entries)?,
        ]
    };
    Some(Patch::new(USE_THE_REAL_ONE, splices))
}

/// Such an argument can be renamed without upsetting the alignment of others.
fn stands_last_and_apart(cx: &Context, call: Node, argument: &Argument) -> bool {
    let file = cx.program.file(call, argument.span);
    let line = file.line_of(argument.span.start);
    let is_last = cx
        .declaration(call)
        .body()
        .arguments
        .last()
        .is_some_and(|last| last.span == argument.span);
    is_last && line > 1 && file.is_blank(line - 1)
}

/// Makes the resources that were left out wait for the module's gate, or else for its variable.
pub fn make_the_rest_wait(cx: &Context, emulation: &Emulation, left_out: &[Node]) -> Option<Patch> {
    if left_out.is_empty() {
        return None;
    }
    let program = cx.program;
    let module = program.module_instance(emulation.variable);
    let gate = emulation
        .gates
        .iter()
        .copied()
        .find(|gate| program.module_instance(*gate) == module);

    let mut splices = Vec::new();
    for &node in left_out {
        if left_out
            .iter()
            .any(|other| cx.graph.waits_for(node, *other))
        {
            continue;
        }
        if program.module_instance(node) != module {
            return None;
        }
        splices.push(edit::wait_for(
            program,
            node,
            &[gate.unwrap_or(emulation.variable)],
        )?);
    }
    let names = wording::listed(left_out.iter().map(|node| &cx.declaration(*node).address));
    Some(Patch::new(format!("Make {names} wait too"), splices))
}

/// Gives each reader the value itself and a real `depends_on`, and removes the gate.
pub fn inline_pass_through(cx: &Context, pass_through: &PassThrough) -> Option<Patch> {
    let (program, gate) = (cx.program, pass_through.gate);
    if !cx.declaration(gate).repetition().is_single() {
        return None;
    }
    let mut splices = Vec::new();
    for read in &pass_through.reads {
        // `terraform fmt` takes the quotes off a lone `"${…}"` once it is a whole argument.
        let input = match read.input.kind {
            ExprKind::Template(_) if !program.versions(gate).is_legacy => read.input.unwrapped(),
            _ => read.input,
        };
        let text = program.text(gate, input.span);
        let needs_parentheses = matches!(
            input.kind,
            ExprKind::Binary(..) | ExprKind::Conditional(_) | ExprKind::Not(_)
        );
        if needs_parentheses
            || !read.is_whole
            || text.contains('\n')
            || is_converted(cx, gate, input)
        {
            return None;
        }
        splices.push(Splice::new(read.site.node, read.site.expr.span, text));
    }
    for reader in pass_through.readers() {
        splices.push(edit::wait_for(
            program,
            reader,
            &pass_through.prerequisites,
        )?);
    }
    splices.push(edit::remove_lines(
        program,
        gate,
        cx.declaration(gate).block.span,
    )?);
    Some(Patch::new(USE_THE_REAL_ONE, splices))
}

/// The gate hands everything on as a string, and a reader may tell `5` from `"5"`.
fn is_converted(cx: &Context, gate: Node, input: &Expr) -> bool {
    let value = cx.eval.value(&Site::new(gate, input));
    matches!(*cx.terms.term(value), Term::Number(_) | Term::Bool(_))
        || matches!(
            cx.eval.declared_type(value),
            Some(Type::Number | Type::Bool)
        )
}
