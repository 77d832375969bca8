//! Two resources that an order speaks of, and that Terraform does not keep in it.

use crate::catalog::orders::Order;
use crate::finding::Severity;
use crate::rules::{Context, Excuse, Moment};
use crate::terraform::program::{ModuleInstance, Node};
use crate::terraform::syntax::Span;
use crate::terraform::terms::Condition;

pub struct Gap<'o> {
    pub order: &'o Order,
    pub dependent: Node,
    pub prerequisite: Node,
    /// When both exist and the order applies.
    pub when: Condition,
    /// The first tie that holds between the two.
    pub tie: Option<HeldTie<'o>>,
    /// The prerequisite waits for the dependent.
    pub is_reversed: bool,
    pub harm: Harm,
}

pub struct HeldTie<'o> {
    /// What the two have in common, such as `bucket`.
    pub noun: &'o str,
    pub in_dependent: Span,
    pub in_prerequisite: Span,
}

impl Gap<'_> {
    pub fn pair(&self) -> (Node, Node) {
        (self.dependent, self.prerequisite)
    }

    /// Once its excuse is counted.
    pub fn severity(&self) -> Severity {
        self.harm
            .excuse
            .map_or(self.harm.severity, |_| Severity::Note)
    }

    /// The module that sees both ends, and so is where the gap is mended.
    pub fn owner(&self, cx: &Context) -> ModuleInstance {
        cx.program
            .common_instance(self.dependent, self.prerequisite)
    }
}

#[derive(Clone, Copy)]
pub struct Harm {
    pub severity: Severity,
    pub excuse: Option<Excuse>,
    pub moment: Moment,
}

impl Harm {
    /// That of a pair which may yet turn out to be in order.
    pub const UNWEIGHED: Self = Self {
        severity: Severity::Note,
        excuse: None,
        moment: Moment::Plan,
    };
}
