//! The `moved` blocks that Terraform refuses.

use super::pivot::Recreation;
use super::{RULE, fixes};
use crate::finding::Severity;
use crate::plan::{MoveFault, Statement};
use crate::rules::FileMark;
use crate::rules::planned::{Loss, Scene, Sighting};

pub fn sightings(scene: &Scene) -> Vec<Sighting> {
    let faults = scene.comparison.move_faults.iter();
    faults.filter_map(|fault| sighting(scene, fault)).collect()
}

/// Whether a refused block speaks of the object, so that a second block would only contradict it.
pub fn explains(scene: &Scene, recreation: &Recreation) -> bool {
    scene
        .head()
        .budget
        .spend(scene.comparison.move_faults.len());
    scene.comparison.move_faults.iter().any(|fault| {
        let statement = &scene.comparison.statements[fault.statement];
        [recreation.old().address(), recreation.new_address()]
            .into_iter()
            .any(|it| statement.starts_at(it) || statement.leads_to(it))
    })
}

fn sighting(scene: &Scene, fault: &MoveFault) -> Option<Sighting> {
    let (head, statements) = (scene.head(), &scene.comparison.statements);
    let statement = Some(&statements[fault.statement]).filter(|it| head.is_local(it.module))?;
    let (from, to) = (
        statement.written(&statement.subject),
        statement.written(statement.destination()?),
    );
    let mark = |it: &Statement, label| FileMark::new(&it.file, it.header, label);
    let own = mark(statement, "is refused");
    let cause = match scene.causes.of_statement(statement) {
        Some(_) => None,
        None => scene.mark(
            scene.causes.of_address(&statement.subject),
            "declares it again",
        ),
    };
    let message = format!("The next plan fails with \"{}\".", fault.title);
    let folder = &head.module(statement.module).folder;
    let mut draft = scene.draft(
        Severity::Error,
        folder,
        cause.unwrap_or(own.clone()),
        message,
    );
    (draft.addresses, draft.detail) = (vec![from.clone()], "refused".into());
    draft.related.push(own);

    let backwards = losses_if_backwards(scene, statement);
    let (why, advice) = match fault.other.map(|position| &statements[position]) {
        Some(other) if fault.title == MoveFault::CYCLE => {
            draft.related.push(mark(other, "moves what is around it"));
            let why =
                format!("Another `moved` block moves the module that holds `{from}` or `{to}`.");
            (
                why,
                "Move the module's contents one by one, or apply one move before the other.",
            )
        }
        Some(other) => {
            draft.related.push(mark(other, "disagrees"));
            let why = format!("Another `moved` block also starts at `{from}` or ends at `{to}`.");
            (
                why,
                "Keep one of the two. Moves that follow one another must form a chain.",
            )
        }
        None if from == to => (
            format!("The block moves `{from}` to itself."),
            "Put the old address in `from`.",
        ),
        None if !backwards.is_empty() => {
            draft.patches =
                fixes::rewritten(statement, [to.clone(), from.clone()]).unwrap_or_default();
            let why = format!(
                "The block is backwards: `{to}` is the old address, and `{from}` the new one."
            );
            (why, "Swap `from` and `to`.")
        }
        None => (
            format!("The block moves `{from}` away, but the configuration still declares that."),
            "Give the new object another address, or delete the `moved` block once every state has had it.",
        ),
    };
    (draft.why, draft.advice) = (why, advice.into());
    Some(Sighting {
        rule: &RULE,
        draft,
        chain: Vec::new(),
        losses: backwards,
    })
}

/// The objects at a statement's destination, if the head has nothing there.
fn losses_if_backwards(scene: &Scene, statement: &Statement) -> Vec<Loss> {
    let steps = scene.comparison.steps.iter();
    scene.head().budget.spend(steps.len());
    let there = Vec::from_iter(steps.filter(|step| statement.leads_to(&step.address)));
    if there
        .iter()
        .any(|step| step.new.is_some() || step.statement.is_some())
    {
        return Vec::new();
    }
    there.iter().map(|step| Loss::of(step.object())).collect()
}
