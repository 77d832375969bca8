//! A provider whose address or credentials a plan does not know. It then runs as if they were
//! unset.

mod faults;
mod fixes;
#[cfg(test)]
mod tests;

use faults::{DeferredRead, Fault, FirstPlanFault, LaterPlanFault};

use super::{Check, Context, Draft, Mark, Need, Rule, wording};
use crate::catalog::traits;
use crate::finding::Severity;
use crate::terraform::program::site::ProviderArgument;

pub static RULE: Rule = Rule {
    id: "unknown-provider-config",
    summary: "A provider is configured from a value that a plan does not know",
    severity: Severity::Error,
    manual: include_str!("../../../docs/rules/unknown-provider-config.md"),
    check: Check::Program(check),
};

fn check(cx: &Context) -> Vec<Draft> {
    // Providers that fail for one cause, as aliases do, or kubernetes and helm, share a comment.
    let (mut drafts, mut groups) = (Vec::new(), Vec::<Vec<LaterPlanFault>>::new());
    for fault in faults::find(cx) {
        match fault {
            Fault::InFirstPlan(fault) => drafts.push(first_plan_fails(cx, &fault)),
            Fault::InLaterPlans(fault) => {
                match groups.iter_mut().find(|group| group[0].covers(&fault)) {
                    Some(group) => group.push(fault),
                    None => groups.push(vec![fault]),
                }
            }
        }
    }
    for group in &groups {
        drafts.extend(group.iter().map(|fault| later_plans_fail(cx, fault, group)));
    }
    drafts
}

fn first_plan_fails(cx: &Context, fault: &FirstPlanFault) -> Draft {
    let ProviderArgument { path, site } = &fault.setting;
    let name = |node| {
        cx.program
            .address_from(cx.program.module_instance(site.node), node)
    };
    let (provider, user, source) = (name(site.node), name(fault.user), name(fault.source));
    let message = format!(
        "The first plan fails: `{user}` needs `{provider}` while its `{path}` is still unknown, \
         since that comes from `{source}`."
    );
    let user_block = cx.declaration(fault.user);
    let (what, way_out) = if user_block.is_data_source() {
        (
            "A data source".to_owned(),
            "defer the read with `depends_on`",
        )
    } else {
        (
            format!("`{}`", user_block.type_name()),
            "use a typed resource or a Helm chart, which need the API only at apply",
        )
    };
    let setting = format!("{provider}.{path}");
    Draft::new(
        Severity::Error,
        Mark::at(site, "unknown in the first plan"),
        message,
    )
    .why(format!(
        "{what} calls the API during the plan, and a provider takes an unknown setting for an \
         unset one."
    ))
    .advice(format!(
        "Move `{user}` into a configuration that is applied after `{source}` exists, or {way_out}."
    ))
    .cause(format!("creating {}", name(fault.cause)))
    .needs([Need::at_plan(fault.user, fault.source)])
    .related([
        cx.header(fault.user, "calls the API during the plan"),
        cx.header(fault.source, "known only after apply"),
    ])
    .chain([
        wording::link(source, "leaves unknown", &setting),
        wording::link(&setting, "is needed at plan by", user),
    ])
}

/// Its fix mends the whole `group`.
fn later_plans_fail(cx: &Context, fault: &LaterPlanFault, group: &[LaterPlanFault]) -> Draft {
    let ProviderArgument { path, site } = &fault.setting;
    let DeferredRead { data_source, cause } = fault.reads[0];
    let name = |node| {
        cx.program
            .address_from(cx.program.module_instance(site.node), node)
    };
    let (provider, data_source_name, cause_name) =
        (name(site.node), name(data_source), name(cause));
    let mut reads = fault.reads.clone();
    for read in group.iter().flat_map(|other| &other.reads) {
        if !reads.contains(read) {
            reads.push(*read);
        }
    }
    let effect = if traits::dials_localhost_without(cx.declaration(site.node).type_name(), path) {
        "dials localhost".to_owned()
    } else {
        format!("runs without its `{path}`")
    };
    let message = format!(
        "Whenever `{cause_name}` has a pending change, `{data_source_name}` is not read, so \
         `{provider}` {effect}."
    );
    Draft::new(
        Severity::Warning,
        Mark::at(site, "unknown at plan"),
        message,
    )
    .cause(format!("changing {}", name(group[0].reads[0].cause)))
    .why(
        "A data source that refers to a resource, or waits for one, is deferred until that \
         resource is applied. The plan still needs the provider, to refresh what it manages.",
    )
    .advice(format!(
        "Configure the provider from values that stay known: attributes of `{cause_name}` itself, \
         or a lookup that gets its name through a local. Or move what uses the provider into a \
         configuration of its own."
    ))
    .related(
        reads
            .iter()
            .map(|read| cx.header(read.data_source, "read only at apply")),
    )
    .related([cx.header(cause, "any change to this defers the read")])
    .chain([
        wording::link(&cause_name, "defers", &data_source_name),
        wording::link(
            &data_source_name,
            "leaves unknown",
            format!("{provider}.{path}"),
        ),
    ])
    .patches(fixes::use_the_resources(cx, &reads))
}
