//! Whether an argument of each of two resources points at one thing.

use super::readings::{Reading, explore_documents, is_policy_document, readings};
use crate::catalog;
use crate::catalog::orders::{NamePattern, Side, Tie};
use crate::terraform::config::{Config, Node};
use crate::terraform::module::Kind;
use crate::terraform::term::{Read, Spelling, Term, Value};

/// How many resources in a row may hand a reference on, as a bucket's ownership controls do with the bucket.
const MAX_HANDOVERS: usize = 4;

/// A thing of this configuration.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Thing {
    Resource(Node),
    /// What the outputs of an opaque module with one stem, such as `bucket_id` and `bucket_arn`, stand for.
    Outputs(Node, String),
    Name(Value),
}

/// What one value of a tied argument points at.
pub struct Target {
    pub reading: Reading,
    /// Each with its instance key, which is null for a name.
    things: Vec<(Thing, Value)>,
    /// It is a document, such as a policy, that only mentions these things among others.
    is_document: bool,
}

impl Target {
    /// Stands for a resource itself, in place of one of its arguments.
    pub fn itself(node: Node, argument: &Target) -> Self {
        Self {
            reading: argument.reading,
            things: vec![(Thing::Resource(node), Value::NULL)],
            is_document: false,
        }
    }

    pub fn things(&self) -> impl Iterator<Item = &Thing> {
        self.things.iter().map(|(thing, _)| thing)
    }

    fn is_managed(&self, config: &Config) -> bool {
        self.things()
            .any(|thing| matches!(thing, Thing::Resource(node) if config.item(*node).is_managed()))
    }

    pub fn is_same(&self, config: &Config, other: &Target) -> bool {
        // Two resources can share a name, in two regions or under opposite flags.
        let names_count = !self.is_managed(config) || !other.is_managed(config);
        // A null key stands for the block as a whole.
        let is_one_instance = |key: Value| key != Value::NULL && config.is_literal(key);
        let is_same_instance =
            |a: Value, b: Value| a == b || !is_one_instance(a) || !is_one_instance(b);
        let is_shared = |(thing, key): &(Thing, Value)| {
            (names_count || !matches!(thing, Thing::Name(_)))
                && other
                    .things
                    .iter()
                    .any(|(other, other_key)| thing == other && is_same_instance(*key, *other_key))
        };
        !(self.is_document && other.is_document) && self.things.iter().any(is_shared)
    }
}

/// Empty if the argument is left out.
pub fn targets(config: &Config, node: Node, tie: &Tie, side: Side) -> Vec<Target> {
    let pattern = tie.pattern.as_ref().filter(|_| side == Side::Prerequisite);
    let set = readings(config, node, tie.paths(side))
        .into_iter()
        .filter(|reading| !is_blank(config, reading.value));
    let target = |reading: Reading| {
        let value = pattern.map_or(Some(reading.value), |pattern| {
            within(config, reading.value, pattern)
        });
        let mut target = Target {
            reading,
            things: Vec::new(),
            is_document: false,
        };
        if let Some(value) = value {
            describe(config, value, &mut target, MAX_HANDOVERS);
        }
        target
    };
    set.map(target).collect()
}

fn is_blank(config: &Config, value: Value) -> bool {
    value == Value::NULL || config.as_text(value).is_some_and(|text| text.is_empty())
}

fn describe(config: &Config, value: Value, target: &mut Target, handovers: usize) {
    target.things.push((Thing::Name(value), Value::NULL));
    let read = config.as_read(value).or_else(|| only_read(config, value));
    if let Some(read) = read.filter(|read| !is_policy_document(config, read.node)) {
        target.things.push((thing(config, &read), read.key));
        let Some(handovers) = handovers.checked_sub(1) else {
            return;
        };
        match config
            .configured(&read)
            .filter(|given| config.mentions_block(*given))
        {
            Some(given) if config.as_read(given).is_some() => {
                describe(config, given, target, handovers)
            }
            _ => target.things.extend(
                names(config, &read)
                    .into_iter()
                    .map(|name| (Thing::Name(name), Value::NULL)),
            ),
        }
    } else if let Some(tail) = last_segment(config, value).or_else(|| parent_range(config, value)) {
        describe(config, tail, target, handovers);
    } else if config.mentions_block(value) && !is_name(config, value) {
        target.is_document = true;
        explore_documents(config, value, |part, _| {
            let read = config
                .as_read(part)
                .filter(|read| config.item(read.node).is_managed());
            target
                .things
                .extend(read.map(|read| (thing(config, &read), read.key)));
        });
    }
}

/// The one attribute that a function such as `lower` or `element` works on.
fn only_read(config: &Config, value: Value) -> Option<Read> {
    let is_reshaped =
        matches!(&*config.term(value), Term::Call(name, _) if !name.ends_with("encode"));
    let mut reads = is_reshaped.then(|| config.reads(value))?;
    reads.pop_if(|_| true).filter(|_| reads.is_empty())
}

fn thing(config: &Config, read: &Read) -> Thing {
    if config.item(read.node).kind != Kind::Call {
        return Thing::Resource(read.node);
    }
    let stem = ["arn", "id", "name", "self_link", "url"]
        .iter()
        .find_map(|end| read.path.strip_suffix(end));
    Thing::Outputs(read.node, stem.unwrap_or(&read.path).to_owned())
}

/// What the attribute is set to, and what its resource is called.
fn names(config: &Config, read: &Read) -> Vec<Value> {
    let item = config.item(read.node);
    let own_name = catalog::identity(item.type_name())
        .and_then(|identity| config.argument(read.node, identity.name_argument));
    let values = own_name
        .map(|name| config.at_instance(read.node, name, read.key))
        .into_iter()
        .chain(config.configured(read));
    let cases = values.flat_map(|value| config.possible(value, Value::TRUE, Spelling::References));
    cases
        .map(|case| case.value)
        .filter(|name| !is_blank(config, *name))
        .collect()
}

/// The name at the end of an ARN, a path or a `serviceAccount:` member, or the start of `${arn}/*`.
fn last_segment(config: &Config, value: Value) -> Option<Value> {
    let Term::Template(parts) = &*config.term(value) else {
        return None;
    };
    let ends_segment = |part: &Value| {
        config
            .as_text(*part)
            .is_some_and(|text| text.ends_with([':', '/']))
    };
    match parts.as_slice() {
        [only, rest]
            if config
                .as_text(*rest)
                .is_some_and(|rest| matches!(&*rest, "/*" | ":*")) =>
        {
            Some(*only)
        }
        [.., before, last] if ends_segment(before) => Some(*last),
        _ => None,
    }
}

/// The range that `cidrsubnet` cuts from.
fn parent_range(config: &Config, value: Value) -> Option<Value> {
    let Term::Call(name, arguments) = &*config.term(value) else {
        return None;
    };
    arguments
        .first()
        .copied()
        .filter(|_| &**name == "cidrsubnet")
}

/// A text of one line is a name of its own, whatever it is built from.
fn is_name(config: &Config, value: Value) -> bool {
    let spans_lines = |part: &Value| {
        config
            .as_text(*part)
            .is_some_and(|text| text.contains('\n'))
    };
    matches!(&*config.term(value), Term::Template(parts) if !parts.iter().any(spans_lines))
}

/// What stands for `{}` in a value that fits the pattern.
fn within(config: &Config, value: Value, pattern: &NamePattern) -> Option<Value> {
    let mut parts = match &*config.term(value) {
        Term::Template(parts) => parts.clone(),
        _ => vec![value],
    };
    if !pattern.before.is_empty() {
        parts[0] = config.string(config.as_text(parts[0])?.strip_prefix(&pattern.before)?);
    }
    if !pattern.after.is_empty() {
        let (at, rest) = if pattern.open {
            let cut = |(at, part): (usize, &Value)| {
                Some((
                    at,
                    config
                        .as_text(*part)?
                        .split_once(&pattern.after)?
                        .0
                        .to_owned(),
                ))
            };
            parts.iter().enumerate().find_map(cut)?
        } else {
            (
                parts.len() - 1,
                config
                    .as_text(*parts.last()?)?
                    .strip_suffix(&pattern.after)?
                    .to_owned(),
            )
        };
        parts.truncate(at);
        parts.push(config.string(&rest));
    }
    parts.retain(|part| !is_blank(config, *part));
    Some(if let [only] = parts[..] {
        only
    } else {
        config.template(parts)
    })
}
