//! A changed argument replaces an object that holds data, or whose address others rely on.

use std::sync::Arc;

use super::scene::{Scene, Sighting, named};
use crate::catalog::lifetimes::{self, Worth};
use crate::catalog::{self, traits};
use crate::environments::is_for_trying_out;
use crate::finding::Severity;
use crate::plan::{Difference, Object, Step, value_at, why_replaced};
use crate::rules::{Check, Excuse, Rule};
use crate::terraform::program::Node;
use crate::terraform::unknowns::deferral;

pub static RULE: Rule = Rule {
    id: "forced-replacement",
    summary: "A changed argument that replaces something which holds data or an address",
    severity: Severity::Error,
    manual: include_str!("../../../docs/rules/forced-replacement.md"),
    check: Check::Plan(check),
};

fn check(scene: &Scene) -> Vec<Sighting> {
    let blocks = scene.by_block(|step| {
        // Whoever writes `replace_triggered_by` means the replacement.
        let difference = step.forcing().find(|it| it.path != Difference::TRIGGER)?;
        (step.object().worth() >= Worth::Address).then_some(difference)
    });
    let sightings = blocks
        .iter()
        .filter_map(|(steps, difference)| sighting(scene, steps, difference));
    sightings.collect()
}

fn sighting(scene: &Scene, steps: &[&Step], difference: &Difference) -> Option<Sighting> {
    let object = steps[0].object();
    let is_restored = |it: &Difference| traits::restores_data(&it.path) && it.new.is_surely_set();
    let both_have = |arguments: &[String]| {
        let has = |side: &Option<Arc<Object>>, path: &String| {
            let value = side.as_ref().and_then(|it| value_at(&it.arguments, path));
            value.is_some_and(|it| it.is_surely_set())
        };
        let sides = [&steps[0].old, &steps[0].new];
        sides
            .into_iter()
            .all(|side| arguments.iter().any(|path| has(side, path)))
    };
    let is_new_image = (steps[0].forcing()).any(|it| traits::image_arguments().contains(&it.path));
    let (severity, loss, way_out) = match object.worth() {
        Worth::Data if both_have(traits::replica_arguments()) => (
            Severity::Note,
            "the replica is away until it is filled again",
            "move its users over",
        ),
        _ if is_new_image => (
            Severity::Note,
            "it starts again from its image",
            "move its users over",
        ),
        Worth::Data if steps[0].differences.iter().any(is_restored) => (
            Severity::Warning,
            "what was written since the snapshot is lost",
            "move its users over",
        ),
        Worth::Data => (Severity::Error, "the data is lost", "copy the data to it"),
        _ => (
            Severity::Warning,
            "others lose the address that they rely on",
            "move its users over",
        ),
    };
    let message = format!("The next apply replaces {}, and {loss}.", named(steps));
    let mut sighting = scene.sighting(&RULE, steps, severity, message)?;
    let draft = &mut sighting.draft;
    if let Some(cause) = &mut draft.cause {
        *cause += &format!(" for {}", difference.path);
    }
    draft.why = format!(
        "{}, and the provider cannot change it in place.",
        why_replaced(steps[0], difference, scene.causes)
    );
    if scene.comparison.is_paired(steps[0]) {
        draft.why += " Its address changes too, but a `moved` block would not save it.";
    }
    draft.advice = format!(
        "Keep the old value. Or add the new object beside the old one, {way_out}, and delete the old one later."
    );
    let starts_afresh = lifetimes::starts_afresh(&object.kind)
        || both_have(traits::image_arguments())
        || scene.environment.is_some_and(is_for_trying_out);
    let is_asked_for = |step: &&Step| {
        let (is_renamed, is_put_elsewhere) =
            (is_renamed(scene, step), is_put_elsewhere(scene, step));
        if starts_afresh {
            return is_renamed || is_put_elsewhere;
        }
        // Nobody expects an address to follow both to another name and to another place.
        is_renamed && is_put_elsewhere && !matches!(object.worth(), Worth::Secret | Worth::Data)
    };
    if steps.iter().all(is_asked_for) {
        draft.excuse(Excuse::AskedFor);
    }
    // A forced destroy also deletes the records that others have put into a zone.
    let loses_nothing = |old: &Object| is_private(old) && !may_be_disposable(old);
    if (steps.iter()).all(|step| step.old.as_deref().is_some_and(loses_nothing)) {
        draft.excuse(Excuse::HasNoAddress);
    }
    let read = deferred_read(scene, steps[0], difference);
    if let Some(data_source) = read {
        let data_source = scene.head().address(data_source);
        draft.why +=
            &format!(" It comes from `{data_source}`, whose read a `depends_on` puts off.");
        draft.advice =
            "Remove that `depends_on`, or read the value outside its reach and pass it in.".into();
        // That happens at every such change, and the author has said that the contents may go.
        if is_disposable(object) {
            draft.severity = Severity::Note;
        }
    }
    // Nearly any change defers such a value, so a guess that the object exists would comment on all.
    let is_deferred = read.is_some()
        || (difference.new.has_unknown() && scene.causes.behind(steps[0], difference).is_none());
    if is_deferred
        && steps
            .iter()
            .all(|step| !step.object().location.conditions.is_empty())
    {
        draft.excuse(Excuse::InputsNobodyGives);
    }
    Some(sighting)
}

/// Whether the author has written another name for this very object. A changed prefix, or a name
/// that is only computed in a new way, may replace it unawares.
fn is_renamed(scene: &Scene, step: &Step) -> bool {
    let Some(identity) = catalog::identity(&step.object().kind) else {
        return false;
    };
    let Some(name) = step.forcing().find(|it| it.path == identity.name_argument) else {
        return false;
    };
    let cause = scene.mark(scene.causes.of(step), "");
    // An empty string is no name, and a line may well hold one for another reason.
    let written = name.new.as_str().filter(|it| !it.is_empty());
    let is_on_changed_line = (cause.zip(written))
        .is_some_and(|(line, new)| line.file.slice(line.span).contains(&format!("\"{new}\"")));
    is_on_changed_line || scene.causes.is_reworded(step, name)
}

/// Only an edit in the object's own block counts, since one line elsewhere may place many objects.
fn is_put_elsewhere(scene: &Scene, step: &Step) -> bool {
    let mut places = step.forcing().filter(|it| traits::may_place(&it.path));
    // Where data is at stake, a place that is only computed in a new way is not enough.
    places.any(|place| match step.object().worth() {
        Worth::Data => scene.causes.is_reworded(step, place),
        _ => scene.causes.in_own_block(step, place).is_some(),
    })
}

/// The data source that makes an argument unknown only because it is told to wait.
fn deferred_read(scene: &Scene, step: &Step, difference: &Difference) -> Option<Node> {
    let (head, behind) = (scene.head(), scene.causes.behind(step, difference)?);
    let ends_a_value = |node| {
        let declaration = head.declaration(node);
        declaration.is_resource() || declaration.is_module_call() && !head.is_completion(node)
    };
    let sources = head
        .graph()
        .nearest_prerequisites(step.new.as_ref()?.node, ends_a_value);
    if sources.contains(&behind.new.as_ref()?.node) {
        return None;
    }
    let mut data_sources = sources
        .into_iter()
        .filter(|it| head.declaration(*it).is_data_source());
    data_sources.find(|it| deferral::has_depends_on(head, *it))
}

fn is_private(object: &Object) -> bool {
    let blocks =
        lifetimes::private_with(&object.kind).and_then(|it| value_at(&object.arguments, it));
    blocks.is_some_and(|all| {
        all.as_elements()
            .is_some_and(|all| all.iter().any(|it| !it.is_unsure()))
    })
}

fn may_be_disposable(object: &Object) -> bool {
    let flags = traits::discarding_arguments().iter();
    let mut given = flags.filter_map(|path| value_at(&object.arguments, path));
    given.any(|it| !it.is_null() && it.as_bool() != Some(false))
}

fn is_disposable(object: &Object) -> bool {
    let mut flags = traits::discarding_arguments().iter();
    flags.any(|path| value_at(&object.arguments, path).is_some_and(|it| it.as_bool() == Some(true)))
}
