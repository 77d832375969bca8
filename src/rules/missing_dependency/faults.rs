//! Finds the resources that a block names and does not wait for.

use std::cmp::Reverse;

use super::names::{self, Found, Named, Names};
use super::namings::{self, Naming};
use crate::catalog;
use crate::catalog::checks::LinkCheck;
use crate::rules::context::MAX_ASKED_OF_THE_GRAPH;
use crate::rules::{Context, placement};
use crate::terraform::evaluation::cases::Case;
use crate::terraform::evaluation::correlation;
use crate::terraform::program::site::Site;
use crate::terraform::program::{ModuleInstance, Node, providers};
use crate::terraform::terms::{Condition, Value};

pub struct Fault<'a> {
    /// The expression that repeats the name. Its block is the one that should wait.
    pub site: Site<'a>,
    pub argument: &'a str,
    pub name: Value,
    pub target: Named,
    pub check: LinkCheck,
    /// When the block has the name, and the resource too.
    pub when: Condition,
    /// The environments whose inputs make the names equal. None if any inputs do.
    pub only_in: Vec<String>,
}

impl Fault<'_> {
    /// The module that sees both ends, and so is where the fault is mended.
    pub fn owner(&self, cx: &Context) -> ModuleInstance {
        cx.program.common_instance(self.site.node, self.target.node)
    }

    /// The block that should wait, as the owner sees it: itself, or a call around it.
    pub fn waiter(&self, cx: &Context) -> Node {
        cx.program.seen_from(self.owner(cx), self.site.node)
    }
}

/// At most one fault for each resource that `node` names. `of_type` are the catalog's namings.
pub fn find<'a>(
    cx: &Context<'a>,
    names: &Names<'a>,
    node: Node,
    of_type: &[Naming<'a>],
) -> Vec<Fault<'a>> {
    let mut faults = Vec::new();
    for naming in of_type.iter().chain(&namings::by_spelling(cx, node)) {
        if is_ordered_with_all(cx, node, naming.target_type) {
            continue;
        }
        for (site, name) in namings::names_in(cx, node, naming) {
            for found in names.find(node, naming, name) {
                let Found {
                    spelling,
                    mut named,
                    environments,
                } = found;
                named.retain(|target| can_be_meant(cx, node, naming, spelling, target));
                for target in not_waited_for(cx, node, spelling, named) {
                    faults.push(Fault {
                        site: site.clone(),
                        argument: naming.argument,
                        name: name.value,
                        target,
                        check: naming.check,
                        only_in: environments.to_vec(),
                        when: cx.terms.and(spelling.when, target.when),
                    });
                }
            }
        }
    }
    // Of two arguments that name one resource, the one that fails sooner counts.
    faults.sort_by_key(|fault| {
        let patience = match fault.check {
            LinkCheck::Refused { retry_seconds } => retry_seconds,
            _ => u32::MAX,
        };
        (fault.target.node, patience)
    });
    faults.dedup_by(|other, kept| {
        let is_same = other.target.node == kept.target.node;
        if is_same && (other.only_in.is_empty() || kept.only_in.is_empty()) {
            kept.only_in.clear();
        } else if is_same {
            kept.only_in.append(&mut other.only_in);
        }
        is_same
    });
    faults.retain(|fault| !cx.exists_already(fault.target.node));

    // Waiting for a child is waiting for its parent too, so one finding is enough.
    let targets: Vec<Node> = faults.iter().map(|fault| fault.target.node).collect();
    faults.retain(|fault| {
        !targets
            .iter()
            .any(|other| cx.graph.waits_for(*other, fault.target.node))
    });
    faults
}

/// Then it does not matter which of them a block names, and its arguments need not be evaluated.
fn is_ordered_with_all(cx: &Context, node: Node, target_type: &str) -> bool {
    let is_ordered = |target: &Node| {
        *target == node || cx.graph.waits_for(node, *target) || cx.graph.waits_for(*target, node)
    };
    let targets = cx.program.managed_of_type(target_type);
    targets.len() <= MAX_ASKED_OF_THE_GRAPH && targets.iter().all(is_ordered)
}

/// Whether a resource can have a name while `node` uses it, in the same account, region or project.
fn can_be_meant(cx: &Context, node: Node, naming: &Naming, name: Case, target: &Named) -> bool {
    let may_be_foreign = naming.document.is_some_and(|it| it.may_be_foreign);
    if may_be_foreign && !(target.is_embedded && names::is_in_own_account(cx, node, name.value)) {
        return false;
    }
    cx.terms.can_hold(cx.terms.and(name.when, target.when))
        && is_in_same_scope(cx, node, target.node)
}

fn not_waited_for(cx: &Context, node: Node, name: Case, named: Vec<Named>) -> Vec<Named> {
    let (program, terms) = (cx.program, cx.terms);
    let (awaited, mut others): (Vec<Named>, Vec<Named>) = named
        .into_iter()
        .partition(|target| target.node == node || cx.graph.waits_for(node, target.node));
    // Of two resources with one name, the one that it waits for is the one that it means.
    let means_awaited = terms.any(awaited.iter().map(|target| target.when));
    others.retain(|target| {
        let is_mendable = program.is_local(program.common_instance(node, target.node))
            && !cx.graph.waits_for(target.node, node);
        // "Create it or look it up" is often spelled with two different tests of one setting.
        let meets_it = || {
            cx.declaration(node).is_managed()
                || correlation::surely_meet(cx.eval, name.when, target.when)
        };
        is_mendable
            && terms.can_hold(terms.all([name.when, target.when, terms.not(means_awaited)]))
            && meets_it()
    });

    // Of namesakes in several modules, it means the nearest.
    let shared_module = |target: &Named| program.common_instance(node, target.node);
    let innermost = others.iter().map(shared_module).max();
    others.retain(|target| Some(shared_module(target)) == innermost);
    // Next, it means one whose scope is written like its own. The address breaks a tie, so that
    // moving a block changes no finding.
    others.sort_by_cached_key(|target| {
        let scopes = scopes_of_both(cx, node, target.node).into_iter();
        let alike = scopes.filter(|(ours, theirs)| names::may_be_equal(cx, *ours, *theirs));
        (Reverse(alike.count()), &cx.declaration(target.node).address)
    });
    // Waiting for one namesake settles which it means, unless another exists when that one does
    // not.
    terms.keep_those_that_add_a_case(&mut others, |target| terms.and(name.when, target.when));
    others
}

/// A name is unique only within a scope, such as a project or a resource group. This gives the two
/// values of each such argument that both blocks set.
fn scopes_of_both(cx: &Context, node: Node, target: Node) -> Vec<(Value, Value)> {
    let scope = catalog::identity(cx.declaration(target).type_name())
        .map(|identity| identity.scope.clone())
        .unwrap_or_default();
    let in_both = |argument: &&str| {
        cx.eval
            .argument(node, argument)
            .zip(cx.eval.argument(target, argument))
    };
    scope.iter().filter_map(in_both).collect()
}

fn is_in_same_scope(cx: &Context, node: Node, target: Node) -> bool {
    let pairs = scopes_of_both(cx, node, target);

    // Two configurations of a provider are two accounts or regions, unless the blocks say
    // otherwise.
    let [ours, theirs] =
        [node, target].map(|resource| providers::configuration_of(cx.program, resource));
    let are_configured_apart = cx.declaration(node).provider_name()
        == cx.declaration(target).provider_name()
        && ours.alias() != theirs.alias()
        && !placement::have_like_providers(cx, node, target);
    if are_configured_apart
        && !pairs
            .iter()
            .any(|(ours, theirs)| names::may_be_equal(cx, *ours, *theirs))
    {
        return false;
    }
    !pairs
        .iter()
        .any(|(ours, theirs)| names::plainly_differ(cx, *ours, *theirs))
}
