//! Workflow commands, which GitHub Actions turns into annotations.

use super::{location, printable, story};
use crate::analysis::Report;
use crate::finding::{Finding, Severity, SkipKind, Skipped};

pub fn render(report: &Report) -> String {
    report
        .findings
        .iter()
        .map(annotation)
        .chain(report.skipped.iter().map(skipped))
        .collect()
}

fn annotation(finding: &Finding) -> String {
    let place = &finding.place;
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
    let related = finding
        .related
        .iter()
        .map(|place| format!("\n{}:{}: {}", place.file, place.line, place.label));
    let text = story(finding) + &related.collect::<String>();
    format!(
        "::{command} {properties},title=firstapply ({})::{}\n",
        finding.rule,
        data(&text)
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
