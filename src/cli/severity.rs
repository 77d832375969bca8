//! `--min-severity`, which limits the report, the fixes and the exit status alike.

use crate::analysis::Report;
use crate::finding::Severity;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct SeverityArgs {
    /// Leave out the findings below this severity, and their fixes
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "note")]
    min_severity: Severity,
}

impl SeverityArgs {
    pub fn admits(&self, severity: Severity) -> bool {
        severity >= self.min_severity
    }

    /// Takes the lesser findings out of a report, and counts them.
    pub fn sift(&self, report: &mut Report) {
        let before = report.findings.len();
        report.findings.retain(|it| self.admits(it.severity));
        report.below_min_severity += before - report.findings.len();
        report.ignored.retain(|it| self.admits(it.severity));
    }
}
