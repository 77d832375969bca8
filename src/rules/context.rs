//! What a rule is given.

use std::cell::OnceCell;
use std::sync::Arc;

use super::draft::Mark;
use super::excuse::Excuse;
use super::timeline::Timeline;
use crate::catalog::orders::{Constraint, Order};
use crate::catalog::traits::{self, Trait};
use crate::catalog::{self, Attribute};
use crate::environments::{Environment, Kind, Root};
use crate::terraform::evaluation::real_inputs::{RealInputs, Setting};
use crate::terraform::evaluation::{Evaluation, inputs};
use crate::terraform::module::Declaration;
use crate::terraform::program::{Graph, ModuleInstance, Node, Program, providers};
use crate::terraform::syntax::{Block, Expr, Step};
use crate::terraform::terms::{Condition, Terms};
use crate::terraform::unknowns::FirstPlan;
use crate::terraform::version::newest_pinned_meets;

/// Names are compared for the real inputs of so many environments. Further ones seldom differ.
const MAX_ENVIRONMENTS: usize = 4;

/// The parts of the model for one root.
pub struct Context<'a> {
    /// What is declared, and where.
    pub program: &'a Program,
    /// What waits for what.
    pub graph: &'a Graph,
    /// The forms of values, and the logic of conditions.
    pub terms: &'a Terms,
    /// The values of expressions, and when blocks exist.
    pub eval: &'a Evaluation<'a>,
    /// What the first plan does not know.
    pub first_plan: FirstPlan<'a>,
    /// The hidden orders that the user's settings add.
    pub own_orders: &'a [Order],
    /// When the blocks of a first apply start and end.
    pub timeline: Timeline<'a>,
    /// How the root is used. It is asked only where real values are needed.
    root: &'a dyn Fn() -> Option<Arc<Root>>,
    real_inputs: OnceCell<Vec<RealInputs>>,
}

impl<'a> Context<'a> {
    pub fn new(
        eval: &'a Evaluation<'a>,
        own_orders: &'a [Order],
        root: &'a dyn Fn() -> Option<Arc<Root>>,
    ) -> Self {
        let is_on_by_default = |block| {
            let is_on = eval.has_instances(block);
            eval.condition_at(is_on, |test| inputs::by_default(eval, test)) != Condition::NEVER
        };
        Self {
            program: eval.program,
            graph: eval.program.graph(),
            terms: eval.terms,
            eval,
            first_plan: FirstPlan::new(eval),
            own_orders,
            timeline: Timeline::of_first_apply(eval.program, is_on_by_default),
            root,
            real_inputs: OnceCell::new(),
        }
    }

    /// The inputs of the root's first environments or, if it has none, its defaults.
    pub fn real_inputs(&self) -> &[RealInputs] {
        let of_environment = |environment: &Arc<Environment>| {
            let inputs = &environment.inputs;
            RealInputs::new(self.eval, |name| match inputs.given.get(name) {
                Some(given) => Setting::Given(&given.value),
                None if inputs.surely_lacks(name) => Setting::Default,
                None => Setting::Unsure,
            })
        };
        self.real_inputs.get_or_init(|| match (self.root)() {
            Some(root) if root.environments.is_empty() => {
                vec![RealInputs::new(self.eval, |_| Setting::Default)]
            }
            Some(root) => {
                let first = root.environments.iter().take(MAX_ENVIRONMENTS);
                first.map(of_environment).collect()
            }
            None => Vec::new(),
        })
    }

    /// The excuse of a fault that no first apply meets, if the module that has it is an example.
    pub fn excuse_for_later(&self, owner: ModuleInstance) -> Option<Excuse> {
        let is_example = owner == ModuleInstance::ROOT
            && (self.root)().is_some_and(|root| root.kind == Kind::Example);
        is_example.then_some(Excuse::OnlyAnExample)
    }

    /// Whether an object is there before the first apply.
    pub fn exists_already(&self, resource: Node) -> bool {
        let imports_it = |import: &Block| {
            let Some((first, steps)) = import.body.value("to").and_then(Expr::as_path) else {
                return false;
            };
            let names = steps.iter().filter_map(Step::attribute);
            let address = Vec::from_iter([first].into_iter().chain(names)).join(".");
            let takes_every_instance = !steps.last().is_some_and(Step::is_index)
                || import.body.value("for_each").is_some()
                || self.eval.has_at_most_one(resource);
            takes_every_instance
                && self.program.find_within(ModuleInstance::ROOT, &address) == Some(resource)
        };
        let mut imports = self
            .program
            .module(ModuleInstance::ROOT)
            .blocks_of("import");
        self.has_trait(resource, Trait::ExistsOnce) || imports.any(imports_it)
    }

    /// Whether the release of a resource's provider that its pins lead to meets a constraint.
    pub fn provider_meets(&self, resource: Node, constraint: Option<&Constraint>) -> bool {
        constraint.is_none_or(|Constraint(text)| {
            newest_pinned_meets(&providers::pins_of(self.program, resource), text)
        })
    }

    pub fn declaration(&self, node: Node) -> &'a Declaration {
        self.program.declaration(node)
    }

    /// What the catalog says of an attribute of a resource.
    pub fn schema_of(&self, resource: Node, path: &str) -> Option<Attribute> {
        let resource = self.declaration(resource);
        catalog::outline(resource.mode()?, resource.type_name())?.attribute(path)
    }

    pub fn has_trait(&self, node: Node, wanted: Trait) -> bool {
        traits::has(self.declaration(node), wanted)
    }

    /// Marks the first line of a declaration.
    pub fn header(&self, node: Node, label: impl Into<String>) -> Mark {
        let node = self.program.declaring_node(node);
        Mark::new(node, self.declaration(node).block.header, label)
    }
}
