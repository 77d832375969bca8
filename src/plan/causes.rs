//! The changed line through which a step happens.
//!
//! The search starts at the argument or the `count` that differs, and follows its names to the
//! nearest line that the change touches. It does not follow a name whose value is unchanged.

use std::cell::RefCell;
use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::comparison::Comparison;
use super::moves::{Statement, address_of};
use super::step::{Difference, Fate, Step};
use crate::environments::Inputs;
use crate::environments::terragrunt::{Unit, is_generated};
use crate::terraform::module::{Kind, Role, is_local_source};
use crate::terraform::program::{ModuleInstance, Node, Program, providers};
use crate::terraform::rehearsal::{Address, Key, Rehearsed};
use crate::terraform::syntax::{Body, ExprKind, SourceFile, Span, walk_body};
use crate::terraform::tree::{Changes, Presence};
use crate::terraform::values::{Digest, Val};

const MAX_FOLLOWED: usize = 200;
/// A replacement is traced back through at most so many others.
const MAX_HOPS: usize = 16;
/// Among more changed lines, none is looked at for a key or a value.
const MAX_LINES_READ: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cause {
    pub file: String,
    pub line: u32,
    /// The change deletes the file, so the line is one of the base.
    pub is_in_base: bool,
}

/// Where an environment's values are written.
pub struct Sources<'a> {
    pub changes: &'a Changes<'a>,
    pub inputs: &'a Inputs,
    pub old_inputs: Option<&'a Inputs>,
    pub unit: Option<&'a Unit>,
}

/// Changed lines of one file, among which the cause is.
type Candidates = Option<(String, Vec<u32>)>;

pub struct Causes<'a> {
    comparison: &'a Comparison<'a>,
    sources: &'a Sources<'a>,
    /// The steps of the new objects, by their identities.
    steps: FxHashMap<Digest, &'a Step>,
    deferring: RefCell<FxHashMap<Node, Option<&'a Step>>>,
    searched: RefCell<FxHashMap<Vec<(Node, Span)>, Candidates>>,
}

impl<'a> Causes<'a> {
    pub fn new(comparison: &'a Comparison, steps: &'a [Step], sources: &'a Sources) -> Self {
        let new = steps
            .iter()
            .filter_map(|step| Some((step.new.as_ref()?.identity, step)));
        Self {
            comparison,
            sources,
            steps: new.collect(),
            deferring: RefCell::default(),
            searched: RefCell::default(),
        }
    }

    /// The step on whose account an argument of another changes.
    pub fn behind(&self, step: &Step, difference: &Difference) -> Option<&'a Step> {
        let direct = self.steps.get(&difference.because_of?).copied();
        direct.or_else(|| self.deferring(step.new.as_ref()?.node))
    }

    /// A change that is awaited by a data source which a block reads.
    fn deferring(&self, block: Node) -> Option<&'a Step> {
        let head = self.comparison.head;
        let search = || {
            let sources = head.with_value_sources(&[block]).into_iter();
            let reads = sources.filter(|node| head.declaration(*node).is_data_source());
            let awaited = head.graph().with_prerequisites(reads);
            head.budget.spend(awaited.len() + self.steps.len());
            let changes =
                |step: &&Step| matches!(step.fate, Fate::Created | Fate::Updated | Fate::Replaced);
            let awaited = self
                .steps
                .values()
                .copied()
                .filter(|step| awaited.contains(&step.object().node));
            // One that only follows from another explains less.
            awaited.filter(changes).min_by_key(|step| {
                (
                    step.differences
                        .first()
                        .is_some_and(|it| it.because_of.is_some()),
                    &step.address,
                )
            })
        };
        *self
            .deferring
            .borrow_mut()
            .entry(block)
            .or_insert_with(search)
    }

    pub fn of(&self, step: &Step) -> Option<Cause> {
        self.within(step, MAX_HOPS)
    }

    fn within(&self, step: &Step, hops: usize) -> Option<Cause> {
        let statement = step
            .statement
            .map(|position| &self.comparison.statements[position]);
        let of_statement = || self.of_statement(statement?);
        match step.differences.first() {
            Some(gravest) if !step.may_come_or_go() => {
                let behind = self.behind(step, gravest).filter(|_| hops > 0);
                (self.in_own_block(step, gravest))
                    .or_else(|| self.within(behind?, hops - 1))
                    .or_else(|| self.of_difference(step, gravest))
                    .or_else(of_statement)
            }
            _ => of_statement().or_else(|| self.of_address(&step.address)),
        }
    }

    pub fn of_statement(&self, statement: &Statement) -> Option<Cause> {
        let is_local = self.comparison.head.is_local(statement.module);
        self.pick(
            self.touched(&statement.file, statement.span)
                .filter(|_| is_local),
            &[],
        )
    }

    /// What makes an instance come or go: its block, a call around it, or what repeats those.
    pub fn of_address(&self, address: &Address) -> Option<Cause> {
        let head = self.comparison.head;
        let blocks = address.blocks_in(head);
        if blocks.len() < address.0.len()
            && let Some(deleted) = self.of_deleted(address, blocks.len())
        {
            return Some(deleted);
        }
        let mut starts = Vec::new();
        let is_new = |block: &&Node| self.in_base(**block).is_none();
        starts.extend(
            blocks
                .iter()
                .find(is_new)
                .map(|it| (*it, head.declaration(*it).block.header)),
        );
        for block in blocks.iter().rev() {
            let declaration = head.declaration(*block);
            starts.extend(
                declaration
                    .repetition()
                    .expr()
                    .map(|expr| (*block, expr.span)),
            );
        }
        starts.extend(self.versions_around(blocks.iter().copied()));
        let keys = address.0.iter().filter_map(|part| match &part.key {
            Key::Name(name) => Some(name.to_string()),
            _ => None,
        });
        let found = self.pick(self.search(starts), &Vec::from_iter(keys));
        // The change may have deleted a `count`.
        found.or_else(|| {
            blocks
                .iter()
                .rev()
                .find_map(|block| self.of_lost_repetition(*block))
        })
    }

    fn of_lost_repetition(&self, block: Node) -> Option<Cause> {
        let (base, old) = self.in_base(block)?;
        self.in_place_of(base, old, base.declaration(old).repetition().expr()?.span)
    }

    /// The head has the first `kept` parts of the address, and the base may have the next.
    fn of_deleted(&self, address: &Address, kept: usize) -> Option<Cause> {
        let (base, _) = self.comparison.base.as_ref()?;
        let block = *address.blocks_in(base).get(kept)?;
        self.in_place_of(base, block, base.declaration(block).block.header)
    }

    fn in_place_of(&self, base: &Program, node: Node, span: Span) -> Option<Cause> {
        let file =
            Some(base.file(node, span)).filter(|_| base.is_local(base.module_instance(node)))?;
        self.in_place_of_line(file, file.line_of(span.start))
    }

    fn in_place_of_line(&self, file: &SourceFile, old_line: u32) -> Option<Cause> {
        let changes = self.sources.changes;
        let is_in_base = changes.head.presence(&file.path) != Presence::File;
        let line = changes.in_place_of(&file.path, old_line)?;
        Some(Cause {
            file: file.path.clone(),
            line: if is_in_base {
                old_line
            } else {
                line.min(changes.last_line(&file.path))
            },
            is_in_base,
        })
    }

    /// Whether the change edits the argument in its own block, and only its written text.
    pub fn is_reworded(&self, step: &Step, difference: &Difference) -> bool {
        let (Some(old), Some(new), Some((base, _))) = (&step.old, &step.new, &self.comparison.base)
        else {
            return false;
        };
        let computing_parts = |program: &Program, node| {
            let body = program.declaration(node).body();
            let (spans, mut parts) = (spans_of(body, &difference.path), FxHashSet::default());
            walk_body(body, |visit| {
                let expr = visit.expr;
                let is_text = expr.as_str().is_some() || matches!(expr.kind, ExprKind::Template(_));
                if !is_text && spans.iter().any(|span| span.contains(expr.span)) {
                    parts.insert(program.text(node, expr.span).to_owned());
                }
            });
            parts
        };
        self.in_own_block(step, difference).is_some()
            && computing_parts(self.comparison.head, new.node)
                .is_subset(&computing_parts(base, old.node))
    }

    /// The argument's own line, or the place of one that is deleted.
    pub fn in_own_block(&self, step: &Step, difference: &Difference) -> Option<Cause> {
        let (head, new) = (self.comparison.head, step.new.as_ref()?);
        let spans = spans_of(head.declaration(new.node).body(), &difference.path);
        if spans.is_empty() {
            let ((base, _), old) = (self.comparison.base.as_ref()?, step.old.as_ref()?);
            let old_spans = spans_of(base.declaration(old.node).body(), &difference.path);
            return old_spans
                .into_iter()
                .find_map(|span| self.in_place_of(base, old.node, span));
        }
        let touched = spans
            .iter()
            .find_map(|span| self.touched_in(new.node, *span));
        self.pick(touched, &hints(difference))
    }

    fn of_difference(&self, step: &Step, difference: &Difference) -> Option<Cause> {
        let (head, node) = (self.comparison.head, step.new.as_ref()?.node);
        let spans = spans_of(head.declaration(node).body(), &difference.path);
        let mut starts = Vec::from_iter(spans.into_iter().map(|span| (node, span)));
        if difference.path == Difference::PROVIDER {
            let provider = providers::block_of(head, node);
            starts.extend(provider.map(|block| (block, head.declaration(block).block.span)));
        }
        starts.extend(self.versions_around(head.with_calls_around(node)));
        self.pick(self.search(starts), &hints(difference))
    }

    /// The lines that say which modules are called, where that changes.
    fn versions_around(&self, blocks: impl Iterator<Item = Node>) -> Vec<(Node, Span)> {
        let head = self.comparison.head;
        let calls = blocks.filter(|block| {
            let call = head.declaration(*block);
            let old = self
                .in_base(*block)
                .map(|(base, old)| base.declaration(old));
            let is_remote = !call.source().is_some_and(is_local_source);
            call.is_module_call()
                && (is_remote || old.is_none_or(|old| old.source() != call.source()))
        });
        calls
            .map(|call| (call, head.declaration(call).version_span()))
            .collect()
    }

    fn in_base(&self, node: Node) -> Option<(&'a Program, Node)> {
        let (base, _) = self.comparison.base.as_ref()?;
        Some((base, address_of(self.comparison.head, node).block_in(base)?))
    }

    fn is_unchanged(&self, node: Node) -> bool {
        let digests = |rehearsed: &Rehearsed, node| {
            let values = rehearsed.values.get(&node)?;
            self.comparison.head.budget.spend(values.len());
            Some(FxHashSet::from_iter(values.iter().map(Val::digest)))
        };
        let base = self.comparison.base.as_ref().zip(self.in_base(node));
        let old = base.and_then(|((_, rehearsed), (_, old))| digests(rehearsed, old));
        old.is_some() && old == digests(&self.comparison.rehearsed, node)
    }

    fn touched(&self, file: &SourceFile, span: Span) -> Candidates {
        let lines = self
            .sources
            .changes
            .all_within(&file.path, file.lines_of(span));
        (!lines.is_empty() && !is_generated(file)).then(|| (file.path.clone(), lines))
    }

    fn touched_in(&self, node: Node, span: Span) -> Candidates {
        let head = self.comparison.head;
        let is_local = head.is_local(head.module_instance(node));
        is_local.then(|| self.touched(head.file(node, span), span))?
    }

    fn touched_file(&self, path: &str) -> Candidates {
        let changes = self.sources.changes;
        if changes.head.presence(path) != Presence::File {
            return None;
        }
        let lines = changes.all_within(path, (0, u32::MAX));
        (!lines.is_empty()).then(|| (path.to_owned(), lines))
    }

    /// Of several changed lines, it takes the first that holds the most of some words.
    fn pick(&self, candidates: Candidates, hints: &[String]) -> Option<Cause> {
        let (file, lines) = candidates?;
        let changes = self.sources.changes;
        let score = |line: &&u32| {
            let text = changes.line(&file, **line);
            hints.iter().filter(|hint| text.contains(*hint)).count() * 2
                + usize::from(!text.trim_start().starts_with(['#', '/']) && !text.trim().is_empty())
        };
        let line = *lines.iter().take(MAX_LINES_READ).rev().max_by_key(score)?;
        Some(Cause {
            line: line.min(changes.last_line(&file)),
            file,
            is_in_base: false,
        })
    }

    fn search(&self, starts: Vec<(Node, Span)>) -> Candidates {
        if let Some(known) = self.searched.borrow().get(&starts) {
            return known.clone();
        }
        let found = self.search_from(&starts).or_else(|| {
            let (file, span) = self.sources.unit?.source_at.as_ref()?;
            self.touched(file, *span)
        });
        self.searched.borrow_mut().insert(starts, found.clone());
        found
    }

    fn search_from(&self, starts: &[(Node, Span)]) -> Candidates {
        let head = self.comparison.head;
        let (mut pending, mut seen) = (VecDeque::from(starts.to_vec()), FxHashSet::default());
        let mut last_resort = None;
        while let Some((node, span)) = pending.pop_front().filter(|_| seen.len() < MAX_FOLLOWED) {
            if !seen.insert((node, span)) {
                continue;
            }
            let mut files = self
                .comparison
                .rehearsed
                .asked
                .get(&node)
                .into_iter()
                .flatten();
            let found = (self.touched_in(node, span))
                .or_else(|| files.find_map(|it| self.touched_file(it)));
            if found.is_some() {
                return found;
            }
            let (holder, text) = (head.declaration(node), head.text(node, span));
            // An instance's `each` comes from what repeats it.
            let is_iterated = text.contains("each.");
            for reference in &holder.references {
                let target = head.target(node, reference);
                let target = (reference
                    .output
                    .as_ref()
                    .and_then(|it| head.output_of(target, it)))
                .unwrap_or(target);
                let feeds = span.contains(reference.span)
                    || (is_iterated && reference.role == Role::Repetition);
                if !feeds || self.is_unchanged(target) {
                    continue;
                }
                if head.declaration(target).kind != Kind::Variable {
                    pending.extend(self.spans_behind(target));
                } else if let Some(given) = self.variable(target, &mut pending, &mut last_resort) {
                    return Some(given);
                }
            }
        }
        last_resort
    }

    fn spans_behind(&self, target: Node) -> Vec<(Node, Span)> {
        let head = self.comparison.head;
        let declaration = head.declaration(target);
        if declaration.calls_sensitive() {
            return Vec::new();
        }
        let mut spans = vec![(target, declaration.block.span)];
        let inside = head
            .called_by(target)
            .into_iter()
            .flat_map(|module| head.nodes_in(module));
        let outputs = inside.filter(|node| head.declaration(*node).kind == Kind::Output);
        let changed = outputs.filter(|output| !self.is_unchanged(*output));
        spans.extend(changed.map(|output| (output, head.declaration(output).block.span)));
        spans
    }

    /// Returns the changed lines of a file of values, and adds what else may give the variable its
    /// value. The lines that give a sensitive one its value are never quoted, and so never found.
    fn variable(
        &self,
        variable: Node,
        pending: &mut VecDeque<(Node, Span)>,
        last_resort: &mut Candidates,
    ) -> Candidates {
        let head = self.comparison.head;
        let declaration = head.declaration(variable);
        if declaration.is_marked_sensitive() {
            return None;
        }
        let of_argument = |name| Some((variable, declaration.body().argument(name)?.span));
        if let Some(passed) = head.passed_value(variable) {
            pending.push_back((passed.node, passed.expr.span));
            pending.extend(of_argument("type"));
            return None;
        }
        let as_candidates =
            |cause: Cause| (!cause.is_in_base).then(|| (cause.file, vec![cause.line]));
        let given_in = |inputs: &'a Inputs| inputs.given.get(declaration.name())?.at.as_ref();
        let is_in_root = head.module_instance(variable) == ModuleInstance::ROOT;
        if let Some((file, span)) = given_in(self.sources.inputs).filter(|_| is_in_root) {
            let mut read = self.sources.unit.iter().flat_map(|unit| &unit.read);
            *last_resort = last_resort
                .take()
                .or_else(|| read.find_map(|it| self.touched_file(it)));
            pending.extend(of_argument("type"));
            return self.touched(file, *span);
        }
        pending.extend(
            of_argument("default")
                .into_iter()
                .chain(of_argument("type")),
        );
        // The change may have deleted the line that gave it a value.
        if let Some((file, span)) = self
            .sources
            .old_inputs
            .and_then(given_in)
            .filter(|_| is_in_root)
        {
            return as_candidates(self.in_place_of_line(file, file.line_of(span.start))?);
        }
        let (base, old) = self.in_base(variable)?;
        let passed = base.passed_value(old)?;
        as_candidates(self.in_place_of(base, passed.node, passed.expr.span)?)
    }
}

/// Where a body sets the argument or has the blocks at a dotted path.
fn spans_of(body: &Body, path: &str) -> Vec<Span> {
    if path == Difference::TRIGGER {
        return spans_of(body, "lifecycle.replace_triggered_by");
    }
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    let mut spans = Vec::from_iter(body.argument(name).map(|argument| argument.span));
    for block in body
        .blocks
        .iter()
        .filter(|block| block.generated_kind() == name)
    {
        if rest.is_empty() || &*block.kind == "dynamic" {
            spans.push(block.span);
        } else {
            spans.extend(spans_of(&block.body, rest));
        }
    }
    spans
}

/// Words that the line which causes a difference may hold.
fn hints(difference: &Difference) -> Vec<String> {
    let name = difference.path.rsplit('.').next().map(str::to_owned);
    let value = difference.new.as_text().map(|text| text.into_owned());
    name.into_iter().chain(value).collect()
}
