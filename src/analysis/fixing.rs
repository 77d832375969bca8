//! Applies proved fixes, round by round, until none is left.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::editing::{TakenLines, apply, with_links};
use super::{Options, Report, check, review};
use crate::finding::{Finding, Fix};
use crate::terraform::edit::keep_layout;
use crate::terraform::tree::{FileTree, Links, Overlay};

/// Each costs an analysis of the whole tree.
const MAX_ROUNDS: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Fixed {
    /// The whole new content of each changed file, by its path behind any links.
    pub files: BTreeMap<String, Vec<u8>>,
    /// What each of those files held when its first fix was applied. The user may have saved it since.
    pub originals: BTreeMap<String, Vec<u8>>,
    pub applied: Vec<Finding>,
    /// What is left afterwards.
    pub remaining: Report,
}

/// Applies, in memory, the fixes of the wanted findings: of `check`, or with a base, of `review`.
pub fn fix(
    base: Option<&dyn FileTree>,
    head: &dyn FileTree,
    options: Options,
    wanted: &dyn Fn(&Finding) -> bool,
) -> Fixed {
    let analyse = |tree: &dyn FileTree| match base {
        Some(base) => review(base, tree, options).introduced,
        None => check(tree, options),
    };
    fix_reported(&analyse, head, wanted)
}

/// The same for the findings of any analysis, which is run again after each round.
pub fn fix_reported(
    analyse: &dyn Fn(&dyn FileTree) -> Report,
    head: &dyn FileTree,
    wanted: &dyn Fn(&Finding) -> bool,
) -> Fixed {
    let mut tree = Overlay {
        under: Some(head),
        files: BTreeMap::new(),
    };
    let (mut report, mut applied) = (analyse(&tree), Vec::new());
    let mut originals = BTreeMap::new();
    // By fingerprint: those whose fix brought another finding, and those that sit out until a round
    // goes well.
    let (mut given_up, mut held_back) = (FxHashSet::default(), FxHashSet::default());
    for _ in 0..MAX_ROUNDS {
        let (chosen, fixes) = choose(&tree, &report, |finding| {
            let name = &finding.fingerprint;
            wanted(finding) && !given_up.contains(name) && !held_back.contains(name)
        });
        if chosen.is_empty() && !held_back.is_empty() {
            held_back.clear();
            continue;
        }
        for edit in fixes.iter().flat_map(|fix| &fix.edits) {
            let read = || head.read(&edit.file).unwrap_or_default();
            originals.entry(edit.file.clone()).or_insert_with(read);
        }
        let Some(edited) = apply(&tree, &fixes).filter(|files| !files.is_empty()) else {
            break;
        };
        let edited = edited.into_iter().map(|file| laid_out(&tree, file));
        let next = Overlay {
            under: Some(head),
            files: tree.files.clone().into_iter().chain(edited).collect(),
        };
        let after = analyse(&next);
        // Each fix is sound alone, but two can close a cycle together.
        let names = report
            .findings
            .iter()
            .flat_map(|it| it.member_fingerprints.iter().chain([&it.fingerprint]));
        let known = FxHashSet::from_iter(names);
        let brought = after
            .findings
            .iter()
            .filter(|it| !known.contains(&it.fingerprint));
        let troubled = FxHashSet::from_iter(brought.map(|finding| &*finding.module));
        if troubled.is_empty() {
            applied.extend(chosen.into_iter().cloned());
            (tree, report) = (next, after);
            held_back.clear();
            continue;
        }
        match &suspects(chosen, &troubled)[..] {
            [culprit] => drop(given_up.insert(culprit.fingerprint.clone())),
            several => held_back.extend(half_of(several).map(|it| it.fingerprint.clone())),
        }
    }
    tree.files.retain(|path, _| head.real_path(path) == *path);
    Fixed {
        files: tree.files,
        originals,
        applied,
        remaining: report,
    }
}

/// The open findings whose fixes do not overlap, and those fixes with their links.
fn choose<'r>(
    tree: &dyn FileTree,
    report: &'r Report,
    is_open: impl Fn(&Finding) -> bool,
) -> (Vec<&'r Finding>, Vec<Fix>) {
    let (links, mut taken) = (Links::new(tree), TakenLines::default());
    let open = report.findings.iter().filter(|finding| is_open(finding));
    open.filter_map(|finding| Some((finding, with_links(&links, finding.fix.as_ref()?))))
        .filter(|(_, fix)| taken.take(fix))
        .unzip()
}

/// Each fix keeps the layout alone, but two can free a column that neither could.
fn laid_out(tree: &dyn FileTree, (path, edited): (String, Vec<u8>)) -> (String, Vec<u8>) {
    let original = tree.read(&path).unwrap_or_default();
    match (str::from_utf8(&original), str::from_utf8(&edited)) {
        (Ok(original), Ok(edited)) => (path, keep_layout(original, edited.to_owned()).into()),
        _ => (path, edited),
    }
}

/// Those of the modules that gained a finding, if there are any.
fn suspects<'r>(mut chosen: Vec<&'r Finding>, troubled: &FxHashSet<&str>) -> Vec<&'r Finding> {
    let is_near = |finding: &&Finding| troubled.contains(&*finding.module);
    if chosen.iter().any(is_near) {
        chosen.retain(is_near);
    }
    chosen
}

/// The later half of each module's findings, so that all modules are sorted out in the same rounds.
/// Where no module has two, the later half of all.
fn half_of<'r>(findings: &[&'r Finding]) -> impl Iterator<Item = &'r Finding> {
    let mut by_module = FxHashMap::<&str, Vec<&Finding>>::default();
    for finding in findings {
        by_module.entry(&finding.module).or_default().push(finding);
    }
    let groups = if by_module.len() < findings.len() {
        Vec::from_iter(by_module.into_values())
    } else {
        vec![findings.to_vec()]
    };
    let later_half = |mut group: Vec<&'r Finding>| group.split_off(group.len().div_ceil(2));
    groups.into_iter().flat_map(later_half)
}
