//! What a rule is given.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::{Mark, Race};
use super::excuse::Excuse;
use super::timeline::Timeline;
use crate::catalog::orders::{Constraint, Order};
use crate::catalog::policies::{self, Statement};
use crate::catalog::traits::{self, Trait};
use crate::catalog::{self, Attribute};
use crate::environments::{Environment, Kind, Root};
use crate::terraform::evaluation::cases::Case;
use crate::terraform::evaluation::real_inputs::{RealInputs, Setting};
use crate::terraform::evaluation::{Evaluation, inputs};
use crate::terraform::module::{self, Declaration};
use crate::terraform::program::site::Site;
use crate::terraform::program::{Graph, ModuleInstance, Node, Program, providers};
use crate::terraform::syntax::{Expr, Step};
use crate::terraform::terms::{Condition, Terms};
use crate::terraform::unknowns::FirstPlan;
use crate::terraform::version::newest_pinned_meets;

/// Values are worked out for so many different sets of real inputs.
const MAX_REAL_INPUTS: usize = 12;

/// A rule asks the graph about so many possible prerequisites before it evaluates anything. With
/// more, it is quicker to find out first which of them are meant.
pub const MAX_ASKED_OF_THE_GRAPH: usize = 32;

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
    /// Where a fix is tried, only these blocks can lack an order.
    pub suspects: Option<&'a FxHashSet<Node>>,
    /// The blocks that were found to lack an order, whether or not they got a finding.
    pub unordered: RefCell<FxHashSet<Node>>,
    /// When the blocks of a first apply start and end.
    timeline: Timeline<'a>,
    /// An example is applied all at once, so it loses no head start to blocks that exist.
    timeline_of_example: Timeline<'a>,
    /// How the root is used. It is asked only where real values are needed.
    root: &'a dyn Fn() -> Option<Arc<Root>>,
    real_inputs: OnceCell<Vec<RealInputs>>,
    imports: OnceCell<Vec<Node>>,
    statements: RefCell<FxHashMap<Case, Rc<[Statement]>>>,
}

impl<'a> Context<'a> {
    pub fn new(
        eval: &'a Evaluation<'a>,
        own_orders: &'a [Order],
        root: &'a dyn Fn() -> Option<Arc<Root>>,
    ) -> Self {
        Self {
            program: eval.program,
            graph: eval.program.graph(),
            terms: eval.terms,
            eval,
            first_plan: FirstPlan::new(eval),
            own_orders,
            suspects: None,
            unordered: RefCell::default(),
            timeline: Timeline::of_first_apply(eval.program),
            timeline_of_example: Timeline::of_plan(eval.program),
            root,
            real_inputs: OnceCell::new(),
            imports: OnceCell::new(),
            statements: RefCell::default(),
        }
    }

    pub fn may_lack_an_order(&self, block: Node) -> bool {
        self.suspects.is_none_or(|all| all.contains(&block))
    }

    /// Those of the policy in an argument of `user`. They are the same for every user, and many
    /// orders ask about one policy.
    pub fn statements(&self, user: Node, policy: Case) -> Rc<[Statement]> {
        let read = || policies::statements(self.eval, user, policy).into();
        self.statements
            .borrow_mut()
            .entry(policy)
            .or_insert_with(read)
            .clone()
    }

    /// How the root is used, if that can be told.
    pub fn root(&self) -> Option<Arc<Root>> {
        (self.root)()
    }

    /// The differing inputs of the root's environments, or the defaults of a library. A module that
    /// is only called has none, since its callers give them.
    pub fn real_inputs(&self) -> &[RealInputs] {
        self.real_inputs.get_or_init(|| match (self.root)() {
            Some(root) if !root.environments.is_empty() => self.inputs_of(&root.environments),
            Some(root) if root.kind != Kind::Called => {
                vec![RealInputs::new(self.eval, None, |_| Setting::Default)]
            }
            _ => vec![RealInputs::default()],
        })
    }

    fn inputs_of(&self, environments: &[Arc<Environment>]) -> Vec<RealInputs> {
        let mut all = Vec::<RealInputs>::new();
        for environment in environments {
            let (inputs, workspace) = (&environment.inputs, environment.workspace.as_deref());
            let real = RealInputs::new(self.eval, workspace, |name| match inputs.given.get(name) {
                Some(given) => Setting::Given(&given.value),
                None if inputs.surely_lacks(name) => Setting::Default,
                None => Setting::Unsure,
            });
            let position = all.iter().position(|other| other.has_the_values_of(&real));
            if position.is_none() && all.len() == MAX_REAL_INPUTS {
                break;
            }
            let position = position.unwrap_or_else(|| {
                all.push(real);
                all.len() - 1
            });
            all[position].environments.push(environment.name.clone());
        }
        all
    }

    /// Why `user` comes to no harm in a first apply, although it does not wait for `needed`.
    pub fn excuse_for_race(&self, user: Node, needed: Node, race: Race) -> Option<Excuse> {
        let eval = self.eval;
        let is_created = |block| {
            let is_on = eval.has_instances(block);
            let mut deployed = self
                .real_inputs()
                .iter()
                .filter(|it| !it.environments.is_empty())
                .peekable();
            match deployed.peek() {
                Some(_) => deployed.all(|it| it.condition(eval, block, is_on) != Condition::NEVER),
                None => {
                    eval.condition_at(is_on, |test| inputs::by_default(eval, test))
                        != Condition::NEVER
                }
            }
        };
        let timeline = match self.is_example() {
            true => &self.timeline_of_example,
            false => &self.timeline,
        };
        timeline.excuse(user, needed, race, &is_created)
    }

    fn is_example(&self) -> bool {
        (self.root)().is_some_and(|root| root.kind == Kind::Example)
    }

    /// The excuse of a fault that no first apply meets, if the module that has it is an example.
    pub fn excuse_for_later(&self, owner: ModuleInstance) -> Option<Excuse> {
        (owner == ModuleInstance::ROOT && self.is_example()).then_some(Excuse::OnlyAnExample)
    }

    /// Whether an object is there before the first apply.
    pub fn exists_already(&self, resource: Node) -> bool {
        let (program, eval) = (self.program, self.eval);
        let repeated = program.with_calls_around(resource).filter(|block| {
            !self.declaration(*block).repetition().is_single() && !eval.has_at_most_one(*block)
        });
        let repeated = Vec::from_iter(repeated.map(|block| eval.repetition_value(block)));
        let imports_it = |import: Node| {
            let body = self.declaration(import).body();
            let Some((first, steps)) = body.value("to").and_then(Expr::as_path) else {
                return false;
            };
            let address = format!("{first}.{}", Step::path(steps));
            // It must take every instance.
            let over = body
                .value("for_each")
                .map(|it| eval.value(&Site::new(import, it)));
            program.find_within(ModuleInstance::ROOT, &address) == Some(resource)
                && (repeated.is_empty() || repeated == [over])
        };
        let imports = self.imports.get_or_init(|| {
            let nodes = program.nodes_in(ModuleInstance::ROOT);
            Vec::from_iter(nodes.filter(|it| self.declaration(*it).kind == module::Kind::Import))
        });
        self.has_trait(resource, Trait::ExistsOnce) || imports.iter().copied().any(imports_it)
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
