//! Walks the expressions of declarations, for the rules that care how something is written.

use super::site::Site;
use super::{ModuleInstance, Node, Program};
use crate::terraform::module::Kind;
use crate::terraform::syntax::{Expr, Step, Visit, lists_addresses, walk_body};

/// An expression that a walk has come to. Unlike a [`Site`], it knows the expressions around it.
pub struct Usage<'a, 'w> {
    program: &'a Program,
    /// The declaration that holds it.
    pub node: Node,
    pub visit: &'w Visit<'a, 'w>,
}

/// Visits every expression of a declaration, parents first.
pub fn walk<'a>(program: &'a Program, node: Node, mut visitor: impl FnMut(&Usage<'a, '_>)) {
    walk_body(program.declaration(node).body(), |visit| {
        visitor(&Usage {
            program,
            node,
            visit,
        })
    });
}

/// Visits the expressions of the root module, but for those in its variables. Every module is
/// analysed as a root once, so a fault that does not depend on the caller is found there.
pub fn walk_root<'a>(program: &'a Program, mut visitor: impl FnMut(&Usage<'a, '_>)) {
    for node in program.nodes_in(ModuleInstance::ROOT) {
        if program.declaration(node).kind != Kind::Variable {
            walk(program, node, &mut visitor);
        }
    }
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
        let mut outwards = self.visit.parents.iter().rev().copied();
        outwards.find(|parent| std::ptr::eq(parent.unwrapped(), *parent))
    }

    /// Whether a `try` or `can` around the expression swallows its failure.
    pub fn is_caught(&self) -> bool {
        self.visit.scope.is_caught()
    }

    /// The declaration that the expression starts with, and the steps after it.
    pub fn target(&self) -> Option<(Node, &'a [Step])> {
        let program = self.program;
        let instance = program.module_instance(self.node);
        let (index, steps) = program
            .module(instance)
            .target_of(program.declaration(self.node), self.visit)?;
        Some((program.node(instance, index), steps))
    }

    /// The steps after `target`, if the expression starts with that declaration.
    pub fn steps_after(&self, target: Node) -> Option<&'a [Step]> {
        match self.target()? {
            (found, steps) if found == target => Some(steps),
            _ => None,
        }
    }

    /// Like [`Self::target`], but only for a resource or a module call whose value is used.
    pub fn block_used(&self) -> Option<(Node, &'a [Step])> {
        let (root, _) = self.visit.expr.as_path()?;
        if lists_addresses(&self.visit.argument.name) || matches!(root, "var" | "local") {
            return None;
        }
        self.target()
    }

    /// The source of the expression, without some steps at its end.
    pub fn text_before(&self, steps: &[Step]) -> &'a str {
        self.program
            .text(self.node, self.visit.expr.span_before(steps))
    }

    /// The source of some consecutive steps of the expression.
    pub fn text_of(&self, steps: &[Step]) -> &'a str {
        match (steps.first(), steps.last()) {
            (Some(first), Some(last)) => self.program.text(self.node, first.span.to(last.span)),
            _ => "",
        }
    }
}
