//! What makes Terraform read a data source only at apply, and which values are unknown at plan because of it.

use rustc_hash::FxHashMap;

use super::Context;
use crate::catalog::Source;
use crate::finding::Link;
use crate::terraform::config::Node;
use crate::terraform::module::{Kind, Reference, Role};
use crate::terraform::site::Site;
use crate::terraform::syntax::walk_body;
use crate::terraform::term::{Read, Value};
use crate::terraform::{Dialect, Mode};

pub fn is_lookup(cx: &Context, node: Node) -> bool {
    cx.item(node).kind == Kind::Resource(Mode::Data)
}

/// The resources whose pending change defers a read, through one reference in a data source or in the `depends_on`
/// of a call around it. The call of a module that was not read counts as one.
pub fn resources_behind(cx: &Context, holder: Node, reference: &Reference) -> Vec<Node> {
    let can_change = |node| {
        (cx.item(node).is_managed() || cx.is_opaque(node))
            && cx.exists(cx.declaration(node)) != Value::FALSE
    };
    let awaited = cx.awaited(holder, reference);
    let is_listed = reference.role == Role::DependsOn;
    // A data source looks behind a listed local, variable or module, but never behind a resource or another lookup.
    let is_direct = is_lookup(cx, holder) && cx.item(awaited).mode().is_some();
    // Only in those direct cases does OpenTofu heed an entry with a key. Terraform 1.15 heeds all.
    let heeds_keys = cx.dialect == Dialect::Terraform && cx.versions(holder).have((1, 15));
    let found = if reference.has_literal_key && !is_direct && !heeds_keys {
        Vec::new()
    } else if (is_listed || is_direct) && can_change(awaited) {
        vec![awaited]
    } else if is_listed && !is_direct {
        cx.nearest(awaited, can_change)
    } else {
        Vec::new()
    };
    found.into_iter().map(|node| cx.declaration(node)).collect()
}

/// Each argument that goes to the provider, with its dotted path.
pub fn settings<'a>(cx: &Context<'a>, node: Node) -> Vec<(String, Site<'a>)> {
    let mut found = Vec::new();
    walk_body(cx.config.item(node).body(), |visit| {
        let is_meta = matches!(
            &*visit.argument.name,
            "count" | "for_each" | "depends_on" | "provider"
        ) || visit
            .blocks
            .first()
            .is_some_and(|b| matches!(&*b.kind, "lifecycle" | "provisioner" | "connection"));
        if visit.parents.is_empty() && !is_meta {
            let names = visit
                .blocks
                .iter()
                .map(|block| block.generated_kind())
                .chain([&*visit.argument.name]);
            let site = Site {
                node,
                expr: visit.expr,
                scope: visit.scope.clone(),
            };
            found.push((names.collect::<Vec<_>>().join("."), site));
        }
    });
    found
}

/// Steps from cause to effect. Each label reads between the name before it and its own.
pub fn chain(start: String, steps: impl IntoIterator<Item = (&'static str, String)>) -> Vec<Link> {
    let mut from = start;
    let link = |(label, to): (&str, String)| Link {
        from: std::mem::replace(&mut from, to.clone()),
        to,
        label: label.to_owned(),
        missing: false,
    };
    steps.into_iter().map(link).collect()
}

/// A value that a deferred read leaves unknown.
#[derive(Clone, Copy)]
pub struct Unknown {
    pub lookup: Node,
    pub when: Value,
}

/// A plan in which every resource exists already, and some reads are deferred.
pub struct LaterPlan<'c, F> {
    cx: &'c Context<'c>,
    /// When a data source is deferred, its arguments aside.
    is_deferred: F,
    lookups: FxHashMap<Node, Option<Unknown>>,
    planned: FxHashMap<Value, Value>,
    /// The deferred data source that each unknown stand-in goes back to.
    origins: FxHashMap<Value, Node>,
}

impl<'c, F: Fn(Node) -> Value> LaterPlan<'c, F> {
    pub fn new(cx: &'c Context<'c>, is_deferred: F) -> Self {
        let (lookups, planned, origins) = Default::default();
        Self {
            cx,
            is_deferred,
            lookups,
            planned,
            origins,
        }
    }

    /// Whether some part of an expression is unknown.
    pub fn unknown(&mut self, site: &Site) -> Option<Unknown> {
        let cx = self.cx;
        self.ask(site, |value| cx.unknown(value))
    }

    /// `is_unknown` is one of the model's questions about the first plan. It is put to the value as this plan has it.
    pub fn ask(&mut self, site: &Site, is_unknown: impl Fn(Value) -> Value) -> Option<Unknown> {
        let cx = self.cx;
        let planned = self.as_planned(cx.value(site));
        let mut lookup = None;
        if !self.origins.is_empty() {
            cx.explore(planned, |part, _| {
                lookup = lookup.or(self.origins.get(&part).copied());
                lookup.is_none()
            });
        }
        let lookup = lookup?;
        let when = cx.and(cx.when(site), is_unknown(planned));
        cx.can_hold(when).then_some(Unknown { lookup, when })
    }

    /// The value with each deferred attribute as a call of `uuid`, which no plan knows, and each other as a known one.
    fn as_planned(&mut self, value: Value) -> Value {
        let cx = self.cx;
        if !cx.mentions_block(value) {
            return value;
        } else if let Some(planned) = self.planned.get(&value) {
            return *planned;
        }
        let planned = match cx.as_read(value) {
            Some(read) => {
                let known = cx.opaque_value(&format!("{value:?}"));
                // This also answers a read that, through a cycle, depends on itself.
                self.planned.insert(value, known);
                self.attribute(&read, known).unwrap_or(known)
            }
            None => cx.rebuild(value, &mut |part| self.as_planned(part)),
        };
        self.planned.insert(value, planned);
        planned
    }

    /// None if it is known.
    fn attribute(&mut self, read: &Read, known: Value) -> Option<Value> {
        let cx = self.cx;
        if !is_lookup(cx, read.node) {
            return Some(self.as_planned(cx.configured(read)?));
        }
        // A deferred data source still has its arguments.
        let head = read
            .path
            .split('.')
            .next()
            .filter(|head| !head.is_empty())?;
        if cx.item(read.node).body().argument(head).is_some()
            || !cx.blocks(read.node, head).is_empty()
        {
            return Some(self.as_planned(cx.argument(read.node, &read.path)?));
        } else if cx
            .schema_of(read.node, &read.path)
            .is_some_and(|attribute| attribute.source == Source::Optional)
        {
            return None;
        }
        let Unknown { lookup, when } = self.deferral(read.node)?;
        let stand_in = cx.call("uuid", vec![known]);
        self.origins.insert(stand_in, lookup);
        Some(cx.conditional(when, stand_in, known))
    }

    fn deferral(&mut self, lookup: Node) -> Option<Unknown> {
        if let Some(answer) = self.lookups.get(&lookup) {
            return *answer;
        }
        self.lookups.insert(lookup, None);
        let cx = self.cx;
        let answer = match (self.is_deferred)(lookup) {
            Value::FALSE => settings(cx, lookup)
                .iter()
                .find_map(|(_, site)| self.unknown(site)),
            when => Some(Unknown {
                lookup,
                when: cx.and(when, cx.exists(lookup)),
            }),
        };
        self.lookups.insert(lookup, answer);
        answer
    }
}
