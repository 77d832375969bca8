//! The JSON interface. Fields may be added; none may change while `version` stays.

use serde::Serialize;

use crate::analysis::Report;
use crate::finding::{self, Fix, Link, Severity, Skipped};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    findings: Vec<Finding<'a>>,
    ignored: Vec<Finding<'a>>,
    skipped: &'a [Skipped],
    modules: usize,
    #[serde(skip_serializing_if = "is_zero")]
    baselined: usize,
    #[serde(skip_serializing_if = "is_zero")]
    below_min_severity: usize,
}

#[derive(Serialize)]
pub struct Finding<'a> {
    rule: &'a str,
    severity: Severity,
    message: &'a str,
    why: &'a str,
    advice: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
    related: Vec<Place<'a>>,
    addresses: &'a [String],
    environments: &'a [String],
    chain: &'a [Link],
    fingerprint: &'a str,
    former_fingerprints: &'a [String],
    member_fingerprints: &'a [String],
    fixable: bool,
    fix: Option<&'a Fix>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ignore_reason: Option<&'a str>,
}

#[derive(Serialize)]
struct Place<'a> {
    file: &'a str,
    line: u32,
    end_line: u32,
    column: u32,
    end_column: u32,
    label: &'a str,
}

impl<'a> From<&'a finding::Finding> for Finding<'a> {
    fn from(finding: &'a finding::Finding) -> Self {
        Self {
            rule: &finding.rule,
            severity: finding.severity,
            message: &finding.message,
            why: &finding.why,
            advice: &finding.advice,
            place: Place::from(&finding.place),
            related: finding.related.iter().map(Place::from).collect(),
            addresses: &finding.addresses,
            environments: &finding.environments,
            chain: &finding.chain,
            fingerprint: &finding.fingerprint,
            former_fingerprints: &finding.former_fingerprints,
            member_fingerprints: &finding.member_fingerprints,
            fixable: finding.fix.is_some(),
            fix: finding.fix.as_ref(),
            ignore_reason: finding.ignored.as_deref(),
        }
    }
}

impl<'a> From<&'a finding::Place> for Place<'a> {
    fn from(place: &'a finding::Place) -> Self {
        let finding::Place {
            ref file,
            line,
            end_line,
            column,
            end_column,
            ref label,
            ..
        } = *place;
        Self {
            file,
            line,
            end_line,
            column,
            end_column,
            label,
        }
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

pub fn render(report: &Report) -> String {
    let document = Document {
        version: VERSION,
        findings: report.findings.iter().map(Finding::from).collect(),
        ignored: report.ignored.iter().map(Finding::from).collect(),
        skipped: &report.skipped,
        modules: report.modules,
        baselined: report.baselined(),
        below_min_severity: report.below_min_severity,
    };
    serde_json::to_string_pretty(&document).expect("it holds only strings and numbers") + "\n"
}
