//! One cause, one comment: makes one finding of all that share a cause.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::mem;

use rustc_hash::FxHashMap;

use super::patching::as_edits_of_one_fix;
use super::placing::{MAX_RELATED, SharedCause};
use super::proof::{TakenLines, without_layout};
use crate::finding::{Edit, Finding, Fix, Place, Severity};
use crate::rules::{self, Check, listed};
use crate::terraform::loader::Loader;
use crate::terraform::tree::shown_folder;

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

/// Notes get no comment, and ignored findings none of their own, so both stay as they are. The
/// result is sorted by place.
pub fn by_cause(
    loader: &Loader,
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
            // GitHub shows a linked file's lines only under its real name.
            let is_link = loader.tree.real_path(&it.place.file) != it.place.file;
            let rank = (
                Reverse(it.severity),
                member.follows(),
                it.fix.is_none(),
                is_link,
            );
            (rank, it.addresses.clone(), it.fingerprint.clone())
        });
        let sets_off = matches!(members[0].cause, SharedCause::SetsOff(_));
        while !members.is_empty() {
            // A fix is to mend its whole finding, so the members that it leaves make their own.
            let left = if sets_off {
                Vec::new()
            } else {
                take_unmended(loader, &mut members)
            };
            findings.push(as_one(loader, mem::replace(&mut members, left), sets_off));
        }
    }
    findings.sort_by_cached_key(|it| {
        let Place {
            file, line, column, ..
        } = &it.place;
        (
            file.clone(),
            *line,
            *column,
            it.rule.clone(),
            it.fingerprint.clone(),
        )
    });
    findings
}

/// One slip that a change copies into several folders gets the same words in each.
pub fn by_words(loader: &Loader, findings: Vec<Finding>) -> Vec<Finding> {
    let with_words = |finding: Finding| {
        let mut words = [&*finding.message, &finding.why, &finding.advice].join("\n");
        for own_name in finding.environments.iter().chain([&finding.module]) {
            words = words.replace(&format!("`{own_name}`"), "");
        }
        words.extend(finding.addresses.iter().map(String::as_str));
        (finding, Some(SharedCause::Anywhere(words)))
    };
    by_cause(loader, findings.into_iter().map(with_words))
}

/// Takes out those whose fixes cannot join that of the first, or that have one where it has none.
fn take_unmended(loader: &Loader, members: &mut Vec<Member>) -> Vec<Member> {
    let (has_fix, mut taken) = (members[0].finding.fix.is_some(), TakenLines::default());
    let is_left = |member: &mut Member| match &member.finding.fix {
        _ if member.follows() => false,
        Some(fix) => !has_fix || !taken.take(&ready_to_join(loader, fix)),
        None => has_fix,
    };
    Vec::from_iter(members.extract_if(.., is_left))
}

/// The first speaks for all.
fn as_one(loader: &Loader, mut members: Vec<Member>, sets_off: bool) -> Finding {
    if members.len() == 1 {
        return members.remove(0).finding;
    }
    let fix = joined_fix(loader, &members);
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
    let folders = others.iter().filter(|it| it.module != lead.module);
    let folders = BTreeSet::from_iter(folders.map(|it| shown_folder(&it.module)));
    if !folders.is_empty() && !sets_off {
        lead.explain(&format!(
            "The same goes for {}.",
            listed(Vec::from_iter(folders))
        ));
    }
    let place_of = |other: &Finding| Place {
        label: if other.message == lead.message {
            "and here".to_owned()
        } else {
            other.message.clone()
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
        lead.member_fingerprints.extend(other.member_fingerprints);
        lead.member_places.push(Place {
            label: other.message,
            ..other.place
        });
        lead.member_places.extend(other.member_places);
        lead.environments.extend(other.environments);
    }
    lead.environments.sort();
    lead.environments.dedup();
    lead
}

/// The first one's fix, with each other that is needed and touches none of the same lines.
fn joined_fix(loader: &Loader, members: &[Member]) -> Option<Fix> {
    let mut joined = ready_to_join(loader, members[0].finding.fix.as_ref()?);
    let mut taken = TakenLines::default();
    taken.take(&joined);
    let needed = members[1..]
        .iter()
        .filter(|it| !it.follows() || members[0].follows());
    for fix in needed.flat_map(|other| &other.finding.fix) {
        let fix = ready_to_join(loader, fix);
        if taken.take(&fix) {
            joined.edits.extend(fix.edits);
            if fix.title != joined.title {
                joined.title = "Mend each of them".to_owned();
            }
        }
    }
    joined
        .edits
        .sort_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
    joined.edits.dedup();
    // GitHub suggests only one range of lines, so edits that are near each other become one.
    let by_file = joined.edits.chunk_by(|a, b| a.file == b.file);
    let rule = rules::find(&members[0].finding.rule);
    let quotes_gaps = rule.is_some_and(|rule| matches!(rule.check, Check::Program(_)));
    let as_one = |edits: &[Edit]| {
        let file = loader.file_at(&edits[0].file).ok()?;
        as_edits_of_one_fix(&file, edits.to_vec(), quotes_gaps)
    };
    let edits: Option<Vec<_>> = by_file.map(as_one).collect();
    joined.edits = edits?.concat();
    Some(joined)
}

/// The roots that share a file each propose its edit, under their own name for it.
fn ready_to_join(loader: &Loader, fix: &Fix) -> Fix {
    let mut fix = without_layout(fix);
    for edit in &mut fix.edits {
        edit.file = loader.tree.real_path(&edit.file);
    }
    fix
}
