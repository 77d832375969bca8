//! `ignore_changes`: what it lists keeps its old value.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::catalog::{self, Shape};
use crate::terraform::Mode;
use crate::terraform::module::Declaration;
use crate::terraform::syntax::{Expr, ExprKind, StepKind, parse_expression};
use crate::terraform::values::{Data, Val};

/// The arguments that the provider is given for an object that exists.
pub fn arguments(resource: &Declaration, old: &Val, new: &Val) -> Val {
    let Some(listed) = resource.lifecycle("ignore_changes") else {
        return new.clone();
    };
    // The state holds a time where the base says `timestamp()`.
    let old = &old.applied();
    if lists_all(listed) {
        return old.clone();
    }
    let paths = listed.elements().iter().filter_map(|expr| {
        let mut path = path_in(expr)?;
        let (_, outer) = path.split_last()?;
        match (shape_at(resource, new, outer), ends_in_key(expr)) {
            // Terraform takes only a map apart by key, and ignores all of an object.
            (Some(Shape::Object), true) => drop(path.pop()),
            // A dot finds nothing in a map, so `tags.Name` ignores nothing.
            (Some(Shape::Map), false) => return None,
            _ => {}
        }
        Some(path)
    });
    paths.fold(new.clone(), |new, path| with_old(old, &new, &path))
}

/// Whether a resource ignores changes to all or some of what is at a dotted path.
pub fn ignores(resource: &Declaration, path: &str) -> bool {
    let Some(listed) = resource.lifecycle("ignore_changes") else {
        return false;
    };
    let overlaps = |ignored: Vec<String>| {
        let names = ignored.iter().filter(|step| step.parse::<usize>().is_err());
        names.zip(path.split('.')).all(|(own, other)| own == other)
    };
    lists_all(listed) || listed.elements().iter().filter_map(path_in).any(overlaps)
}

fn lists_all(listed: &Expr) -> bool {
    let is_all = |expr: &Expr| matches!(expr.quoted_or_dotted().as_deref(), Some("all" | "*"));
    is_all(listed) || listed.elements().iter().any(is_all)
}

fn ends_in_key(expr: &Expr) -> bool {
    if let Some(quoted) = expr.as_str() {
        return quoted.ends_with("\"]");
    }
    let last = expr.as_path().and_then(|(_, steps)| steps.last());
    last.is_some_and(|step| matches!(&step.kind, StepKind::Index(key) if key.as_str().is_some()))
}

/// Within an argument of any type, a value keeps its own shape.
fn shape_at(resource: &Declaration, arguments: &Val, path: &[String]) -> Option<Shape> {
    let schema = catalog::schema(Mode::Managed, resource.type_name())?;
    if schema.attribute(path.first()?)?.shape != Shape::Any {
        let names = path.iter().filter(|step| step.parse::<usize>().is_err());
        let dotted = Vec::from_iter(names.map(String::as_str)).join(".");
        return Some(schema.attribute(&dotted)?.shape);
    }
    let value = path
        .iter()
        .try_fold(arguments.clone(), |value, name| value.get(name))?;
    match value.data {
        Data::Object(_) => Some(Shape::Object),
        Data::Map(..) => Some(Shape::Map),
        _ => None,
    }
}

/// Its names, keys and indexes, all as text.
fn path_in(expr: &Expr) -> Option<Vec<String>> {
    if let Some(quoted) = expr.as_str() {
        return path_in(&parse_expression(quoted).filter(|it| it.as_str().is_none())?);
    }
    let (name, steps) = expr.as_path()?;
    let steps = steps.iter().map(|step| match &step.kind {
        StepKind::Attribute(name) => Some(name.to_string()),
        StepKind::Index(key) if let ExprKind::String(key) = &key.kind => Some(key.to_string()),
        _ => Some(step.position()?.to_string()),
    });
    [Some(name.to_owned())].into_iter().chain(steps).collect()
}

fn with_old(old: &Val, new: &Val, path: &[String]) -> Val {
    let Some((step, rest)) = path.split_first() else {
        return old.clone();
    };
    if let (Some(old_parts), Some(new_parts)) = (old.as_elements(), new.as_elements()) {
        let mut position = 0;
        let wanted = step
            .parse::<usize>()
            .ok()
            .filter(|at| *at < new_parts.len());
        return new.with_parts(|part| {
            position += 1;
            match wanted
                .filter(|at| at + 1 == position)
                .and_then(|at| old_parts.get(at))
            {
                Some(old_part) => with_old(old_part, part, rest),
                None => part.clone(),
            }
        });
    }
    let entries_of = |value: &Val| match value.as_attributes() {
        Some(all) => Some(all.entries().iter().cloned().collect()),
        None => value.is_null().then(BTreeMap::<Arc<str>, Val>::new),
    };
    let (Some(old_entries), Some(mut entries)) = (entries_of(old), entries_of(new)) else {
        return new.clone();
    };
    let [old_part, new_part] = [&old_entries, &entries].map(|all| all.get(&**step).cloned());
    let or_null = |part: Option<Val>| part.unwrap_or_else(Val::null);
    let kept = with_old(&or_null(old_part), &or_null(new_part), rest);
    if kept.is_null() && !old_entries.contains_key(&**step) {
        entries.remove(&**step);
    } else {
        entries.insert(step.as_str().into(), kept);
    }
    match new.ty().element() {
        _ if entries.is_empty() && old_entries.is_empty() => old.clone(),
        Some(element) => Val::map(element.clone(), entries).marked(new.marks),
        None => Val::object(entries).marked(new.marks),
    }
}
