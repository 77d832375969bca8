//! Where a declaration's values can come from.
//!
//! The graph does not tell that: a provider and a `depends_on` make an edge and carry no value, and
//! a module call does not wait for what its own arguments use.

use rustc_hash::FxHashSet;

use super::graph::reachable;
use super::{Node, Program};
use crate::terraform::module::Kind;

impl Program {
    /// Some declarations, and all whose values they may use, directly or not.
    pub fn with_value_sources(&self, nodes: &[Node]) -> FxHashSet<Node> {
        let declarations = nodes.iter().map(|node| self.declaring_node(*node));
        reachable(declarations, |node| self.value_sources(node))
    }

    /// Some declarations, and all whose values or instances may depend on them.
    pub fn with_value_users(&self, nodes: impl IntoIterator<Item = Node>) -> FxHashSet<Node> {
        let users_of = |source: Node| {
            let dependents = self.graph().dependents(source);
            dependents.filter(move |user| self.takes_value_from(*user, source))
        };
        let all = reachable(nodes, users_of).into_iter();
        all.map(|node| self.declaring_node(node)).collect()
    }

    /// Takes the two ends of an edge of the graph.
    fn takes_value_from(&self, user: Node, source: Node) -> bool {
        let (declaration, kind) = (self.declaration(user), self.declaration(source).kind);
        let stays_in_module = self.module_instance(user) == self.module_instance(source);
        if self.is_completion(user) {
            // A module gives its outputs, and one that cannot be read may give any of its inputs.
            return !stays_in_module || kind == Kind::Output;
        }
        let mut references = declaration.value_references();
        declaration.kind == Kind::Variable
            || self.call_around(user) == Some(source)
            || references.any(|it| self.awaited(user, it) == source)
    }

    fn value_sources(&self, node: Node) -> Vec<Node> {
        // The call gives the module its inputs, and its instances their keys.
        let mut sources = Vec::from_iter(self.call_around(node));
        for reference in self.declaration(node).value_references() {
            let awaited = self.awaited(node, reference);
            sources.push(self.declaring_node(awaited));
            // A reference to a whole module may read any of its outputs.
            if self.is_completion(awaited)
                && let Some(called) = self.called_by(self.declaring_node(awaited))
            {
                let is_output = |inner: &Node| self.declaration(*inner).kind == Kind::Output;
                sources.extend(self.nodes_in(called).filter(is_output));
            }
        }
        sources
    }
}
