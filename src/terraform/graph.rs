//! The order in which Terraform visits a configuration. An edge goes from a node to what it waits for.

use std::cell::RefCell;
use std::collections::VecDeque;

use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Dialect;
use super::config::{Config, Mount, Node};
use super::module::{Kind, Reference, Role};
use super::syntax::ExprKind;

pub struct Graph {
    edges: DiGraph<(), ()>,
    /// A node can wait only for nodes of a lower rank, or of its own if they share a cycle.
    rank: Vec<u32>,
    cycles: Vec<Vec<Node>>,
    searches: RefCell<Searches>,
}

/// Rules ask about the order very often, so the searches share their memory.
struct Searches {
    count: u64,
    /// For each node, the number of a search.
    last_seen_in: Vec<u64>,
    stack: Vec<Node>,
}

fn index(node: Node) -> NodeIndex {
    NodeIndex::new(node.0 as usize)
}

impl Config {
    fn graph(&self) -> &Graph {
        self.graph.get_or_init(|| {
            let mut edges = DiGraph::with_capacity(self.node_count(), self.node_count() * 3);
            (0..self.node_count()).for_each(|_| _ = edges.add_node(()));
            for node in self.nodes() {
                self.connect(node, &mut |from, to| {
                    _ = edges.add_edge(index(from), index(to), ())
                });
            }
            let mut rank = vec![0; self.node_count()];
            let mut cycles = Vec::new();
            for (position, members) in petgraph::algo::kosaraju_scc(&edges).into_iter().enumerate()
            {
                members
                    .iter()
                    .for_each(|member| rank[member.index()] = position as u32);
                if members.len() > 1 || edges.contains_edge(members[0], members[0]) {
                    cycles.push(
                        members
                            .iter()
                            .map(|member| Node(member.index() as u32))
                            .collect(),
                    );
                }
            }
            let searches = Searches {
                count: 0,
                last_seen_in: vec![0; self.node_count()],
                stack: Vec::new(),
            };
            Graph {
                edges,
                rank,
                cycles,
                searches: RefCell::new(searches),
            }
        })
    }

    fn connect(&self, node: Node, edge: &mut impl FnMut(Node, Node)) {
        let (item, mount) = (self.item(node), self.mount(node));
        if let Some(call) = self.call_of(mount) {
            edge(node, call);
            let is_mere_value = matches!(item.kind, Kind::Variable | Kind::Local)
                && self.dialect == Dialect::OpenTofu;
            if !is_mere_value && !matches!(item.kind, Kind::Provider | Kind::Check) {
                edge(
                    self.completion(call),
                    if item.kind == Kind::Call {
                        self.completion(node)
                    } else {
                        node
                    },
                );
            }
        }
        if item.kind == Kind::Call {
            edge(self.completion(node), node);
        }
        if let Some(provider) = self.provider_of(node) {
            edge(node, provider);
        }
        for reference in &item.references {
            if let Some(waiter) = self.waiter(node, reference) {
                edge(waiter, self.awaited(node, reference));
            }
        }
    }

    /// Who waits because of a reference in `node`: the node itself or, for a module's input, that variable.
    pub fn waiter(&self, node: Node, reference: &Reference) -> Option<Node> {
        let item = self.item(node);
        match (item.kind, reference.role, self.child(node)) {
            (Kind::Call, Role::Argument(at), Some(child)) => self.find(
                child,
                &format!("var.{}", item.body().arguments[at as usize].name),
            ),
            (Kind::Call, Role::Argument(_), None) => Some(self.completion(node)),
            _ => Some(node),
        }
    }

    /// What a reference in `node` waits for: the target itself or, for a module, an output or its completion.
    pub fn awaited(&self, node: Node, reference: &Reference) -> Node {
        let target = self.node(self.mount(node), reference.target);
        if self.item(target).kind != Kind::Call {
            return target;
        }
        let output = reference
            .output
            .as_ref()
            .and_then(|name| self.find(self.child(target)?, &format!("output.{name}")));
        output.unwrap_or(self.completion(target))
    }

    /// The `provider` block that configures a resource, through inheritance and `providers` maps.
    pub fn provider_of(&self, resource: Node) -> Option<Node> {
        self.item(resource).mode()?;
        let (mount, name) = self.provider_slot(resource);
        self.find(mount, &format!("provider.{name}"))
    }

    /// The mount and the name under which a resource's provider is configured, even if it has no block.
    pub fn provider_slot(&self, resource: Node) -> (Mount, String) {
        let mut name = self.item(resource).provider().into_owned();
        let mut mount = self.provider_source(self.mount(resource));
        while let Some(call) = self.call_of(mount) {
            // A block with nothing but an alias only stands in for the caller's.
            let own = self
                .find(mount, &format!("provider.{name}"))
                .map(|provider| self.item(provider).body());
            let is_setting = |name: &str| !matches!(name, "alias" | "version");
            if own.is_some_and(|body| {
                !body.blocks.is_empty() || body.arguments.iter().any(|a| is_setting(&a.name))
            }) {
                break;
            }
            if let Some(ExprKind::Object(passed)) = self
                .item(call)
                .body()
                .value("providers")
                .map(|map| &map.kind)
            {
                let spelled = |expr: &super::syntax::Expr| {
                    expr.as_str().map(str::to_owned).or_else(|| expr.dotted())
                };
                let entry = passed
                    .iter()
                    .find(|(inner, _)| spelled(inner).as_ref() == Some(&name));
                name = entry.and_then(|(_, outer)| spelled(outer)).unwrap_or(name);
            }
            mount = self.provider_source(self.mount(call));
        }
        (mount, name)
    }

    /// What a node waits for directly.
    pub fn prerequisites(&self, node: Node) -> impl Iterator<Item = Node> {
        self.graph()
            .edges
            .neighbors(index(node))
            .map(|next| Node(next.index() as u32))
    }

    /// What waits for a node directly.
    pub fn dependents(&self, node: Node) -> impl Iterator<Item = Node> {
        self.graph()
            .edges
            .neighbors_directed(index(node), petgraph::Incoming)
            .map(|next| Node(next.index() as u32))
    }

    pub fn waits_for(&self, node: Node, prerequisite: Node) -> bool {
        let Graph { rank, searches, .. } = self.graph();
        let floor = rank[prerequisite.0 as usize];
        let Searches {
            count,
            last_seen_in,
            stack,
        } = &mut *searches.borrow_mut();
        *count += 1;
        stack.clear();
        stack.push(node);
        while let Some(node) = stack.pop() {
            for next in self
                .prerequisites(node)
                .filter(|next| rank[next.0 as usize] >= floor)
            {
                if next == prerequisite {
                    return true;
                } else if std::mem::replace(&mut last_seen_in[next.0 as usize], *count) != *count {
                    stack.push(next);
                }
            }
        }
        false
    }

    /// A shortest way of at least one edge, with both its ends.
    pub fn path(&self, from: Node, to: Node) -> Option<Vec<Node>> {
        let rank = |node: Node| self.graph().rank[node.0 as usize];
        let mut reached_from = FxHashMap::default();
        let mut queue = VecDeque::from([from]);
        while let Some(node) = queue.pop_front() {
            for next in self
                .prerequisites(node)
                .filter(|next| rank(*next) >= rank(to))
            {
                if next == to {
                    let back =
                        std::iter::successors(Some(node), |node| reached_from.get(node).copied());
                    let mut path: Vec<Node> = [to].into_iter().chain(back).collect();
                    path.reverse();
                    return Some(path);
                }
                if next != from && !reached_from.contains_key(&next) {
                    reached_from.insert(next, node);
                    queue.push_back(next);
                }
            }
        }
        None
    }

    /// The nearest wanted nodes that `node` waits for: the search does not go past one.
    pub fn nearest(&self, node: Node, is_wanted: impl Fn(Node) -> bool) -> Vec<Node> {
        let (mut seen, mut stack, mut found) = (FxHashSet::default(), vec![node], Vec::new());
        while let Some(node) = stack.pop() {
            for next in self.prerequisites(node).filter(|next| seen.insert(*next)) {
                if is_wanted(next) {
                    found.push(next)
                } else {
                    stack.push(next)
                }
            }
        }
        found.sort();
        found
    }

    /// Some nodes, and all that wait for them.
    pub fn with_dependents(&self, nodes: impl Iterator<Item = Node>) -> FxHashSet<Node> {
        let mut stack: Vec<Node> = nodes.collect();
        let mut found: FxHashSet<Node> = stack.iter().copied().collect();
        while let Some(node) = stack.pop() {
            stack.extend(self.dependents(node).filter(|next| found.insert(*next)));
        }
        found
    }

    /// Each set of nodes that all wait for one another.
    pub fn cycles(&self) -> &[Vec<Node>] {
        &self.graph().cycles
    }

    pub fn nodes_in_cycles(&self) -> usize {
        self.cycles().iter().map(Vec::len).sum()
    }

    /// Whether the node is the completion of a module that could not be read. Edges out of it are a guess:
    /// each of its outputs is taken to wait for all its inputs.
    pub fn is_opaque(&self, node: Node) -> bool {
        let call = self.declaration(node);
        call != node && self.child(call).is_none()
    }
}
