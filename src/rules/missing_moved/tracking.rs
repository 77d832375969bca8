//! Follows each object of base to its address in head.

use std::collections::BTreeSet;
use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::catalog;
use crate::rules::support::Context;
use crate::terraform::Dialect;
use crate::terraform::config::Node;
use crate::terraform::module::{Kind, Repetition};
use crate::terraform::syntax::{Body, Expr};
use crate::terraform::term::{Spelling, Value};

/// Past this many new blocks of one type, an old one is matched only by its own label.
const MAX_COMPARED: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Repeated {
    No,
    ByCount,
    ByKey,
    /// A `moved` block deals with its keys.
    Settled,
}

impl fmt::Display for Repeated {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::ByCount => "`count`",
            Self::ByKey => "`for_each`",
            Self::No | Self::Settled => "a single instance",
        })
    }
}

/// One part of an address: `module.a`, or `type.name`.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub name: String,
    pub repetition: Repeated,
}

/// An object that is destroyed and created again.
pub struct Fate {
    pub old: Node,
    /// After the `moved` blocks that there are.
    pub old_path: Vec<Step>,
    pub new: Node,
    /// The block of head at which the two addresses part, and how many steps they share before it.
    pub pivot: Node,
    pub shared: usize,
    pub is_renamed: bool,
    /// The module call at which the old address parts is gone, and the one at the pivot is new.
    pub is_whole_module: bool,
}

fn blocks_to(cx: &Context, node: Node) -> Vec<Node> {
    let mut blocks: Vec<Node> =
        std::iter::successors(Some(node), |node| cx.call_of(cx.mount(*node))).collect();
    blocks.reverse();
    blocks
}

pub fn path_of(cx: &Context, node: Node) -> Vec<Step> {
    let step = |block| {
        let repetition = match cx.item(block).repetition() {
            Repetition::Single => Repeated::No,
            Repetition::Count(_) => Repeated::ByCount,
            Repetition::ForEach(_) => Repeated::ByKey,
        };
        Step {
            name: cx.item(block).address.to_string(),
            repetition,
        }
    };
    blocks_to(cx, node).into_iter().map(step).collect()
}

fn names(path: &[Step]) -> Vec<String> {
    path.iter().map(|step| step.name.clone()).collect()
}

/// Managed resources, and calls of modules that were not read.
fn objects<'c>(cx: &'c Context) -> impl Iterator<Item = Node> + 'c {
    cx.nodes().filter(|node| {
        cx.item(*node).is_managed()
            || cx.item(*node).kind == Kind::Call && cx.child(*node).is_none()
    })
}

/// What must be equal for two blocks to be the same object: the type, or the source without its version.
fn kind_of(cx: &Context, node: Node) -> String {
    let item = cx.item(node);
    let source = item
        .body()
        .value("source")
        .and_then(Expr::as_str)
        .filter(|_| item.kind == Kind::Call);
    source
        .map_or(item.type_name(), |source| {
            source.split('?').next().unwrap_or(source)
        })
        .to_owned()
}

/// An address in a `moved`, `removed` or `import` block, from the root.
struct Mention {
    names: Vec<String>,
    has_keys: bool,
}

fn mentions(cx: &Context, kind: &str, arguments: &[&str]) -> Vec<Vec<Mention>> {
    let mut found = Vec::new();
    for mount in cx.mounts() {
        let mention = |address: &Expr| {
            let (root, steps) = address.as_path()?;
            let words: Vec<&str> = [root]
                .into_iter()
                .chain(steps.iter().filter_map(|step| step.attribute()))
                .collect();
            let prefix = cx
                .call_of(mount)
                .map_or(Vec::new(), |call| names(&path_of(cx, call)));
            let names = prefix
                .into_iter()
                .chain(words.chunks(2).map(|pair| pair.join(".")))
                .collect();
            Some(Mention {
                names,
                has_keys: steps.iter().any(|step| step.is_index()),
            })
        };
        let blocks = cx.module(mount).blocks_of(kind);
        found.extend(blocks.filter_map(|block| {
            arguments
                .iter()
                .map(|name| mention(block.body.value(name)?))
                .collect::<Option<Vec<_>>>()
        }));
    }
    found
}

/// Where an address can end up: instances of one block may be moved to several.
fn follow(path: Vec<Step>, moves: &FxHashMap<&[String], Vec<&[Mention]>>) -> Vec<Vec<Step>> {
    const MAX_ENDS: usize = 256;
    let (mut ends, mut next) = (vec![path], 0);
    while let Some(path) = ends.get(next).filter(|_| ends.len() < MAX_ENDS).cloned() {
        next += 1;
        let whole = names(&path);
        for pair in (1..=path.len())
            .filter_map(|length| moves.get(&whole[..length]))
            .flatten()
        {
            let [from, to] = pair else { continue };
            let kept = if from.has_keys || to.has_keys {
                Repeated::Settled
            } else {
                path[from.names.len() - 1].repetition
            };
            let mut moved: Vec<Step> = to
                .names
                .iter()
                .map(|name| Step {
                    name: name.clone(),
                    repetition: Repeated::Settled,
                })
                .collect();
            moved
                .iter_mut()
                .zip(&path)
                .take_while(|(new, old)| new.name == old.name)
                .for_each(|(new, old)| new.repetition = old.repetition);
            moved
                .last_mut()
                .into_iter()
                .for_each(|last| last.repetition = kept);
            if from.has_keys || to.has_keys {
                let differing = from
                    .names
                    .iter()
                    .zip(&to.names)
                    .take_while(|(a, b)| a == b)
                    .count();
                moved
                    .iter_mut()
                    .skip(if from.names == to.names { 0 } else { differing })
                    .for_each(|step| step.repetition = Repeated::Settled);
            }
            moved.extend_from_slice(&path[from.names.len()..]);
            if !ends.contains(&moved) {
                ends.push(moved);
            }
        }
    }
    ends
}

pub fn track(before: &Context, cx: &Context) -> Vec<Fate> {
    let moved = mentions(cx, "moved", &["from", "to"]);
    let mut moves = FxHashMap::<&[String], Vec<&[Mention]>>::default();
    moved
        .iter()
        .for_each(|pair| moves.entry(&pair[0].names).or_default().push(pair));
    let spoken_of: FxHashSet<Vec<String>> = [
        mentions(cx, "removed", &["from"]),
        mentions(cx, "import", &["to"]),
    ]
    .into_iter()
    .flatten()
    .flatten()
    .map(|m| m.names)
    .collect();
    let is_spoken_of =
        |path: &[String]| (1..=path.len()).any(|length| spoken_of.contains(&path[..length]));
    let blocks = |cx: &Context| -> FxHashMap<Vec<String>, Node> {
        let declared = cx
            .nodes()
            .filter(|node| cx.item(*node).is_managed() || cx.item(*node).kind == Kind::Call);
        declared
            .map(|node| (names(&path_of(cx, node)), node))
            .collect()
    };
    let (old_blocks, new_blocks) = (blocks(before), blocks(cx));
    // A module that was read on one side only is compared as a whole.
    let landing = |path: &[Step]| {
        let whole = names(path);
        let is_unread =
            |node: &&Node| cx.item(**node).kind == Kind::Call && cx.child(**node).is_none();
        new_blocks
            .get(&whole)
            .or_else(|| {
                (1..path.len())
                    .find_map(|length| new_blocks.get(&whole[..length]).filter(is_unread))
            })
            .copied()
    };

    let (mut fates, mut lost, mut taken) = (Vec::new(), Vec::new(), FxHashSet::default());
    for old in objects(before) {
        let ends = follow(path_of(before, old), &moves);
        let landed: Vec<(&Vec<Step>, Node)> = ends
            .iter()
            .filter_map(|end| Some((end, landing(end)?)))
            .collect();
        taken.extend(landed.iter().map(|(_, new)| *new));
        let broken = landed
            .iter()
            .map(|(end, new)| rekeyed(before, cx, (old, end), *new))
            .collect::<Option<Vec<_>>>();
        match broken.map(|all| all.into_iter().next()) {
            _ if ends.iter().any(|end| is_spoken_of(&names(end))) => {}
            Some(Some(fate)) => fates.push(fate),
            Some(None) => lost.extend(ends.into_iter().last().map(|end| (old, end))),
            None => {}
        }
    }

    let mut gained = FxHashMap::<String, Vec<Node>>::default();
    for new in objects(cx).filter(|new| {
        !lost.is_empty()
            && !blocks_to(cx, *new)
                .iter()
                .any(|block| taken.contains(block))
    }) {
        if !is_spoken_of(&names(&path_of(cx, new))) && cx.can_hold(cx.exists(new)) {
            gained.entry(kind_of(cx, new)).or_default().push(new);
        }
    }
    for (old, old_path) in lost {
        let Some(candidates) = gained.get_mut(&kind_of(before, old)) else {
            continue;
        };
        let is_namesake = |new: Node| cx.item(new).address == before.item(old).address;
        let compared = candidates
            .iter()
            .enumerate()
            .filter(|(at, new)| *at < MAX_COMPARED || is_namesake(**new));
        let scored = compared.filter_map(|(at, new)| {
            Some((
                likeness((before, old), (cx, *new))?,
                is_namesake(*new),
                std::cmp::Reverse(at),
            ))
        });
        let Some((.., std::cmp::Reverse(at))) = scored.max() else {
            continue;
        };
        let new = candidates.remove(at);
        let new_names = names(&path_of(cx, new));
        let shared = old_path
            .iter()
            .zip(&new_names)
            .take_while(|(old, new)| old.name == **new)
            .count();
        let is_whole_module = !new_blocks.contains_key(&names(&old_path[..=shared]))
            && !old_blocks.contains_key(&new_names[..=shared]);
        fates.push(Fate {
            old,
            old_path,
            new,
            pivot: blocks_to(cx, new)[shared],
            shared,
            is_renamed: true,
            is_whole_module,
        });
    }
    fates.retain(|fate| {
        before.can_hold(before.exists(fate.old)) && cx.can_hold(cx.exists(fate.new))
    });
    fates
}

/// The fate of an object whose block keeps its address, if its instances do not.
fn rekeyed(
    before: &Context,
    cx: &Context,
    (old, old_path): (Node, &[Step]),
    new: Node,
) -> Option<Fate> {
    let blocks = blocks_to(cx, new);
    let breaks = |((old_step, new_step), block): ((&Step, Step), &Node)| match (
        old_step.repetition,
        new_step.repetition,
    ) {
        (Repeated::Settled, _) => false,
        (Repeated::ByKey, Repeated::ByKey) => {
            *block == new && cx.item(new).is_managed() && has_new_keys((before, old), (cx, new))
        }
        (Repeated::ByKey, _) | (_, Repeated::ByKey) => true,
        (old, new) => {
            old != new && cx.item(*block).kind == Kind::Call && cx.dialect == Dialect::Terraform
        }
    };
    let shared = old_path
        .iter()
        .zip(path_of(cx, new))
        .zip(&blocks)
        .position(breaks)?;
    Some(Fate {
        old,
        old_path: old_path.to_vec(),
        new,
        pivot: blocks[shared],
        shared,
        is_renamed: false,
        is_whole_module: false,
    })
}

fn shown_cases(cx: &Context, value: Value) -> BTreeSet<String> {
    cx.possible(value, Value::TRUE, Spelling::Arguments)
        .iter()
        .map(|case| cx.show_within(case.value, 1_000))
        .collect()
}

fn shown_names(cx: &Context, node: Node) -> Option<BTreeSet<String>> {
    let identity =
        catalog::identity(cx.item(node).type_name()).filter(|_| cx.item(node).is_managed())?;
    Some(shown_cases(
        cx,
        cx.argument(node, identity.name_argument)
            .filter(|name| *name != Value::NULL)?,
    ))
}

/// The same literal names under other literal keys.
fn has_new_keys(old: (&Context, Node), new: (&Context, Node)) -> bool {
    let keys = |(cx, node): (&Context, Node)| {
        let entries = cx.literal_entries(cx.repeats(node)?)?;
        entries
            .iter()
            .map(|(key, _)| cx.as_text(*key))
            .collect::<Option<BTreeSet<_>>>()
    };
    keys(old)
        .zip(keys(new))
        .is_some_and(|(old, new)| old.is_disjoint(&new))
        && shown_names(old.0, old.1)
            .zip(shown_names(new.0, new.1))
            .is_some_and(|(old, new)| !old.is_disjoint(&new))
}

fn argument_paths(body: &Body, prefix: &str, paths: &mut BTreeSet<String>) {
    const META: [&str; 9] = [
        "count",
        "for_each",
        "depends_on",
        "provider",
        "providers",
        "source",
        "version",
        "lifecycle",
        "dynamic",
    ];
    let arguments = body
        .arguments
        .iter()
        .filter(|argument| !META.contains(&&*argument.name));
    paths.extend(arguments.map(|argument| format!("{prefix}{}", argument.name)));
    for block in body
        .blocks
        .iter()
        .filter(|block| !META.contains(&&*block.kind))
    {
        argument_paths(&block.body, &format!("{prefix}{}.", block.kind), paths);
    }
}

/// In per cent; None if the two are not the same object.
fn likeness(old: (&Context, Node), new: (&Context, Node)) -> Option<usize> {
    let mut paths = BTreeSet::new();
    [old, new]
        .iter()
        .for_each(|(cx, node)| argument_paths(cx.item(*node).body(), "", &mut paths));
    let name_argument = catalog::identity(new.0.item(new.1).type_name())
        .map_or("name", |identity| identity.name_argument);
    let (mut equal, mut has_same_name) = (0usize, false);
    for path in &paths {
        let values = |(cx, node): (&Context, Node)| {
            cx.arguments(node, path)
                .iter()
                .map(|site| cx.value(site))
                .collect::<Vec<_>>()
        };
        let shown = |side: (&Context, Node)| {
            values(side)
                .into_iter()
                .flat_map(|value| shown_cases(side.0, value))
                .collect::<BTreeSet<_>>()
        };
        let (was, is) = (shown(old), shown(new));
        // A value that names a block, or that varies with a key, may be spelled anew and still be the same.
        let is_fixed = |side: (&Context, Node)| {
            let is_fixed = |value: &Value| {
                !side.0.mentions_block(*value) && side.0.free_keys(*value).is_empty()
            };
            !values(side).is_empty() && values(side).iter().all(is_fixed)
        };
        let is_decisive = path == name_argument
            || new
                .0
                .schema_of(new.1, path)
                .is_some_and(|attribute| attribute.forces_replacement);
        let read = |side: (&Context, Node)| {
            let reads = values(side)
                .into_iter()
                .flat_map(|value| side.0.reads(value));
            reads
                .map(|read| (kind_of(side.0, read.node), read.path))
                .collect::<Vec<_>>()
        };
        let reads_renamed_block = || {
            !read(old).is_empty()
                && read(old) == read(new)
                && !names_survivor(old, new.0, &values(old))
                && values(old).iter().all(|value| {
                    old.0
                        .as_read(*value)
                        .is_some_and(|read| read.key == Value::NULL)
                })
        };
        if !was.is_disjoint(&is) || reads_renamed_block() {
            equal += 1;
            has_same_name |= path == name_argument;
        } else if is_decisive
            && (is_fixed(old) && is_fixed(new) || names_survivor(old, new.0, &values(old)))
        {
            return None;
        }
    }
    let share = (100 * equal).checked_div(paths.len()).unwrap_or(100);
    (has_same_name || share >= 50).then_some(share + if has_same_name { 100 } else { 0 })
}

/// Whether an old value reads blocks that head still has, so that no rename explains a difference.
fn names_survivor((before, _): (&Context, Node), cx: &Context, values: &[Value]) -> bool {
    let reads: Vec<_> = values
        .iter()
        .flat_map(|value| before.reads(*value))
        .collect();
    let survives = |node: Node| {
        let mut mount = Some(crate::terraform::config::Mount::ROOT);
        path_of(before, node).iter().all(|step| {
            let found = mount.and_then(|mount| cx.find(mount, &step.name));
            mount = found.and_then(|call| cx.child(call));
            found.is_some()
        })
    };
    !reads.is_empty()
        && reads
            .iter()
            .all(|read| survives(read.node) && read.key == Value::NULL)
}
