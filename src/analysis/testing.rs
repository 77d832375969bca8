//! Source in, findings or fixed source out: what the tests of rules are written with.

use super::{Options, Report, Review, check, fix, review};
use crate::finding::Finding;
use crate::settings::{Settings, rule_named};
use crate::terraform::tree::Overlay;

pub type Files<'a> = &'a [(&'a str, &'a str)];

/// These tests make up their values and leave arguments out, which no API would accept.
fn settings() -> Settings {
    let mut settings = Settings::default();
    settings.switch(rule_named("invalid-value").unwrap(), false);
    settings
}

fn readable(report: Report) -> Vec<Finding> {
    assert!(
        report
            .skipped
            .iter()
            .all(|skipped| skipped.kind == crate::finding::SkipKind::OpaqueModule),
        "{:?}",
        report.skipped
    );
    report.findings
}

pub fn findings_of(files: Files) -> Vec<Finding> {
    readable(check(&Overlay::of(files), Options::new(&settings())))
}

pub fn findings_in(main: &str) -> Vec<Finding> {
    findings_of(&[("main.tf", main)])
}

pub fn rules_in(main: &str) -> Vec<String> {
    findings_in(main)
        .into_iter()
        .map(|finding| finding.rule)
        .collect()
}

/// Each as `severity rule file:line`, and then its environments.
pub fn brief(findings: &[Finding]) -> Vec<String> {
    let brief = |it: &Finding| {
        let (severity, place) = (it.severity.as_str(), &it.place);
        let words = format!(
            "{severity} {} {}:{} {}",
            it.rule,
            place.file,
            place.line,
            it.environments.join(" ")
        );
        words.trim_end().to_owned()
    };
    findings.iter().map(brief).collect()
}

/// The review of a change that writes some files, and deletes those that it leaves empty.
pub fn review_of(base: Files, changes: Files) -> Review {
    let mut head = Overlay::of(&[base, changes].concat());
    head.files.retain(|_, bytes| !bytes.is_empty());
    review(&Overlay::of(base), &head, Options::new(&settings()))
}

pub fn introduced(base: Files, head: Files) -> Vec<Finding> {
    readable(
        review(
            &Overlay::of(base),
            &Overlay::of(head),
            Options::new(&settings()),
        )
        .introduced,
    )
}

/// One of the files, after every fix.
pub fn fixed_file(files: Files, path: &str) -> String {
    let mut fixed = fix(
        None,
        &Overlay::of(files),
        Options::new(&settings()),
        &|_| true,
    );
    String::from_utf8(
        fixed
            .files
            .remove(path)
            .unwrap_or_else(|| panic!("no fix: {:#?}", fixed.remaining)),
    )
    .unwrap()
}

/// The lines that the fixes bring in, blank ones aside.
pub fn fixed_line(main: &str) -> String {
    let fixed = fixed_file(&[("main.tf", main)], "main.tf");
    fixed
        .lines()
        .filter(|line| !line.is_empty() && !main.lines().any(|old| old == *line))
        .collect::<Vec<_>>()
        .join("\n")
}
