//! How an order gets into a module, and whether `depends_on` on its call would do harm.

use super::{Change, Context};
use crate::finding::Link;
use crate::terraform::Mode;
use crate::terraform::config::Node;
use crate::terraform::module::{Kind, Role};

pub enum Obstacle {
    /// The way from what is to be awaited to the first declaration inside the module.
    Cycle(Vec<Node>),
    /// A data source inside, which would be read only at apply.
    Read(Node),
    /// It configures a provider or allows Terraform 0.12, or part of it cannot be seen.
    Other,
}

/// Every declaration inside a call, at any depth.
pub fn inside(cx: &Context, call: Node) -> Vec<Node> {
    let (mut found, mut calls) = (Vec::new(), vec![call]);
    while let Some(call) = calls.pop() {
        for node in cx
            .child(call)
            .into_iter()
            .flat_map(|child| cx.nodes_in(child))
        {
            found.push(node);
            calls.extend((cx.item(node).kind == Kind::Call).then_some(node));
        }
    }
    found
}

/// Whether a block names another only in its `depends_on`.
pub fn only_waits_for(cx: &Context, user: Node, target: Node) -> bool {
    let mut uses = cx
        .item(user)
        .references
        .iter()
        .filter(|reference| cx.awaited(user, reference) == target)
        .peekable();
    uses.peek().is_some() && uses.all(|reference| reference.role == Role::DependsOn)
}

/// What refers to a node. The completion of its own module, which waits for everything, is left out.
pub fn users(cx: &Context, node: Node) -> Vec<Node> {
    let own = cx.call_of(cx.mount(node)).map(|call| cx.completion(call));
    let mut users: Vec<Node> = cx
        .dependents(node)
        .filter(|user| Some(*user) != own)
        .collect();
    users.sort();
    users.dedup();
    users
}

/// What an entry of `depends_on` that names this declaration waits for.
pub fn awaited_by_entry(cx: &Context, node: Node) -> Node {
    if cx.item(node).kind == Kind::Call {
        cx.completion(node)
    } else {
        node
    }
}

/// Adds entries, as text, to a list argument of a block or a call, and the argument if it is missing.
pub fn add_entries(cx: &Context, node: Node, argument: &str, entries: &[String]) -> Option<Change> {
    match cx.item(node).body().value(argument) {
        Some(list) => cx.append_elements(node, list, entries),
        None if entries.len() > 1 => cx.append_argument(
            node,
            &format!("{argument} = [\n\t{},\n]", entries.join(",\n\t")),
        ),
        None => cx.append_argument(node, &format!("{argument} = [{}]", entries.concat())),
    }
}

pub fn obstacle(cx: &Context, call: Node, awaited: &[Node]) -> Option<Obstacle> {
    if let Some(mut way) = awaited.iter().find_map(|awaited| cx.path(*awaited, call)) {
        way.pop();
        return Some(Obstacle::Cycle(way));
    }
    let inside = inside(cx, call);
    if let Some(data) = inside
        .iter()
        .find(|node| cx.item(**node).mode() == Some(Mode::Data))
    {
        return Some(Obstacle::Read(*data));
    }
    let is_unsure = |node: &Node| {
        cx.item(*node).kind == Kind::Provider
            || cx.item(*node).kind == Kind::Call && cx.child(*node).is_none()
    };
    (cx.versions(call).is_legacy || inside.iter().any(is_unsure)).then_some(Obstacle::Other)
}

impl Obstacle {
    /// A sentence on why the call cannot simply wait, and the links of a cycle.
    pub fn explain(&self, cx: &Context, call: Node) -> (String, Vec<Link>) {
        let name = |node: Node| {
            cx.address_from(cx.mount(call), node)
                .replace(".output.", ".")
        };
        let start = format!("`{}` cannot simply wait", name(call));
        match self {
            Self::Cycle(way) => {
                let (awaited, part) = (name(way[0]), name(way[way.len() - 1]));
                let link = Link {
                    from: awaited.clone(),
                    to: part.clone(),
                    label: "reads".into(),
                    missing: false,
                };
                (
                    format!("{start}: `{part}` feeds `{awaited}`, so that would be a cycle."),
                    vec![link],
                )
            }
            Self::Read(data) => (
                format!(
                    "{start}: that would put off reading `{}` until apply.",
                    name(*data)
                ),
                Vec::new(),
            ),
            Self::Other => Default::default(),
        }
    }
}

/// "`a`", "`a` and `b`", or "`a`, `b` and 3 more".
pub fn listed(names: impl IntoIterator<Item = String>) -> String {
    let names: Vec<String> = names.into_iter().map(|name| format!("`{name}`")).collect();
    match names.as_slice() {
        [first, second, rest @ ..] if rest.len() > 1 => {
            format!("{first}, {second} and {} more", rest.len())
        }
        [others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => names.concat(),
    }
}
