//! What one `depends_on` defers, and who reads the results.

use rustc_hash::FxHashSet;

use crate::rules::Context;
use crate::terraform::evaluation::real_inputs::RealInputs;
use crate::terraform::module::Kind;
use crate::terraform::program::Node;
use crate::terraform::syntax::Argument;
use crate::terraform::terms::Condition;
use crate::terraform::unknowns::deferral;

/// A `depends_on` that can hold back the read of a data source.
pub struct Hold<'a> {
    /// The data source itself, or a module call around it.
    pub holder: Node,
    pub depends_on: &'a Argument,
    /// There is at least one.
    pub entries: Vec<Entry>,
    /// The data sources that it holds back, sorted.
    pub data_sources: Vec<Node>,
}

/// An entry of `depends_on` that can defer a read.
pub struct Entry {
    pub position: usize,
    pub target: Node,
    /// The resources behind it whose change defers the read. There is at least one.
    pub causes: Vec<Node>,
}

impl<'a> Hold<'a> {
    pub fn of(cx: &Context<'a>, holder: Node) -> Option<Self> {
        let program = cx.program;
        let declaration = cx.declaration(holder);
        let can_hold = declaration.is_data_source() || declaration.is_module_call();
        if !can_hold || !program.is_local(program.module_instance(holder)) {
            return None;
        }
        let depends_on = declaration.depends_on()?;

        let mut data_sources = program.nodes_inside(holder);
        data_sources.push(holder);
        data_sources.retain(|node| cx.declaration(*node).is_data_source());
        data_sources.sort();
        // The graph is asked first, since that evaluates nothing.
        if readers(cx, &data_sources).is_empty() {
            return None;
        }
        // A file that a `for_each` reads may hold an empty list.
        let files = RealInputs::default();
        data_sources.retain(|node| {
            files.condition(cx.eval, *node, cx.eval.exists(*node)) != Condition::NEVER
        });

        let entries = deferring_entries(cx, holder, depends_on);
        (!entries.is_empty()).then_some(Self {
            holder,
            depends_on,
            entries,
            data_sources,
        })
    }
}

fn deferring_entries(cx: &Context, holder: Node, depends_on: &Argument) -> Vec<Entry> {
    // What the data source's own arguments name defers it with or without the `depends_on`.
    let causes_anyway = deferral::causes_in_arguments(cx.eval, holder);
    let elements = depends_on.value.elements();
    let mut entries = Vec::new();
    for reference in cx.declaration(holder).depends_on_entries() {
        let Some(position) = elements
            .iter()
            .position(|element| element.span.contains(reference.span))
        else {
            continue;
        };
        let mut causes = deferral::causes_behind(cx.eval, holder, reference);
        causes.retain(|cause| !causes_anyway.contains(cause));
        if !causes.is_empty() {
            entries.push(Entry {
                position,
                target: cx.program.target(holder, reference),
                causes,
            });
        }
    }
    entries
}

/// The resources and module calls that the results of some data sources may reach as values.
pub fn readers(cx: &Context, data_sources: &[Node]) -> Vec<Node> {
    let program = cx.program;
    let (mut seen, mut pending, mut readers) =
        (FxHashSet::default(), data_sources.to_vec(), Vec::new());
    while let Some(source) = pending.pop() {
        for next in cx.graph.dependents(source) {
            let declaration = cx.declaration(next);
            // These two get their values from a call's arguments, and not by references of their
            // own.
            let is_fed_by_call = program.is_completion(next) || declaration.kind == Kind::Variable;
            let uses_value = || {
                declaration
                    .value_references()
                    .any(|reference| program.awaited(next, reference) == source)
            };
            if !(is_fed_by_call || uses_value()) || !seen.insert(next) {
                continue;
            }
            if !is_fed_by_call && (declaration.is_resource() || declaration.is_module_call()) {
                readers.push(next);
            }
            if is_fed_by_call
                || declaration.is_data_source()
                || matches!(declaration.kind, Kind::Local | Kind::Output)
            {
                pending.push(next);
            }
        }
    }
    readers
}
