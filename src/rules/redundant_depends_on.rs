//! An entry of `depends_on` for something that the block's references already wait for.

use rustc_hash::FxHashSet;

use super::{Check, Context, Draft, Mark, Patch, Rule};
use crate::finding::Severity;
use crate::terraform::module::{Kind, Reference};
use crate::terraform::program::{ModuleInstance, Node};
use crate::terraform::syntax::Span;
use crate::terraform::{Mode, edit};

pub static RULE: Rule = Rule {
    id: "redundant-depends-on",
    summary: "A `depends_on` entry that references already imply",
    severity: Severity::Note,
    manual: include_str!("../../docs/rules/redundant-depends-on.md"),
    check: Check::Program(check),
};

/// An implied entry is nearly always a few references away. The bound keeps long chains from
/// costing their square.
const MAX_VISITS: usize = 64;

struct RedundantEntry<'a> {
    position: usize,
    span: Span,
    target: Node,
    /// The block's own reference that gives the same order.
    implied_by: &'a Reference,
}

fn check(cx: &Context) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for node in cx.program.nodes_in(ModuleInstance::ROOT) {
        if matches!(
            cx.declaration(node).kind,
            Kind::Resource(Mode::Managed | Mode::Data) | Kind::Output
        ) {
            drafts.extend(draft(cx, node, &redundant_entries(cx, node)));
        }
    }
    drafts
}

fn redundant_entries<'a>(cx: &Context<'a>, node: Node) -> Vec<RedundantEntry<'a>> {
    let declaration = cx.declaration(node);
    let Some(depends_on) = declaration.depends_on() else {
        return Vec::new();
    };
    let elements = depends_on.value.elements();
    let mut redundant = Vec::new();
    for entry in declaration.depends_on_entries() {
        // Only an element that is nothing but this reference can be removed.
        let position = elements.partition_point(|element| element.span.end < entry.span.end);
        if let Some(element) = elements.get(position)
            && element.unwrapped().span == entry.span
            && let Some(implied_by) = reference_implying(cx, node, entry)
        {
            let target = cx.program.target(node, entry);
            redundant.push(RedundantEntry {
                position,
                span: element.span,
                target,
                implied_by,
            });
        }
    }
    redundant
}

/// A reference of the block that leads to all that an entry waits for.
fn reference_implying<'a>(
    cx: &Context<'a>,
    node: Node,
    entry: &Reference,
) -> Option<&'a Reference> {
    let target_of = |reference: &Reference| cx.program.target(node, reference);
    let waits_for_as_much = |reference: &Reference| {
        reference.target == entry.target
            && (reference.output.is_none() || reference.output == entry.output)
            && (!reference.has_literal_key || cx.eval.has_at_most_one(target_of(entry)))
    };
    let declaration = cx.declaration(node);
    let direct = declaration
        .value_references()
        .find(|reference| waits_for_as_much(reference));

    // In a data source the entry also defers the read, as only a direct reference to a resource
    // does.
    if declaration.is_data_source() {
        return if cx.declaration(target_of(entry)).is_resource() {
            direct
        } else {
            None
        };
    }
    if direct.is_some() {
        return direct;
    }

    let mut visited = FxHashSet::from_iter([node]);
    for first in declaration.value_references() {
        let mut pending = vec![target_of(first)];
        while let Some(next) = pending.pop()
            && visited.len() < MAX_VISITS
        {
            let between = cx.declaration(next);
            if (between.kind == Kind::Local || between.is_managed()) && visited.insert(next) {
                if between.value_references().any(waits_for_as_much) {
                    return Some(first);
                }
                pending.extend(between.value_references().map(target_of));
            }
        }
    }
    None
}

fn draft(cx: &Context, node: Node, entries: &[RedundantEntry]) -> Option<Draft> {
    let place = Mark::new(
        node,
        entries.first()?.span.to(entries.last()?.span),
        "changes nothing",
    );
    let name = |entry: &RedundantEntry| format!("`{}`", cx.program.address(entry.target));
    let names: Vec<String> = entries.iter().map(name).collect();
    let message = format!(
        "`{}` waits for {} without `depends_on`.",
        cx.program.address(node),
        names.join(" and ")
    );

    let title = if entries.len() == 1 {
        "Remove the entry"
    } else {
        "Remove the entries"
    };
    let positions: Vec<usize> = entries.iter().map(|entry| entry.position).collect();
    let removal = edit::remove_depends_on(cx.program, node, &positions);
    let implying = |entry: &RedundantEntry| {
        Mark::new(
            node,
            entry.implied_by.span,
            format!("this already waits for {}", name(entry)),
        )
    };
    Some(
        Draft::new(Severity::Note, place, message)
            .why("A reference already gives that order.")
            .advice(format!("{title}."))
            .related(entries.iter().map(implying))
            .patches(removal.map(|splices| Patch::new(title, splices))),
    )
}

#[cfg(test)]
mod tests {
    use crate::analysis::testing::{fixed_file, rules_in};

    const TARGETS: &str = r#"
resource "random_pet" "a" {}
resource "random_pet" "b" {}
resource "random_pet" "after_a" { prefix = random_pet.a.id }
resource "random_pet" "listing_a" { depends_on = [random_pet.a] }
resource "random_pet" "optional" { count = var.on ? 1 : 0 }
variable "on" {}
"#;

    fn block(body: &str) -> String {
        format!("resource \"terraform_data\" \"user\" {{\n{body}\n}}\n")
    }

    fn fixed(body: &str) -> String {
        fixed_file(
            &[("main.tf", &block(body)), ("targets.tf", TARGETS)],
            "main.tf",
        )
    }

    #[test]
    fn the_neighbours_of_a_removed_argument_stay_aligned() {
        let body =
            "  input      = random_pet.a.id\n  depends_on = [random_pet.a]\n  count      = 2";
        assert_eq!(fixed(body), block("  input = random_pet.a.id\n  count = 2"));
    }

    #[test]
    fn other_entries_stay() {
        let body = "  input = random_pet.after_a.id\n  depends_on = [\n    random_pet.a,\n    random_pet.b, # needed\n  ]";
        assert_eq!(fixed(body), block(&body.replace("    random_pet.a,\n", "")));
    }

    #[test]
    fn only_references_that_wait_for_as_much_imply_an_entry() {
        let is_reported = |input: &str, entry: &str| {
            let body = block(&format!("  input = {input}\n  depends_on = [{entry}]"));
            rules_in(&(body + TARGETS)) == ["redundant-depends-on"]
        };
        assert!(is_reported(
            "try(random_pet.optional[0].id, null)",
            "random_pet.optional"
        ));
        assert!(!is_reported("random_pet.listing_a.id", "random_pet.a"));
        assert!(!is_reported("random_pet.a.id", "random_pet.after_a"));
    }
}
