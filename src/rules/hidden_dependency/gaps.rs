//! Finds the pairs of resources that an order speaks of and that Terraform does not keep in that order.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::readings::{meets, readings};
use super::ties::{Target, Thing, targets};
use crate::catalog::orders::{self, Needs, Order, Reversed, Side, Test, Tie};
use crate::catalog::schema;
use crate::terraform::Mode;
use crate::terraform::config::{Config, Node};
use crate::terraform::module::{Repetition, Role};
use crate::terraform::syntax::{Span, StepKind, walk_body};
use crate::terraform::term::Value;

pub struct Gap<'o> {
    pub order: &'o Order,
    pub dependent: Node,
    pub prerequisite: Node,
    /// When both exist and the order applies.
    pub when: Value,
    /// The noun of a tie, with its argument in the dependent and in the prerequisite.
    pub tie: Option<(&'o str, Span, Span)>,
    /// The prerequisite waits for the dependent.
    pub is_reversed: bool,
}

/// A resource that meets the conditions on its side.
struct Party {
    node: Node,
    when: Value,
    /// For each tie, in order.
    targets: Vec<Vec<Target>>,
}

type ByType<'c> = BTreeMap<&'c str, Vec<Node>>;

pub fn gaps<'o>(config: &Config, own_orders: &'o [Order]) -> Vec<Gap<'o>> {
    let mut by_type = ByType::new();
    for node in config.resources() {
        by_type
            .entry(config.item(node).type_name())
            .or_default()
            .push(node);
    }
    let mut catalogs: Vec<&[Order]> = by_type
        .keys()
        .map(|type_name| orders::built_in(type_name))
        .collect();
    catalogs.dedup_by_key(|catalog| catalog.as_ptr());
    let mut found = Vec::new();
    for order in own_orders.iter().chain(catalogs.into_iter().flatten()) {
        let [dependents, prerequisites] = [Side::Dependent, Side::Prerequisite]
            .map(|side| of_side(config, &by_type, order, side));
        if !dependents.is_empty() && !prerequisites.is_empty() {
            found.extend(gaps_of(config, order, &dependents, &prerequisites));
        }
    }
    found
}

fn of_side(config: &Config, by_type: &ByType, order: &Order, side: Side) -> Vec<Node> {
    let mut nodes = Vec::new();
    for pattern in order.types(side) {
        let types = by_type
            .range(&*pattern.name..)
            .take_while(|(name, _)| pattern.matches(pattern.mode, name));
        nodes.extend(
            types
                .flat_map(|(_, nodes)| nodes)
                .filter(|node| config.item(**node).mode() == Some(pattern.mode)),
        );
    }
    nodes.sort();
    nodes.dedup();
    nodes
}

fn party(config: &Config, order: &Order, side: Side, node: Node) -> Option<Party> {
    let mut when = config.exists(node);
    for condition in order.when.iter().filter(|condition| condition.side == side) {
        when = Some(when)
            .filter(|when| *when != Value::FALSE)
            .map(|when| config.and(when, meets(config, node, condition)))?;
    }
    let tied = |tie: &Tie| {
        let mut targets = targets(config, node, tie, side);
        // A prerequisite that is chained behind the dependent takes the thing from it, as `bucket = policy.id` does.
        if side == Side::Dependent && order.reversed == Reversed::Fails {
            targets.extend(
                targets
                    .first()
                    .map(|argument| Target::itself(node, argument)),
            );
        }
        (!targets.is_empty() || tie.optional && could_set(config, node, tie, side))
            .then_some(targets)
    };
    (when != Value::FALSE).then_some(())?;
    Some(Party {
        node,
        when,
        targets: order.same.values().map(tied).collect::<Option<_>>()?,
    })
}

/// A type that has no such argument does not leave it out: it takes its place from something else.
fn could_set(config: &Config, node: Node, tie: &Tie, side: Side) -> bool {
    let item = config.item(node);
    let schema = schema(item.mode().unwrap_or(Mode::Managed), item.type_name());
    schema.is_none_or(|schema| {
        tie.paths(side)
            .iter()
            .any(|path| schema.attribute(&path.steps[0]).is_some())
    })
}

fn gaps_of<'o>(
    config: &Config,
    order: &'o Order,
    dependents: &[Node],
    prerequisites: &[Node],
) -> Vec<Gap<'o>> {
    let prerequisites: Vec<Party> = prerequisites
        .iter()
        .filter_map(|node| party(config, order, Side::Prerequisite, *node))
        .collect();
    if prerequisites.is_empty() {
        return Vec::new();
    }
    // Looking partners up by what they point at keeps the work in step with the number of resources.
    let indexed = order
        .same
        .values()
        .enumerate()
        .min_by_key(|(_, tie)| tie.optional)
        .map(|(at, _)| at);
    let tie_of = |party: &Party| indexed.filter(|tie| !party.targets[*tie].is_empty());
    let (mut index, mut untied) = (FxHashMap::<&Thing, Vec<usize>>::default(), Vec::new());
    for (at, party) in prerequisites.iter().enumerate() {
        match tie_of(party) {
            Some(tie) => {
                party.targets[tie]
                    .iter()
                    .flat_map(Target::things)
                    .for_each(|thing| index.entry(thing).or_default().push(at));
            }
            None => untied.push(at),
        }
    }

    let mut found = Vec::new();
    for dependent in dependents
        .iter()
        .filter_map(|node| party(config, order, Side::Dependent, *node))
    {
        config.check_limits();
        let mut partners: Vec<usize> = match tie_of(&dependent) {
            Some(tie) => {
                let things = dependent.targets[tie].iter().flat_map(Target::things);
                things
                    .filter_map(|thing| index.get(thing))
                    .flatten()
                    .chain(&untied)
                    .copied()
                    .collect()
            }
            None => (0..prerequisites.len()).collect(),
        };
        // Those of its own module first: where one is enough, that is the one to name.
        partners.sort_by_key(|at| {
            (
                config.mount(prerequisites[*at].node) != config.mount(dependent.node),
                *at,
            )
        });
        partners.dedup();
        let pairs = partners
            .into_iter()
            .filter_map(|at| pair(config, order, &dependent, &prerequisites[at]));
        found.extend(unordered(config, &dependent, pairs));
    }
    found
}

fn pair<'o>(
    config: &Config,
    order: &'o Order,
    dependent: &Party,
    prerequisite: &Party,
) -> Option<Gap<'o>> {
    let (mut when, mut shown) = (config.and(dependent.when, prerequisite.when), None);
    for (noun, (ours, theirs)) in order
        .same
        .keys()
        .zip(dependent.targets.iter().zip(&prerequisite.targets))
    {
        if ours.is_empty() || theirs.is_empty() {
            continue;
        }
        let mut ways = Vec::new();
        for (our, their) in ours
            .iter()
            .flat_map(|our| theirs.iter().map(move |their| (our, their)))
        {
            if our.is_same(config, their) {
                ways.push(config.and(our.reading.when, their.reading.when));
                shown = shown.or(Some((noun.as_str(), our.reading.span, their.reading.span)));
            }
        }
        when = config.and(when, config.any(ways));
    }
    let (dependent, prerequisite) = (dependent.node, prerequisite.node);
    let is_pair = dependent != prerequisite
        && (shown.is_some() || share_a_region(config, dependent, prerequisite));
    (is_pair && config.can_hold(when)).then_some(Gap {
        order,
        dependent,
        prerequisite,
        when,
        tie: shown,
        is_reversed: false,
    })
}

fn share_a_region(config: &Config, a: Node, b: Node) -> bool {
    let provider = |node| config.item(node).type_name().split('_').next();
    // `google` and `google-beta` are set up alike.
    let slot = |node| {
        let (mount, name) = config.provider_slot(node);
        (mount, name.replace("-beta", ""))
    };
    let regions_differ = config
        .argument(a, "region")
        .zip(config.argument(b, "region"))
        .is_some_and(|(a, b)| a != b);
    provider(a) != provider(b) || slot(a) == slot(b) && !regions_differ
}

fn unordered<'o>(
    config: &Config,
    dependent: &Party,
    pairs: impl Iterator<Item = Gap<'o>>,
) -> Vec<Gap<'o>> {
    let mut gaps: Vec<Gap> = Vec::new();
    for mut gap in pairs {
        let one_is_enough = gap.order.needs == Needs::Any;
        if config.waits_for(gap.dependent, gap.prerequisite)
            && !waits_for_other_instances(config, &gap)
        {
            if one_is_enough {
                return Vec::new();
            }
            continue;
        }
        gap.is_reversed = config.waits_for(gap.prerequisite, gap.dependent);
        // Of two like resources that must not overlap, the later one is told to wait.
        let is_mirrored = gap.order.reversed == Reversed::Fine
            && gap.order.dependent == gap.order.prerequisite
            && gap.order.when.is_empty();
        if !(gap.is_reversed && gap.order.reversed != Reversed::Fails
            || is_mirrored && gap.dependent < gap.prerequisite)
        {
            gaps.push(gap);
        }
    }
    if gaps
        .first()
        .is_some_and(|gap| gap.order.needs == Needs::Any)
    {
        // Alternatives under opposite flags are all named, since any of them may be the one that exists.
        let mut covered = Value::FALSE;
        gaps.retain(|gap| {
            let adds_a_case = !config.implies(gap.when, covered);
            covered = config.or(covered, gap.when);
            adds_a_case
        });
        if may_be_supplied(config, dependent) {
            return Vec::new();
        }
    }
    gaps
}

/// Whether a module that cannot be read may hold a prerequisite that does come first: the dependent is tied to one
/// of its outputs, or is told to wait for it.
fn may_be_supplied(config: &Config, dependent: &Party) -> bool {
    let is_tied = dependent
        .targets
        .iter()
        .flatten()
        .flat_map(Target::things)
        .any(|thing| matches!(thing, Thing::Outputs(..)));
    let calls = config
        .ancestry(config.mount(dependent.node))
        .filter_map(|mount| config.call_of(mount));
    let mut entries = [dependent.node].into_iter().chain(calls).flat_map(|node| {
        let entries = config
            .item(node)
            .references
            .iter()
            .filter(|reference| reference.role == Role::DependsOn);
        entries.map(move |reference| config.awaited(node, reference))
    });
    let is_block = |node: Node| config.is_opaque(node) || config.item(node).is_managed();
    is_tied
        || entries.any(|entry| {
            config.is_opaque(entry)
                || !is_block(entry)
                    && config
                        .nearest(entry, is_block)
                        .into_iter()
                        .any(|node| config.is_opaque(node))
        })
}

/// At apply, `services["a"]` waits for that instance alone. This is whether every way to the prerequisite picks an
/// instance other than those that the order asks for by their key.
fn waits_for_other_instances(config: &Config, gap: &Gap) -> bool {
    let (dependent, prerequisite) = (gap.dependent, gap.prerequisite);
    let (Repetition::ForEach(_), Some(collection)) = (
        config.item(prerequisite).repetition(),
        config.repeats(prerequisite),
    ) else {
        return false;
    };
    let keys: Vec<String> = config
        .literal_entries(collection)
        .into_iter()
        .flatten()
        .filter_map(|(key, _)| config.as_text(key))
        .collect();
    let wanted = gap
        .order
        .when
        .iter()
        .find_map(|condition| match &condition.test {
            Test::Is(wanted) if condition.side == Side::Prerequisite && !condition.negated => {
                let values = readings(config, prerequisite, &condition.paths);
                let is_keyed = values.iter().all(|value| {
                    config
                        .as_text(value.value)
                        .is_some_and(|text| keys.contains(&text))
                });
                is_keyed.then_some(wanted)
            }
            _ => None,
        });
    let Some(wanted) = wanted else { return false };
    let module = config.module(config.mount(prerequisite));
    let mut readers = config
        .dependents(prerequisite)
        .filter(|reader| *reader == dependent || config.waits_for(dependent, *reader));
    readers.all(|reader| {
        let mut picks = Vec::new();
        if config.mount(reader) == config.mount(prerequisite)
            && config.declaration(reader) == reader
        {
            walk_body(config.item(reader).body(), |visit| {
                let target = module.target_of(config.item(reader), visit);
                if let Some((_, steps)) = target
                    .filter(|(item, _)| config.node(config.mount(reader), *item) == prerequisite)
                {
                    picks.push(match steps.first().map(|step| &step.kind) {
                        Some(StepKind::Index(key)) => key
                            .as_str()
                            .is_some_and(|key| wanted.iter().all(|wanted| wanted != key)),
                        _ => false,
                    });
                }
            });
        }
        !picks.is_empty() && picks.iter().all(|is_other| *is_other)
    })
}
