mod narrowing;

use rustc_hash::FxHashSet;

use super::support::alignment::remove_entries;
use super::support::deferral::{LaterPlan, Unknown, chain, is_lookup, resources_behind, settings};
use super::support::{Context, Draft, Mark, Patch};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::terraform::config::Node;
use crate::terraform::module::{Kind, Repetition, Role};
use crate::terraform::site::Site;
use crate::terraform::syntax::Expr;
use crate::terraform::term::Value;

pub static RULE: Rule = Rule {
    id: "deferred-data-source",
    summary: "`depends_on` defers a read whose result forces replacement or feeds `count` or `for_each`",
    severity: Severity::Error,
    check: Check::Configuration(check),
    manual: r#"# deferred-data-source

`depends_on`, on a data source or on a module that holds one, makes Terraform read it only at apply, and the result
forces a replacement or decides a `count` or `for_each`.

## Why it hurts

The read is deferred whenever something listed has a pending change, even a new tag. Its result is then unknown at
plan, so Terraform destroys and recreates what it feeds, although the value turns out the same. The next plan is clean,
which makes the cause hard to find. If the result feeds `count` or `for_each`, the first plan fails instead, and the
finding is an error.

## Example

The module reads `data.google_project` to name a service agent in an IAM member:

```hcl
module "events" {
  source     = "./modules/events"
  project    = var.project
  depends_on = [google_service_account.pusher]
}
```

An input orders the resources that use it, and defers nothing:

```hcl
module "events" {
  source  = "./modules/events"
  project = google_service_account.pusher.project
}
```

## When it is silent

- The result feeds only arguments that change in place, or that `ignore_changes` lists.
- What is used is one of the data source's own arguments, which stay known.
- Nothing listed can change, or the data source refers to the same resource directly and is deferred anyway.
- The entry has a key, as in `module.a[0]`, and `required_version` allows a Terraform before 1.15: versions differ there.
- The module was not read. Most such faults are in registry modules, so run `terraform init` or use `--fetch-modules`.

## Fix

Entries are dropped only if no read can need them, as with `aws_caller_identity`, and if the resources keep their order:
an input refers to the entry already, or can be taken from it. Otherwise read the value in the caller and pass it in.
"#,
};

/// Types for which a replacement is the only kind of update, and loses nothing.
const REWRITTEN: [&str; 2] = ["local_file", "local_sensitive_file"];

/// What one `depends_on` holds back.
struct Held {
    /// A data source or a module call.
    holder: Node,
    /// Sorted.
    lookups: Vec<Node>,
    /// Managed resources, and calls of modules that were not read.
    resources: Vec<Node>,
}

/// An entry that can defer a read.
struct Entry {
    position: usize,
    target: Node,
    /// At least one.
    resources: Vec<Node>,
}

struct Harm<'a> {
    site: Site<'a>,
    argument: String,
    unknown: Unknown,
}

impl Harm<'_> {
    fn fails_the_plan(&self) -> bool {
        matches!(&*self.argument, "count" | "for_each")
    }
}

fn check(cx: &Context) -> Vec<Draft> {
    let is_holder = |node: &Node| {
        (is_lookup(cx, *node) || cx.item(*node).kind == Kind::Call)
            && cx
                .item(*node)
                .references
                .iter()
                .any(|reference| reference.role == Role::DependsOn)
            && cx.is_local(cx.mount(*node))
    };
    let examine = |holder| {
        // Questions to the graph come first, since they evaluate nothing.
        let mut held =
            Some(held_by(cx, holder)).filter(|held| !readers(cx, &held.lookups).is_empty())?;
        held.lookups
            .retain(|lookup| cx.exists(*lookup) != Value::FALSE);
        let entries = Some(deferring_entries(cx, holder)).filter(|entries| !entries.is_empty())?;
        draft(cx, &held, &entries, &harms(cx, &held, &entries))
    };
    cx.nodes().filter(is_holder).filter_map(examine).collect()
}

fn held_by(cx: &Context, holder: Node) -> Held {
    let (mut lookups, mut resources, mut stack) = (Vec::new(), Vec::new(), vec![holder]);
    while let Some(node) = stack.pop() {
        match cx.child(node) {
            Some(child) => stack.extend(cx.nodes_in(child)),
            None if cx.item(node).is_managed() || cx.item(node).kind == Kind::Call => {
                resources.push(node)
            }
            None if is_lookup(cx, node) => lookups.push(node),
            None => {}
        }
    }
    lookups.sort();
    Held {
        holder,
        lookups,
        resources,
    }
}

fn deferring_entries(cx: &Context, holder: Node) -> Vec<Entry> {
    let item = cx.item(holder);
    let (listed, others): (Vec<_>, Vec<_>) = item
        .references
        .iter()
        .partition(|r| r.role == Role::DependsOn);
    let deferring = others.into_iter().filter(|_| is_lookup(cx, holder));
    let anyway: Vec<Node> = deferring
        .flat_map(|reference| resources_behind(cx, holder, reference))
        .collect();
    let elements = item
        .body()
        .value("depends_on")
        .map_or(&[][..], Expr::elements);
    let entries = listed.into_iter().filter_map(|reference| {
        let position = elements
            .iter()
            .position(|element| element.span.contains(reference.span))?;
        let mut resources = resources_behind(cx, holder, reference);
        resources.retain(|resource| !anyway.contains(resource));
        let target = cx.node(cx.mount(holder), reference.target);
        (!resources.is_empty()).then_some(Entry {
            position,
            target,
            resources,
        })
    });
    entries.collect()
}

/// The resources and calls that the lookups' results may reach through values.
fn readers(cx: &Context, lookups: &[Node]) -> Vec<Node> {
    let (mut seen, mut stack, mut readers) = (FxHashSet::default(), lookups.to_vec(), Vec::new());
    while let Some(node) = stack.pop() {
        for next in cx.dependents(node) {
            let (is_block, kind) = (cx.declaration(next) == next, cx.item(next).kind);
            let mut uses = cx
                .item(next)
                .references
                .iter()
                .filter(|reference| reference.role != Role::DependsOn);
            let takes_value = !is_block
                || kind == Kind::Variable
                || uses.any(|reference| cx.awaited(next, reference) == node);
            if !takes_value || !seen.insert(next) {
                continue;
            }
            if is_block && matches!(kind, Kind::Resource(_) | Kind::Call) {
                readers.push(next);
            }
            if !is_block
                || is_lookup(cx, next)
                || matches!(kind, Kind::Local | Kind::Variable | Kind::Output)
            {
                stack.push(next);
            }
        }
    }
    readers
}

/// At most one for each block, the worst first.
fn harms<'a>(cx: &'a Context<'a>, held: &Held, entries: &[Entry]) -> Vec<Harm<'a>> {
    let may_change = cx.any(
        entries
            .iter()
            .flat_map(|entry| &entry.resources)
            .map(|resource| cx.exists(*resource)),
    );
    let is_held = |lookup| held.lookups.binary_search(&lookup).is_ok();
    let mut plan = LaterPlan::new(cx, |lookup| {
        if is_held(lookup) {
            may_change
        } else {
            Value::FALSE
        }
    });
    let mut harms = Vec::new();
    for node in readers(cx, &held.lookups) {
        let repetition = unknown_repetition(cx, &mut plan, node);
        harms.extend(repetition.or_else(|| {
            let mut replacing = replacing_arguments(cx, node).into_iter();
            replacing.find_map(|(argument, site)| {
                Some(Harm {
                    unknown: plan.unknown(&site)?,
                    site,
                    argument,
                })
            })
        }));
    }
    harms.sort_by_cached_key(|harm| (!harm.fails_the_plan(), cx.address(harm.site.node)));
    harms
}

fn unknown_repetition<'a>(
    cx: &Context<'a>,
    plan: &mut LaterPlan<impl Fn(Node) -> Value>,
    node: Node,
) -> Option<Harm<'a>> {
    let (argument, expr) = match cx.config.item(node).repetition() {
        Repetition::Count(expr) => ("count", expr),
        Repetition::ForEach(expr) => ("for_each", expr),
        Repetition::Single => return None,
    };
    let is_unknown = |value| {
        if argument == "count" {
            cx.unknown(value)
        } else {
            cx.unknown_keys(value)
        }
    };
    let site = Site::new(node, expr);
    let unknown = plan.ask(&site, is_unknown)?;
    // What is unknown even without the `depends_on` belongs to `unknown-count`.
    let is_new = !cx.implies(unknown.when, is_unknown(cx.value(&site)));
    is_new.then(|| Harm {
        site,
        argument: argument.to_owned(),
        unknown,
    })
}

fn replacing_arguments<'a>(cx: &Context<'a>, node: Node) -> Vec<(String, Site<'a>)> {
    let item = cx.item(node);
    let ignored = item.lifecycle("ignore_changes");
    let ignores_all = ignored.is_some_and(|list| list.as_path().is_some());
    if !item.is_managed() || ignores_all || REWRITTEN.contains(&item.type_name()) {
        return Vec::new();
    }
    // An entry may name just a part of an argument. Silence is then the safe guess.
    let head = |path: &str| path.split(['.', '[']).next().map(str::to_owned);
    let spelled = |entry: &Expr| entry.as_str().map(str::to_owned).or_else(|| entry.dotted());
    let ignored: Vec<String> = ignored
        .into_iter()
        .flat_map(Expr::elements)
        .filter_map(|e| head(&spelled(e)?))
        .collect();
    let mut arguments = settings(cx, node);
    arguments.retain(|(path, _)| {
        // Terraform 0.11 let a map be written as a block.
        let attribute = cx
            .schema_of(node, path)
            .or_else(|| cx.schema_of(node, path.split_once('.')?.0));
        attribute.is_some_and(|attribute| attribute.forces_replacement)
            && !ignored
                .iter()
                .any(|entry| entry == "*" || head(path).as_ref() == Some(entry))
    });
    arguments
}

fn draft(cx: &Context, held: &Held, entries: &[Entry], harms: &[Harm]) -> Option<Draft> {
    let harm @ Harm {
        site,
        argument,
        unknown,
    } = harms.first()?;
    let holder = held.holder;
    let name = |node| cx.address_from(cx.mount(holder), node);
    let Entry {
        target, resources, ..
    } = &entries[0];
    let lists_a_module = cx.item(*target).kind == Kind::Call;
    let (change, cause) = if lists_a_module {
        ("A change in", *target)
    } else {
        ("Any change to", resources[0])
    };
    let (cause, lookup, victim) = (name(cause), name(unknown.lookup), name(site.node));
    let (severity, message, effect) = if harm.fails_the_plan() {
        let message = format!(
            "The first plan fails: this `depends_on` defers `{lookup}`, so the `{argument}` of `{victim}` is unknown."
        );
        (
            Severity::Error,
            message,
            "A plan cannot go on without knowing the instances.".to_owned(),
        )
    } else {
        let others = match harms.len() - 1 {
            0 => String::new(),
            1 => " and one more resource".to_owned(),
            more => format!(" and {more} more resources"),
        };
        let message = format!(
            "{change} `{cause}` replaces `{victim}`{others}, because this `depends_on` defers `{lookup}`."
        );
        (
            Severity::Warning,
            message,
            format!("`{argument}` is then unknown at plan, and that forces replacement."),
        )
    };
    let effect_mark = |harm: &Harm| {
        Mark::at(
            &harm.site,
            if harm.fails_the_plan() {
                "unknown at plan"
            } else {
                "unknown at plan, so it is replaced"
            },
        )
    };
    let last_step = if harm.fails_the_plan() {
        "leaves unknown"
    } else {
        "forces replacement through"
    };
    let through_call =
        (holder != unknown.lookup).then(|| ("is in the depends_on of", name(holder)));
    let steps = through_call.into_iter().chain([
        ("defers", lookup),
        (last_step, format!("{victim}.{argument}")),
    ]);
    let (advice, patch) = remedy(cx, held, entries);
    let place = Mark::new(
        holder,
        cx.item(holder).body().argument("depends_on")?.span,
        "defers the read",
    );
    Some(Draft {
        why: format!(
            "While something that it waits for has a pending change, a data source is read only at apply. {effect}"
        ),
        advice,
        related: [cx.header(unknown.lookup, "read only at apply")]
            .into_iter()
            .chain(harms.iter().take(3).map(effect_mark))
            .collect(),
        chain: chain(cause, steps),
        patches: patch.into_iter().collect(),
        ..Draft::new(severity, place, message)
    })
}

fn remedy(cx: &Context, held: &Held, entries: &[Entry]) -> (String, Option<Patch>) {
    let spare = narrowing::spare_entries(cx, held, entries);
    let quoted = |entry: &Entry| format!("`{}`", cx.item(entry.target).address);
    let unused: Vec<String> = spare
        .iter()
        .filter(|spare| spare.change.is_none())
        .map(|s| quoted(s.entry))
        .collect();
    let mut advice = Vec::new();
    if !unused.is_empty() {
        advice.push(format!(
            "{} can go: no read needs that order.",
            unused.join(" and ")
        ));
    }
    if unused.len() < entries.len() {
        advice.push(match is_lookup(cx, held.holder) {
            true => "Take the value from the resource that makes it, instead of looking it up.".into(),
            false => {
                "Instead of listing a resource, pass one of its attributes as an input: that orders what uses it and \
                      defers nothing. Or read the value here and pass it in."
                    .into()
            }
        });
    }
    let patch = (spare.len() == entries.len()).then(|| {
        let positions: Vec<usize> = entries.iter().map(|entry| entry.position).collect();
        let title = if unused.len() == entries.len() {
            "Drop what defers the read"
        } else {
            "Keep the order through an input"
        };
        let inputs = spare.into_iter().filter_map(|spare| spare.change).map(Some);
        Patch::of(
            title,
            remove_entries(cx, held.holder, &positions)
                .into_iter()
                .chain(inputs),
        )
    });
    (advice.join(" "), patch.flatten())
}

#[cfg(test)]
mod tests;
