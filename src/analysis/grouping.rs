//! One cause, one comment: makes one finding of all that share a cause.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::patching::MAX_GAP_LINES;
use super::placing::{MAX_RELATED, SharedCause};
use super::proof::TakenLines;
use crate::finding::{Edit, Finding, Fix, Place, Severity};
use crate::rules::listed;
use crate::terraform::tree::FileTree;

struct Member {
    finding: Finding,
    cause: SharedCause,
}

impl Member {
    /// Whether the fix of another member mends it too.
    fn follows(&self) -> bool {
        matches!(self.cause, SharedCause::Follows(_))
    }
}

/// Notes get no comment, and ignored findings none of their own, so both stay as they are.
pub fn by_cause(
    tree: &dyn FileTree,
    all: impl IntoIterator<Item = (Finding, Option<SharedCause>)>,
) -> Vec<Finding> {
    let (mut findings, mut groups) = (Vec::new(), FxHashMap::<_, Vec<Member>>::default());
    for (finding, cause) in all {
        let is_comment = finding.severity > Severity::Note && finding.ignored.is_none();
        let Some(cause) = cause.filter(|_| is_comment) else {
            findings.push(finding);
            continue;
        };
        let group = groups.entry(cause.key(&finding)).or_default();
        group.push(Member { finding, cause });
    }
    for mut members in groups.into_values() {
        // Addresses break a tie, so that moving a block changes no fingerprint.
        members.sort_by_cached_key(|member| {
            let it = &member.finding;
            let rank = (Reverse(it.severity), member.follows(), it.fix.is_none());
            (rank, it.addresses.clone(), it.fingerprint.clone())
        });
        let sets_off = matches!(members[0].cause, SharedCause::SetsOff(_));
        // A fix is to mend its whole finding, so the members that have none make their own.
        let has_fix = members[0].finding.fix.is_some();
        let differs =
            |it: &mut Member| !sets_off && !it.follows() && it.finding.fix.is_some() != has_fix;
        let others = Vec::from_iter(members.extract_if(.., differs));
        for group in [members, others].into_iter().filter(|it| !it.is_empty()) {
            findings.push(as_one(tree, group, sets_off));
        }
    }
    findings
}

/// The first speaks for all.
fn as_one(tree: &dyn FileTree, mut members: Vec<Member>, sets_off: bool) -> Finding {
    if members.len() == 1 {
        return members.remove(0).finding;
    }
    let fix = joined_fix(tree, &members);
    let mut others = Vec::from_iter(members.into_iter().map(|member| member.finding));
    let mut lead = others.remove(0);

    let blocks = others.iter().filter_map(|it| it.addresses.first());
    let mut blocks = Vec::from_iter(blocks.filter(|it| Some(*it) != lead.addresses.first()));
    blocks.dedup();
    let start = if sets_off {
        "It also sets off older faults of"
    } else {
        "It also affects"
    };
    if !blocks.is_empty() {
        lead.explain(&format!("{start} {}.", listed(&blocks)));
    }
    let place_of = |other: &Finding| Place {
        label: if sets_off {
            other.message.clone()
        } else {
            "and here".to_owned()
        },
        ..other.place.clone()
    };
    // The cause stays first, and the other members come before the lead's further places.
    let further = lead.related.split_off(lead.related.len().min(1));
    lead.related
        .extend(others.iter().map(place_of).chain(further));
    lead.related.truncate(MAX_RELATED);
    lead.fix = fix;
    for other in others {
        lead.member_fingerprints.push(other.fingerprint);
        lead.member_fingerprints.extend(other.former_fingerprints);
        lead.environments.extend(other.environments);
    }
    lead.environments.sort();
    lead.environments.dedup();
    lead
}

/// The first one's fix, with each other that is needed and touches none of the same lines.
fn joined_fix(tree: &dyn FileTree, members: &[Member]) -> Option<Fix> {
    let mut joined = members[0].finding.fix.clone()?;
    let mut taken = TakenLines::default();
    taken.take(&joined);
    let needed = members[1..]
        .iter()
        .filter(|it| !it.follows() || members[0].follows());
    for fix in needed.flat_map(|other| &other.finding.fix) {
        if taken.take(fix) {
            joined.edits.extend(fix.edits.iter().cloned());
            if fix.title != joined.title {
                joined.title = "Mend each of them".to_owned();
            }
        }
    }
    joined
        .edits
        .sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    joined.edits.dedup();
    joined
        .edits
        .dedup_by(|next, last| append_if_near(tree, last, next).is_some());
    Some(joined)
}

/// GitHub suggests only one range of lines, so edits that are near each other become one.
fn append_if_near(tree: &dyn FileTree, last: &mut Edit, next: &Edit) -> Option<()> {
    if last.file != next.file || next.line > last.end_line() + MAX_GAP_LINES {
        return None;
    }
    let text = String::from_utf8(tree.read(&last.file).ok()?).ok()?;
    let lines = text
        .lines()
        .take(next.line as usize - 1)
        .skip(last.end_line() as usize);
    let between = Vec::from_iter(lines.map(str::to_owned));
    last.old.extend(between.iter().chain(&next.old).cloned());
    last.new.extend(between.iter().chain(&next.new).cloned());
    Some(())
}
