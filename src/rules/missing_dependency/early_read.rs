//! A data source that is ordered after its resource, and yet is read at plan, before that exists:
//!
//! ```hcl
//! locals { role = aws_iam_role.app.name }          # The plan knows this name,
//! data "aws_iam_role" "app" { name = local.role }  # and a local defers nothing.
//! ```

use super::namings::Naming;
use crate::rules::Context;
use crate::terraform::evaluation::cases::{self, Case};
use crate::terraform::evaluation::correlation;
use crate::terraform::program::Node;
use crate::terraform::program::site::Site;
use crate::terraform::terms::Condition;
use crate::terraform::unknowns::deferral;

pub struct EarlyRead<'a> {
    /// The argument of the data source that holds the name.
    pub site: Site<'a>,
    /// The resource that it looks up.
    pub target: Node,
}

pub fn find<'a>(cx: &Context<'a>, node: Node, namings: &[Naming]) -> Option<EarlyRead<'a>> {
    let (program, eval) = (cx.program, cx.eval);
    let declaration = cx.declaration(node);
    // A precondition or a postcondition can defer the read too.
    if !declaration.is_data_source()
        || deferral::has_depends_on(program, node)
        || !program.nested_blocks(node, "lifecycle").is_empty()
    {
        return None;
    }
    for naming in namings
        .iter()
        .filter(|naming| naming.target_type == declaration.type_name())
    {
        let Some(site) = program.arguments(node, naming.argument).pop() else {
            continue;
        };
        let names = cases::of(eval, eval.value(&site), eval.when_evaluated(&site));
        if let Some(target) = names
            .into_iter()
            .find_map(|name| resource_read_early(cx, node, name))
        {
            return program
                .is_local(program.common_instance(node, target))
                .then_some(EarlyRead { site, target });
        }
    }
    None
}

/// The resource of the data source's own type that a name comes from, if the plan knows the name.
fn resource_read_early(cx: &Context, data_source: Node, name: Case) -> Option<Node> {
    let read = cx.eval.as_read(name.value)?;
    let is_early = cx.declaration(read.node).type_name() == cx.declaration(data_source).type_name()
        && !cx
            .terms
            .may_wait_for_apply(cx.first_plan.planned_value(&read)?)
        && cx.first_plan.is_deferred(data_source) == Condition::NEVER
        && correlation::surely_meet(cx.eval, name.when, cx.eval.exists(read.node));
    is_early.then_some(read.node)
}
