mod early_read;
mod fixes;
mod namings;

use namings::{Naming, PRINCIPALS, catalog_namings, list_elements, named_values, plain_namings};
use rustc_hash::FxHashMap;

use super::support::{Context, Draft, Mark, Named, Names};
use super::{Check, Rule};
use crate::catalog;
use crate::finding::{Link, Severity};
use crate::terraform::Mode;
use crate::terraform::config::Node;
use crate::terraform::site::Site;
use crate::terraform::syntax::ExprKind;
use crate::terraform::term::{Possible, Value};

pub static RULE: Rule = Rule {
    id: "missing-dependency",
    summary: "A block names a resource of this configuration by repeating its name, and nothing orders them",
    severity: Severity::Error,
    check: Check::Configuration(check),
    manual: r#"# missing-dependency

A block names a resource of this configuration by repeating its name, and nothing orders the two.

## Why it hurts

Terraform orders by references, not by values. With none, it creates both at once: the first apply fails with "not
found" and the second passes, so the fault stays until the next new environment. That is a warning. A data source that
looks up what the configuration has yet to create fails every first plan, and is an error.

It is only a note where the block, but not what it names, waits for a cluster or a database, which take minutes.

## Example

```hcl
resource "google_secret_manager_secret" "app" {
  for_each  = local.secrets
  secret_id = each.key
}

resource "google_secret_manager_secret_iam_member" "readers" {
  for_each  = local.secrets
  secret_id = each.key
}
```

The same value, with the order:

```hcl
  secret_id = google_secret_manager_secret.app[each.key].secret_id
```

A data source needs more than an order. If it takes a known name through a local, a variable or an output, Terraform
still reads it at plan, too early; only a direct reference or `depends_on` puts the read off.

The name may be repeated through variables, locals, templates and module calls, or within an ARN, a path or the
principal of a policy. The catalog says which arguments name which type. For other providers the argument must plainly
name the type, as `database_name` names a `snowflake_database`.

## When it is silent

- Any chain of references or `depends_on` orders the two, or the order would be a cycle.
- They never exist together, or are plainly in different projects, accounts or provider configurations.

## Fix

A reference that has the same value for every instance; where there is none, `depends_on`.
"#,
};

struct Fault<'a> {
    dependent: Node,
    argument: &'a str,
    site: Site<'a>,
    name: Value,
    target: Named,
}

fn check(cx: &Context) -> Vec<Draft> {
    let names = Names::new(cx);
    let mut namings = FxHashMap::default();
    let (mut drafts, mut by_pair) = (Vec::<Draft>::new(), FxHashMap::default());
    for node in cx.resources() {
        let item = cx.config.item(node);
        let of_type = namings
            .entry((item.mode(), item.type_name()))
            .or_insert_with(|| catalog_namings(cx, node));
        let mut faults: Vec<Fault> = Vec::new();
        for naming in of_type.iter().cloned().chain(plain_namings(cx, node)) {
            for site in cx
                .config
                .arguments(node, naming.argument)
                .iter()
                .flat_map(list_elements)
            {
                for case in named_values(cx, &site, &naming) {
                    faults.extend(unordered(cx, &names, node, &naming, case).into_iter().map(
                        |target| Fault {
                            dependent: node,
                            argument: naming.argument,
                            site: site.clone(),
                            name: case.value,
                            target,
                        },
                    ));
                }
            }
        }
        drafts.extend(early_read::draft(cx, node, of_type));
        faults.sort_by_key(|fault| fault.target.node);
        faults.dedup_by_key(|fault| fault.target.node);
        // Waiting for a child is waiting for its parent too, so one finding is enough.
        let is_implied = |fault: &Fault| {
            faults
                .iter()
                .any(|other| cx.waits_for(other.target.node, fault.target.node))
        };
        for draft in faults
            .iter()
            .filter(|fault| !is_implied(fault))
            .map(|fault| draft(cx, fault))
        {
            // Several blocks of one called module that name the same resource are mended at one place.
            let at = *by_pair.entry(draft.nodes.clone()).or_insert(drafts.len());
            match drafts.get_mut(at) {
                Some(first) => first.missing_edges.extend(draft.missing_edges),
                None => drafts.push(draft),
            }
        }
    }
    drafts
}

/// The resources that one value of an argument names, and that its block does not wait for.
fn unordered(
    cx: &Context,
    names: &Names,
    node: Node,
    naming: &Naming,
    case: Possible,
) -> Vec<Named> {
    let mut named = names.find(naming.target_type, naming.attribute, case.value);
    named.retain(|target| {
        // Trusting a namesake in another account is common, and a bare account number does not say whose it is.
        let is_foreign = naming.keys == PRINCIPALS
            && !(target.is_embedded && names.is_in_own_account(case.value));
        !is_foreign
            && cx.can_hold(cx.and(case.when, target.when))
            && is_same_scope(cx, names, node, target.node)
    });
    let is_settled = |target: &Named| target.node == node || cx.waits_for(node, target.node);
    // Of two resources with one name, the one that it waits for is the one that it means.
    let settled = cx.any(
        named
            .iter()
            .filter(|target| is_settled(target))
            .map(|target| target.when),
    );
    named.retain(|target| {
        let is_in_remote_module = !cx.is_local(cx.common_mount(node, target.node));
        !is_settled(target)
            && !is_in_remote_module
            && !cx.waits_for(target.node, node)
            && cx.can_hold(cx.all([case.when, target.when, cx.not(settled)]))
// "Create it or look it up" is often spelled with two tests of one setting.
&& (cx.item(node).is_managed() || cx.surely_meet(case.when, target.when))
    });
    let nearest = named
        .iter()
        .map(|target| cx.common_mount(node, target.node))
        .max();
    named.retain(|target| Some(cx.common_mount(node, target.node)) == nearest);
    named
}

fn is_same_scope(cx: &Context, names: &Names, node: Node, target: Node) -> bool {
    let alias = |node| {
        cx.provider_slot(node)
            .1
            .split_once('.')
            .map(|(_, alias)| alias.to_owned())
    };
    let provider = |node| cx.item(node).type_name().split('_').next();
    let scope = catalog::identity(cx.item(target).type_name())
        .map_or(Vec::new(), |identity| identity.scope);
    let pairs: Vec<_> = scope
        .iter()
        .filter_map(|argument| {
            cx.argument(node, argument)
                .zip(cx.argument(target, argument))
        })
        .collect();
    // Two configurations of a provider are two accounts or regions, unless the blocks say that they are in one place.
    let is_one_place = provider(node) != provider(target)
        || alias(node) == alias(target)
        || pairs.iter().any(|(a, b)| names.coincide(*a, *b));
    is_one_place && !pairs.iter().any(|(a, b)| names.differ(*a, *b))
}

/// Whether only the dependent waits for something that takes minutes to create.
fn has_head_start(cx: &Context, target: Node, dependent: Node) -> bool {
    const SLOW: [&str; 6] = [
        "aws_eks_cluster",
        "aws_db_instance",
        "aws_rds_cluster",
        "google_container_cluster",
        "google_sql_database_instance",
        "azurerm_kubernetes_cluster",
    ];
    let slow = || {
        SLOW.iter()
            .flat_map(|type_name| cx.managed(type_name))
            .copied()
    };
    slow().any(|node| cx.waits_for(dependent, node))
        && !slow().any(|node| node == target || cx.waits_for(target, node))
}

fn draft(cx: &Context, fault: &Fault) -> Draft {
    let Fault {
        dependent,
        argument,
        target: Named { node: target, .. },
        ..
    } = *fault;
    let owner = cx.common_mount(dependent, target);
    let [user, needed] = [dependent, target].map(|node| cx.address_from(owner, node));
    let (outer_user, outer_target) = (cx.seen_from(owner, dependent), cx.seen_from(owner, target));
    // Where the module builds the name itself, no argument of the call is to blame.
    let is_built = fault.target.is_embedded
        || matches!(
            fault.site.expr.unwrapped().kind,
            ExprKind::Template(_) | ExprKind::String(_)
        );
    let entry = cx
        .entry(&fault.site, owner)
        .filter(|_| outer_user == dependent || !is_built);
    let (severity, message) = match cx.item(dependent).mode() {
        Some(Mode::Managed) if has_head_start(cx, target, dependent) => (
            Severity::Note,
            format!("`{user}` does not wait for `{needed}`, which usually has a head start."),
        ),
        Some(Mode::Managed) => (
            Severity::Warning,
            format!(
                "The first apply can fail: `{user}` is created without waiting for `{needed}`."
            ),
        ),
        _ => (
            Severity::Error,
            format!("The first plan fails: `{user}` is read before `{needed}` is created."),
        ),
    };
    let name = cx.text(fault.site.node, fault.site.expr.span);
    let name = if name.len() > 60 || name.contains('\n') {
        cx.show(fault.name)
    } else {
        name.to_owned()
    };
    let label = "names it without a reference";
    let mut related: Vec<Mark> = cx
        .arguments(target, fault.target.argument)
        .iter()
        .map(|site| Mark::at(site, "created under this name"))
        .collect();
    related.extend((outer_user != dependent).then(|| Mark::at(&fault.site, "used here")));
    related.extend(
        (outer_target != target).then(|| cx.header(outer_target, "created in this module")),
    );
    let by_reference = entry
        .as_ref()
        .filter(|_| !fault.target.is_embedded)
        .and_then(|site| fixes::reference(cx, site, fault.target, outer_target));
    let by_depends_on = fixes::depends_on(cx, outer_user, outer_target);
    Draft {
        why: format!(
            "`{argument}` repeats its name (`{name}`) instead of referring to it, and only references make an order."
        ),
        advice: format!(
            "Take the name from `{}`, or add it to `depends_on`.",
            cx.item(outer_target).address
        ),
        nodes: vec![outer_user, target],
        related,
        chain: vec![Link {
            from: user,
            to: needed,
            label: "must wait for".into(),
            missing: true,
        }],
        missing_edges: vec![(dependent, target)],
        patches: by_reference.into_iter().chain(by_depends_on).collect(),
        ..Draft::new(
            severity,
            entry.map_or_else(
                || cx.header(outer_user, label),
                |site| Mark::at(&site, label),
            ),
            message,
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::testing::{fixed_line, rules_in};

    fn pair(group: &str, stream: &str) -> String {
        let variables = "variable \"on\" {}\nvariable \"name\" {}\nvariable \"all\" {}\n";
        format!(
            "{variables}resource \"aws_cloudwatch_log_group\" \"g\" {{\n{group}\n}}\nresource \"aws_cloudwatch_log_stream\" \"s\" {{\n{stream}\n}}\n"
        )
    }

    #[test]
    fn the_reference_picks_the_instance_that_has_the_name() {
        for (group, stream, key) in [
            (
                "count = var.on ? 1 : 0\nname = var.name",
                "count = var.on ? 1 : 0\nlog_group_name = var.name",
                "0",
            ),
            (
                "count = length(var.all)\nname = var.all[count.index]",
                "count = length(var.all)\nlog_group_name = element(var.all, count.index)",
                "count.index",
            ),
            (
                "for_each = var.all\nname = each.value.name",
                "for_each = { for k, v in var.all : k => v if v.on }\nlog_group_name = each.value.name",
                "each.key",
            ),
            (
                "for_each = toset([\"a\", \"b\"])\nname = each.value",
                "log_group_name = \"b\"",
                "\"b\"",
            ),
        ] {
            assert_eq!(
                fixed_line(&pair(group, stream)),
                format!("log_group_name = aws_cloudwatch_log_group.g[{key}].name")
            );
        }
    }

    #[test]
    fn an_optional_resource_gets_a_guarded_reference() {
        let fixed = fixed_line(&pair(
            "count = var.on ? 1 : 0\nname = var.name",
            "log_group_name = var.name",
        ));
        assert_eq!(
            fixed,
            "log_group_name = try(aws_cloudwatch_log_group.g[0].name, var.name)"
        );
    }

    #[test]
    fn a_key_that_may_be_missing_gets_depends_on() {
        let fixed = fixed_line(&pair(
            "for_each = { for k, v in var.all : k => v if v.on }\nname = each.key",
            "for_each = var.all\nlog_group_name = each.key",
        ));
        assert_eq!(fixed.trim(), "depends_on = [aws_cloudwatch_log_group.g]");
    }

    #[test]
    fn a_race_with_a_head_start_of_minutes_is_a_note() {
        let text = pair(
            "name = var.name",
            "log_group_name = var.name\nname = aws_eks_cluster.c.id",
        ) + "resource \"aws_eks_cluster\" \"c\" {}\n";
        assert_eq!(
            crate::analysis::testing::findings_in(&text)[0].severity,
            crate::finding::Severity::Note
        );
    }

    #[test]
    fn opposite_filters_never_meet() {
        let [group, stream] = ["", "!"]
            .map(|not| format!("for_each = {{ for k, v in var.all : k => v if {not}v.on }}"));
        assert_eq!(
            rules_in(&pair(
                &format!("{group}\nname = each.key"),
                &format!("{stream}\nlog_group_name = each.key")
            )),
            [""; 0]
        );
    }

    #[test]
    fn a_name_counts_within_an_address_of_its_type() {
        let role = "resource \"aws_iam_role\" \"r\" {\nname = \"worker\"\n}\n";
        let rules = |arn: &str| {
            rules_in(&format!(
                "{role}resource \"aws_lambda_function\" \"f\" {{\nrole = \"{arn}\"\n}}\n"
            ))
        };
        assert_eq!(
            rules("arn:aws:iam::111122223333:role/worker"),
            ["missing-dependency"]
        );
        assert_eq!(rules("arn:aws:iam::111122223333:role/worker-old"), [""; 0]);
        assert_eq!(rules("arn:aws:iam::111122223333:user/worker"), [""; 0]);
    }

    #[test]
    fn a_document_names_what_aws_checks_however_it_is_written() {
        let queues = |policy: &str| {
            rules_in(&format!(
                "variable \"id\" {{}}\nresource \"aws_sqs_queue\" \"dead\" {{\nname = \"dead\"\n}}\nresource \"aws_sqs_queue\" \"jobs\" {{\nredrive_policy = {policy}\n}}\n"
            ))
        };
        let arn = "\"arn:aws:sqs:eu-west-1:${var.id}:dead\"";
        assert_eq!(
            queues(&format!("jsonencode({{ deadLetterTargetArn = {arn} }})")),
            ["missing-dependency"]
        );
        assert_eq!(
            queues(&format!("<<E\n{{ \"deadLetterTargetArn\": {arn} }}\nE")),
            ["missing-dependency"]
        );
        assert_eq!(queues(&format!("jsonencode({{ other = {arn} }})")), [""; 0]);
    }

    #[test]
    fn a_known_name_through_a_local_does_not_put_a_read_off() {
        let text = |attribute| {
            format!(
                "resource \"aws_iam_role\" \"r\" {{\nname = \"a\"\n}}\nlocals {{\nn = aws_iam_role.r.{attribute}\n}}\ndata \"aws_iam_role\" \"r\" {{\nname = local.n\n}}\n"
            )
        };
        assert_eq!(
            fixed_line(&text("name")).trim(),
            "depends_on = [aws_iam_role.r]"
        );
        assert_eq!(rules_in(&text("id")), [""; 0]);
    }

    #[test]
    fn two_tests_of_one_setting_may_exclude_each_other() {
        let text = "variable \"reuse\" {}\nresource \"aws_sns_topic\" \"t\" {\ncount = var.reuse == null ? 1 : 0\nname = \"a\"\n}\n\
                    data \"aws_sns_topic\" \"t\" {\ncount = try(var.reuse.look_up, false) ? 1 : 0\nname = \"a\"\n}\n";
        assert_eq!(rules_in(text), [""; 0]);
    }

    #[test]
    fn another_provider_is_matched_by_plain_names() {
        let text = "resource \"acme_zone\" \"z\" {\nname = \"a\"\n}\nresource \"acme_record\" \"r\" {\nname = \"a\"\nzone_name = \"a\"\n}\n";
        assert_eq!(fixed_line(text), "zone_name = acme_zone.z.name");
    }
}
