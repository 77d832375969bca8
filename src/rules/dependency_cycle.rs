use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};

use super::support::{Context, Draft, Mark};
use super::{Check, Rule};
use crate::finding::{Link, Severity};
use crate::terraform::config::Node;
use crate::terraform::module::{Kind, Reference, Role};

pub static RULE: Rule = Rule {
    id: "dependency-cycle",
    summary: "Blocks that wait for each other, with the path",
    severity: Severity::Error,
    check: Check::Configuration(check),
    manual: r#"# dependency-cycle

Blocks that wait for each other, so that nothing can be planned.

## Why it hurts

Terraform lists the members of a cycle in no order, and only after `init`. This rule gives the path and each
reference on it. Three kinds surprise people:

- A local is one node. Using one key of an object waits for all its keys.
- `depends_on` and `count` on a module hold back everything in it, even a constant output.
- `module.m[*].out` and `module.m[each.key].out` wait for the whole module; `module.m[0].out` only for the output.

## Example

```hcl
resource "aws_security_group" "app" {
  egress {
    security_groups = [aws_security_group.db.id]
  }
}

resource "aws_security_group" "db" {
  ingress {
    security_groups = [aws_security_group.app.id]
  }
}
```

Move one of the references into a resource of its own, here an `aws_vpc_security_group_ingress_rule`.

## When it is silent

The cycle would have to pass from an input to an output of a module that was not read.

## Fix

None: which edge should go is a matter of design.
"#,
};

const MAX_NAMED: usize = 6;

fn check(cx: &Context) -> Vec<Draft> {
    cx.cycles()
        .iter()
        .filter_map(|members| draft(cx, &sure_cycle(cx, members)?))
        .collect()
}

/// What a node surely waits for. A variable's validation runs apart from the variable.
fn sure_prerequisites(cx: &Context, node: Node) -> Vec<Node> {
    let is_validation =
        |next: Node| cx.item(node).kind == Kind::Variable && cx.mount(next) == cx.mount(node);
    let sure = cx.prerequisites(node).filter(|next| {
        if cx.is_opaque(node) {
            *next == cx.declaration(node)
        } else {
            !is_validation(*next)
        }
    });
    let mut sure: Vec<Node> = sure.collect();
    sure.sort_by_cached_key(|next| cx.address(*next));
    sure
}

/// A shortest cycle through the first member, by address, that is on a sure one.
fn sure_cycle(cx: &Context, members: &[Node]) -> Option<Vec<Node>> {
    const MAX_STARTS: usize = 64;
    let inside: FxHashSet<Node> = members.iter().copied().collect();
    let mut starts = members.to_vec();
    starts.sort_by_cached_key(|node| (cx.item(*node).mode().is_none(), cx.address(*node)));
    starts.into_iter().take(MAX_STARTS).find_map(|start| {
        let mut reached_from = FxHashMap::default();
        let mut queue = VecDeque::from([start]);
        while let Some(node) = queue.pop_front() {
            for next in sure_prerequisites(cx, node)
                .into_iter()
                .filter(|next| inside.contains(next))
            {
                if next == start {
                    let mut cycle: Vec<Node> =
                        std::iter::successors(Some(node), |node| reached_from.get(node).copied())
                            .collect();
                    cycle.reverse();
                    return Some(cycle);
                } else if let std::collections::hash_map::Entry::Vacant(entry) =
                    reached_from.entry(next)
                {
                    entry.insert(node);
                    queue.push_back(next);
                }
            }
        }
        None
    })
}

/// The reference that makes an edge, and the declaration that holds it.
fn reference<'a>(cx: &Context<'a>, from: Node, to: Node) -> Option<(Node, &'a Reference)> {
    let holders = [Some(from), cx.call_of(cx.mount(from))]
        .into_iter()
        .flatten();
    let mut references = holders.flat_map(|holder| {
        cx.config
            .item(holder)
            .references
            .iter()
            .map(move |found| (holder, found))
    });
    references.find(|(holder, found)| {
        cx.declaration(*holder) == *holder
            && cx.waiter(*holder, found) == Some(from)
            && cx.awaited(*holder, found) == to
    })
}

fn draft(cx: &Context, cycle: &[Node]) -> Option<Draft> {
    let edges = || {
        cycle
            .iter()
            .copied()
            .zip(cycle.iter().copied().cycle().skip(1))
    };
    let owner = cycle
        .iter()
        .map(|node| cx.common_mount(cycle[0], *node))
        .min()?;
    let name = |node| cx.address_from(owner, node);
    let mut references: Vec<_> = edges()
        .filter_map(|(from, to)| Some((reference(cx, from, to)?, to)))
        .collect();
    references.sort_by_key(|((holder, found), _)| {
        (cx.mount(*holder) != owner, found.role != Role::DependsOn)
    });
    let mut marks = references.iter().map(|((holder, found), to)| {
        let whole = if cx.declaration(*to) == *to {
            ""
        } else {
            "all of "
        };
        Mark::new(
            *holder,
            found.span,
            format!("waits for {whole}`{}`", name(*to)),
        )
    });

    let mut names: Vec<String> = cycle.iter().map(|node| name(*node)).collect();
    names.dedup();
    let shown: Vec<String> = names
        .iter()
        .take(MAX_NAMED)
        .map(|name| format!("`{name}`"))
        .collect();
    let more = if names.len() > MAX_NAMED {
        " → …"
    } else {
        ""
    };
    let message = format!(
        "Nothing can be planned, because of a cycle: {}{more} → `{}`.",
        shown.join(" → "),
        names[0]
    );
    let is_held_back = references.iter().any(|((holder, found), _)| {
        found.role == Role::DependsOn && cx.item(*holder).kind == Kind::Call
    });
    let why = if is_held_back {
        "`depends_on` holds back everything in a module, even the outputs that the other side needs."
    } else if references.iter().any(|((_, found), to)| {
        found.role != Role::DependsOn && cx.declaration(*to) != *to && !cx.is_opaque(*to)
    }) {
        "A splat or a computed key on a module waits for the whole module, not for one output."
    } else if cycle.iter().any(|node| cx.item(*node).kind == Kind::Local) {
        "Each waits for the next, and a local waits for all its parts, whichever one is used."
    } else {
        "Each waits for the next."
    };
    let mut nodes: Vec<Node> = cycle
        .iter()
        .map(|node| cx.seen_from(owner, *node))
        .collect();
    nodes.sort_by_cached_key(|node| name(*node));
    nodes.dedup();
    let place = marks.next()?;
    let links = edges().map(|(from, to)| Link {
        from: name(from),
        to: name(to),
        label: "waits for".into(),
        missing: false,
    });
    Some(Draft {
        why: why.into(),
        advice: "Drop one of these references, or move it into a block or a local of its own."
            .into(),
        nodes,
        related: marks.collect(),
        chain: links
            .filter(|link| link.from != link.to)
            .take(4 * MAX_NAMED)
            .collect(),
        ..Draft::new(Severity::Error, place, message)
    })
}

#[cfg(test)]
mod tests {
    use crate::analysis::testing::rules_in;

    #[test]
    fn unread_modules_may_feed_each_other_but_not_wait_for_each_other() {
        let pair = |link: &str| {
            format!(
                "module \"a\" {{\nsource = \"x/y/z\"\n{link}\n}}\nmodule \"b\" {{\nsource = \"x/y/z\"\ncount = module.a.n\n}}\n"
            )
        };
        assert_eq!(rules_in(&pair("peer = module.b[0].id")), [""; 0]);
        assert_eq!(
            rules_in(&pair("depends_on = [module.b]")),
            ["dependency-cycle"]
        );
    }
}
