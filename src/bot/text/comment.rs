//! A finding's comment, and the body of a review. A comment says what fails and when, why, and then
//! the fix.

use super::{
    MAX_BODY, clip, counted, faults, fit, ignored_by, item, label, location, marker, sentence,
};
use crate::bot::anchor::Anchor;
use crate::finding::Finding;
use crate::report::markdown::{code, fix_diff, suggestion, text};
use crate::report::why_and_where;
use crate::store::{Status, StoredFinding, Turn};

const MAX_FIX: usize = 16_000;
const MAX_NAMES: usize = 6;
const MAX_ADDRESS: usize = 200;
/// Further findings in a review's body get one line each.
const MAX_TOLD_IN_FULL: usize = 5;

/// With no anchor, it does not assume that it stands at the fault.
pub fn open(stored: &StoredFinding, anchor: Option<&Anchor>) -> String {
    let (marker, names) = (
        marker::thread(Status::Open, &stored.finding.fingerprint),
        names(&stored.finding),
    );
    let footer = format!(
        "<sub>{names} · Reply `/firstapply explain` for more, or `/firstapply ignore REASON`.</sub>"
    );
    format!("{marker}\n{}\n\n{footer}\n", account(stored, anchor))
}

pub fn closed(stored: &StoredFinding) -> String {
    let (finding, last) = (&stored.finding, stored.last.as_ref());
    let commit = last
        .and_then(|event| event.commit_sha.as_ref())
        .map(|sha| format!(" in {sha}"))
        .unwrap_or_default();
    let verdict = match last {
        Some(event) if event.kind == Turn::Ignored => format!("**Ignored** {}", ignored_by(event)),
        Some(event) if event.kind == Turn::Withdrawn => match &event.reason {
            Some(rule) => format!(
                "**Not mended**{commit}: the object is still destroyed, or its change is refused. \
                 {} now reports it.",
                code(rule)
            ),
            None => "**Withdrawn:** this pull request no longer answers for it.".into(),
        },
        _ if stored.status == Status::Ignored => "**Ignored.**".into(),
        _ => format!("**Fixed**{commit}."),
    };
    format!(
        "{}\n{verdict}\n\n<details><summary>What was reported</summary>\n\n{} {} ({})\n\n</details>\n",
        marker::thread(stored.status, &finding.fingerprint),
        sentence(&finding.message),
        sentence(&finding.why),
        code(&finding.rule),
    )
}

/// Someone can ignore a finding again, for another reason.
pub fn has_stale_reason(body: &str, stored: &StoredFinding) -> bool {
    let ignore = stored
        .last
        .as_ref()
        .filter(|last| last.kind == Turn::Ignored);
    ignore.is_some_and(|ignore| {
        let verdict = format!("**Ignored** {}\n", ignored_by(ignore));
        !body.replace("\r\n", "\n").contains(&verdict)
    })
}

/// A later push can leave a suggestion applicable although it is no longer the proved fix.
pub fn has_stale_suggestion(body: &str, finding: &Finding) -> bool {
    let body = body.replace("\r\n", "\n");
    let is_offered = matches!(finding.fix.as_ref().map(|fix| &fix.edits[..]), Some([edit]) if body.contains(&suggestion(edit)));
    !is_offered
        && body
            .lines()
            .any(|line| line.starts_with("```") && line.trim_start_matches('`') == "suggestion")
}

/// `listed` are those of `all` that have no comment of their own.
pub fn review_body(key: &str, all: &[&StoredFinding], listed: &[&StoredFinding]) -> String {
    let of = |older: bool| {
        faults(
            all.iter()
                .filter(move |stored| stored.older == older)
                .map(|stored| &stored.finding),
        )
    };
    let counts = [
        of(false).map(|new| format!("{new} in this change")),
        of(true).map(|old| format!("{old} from before it")),
    ];
    let counts: Vec<String> = counts.into_iter().flatten().collect();
    let mut body = format!(
        "{}\nfirstapply found {}.\n\n",
        marker::review(key),
        counts.join(", and ")
    );
    if !listed.is_empty() && listed.len() < all.len() {
        body += &format!(
            "{} no comment on a line:\n\n",
            if listed.len() == 1 {
                "One has".into()
            } else {
                format!("{} have", listed.len())
            }
        );
    }
    let in_full = listed.len() <= MAX_TOLD_IN_FULL;
    let part = |stored: &&StoredFinding| match in_full {
        true => format!(
            "---\n\n{}\n\n<sub>{}</sub>\n\n",
            account(stored, None),
            names(&stored.finding)
        ),
        false => item(&stored.finding),
    };
    body + &fit(listed.iter().map(part), MAX_BODY, |rest| {
        format!("The check run lists {} more.", counted(rest, "finding"))
    })
}

fn account(stored: &StoredFinding, anchor: Option<&Anchor>) -> String {
    let finding = &stored.finding;
    let place = if anchor.is_some_and(|at| at.covers(&finding.place)) {
        String::new()
    } else {
        format!(" at {}", location(&finding.place))
    };
    let age = if stored.older {
        ", from before this change"
    } else {
        ""
    };
    let paragraphs = [
        format!(
            "**{}**{place}{age}: {}",
            label(finding.severity),
            sentence(&finding.message)
        ),
        sentence(&why_and_where(finding)),
        chain(finding),
        remedy(finding, anchor.is_some_and(|at| at.suggests)),
    ];
    paragraphs
        .into_iter()
        .filter(|paragraph| !paragraph.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}

/// One step says no more than the sentences do.
fn chain(finding: &Finding) -> String {
    let steps = finding.chain.iter().filter(|_| finding.chain.len() > 1);
    let steps = steps.map(|link| {
        format!(
            "1. {} {} {}\n",
            address(&link.from),
            text(&link.label),
            address(&link.to)
        )
    });
    fit(steps, MAX_FIX / 4, |rest| {
        format!("And {}.", counted(rest, "more step"))
    })
    .trim_end()
    .to_owned()
}

/// The rule, and the blocks involved that the sentences have not named.
fn names(finding: &Finding) -> String {
    let unnamed = finding
        .addresses
        .iter()
        .filter(|each| !finding.message.contains(*each) && !finding.why.contains(*each));
    let (rule, blocks): (_, Vec<String>) = (
        code(&finding.rule),
        unnamed.map(|each| address(each)).collect(),
    );
    match blocks.len() {
        0 => rule,
        1..=MAX_NAMES => format!("{rule} in {}", blocks.join(", ")),
        all => format!(
            "{rule} in {} and {} more",
            blocks[..MAX_NAMES].join(", "),
            all - MAX_NAMES
        ),
    }
}

fn address(address: &str) -> String {
    code(&clip(address, MAX_ADDRESS))
}

fn remedy(finding: &Finding, suggests: bool) -> String {
    let Some(fix) = &finding.fix else {
        return sentence(&finding.advice);
    };
    let block = if suggests {
        suggestion(&fix.edits[0])
    } else {
        fix_diff(fix)
    };
    match block.len() <= MAX_FIX {
        true => format!("{}:\n\n{block}", sentence(&fix.title)),
        false => format!(
            "{}. The fix is too long to show: `/firstapply fix` applies it.",
            sentence(&fix.title)
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bot::samples::{finding, stored, with_fix};

    #[test]
    fn says_what_fails_then_why_then_the_fix() {
        let stored = stored(1, with_fix(finding("m", "a", 5), &[5], "new"), Status::Open);
        let body = open(
            &stored,
            Some(&Anchor {
                path: "m/main.tf",
                lines: (5, 5),
                suggests: true,
            }),
        );
        let expected = "**Warning**: `terraform_data.a` can fail on the first apply.\n\nNothing orders it.\n\n\
                        Refer to it:\n\n```suggestion\nnew\n```\n\n<sub>`missing-dependency`";
        assert!(
            body.split_once('\n').unwrap().1.starts_with(expected),
            "{body}"
        );
        let elsewhere = open(&stored, None);
        assert!(
            elsewhere.contains("at `m/main.tf:5`") && elsewhere.contains("```diff"),
            "{elsewhere}"
        );
    }

    #[test]
    fn stays_within_githubs_limit_and_says_what_is_left_out() {
        let mut huge = with_fix(finding("m", "a", 5), &[5], &"é".repeat(100_000));
        huge.message = "*é".repeat(100_000);
        let huge = stored(1, huge, Status::Open);
        assert!(open(&huge, None).len() < 65_536 && open(&huge, None).contains("too long to show"));
        let many = vec![&huge; 500];
        let body = review_body("key", &many, &many);
        assert!(
            body.len() < 65_536 && body.contains("The check run lists 4"),
            "{}",
            body.len()
        );
    }
}
