//! The check run's verdict and its text.

use std::cmp::Reverse;

use super::{
    MAX_BODY, MAX_SENTENCE, clip, counted, faults, fit, ignored_by, item, location, sentence,
};
use crate::analysis::BreakingChange;
use crate::bot::analyse::{Analysed, Found};
use crate::finding::{Finding, Severity, SkipKind, Skipped};
use crate::github::{Annotation, CheckOutput, Conclusion};
use crate::report::markdown::{code, text};
use crate::report::plan::{self, Digest, Limits};
use crate::report::why_and_where;
use crate::settings::{Mistake, Strictness};
use crate::store::{Coverage, Happening, Kind, Silence, Twin};
use crate::terraform::tree::shown_folder;

/// Twenty calls. The dashboard has any beyond.
const MAX_ANNOTATIONS: usize = 1000;
/// A longer list of modules or files is cut, so that it leaves room for the others.
const MAX_LISTED_PATHS: usize = 50;
/// The summary stands above the findings, so its plan is kept short.
const SHORT_PLAN: Limits = Limits {
    tables: 10,
    rows: 30,
    minor_rows: 3,
};
const MAX_PLAN_BYTES: usize = 16_000;

#[derive(Default)]
pub struct Verdict<'a> {
    /// What the change answers for.
    pub open: Vec<&'a Finding>,
    /// Open since an earlier review, in code that this one could not read.
    pub unseen: Vec<&'a Finding>,
    pub older: Vec<&'a Finding>,
    pub ignored: Vec<(&'a Finding, Option<&'a Happening>)>,
    pub coverage: Coverage,
    plan: Option<&'a Digest>,
    skipped: &'a [Skipped],
    breaking: &'a [BreakingChange],
    changes_terraform: bool,
    hinders_its_review: bool,
    strictness: Strictness,
}

impl<'a> Verdict<'a> {
    pub fn new(found: &'a Analysed<Found>, silence: Option<Silence>) -> Self {
        Self {
            coverage: found.coverage_of_change(silence),
            plan: Some(&found.result.plan),
            skipped: &found.report().skipped,
            breaking: &found.result.review.breaking,
            changes_terraform: !found.result.diff.files.is_empty(),
            hinders_its_review: found.hinders_its_review(),
            strictness: found.settings.strictness,
            ..Self::default()
        }
    }

    pub fn output(&self) -> CheckOutput {
        let mut open = self.open.clone();
        open.sort_by_key(|finding| Reverse(finding.severity));
        let own = open.iter().map(|finding| annotation(finding));
        let of_members = open.iter().flat_map(|finding| member_annotations(finding));
        CheckOutput {
            conclusion: self.conclusion(),
            title: self.title(),
            summary: self.summary(),
            text: self.listing(&open),
            annotations: own.chain(of_members).take(MAX_ANNOTATIONS).collect(),
        }
    }

    fn conclusion(&self) -> Conclusion {
        let severities = || self.open.iter().map(|finding| finding.severity);
        if severities().any(|severity| self.strictness.fail_on.fails(severity))
            || self.fails_unreviewed()
            || self.fails_for_outage()
            || self.fails_as_before()
        {
            Conclusion::Failure
        } else if severities().any(|severity| severity > Severity::Note) || self.has_unreadable() {
            Conclusion::Neutral
        } else {
            Conclusion::Success
        }
    }

    fn fails_unreviewed(&self) -> bool {
        self.hinders_its_review && self.strictness.has_fail_on()
    }

    fn fails_for_outage(&self) -> bool {
        self.coverage.partial && self.strictness.fail_on_outage
    }

    fn fails_as_before(&self) -> bool {
        let mut unseen = self.unseen.iter();
        unseen.any(|finding| self.strictness.fail_on.fails(finding.severity))
    }

    fn has_unreadable(&self) -> bool {
        self.skipped(SkipKind::Unreadable).next().is_some()
    }

    fn skipped(&self, kind: SkipKind) -> impl Iterator<Item = &Skipped> {
        self.skipped.iter().filter(move |each| each.kind == kind)
    }

    fn title(&self) -> String {
        let coverage = &self.coverage;
        let faults = faults(self.open.iter().copied());
        let title = match faults.as_deref() {
            Some(faults) if self.has_unreadable() => {
                &format!("{faults}, and some files could not be read")
            }
            Some(faults) => faults,
            None if self.has_unreadable() => "Some files could not be read",
            None if coverage.partial => "Reviewed in part: a module's host is down",
            None if !coverage.reviewed.is_empty() => "No new errors or warnings",
            None if !coverage.excluded.is_empty() => {
                "Not reviewed: the settings exclude this change"
            }
            None if self.changes_terraform => "No module is left to review",
            None => "No Terraform changes to review",
        };
        match coverage.mistakes.len() + coverage.new_mistakes.len() {
            0 => title.to_owned(),
            count => format!("{title}; {} in the settings", counted(count, "mistake")),
        }
    }

    fn summary(&self) -> String {
        let coverage = &self.coverage;
        let skipped = |kind| self.skipped(kind).map(skipped_item);
        let sections = [
            section(
                "Breaking changes for callers in other repositories",
                self.breaking.iter().map(breaking_item),
            ),
            section(
                "Settings that were left out for a mistake",
                coverage.mistakes.iter().map(mistake_item),
            ),
            section(
                "Mistakes in this change's settings",
                coverage.new_mistakes.iter().map(mistake_item),
            ),
            section(
                "Not reviewed: could not be read",
                skipped(SkipKind::Unreadable),
            ),
            section(
                "Not reviewed: left out by `exclude`",
                path_items(&coverage.excluded),
            ),
            section(
                "Modules that could not be looked into",
                skipped(SkipKind::OpaqueModule),
            ),
            section(
                "Values that could not be worked out",
                skipped(SkipKind::UnknownValues),
            ),
            section("Reviewed", path_items(&coverage.reviewed)),
        ];
        let plan = self.plan_section();
        format!(
            "{}\n{plan}{}",
            self.sentences().join(" "),
            fit(sections.concat(), MAX_BODY - plan.len(), on_the_dashboard)
        )
    }

    fn plan_section(&self) -> String {
        let Some(digest) = self.plan.filter(|digest| !digest.is_empty()) else {
            return String::new();
        };
        let tables = plan::markdown::render_within(digest, SHORT_PLAN, MAX_PLAN_BYTES);
        format!("\n### Plan\n\n{tables}")
    }

    fn sentences(&self) -> Vec<String> {
        let mut sentences = vec![match self.coverage.reviewed.len() {
            0 => "No module was reviewed.".to_owned(),
            count => format!(
                "Reviewed {} that this change can affect.",
                counted(count, "module")
            ),
        }];
        if self.fails_unreviewed() {
            sentences.push(
                "The check fails because `fail_on` is set, and a module that could not be read may \
                 hide a fault. Mend what is listed below, or add the module to `exclude` on the \
                 base branch."
                    .into(),
            );
        }
        if self.fails_for_outage() {
            sentences.push(
                "The check fails because a module's host is down and `fail_on_outage` is set. \
                 Choose **Re-run** once it is back."
                    .into(),
            );
        }
        if self.fails_as_before() {
            sentences.push(
                "The check fails for a finding of an earlier review, which this one could not look \
                 at again."
                    .into(),
            );
        }
        if self.open.len() > MAX_ANNOTATIONS {
            sentences.push(format!(
                "The first {MAX_ANNOTATIONS} of {} findings are annotated; the dashboard has all.",
                self.open.len()
            ));
        }
        sentences.extend(self.why_no_comment().map(str::to_owned));
        sentences
    }

    fn why_no_comment(&self) -> Option<&'static str> {
        let has_only_notes = !self.open.is_empty() && faults(self.open.iter().copied()).is_none();
        Some(match self.coverage.silence {
            Some(Silence::CheckOnly) => "No comments are posted, since `check_only` is set.",
            Some(Silence::Merged) => "No comments are posted, since it is merged already.",
            Some(Silence::Paused) => "Comments are paused until `/firstapply resume`.",
            Some(Silence::Draft) => "Comments wait until the pull request is ready for review.",
            Some(Silence::Refused) => {
                "GitHub refused the comments, so the new findings are only here."
            }
            None if has_only_notes => "Notes get no comment, and are only listed here.",
            None => return None,
        })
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
                "Found earlier, and not looked at again",
                self.unseen.iter().map(|finding| item(finding)),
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

fn breaking_item(change: &BreakingChange) -> String {
    let module = shown_folder(&change.module);
    format!(
        "- {}: {}\n",
        code(&clip(module, MAX_SENTENCE)),
        sentence(&change.text)
    )
}

fn mistake_item(mistake: &Mistake) -> String {
    let place = code(&format!("{}:{}", mistake.file, mistake.line));
    format!("- {place}: {}\n", sentence(&mistake.message))
}

fn path_items(paths: &[String]) -> impl Iterator<Item = String> {
    let mut items = Vec::new();
    for path in paths.iter().take(MAX_LISTED_PATHS) {
        if path.is_empty() {
            items.push("- the root module\n".to_owned());
        } else {
            items.push(format!("- {}\n", code(&clip(path, MAX_SENTENCE))));
        }
    }
    if paths.len() > MAX_LISTED_PATHS {
        items.push(format!("- and {} more\n", paths.len() - MAX_LISTED_PATHS));
    }
    items.into_iter()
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
        message: [&finding.message, &why_and_where(finding), &finding.advice]
            .map(|part| clip(part, MAX_SENTENCE))
            .join("\n\n"),
    }
}

/// One comment speaks for all the faults of a cause, but each of their lines is marked.
fn member_annotations(finding: &Finding) -> impl Iterator<Item = Annotation> {
    finding.member_places.iter().map(|place| Annotation {
        path: place.file.clone(),
        start_line: place.line,
        end_line: place.end_line,
        message: clip(&place.label, MAX_SENTENCE).to_string(),
        ..annotation(finding)
    })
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

/// Why a review that was given up fails its check.
#[derive(Clone, Copy)]
pub enum Block {
    /// The change itself kept the review from being done.
    Refusal,
    Outage,
    /// What is known of the pull request fails the check already.
    Earlier,
}

pub fn given_up(problem: &str, kind: Kind, block: Option<Block>) -> CheckOutput {
    let why = match block {
        Some(Block::Refusal) => {
            "The check fails because `fail_on` is set, and this change may hide a fault."
        }
        Some(Block::Outage) => "The check fails because `fail_on_outage` is set.",
        Some(Block::Earlier) => {
            "The check fails because the last review of this pull request found a reason to."
        }
        None => "The settings do not make that block the merge.",
    };
    let command = if kind == Kind::PullRequest {
        ", or comment `/firstapply review`"
    } else {
        ""
    };
    let summary = format!(
        "This commit has not been reviewed: {}\n\n{why}\n\n\
         To retry once that is put right, choose **Re-run** on this check{command}.",
        text(&clip(problem, MAX_SENTENCE))
    );
    let conclusion = match block {
        Some(_) => Conclusion::Failure,
        None => Conclusion::Neutral,
    };
    plain(conclusion, "The review could not be completed", summary)
}

/// Keeps an output from passing, for the sake of another pull request with the same commit.
pub fn held_back(own: CheckOutput, twin: Twin) -> CheckOutput {
    let number = twin.number;
    let (conclusion, title, until) = if twin.blocks {
        let title = format!("The same commit fails in #{number}");
        (Conclusion::Failure, title, "passes, is closed or moves on")
    } else {
        let title = format!("Waiting for the review of #{number}");
        (Conclusion::Cancelled, title, "has been reviewed")
    };
    let summary = format!(
        "#{number} has the same commit, and GitHub shows both pull requests one check. \
         It runs again when #{number} {until}.\n\nThis pull request on its own: {}. {}",
        own.title, own.summary
    );
    CheckOutput {
        conclusion,
        title,
        summary,
        ..own
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::analyse::PLAN_LIMITS;
    use crate::bot::samples::finding;
    use crate::finding::plan::{Action, Plan};
    use crate::report::plan::testing::{environment, many};
    use crate::settings::Settings;

    fn output(open: &[Finding], skipped: &[Skipped], settings: &str) -> CheckOutput {
        let (settings, _) = Settings::load(&[("settings", settings.as_bytes())]);
        let verdict = Verdict {
            open: open.iter().collect(),
            skipped,
            strictness: settings.strictness,
            ..Verdict::default()
        };
        verdict.output()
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
    fn a_huge_plan_leaves_room_and_does_not_change_the_conclusion() {
        let block = format!("aws_db_instance.{}", "|x".repeat(500));
        let changes = many(100, Action::Destroy, &block);
        let environments = vec![environment("prod", changes); 100];
        let plan = Digest::new(Plan { environments }, PLAN_LIMITS);
        let opaque = Skipped {
            file: "example.com/a/b/c".into(),
            line: None,
            reason: "Its host is not allowed.".into(),
            kind: SkipKind::OpaqueModule,
        };
        let verdict = Verdict {
            plan: Some(&plan),
            skipped: &vec![opaque; 3000],
            ..Verdict::default()
        };
        let CheckOutput {
            conclusion,
            summary,
            ..
        } = verdict.output();
        assert_eq!(conclusion, Conclusion::Success);
        assert!(summary.len() <= 65_535 && summary.contains("could not be looked into"));
        assert!(summary.contains("| **destroy: holds data** |"));
        let tables = summary.matches("`prod`: 100 to destroy").count();
        let rest = 100 - tables;
        assert!(summary.contains(&format!("{rest} environments, with {rest}00 to destroy")));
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
