use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::support::{Context, Draft, Mark, Usage};
use super::{Check, Rule};
use crate::finding::Severity;
use crate::terraform::config::{Mount, Node};
use crate::terraform::module::Kind;
use crate::terraform::syntax::{Body, Expr, ExprKind, For, FrameKind};
use crate::terraform::term::Value;

pub static RULE: Rule = Rule {
    id: "duplicate-key",
    summary: "A key twice in an object or in a `for` that builds a map, or an argument twice in a block",
    severity: Severity::Error,
    check: Check::Configuration(check),
    manual: r#"# duplicate-key

A key twice in an object or among the results of a `for` that builds a map, or an argument twice in a block.

## Why it hurts

In an object the last entry wins without a word, so a tag, a policy condition or a whole `for_each` instance is lost:
a warning, or a note if both entries have the same value. `a`, `"a"` and `("a")` are one key. In a `for`, in a block
and in `.tf.json` it is an error. Terraform 0.11 allowed an argument twice, so its code is not reported for that.

## Example

```hcl
Condition = {
  StringEquals = { "aws:SourceVpc" = var.vpc }
  StringEquals = { "aws:PrincipalOrgID" = var.organisation }
}
```

Both conditions, under one key:

```hcl
Condition = {
  StringEquals = {
    "aws:SourceVpc"      = var.vpc
    "aws:PrincipalOrgID" = var.organisation
  }
}
```

## Fix

None: only you know which entry was meant.
"#,
};

fn check(cx: &Context) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for node in cx.nodes_in(Mount::ROOT) {
        cx.walk(node, |usage| match &usage.visit.expr.kind {
            ExprKind::Object(entries) if entries.len() > 1 => {
                drafts.extend(in_object(cx, usage, entries))
            }
            ExprKind::For(each) => drafts.extend(in_loop(cx, usage, each)),
            _ => {}
        });
        if !cx.versions(node).is_legacy {
            in_body(cx, node, cx.item(node).body(), &mut drafts);
            let first = cx
                .find(Mount::ROOT, &cx.item(node).address)
                .filter(|first| *first != node && cx.item(node).kind == Kind::Local);
            drafts.extend(first.map(|first| {
                twice(
                    cx,
                    cx.header(first, ""),
                    cx.header(node, ""),
                    cx.item(node).name(),
                )
            }));
        }
    }
    drafts
}

/// Each item whose key came before, with the last item that had it.
fn repeats<K: Hash + Eq, T: Copy>(items: impl Iterator<Item = (K, T)>) -> Vec<(T, T)> {
    let mut seen = FxHashMap::default();
    items
        .filter_map(|(key, item)| Some((seen.insert(key, item)?, item)))
        .collect()
}

fn twice(cx: &Context, first: Mark, second: Mark, name: &str) -> Draft {
    let within = if first.node != second.node {
        "the locals".into()
    } else {
        format!("`{}`", cx.address(second.node))
    };
    let message = format!("Nothing can be planned: `{name}` is set twice in {within}.");
    Draft {
        why: "Terraform allows each name only once here.".into(),
        advice: "Remove or rename one of the two.".into(),
        detail: name.to_owned(),
        related: vec![Mark {
            label: "first set here".into(),
            ..first
        }],
        ..Draft::new(
            Severity::Error,
            Mark {
                label: "set again".into(),
                ..second
            },
            message,
        )
    }
}

fn in_body(cx: &Context, node: Node, body: &Body, drafts: &mut Vec<Draft>) {
    for (first, second) in repeats(
        body.arguments
            .iter()
            .map(|argument| (&argument.name, argument)),
    ) {
        drafts.push(twice(
            cx,
            Mark::new(node, first.span, ""),
            Mark::new(node, second.span, ""),
            &second.name,
        ));
    }
    body.blocks
        .iter()
        .for_each(|nested| in_body(cx, node, &nested.body, drafts));
}

fn in_object(cx: &Context, usage: &Usage, entries: &[(Expr, Expr)]) -> Vec<Draft> {
    let site = usage.site();
    let value = |expr| cx.value(&site.with(expr));
    let key = |expr| cx.literal_key(value(expr)).unwrap_or(value(expr));
    let pairs = if entries.iter().all(|(name, _)| name.as_str().is_some()) {
        repeats(entries.iter().map(|entry| (entry.0.as_str(), entry)))
    } else {
        repeats(
            entries
                .iter()
                .map(|entry| (key(&entry.0), entry))
                .filter(|(key, _)| *key != Value::ERROR),
        )
    };
    let draft = |((first, lost), (second, kept)): (&(Expr, Expr), &(Expr, Expr))| {
        let value = |expr| cx.evaluate(site.node, expr, &site.scope);
        let name = cx
            .as_text(value(second))
            .unwrap_or_else(|| cx.show(value(second)));
        let block = cx.address(site.node);
        let mut draft = twice(
            cx,
            Mark::new(site.node, first.span, ""),
            Mark::new(site.node, second.span, ""),
            &name,
        );
        if !cx.module(Mount::ROOT).file(first.span).is_json() {
            draft.why =
                "Of two equal keys in an object, Terraform keeps the last without a word.".into();
            (draft.severity, draft.message) = if value(lost) == value(kept) {
                (
                    Severity::Note,
                    format!("`{block}` has the key `{name}` twice, with the same value."),
                )
            } else {
                (
                    Severity::Warning,
                    format!(
                        "The first `{name}` in `{block}` is silently lost: the key comes twice."
                    ),
                )
            };
        }
        draft
    };
    pairs.into_iter().map(draft).collect()
}

fn in_loop(cx: &Context, usage: &Usage, each: &For) -> Option<Draft> {
    let key = each
        .key
        .as_ref()
        .filter(|_| !each.groups && !usage.visit.scope.is_caught())?;
    let site = usage.site();
    let collection = cx.value(&site.with(&each.collection));
    let entries = cx.literal_entries(collection)?;
    let scope = site.scope.with(FrameKind::Loop {
        key: each.key_name.as_deref(),
        value: &each.value_name,
        collection: &each.collection,
    });
    let [name, filter] = [Some(key), each.filter.as_ref()]
        .map(|expr| expr.map_or(Value::TRUE, |expr| cx.evaluate(site.node, expr, &scope)));
    let variable = cx.key_of(collection, 0);
    let names = entries.into_iter().filter_map(|(position, element)| {
        let at = |value| cx.at_element(value, variable, Some(position), element);
        let name = cx
            .literal_key(at(name))
            .filter(|_| at(filter) == Value::TRUE)?;
        Some((name, name))
    });
    let (name, _) = *repeats(names)
        .first()
        .filter(|_| cx.can_hold(cx.when(&site)))?;
    let name = cx.as_text(name)?;
    let message = format!(
        "The plan fails with \"Duplicate object key\": two elements give `{name}` in `{}`.",
        cx.address(site.node)
    );
    let source = each
        .collection
        .as_path()
        .and_then(|(root, steps)| cx.module(Mount::ROOT).resolve(root, steps));
    Some(Draft {
        why: "A `for` that builds a map needs a different key for each element.".into(),
        advice: "Make the key unique, or group the values with `...`.".into(),
        detail: name,
        related: source
            .map(|(item, _)| cx.header(cx.node(Mount::ROOT, item), "the elements come from here"))
            .into_iter()
            .collect(),
        ..Draft::new(
            Severity::Error,
            Mark::new(site.node, key.span, "not unique"),
            message,
        )
    })
}

#[cfg(test)]
mod tests {
    use crate::analysis::testing::findings_in;
    use crate::finding::Severity::{self, Error, Note, Warning};

    fn severities(locals: &str) -> Vec<Severity> {
        findings_in(&format!("locals {{\n{locals}\n}}\n"))
            .iter()
            .map(|finding| finding.severity)
            .collect()
    }

    #[test]
    fn severity_follows_the_harm() {
        assert_eq!(severities("a = { 1 = \"x\", \"1\" = \"y\" }"), [Warning]);
        assert_eq!(severities("a = { k = 1, (\"k\") = 1 }"), [Note]);
        assert_eq!(severities("a = 1\na = 2"), [Error]);
        assert_eq!(
            severities("a = [{ n = \"x\" }, { n = \"x\" }]\nb = { for e in local.a : e.n => e }"),
            [Error]
        );
        assert_eq!(
            severities(
                "a = [{ n = \"x\" }, { n = \"x\" }]\nb = { for e in local.a : e.n => e... }"
            ),
            []
        );
    }
}
