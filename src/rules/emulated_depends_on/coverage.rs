//! Which resources of a module an imitated order holds back, and which it was meant to.
//!
//! Only names tell what was meant. `module_depends_on` is for the whole module, and
//! `addons_depends_on` for the resources whose names have the word `addon`.

use rustc_hash::FxHashSet;

use crate::catalog::traits::Trait;
use crate::rules::Context;
use crate::terraform::program::Node;
use crate::terraform::tree::file_name;

/// The words with which people name an order.
const ORDER_WORDS: [&str; 8] = [
    "depends",
    "depend",
    "dependency",
    "dependencies",
    "deps",
    "wait",
    "after",
    "prerequisites",
];
/// The words with which a name stands for the whole module.
const MODULE_WORDS: [&str; 3] = ["module", "mod", "this"];

/// An order that enters a module through a variable.
pub struct Emulation {
    pub call: Node,
    pub variable: Node,
    /// The variable is used for nothing but the order.
    pub is_carrier: bool,
    /// What the module is meant to wait for.
    pub awaited: Vec<Node>,
    /// The gates inside the module that the variable feeds.
    pub gates: Vec<Node>,
}

pub struct Coverage {
    pub waiting: Vec<Node>,
    /// The resources that do not wait, though nothing keeps them from it.
    free: Vec<Node>,
    /// The free resources that were plainly meant to wait.
    pub left_out: Vec<Node>,
}

impl Coverage {
    pub fn of(cx: &Context, emulation: &Emulation) -> Self {
        let Emulation {
            call,
            variable,
            awaited,
            gates,
            ..
        } = emulation;
        let mut resources = cx.program.nodes_inside(*call);
        resources.retain(|node| {
            cx.declaration(*node).is_resource()
                && !gates.contains(node)
                && cx.terms.can_hold(cx.eval.exists(*node))
        });
        let (waiting, mut free): (Vec<Node>, Vec<Node>) = resources
            .into_iter()
            .partition(|node| cx.graph.waits_for(*node, *variable));
        free.retain(|&node| {
            let is_ordered_anyway = awaited
                .iter()
                .all(|awaited| cx.graph.waits_for(node, *awaited));
            let must_come_first = awaited
                .iter()
                .chain(&waiting)
                .any(|later| cx.graph.waits_for(*later, node));
            needs_an_order(cx, node) && !is_ordered_anyway && !must_come_first
        });
        let left_out = meant_to_wait(cx, emulation, &waiting, &free);
        Self {
            waiting,
            free,
            left_out,
        }
    }

    /// Whether it holds back all that a real `depends_on` would.
    pub fn is_complete(&self) -> bool {
        self.free.is_empty() && !self.waiting.is_empty()
    }
}

fn meant_to_wait(
    cx: &Context,
    emulation: &Emulation,
    waiting: &[Node],
    free: &[Node],
) -> Vec<Node> {
    if emulation.is_carrier && waiting.is_empty() {
        return free.to_vec();
    }
    let subject = subject_of(cx.declaration(emulation.variable).name());
    let module_names = [
        cx.declaration(emulation.call).name(),
        file_name(&cx.program.module_of(emulation.variable).folder),
    ];
    let is_for_whole_module = emulation.is_carrier
        && module_names
            .iter()
            .any(|name| has_all_words(name, &subject));
    let is_picked_by_name =
        |node| !subject.is_empty() && has_all_words(cx.declaration(node).name(), &subject);

    // Another resource of its type waits, and the variable's name does not single that one out.
    let has_waiting_twin = |node| {
        let type_name = cx.declaration(node).type_name();
        let twins: Vec<Node> = waiting
            .iter()
            .copied()
            .filter(|other| cx.declaration(*other).type_name() == type_name)
            .collect();
        !twins.is_empty() && (is_for_whole_module || !twins.into_iter().any(is_picked_by_name))
    };
    // It hangs off something that the waiting resources need, as a role's policy does off the role.
    let inside: FxHashSet<Node> = cx
        .program
        .nodes_inside(emulation.call)
        .into_iter()
        .collect();
    let is_groundwork = |node| {
        let bases = cx
            .graph
            .nearest_prerequisites(node, |base| needs_an_order(cx, base));
        bases.iter().any(|base| {
            inside.contains(base)
                && waiting
                    .iter()
                    .any(|waiter| cx.graph.waits_for(*waiter, *base))
        })
    };
    free.iter()
        .copied()
        .filter(|&node| has_waiting_twin(node) || (is_for_whole_module && !is_groundwork(node)))
        .collect()
}

/// Whether creating a block calls an API or runs something, so that its order can matter.
fn needs_an_order(cx: &Context, node: Node) -> bool {
    let declaration = cx.declaration(node);
    let has_provisioner = declaration.body().blocks_of("provisioner").next().is_some();
    declaration.is_managed() && (has_provisioner || !cx.has_trait(node, Trait::CallsNoApi))
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(['_', '-'])
}

pub fn speaks_of_order(name: &str) -> bool {
    words(name).any(|word| ORDER_WORDS.contains(&word))
}

/// What a variable's name says must wait. There is no word if that is the whole module.
fn subject_of(name: &str) -> Vec<&str> {
    let before_order_word = words(name).take_while(|word| !ORDER_WORDS.contains(word));
    before_order_word
        .filter(|word| !MODULE_WORDS.contains(word))
        .collect()
}

/// A plural counts as its singular.
fn has_all_words(name: &str, wanted: &[&str]) -> bool {
    wanted.iter().all(|wanted| {
        words(name).any(|word| word.trim_end_matches('s') == wanted.trim_end_matches('s'))
    })
}
