use super::support::{Change, Context, Demand, Draft, Mark, Patch, Usage};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::terraform::config::{Mount, Node};
use crate::terraform::module::{Kind, Repetition};
use crate::terraform::site::Site;
use crate::terraform::solver::Witness;
use crate::terraform::syntax::{ExprKind, Operator, Step, StepKind};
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
struct Use<'a> {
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
        let Some((target, as_list)) = needed_block(cx, usage).filter(|_| !usage.visit.scope.is_caught()) else {
            return;
        };
        let site = usage.site();
        let Some((witness, severity)) = failure(cx, &site, target, position(usage)) else { return };
        let found = Use { target, site, demand: cx.demand(usage), as_list, witness, severity };
        let mut of_block = groups.iter_mut().rev().take_while(|group| group[0].site.node == usage.node);
        match of_block.find(|group| group[0].target == target) {
            Some(group) => group.push(found),
            None => groups.push(vec![found]),
        }
    });
    groups.iter_mut().for_each(|uses| uses.sort_by_key(|found| std::cmp::Reverse(found.severity)));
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
            return Some((behind(cx.value(&usage.site().with(list)))?, Some(text(list.span).to_owned())));
        }
        ExprKind::Traversal(base, steps) => (base, steps),
        _ => return None,
    };
    if cx.versions(usage.node).is_legacy {
        // There `x.id` is short for `x.0.id`.
        let (target, rest) = cx.block_used(usage)?;
        return rest.first().is_some_and(|step| !step.is_splat()).then_some((target, None));
    }
    let at = first_index(steps).filter(|_| base.as_path().is_none_or(|(root, _)| !matches!(root, "var" | "each")))?;
    if matches!(&*usage.visit.argument.name, "depends_on" | "replace_triggered_by" | "ignore_changes" | "to") {
        return None;
    }
    let list = cx.evaluate_prefix(&usage.site(), at);
    let target = behind(list)?;
    let whole = text(usage.before(&steps[at..]));
    let rest = steps.get(at + 1).map_or("", |next| text(next.span.to(usage.visit.expr.span)));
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
    let ExprKind::Traversal(_, steps) = &usage.visit.expr.kind else { return 0 };
    first_index(steps).and_then(|at| steps[at].position()).unwrap_or(0)
}

/// The first index that is not applied to each element of a splat.
fn first_index(steps: &[Step]) -> Option<usize> {
    let mut at = 0;
    while !steps.get(at)?.is_index() {
        at += 1 + if steps[at].is_splat() { steps[at].reach(&steps[at + 1..]) } else { 0 };
    }
    Some(at)
}

/// When a block's flags are on. A bare number is taken to be above zero, and so is a length, unless its list is empty by
/// default.
fn switched_on(cx: &Context, repeats: Value, position: u64, depth: u8) -> Value {
    let Some(depth) = depth.checked_sub(1) else { return Value::TRUE };
    match &*cx.term(repeats) {
        Term::Conditional(test, then, otherwise) => cx.truth(cx.conditional(
            *test,
            switched_on(cx, *then, position, depth),
            switched_on(cx, *otherwise, position, depth),
        )),
        Term::Call(name, only) if matches!(&**name, "length" | "toset") && only.len() == 1 => {
            switched_on(cx, only[0], position, depth)
        }
        Term::Instances(node) => {
            cx.repeats(*node).map_or(Value::TRUE, |repeats| switched_on(cx, repeats, position, depth))
        }
        Term::For(each) if !cx.varies_with(each.filter, each.variable) => cx.truth(each.filter),
        Term::Number(_) | Term::String(_) => {
            Value::of(cx.as_position(repeats).is_none_or(|count| count as u64 > position))
        }
        Term::Tuple(_) | Term::Object(_) => cx.non_empty(repeats),
        Term::Input(variable)
            if cx
                .default_of(*variable)
                .is_some_and(|default| cx.literal_entries(default).is_some_and(|all| all.is_empty())) =>
        {
            cx.non_empty(repeats)
        }
        _ => Value::TRUE,
    }
}

/// Inputs for which the site is evaluated and the target has no instance.
fn failure(cx: &Context, site: &Site, target: Node, position: u64) -> Option<(Witness, Severity)> {
    let present = switched_on(cx, cx.repeats(target)?, position, 6);
    let preconditions =
        ["precondition.condition", "lifecycle.precondition.condition"].map(|path| cx.arguments(site.node, path));
    let checked = preconditions.iter().flatten().filter(|check| !check.expr.span.contains(site.expr.span));
    let evaluated = cx.and(cx.when(site), cx.all(checked.map(|check| cx.truth(cx.value(check)))));
    if cx.implies(evaluated, present) {
        return None;
    }
    let guard = cx.and(evaluated, cx.validated(cx.and(evaluated, present)));
    let fails = cx.and(guard, cx.not(present));
    let witness = cx.witness(fails, &[cx.tied_atoms(guard, present), cx.fixed_atoms(fails)].concat())?;
    let flags = cx.atoms(present);
    let changes = || witness.outcomes.iter().filter(|outcome| outcome.is_default == Some(false));
    // Two features switched on against each other are a combination that nobody uses.
    if witness.changes() > 2 || changes().filter(|change| change.holds).count() > 1 {
        return None;
    }
    // One feature switched on without another that it builds on is the caller's mistake, if a poorly reported one.
    let lacks_prerequisite = changes().any(|change| !flags.contains(&change.atom));
    let takes_odd_element = witness.outcomes.iter().any(|outcome| !cx.free_keys(outcome.atom).is_empty());
    match (lacks_prerequisite, witness.changes()) {
        (true, 1) => Some((witness, Severity::Note)),
        (true, _) => None,
        (false, _) if leaves_enumeration(cx, &witness) || takes_odd_element => Some((witness, Severity::Note)),
        (false, _) => Some((witness, Severity::Error)),
    }
}

/// Whether it takes a value that is none of the several that the code compares it with.
fn leaves_enumeration(cx: &Context, witness: &Witness) -> bool {
    let unequal =
        witness.outcomes.iter().filter(|outcome| !outcome.holds).filter_map(|outcome| match *cx.term(outcome.atom) {
            Term::Binary(Operator::Eq, subject, literal)
                if cx.as_text(literal).is_some_and(|text| !text.is_empty()) =>
            {
                Some(subject)
            }
            _ => None,
        });
    let subjects: Vec<Value> = unequal.collect();
    let is_input = |subject: &Value| !cx.inputs_in(*subject).is_empty();
    subjects.iter().enumerate().any(|(at, subject)| is_input(subject) && subjects[..at].contains(subject))
}

fn draft(cx: &Context, uses: &[Use]) -> Draft {
    let Use { target, site, witness, severity, .. } = &uses[0];
    let (user, block) = (cx.address(site.node), cx.address(*target));
    let when = if witness.outcomes.is_empty() { String::new() } else { format!(" when {}", cx.describe(witness)) };
    let message = format!("The plan fails with \"Invalid index\"{when}: `{block}` has no such instance.");
    let why = match cx.item(site.node).kind {
        _ if cx.when(site) != Value::TRUE => {
            format!("The condition around this use in `{user}` does not rule that out.")
        }
        Kind::Local => format!("`{user}` is evaluated all the same, even if nothing uses it."),
        _ => format!("`{user}` is evaluated all the same."),
    };
    let (Repetition::Count(repeats) | Repetition::ForEach(repeats)) = cx.item(*target).repetition() else {
        unreachable!("only a repeated block can be absent")
    };
    let others = uses[1..].iter().map(|other| Mark::at(&other.site, "and so does this"));
    let nullable = Patch::of("Give null when it is absent", uses.iter().map(|found| or_null(cx, found)));
    Draft {
        why,
        advice: format!("Guard it with the condition of `{block}`, or use `one` or `try`."),
        nodes: vec![site.node, *target],
        related: [Mark::new(*target, repeats.span, "this can leave no instance")].into_iter().chain(others).collect(),
        patches: nullable.into_iter().chain(same_count(cx, uses)).collect(),
        ..Draft::new(*severity, Mark::at(site, "needs an instance"), message)
    }
}

fn or_null(cx: &Context, found: &Use) -> Option<Change> {
    let Use { site, target, .. } = found;
    let versions = cx.versions(site.node);
    if !takes_null(cx, found.demand, site.node, *target, 4) || !versions.have((0, 13)) {
        return None;
    }
    let with_one = found.as_list.as_ref().filter(|_| versions.have((0, 15)) && cx.has_at_most_one(*target));
    // A splat on a module call waits for the whole module, which `try` does not.
    let with_one = with_one.filter(|_| cx.item(*target).kind != Kind::Call || cx.item(site.node).kind == Kind::Output);
    let with_try = || cx.rewrite(site, format!("try({}, null)", cx.text(site.node, site.expr.span)));
    with_one.and_then(|list| cx.rewrite(site, format!("one({list})"))).or_else(with_try)
}

/// Whether null does no harm: for a local, at each of its uses that is evaluated while the target is absent.
fn takes_null(cx: &Context, demand: Demand, node: Node, target: Node, depth: u8) -> bool {
    if demand != Demand::Passed || depth == 0 {
        return demand == Demand::Anything;
    }
    let mut is_harmless = true;
    for user in
        cx.dependents(node).filter(|user| cx.mount(*user) == Mount::ROOT || cx.item(*user).kind == Kind::Variable)
    {
        let user = cx.seen_from(Mount::ROOT, cx.declaration(user));
        cx.walk(user, |usage| {
            let Some((item, steps)) = cx.module(Mount::ROOT).target_of(cx.item(user), usage.visit) else { return };
            if cx.node(Mount::ROOT, item) == node && !usage.visit.scope.is_caught() {
                is_harmless &= cx.implies(cx.when(&usage.site()), cx.has_instances(target))
                    || steps.is_empty() && takes_null(cx, cx.demand(usage), user, target, depth - 1);
            }
        });
    }
    is_harmless
}

/// Gives a resource the target's `count`, if it can have had an instance only where the target has one.
fn same_count(cx: &Context, uses: &[Use]) -> Option<Patch> {
    let Use { target, site: Site { node, .. }, .. } = uses[0];
    let Repetition::Count(count) = cx.item(target).repetition() else { return None };
    let always_fails = uses.iter().any(|found| cx.when(&found.site) == cx.exists(node));
    if cx.item(node).mode().is_none() || !always_fails || !cx.has_at_most_one(target) || cx.mount(target) != Mount::ROOT
    {
        return None;
    }
    let text = cx.text(target, count.span);
    let change = match cx.item(node).repetition() {
        // With `count`, every reference to it would need an index.
        Repetition::Single if cx.dependents(node).next().is_none() => {
            cx.prepend_argument(node, &format!("count = {text}"))
        }
        Repetition::Count(own)
            if cx.has_at_most_one(node) && cx.implies(cx.has_instances(target), cx.has_instances(node)) =>
        {
            Some(Change { node, span: own.span, text: text.to_owned() })
        }
        _ => None,
    };
    Patch::of(format!("Create it only with `{}`", cx.address(target)), [change])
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
        assert_eq!(rules_in(&output("var.a ? 2 : 1", "random_pet.p[1].id")), ["unguarded-index"]);
        assert_eq!(rules_in(&output("var.a ? 2 : 1", "var.a ? random_pet.p[1].id : null")), [""; 0]);
    }

    #[test]
    fn a_validation_rules_a_witness_out() {
        let validated = "variable \"n\" {\n  validation {\n    condition = var.n != \"\"\n  }\n}\n";
        assert_eq!(rules_in(&(output("var.n == \"\" ? 0 : 1", "random_pet.p[0].id") + validated)), [""; 0]);
    }

    #[test]
    fn the_message_names_the_witness() {
        let findings = findings_in(&output("var.a && var.b ? 1 : 0", "var.a ? random_pet.p[0].id : null"));
        assert!(findings[0].message.contains("when `var.a = true` and `var.b = false`"), "{}", findings[0].message);
    }

    #[test]
    fn fixes_work_both_ways() {
        for (count, old, new) in [
            ("var.a ? 1 : 0", "random_pet.p[0].id", "one(random_pet.p[*].id)"),
            ("var.a ? 1 : 0", "element(random_pet.p[*].id, 0)", "one(random_pet.p[*].id)"),
            ("var.a ? 2 : 0", "random_pet.p[0].id", "try(random_pet.p[0].id, null)"),
        ] {
            assert_eq!(fixed_line(&output(count, old)), format!("  value = {new}"));
        }
    }

    #[test]
    fn null_is_not_offered_where_it_would_fail_too() {
        let through_local = "locals {\n  id = random_pet.p[0].id\n}\noutput \"o\" {\n  value = \"id-${local.id}\"\n}";
        for text in [output("var.a ? 1 : 0", "\"id-${random_pet.p[0].id}\""), module("var.a ? 1 : 0", through_local)] {
            assert_eq!(findings_in(&text).iter().map(|finding| finding.fix.is_some()).collect::<Vec<_>>(), [false]);
        }
    }
}
