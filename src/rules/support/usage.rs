//! Walks the root module's expressions, and tells what the place of each demands of its value.

use super::Context;
use crate::catalog::{Shape, Source};
use crate::terraform::config::{Mount, Node};
use crate::terraform::module::Kind;
use crate::terraform::site::Site;
use crate::terraform::syntax::{Expr, ExprKind, Operator, Span, Step, Visit, walk_body};

/// An expression of the root module.
pub struct Usage<'a, 'w> {
    pub node: Node,
    pub visit: &'w Visit<'a, 'w>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Demand {
    /// Null will do: it is an output, an optional argument, or the like.
    Anything,
    /// It becomes a local value or part of one, so that the uses of the local decide.
    Passed,
    /// One string, number or bool that is not null.
    Single,
    List,
    Unsure,
}

impl<'a> Usage<'a, '_> {
    pub fn site(&self) -> Site<'a> {
        Site {
            node: self.node,
            expr: self.visit.expr,
            scope: self.visit.scope.clone(),
        }
    }

    /// The expression around this one, past parentheses and a lone `"${…}"`.
    pub fn parent(&self) -> Option<&'a Expr> {
        self.visit
            .parents
            .iter()
            .rev()
            .find(|parent| std::ptr::eq(parent.unwrapped(), **parent))
            .copied()
    }

    /// The dotted path of the argument that it stands in.
    pub fn path(&self) -> String {
        let blocks = self.visit.blocks.iter().map(|block| block.generated_kind());
        blocks
            .chain([&*self.visit.argument.name])
            .collect::<Vec<_>>()
            .join(".")
    }

    /// The expression up to the first of some trailing steps.
    pub fn before(&self, steps: &[Step]) -> Span {
        let span = self.visit.expr.span;
        Span {
            end: steps.first().map_or(span.end, |step| step.span.start),
            ..span
        }
    }
}

impl<'a> Context<'a> {
    /// A module's own faults are the same under every caller, so rules about them look only at the root.
    pub fn walk_root(&self, mut visit: impl FnMut(&Usage<'a, '_>)) {
        for node in self
            .nodes_in(Mount::ROOT)
            .filter(|node| self.item(*node).kind != Kind::Variable)
        {
            self.walk(node, &mut visit);
        }
    }

    pub fn walk(&self, node: Node, mut visit: impl FnMut(&Usage<'a, '_>)) {
        walk_body(self.config.item(node).body(), |inner| {
            visit(&Usage { node, visit: inner })
        });
    }

    /// The resource or module call that an expression starts with, and the steps after it.
    pub fn block_used(&self, usage: &Usage<'a, '_>) -> Option<(Node, &'a [Step])> {
        let (root, _) = usage.visit.expr.as_path()?;
        if matches!(root, "var" | "local")
            || matches!(
                &*usage.visit.argument.name,
                "depends_on" | "replace_triggered_by"
            )
        {
            return None;
        }
        let mount = self.mount(usage.node);
        let (item, steps) = self
            .module(mount)
            .target_of(self.item(usage.node), usage.visit)?;
        Some((self.node(mount, item), steps))
    }

    pub fn demand(&self, usage: &Usage) -> Demand {
        let (mut inner, mut is_whole) = (usage.visit.expr, true);
        for parent in usage.visit.parents.iter().rev() {
            match &parent.kind {
                ExprKind::Parenthesis(_) => {}
                ExprKind::Template(parts) if parts.len() == 1 => {}
                ExprKind::Conditional(parts) if !std::ptr::eq(&parts[0], inner) => {}
                ExprKind::Tuple(_) => is_whole = false,
                ExprKind::Object(entries)
                    if entries.iter().any(|(_, value)| std::ptr::eq(value, inner)) =>
                {
                    is_whole = false
                }
                ExprKind::Binary(Operator::Eq | Operator::NotEq, _) => return Demand::Anything,
                ExprKind::Call(call) if matches!(&*call.name, "coalesce") && is_whole => {
                    let is_last = call
                        .arguments
                        .last()
                        .is_some_and(|last| std::ptr::eq(last, inner));
                    return if is_last {
                        Demand::Single
                    } else {
                        Demand::Anything
                    };
                }
                ExprKind::Call(call) if !is_whole && &*call.name == "compact" => {
                    return Demand::Anything;
                }
                _ if !is_whole => return Demand::Unsure,
                ExprKind::Template(_) | ExprKind::Binary(..) | ExprKind::Not(_) => {
                    return Demand::Single;
                }
                ExprKind::For(each) if std::ptr::eq(&each.collection, inner) => {
                    return Demand::List;
                }
                ExprKind::Call(call) => {
                    const TAKE_LISTS: &str = "join concat element flatten compact coalescelist one length distinct toset sort";
                    return if TAKE_LISTS.split(' ').any(|name| name == &*call.name) {
                        Demand::List
                    } else {
                        Demand::Unsure
                    };
                }
                _ => return Demand::Unsure,
            }
            inner = parent;
        }
        let path = usage.path();
        match (
            self.item(usage.node).kind,
            self.schema_of(usage.node, &path).filter(|_| is_whole),
        ) {
            (Kind::Output, _) if path == "value" => Demand::Anything,
            (Kind::Local, _) => Demand::Passed,
            (_, Some(attribute)) if matches!(attribute.shape, Shape::List | Shape::Set) => {
                Demand::List
            }
            (_, Some(attribute)) if attribute.shape == Shape::Primitive => Demand::Single,
            (_, Some(attribute))
                if attribute.shape == Shape::Any && attribute.source != Source::Required =>
            {
                Demand::Anything
            }
            _ => Demand::Unsure,
        }
    }
}
