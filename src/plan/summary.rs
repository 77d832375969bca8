//! The steps of a plan as people are told. No value is shown.

use rustc_hash::FxHashSet;

use super::causes::Causes;
use super::comparison::Comparison;
use super::step::{Difference, Extent, Fate, Step};
use crate::catalog::lifetimes::Worth;
use crate::finding::plan::{Action, Change, Line};

pub fn changes(steps: &[Step], causes: &Causes) -> Vec<Change> {
    let mut changes: Vec<Change> = steps
        .iter()
        .filter_map(|step| change(step, causes))
        .collect();
    changes.sort_by(|a, b| (a.action, &a.address).cmp(&(b.action, &b.address)));
    changes.dedup_by(|a, b| {
        a.action == Action::Unsure && (a.action, &a.address) == (b.action, &b.address)
    });
    changes
}

fn change(step: &Step, causes: &Causes) -> Option<Change> {
    let object = step.object();
    let previous = step.previous_address().zip(step.old.as_ref());
    let gravest = || {
        step.differences
            .first()
            .map(|it| why_replaced(step, it, causes))
    };
    let (action, cause) = match step.fate {
        Fate::Stays if step.may_come_or_go() => (Action::Unsure, "what turns it on changes".into()),
        Fate::Stays if previous.is_none() => return None,
        Fate::Stays if step.statement.is_some() => {
            (Action::Move, "a `moved` block moves it".into())
        }
        Fate::Stays => (Action::Move, "`count` is added or removed".into()),
        Fate::Updated => (Action::Update, gravest()?),
        Fate::Replaced => (Action::Replace, gravest()?),
        Fate::Created => (Action::Create, "it is new".into()),
        Fate::Destroyed => (Action::Destroy, "it is no longer declared".into()),
        Fate::Forgotten => (Action::Forget, "a `removed` block lets go of it".into()),
        Fate::UnsureExtent => (Action::Unsure, why_unsure(step)),
        Fate::UnsureAddress => (Action::Unsure, "the files do not tell its keys".into()),
        Fate::Imported => (
            Action::Unsure,
            "it is imported, and may differ from its block".into(),
        ),
    };
    let is_in_doubt = object.is_in_doubt() || step.may_come_or_go();
    let (action, cause) = match action {
        Action::Unsure => (action, cause),
        _ if object.is_module => (
            Action::Unsure,
            format!("a module that cannot be read: {cause}"),
        ),
        _ if is_in_doubt => (
            Action::Unsure,
            format!("{} it, where the inputs give one: {cause}", action.as_str()),
        ),
        _ => (action, cause),
    };
    let line = causes.of(step).filter(|cause| !cause.is_in_base);
    Some(Change {
        address: object.shown(&step.address),
        action,
        previous_address: previous.map(|(address, old)| old.shown(address)),
        holds_data: object.worth() == Worth::Data,
        cause,
        line: line.map(|cause| Line {
            file: cause.file,
            number: cause.line,
        }),
    })
}

/// Why Terraform would make no plan, as a sentence.
pub fn why_refused(comparison: &Comparison) -> Option<String> {
    let head = comparison.head;
    if let Some(fault) = comparison.move_faults.first() {
        return Some(format!(
            "Terraform refuses a `moved` block with \"{}\".",
            fault.title
        ));
    }
    let mut sure = comparison
        .steps
        .iter()
        .filter(|step| !step.object().is_in_doubt());
    if let Some(step) = sure.find(|step| step.is_prevented(head)) {
        let address = step.shown();
        return Some(format!(
            "Terraform refuses this plan, since `{address}` has `prevent_destroy`."
        ));
    }
    // What fails in the base too has been applied all the same, so we misjudge it.
    let (base, rehearsed) = comparison.base.as_ref()?;
    let old = FxHashSet::from_iter(
        rehearsed
            .faults
            .iter()
            .map(|fault| base.address(fault.node)),
    );
    let sure = comparison
        .rehearsed
        .faults
        .iter()
        .filter(|fault| !fault.is_in_doubt);
    let mut failing = sure.map(|fault| (head.address(fault.node), head.in_local_code(fault.node)));
    let (_, block) = failing.find(|(address, _)| !old.contains(address))?;
    Some(format!(
        "An expression in `{}` fails, so Terraform would stop there.",
        head.address(block)
    ))
}

/// A clause, such as "`name` changes".
pub fn why_replaced(step: &Step, difference: &Difference, causes: &Causes) -> String {
    let path = &difference.path;
    let behind = causes.behind(step, difference).map(|step| step.shown());
    match behind {
        Some(behind) if path == Difference::TRIGGER => {
            format!("`{path}` names `{behind}`, which changes")
        }
        Some(behind) => format!("`{path}` is unknown until `{behind}` is applied"),
        None if difference.new.has_unknown() => format!("`{path}` is unknown until the apply"),
        None => format!("`{path}` changes"),
    }
}

fn why_unsure(step: &Step) -> String {
    let most = step.differences.iter().map(|it| it.most).max();
    let widest = step.differences.iter().find(|it| Some(it.most) == most);
    let Some(Difference {
        path, least, most, ..
    }) = widest.filter(|it| !it.path.is_empty())
    else {
        return "it is moved to another type, or only in part".into();
    };
    match (least, most) {
        _ if path == Difference::DEPENDS_ON => {
            "a module that cannot be read: what it waits for changes".into()
        }
        _ if step.object().is_module => {
            format!("a module that cannot be read: `{path}` may change")
        }
        _ if path == Difference::PROVIDER => "the settings of its provider change".into(),
        (Extent::Nothing, Extent::Replace) => format!("`{path}` may change, which may replace it"),
        (Extent::Nothing, _) => format!("`{path}` may change, in place"),
        _ => format!("`{path}` changes, which may replace it"),
    }
}
