//! What rules are given, and what they give back.

pub mod alignment;
pub mod deferral;
mod draft;
mod edit;
pub mod module_order;
mod names;
mod providers;
mod ties;
mod usage;

use std::ops::Deref;

pub use draft::{Change, Draft, Mark, Patch};
pub use names::{Named, Names};
pub use providers::Catalog;
pub use usage::{Demand, Usage};

use crate::catalog::orders::Order;
use crate::terraform::config::{Config, Mount, Node};
use crate::terraform::module::{Kind, Versions};
use crate::terraform::site::Site;
use crate::terraform::syntax::Span;

/// A configuration, with what the user's settings add to it.
pub struct Context<'a> {
    pub config: &'a Config,
    /// The user's own hidden orders.
    pub orders: &'a [Order],
}

impl Deref for Context<'_> {
    type Target = Config;

    fn deref(&self) -> &Config {
        self.config
    }
}

impl<'a> Context<'a> {
    /// The versions of Terraform that a node's module is written for.
    pub fn versions(&self, node: Node) -> Versions {
        self.module(self.mount(node)).versions
    }

    /// The first line of a declaration.
    pub fn header(&self, node: Node, label: impl Into<String>) -> Mark {
        let node = self.declaration(node);
        Mark::new(node, self.item(node).block.header, label)
    }

    /// The argument of a call in `mount` from which a site inside that call takes its value.
    pub fn entry(&self, site: &Site<'a>, mount: Mount) -> Option<Site<'a>> {
        let mut site = site.clone();
        while self.mount(site.node) != mount {
            let variables = self.variables_behind(site.node, site.expr.span);
            site = variables
                .into_iter()
                .find_map(|variable| self.config.binding(variable))?;
        }
        Some(site)
    }

    /// The variables of a node's module that a span uses, directly, through locals, or by way of `each`.
    pub fn variables_behind(&self, node: Node, span: Span) -> Vec<Node> {
        let references = &self.item(node).references;
        let inside = references
            .iter()
            .filter(|reference| span.contains(reference.span));
        let repeating = references
            .iter()
            .filter(|reference| reference.role == crate::terraform::module::Role::Repetition);
        let mut variables = Vec::new();
        for reference in inside.chain(repeating) {
            let target = self.node(self.mount(node), reference.target);
            match self.item(target).kind {
                Kind::Variable => variables.push(target),
                Kind::Local => variables
                    .extend(self.nearest(target, |next| self.item(next).kind != Kind::Local)),
                _ => {}
            }
        }
        variables.retain(|found| {
            self.item(*found).kind == Kind::Variable && self.mount(*found) == self.mount(node)
        });
        variables
    }
}
