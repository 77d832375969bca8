//! Finds the providers whose connection a plan does not know.

use crate::catalog::traits::{self, Trait};
use crate::rules::Context;
use crate::terraform::module::Kind;
use crate::terraform::program::Node;
use crate::terraform::program::site::ProviderArgument;
use crate::terraform::terms::Condition;
use crate::terraform::unknowns::{Aspect, LaterPlan, Unknown, deferral};

pub enum Fault<'a> {
    InFirstPlan(FirstPlanFault<'a>),
    InLaterPlans(LaterPlanFault<'a>),
}

/// Something needs the provider during the first plan, when a setting is still unknown.
pub struct FirstPlanFault<'a> {
    pub setting: ProviderArgument<'a>,
    /// The block that calls the provider's API during the plan.
    pub user: Node,
    /// The block that the setting comes from.
    pub source: Node,
    /// The resource that has yet to be created: the source, or what defers it.
    pub cause: Node,
}

/// Deferred reads leave settings unknown when the provider has objects to refresh.
pub struct LaterPlanFault<'a> {
    /// The first of those settings.
    pub setting: ProviderArgument<'a>,
    /// There is at least one.
    pub reads: Vec<DeferredRead>,
}

impl LaterPlanFault<'_> {
    /// Whether whatever defers the other's reads defers one of these too.
    pub fn covers(&self, other: &Self) -> bool {
        let is_ours = |theirs: &DeferredRead| self.reads.iter().any(|it| it.cause == theirs.cause);
        other.reads.iter().all(is_ours)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct DeferredRead {
    pub data_source: Node,
    /// A resource whose pending change defers it.
    pub cause: Node,
}

/// A setting that says where a provider connects, or as whom, and that comes from a block.
struct Connection<'a> {
    setting: ProviderArgument<'a>,
    /// Set if a deferred read can leave it unknown.
    deferred: Option<Unknown>,
}

/// At most one fault for each provider, in the order of their addresses.
pub fn find<'a>(cx: &Context<'a>) -> Vec<Fault<'a>> {
    let is_deferred = |data_source| {
        let causes = deferral::causes(cx.eval, data_source);
        cx.terms
            .any(causes.into_iter().map(|cause| cx.eval.exists(cause)))
    };
    let mut plan = LaterPlan::new(&cx.first_plan, &is_deferred);
    let mut providers: Vec<Node> = cx
        .program
        .nodes()
        .filter(|node| cx.declaration(*node).kind == Kind::Provider)
        .collect();
    providers.retain(|provider| !cx.declaration(*provider).references.is_empty());
    providers.sort_by_cached_key(|provider| cx.program.address(*provider));

    let mut faults = Vec::new();
    for provider in providers {
        let connections = connections(cx, &mut plan, provider);
        if connections.is_empty() {
            continue;
        }
        let users = api_users(cx, provider);
        if let Some(fault) = in_first_plan(cx, &connections, &users) {
            faults.push(Fault::InFirstPlan(fault));
        } else if let Some(fault) = in_later_plans(cx, &connections, &users) {
            faults.push(Fault::InLaterPlans(fault));
        }
    }
    faults
}

fn connections<'a>(cx: &Context<'a>, plan: &mut LaterPlan, provider: Node) -> Vec<Connection<'a>> {
    let mut settings = cx.program.provider_arguments(provider);
    settings.retain(|setting| {
        traits::is_connection_setting(&setting.path)
            && cx.terms.may_wait_for_apply(cx.eval.value(&setting.site))
    });
    // The host makes the clearest message, so it comes first.
    settings.sort_by_key(|setting| !setting.path.ends_with("host"));
    let connection = |setting: ProviderArgument<'a>| Connection {
        deferred: plan.unknown(Aspect::Value, &setting.site),
        setting,
    };
    settings.into_iter().map(connection).collect()
}

/// The resources for which a provider calls its API.
fn api_users(cx: &Context, provider: Node) -> Vec<Node> {
    let mut users: Vec<Node> = cx
        .graph
        .dependents(provider)
        .filter(|user| cx.declaration(*user).is_resource())
        .collect();
    users.retain(|user| {
        cx.eval.exists(*user) != Condition::NEVER && !cx.has_trait(*user, Trait::CallsNoApi)
    });
    users.sort_by_cached_key(|user| cx.program.address(*user));
    users
}

fn in_first_plan<'a>(
    cx: &Context,
    connections: &[Connection<'a>],
    users: &[Node],
) -> Option<FirstPlanFault<'a>> {
    let (eval, terms) = (cx.eval, cx.terms);
    let early_users: Vec<Node> = users
        .iter()
        .copied()
        .filter(|user| calls_api_in_first_plan(cx, *user))
        .collect();
    connections
        .iter()
        .find_map(|Connection { setting, deferred }| {
            let value = eval.value(&setting.site);
            let is_computed = terms.and(
                eval.when_evaluated(&setting.site),
                cx.first_plan.unknown(Aspect::Value, value),
            );
            let is_unknown = terms.or(
                deferred.map_or(Condition::NEVER, |deferred| deferred.when),
                is_computed,
            );
            let user = *early_users
                .iter()
                .find(|user| terms.can_hold(terms.and(eval.exists(**user), is_unknown)))?;
            let source = match deferred {
                Some(deferred) => deferred.data_source,
                None => {
                    eval.reads(value)
                        .into_iter()
                        .find(|read| cx.first_plan.is_computed(read) != Condition::NEVER)?
                        .node
                }
            };
            Some(FirstPlanFault {
                setting: setting.clone(),
                user,
                source,
                cause: cause_of(cx, source),
            })
        })
}

fn cause_of(cx: &Context, source: Node) -> Node {
    if !cx.declaration(source).is_data_source() {
        return source;
    }
    let causes = deferral::causes(cx.eval, source);
    causes.first().copied().unwrap_or(source)
}

fn calls_api_in_first_plan(cx: &Context, user: Node) -> bool {
    if !cx.declaration(user).is_data_source() {
        return cx.has_trait(user, Trait::CallsApiAtPlan);
    }
    // An argument that comes from another block may defer the read in ways that cannot be seen.
    let comes_from_block =
        |setting: &ProviderArgument| cx.terms.may_wait_for_apply(cx.eval.value(&setting.site));
    deferral::causes(cx.eval, user).is_empty()
        && !cx
            .program
            .provider_arguments(user)
            .iter()
            .any(comes_from_block)
}

fn in_later_plans<'a>(
    cx: &Context,
    connections: &[Connection<'a>],
    users: &[Node],
) -> Option<LaterPlanFault<'a>> {
    let is_in_use = cx.terms.any(users.iter().map(|user| cx.eval.exists(*user)));
    let (mut first_setting, mut reads) = (None, Vec::new());
    for Connection { setting, deferred } in connections {
        let Some(Unknown { data_source, when }) = *deferred else {
            continue;
        };
        if !cx.terms.can_hold(cx.terms.and(when, is_in_use)) {
            continue;
        }
        first_setting.get_or_insert(setting);
        let read = DeferredRead {
            data_source,
            cause: *deferral::causes(cx.eval, data_source).first()?,
        };
        if !reads.contains(&read) {
            reads.push(read);
        }
    }
    Some(LaterPlanFault {
        setting: first_setting?.clone(),
        reads,
    })
}
