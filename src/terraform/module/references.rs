//! What each declaration refers to.

use super::{Item, Kind, Module};
use crate::terraform::syntax::{ExprKind, Span, Step, StepKind, Visit, walk_body};

#[derive(Clone, Debug)]
pub struct Reference {
    /// An index into the module's items.
    pub target: u32,
    pub span: Span,
    pub role: Role,
    /// The one output that a reference to a module call waits for. None waits for the whole module.
    pub output: Option<Box<str>>,
    /// It picks an instance by a literal key, so at apply it waits for that instance alone.
    pub has_literal_key: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// In `count` or `for_each`.
    Repetition,
    DependsOn,
    /// In the top-level argument at this index.
    Argument(u32),
    /// In a nested block.
    Nested,
}

pub fn collect(module: &Module, item: &Item) -> Vec<Reference> {
    let mut found = Vec::new();
    let arguments = &item.body().arguments;
    let mut argument = 0;
    walk_body(item.body(), |visit| {
        let Some((index, rest)) = module.target_of(item, visit) else {
            return;
        };
        let target = &module.items[index as usize];
        let names_itself = std::ptr::eq(target, item);
        let is_late = |kind: &str| matches!(kind, "provisioner" | "connection" | "validation");
        if names_itself
            && visit
                .blocks
                .first()
                .is_some_and(|block| is_late(&block.kind))
        {
            return;
        }
        let role = match &*visit.argument.name {
            _ if !visit.blocks.is_empty() => Role::Nested,
            "depends_on" => Role::DependsOn,
            "count" | "for_each" => Role::Repetition,
            _ => {
                // Arguments are visited in order, so the search goes on from the last one.
                argument += arguments[argument..]
                    .iter()
                    .take_while(|a| !std::ptr::eq(*a, visit.argument))
                    .count();
                Role::Argument(argument as u32)
            }
        };
        let has_literal_key = rest.first().is_some_and(is_literal_key);
        let output = rest
            .get(usize::from(has_literal_key))
            .and_then(Step::attribute)
            .filter(|_| target.kind == Kind::Call);
        found.push(Reference {
            target: index,
            span: visit.expr.span,
            role,
            output: output.map(Into::into),
            has_literal_key,
        });
    });
    found
}

impl Module {
    /// The item that a visited expression of `item` refers to, and the steps after it.
    pub fn target_of<'a>(&self, item: &Item, visit: &Visit<'a, '_>) -> Option<(u32, &'a [Step])> {
        let (root, steps) = visit.expr.as_path()?;
        let holds_no_values = match (item.kind, visit.blocks, &*visit.argument.name) {
            (Kind::Resource(_) | Kind::Import, [], "provider") | (Kind::Call, [], "providers") => {
                true
            }
            (Kind::Variable, [], _) | (Kind::Import, [], "to") => true,
            (Kind::Check, [scoped, ..], _) => &*scoped.kind == "data",
            (_, [_], "ignore_changes") => true,
            _ => false,
        };
        if holds_no_values || visit.scope.binds(root) {
            None
        } else {
            self.resolve(root, steps)
        }
    }
}

fn is_literal_key(step: &Step) -> bool {
    match &step.kind {
        StepKind::LegacyIndex(_) => true,
        StepKind::Index(key) => matches!(key.kind, ExprKind::Number(_) | ExprKind::String(_)),
        _ => false,
    }
}
