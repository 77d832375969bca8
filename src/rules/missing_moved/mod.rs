mod tracking;

use std::collections::BTreeMap;

use tracking::{Fate, Step, path_of, track};

use super::support::{Change, Context, Draft, Mark, Patch};
use super::{Check, Rule};
use crate::catalog;
use crate::finding::{Link, Severity};
use crate::terraform::config::{Mount, Node};
use crate::terraform::module::{Kind, Repetition};
use crate::terraform::syntax::Span;

pub static RULE: Rule = Rule {
    id: "missing-moved",
    summary: "A change of address that destroys and recreates",
    severity: Severity::Error,
    check: Check::Change(check),
    manual: r#"# missing-moved

The change gives an existing object a new address, and no `moved` block says so. Only `review` and the App report it,
since it takes two versions to see.

## Why it hurts

Terraform knows objects by address. After a rename, a move into a module, a change between `count` and `for_each`, or
`count` added to a module, it destroys the old object with its data and creates a new one. A module upgrade can do all
of that in code that the pull request does not show; the finding is then on the line with the version.

## Example

```hcl
resource "google_pubsub_subscription" "pull" {
  for_each = toset(["mailer", "ledger"]) # It was count = 2.
  name     = each.key
}
```

One block for each instance keeps them:

```hcl
moved {
  from = google_pubsub_subscription.pull[0]
  to   = google_pubsub_subscription.pull["mailer"]
}
```

## When it is silent

- A `moved`, `removed` or `import` block speaks of the object.
- `count` is added to or removed from a resource, which Terraform follows by itself. OpenTofu does so for modules too.
- Nothing new looks like the removed block, or the new one differs in an argument that forces replacement anyway.

Objects that hold nothing, such as a `null_resource`, are a note. If the state was moved by hand, or nothing has been
applied yet, ignore the finding.

## Fix

`moved` blocks, where the old and new keys can be told from the code.
"#,
};

const HOLD_NOTHING: [&str; 5] = [
    "null_resource",
    "terraform_data",
    "time_sleep",
    "local_file",
    "local_sensitive_file",
];
const MAX_NAMED: usize = 4;

fn check(before: &Context, cx: &Context) -> Vec<Draft> {
    let mut by_block = BTreeMap::<Node, Vec<Fate>>::new();
    for fate in track(before, cx) {
        let local = cx
            .ancestry(cx.mount(fate.pivot))
            .find(|mount| cx.is_local(*mount))
            .unwrap_or(Mount::ROOT);
        by_block
            .entry(cx.seen_from(local, fate.pivot))
            .or_default()
            .push(fate);
    }
    by_block
        .into_iter()
        .map(|(block, fates)| draft(before, cx, block, &fates))
        .collect()
}

fn spelled(steps: &[Step]) -> String {
    steps
        .iter()
        .map(|step| step.name.as_str())
        .collect::<Vec<_>>()
        .join(".")
}

fn draft(before: &Context, cx: &Context, block: Node, fates: &[Fate]) -> Draft {
    let depth = path_of(cx, block).len() - 1;
    let old_name =
        |fate: &Fate| spelled(&fate.old_path[if fate.shared >= depth { depth } else { 0 }..]);
    let mut names: Vec<String> = fates
        .iter()
        .take(MAX_NAMED)
        .map(|fate| format!("`{}`", old_name(fate)))
        .collect();
    names
        .extend((fates.len() > MAX_NAMED).then(|| format!("and {} more", fates.len() - MAX_NAMED)));
    let message = format!(
        "The next apply destroys and recreates {}.",
        names.join(", ")
    );

    let (first, item) = (&fates[0], cx.item(block));
    let new_name = cx.address_from(cx.mount(block), first.new);
    let is_upgrade = first.pivot != block;
    let cause = match (
        first.is_renamed,
        first.old_path.get(first.shared).map(|step| step.repetition),
        path_of(cx, first.pivot).last(),
    ) {
        (false, Some(old), Some(new)) if old != new.repetition => {
            format!("`{}` goes from {old} to {}", new.name, new.repetition)
        }
        (false, ..) => format!("the keys of `{new_name}` change"),
        (true, ..) => format!("the address becomes `{new_name}`"),
    };
    let lead = if is_upgrade {
        "In this version of the module"
    } else {
        "With this change"
    };
    let span = match item.repetition() {
        _ if is_upgrade => item
            .body()
            .argument("version")
            .or(item.body().argument("source"))
            .map(|argument| argument.span),
        Repetition::Count(expr) | Repetition::ForEach(expr) if !first.is_renamed => Some(expr.span),
        _ => None,
    };
    let holds_nothing = fates
        .iter()
        .all(|fate| HOLD_NOTHING.contains(&cx.item(fate.new).type_name()));
    let link = |fate: &Fate| Link {
        from: old_name(fate),
        to: cx.address_from(cx.mount(block), fate.new),
        label: "is recreated as".into(),
        missing: true,
    };
    Draft {
        why: format!("{lead} {cause}, and no `moved` block says that the object is the same."),
        advice: "Add a `moved` block from each old address to the new one, or move the state before applying.".into(),
        related: fates.iter().filter(|_| !is_upgrade).map(|fate| cx.header(fate.new, "created anew")).collect(),
        chain: fates.iter().filter(|fate| fate.is_renamed).take(MAX_NAMED).map(link).collect(),
        patches: moved_blocks(before, cx, block, fates).into_iter().collect(),
        ..Draft::new(
            if holds_nothing { Severity::Note } else { Severity::Error },
            Mark::new(block, span.unwrap_or(item.block.header), "changes the address"),
            message,
        )
    }
}

fn moved_blocks(before: &Context, cx: &Context, block: Node, fates: &[Fate]) -> Option<Patch> {
    let depth = path_of(cx, block).len() - 1;
    let mut moves = Vec::new();
    for fate in fates {
        moves.extend(moves_of(before, cx, fate, depth)?);
    }
    moves.dedup();
    let blocks: Vec<String> = moves
        .iter()
        .map(|(from, to)| format!("moved {{\n  from = {from}\n  to   = {to}\n}}"))
        .collect();
    let declared = cx.item(block).block.span;
    let file = cx.module(cx.mount(block)).file(declared);
    let above = file.line_of(declared.start) - 1;
    // Above the block they touch the diff, and so can be a suggestion; but a comment there stays with its block.
    let (at, text) = if above == 0 || matches!(file.line(above).trim(), "" | "}") {
        (declared.start, blocks.join("\n\n") + "\n\n")
    } else {
        (
            declared.end + file.line_after(declared.end).len() as u32,
            format!("\n\n{}", blocks.join("\n\n")),
        )
    };
    let change = Change {
        node: block,
        span: Span {
            start: at,
            end: at,
            ..declared
        },
        text,
    };
    Patch::of(
        "Tell Terraform of the move",
        [cx.versions(block).have((1, 1)).then_some(change)],
    )
}

/// The `from` and `to` that keep one object, as seen from `depth` calls deep.
fn moves_of(
    before: &Context,
    cx: &Context,
    fate: &Fate,
    depth: usize,
) -> Option<Vec<(String, String)>> {
    let new_path = path_of(cx, fate.new);
    let (old, new) = (
        fate.old_path
            .get(depth..)
            .filter(|_| fate.shared >= depth)?,
        &new_path[depth..],
    );
    let is_single = |steps: &[Step]| {
        steps
            .iter()
            .all(|step| step.repetition == tracking::Repeated::No)
    };
    if fate.is_renamed {
        // A renamed module moves as a whole.
        let (mut old, mut new) = (old, new);
        while old.len() > 1 && new.len() > 1 && old.last() == new.last() && fate.is_whole_module {
            (old, new) = (&old[..old.len() - 1], &new[..new.len() - 1]);
        }
        let ((old_last, old_calls), (new_last, new_calls)) = (old.split_last()?, new.split_last()?);
        let is_plain = is_single(old_calls)
            && is_single(new_calls)
            && old_last.repetition == new_last.repetition;
        return is_plain.then(|| vec![(spelled(old), spelled(new))]);
    }
    let level = fate.shared - depth;
    let address = Some(spelled(&new[..=level])).filter(|_| is_single(&new[..level]))?;
    let old_block =
        std::iter::successors(Some(fate.old), |node| before.call_of(before.mount(*node)))
            .nth(old.len() - 1 - level)?;
    let (old_keys, new_keys) = (keys(before, old_block)?, keys(cx, fate.pivot)?);
    let pair = |(key, name): &(String, Option<String>)| {
        let is_only = old_keys.len() == 1 && new_keys.len() == 1;
        let (new_key, _) = new_keys
            .iter()
            .find(|(_, other)| is_only || name.is_some() && name == other)?;
        Some((format!("{address}{key}"), format!("{address}{new_key}")))
    };
    old_keys.iter().map(pair).collect()
}

/// Each instance's key as it is written in an address, with the name of its object if that is literal.
fn keys(cx: &Context, block: Node) -> Option<Vec<(String, Option<String>)>> {
    let item = cx.item(block);
    let keys = match item.repetition() {
        Repetition::Single => return Some(vec![(String::new(), None)]),
        _ if cx.has_at_most_one(block) => return Some(vec![("[0]".into(), None)]),
        _ => cx.literal_entries(cx.collection_of(cx.instance_key(block)))?,
    };
    let identity = catalog::identity(item.type_name()).filter(|_| item.kind != Kind::Call);
    let name = identity.and_then(|identity| cx.argument(block, identity.name_argument));
    let spell = |(key, _)| {
        let name = name.and_then(|name| cx.as_text(cx.at_instance(block, name, key)));
        let text = cx
            .as_text(key)
            .filter(|text| !text.contains(['"', '\\', '$', '%', '\n']))?;
        Some((
            if matches!(item.repetition(), Repetition::Count(_)) {
                format!("[{text}]")
            } else {
                format!("[\"{text}\"]")
            },
            name,
        ))
    };
    keys.into_iter().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use crate::analysis::testing::introduced;

    /// The `from` and `to` lines of the fix of each finding.
    fn moves(base: &str, head: &str) -> Vec<String> {
        let module = (
            "m/main.tf",
            "resource \"aws_sqs_queue\" \"q\" {\n  name = \"jobs\"\n}\n",
        );
        let findings = introduced(&[("main.tf", base), module], &[("main.tf", head), module]);
        let lines = |finding: &crate::finding::Finding| {
            let new = finding
                .fix
                .iter()
                .flat_map(|fix| &fix.edits)
                .flat_map(|edit| &edit.new);
            new.filter(|line| line.starts_with("  from") || line.starts_with("  to "))
                .map(|line| &line[9..])
                .collect::<Vec<_>>()
                .join(" ")
        };
        findings.iter().map(lines).collect()
    }

    fn queue(label: &str, body: &str) -> String {
        format!("resource \"aws_sqs_queue\" \"{label}\" {{\n{body}\n}}\n")
    }

    fn call(label: &str, source: &str, body: &str) -> String {
        format!("module \"{label}\" {{\nsource = \"{source}\"\n{body}\n}}\n")
    }

    #[test]
    fn each_kind_of_move_gets_its_blocks() {
        let jobs = queue("a", "name = \"jobs\"");
        assert_eq!(
            moves(&jobs, &queue("b", "name = \"jobs\"")),
            ["aws_sqs_queue.a aws_sqs_queue.b"]
        );
        assert_eq!(
            moves(&jobs, &call("m", "./m", "")),
            ["aws_sqs_queue.a module.m.aws_sqs_queue.q"]
        );
        assert_eq!(
            moves(&call("m", "./m", ""), &call("n", "./m", "")),
            ["module.m module.n"]
        );
        assert_eq!(
            moves(&call("m", "a/b/c", "x = 1"), &call("n", "a/b/c", "x = 1")),
            ["module.m module.n"]
        );
        assert_eq!(
            moves(&call("m", "a/b/c", ""), &call("m", "a/b/c", "count = 1")),
            ["module.m module.m[0]"]
        );
        assert_eq!(
            moves(
                &queue("a", "count = 2\nname = [\"y\", \"x\"][count.index]"),
                &queue("a", "for_each = toset([\"x\", \"y\"])\nname = each.key")
            ),
            ["aws_sqs_queue.a[0] aws_sqs_queue.a[\"y\"] aws_sqs_queue.a[1] aws_sqs_queue.a[\"x\"]"]
        );
    }

    #[test]
    fn another_object_or_a_plain_removal_is_no_move() {
        let jobs = queue("a", "name = \"jobs\"");
        assert_eq!(moves(&jobs, &queue("b", "name = \"mail\"")), [""; 0]);
        assert_eq!(moves(&jobs, "locals {}\n"), [""; 0]);
    }

    #[test]
    fn moves_chain() {
        let moved = |from: &str, to: &str| {
            format!("moved {{\nfrom = aws_sqs_queue.{from}\nto = aws_sqs_queue.{to}\n}}\n")
        };
        let head = queue("c", "name = \"jobs\"") + &moved("b", "c") + &moved("a", "b");
        assert_eq!(moves(&queue("a", "name = \"jobs\""), &head), [""; 0]);
    }
}
