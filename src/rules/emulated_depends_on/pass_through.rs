//! A `null_data_source` that hands a value on only once its other inputs are there.

use rustc_hash::FxHashSet;

use crate::rules::support::module_order::users;
use crate::rules::support::{Change, Context, Patch};
use crate::terraform::config::Node;
use crate::terraform::module::{Kind, Repetition, Role};
use crate::terraform::site::Site;
use crate::terraform::syntax::{Expr, ExprKind, Step, StepKind, walk_body};

pub struct PassThrough<'a> {
    pub gate: Node,
    /// The resources and modules that it waits for without handing anything of them on.
    pub entries: Vec<Node>,
    /// Each expression that takes a value from it, with the input that the value comes from.
    pub reads: Vec<(Site<'a>, &'a Expr)>,
}

fn key_of(step: &Step) -> Option<&str> {
    match &step.kind {
        StepKind::Index(key) => key.as_str(),
        _ => step.attribute(),
    }
}

pub fn find<'a>(cx: &Context<'a>, gate: Node) -> Option<PassThrough<'a>> {
    let (config, mount) = (cx.config, cx.mount(gate));
    let ExprKind::Object(inputs) = &config.item(gate).body().value("inputs")?.kind else {
        return None;
    };
    let (mut reads, mut read_keys, mut is_plain) = (Vec::new(), FxHashSet::default(), true);
    let mut readers: Vec<Node> = users(cx, gate)
        .into_iter()
        .map(|user| cx.seen_from(mount, cx.declaration(user)))
        .collect();
    readers.dedup();
    for node in readers {
        walk_body(config.item(node).body(), |visit| {
            let target = config.module(mount).target_of(config.item(node), visit);
            let Some((_, steps)) = target.filter(|(item, _)| config.node(mount, *item) == gate)
            else {
                return;
            };
            let key = steps
                .iter()
                .skip_while(|step| step.attribute() != Some("outputs"))
                .nth(1)
                .and_then(key_of);
            match inputs
                .iter()
                .find(|(name, _)| key.is_some() && name.as_str() == key)
            {
                Some((_, input)) => reads.push((
                    Site {
                        node,
                        expr: visit.expr,
                        scope: visit.scope.clone(),
                    },
                    input,
                )),
                None => is_plain = false,
            }
            read_keys.extend(key);
        });
    }
    let unread: Vec<&Expr> = inputs
        .iter()
        .filter(|(name, _)| name.as_str().is_some_and(|name| !read_keys.contains(name)))
        .map(|(_, value)| value)
        .collect();
    let waits = config.item(gate).references.iter();
    let waits = waits.filter(|reference| {
        reference.role == Role::DependsOn
            || unread
                .iter()
                .any(|value| value.span.contains(reference.span))
    });
    let mut entries: Vec<Node> = waits
        .map(|reference| cx.node(mount, reference.target))
        .collect();
    entries.retain(|entry| cx.item(*entry).is_managed() || cx.item(*entry).kind == Kind::Call);
    entries.sort();
    entries.dedup();
    (is_plain && !reads.is_empty() && !entries.is_empty()).then_some(PassThrough {
        gate,
        entries,
        reads,
    })
}

impl PassThrough<'_> {
    /// The blocks and calls that take a value from it.
    pub fn readers(&self) -> Vec<Node> {
        let mut readers: Vec<Node> = self.reads.iter().map(|(site, _)| site.node).collect();
        readers.dedup();
        readers
    }

    /// Gives each reader the value itself and a real `depends_on`, and removes the gate.
    pub fn replace(&self, cx: &Context) -> Option<Patch> {
        let gate = cx.item(self.gate);
        if !matches!(gate.repetition(), Repetition::Single) {
            return None;
        }
        let inline = |(site, input): &(Site, &Expr)| {
            let is_operand = !matches!(
                input.kind,
                ExprKind::Binary(..) | ExprKind::Conditional(_) | ExprKind::Not(_)
            );
            let text = cx.text(self.gate, input.span);
            let is_whole_read = site
                .expr
                .as_path()
                .is_some_and(|(_, steps)| steps.len() == 4);
            (is_operand && is_whole_read && !text.contains('\n')).then(|| Change {
                node: site.node,
                span: site.expr.span,
                text: text.into(),
            })
        };
        let waits = self
            .readers()
            .into_iter()
            .map(|reader| cx.add_depends_on(reader, &self.entries));
        Patch::of(
            "Use `depends_on`",
            self.reads
                .iter()
                .map(inline)
                .chain(waits)
                .chain([cx.remove_lines(self.gate, gate.block.span)]),
        )
    }
}
