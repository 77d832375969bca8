//! What a scan stores of its analysis.

use std::time::Duration;

use super::{Analysed, Found};
use crate::finding::{Finding, Severity};
use crate::store::Tally;

impl Analysed<Found> {
    pub fn tally(&self, open: &[&Finding], publish: Duration) -> Tally {
        let count = |severity| {
            open.iter()
                .filter(|finding| finding.severity == severity)
                .count()
        };
        Tally {
            modules: self.report().modules,
            errors: count(Severity::Error),
            warnings: count(Severity::Warning),
            notes: count(Severity::Note),
            skipped: self.report().skipped.clone(),
            checkout: self.checkout,
            analysis: self.analysis,
            publish,
            ..Tally::default()
        }
    }
}
