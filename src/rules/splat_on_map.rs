use super::support::{Context, Draft, Mark, Patch, Usage};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::terraform::module::Repetition;
use crate::terraform::syntax::{Step, StepKind};
use crate::terraform::term::Term;

pub static RULE: Rule = Rule {
    id: "splat-on-map",
    summary: "A splat on a resource or module that has `for_each`",
    severity: Severity::Error,
    check: Check::Configuration(check),
    manual: r#"# splat-on-map

A splat on a resource or module that has `for_each`.

## Why it hurts

`for_each` makes a map, and a splat does not walk a map: it wraps it in a list of one and looks for a key with the
attribute's name. `terraform validate` passes and the plan fails with "Unsupported attribute". Within `try` nothing
fails, and the result is always the fallback, which is a warning.

## Example

```hcl
resource "random_pet" "host" {
  for_each = toset(["blue", "green"])
}

output "hosts" {
  value = random_pet.host[*].id
}
```

Make a list first:

```hcl
output "hosts" {
  value = values(random_pet.host)[*].id
}
```

## Fix

`values`, or the key where the splat was indexed by one.
"#,
};

fn check(cx: &Context) -> Vec<Draft> {
    let mut drafts = Vec::new();
    cx.walk_root(|usage| {
        if let Some(draft) = fault(cx, usage) {
            draft.merge_into(&mut drafts);
        }
    });
    drafts
}

fn fault(cx: &Context, usage: &Usage) -> Option<Draft> {
    let (_, steps) = usage
        .visit
        .expr
        .as_path()
        .filter(|(root, _)| *root != "var")?;
    let at = steps.iter().position(Step::is_splat)?;
    let attribute = steps.get(at + 1)?.attribute()?;
    let site = usage.site();
    let Term::Instances(target) = *cx.term(cx.evaluate_prefix(&site, at)) else {
        return None;
    };
    let Repetition::ForEach(for_each) = cx.item(target).repetition() else {
        return None;
    };
    let is_key = cx
        .members(cx.repeats(target)?)
        .iter()
        .any(|member| member.key == Some(cx.string(attribute)));
    if is_key || !cx.can_hold(cx.when(&site)) {
        return None;
    }
    let (user, block) = (cx.address(site.node), cx.address(target));
    let (severity, message) = if site.scope.is_caught() {
        (
            Severity::Warning,
            format!(
                "`{user}` never gets the values of `{block}`: the splat fails, and the error is swallowed."
            ),
        )
    } else {
        (
            Severity::Error,
            format!(
                "The plan fails with \"Unsupported attribute\": `{user}` splats `{block}`, which is a map."
            ),
        )
    };
    let base = cx.text(site.node, usage.before(&steps[at..]));
    let spelled = |steps: &[Step]| {
        steps
            .iter()
            .map(|step| cx.text(site.node, step.span))
            .collect::<String>()
    };
    let (each, after) = steps[at + 1..].split_at(steps[at].reach(&steps[at + 1..]));
    let is_map_key = |step: &Step| matches!(&step.kind, StepKind::Index(key) if key.dotted().is_some_and(|key| key == "each.key"));
    let text = match after {
        [] if !each.iter().any(is_map_key) => Some(format!("values({base})[*]{}", spelled(each))),
        [key] if is_map_key(key) => Some(format!("{base}[each.key]{}", spelled(each))),
        _ => None,
    };
    Some(Draft {
        why: format!(
            "`for_each` makes a map. The splat wraps it in a list of one and looks for a key named `{attribute}`."
        ),
        advice: format!("Use `values({base})[*]`, or pick one instance by its key."),
        nodes: vec![site.node, target],
        related: vec![Mark::new(target, for_each.span, "makes it a map")],
        patches: Patch::of(
            "Take the map's values",
            [text.map(|text| cx.replace(&site, text))],
        )
        .into_iter()
        .collect(),
        ..Draft::new(severity, Mark::at(&site, "a splat on a map"), message)
    })
}
