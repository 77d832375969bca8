use super::support::deferral::{LaterPlan, Unknown, chain, is_lookup, resources_behind, settings};
use super::support::{Change, Context, Draft, Mark, Patch};
use super::{Check, Rule};
use crate::catalog;
use crate::finding::Severity;
use crate::terraform::config::Node;
use crate::terraform::module::{Kind, Repetition, Role};
use crate::terraform::site::Site;
use crate::terraform::syntax::Step;
use crate::terraform::term::Value;

pub static RULE: Rule = Rule {
    id: "unknown-provider-config",
    summary: "A provider is configured from a value that a plan does not know",
    severity: Severity::Error,
    check: Check::Configuration(check),
    manual: r#"# unknown-provider-config

A provider's address or credentials come from a data source that a managed resource defers, or from a resource that
does not exist yet while something needs the provider during the plan.

## Why it hurts

A provider takes an unknown setting for an unset one. The kubernetes provider then dials `localhost`.

- A data source that refers to a resource, or waits for one, is read only at apply whenever that resource has a pending
  change. The first apply works. Later, a new tag on the cluster makes every plan fail. This is a warning.
- `kubernetes_manifest` and data sources call their API during the plan, so with a cluster from the same configuration
  the first plan fails. This is an error.

## Example

```hcl
data "aws_eks_cluster" "main" {
  name = aws_eks_cluster.main.name
}

provider "kubernetes" {
  host = data.aws_eks_cluster.main.endpoint
}
```

The resource's own attributes stay known while it is updated in place:

```hcl
provider "kubernetes" {
  host = aws_eks_cluster.main.endpoint
}
```

## When it is silent

- The setting is unknown only in the first plan, and nothing needs the provider until apply.
- The lookup gets its name through a variable, a local or a module's output, which defers nothing.
- The setting is no address or credential, as with default tags, or the provider has no resources.

## Fix

Where the lookup reads a resource of the same module, use that resource. Otherwise give the lookup a name that is known
without the resource, or move what uses the provider into a configuration of its own, applied afterwards.
"#,
};

/// A setting with one of these words says where a provider connects, or as whom.
const CONNECTION_WORDS: [&str; 19] = [
    "host",
    "endpoint",
    "address",
    "url",
    "uri",
    "server",
    "kubernetes",
    "config",
    "kubeconfig",
    "region",
    "token",
    "username",
    "password",
    "credentials",
    "certificate",
    "key",
    "secret",
    "role",
    "subscription",
];
/// Data sources with one of these words compute their result without their provider's API.
const OFFLINE_WORDS: [&str; 7] = [
    "document",
    "documents",
    "template",
    "partition",
    "arn",
    "region",
    "principal",
];

/// The settings of one provider that deferred reads leave unknown.
struct Deferred<'a> {
    /// The first of them.
    site: Site<'a>,
    path: String,
    /// Each with the resource that defers it.
    lookups: Vec<(Node, Node)>,
}

fn check(cx: &Context) -> Vec<Draft> {
    let mut plan = LaterPlan::new(cx, |lookup| {
        cx.any(causes(cx, lookup).into_iter().map(|cause| cx.exists(cause)))
    });
    let mut drafts = Vec::new();
    let mut groups: Vec<Vec<Deferred>> = Vec::new();
    let is_computed = |node: &Node| {
        cx.item(*node).kind == Kind::Provider && !cx.item(*node).references.is_empty()
    };
    let mut providers: Vec<Node> = cx.nodes().filter(is_computed).collect();
    providers.sort_by_cached_key(|provider| cx.address(*provider));
    for provider in providers {
        let mut connection = settings(cx, provider);
        connection.retain(|(path, site)| is_connection(path) && cx.mentions_block(cx.value(site)));
        // The address makes the clearest message.
        connection.sort_by_key(|(path, _)| !path.ends_with("host"));
        if connection.is_empty() {
            continue;
        }
        let mut users: Vec<Node> = cx
            .dependents(provider)
            .filter(|user| cx.exists(*user) != Value::FALSE)
            .collect();
        users.retain(|user| cx.item(*user).mode().is_some() && !is_offline(cx, *user));
        users.sort_by_cached_key(|user| cx.address(*user));
        let in_use = cx.any(users.iter().map(|user| cx.exists(*user)));
        let later: Vec<Option<Unknown>> = connection
            .iter()
            .map(|(_, site)| plan.unknown(site))
            .collect();
        if let Some(draft) = first_plan_fails(cx, &connection, &later, &users) {
            drafts.push(draft);
        } else if let Some(found) = deferred_settings(cx, connection, &later, in_use) {
            // Providers that share a lookup, as kubernetes and helm do, share a finding.
            match groups.iter_mut().find(|group| {
                found
                    .lookups
                    .iter()
                    .all(|pair| group[0].lookups.contains(pair))
            }) {
                Some(group) => group.push(found),
                None => groups.push(vec![found]),
            }
        }
    }
    drafts.extend(groups.iter().map(|group| later_plans_fail(cx, group)));
    drafts
}

fn is_connection(path: &str) -> bool {
    !path.contains("tags")
        && path
            .split(['.', '_'])
            .any(|word| CONNECTION_WORDS.contains(&word))
}

fn is_offline(cx: &Context, node: Node) -> bool {
    let last_word = cx
        .item(node)
        .type_name()
        .rsplit('_')
        .next()
        .unwrap_or_default();
    is_lookup(cx, node) && OFFLINE_WORDS.contains(&last_word)
}

/// The resources whose pending change defers a lookup.
fn causes(cx: &Context, lookup: Node) -> Vec<Node> {
    let calls = cx
        .ancestry(cx.mount(lookup))
        .filter_map(|mount| cx.call_of(mount));
    let mut causes = Vec::new();
    for holder in [lookup].into_iter().chain(calls) {
        let references = cx
            .item(holder)
            .references
            .iter()
            .filter(|r| holder == lookup || r.role == Role::DependsOn);
        causes.extend(references.flat_map(|reference| resources_behind(cx, holder, reference)));
    }
    causes
}

/// When the first plan calls the provider's API for a block.
fn needed_at_plan(cx: &Context, user: Node) -> Value {
    if cx.item(user).type_name() == "kubernetes_manifest" {
        return cx.exists(user);
    } else if !is_lookup(cx, user) || !causes(cx, user).is_empty() {
        return Value::FALSE;
    }
    // An argument from another block may defer the read in ways that cannot be seen.
    let is_plain = settings(cx, user)
        .iter()
        .all(|(_, site)| !cx.mentions_block(cx.value(site)));
    if is_plain {
        cx.exists(user)
    } else {
        Value::FALSE
    }
}

fn first_plan_fails(
    cx: &Context,
    connection: &[(String, Site)],
    later: &[Option<Unknown>],
    users: &[Node],
) -> Option<Draft> {
    let needs = users
        .iter()
        .map(|user| (*user, needed_at_plan(cx, *user)))
        .filter(|(_, when)| *when != Value::FALSE);
    let needs: Vec<(Node, Value)> = needs.collect();
    let (path, site, user, source) =
        connection
            .iter()
            .zip(later)
            .find_map(|((path, site), later)| {
                let value = cx.value(site);
                let is_unknown = cx.or(
                    later.map_or(Value::FALSE, |later| later.when),
                    cx.and(cx.when(site), cx.unknown(value)),
                );
                let (user, _) = needs
                    .iter()
                    .find(|(_, is_needed)| cx.can_hold(cx.and(*is_needed, is_unknown)))?;
                let computed = || {
                    cx.reads(value)
                        .into_iter()
                        .find(|read| cx.unknown_read(read) != Value::FALSE)
                };
                Some((
                    path,
                    site,
                    *user,
                    later
                        .map(|later| later.lookup)
                        .or_else(|| Some(computed()?.node))?,
                ))
            })?;
    let name = |node| cx.address_from(cx.mount(site.node), node);
    let (provider, user_name, source_name) = (name(site.node), name(user), name(source));
    let message = format!(
        "The first plan fails: `{user_name}` needs `{provider}` while its `{path}` is still unknown, since that comes \
         from `{source_name}`."
    );
    let what = if is_lookup(cx, user) {
        "A data source"
    } else {
        "`kubernetes_manifest`"
    };
    Some(Draft {
        why: format!(
            "{what} calls the API during the plan, and a provider takes an unknown setting for an unset one."
        ),
        advice: format!(
            "Move `{user_name}` into a configuration that is applied after `{source_name}` exists, or {}.",
            match is_lookup(cx, user) {
                true => "defer the read with `depends_on`",
                false => "use a typed resource or a Helm chart, which need the API only at apply",
            }
        ),
        related: vec![
            cx.header(user, "calls the API during the plan"),
            cx.header(source, "known only after apply"),
        ],
        chain: chain(
            source_name,
            [
                ("leaves unknown", format!("{provider}.{path}")),
                ("is needed at plan by", user_name),
            ],
        ),
        ..Draft::new(
            Severity::Error,
            Mark::at(site, "unknown in the first plan"),
            message,
        )
    })
}

fn deferred_settings<'a>(
    cx: &Context,
    connection: Vec<(String, Site<'a>)>,
    later: &[Option<Unknown>],
    in_use: Value,
) -> Option<Deferred<'a>> {
    let mut found: Option<Deferred> = None;
    for ((path, site), unknown) in connection.into_iter().zip(later) {
        if let Some(Unknown { lookup, .. }) =
            unknown.filter(|unknown| cx.can_hold(cx.and(unknown.when, in_use)))
        {
            let lookups = &mut found
                .get_or_insert(Deferred {
                    site,
                    path,
                    lookups: Vec::new(),
                })
                .lookups;
            let pair = (lookup, *causes(cx, lookup).first()?);
            if !lookups.contains(&pair) {
                lookups.push(pair);
            }
        }
    }
    found
}

fn later_plans_fail(cx: &Context, group: &[Deferred]) -> Draft {
    let Deferred {
        site,
        path,
        lookups,
    } = &group[0];
    let name = |node| cx.address_from(cx.mount(site.node), node);
    let (provider, lookup, cause) = (name(site.node), name(lookups[0].0), name(lookups[0].1));
    let speaks_to_a_cluster = matches!(
        cx.item(site.node).type_name(),
        "kubernetes" | "helm" | "kubectl"
    );
    let effect = match speaks_to_a_cluster && path.ends_with("host") {
        true => "dials localhost".to_owned(),
        false => format!("runs without its `{path}`"),
    };
    let message = format!(
        "Whenever `{cause}` has a pending change, `{lookup}` is not read, so `{provider}` {effect}."
    );
    let reads = lookups
        .iter()
        .map(|(lookup, _)| cx.header(*lookup, "read only at apply"));
    let others = group[1..]
        .iter()
        .map(|other| Mark::at(&other.site, "unknown here too"));
    let changes = lookups
        .iter()
        .flat_map(|(lookup, cause)| use_the_resource(cx, *lookup, *cause));
    Draft {
        why: "A data source that refers to a resource, or waits for one, is deferred until that resource is applied. \
              The plan still needs the provider, to refresh what it manages."
            .into(),
        advice: format!(
            "Configure the provider from values that stay known: attributes of `{cause}` itself, or a lookup that gets \
             its name through a local. Or move what uses the provider into a configuration of its own."
        ),
        related: reads.chain([cx.header(lookups[0].1, "any change to this defers the read")]).chain(others).collect(),
        chain: chain(cause, [("defers", lookup), ("leaves unknown", format!("{provider}.{path}"))]),
        patches: Patch::of("Configure the provider from the resource", changes).into_iter().collect(),
        ..Draft::new(Severity::Warning, Mark::at(site, "unknown at plan"), message)
    }
}

/// Makes providers and locals read a resource instead of the data source that looks it up.
fn use_the_resource(cx: &Context, lookup: Node, resource: Node) -> Vec<Option<Change>> {
    if !looks_up(cx, lookup, resource) {
        return vec![None];
    }
    let mut readers: Vec<Node> = cx.dependents(lookup).collect();
    readers.retain(|reader| matches!(cx.item(*reader).kind, Kind::Provider | Kind::Local));
    readers.sort();
    readers.dedup();
    let mut changes = Vec::new();
    for reader in readers {
        cx.walk(reader, |usage| {
            let Some((_, steps)) = cx.block_used(usage).filter(|(block, _)| *block == lookup)
            else {
                return;
            };
            let path = steps
                .iter()
                .filter_map(Step::attribute)
                .collect::<Vec<_>>()
                .join(".");
            let [theirs, ours] =
                [lookup, resource].map(|node| cx.schema_of(node, &path).map(|found| found.shape));

            let text = cx.item(resource).address.to_string();
            let is_same = path != "id" && ours.is_some() && ours == theirs;
            changes.push(is_same.then(|| Change {
                node: reader,
                span: usage.before(steps),
                text,
            }));
        });
    }
    changes
}

/// Whether a data source finds exactly this resource, by its name.
fn looks_up(cx: &Context, lookup: Node, resource: Node) -> bool {
    let is_single = |node| matches!(cx.item(node).repetition(), Repetition::Single);
    let type_name = cx.item(resource).type_name();
    let is_twin =
        cx.mount(lookup) == cx.mount(resource) && cx.item(lookup).type_name() == type_name;
    let Some(identity) = catalog::identity(type_name)
        .filter(|_| is_twin && is_single(lookup) && is_single(resource))
    else {
        return false;
    };
    let Some(name) = cx.argument(lookup, identity.name_argument) else {
        return false;
    };
    let reads_name = cx.as_read(name).is_some_and(|read| {
        read.node == resource
            && (read.path == identity.name_argument || identity.echoes.contains(&&*read.path))
    });
    reads_name || cx.argument(resource, identity.name_argument) == Some(name)
}

#[cfg(test)]
mod tests;
