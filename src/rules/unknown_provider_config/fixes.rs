//! Configures a provider from a resource, instead of from the data source that looks it up.

use super::faults::DeferredRead;
use crate::catalog;
use crate::rules::{Context, Patch};
use crate::terraform::edit::Splice;
use crate::terraform::module::Kind;
use crate::terraform::program::{Node, usage};
use crate::terraform::syntax::Step;

pub fn use_the_resources(cx: &Context, reads: &[DeferredRead]) -> Option<Patch> {
    let mut splices = Vec::new();
    for read in reads {
        splices.extend(use_the_resource(cx, read.data_source, read.cause)?);
    }
    Some(Patch::new(
        "Configure the provider from the resource",
        splices,
    ))
}

/// Changes every use of the data source in providers and locals, or else none.
fn use_the_resource(cx: &Context, data_source: Node, resource: Node) -> Option<Vec<Splice>> {
    if !looks_up(cx, data_source, resource) {
        return None;
    }
    let mut readers: Vec<Node> = cx.graph.dependents(data_source).collect();
    readers.retain(|reader| matches!(cx.declaration(*reader).kind, Kind::Provider | Kind::Local));
    readers.sort();
    readers.dedup();

    let (mut splices, mut are_all_alike) = (Vec::new(), true);
    for reader in readers {
        usage::walk(cx.program, reader, |usage| {
            if let Some(steps) = usage.steps_after(data_source) {
                are_all_alike &= both_have(cx, data_source, resource, &Step::path(steps));
                splices.push(Splice::new(
                    reader,
                    usage.visit.expr.span_before(steps),
                    &*cx.declaration(resource).address,
                ));
            }
        });
    }
    are_all_alike.then_some(splices)
}

/// Whether an attribute means the same in both. Their `id` may not.
fn both_have(cx: &Context, data_source: Node, resource: Node, path: &str) -> bool {
    match (
        cx.schema_of(data_source, path),
        cx.schema_of(resource, path),
    ) {
        (Some(theirs), Some(ours)) => path != "id" && theirs.shape == ours.shape,
        _ => false,
    }
}

/// Whether a data source finds exactly this resource of its own module, by its name.
fn looks_up(cx: &Context, data_source: Node, resource: Node) -> bool {
    let (looking, found) = (cx.declaration(data_source), cx.declaration(resource));
    let are_a_pair = cx.program.module_instance(data_source)
        == cx.program.module_instance(resource)
        && looking.type_name() == found.type_name()
        && looking.requested_provider() == found.requested_provider()
        && looking.repetition().is_single()
        && found.repetition().is_single();
    if are_a_pair
        && let Some(identity) = catalog::identity(found.type_name())
        && let Some(name) = cx.eval.argument(data_source, identity.name_argument)
    {
        let reads_its_name = cx.eval.as_read(name).is_some_and(|read| {
            read.node == resource
                && (read.path == identity.name_argument || identity.echoes.contains(&&*read.path))
        });
        return reads_its_name || cx.eval.argument(resource, identity.name_argument) == Some(name);
    }
    false
}
