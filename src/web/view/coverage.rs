//! What a review or a scan covered, what it left out, and why it posted no comment.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::parts::card;
use super::text::{counted, number, prose, short_commit};
use crate::finding::{SkipKind, Skipped};
use crate::settings::Mistake;
use crate::store::dashboard::Review;
use crate::store::{Coverage, Silence};

const SHOWN_REASONS: usize = 50;
const SHOWN_PLACES: usize = 50;

/// What a reader must know before taking "no findings" for "no faults".
pub fn caveats(review: &Review) -> Vec<Markup> {
    let mut caveats = Vec::new();
    let unread = review.unread() as i64;
    if unread > 0 && review.modules == 0 {
        caveats.push(html! { "None of its Terraform could be read, so nothing was checked." });
    } else if unread > 0 {
        caveats.push(html! {
            (counted(unread, "file or module", "files or modules")) " could not be read, so findings may be missing."
        });
    }
    let Some(coverage) = &review.coverage else {
        return caveats;
    };
    if coverage.partial {
        caveats.push(html! { "The host of a remote module was down, so findings may be missing." });
    }
    if !coverage.excluded.is_empty() && review.modules == 0 && unread == 0 {
        caveats.push(prose(
            "Nothing was checked: `exclude` in the settings leaves out all of its Terraform.",
        ));
    } else if !coverage.excluded.is_empty() && review.pull_request.is_some() {
        caveats.push(prose(
            "`exclude` in the settings leaves out a part of this change.",
        ));
    }
    if !coverage.mistakes.is_empty() {
        caveats.push(html! { "The settings have a mistake, so a part of them was not used." });
    }
    if !coverage.new_mistakes.is_empty() {
        caveats.push(html! { "This change writes a mistake into the settings." });
    }
    caveats.extend(coverage.silence.map(|silence| prose(why_silent(silence))));
    caveats
}

fn why_silent(silence: Silence) -> &'static str {
    match silence {
        Silence::CheckOnly => "No comments are posted, since `check_only` is set.",
        Silence::Merged => "No comments were posted, since it was merged before its review.",
        Silence::Paused => "Comments are paused until someone says `/firstapply resume`.",
        Silence::Draft => "Comments wait until the pull request is ready for review.",
        Silence::Refused => {
            "GitHub refused the comments, so new findings are only in the check and here."
        }
    }
}

/// Nothing for a review that ended in an error, which covered nothing.
pub fn details(title: &str, review: Option<&Review>) -> Markup {
    let Some(review) = review.filter(|review| review.outcome != "error") else {
        return html! {};
    };
    let unknown = Coverage::default();
    let coverage = review.coverage.as_ref().unwrap_or(&unknown);
    let body = html! {
        ul.list #coverage {
            li {
                p {
                    "Analysed " (counted(review.modules.into(), "module", "modules"))
                    " at " span.mono { (short_commit(&review.commit)) }
                }
                (paths(&coverage.reviewed))
            }
            @if !coverage.excluded.is_empty() {
                li { p { "Left out by " code { "exclude" } } (paths(&coverage.excluded)) }
            }
            (mistakes("Mistake in the settings", &coverage.mistakes))
            (mistakes("Mistake in this change's settings", &coverage.new_mistakes))
            (skipped(&review.skipped))
        }
    };
    card(title, None, body)
}

fn paths(paths: &[String]) -> Markup {
    html! {
        p.row.paths.soft {
            @for path in paths.iter().take(SHOWN_PLACES) {
                @if path.is_empty() { span { "the top folder" } } @else { span.mono { (path) } }
            }
            @if paths.len() > SHOWN_PLACES { span { (more(paths.len() - SHOWN_PLACES)) } }
        }
    }
}

fn mistakes(heading: &str, mistakes: &[Mistake]) -> Markup {
    html! {
        @for mistake in mistakes.iter().take(SHOWN_REASONS) {
            li { p { (heading) ": " (prose(&mistake.message)) } p.mono.soft { (mistake.file) ":" (mistake.line) } }
        }
        @if mistakes.len() > SHOWN_REASONS { li.soft { (more(mistakes.len() - SHOWN_REASONS)) } }
    }
}

fn skipped(skipped: &[Skipped]) -> Markup {
    let mut by_reason: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for skip in skipped {
        let place = match skip.line {
            Some(line) => format!("{}:{line}", skip.file),
            None => skip.file.clone(),
        };
        by_reason
            .entry((skip.kind, &skip.reason))
            .or_default()
            .push(place);
    }
    let hidden: usize = by_reason.values().skip(SHOWN_REASONS).map(Vec::len).sum();
    html! {
        @for ((kind, reason), places) in by_reason.iter().take(SHOWN_REASONS) {
            li {
                p {
                    @match kind {
                        SkipKind::Unreadable => "Could not be read: ",
                        SkipKind::UnknownValues => "Its values are unknown: ",
                        SkipKind::OpaqueModule => "Could not be looked into: ",
                    }
                    (prose(reason))
                }
                (paths(places))
            }
        }
        @if hidden > 0 { li.soft { (more(hidden)) } }
    }
}

fn more(count: usize) -> String {
    format!("And {} more, which the API lists.", number(count as i64))
}
