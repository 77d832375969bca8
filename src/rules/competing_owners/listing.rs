//! Whether an argument that holds all of something holds the very thing that another block adds.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{digest_of, given};
use crate::catalog::ownership::Fight;
use crate::plan::Object;
use crate::terraform::program::Program;
use crate::terraform::syntax::Expr;
use crate::terraform::values::{Digest, Form, Val};

/// An encoding within an encoding is not looked into further than this.
const MAX_DEPTH: usize = 8;

/// What the argument of each whole holds, at any depth.
#[derive(Default)]
pub struct Elements(FxHashMap<Digest, FxHashSet<Digest>>);

impl Elements {
    pub fn lists(
        &mut self,
        program: &Program,
        fight: &Fight,
        whole: &Object,
        part: &Object,
    ) -> bool {
        let Some(path) = fight.listed else {
            return false;
        };
        let Some(added) = given(&part.arguments, path) else {
            // It adds something else, by another of its arguments.
            return true;
        };
        let Some(held) = given(&whole.arguments, fight.argument) else {
            return false;
        };
        let all = self.0.entry(whole.identity).or_insert_with(|| {
            let mut all = FxHashSet::default();
            gather(&held, MAX_DEPTH, &mut all);
            all
        });
        let added = added.as_elements().unwrap_or(std::slice::from_ref(&added));
        added.iter().all(|it| all.contains(&digest_of(it)))
            || is_put_together(program, whole, fight.argument, &held)
            || has_block_for(program, (whole, fight.argument), (part, path))
    }
}

fn gather(value: &Val, depth: usize, all: &mut FxHashSet<Digest>) {
    all.insert(digest_of(value));
    // Every other piece of a JSON text is one of its strings.
    let strings = value
        .as_str()
        .unwrap_or_default()
        .split('"')
        .skip(1)
        .step_by(2);
    all.extend(strings.map(|text| digest_of(&Val::string(text))));
    let Some(depth) = depth.checked_sub(1) else {
        return;
    };
    let encoded = match value.form() {
        Form::Encoding(_, inner) => Some(inner),
        _ => None,
    };
    let attributes = value.as_attributes().into_iter().flat_map(|it| it.values());
    let elements = value.as_elements().unwrap_or_default().iter();
    for part in elements.chain(attributes).chain(encoded) {
        gather(part, depth, all);
    }
}

/// `concat(var.others, local.own)` is unsure as a whole, and may well hold the part. Callers would
/// hardly put it into an input, though.
fn is_put_together(program: &Program, whole: &Object, argument: &str, held: &Val) -> bool {
    let written = program.declaration(whole.node).body().value(argument);
    let is_input = written
        .and_then(Expr::as_path)
        .is_some_and(|(name, _)| matches!(name, "var" | "each"));
    held.is_unsure() && !is_input && !matches!(held.form(), Form::Encoding(..))
}

/// A nested block may spell the same thing in another way, as `user_by_email = x.email` does
/// `member = x.member`.
fn has_block_for(
    program: &Program,
    (whole, argument): (&Object, &str),
    (part, path): (&Object, &str),
) -> bool {
    let Some(added) = program.block_in_argument(part.node, path) else {
        return false;
    };
    let mut blocks = program.declaration(whole.node).body().blocks_of(argument);
    program.declaration(added).is_managed()
        && blocks.any(|block| {
            let mut values = block.body.arguments.iter().map(|it| &it.value);
            values.any(|value| program.block_in(whole.node, value) == Some(added))
        })
}
