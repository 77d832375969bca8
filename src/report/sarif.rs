//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{location, printable, severity_of_skip, story};
use crate::analysis::Report;
use crate::finding::{Edit, Finding, Fix, Place, Skipped};
use crate::rules::{RULES, Rule};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// Tells how the lines of a file end.
pub type LineEnds<'a> = &'a dyn Fn(&str) -> &'static str;

pub fn render(report: &Report, line_ends: LineEnds) -> String {
    let driver = json!({
        "name": env!("CARGO_PKG_NAME"),
        "semanticVersion": env!("CARGO_PKG_VERSION"),
        "rules": RULES.iter().map(|rule| descriptor(rule)).collect::<Value>(),
    });
    let run = json!({
        "tool": { "driver": driver },
        "columnKind": "unicodeCodePoints",
        "invocations": [{
            "executionSuccessful": true,
            "toolExecutionNotifications": report.skipped.iter().map(notification).collect::<Value>(),
        }],
        "results": report.findings.iter().map(|finding| result(finding, line_ends)).collect::<Value>(),
    });
    format!(
        "{:#}\n",
        json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] })
    )
}

fn descriptor(rule: &Rule) -> Value {
    let page = rule.page();
    json!({
        "id": rule.id,
        "shortDescription": { "text": rule.summary },
        "fullDescription": { "text": rule.summary },
        "help": { "text": page, "markdown": page },
        "defaultConfiguration": { "level": rule.severity },
    })
}

fn result(finding: &Finding, line_ends: LineEnds) -> Value {
    let related = finding.related.iter().zip(1..).map(|(place, id)| {
        let mut related = placed(place);
        related["id"] = json!(id);
        related
    });
    json!({
        "ruleId": finding.rule,
        "ruleIndex": RULES.iter().position(|rule| rule.id == finding.rule),
        "level": finding.severity,
        "message": message(&story(finding)),
        "locations": [placed(&finding.place)],
        "relatedLocations": related.collect::<Value>(),
        "partialFingerprints": { "firstapply/v1": finding.fingerprint },
        "fixes": finding.fix.iter().map(|found| fix(found, line_ends)).collect::<Value>(),
    })
}

fn placed(place: &Place) -> Value {
    let region = json!({
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    });
    json!({
        "physicalLocation": { "artifactLocation": artifact(&place.file), "region": region },
        "message": message(&place.label),
    })
}

fn fix(fix: &Fix, line_ends: LineEnds) -> Value {
    let mut by_file: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
    for edit in &fix.edits {
        by_file
            .entry(&edit.file)
            .or_default()
            .push(replacement(edit, line_ends(&edit.file)));
    }
    let changes = by_file
        .iter()
        .map(|(file, edits)| json!({ "artifactLocation": artifact(file), "replacements": edits }));
    json!({ "description": message(&fix.title), "artifactChanges": changes.collect::<Value>() })
}

fn replacement(edit: &Edit, line_end: &str) -> Value {
    // Lines that go for good take their last line end with them.
    let (end_line, end_column) = match edit.old.last() {
        Some(last) if !edit.new.is_empty() => (edit.end_line(), last.chars().count() + 1),
        _ => (edit.end_line() + 1, 1),
    };
    json!({
        "deletedRegion": { "startLine": edit.line, "startColumn": 1, "endLine": end_line, "endColumn": end_column },
        "insertedContent": { "text": edit.new.join(line_end) },
    })
}

fn notification(skipped: &Skipped) -> Value {
    let level = severity_of_skip(skipped);
    json!({ "level": level, "message": message(&format!("Skipped {}: {}", location(skipped), skipped.reason)) })
}

fn artifact(path: &str) -> Value {
    let encode = |part: &str| {
        url::form_urlencoded::byte_serialize(part.as_bytes())
            .collect::<String>()
            .replace('+', "%20")
    };
    json!({ "uri": path.split('/').map(encode).collect::<Vec<_>>().join("/") })
}

/// Even in SARIF's plain text, `[a](b)` is a link and `{0}` a placeholder.
fn message(text: &str) -> Value {
    json!({ "text": printable(text).replace("](", "] (").replace('{', "{{").replace('}', "}}") })
}
