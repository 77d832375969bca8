mod fixes;
mod gaps;
#[cfg(test)]
mod generated_tests;
mod readings;
#[cfg(test)]
mod tests;
mod ties;

use std::collections::BTreeMap;

use gaps::{Gap, gaps};
use rustc_hash::{FxHashMap, FxHashSet};

use super::support::module_order::listed;
use super::support::{Context, Draft, Mark};
use super::{Check, Rule};
use crate::catalog::orders::{Level, Reversed};
use crate::finding::{Link, Severity};
use crate::terraform::config::{Mount, Node};
use crate::terraform::term::Value;

pub static RULE: Rule = Rule {
    id: "hidden-dependency",
    summary: "The cloud needs an order that no argument shows",
    severity: Severity::Warning,
    check: Check::Configuration(check),
    manual: r#"# hidden-dependency

The cloud needs one resource before another, no argument links the two, and nothing else orders them.

## Why it hurts

Terraform creates both at once. Whether the apply fails is then a race: it passes in review, fails in the next new
environment, and passes again on a second try. The orders come in four families:

- A permission is checked on creation: a bucket notification needs the function's permission.
- Something must be turned on first: a Google API, an internet gateway, a certificate's validation.
- The service makes the thing itself when it finds none: a log group, or the `aws-auth` config map.
- Two calls must not overlap. Either order will do.

An order that is only good manners, or whose race the provider's retries hide, is a note.

## Example

```hcl
resource "aws_s3_bucket_ownership_controls" "logs" {
  bucket = aws_s3_bucket.logs.id
  rule {
    object_ownership = "BucketOwnerPreferred"
  }
}

resource "aws_s3_bucket_acl" "logs" {
  bucket = aws_s3_bucket.logs.id
  acl    = "log-delivery-write"
}
```

Both wait for the bucket, and neither for the other. The ACL needs:

```hcl
  depends_on = [aws_s3_bucket_ownership_controls.logs]
```

## When it is silent

- Any chain of references or `depends_on` orders the two.
- They point at different things, or never exist together.
- The prerequisite waits for the dependent, unless that is known to fail.
- One prerequisite is enough, and a module that cannot be read may hold it.
- Mending another finding would order this pair too.

## Fix

`depends_on`, in the module where both ends are visible. A module call cannot take it if one of its outputs feeds the
prerequisite, which would be a cycle, or if it holds a data source, whose read would be put off until apply. The
prerequisite is then passed in through a variable, and only the resource that needs it waits:

```hcl
module "nodes" {
  source                = "./nodes"
  node_group_depends_on = [kubernetes_config_map.aws_auth]
}
```

```hcl
resource "aws_eks_node_group" "this" {
  depends_on = [var.node_group_depends_on]
}
```

## Your own orders

Add them to `.firstapply.toml` as `[[order]]` tables. `docs/orders.md` describes the format.
"#,
};

fn check(cx: &Context) -> Vec<Draft> {
    let mut gaps = gaps(cx.config, cx.orders);
    gaps.retain(|gap| cx.is_local(cx.common_mount(gap.dependent, gap.prerequisite)));
    // The gravest order speaks for a pair, and then the first.
    gaps.sort_by_key(|gap| std::cmp::Reverse(severity(gap)));
    let mut pairs = FxHashSet::default();
    gaps.retain(|gap| pairs.insert((gap.dependent, gap.prerequisite)));

    let mendable: FxHashMap<(Node, Node), Severity> = gaps
        .iter()
        .filter(|gap| !gap.is_reversed)
        .map(|gap| ((gap.dependent, gap.prerequisite), severity(gap)))
        .collect();
    let mut followers = FxHashMap::<Node, Vec<Node>>::default();
    let mut groups = BTreeMap::<(Node, Severity, Mount), Vec<&Gap>>::new();
    for gap in &gaps {
        let leads = |node| {
            node != gap.dependent
                && mendable
                    .get(&(node, gap.prerequisite))
                    .is_some_and(|theirs| *theirs >= severity(gap))
        };
        match cx
            .nearest(gap.dependent, leads)
            .into_iter()
            .find(|leader| !cx.waits_for(*leader, gap.dependent))
        {
            Some(leader) => followers.entry(leader).or_default().push(gap.dependent),
            None => groups
                .entry((
                    gap.dependent,
                    severity(gap),
                    cx.common_mount(gap.dependent, gap.prerequisite),
                ))
                .or_default()
                .push(gap),
        }
    }
    let draft = |((dependent, _, owner), gaps): ((Node, Severity, Mount), Vec<&Gap>)| {
        let mut draft = draft(cx, owner, &gaps);
        let followers = followers
            .get(&dependent)
            .into_iter()
            .flatten()
            .take(MAX_FOLLOWERS);
        draft.related.extend(
            followers
                .map(|node| cx.header(*node, "needs it too, and is mended by the same change")),
        );
        draft
    };
    groups.into_iter().map(draft).collect()
}

const MAX_FOLLOWERS: usize = 2;

fn severity(gap: &Gap) -> Severity {
    match gap.order.severity {
        Level::Note => Severity::Note,
        Level::Warning => Severity::Warning,
        Level::Error => Severity::Error,
    }
}

/// "When `var.x = true`, ", if the order matters only once an input or two leave their defaults.
fn given(cx: &Context, when: Value) -> String {
    const MAX_LENGTH: usize = 90;
    let Some(mut witness) = cx.witness(when, &[]) else {
        return String::new();
    };
    witness
        .outcomes
        .retain(|outcome| outcome.is_default == Some(false));
    let text = cx.describe(&witness);
    let is_plain = (1..=MAX_LENGTH).contains(&text.len()) && !text.contains(['(', '…']);
    if is_plain {
        format!("When {text}, ")
    } else {
        String::new()
    }
}

/// One finding for all that a resource must wait for, since one `depends_on` mends it all.
fn draft(cx: &Context, owner: Mount, gaps: &[&Gap]) -> Draft {
    let (first, dependent) = (gaps[0], gaps[0].dependent);
    let name = |node| cx.address_from(owner, node);
    let orders: Vec<&[&Gap]> = gaps
        .chunk_by(|a, b| std::ptr::eq(a.order, b.order))
        .collect();
    let needed = |gaps: &[&Gap]| listed(gaps.iter().map(|gap| name(gap.prerequisite)));

    let relation = match (first.is_reversed, first.order.reversed) {
        (true, _) => "is created before",
        (_, Reversed::Fine) => "can be created at the same time as",
        _ => "can be created before",
    };
    // A witness speaks of the root's inputs, which mean nothing to the reader of a module under it.
    let given = if owner == Mount::ROOT {
        given(cx, cx.any(orders[0].iter().map(|gap| gap.when)))
    } else {
        String::new()
    };
    let message = format!(
        "{given}`{}` {relation} {}, and then {}.",
        name(dependent),
        needed(orders[0]),
        first.order.fails
    );

    let remedy = fixes::remedy(cx, owner, gaps);
    let others = orders[1..].iter().map(|gaps| {
        format!(
            "It must also wait for {}, or {}.",
            needed(gaps),
            gaps[0].order.fails
        )
    });
    let source = first
        .order
        .source
        .iter()
        .map(|source| format!("See {source}"));
    let mut why: Vec<String> = [first.order.why.clone()]
        .into_iter()
        .chain(others)
        .chain([remedy.obstacle])
        .chain(source)
        .collect();
    why.retain(|sentence| !sentence.is_empty());

    let outer = cx.seen_from(owner, dependent);
    let mut related: Vec<Mark> = gaps
        .iter()
        .map(|gap| cx.header(gap.prerequisite, "must come first"))
        .collect();
    related.extend((outer != dependent).then(|| cx.header(dependent, "must wait")));
    if let Some((noun, ours, theirs)) = first.tie {
        let noun = noun.replace('_', " ");
        related.push(Mark::new(dependent, ours, format!("this {noun}")));
        related.push(Mark::new(
            first.prerequisite,
            theirs,
            format!("the same {noun}"),
        ));
    }
    let missing = gaps.iter().map(|gap| Link {
        from: name(dependent),
        to: name(gap.prerequisite),
        label: "must wait for".into(),
        missing: true,
    });
    Draft {
        why: why.join(" "),
        advice: remedy.advice,
        // The prerequisites are left out, as a caller's inputs can add to them and the fault is still the same.
        nodes: vec![dependent],
        detail: severity(first).as_str().into(),
        related,
        chain: missing.chain(remedy.chain).collect(),
        missing_edges: gaps
            .iter()
            .map(|gap| (dependent, gap.prerequisite))
            .collect(),
        patches: remedy.patches,
        ..Draft::new(severity(first), cx.header(outer, "does not wait"), message)
    }
}
