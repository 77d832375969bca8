use super::support::{Context, Demand, Draft, Mark, Patch, Usage};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::terraform::Dialect;
use crate::terraform::config::Node;
use crate::terraform::module::{Kind, Repetition};
use crate::terraform::syntax::{Step, StepKind};

pub static RULE: Rule = Rule {
    id: "missing-instance-key",
    summary: "A repeated block used as a single one, or the reverse",
    severity: Severity::Error,
    check: Check::Configuration(check),
    manual: r#"# missing-instance-key

A resource or module with `count` or `for_each` used as if it were a single one, or a single one used with an index.

## Why it hurts

It is what is left behind when `count` is added or removed. `terraform validate` names some of these, but only after
`init`. Within `try`, the wrong use of a module fails nowhere: the fallback is taken every time, which is a warning.

## Example

```hcl
module "host" {
  source = "./host"
  count  = var.enabled ? 1 : 0
}

output "name" {
  value = module.host.name
}
```

With a key, and an answer for when there is no instance:

```hcl
output "name" {
  value = one(module.host[*].name)
}
```

Code written for Terraform 0.11, which allowed both forms, is not reported.

## Fix

The key is dropped, or the one that fits is added: `[0]`, `[count.index]` or `[each.key]` where both blocks repeat
alike, else a splat.
"#,
};

fn check(cx: &Context) -> Vec<Draft> {
    let mut drafts: Vec<Draft> = Vec::new();
    cx.walk_root(|usage| {
        let Some((target, steps @ [first, ..])) = cx
            .block_used(usage)
            .filter(|_| !cx.versions(usage.node).is_legacy)
        else {
            return;
        };
        let draft = match (cx.item(target).repetition(), first.attribute()) {
            (Repetition::Single, None) if is_instance_key(steps) => {
                Some(needless_key(cx, usage, target, steps))
            }
            (Repetition::Count(_), Some(_)) => Some(missing_key(cx, usage, target, steps)),
            (Repetition::ForEach(_), Some(name)) if !may_be_key(cx, target, name) => {
                Some(missing_key(cx, usage, target, steps))
            }
            _ => None,
        };
        // A resource's key is checked before anything is evaluated; a module's only where the use is.
        let is_static = cx.item(target).kind != Kind::Call;
        let Some(mut draft) = draft.filter(|_| is_static || cx.can_hold(cx.when(&usage.site())))
        else {
            return;
        };
        if !is_static && usage.visit.scope.is_caught() {
            draft.severity = Severity::Warning;
            draft.message = format!(
                "`{}` never gets the value of `{}`: the error is swallowed every time.",
                cx.address(usage.node),
                cx.address(target)
            );
        }
        draft.merge_into(&mut drafts);
    });
    drafts
}

/// A single block can be indexed by the name of an attribute, but not by a position.
fn is_instance_key(steps: &[Step]) -> bool {
    let is_loop_key = matches!(&steps[0].kind, StepKind::Index(key) if key.dotted().is_some_and(|key| key == "count.index"));
    steps[0].position().is_some() || is_loop_key
}

/// Terraform reads `module.m.key` as `module.m["key"]`.
fn may_be_key(cx: &Context, target: Node, name: &str) -> bool {
    if cx.item(target).kind != Kind::Call || cx.dialect == Dialect::OpenTofu {
        return false;
    }
    match cx
        .repeats(target)
        .and_then(|collection| cx.literal_entries(collection))
    {
        Some(entries) => entries.iter().any(|(key, _)| *key == cx.string(name)),
        None => cx
            .child(target)
            .is_none_or(|child| cx.find(child, &format!("output.{name}")).is_none()),
    }
}

fn draft(cx: &Context, usage: &Usage, target: Node, how: &str, label: &str) -> Draft {
    let message = format!(
        "The plan fails: `{}` uses `{}` {how}.",
        cx.address(usage.node),
        cx.address(target)
    );
    let cause = match cx.item(target).repetition() {
        Repetition::Count(expr) | Repetition::ForEach(expr) => {
            Mark::new(target, expr.span, "repeated here")
        }
        Repetition::Single => cx.header(target, "not repeated"),
    };
    Draft {
        nodes: vec![usage.node, target],
        related: vec![cause],
        ..Draft::new(Severity::Error, Mark::at(&usage.site(), label), message)
    }
}

fn needless_key(cx: &Context, usage: &Usage, target: Node, steps: &[Step]) -> Draft {
    let drop = super::support::Change {
        node: usage.node,
        span: steps[0].span,
        text: String::new(),
    };
    Draft {
        why: "It has neither `count` nor `for_each`, so it is one object and takes no index."
            .into(),
        advice: "Drop the index.".into(),
        patches: Patch::of("Drop the index", [Some(drop)])
            .into_iter()
            .collect(),
        ..draft(
            cx,
            usage,
            target,
            "with an index",
            "indexes a single object",
        )
    }
}

fn missing_key(cx: &Context, usage: &Usage, target: Node, steps: &[Step]) -> Draft {
    let site = usage.site();
    let (base, rest) = (
        cx.text(site.node, usage.before(steps)),
        cx.text(site.node, steps[0].span.to(site.expr.span)),
    );
    let is_counted = matches!(cx.item(target).repetition(), Repetition::Count(_));
    let is_present = site.scope.is_caught() || cx.implies(cx.when(&site), cx.has_instances(target));
    let repeats_alike = cx.repeats(site.node) == cx.repeats(target);
    let text = match cx.demand(usage) {
        _ if cx.has_at_most_one(target) && is_present => Some(format!("{base}[0]{rest}")),
        _ if repeats_alike => Some(format!(
            "{base}[{}]{rest}",
            if is_counted {
                "count.index"
            } else {
                "each.key"
            }
        )),
        Demand::Anything if cx.has_at_most_one(target) && cx.versions(site.node).have((0, 15)) => {
            Some(format!("one({base}[*]{rest})"))
        }
        // An output may be meant as one value or as all; a list loses neither.
        Demand::Anything if is_counted && cx.item(site.node).kind == Kind::Output => {
            Some(format!("{base}[*]{rest}"))
        }
        _ => None,
    };
    let (argument, shape) = if is_counted {
        ("count", "list")
    } else {
        ("for_each", "map")
    };
    Draft {
        why: format!("With `{argument}` it is a {shape} of instances, even if there is only one."),
        advice: "Pick an instance by its key, or use all of them with a splat or a `for`.".into(),
        patches: Patch::of(
            "Say which instance",
            [text.map(|text| cx.replace(&site, text))],
        )
        .into_iter()
        .collect(),
        ..draft(
            cx,
            usage,
            target,
            "without an instance key",
            "has no instance key",
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::testing::fixed_line;

    #[test]
    fn the_key_fits_both_blocks() {
        for (repetition, own, old, new) in [
            ("count = 1", "", "random_pet.a.id", "random_pet.a[0].id"),
            (
                "count = var.n",
                "count = var.n",
                "random_pet.a.id",
                "random_pet.a[count.index].id",
            ),
            (
                "for_each = var.n",
                "for_each = var.n",
                "random_pet.a.id",
                "random_pet.a[each.key].id",
            ),
            (
                "",
                "count = 2",
                "random_pet.a[count.index].id",
                "random_pet.a.id",
            ),
            (
                "",
                "",
                "\"${random_pet.a.0.id}-${random_pet.a[0].id}\"",
                "\"${random_pet.a.id}-${random_pet.a.id}\"",
            ),
        ] {
            let text = format!(
                "variable \"n\" {{}}\nresource \"random_pet\" \"a\" {{\n{repetition}\n}}\nresource \"random_pet\" \"b\" {{\n{own}\nprefix = {old}\n}}\n"
            );
            assert_eq!(fixed_line(&text), format!("prefix = {new}"));
        }
    }
}
