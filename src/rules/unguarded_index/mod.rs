mod failure;
mod fixes;

use failure::failure;
use fixes::{or_null, same_count};

use super::support::{Context, Demand, Draft, Mark, Patch, Usage};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::terraform::config::Node;
use crate::terraform::module::{Kind, Repetition};
use crate::terraform::site::Site;
use crate::terraform::solver::Witness;
use crate::terraform::syntax::{ExprKind, Step, StepKind};
use crate::terraform::term::{Term, Value};

pub static RULE: Rule = Rule {
    id: "unguarded-index",
    summary: "`x[0]` or `element` where `x` may have no instance",
    severity: Severity::Error,
    check: Check::Configuration(check),
    manual: r#"# unguarded-index

`x[0]` or `element(x[*].id, 0)` where a flag can leave `x` with no instance.

## Why it hurts

The module works until somebody switches the flag, and then every plan fails with "Invalid index". Outputs and locals
are always evaluated, even unused ones, and `coalesce` and `lookup` evaluate all their arguments. The finding names
the values that fail.

## Example

```hcl
resource "aws_mq_broker" "main" {
  count = var.enabled ? 1 : 0
}

output "console_url" {
  value = aws_mq_broker.main[0].instances[0].console_url
}
```

This works with the flag on or off:

```hcl
output "console_url" {
  value = one(aws_mq_broker.main[*].instances[0].console_url)
}
```

## When it is silent

- The use is within `try` or `can`, or behind a `count`, `for_each`, `dynamic`, `for`, conditional or `validation` that
  implies the flag, however that is spelled.
- The guard and the flag may be tied out of sight, as by a module that was not read.
- The count is a bare number, or the length of a list that is not empty by default.
- Failing takes two features switched on against each other.

It is a note where a feature fails only without another that it builds on, only for a value that is none of those that
the code compares it with, or only for certain elements of an input.

## Fix

`one` or `try` where null will do. A resource that needs the value gets the same `count`.
"#,
};

/// An expression that needs an instance of `target`.
pub struct Use<'a> {
    target: Node,
    site: Site<'a>,
    demand: Demand,
    /// The same value as a list of none or one, if it can be spelled so.
    as_list: Option<String>,
    witness: Witness,
    severity: Severity,
}

fn check(cx: &Context) -> Vec<Draft> {
    let mut groups: Vec<Vec<Use>> = Vec::new();
    cx.walk_root(|usage| {
        let Some((target, as_list)) =
            needed_block(cx, usage).filter(|_| !usage.visit.scope.is_caught())
        else {
            return;
        };
        let site = usage.site();
        let Some((witness, severity)) = failure(cx, &site, target, position(usage)) else {
            return;
        };
        let found = Use {
            target,
            site,
            demand: cx.demand(usage),
            as_list,
            witness,
            severity,
        };
        let mut of_block = groups
            .iter_mut()
            .rev()
            .take_while(|group| group[0].site.node == usage.node);
        match of_block.find(|group| group[0].target == target) {
            Some(group) => group.push(found),
            None => groups.push(vec![found]),
        }
    });
    groups
        .iter_mut()
        .for_each(|uses| uses.sort_by_key(|found| std::cmp::Reverse(found.severity)));
    groups.iter().map(|uses| draft(cx, uses)).collect()
}

/// The repeated block that an expression picks an instance of.
fn needed_block<'a>(cx: &Context<'a>, usage: &Usage<'a, '_>) -> Option<(Node, Option<String>)> {
    let text = |span| cx.text(usage.node, span);
    let behind = |list: Value| match &*cx.term(list) {
        Term::Instances(node) => Some(*node),
        Term::For(each) => cx.splatted_block(each),
        _ => None,
    };
    let (base, steps) = match &usage.visit.expr.kind {
        ExprKind::Call(call) if &*call.name == "element" => {
            let list = call.arguments.first()?;
            return Some((
                behind(cx.value(&usage.site().with(list)))?,
                Some(text(list.span).to_owned()),
            ));
        }
        ExprKind::Traversal(base, steps) => (base, steps),
        _ => return None,
    };
    if cx.versions(usage.node).is_legacy {
        // There `x.id` is short for `x.0.id`.
        let (target, rest) = cx.block_used(usage)?;
        return rest
            .first()
            .is_some_and(|step| !step.is_splat())
            .then_some((target, None));
    }
    let at = first_index(steps).filter(|_| {
        base.as_path()
            .is_none_or(|(root, _)| !matches!(root, "var" | "each"))
    })?;
    if matches!(
        &*usage.visit.argument.name,
        "depends_on" | "replace_triggered_by" | "ignore_changes" | "to"
    ) {
        return None;
    }
    let list = cx.evaluate_prefix(&usage.site(), at);
    let target = behind(list)?;
    let whole = text(usage.before(&steps[at..]));
    let rest = steps
        .get(at + 1)
        .map_or("", |next| text(next.span.to(usage.visit.expr.span)));
    let is_plain = steps[at].position() == Some(0) && !steps[at + 1..].iter().any(Step::is_splat);
    let as_list = match *cx.term(list) {
        Term::Instances(_) => Some(format!("{whole}[*]{rest}")),
        _ => rest.is_empty().then(|| whole.to_owned()),
    };
    // A string key after a legacy splat is a fault of another kind.
    let is_key = matches!(&steps[at].kind, StepKind::Index(key) if key.as_str().is_some());
    let is_misread = steps[..at].iter().any(Step::is_splat) && (is_key || !rest.is_empty());
    (!is_misread).then_some((target, as_list.filter(|_| is_plain)))
}

/// The position that a use picks, where it is literal. `element` wraps around, and so needs only the first.
fn position(usage: &Usage) -> u64 {
    let ExprKind::Traversal(_, steps) = &usage.visit.expr.kind else {
        return 0;
    };
    first_index(steps)
        .and_then(|at| steps[at].position())
        .unwrap_or(0)
}

/// The first index that is not applied to each element of a splat.
fn first_index(steps: &[Step]) -> Option<usize> {
    let mut at = 0;
    while !steps.get(at)?.is_index() {
        at += 1 + if steps[at].is_splat() {
            steps[at].reach(&steps[at + 1..])
        } else {
            0
        };
    }
    Some(at)
}

fn draft(cx: &Context, uses: &[Use]) -> Draft {
    let Use {
        target,
        site,
        witness,
        severity,
        ..
    } = &uses[0];
    let (user, block) = (cx.address(site.node), cx.address(*target));
    let when = if witness.outcomes.is_empty() {
        String::new()
    } else {
        format!(" when {}", cx.describe(witness))
    };
    let message =
        format!("The plan fails with \"Invalid index\"{when}: `{block}` has no such instance.");
    let why = match cx.item(site.node).kind {
        _ if cx.when(site) != Value::TRUE => {
            format!("The condition around this use in `{user}` does not rule that out.")
        }
        Kind::Local => format!("`{user}` is evaluated all the same, even if nothing uses it."),
        _ => format!("`{user}` is evaluated all the same."),
    };
    let (Repetition::Count(repeats) | Repetition::ForEach(repeats)) = cx.item(*target).repetition()
    else {
        unreachable!("only a repeated block can be absent")
    };
    let others = uses[1..]
        .iter()
        .map(|other| Mark::at(&other.site, "and so does this"));
    let nullable = Patch::of(
        "Give null when it is absent",
        uses.iter().map(|found| or_null(cx, found)),
    );
    Draft {
        why,
        advice: format!("Guard it with the condition of `{block}`, or use `one` or `try`."),
        nodes: vec![site.node, *target],
        related: [Mark::new(
            *target,
            repeats.span,
            "this can leave no instance",
        )]
        .into_iter()
        .chain(others)
        .collect(),
        patches: nullable.into_iter().chain(same_count(cx, uses)).collect(),
        ..Draft::new(*severity, Mark::at(site, "needs an instance"), message)
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::testing::{findings_in, fixed_line, rules_in};

    fn module(count: &str, rest: &str) -> String {
        let variables = "variable \"a\" { default = true }\nvariable \"b\" { default = true }\nvariable \"s\" { default = \"x\" }\n";
        format!("{variables}resource \"random_pet\" \"p\" {{\n  count = {count}\n}}\n{rest}\n")
    }

    fn output(count: &str, value: &str) -> String {
        module(count, &format!("output \"o\" {{\n  value = {value}\n}}"))
    }

    #[test]
    fn guards_count_however_they_are_spelled() {
        for (count, guard) in [
            ("var.a ? 1 : 0", "var.a == true"),
            ("var.a && var.b ? 1 : 0", "var.b && var.a"),
            ("!var.a ? 0 : 1", "var.a && var.b"),
            ("var.s != \"y\" ? 1 : 0", "var.s == \"x\""),
            ("contains([\"x\", \"y\"], var.s) ? 1 : 0", "\"y\" == var.s"),
            ("length(var.s) == 0 ? 0 : 1", "length(var.s) >= 1"),
            ("var.a ? 1 : 0", "length(random_pet.p) == 1"),
            ("var.a ? 1 : 0", "one(random_pet.p[*].id) != null"),
            ("var.a ? 1 : 0", "module.unread.on"),
        ] {
            let text = output(count, &format!("{guard} ? random_pet.p[0].id : null"))
                + "module \"unread\" { source = \"a/b/c\" }\n";
            assert_eq!(rules_in(&text), [""; 0], "{count} behind {guard}");
        }
    }

    #[test]
    fn a_later_position_needs_a_higher_count() {
        assert_eq!(
            rules_in(&output("var.a ? 2 : 1", "random_pet.p[1].id")),
            ["unguarded-index"]
        );
        assert_eq!(
            rules_in(&output(
                "var.a ? 2 : 1",
                "var.a ? random_pet.p[1].id : null"
            )),
            [""; 0]
        );
    }

    #[test]
    fn a_validation_rules_a_witness_out() {
        let validated = "variable \"n\" {\n  validation {\n    condition = var.n != \"\"\n  }\n}\n";
        assert_eq!(
            rules_in(&(output("var.n == \"\" ? 0 : 1", "random_pet.p[0].id") + validated)),
            [""; 0]
        );
    }

    #[test]
    fn the_message_names_the_witness() {
        let findings = findings_in(&output(
            "var.a && var.b ? 1 : 0",
            "var.a ? random_pet.p[0].id : null",
        ));
        assert!(
            findings[0]
                .message
                .contains("when `var.a = true` and `var.b = false`"),
            "{}",
            findings[0].message
        );
    }

    #[test]
    fn fixes_work_both_ways() {
        for (count, old, new) in [
            (
                "var.a ? 1 : 0",
                "random_pet.p[0].id",
                "one(random_pet.p[*].id)",
            ),
            (
                "var.a ? 1 : 0",
                "element(random_pet.p[*].id, 0)",
                "one(random_pet.p[*].id)",
            ),
            (
                "var.a ? 2 : 0",
                "random_pet.p[0].id",
                "try(random_pet.p[0].id, null)",
            ),
        ] {
            assert_eq!(fixed_line(&output(count, old)), format!("  value = {new}"));
        }
    }

    #[test]
    fn null_is_not_offered_where_it_would_fail_too() {
        let through_local = "locals {\n  id = random_pet.p[0].id\n}\noutput \"o\" {\n  value = \"id-${local.id}\"\n}";
        for text in [
            output("var.a ? 1 : 0", "\"id-${random_pet.p[0].id}\""),
            module("var.a ? 1 : 0", through_local),
        ] {
            assert_eq!(
                findings_in(&text)
                    .iter()
                    .map(|finding| finding.fix.is_some())
                    .collect::<Vec<_>>(),
                [false]
            );
        }
    }
}
