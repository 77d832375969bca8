//! Finds the names in a module that stand for nothing. Terraform refuses one wherever it is
//! written, also inside `try` and in a branch that is not taken. But it looks at a few places only
//! once they are used, such as the content of a `dynamic` block.

use rustc_hash::FxHashSet;

use crate::terraform::module::{Declaration, Kind, Module};
use crate::terraform::syntax::{
    Expr, FrameKind, LoopHead, LoopNames, Span, Step, Visit, may_quote_addresses, walk_body,
};

/// Terraform or OpenTofu gives these a meaning that we do not check, or keeps them for later use.
const RESERVED: &[&str] = &[
    "terraform",
    "tofu",
    "action",
    "list",
    "caller",
    "template",
    "lazy",
    "arg",
    "symbols",
];
/// People mistype a name or two. A module that lacks this many is completed from elsewhere.
const MANY_NAMES: usize = 4;

/// One use of a name that stands for nothing.
pub struct Stray<'a> {
    pub holder: &'a Declaration,
    /// Such as `var.size`, `each.key` or `size`.
    pub name: String,
    pub span: Span,
    pub fault: Fault,
    /// The plan passes as long as its place is not used.
    pub may_go_unchecked: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Fault {
    /// Another file could declare it.
    Undeclared,
    /// A word on its own, which no declaration could make valid.
    Bare,
    /// `each`, `count` or `self` in a block that does not have it.
    OutOfPlace,
    /// Such as `each.name` or `path.modules`.
    NoSuchAttribute,
}

/// A block, with what would be slow to look up again for each name in it.
struct Holder<'a> {
    declaration: &'a Declaration,
    has_for_each: bool,
    has_count: bool,
    /// Some provisioner has no `connection` of its own, and so uses the block's.
    uses_connection: bool,
}

impl<'a> Holder<'a> {
    fn new(declaration: &'a Declaration) -> Self {
        let body = declaration.body();
        Self {
            declaration,
            has_for_each: body.argument("for_each").is_some(),
            has_count: body.argument("count").is_some(),
            uses_connection: (body.blocks_of("provisioner"))
                .any(|provisioner| provisioner.body.blocks_of("connection").next().is_none()),
        }
    }
}

/// Those of one block stand together.
pub fn strays(module: &Module) -> Vec<Stray<'_>> {
    let mut strays = Vec::new();
    for declaration in &module.declarations {
        let holder = &Holder::new(declaration);
        walk_body(declaration.body(), |visit| {
            let Some((root, steps)) = visit.expr.as_path() else {
                return;
            };
            if module.resolve(root, steps).is_none()
                && !is_bound(root, visit)
                && is_evaluated(holder, visit)
            {
                strays.extend(judge(module, holder, visit, root, steps));
            }
        });
    }
    strays
}

/// The addresses that a module uses and that another file could declare.
pub fn undeclared_names(strays: &[Stray]) -> FxHashSet<String> {
    let undeclared = strays.iter().filter(|it| it.fault == Fault::Undeclared);
    undeclared.map(|stray| stray.name.clone()).collect()
}

/// Whether a module's own files show that they are only a part of what Terraform is given.
pub fn looks_incomplete(module: &Module, undeclared: &FxHashSet<String>) -> bool {
    let declares_variables = module.of_kind(Kind::Variable).next().is_some();
    let lacks_variables = undeclared.iter().filter(|name| name.starts_with("var."));
    undeclared.len() >= MANY_NAMES || (!declares_variables && lacks_variables.count() > 1)
}

/// The names that `each`, `count` and `path` have.
pub fn attributes_of(root: &str) -> &'static [&'static str] {
    match root {
        "each" => &["key", "value"],
        "count" => &["index"],
        "path" => &["module", "root", "cwd"],
        _ => &[],
    }
}

fn judge<'a>(
    module: &Module,
    holder: &Holder<'a>,
    visit: &Visit,
    root: &str,
    steps: &[Step],
) -> Option<Stray<'a>> {
    let name_count = match root {
        "self" => 0,
        "data" | "ephemeral" | "resource" => 2,
        _ => 1,
    };
    let is_prefix = matches!(root, "var" | "local" | "module") || name_count == 2;
    // In JSON we cannot tell a nested block from an object, and so miss what it binds.
    let is_json = module.file(visit.expr.span).is_json();
    if RESERVED.contains(&root) || (is_json && !is_prefix) {
        return None;
    }
    let is_built_in = root == "self" || !attributes_of(root).is_empty();
    let is_modern = !module.versions.is_legacy;
    let stray = |name: String, rest: &[Step], fault| Stray {
        holder: holder.declaration,
        name,
        span: visit.expr.span_before(rest),
        fault,
        may_go_unchecked: may_go_unchecked(holder, visit),
    };
    if !is_prefix && !is_built_in && steps.first().and_then(Step::attribute).is_none() {
        return is_modern.then(|| stray(root.to_owned(), steps, Fault::Bare));
    }

    let (named, rest) = steps.split_at_checked(name_count)?;
    let names: Vec<&str> = named.iter().map(Step::attribute).collect::<Option<_>>()?;
    let name = [&[root], &*names].concat().join(".");
    let fault = if !is_built_in {
        Fault::Undeclared
    } else if is_modern && !is_in_place(root, holder, visit) {
        Fault::OutOfPlace
    } else if is_modern && names.iter().any(|it| !attributes_of(root).contains(it)) {
        Fault::NoSuchAttribute
    } else {
        return None;
    };
    Some(stray(name, rest, fault))
}

fn may_go_unchecked(holder: &Holder, visit: &Visit) -> bool {
    let may_be_empty = |head: LoopHead| {
        matches!(head.names, LoopNames::Dynamic { .. })
            && head.collection.elements().is_empty()
            && head.collection.entries().is_empty()
    };
    let is_in_dynamic_block = (visit.scope.frames())
        .any(|frame| matches!(frame.kind, FrameKind::Loop(head) if may_be_empty(head)));
    let argument = &*visit.argument.name;
    let is_for_each_instance = match holder.declaration.kind {
        Kind::Import => argument != "for_each" && holder.has_for_each,
        _ => argument == "replace_triggered_by" && (holder.has_for_each || holder.has_count),
    };
    is_in_dynamic_block || is_for_each_instance
}

fn is_in_place(root: &str, holder: &Holder, visit: &Visit) -> bool {
    let is_in = |argument: &str| visit.blocks.is_empty() && &*visit.argument.name == argument;
    match root {
        "each" => holder.has_for_each && !is_in("for_each"),
        "count" => holder.has_count && !is_in("count"),
        "self" => visit.blocks.first().is_some_and(|block| {
            matches!(&*block.kind, "provisioner" | "connection" | "lifecycle")
        }),
        _ => true,
    }
}

fn is_bound(root: &str, visit: &Visit) -> bool {
    let mut quoted_iterators = visit
        .blocks
        .iter()
        .filter(|block| &*block.kind == "dynamic")
        .filter_map(|block| block.body.value("iterator").and_then(Expr::as_str));
    visit.scope.binds(root) || quoted_iterators.any(|iterator| iterator == root)
}

/// Elsewhere a word is a keyword, a type, a provider or an attribute.
fn is_evaluated(holder: &Holder, visit: &Visit) -> bool {
    let argument = &*visit.argument.name;
    let kinds: Vec<&str> = visit.blocks.iter().map(|block| &*block.kind).collect();
    match (holder.declaration.kind, kinds.as_slice(), argument) {
        (Kind::Variable, [], _) | (Kind::Import, [], "to") => false,
        (Kind::Output, [], "type" | "description") => false,
        (Kind::Provider, [], "alias") | (Kind::ModuleCall, [], "providers") => false,
        // A check's data source is a declaration of its own.
        (Kind::Check, ["data", ..], _) => false,
        (_, ["connection"], _) => holder.uses_connection,
        (_, ["provisioner"], "when" | "on_failure") => false,
        (_, ["lifecycle", "action_trigger", ..], _) => false,
        (_, [], "depends_on") | (_, ["lifecycle"], "replace_triggered_by") => true,
        _ => !may_quote_addresses(argument),
    }
}
