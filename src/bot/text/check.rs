//! The check run's verdict and its text.

use std::cmp::Reverse;

use super::{
    MAX_BODY, MAX_SENTENCE, clip, counted, faults, fit, ignored_by, item, location, sentence,
};
use crate::bot::analyse::{Analysed, Found};
use crate::finding::{Finding, Severity, SkipKind, Skipped};
use crate::github::{Annotation, CheckOutput, Conclusion};
use crate::report::markdown::{code, text};
use crate::settings::{Mistake, Settings};
use crate::store::{Happening, Kind};

/// Twenty calls. The dashboard has any beyond.
const MAX_ANNOTATIONS: usize = 1000;

/// Why no new comments are posted.
#[derive(Clone, Copy)]
pub enum Quiet {
    CheckOnly,
    Merged,
    Paused,
    Draft,
    Refused,
}

pub struct Verdict<'a> {
    /// What the change answers for.
    pub open: Vec<&'a Finding>,
    pub older: Vec<&'a Finding>,
    pub ignored: Vec<(&'a Finding, Option<&'a Happening>)>,
    modules: usize,
    skipped: &'a [Skipped],
    settings: &'a Settings,
    /// In the settings that were used, and in those that the change brings.
    mistakes: [&'a [Mistake]; 2],
    quiet: Option<Quiet>,
}

impl<'a> Verdict<'a> {
    pub fn new(found: &'a Analysed<Found>, quiet: Option<Quiet>) -> Self {
        Self {
            open: Vec::new(),
            older: Vec::new(),
            ignored: Vec::new(),
            modules: found.report().modules,
            skipped: &found.report().skipped,
            settings: &found.settings,
            mistakes: [&found.mistakes, &found.result.new_mistakes],
            quiet,
        }
    }

    pub fn output(&self) -> CheckOutput {
        let mut open = self.open.clone();
        open.sort_by_key(|finding| Reverse(finding.severity));
        let worst = open
            .first()
            .map(|finding| finding.severity)
            .filter(|severity| *severity > Severity::Note);
        let unreadable = self
            .skipped
            .iter()
            .any(|skipped| skipped.kind == SkipKind::Unreadable);
        let conclusion = match worst {
            Some(severity) if self.settings.fails(severity) => Conclusion::Failure,
            None if !unreadable => Conclusion::Success,
            _ => Conclusion::Neutral,
        };
        let title = match faults(open.iter().copied()) {
            Some(faults) => faults,
            None if unreadable => "Some files could not be read".into(),
            None if self.modules == 0 => "No Terraform changes to review".into(),
            None => "No new errors or warnings".into(),
        };
        let annotations = open
            .iter()
            .take(MAX_ANNOTATIONS)
            .map(|finding| annotation(finding))
            .collect();
        CheckOutput {
            conclusion,
            title,
            summary: self.summary(),
            text: self.listing(&open),
            annotations,
        }
    }

    fn summary(&self) -> String {
        let mut summary = format!(
            "Analysed {} that this change can affect.",
            counted(self.modules, "module")
        );
        if self.open.len() > MAX_ANNOTATIONS {
            summary += &format!(
                " The first {MAX_ANNOTATIONS} of {} findings are annotated; the dashboard has all.",
                self.open.len()
            );
        }
        summary += match self.quiet {
            None => "",
            Some(Quiet::CheckOnly) => " No comments are posted, since `check_only` is set.",
            Some(Quiet::Merged) => " No comments are posted, since it is merged already.",
            Some(Quiet::Paused) => " Comments are paused until `/firstapply resume`.",
            Some(Quiet::Refused) => {
                " GitHub refused the comments, so the new findings are only here."
            }
            Some(Quiet::Draft) => " Comments wait until the pull request is ready for review.",
        };
        let [used, new] = self.mistakes.map(|mistakes| {
            mistakes.iter().map(|mistake| {
                format!(
                    "- {}: {}\n",
                    code(&format!("{}:{}", mistake.file, mistake.line)),
                    sentence(&mistake.message)
                )
            })
        });
        let skipped = |kind| {
            self.skipped
                .iter()
                .filter(move |skipped| skipped.kind == kind)
                .map(skipped_item)
        };
        let sections = [
            section("Settings that were left out for a mistake", used),
            section("Mistakes in this change's settings", new),
            section("Could not be read", skipped(SkipKind::Unreadable)),
            section(
                "Modules that could not be looked into",
                skipped(SkipKind::OpaqueModule),
            ),
        ];
        format!(
            "{summary}\n{}",
            fit(sections.concat(), MAX_BODY, on_the_dashboard)
        )
    }

    fn listing(&self, open: &[&Finding]) -> String {
        let ignored = self.ignored.iter().map(|(finding, event)| {
            let by = event
                .map(|event| format!(", {}", ignored_by(event)))
                .unwrap_or_default();
            format!(
                "- {} at {}{by}\n",
                code(&finding.rule),
                location(&finding.place)
            )
        });
        let sections = [
            section(
                "New in this change",
                open.iter().map(|finding| item(finding)),
            ),
            section(
                "From before this change",
                self.older.iter().map(|finding| item(finding)),
            ),
            section("Ignored", ignored),
        ];
        fit(sections.concat(), MAX_BODY, on_the_dashboard)
    }
}

/// The heading is part of the first item, so that the two are kept or left out together.
fn section(heading: &str, items: impl Iterator<Item = String>) -> Vec<String> {
    items
        .enumerate()
        .map(|(n, item)| {
            if n == 0 {
                format!("\n### {heading}\n\n{item}")
            } else {
                item
            }
        })
        .collect()
}

fn on_the_dashboard(rest: usize) -> String {
    format!("{rest} more do not fit here. The dashboard has all.")
}

fn skipped_item(skipped: &Skipped) -> String {
    let line = skipped
        .line
        .map(|line| format!(":{line}"))
        .unwrap_or_default();
    format!(
        "- {}: {}\n",
        code(&format!("{}{line}", clip(&skipped.file, MAX_SENTENCE))),
        sentence(&skipped.reason)
    )
}

fn annotation(finding: &Finding) -> Annotation {
    Annotation {
        path: finding.place.file.clone(),
        start_line: finding.place.line,
        end_line: finding.place.end_line,
        annotation_level: match finding.severity {
            Severity::Error => "failure",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        },
        title: finding.rule.clone(),
        message: [&finding.message, &finding.why, &finding.advice]
            .map(|part| clip(part, MAX_SENTENCE))
            .join("\n\n"),
    }
}

fn plain(conclusion: Conclusion, title: &str, summary: String) -> CheckOutput {
    CheckOutput {
        conclusion,
        title: title.into(),
        summary,
        text: String::new(),
        annotations: Vec::new(),
    }
}

/// Cancelled and not neutral, so that code that was never reviewed does not pass a required check.
pub fn superseded() -> CheckOutput {
    plain(
        Conclusion::Cancelled,
        "Superseded",
        "The pull request changed before this review was finished.".into(),
    )
}

pub fn given_up(problem: &str, kind: Kind) -> CheckOutput {
    let command = if kind == Kind::PullRequest {
        ", or comment `/firstapply review`"
    } else {
        ""
    };
    let summary = format!(
        "This commit has not been reviewed: {}\n\nTo retry once that is put right, choose **Re-run** on this check{command}.",
        text(&clip(problem, MAX_SENTENCE))
    );
    plain(
        Conclusion::Neutral,
        "The review could not be completed",
        summary,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::samples::finding;

    fn output(open: &[Finding], skipped: &[Skipped], settings: &str) -> CheckOutput {
        let (settings, mistakes) = Settings::load(&[("settings", settings.as_bytes())]);
        let (open, older, ignored) = (open.iter().collect(), Vec::new(), Vec::new());
        Verdict {
            open,
            older,
            ignored,
            modules: 1,
            skipped,
            settings: &settings,
            mistakes: [&mistakes, &[]],
            quiet: None,
        }
        .output()
    }

    #[test]
    fn fails_only_as_the_settings_ask() {
        let of = |severity| {
            [Finding {
                severity,
                ..finding("m", "a", 5)
            }]
        };
        let conclusion = |open: &[Finding], settings| output(open, &[], settings).conclusion;
        assert_eq!(conclusion(&of(Severity::Error), ""), Conclusion::Neutral);
        assert_eq!(
            conclusion(&of(Severity::Error), "fail_on = 'error'"),
            Conclusion::Failure
        );
        assert_eq!(
            conclusion(&of(Severity::Warning), "fail_on = 'error'"),
            Conclusion::Neutral
        );
        assert_eq!(
            conclusion(&of(Severity::Note), "fail_on = 'warning'"),
            Conclusion::Success
        );
    }

    #[test]
    fn what_cannot_be_read_does_not_pass() {
        let skipped = |kind| {
            [Skipped {
                file: "m/main.tf".into(),
                line: Some(3),
                reason: "Broken.".into(),
                kind,
            }]
        };
        let unreadable = output(&[], &skipped(SkipKind::Unreadable), "");
        assert!(
            unreadable.conclusion == Conclusion::Neutral
                && unreadable.summary.contains("`m/main.tf:3`")
        );
        assert_eq!(
            output(&[], &skipped(SkipKind::OpaqueModule), "").conclusion,
            Conclusion::Success
        );
    }

    #[test]
    fn a_flood_of_findings_fits_and_is_owned_up_to() {
        let flood: Vec<Finding> = (1..=3000)
            .map(|n| finding("größe", &format!("r{n}"), n))
            .collect();
        let output = output(&flood, &[], "");
        assert!(output.text.len() <= 65_535 && output.text.contains("more do not fit"));
        assert!(
            output.annotations.len() == MAX_ANNOTATIONS
                && output.summary.contains("of 3000 findings")
        );
    }
}
