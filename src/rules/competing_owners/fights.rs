//! An argument that holds all of something, against a block that adds one of those by itself.

use rustc_hash::{FxHashMap, FxHashSet};

use super::MAX_ALTERNATIVES;
use super::claims::{Reader, exist_together};
use super::listing::Elements;
use super::marking::{Party, address_of, draft_of_pair};
use super::names::{Names, given};
use crate::catalog::ownership::{self, Fight, Tie};
use crate::finding::Severity;
use crate::plan::{Object, default_of, ignores, value_at};
use crate::rules::FileDraft;
use crate::rules::rehearsed::Inventory;
use crate::terraform::syntax::ExprKind;

pub fn check(names: &Names) -> Vec<FileDraft> {
    let inventory = names.inventory;
    let (mut drafts, mut kinds) = (Vec::new(), FxHashSet::default());
    let all = inventory.objects.iter().map(|object| &*object.kind);
    for kind in all.filter(|kind| kinds.insert(*kind)) {
        for fight in ownership::fights_of(kind) {
            let mut seen = FxHashSet::default();
            let mut elements = Elements::default();
            for [part, whole] in pairs(names, kind, &fight) {
                if !seen.contains(&(part.node, whole.node))
                    && applies(&fight, part)
                    && removes(inventory, &fight, whole)
                    && !elements.lists(inventory.scene.program, &fight, whole, part)
                {
                    seen.insert((part.node, whole.node));
                    drafts.extend(draft(inventory, &fight, part, whole));
                }
            }
        }
    }
    drafts
}

/// Each object of a type with the whole that it belongs to.
fn pairs<'a>(names: &Names<'a>, kind: &str, fight: &Fight) -> Vec<[&'a Object; 2]> {
    let inventory = names.inventory;
    let (parts, wholes) = (inventory.of_kind(kind), inventory.of_kind(&fight.whole));
    if wholes.is_empty() {
        return Vec::new();
    }
    let with_whole = |find: &dyn Fn(&Object) -> Option<&'a Object>| {
        let pairs = parts.iter().filter_map(|part| Some([*part, find(part)?]));
        pairs.collect()
    };
    match &fight.tie {
        Tie::Names(path) => {
            let uncounted = wholes.iter().filter(|it| it.address().has_unsure_key());
            let uncounted = FxHashMap::from_iter(uncounted.map(|it| (it.node, *it)));
            with_whole(&|part| {
                let referred = inventory.scene.program.block_in_argument(part.node, path);
                let Some(whole) = names.named(part, &given(&part.arguments, path)?, &fight.whole)
                else {
                    return uncounted.get(&referred?).copied();
                };
                (referred == Some(whole.node) || exist_together(part, whole)).then_some(whole)
            })
        }
        Tie::Same { whole, part } => {
            // One reader, so that both sides take a name for the same object.
            let reader = Reader::new(names, kind);
            let digest = |object: &Object, words| {
                let reading = reader.read(object, words)?;
                Some((reading.digest, reading.account))
            };
            let mut by_digest = FxHashMap::<_, Vec<&Object>>::default();
            for object in wholes {
                if let Some(digest) = digest(object, whole) {
                    by_digest.entry(digest).or_default().push(object);
                }
            }
            with_whole(&|object| {
                let same = by_digest.get(&digest(object, part)?)?.iter().copied();
                (same.take(MAX_ALTERNATIVES)).find(|whole| exist_together(object, whole))
            })
        }
    }
}

fn applies(fight: &Fight, part: &Object) -> bool {
    fight.when.is_none_or(|(path, wanted)| {
        let value = given(&part.arguments, path).or_else(|| default_of(&part.kind, path));
        value.is_some_and(|value| value.as_text().as_deref() == Some(wanted))
    })
}

/// Whether an apply of the whole surely takes away what its argument does not hold.
fn removes(inventory: &Inventory, fight: &Fight, whole: &Object) -> bool {
    let declaration = inventory.scene.program.declaration(whole.node);
    if ignores(declaration, fight.argument) {
        return false;
    }
    let Some(held) = value_at(&whole.arguments, fight.argument).filter(|_| !fight.resets) else {
        return fight.resets;
    };
    let written = declaration.body().value(fight.argument);
    match held.as_elements() {
        // An input that is left empty mostly stands for "not set".
        Some([]) => written.is_some_and(|it| matches!(it.kind, ExprKind::Tuple(_))),
        // An unsure block stands for any number of them.
        Some(all) => written.is_some() || all.iter().any(|block| !block.is_unsure()),
        None => held.is_surely_set(),
    }
}

fn draft(inventory: &Inventory, fight: &Fight, part: &Object, whole: &Object) -> Option<FileDraft> {
    let (argument, [adder, owner]) = (fight.argument, [part, whole].map(address_of));
    let (of_part, of_whole) = match &fight.tie {
        Tie::Names(path) => (vec![*path], Vec::new()),
        Tie::Same { whole, part } => {
            let paths =
                |words: &[ownership::Word]| Vec::from_iter(words.iter().map(|it| it.paths[0]));
            (paths(part), paths(whole))
        }
    };
    let parties = [
        &Party {
            object: part,
            paths: of_part,
            label: format!("`{adder}` adds to it here"),
        },
        &Party {
            object: whole,
            paths: [argument].into_iter().chain(of_whole).collect(),
            label: format!("`{owner}` holds all of it here"),
        },
    ];
    let message = format!("`{owner}` removes what `{adder}` adds, so each apply undoes the last.");
    let severity = inventory.severity_of_failure(part).min(Severity::Warning);
    let mut draft = draft_of_pair(inventory, parties, severity, message)?;
    let (kind, part_kind) = (&whole.kind, &part.kind);
    draft.why = format!(
        "The `{argument}` of `{kind}` is authoritative: what it does not hold is taken away"
    );
    let is_written = value_at(&whole.arguments, argument).is_some();
    (draft.why, draft.advice) = if is_written {
        let advice = format!("Put everything into `{argument}`, or use only `{part_kind}`.");
        (format!("{}.", draft.why), advice)
    } else {
        let advice =
            format!("Set `{argument}` in place of this block, or add it to `ignore_changes`.");
        (format!("{}, also where it is left out.", draft.why), advice)
    };
    draft.detail += &format!(" against {kind}.{argument}");
    let (folder, address) = inventory.scene.program.folder_and_address(whole.node);
    draft.cause = Some(format!("{folder} {address} against its parts"));
    Some(draft)
}
