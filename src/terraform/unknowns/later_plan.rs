//! What a plan does not know when every resource exists already, but some reads are deferred.
//!
//! It rewrites a value so that only the results of those reads wait for apply. Which parts of the
//! value are then unknown is the same question as in the first plan.

use rustc_hash::FxHashMap;

use super::Aspect;
use super::first_plan::FirstPlan;
use crate::terraform::Mode;
use crate::terraform::evaluation::AttributeRead;
use crate::terraform::program::Node;
use crate::terraform::program::site::Site;
use crate::terraform::terms::{Condition, Opaque, Term, Value};

/// Something is unknown because the read of a data source is deferred.
#[derive(Clone, Copy)]
pub struct Unknown {
    pub data_source: Node,
    pub when: Condition,
}

pub struct LaterPlan<'a> {
    first_plan: &'a FirstPlan<'a>,
    /// When a data source is deferred by a pending change. Unknown arguments are found here.
    is_deferred: &'a dyn Fn(Node) -> Condition,
    deferrals: FxHashMap<Node, Option<Unknown>>,
    planned: FxHashMap<Value, Value>,
}

impl<'a> LaterPlan<'a> {
    pub fn new(first_plan: &'a FirstPlan<'a>, is_deferred: &'a dyn Fn(Node) -> Condition) -> Self {
        Self {
            first_plan,
            is_deferred,
            deferrals: FxHashMap::default(),
            planned: FxHashMap::default(),
        }
    }

    /// Whether an aspect of an expression can be unknown where it is evaluated.
    pub fn unknown(&mut self, aspect: Aspect, site: &Site) -> Option<Unknown> {
        let eval = self.first_plan.eval;
        let planned = self.as_planned(eval.value(site));
        let mut data_source = None;
        eval.terms.explore(planned, |part, term| {
            if let Term::UnknownAtPlan { deferred_by, .. } = term {
                data_source.get_or_insert(eval.node(*deferred_by));
            }
            data_source.is_none() && eval.terms.holds_deferred_read(part)
        });
        let data_source = data_source?;
        let when = eval.terms.and(
            eval.when_evaluated(site),
            self.first_plan.unknown(aspect, planned),
        );
        eval.terms
            .can_hold(when)
            .then_some(Unknown { data_source, when })
    }

    /// The value with each attribute replaced by what this plan has for it.
    fn as_planned(&mut self, value: Value) -> Value {
        let eval = self.first_plan.eval;
        if !eval.terms.may_wait_for_apply(value) {
            return value;
        }
        if let Some(planned) = self.planned.get(&value) {
            return *planned;
        }
        let planned = match eval.as_read(value) {
            Some(read) => {
                let in_state = eval.terms.opaque(Opaque::InState(value));
                // This also answers an attribute that, through a cycle, depends on itself.
                self.planned.insert(value, in_state);
                self.attribute(value, &read, in_state).unwrap_or(in_state)
            }
            None => eval.map_parts(value, &mut |part| self.as_planned(part)),
        };
        self.planned.insert(value, planned);
        planned
    }

    /// `None` if the plan takes the attribute from the state.
    fn attribute(&mut self, value: Value, read: &AttributeRead, in_state: Value) -> Option<Value> {
        let eval = self.first_plan.eval;
        let resource = eval.program.declaration(read.node);
        if !resource.is_data_source() {
            return Some(self.as_planned(eval.configured_value(read)?));
        }
        // A deferred data source still has its arguments, set or not.
        let name = read.top_level_name();
        if resource.body().argument(name).is_some()
            || !eval.program.nested_blocks(read.node, name).is_empty()
        {
            return Some(self.as_planned(eval.argument(read.node, &read.path)?));
        }
        if name.is_empty()
            || eval
                .providers
                .is_optional_argument(Mode::Data, resource.type_name(), &read.path)
        {
            return None;
        }
        let Unknown { data_source, when } = self.deferral(read.node)?;
        let unknown = eval.terms.intern(Term::UnknownAtPlan {
            read: value,
            deferred_by: eval.symbol(data_source),
        });
        Some(eval.terms.conditional(when.as_value(), unknown, in_state))
    }

    /// Why a data source is deferred: by a pending change, or by another one in its arguments.
    fn deferral(&mut self, data_source: Node) -> Option<Unknown> {
        if let Some(answer) = self.deferrals.get(&data_source) {
            return *answer;
        }
        self.deferrals.insert(data_source, None);
        let eval = self.first_plan.eval;
        let answer = match (self.is_deferred)(data_source) {
            Condition::NEVER => {
                let arguments = eval.program.provider_arguments(data_source);
                arguments
                    .iter()
                    .find_map(|argument| self.unknown(Aspect::Value, &argument.site))
            }
            when => Some(Unknown {
                data_source,
                when: eval.terms.and(when, eval.exists(data_source)),
            }),
        };
        self.deferrals.insert(data_source, answer);
        answer
    }
}
