//! Supplies the order: by a reference where one has the same value, else by `depends_on`.

use crate::rules::support::{Context, Named, Patch};
use crate::terraform::Mode;
use crate::terraform::config::Node;
use crate::terraform::module::{Kind, Repetition};
use crate::terraform::site::Site;
use crate::terraform::term::{Possible, Spelling, Value};

/// Replaces the repeated name with the resource's own, or with an output that carries it.
pub fn reference(cx: &Context, site: &Site, target: Named, outer: Node) -> Option<Patch> {
    let item = cx.item(outer);
    let is_legacy = cx.versions(site.node).is_legacy;
    let attributes: Vec<String> = match cx.child(outer) {
        Some(child) => {
            let outputs = cx.nodes_in(child).filter(|node| {
                cx.item(*node).kind == Kind::Output && cx.waits_for(*node, target.node)
            });
            outputs
                .map(|output| cx.item(output).name().to_owned())
                .collect()
        }
        None => vec![
            target
                .argument
                .replace('.', if is_legacy { ".0." } else { "[0]." }),
        ],
    };
    let old = cx.text(site.node, site.expr.unwrapped().span);
    let keys = match item.repetition() {
        Repetition::Single => vec![None],
        _ if is_legacy => Vec::new(),
        Repetition::Count(_) if cx.has_at_most_one(outer) => vec![Some("0")],
        Repetition::Count(_) => vec![Some("count.index")],
        Repetition::ForEach(_) => vec![Some("each.key"), Some("each.value"), Some(old)],
    };
    let mut candidates = keys
        .into_iter()
        .flat_map(|key| attributes.iter().map(move |attribute| (key, attribute)));
    let change = candidates.find_map(|(key, attribute)| {
        let text = format!(
            "{}{}.{attribute}",
            item.address,
            key.map_or(String::new(), |key| format!("[{key}]"))
        );
        match key {
            Some(key) if !has_instance(cx, site, outer, cx.value_at(site, key)?) => (key == "0"
                && cx.versions(site.node).have((0, 13)))
            .then(|| cx.rewrite(site, format!("try({text}, {old})")))?,
            _ => cx.rewrite(site, text),
        }
    });
    Patch::of(format!("Refer to `{}`", item.address), [change])
}

/// Whether a block has an instance with this key, wherever the site is evaluated.
fn has_instance(cx: &Context, site: &Site, block: Node, key: Value) -> bool {
    let own = cx.possible(
        cx.instance_key(block),
        cx.has_instances(block),
        Spelling::References,
    );
    let wanted = cx.possible(key, cx.when(site), Spelling::References);
    let is_there = |case: &Possible| {
        cx.implies(
            case.when,
            cx.any(
                own.iter()
                    .filter(|own| own.value == case.value)
                    .map(|own| own.when),
            ),
        )
    };
    !wanted.is_empty() && wanted.iter().all(is_there)
}

pub fn depends_on(cx: &Context, dependent: Node, target: Node) -> Option<Patch> {
    let awaited = if cx.item(target).kind == Kind::Call {
        cx.completion(target)
    } else {
        target
    };
    // On a module it would put off every read inside to apply, whenever the target changes.
    let defers_reads = cx.child(dependent).is_some_and(|child| {
        cx.resources().any(|node| {
            cx.item(node).mode() == Some(Mode::Data)
                && cx.ancestry(cx.mount(node)).any(|mount| mount == child)
        })
    });
    let change = (!defers_reads && !cx.waits_for(awaited, dependent))
        .then(|| cx.add_depends_on(dependent, &[target]))?;
    Patch::of(format!("Wait for `{}`", cx.item(target).address), [change])
}
