//! Fixes that work with the flag on and off.

use super::Use;
use crate::rules::support::{Change, Context, Demand, Patch};
use crate::terraform::config::{Mount, Node};
use crate::terraform::module::{Kind, Repetition};
use crate::terraform::site::Site;

pub fn or_null(cx: &Context, found: &Use) -> Option<Change> {
    let Use { site, target, .. } = found;
    let versions = cx.versions(site.node);
    if !takes_null(cx, found.demand, site.node, *target, 4) || !versions.have((0, 13)) {
        return None;
    }
    let with_one = found
        .as_list
        .as_ref()
        .filter(|_| versions.have((0, 15)) && cx.has_at_most_one(*target));
    // A splat on a module call waits for the whole module, which `try` does not.
    let with_one = with_one
        .filter(|_| cx.item(*target).kind != Kind::Call || cx.item(site.node).kind == Kind::Output);
    let with_try = || {
        cx.rewrite(
            site,
            format!("try({}, null)", cx.text(site.node, site.expr.span)),
        )
    };
    with_one
        .and_then(|list| cx.rewrite(site, format!("one({list})")))
        .or_else(with_try)
}

/// Whether null does no harm: for a local, at each of its uses that is evaluated while the target is absent.
fn takes_null(cx: &Context, demand: Demand, node: Node, target: Node, depth: u8) -> bool {
    if demand != Demand::Passed || depth == 0 {
        return demand == Demand::Anything;
    }
    let mut is_harmless = true;
    for user in cx
        .dependents(node)
        .filter(|user| cx.mount(*user) == Mount::ROOT || cx.item(*user).kind == Kind::Variable)
    {
        let user = cx.seen_from(Mount::ROOT, cx.declaration(user));
        cx.walk(user, |usage| {
            let Some((item, steps)) = cx.module(Mount::ROOT).target_of(cx.item(user), usage.visit)
            else {
                return;
            };
            if cx.node(Mount::ROOT, item) == node && !usage.visit.scope.is_caught() {
                is_harmless &= cx.implies(cx.when(&usage.site()), cx.has_instances(target))
                    || steps.is_empty()
                        && takes_null(cx, cx.demand(usage), user, target, depth - 1);
            }
        });
    }
    is_harmless
}

/// Gives a resource the target's `count`, if it can have had an instance only where the target has one.
pub fn same_count(cx: &Context, uses: &[Use]) -> Option<Patch> {
    let Use {
        target,
        site: Site { node, .. },
        ..
    } = uses[0];
    let Repetition::Count(count) = cx.item(target).repetition() else {
        return None;
    };
    let always_fails = uses
        .iter()
        .any(|found| cx.when(&found.site) == cx.exists(node));
    if cx.item(node).mode().is_none()
        || !always_fails
        || !cx.has_at_most_one(target)
        || cx.mount(target) != Mount::ROOT
    {
        return None;
    }
    let text = cx.text(target, count.span);
    let change = match cx.item(node).repetition() {
        // With `count`, every reference to it would need an index.
        Repetition::Single if cx.dependents(node).next().is_none() => {
            cx.prepend_argument(node, &format!("count = {text}"))
        }
        Repetition::Count(own)
            if cx.has_at_most_one(node)
                && cx.implies(cx.has_instances(target), cx.has_instances(node)) =>
        {
            Some(Change {
                node,
                span: own.span,
                text: text.to_owned(),
            })
        }
        _ => None,
    };
    Patch::of(
        format!("Create it only with `{}`", cx.address(target)),
        [change],
    )
}
