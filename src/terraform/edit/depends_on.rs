//! Adds and removes entries of `depends_on`.

use super::Splice;
use super::arguments::{add_to_list, has_comment, remove_element, remove_lines};
use crate::terraform::program::{Node, Program, module_order};

/// Makes a block or a module call wait for declarations of its own module.
pub fn wait_for(program: &Program, node: Node, prerequisites: &[Node]) -> Option<Splice> {
    let addresses: Vec<String> = prerequisites
        .iter()
        .map(|other| program.declaration(*other).address.to_string())
        .collect();
    add_depends_on(program, node, &addresses)
}

pub fn add_depends_on(program: &Program, node: Node, addresses: &[String]) -> Option<Splice> {
    if !module_order::takes_meta_arguments(program, node) {
        return None;
    }
    let quote = if program.versions(node).is_legacy {
        "\""
    } else {
        ""
    };
    let entries: Vec<String> = addresses
        .iter()
        .map(|address| format!("{quote}{address}{quote}"))
        .collect();
    add_to_list(program, node, "depends_on", &entries)
}

/// Removes entries by their positions. With the last of them, the argument goes.
pub fn remove_depends_on(
    program: &Program,
    node: Node,
    positions: &[usize],
) -> Option<Vec<Splice>> {
    let argument = program.declaration(node).depends_on()?;
    let entries = argument.value.elements();
    if positions.len() == entries.len() {
        return Some(vec![remove_lines(program, node, argument.span)?]);
    }

    let file = program.file(node, argument.span);
    let (first_line, last_line) = file.lines_of(argument.span);
    if first_line != last_line {
        return positions
            .iter()
            .map(|position| remove_element(program, node, entries.get(*position)?.span))
            .collect();
    }
    if has_comment(file.slice(argument.value.span)) {
        return None;
    }
    let kept: Vec<&str> = (0..entries.len())
        .filter(|position| !positions.contains(position))
        .map(|position| file.slice(entries[position].span))
        .collect();
    Some(vec![Splice::new(
        node,
        argument.value.span,
        format!("[{}]", kept.join(", ")),
    )])
}
