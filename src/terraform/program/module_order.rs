//! How an order gets into a module, and whether `depends_on` on its call would do harm.

use super::{Node, Program};
use crate::terraform::module::{Feature, Kind, Role};

/// A reason not to put `depends_on` on a module call.
pub enum Obstacle {
    /// What the call would wait for already reads something inside the module.
    Cycle { awaited: Node, reads: Node },
    /// A data source inside the module would be read only at apply.
    DefersRead(Node),
    /// Terraform would refuse it, or part of the module cannot be seen.
    RefusedOrUnsure,
}

/// What speaks against making a call wait for some nodes.
pub fn obstacle(program: &Program, call: Node, awaited: &[Node]) -> Option<Obstacle> {
    for &awaited in awaited {
        if let Some(route) = program.graph().route(awaited, call) {
            return Some(Obstacle::Cycle {
                awaited,
                reads: route[route.len() - 1],
            });
        }
    }
    if let Some(data_source) = data_source_inside(program, call) {
        return Some(Obstacle::DefersRead(data_source));
    }
    let is_in_the_way =
        |node| program.declaration(node).kind == Kind::Provider || program.is_opaque_call(node);
    if program.versions(call).is_legacy || program.nodes_inside(call).into_iter().any(is_in_the_way)
    {
        return Some(Obstacle::RefusedOrUnsure);
    }
    None
}

/// A data source that `depends_on` on this call would defer.
pub fn data_source_inside(program: &Program, call: Node) -> Option<Node> {
    program
        .nodes_inside(call)
        .into_iter()
        .find(|node| program.declaration(*node).is_data_source())
}

/// Whether Terraform surely accepts `count`, `for_each` and `depends_on` on a declaration.
pub fn takes_meta_arguments(program: &Program, node: Node) -> bool {
    if !program.declaration(node).is_module_call() {
        return true;
    }
    // A module that configures a provider of its own, at any depth, refuses all three.
    let is_provider = |inner| program.declaration(inner).kind == Kind::Provider;
    !program.is_opaque_call(node)
        && program.versions(node).have(Feature::ModuleMetaArguments)
        && !program.nodes_inside(node).into_iter().any(is_provider)
}

/// What refers to a node, sorted. Its own module's completion, which waits for all, is left out.
pub fn users(program: &Program, node: Node) -> Vec<Node> {
    let own_completion = program
        .call_around(node)
        .map(|call| program.completion(call));
    let mut users: Vec<Node> = program
        .graph()
        .dependents(node)
        .filter(|user| Some(*user) != own_completion)
        .collect();
    users.sort();
    users.dedup();
    users
}

/// Whether `user` names `target` in its `depends_on`, and nowhere else.
pub fn only_waits_for(program: &Program, user: Node, target: Node) -> bool {
    let references = program.declaration(user).references.iter();
    let mut uses = references
        .filter(|reference| program.awaited(user, reference) == target)
        .peekable();
    uses.peek().is_some() && uses.all(|reference| reference.role == Role::DependsOn)
}
