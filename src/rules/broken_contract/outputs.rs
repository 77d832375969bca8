//! A read of an output that the called module does not have.

use std::collections::BTreeMap;

use super::call::Call;
use crate::finding::Severity;
use crate::rules::{Context, FileDraft, FilePatch, Surroundings};
use crate::terraform::module::Repetition;
use crate::terraform::program::usage::{self, Usage};
use crate::terraform::program::{Node, Program};
use crate::terraform::syntax::{ExprKind, FrameKind, Span, Step, walk_body};
use crate::terraform::terms::Condition;

struct Read {
    /// Of the output's name.
    span: Span,
    /// It is evaluated for any inputs.
    is_certain: bool,
}

pub fn check(cx: &Context, around: &Surroundings) -> Vec<FileDraft> {
    let mut reads = BTreeMap::<(Node, &str), Vec<Read>>::new();
    usage::walk_root(cx.program, |usage| {
        if let Some((call, name, span)) = absent_output(cx.program, usage)
            && !usage.is_caught()
            && !is_probed(cx.program, usage, call)
        {
            let when = cx.eval.guard(usage.node, usage.visit.scope);
            if when != Condition::NEVER && cx.eval.has_instances(call) != Condition::NEVER {
                let is_certain = when == Condition::ALWAYS;
                let read = Read { span, is_certain };
                reads.entry((call, name)).or_default().push(read);
            }
        }
    });
    let drafts = reads.into_iter().filter_map(|((call, name), reads)| {
        draft(&Call::of(cx.program, call, around)?, name, &reads)
    });
    drafts.collect()
}

/// The call, and the name that is read from one of its instances.
fn absent_output<'a>(program: &Program, usage: &Usage<'a, '_>) -> Option<(Node, &'a str, Span)> {
    let (call, steps) = usage.block_used()?;
    program.called_by(call)?;
    let step = match (program.declaration(call).repetition(), steps) {
        (Repetition::Single, [step, ..]) => step,
        (Repetition::Count(_), [key, step, ..]) if key.is_index() || key.is_splat() => step,
        (Repetition::ForEach(_), [key, step, ..]) if !key.is_splat() => step,
        _ => return None,
    };
    let name = step.attribute()?;
    let span = Span {
        start: step.span.end.checked_sub(name.len() as u32)?,
        ..step.span
    };
    let is_absent = program.output_of(call, name).is_none();
    is_absent.then_some((call, name, span))
}

/// Whether a test may look at what the module has, as `can(module.a.b) ? module.a.b : null` does.
fn is_probed(program: &Program, usage: &Usage, call: Node) -> bool {
    let mut frames = usage.visit.scope.frames();
    if !frames.any(|frame| matches!(frame.kind, FrameKind::Test { .. })) {
        return false;
    }
    let holder = program.declaration(usage.node);
    let mut is_probed = false;
    walk_body(holder.body(), |visit| {
        program.budget.spend(1);
        let target = program.module_of(call).target_of(holder, visit);
        let is_whole = |steps: &[Step]| steps.iter().all(Step::is_index);
        let is_in_call = matches!(
            visit.parents.last().map(|parent| &parent.kind),
            Some(ExprKind::Call(function)) if matches!(&*function.name, "keys" | "lookup")
        );
        is_probed |= target.is_some_and(|(index, steps)| {
            program.node(program.module_instance(call), index) == call
                && (visit.scope.is_caught() || (is_in_call && is_whole(steps)))
        });
    });
    is_probed
}

fn draft(call: &Call, name: &str, reads: &[Read]) -> Option<FileDraft> {
    let address = format!("output.{name}");
    if call.may_declare_more(&address) {
        return None;
    }
    let message = format!(
        "The plan fails where it reads `{name}` from {}: {} has no such output.",
        call.name(),
        call.called_name()
    );
    let mark = |read: &Read| call.mark(read.span, "no such output");
    let mut draft = call.draft(&address, mark(&reads[0]), message);
    if !reads.iter().any(|read| read.is_certain) {
        draft.severity = Severity::Warning;
    }
    draft.why = "A caller can read only what a module declares as an `output`.".into();
    draft.advice = "Declare the output, or stop reading it.".into();
    for read in &reads[1..] {
        draft.related.push(call.mark(read.span, "and here"));
        draft.causes.push(mark(read));
    }
    let guess = call.meant_by(&address);
    call.lacks(&mut draft, &address, guess.as_ref());
    if let Some(guess) = guess.filter(|guess| guess.is_plain) {
        let patch = |read: &Read| FilePatch {
            title: format!("Read `{}`", guess.name),
            file: call.caller.file(read.span).clone(),
            span: read.span,
            text: guess.name.clone(),
        };
        draft.patches = reads.iter().map(patch).collect();
    }
    Some(draft)
}
