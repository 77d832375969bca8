//! Visits expressions together with what surrounds them: the names in scope, and the tests that
//! guard them.

use std::rc::Rc;

use super::{Argument, Block, Body, Expr, ExprKind, LoopHead, LoopNames, Operator, Span, StepKind};

/// What encloses an expression within its top-level block.
#[derive(Clone, Default)]
pub struct Scope<'a>(Option<Rc<Frame<'a>>>);

pub struct Frame<'a> {
    pub kind: FrameKind<'a>,
    /// The scope of the frame's own expression.
    pub outer: Scope<'a>,
}

#[derive(Clone, Copy)]
pub enum FrameKind<'a> {
    /// The body of a `for`, or the content of a `dynamic` block.
    Loop(LoopHead<'a>),
    /// Errors count only where the test has this outcome.
    Test { test: &'a Expr, outcome: bool },
    /// `try` or `can` swallows errors.
    Caught,
}

impl<'a> Scope<'a> {
    pub fn with(&self, kind: FrameKind<'a>) -> Self {
        Self(Some(Rc::new(Frame {
            kind,
            outer: self.clone(),
        })))
    }

    /// From the innermost out.
    pub fn frames(&self) -> impl Iterator<Item = &Frame<'a>> {
        std::iter::successors(self.0.as_deref(), |frame| frame.outer.0.as_deref())
    }

    pub fn binds(&self, name: &str) -> bool {
        self.frames()
            .any(|frame| matches!(frame.kind, FrameKind::Loop(head) if head.binds(name)))
    }

    pub fn is_caught(&self) -> bool {
        self.frames()
            .any(|frame| matches!(frame.kind, FrameKind::Caught))
    }

    /// The body of a nested block and its scope, seen through `dynamic`.
    pub fn enter(&self, block: &'a Block) -> Option<(&'a Body, Self)> {
        if &*block.kind != "dynamic" {
            return Some((&block.body, self.clone()));
        }
        let named = block
            .body
            .value("iterator")
            .and_then(Expr::as_path)
            .map(|(name, _)| name);
        let iterator = named.unwrap_or(block.generated_kind());
        let head = LoopHead {
            names: LoopNames::Dynamic { iterator },
            collection: block.body.value("for_each")?,
        };
        let scope = self.with(FrameKind::Loop(head));
        Some((&block.body.blocks_of("content").next()?.body, scope))
    }
}

pub struct Visit<'a, 'w> {
    pub expr: &'a Expr,
    pub scope: &'w Scope<'a>,
    /// The expressions around it, outermost first.
    pub parents: &'w [&'a Expr],
    pub argument: &'a Argument,
    /// The nested blocks around the argument, outermost first. `content` is left out.
    pub blocks: &'w [&'a Block],
}

impl Visit<'_, '_> {
    /// The dotted path of the argument, through the nested blocks around it.
    pub fn argument_path(&self) -> String {
        let blocks = self.blocks.iter().map(|block| block.generated_kind());
        let names: Vec<&str> = blocks.chain([&*self.argument.name]).collect();
        names.join(".")
    }
}

struct Walker<'a, F> {
    visit: F,
    parents: Vec<&'a Expr>,
    blocks: Vec<&'a Block>,
}

/// Visits every expression of a body, parents first.
pub fn walk_body<'a>(body: &'a Body, visit: impl FnMut(&Visit<'a, '_>)) {
    Walker {
        visit,
        parents: Vec::new(),
        blocks: Vec::new(),
    }
    .body(body, &Scope::default());
}

/// The names that an argument uses and that no loop in it binds, each with its place.
pub fn names_in(argument: &Argument) -> Vec<(String, Span)> {
    let mut names = Vec::new();
    let mut walker = Walker {
        visit: |visit: &Visit<'_, '_>| {
            if let Some((name, _)) = visit.expr.as_path()
                && !visit.scope.binds(name)
            {
                names.push((name.to_owned(), visit.expr.span));
            }
        },
        parents: Vec::new(),
        blocks: Vec::new(),
    };
    walker.expr(&argument.value, &Scope::default(), argument);
    names
}

impl<'a, F: FnMut(&Visit<'a, '_>)> Walker<'a, F> {
    fn body(&mut self, body: &'a Body, scope: &Scope<'a>) {
        for argument in &body.arguments {
            self.expr(&argument.value, scope, argument);
        }
        for block in &body.blocks {
            self.blocks.push(block);
            if let Some(collection) = block
                .body
                .argument("for_each")
                .filter(|_| &*block.kind == "dynamic")
            {
                self.expr(&collection.value, scope, collection);
            }
            if let Some((body, scope)) = scope.enter(block) {
                self.body(body, &scope);
            }
            self.blocks.pop();
        }
    }

    fn expr(&mut self, expr: &'a Expr, scope: &Scope<'a>, argument: &'a Argument) {
        (self.visit)(&Visit {
            expr,
            scope,
            parents: &self.parents,
            argument,
            blocks: &self.blocks,
        });
        self.parents.push(expr);
        let mut walk = |expr: &'a Expr, scope: &Scope<'a>| self.expr(expr, scope, argument);
        let given = |test: &'a Expr, outcome: bool| scope.with(FrameKind::Test { test, outcome });
        match &expr.kind {
            ExprKind::Null
            | ExprKind::Bool(_)
            | ExprKind::Number(_)
            | ExprKind::String(_)
            | ExprKind::Name(_) => {}
            ExprKind::Template(parts) | ExprKind::Tuple(parts) => {
                parts.iter().for_each(|part| walk(part, scope))
            }
            ExprKind::Object(entries) => entries
                .iter()
                .flat_map(|(k, v)| [k, v])
                .for_each(|part| walk(part, scope)),
            ExprKind::Not(inner) | ExprKind::Parenthesis(inner) => walk(inner, scope),
            ExprKind::Traversal(base, steps) => {
                if !matches!(base.kind, ExprKind::Name(_)) {
                    walk(base, scope);
                }
                for step in steps {
                    if let StepKind::Index(key) = &step.kind {
                        walk(key, scope);
                    }
                }
            }
            ExprKind::Call(call) if matches!(&*call.name, "try" | "can") => {
                let caught = scope.with(FrameKind::Caught);
                // When every argument of `try` fails, so does the call; a lone one leaves no way
                // out.
                let is_hopeless = &*call.name == "try" && call.arguments.len() == 1;
                call.arguments
                    .iter()
                    .for_each(|argument| walk(argument, if is_hopeless { scope } else { &caught }));
            }
            ExprKind::Call(call) => call
                .arguments
                .iter()
                .for_each(|argument| walk(argument, scope)),
            // Older versions do not short-circuit. Assuming that they do errs towards silence.
            ExprKind::Binary(operator @ (Operator::And | Operator::Or), sides) => {
                let [left, right] = &**sides;
                walk(left, &given(right, *operator == Operator::And));
                walk(right, &given(left, *operator == Operator::And));
            }
            ExprKind::Binary(_, sides) => sides.iter().for_each(|side| walk(side, scope)),
            ExprKind::Conditional(parts) => {
                let [test, then, otherwise] = &**parts;
                walk(test, scope);
                walk(then, &given(test, true));
                walk(otherwise, &given(test, false));
            }
            ExprKind::For(each) => {
                walk(&each.collection, scope);
                let mut inner = scope.with(FrameKind::Loop(each.head()));
                if let Some(test) = &each.filter {
                    walk(test, &inner);
                    inner = inner.with(FrameKind::Test {
                        test,
                        outcome: true,
                    });
                }
                each.key
                    .iter()
                    .chain([&each.value])
                    .for_each(|part| walk(part, &inner));
            }
        }
        self.parents.pop();
    }
}
