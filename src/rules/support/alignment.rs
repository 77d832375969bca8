//! Removes `depends_on` entries so that a formatted file stays formatted.

use super::{Change, Context};
use crate::terraform::config::Node;
use crate::terraform::syntax::{Argument, Span};

/// The changes that remove entries by position, and that realign the neighbours if the whole argument goes.
pub fn remove_entries(cx: &Context, node: Node, positions: &[usize]) -> Vec<Option<Change>> {
    let mut changes = cx.remove_depends_on(node, positions);
    let argument = cx.item(node).body().argument("depends_on");
    if let Some(removed) =
        argument.filter(|argument| argument.value.elements().len() == positions.len())
    {
        changes.extend(realign(cx, node, removed).into_iter().map(Some));
    }
    changes
}

/// `terraform fmt` lines up the equals signs of one-line arguments that stand on consecutive lines.
fn realign(cx: &Context, node: Node, removed: &Argument) -> Vec<Change> {
    let file = cx.module(cx.mount(node)).file(removed.span);
    let lines = |span: Span| (file.line_of(span.start), file.line_of(span.end));
    let on_line = |line| {
        let mut arguments = cx.item(node).body().arguments.iter();
        arguments.find(|argument| {
            argument.span.file == removed.span.file && lines(argument.span) == (line, line)
        })
    };
    let (first, last) = lines(removed.span);
    let above: Vec<&Argument> = (1..first).rev().map_while(on_line).collect();
    let below: Vec<&Argument> = (last + 1..).map_while(on_line).collect();

    let equals_at = |argument: &Argument| file.slice(argument.span).find('=').unwrap_or_default();
    let was_aligned = [&above, &below]
        .iter()
        .all(|run| run.iter().all(|a| equals_at(a) == equals_at(run[0])));
    let width = above
        .iter()
        .chain(&below)
        .map(|argument| argument.name.len() + 1)
        .max()
        .unwrap_or_default();
    let pad = |argument: &Argument| {
        let Span { start, .. } = argument.span;
        let (start, end) = (
            start + argument.name.len() as u32,
            start + equals_at(argument) as u32,
        );
        Change {
            node,
            span: Span {
                start,
                end,
                ..argument.span
            },
            text: " ".repeat(width - argument.name.len()),
        }
    };
    let moves =
        |argument: &&Argument| was_aligned && !file.is_json() && equals_at(argument) != width;
    above
        .into_iter()
        .chain(below)
        .filter(moves)
        .map(pad)
        .collect()
}
