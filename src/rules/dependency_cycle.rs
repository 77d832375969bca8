//! Blocks that wait for each other.

use rustc_hash::FxHashSet;

use super::{Check, Context, Draft, Mark, Rule, wording};
use crate::finding::Severity;
use crate::terraform::module::{Kind, Reference, Role};
use crate::terraform::program::{Graph, Node};

pub static RULE: Rule = Rule {
    id: "dependency-cycle",
    summary: "Blocks that wait for each other, with the path",
    severity: Severity::Error,
    manual: include_str!("../../docs/rules/dependency-cycle.md"),
    check: Check::Program(check),
};

/// So many members of a tangle are tried as the start of a sure cycle.
const MAX_STARTS: usize = 64;
const MAX_NAMED: usize = 6;
const MAX_LINKS: usize = 24;

/// An edge of the cycle that a reference makes. The others come with a module's structure.
struct WrittenEdge<'a> {
    holder: Node,
    reference: &'a Reference,
    awaited: Node,
}

fn check(cx: &Context) -> Vec<Draft> {
    let tangles = cx.graph.cycles().iter();
    tangles
        .filter_map(|members| draft(cx, &sure_cycle(cx, members)?))
        .collect()
}

/// A shortest cycle that rests on no guess. It starts at a resource if it can, and does not depend
/// on the order of the files.
fn sure_cycle(cx: &Context, members: &[Node]) -> Option<Vec<Node>> {
    let is_member: FxHashSet<Node> = members.iter().copied().collect();
    let next_of = |node| {
        let mut next: Vec<Node> = cx
            .graph
            .prerequisites(node)
            .filter(|next| is_member.contains(next) && is_sure(cx, node, *next))
            .collect();
        next.sort_by_cached_key(|next| cx.program.address(*next));
        next
    };
    let mut starts = members.to_vec();
    starts.sort_by_cached_key(|node| {
        (
            !cx.declaration(*node).is_resource(),
            cx.program.address(*node),
        )
    });
    starts
        .into_iter()
        .take(MAX_STARTS)
        .find_map(|start| Graph::shortest_route(start, start, next_of))
}

fn is_sure(cx: &Context, from: Node, to: Node) -> bool {
    let program = cx.program;
    if program.is_opaque_completion(from) {
        // Which inputs an output of such a module waits for is a guess.
        return to == program.declaring_node(from);
    }
    // A variable's validation runs apart from the variable.
    let is_validation = cx.declaration(from).kind == Kind::Variable
        && program.module_instance(from) == program.module_instance(to);
    !is_validation
}

fn edges(cycle: &[Node]) -> impl Iterator<Item = (Node, Node)> {
    cycle
        .iter()
        .copied()
        .zip(cycle.iter().copied().cycle().skip(1))
}

/// The reference stands in `from` itself or, if that is a variable, in the call that sets it.
fn written_edge<'a>(cx: &Context<'a>, from: Node, to: Node) -> Option<WrittenEdge<'a>> {
    let program = cx.program;
    for holder in program
        .with_calls_around(from)
        .take(2)
        .filter(|holder| !program.is_completion(*holder))
    {
        for reference in &cx.declaration(holder).references {
            if program.waiter(holder, reference) == Some(from)
                && program.awaited(holder, reference) == to
            {
                return Some(WrittenEdge {
                    holder,
                    reference,
                    awaited: to,
                });
            }
        }
    }
    None
}

fn draft(cx: &Context, cycle: &[Node]) -> Option<Draft> {
    let program = cx.program;
    let owner = cycle
        .iter()
        .map(|node| program.common_instance(cycle[0], *node))
        .min()?;
    let name = |node| program.address_from(owner, node);

    // The finding stands on the edge that is likeliest to go: a `depends_on` in the outermost
    // module.
    let mut written: Vec<WrittenEdge> = edges(cycle)
        .filter_map(|(from, to)| written_edge(cx, from, to))
        .collect();
    written.sort_by_key(|edge| {
        (
            program.module_instance(edge.holder) != owner,
            edge.reference.role != Role::DependsOn,
        )
    });
    let mut marks = written.iter().map(|edge| {
        let all_of = if program.is_completion(edge.awaited) {
            "all of "
        } else {
            ""
        };
        Mark::new(
            edge.holder,
            edge.reference.span,
            format!("waits for {all_of}`{}`", name(edge.awaited)),
        )
    });

    let mut blocks: Vec<Node> = cycle
        .iter()
        .map(|node| program.seen_from(owner, *node))
        .collect();
    blocks.sort_by_cached_key(|node| name(*node));
    blocks.dedup();
    let links = edges(cycle).map(|(from, to)| wording::link(name(from), "waits for", name(to)));
    Some(
        Draft::new(
            Severity::Error,
            marks.next()?,
            message(cycle.iter().map(|node| name(*node)).collect()),
        )
        .why(why(cx, cycle, &written))
        .advice("Drop one of these references, or move it into a block or a local of its own.")
        .about(blocks)
        .related(marks)
        .chain(links.filter(|link| link.from != link.to).take(MAX_LINKS)),
    )
}

fn message(mut names: Vec<String>) -> String {
    // A call and its completion have one name.
    names.dedup();
    let mut shown: Vec<String> = names
        .iter()
        .take(MAX_NAMED)
        .map(|name| format!("`{name}`"))
        .collect();
    if names.len() > MAX_NAMED {
        shown.push("…".into());
    }
    format!(
        "Nothing can be planned, because of a cycle: {} → `{}`.",
        shown.join(" → "),
        names[0]
    )
}

/// Names the kind of edge that people do not expect, if the cycle has one.
fn why(cx: &Context, cycle: &[Node], written: &[WrittenEdge]) -> &'static str {
    let holds_back_a_module = |edge: &WrittenEdge| {
        edge.reference.role == Role::DependsOn && cx.declaration(edge.holder).is_module_call()
    };
    let uses_a_whole_module = |edge: &WrittenEdge| {
        edge.reference.role != Role::DependsOn
            && cx.program.is_completion(edge.awaited)
            && !cx.program.is_opaque_completion(edge.awaited)
    };
    if written.iter().any(holds_back_a_module) {
        "`depends_on` holds back everything in a module, even the outputs that the other side \
         needs."
    } else if written.iter().any(uses_a_whole_module) {
        "A splat or a computed key on a module waits for the whole module, not for one output."
    } else if cycle
        .iter()
        .any(|node| cx.declaration(*node).kind == Kind::Local)
    {
        "Each waits for the next, and a local waits for all its parts, whichever one is used."
    } else {
        "Each waits for the next."
    }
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

    #[test]
    fn one_instance_may_list_itself_in_depends_on_but_several_may_not() {
        let has_cycle = |body: &str| {
            let main = format!("resource \"terraform_data\" \"a\" {{\n{body}\n}}\n");
            rules_in(&main).contains(&"dependency-cycle".to_owned())
        };
        assert!(!has_cycle("depends_on = [terraform_data.a]"));
        assert!(!has_cycle("count = 2\ndepends_on = [terraform_data.a[0]]"));
        assert!(has_cycle("count = 2\ndepends_on = [terraform_data.a]"));
        assert!(has_cycle("input = terraform_data.a.id"));
    }

    #[test]
    fn a_string_in_a_local_is_no_address_whatever_the_local_is_called() {
        for name in ["depends_on", "replace_triggered_by"] {
            let main = format!("locals {{\n  {name} = [\"local.x\"]\n  x = local.{name}\n}}\n");
            assert_eq!(rules_in(&main), [""; 0]);
        }
    }
}
