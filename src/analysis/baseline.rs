//! Sets aside the faults that a baseline accepts. That happens before faults of one cause are joined,
//! so a new member of an old group is reported and fixed alone.

use std::collections::HashMap;

use super::placing::{Placed, SharedCause};
use crate::finding::{Finding, Severity};

#[derive(Clone, Copy)]
pub struct Baseline<'a> {
    /// How grave each accepted fault may be, by fingerprint.
    pub accepted: &'a HashMap<String, Severity>,
    /// Gives a module's folder as the baseline has it, whatever the root of the analysed tree is.
    pub folder_of: &'a (dyn Fn(&str) -> String + Sync),
}

/// One fault in the baseline's terms, whether it is accepted or not.
#[derive(Clone, Debug)]
pub struct Fault {
    pub module: String,
    pub rule: String,
    pub addresses: Vec<String>,
    pub severity: Severity,
    pub fingerprint: String,
    pub former_fingerprints: Vec<String>,
    /// In the analysed tree.
    pub file: String,
    pub is_accepted: bool,
}

impl Baseline<'_> {
    pub(super) fn fingerprint_of(&self, placed: &Placed) -> String {
        placed.fingerprint_in(&(self.folder_of)(&placed.finding.module))
    }

    /// Takes the accepted findings and their causes out, and returns all faults that no comment
    /// silences. The three lists run in parallel.
    pub(super) fn set_aside(
        &self,
        fingerprints: Vec<String>,
        findings: &mut Vec<Finding>,
        causes: &mut Vec<Option<SharedCause>>,
    ) -> Vec<Fault> {
        let all = std::mem::take(findings).into_iter();
        let all = all.zip(std::mem::take(causes)).zip(fingerprints);
        let mut faults = Vec::new();
        for ((finding, cause), fingerprint) in all {
            let mut is_accepted = false;
            if finding.ignored.is_none() {
                let fault = self.fault_of(&finding, fingerprint);
                is_accepted = fault.is_accepted;
                faults.push(fault);
            }
            if !is_accepted {
                findings.push(finding);
                causes.push(cause);
            }
        }
        faults
    }

    fn fault_of(&self, finding: &Finding, fingerprint: String) -> Fault {
        let names = finding.former_fingerprints.iter().chain([&fingerprint]);
        let allowed = names.filter_map(|name| self.accepted.get(name)).max();
        Fault {
            module: (self.folder_of)(&finding.module),
            rule: finding.rule.clone(),
            addresses: finding.addresses.clone(),
            severity: finding.severity,
            is_accepted: allowed.is_some_and(|allowed| finding.severity <= *allowed),
            fingerprint,
            former_fingerprints: finding.former_fingerprints.clone(),
            file: finding.place.file.clone(),
        }
    }
}
