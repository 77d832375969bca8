use super::support::{Context, Draft, Mark, Patch};
use super::{Check, Rule};
use crate::finding::{Link, Severity};
use crate::terraform::Mode;
use crate::terraform::config::{Mount, Node};
use crate::terraform::module::{Repetition, Role};
use crate::terraform::site::Site;
use crate::terraform::term::{Read, Spelling, Term, Value};

pub static RULE: Rule = Rule {
    id: "unknown-count",
    summary: "`count`, or the keys of `for_each`, unknown until apply",
    severity: Severity::Error,
    check: Check::Configuration(check),
    manual: r#"# unknown-count

`count`, or the keys of `for_each`, depend on a value that is unknown until apply.

## Why it hurts

A plan must know which instances there are. Once the other resource exists its attributes are known, so the code
works where it was written step by step, and fails with "Invalid count argument" in every new environment.

## Example

```hcl
module "backend" {
  source   = "./backend"
  pool_arn = aws_lb_target_group.web.arn
}

# In ./backend:
resource "aws_lb_target_group_attachment" "member" {
  count = var.pool_arn == null ? 0 : 1
}
```

An object is known not to be null even while its fields are unknown, so pass `pool = { arn = … }` and test `var.pool`,
or pass a flag. For `for_each`, keep unknown values out of the keys: `{ primary = aws_subnet.a.id }`, not
`toset([aws_subnet.a.id])`.

The length of a list of unknown values is known, until `compact`, `distinct`, `toset` or a filter has to look at
them. `try` makes a partly unknown value wholly unknown. A data source that refers to a new resource is read only
at apply.

## When it is silent

The value comes from a module that was not read, or the provider may know it at plan.

## Fix

A `try` that cannot fail is dropped. Other remedies change addresses or inputs, and are left to you.
"#,
};

fn check(cx: &Context) -> Vec<Draft> {
    let after_resources =
        cx.with_dependents(cx.resources().filter(|node| cx.item(*node).is_managed()));
    let mut drafts: Vec<Draft> = Vec::new();
    let mut by_place = rustc_hash::FxHashMap::default();
    for node in cx.nodes() {
        let item = cx.config.item(node);
        let mut repeating = item
            .references
            .iter()
            .filter(|reference| reference.role == Role::Repetition);
        if cx.mount(node) != Mount::ROOT
            && !repeating.any(|reference| after_resources.contains(&cx.awaited(node, reference)))
        {
            continue;
        }
        let Some(draft) = fault(cx, node) else {
            continue;
        };
        // One argument that decides several counts in a module is one fault.
        let at = *by_place
            .entry((draft.place.node, draft.place.span))
            .or_insert(drafts.len());
        match drafts.get_mut(at) {
            Some(first) => first.related.extend(draft.related),
            None => drafts.push(draft),
        }
    }
    drafts
}

fn fault(cx: &Context, node: Node) -> Option<Draft> {
    let repeats = cx.repeats(node)?;
    let (argument, expr, unknown) = match cx.config.item(node).repetition() {
        Repetition::Count(expr) => ("count", expr, cx.unknown(repeats)),
        Repetition::ForEach(expr) => ("for_each", expr, cx.unknown_keys(repeats)),
        Repetition::Single => return None,
    };
    if unknown == Value::FALSE {
        return None;
    }
    let fails = cx.for_some(cx.and(cx.is_mounted(node), unknown));
    let out_of_sight: Vec<Value> = cx
        .atoms(fails)
        .into_iter()
        .filter(|atom| cx.mentions_block(*atom))
        .chain(cx.fixed_atoms(fails))
        .collect();
    let witness = cx
        .witness(cx.and(fails, cx.validated(fails)), &out_of_sight)
        .filter(|witness| witness.changes() <= 1)?;
    let cause = cause(cx, repeats);
    let owner = cause
        .as_ref()
        .map_or(cx.mount(node), |read| cx.common_mount(node, read.node));
    if !cx.is_local(owner) {
        return None;
    }

    let site = Site::new(node, expr);
    let (block, outer) = (cx.address_from(owner, node), cx.seen_from(owner, node));
    let value = cause.as_ref().map_or_else(
        || cx.show(repeats),
        |read| [cx.address_from(owner, read.node), read.path.clone()].join("."),
    );
    let value = value.trim_end_matches('.');
    let when = if witness.outcomes.is_empty() {
        String::new()
    } else {
        format!(" when {}", cx.describe(&witness))
    };
    let message = format!(
        "The first plan fails with \"Invalid {argument} argument\"{when}: `{block}` depends on `{value}`."
    );
    let (what, advice) = match argument {
        "count" => (
            "the count",
            "Decide by a flag, or by an object around the value, which is known not to be null.",
        ),
        _ => (
            "the keys",
            "Use a map with fixed keys, and keep the unknown values in its values.",
        ),
    };
    let until = match &cause {
        Some(read) if cx.item(read.node).mode() == Some(Mode::Data) => {
            "That data source refers to a new resource, so it is read only at apply"
        }
        _ => "That is unknown until apply",
    };
    let entry = cause
        .as_ref()
        .filter(|_| outer != node)
        .map(|read| passing_argument(cx, outer, read));
    let place = entry.unwrap_or_else(|| Mark::at(&site, "unknown at plan"));
    let mut related = vec![Mark::at(&site, format!("decides {what}"))];
    related.extend(
        cause
            .iter()
            .map(|read| cx.header(read.node, "the value comes from this")),
    );
    Some(Draft {
        why: format!("{until}, and a plan must know {what}."),
        advice: advice.into(),
        nodes: [outer]
            .into_iter()
            .chain(cause.map(|read| read.node))
            .collect(),
        related,
        chain: vec![Link {
            from: value.to_owned(),
            to: block,
            label: format!("decides {what} of"),
            missing: false,
        }],
        patches: drop_try(cx, &site).into_iter().collect(),
        ..Draft::new(Severity::Error, place, message)
    })
}

/// The unknown attribute that matters most: one without which the rest would be known, if there is one.
fn cause(cx: &Context, value: Value) -> Option<Read> {
    let mut suspects = Vec::new();
    let mut pending = vec![value];
    while let Some(value) = pending.pop().filter(|_| suspects.len() < 16) {
        let mut reads = cx.reads(value);
        cx.explore(value, |part, term| {
            if matches!(term, Term::Index(..))
                && cx.mentions_block(part)
                && cx.as_read(part).is_none()
            {
                reads.extend(
                    cx.possible(part, Value::TRUE, Spelling::References)
                        .iter()
                        .filter_map(|case| cx.as_read(case.value)),
                );
            }
            cx.mentions_block(part)
        });
        for read in reads {
            match cx.planned(&read) {
                Some(set)
                    if set != value && cx.unknown(set) != Value::FALSE && pending.len() < 16 =>
                {
                    pending.push(set)
                }
                Some(_) => {}
                None => suspects.extend((cx.unknown_read(&read) != Value::FALSE).then_some(read)),
            }
        }
    }
    suspects
        .into_iter()
        .min_by_key(|read| (read.path.is_empty(), cx.address(read.node)))
}

/// The argument of a module call that carries an attribute in.
fn passing_argument(cx: &Context, call: Node, read: &Read) -> Mark {
    let item = cx.item(call);
    let carries = |reference: &&crate::terraform::module::Reference| {
        let awaited = cx.awaited(call, reference);
        matches!(reference.role, Role::Argument(_))
            && (awaited == read.node || cx.waits_for(awaited, read.node))
    };
    let label = "passes a value that is unknown at plan";
    item.references.iter().find(carries).map_or_else(
        || cx.header(call, label),
        |reference| Mark::new(call, reference.span, label),
    )
}

fn drop_try(cx: &Context, site: &Site) -> Option<Patch> {
    let first = site
        .expr
        .as_call()
        .filter(|call| &*call.name == "try")?
        .arguments
        .first()?;
    Patch::of(
        "Drop the `try`, which cannot fail",
        [cx.rewrite(site, cx.text(site.node, first.span).to_owned())],
    )
}

#[cfg(test)]
mod tests {
    use crate::analysis::testing::rules_in;

    fn is_reported(repetition: &str) -> bool {
        let pets = "resource \"random_pet\" \"one\" {\nprefix = \"a\"\n}\nresource \"random_pet\" \"two\" {\ncount = 2\n}\n";
        rules_in(&format!(
            "{pets}resource \"terraform_data\" \"x\" {{\n{repetition}\n}}\n"
        )) == ["unknown-count"]
    }

    #[test]
    fn what_a_plan_knows() {
        for known in [
            "count = length(concat(random_pet.two[*].id, [random_pet.one.id]))",
            "count = length(flatten([random_pet.two[*].id]))",
            "for_each = { for n, id in flatten([[random_pet.one.id], [\"x\"]]) : n => id }",
            "count = \"x-${random_pet.one.id}\" != \"\" ? 1 : 0",
            "count = { id = random_pet.one.id } != null ? 1 : 0",
            "count = false && random_pet.one.id == \"\" ? 1 : 0",
            "count = random_pet.one.prefix == \"a\" ? 1 : 0",
            "for_each = zipmap([\"a\", \"b\"], random_pet.two[*].id)",
        ] {
            assert!(!is_reported(known), "{known}");
        }
    }

    #[test]
    fn an_echo_of_a_known_name_is_unknown() {
        let text = |attribute| {
            format!(
                "resource \"aws_s3_bucket\" \"b\" {{\nbucket = \"a\"\n}}\nresource \"terraform_data\" \"x\" {{\nfor_each = toset([aws_s3_bucket.b.{attribute}])\n}}\n"
            )
        };
        assert_eq!(
            (rules_in(&text("bucket")).len(), rules_in(&text("id")).len()),
            (0, 1)
        );
    }

    #[test]
    fn what_a_plan_does_not_know() {
        for unknown in [
            "count = length(compact(random_pet.two[*].id))",
            "count = length(distinct(random_pet.two[*].id))",
            "count = length(split(\"-\", random_pet.one.id))",
            "count = length([for pet in random_pet.two : pet if pet.id != \"\"])",
            "for_each = { for pet in random_pet.two : pet.id => pet }",
            "for_each = { (random_pet.one.id) = 1 }",
            "for_each = toset([timestamp()])",
            "for_each = toset(flatten([[random_pet.one.id], [\"x\"]]))",
        ] {
            assert!(is_reported(unknown), "{unknown}");
        }
    }
}
