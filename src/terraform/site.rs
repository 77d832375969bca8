//! An expression in its place, and how to find one.

use super::config::{Config, Node};
use super::syntax::{Body, Expr, ExprKind, Scope};
use super::term::Value;

#[derive(Clone)]
pub struct Site<'a> {
    pub node: Node,
    pub expr: &'a Expr,
    pub scope: Scope<'a>,
}

impl<'a> Site<'a> {
    /// An expression directly in a top-level block.
    pub fn new(node: Node, expr: &'a Expr) -> Self {
        Self {
            node,
            expr,
            scope: Scope::default(),
        }
    }

    /// Another expression in the same scope.
    pub fn with(&self, expr: &'a Expr) -> Self {
        Self {
            expr,
            ..self.clone()
        }
    }
}

/// One occurrence of a nested block.
pub struct BlockSite<'a> {
    pub body: &'a Body,

    pub scope: Scope<'a>,
}

impl Config {
    /// Each occurrence of an argument, by a dotted path through nested blocks, `dynamic` and literal objects.
    pub fn arguments(&self, node: Node, path: &str) -> Vec<Site<'_>> {
        let mut found = Vec::new();
        in_body(
            self.item(node).body(),
            &Scope::default(),
            path,
            &mut |expr, scope| {
                found.push(Site {
                    node,
                    expr,
                    scope: scope.clone(),
                });
            },
        );
        found
    }

    /// The value of an argument that occurs once.
    pub fn argument(&self, node: Node, path: &str) -> Option<Value> {
        match &self.arguments(node, path)[..] {
            [only] => Some(self.value(only)),
            _ => None,
        }
    }

    /// Each occurrence of a nested block, by a dotted path.
    pub fn blocks(&self, node: Node, path: &str) -> Vec<BlockSite<'_>> {
        let block = &self.item(node).block;
        let top = vec![BlockSite {
            body: &block.body,
            scope: Scope::default(),
        }];
        path.split('.').fold(top, |outer, kind| {
            let mut inner = Vec::new();
            for site in &outer {
                for block in site
                    .body
                    .blocks
                    .iter()
                    .filter(|block| block.generated_kind() == kind)
                {
                    inner.extend(
                        site.scope
                            .enter(block)
                            .map(|(body, scope)| BlockSite { body, scope }),
                    );
                }
            }
            inner
        })
    }

    /// What the caller passes for a variable.
    pub fn binding(&self, variable: Node) -> Option<Site<'_>> {
        let call = self.call_of(self.mount(variable))?;
        Some(Site::new(
            call,
            self.item(call).body().value(self.item(variable).name())?,
        ))
    }
}

fn in_body<'a>(
    body: &'a Body,
    scope: &Scope<'a>,
    path: &str,
    found: &mut dyn FnMut(&'a Expr, &Scope<'a>),
) {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    if let Some(value) = body.value(name) {
        in_expr(value, rest, &mut |expr| found(expr, scope));
    }
    for block in body
        .blocks
        .iter()
        .filter(|block| !rest.is_empty() && block.generated_kind() == name)
    {
        if let Some((body, scope)) = scope.enter(block) {
            in_body(body, &scope, rest, found);
        }
    }
}

fn in_expr<'a>(expr: &'a Expr, path: &str, found: &mut dyn FnMut(&'a Expr)) {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    match &expr.kind {
        _ if path.is_empty() => found(expr),
        ExprKind::Tuple(elements) => elements
            .iter()
            .for_each(|element| in_expr(element, path, found)),
        ExprKind::Object(entries) => {
            if let Some((_, value)) = entries.iter().rfind(|(key, _)| key.as_str() == Some(name)) {
                in_expr(value, rest, found);
            }
        }
        _ => {}
    }
}
