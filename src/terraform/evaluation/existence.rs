//! When a block has an instance, and when an expression is evaluated.

use super::Evaluation;
use crate::terraform::program::Node;
use crate::terraform::program::site::Site;
use crate::terraform::syntax::{FrameKind, Operator, Scope};
use crate::terraform::terms::{Condition, Function, Term, Value};

/// How deep a count is looked into to see that it is 0 or 1.
const MAX_COUNT_DEPTH: u8 = 5;

impl Evaluation<'_> {
    /// When a block has an instance, given that its module has one.
    pub fn has_instances(&self, block: Node) -> Condition {
        let declaration = self.program.declaration(block);
        match self.repetition_value(block) {
            Some(count) if declaration.repetition().is_count() => self.positive(count),
            Some(collection) => self.non_empty(collection),
            // OpenTofu can switch a single block off.
            None => match declaration.lifecycle("enabled") {
                Some(enabled) => self.truth(self.value(&Site::new(block, enabled))),
                None => Condition::ALWAYS,
            },
        }
    }

    /// When every module around a node has an instance.
    pub fn module_exists(&self, node: Node) -> Condition {
        let Some(call) = self.program.call_around(node) else {
            return Condition::ALWAYS;
        };
        let exists = self
            .answers
            .exists
            .answer(call, &self.nesting, || self.exists(call));
        exists.unwrap_or_else(|| self.truth(self.unresolved(call)))
    }

    /// When a block has an instance, and so has every module around it.
    pub fn exists(&self, block: Node) -> Condition {
        self.terms
            .and(self.module_exists(block), self.has_instances(block))
    }

    /// When an expression is evaluated, so that its failure would count.
    pub fn when_evaluated(&self, site: &Site) -> Condition {
        let repetition = self.program.declaration(site.node).repetition().expr();
        // `count` and `for_each` are evaluated even when they give no instance.
        let of_block = if repetition.is_some_and(|expr| expr.span.contains(site.expr.span)) {
            self.module_exists(site.node)
        } else {
            self.exists(site.node)
        };
        self.terms.and(of_block, self.guard(site.node, &site.scope))
    }

    /// When a scope within a block is reached: its loops have an element, and its tests lead there.
    pub fn guard(&self, node: Node, scope: &Scope) -> Condition {
        self.terms.all(scope.frames().map(|frame| {
            let value = |expr| {
                self.value(&Site {
                    node,
                    expr,
                    scope: frame.outer.clone(),
                })
            };
            match frame.kind {
                FrameKind::Loop(head) => self.non_empty(value(head.collection)),
                FrameKind::Test {
                    test,
                    outcome: true,
                } => self.truth(value(test)),
                FrameKind::Test {
                    test,
                    outcome: false,
                } => self.terms.not(self.truth(value(test))),
                FrameKind::Caught => Condition::ALWAYS,
            }
        }))
    }

    /// Whether a block has a `count` that is never above one.
    pub fn has_at_most_one(&self, block: Node) -> bool {
        self.program.declaration(block).repetition().is_count()
            && self
                .repetition_value(block)
                .is_some_and(|count| self.is_at_most_one(count))
    }

    pub(super) fn is_at_most_one(&self, count: Value) -> bool {
        is_at_most_one(self, count, MAX_COUNT_DEPTH)
    }
}

fn is_at_most_one(eval: &Evaluation, count: Value, depth_left: u8) -> bool {
    if depth_left == 0 {
        return false;
    }
    let part_is = |part| is_at_most_one(eval, part, depth_left - 1);
    match eval.terms.term(count) {
        Term::Conditional(_, a, b) | Term::Binary(Operator::Mul, a, b) => {
            part_is(*a) && part_is(*b)
        }
        Term::Call(Function::Length, lists) => {
            lists.iter().all(|list| match *eval.terms.term(*list) {
                Term::Instances(block) => {
                    eval.repetition_value(eval.node(block)).is_some_and(part_is)
                }
                _ => false,
            })
        }
        _ => eval
            .terms
            .as_number(count)
            .is_some_and(|count| count <= 1.0),
    }
}
