//! One line for each finding, as compilers write them, for editors and for problem matchers.

use super::{SKIPPED, printable, severity_of_skip, with_a_place};
use crate::analysis::Report;
use crate::finding::{Finding, Severity, Skipped};

pub fn render(report: &Report) -> String {
    let findings = report.findings.iter().map(of_finding);
    findings
        .chain(with_a_place(&report.skipped).map(of_skip))
        .collect()
}

fn of_finding(finding: &Finding) -> String {
    let place = &finding.place;
    let start = format!("{}:{}:{}", place.file, place.line, place.column);
    line(&start, finding.severity, &finding.message, &finding.rule)
}

fn of_skip(skipped: &Skipped) -> String {
    let start = format!("{}:{}:1", skipped.file, skipped.line.unwrap_or(1));
    let message = format!("Skipped: {}", skipped.reason);
    line(&start, severity_of_skip(skipped), &message, SKIPPED)
}

fn line(start: &str, severity: Severity, message: &str, rule: &str) -> String {
    let line = format!("{start}: {}: {message} [{rule}]", severity.as_str());
    // GitHub Actions would take a folder that is named `::error` for a command.
    let is_command = line.trim_start().starts_with("::");
    format!(
        "{}{}\n",
        if is_command { "./" } else { "" },
        printable(&line)
    )
}
