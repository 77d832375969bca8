//! Workflow commands, which GitHub Actions turns into annotations.

use std::iter;

use super::{location, printable, story};
use crate::analysis::Report;
use crate::finding::{Finding, Place, Severity, SkipKind, Skipped};

pub fn render(report: &Report) -> String {
    report
        .findings
        .iter()
        .flat_map(annotations)
        .chain(report.skipped.iter().map(skipped))
        .collect()
}

/// Its own, and one for each other fault of its cause.
fn annotations(finding: &Finding) -> impl Iterator<Item = String> {
    let related = finding
        .related
        .iter()
        .map(|place| format!("\n{}:{}: {}", place.file, place.line, place.label));
    let text = story(finding) + &related.collect::<String>();
    let members = finding.member_places.iter();
    iter::once(annotation(finding, &finding.place, &text))
        .chain(members.map(|place| annotation(finding, place, &place.label)))
}

fn annotation(finding: &Finding, place: &Place, text: &str) -> String {
    let command = if finding.severity == Severity::Note {
        "notice"
    } else {
        finding.severity.as_str()
    };
    let mut properties = format!(
        "file={},line={},endLine={}",
        property(&place.file),
        place.line,
        place.end_line
    );
    if place.line == place.end_line {
        properties += &format!(",col={},endColumn={}", place.column, place.end_column);
    }
    format!(
        "::{command} {properties},title=firstapply ({})::{}\n",
        finding.rule,
        data(text)
    )
}

fn skipped(skipped: &Skipped) -> String {
    let text = data(&printable(&format!(
        "Skipped {}: {}",
        location(skipped),
        skipped.reason
    )));
    match skipped.kind {
        SkipKind::Unreadable => {
            let line = skipped.line.unwrap_or(1);
            format!(
                "::warning file={},line={line},title=firstapply::{text}\n",
                property(&skipped.file)
            )
        }
        // A step shows only ten notices, and findings need them.
        SkipKind::OpaqueModule | SkipKind::UnknownValues => {
            format!("{}\n", text.replace("##[", "# #["))
        }
    }
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
