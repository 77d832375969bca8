//! From a rule's draft, which speaks of nodes and spans, to a finding, which speaks of files and lines.

use rustc_hash::FxHashMap;

use crate::finding::{Edit, Finding, Fix, Place, fingerprint};
use crate::rules::Rule;
use crate::rules::support::{Change, Draft, Mark, Patch};
use crate::settings::Settings;
use crate::terraform::config::{Config, Mount};
use crate::terraform::syntax::SourceFile;

const MAX_EXCERPT_LINES: u32 = 60;
const MAX_EXCERPT_BYTES: usize = 2_000;
const MAX_RELATED: usize = 12;
/// Changes this close become one edit, and so one suggestion.
const MAX_GAP_LINES: u32 = 10;

/// A finding whose fix is not yet proved.
pub struct Found {
    pub finding: Finding,
    /// The folder whose analysis found it.
    pub root: String,
    /// What the fingerprint is made of, beside the rule and the module.
    pub identity: Vec<String>,
    pub candidates: Vec<Fix>,
    /// Addresses as seen from the root.
    pub missing_edges: Vec<(String, String)>,
}

impl Found {
    /// The fingerprint that it would have in another folder.
    pub fn fingerprint_in(&self, module: &str) -> String {
        fingerprint(
            &self.finding.rule,
            module,
            self.identity.iter().map(String::as_str),
        )
    }
}

pub fn place(config: &Config, rule: &Rule, draft: Draft, settings: &Settings) -> Option<Found> {
    let mark = in_local_code(config, draft.place);
    let owner = config.mount(mark.node);
    let module = config.module(owner).folder.clone();
    let place = locate(config, &mark);
    if settings.excludes(&place.file) {
        return None;
    }
    let mut related: Vec<Place> = Vec::new();
    for other in draft
        .related
        .into_iter()
        .take(MAX_RELATED)
        .map(|other| locate(config, &in_local_code(config, other)))
    {
        let is_same = |seen: &Place| {
            (&seen.file, seen.line, seen.column) == (&other.file, other.line, other.column)
        };
        if !is_same(&place) && !related.iter().any(is_same) {
            related.push(other);
        }
    }
    let addresses: Vec<String> = draft
        .nodes
        .iter()
        .map(|node| config.address_from(owner, *node))
        .collect();
    let identity: Vec<String> = addresses.iter().cloned().chain([draft.detail]).collect();
    Some(Found {
        finding: Finding {
            rule: rule.id.to_owned(),
            severity: settings.severity(rule.id, draft.severity)?,
            fingerprint: fingerprint(rule.id, &module, identity.iter().map(String::as_str)),
            former_fingerprints: Vec::new(),
            message: draft.message,
            why: draft.why,
            advice: draft.advice,
            module,
            addresses,
            place,
            related,
            chain: draft.chain,
            fix: None,
            ignored: None,
        },
        root: config.module(Mount::ROOT).folder.clone(),
        identity,
        candidates: draft
            .patches
            .into_iter()
            .filter_map(|patch| as_fix(config, patch, settings))
            .collect(),
        missing_edges: draft
            .missing_edges
            .iter()
            .map(|(from, to)| (config.address(*from), config.address(*to)))
            .collect(),
    })
}

/// A module called twice shows its fault twice, and that is one finding. Two faults that differ only in their
/// places are numbered.
pub fn tell_twins_apart(found: &mut Vec<Found>) {
    let mut places = FxHashMap::<String, Vec<(String, u32, u32)>>::default();
    found.retain_mut(|found| {
        let Place {
            file, line, column, ..
        } = found.finding.place.clone();
        let twins = places.entry(found.finding.fingerprint.clone()).or_default();
        if twins.contains(&(file.clone(), line, column)) {
            return false;
        } else if !twins.is_empty() {
            found.identity.push(twins.len().to_string());
            found.finding.fingerprint = found.fingerprint_in(&found.finding.module);
        }
        twins.push((file, line, column));
        true
    });
}

/// A place in a remote module becomes the call that leads to it.
fn in_local_code(config: &Config, mark: Mark) -> Mark {
    let local = config
        .ancestry(config.mount(mark.node))
        .find(|mount| config.is_local(*mount))
        .unwrap_or(Mount::ROOT);
    let call = config.seen_from(local, mark.node);
    if call == mark.node {
        return mark;
    }
    let item = config.item(call);
    let version = item
        .body()
        .argument("version")
        .or(item.body().argument("source"));
    let label = format!(
        "{} (in `{}`)",
        mark.label,
        config.address_from(local, mark.node)
    );
    Mark {
        node: call,
        span: version.map_or(item.block.header, |argument| argument.span),
        label,
    }
}

fn locate(config: &Config, Mark { node, span, label }: &Mark) -> Place {
    let file = config.module(config.mount(*node)).file(*span);
    let (line, end_line) = (file.line_of(span.start), file.line_of(span.end));
    let column = |offset| file.line_before(offset).chars().count() as u32 + 1;
    let excerpt =
        |line| file.line(line)[..file.line(line).floor_char_boundary(MAX_EXCERPT_BYTES)].to_owned();
    let blocks = &file.blocks[..file
        .blocks
        .partition_point(|block| block.span.start <= span.start)];
    let block = blocks
        .last()
        .map(|block| block.span)
        .filter(|block| block.contains(*span))
        .unwrap_or(*span);
    Place {
        file: file.path.clone(),
        line,
        end_line,
        column: column(span.start),
        end_column: column(span.end),
        label: label.clone(),
        excerpt: (line..=end_line.min(line + MAX_EXCERPT_LINES - 1))
            .map(excerpt)
            .collect(),
        block_lines: (file.line_of(block.start), file.line_of(block.end)),
    }
}

fn as_fix(config: &Config, Patch { title, changes }: Patch, settings: &Settings) -> Option<Fix> {
    let file_of = |change: &Change| config.module(config.mount(change.node)).file(change.span);
    let is_editable = |change: &Change| {
        config.is_local(config.mount(change.node))
            && !file_of(change).is_json()
            && !settings.excludes(&file_of(change).path)
    };
    if changes.is_empty() || !changes.iter().all(is_editable) {
        return None;
    }
    let mut changes: Vec<(&SourceFile, &Change)> = changes
        .iter()
        .map(|change| (file_of(change), change))
        .collect();
    changes.sort_by_key(|(file, change)| (&file.path, change.span.start, change.span.end));
    let are_near = |(file, a): &(&SourceFile, &Change), (other, b): &(&SourceFile, &Change)| {
        file.path == other.path
            && file.line_of(b.span.start) <= file.line_of(a.span.end) + MAX_GAP_LINES
    };
    Some(Fix {
        title,
        edits: changes
            .chunk_by(are_near)
            .map(as_edit)
            .collect::<Option<_>>()?,
    })
}

/// The fewest whole lines that hold some changes of one file.
fn as_edit(changes: &[(&SourceFile, &Change)]) -> Option<Edit> {
    let file = changes[0].0;
    let mut line = file.line_of(changes[0].1.span.start);
    let start = file.line_start(line) as usize;
    let end = file.line_start(file.line_of(changes.last()?.1.span.end) + 1) as usize;
    let (mut text, mut copied) = (String::new(), start);
    for (_, change) in changes {
        text.push_str(file.text.get(copied..change.span.start as usize)?);
        text.push_str(&change.text);
        copied = change.span.end as usize;
    }
    text.push_str(file.text.get(copied..end)?);
    let (old, new): (Vec<&str>, Vec<&str>) = (
        file.text[start..end].lines().collect(),
        text.lines().collect(),
    );
    let (mut old, mut new) = (&old[..], &new[..]);
    while old.len() > 1 && old.last() == new.last() {
        (old, new) = (&old[..old.len() - 1], &new[..new.len() - 1]);
    }
    while old.len() > 1 && old.first() == new.first() {
        (old, new, line) = (&old[1..], &new[1..], line + 1);
    }
    let owned = |lines: &[&str]| lines.iter().map(|line| (*line).to_owned()).collect();
    (!old.is_empty() && old != new).then(|| Edit {
        file: file.path.clone(),
        line,
        old: owned(old),
        new: owned(new),
    })
}
