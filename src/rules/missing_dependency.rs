use rustc_hash::FxHashMap;

use super::support::{Context, Draft, Mark, Named, Names, Patch};
use super::{Check, Rule};
use crate::catalog::{self, Shape};
use crate::finding::{Link, Severity};
use crate::terraform::Mode;
use crate::terraform::config::Node;
use crate::terraform::module::{Kind, Repetition};
use crate::terraform::site::Site;
use crate::terraform::syntax::ExprKind;
use crate::terraform::term::{Possible, Spelling, Term, Value};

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

/// An argument that names objects of a type.
#[derive(Clone)]
struct Naming<'a> {
    argument: &'a str,
    target_type: &'a str,
    attribute: &'static str,
}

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
        let of_type = namings.entry((item.mode(), item.type_name())).or_insert_with(|| catalog_namings(cx, node));
        let mut faults: Vec<Fault> = Vec::new();
        for naming in of_type.iter().cloned().chain(plain_namings(cx, node)) {
            for site in cx.config.arguments(node, naming.argument).iter().flat_map(list_elements) {
                for case in named_values(cx, &site, naming.argument) {
                    faults.extend(unordered(cx, &names, node, &naming, case).into_iter().map(|target| Fault {
                        dependent: node,
                        argument: naming.argument,
                        site: site.clone(),
                        name: case.value,
                        target,
                    }));
                }
            }
        }
        faults.sort_by_key(|fault| fault.target.node);
        faults.dedup_by_key(|fault| fault.target.node);
        // Waiting for a child is waiting for its parent too, so one finding is enough.
        let is_implied = |fault: &Fault| faults.iter().any(|other| cx.waits_for(other.target.node, fault.target.node));
        for draft in faults.iter().filter(|fault| !is_implied(fault)).map(|fault| draft(cx, fault)) {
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

fn catalog_namings<'a>(cx: &Context<'a>, node: Node) -> Vec<Naming<'a>> {
    let item = cx.config.item(node);
    let (mode, own_type) = (item.mode().unwrap_or(Mode::Managed), item.type_name());
    // Such a data source only renders text, and asks the cloud nothing.
    let renders_text = mode == Mode::Data && (own_type.ends_with("_document") || own_type == "google_iam_policy");
    let links = catalog::links(mode, own_type).into_iter().filter(|_| !renders_text);
    let mut namings: Vec<Naming> = links
        .map(|link| Naming { argument: link.argument, target_type: link.target_type, attribute: link.target_attribute })
        .collect();
    if mode == Mode::Data && namings.iter().all(|naming| naming.target_type != own_type) {
        let name = catalog::identity(own_type).map_or("name", |identity| identity.name_argument);
        namings.push(Naming { argument: name, target_type: own_type, attribute: name });
    }
    if mode == Mode::Managed && own_type.starts_with("aws_") {
        for argument in POLICY_ARGUMENTS {
            namings.extend(["aws_iam_role", "aws_iam_user"].map(|target_type| Naming {
                argument,
                target_type,
                attribute: "arn",
            }));
        }
    }
    namings.retain(|naming| !cx.managed(naming.target_type).is_empty());
    namings
}

/// For a provider outside the catalog: `database`, `database_name` and `default_database` name a `…_database`.
fn plain_namings<'a>(cx: &Context<'a>, node: Node) -> Vec<Naming<'a>> {
    const IN_CATALOG: [&str; 5] = ["aws", "google", "azurerm", "kubernetes", "helm"];
    let item = cx.config.item(node);
    let Some((provider, _)) = item.type_name().split_once('_').filter(|(provider, _)| !IN_CATALOG.contains(provider))
    else {
        return Vec::new();
    };
    let naming = |argument: &'a str| {
        let noun = argument.strip_suffix("_name").unwrap_or(argument);
        let target = cx.managed(&format!("{provider}_{}", noun.strip_prefix("default_").unwrap_or(noun))).first()?;
        let target_type = cx.config.item(*target).type_name();
        (target_type != item.type_name() || !item.is_managed()).then_some(Naming {
            argument,
            target_type,
            attribute: "name",
        })
    };
    item.body().arguments.iter().filter_map(|argument| naming(&argument.name)).collect()
}

fn list_elements<'a>(site: &Site<'a>) -> Vec<Site<'a>> {
    match &site.expr.kind {
        ExprKind::Tuple(elements) => elements.iter().map(|element| site.with(element)).collect(),
        _ => vec![site.clone()],
    }
}

/// AWS refuses a policy whose principal does not exist. It does not mind a resource that does not.
const POLICY_ARGUMENTS: [&str; 2] = ["policy", "assume_role_policy"];

/// Each name that an argument can hold.
fn named_values(cx: &Context, site: &Site, argument: &str) -> Vec<Possible> {
    let value = cx.value(site);
    if cx.as_read(value).is_some_and(|read| cx.item(read.node).is_managed()) && !cx.is_list(value) {
        // Two blocks that both take a name from a third may still name each other, but hardly ever do.
        return Vec::new();
    }
    let cases = cx.possible(value, cx.when(site), Spelling::References);
    let is_list =
        cx.schema_of(site.node, argument).is_some_and(|attribute| matches!(attribute.shape, Shape::List | Shape::Set));
    let is_whole = || cx.arguments(site.node, argument).iter().any(|whole| whole.expr.span == site.expr.span);
    if POLICY_ARGUMENTS.contains(&argument) && cx.item(site.node).type_name().starts_with("aws_") {
        cases.iter().flat_map(|case| principals(cx, *case).into_iter().chain([*case])).collect()
    } else if is_list && is_whole() {
        cases.into_iter().flat_map(|case| elements(cx, case)).collect()
    } else {
        cases
    }
}

fn elements(cx: &Context, list: Possible) -> Vec<Possible> {
    let members = cx.members(list.value).into_iter();
    members.flat_map(|member| cx.possible(member.value, cx.and(list.when, member.when), Spelling::References)).collect()
}

fn principals(cx: &Context, policy: Possible) -> Vec<Possible> {
    let one_or_many = |value: Value, when| {
        if cx.is_list(value) { elements(cx, Possible { value, when }) } else { vec![Possible { value, when }] }
    };
    if let Some(read) =
        cx.as_read(policy.value).filter(|read| cx.item(read.node).type_name() == "aws_iam_policy_document")
    {
        let lists = cx.arguments(read.node, "statement.principals.identifiers");
        return lists
            .iter()
            .flat_map(|list| elements(cx, Possible { value: cx.value(list), when: cx.and(policy.when, cx.when(list)) }))
            .collect();
    }
    let Term::Call(name, document) = &*cx.term(policy.value) else { return Vec::new() };
    let statements = document
        .iter()
        .filter(|_| &**name == "jsonencode")
        .flat_map(|d| one_or_many(cx.attribute(*d, "Statement"), policy.when));
    statements
        .flat_map(|statement| {
            one_or_many(cx.attribute(cx.attribute(statement.value, "Principal"), "AWS"), statement.when)
        })
        .collect()
}

/// The resources that one value of an argument names, and that its block does not wait for.
fn unordered(cx: &Context, names: &Names, node: Node, naming: &Naming, case: Possible) -> Vec<Named> {
    let mut named = names.find(naming.target_type, naming.attribute, case.value);
    named.retain(|target| {
        let is_arn_needed =
            naming.attribute == "arn" && !target.is_embedded && POLICY_ARGUMENTS.contains(&naming.argument);
        !is_arn_needed && cx.can_hold(cx.and(case.when, target.when)) && is_same_scope(cx, names, node, target.node)
    });
    let is_settled = |target: &Named| target.node == node || cx.waits_for(node, target.node);
    // Of two resources with one name, the one that it waits for is the one that it means.
    let settled = cx.any(named.iter().filter(|target| is_settled(target)).map(|target| target.when));
    named.retain(|target| {
        let is_in_remote_module = !cx.is_local(cx.common_mount(node, target.node));
        !is_settled(target)
            && !is_in_remote_module
            && !cx.waits_for(target.node, node)
            && cx.can_hold(cx.all([case.when, target.when, cx.not(settled)]))
// "Create it or look it up" is often spelled with two tests of one setting.
&& (cx.item(node).is_managed() || cx.surely_meet(case.when, target.when))
    });
    let nearest = named.iter().map(|target| cx.common_mount(node, target.node)).max();
    named.retain(|target| Some(cx.common_mount(node, target.node)) == nearest);
    named
}

fn is_same_scope(cx: &Context, names: &Names, node: Node, target: Node) -> bool {
    let alias = |node| cx.provider_slot(node).1.split_once('.').map(|(_, alias)| alias.to_owned());
    let provider = |node| cx.item(node).type_name().split('_').next();
    let scope = catalog::identity(cx.item(target).type_name()).map_or(Vec::new(), |identity| identity.scope);
    let pairs: Vec<_> =
        scope.iter().filter_map(|argument| cx.argument(node, argument).zip(cx.argument(target, argument))).collect();
    // Two configurations of a provider are two accounts or regions, unless the blocks say that they are in one place.
    let is_one_place = provider(node) != provider(target)
        || alias(node) == alias(target)
        || pairs.iter().any(|(a, b)| names.coincide(*a, *b));
    is_one_place && !pairs.iter().any(|(a, b)| names.differ(*a, *b))
}

fn draft(cx: &Context, fault: &Fault) -> Draft {
    let Fault { dependent, argument, target: Named { node: target, .. }, .. } = *fault;
    let owner = cx.common_mount(dependent, target);
    let [user, needed] = [dependent, target].map(|node| cx.address_from(owner, node));
    let (outer_user, outer_target) = (cx.seen_from(owner, dependent), cx.seen_from(owner, target));
    // Where the module builds the name itself, no argument of the call is to blame.
    let is_built = fault.target.is_embedded
        || matches!(fault.site.expr.unwrapped().kind, ExprKind::Template(_) | ExprKind::String(_));
    let entry = cx.entry(&fault.site, owner).filter(|_| outer_user == dependent || !is_built);
    let (severity, message) = match cx.item(dependent).mode() {
        Some(Mode::Managed) => (
            Severity::Warning,
            format!("The first apply can fail: `{user}` is created without waiting for `{needed}`."),
        ),
        _ => (Severity::Error, format!("The first plan fails: `{user}` is read before `{needed}` is created.")),
    };
    let name = cx.text(fault.site.node, fault.site.expr.span);
    let name = if name.len() > 60 || name.contains('\n') { cx.show(fault.name) } else { name.to_owned() };
    let label = "names it without a reference";
    let mut related: Vec<Mark> = cx
        .arguments(target, fault.target.argument)
        .iter()
        .map(|site| Mark::at(site, "created under this name"))
        .collect();
    related.extend((outer_user != dependent).then(|| Mark::at(&fault.site, "used here")));
    related.extend((outer_target != target).then(|| cx.header(outer_target, "created in this module")));
    let by_reference = entry
        .as_ref()
        .filter(|_| !fault.target.is_embedded)
        .and_then(|site| reference(cx, site, fault.target, outer_target));
    let by_depends_on = Patch::of(
        format!("Wait for `{}`", cx.item(outer_target).address),
        [cx.add_depends_on(outer_user, &[outer_target])],
    );
    Draft {
        why: format!(
            "`{argument}` repeats its name (`{name}`) instead of referring to it, and only references make an order."
        ),
        advice: format!("Take the name from `{}`, or add it to `depends_on`.", cx.item(outer_target).address),
        nodes: vec![outer_user, target],
        related,
        chain: vec![Link { from: user, to: needed, label: "must wait for".into(), missing: true }],
        missing_edges: vec![(dependent, target)],
        patches: by_reference.into_iter().chain(by_depends_on).collect(),
        ..Draft::new(
            severity,
            entry.map_or_else(|| cx.header(outer_user, label), |site| Mark::at(&site, label)),
            message,
        )
    }
}

/// Replaces the repeated name with the resource's own, or with an output that carries it.
fn reference(cx: &Context, site: &Site, target: Named, outer: Node) -> Option<Patch> {
    let item = cx.item(outer);
    let is_legacy = cx.versions(site.node).is_legacy;
    let attributes: Vec<String> = match cx.child(outer) {
        Some(child) => {
            let outputs = cx
                .nodes_in(child)
                .filter(|node| cx.item(*node).kind == Kind::Output && cx.waits_for(*node, target.node));
            outputs.map(|output| cx.item(output).name().to_owned()).collect()
        }
        None => vec![target.argument.replace('.', if is_legacy { ".0." } else { "[0]." })],
    };
    let old = cx.text(site.node, site.expr.unwrapped().span);
    let keys = match item.repetition() {
        Repetition::Single => vec![None],
        _ if is_legacy => Vec::new(),
        Repetition::Count(_) if cx.has_at_most_one(outer) => vec![Some("0")],
        Repetition::Count(_) => vec![Some("count.index")],
        Repetition::ForEach(_) => vec![Some("each.key"), Some("each.value"), Some(old)],
    };
    let mut candidates = keys.into_iter().flat_map(|key| attributes.iter().map(move |attribute| (key, attribute)));
    let change = candidates.find_map(|(key, attribute)| {
        let text = format!("{}{}.{attribute}", item.address, key.map_or(String::new(), |key| format!("[{key}]")));
        match key {
            Some(key) if !has_instance(cx, site, outer, cx.value_at(site, key)?) => (key == "0"
                && cx.versions(site.node).have((0, 13)))
            .then(|| cx.rewrite(site, format!("try({text}, {old})")))?,
            _ => cx.rewrite(site, text),
        }
    });
    Patch::of(format!("Refer to `{}`", item.address), [change])
}

/// Whether a block has an instance with this key, wherever the site is evaluated.
fn has_instance(cx: &Context, site: &Site, block: Node, key: Value) -> bool {
    let own = cx.possible(cx.instance_key(block), cx.has_instances(block), Spelling::References);
    let wanted = cx.possible(key, cx.when(site), Spelling::References);
    let is_there = |case: &Possible| {
        cx.implies(case.when, cx.any(own.iter().filter(|own| own.value == case.value).map(|own| own.when)))
    };
    !wanted.is_empty() && wanted.iter().all(is_there)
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
            ("count = var.on ? 1 : 0\nname = var.name", "count = var.on ? 1 : 0\nlog_group_name = var.name", "0"),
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
            ("for_each = toset([\"a\", \"b\"])\nname = each.value", "log_group_name = \"b\"", "\"b\""),
        ] {
            assert_eq!(
                fixed_line(&pair(group, stream)),
                format!("log_group_name = aws_cloudwatch_log_group.g[{key}].name")
            );
        }
    }

    #[test]
    fn an_optional_resource_gets_a_guarded_reference() {
        let fixed = fixed_line(&pair("count = var.on ? 1 : 0\nname = var.name", "log_group_name = var.name"));
        assert_eq!(fixed, "log_group_name = try(aws_cloudwatch_log_group.g[0].name, var.name)");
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
    fn opposite_filters_never_meet() {
        let [group, stream] =
            ["", "!"].map(|not| format!("for_each = {{ for k, v in var.all : k => v if {not}v.on }}"));
        assert_eq!(
            rules_in(&pair(&format!("{group}\nname = each.key"), &format!("{stream}\nlog_group_name = each.key"))),
            [""; 0]
        );
    }

    #[test]
    fn another_provider_is_matched_by_plain_names() {
        let text = "resource \"acme_zone\" \"z\" {\nname = \"a\"\n}\nresource \"acme_record\" \"r\" {\nname = \"a\"\nzone_name = \"a\"\n}\n";
        assert_eq!(fixed_line(text), "zone_name = acme_zone.z.name");
    }
}
