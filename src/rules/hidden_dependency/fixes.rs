//! Where the missing `depends_on` goes.

use super::gaps::Gap;
use crate::finding::Link;
use crate::rules::support::module_order::{
    Obstacle, add_entries, awaited_by_entry, listed, obstacle, only_waits_for, users,
};
use crate::rules::support::{Change, Context, Patch};
use crate::terraform::config::{Mount, Node};
use crate::terraform::module::{Kind, Role};

#[derive(Default)]
pub struct Remedy {
    /// Why the obvious fix will not do, if so.
    pub obstacle: String,
    pub chain: Vec<Link>,
    pub advice: String,
    pub patches: Vec<Patch>,
}

pub fn remedy(cx: &Context, owner: Mount, gaps: &[&Gap]) -> Remedy {
    let dependent = gaps[0].dependent;
    let name = |node| cx.address_from(owner, node);
    if let Some(gap) = gaps.iter().find(|gap| gap.is_reversed) {
        let (ours, theirs) = (name(dependent), name(gap.prerequisite));
        return Remedy {
            advice: format!(
                "Turn the order round: make `{theirs}` independent of `{ours}`, then add it to that block's `depends_on`."
            ),
            chain: vec![Link {
                from: theirs,
                to: ours,
                label: "waits for".into(),
                missing: false,
            }],
            ..Remedy::default()
        };
    }

    // Waiting for one prerequisite is waiting for those behind it too.
    let is_implied = |gap: &Gap| {
        gaps.iter()
            .any(|other| cx.waits_for(other.prerequisite, gap.prerequisite))
    };
    let needed: Vec<Node> = gaps
        .iter()
        .filter(|gap| !is_implied(gap))
        .map(|gap| gap.prerequisite)
        .collect();
    let mut entries: Vec<Node> = needed
        .iter()
        .map(|node| cx.seen_from(owner, *node))
        .collect();
    entries.sort();
    entries.dedup();
    let names = listed(entries.iter().map(|entry| name(*entry)));
    let outer = cx.seen_from(owner, dependent);
    let awaited: Vec<Node> = entries
        .iter()
        .map(|entry| awaited_by_entry(cx, *entry))
        .collect();

    let mut remedy = Remedy::default();
    let hindrance = (outer != dependent).then(|| {
        obstacle(cx, outer, &awaited)
            .or((!cx.takes_meta_arguments(outer)).then_some(Obstacle::Other))
    });
    match hindrance.flatten() {
        // The prerequisite's module also holds something that needs the dependent.
        _ if awaited
            .iter()
            .any(|module| cx.waits_for(*module, dependent)) =>
        {
            let needed = listed(needed.iter().map(|node| name(*node)));
            remedy.obstacle = format!("It cannot wait for all of {names}, which would be a cycle.");
            remedy.advice = format!(
                "Give {names} an output that waits for {needed}, and refer to that output."
            );
        }
        None => {
            remedy.advice = format!("Add {names} to the `depends_on` of `{}`.", name(outer));
            remedy.patches.extend(Patch::of(
                format!("Wait for {names}"),
                [cx.add_depends_on(outer, &entries)],
            ));
        }
        Some(hindrance) => {
            (remedy.obstacle, remedy.chain) = hindrance.explain(cx, outer);
            remedy.advice = format!(
                "Pass {names} into `{}` through a variable, and name that variable in the `depends_on` of `{}` alone.",
                name(outer),
                cx.item(dependent).address
            );
            let addresses: Vec<String> = entries.iter().map(|entry| name(*entry)).collect();
            let title = format!(
                "Make `{}` alone wait for {names}",
                cx.item(dependent).address
            );
            remedy.patches.extend(Patch::of(
                title.clone(),
                [add_to_variable(cx, outer, dependent, &addresses)],
            ));
            remedy.patches.extend(
                new_variable(cx, outer, dependent, &addresses)
                    .and_then(|changes| Patch::of(title, changes)),
            );
        }
    }
    remedy
        .patches
        .extend(hold_back_output(cx, owner, dependent, &needed));
    remedy
}

/// Adds to the list that the call already passes for the dependent's `depends_on`.
fn add_to_variable(
    cx: &Context,
    call: Node,
    dependent: Node,
    addresses: &[String],
) -> Option<Change> {
    let entries = cx
        .item(dependent)
        .references
        .iter()
        .filter(|reference| reference.role == Role::DependsOn);
    let variables = entries
        .map(|reference| cx.awaited(dependent, reference))
        .filter(|node| cx.item(*node).kind == Kind::Variable);
    let takes_anything = |variable: &Node| {
        let is_untyped = cx
            .item(*variable)
            .body()
            .value("type")
            .is_none_or(|declared| declared.dotted().as_deref() == Some("any"));
        is_untyped
            && users(cx, *variable)
                .into_iter()
                .all(|user| only_waits_for(cx, user, *variable))
    };
    let list = variables
        .filter(takes_anything)
        .filter_map(|variable| cx.binding(variable))
        .find(|list| list.node == call)?;
    cx.append_elements(call, list.expr, addresses)
}

/// Declares a variable for the dependent's `depends_on`, and passes it.
fn new_variable(
    cx: &Context,
    call: Node,
    dependent: Node,
    addresses: &[String],
) -> Option<[Option<Change>; 3]> {
    let module = cx
        .child(call)
        .filter(|child| *child == cx.mount(dependent) && !cx.versions(dependent).is_legacy)?;
    let words: Vec<&str> = cx.item(dependent).type_name().split('_').skip(1).collect();
    let name = format!(
        "{}_depends_on",
        words[words.len().saturating_sub(2)..].join("_")
    );
    let entry = format!("var.{name}");
    if cx.find(module, &entry).is_some() {
        return None;
    }
    let neighbour = cx
        .nodes_in(module)
        .filter(|node| cx.item(*node).kind == Kind::Variable)
        .last()
        .unwrap_or(dependent);
    let text = format!(
        "\n\nvariable \"{name}\" {{\n  description = \"What {} must wait for\"\n  type        = any\n  default     = null\n}}",
        cx.item(dependent).address
    );
    let declare = Change {
        node: neighbour,
        span: cx.item(neighbour).block.span.after(),
        text,
    };
    Some([
        add_entries(cx, call, &name, addresses),
        add_entries(cx, dependent, "depends_on", &[entry]),
        Some(declare),
    ])
}

/// For when the dependent cannot wait for the prerequisite's whole module: an output that it reads waits instead.
fn hold_back_output(cx: &Context, owner: Mount, dependent: Node, needed: &[Node]) -> Option<Patch> {
    let module = cx.mount(needed[0]);
    if module == owner || needed.iter().any(|node| cx.mount(*node) != module) {
        return None;
    }
    let is_fit =
        |node: &Node| cx.item(*node).kind == Kind::Output && cx.waits_for(dependent, *node);
    let output = cx.nodes_in(module).find(is_fit)?;
    let names = listed(needed.iter().map(|node| cx.item(*node).address.to_string()));
    Patch::of(
        format!(
            "Make the output `{}` wait for {names}",
            cx.item(output).name()
        ),
        [cx.add_depends_on(output, needed)],
    )
}
