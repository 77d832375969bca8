mod carriers;
mod pass_through;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

use super::support::module_order::{
    add_entries, awaited_by_entry, inside, listed, obstacle, users,
};
use super::support::{Change, Context, Draft, Mark, Patch};
use super::{Check, Rule};
use crate::finding::{Link, Severity};
use crate::terraform::config::Node;
use crate::terraform::module::{Kind, Reference, Role};
use crate::terraform::syntax::Argument;

pub static RULE: Rule = Rule {
    id: "emulated-depends-on",
    summary: "A home-made `depends_on` leaves resources unordered, or a real one could replace it",
    severity: Severity::Warning,
    check: Check::Configuration(check),
    manual: r#"# emulated-depends-on

A home-made `depends_on` leaves resources unordered, or (a note) a real one could replace it.

## Why it hurts

Before Terraform 0.13 a module call could not take `depends_on`, so people passed what to wait for through a variable,
a `null_resource` or a `null_data_source`. That holds back only the resources that use the value. One that is added
later, or forgotten, starts at once, while the call still reads as if the whole module waited.

## Example

```hcl
module "app" {
  source            = "./app"
  module_depends_on = [aws_db_instance.main]
}
```

In the module, the migration waits and the deployment does not:

```hcl
resource "terraform_data" "migrate" {
  depends_on = [var.module_depends_on]
}

resource "terraform_data" "deploy" {}
```

The real thing holds back both:

```hcl
module "app" {
  source = "./app"

  depends_on = [aws_db_instance.main]
}
```

## When it is silent

- The value is real data too, or its resource runs a provisioner or forces a replacement.
- The variable's name picks out what is to wait, as `addons_depends_on` does, and that waits.
- Everything waits, and a real `depends_on` would do harm: an output of the module feeds what it waits for, which would
  be a cycle, or the module holds a data source, whose read would be put off until apply. A variable is then the right
  tool.

## Fix

`depends_on` on the call. Where that would do harm, the resources that were left out get the variable in their own
`depends_on`. The variable stays declared, since other callers may pass it.
"#,
};

fn check(cx: &Context) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for node in cx.nodes().filter(|node| cx.is_local(cx.mount(*node))) {
        let item = cx.config.item(node);
        if item.kind == Kind::Call {
            drafts.extend(
                item.body()
                    .arguments
                    .iter()
                    .filter_map(|argument| by_variable(cx, node, argument)),
            );
        } else if item.mode().is_some() && item.type_name() == "null_data_source" {
            drafts.extend(by_data_source(cx, node));
        }
    }
    drafts
}

/// An order that enters a module through a variable.
struct Emulation {
    call: Node,
    variable: Node,
    /// What the module is meant to wait for.
    awaited: Vec<Node>,
    gates: Vec<Node>,
}

struct Coverage {
    waiting: Vec<Node>,
    /// Those that do not wait, and that the waiting ones do not need first.
    free: Vec<Node>,
}

fn coverage(
    cx: &Context,
    Emulation {
        call,
        variable,
        awaited,
        gates,
    }: &Emulation,
) -> Coverage {
    let mut resources = inside(cx, *call);
    resources.retain(|node| {
        cx.item(*node).mode().is_some() && !gates.contains(node) && cx.can_hold(cx.exists(*node))
    });
    let (waiting, mut free): (Vec<Node>, Vec<Node>) = resources
        .into_iter()
        .partition(|node| cx.waits_for(*node, *variable));
    free.retain(|node| {
        let is_ordered_anyway = awaited.iter().all(|awaited| cx.waits_for(*node, *awaited));
        let comes_first = awaited
            .iter()
            .chain(&waiting)
            .any(|later| cx.waits_for(*later, *node));
        cx.item(*node).is_managed()
            && !carriers::is_inert(cx, *node)
            && !is_ordered_anyway
            && !comes_first
    });
    Coverage { waiting, free }
}

/// The free resources that were plainly meant to wait.
fn left_out(
    cx: &Context,
    emulation: &Emulation,
    Coverage { waiting, free }: &Coverage,
    is_carrier: bool,
) -> Vec<Node> {
    let subject = carriers::subject(cx, emulation.variable);
    let is_picked =
        |node: Node| !subject.is_empty() && carriers::is_named_in(&subject, cx.item(node).name());
    let folder = &cx.module(cx.mount(emulation.variable)).folder;
    let module_names = [
        cx.item(emulation.call).name(),
        folder.rsplit('/').next().unwrap_or_default(),
    ];
    let is_for_all = is_carrier
        && module_names
            .iter()
            .any(|name| carriers::is_named_in(&subject, name));
    // What hangs off something that the waiting resources need, such as a role's policy, is part of their groundwork.
    let module: FxHashSet<Node> = inside(cx, emulation.call).into_iter().collect();
    let is_groundwork = |node: Node| {
        let bases = cx.nearest(node, |base| {
            cx.item(base).is_managed() && !carriers::is_inert(cx, base)
        });
        bases.iter().any(|base| {
            module.contains(base) && waiting.iter().any(|waiter| cx.waits_for(*waiter, *base))
        })
    };
    let has_a_twin = |node: Node| {
        let twins = || {
            waiting
                .iter()
                .filter(|waiter| cx.item(**waiter).type_name() == cx.item(node).type_name())
        };
        twins().next().is_some() && (is_for_all || !twins().any(|twin| is_picked(*twin)))
    };
    let was_meant = |node: &Node| {
        waiting.is_empty() && is_carrier || has_a_twin(*node) || is_for_all && !is_groundwork(*node)
    };
    free.iter().copied().filter(was_meant).collect()
}

fn by_variable(cx: &Context, call: Node, argument: &Argument) -> Option<Draft> {
    let item = cx.item(call);
    let references: Vec<&Reference> = item
        .references
        .iter()
        .filter(|reference| argument.span.contains(reference.span))
        .collect();
    let is_own = |reference: &&Reference| {
        matches!(reference.role, Role::Argument(_))
            && cx.item(cx.awaited(call, reference)).kind != Kind::Variable
    };
    // An order that is only handed on is reported where it starts.
    references.iter().copied().find(is_own)?;
    let variable = cx.find(cx.child(call)?, &format!("var.{}", argument.name))?;
    let gates = carriers::gates_of_carrier(cx, variable)?;
    let awaited = cx.nearest(variable, |node| {
        node == call || cx.is_opaque(node) || cx.item(node).is_managed()
    });
    let awaited: Vec<Node> = awaited.into_iter().filter(|node| *node != call).collect();
    if awaited.is_empty() {
        return None;
    }

    let emulation = Emulation {
        call,
        variable,
        awaited,
        gates,
    };
    let coverage = coverage(cx, &emulation);
    let left_out = left_out(cx, &emulation, &coverage, true);
    let mut entries: Vec<String> = references
        .iter()
        .map(|reference| entry(cx, call, reference))
        .collect();
    entries.dedup();
    let direct: Vec<Node> = references
        .iter()
        .map(|reference| cx.awaited(call, reference))
        .collect();
    let hindrance = obstacle(cx, call, &direct);
    let place = Mark::new(call, argument.span, "stands in for `depends_on`");
    let mut draft = if !left_out.is_empty() {
        unordered(
            cx,
            &emulation,
            &coverage,
            &left_out,
            place,
            &listed(entries.clone()),
        )
    } else if hindrance.is_none() && coverage.free.is_empty() && !coverage.waiting.is_empty() {
        obsolete(place, &format!("`{}`", argument.name), &item.address)
    } else {
        return None;
    };
    draft.detail = argument.name.to_string();
    draft
        .related
        .insert(0, cx.header(variable, "carries the order"));
    draft.related.extend(
        emulation
            .gates
            .iter()
            .map(|gate| cx.header(*gate, "waits for it")),
    );
    match hindrance {
        None => draft
            .patches
            .extend(real_depends_on(cx, call, argument, variable, &entries)),
        Some(hindrance) => {
            let (sentence, chain) = hindrance.explain(cx, call);
            draft.why = format!("{} {sentence}", draft.why).trim_end().to_owned();
            draft.chain.extend(chain);
        }
    }
    if !left_out.is_empty() {
        let carrier = emulation
            .gates
            .iter()
            .copied()
            .find(|gate| cx.mount(*gate) == cx.mount(variable))
            .unwrap_or(variable);
        let title = format!(
            "Make {} wait too",
            listed(
                left_out
                    .iter()
                    .map(|node| cx.item(*node).address.to_string())
            )
        );
        let wait = |node: &Node| {
            (cx.mount(*node) == cx.mount(carrier)).then(|| cx.add_depends_on(*node, &[carrier]))?
        };
        let is_first = |node: &&Node| !left_out.iter().any(|other| cx.waits_for(**node, *other));
        draft
            .patches
            .extend(Patch::of(title, left_out.iter().filter(is_first).map(wait)));
    }
    Some(draft)
}

/// A reference as an entry of `depends_on`, which takes no attributes but a module's outputs.
fn entry(cx: &Context, node: Node, reference: &Reference) -> String {
    let target = &cx.item(cx.node(cx.mount(node), reference.target)).address;
    match &reference.output {
        Some(output) if !reference.has_literal_key => format!("{target}.{output}"),
        _ => target.to_string(),
    }
}

fn real_depends_on(
    cx: &Context,
    call: Node,
    argument: &Argument,
    variable: Node,
    entries: &[String],
) -> Option<Patch> {
    if !cx.takes_meta_arguments(call) {
        return None;
    }
    // It takes the argument's place, unless the variable is required or the call has a `depends_on` already.
    let changes = match (
        cx.default_of(variable),
        cx.item(call).body().value("depends_on"),
    ) {
        (None, _) => vec![add_entries(cx, call, "depends_on", entries)],
        (Some(_), None) if is_last_and_apart(cx, call, argument) => {
            vec![Some(Change {
                node: call,
                span: argument.span,
                text: format!("depends_on = [{}]", entries.join(", ")),
            })]
        }
        (Some(_), _) => vec![
            cx.remove_lines(call, argument.span),
            add_entries(cx, call, "depends_on", entries),
        ],
    };
    Patch::of("Use `depends_on`", changes)
}

/// Whether a blank line sets the argument off, so that renaming it upsets no alignment.
fn is_last_and_apart(cx: &Context, call: Node, argument: &Argument) -> bool {
    let file = cx.module(cx.mount(call)).file(argument.span);
    let is_last = cx
        .item(call)
        .body()
        .arguments
        .last()
        .is_some_and(|last| last.span == argument.span);
    is_last
        && file
            .line(file.line_of(argument.span.start).max(2) - 1)
            .trim()
            .is_empty()
}

fn by_data_source(cx: &Context, gate: Node) -> Option<Draft> {
    let found = pass_through::find(cx, gate)?;
    let awaited: Vec<Node> = found
        .entries
        .iter()
        .map(|entry| awaited_by_entry(cx, *entry))
        .collect();
    let place = cx.header(gate, "stands in for `depends_on`");
    let readers = found.readers();
    let is_replaceable = readers.iter().all(|reader| match cx.item(*reader).kind {
        Kind::Call => cx.child(*reader).is_some() && obstacle(cx, *reader, &awaited).is_none(),
        _ => cx.item(*reader).is_managed(),
    });
    let variables = users(cx, gate)
        .into_iter()
        .filter(|user| cx.item(*user).kind == Kind::Variable);
    let mut faults = variables.filter_map(|variable| {
        let emulation = Emulation {
            call: cx.call_of(cx.mount(variable))?,
            variable,
            awaited: awaited.clone(),
            gates: Vec::new(),
        };
        let coverage = coverage(cx, &emulation);
        let left_out = left_out(cx, &emulation, &coverage, false);
        let entries = listed(
            found
                .entries
                .iter()
                .map(|entry| cx.item(*entry).address.to_string()),
        );
        (!left_out.is_empty()).then(|| {
            unordered(
                cx,
                &emulation,
                &coverage,
                &left_out,
                place.clone(),
                &entries,
            )
        })
    });
    let name = format!("`{}`", cx.item(gate).address);
    let mut draft = faults.next().or_else(|| {
        is_replaceable.then(|| obsolete(place.clone(), &name, &cx.item(readers[0]).address))
    })?;
    draft.related.extend(
        found
            .reads
            .iter()
            .map(|(site, _)| Mark::at(site, "waits by taking this value")),
    );
    draft
        .patches
        .extend(is_replaceable.then(|| found.replace(cx)).flatten());
    Some(draft)
}

fn unordered(
    cx: &Context,
    emulation: &Emulation,
    coverage: &Coverage,
    left_out: &[Node],
    place: Mark,
    awaited: &str,
) -> Draft {
    let owner = cx.mount(emulation.call);
    let names = |nodes: &[Node]| listed(nodes.iter().map(|node| cx.address_from(owner, *node)));
    let variable = &cx.item(emulation.variable).address;
    let why = match (coverage.waiting.as_slice(), emulation.gates.as_slice()) {
        ([], []) => {
            format!(
                "No resource of the module uses `{variable}`, and a variable holds back only what uses it."
            )
        }
        ([], gates) => format!(
            "Only {} uses `{variable}`, and nothing waits for that.",
            names(gates)
        ),
        (waiting, _) => {
            format!(
                "A variable holds back only what uses it, and `{variable}` reaches just {}.",
                names(waiting)
            )
        }
    };
    let edges = || {
        left_out.iter().flat_map(|node| {
            emulation
                .awaited
                .iter()
                .map(|awaited| (*node, cx.declaration(*awaited)))
        })
    };
    let link = |(from, to)| Link {
        from: cx.address_from(owner, from),
        to: cx.address_from(owner, to),
        label: "must wait for".into(),
        missing: true,
    };
    Draft {
        why,
        advice: format!(
            "Put `depends_on` on the call, or name `{variable}` in the `depends_on` of each resource that must wait."
        ),
        related: left_out
            .iter()
            .take(MAX_SHOWN)
            .map(|node| cx.header(*node, "does not wait"))
            .collect(),
        chain: edges().take(MAX_SHOWN).map(link).collect(),
        missing_edges: edges().collect(),
        ..Draft::new(
            Severity::Warning,
            place,
            format!(
                "The first apply can fail: {} can be created before {awaited}.",
                names(left_out)
            ),
        )
    }
}

const MAX_SHOWN: usize = 4;

fn obsolete(place: Mark, emulation: &str, waiter: &str) -> Draft {
    Draft {
        why: "It would close no cycle and put off no read, and it also covers resources that are added later.".into(),
        advice: format!("Put `depends_on` on `{waiter}`. On a module call that needs Terraform 0.13."),
        ..Draft::new(Severity::Note, place, format!("{emulation} imitates `depends_on`, and the real one would do."))
    }
}
