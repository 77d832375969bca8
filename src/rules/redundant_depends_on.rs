use rustc_hash::FxHashSet;

use super::support::alignment::remove_entries;
use super::support::{Context, Draft, Mark, Patch};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::terraform::Mode;
use crate::terraform::config::{Mount, Node};
use crate::terraform::module::{Kind, Reference, Role};

pub static RULE: Rule = Rule {
    id: "redundant-depends-on",
    summary: "A `depends_on` entry that references already imply",
    severity: Severity::Note,
    check: Check::Configuration(check),
    manual: r#"# redundant-depends-on

A `depends_on` entry for something that the block already refers to: directly, through locals, or through other
resources.

## Why it hurts

It changes nothing, and it hides the entries that matter. A reader can no longer tell which orders the cloud needs.

## Example

```hcl
resource "local_file" "inventory" {
  filename   = "inventory.txt"
  content    = random_pet.host.id
  depends_on = [random_pet.host]
}
```

The reference in `content` is enough:

```hcl
resource "local_file" "inventory" {
  filename = "inventory.txt"
  content  = random_pet.host.id
}
```

## When it is silent

- The reference waits for less than the entry: for one instance of several, or for one output of a module.
- The block is a module call, where `depends_on` holds back everything and an argument only what uses it.
- The block is a data source that refers to the resource indirectly: only the entry defers the read.
- The order comes from another `depends_on`.

## Fix

Remove the entry.
"#,
};

/// An implied entry is nearly always a few references away. The bound keeps long chains from costing their square.
const MAX_VISITS: usize = 64;

fn check(cx: &Context) -> Vec<Draft> {
    let can_have_one = |node: &Node| {
        matches!(
            cx.item(*node).kind,
            Kind::Resource(Mode::Managed | Mode::Data) | Kind::Output
        )
    };
    cx.nodes_in(Mount::ROOT)
        .filter(can_have_one)
        .filter_map(|node| draft(cx, node))
        .collect()
}

fn draft(cx: &Context, node: Node) -> Option<Draft> {
    let item = cx.item(node);
    let entries = item.body().value("depends_on")?.elements();
    let (mut positions, mut names, mut related) = (Vec::new(), Vec::new(), Vec::new());
    for entry in item
        .references
        .iter()
        .filter(|reference| reference.role == Role::DependsOn)
    {
        let position = entries.partition_point(|listed| listed.span.end < entry.span.end);
        if entries
            .get(position)
            .is_some_and(|listed| listed.unwrapped().span == entry.span)
            && let Some(reference) = implied_by(cx, node, entry)
        {
            let name = format!("`{}`", cx.item(cx.node(Mount::ROOT, entry.target)).address);
            related.push(Mark::new(
                node,
                reference.span,
                format!("this already waits for {name}"),
            ));
            positions.push(position);
            names.push(name);
        }
    }
    let span = entries[*positions.first()?]
        .span
        .to(entries[*positions.last()?].span);
    let message = format!(
        "`{}` waits for {} without `depends_on`.",
        item.address,
        names.join(" and ")
    );
    let title = if positions.len() == 1 {
        "Remove the entry"
    } else {
        "Remove the entries"
    };
    Some(Draft {
        why: "A reference already gives that order.".into(),
        advice: format!("{title}."),
        related,
        patches: Patch::of(title, remove_entries(cx, node, &positions))
            .into_iter()
            .collect(),
        ..Draft::new(
            Severity::Note,
            Mark::new(node, span, "changes nothing"),
            message,
        )
    })
}

/// The block's own reference that leads to all that the entry waits for.
fn implied_by<'a>(cx: &Context<'a>, node: Node, entry: &Reference) -> Option<&'a Reference> {
    let target_of = |reference: &Reference| cx.node(Mount::ROOT, reference.target);
    let references = |node| {
        cx.config
            .item(node)
            .references
            .iter()
            .filter(|r| r.role != Role::DependsOn)
    };
    let target = target_of(entry);
    let covers = |reference: &Reference| {
        reference.target == entry.target
            && (reference.output.is_none() || reference.output == entry.output)
            && (!reference.has_literal_key || cx.has_at_most_one(target))
    };
    let direct = references(node).find(|reference| covers(reference));
    if cx.item(node).kind == Kind::Resource(Mode::Data) {
        return direct.filter(|_| cx.item(target).mode().is_some());
    }
    let mut seen = FxHashSet::from_iter([node]);
    let mut leads_there = |first: &&Reference| {
        let mut stack = vec![target_of(first)];
        while let Some(next) = stack.pop().filter(|_| seen.len() < MAX_VISITS) {
            if matches!(
                cx.item(next).kind,
                Kind::Local | Kind::Resource(Mode::Managed)
            ) && seen.insert(next)
            {
                if references(next).any(covers) {
                    return true;
                }
                stack.extend(references(next).map(target_of));
            }
        }
        false
    };
    direct.or_else(|| references(node).find(&mut leads_there))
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
