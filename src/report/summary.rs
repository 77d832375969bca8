//! A report in Markdown, for a job's summary or a note on a merge request.

use std::cmp::Reverse;

use super::markdown::{code, fit, fix_diff, label, prose};
use super::{counted, location, text, why_and_where};
use crate::analysis::Report;
use crate::finding::{Finding, Place, Severity, Skipped};

/// Further errors and warnings get one line each, as all notes do.
const MAX_TOLD_IN_FULL: usize = 50;
/// GitHub refuses a job's summary of over 1 MiB. With these two, the whole stays below that.
const ROOM_FOR_FINDINGS: usize = 800_000;
const ROOM_FOR_SKIPS: usize = 100_000;
/// A longer fix is only named.
const MAX_FIX_BYTES: usize = 8000;

pub fn render(report: &Report) -> String {
    let mut findings = Vec::from_iter(&report.findings);
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let grave = findings.partition_point(|finding| finding.severity > Severity::Note);
    let (told, listed) = findings.split_at(grave.min(MAX_TOLD_IN_FULL));
    let parts = told.iter().map(|finding| in_full(finding));
    let parts = parts.chain(listed.iter().map(|finding| item(finding)));

    let sections = [
        heading(report),
        fit(parts, ROOM_FOR_FINDINGS, left_out),
        skipped(&report.skipped),
    ];
    let sections = sections.iter().map(|section| section.trim_end());
    Vec::from_iter(sections.filter(|section| !section.is_empty())).join("\n\n") + "\n"
}

fn heading(report: &Report) -> String {
    let mut tallies = Vec::new();
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        let findings = report.findings.iter();
        let count = findings.filter(|it| it.severity == severity).count();
        if count > 0 {
            tallies.push(counted(count, severity.as_str()));
        }
    }
    if tallies.is_empty() {
        tallies.push("no findings".to_owned());
    }
    let modules = counted(report.modules, "module");
    let mut heading = format!("### firstapply: {} in {modules}", tallies.join(", "));
    if !report.skipped.is_empty() {
        heading += &format!(", {} skipped", report.skipped.len());
    }
    format!("{heading}\n\n{}", text::not_shown(report).trim_start())
}

fn in_full(finding: &Finding) -> String {
    let related = |place: &Place| format!("- {}: {}", at(place), prose(&place.label));
    let paragraphs = [
        headline(finding),
        prose(&why_and_where(finding)),
        Vec::from_iter(finding.related.iter().map(related)).join("\n"),
        remedy(finding),
        "---".to_owned(),
    ];
    let paragraphs = paragraphs.iter().filter(|it| !it.is_empty());
    paragraphs.flat_map(|it| [it.as_str(), "\n\n"]).collect()
}

fn item(finding: &Finding) -> String {
    format!("- {}\n", headline(finding))
}

fn headline(finding: &Finding) -> String {
    format!(
        "**{}** at {}: {} ({})",
        label(finding.severity),
        at(&finding.place),
        prose(&finding.message),
        code(&finding.rule)
    )
}

fn at(place: &Place) -> String {
    code(&format!("{}:{}", place.file, place.line))
}

fn remedy(finding: &Finding) -> String {
    let Some(fix) = &finding.fix else {
        return prose(&finding.advice);
    };
    let (title, diff) = (prose(&fix.title), fix_diff(fix));
    if diff.len() <= MAX_FIX_BYTES {
        format!("{title}:\n\n{diff}")
    } else {
        format!("{title}. The fix is too long to show: `--diff` prints it.")
    }
}

fn skipped(all: &[Skipped]) -> String {
    if all.is_empty() {
        return String::new();
    }
    let item = |it: &Skipped| format!("- {}: {}\n", code(&location(it)), prose(&it.reason));
    let items = fit(all.iter().map(item), ROOM_FOR_SKIPS, left_out);
    format!("#### Skipped\n\n{items}")
}

fn left_out(count: usize) -> String {
    format!("And {count} more, which `--format json` lists.")
}
