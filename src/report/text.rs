//! Findings as annotated source, for a terminal. It always holds colours: the output stream takes
//! them out.

use std::collections::BTreeMap;

use annotate_snippets::renderer::DecorStyle;
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Patch, Renderer, Snippet};
use clap::builder::styling::{AnsiColor, Style};

use super::{counted, environments_of, location, printable};
use crate::analysis::Report;
use crate::finding::{Edit, Finding, Link, Place, Severity, SkipKind, Skipped};

/// Prose wraps here, or at a narrower terminal's edge.
const PROSE_WIDTH: usize = 100;
const MAX_FOLDED_LINES: u32 = 500;
const MAX_SHOWN_LINES: usize = 8;
/// A repository may call hundreds of remote modules, and none of them is a fault.
const OPAQUE_MODULES_LISTED: usize = 5;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

pub fn style_of(severity: Severity) -> Style {
    match severity {
        Severity::Error => AnsiColor::BrightRed.on_default().bold(),
        Severity::Warning => AnsiColor::Yellow.on_default().bold(),
        Severity::Note => AnsiColor::BrightGreen.on_default().bold(),
    }
}

/// `fix_command` is what would apply the fixes, where something would.
pub fn render(report: &Report, width: usize, fix_command: Option<&str>) -> String {
    let renderer = Renderer::styled()
        .decor_style(DecorStyle::Unicode)
        .term_width(width);
    let prose_width = width.clamp(60, PROSE_WIDTH);
    let findings = report
        .findings
        .iter()
        .map(|finding| renderer.render(&groups(finding, prose_width)) + "\n\n");
    findings
        .chain([skipped(&report.skipped), summary(report, fix_command)])
        .collect()
}

fn groups(finding: &Finding, width: usize) -> Vec<Group<'_>> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let labelled = |name: &'static str, text: String| Level::NOTE.with_name(name).message(text);
    // The margin and the name stand to the left.
    let prose = |text: &str| wrapped(text, width - "1234 ├ help: ".chars().count());

    let mut fault = level
        .primary_title(printable(&finding.message))
        .id(&finding.rule)
        .elements(snippets(finding));
    if !finding.why.is_empty() {
        fault = fault.element(labelled("why", prose(&finding.why)));
    }
    if let Some(names) = environments_of(finding) {
        fault = fault.element(labelled("in", prose(&names)));
    }
    if finding.chain.len() > 1 {
        fault = fault.element(labelled(
            "how",
            finding
                .chain
                .iter()
                .map(step)
                .collect::<Vec<_>>()
                .join("\n"),
        ));
    }
    match &finding.fix {
        Some(fix) => {
            let title = Level::HELP
                .with_name("fix")
                .secondary_title(printable(&fix.title));
            vec![fault, title.elements(fix.edits.iter().map(patch))]
        }
        None if finding.advice.is_empty() => vec![fault],
        None => vec![fault.element(labelled("help", prose(&finding.advice)))],
    }
}

/// Places that lie near each other share a snippet. The primary one comes first.
fn snippets(finding: &Finding) -> Vec<Snippet<'_, Annotation<'_>>> {
    let mut groups: Vec<Vec<&Place>> = Vec::new();
    for place in std::iter::once(&finding.place).chain(&finding.related) {
        match groups
            .iter_mut()
            .find(|group| group.iter().all(|other| can_share(place, other)))
        {
            Some(group) => group.push(place),
            None => groups.push(vec![place]),
        }
    }
    groups
        .iter()
        .map(|places| snippet(places, &finding.place))
        .collect()
}

/// We lack the lines between two places. A gap of one would be shown, and not folded away.
fn can_share(one: &Place, other: &Place) -> bool {
    let gap = one
        .line
        .max(other.line)
        .saturating_sub(last_shown(one).min(last_shown(other)) + 1);
    one.file == other.file && gap != 1 && gap <= MAX_FOLDED_LINES
}

/// The first line of a long place stands for it.
fn last_shown(place: &Place) -> u32 {
    if place.line + place.excerpt.len().min(MAX_SHOWN_LINES) as u32 > place.end_line {
        place.end_line
    } else {
        place.line
    }
}

fn snippet<'a>(places: &[&Place], primary: &Place) -> Snippet<'a, Annotation<'a>> {
    let known: BTreeMap<u32, &String> = places
        .iter()
        .flat_map(|place| (place.line..).zip(&place.excerpt))
        .collect();
    let first = places.iter().map(|place| place.line).min().unwrap_or(1);
    let last = places
        .iter()
        .map(|place| last_shown(place))
        .max()
        .unwrap_or(1);
    let lines: Vec<&str> = (first..=last)
        .map(|line| known.get(&line).map_or("", |text| text.as_str()))
        .collect();
    let offset = |line: u32, column: u32| {
        let (before, text) = (
            &lines[..(line - first) as usize],
            lines[(line - first) as usize],
        );
        let within = text
            .char_indices()
            .nth(column.saturating_sub(1) as usize)
            .map_or(text.len(), |(at, _)| at);
        before.iter().map(|line| line.len() + 1).sum::<usize>() + within
    };
    let annotations = places.iter().map(|place| {
        let end_column = if last_shown(place) == place.end_line {
            place.end_column
        } else {
            u32::MAX
        };
        let (start, end) = (
            offset(place.line, place.column),
            offset(last_shown(place), end_column),
        );
        let kind = if *place == primary {
            AnnotationKind::Primary
        } else {
            AnnotationKind::Context
        };
        kind.span(start..end.max(start))
            .label(Some(printable(&place.label)).filter(|label| !label.is_empty()))
    });
    let snippet = Snippet::source(lines.join("\n")).line_start(first as usize);
    snippet
        .path(printable(&places[0].file))
        .annotations(annotations)
}

fn patch(edit: &Edit) -> Snippet<'_, Patch<'_>> {
    // Text added after a final line break would be drawn on the line before it.
    let end = if edit.new.is_empty() { "\n" } else { "" };
    let (old, new) = (edit.old.join("\n") + end, edit.new.join("\n"));
    let patch = Patch::new(0..old.len(), new);
    Snippet::source(old)
        .line_start(edit.line as usize)
        .path(printable(&edit.file))
        .patch(patch)
}

fn step(link: &Link) -> String {
    let missing = if link.missing { " (missing)" } else { "" };
    format!(
        "{} {DIM}{}{DIM:#} {}{missing}",
        printable(&link.from),
        printable(&link.label),
        printable(&link.to)
    )
}

fn wrapped(text: &str, width: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in printable(text).split(' ') {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() < width => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}

pub fn skipped(all: &[Skipped]) -> String {
    let (unreadable, opaque): (Vec<_>, Vec<_>) = all
        .iter()
        .partition(|skipped| skipped.kind != SkipKind::OpaqueModule);
    let line = |skipped: &Skipped, style: Style| {
        format!(
            "{style}skipped{style:#} {}: {}\n",
            printable(&location(skipped)),
            printable(&skipped.reason)
        )
    };
    let mut text: String = unreadable
        .iter()
        .map(|skipped| line(skipped, style_of(Severity::Warning)))
        .collect();
    text.extend(
        opaque
            .iter()
            .take(OPAQUE_MODULES_LISTED)
            .map(|skipped| line(skipped, DIM)),
    );
    if opaque.len() > OPAQUE_MODULES_LISTED {
        let rest = counted(opaque.len() - OPAQUE_MODULES_LISTED, "more called module");
        text += &format!("{DIM}skipped{DIM:#} {rest}, which --format json lists\n");
    }
    if text.is_empty() { text } else { text + "\n" }
}

/// Counts the findings that the report leaves out. Each sentence starts with a blank.
pub fn not_shown(report: &Report) -> String {
    let mut text = String::new();
    if !report.ignored.is_empty() {
        text += &format!(" {} ignored by a comment.", report.ignored.len());
    }
    if report.baselined() > 0 {
        text += &format!(" {} in the baseline.", report.baselined());
    }
    if report.below_min_severity > 0 {
        text += &format!(" {} below --min-severity.", report.below_min_severity);
    }
    text
}

fn summary(report: &Report, fix_command: Option<&str>) -> String {
    let tally = |severity: Severity| {
        let count = report
            .findings
            .iter()
            .filter(|finding| finding.severity == severity)
            .count();
        let style = style_of(severity);
        (count > 0).then(|| format!("{style}{}{style:#}", counted(count, severity.as_str())))
    };
    let tallies: Vec<String> = [Severity::Error, Severity::Warning, Severity::Note]
        .into_iter()
        .filter_map(tally)
        .collect();
    let found = if tallies.is_empty() {
        format!("{BOLD}No findings{BOLD:#}")
    } else {
        tallies.join(", ")
    };

    let mut text = format!("{found} in {}.", counted(report.modules, "module"));
    text += &not_shown(report);
    let fixable = report
        .findings
        .iter()
        .filter(|finding| finding.fix.is_some())
        .count();
    if let Some(command) = fix_command.filter(|_| fixable > 0) {
        text += &format!(" `{command}` fixes {fixable}.");
    }
    if let Some(finding) = report.findings.first() {
        text += &format!(
            "\n{DIM}For more on a rule: firstapply explain {}{DIM:#}",
            finding.rule
        );
    }
    text + "\n"
}
