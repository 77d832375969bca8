//! What a change to a library breaks for callers that are not in the repository.

use serde::{Deserialize, Serialize};

use super::analyser::Analyser;
use crate::environments::Kind;
use crate::terraform::module::{self, Declaration, Module, Type};
use crate::terraform::values::can_convert;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BreakingChange {
    /// The library's folder.
    pub module: String,
    /// A sentence, with code between backticks.
    pub text: String,
}

pub fn breaking_changes(
    base: &Analyser,
    head: &Analyser,
    folders: &[String],
) -> Vec<BreakingChange> {
    let mut all = Vec::new();
    for folder in folders
        .iter()
        .filter(|folder| !head.options.settings.excludes(folder))
    {
        let (Ok(old), Ok(new)) = (base.loader.module(folder), head.loader.module(folder)) else {
            continue;
        };
        let texts = differences(&old, &new);
        // A root that is run by hand has no backend either, but it configures its providers.
        let is_library = || {
            !new.has_providers
                && head
                    .root(folder)
                    .is_some_and(|root| root.kind == Kind::Library)
        };
        if !texts.is_empty() && !old.files.is_empty() && is_library() {
            let module = || folder.clone();
            all.extend(texts.into_iter().map(|text| BreakingChange {
                module: module(),
                text,
            }));
        }
    }
    all
}

fn differences(old: &Module, new: &Module) -> Vec<String> {
    let mut texts = Vec::new();
    for (kind, noun) in [
        (module::Kind::Variable, "input"),
        (module::Kind::Output, "output"),
    ] {
        let gone = old
            .of_kind(kind)
            .filter(|it| new.find(&it.address).is_none());
        texts.extend(gone.map(|it| format!("The {noun} `{}` is gone.", it.name())));
    }
    let is_required = |variable: &Declaration| variable.body().argument("default").is_none();
    for variable in new.of_kind(module::Kind::Variable) {
        let (name, before) = (variable.name(), old.declaration(&variable.address));
        if is_required(variable) && !before.is_some_and(is_required) {
            texts.push(format!("The input `{name}` is now required."));
        }
        let types = before
            .and_then(Declaration::declared_type)
            .zip(variable.declared_type());
        if types.is_some_and(|(old, new)| refuses_some(old, new)) {
            texts.push(format!(
                "The input `{name}` has a type that refuses former values."
            ));
        }
    }
    texts
}

/// Whether the new type plainly refuses a value that the old one took.
fn refuses_some(old: &Type, new: &Type) -> bool {
    match (old, new) {
        (Type::Any | Type::Unclear, _) | (_, Type::Any | Type::Unclear) => false,
        (Type::List(old) | Type::Set(old), Type::List(new) | Type::Set(new))
        | (Type::Map(old), Type::Map(new)) => refuses_some(old, new),
        (Type::Object(old), Type::Object(new)) => {
            new.iter().any(
                |field| match old.iter().find(|former| former.name == field.name) {
                    Some(former) => {
                        (former.is_optional && !field.is_optional)
                            || refuses_some(&former.declared, &field.declared)
                    }
                    None => !field.is_optional,
                },
            )
        }
        _ => !can_convert(&old.ty(), &new.ty()),
    }
}
