//! A name twice: in an object, among the results of a `for`, in a block, or among the locals.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Check, Context, Draft, Mark, Rule};
use crate::finding::Severity;
use crate::terraform::evaluation::show::Show;
use crate::terraform::module::Kind;
use crate::terraform::program::site::Site;
use crate::terraform::program::{ModuleInstance, Node, usage};
use crate::terraform::syntax::{Body, Expr, ExprKind, For, FrameKind};
use crate::terraform::terms::Value;

pub static RULE: Rule = Rule {
    id: "duplicate-key",
    summary: "A key twice in an object or in a `for` that builds a map, or an argument twice in a block",
    severity: Severity::Error,
    manual: include_str!("../../docs/rules/duplicate-key.md"),
    check: Check::Program(check),
};

/// A key and its value.
type Entry = (Expr, Expr);

const FIRST: &str = "first set here";
const AGAIN: &str = "set again";

fn check(cx: &Context) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for node in cx.program.nodes_in(ModuleInstance::ROOT) {
        // These are shared by all findings in the block, since each first looks at all that it
        // uses.
        let about = [node];
        let show = Show::new(cx.eval, &about);
        let for_identity = Show::with_secrets(cx.eval, &about);
        usage::walk(cx.program, node, |usage| match &usage.visit.expr.kind {
            ExprKind::Object(entries) if entries.len() > 1 => {
                let site = usage.site();
                for (first, second) in repeated_entries(cx, &site, entries) {
                    let key = cx.eval.value(&site.with(&second.0));
                    let draft =
                        draft_for_object(cx, &site, &spelled(cx, &show, key), first, second);
                    drafts.push(draft.detail(spelled(cx, &for_identity, key)));
                }
            }
            ExprKind::For(each) if !usage.is_caught() => {
                drafts.extend(in_loop(cx, &show, &usage.site(), each))
            }
            _ => {}
        });
        // Terraform 0.11 allowed an argument twice.
        if !cx.program.versions(node).is_legacy {
            in_body(cx, node, cx.declaration(node).body(), &mut drafts);
            drafts.extend(in_locals(cx, node));
        }
    }
    drafts
}

/// Pairs each item whose key came before with the last item that had that key.
fn repeats<K: Hash + Eq, T: Copy>(items: impl Iterator<Item = (K, T)>) -> Vec<(T, T)> {
    let mut last_with_key = FxHashMap::default();
    items
        .filter_map(|(key, item)| Some((last_with_key.insert(key, item)?, item)))
        .collect()
}

fn in_body(cx: &Context, node: Node, body: &Body, drafts: &mut Vec<Draft>) {
    for (first, second) in repeats(
        body.arguments
            .iter()
            .map(|argument| (&argument.name, argument)),
    ) {
        drafts.push(set_twice(
            cx,
            Mark::new(node, first.span, FIRST),
            Mark::new(node, second.span, AGAIN),
            &second.name,
        ));
    }
    for nested in &body.blocks {
        in_body(cx, node, &nested.body, drafts);
    }
}

fn in_locals(cx: &Context, node: Node) -> Option<Draft> {
    let local = cx.declaration(node);
    let first = cx.program.find(ModuleInstance::ROOT, &local.address)?;
    if local.kind != Kind::Local || first == node {
        return None;
    }
    Some(set_twice(
        cx,
        cx.header(first, FIRST),
        cx.header(node, AGAIN),
        local.name(),
    ))
}

fn set_twice(cx: &Context, first: Mark, second: Mark, name: &str) -> Draft {
    let within = if first.node == second.node {
        format!("`{}`", cx.program.address(second.node))
    } else {
        "the locals".into()
    };
    Draft::new(
        Severity::Error,
        second,
        format!("Nothing can be planned: `{name}` is set twice in {within}."),
    )
    .why("Terraform allows each name only once here.")
    .advice("Remove or rename one of the two.")
    .detail(name)
    .related([first])
}

fn repeated_entries<'a>(
    cx: &Context,
    site: &Site<'a>,
    entries: &'a [Entry],
) -> Vec<(&'a Entry, &'a Entry)> {
    // Nearly all keys are plain, and need not be evaluated.
    if entries.iter().all(|(key, _)| key.as_str().is_some()) {
        return repeats(entries.iter().map(|entry| (entry.0.as_str(), entry)));
    }
    let key_of = |entry: &'a Entry| {
        let key = cx.eval.value(&site.with(&entry.0));
        cx.terms.literal_key(key).unwrap_or(key)
    };
    repeats(
        entries
            .iter()
            .map(|entry| (key_of(entry), entry))
            .filter(|(key, _)| !key.fails()),
    )
}

/// A literal key goes without its quotes.
fn spelled(cx: &Context, show: &Show, key: Value) -> String {
    match cx.terms.as_text(key) {
        Some(text) => show.literal(&text).to_owned(),
        None => show.value(key),
    }
}

fn draft_for_object<'a>(
    cx: &Context,
    site: &Site<'a>,
    name: &str,
    first: &'a Entry,
    second: &'a Entry,
) -> Draft {
    let value = |expr| cx.eval.value(&site.with(expr));
    let ((first_key, lost), (second_key, kept)) = (first, second);
    let first = Mark::new(site.node, first_key.span, FIRST);
    let second = Mark::new(site.node, second_key.span, AGAIN);
    if cx.program.file(site.node, first_key.span).is_json() {
        return set_twice(cx, first, second, name);
    }

    let block = cx.program.address(site.node);
    let (lost, kept) = (value(lost), value(kept));
    let (severity, message) = if lost == kept || (lost.fails() && kept.fails()) {
        (
            Severity::Note,
            format!("`{block}` has the key `{name}` twice, with the same value."),
        )
    } else if lost == Value::NULL {
        (
            Severity::Note,
            format!("`{block}` has the key `{name}` twice, and the first is null."),
        )
    } else {
        (
            Severity::Warning,
            format!("The first `{name}` in `{block}` is silently lost: the key comes twice."),
        )
    };
    Draft::new(severity, second, message)
        .why("Of two equal keys in an object, Terraform keeps the last without a word.")
        .advice("Remove or rename one of the two.")
        .related([first])
}

fn in_loop<'a>(cx: &Context, show: &Show, site: &Site<'a>, each: &'a For) -> Option<Draft> {
    let key = each.key.as_ref()?;
    if each.groups {
        return None;
    }
    let identity = repeated_result(cx, site, each, key)?;
    if !cx.terms.can_hold(cx.eval.when_evaluated(site)) {
        return None;
    }

    let block = cx.program.address(site.node);
    let name = show.literal(&identity);
    let message = format!(
        "The plan fails with \"Duplicate object key\": two elements give `{name}` in `{block}`."
    );
    let source = each.collection.as_path().and_then(|(root, steps)| {
        let (index, _) = cx
            .program
            .module(ModuleInstance::ROOT)
            .resolve(root, steps)?;
        Some(cx.header(
            cx.program.node(ModuleInstance::ROOT, index),
            "the elements come from here",
        ))
    });
    Some(
        Draft::new(
            Severity::Error,
            Mark::new(site.node, key.span, "not unique"),
            message,
        )
        .why("A `for` that builds a map needs a different key for each element.")
        .advice("Make the key unique, or group the values with `...`.")
        .detail(identity)
        .related(source),
    )
}

/// The first key that two elements of a collection that is written out give.
fn repeated_result<'a>(
    cx: &Context,
    site: &Site<'a>,
    each: &'a For,
    key: &'a Expr,
) -> Option<String> {
    let collection = cx.eval.value(&site.with(&each.collection));
    let entries = cx.terms.literal_entries(collection)?;

    let scope = site.scope.with(FrameKind::Loop(each.head()));
    let in_body = |expr| {
        cx.eval.value(&Site {
            node: site.node,
            expr,
            scope: scope.clone(),
        })
    };
    let (key, filter) = (
        in_body(key),
        each.filter.as_ref().map_or(Value::TRUE, in_body),
    );

    let variable = cx.terms.key_of(collection);
    let mut seen = FxHashSet::default();
    for (position, element) in entries {
        let here = |value| cx.eval.at_element(value, variable, Some(position), element);
        if let Some(key) = cx.terms.literal_key(here(key))
            && here(filter) == Value::TRUE
            && !seen.insert(key)
        {
            return cx.terms.as_text(key);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use crate::analysis::testing::findings_in;
    use crate::finding::Severity::{self, Error, Note, Warning};

    fn severities(locals: &str) -> Vec<Severity> {
        findings_in(&format!("locals {{\n{locals}\n}}\n"))
            .iter()
            .filter(|finding| finding.rule == "duplicate-key")
            .map(|finding| finding.severity)
            .collect()
    }

    #[test]
    fn severity_follows_the_harm() {
        assert_eq!(severities("a = { 1 = \"x\", \"1\" = \"y\" }"), [Warning]);
        assert_eq!(severities("a = { k = 1, (\"k\") = 1 }"), [Note]);
        assert_eq!(severities("a = { k = null, k = 1 }"), [Note]);
        assert_eq!(severities("a = { k = 1, k = null }"), [Warning]);
        for value in ["try(x.y, {}.z, 1)", "x.y ? {}.z : 1", "{ z = {}.z }"] {
            assert_eq!(
                severities(&format!("a = {{ k = {value}, k = {value} }}")),
                [Note]
            );
        }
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
