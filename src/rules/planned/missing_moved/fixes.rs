//! The `moved` blocks that keep the objects, where their old and new keys can be told.

use std::collections::BTreeSet;
use std::mem::discriminant;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::pivot::Recreation;
use crate::plan::Statement;
use crate::rules::planned::Scene;
use crate::rules::planned::scene::owner_of;
use crate::rules::{FileMark, FilePatch};
use crate::terraform::module::Feature;
use crate::terraform::program::{Node, Program};
use crate::terraform::rehearsal::Address;
use crate::terraform::syntax::{SourceFile, Span};
use crate::terraform::tree::is_terraform_file;

/// Nobody reads a suggestion with more.
const MAX_BLOCKS: usize = 200;

/// Both are seen from the root.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Move {
    from: Address,
    to: Address,
}

/// The move for each old address. One move may serve a whole block or module.
pub struct Moves(FxHashMap<Address, Move>);

impl Moves {
    pub fn of(scene: &Scene, recreations: &[Recreation]) -> Self {
        let Some(base) = scene.base().filter(|_| !recreations.is_empty()) else {
            return Self(FxHashMap::default());
        };
        let steps = &scene.comparison.steps;
        let [old, new] = [true, false].map(|is_old| {
            let objects = steps
                .iter()
                .filter_map(|step| if is_old { &step.old } else { &step.new }.as_ref());
            FxHashSet::from_iter(objects.flat_map(|object| object.address().prefixes()))
        });
        let is_free = |it: &Move| !new.contains(&it.from) && !old.contains(&it.to);
        let widest = |recreation: &Recreation| {
            let of_module = narrowest(recreation).outermost(recreation.shared);
            let of_instance = Some(of_module)
                .filter(is_free)
                .unwrap_or_else(|| narrowest(recreation));
            of_instance.for_all_keys(base, scene.head())
        };
        let widest = Vec::from_iter(recreations.iter().map(widest));

        // What is split up or put together has to be moved piece by piece.
        let mut through = FxHashMap::<Address, FxHashSet<&Move>>::default();
        for (recreation, wide) in recreations.iter().zip(&widest) {
            let Move { from, to } = narrowest(recreation);
            for prefix in from.prefixes().chain(to.prefixes()) {
                through
                    .entry(prefix.without_last_key())
                    .or_default()
                    .insert(wide);
                through.entry(prefix).or_default().insert(wide);
            }
        }
        let chosen = recreations.iter().zip(&widest).map(|(recreation, wide)| {
            let keeps_block = wide.from.without_last_key() == wide.to.without_last_key();
            let is_alone = |end| through[end].len() == 1;
            let stands = keeps_block || (is_alone(&wide.from) && is_alone(&wide.to));
            let chosen = if stands {
                wide.clone()
            } else {
                narrowest(recreation)
            };
            (recreation.old().address().clone(), chosen)
        });
        Self(chosen.collect())
    }

    /// `None` unless each of the objects is surely kept.
    pub fn patches(
        &self,
        scene: &Scene,
        recreations: &[&Recreation],
        cause: &FileMark,
    ) -> Option<Vec<FilePatch>> {
        let head = scene.head();
        let mut moves = BTreeSet::new();
        for recreation in recreations {
            let (old, pair) = (recreation.old(), recreation.pair);
            let may_be_lost = recreation.if_moved.may_be_replaced() && !old.is_module;
            let is_secret = old.location.has_secret_key || pair.new.location.has_secret_key;
            if pair.is_ambiguous || pair.has_other_name || may_be_lost || is_secret {
                return None;
            }
            moves.insert((home(scene, recreation, cause)?, &self.0[old.address()]));
        }
        if moves.len() > MAX_BLOCKS {
            return None;
        }
        let mut patches = Vec::new();
        for ((block, depth), Move { from, to }) in moves {
            let [from, to] = [from, to].map(|end| Address::of(&end.0[depth..]));
            if from.has_unsure_key()
                || to.has_unsure_key()
                || !head.versions(block).have(Feature::MovedBlocks)
            {
                return None;
            }
            let ends = [from.to_string(), to.to_string()];
            let [from, to] = &ends;
            let text = format!("moved {{\n  from = {from}\n  to   = {to}\n}}");
            let added = beside_block(head, block, "Tell Terraform of the move", &text);
            match half_right(scene, block, &ends) {
                // Some states may not have had the earlier move yet, so it stays, as a link in a chain.
                Some(statement) if scene.comparison.was_moved_before(statement) => {
                    let earlier = [statement.written(&statement.subject), from.clone()];
                    patches.extend(rewritten(statement, earlier)?.into_iter().chain([added]));
                }
                Some(statement) => patches.extend(rewritten(statement, ends)?),
                None if recreations[0].pair.lost.statement.is_some() => return None,
                None => patches.push(added),
            }
        }
        Some(patches)
    }
}

fn narrowest(recreation: &Recreation) -> Move {
    Move {
        from: recreation.old().address().clone(),
        to: recreation.new_address().clone(),
    }
}

impl Move {
    /// A module moves as a whole, so the parts that both addresses end in are left off.
    fn outermost(mut self, shared: usize) -> Self {
        while self.from.0.len().min(self.to.0.len()) > shared + 1
            && self.from.0.last() == self.to.0.last()
        {
            self.from.0.pop();
            self.to.0.pop();
        }
        self
    }

    /// A renamed block takes all its instances along, if they keep their keys.
    fn for_all_keys(self, base: &Program, head: &Program) -> Self {
        let last_key = |end: &Address| end.0.last().map(|part| part.key.clone());
        let is_renamed = self.from.block_in(head).is_none() && self.to.block_in(base).is_none();
        if !is_renamed || last_key(&self.from) != last_key(&self.to) {
            return self;
        }
        Self {
            from: self.from.without_last_key(),
            to: self.to.without_last_key(),
        }
    }
}

/// The block beside which the move is written, and how many calls are around it. Keys that a caller
/// chooses are moved by that caller.
fn home(scene: &Scene, recreation: &Recreation, cause: &FileMark) -> Option<(Node, usize)> {
    let head = scene.head();
    let (old, new) = (recreation.old().address(), recreation.new_address());
    let shared = old
        .0
        .iter()
        .zip(&new.0)
        .take_while(|(old, new)| old == new)
        .count();
    let blocks = recreation.blocks.get(..=shared)?;
    let innermost = blocks
        .iter()
        .rposition(|block| head.is_local(head.module_instance(*block)))?;
    let [old_key, new_key] = recreation.parting().map(|part| discriminant(&part.key));
    let depth = match owner_of(head, blocks, cause) {
        _ if !recreation.changes_only_keys() => innermost,
        Some(owner) if is_terraform_file(&cause.file.path) => owner,
        // The key is one environment's, and somebody out of sight may keep it.
        _ if old_key == new_key && !scene.has_no_other_users => return None,
        _ => 0,
    };
    Some((blocks[depth], depth))
}

/// A `moved` block of this change that has only one of the two addresses right.
fn half_right<'s>(
    scene: &Scene<'s>,
    block: Node,
    [from, to]: &[String; 2],
) -> Option<&'s Statement> {
    let module = scene.head().module_instance(block);
    scene.head().budget.spend(scene.comparison.statements.len());
    scene.comparison.statements.iter().find(|statement| {
        statement.module == module
            && statement.destination().is_some_and(|destination| {
                statement.written(&statement.subject) == *from
                    || statement.written(destination) == *to
            })
            && scene.causes.of_statement(statement).is_some()
    })
}

pub fn rewritten(statement: &Statement, ends: [String; 2]) -> Option<Vec<FilePatch>> {
    let patches = statement
        .ends?
        .into_iter()
        .zip(ends)
        .map(|(span, text)| FilePatch {
            title: "Mend the `moved` block".into(),
            file: statement.file.clone(),
            span,
            text,
        });
    Some(
        patches
            .filter(|patch| patch.file.slice(patch.span) != patch.text)
            .collect(),
    )
}

pub fn beside_block(program: &Program, block: Node, title: &str, text: &str) -> FilePatch {
    let span = program.declaration(block).block.span;
    beside(program.file(block, span), span, title, text)
}

/// Above a block the text touches the diff, and so can be a suggestion. But a comment that stands
/// there stays with its block, and then the text goes below.
pub fn beside(file: &Arc<SourceFile>, block: Span, title: &str, text: &str) -> FilePatch {
    let line = file.line_of(block.start);
    let (offset, text) = if line == 1 || matches!(file.line(line - 1).trim(), "" | "}") {
        (block.start, format!("{text}\n\n"))
    } else {
        (
            block.end + file.line_after(block.end).len() as u32,
            format!("\n\n{text}"),
        )
    };
    FilePatch {
        title: title.to_owned(),
        file: file.clone(),
        span: file.span(offset, offset),
        text,
    }
}
