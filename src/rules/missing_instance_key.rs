//! A block with `count` or `for_each` that is used as a single one, or the reverse.

use super::demand::{self, Demand};
use super::{Check, Context, Draft, Mark, Patch, Rule};
use crate::finding::Severity;
use crate::terraform::Dialect;
use crate::terraform::edit::{self, Splice};
use crate::terraform::module::{Feature, Kind, Repetition};
use crate::terraform::program::Node;
use crate::terraform::program::usage::{self, Usage};
use crate::terraform::syntax::Step;

pub static RULE: Rule = Rule {
    id: "missing-instance-key",
    summary: "A repeated block used as a single one, or the reverse",
    severity: Severity::Error,
    manual: include_str!("../../docs/rules/missing-instance-key.md"),
    check: Check::Program(check),
};

/// A wrong use of `target`. It lacks a key if that block is repeated, and has one if it is not.
struct Fault<'a> {
    target: Node,
    /// The steps after the block's address. There is at least one.
    steps: &'a [Step],
}

fn check(cx: &Context) -> Vec<Draft> {
    let mut drafts = Vec::new();
    // Terraform 0.11 allowed both forms.
    usage::walk_root(cx.program, |usage| {
        if !cx.program.versions(usage.node).is_legacy
            && let Some(fault) = detect(cx, usage)
        {
            draft(cx, usage, &fault).merge_into(&mut drafts);
        }
    });
    drafts
}

fn detect<'a>(cx: &Context, usage: &Usage<'a, '_>) -> Option<Fault<'a>> {
    let (target, steps) = usage.block_used()?;
    let first = steps.first()?;
    let is_wrong = match (cx.declaration(target).repetition(), first.attribute()) {
        // A single block can be indexed by the name of an attribute, but not by a position.
        (Repetition::Single, None) => {
            first.position().is_some() || first.is_index_by("count.index")
        }
        (Repetition::Count(_), Some(_)) => true,
        (Repetition::ForEach(_), Some(name)) => !may_be_key(cx, target, name),
        _ => false,
    };
    if !is_wrong {
        return None;
    }
    // Terraform checks a resource's key before it evaluates anything, but a module's only on use.
    if cx.declaration(target).is_module_call()
        && !cx.terms.can_hold(cx.eval.when_evaluated(&usage.site()))
    {
        return None;
    }
    Some(Fault { target, steps })
}

/// Terraform, but not OpenTofu, reads `module.m.name` as `module.m["name"]`.
fn may_be_key(cx: &Context, target: Node, name: &str) -> bool {
    if !cx.declaration(target).is_module_call() || cx.program.dialect == Dialect::OpenTofu {
        return false;
    }
    match cx
        .eval
        .repetition_value(target)
        .and_then(|collection| cx.terms.literal_entries(collection))
    {
        Some(entries) => entries.iter().any(|(key, _)| *key == cx.terms.string(name)),
        None => cx.program.output_of(target, name).is_none(),
    }
}

fn draft(cx: &Context, usage: &Usage, fault: &Fault) -> Draft {
    let target = fault.target;
    let repetition = cx.declaration(target).repetition();
    let (how, label) = if repetition.is_single() {
        ("with an index", "indexes a single object")
    } else {
        ("without an instance key", "has no instance key")
    };
    let (user, block) = (cx.program.address(usage.node), cx.program.address(target));
    let (severity, message) = if cx.declaration(target).is_module_call() && usage.is_caught() {
        (
            Severity::Warning,
            format!(
                "`{user}` never gets the value of `{block}`: the error is swallowed every time."
            ),
        )
    } else {
        (
            Severity::Error,
            format!("The plan fails: `{user}` uses `{block}` {how}."),
        )
    };
    let draft = Draft::new(severity, Mark::at(&usage.site(), label), message)
        .about([usage.node, target])
        .cause(cx.program.address(target));

    let (expr, why) = match repetition {
        Repetition::Single => {
            return draft
                .why(
                    "It has neither `count` nor `for_each`, so it is one object and takes no \
                     index.",
                )
                .advice("Drop the index.")
                .related([cx.header(target, "not repeated")])
                .patches([Patch::new(
                    "Drop the index",
                    [Splice::new(usage.node, fault.steps[0].span, "")],
                )]);
        }
        Repetition::Count(expr) => (
            expr,
            "With `count` it is a list of instances, even if there is only one.",
        ),
        Repetition::ForEach(expr) => (
            expr,
            "With `for_each` it is a map of instances, even if there is only one.",
        ),
    };
    draft
        .why(why)
        .advice("Pick an instance by its key, or use all of them with a splat or a `for`.")
        .related([Mark::new(target, expr.span, "repeated here")])
        .patches(add_key(cx, usage, fault))
}

fn add_key(cx: &Context, usage: &Usage, fault: &Fault) -> Option<Patch> {
    let (eval, site, target) = (cx.eval, usage.site(), fault.target);
    let (base, rest) = (usage.text_before(fault.steps), usage.text_of(fault.steps));
    let is_counted = cx.declaration(target).repetition().is_count();
    let has_at_most_one = eval.has_at_most_one(target);
    let is_present = usage.is_caught()
        || cx
            .terms
            .implies(eval.when_evaluated(&site), eval.has_instances(target));
    let takes_anything = demand::of(cx, usage) == Demand::Anything;

    let text = if has_at_most_one && is_present {
        format!("{base}[0]{rest}")
    } else if eval.repetition_value(site.node) == eval.repetition_value(target) {
        format!(
            "{base}[{}]{rest}",
            if is_counted {
                "count.index"
            } else {
                "each.key"
            }
        )
    } else if takes_anything
        && has_at_most_one
        && cx.program.versions(site.node).have(Feature::OneFunction)
    {
        format!("one({base}[*]{rest})")
    } else if takes_anything && is_counted && cx.declaration(site.node).kind == Kind::Output {
        // An output may be meant as one value or as all of them, and a list loses neither.
        format!("{base}[*]{rest}")
    } else {
        return None;
    };
    Some(Patch::new(
        "Say which instance",
        [edit::replace(cx.program, &site, &text)],
    ))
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
