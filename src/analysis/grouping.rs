//! One cause, one comment: makes one finding of all that share a cause.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::joining::JointFix;
use super::placing::{MAX_RELATED, Placed, SharedCause};
use crate::finding::{Finding, Fix, Place, Severity};
use crate::rules::{
    self, Check, broken_contract, broken_reference, deferred_data_source, enumerated, listed,
    missing_instance_key, wrong_provider,
};
use crate::terraform::loader::Loader;
use crate::terraform::tree::{file_name, shown_folder};

/// So many like findings keep a comment each, and with it a suggestion. More have one cause.
const MAX_TOLD_APART: usize = 2;

/// Several findings that make one comment.
pub struct Group {
    /// Their positions. The first speaks for all.
    pub members: Vec<usize>,
    pub fix: Option<Fix>,
    /// The members that its fix does not mend.
    unmended: Vec<usize>,
    sets_off: bool,
}

/// Notes get no comment, and ignored findings none of their own, so neither is in any group.
pub fn groups(loader: &Loader, all: &[(&Finding, &Option<SharedCause>)]) -> Vec<Group> {
    let mut by_cause = BTreeMap::<_, Vec<usize>>::new();
    for (position, (finding, cause)) in all.iter().enumerate() {
        if let Some(cause) = cause
            && finding.severity > Severity::Note
            && finding.ignored.is_none()
        {
            by_cause
                .entry(cause.key(finding))
                .or_default()
                .push(position);
        }
    }
    let follows = |position: usize| matches!(all[position].1, Some(SharedCause::Follows(_)));
    let mut groups = Vec::new();
    for mut open in by_cause.into_values().filter(|members| members.len() > 1) {
        // Addresses break a tie, so that moving a block changes no fingerprint.
        open.sort_by_cached_key(|position| {
            let it = all[*position].0;
            // GitHub shows a linked file's lines only under its real name.
            let is_link = loader.tree.real_path(&it.place.file) != it.place.file;
            let rank = (
                Reverse(it.severity),
                follows(*position),
                it.fix.is_none(),
                is_link,
            );
            (rank, &it.addresses, &it.fingerprint)
        });
        while let [first, _, ..] = open[..] {
            let (lead, cause) = all[first];
            let sets_off = matches!(cause, Some(SharedCause::SetsOff(_)));
            let is_refactoring = matches!(cause, Some(SharedCause::Refactoring(_)));
            let (mut joint, mut unmended) = (JointFix::new(loader), Vec::new());
            // A member keeps a fix that the joint one cannot take, and makes its own comment with it.
            // Only a refactoring stays one comment, since each `moved` block helps by itself.
            let belongs = |position: &mut usize| {
                let fix = &all[*position].0.fix;
                let is_needed = !follows(*position) || follows(first);
                let is_mended = match fix {
                    Some(fix) if is_needed => {
                        (lead.fix.is_some() || is_refactoring) && joint.take(fix)
                    }
                    Some(_) => true,
                    None => false,
                };
                let is_left_out =
                    !is_mended && !follows(*position) && (is_refactoring || fix.is_none());
                if is_left_out {
                    unmended.push(*position);
                }
                is_mended || is_left_out || sets_off || follows(*position) || *position == first
            };
            let members = Vec::from_iter(open.extract_if(.., belongs));
            if members.len() > 1 {
                let rule = rules::find(&lead.rule);
                let quotes_gaps = rule.is_some_and(|it| matches!(it.check, Check::Program(_)));
                groups.push(Group {
                    members,
                    fix: joint.finish(quotes_gaps),
                    unmended,
                    sets_off,
                });
            }
        }
    }
    groups
}

/// Makes one finding of each group. The result is sorted by place.
pub fn by_cause(
    loader: &Loader,
    findings: Vec<Finding>,
    causes: &[Option<SharedCause>],
) -> Vec<Finding> {
    let groups = groups(loader, &Vec::from_iter(findings.iter().zip(causes)));
    let mut left = Vec::from_iter(findings.into_iter().map(Some));
    let mut findings = Vec::new();
    for group in groups {
        let block_of = |position: &usize| {
            let member = left[*position].as_ref()?;
            let (block, folder) = (member.addresses.first()?, shown_folder(&member.module));
            Some(format!("`{block}` in `{folder}`"))
        };
        let unmended = Vec::from_iter(group.unmended.iter().filter_map(block_of));
        let members = group.members.iter().filter_map(|it| left[*it].take());
        let mut joined = as_one(members.collect(), group.fix, group.sets_off);
        if joined.fix.is_some() && !unmended.is_empty() {
            joined.explain(&format!("The fix leaves out {}.", enumerated(&unmended)));
        }
        findings.push(joined);
    }
    findings.extend(left.into_iter().flatten());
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

/// Gives like findings the same cause.
type Likeness<'f> = &'f dyn Fn(&Finding) -> Option<SharedCause>;

/// Joins the comments of one change that its author would read as repeats.
pub fn by_likeness(loader: &Loader, mut findings: Vec<Finding>) -> Vec<Finding> {
    let copied = |finding: &Finding| copied_between_folders(loader, finding);
    let likenesses: [Likeness; 8] = [
        &copied,
        &unfixed_name,
        &repeated_slip,
        &unfixed_in_one_module,
        &unfixed_in_one_type,
        &unfixed_in_one_call,
        &unfixed_on_one_line,
        &unfixed_like_lines,
    ];
    for likeness in likenesses {
        let causes = Vec::from_iter(findings.iter().map(likeness));
        findings = by_cause(loader, findings, &causes);
    }
    findings
}

/// One slip that a change copies into each environment stands in the same block and file of each.
fn copied_between_folders(loader: &Loader, finding: &Finding) -> Option<SharedCause> {
    let path = loader.tree.real_path(&finding.place.file);
    let (block, file) = (finding.addresses.first()?, file_name(&path));
    let line = finding.place.excerpt.first().map_or("", |line| line.trim());
    let key = line.split('=').next().unwrap_or_default().trim_end();
    let slip = format!("{} {key} of {block} in {file}", kind_of(finding));
    Some(SharedCause::Anywhere(slip))
}

/// A name that several modules lack was pasted into each of them.
fn unfixed_name(finding: &Finding) -> Option<SharedCause> {
    let name = finding.addresses.first()?;
    (finding.rule == broken_reference::RULE.id && finding.fix.is_none())
        .then(|| SharedCause::Anywhere(format!("{name}: {}", reason_of(finding))))
}

/// Whoever forgets a provider or misplaces an index does so in several blocks at once.
fn repeated_slip(finding: &Finding) -> Option<SharedCause> {
    if finding.rule == missing_instance_key::RULE.id {
        return Some(SharedCause::Mistake(kind_of(finding)));
    }
    // Advice that names another provider is about another mistake.
    (finding.rule == wrong_provider::RULE.id).then(|| SharedCause::Mistake(finding.advice.clone()))
}

/// With no suggestion, little is gained by a thread for each. The rules on order, splats and indexes
/// name their shared causes themselves, but each deferred read has a `depends_on` of its own.
fn unfixed_in_one_module(finding: &Finding) -> Option<SharedCause> {
    let names_causes = matches!(rules::find(&finding.rule)?.check, Check::Program(_))
        && finding.rule != deferred_data_source::RULE.id;
    (finding.fix.is_none() && !names_causes).then(|| SharedCause::Mistake(kind_of(finding)))
}

/// One misunderstanding of a resource type shows wherever the change uses that type.
fn unfixed_in_one_type(finding: &Finding) -> Option<SharedCause> {
    let rule = rules::find(&finding.rule)?;
    let (resource_type, _) = finding.addresses.first()?.split_once('.')?;
    let is_about_the_type = matches!(rule.check, Check::Inventory(_)) && resource_type != "module";
    (is_about_the_type && finding.fix.is_none()).then(|| {
        let reason = reason_of(finding);
        SharedCause::Anywhere(format!("{resource_type}: {reason} {}", kind_of(finding)))
    })
}

/// A call that lacks some inputs and sets others that are gone was written for another version of
/// its module, and is mended as a whole.
fn unfixed_in_one_call(finding: &Finding) -> Option<SharedCause> {
    let call = finding.addresses.first()?;
    let is_stale = finding.rule == broken_contract::RULE.id && call.starts_with("module.");
    (is_stale && finding.fix.is_none()).then(|| SharedCause::Mistake(call.clone()))
}

/// Whoever rewrites the line sees to all that is wrong with it.
fn unfixed_on_one_line(finding: &Finding) -> Option<SharedCause> {
    let Place { file, line, .. } = &finding.place;
    (finding.fix.is_none()).then(|| SharedCause::Anywhere(format!("{file}:{line}")))
}

/// A warning about a line that the change writes into several modules need be read only once.
fn unfixed_like_lines(finding: &Finding) -> Option<SharedCause> {
    let line = String::from_iter(finding.place.excerpt.first()?.split_whitespace());
    (finding.fix.is_none() && finding.severity == Severity::Warning)
        .then(|| SharedCause::Anywhere(format!("{line}: {}", without_names(&finding.message))))
}

/// A rule has several kinds of fault. Those with the same advice, but for the names in it, can be
/// told in one comment.
fn kind_of(finding: &Finding) -> String {
    without_names(&finding.advice)
}

/// The first sentence of its cause. The later ones tell what has been joined to it already.
fn reason_of(finding: &Finding) -> String {
    let why = without_names(&finding.why);
    let first = why.split(". ").next().unwrap_or_default();
    first.trim_end_matches('.').to_owned()
}

fn without_names(text: &str) -> String {
    text.split('`').step_by(2).collect()
}

/// Gives findings the cause that `sweep` names for them, where that joins more comments than are
/// told apart. So many come from one clean-up, rebuild or refactoring.
pub fn join_sweeps<'p>(
    all: impl Iterator<Item = &'p mut Placed>,
    sweep: impl Fn(&Placed) -> Option<SharedCause>,
) {
    let mut sweeps = BTreeMap::<_, (SharedCause, Vec<&mut Placed>)>::new();
    for placed in all.filter(|it| it.finding.severity > Severity::Note) {
        if let Some(cause) = sweep(placed) {
            let of_cause = sweeps.entry(cause.key(&placed.finding));
            of_cause.or_insert((cause, Vec::new())).1.push(placed);
        }
    }
    for (cause, members) in sweeps.into_values() {
        let comment_of = |it: &&mut Placed| match &it.shared_cause {
            Some(own) => own.key(&it.finding).concat(),
            None => it.finding.fingerprint.clone(),
        };
        if BTreeSet::from_iter(members.iter().map(comment_of)).len() > MAX_TOLD_APART {
            for placed in members {
                placed.shared_cause = Some(cause.clone());
            }
        }
    }
}

/// The first speaks for all.
fn as_one(mut others: Vec<Finding>, fix: Option<Fix>, sets_off: bool) -> Finding {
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
