//! A provider's alias that a root asks for and does not declare.

use std::collections::BTreeMap;

use crate::finding::Severity;
use crate::rules::near_name::{self, Guess};
use crate::rules::provider_aliases::{self, AliasUse};
use crate::rules::undeclared;
use crate::rules::{Context, FileDraft, FileMark, FilePatch, Lack, Surroundings};
use crate::terraform::module::{Kind, Module};

pub fn check(cx: &Context, module: &Module, around: &Surroundings) -> Vec<FileDraft> {
    let uses = provider_aliases::undeclared(module);
    if uses.is_empty() {
        return Vec::new();
    }
    let before = (around.before)(&module.folder);
    let before = before.as_deref();
    let lacks_names =
        |module| !undeclared::undeclared_names(&undeclared::strays(module)).is_empty();
    // A caller may pass an alias that the module does not declare, and Terraform only warns.
    if !(configures_providers(module) || before.is_some_and(configures_providers))
        || (around.root)(&module.folder).is_none_or(|root| !root.callers.is_empty())
        || lacks_names(before.unwrap_or(module))
    {
        return Vec::new();
    }
    let old = before.map(provider_aliases::undeclared).unwrap_or_default();
    let mut by_name = BTreeMap::<&str, Vec<&AliasUse>>::new();
    for used in &uses {
        cx.program.budget.spend(old.len());
        let is_generated = around.may_get(&module.folder, &format!("provider.{}", used.name));
        if !is_generated && (old.is_empty() || old.iter().any(|old| old.name == used.name)) {
            by_name.entry(&used.name).or_default().push(used);
        }
    }
    let drafts = by_name.into_values().map(|uses| {
        cx.program.budget.spend(module.declarations.len());
        draft(module, before, &uses)
    });
    drafts.collect()
}

/// A block with nothing but an alias only stands in for a caller's.
fn configures_providers(module: &Module) -> bool {
    module.of_kind(Kind::Provider).any(|provider| {
        let body = provider.body();
        let mut names = body.arguments.iter().map(|argument| &*argument.name);
        !body.blocks.is_empty() || names.any(|name| !matches!(name, "alias" | "version"))
    })
}

fn draft(module: &Module, before: Option<&Module>, uses: &[&AliasUse]) -> FileDraft {
    let AliasUse { holder, name, span } = uses[0];
    let address = format!("provider.{name}");
    let mark = |span, label| FileMark::in_module(module, span, label);
    let others = |label| Vec::from_iter(uses[1..].iter().map(|it| mark(it.span, label)));
    let message = format!(
        "Nothing can be planned: `{}` asks for the provider `{name}`, which is not declared.",
        holder.address
    );
    let place = mark(*span, "not declared");
    let mut draft = FileDraft {
        addresses: vec![address.clone()],
        why: "No `provider` block of this module has that `alias`.".into(),
        advice: "Add such a block, or use an alias that is declared.".into(),
        related: others("and here"),
        causes: others("not declared"),
        lacks: Some(Lack::new(&module.folder, &address)),
        ..FileDraft::new(Severity::Error, &module.folder, place, message)
    };
    if let Some(Guess { name, is_plain }) = near_name::meant_in(module, before, &address) {
        let provider = uses[0].name.split('.').next().unwrap_or_default();
        let meant = format!("{provider}.{name}");
        draft.advice = format!("If you mean `{meant}`, write that. {}", draft.advice);
        let patch = |it: &&AliasUse| FilePatch {
            title: format!("Use `{meant}`"),
            file: module.file(it.span).clone(),
            span: it.span,
            text: meant.clone(),
        };
        // The span of a quoted name, or of one with a key, covers more than the name.
        let is_bare = |it: &&AliasUse| module.file(it.span).slice(it.span) == it.name;
        if is_plain && uses.iter().all(is_bare) {
            draft.patches = uses.iter().map(patch).collect();
        }
    }
    draft
}
