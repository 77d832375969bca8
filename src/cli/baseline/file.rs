//! The baseline as a file: a header, and then one line of JSON for each fault. The lines are sorted
//! and independent of each other, so that they diff and merge well.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use crate::analysis::Fault;
use crate::finding::Severity;
use crate::terraform::tree::shown_folder;

const VERSION: u32 = 1;
const CONFLICT_MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

#[derive(Serialize, Deserialize)]
struct Header {
    firstapply_baseline: u32,
}

/// It holds no line, file name or message, since those change while the fault stays.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    pub module: String,
    pub rule: String,
    pub addresses: Vec<String>,
    pub fingerprint: String,
    pub severity: Severity,
}

impl From<&Fault> for Entry {
    fn from(fault: &Fault) -> Self {
        Self {
            module: shown_folder(&fault.module).to_owned(),
            rule: fault.rule.clone(),
            addresses: fault.addresses.clone(),
            fingerprint: fault.fingerprint.clone(),
            severity: fault.severity,
        }
    }
}

/// What to do about a merge conflict that was left in the file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Conflicts {
    Refuse,
    TakeBothSides,
}

pub fn parse(text: &str, conflicts: Conflicts) -> Result<BTreeSet<Entry>> {
    let lines = (1_usize..).zip(text.trim_start_matches('\u{feff}').lines());
    let mut lines = lines.filter(|(_, line)| !line.trim().is_empty());
    let header = lines.next().map(|(_, line)| serde_json::from_str(line));
    let Some(Ok(Header {
        firstapply_baseline: version,
    })) = header
    else {
        bail!("it is not a baseline, since its first line has no `firstapply_baseline`");
    };
    ensure!(
        version <= VERSION,
        "it has version {version}, and this firstapply reads only version {VERSION}. \
         Upgrade firstapply"
    );

    let mut entries = BTreeSet::new();
    for (number, line) in lines {
        if CONFLICT_MARKERS.iter().any(|it| line.starts_with(it)) {
            ensure!(
                conflicts == Conflicts::TakeBothSides,
                "line {number} is part of a merge conflict. Resolve it, or write the file again \
                 with --write-baseline"
            );
            continue;
        }
        let Ok(entry) = serde_json::from_str(line) else {
            bail!("line {number} is damaged. Restore that line, or delete it");
        };
        entries.insert(entry);
    }
    Ok(entries)
}

pub fn render(entries: &BTreeSet<Entry>, line_end: &str) -> String {
    let header = line_of(&Header {
        firstapply_baseline: VERSION,
    });
    let lines = [header].into_iter().chain(entries.iter().map(line_of));
    lines.map(|line| line + line_end).collect()
}

fn line_of(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("it holds only strings and numbers")
}
