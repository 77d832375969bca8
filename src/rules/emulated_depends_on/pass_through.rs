//! A gate that hands a value on only once its other inputs are there:
//!
//! ```hcl
//! data "null_data_source" "gate" {
//!   inputs = { name = "shop", db = aws_db_instance.main.id }
//! }
//! ```
//!
//! Whoever reads `outputs["name"]` waits for the database.

use rustc_hash::FxHashSet;

use crate::rules::Context;
use crate::terraform::module::Role;
use crate::terraform::program::site::Site;
use crate::terraform::program::{Node, module_order, usage};
use crate::terraform::syntax::{Expr, Step, StepKind};

pub struct PassThrough<'a> {
    pub gate: Node,
    /// The resources and module calls that it waits for without handing anything of them on.
    pub prerequisites: Vec<Node>,
    /// There is at least one.
    pub reads: Vec<Read<'a>>,
}

/// An expression that takes a value from the gate.
pub struct Read<'a> {
    pub site: Site<'a>,
    /// The gate's input that the value comes from.
    pub input: &'a Expr,
    /// No step follows the output's key.
    pub is_whole: bool,
}

impl<'a> PassThrough<'a> {
    pub fn of(cx: &Context<'a>, gate: Node) -> Option<Self> {
        let declaration = cx.declaration(gate);
        let inputs = declaration.body().value("inputs")?.entries();
        let (reads, read_keys) = reads_of(cx, gate, inputs)?;

        let is_unread = |name: &Expr| name.as_str().is_some_and(|name| !read_keys.contains(name));
        let unread: Vec<&Expr> = inputs
            .iter()
            .filter(|(name, _)| is_unread(name))
            .map(|(_, value)| value)
            .collect();
        let mut prerequisites = Vec::new();
        for reference in &declaration.references {
            let only_orders = reference.role == Role::DependsOn
                || unread
                    .iter()
                    .any(|input| input.span.contains(reference.span));
            let target = cx.program.target(gate, reference);
            if only_orders
                && (cx.declaration(target).is_managed() || cx.declaration(target).is_module_call())
            {
                prerequisites.push(target);
            }
        }
        prerequisites.sort();
        prerequisites.dedup();
        (!reads.is_empty() && !prerequisites.is_empty()).then_some(Self {
            gate,
            prerequisites,
            reads,
        })
    }

    /// The blocks and calls that take a value from it.
    pub fn readers(&self) -> Vec<Node> {
        let mut readers: Vec<Node> = self.reads.iter().map(|read| read.site.node).collect();
        readers.dedup();
        readers
    }

    /// What a real `depends_on` on its prerequisites would wait for.
    pub fn awaited(&self, cx: &Context) -> Vec<Node> {
        self.prerequisites
            .iter()
            .map(|node| cx.program.whole(*node))
            .collect()
    }

    /// Whether every reader could take a real `depends_on` with no harm.
    pub fn is_replaceable(&self, cx: &Context) -> bool {
        let awaited = self.awaited(cx);
        self.readers()
            .into_iter()
            .all(|reader| match cx.program.called_by(reader) {
                Some(_) => module_order::obstacle(cx.program, reader, &awaited).is_none(),
                None => cx.declaration(reader).is_managed(),
            })
    }
}

/// Every use of the gate, and the keys that they read. `None` if one reads no plain input.
fn reads_of<'a>(
    cx: &Context<'a>,
    gate: Node,
    inputs: &'a [(Expr, Expr)],
) -> Option<(Vec<Read<'a>>, FxHashSet<&'a str>)> {
    let program = cx.program;
    let users = module_order::users(program, gate).into_iter();
    let mut readers: Vec<Node> = users
        .map(|user| program.seen_from(program.module_instance(gate), user))
        .collect();
    readers.dedup();

    let (mut reads, mut keys, mut are_all_plain) = (Vec::new(), FxHashSet::default(), true);
    for reader in readers {
        usage::walk(program, reader, |usage| {
            let Some(steps) = usage.steps_after(gate) else {
                return;
            };
            if let Some(key) = output_key(steps)
                && let Some((_, input)) = inputs.iter().find(|(name, _)| name.as_str() == Some(key))
            {
                keys.insert(key);
                reads.push(Read {
                    site: usage.site(),
                    input,
                    is_whole: steps.len() == 2,
                });
            } else {
                are_all_plain = false;
            }
        });
    }
    are_all_plain.then_some((reads, keys))
}

/// The key in `.outputs["key"]` or `.outputs.key`.
fn output_key(steps: &[Step]) -> Option<&str> {
    let step = steps
        .iter()
        .skip_while(|step| step.attribute() != Some("outputs"))
        .nth(1)?;
    match &step.kind {
        StepKind::Index(key) => key.as_str(),
        _ => step.attribute(),
    }
}
