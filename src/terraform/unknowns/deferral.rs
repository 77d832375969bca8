//! Which references make Terraform defer the read of a data source until apply.
//!
//! A read is deferred while a managed resource has a pending change, if the data source refers to
//! that resource directly, or if `depends_on` on the data source or on a call around it leads
//! there. A reference through a local, a variable or an output defers nothing:
//!
//! ```hcl
//! data "aws_iam_role" "deferred" { name = aws_iam_role.app.name }
//! data "aws_iam_role" "at_plan"  { name = local.role_name }
//! ```
//!
//! An argument that is unknown defers a read too. Each kind of plan adds that cause itself.

use crate::terraform::Dialect;
use crate::terraform::evaluation::Evaluation;
use crate::terraform::module::{Feature, Reference, Role};
use crate::terraform::program::{Node, Program};
use crate::terraform::terms::Condition;

/// The resources whose pending change defers a data source. An opaque module call counts as one.
pub fn causes(eval: &Evaluation, data_source: Node) -> Vec<Node> {
    let deferring = references_that_may_defer(eval.program, data_source);
    deferring
        .flat_map(|(holder, reference)| causes_behind(eval, holder, reference))
        .collect()
}

/// Those of the [`causes`] that the data source's own arguments name.
pub fn causes_in_arguments(eval: &Evaluation, data_source: Node) -> Vec<Node> {
    let references = eval.program.declaration(data_source).value_references();
    references
        .flat_map(|reference| causes_behind(eval, data_source, reference))
        .collect()
}

/// Whether any `depends_on` applies to a data source, whatever it lists.
pub fn has_depends_on(program: &Program, data_source: Node) -> bool {
    program
        .with_calls_around(data_source)
        .any(|holder| program.declaration(holder).depends_on().is_some())
}

/// Each with the declaration that holds it.
fn references_that_may_defer(
    program: &Program,
    data_source: Node,
) -> impl Iterator<Item = (Node, &Reference)> {
    program
        .with_calls_around(data_source)
        .flat_map(move |holder| {
            let references = program.declaration(holder).references.iter();
            references
                .filter(move |reference| holder == data_source || reference.role == Role::DependsOn)
                .map(move |reference| (holder, reference))
        })
}

/// The causes that one reference brings. `holder` is a data source, or a call around one.
pub fn causes_behind(eval: &Evaluation, holder: Node, reference: &Reference) -> Vec<Node> {
    let program = eval.program;
    let awaited = program.awaited(holder, reference);
    let can_change = |node| {
        program.can_change(node) && eval.exists(program.declaring_node(node)) != Condition::NEVER
    };

    // A data source never looks behind a resource that it names, nor behind another data source.
    if program.declaration(holder).is_data_source() && program.declaration(awaited).is_resource() {
        return if can_change(awaited) {
            vec![awaited]
        } else {
            Vec::new()
        };
    }
    let heeds_keys = program.dialect == Dialect::Terraform
        && program
            .versions(holder)
            .have(Feature::KeyedEntriesDeferReads);
    if reference.role != Role::DependsOn || (reference.has_literal_key && !heeds_keys) {
        return Vec::new();
    }
    let causes = if can_change(awaited) {
        vec![awaited]
    } else {
        program.graph().nearest_prerequisites(awaited, can_change)
    };
    causes
        .into_iter()
        .map(|cause| program.declaring_node(cause))
        .collect()
}
