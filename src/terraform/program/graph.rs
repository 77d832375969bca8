//! Questions about the order. An edge goes from a node to what it waits for.

use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Node;
use super::closure::{self, Closure};
use crate::terraform::budget::Budget;

/// Building the closure costs about as much as so many searches through all the nodes.
const SEARCHES_PER_CLOSURE: usize = 4;

pub struct Graph {
    edges: DiGraph<(), ()>,
    /// A node can wait only for nodes of a lower rank, or of its own if they share a cycle.
    ranks: Vec<u32>,
    cycles: Vec<Vec<Node>>,
    scratch: RefCell<Scratch>,
    /// It is built once the searches have cost about as much as that does.
    closure: OnceCell<Closure>,
    budget: Rc<Budget>,
}

/// Rules ask about the order very often, so the searches share their memory.
struct Scratch {
    /// The number of the present search.
    search: u64,
    /// For each node, the last search that reached it.
    last_reached_in: Vec<u64>,
    stack: Vec<Node>,
    /// How many nodes all searches so far have gone through.
    nodes_searched: usize,
}

fn index_of(node: Node) -> NodeIndex {
    NodeIndex::new(node.0 as usize)
}

fn node_at(index: NodeIndex) -> Node {
    Node(index.index() as u32)
}

impl Graph {
    pub(super) fn new(node_count: usize, pairs: Vec<(Node, Node)>, budget: Rc<Budget>) -> Self {
        let mut edges = DiGraph::with_capacity(node_count, pairs.len());
        for _ in 0..node_count {
            edges.add_node(());
        }
        for (from, to) in pairs {
            edges.add_edge(index_of(from), index_of(to), ());
        }

        let (mut ranks, mut cycles) = (vec![0; node_count], Vec::new());
        for (rank, members) in (0..).zip(petgraph::algo::kosaraju_scc(&edges)) {
            for member in &members {
                ranks[member.index()] = rank;
            }
            if members.len() > 1 || edges.contains_edge(members[0], members[0]) {
                cycles.push(members.into_iter().map(node_at).collect());
            }
        }
        let scratch = Scratch {
            search: 0,
            last_reached_in: vec![0; node_count],
            stack: Vec::new(),
            nodes_searched: 0,
        };
        Self {
            edges,
            ranks,
            cycles,
            scratch: RefCell::new(scratch),
            closure: OnceCell::new(),
            budget,
        }
    }

    /// What a node waits for directly.
    pub fn prerequisites(&self, node: Node) -> impl Iterator<Item = Node> {
        self.neighbours(node, Direction::Outgoing)
    }

    /// What waits for a node directly.
    pub fn dependents(&self, node: Node) -> impl Iterator<Item = Node> {
        self.neighbours(node, Direction::Incoming)
    }

    fn neighbours(&self, node: Node, direction: Direction) -> impl Iterator<Item = Node> {
        self.budget.spend(1);
        self.edges
            .neighbors_directed(index_of(node), direction)
            .inspect(|_| self.budget.spend(1))
            .map(node_at)
    }

    /// The prerequisites of a node whose rank allows that they lead to `goal`.
    fn steps_towards(&self, node: Node, goal: Node) -> impl Iterator<Item = Node> {
        let lowest = self.rank(goal);
        self.prerequisites(node)
            .filter(move |next| self.rank(*next) >= lowest)
    }

    /// Whether a node waits for another, directly or not.
    pub fn waits_for(&self, node: Node, prerequisite: Node) -> bool {
        let count = self.ranks.len();
        if count > closure::MAX_NODES
            || self.scratch.borrow().nodes_searched < count * SEARCHES_PER_CLOSURE
        {
            return self.search_from(node, prerequisite);
        }
        self.budget.spend(1);
        self.closure()
            .leads(self.rank(node), self.rank(prerequisite))
    }

    fn rank(&self, node: Node) -> u32 {
        self.ranks[node.0 as usize]
    }

    fn closure(&self) -> &Closure {
        self.closure.get_or_init(|| {
            let ends = self
                .edges
                .raw_edges()
                .iter()
                .map(|edge| [edge.source(), edge.target()]);
            let pairs = ends.map(|ends| ends.map(|end| self.rank(node_at(end))).into());
            Closure::new(self.ranks.len(), pairs.collect())
        })
    }

    fn search_from(&self, node: Node, prerequisite: Node) -> bool {
        let Scratch {
            search,
            last_reached_in,
            stack,
            nodes_searched,
        } = &mut *self.scratch.borrow_mut();
        *search += 1;
        stack.clear();
        stack.push(node);
        while let Some(node) = stack.pop() {
            *nodes_searched += 1;
            for next in self.steps_towards(node, prerequisite) {
                if next == prerequisite {
                    return true;
                }
                if last_reached_in[next.0 as usize] != *search {
                    last_reached_in[next.0 as usize] = *search;
                    stack.push(next);
                }
            }
        }
        false
    }

    /// A shortest route of at least one edge, from its start up to the node before `to`.
    pub fn route(&self, from: Node, to: Node) -> Option<Vec<Node>> {
        Self::shortest_route(from, to, |node| self.steps_towards(node, to))
    }

    /// Like [`Self::route`], along the edges that `next_of` gives.
    pub fn shortest_route<I: IntoIterator<Item = Node>>(
        from: Node,
        to: Node,
        next_of: impl Fn(Node) -> I,
    ) -> Option<Vec<Node>> {
        let mut reached_from = FxHashMap::default();
        let mut queue = VecDeque::from([from]);
        while let Some(node) = queue.pop_front() {
            for next in next_of(node) {
                if next == to {
                    let back =
                        std::iter::successors(Some(node), |node| reached_from.get(node).copied());
                    let mut route: Vec<Node> = back.collect();
                    route.reverse();
                    return Some(route);
                }
                if next != from && !reached_from.contains_key(&next) {
                    reached_from.insert(next, node);
                    queue.push_back(next);
                }
            }
        }
        None
    }

    /// The wanted nodes that `node` waits for, sorted. The search does not go past a wanted one.
    pub fn nearest_prerequisites(&self, node: Node, is_wanted: impl Fn(Node) -> bool) -> Vec<Node> {
        let (mut seen, mut stack, mut found) = (FxHashSet::default(), vec![node], Vec::new());
        while let Some(node) = stack.pop() {
            for next in self.prerequisites(node).filter(|next| seen.insert(*next)) {
                if is_wanted(next) {
                    found.push(next);
                } else {
                    stack.push(next);
                }
            }
        }
        found.sort();
        found
    }

    /// Some nodes, and all that wait for them.
    pub fn with_dependents(&self, nodes: impl IntoIterator<Item = Node>) -> FxHashSet<Node> {
        reachable(nodes, |node| self.dependents(node))
    }

    /// Some nodes, and all that they wait for.
    pub fn with_prerequisites(&self, nodes: impl IntoIterator<Item = Node>) -> FxHashSet<Node> {
        reachable(nodes, |node| self.prerequisites(node))
    }

    /// Each set of nodes that all wait for one another.
    pub fn cycles(&self) -> &[Vec<Node>] {
        &self.cycles
    }

    pub fn nodes_in_cycles(&self) -> usize {
        self.cycles.iter().map(Vec::len).sum()
    }
}

pub(super) fn reachable<I: IntoIterator<Item = Node>>(
    starts: impl IntoIterator<Item = Node>,
    next_of: impl Fn(Node) -> I,
) -> FxHashSet<Node> {
    let mut stack: Vec<Node> = starts.into_iter().collect();
    let mut reached: FxHashSet<Node> = stack.iter().copied().collect();
    while let Some(node) = stack.pop() {
        let next = next_of(node).into_iter();
        stack.extend(next.filter(|next| reached.insert(*next)));
    }
    reached
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_closure_answers_as_a_search_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in [1, 7, 64, 65, 150] {
            let mut node = || Node(random.u32(..count));
            let pairs = Vec::from_iter((0..count * 5 / 4).map(|_| (node(), node())));
            let graph = Graph::new(count as usize, pairs, Rc::default());
            for (from, to) in (0..count * count).map(|it| (Node(it / count), Node(it % count))) {
                let leads = graph.closure().leads(graph.rank(from), graph.rank(to));
                assert_eq!(leads, graph.search_from(from, to), "{from:?} to {to:?}");
            }
        }
    }
}
