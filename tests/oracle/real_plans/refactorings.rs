//! A resource under a path of module calls, whose names, repetition, keys and depth change.
//!
//! The author explains that with `moved` or `removed` blocks: rightly, partly, wrongly or not at all.

use fastrand::Rng;

use super::change::{Change, Tree};
use crate::pick;

const ITEMS: [&str; 4] = ["a", "b", "c", "d"];
const MAX_LEVELS: usize = 3;

/// Each type, with arguments in which `VALUE` tells the objects apart.
pub type Types = &'static [(&'static str, &'static str)];

pub const LOCAL_TYPES: Types = &[
    ("terraform_data", "input = VALUE"),
    ("terraform_data", "triggers_replace = VALUE"),
    ("null_resource", "triggers = { name = VALUE }"),
    ("random_id", "byte_length = 4\n  prefix = VALUE"),
    ("random_pet", "keepers = { name = VALUE }"),
    ("random_string", "length = 8\n  keepers = { name = VALUE }"),
    ("tls_private_key", "algorithm = \"ED25519\""),
];

pub const AWS_TYPES: Types = &[
    ("aws_s3_bucket", "bucket = VALUE"),
    ("aws_sns_topic", "name = VALUE"),
    ("aws_cloudwatch_log_group", "name = VALUE"),
    ("aws_ecr_repository", "name = VALUE"),
    (
        "aws_ssm_parameter",
        "name = VALUE\n  type = \"String\"\n  value = \"x\"",
    ),
];

#[derive(Clone, Copy, PartialEq)]
enum Repetition {
    Single,
    Count,
    ForEach,
    /// `for_each`, with keys that differ from the items.
    OtherKeys,
}

/// A module call or, as the last level, the resource.
#[derive(Clone, PartialEq)]
struct Level {
    /// `module`, or the resource's type.
    kind: &'static str,
    name: String,
    repetition: Repetition,
    /// What each instance stands for. A single block stands for the first.
    items: Vec<&'static str>,
}

#[derive(Clone)]
struct Instance {
    address: String,
    /// The items along its path, without the "a" that a new level adds.
    identity: String,
}

impl Level {
    fn random(rng: &mut Rng, kind: &'static str, name: String) -> Self {
        Self {
            kind,
            name,
            repetition: random_repetition(rng),
            items: ITEMS[..rng.usize(1..=3)].to_vec(),
        }
    }

    fn address(&self) -> String {
        format!("{}.{}", self.kind, self.name)
    }

    fn instances(&self) -> Vec<Instance> {
        let count = if self.repetition == Repetition::Single {
            1
        } else {
            self.items.len()
        };
        let instance = |(index, item): (usize, &&str)| Instance {
            address: self.address()
                + &match self.repetition {
                    Repetition::Single => String::new(),
                    Repetition::Count => format!("[{index}]"),
                    Repetition::ForEach => format!("[\"{item}\"]"),
                    Repetition::OtherKeys => format!("[\"key-{item}\"]"),
                },
            identity: item.replace('a', ""),
        };
        self.items[..count]
            .iter()
            .enumerate()
            .map(instance)
            .collect()
    }

    /// The line that repeats the block, and the expression for an instance's item.
    fn loop_and_item(&self) -> (String, String) {
        let items = format!("{:?}", self.items);
        match self.repetition {
            Repetition::Single => (String::new(), format!("{:?}", self.items[0])),
            Repetition::Count => (
                format!("  count = length({items})\n"),
                format!("{items}[count.index]"),
            ),
            Repetition::ForEach => (format!("  for_each = toset({items})\n"), "each.key".into()),
            Repetition::OtherKeys => (
                format!("  for_each = {{ for it in {items} : \"key-${{it}}\" => it }}\n"),
                "each.value".into(),
            ),
        }
    }

    fn ids(&self) -> String {
        let address = self.address();
        let attribute = if self.kind == "module" { "ids" } else { "id" };
        match self.repetition {
            Repetition::Single => format!("flatten([{address}.{attribute}])"),
            Repetition::Count => format!("flatten({address}[*].{attribute})"),
            _ => format!("flatten([for it in {address} : it.{attribute}])"),
        }
    }
}

fn random_repetition(rng: &mut Rng) -> Repetition {
    use Repetition::*;
    pick(
        rng,
        &[
            Single, Single, Single, Count, Count, ForEach, ForEach, OtherKeys,
        ],
    )
}

pub fn generate(types: Types, case: &str, rng: &mut Rng) -> Change {
    let (kind, arguments) = pick(rng, types);
    let mut base: Vec<Level> = (0..pick(rng, &[0, 0, 1, 1, 2]))
        .map(|depth| Level::random(rng, "module", format!("{case}_call{depth}")))
        .collect();
    base.push(Level::random(rng, kind, format!("{case}_object")));
    let mut head = base.clone();
    for _ in 0..rng.usize(1..=2) {
        refactor(&mut head, case, rng);
    }

    let suffix = pick(rng, &["", "", "", "", "", "-edited"]);
    let mut change = Change {
        base: render(&base, case, arguments, ""),
        head: render(&head, case, arguments, suffix),
    };
    if rng.bool() {
        for (tree, levels) in [(&mut change.base, &base), (&mut change.head, &head)] {
            let reader = format!(
                "resource \"terraform_data\" \"{case}_reader\" {{\n  triggers_replace = join(\",\", {})\n}}\n",
                levels[0].ids()
            );
            append(tree, case, 0, &reader);
        }
    }
    explain(&mut change, &base, &head, case, rng);
    change
}

fn refactor(levels: &mut Vec<Level>, case: &str, rng: &mut Rng) {
    let depth = rng.usize(..levels.len());
    let count = levels.len();
    let level = &mut levels[depth];
    match rng.u8(..10) {
        0 if count < MAX_LEVELS => {
            let name = format!("{case}_wrapper{count}");
            levels.insert(depth, Level::random(rng, "module", name));
        }
        1 if level.kind == "module" => drop(levels.remove(depth)),
        2 | 3 if level.repetition != Repetition::Single => edit_items(&mut level.items, rng),
        4..=6 => level.repetition = random_repetition(rng),
        _ => level.name += "_new",
    }
}

fn edit_items(items: &mut Vec<&'static str>, rng: &mut Rng) {
    let index = rng.usize(..items.len());
    let unused = ITEMS.into_iter().find(|item| !items.contains(item));
    match (rng.u8(..4), unused) {
        (0, Some(item)) => items.insert(index, item),
        (1, Some(item)) => items[index] = item,
        (2, _) => items.reverse(),
        _ if items.len() > 1 => drop(items.remove(index)),
        _ => {}
    }
}

/// The modules' folders are named by depth, whatever calls them.
fn append(tree: &mut Tree, case: &str, depth: usize, text: &str) {
    let path = match depth {
        0 => format!("{case}.tf"),
        _ => format!("modules/{case}_depth{depth}/main.tf"),
    };
    tree.entry(path).or_default().push_str(text);
}

fn render(levels: &[Level], case: &str, arguments: &str, suffix: &str) -> Tree {
    let mut tree = Tree::new();
    for (depth, level) in levels.iter().enumerate() {
        let (repetition, item) = level.loop_and_item();
        let (folder, outer) = if depth == 0 {
            ("./modules", case)
        } else {
            ("..", "${var.name}")
        };
        let (kind, name) = (level.kind, &level.name);
        let mut text = if kind == "module" {
            let source = format!("{folder}/{case}_depth{}", depth + 1);
            // A new single call leaves the names of the objects in it as they are.
            let is_transparent = level.repetition == Repetition::Single && level.items[0] == "a";
            let inner = if is_transparent {
                outer.to_owned()
            } else {
                format!("{outer}-${{{item}}}")
            };
            format!(
                "module \"{name}\" {{\n  source = \"{source}\"\n{repetition}  name = \"{inner}\"\n}}\n"
            )
        } else {
            let arguments = arguments.replace("VALUE", &format!("\"{outer}-${{{item}}}{suffix}\""));
            format!("resource \"{kind}\" \"{name}\" {{\n{repetition}  {arguments}\n}}\n")
        };
        if depth > 0 {
            text += &format!(
                "variable \"name\" {{}}\noutput \"ids\" {{\n  value = {}\n}}\n",
                level.ids()
            );
        }
        append(&mut tree, case, depth, &text);
    }
    tree
}

fn explain(change: &mut Change, base: &[Level], head: &[Level], case: &str, rng: &mut Rng) {
    match rng.u8(..10) {
        0..=2 if base.len() == head.len() => {
            for (depth, (old, new)) in base.iter().zip(head).enumerate() {
                append(
                    &mut change.head,
                    case,
                    depth,
                    &moves_of_level(old, new, rng),
                );
            }
        }
        0..=4 => append(
            &mut change.head,
            case,
            0,
            &moves_of_instances(base, head, rng),
        ),
        5 => append(&mut change.head, case, 0, &removal(base, head, rng)),
        6 => {
            // This block is left from an earlier change, and nothing is at its `from`.
            let to = base[0].address();
            let stale = moved(&format!("{to}_long_ago"), &to);
            append(&mut change.base, case, 0, &stale);
            append(&mut change.head, case, 0, &stale);
        }
        _ => {}
    }
}

fn moved(from: &str, to: &str) -> String {
    format!("moved {{\n  from = {from}\n  to = {to}\n}}\n")
}

fn moves_of_level(old: &Level, new: &Level, rng: &mut Rng) -> String {
    let (from, to) = (old.address(), new.address());
    if from == to || old.kind != new.kind || rng.u8(..4) == 0 {
        return moves_of_instances(std::slice::from_ref(old), std::slice::from_ref(new), rng);
    }
    let between = format!("{from}_between");
    match rng.u8(..4) {
        0 => moved(&from, &between) + &moved(&between, &to),
        1 => moved(&between, &to) + &moved(&from, &between),
        _ => moved(&from, &to),
    }
}

/// Terraform refuses a move from an address that is still declared, and two moves to one address.
fn moves_of_instances(base: &[Level], head: &[Level], rng: &mut Rng) -> String {
    let (mut sources, mut targets) = (instances(base), instances(head));
    let declared: Vec<String> = targets.iter().map(|it| it.address.clone()).collect();
    sources.retain(|it| !declared.contains(&it.address));
    let is_careless = rng.u8(..4) == 0;
    let mut text = String::new();
    for source in sources {
        let fits = |it: &Instance| {
            if is_careless {
                rng.bool()
            } else {
                it.identity == source.identity
            }
        };
        if let Some(index) = targets.iter().position(fits) {
            text += &moved(&source.address, &targets.remove(index).address);
        }
    }
    text
}

fn instances(levels: &[Level]) -> Vec<Instance> {
    let mut all = levels[0].instances();
    for level in &levels[1..] {
        let within = |outer: &Instance| {
            let join = |inner: Instance| Instance {
                address: format!("{}.{}", outer.address, inner.address),
                identity: format!("{}{}", outer.identity, inner.identity),
            };
            level.instances().into_iter().map(join).collect::<Vec<_>>()
        };
        all = all.iter().flat_map(within).collect();
    }
    all
}

/// A `removed` block for a call or the resource that the head no longer declares.
fn removal(base: &[Level], head: &[Level], rng: &mut Rng) -> String {
    let kept = (base.iter().zip(head))
        .take_while(|(old, new)| old.address() == new.address())
        .count();
    if kept == base.len() {
        return String::new();
    }
    let path: Vec<String> = base[..=rng.usize(kept..base.len())]
        .iter()
        .map(Level::address)
        .collect();
    let lifecycle = match pick(rng, &[None, Some(true), Some(false), Some(false)]) {
        Some(destroy) => format!("  lifecycle {{\n    destroy = {destroy}\n  }}\n"),
        None => String::new(),
    };
    format!("removed {{\n  from = {}\n{lifecycle}}}\n", path.join("."))
}
