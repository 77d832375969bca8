//! Findings for the unit tests.

use crate::finding::{Edit, Finding, Fix, Place, Severity, fingerprint};
use crate::git::Diff;
use crate::store::{Status, StoredFinding};

pub fn place(file: &str, line: u32) -> Place {
    Place {
        file: file.into(),
        line,
        end_line: line,
        column: 1,
        end_column: 2,
        label: String::new(),
        excerpt: Vec::new(),
        block_lines: (line.saturating_sub(2), line + 2),
    }
}

/// A warning about `terraform_data.NAME`, at a line of the module's `main.tf`.
pub fn finding(module: &str, name: &str, line: u32) -> Finding {
    let address = format!("terraform_data.{name}");
    Finding {
        rule: "missing-dependency".into(),
        severity: Severity::Warning,
        fingerprint: fingerprint("missing-dependency", module, [address.as_str()]),
        message: format!("`{address}` can fail on the first apply."),
        why: "Nothing orders it.".into(),
        advice: "Refer to the resource.".into(),
        module: module.into(),
        addresses: vec![address],
        place: place(&format!("{module}/main.tf"), line),
        related: Vec::new(),
        chain: Vec::new(),
        fix: None,
        ignored: None,
        former_fingerprints: Vec::new(),
        member_fingerprints: Vec::new(),
        member_places: Vec::new(),
        environments: Vec::new(),
    }
}

pub fn with_fix(finding: Finding, lines: &[u32], new: &str) -> Finding {
    let edit = |line: &u32| Edit {
        file: finding.place.file.clone(),
        line: *line,
        old: vec!["old".into()],
        new: vec![new.into()],
    };
    Finding {
        fix: Some(Fix {
            title: "Refer to it".into(),
            edits: lines.iter().map(edit).collect(),
        }),
        ..finding
    }
}

pub fn stored(id: i64, finding: Finding, status: Status) -> StoredFinding {
    StoredFinding {
        id,
        finding,
        status,
        older: false,
        comment_id: None,
        announcement: None,
        announcing_until: None,
        last: None,
    }
}

/// One hunk of `m/main.tf` from line `first` on. Each character is a line: ` `, `+` or `-`.
pub fn diff(first: u32, lines: &str) -> Diff {
    let count = |absent| lines.chars().filter(|sign| *sign != absent).count();
    let rows: String = lines.chars().map(|sign| format!("{sign}x\n")).collect();
    let header = format!("@@ -{first},{} +{first},{} @@", count('+'), count('-'));
    Diff::parse(&format!(
        ":100644 100644 a b M\0m/main.tf\0\0diff --git a b\n--- a\n+++ b\n{header}\n{rows}"
    ))
    .unwrap()
}
