//! An expression in its place, and how to find one.
//!
//! A *path* here is dotted and has no indexes, as in `vpc_config.subnet_ids`.

use super::{ModuleInstance, Node, Program};
use crate::terraform::module::{Kind, MetaArgument, Role};
use crate::terraform::syntax::{Body, Expr, ExprKind, Scope, walk_body};

/// The first name of a path. An index may follow it, as in an entry of `ignore_changes`.
pub fn top_level_name(path: &str) -> &str {
    path.split(['.', '[']).next().unwrap_or_default()
}

/// An expression, with all that is needed to evaluate it.
#[derive(Clone)]
pub struct Site<'a> {
    /// The declaration that holds it.
    pub node: Node,
    pub expr: &'a Expr,
    /// The loops and tests around it, within that declaration.
    pub scope: Scope<'a>,
}

impl<'a> Site<'a> {
    /// An expression that stands directly in a top-level block.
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
    node: Node,
    body: &'a Body,
    pub scope: Scope<'a>,
}

impl<'a> BlockSite<'a> {
    /// Every argument in the block, at any depth.
    pub fn all_arguments(&self) -> Vec<Site<'a>> {
        let site = |expr| Site {
            node: self.node,
            expr,
            scope: self.scope.clone(),
        };
        let mut sites: Vec<Site> = self
            .body
            .arguments
            .iter()
            .map(|argument| site(&argument.value))
            .collect();
        for nested in self.nested(|_| true) {
            sites.extend(nested.all_arguments());
        }
        sites
    }

    /// Each occurrence of an argument in the block.
    pub fn arguments(&self, path: &str) -> Vec<Site<'a>> {
        let mut found = Vec::new();
        self.find_arguments(path, &mut found);
        found
    }

    /// The blocks directly in this one whose kind is wanted, seen through `dynamic`.
    fn nested(&self, is_wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Self> {
        let wanted = self
            .body
            .blocks
            .iter()
            .filter(move |block| is_wanted(block.generated_kind()));
        wanted.filter_map(|block| {
            let (body, scope) = self.scope.enter(block)?;
            Some(Self {
                node: self.node,
                body,
                scope,
            })
        })
    }

    fn find_arguments(&self, path: &str, found: &mut Vec<Site<'a>>) {
        let (name, rest) = path.split_once('.').unwrap_or((path, ""));
        if let Some(expr) = self.body.value(name) {
            find_in_literal(
                Site {
                    node: self.node,
                    expr,
                    scope: self.scope.clone(),
                },
                rest,
                found,
            );
        }
        if !rest.is_empty() {
            for nested in self.nested(|kind| kind == name) {
                nested.find_arguments(rest, found);
            }
        }
    }
}

fn find_in_literal<'a>(site: Site<'a>, path: &str, found: &mut Vec<Site<'a>>) {
    if path.is_empty() {
        return found.push(site);
    }
    if let ExprKind::Tuple(elements) = &site.expr.kind {
        for element in elements {
            find_in_literal(site.with(element), path, found);
        }
    }
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    if let Some((_, value)) = site
        .expr
        .entries()
        .iter()
        .rfind(|(key, _)| key.as_str() == Some(name))
    {
        find_in_literal(site.with(value), rest, found);
    }
}

/// An argument that goes to the provider.
#[derive(Clone)]
pub struct ProviderArgument<'a> {
    pub path: String,
    pub site: Site<'a>,
}

impl Program {
    fn top_level(&self, node: Node) -> BlockSite<'_> {
        BlockSite {
            node,
            body: self.declaration(node).body(),
            scope: Scope::default(),
        }
    }

    /// Each occurrence of an argument. The path leads through nested blocks and literal objects.
    pub fn arguments(&self, node: Node, path: &str) -> Vec<Site<'_>> {
        self.top_level(node).arguments(path)
    }

    /// The block whose attribute is all of an argument, as in `aws_route_table.zone[each.key].id`.
    pub fn block_in_argument(&self, node: Node, path: &str) -> Option<Node> {
        self.block_in(node, self.declaration(node).body().value(path)?)
    }

    /// The same for any expression of `node`.
    pub fn block_in(&self, node: Node, value: &Expr) -> Option<Node> {
        let (name, steps) = value.unwrapped().as_path()?;
        let (index, _) = self.module_of(node).resolve(name, steps)?;
        Some(self.node(self.module_instance(node), index))
    }

    /// Each occurrence of a nested block.
    pub fn nested_blocks(&self, node: Node, path: &str) -> Vec<BlockSite<'_>> {
        let mut blocks = vec![self.top_level(node)];
        for name in path.split('.') {
            blocks = blocks
                .iter()
                .flat_map(|block| block.nested(|kind| kind == name))
                .collect();
        }
        blocks
    }

    /// The arguments of a resource or a `provider` block, but for those that speak to Terraform.
    pub fn provider_arguments(&self, node: Node) -> Vec<ProviderArgument<'_>> {
        let mut arguments = Vec::new();
        walk_body(self.declaration(node).body(), |visit| {
            if !visit.parents.is_empty() {
                return;
            }
            let is_meta_argument = MetaArgument::named(&visit.argument.name)
                .is_some_and(|meta| !meta.is_only_for_module_calls());
            let outermost = visit.blocks.first().map(|block| &*block.kind);
            let is_in_meta_block =
                matches!(outermost, Some("lifecycle" | "provisioner" | "connection"));
            if !is_meta_argument && !is_in_meta_block {
                let site = Site {
                    node,
                    expr: visit.expr,
                    scope: visit.scope.clone(),
                };
                arguments.push(ProviderArgument {
                    path: visit.argument_path(),
                    site,
                });
            }
        });
        arguments
    }

    /// What the caller passes for a variable.
    pub fn passed_value(&self, variable: Node) -> Option<Site<'_>> {
        let call = self.call_around(variable)?;
        let passed = self
            .declaration(call)
            .body()
            .value(self.declaration(variable).name())?;
        Some(Site::new(call, passed))
    }

    /// Follows a site's value out through variables, to an argument of a call in `instance`.
    /// A site that stands in that instance is returned as it is.
    pub fn traced_out<'a>(&'a self, site: &Site<'a>, instance: ModuleInstance) -> Option<Site<'a>> {
        let mut site = site.clone();
        while self.module_instance(site.node) != instance {
            let mut variables = self.variables_behind(&site).into_iter();
            site = variables.find_map(|variable| self.passed_value(variable))?;
        }
        Some(site)
    }

    /// The variables of its own module that a site uses: directly, through locals or through
    /// `each`.
    fn variables_behind(&self, site: &Site) -> Vec<Node> {
        let references = &self.declaration(site.node).references;
        let within_site = references
            .iter()
            .filter(|reference| site.expr.span.contains(reference.span));
        let behind_each = references
            .iter()
            .filter(|reference| reference.role == Role::Repetition);
        let is_local = |node| self.declaration(node).kind == Kind::Local;

        let mut used = Vec::new();
        for reference in within_site.chain(behind_each) {
            let target = self.target(site.node, reference);
            if is_local(target) {
                used.extend(
                    self.graph()
                        .nearest_prerequisites(target, |node| !is_local(node)),
                );
            } else {
                used.push(target);
            }
        }
        used.retain(|node| {
            self.declaration(*node).kind == Kind::Variable
                && self.module_instance(*node) == self.module_instance(site.node)
        });
        used
    }
}
