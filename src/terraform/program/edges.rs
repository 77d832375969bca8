//! What waits for what. The edges are those of `terraform graph`.

use super::{Node, Program, providers};
use crate::terraform::Dialect;
use crate::terraform::module::{Kind, Reference, Role};

impl Program {
    /// Each pair is a node and something that it waits for.
    pub(super) fn edges(&self) -> Vec<(Node, Node)> {
        let mut edges = Vec::with_capacity(self.instance_of_node.len() * 3);
        for node in self.nodes() {
            let declaration = self.declaration(node);
            if let Some(call) = self.call_around(node) {
                edges.push((node, call));
                if self.delays_completion(declaration.kind) {
                    edges.push((self.completion(call), self.whole(node)));
                }
            }
            if declaration.is_module_call() {
                edges.push((self.completion(node), node));
            }
            if let Some(provider) = providers::block_of(self, node) {
                edges.push((node, provider));
            }
            for reference in &declaration.references {
                if let Some(waiter) = self.waiter(node, reference)
                    && !self.is_own_instance(node, reference)
                {
                    edges.push((waiter, self.awaited(node, reference)));
                }
            }
        }
        edges
    }

    /// Terraform passes over the one instance that names itself in its `depends_on`.
    fn is_own_instance(&self, holder: Node, reference: &Reference) -> bool {
        let declaration = self.declaration(holder);
        reference.role == Role::DependsOn
            && declaration.is_resource()
            && self.target(holder, reference) == holder
            && (declaration.repetition().is_single() || reference.has_literal_key)
    }

    /// Whether a module is complete only once a declaration of this kind is.
    fn delays_completion(&self, kind: Kind) -> bool {
        match kind {
            Kind::Provider | Kind::Check => false,
            Kind::Variable | Kind::Local => self.dialect == Dialect::Terraform,
            _ => true,
        }
    }

    /// The node that stands for all of a declaration: for a module call, its completion.
    pub fn whole(&self, node: Node) -> Node {
        if self.declaration(node).is_module_call() {
            self.completion(node)
        } else {
            node
        }
    }

    /// Who waits because of a reference in `holder`. In an argument of a module call, that is not
    /// the call but the variable that the argument sets, and nobody if there is no such variable.
    pub fn waiter(&self, holder: Node, reference: &Reference) -> Option<Node> {
        let declaration = self.declaration(holder);
        match reference.role {
            Role::Argument(_) if self.is_opaque_call(holder) => Some(self.completion(holder)),
            Role::Argument(position) if declaration.is_module_call() => self.variable_of(
                holder,
                &declaration.body().arguments[position as usize].name,
            ),
            _ => Some(holder),
        }
    }

    /// What a reference in `holder` waits for. Of a module, that is one output or the whole.
    pub fn awaited(&self, holder: Node, reference: &Reference) -> Node {
        let target = self.target(holder, reference);
        let output = reference
            .output
            .as_ref()
            .and_then(|name| self.output_of(target, name));
        output.unwrap_or_else(|| self.whole(target))
    }
}
