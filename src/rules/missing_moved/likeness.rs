//! Whether a block of the base and a block of the head describe one object.
//!
//! Both evaluations share one store of terms, so an argument is unchanged if its value's id is.

use std::collections::BTreeSet;

use super::address;
use crate::catalog;
use crate::terraform::evaluation::{AttributeRead, Evaluation, cases};
use crate::terraform::module::{Declaration, MetaArgument};
use crate::terraform::program::{Node, Program};
use crate::terraform::syntax::Body;
use crate::terraform::terms::Value;

/// Without the same name, at least so many per cent of the arguments must be equal.
const MIN_EQUAL_SHARE: usize = 50;

/// A block, with the evaluation of its side of the change.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    pub eval: &'a Evaluation<'a>,
    pub node: Node,
}

/// The greater is the more alike.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Likeness {
    has_same_name: bool,
    /// How many of the arguments are equal, in per cent.
    equal_share: usize,
}

impl<'a> Object<'a> {
    pub fn new(eval: &'a Evaluation<'a>, node: Node) -> Self {
        Self { eval, node }
    }

    pub fn declaration(self) -> &'a Declaration {
        self.eval.program.declaration(self.node)
    }

    /// What two blocks must share to be one object: the type, or the source without its version.
    pub fn kind(self) -> &'a str {
        match self.declaration().source() {
            Some(source) => source.split('?').next().unwrap_or(source),
            None => self.declaration().type_name(),
        }
    }

    fn argument(self, path: &str) -> ArgumentValues<'a> {
        let sites = self.eval.program.arguments(self.node, path);
        ArgumentValues {
            eval: self.eval,
            values: sites.iter().map(|site| self.eval.value(site)).collect(),
        }
    }

    /// The keys of its `for_each`, if they are literal.
    fn literal_keys(self) -> Option<BTreeSet<String>> {
        let entries = self
            .eval
            .terms
            .literal_entries(self.eval.repetition_value(self.node)?)?;
        entries
            .iter()
            .map(|(key, _)| self.eval.terms.as_text(*key))
            .collect()
    }

    /// The names that its objects can have.
    fn names(self) -> BTreeSet<Value> {
        match catalog::identity(self.declaration().type_name()) {
            Some(identity) => {
                let mut name = self.argument(identity.name_argument);
                name.values.retain(|value| *value != Value::NULL);
                name.cases()
            }
            None => BTreeSet::new(),
        }
    }
}

/// `None` if the two are not one object.
pub fn of(old: Object, new: Object) -> Option<Likeness> {
    let mut paths = BTreeSet::new();
    collect_paths(old.declaration().body(), "", &mut paths);
    collect_paths(new.declaration().body(), "", &mut paths);
    let type_name = new.declaration().type_name();
    let name_argument =
        catalog::identity(type_name).map_or("name", |identity| identity.name_argument);
    let schema = new
        .declaration()
        .mode()
        .and_then(|mode| catalog::schema(mode, type_name));
    let forces_replacement = |path| {
        schema
            .and_then(|schema| schema.attribute(path))
            .is_some_and(|attribute| attribute.forces_replacement)
    };

    let (mut equal, mut has_same_name) = (0, false);
    for path in &paths {
        let (was, is) = (old.argument(path), new.argument(path));
        if !was.cases().is_disjoint(&is.cases())
            || differs_only_by_a_rename(&was, &is)
            || differs_only_by_a_loop_key(&was, &is)
        {
            equal += 1;
            has_same_name |= path == name_argument;
        } else if path == name_argument || forces_replacement(path) {
            // The object would be replaced anyway, unless the value is only spelled anew.
            if (was.is_fixed() && is.is_fixed()) || was.reads_only_blocks_of(new.eval.program) {
                return None;
            }
        }
    }
    let equal_share = if paths.is_empty() {
        100
    } else {
        100 * equal / paths.len()
    };
    (has_same_name || equal_share >= MIN_EQUAL_SHARE).then_some(Likeness {
        has_same_name,
        equal_share,
    })
}

/// Whether a block with `for_each` keeps none of its keys, and some of its objects' names.
pub fn has_same_names_under_new_keys(old: Object, new: Object) -> bool {
    let (Some(old_keys), Some(new_keys)) = (old.literal_keys(), new.literal_keys()) else {
        return false;
    };
    old_keys.is_disjoint(&new_keys) && !old.names().is_disjoint(&new.names())
}

/// The arguments that describe the object. Those of `dynamic` blocks cannot be lined up.
fn collect_paths(body: &Body, prefix: &str, paths: &mut BTreeSet<String>) {
    for argument in body
        .arguments
        .iter()
        .filter(|argument| MetaArgument::named(&argument.name).is_none())
    {
        paths.insert(format!("{prefix}{}", argument.name));
    }
    for block in body
        .blocks
        .iter()
        .filter(|block| !matches!(&*block.kind, "lifecycle" | "dynamic"))
    {
        collect_paths(&block.body, &format!("{prefix}{}.", block.kind), paths);
    }
}

/// Whether both read the same attributes of the same kinds of block, and the old blocks are gone.
fn differs_only_by_a_rename(was: &ArgumentValues, is: &ArgumentValues) -> bool {
    let reads_a_single_block = |value: &Value| {
        was.eval
            .as_read(*value)
            .is_some_and(|read| read.key == Value::NULL)
    };
    !was.values.is_empty()
        && was.values.iter().all(reads_a_single_block)
        && was.kinds_read() == is.kinds_read()
        && !was.reads_only_blocks_of(is.eval.program)
}

/// As `aws_subnet.a[count.index].id` and `aws_subnet.a[each.key].id` do.
fn differs_only_by_a_loop_key(was: &ArgumentValues, is: &ArgumentValues) -> bool {
    let old = was.reads_by_a_loop_key();
    !old.is_empty() && old == is.reads_by_a_loop_key()
}

/// The value of each occurrence of one argument, on one side of the change.
struct ArgumentValues<'a> {
    eval: &'a Evaluation<'a>,
    values: Vec<Value>,
}

impl ArgumentValues<'_> {
    fn cases(&self) -> BTreeSet<Value> {
        let cases = self
            .values
            .iter()
            .flat_map(|value| cases::as_configured(self.eval, *value));
        cases.map(|case| case.value).collect()
    }

    /// Whether it is set, and neither reads a block nor varies with a key. Only then does another
    /// spelling surely mean another value.
    fn is_fixed(&self) -> bool {
        let terms = self.eval.terms;
        !self.values.is_empty()
            && self.values.iter().all(|value| {
                !terms.may_wait_for_apply(*value) && terms.free_keys(*value).is_empty()
            })
    }

    fn reads(&self) -> Vec<AttributeRead> {
        self.values
            .iter()
            .flat_map(|value| self.eval.reads(*value))
            .collect()
    }

    /// The address and the attribute of each value that is read from any one instance of a block.
    fn reads_by_a_loop_key(&self) -> Vec<(String, String)> {
        let eval = self.eval;
        self.cases()
            .into_iter()
            .filter_map(|value| eval.as_read(value))
            .filter(|read| !eval.terms.free_keys(read.key).is_empty())
            .map(|read| (eval.program.address(read.node), read.path))
            .collect()
    }

    fn kinds_read(&self) -> Vec<(&str, String)> {
        self.reads()
            .into_iter()
            .map(|read| (Object::new(self.eval, read.node).kind(), read.path))
            .collect()
    }

    /// Whether it reads single blocks that the head still has, so that no rename explains a change.
    fn reads_only_blocks_of(&self, head: &Program) -> bool {
        let reads = self.reads();
        let survives = |read: &AttributeRead| {
            address::is_declared(head, &address::of(self.eval.program, read.node))
        };
        !reads.is_empty()
            && reads
                .iter()
                .all(|read| read.key == Value::NULL && survives(read))
    }
}
