use super::support::{Context, Demand, Draft, Mark, Patch, Usage};
use super::{Check, Rule};
use crate::catalog::{Shape, Source};
use crate::finding::Severity;
use crate::terraform::config::Node;
use crate::terraform::module::Repetition;
use crate::terraform::syntax::{ExprKind, Step, StepKind};

pub static RULE: Rule = Rule {
    id: "nested-splat",
    summary: "A splat into nested attributes that fails, or does not mean what it looks like",
    severity: Severity::Error,
    check: Check::Configuration(check),
    manual: r#"# nested-splat

A splat into nested attributes that fails, or does not mean what it looks like.

## Why it hurts

The two splats reach differently far. `[*]` applies every later step to each instance; `.*` stops at the first
bracket. `terraform validate` cannot tell, so the first plan is where it shows.

| expression, `a` being a list | what happens |
|---|---|
| `x.*.a[0].b` | `[0]` picks the first instance's whole list, which has no `b` |
| `x[*].name[0]`, `x.*.name.0` | the index applies to each string |
| `join(",", x[*].a[*].b)` | two splats give a list of lists, which `join` refuses |
| `subnet_ids = [x[*].id]` | a list within a list, where the provider needs strings |
| `x.*.a.0.b` | fine since 0.12; on Terraform 0.11 the first plan fails if `a` is computed |

The last is reported only in code that pins 0.11, or that uses forms since removed, such as `list()`.

## Example

```hcl
output "console_url" {
  value = aws_mq_broker.main.*.instances[0].console_url
}
```

Dropping the splat would fail whenever the broker is switched off. This works both ways:

```hcl
output "console_url" {
  value = one(aws_mq_broker.main[*].instances[0].console_url)
}
```

## Fix

A full splat, within `one` where a single value is wanted, or `flatten`. Code for 0.11 gets no fix: it has neither.
"#,
};

/// A splat on a resource, with the steps that apply to each instance and those that come after.
struct Splat<'a, 'u> {
    usage: &'u Usage<'a, 'u>,
    target: Node,
    /// The source of the resource's address.
    base: &'u str,
    each: &'a [Step],
    after: &'a [Step],
}

fn check(cx: &Context) -> Vec<Draft> {
    let mut drafts = Vec::new();
    cx.walk_root(|usage| {
        if !usage
            .visit
            .expr
            .as_path()
            .is_some_and(|(_, steps)| steps.iter().any(Step::is_splat))
        {
            return;
        }
        let Some((target, steps @ [splat, rest @ ..])) = cx.block_used(usage) else {
            return;
        };
        let is_map = matches!(cx.item(target).repetition(), Repetition::ForEach(_));
        if !splat.is_splat() || is_map || usage.visit.scope.is_caught() {
            return;
        }
        let (each, after) = rest.split_at(splat.reach(rest));
        let splat = Splat {
            usage,
            target,
            base: cx.text(usage.node, usage.before(steps)),
            each,
            after,
        };
        let draft = if cx.versions(usage.node).is_legacy {
            computed_list_on_0_11(cx, &splat)
        } else {
            ended_early(cx, &splat)
                .or_else(|| index_on_string(cx, &splat))
                .or_else(|| list_of_lists(cx, &splat))
                .or_else(|| nested_in_argument(cx, &splat))
        };
        drafts.extend(draft.filter(|_| cx.can_hold(cx.when(&usage.site()))));
    });
    drafts
}

fn path(steps: &[Step]) -> String {
    steps
        .iter()
        .filter_map(Step::attribute)
        .collect::<Vec<_>>()
        .join(".")
}

impl Splat<'_, '_> {
    fn draft(&self, cx: &Context, severity: Severity, message: String, label: &str) -> Draft {
        Draft {
            nodes: vec![self.usage.node, self.target],
            detail: format!("{} {}", path(self.each), path(self.after)),
            related: vec![cx.header(self.target, "the splat is over this")],
            ..Draft::new(severity, Mark::at(&self.usage.site(), label), message)
        }
    }

    /// The shape of what each instance gives, where the steps end in an attribute.
    fn shape(&self, cx: &Context, steps: &[Step]) -> Option<Shape> {
        steps.last()?.attribute()?;
        cx.schema_of(self.target, &path(steps))
            .map(|attribute| attribute.shape)
    }

    fn spelled(&self, cx: &Context, steps: &[Step]) -> String {
        let spell = |step: &Step| match step.kind {
            StepKind::LegacyIndex(position) => format!("[{position}]"),
            _ => cx.text(self.usage.node, step.span).to_owned(),
        };
        steps.iter().map(spell).collect()
    }

    /// The list itself, or its one element where no list is wanted.
    fn patch(&self, cx: &Context, list: String, wants_list: bool) -> Option<Patch> {
        let is_single = matches!(cx.item(self.target).repetition(), Repetition::Single);
        let (title, text) = match cx.demand(self.usage) {
            Demand::List | Demand::Anything if wants_list => ("Use a full splat", list),
            Demand::Anything | Demand::Passed if is_single || cx.has_at_most_one(self.target) => {
                ("Use `one`", format!("one({list})"))
            }
            Demand::Single
                if cx.implies(cx.when(&self.usage.site()), cx.has_instances(self.target)) =>
            {
                (
                    "Use the first instance",
                    list.replacen("[*]", if is_single { "" } else { "[0]" }, 1),
                )
            }
            _ => return None,
        };
        let is_available = !text.starts_with("one(") || cx.versions(self.usage.node).have((0, 15));
        let text = if is_available {
            text
        } else {
            format!("concat({}, [null])[0]", &text[4..text.len() - 1])
        };
        Patch::of(title, [Some(cx.replace(&self.usage.site(), text))])
    }
}

/// `x.*.a[0].b` and `x.*.m["k"]`
fn ended_early(cx: &Context, splat: &Splat) -> Option<Draft> {
    let [
        Step {
            kind: StepKind::Index(key),
            ..
        },
        rest @ ..,
    ] = splat.after
    else {
        return None;
    };
    let attribute = splat.each.last()?.attribute()?;
    let shape = splat.shape(cx, splat.each);
    let why = if key.as_str().is_some_and(|key| key.parse::<u64>().is_err()) {
        format!(
            "A bracket ends a `.*` splat, so the key is looked up in the list of all instances, not in each `{attribute}`."
        )
    } else if let (Some(Shape::List | Shape::Set), Some(next)) =
        (shape, rest.first().and_then(Step::attribute))
    {
        format!(
            "A bracket ends a `.*` splat, so the index picks one instance's whole `{attribute}`: a list, which has no `{next}`."
        )
    } else {
        return None;
    };
    let message = format!(
        "The plan fails in `{}`: the splat on `{}` stops short.",
        cx.address(splat.usage.node),
        splat.base
    );
    let full = format!(
        "{}[*]{}{}",
        splat.base,
        splat.spelled(cx, splat.each),
        splat.spelled(cx, splat.after)
    );
    let is_plain =
        shape != Some(Shape::Set) && (key.position().is_some() || key.as_str().is_some());
    let wants_list = cx.demand(splat.usage) == Demand::List || !cx.has_at_most_one(splat.target);
    Some(Draft {
        why,
        advice: "Use `[*]`, which applies every later step to each instance.".into(),
        patches: is_plain
            .then(|| splat.patch(cx, full, wants_list))
            .flatten()
            .into_iter()
            .collect(),
        ..splat.draft(
            cx,
            Severity::Error,
            message,
            "the splat ends at the bracket",
        )
    })
}

/// `x[*].name[0]`
fn index_on_string(cx: &Context, splat: &Splat) -> Option<Draft> {
    let (index, before) = splat
        .each
        .split_last()
        .filter(|(last, _)| last.is_index())?;
    let attribute = before.last()?.attribute()?;
    splat
        .shape(cx, before)
        .filter(|shape| *shape == Shape::Primitive)?;
    let message = format!(
        "The plan fails in `{}` whenever `{}` exists.",
        cx.address(splat.usage.node),
        splat.base
    );
    let list = format!("{}[*]{}", splat.base, splat.spelled(cx, before));
    Some(Draft {
        why: format!(
            "The splat applies the index to each `{attribute}`, which is no list, and not to the list of them."
        ),
        advice: "Put the splat in parentheses before indexing it, or use `one`.".into(),
        patches: (index.position() == Some(0))
            .then(|| splat.patch(cx, list, false))
            .flatten()
            .into_iter()
            .collect(),
        ..splat.draft(
            cx,
            Severity::Error,
            message,
            "the index applies to each value",
        )
    })
}

/// `join(",", x[*].a[*].b)`, and `concat(x[*].a[*].b, [""])`
fn list_of_lists(cx: &Context, splat: &Splat) -> Option<Draft> {
    let is_nested = splat.each.iter().any(Step::is_splat)
        || matches!(splat.shape(cx, splat.each), Some(Shape::List | Shape::Set));
    let call = splat
        .usage
        .parent()?
        .as_call()
        .filter(|_| is_nested && splat.after.is_empty())?;
    let pads_with_text = call.arguments.iter().any(
        |other| matches!(other.elements(), [only] if matches!(only.kind, ExprKind::String(_))),
    );
    let address = cx.address(splat.usage.node);
    let (severity, message) = match &*call.name {
        "join" | "compact" | "sort" => (
            Severity::Error,
            format!(
                "`{}` fails in `{address}` whenever `{}` exists: it needs strings.",
                call.name, splat.base
            ),
        ),
        "concat" | "coalescelist"
            if pads_with_text
                && splat.each.iter().any(Step::is_splat)
                && !is_flattened(splat.usage) =>
        {
            (
                Severity::Warning,
                format!(
                    "`{address}` gets a list where it expects a string, whenever `{}` exists.",
                    splat.base
                ),
            )
        }
        _ => return None,
    };
    let site = splat.usage.site();
    let flat = cx.replace(
        &site,
        format!("flatten({})", cx.text(site.node, site.expr.span)),
    );
    Some(Draft {
        why: "Each instance gives a list, so the splat is a list of lists.".into(),
        advice: "Wrap the splat in `flatten`.".into(),
        patches: Patch::of("Flatten the list", [Some(flat)])
            .into_iter()
            .collect(),
        ..splat.draft(cx, severity, message, "a list of lists")
    })
}

/// `subnet_ids = [x[*].id]` and `subnet_ids = x[*].a[*].b`
fn nested_in_argument(cx: &Context, splat: &Splat) -> Option<Draft> {
    let (usage, site) = (splat.usage, splat.usage.site());
    let whole = usage.visit.argument.value.unwrapped();
    let is_element = whole
        .elements()
        .iter()
        .any(|element| std::ptr::eq(element.unwrapped(), site.expr));
    let is_doubled = std::ptr::eq(whole, site.expr) && splat.each.iter().any(Step::is_splat);
    let gives_strings =
        splat.after.is_empty() && splat.shape(cx, splat.each) == Some(Shape::Primitive);
    let takes_list = cx
        .schema_of(site.node, &usage.path())
        .is_some_and(|attribute| matches!(attribute.shape, Shape::List | Shape::Set));
    if !((is_element || is_doubled) && gives_strings && takes_list) {
        return None;
    }
    let flat = match whole.elements() {
        [_] if !splat.each.iter().any(Step::is_splat) => {
            cx.text(site.node, site.expr.span).to_owned()
        }
        _ => format!("flatten({})", cx.text(site.node, whole.span)),
    };
    let message = format!(
        "The plan fails in `{}`: `{}` needs strings, and gets a list of lists.",
        cx.address(site.node),
        usage.path()
    );
    Some(Draft {
        why:
            "A splat is a list already. Terraform 0.11 flattened such lists; later versions do not."
                .into(),
        advice: "Drop the brackets around the splat, or wrap the whole in `flatten`.".into(),
        patches: Patch::of(
            "Flatten the list",
            [Some(cx.replace(&site.with(whole), flat))],
        )
        .into_iter()
        .collect(),
        ..splat.draft(cx, Severity::Error, message, "a list within a list")
    })
}

fn is_flattened(usage: &Usage) -> bool {
    usage.visit.parents.iter().any(|parent| {
        parent
            .as_call()
            .is_some_and(|call| &*call.name == "flatten")
    })
}

/// `x.*.a.0.b`
fn computed_list_on_0_11(cx: &Context, splat: &Splat) -> Option<Draft> {
    let [list, index, _, ..] = splat.each else {
        return None;
    };
    let list = list.attribute().filter(|_| index.is_index())?;
    cx.schema_of(splat.target, list)
        .filter(|attribute| attribute.source == Source::Computed)?;
    let steps = cx
        .text(
            splat.usage.node,
            splat.each[0].span.to(splat.each.last()?.span),
        )
        .trim_start_matches('.');
    let message = format!(
        "On Terraform 0.11 the first plan fails: `{}` \"does not have attribute\" `{steps}`.",
        splat.base
    );
    Some(Draft {
        why: format!("`{list}` is computed, and a 0.11 splat cannot reach into a list that does not exist yet."),
        advice: "Dropping the splat fails when the count is 0. From Terraform 0.12 on, the line works as it is.".into(),
        ..splat.draft(cx, Severity::Error, message, "reaches into a computed list")
    })
}

#[cfg(test)]
mod tests {
    use crate::analysis::testing::{fixed_line, rules_in};

    const BROKER: &str =
        "variable \"on\" {}\nresource \"aws_mq_broker\" \"b\" {\n  count = var.on ? 1 : 0\n}\n";

    fn output(value: &str) -> String {
        format!("{BROKER}output \"o\" {{\n  value = {value}\n}}\n")
    }

    #[test]
    fn the_fix_gives_a_list_only_where_one_is_wanted() {
        for (old, new) in [
            (
                "aws_mq_broker.b.*.instances[0].console_url",
                "one(aws_mq_broker.b[*].instances[0].console_url)",
            ),
            (
                "join(\"\", aws_mq_broker.b.*.instances[0].console_url)",
                "join(\"\", aws_mq_broker.b[*].instances[0].console_url)",
            ),
            ("aws_mq_broker.b[*].arn[0]", "one(aws_mq_broker.b[*].arn)"),
            (
                "aws_mq_broker.b.*.tags[\"a\"]",
                "one(aws_mq_broker.b[*].tags[\"a\"])",
            ),
        ] {
            assert_eq!(fixed_line(&output(old)), format!("  value = {new}"));
        }
    }

    #[test]
    fn brackets_around_a_splat_are_dropped() {
        let text = format!(
            "{BROKER}resource \"aws_lb\" \"l\" {{\n  subnets = [aws_mq_broker.b.*.arn]\n}}\n"
        );
        assert_eq!(fixed_line(&text), "  subnets = aws_mq_broker.b.*.arn");
    }

    #[test]
    fn sound_splats_are_silent() {
        for value in [
            "aws_mq_broker.b.*.instances.0.console_url",
            "flatten(concat(aws_mq_broker.b[*].instances[*].ip_address, [\"\"]))",
        ] {
            assert_eq!(rules_in(&output(value)), [""; 0], "{value}");
        }
    }
}
