//! GitLab's Code Quality report: <https://docs.gitlab.com/ci/testing/code_quality/>.

use std::collections::HashMap;

use serde::Serialize;

use super::{SKIPPED, printable, severity_of_skip, story, with_a_place};
use crate::analysis::Report;
use crate::finding::{Finding, Severity, Skipped, fingerprint};

/// Turns a path of the report into one from the top of the repository.
pub type InRepository<'a> = &'a dyn Fn(&str) -> String;

#[derive(Serialize)]
struct Entry<'a> {
    description: String,
    check_name: &'a str,
    fingerprint: String,
    severity: &'static str,
    location: Location,
}

#[derive(Serialize)]
struct Location {
    path: String,
    lines: Lines,
}

#[derive(Serialize)]
struct Lines {
    begin: u32,
    end: u32,
}

pub fn render(report: &Report, in_repository: InRepository) -> String {
    let findings = (report.findings.iter()).map(|finding| of_finding(finding, in_repository));
    let skips = with_a_place(&report.skipped).map(|skipped| of_skip(skipped, in_repository));
    let mut entries: Vec<Entry> = findings.chain(skips).collect();
    tell_apart(&mut entries);
    serde_json::to_string_pretty(&entries).expect("it holds only strings and numbers") + "\n"
}

fn of_finding<'a>(finding: &'a Finding, in_repository: InRepository) -> Entry<'a> {
    let place = &finding.place;
    Entry {
        description: story(finding),
        check_name: &finding.rule,
        fingerprint: finding.fingerprint.clone(),
        severity: level(finding.severity),
        location: Location {
            path: in_repository(&place.file),
            lines: Lines {
                begin: place.line,
                end: place.end_line,
            },
        },
    }
}

fn of_skip<'a>(skipped: &Skipped, in_repository: InRepository) -> Entry<'a> {
    let (path, line) = (in_repository(&skipped.file), skipped.line.unwrap_or(1));
    Entry {
        description: printable(&format!("Skipped: {}", skipped.reason)),
        check_name: SKIPPED,
        fingerprint: fingerprint(SKIPPED, &path, []),
        severity: level(severity_of_skip(skipped)),
        location: Location {
            path,
            lines: Lines {
                begin: line,
                end: line,
            },
        },
    }
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "critical",
        Severity::Warning => "major",
        Severity::Note => "info",
    }
}

/// GitLab shows the entries that share a fingerprint as one. Two folders that each have their own
/// settings can give the same, and so can two skips of one file.
fn tell_apart(entries: &mut [Entry]) {
    let mut counts = HashMap::<String, usize>::new();
    for entry in entries {
        let count = counts.entry(entry.fingerprint.clone()).or_default();
        *count += 1;
        if *count > 1 {
            entry.fingerprint += &format!("-{count}");
        }
    }
}
