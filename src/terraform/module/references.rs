//! Finds what each declaration refers to.

use super::Module;
use super::declaration::{Declaration, Kind, MetaArgument, Reference, Role};
use crate::terraform::syntax::{ExprKind, Step, StepKind, Visit, walk_body};

pub fn collect(module: &Module, declaration: &Declaration) -> Vec<Reference> {
    let mut references = Vec::new();
    let arguments = &declaration.body().arguments;
    let mut position = 0;
    walk_body(declaration.body(), |visit| {
        let Some((index, steps)) = module.target_of(declaration, visit) else {
            return;
        };
        let target = &module.declarations[index as usize];
        if std::ptr::eq(target, declaration) && may_name_its_own_block(visit) {
            return;
        }
        let role = match MetaArgument::named(&visit.argument.name) {
            _ if !visit.blocks.is_empty() => Role::Nested,
            Some(MetaArgument::DependsOn) => Role::DependsOn,
            Some(MetaArgument::Count | MetaArgument::ForEach) => Role::Repetition,
            _ => {
                // Arguments are visited in order, so the search goes on from the last one.
                while !std::ptr::eq(&arguments[position], visit.argument) {
                    position += 1;
                }
                Role::Argument(position as u32)
            }
        };
        let has_literal_key = steps.first().is_some_and(is_literal_key);
        let after_key = if has_literal_key { &steps[1..] } else { steps };
        let output = match after_key.first() {
            Some(step) if target.is_module_call() => step.attribute().map(Into::into),
            _ => None,
        };
        references.push(Reference {
            target: index,
            span: visit.expr.span,
            role,
            output,
            has_literal_key,
        });
    });
    references
}

impl Module {
    /// The index of the declaration that a visited expression refers to, and the steps after it.
    pub fn target_of<'a>(
        &self,
        holder: &Declaration,
        visit: &Visit<'a, '_>,
    ) -> Option<(u32, &'a [Step])> {
        let (root, steps) = visit.expr.as_path()?;
        if holds_no_references(holder, visit) || visit.scope.binds(root) {
            return None;
        }
        self.resolve(root, steps)
    }
}

/// In these places a path names a provider, a type or an attribute, or belongs to another block.
fn holds_no_references(holder: &Declaration, visit: &Visit) -> bool {
    match (holder.kind, visit.blocks, &*visit.argument.name) {
        (Kind::Resource(_) | Kind::Import, [], "provider") => true,
        (Kind::ModuleCall, [], "providers") => true,
        (Kind::Variable, [], _) | (Kind::Import, [], "to") => true,
        (Kind::Check, [nested, ..], _) => &*nested.kind == "data",
        (_, [_], "ignore_changes") => true,
        _ => false,
    }
}

/// These blocks are evaluated once their declaration has its value, so naming it is no cycle.
fn may_name_its_own_block(visit: &Visit) -> bool {
    let outermost = visit.blocks.first().map(|block| &*block.kind);
    matches!(outermost, Some("provisioner" | "connection" | "validation"))
}

fn is_literal_key(step: &Step) -> bool {
    match &step.kind {
        StepKind::LegacyIndex(_) => true,
        StepKind::Index(key) => matches!(key.kind, ExprKind::Number(_) | ExprKind::String(_)),
        _ => false,
    }
}
