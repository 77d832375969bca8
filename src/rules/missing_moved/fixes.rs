//! The `moved` blocks that keep the objects, where their old and new keys can be told.

use super::address::{self, Keys, Part};
use super::tracking::{AddressChange, Recreation};
use crate::catalog;
use crate::rules::Patch;
use crate::terraform::edit::Splice;
use crate::terraform::evaluation::Evaluation;
use crate::terraform::evaluation::secrecy::Secrecy;
use crate::terraform::module::Feature;
use crate::terraform::program::{Node, Program};

/// The `from` and the `to` of a `moved` block.
type FromAndTo = (String, String);

/// The blocks go beside `block`, and so name addresses from its module.
///
/// Say that `module.a.module.b.aws_vpc.c` is recreated because `module.b` gets `for_each`. Then
/// `module.b` is the pivot and `block`. One part, `module.a`, is shared, and leads to `block`.
pub fn moved_blocks(
    base: &Evaluation,
    head: &Evaluation,
    block: Node,
    recreations: &[Recreation],
) -> Option<Patch> {
    if !head.program.versions(block).have(Feature::MovedBlocks) {
        return None;
    }
    let calls_around_block = address::of(head.program, block).len() - 1;
    let mut moves = Vec::new();
    for recreation in recreations {
        // A `moved` block cannot reach an object that comes from outside its module.
        let pivot_position = recreation.shared_parts.checked_sub(calls_around_block)?;
        let new_address = address::of(head.program, recreation.new);
        let (old, new) = (
            &recreation.old_address[calls_around_block..],
            &new_address[calls_around_block..],
        );
        match recreation.change {
            AddressChange::NewKeys => moves.extend(move_each_instance(
                base,
                head,
                recreation,
                &new[..=pivot_position],
            )?),
            AddressChange::Renamed => moves.push(move_outermost(old, new)?),
            AddressChange::Relocated => moves.push(move_whole(old, new)?),
        }
    }
    moves.dedup();
    let blocks: Vec<String> = moves
        .iter()
        .map(|(from, to)| format!("moved {{\n  from = {from}\n  to   = {to}\n}}"))
        .collect();
    Some(Patch::new(
        "Tell Terraform of the move",
        [insert_beside(head.program, block, &blocks.join("\n\n"))],
    ))
}

/// A renamed module moves as a whole, so the parts that both addresses end in are left off.
fn move_outermost(old: &[Part], new: &[Part]) -> Option<FromAndTo> {
    match (old, new) {
        ([old_calls @ .., old_last], [new_calls @ .., new_last])
            if old_last == new_last && !old_calls.is_empty() && !new_calls.is_empty() =>
        {
            move_outermost(old_calls, new_calls)
        }
        _ => move_whole(old, new),
    }
}

/// One move for all instances. It needs the same kind of key on both sides, and none on the way.
fn move_whole(old: &[Part], new: &[Part]) -> Option<FromAndTo> {
    let ((old_last, old_calls), (new_last, new_calls)) = (old.split_last()?, new.split_last()?);
    if old_last.keys != new_last.keys || has_keys(old_calls) || has_keys(new_calls) {
        return None;
    }
    Some((address::spelled(old), address::spelled(new)))
}

/// One move for each instance of the pivot. Old and new instances are paired by their object's
/// name.
fn move_each_instance(
    base: &Evaluation,
    head: &Evaluation,
    recreation: &Recreation,
    pivot: &[Part],
) -> Option<Vec<FromAndTo>> {
    if has_keys(&pivot[..pivot.len() - 1]) {
        return None;
    }
    let levels_above_object = recreation.old_address.len() - 1 - recreation.shared_parts;
    let old_block = base
        .program
        .with_calls_around(recreation.old)
        .nth(levels_above_object)?;
    let (old_instances, new_instances) = (
        instances(base, old_block)?,
        instances(head, recreation.pivot)?,
    );
    let is_one_to_one = old_instances.len() == 1 && new_instances.len() == 1;

    let address = address::spelled(pivot);
    let mut moves = Vec::new();
    for old in &old_instances {
        let new = new_instances
            .iter()
            .find(|new| is_one_to_one || (old.name.is_some() && old.name == new.name))?;
        moves.push((
            format!("{address}{}", old.key),
            format!("{address}{}", new.key),
        ));
    }
    Some(moves)
}

fn has_keys(parts: &[Part]) -> bool {
    parts.iter().any(|part| part.keys != Keys::None)
}

struct Instance {
    /// As it is written in an address, such as `["a"]`. A single instance has none.
    key: String,
    /// The name of its object, if that is literal.
    name: Option<String>,
}

/// `None` unless every key is literal, and none may be secret.
fn instances(eval: &Evaluation, block: Node) -> Option<Vec<Instance>> {
    let (terms, declaration) = (eval.terms, eval.program.declaration(block));
    let only = |key: &str| {
        Some(vec![Instance {
            key: key.to_owned(),
            name: None,
        }])
    };
    if declaration.repetition().is_single() {
        return only("");
    }
    if eval.has_at_most_one(block) {
        return only("[0]");
    }

    let identity = if declaration.is_managed() {
        catalog::identity(declaration.type_name())
    } else {
        None
    };
    let name = identity.and_then(|identity| eval.argument(block, identity.name_argument));
    let secrecy = Secrecy::around(eval, &[block]);
    let mut instances = Vec::new();
    for (key, _) in terms.literal_entries(terms.collection_of(eval.instance_key(block)))? {
        let text = terms.as_text(key)?;
        // Such a key would need escaping.
        if text.contains(['"', '\\', '$', '%', '\n']) {
            return None;
        }
        if declaration.repetition().is_for_each() && !secrecy.allows(&text) {
            return None;
        }
        instances.push(Instance {
            key: if declaration.repetition().is_count() {
                format!("[{text}]")
            } else {
                format!("[\"{text}\"]")
            },
            name: name.and_then(|name| terms.as_text(eval.at_instance(block, name, key))),
        });
    }
    Some(instances)
}

/// Above the block the text touches the diff, and so can be a suggestion. But a comment that stands
/// there stays with its block, and then the text goes below.
fn insert_beside(program: &Program, block: Node, text: &str) -> Splice {
    let span = program.declaration(block).block.span;
    let file = program.file(block, span);
    let line = file.line_of(span.start);
    if line == 1 || matches!(file.line(line - 1).trim(), "" | "}") {
        Splice::new(
            block,
            file.span(span.start, span.start),
            format!("{text}\n\n"),
        )
    } else {
        let end_of_line = span.end + file.line_after(span.end).len() as u32;
        Splice::new(
            block,
            file.span(end_of_line, end_of_line),
            format!("\n\n{text}"),
        )
    }
}
