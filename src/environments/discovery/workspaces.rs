//! The workspaces that a root's code names.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Sketch;
use crate::environments::backend::DEFAULT_WORKSPACE;
use crate::environments::naming::is_same_label;
use crate::environments::root::ANY_WORKSPACE;
use crate::environments::root::name_of;
use crate::terraform::module::{Kind, Module};
use crate::terraform::syntax::{Expr, ExprKind, Operator, SourceFile, Step, StepKind, walk_body};

#[derive(Default)]
struct Named {
    is_read: bool,
    /// What `terraform.workspace` is compared with, or looked up among with a default.
    compared: BTreeSet<String>,
    /// The keys of the maps that it indexes. No other workspace can be planned.
    keys: BTreeSet<String>,
}

/// Gives each sketch its workspace. A root's only sketch becomes one for each workspace.
/// `value_files` are those that Terraform loads by itself, in its order.
pub fn apply(module: &Module, value_files: &[Arc<SourceFile>], sketches: &mut Vec<Sketch>) {
    let named = named_in(&Code {
        module,
        value_files,
    });
    let names = if named.keys.is_empty() {
        &named.compared
    } else {
        &named.keys
    };
    match &sketches[..] {
        [only] if only.label.is_empty() && only.workspace.is_none() && named.is_read => {
            let one = |name: &String| Sketch {
                label: name.clone(),
                workspace: Some(name.clone()),
                why: format!("its code names the workspace `{name}`"),
                ..only.clone()
            };
            let others = Sketch {
                label: ANY_WORKSPACE.into(),
                name: names.is_empty().then(|| name_of(&module.folder, "")),
                why: "its code reads `terraform.workspace`, which may be any".into(),
                ..only.clone()
            };
            *sketches = (names.iter().map(one))
                .chain(named.keys.is_empty().then_some(others))
                .collect();
        }
        _ => {
            for sketch in sketches.iter_mut().filter(|it| it.workspace.is_none()) {
                let mut alike = names
                    .iter()
                    .filter(|name| is_same_label(name, &sketch.label));
                sketch.workspace = alike.next().cloned();
            }
        }
    }
}

fn named_in(code: &Code) -> Named {
    let (module, mut named) = (code.module, Named::default());
    if !module
        .files
        .iter()
        .any(|file| file.text.contains(".workspace"))
    {
        return named;
    }
    let is_workspace = |expr: &Expr| {
        let name = code.written_out(expr).dotted();
        matches!(
            name.as_deref(),
            Some("terraform.workspace" | "tofu.workspace")
        )
    };
    for declaration in &module.declarations {
        walk_body(declaration.body(), |visit| {
            named.is_read |= is_workspace(visit.expr);
            // These name the workspaces that must not be used.
            let is_guard = |kind: &str| {
                matches!(
                    kind,
                    "precondition" | "postcondition" | "validation" | "assert"
                )
            };
            if visit.blocks.iter().any(|block| is_guard(&block.kind)) {
                return;
            }
            match &visit.expr.kind {
                ExprKind::Binary(Operator::Eq | Operator::NotEq, sides)
                    if sides.iter().any(is_workspace) =>
                {
                    named
                        .compared
                        .extend(sides.iter().filter_map(Expr::as_str).map(str::to_owned));
                }
                ExprKind::Call(call) if matches!(&*call.name, "contains" | "lookup") => {
                    if let [collection, key, ..] = &call.arguments[..]
                        && is_workspace(key)
                    {
                        named.compared.extend(members(code.written_out(collection)));
                    }
                }
                ExprKind::Traversal(..) => {
                    if let Some((value, [first, ..])) = code.declared_value(visit.expr)
                        && matches!(&first.kind, StepKind::Index(key) if is_workspace(key))
                    {
                        let is_sure = visit.scope.frames().next().is_none();
                        let names = if is_sure {
                            &mut named.keys
                        } else {
                            &mut named.compared
                        };
                        names.extend(members(value));
                    }
                }
                _ => {}
            }
        });
    }
    // Code that names it mostly does so to refuse it, or as the key of a fallback.
    named.compared.remove(DEFAULT_WORKSPACE);
    named.keys.remove(DEFAULT_WORKSPACE);
    named
}

struct Code<'c> {
    module: &'c Module,
    value_files: &'c [Arc<SourceFile>],
}

impl<'c> Code<'c> {
    /// The value of the local or the variable that a path starts with, and the steps after that.
    fn declared_value(&self, path: &'c Expr) -> Option<(&'c Expr, &'c [Step])> {
        let (root, steps) = path.unwrapped().as_path()?;
        let (index, rest) = self.module.resolve(root, steps)?;
        let declaration = &self.module.declarations[index as usize];
        let value = match declaration.kind {
            Kind::Local => declaration.body().value("value"),
            Kind::Variable if !declaration.is_marked_sensitive() => {
                let mut files = self.value_files.iter().rev();
                let given = files.find_map(|file| file.argument(declaration.name()));
                (given.map(|given| &given.value)).or(declaration.body().value("default"))
            }
            _ => None,
        };
        Some((value?.unwrapped(), rest))
    }

    fn written_out(&self, expr: &'c Expr) -> &'c Expr {
        match self.declared_value(expr) {
            Some((value, [])) => value,
            _ => expr.unwrapped(),
        }
    }
}

/// The literal keys of an object, or elements of a list.
fn members(collection: &Expr) -> impl Iterator<Item = String> {
    let keys = collection.entries().iter().map(|(key, _)| key);
    keys.chain(collection.elements())
        .filter_map(Expr::as_str)
        .map(str::to_owned)
}
