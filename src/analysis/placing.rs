//! From a rule's draft, which speaks of nodes and spans, to a finding, which speaks of files and
//! lines.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::masking::without_values;
use super::patching::{as_fix, as_one_fix};
use crate::finding::{Finding, Fix, Place, Severity, fingerprint};
use crate::rules::{
    Draft, Excuse, FileDraft, FileMark, InputTests, Lack, Mark, Moment, Need, Needs, Rule,
};
use crate::settings::{Settings, Subject};
use crate::terraform::program::{ModuleInstance, Node, Program};
use crate::terraform::syntax::{SourceFile, Span};

const MAX_EXCERPT_LINES: u32 = 60;
const MAX_EXCERPT_LINE_BYTES: usize = 2_000;
pub const MAX_RELATED: usize = 12;

/// A finding, with what the rest of the analysis still needs to know of it.
pub struct Placed {
    pub finding: Finding,
    /// The folder of the root whose analysis found it.
    pub root: String,
    /// The further roots whose rehearsals show it as more than a note.
    pub other_roots: BTreeSet<String>,
    /// The declarations that it is about or points at, in that root's program.
    pub involved: Vec<Node>,
    /// The other places whose change can bring it about, the likeliest first.
    pub causes: Vec<FileMark>,
    pub lacks: Option<Lack>,
    /// Each root and variable with whose default it fails, where strangers may rely on that.
    pub failing_defaults: BTreeSet<(String, String)>,
    /// The environments in which a rehearsal surely meets it.
    pub fails_in: BTreeSet<String>,
    /// What the fingerprint is made of, beside the rule and the module.
    identity: Vec<String>,
    /// The fixes that are still to be tried, the best first.
    pub candidates: Vec<Fix>,
    /// Addresses as they are seen from the root.
    pub missing_edges: Vec<(String, String)>,
    pub dependences: Vec<Dependence>,
    /// Why it is only a note, and what it would be otherwise.
    pub excuse: Option<(Excuse, Severity)>,
    pub shared_cause: Option<SharedCause>,
    /// The environments whose inputs bring it about. None means any.
    pub only_in: Vec<String>,
    /// For a plan that fails only with certain inputs.
    pub failing_inputs: Option<InputTests>,
}

/// The findings that have this in common make one comment.
#[derive(Clone)]
pub enum SharedCause {
    /// One mistake, among the findings of one rule and module.
    Mistake(String),
    /// The same, for a finding that is mended together with another of that mistake.
    Follows(String),
    /// One mistake, among the findings of one rule in any module.
    Anywhere(String),
    /// One refactoring, among the findings of one rule in any module. Its fix may leave some out.
    Refactoring(String),
    /// One line or new environment, which sets off older faults of any kind.
    SetsOff(String),
}

impl SharedCause {
    /// Keeps it from being the cause of any new finding.
    pub fn mark_as_older(&mut self) {
        let (Self::Mistake(text)
        | Self::Follows(text)
        | Self::Anywhere(text)
        | Self::Refactoring(text)
        | Self::SetsOff(text)) = self;
        text.insert_str(0, "older: ");
    }

    /// It is equal for the findings of one comment.
    pub fn key(&self, finding: &Finding) -> [String; 3] {
        match self {
            Self::SetsOff(change) => [change.clone(), String::new(), String::new()],
            Self::Anywhere(mistake) | Self::Refactoring(mistake) => {
                [mistake.clone(), finding.rule.clone(), String::new()]
            }
            Self::Mistake(mistake) | Self::Follows(mistake) => {
                [mistake, &finding.rule, &finding.module].map(String::clone)
            }
        }
    }
}

/// A [`Need`] in terms that hold in any program with its module.
#[derive(Clone)]
pub struct Dependence {
    /// That of the innermost module which holds both blocks. The addresses are seen from there.
    pub folder: String,
    pub user: String,
    pub needed: String,
    pub moment: Moment,
    pub only_to_exist: bool,
    /// The folder of the user's own module, and its address there.
    pub user_block: (String, String),
}

impl Dependence {
    fn of(
        program: &Program,
        Need {
            user,
            needed,
            moment,
            only_to_exist,
        }: Need,
    ) -> Self {
        let owner =
            program.common_instance(program.in_local_code(user), program.in_local_code(needed));
        Self {
            folder: program.module(owner).folder.clone(),
            user: program.address_from(owner, user),
            needed: program.address_from(owner, needed),
            moment,
            only_to_exist,
            user_block: program.folder_and_address(user),
        }
    }
}

impl Placed {
    /// Whether it is graver than another sighting of its fault because it has a further cause, as
    /// when a caller's inputs add a prerequisite. Each cause is a link in the finding's chain.
    pub fn says_more_than(&self, other: &Placed) -> bool {
        let (ours, theirs) = (&self.finding, &other.finding);
        ours.severity > theirs.severity
            && ours.chain.iter().any(|link| !theirs.chain.contains(link))
    }

    /// Lowers it to a note, unless the settings give its rule a severity.
    pub fn excuse(&mut self, settings: &Settings, excuse: Excuse) {
        let finding = &mut self.finding;
        if finding.severity > Severity::Note {
            self.excuse = Some((excuse, finding.severity));
            let chosen = settings.severity_of(finding, Severity::Note);
            finding.severity = chosen.unwrap_or(Severity::Note);
        }
    }

    pub fn gets_a_comment(&self) -> bool {
        self.finding.severity > Severity::Note
    }

    /// Whether it is a fault of order that an apply can win, and nothing else.
    pub fn is_a_race(&self) -> bool {
        let is_race = |it: &Dependence| matches!(it.moment, Moment::Create(_));
        !self.dependences.is_empty() && self.dependences.iter().all(is_race)
    }

    pub fn can_hold_in(&self, environment: &str) -> bool {
        self.only_in.is_empty() || self.only_in.iter().any(|name| name == environment)
    }

    /// Gives it back the severity that it had before its excuse.
    pub fn withdraw_excuse(&mut self) {
        if let Some((_, severity)) = self.excuse.take() {
            self.finding.severity = severity;
        }
    }

    /// The folders of all roots that show it.
    pub fn roots(&self) -> impl Iterator<Item = &String> {
        [&self.root].into_iter().chain(&self.other_roots)
    }

    /// What stays of its fingerprint when the faulty block gets another name.
    pub fn nameless_fingerprint(&self) -> Option<String> {
        let (block, rest) = self.identity.split_first()?;
        let (kind, _) = block.rsplit_once('.')?;
        let identity = [kind].into_iter().chain(rest.iter().map(String::as_str));
        let finding = &self.finding;
        Some(fingerprint(&finding.rule, &finding.module, identity))
    }

    /// The fingerprint that it would have in another folder.
    pub fn fingerprint_in(&self, module: &str) -> String {
        fingerprint(
            &self.finding.rule,
            module,
            self.identity.iter().map(String::as_str),
        )
    }
}

/// `None` if the settings leave it out.
pub fn place(program: &Program, rule: &Rule, draft: Draft, settings: &Settings) -> Option<Placed> {
    let marks = [&draft.place].into_iter().chain(&draft.related);
    let mut involved: Vec<Node> = marks.map(|mark| mark.node).collect();
    involved.extend(&draft.about);

    let mark = in_local_code(program, draft.place);
    let owner = program.module_instance(mark.node);
    let module = program.module(owner).folder.clone();
    let place = locate(program, mark);
    if settings.excludes(&place.file) {
        return None;
    }

    let mut related: Vec<Place> = Vec::new();
    for mark in draft.related.into_iter().take(MAX_RELATED) {
        let other = locate(program, in_local_code(program, mark));
        if start_of(&other) != start_of(&place)
            && related
                .iter()
                .all(|seen| start_of(seen) != start_of(&other))
        {
            related.push(other);
        }
    }

    let addresses: Vec<String> = draft
        .about
        .iter()
        .map(|node| program.address_from(owner, *node))
        .collect();
    let identity = addresses.iter().chain([&draft.detail]).cloned().collect();
    let with_detail = |detail: &String| {
        let identity = addresses.iter().chain([detail]);
        fingerprint(rule.id, &module, identity.map(String::as_str))
    };
    let subject = Subject::new(&place.file, &addresses);
    let finding = Finding {
        rule: rule.id.to_owned(),
        severity: settings.severity(rule.id, subject, draft.severity)?,
        fingerprint: with_detail(&draft.detail),
        former_fingerprints: draft.former_details.iter().map(with_detail).collect(),
        member_fingerprints: Vec::new(),
        member_places: Vec::new(),
        message: draft.message,
        why: draft.why,
        advice: draft.advice,
        module,
        addresses,
        environments: Vec::new(),
        place,
        related,
        chain: draft.chain,
        fix: None,
        ignored: None,
    };
    let mut placed = Placed {
        finding,
        excuse: None,
        shared_cause: draft.cause.map(match draft.is_mended_with_another {
            true => SharedCause::Follows,
            false => SharedCause::Mistake,
        }),
        only_in: draft.only_in,
        failing_inputs: draft.failing_inputs,
        other_roots: BTreeSet::new(),
        root: program.module(ModuleInstance::ROOT).folder.clone(),
        involved,
        causes: Vec::new(),
        lacks: None,
        failing_defaults: BTreeSet::new(),
        fails_in: BTreeSet::new(),
        identity,
        candidates: draft
            .patches
            .into_iter()
            .filter_map(|patch| as_fix(program, patch, settings))
            .collect(),
        missing_edges: draft
            .missing_edges
            .iter()
            .map(|(from, to)| (program.address(*from), program.address(*to)))
            .collect(),
        dependences: draft
            .needs
            .iter()
            .map(|need| Dependence::of(program, *need))
            .collect(),
    };
    if let Some(excuse) = draft.excuse {
        placed.excuse(settings, excuse);
    }
    Some(placed)
}

/// `root` is the folder whose analysis found it. `None` if the settings leave it out.
pub fn place_in_files(
    root: &str,
    rule: &Rule,
    draft: FileDraft,
    settings: &Settings,
) -> Option<Placed> {
    let subject = Subject::new(&draft.place.file.path, &draft.addresses);
    let severity = settings.severity(rule.id, subject, draft.severity)?;
    place_with_severity(root, rule, draft, severity, settings)
}

/// As [`place_in_files`], where the settings have already been asked for the severity.
pub fn place_with_severity(
    root: &str,
    rule: &Rule,
    draft: FileDraft,
    severity: Severity,
    settings: &Settings,
) -> Option<Placed> {
    if settings.excludes(&draft.place.file.path) {
        return None;
    }
    let located = |mark: FileMark| locate_in(&mark.file, mark.span, mark.label);
    let is_sure = draft.severity == Severity::Error;
    let fails_in = draft
        .environments
        .iter()
        .filter(|_| is_sure)
        .cloned()
        .collect();
    let mut identity = draft.addresses.clone();
    identity.push(draft.detail);
    let mut seen = FxHashSet::from_iter([draft.place.span]);
    let related = draft
        .related
        .into_iter()
        .filter(|mark| seen.insert(mark.span));
    let related = related.take(MAX_RELATED);
    let finding = Finding {
        rule: rule.id.to_owned(),
        severity,
        fingerprint: fingerprint(rule.id, &draft.module, identity.iter().map(String::as_str)),
        former_fingerprints: Vec::new(),
        member_fingerprints: Vec::new(),
        member_places: Vec::new(),
        message: draft.message,
        why: draft.why,
        advice: draft.advice,
        module: draft.module,
        addresses: draft.addresses,
        environments: draft.environments,
        place: located(draft.place),
        related: related.map(located).collect(),
        chain: Vec::new(),
        fix: None,
        ignored: None,
    };
    // The indexes of one block that fail together lack the same guard.
    let block = finding
        .addresses
        .first()
        .filter(|_| rule.needs() == Needs::Failure);
    Some(Placed {
        excuse: None,
        only_in: Vec::new(),
        failing_inputs: None,
        other_roots: BTreeSet::new(),
        shared_cause: (draft.cause.map(SharedCause::Anywhere))
            .or(block.cloned().map(SharedCause::Mistake)),
        finding,
        root: root.to_owned(),
        involved: Vec::new(),
        causes: draft.causes,
        lacks: draft.lacks,
        failing_defaults: draft
            .failing_defaults
            .into_iter()
            .map(|name| (root.to_owned(), name))
            .collect(),
        fails_in,
        identity,
        candidates: Vec::from_iter(as_one_fix(draft.patches, settings)),
        missing_edges: Vec::new(),
        dependences: Vec::new(),
    })
}

fn start_of(place: &Place) -> (String, u32, u32) {
    (place.file.clone(), place.line, place.column)
}

/// A module that is called twice shows its fault twice, and that is one finding. Two faults that
/// differ only in their places are numbered.
pub fn tell_twins_apart(all: Vec<Placed>) -> Vec<Placed> {
    let mut kept: Vec<Placed> = Vec::new();
    let mut positions_by_fingerprint = FxHashMap::<String, Vec<usize>>::default();
    for mut placed in all {
        let twins = positions_by_fingerprint
            .entry(placed.finding.fingerprint.clone())
            .or_default();
        let start = start_of(&placed.finding.place);
        let number = twins
            .iter()
            .position(|twin| start_of(&kept[*twin].finding.place) == start)
            .unwrap_or(twins.len());
        if number > 0 {
            placed.identity.push(number.to_string());
            placed.finding.fingerprint = placed.fingerprint_in(&placed.finding.module);
        }
        match twins.get(number) {
            Some(&twin) if placed.says_more_than(&kept[twin]) => kept[twin] = placed,
            Some(_) => {}
            None => {
                twins.push(kept.len());
                kept.push(placed);
            }
        }
    }
    kept
}

/// A place in a remote module becomes the call that leads to it.
fn in_local_code(program: &Program, mark: Mark) -> Mark {
    let call = program.in_local_code(mark.node);
    if call == mark.node {
        return mark;
    }
    let inner = program.address_from(program.module_instance(call), mark.node);
    Mark::new(
        call,
        program.declaration(call).version_span(),
        format!("{} (in `{inner}`)", mark.label),
    )
}

fn locate(program: &Program, Mark { node, span, label }: Mark) -> Place {
    locate_in(program.file(node, span), span, label)
}

pub fn locate_line(file: &SourceFile, line: u32, label: String) -> Place {
    locate_in(file, file.text_of_line(line), label)
}

fn locate_in(file: &SourceFile, span: Span, label: String) -> Place {
    let (line, end_line) = file.lines_of(span);
    let column = |offset| file.line_before(offset).chars().count() as u32 + 1;
    let mut excerpt = without_values(file, line..=end_line.min(line + MAX_EXCERPT_LINES - 1));
    for line in &mut excerpt {
        line.truncate(line.floor_char_boundary(MAX_EXCERPT_LINE_BYTES));
    }
    let blocks_before = &file.blocks[..file
        .blocks
        .partition_point(|block| block.span.start <= span.start)];
    let block = match blocks_before.last() {
        Some(block) if block.span.contains(span) => block.span,
        _ => span,
    };
    Place {
        file: file.path.clone(),
        line,
        end_line,
        column: column(span.start),
        end_column: column(span.end),
        label,
        excerpt,
        block_lines: file.lines_of(block),
    }
}
