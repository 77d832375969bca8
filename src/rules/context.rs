//! What a rule is given.

use super::draft::Mark;
use crate::catalog::orders::Order;
use crate::catalog::traits::{self, Trait};
use crate::catalog::{self, Attribute};
use crate::terraform::evaluation::Evaluation;
use crate::terraform::module::Declaration;
use crate::terraform::program::{Graph, Node, Program};
use crate::terraform::terms::Terms;
use crate::terraform::unknowns::FirstPlan;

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
}

impl<'a> Context<'a> {
    pub fn new(eval: &'a Evaluation<'a>, own_orders: &'a [Order]) -> Self {
        Self {
            program: eval.program,
            graph: eval.program.graph(),
            terms: eval.terms,
            eval,
            first_plan: FirstPlan::new(eval),
            own_orders,
        }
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
